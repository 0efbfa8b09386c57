"""The checkered floor, and the soft shadow that shows what touches it."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.raster.camera import Camera
from npckit.raster.figure import Figure
from npckit.raster.framing import Framing
from npckit.raster.layers import Canvas, nearest

# Dark enough for a white model to show against it.
WALL = (221, 226, 235)
# The wall, the two tiles, and what full shadow leaves of a tile.
_COLORS = pixels.to_linear(np.array([WALL, (214, 219, 229), (192, 198, 211), (40, 44, 62)]) / 255)
# Linear light needs this many steps for every dark sRGB byte to be reached.
_SRGB = np.round(pixels.to_srgb(np.linspace(0, 1, 4096)) * 255).astype(np.uint8)

_SHADOW_SIZE = 96
_LOOKING_UP = np.array([[-1.0, 0, 0], [0, 0, 1], [0, 1, 0]])
# In sizes of the figure: the height at which a shadow has halved and its blur; then its strength.
# The first is the dark rim of a planted foot, the second the body's pool of shade.
_SHADOWS = ((0.015, 0.016, 1.0), (0.5, 0.06, 0.72))
# Two tiles, in sizes of the figure.
_PERIOD = 0.36


@dataclass(frozen=True, eq=False)
class Floor:
    """A floor that moves at `velocity` (x, z), in metres a second, under a framed motion.

    `pattern` [2, 2] takes (x, z) to periods of the checker.
    """

    framing: Framing
    velocity: Array
    pattern: Array

    @classmethod
    def under(cls, framing: Framing, times: Array, velocity: Array, duration: float) -> "Floor":
        """With tiles that pass the camera a whole number of times in `duration` seconds.

        A cycle then repeats with no jump in the floor.
        """
        elapsed = times[-1] - times[0]
        followed = (framing.path[-1] - framing.path[0])[::2] / elapsed if elapsed else np.zeros(2)
        x, z = (followed - velocity) * duration
        distance, period = math.hypot(x, z), _PERIOD * framing.size
        if distance < period / 3:
            return cls(framing, velocity, np.eye(2) / period)
        period = distance / max(1, round(distance / period))
        return cls(framing, velocity, np.array([[x, z], [-z, x]]) / (distance * period))

    def behind(
        self, canvas: Canvas, figure: Figure, vertices: Array, frame: int, time: float
    ) -> Array:
        """uint8 [height, width, 3]: `canvas` over the floor, shadowed by `vertices` [V, 3]."""
        from npckit.raster.kernels.backdrop import compose

        framing, camera = self.framing, canvas.camera
        centre = (framing.centre + framing.path[frame]) * (1, 0, 1) + (0, framing.floor, 0)
        extent = float((framing.high - framing.low)[::2].max()) / 2
        below = Camera.square(_LOOKING_UP, centre, extent + 0.2 * framing.size, _SHADOW_SIZE)

        # From a pixel's (x, y, 1) to the floor's (x, z, 1), and from there to each of its maps.
        onto_floor = np.array([[1, 0, 0], [0, 0, framing.floor], [0, 1, 0], [0, 0, 1]])
        from_pixel = np.linalg.inv((camera.matrix @ onto_floor)[[0, 1, 3]])
        checker = self.pattern @ np.column_stack([np.eye(2), -self.velocity * time])
        fade = np.column_stack([np.eye(2), -centre[::2]]) / (extent + 0.65 * framing.size)
        planes = np.vstack([checker, fade, (below.matrix @ onto_floor)[:2]]) @ from_pixel

        shadow = _contact_shadow(below, figure, vertices, framing.size)
        out = np.empty((camera.height, camera.width, 3), np.uint8)
        compose(canvas.color, planes, shadow, _COLORS, _SRGB, out)
        return out


def _contact_shadow(below: Camera, figure: Figure, vertices: Array, size: float) -> Array:
    """float32 [n, n], 0 to 1: darker the nearer the surface is, as seen by the camera `below`."""
    everything = np.arange(len(figure.triangles))
    depths, _ = nearest(below, below.project(vertices), figure, everything, cull=False)
    texels = size * below.scale
    heights = np.maximum(depths, 0).reshape(-1, 8)
    light = np.ones((_SHADOW_SIZE, _SHADOW_SIZE), np.float32)
    for halved, blur, strength in _SHADOWS:
        nearness = 1 / (1 + np.square(heights / np.float32(halved * texels)))
        darkness = (nearness @ np.full(8, strength / 8, np.float32)).reshape(light.shape)
        smear = _gaussian(round(blur * texels, 1))
        light *= 1 - smear @ darkness @ smear
    return 1 - light


@cache
def _gaussian(sigma: float) -> Array:
    """The symmetric matrix that blurs a row of the shadow by `sigma` texels."""
    steps = np.arange(_SHADOW_SIZE)
    weights = np.exp(-0.5 * ((steps[:, None] - steps) / max(sigma, 0.3)) ** 2)
    # Tails too small for float32 would slow every product down.
    weights[weights < 1e-4] = 0
    matrix: Array = (weights / weights.sum(axis=1).max()).astype(np.float32)
    return matrix
