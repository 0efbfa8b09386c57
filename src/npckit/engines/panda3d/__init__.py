"""Draws crowds in Panda3D, skinned on the GPU. See docs/panda3d.md."""

from npckit.core.errors import NpckitError

try:
    import panda3d.core  # noqa: F401
except ImportError as error:
    raise NpckitError(
        f"drawing in Panda3D needs the panda3d package: {error}",
        hint='install it with `pip install "npckit[panda3d]"`',
    ) from None

from npckit.engines.panda3d.view import CrowdView

__all__ = ["CrowdView"]
