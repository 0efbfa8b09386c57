"""Taking values out of JSON that may hold anything. A missing value or null gives the default."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.formats.bedrock import molang
from npckit.formats.bedrock.model import Triple
from npckit.storage.syntax import parse_json
from npckit.storage.text import decode_text

Json = dict[str, Any]

LARGEST = 1e9
AGAIN = "correct it, or export it again from Blockbench"


def document(data: bytes, path: Path) -> Json:
    """The JSON object in the bytes of the file `path`."""
    return table(parse_json(decode_text(data, path, legacy=True), path), "the file")


@contextmanager
def within(place: str) -> Iterator[None]:
    """Put `place` before the place of errors raised inside."""
    try:
        yield
    except NpckitError as error:
        error.place = f"{place}, {error.place}" if error.place else place
        raise


def wrong(value: object, what: str, expected: str) -> NpckitError:
    """The error for a `value` of the wrong kind."""
    nested: dict[type, str] = {dict: "an object", list: "a list"}
    shown = nested.get(type(value)) or json.dumps(value, ensure_ascii=False)[:40]
    return NpckitError(f"{what} should be {expected}, but is {shown}", hint=AGAIN)


def table(value: object, what: str) -> Json:
    """An object."""
    if value is not None and not isinstance(value, dict):
        raise wrong(value, what, "an object, in { }")
    return value or {}


def items(value: object, what: str) -> list[Any]:
    """A list."""
    if value is not None and not isinstance(value, list):
        raise wrong(value, what, "a list, in [ ]")
    return value or []


def tables(value: object, what: str) -> list[Json]:
    """A list of objects."""
    return [table(item, f"each of {what}") for item in items(value, what)]


def text(value: object, what: str, default: str = "") -> str:
    """A string. A number counts as its digits."""
    if isinstance(value, dict | list):
        raise wrong(value, what, "text")
    # JSON can spell half of a surrogate pair, which no console can print.
    return default if value in (None, "") else str(value).encode(errors="replace").decode()


def number(value: Any, what: str, default: float = 0.0) -> float:
    """A finite number, which may be in quotes."""
    try:
        found = default if value in (None, "") else float(value)
    except (TypeError, ValueError, OverflowError):
        found = math.nan
    if not abs(found) <= LARGEST:
        raise wrong(value, what, f"a number within ±{LARGEST:,.0f}")
    return found


def vector(value: object, what: str, size: int = 3) -> Array:
    """[size]; zeros by default."""
    if value is None:
        return np.zeros(size)
    if not isinstance(value, list) or len(value) != size:
        raise NpckitError(f"{what} should be a list of {size} numbers", hint=AGAIN)
    return np.array([number(part, f"each of {what}") for part in value])


def extent(value: object, what: str, default: float) -> float:
    """A texture's width or height. Exporters write 0 for none."""
    found = number(value, what) or default
    if found < 1:
        raise wrong(value, what, "at least 1")
    return found


def triple(parts: list[Any], channel: str, notes: list[Note]) -> Triple:
    """A key's three numbers or expressions. One that cannot be parsed leaves its axis at rest."""
    if len(parts) not in (1, 3):
        raise NpckitError(f"a {channel} key has {len(parts)} values, not 3", hint=AGAIN)
    rest = molang.Node("number", value=float(channel == "scale"))

    def parsed(part: object) -> molang.Node:
        if not isinstance(part, str):
            return molang.Node("number", value=number(part, f"a {channel} key", rest.value))
        try:
            return molang.parse(part) if part.strip() else rest
        except NpckitError as error:
            shown = " ".join(text(part, channel).split())[:60]
            notes.append(Note("molang", f'ignored the Molang "{shown}": {error.cause}'))
            return rest

    return tuple(map(parsed, parts)) * (3 // len(parts))
