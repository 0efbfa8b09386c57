"""The floor behind the figure, and the step from linear light to sRGB bytes."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel

# The rows of `planes`: two coordinates in each of the checker, the fade and the shadow.
CHECKER, FADE, SHADOW = 0, 2, 4
# The rows of `colors`.
WALL, LIGHT_TILE, DARK_TILE, SHADE = range(4)


@inline
def _along(planes: Array, row: int, x: int, y: int) -> float:
    value: float = planes[row, 0] * (x + 0.5) + planes[row, 1] * (y + 0.5) + planes[row, 2]
    return value


@inline
def _stripe(place: float, footprint: float) -> float:
    """A square wave of period 1, from -1 to 1, averaged over a pixel's `footprint`."""
    triangle = abs(place + 0.25 - np.floor(place + 0.25) - 0.5) - 0.25
    return float(min(max(-1.0, 2 * triangle / footprint), 1.0))


@kernel
def compose(
    figure: Array, planes: Array, shadow: Array, colors: Array, srgb: Array, out: Array
) -> None:
    """Write `figure` [height, width, 4], premultiplied, over the floor into uint8 RGB `out`.

    `planes` [6, 3] take a pixel's (x, y, 1) to the floor: in periods of the checker, in radii of
    the disc that shows, and in texels of `shadow` [n, n]. `srgb` is a table over 0 to 1.
    """
    footprint_u = abs(planes[CHECKER, 0]) + abs(planes[CHECKER, 1])
    footprint_v = abs(planes[CHECKER + 1, 0]) + abs(planes[CHECKER + 1, 1])
    last, edge = len(srgb) - 1, len(shadow) - 1
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            floor = dark = shade = 0.0
            distance = _along(planes, FADE, x, y) ** 2 + _along(planes, FADE + 1, x, y) ** 2
            if distance < 1:
                floor = min((1 - distance) * 1.25, 1.0)
                floor *= floor * (3 - 2 * floor)
                stripes = _stripe(_along(planes, CHECKER, x, y), footprint_u)
                dark = 0.5 + 0.5 * stripes * _stripe(_along(planes, CHECKER + 1, x, y), footprint_v)
                u, v = _along(planes, SHADOW, x, y) - 0.5, _along(planes, SHADOW + 1, x, y) - 0.5
                if 0 <= u < edge and 0 <= v < edge:
                    i, j = int(v), int(u)
                    upper = shadow[i, j] + (shadow[i, j + 1] - shadow[i, j]) * (u - j)
                    lower = shadow[i + 1, j] + (shadow[i + 1, j + 1] - shadow[i + 1, j]) * (u - j)
                    shade = upper + (lower - upper) * (v - i)
            for k in range(3):
                value = colors[WALL, k] + 0.0
                if floor > 0:
                    tile = colors[LIGHT_TILE, k] * (1 - dark) + colors[DARK_TILE, k] * dark
                    tile *= 1 + (colors[SHADE, k] - 1) * shade
                    value += (tile - value) * floor
                value = figure[y, x, k] + value * (1 - figure[y, x, 3])
                out[y, x, k] = srgb[
                    int(value * last + 0.5) if 0 <= value <= 1 else last * (value > 1)
                ]
