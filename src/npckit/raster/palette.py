"""One palette for all the frames of a GIF.

Pillow maps to a given palette through a table of 6 bits a channel, which bands and tints the
floor's soft greys, so the mapping is done here.
"""

from collections.abc import Sequence

import numpy as np
import PIL.Image

from npckit.core.arrays import Array

# One of a GIF's 256 is left for the pixels that a frame does not change.
_COLORS = 255
_SAMPLED_FRAMES = 12
_ROUNDS = 6


def paletted(frames: Sequence[PIL.Image.Image]) -> list[PIL.Image.Image]:
    """RGB `frames` in the nearest of 255 shared colours. Undithered, so nothing flickers."""
    from scipy.spatial import KDTree

    palette = _choose(frames[:: max(1, len(frames) // _SAMPLED_FRAMES)])
    used = np.zeros(1 << 24, bool)
    for frame in frames:
        used[_codes(frame)] = True
    codes = np.flatnonzero(used)
    table = np.zeros(1 << 24, np.uint8)
    table[codes] = KDTree(palette).query(_colors(codes))[1]
    mapped = [PIL.Image.fromarray(table[_codes(frame)]) for frame in frames]
    for frame in mapped:
        frame.putpalette(palette.astype(np.uint8).tobytes())
    return mapped


def _choose(frames: Sequence[PIL.Image.Image]) -> Array:
    """[255 or fewer, 3]: a median cut of the distinct colours, refined by k-means."""
    from scipy.spatial import KDTree

    codes, counts = np.unique([_codes(frame) for frame in frames], return_counts=True)
    colors = _colors(codes)
    start = PIL.Image.fromarray(colors[None].astype(np.uint8)).quantize(_COLORS)
    nearest = np.asarray(start)[0]
    # Weighted by their plain counts, wall and floor would take most of the palette.
    weights = counts**0.7
    for _ in range(_ROUNDS):
        totals = np.bincount(nearest, weights)
        sums = np.array([np.bincount(nearest, weights * channel) for channel in colors.T])
        palette: Array = np.round(sums[:, totals > 0] / totals[totals > 0]).T
        nearest = np.asarray(KDTree(palette).query(colors)[1])
    return palette


def _codes(frame: PIL.Image.Image) -> Array:
    """[height, width]: each pixel's colour as one number, red lowest."""
    codes: Array = np.asarray(frame.convert("RGBA")).view("<u4")[..., 0] & 0xFFFFFF
    return codes


def _colors(codes: Array) -> Array:
    colors: Array = (codes[:, None] >> np.array([0, 8, 16])) & 0xFF
    return colors
