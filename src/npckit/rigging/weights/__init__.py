"""Skin weights: made from a skeleton, taken from a rigged twin, or corrected by edits."""

from npckit.rigging.weights.auto import auto_weights

__all__ = ["auto_weights"]
