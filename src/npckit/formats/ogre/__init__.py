"""OGRE meshes and skeletons, binary and XML."""

from npckit.formats.ogre.mesh_files import skeleton_link

__all__ = ["skeleton_link"]
