"""The 3D picture that views share, and the keys that work around it.

Importing this package lets any element's script import from "npckit-stage/stage.js".
"""

from npckit.studio.stage.shortcuts import Shortcuts, undo_keys
from npckit.studio.stage.viewer import Marker, Viewer

__all__ = ["Marker", "Shortcuts", "Viewer", "undo_keys"]
