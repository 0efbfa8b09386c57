"""Clip tables and libraries from a tree of unit definitions, and choosing from them.

Each name is imported when it is first used, so that the command line starts at once.
"""

import importlib
from typing import TYPE_CHECKING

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

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"npckit.reactions.{home}"), name)
        raise AttributeError(f"module 'npckit.reactions' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
