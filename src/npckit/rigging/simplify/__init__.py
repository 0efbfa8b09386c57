"""Bringing a character within a budget of triangles."""

from npckit.rigging.simplify.steps import simplify

__all__ = ["simplify"]
