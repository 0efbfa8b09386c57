"""OGRE meshes and skeletons, binary and XML."""

from npckit.formats.ogre.mesh_files import find_skeleton, skeleton_link

__all__ = ["find_skeleton", "skeleton_link"]
