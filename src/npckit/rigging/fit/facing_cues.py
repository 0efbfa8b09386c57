"""Cues that tell a creature's front from its back, given only its surface."""

from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array
from npckit.core.mesh import face_normals
from npckit.mesh.scatter import blend, scatter

_POINTS = 20_000


@dataclass(frozen=True, eq=False)
class Samples:
    """A surface, thinned: `points` [N, 3] cover it evenly, and `creases` [C, 3] bend by `bends`."""

    points: Array
    creases: Array
    bends: Array

    @classmethod
    def of(cls, positions: Array, triangles: Array) -> "Samples":
        """Sample the welded `triangles` [T, 3] of `positions` [V, 3]."""
        normals = face_normals(positions, triangles)
        ends = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1).astype(np.int64)
        keys = ends[:, 0] * len(positions) + ends[:, 1]
        order = np.argsort(keys, kind="stable")
        shared = np.flatnonzero(np.diff(keys[order]) == 0)
        one, other = order[shared], order[shared + 1]
        bends = np.arccos(np.clip(np.sum(normals[one // 3] * normals[other // 3], axis=1), -1, 1))
        points = blend(positions, triangles, *scatter(positions, triangles, _POINTS))
        return cls(points, positions[ends[one]].mean(axis=1), bends)


def facing_votes(samples: Samples, axes: Array) -> dict[str, float]:
    """Score each cue for the front, by name: about 1 is a clear vote for it, and -1 against.

    The rows of `axes` [3, 3] are the body's left, up and supposed front.
    """
    points, creases = samples.points @ axes.T, samples.creases @ axes.T
    low, extent = points.min(axis=0), np.ptp(points, axis=0)
    if extent[1:].min() <= 1e-6 * extent.max():
        return dict.fromkeys(("toes", "face", "head", "tail"), 0.0)  # flat, so with no front
    origin = np.array([points[:, 0].mean(), low[1], low[2]])
    creases, points = (creases - origin) / extent[1], (points - origin) / extent[1]
    length = float(extent[2] / extent[1])
    # A hat or a backpack would pass for the head or the tail of a body that stands upright.
    prone = float(np.clip((length - 0.7) / 0.3, 0, 1))
    return {
        # Flippers and folded hind legs point any way.
        "toes": (1.4 - 0.9 * prone) * _toes(points),
        "face": _face(creases, samples.bends, points, length),
        "head": prone * _head(points, length),
        "tail": 0.6 * prone * _tail(points, length),
    }


# From here on, lengths are heights of the body, whose lowest and hindmost points are at 0.


def _toes(points: Array) -> float:
    """Vote by the soles, which reach further ahead of the ankles than behind them."""
    from scipy.spatial import KDTree

    soles = points[points[:, 1] < 0.04]
    band = points[(points[:, 1] > 0.08) & (points[:, 1] < 0.14)]
    # Hands and capes hang as low as this, but not over the soles.
    ankles = band[KDTree(soles[:, ::2]).query(band[:, ::2])[0] < 0.04]
    if min(len(soles), len(ankles)) < 10:
        return 0.0
    sole, ankle = (np.percentile(part[:, 2], [2, 98]).mean() for part in (soles, ankles))
    # A belly or a flipper spreads out above its lowest part, as legs do not.
    leglike = min(1.0, 2 * len(ankles) / len(band))
    # A limb that ends in a point has no sole, and its slant is not a toe.
    blunt = np.clip((len(soles) / len(band) - 0.3) / 0.2, 0, 1)
    return float(blunt * leglike * np.clip((sole - ankle) / 0.03, -1, 1))


def _face(middles: Array, bends: Array, points: Array, length: float) -> float:
    """Vote by creases: eyes, mouth and ears fold the upper body's front more than its back."""

    def upper(places: Array) -> Array:
        return (places[:, 1] > 0.45) & (np.abs(places[:, 0]) < 0.25 * max(1, length))

    creases, skin = upper(middles), points[upper(points), 2]
    if len(skin) < 10 or not bends[creases].any() or not skin.std():
        return 0.0
    lead = np.average(middles[creases, 2], weights=bends[creases]) - skin.mean()
    return float(np.clip(lead / skin.std() / 0.3, -2, 2))


def _head(points: Array, length: float) -> float:
    """Vote by the head, which is carried high, over the front feet."""
    y, z = points[:, 1], points[:, 2] / length
    crown = z[y > 0.85].mean() - np.median(z)
    rise = y[z > 0.85].mean() - y[z < 0.15].mean()
    return float(np.clip(crown / 0.2, -0.6, 0.6) + np.clip(rise / 0.4, -0.6, 0.6))


def _tail(points: Array, length: float) -> float:
    """Vote by girth: a tail is much thinner than a head, a snout a little thinner than a rump."""
    slices = np.minimum(points[:, 2] / length * 20, 19).astype(int)

    def girth(numbers: range) -> float:
        cuts = [points[slices == number, :2] for number in numbers]
        return float(np.sqrt(sum(np.ptp(cut, axis=0).prod() for cut in cuts if len(cut)) + 1e-9))

    ratio = np.log(girth(range(16, 20)) / girth(range(4)))
    # A tail thins out to its tip, where a small head is as thick as its neck.
    tip, stem = (range(2), range(2, 4)) if ratio > 0 else (range(18, 20), range(16, 18))
    tapers = np.clip((1 - girth(tip) / girth(stem)) / 0.3, 0, 1)
    return float(tapers * np.sign(ratio) * np.clip((abs(ratio) - 0.6) / 0.6, 0, 1))
