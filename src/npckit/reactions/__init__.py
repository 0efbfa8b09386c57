"""Clip tables and libraries from a tree of unit definitions, and choosing from them.

Each name is imported when it is first used, so that the command line starts at once.
"""

from typing import TYPE_CHECKING

from npckit.core.lazy import on_first_use

if TYPE_CHECKING:
    from npckit.reactions.animator import Animator
    from npckit.reactions.extracting import extract
    from npckit.reactions.generator import Generator
    from npckit.reactions.library import Library
    from npckit.reactions.selection import Selector
    from npckit.reactions.table import Summary, Table

__all__ = [
    "Animator",
    "Generator",
    "Library",
    "Selector",
    "Summary",
    "Table",
    "extract",
]

_HOMES = {
    "animator": ("Animator",),
    "extracting": ("extract",),
    "generator": ("Generator",),
    "library": ("Library",),
    "selection": ("Selector",),
    "table": ("Summary", "Table"),
}

if not TYPE_CHECKING:
    __getattr__, __dir__ = on_first_use(__name__, _HOMES)
