"""Rig: correct a fitted skeleton with markers, watch it walk, and save them into the recipe."""

from npckit.studio.views.rig.page import open_page

__all__ = ["open_page"]
