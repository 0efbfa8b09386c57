"""Skin weights: made from a skeleton, taken from a rigged twin, or corrected by edits."""

from npckit.rigging.weights.auto import auto_weights, ready_to_weight
from npckit.rigging.weights.edits import Override, Region, edit_weights
from npckit.rigging.weights.rebind import resting_as_bound
from npckit.rigging.weights.twin import transfer

__all__ = [
    "Override",
    "Region",
    "auto_weights",
    "edit_weights",
    "ready_to_weight",
    "resting_as_bound",
    "transfer",
]
