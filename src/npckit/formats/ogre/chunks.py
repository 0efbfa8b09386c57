"""The binary container of `.mesh` and `.skeleton` files, in either byte order."""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.storage.text import decode_text

HEADER = 6
"""The bytes of a chunk's id and length, which the length counts."""

_ORDERS = {b"\x00\x10": "<", b"\x10\x00": ">"}


def version_of(data: bytes) -> str | None:
    """The version that a binary file opens with, such as `[Serializer_v1.10]`; else None."""
    line = data[2:64].partition(b"\n")[0]
    if data[:2] in _ORDERS and line.startswith(b"[") and b"Serializer" in line:
        return line.decode("latin-1")
    return None


class Chunks:
    """A cursor over a file. Iterating gives each chunk's (id, length), with the cursor after them.

    Exporters write wrong lengths, so read the fields of a chunk that is understood, let its
    children follow as chunks of their own, and `skip` only the others.

    Attributes:
        order: `<` or `>`, as `struct` and NumPy spell it.
        at: the offset of the next byte to read.
    """

    def __init__(self, data: bytes) -> None:
        if version_of(data) is None:
            raise NpckitError(
                "it is not an OGRE file" if data else "the file is empty", hint="export it again"
            )
        self.data, self.order, self.at = data, _ORDERS[data[:2]], 2
        self.version = self.string()

    def __iter__(self) -> Iterator[tuple[int, int]]:
        while self.at < len(self.data):
            kind, length = self.read("HI")
            yield kind, length

    def read(self, layout: str) -> tuple[Any, ...]:
        """The next fields, by a `struct` layout with no byte order, such as `IHf`."""
        layout = self.order + layout
        return struct.unpack_from(layout, self.data, self.advance(struct.calcsize(layout)))

    def array(self, dtype: str, count: int) -> Array:
        """The next `count` numbers of a type such as `u2` or `f4`, in the file's byte order."""
        kind = np.dtype(dtype).newbyteorder("<" if self.order == "<" else ">")
        return np.frombuffer(self.data, kind, count, self.advance(kind.itemsize * count))

    def string(self) -> str:
        """The next line. What is not UTF-8 is read in the code page that fits it."""
        end = self.data.find(b"\n", self.at)
        if end < 0:
            raise self.damaged("it is cut short")
        raw = self.data[self.advance(end + 1 - self.at) : end].removesuffix(b"\r")
        return decode_text(raw, None, legacy=True)

    def skip(self, length: int) -> None:
        """Pass over the chunk whose id and `length` were just read."""
        if length < HEADER:
            raise self.damaged(f"a chunk gives its length as {length}")
        self.advance(length - HEADER)

    def advance(self, size: int) -> int:
        """Move on by `size` bytes, and return where they start."""
        start = self.at
        if start + size > len(self.data):
            raise self.damaged("it is cut short")
        self.at += size
        return start

    def damaged(self, cause: str) -> NpckitError:
        """An error at the cursor."""
        hint = "the file is damaged: copy or export it again"
        return NpckitError(cause, place=f"byte {self.at}", hint=hint)
