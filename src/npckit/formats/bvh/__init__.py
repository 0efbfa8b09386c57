"""Biovision hierarchy (BVH) motion capture: read only."""

from npckit.formats.bvh.read import decode
from npckit.formats.bvh.syntax import recognises

__all__ = ["decode", "recognises"]
