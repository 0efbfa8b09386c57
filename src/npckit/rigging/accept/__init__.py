"""Accepting a static mesh: its size, origin, facing, islands and triangle budget."""

from npckit.rigging.accept.steps import accept

__all__ = ["accept"]
