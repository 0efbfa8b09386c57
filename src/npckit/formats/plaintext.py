"""What the text formats share: a look at a file's start, and numbers in bulk."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError

# Far beyond any scene, and small enough that products of such numbers fit float32.
LARGEST = 1e12

_OPENING_BYTES = 1 << 16
_JSON = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*(\{|/\0*[/*])")
# Lines at a time, since a word as a Python string takes ten times its room in the file.
_BATCH = 2048


def opening(data: bytes) -> str:
    """The ASCII at the start of `data`, in whichever Unicode encoding, for telling its format."""
    start = data[:_OPENING_BYTES].replace(b"\0", b"").replace(b"\r", b"\n")
    return start.decode("ascii", "ignore")


def starts_as_json(data: bytes) -> bool:
    """Whether `data` opens with an object or a comment, in whichever Unicode encoding."""
    return _JSON.match(data) is not None


def refuse_lfs_pointer(data: bytes) -> None:
    """Raise if `data` is what a clone without Git LFS has in place of a large file."""
    if data.startswith(b"version https://git-lfs"):
        raise NpckitError("it is a Git LFS pointer, not the file itself", hint="run `git lfs pull`")


def uncommented(text: str) -> str:
    """`text` without `#` comments. A `#` that is part of a name, as in `Material #25`, stays."""
    if "#" not in text:
        return text
    return re.sub(r"(?m)^[ \t]*#.*|#(?<=[ \t]#)(?![^\s#]).*", "", text)


def numbers(lines: Sequence[str], places: Sequence[int]) -> tuple[Array, Array]:
    """All the numbers on `lines` as float64 [N], and how many each line has, as int [L].

    `places` are the lines' numbers in the file, for messages. A decimal comma is a point.
    """
    values = [np.zeros(0)]
    counts: list[int] = []
    for start in range(0, len(lines), _BATCH):
        batch = lines[start : start + _BATCH]
        rows = [line.partition("#")[0].replace(",", ".").split() for line in batch]
        counts += map(len, rows)
        try:
            values.append(np.fromiter(map(float, chain.from_iterable(rows)), np.float64))
            sound = bool(np.all(np.abs(values[-1]) <= LARGEST))
        except ValueError:
            sound = False
        if not sound:
            for place, row in zip(places[start : start + _BATCH], rows, strict=True):
                for word in row:
                    _require_number(word, place)
    return np.concatenate(values), np.array(counts, dtype=np.int64)


def _require_number(word: str, place: int) -> None:
    try:
        if abs(float(word)) <= LARGEST:
            return
        fault = f"is not a finite number below {LARGEST:g}"
    except ValueError:
        fault = "is not a number"
    raise NpckitError(
        f'"{word[:40]}" {fault}', place=f"line {place}", hint="correct it, or export the file again"
    )
