"""What each command prints."""

from npckit.cli.show.contents import inspection
from npckit.cli.show.gates import built, checked, checked_files, finished
from npckit.cli.show.moves import animated, packs
from npckit.cli.show.output import data, exported, files, notes, written

__all__ = [
    "animated",
    "built",
    "checked",
    "checked_files",
    "data",
    "exported",
    "files",
    "finished",
    "inspection",
    "notes",
    "packs",
    "written",
]
