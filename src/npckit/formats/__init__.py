"""One module or package for each file format."""

from npckit.formats.bedrock.companions import stem
from npckit.formats.registry import SUFFIXES, as_written, load, save

__all__ = ["SUFFIXES", "as_written", "load", "save", "stem"]
