"""The one reader of text: whatever an editor saved becomes a string with plain line feeds."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from npckit.core.errors import NpckitError

_UNICODE = (
    *("ascii", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)
# By chardet's names for them. The machine's own is never asked, so a file reads alike everywhere.
_CODE_PAGES = {
    "cp1252": "Windows-1252 (Western)",
    "gb18030": "GBK (Chinese)",
    "cp932": "Shift-JIS (Japanese)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp949": "Windows-949 (Korean)",
    "big5hkscs": "Big5 (Traditional Chinese)",
    "cp1250": "Windows-1250 (Central European)",
}
# The middle of a run of ASCII, and padding after it: a model's numbers would drown its few names.
# It goes in even steps, which keep UTF-16 aligned; the long one is for speed.
_PLAIN = re.compile(
    rb"(?<=[\t-~]{2})(?:(?:[\t-~]{256}|[\t-~]{2})(?=[\t-~]{2}))++"
    rb"|(?<=[\t-~]{3})[\0\x1a\s]++\Z"
)
_ASCII_TEXT = bytes(range(0x20, 0x7F)) + b"\t\n\r"
_HINT = "save it as UTF-8 text"

_guesses: ContextVar[list[str] | None] = ContextVar("guesses", default=None)


def decode_text(
    data: bytes,
    file: str | os.PathLike[str] | None,
    *,
    legacy: bool = False,
    declared: str | None = None,
) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, with or without a byte order mark.

    Args:
        file: where the bytes came from, for messages.
        legacy: read what is not Unicode in the code page that fits it, rather than refuse it.
            That is a guess, so this suits text in which a wrong letter does little harm.
        declared: the code page that the file states. It counts where the text is not Unicode.
    """
    encoding = _encoding(data)
    if page := _CODE_PAGES.get(encoding):
        encoding = declared or (encoding if legacy else "utf-8")
    try:
        text = data.decode(encoding, "replace" if legacy else "strict")
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        cause = f"this is not valid {encoding.upper().removesuffix('-SIG')}"
        cause += f"; it looks like {page}" if page else ""
        raise NpckitError(cause, file=file, place=f"line {line}", hint=_HINT) from error
    if page and not (declared or text.isascii()) and (guesses := _guesses.get()) is not None:
        message = f"its text is not Unicode: read it as {page}; if letters look wrong, {_HINT}"
        guesses += [message] * (message not in guesses)
    # Padding, the end of a C string as ZBrush writes it, and the end-of-file mark of DOS.
    end = len(text.rstrip("\0\x1a \t\r\n"))
    text = text[:end].lstrip("\ufeff") + re.sub("[\0\x1a]", "", text[end:])
    if "\0" in text:
        raise NpckitError("this is binary data, not text", file=file, hint=_HINT)
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def code_page_guesses() -> Iterator[list[str]]:
    """Collect a note's message for each code page that `decode_text` guesses inside the block."""
    guesses: list[str] = []
    token = _guesses.set(guesses)
    try:
        yield guesses
    finally:
        _guesses.reset(token)


def encode_like(text: str, original: bytes) -> bytes:
    """Encode `text` with the encoding, byte order mark and usual line end of Unicode `original`."""
    encoding = _encoding(original)
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if original.startswith(codecs.BOM_UTF16_LE) else "-be"
    elif not encoding.endswith(("-le", "-be")):
        encoding = "utf-8"
    old = original.decode(encoding)
    ends = re.findall(r"\r\n|\r|\n", old)
    end = max(("\n", "\r\n", "\r"), key=ends.count)
    mark = "\ufeff" if old.startswith("\ufeff") else ""
    return (mark + text.replace("\n", end)).encode(encoding)


def _encoding(data: bytes) -> str:
    if not data.translate(None, _ASCII_TEXT):
        return "ascii"
    import chardet

    telling = _PLAIN.sub(b"", data)
    found = chardet.detect(
        telling,
        max_bytes=len(telling) + 1,
        include_encodings=(*_UNICODE, *_CODE_PAGES),
        compat_names=False,
    )
    return found["encoding"] or "utf-8"
