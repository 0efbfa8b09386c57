"""Bringing a character within a budget of triangles."""

from npckit.mesh.simplify.steps import simplify

__all__ = ["simplify"]
