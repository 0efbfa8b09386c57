"""Skin weights: made from a skeleton, taken from a rigged twin, or corrected by edits."""

from npckit.rigging.weights.auto import auto_weights
from npckit.rigging.weights.edits import Override, Region, edit_weights
from npckit.rigging.weights.joints import require_skeleton
from npckit.rigging.weights.twin import transfer

__all__ = ["Override", "Region", "auto_weights", "edit_weights", "require_skeleton", "transfer"]
