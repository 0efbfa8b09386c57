"""One module or package for each file format."""

from npckit.formats.registry import MODEL_SUFFIXES, SUFFIXES, as_written, load, save
from npckit.formats.sidecars import stem

__all__ = ["MODEL_SUFFIXES", "SUFFIXES", "as_written", "load", "save", "stem"]
