"""Finding an open mouth, as a cleft in the profile of the head."""

import numpy as np

from npckit.core.arrays import Array, unit

_RAYS = 128
# Of the head's radius. A shallower cleft is the line of the lips, or the shadow of a nose.
_LEAST_DEPTH = 0.28


def find_jaw(corners: Array, centre: Array, ahead: Array, radius: float) -> Array | None:
    """Find the jaw's hinge and tip [2, 3], in a head of `radius` at `centre` that looks `ahead`.

    `corners` [T, 3, 3] are the triangles. The head's own middle plane is one of constant x.
    """
    ahead = unit(ahead * [0, 1, 1])
    up = np.array([0, ahead[2], -ahead[1]])
    # Just off the middle, where a mirrored mesh has its seam.
    local = (corners - centre) @ np.array([[1, 0, 0], up, ahead]).T / radius - [0.02, 0, 0]
    heights = np.linspace(-2.8, 1.2, _RAYS)
    profile = _profile(local, heights)
    above = np.maximum.accumulate(profile[::-1])[::-1]
    clefts = np.minimum(above, np.maximum.accumulate(profile)) - profile
    clefts[(profile <= -1) | (heights > 0.5) | (heights < -1.1)] = 0
    for back in np.argsort(-clefts)[: np.sum(clefts > _LEAST_DEPTH)]:
        # The lower lip is the first peak below, and has a chin under it: a chest has not.
        lower = profile[:back][::-1]
        fallen = np.maximum.accumulate(lower) - lower > 0.5 * clefts[back]
        chin = int(fallen.argmax())
        lip = int(lower[: chin + 1].argmax())
        deep = lower[lip] - profile[back] > _LEAST_DEPTH
        near = heights[back] - heights[back - 1 - lip] < max(0.6, 1.2 * clefts[back])
        if fallen.any() and deep and near and lower[lip] > 0.6 * above[back]:
            middle = heights[back - 1 - (lip + chin) // 2]
            hinge = (heights[back] + middle) / 2, max(profile[back] - 0.35, -0.3)
            ends = np.array([hinge, (heights[back - 1 - lip], lower[lip])])
            joints: Array = centre + radius * ends @ [up, ahead]
            return joints
    return None


def _profile(corners: Array, heights: Array) -> Array:
    """Measure how far ahead [H] the plane x = 0 cuts triangles [T, 3, 3] at `heights`; or -1."""
    sides = corners[..., 0] > 0
    cut = corners[sides.any(axis=1) & ~sides.all(axis=1)]
    starts, ends = cut, np.roll(cut, 1, axis=1)
    crossing = (starts[..., 0] > 0) != (ends[..., 0] > 0)
    starts, ends = starts[crossing], ends[crossing]
    points = starts + (ends - starts) * (starts[:, :1] / (starts[:, :1] - ends[:, :1]))
    (_, y0, z0), (_, y1, z1) = points[::2].T, points[1::2].T
    along = (heights[:, None] - y0) / np.where(y0 == y1, 1e-12, y1 - y0)
    hits = np.where((along >= 0) & (along <= 1), z0 + along * (z1 - z0), -1)
    profile: Array = np.where(hits < 6, hits, -1).max(axis=1, initial=-1)
    return profile
