"""What the rules' findings share."""

from collections.abc import Iterable
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.core.names import listed
from npckit.wardrobe.model import Finding

_MOST_NAMES = 24


def broken(kind: str, file: Path, error: NpckitError, effect: str) -> Finding:
    """The finding for a `file` that raised `error`, and so has the `effect`."""
    place = f"{error.place}: " if error.place else ""
    why = f"{place}{error.cause}" if error.file in (None, str(file)) else error.headline
    return Finding(kind, "error", file, f"{why}; {effect}", error.hint or "export it again")


def quoted(names: Iterable[str]) -> str:
    """The distinct `names`: enough of them for a whole rig's joints or all the base clips."""
    return listed((f'"{name}"' for name in names), _MOST_NAMES)
