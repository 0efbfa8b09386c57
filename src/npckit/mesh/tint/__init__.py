"""Finding a character's clothing and recolouring it. The arithmetic is in `core.tint`."""

from npckit.mesh.tint.recolor import tint

__all__ = ["tint"]
