"""A model's `.animation` manifest: which skeleton files it imports, in order, with their keys."""

import math
from dataclasses import dataclass

from npckit.core.errors import NpckitError
from npckit.reactions.blocks import Block, parse_blocks
from npckit.reactions.table import Key, Value

FRAME_RATE = 30


@dataclass(frozen=True)
class Import:
    """An `[ANIMATION]` block, at `line`. `length` is its LENGTH, as it is stated."""

    file: str
    line: int
    length: float | None
    attributes: dict[str, Value]
    keys: tuple[Key, ...]


def parse_manifest(text: str, file: str) -> list[Import]:
    """The imports in `text`. `file` names it in messages."""
    lists = parse_blocks(text, file).children("ANIMATIONS")
    if len(lists) != 1:
        raise NpckitError("it should hold one [ANIMATIONS] block", file=file)
    return [_import(block, file) for block in lists[0].children("ANIMATION")]


def _import(block: Block, file: str) -> Import:
    files = block.texts("FILE")
    if len(files) != 1:
        raise NpckitError("an [ANIMATION] needs one FILE", file=file, place=f"line {block.line}")
    attributes = block.attributes(without="KEY")
    keys = tuple(_key(key, file) for key in block.children("KEY"))
    return Import(files[0], block.line, _number(block, "LENGTH", file), attributes, keys)


def _key(block: Block, file: str) -> Key:
    frame = _number(block, "FRAME", file)
    time = None if frame is None else frame / FRAME_RATE
    return Key(name=next(iter(block.texts("NAME")), ""), time=time, attributes=block.attributes())


def _number(block: Block, name: str, file: str) -> float | None:
    for text in block.texts(name)[:1]:
        try:
            # Tools write numbers in their user's locale.
            if math.isfinite(number := float(text.replace(",", "."))):
                return number
        except ValueError:
            pass
        raise NpckitError(
            f'{name} is "{text}", not a number', file=file, place=f"line {block.line}"
        )
    return None
