"""The sphere by which three.js culls a character, whatever it plays."""

import math

import numpy as np

from npckit.core.surface import Surface
from npckit.engines.plan import Model

_RATE = 15  # samples a second
# Of the height: room for what lies between samples, and for blends, layers and IK.
_MARGIN = 0.25


def bounding_sphere(model: Model) -> list[float]:
    """Give x, y, z and a radius, metres in model space, round the rest pose and every clip."""
    surface = Surface.of(model.character)
    if not len(surface):
        return [0.0] * 4
    scans = [surface.scan(None, [0.0])]
    for clip in model.character.clips:
        times = np.linspace(0, clip.duration, math.ceil(clip.duration * _RATE) + 1)
        scans.append(surface.scan(clip, times))
    low, high = np.vstack([s.low for s in scans]), np.vstack([s.high for s in scans])
    centre = (low.min(axis=0) + high.max(axis=0)) / 2
    # Each frame's furthest corner, which is nearer than that of the box round all frames.
    reach = np.linalg.norm(np.maximum(high - centre, centre - low), axis=1).max()
    return [float(f"{value:.5g}") for value in (*centre, reach + _MARGIN * model.height)]
