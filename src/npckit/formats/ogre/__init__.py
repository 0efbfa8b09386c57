"""OGRE meshes and skeletons, binary and XML."""

from npckit.formats.ogre.mesh_files import skeleton_link
from npckit.formats.ogre.read import decode, recognises

__all__ = ["decode", "recognises", "skeleton_link"]
