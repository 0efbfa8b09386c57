"""Clips that are made from others: backwards, strafes, turns, starts, stops and mirror images."""

from npckit.motion.derive.making import DERIVED, derive
from npckit.motion.derive.mirror import mirrored

__all__ = ["DERIVED", "derive", "mirrored"]
