"""One module or package for each file format."""

from npckit.formats.registry import SUFFIXES, as_written, load, save

__all__ = ["SUFFIXES", "as_written", "load", "save"]
