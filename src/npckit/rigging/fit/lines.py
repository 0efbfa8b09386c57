"""Lines through the middle of a limb or a trunk: [P, 3] points, in cells."""

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array, unit
from npckit.rigging.fit.voxels import VoxelGrid

LEFT, UP, FRONT = np.eye(3)
MIRROR = np.array([-1.0, 1.0, 1.0])
# Of a limb's length: how far its middle joint stands out of line, which is a bend of 9 degrees.
_LEAST_BEND = 0.04


def ramp(value: float, low: float, high: float) -> float:
    """Map `value` to 0 at `low` and 1 at `high`, and no further. `low` may be the greater."""
    return float(min(max((value - low) / (high - low), 0), 1))


def lengths(line: Array) -> Array:
    """Measure the arc length [P] along `line` to each of its points."""
    return np.append(0, np.cumsum(np.linalg.norm(np.diff(line, axis=0), axis=1)))


def along(line: Array, fractions: ArrayLike) -> Array:
    """Sample points [..., 3] at `fractions` of the arc length of `line`."""
    way = lengths(line)
    return np.stack([np.interp(np.asarray(fractions) * way[-1], way, axis) for axis in line.T], -1)


def smoothed(line: Array, width: float = 2.0) -> Array:
    """Smooth the grid's steps out of `line`, keeping its ends, with a point for each voxel."""
    from scipy.ndimage import gaussian_filter1d

    even = along(line, np.linspace(0, 1, int(lengths(line)[-1]) + 2))
    chord = np.linspace(even[0], even[-1], len(even))
    smooth: Array = chord + gaussian_filter1d(even - chord, width, axis=0, mode="nearest")
    smooth[[0, -1]] = even[[0, -1]]
    return smooth


def nearest_fraction(line: Array, point: Array) -> float:
    """Find the fraction of its length at which `line` comes closest to `point` [3]."""
    way = lengths(line)
    return float(way[np.linalg.norm(line - point, axis=1).argmin()] / max(way[-1], 1e-9))


def off_chord(points: Array, start: Array, end: Array) -> Array:
    """Measure the offsets [..., 3] of `points` from the line through `start` and `end`."""
    axis = unit(end - start)
    offsets: Array = points - start - ((points - start) @ axis)[..., None] * axis
    return offsets


def bent(volume: VoxelGrid, joints: Array, towards: Array) -> Array:
    """Pre-bend a limb's three `joints` [3, 3], the middle one along the pole vector `towards`.

    A solver folds a limb the way that it is bent already, so a straight one could fold either way.
    """
    start, middle, end = joints
    pole = unit(off_chord(start + towards, start, end))
    offset = off_chord(middle, start, end)
    room = np.maximum(volume.depth_at(joints) - 1, 0)
    sideways = offset - (offset @ pole) * pole
    middle = middle - unit(sideways) * min(float(np.linalg.norm(sideways)), 0.5 * room[1])
    lack = max(_LEAST_BEND * float(np.linalg.norm(end - start)) - offset @ pole, 0)
    # A thin knee has no room for all of it, so the hip gives way too.
    own = min(lack, 0.5 * room[1])
    back = min(2 * (lack - own), 0.6 * room[0])
    return np.array([start - back * pole, middle + (lack - back / 2) * pole, end])
