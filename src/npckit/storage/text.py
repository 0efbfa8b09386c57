"""The one reader of text: whatever an editor saved becomes a string with plain line feeds."""

import codecs
import os
import re

from npckit.core.errors import NpckitError
from npckit.storage.code_pages import NAMES, decode_legacy, guess

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_HINT = "save it as UTF-8 text"


def decode_text(data: bytes, file: str | os.PathLike[str] | None, *, legacy: bool = False) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, with or without a byte order mark.

    Args:
        file: where the bytes came from, for messages.
        legacy: read what is not Unicode in the code page that fits it, rather than refuse it.
            That is a guess, so this suits text in which a wrong letter does little harm.
    """
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if not (legacy and encoding == "utf-8"):
            line = data[: error.start].decode(encoding, "replace").count("\n") + 1
            likely = f"; it looks like {NAMES[guess(data)]}" if encoding == "utf-8" else ""
            raise NpckitError(
                f"this is not valid {encoding.upper()}{likely}",
                file=file,
                place=f"line {line}",
                hint=_HINT,
            ) from error
        text = decode_legacy(data.removeprefix(codecs.BOM_UTF8))
    text = text.lstrip("\ufeff").rstrip("\0\x1a")  # padding, and the end-of-file mark of DOS
    if "\0" in text:
        raise NpckitError("this is binary data, not text", file=file, hint=_HINT)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encode_like(text: str, original: bytes) -> bytes:
    """`text` with the encoding, the byte order mark and the usual line end of `original`."""
    encoding = _encoding(original)
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if original.startswith(codecs.BOM_UTF16_LE) else "-be"
    old = original.decode(encoding)
    ends = re.findall(r"\r\n|\r|\n", old)
    end = max(("\n", "\r\n", "\r"), key=ends.count)
    mark = "\ufeff" if old.startswith("\ufeff") else ""
    return (mark + text.replace("\n", end)).encode(encoding)


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Unmarked UTF-16: these formats start with ASCII, so every other byte is zero.
    even, odd = data[0:4:2], data[1:4:2]
    if len(data) >= 4 and all(even) and not any(odd):
        return "utf-16-le"
    if len(data) >= 4 and all(odd) and not any(even):
        return "utf-16-be"
    return "utf-8"
