"""Guessing the Windows code page of text that is not Unicode. Bytes do not say which it is.

The machine's own code page is never asked, so that a file reads the same everywhere.
"""

import codecs
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

NAMES = {
    "cp1252": "Windows-1252 (Western)",
    "gbk": "GBK (Chinese)",
    "cp932": "Shift-JIS (Japanese)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp949": "Windows-949 (Korean)",
    "cp950": "Big5 (Traditional Chinese)",
    "cp1250": "Windows-1250 (Central European)",
    "utf-8": "UTF-8 with damaged letters",
}
# The pages by chardet's names for them. Of two that fit equally well, the earlier is taken.
_DETECTED = {
    **{page: page for page in ("cp1252", "cp932", "cp1251", "cp949", "cp1250")},
    "gb18030": "gbk",
    "big5hkscs": "cp950",
}
# What other languages look like in a page: half-width kana, and Korean with kana or hanja.
_ODD = {"cp932": "[\ue000-\uf8ff\uff61-\uff9f]", "cp949": "[\u3040-\u9fff\ue000-\ufaff]"}
# A page is possible with the first share of the best score, and worth naming with the second.
_POSSIBLE, _CLOSE = 0.1, 0.3

# From a byte beyond ASCII to the end of its word.
_WORD = re.compile(rb"[\x80-\xff][\x40-\x7e\x80-\xff]*")
_MOST_WORDS, _MOST_BYTES = 1000, 20_000
_RUN = re.compile(rb"[\x80-\xff]{3}")
_ACCENTS = re.compile(rb"(?<=[A-Za-z])[\xc0-\xff]{2}|[\xc0-\xff]{2}(?=[A-Za-z])")

T = TypeVar("T")


@dataclass
class _Reading:
    """The possible pages of each sample that was met, and their `totals` in an earlier reading."""

    scores: dict[bytes, dict[str, float]] = field(default_factory=dict)
    totals: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))

    def page(self, sample: bytes) -> str:
        if sample not in self.scores:
            self.scores[sample] = _scores(sample)
        scores = self.scores[sample]
        return max(scores, key=lambda page: (self.totals[page], scores[page]))


_reading: ContextVar[_Reading | None] = ContextVar("reading", default=None)


def guess(data: bytes) -> str:
    """The key of `NAMES` that fits `data` best."""
    return _Reading().page(_sample(data))


def decode_legacy(data: bytes) -> str:
    """`data` as UTF-8 if it is, or else in the code page that fits it."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode((_reading.get() or _Reading()).page(_sample(data)), "replace")


def guessing(read: Callable[[], T]) -> tuple[T, str | None]:
    """What `read` gives, and the message of a note if it had to guess a code page.

    One name is little to go by, so `read` runs again if all its texts together tell otherwise.
    """
    token = _reading.set(reading := _Reading())
    try:
        result = read()
        alone = {sample: reading.page(sample) for sample in reading.scores}
        for scores in reading.scores.values():
            for page, score in scores.items():
                reading.totals[page] += score
        pages = {sample: reading.page(sample) for sample in alone}
        if pages != alone:
            result = read()
    finally:
        _reading.reset(token)
    return result, _message(reading, pages) if pages else None


def _message(reading: _Reading, pages: Mapping[bytes, str]) -> str:
    taken = " and ".join(sorted({NAMES[page] for page in pages.values()}))
    doubts = (
        f', but "{ours}" may be "{theirs}" in {NAMES[other]}'
        for sample, page in pages.items()
        for other in reading.scores[sample]
        if reading.totals[other] >= _CLOSE * reading.totals[page]
        for word in sample.split(b" ")
        for ours, theirs in [(word[:40].decode(each, "ignore") for each in (page, other))]
        if ours != theirs
    )
    return (
        f"its text is not Unicode: read it as {taken}{next(doubts, '')}; "
        "if letters look wrong, save it as UTF-8"
    )


def _sample(data: bytes) -> bytes:
    """The distinct words that are not ASCII. A model's numbers would drown them."""
    words = (
        re.split(rb"[^A-Za-z]", data[max(word.start() - 20, 0) : word.start()])[-1] + word[0]
        for word in islice(_WORD.finditer(data), _MOST_WORDS)
    )
    return b" ".join(dict.fromkeys(words))[:_MOST_BYTES]


def _scores(sample: bytes) -> dict[str, float]:
    """How well each possible page fits `sample`. There is always one."""
    import chardet

    high = sum(byte > 127 for byte in sample)
    if len(sample.decode(errors="ignore").encode()) >= len(sample) - high / 5:
        return {"utf-8": 1.0}
    scores = {
        page: 0.0
        for page in _DETECTED.values()
        if (text := _decoded(sample, page)) and not (page in _ODD and re.search(_ODD[page], text))
    }
    for found in chardet.detect_all(
        sample, ignore_threshold=True, compat_names=False, include_encodings=_DETECTED
    ):
        if (page := _DETECTED.get(found["encoding"] or "", "")) in scores:
            scores[page] = max(scores[page], found["confidence"])
    # A name or two score little in any page, and then the commoner pages get the benefit.
    if "cp1250" in scores:
        scores["cp1250"] *= 0.6
    if "gbk" in scores:
        is_plain = _decoded(sample, "gb2312") and not _ACCENTS.sub(b"", sample).isascii()
        scores["gbk"] += 0.015 if is_plain else 0.0005 if _RUN.search(sample) else 0
    # chardet passes over text whose letters all start with the same few bytes, as kana do.
    if "cp932" in scores and re.search("[\u3040-\u30ff]", sample.decode("cp932", "ignore")):
        scores["cp932"] += 0.02
    least = _POSSIBLE * max(scores.values(), default=0)
    return {page: score for page, score in scores.items() if score >= least} or {"cp1252": 0.0}


def _decoded(sample: bytes, page: str) -> str | None:
    try:  # a sample that was cut may end in half a letter
        return codecs.getincrementaldecoder(page)().decode(sample, len(sample) < _MOST_BYTES)
    except UnicodeDecodeError:
        return None
