"""Telling FBX by its content, and the checks of an ASCII file that ufbx does not make."""

import re
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.formats.plaintext import opening
from npckit.storage.text import decode_text

_BINARY = b"Kaydara FBX Binary"


def recognises(data: bytes) -> bool:
    """Whether `data` starts as a binary or an ASCII FBX file does."""
    return data.startswith(_BINARY) or bool(
        re.search(r"\A\s*; *FBX \d|^[ \t]*FBXHeaderExtension:", opening(data), re.MULTILINE)
    )


def whole(data: bytes, path: Path) -> bytes:
    """`data` as ufbx takes it: binary, or UTF-8. It would read half of an ASCII file as all."""
    if data.startswith(_BINARY):
        return data
    text = decode_text(data, path, legacy=True)
    bare = re.sub(r'"[^"\n]*"|;.*', "", text)
    # Takes come last. From version 7 on they only repeat what is among the objects.
    last = "Takes:" if re.search(r"FBXVersion:\s*[1-6]\d\d\d\b", bare) else "Connections:"
    if bare.count("{") != bare.count("}") or last not in bare or not bare.rstrip().endswith("}"):
        raise NpckitError("the file is cut short", hint="download or export it again")
    return text.encode()
