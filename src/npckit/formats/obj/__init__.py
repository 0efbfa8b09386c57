"""Wavefront OBJ with its MTL material libraries: read only."""

from npckit.formats.obj.read import decode
from npckit.formats.obj.syntax import recognises

__all__ = ["decode", "recognises"]
