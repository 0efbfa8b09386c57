"""The 3D picture that views share.

Importing this package lets any element's script import from "npckit-stage/stage.js".
"""

from npckit.studio.stage.viewer import Marker, Viewer

__all__ = ["Marker", "Viewer"]
