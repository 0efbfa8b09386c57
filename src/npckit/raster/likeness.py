"""How far two models look alike."""

from dataclasses import replace

import numpy as np

from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.raster.camera import Camera
from npckit.raster.figure import Figure
from npckit.raster.framing import Framing
from npckit.raster.layers import Canvas

_TURNS = (0, 60, 120, 180, 240, 300)
_SIZE = 256
# In sRGB, 0 to 1: a difference that the eye notices.
_NOTICED = 0.15


def unlike(original: Character, other: Character) -> float:
    """The share of the pixels that either model covers in which they differ, from all round.

    Both are drawn at rest through the same cameras, and unlit, since pictures show no normal map.
    """
    figures = [Figure.of(_unlit(character)) for character in (original, other)]
    framing = Framing.of(figures[0], None, np.zeros(1), _TURNS)
    covered = different = 0
    for camera in framing.cameras(_SIZE, _SIZE, floor=False, orbit=False):
        ours, theirs = (_drawn(figure, camera, framing) for figure in figures)
        covered += int(np.sum(np.maximum(ours, theirs)[..., 3] > 0))
        # Edges are mixtures of their two sides, so a shift of a pixel is let pass.
        different += int(
            np.sum(np.maximum(_outside(ours, theirs), _outside(theirs, ours)) > _NOTICED)
        )
    return different / max(covered, 1)


def _unlit(character: Character) -> Character:
    meshes = (
        replace(mesh, material=replace(mesh.material, extensions={"KHR_materials_unlit": {}}))
        for mesh in character.meshes
    )
    return replace(character, meshes=tuple(meshes))


def _drawn(figure: Figure, camera: Camera, framing: Framing) -> Array:
    """sRGB over black, and alpha: [height, width, 4]."""
    canvas = Canvas(camera, framing.centre, framing.size, None, stain=False)
    canvas.draw(figure, *next(figure.poses(None, np.zeros(1))))
    return np.dstack([pixels.to_srgb(canvas.color[..., :3]), canvas.color[..., 3]])


def _outside(picture: Array, other: Array) -> Array:
    """[height, width]: how far each pixel is beyond all that `other` has within a pixel of it."""
    from scipy.ndimage import maximum_filter, minimum_filter

    low, high = (each(other, size=(3, 3, 1)) for each in (minimum_filter, maximum_filter))
    beyond: Array = np.maximum(low - picture, picture - high).max(axis=2)
    return beyond
