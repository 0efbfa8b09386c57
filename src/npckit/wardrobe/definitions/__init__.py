"""A pack's settings, catalogue, presets, palettes and name tables."""

from npckit.wardrobe.definitions.reading import read_definitions
from npckit.wardrobe.definitions.settings import read_settings

__all__ = ["read_definitions", "read_settings"]
