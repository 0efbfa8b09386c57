"""Documents in TOML or JSON, and the one `extends` merge."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from npckit.core.errors import NpckitError, located
from npckit.storage.files import read_bytes, resolve
from npckit.storage.syntax import BACKSLASH_HINT, parse_json, parse_toml
from npckit.storage.text import decode_text

SUFFIXES = (".toml", ".json")
MAX_DEPTH = 32  # of tables within tables, and of bases upon bases

Key = str | int
Keys = tuple[Key, ...]


@dataclass(frozen=True)
class Document:
    """A file merged over its bases.

    Attributes:
        sources: for the keys down to each value, the file that stated it last, and its keys there.
    """

    file: Path
    data: Mapping[str, Any]
    sources: Mapping[Keys, tuple[Path, Keys]]

    def source(self, *keys: Key) -> tuple[Path, str]:
        """The file that states `keys`, or else the nearest table above, and the place in it."""
        for length in range(len(keys), 0, -1):
            if keys[:length] in self.sources:
                file, there = self.sources[keys[:length]]
                return file, place_of((*there, *keys[length:]))
        return self.file, place_of(keys)

    def at(self, *keys: Key) -> AbstractContextManager[None]:
        """A block whose errors are laid at `keys`, in the file that states them."""
        return located(*self.source(*keys))

    def part(self, *keys: str) -> "Document":
        """The table at `keys` as a document. Its errors still give the place in the whole."""
        table = self.data
        for key in keys:
            table = table[key]
        depth = len(keys)
        sources = {k[depth:]: v for k, v in self.sources.items() if k[:depth] == keys}
        return Document(self.file, table, sources)

    def path(self, *keys: Key) -> Path:
        """The text at `keys` as a path, relative to the file that states it."""
        value: Any = self.data
        for key in keys:
            value = value[key]
        with self.at(*keys):
            return _path(self.source(*keys)[0], value)


def read_document(
    path: Path, *, cumulative: Collection[str] = (), data: bytes | None = None
) -> Document:
    """Read `path` over the file or files that its `extends` names, later ones over earlier.

    Tables merge key by key. Anything else replaces what the base had, except that the top-level
    lists named in `cumulative` are added to. `data` stands in for the bytes of `path`.
    """
    layers = [document_of(table, file) for file, table in _layers(path, (), set(), data)]
    return merged(layers, cumulative=cumulative)


def document_of(table: Mapping[str, Any], file: Path) -> Document:
    """`table` as a document that has no bases. `file` names it in messages."""
    table = dict(table)
    return Document(file, table, {keys: (file, keys) for keys in _walk(table, file)})


def merged(layers: Sequence[Document], *, cumulative: Collection[str] = ()) -> Document:
    """`layers` as one document, later ones over earlier, by the rules of `read_document`."""
    data: dict[str, Any] = {}
    sources: dict[Keys, tuple[Path, Keys]] = {}

    def merge(into: dict[str, Any], table: Mapping[str, Any], above: Keys, layer: Document) -> None:
        for key, value in table.items():
            keys, old = (*above, key), into.get(key)
            if isinstance(value, dict) and isinstance(old, dict):
                sources[keys] = layer.sources[keys]
                merge(old, value, keys, layer)
            elif not above and key in cumulative and type(old) is type(value) is list:
                for index, item in enumerate(value):
                    for below in _walk(item, layer.file):
                        sources[key, len(old), *below] = layer.sources[key, index, *below]
                    old.append(deepcopy(item))
            else:
                into[key] = deepcopy(value)
                for stale in [k for k in sources if k[: len(keys)] == keys] if old else []:
                    del sources[stale]
                sources.update({k: layer.sources[k] for k in _walk(value, layer.file, keys)})

    for layer in layers:
        merge(data, layer.data, (), layer)
    return Document(layers[-1].file, data, sources)


def place_of(keys: Keys) -> str:
    """Keys as messages show them: `clips.Walk.take`, `credits[0].title`, `clips."Walk 2"`."""
    parts = (
        f"[{key}]"
        if isinstance(key, int)
        else f".{key}"
        if re.fullmatch(r"[\w$-]+", key)
        else f'."{key}"'
        for key in keys
    )
    return "".join(parts).removeprefix(".")


def _layers(
    file: Path, chain: tuple[Path, ...], seen: set[str], data: bytes | None = None
) -> list[tuple[Path, dict[str, Any]]]:
    """Each file's own table, bases first. A base that is reached twice counts the first time."""
    identity = os.path.realpath(file)
    if identity in map(os.path.realpath, chain) or len(chain) > MAX_DEPTH:
        circle = " -> ".join(link.name for link in (*chain, file))
        raise NpckitError(f"the bases go round without end: {circle}", hint="remove one `extends`")
    if identity in seen:
        return []
    seen.add(identity)
    table = _read_table(file, read_bytes(file) if data is None else data)
    bases = table.pop("extends", [])
    layers = []
    with located(file, "extends"):
        for base in bases if isinstance(bases, list) else [bases]:
            layers += _layers(_path(file, base), (*chain, file), seen)
    return [*layers, (file, table)]


def _read_table(file: Path, data: bytes) -> dict[str, Any]:
    if data.startswith(b"glTF"):
        raise NpckitError(
            "this is a model, where a TOML or JSON document is needed",
            file=file,
            hint=f"`npckit init {file}` writes a recipe for it",
        )
    table = parse_table(decode_text(data, file, legacy=True), file)
    # A code page does no harm in comments. In a name or a path, a wrong guess would.
    if not (data.isascii() or all(map(str.isascii, _texts(table)))):
        decode_text(data, file)  # which refuses one
    return table


def _texts(table: dict[str, Any]) -> Iterator[str]:
    """Yield every key and string in `table`, at any depth."""
    values: list[Any] = [table]
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            values += [*value, *value.values()] if isinstance(value, dict) else value


def is_json(text: str, file: Path) -> bool:
    """No TOML starts with a brace or a slash, so the content decides where the suffix is wrong."""
    return file.suffix.lower() == ".json" or text.lstrip().startswith(("{", "/"))


def parse_table(text: str, file: Path) -> dict[str, Any]:
    """What one file states itself, `extends` included."""
    table = parse_json(text, file) if is_json(text, file) else parse_toml(text, file)
    if not isinstance(table, dict):
        raise NpckitError("this is not a table of keys", file=file, hint="put its keys inside { }")
    return table


def _path(stating: Path, reference: object) -> Path:
    if not isinstance(reference, str) or not reference.strip():
        raise NpckitError("this should be the path of a file", hint="give one, in quotes")
    if re.search(r"[\x00-\x1f]", reference):
        raise NpckitError(f"the path {reference!r} holds a control character", hint=BACKSLASH_HINT)
    if re.search(r"[\ud800-\udfff]", reference):
        raise NpckitError(f"the path {reference!r} holds half a character", hint=BACKSLASH_HINT)
    return resolve(stating.parent, reference)


def _walk(value: Any, file: Path, keys: Keys = ()) -> Iterator[Keys]:
    if len(keys) > MAX_DEPTH:
        raise NpckitError("this is nested too deeply", file=file, place=place_of(keys[:2]))
    if isinstance(value, int) and abs(value) > 1e308:  # it could be neither a float nor printed
        raise NpckitError("this number is too large", file=file, place=place_of(keys))
    yield keys
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _walk(item, file, (*keys, key))
