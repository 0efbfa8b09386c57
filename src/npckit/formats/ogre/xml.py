"""The XML form of meshes and skeletons: a tree of elements, and their attributes."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError, located
from npckit.storage.markup import feed, xml_text

_HINT = "correct it, or export the file again"
_OPENING = re.compile(
    rb"\s*+(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^<>]*>?\s*|<![^>]*>[\s\]>]*)*+<(\w+)", re.S
)


def root_tag(data: bytes) -> str | None:
    """The tag of the first element, if `data` starts as XML does in any Unicode encoding."""
    found = _OPENING.match(data[:16384].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff"))
    return found[1].decode() if found else None


def parse(data: bytes, path: Path, root: str) -> Element:
    """The document in `data`, whose outermost element must be `root`. Text is not kept."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    with located(path):
        feed(parser, xml_text(data, path, legacy=True))
        element = builder.close()
        if element.tag != root:
            raise NpckitError(f"it holds <{element.tag}>, not <{root}>", hint=f"give a {root} file")
    return element


def text(element: Element, name: str) -> str:
    """An attribute that must be there."""
    value = element.get(name)
    if value is None:
        raise NpckitError(f"a <{element.tag}> has no {name}", hint=_HINT)
    return value


def number(element: Element, name: str, default: float | None = None) -> float:
    """An attribute as a finite number. With no `default`, it must be there."""
    if default is not None and name not in element.attrib:
        return default
    value = text(element, name)
    try:
        result = float(value.replace(",", "."))  # as exporters write it in some locales
    except ValueError:
        result = np.nan
    if not abs(result) < 3e38:
        raise NpckitError(f'a <{element.tag}> has {name}="{value}", not a number', hint=_HINT)
    return result


def numbers(
    elements: Sequence[Element | None], names: Sequence[str], default: float | None = None
) -> Array:
    """float64 [element, name]. `default` stands in for a missing element or attribute."""
    blank = Element("element")
    found = [blank if element is None else element for element in elements]
    try:
        values = np.array([float(e.get(n, default)) for e in found for n in names])  # type: ignore[arg-type]
    except (TypeError, ValueError):
        values = np.array([np.nan])
    if not (np.abs(values) < 3e38).all():
        values = np.array([number(e, name, default) for e in found for name in names])
    return values.reshape(len(found), len(names))
