"""Rig: correct a fitted skeleton with markers, watch it walk, and save them into the recipe."""

from npckit.studio.views.rig.layout import page

__all__ = ["page"]
