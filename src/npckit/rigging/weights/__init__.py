"""Skin weights: made from a skeleton, taken from a rigged twin, or corrected by edits."""

from npckit.rigging.weights.auto import auto_weights, prepare_for_weighting
from npckit.rigging.weights.edits import WeightOverride, WeightRegion, edit_weights
from npckit.rigging.weights.rebind import resting_as_bound
from npckit.rigging.weights.transfer import transfer_rig

__all__ = [
    "WeightOverride",
    "WeightRegion",
    "auto_weights",
    "edit_weights",
    "prepare_for_weighting",
    "resting_as_bound",
    "transfer_rig",
]
