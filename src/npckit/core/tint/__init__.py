"""Recolouring a character's clothing, and the arithmetic that does it again at run time."""

from npckit.core.tint.formula import format_color, parse_color, tinted, unpack_mask
from npckit.core.tint.recolor import tint

__all__ = ["format_color", "parse_color", "tint", "tinted", "unpack_mask"]
