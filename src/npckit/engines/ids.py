"""Names that are safe as a file, a node or an identifier, on any system."""

import re
import unicodedata
from collections.abc import Iterable

from npckit.core.names import unique
from npckit.storage.files import DEVICES

_LONGEST = 40  # paths on Windows are short
# Windows' devices, and the files and folders that exports have of their own.
_RESERVED = re.compile(rf"{DEVICES}|npckit|review|readme|project|package|models", re.IGNORECASE)


def safe_ids(names: Iterable[str]) -> tuple[str, ...]:
    """For each name: ASCII letters, digits and `_`, a letter first, and unique in any letter case.

    Accents are dropped, and a letter of another script becomes its code, such as `u5e97`.
    """
    plain = [_plain(name) for name in names]
    # `<id>_body.tscn` is another's scene.
    bodies = {f"{each}_body".lower() for each in plain}
    numbered = unique((each.lower() for each in plain), taken=bodies)
    return tuple(each + new[len(each) :] for each, new in zip(plain, numbered, strict=True))


def _plain(name: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spelt = "".join(f"u{ord(c):04x}" if c.isalnum() and not c.isascii() else c for c in letters)
    text = re.sub(r"[^A-Za-z0-9]+", "_", spelt)[:_LONGEST].strip("_") or "character"
    return f"npc_{text}" if text[0].isdigit() or _RESERVED.fullmatch(text) else text
