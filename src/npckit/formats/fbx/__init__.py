"""Autodesk FBX, binary and ASCII, through the ufbx library: read only.

`read` and `envelope` run in the caller's process. The rest imports ufbx and runs in a child.
"""

from npckit.formats.fbx.envelope import recognises
from npckit.formats.fbx.read import decode

__all__ = ["decode", "recognises"]
