"""Guessing the Windows code page of text that is not Unicode. Bytes do not say which it is.

Models are nearly all ASCII, with a few short names: too little for statistical detectors. The
machine's own code page is never asked, so that a file reads the same everywhere.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice

NAMES = {
    "cp1252": "Windows-1252 (Western)",
    "gbk": "GBK (Chinese)",
    "cp932": "Shift-JIS (Japanese)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "utf-8": "UTF-8 with damaged letters",
}

# From a byte beyond ASCII to the end of its word.
_WORD = re.compile(rb"[\x80-\xff][\x40-\x7e\x80-\xff]*")
_MOST_WORDS = 1000
_RUN = re.compile(rb"[\x80-\xff]{3}")
_ACCENTS = re.compile(rb"(?<=[A-Za-z])[\xc0-\xff]{2}|[\xc0-\xff]{2}(?=[A-Za-z])")

_guesses: ContextVar[set[str] | None] = ContextVar("guesses", default=None)


def guess(data: bytes) -> str:
    """The key of `NAMES` that fits `data` best."""
    words = islice(_WORD.finditer(data), _MOST_WORDS)
    sample = b" ".join(data[max(word.start() - 1, 0) : word.end()][:200] for word in words)
    high = bytes(byte for byte in sample if byte > 127)
    is_long = bool(_RUN.search(sample))  # Western words have an accent or two, not three in a row
    if len(sample.decode(errors="ignore").encode()) >= len(sample) - len(high) / 5:
        return "utf-8"
    is_lower = sum(byte >= 0xE0 for byte in high) >= 0.7 * len(high) > 3
    if is_long and is_lower and all(byte >= 0xC0 or byte in b"\xa8\xb8" for byte in high):
        return "cp1251"
    if _decoded(sample, "gb2312") and not _ACCENTS.sub(b"", sample).isascii():
        return "gbk"
    japanese = _decoded(sample, "cp932")
    # Half-width kana are rare, and are what Chinese looks like in this code page.
    if japanese and not re.search("[\uff61-\uff9f]", japanese):
        has_kana = re.search("[\u3040-\u30ff]", japanese)
        if is_long or has_kana or not _decoded(high, "cp1252"):
            return "cp932"
    return "gbk" if is_long and _decoded(sample, "gbk") else "cp1252"


def decode_legacy(data: bytes) -> str:
    """`data` as UTF-8 if it is, or else in the code page that fits it."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        page = guess(data)
    if (guessed := _guesses.get()) is not None:
        guessed.add(NAMES[page])
    return data.decode(page, "replace")


@contextmanager
def guessing() -> Iterator[set[str]]:
    """Collect the names of the code pages that are guessed inside the block."""
    token = _guesses.set(guessed := set[str]())
    try:
        yield guessed
    finally:
        _guesses.reset(token)


def _decoded(data: bytes, page: str) -> str | None:
    try:
        return data.decode(page)
    except UnicodeDecodeError:
        return None
