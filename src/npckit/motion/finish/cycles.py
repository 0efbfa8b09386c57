"""Finding the best cycle in a long take, and standing it at the origin."""

from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.contact import Contact
from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.motion.finish.root import carrier, fixed, moved
from npckit.motion.keys import cut, grid

# Seconds that one stride can last, and the least and most that an idle's loop should.
_STRIDE = (0.3, 3.0)
_IDLE = (2.0, 8.0)
# A velocity counts as the distance that it covers in this many seconds.
_LOOKAHEAD = 0.1
# Travel within this angle of straight ahead is made straight.
_SNAP = np.radians(25)
# Frames that stay in the cache while every lag is tried on them.
_BATCH = 256


def best_cycle(body: Body, clip: Clip) -> tuple[float, float] | None:
    """The start and end of the part of `clip` that loops best, or None if that is all of it."""
    times = grid(0, clip.duration)
    is_gait = clip.kind in ("walk", "run")
    shortest, longest = (
        _STRIDE if is_gait else (max(_IDLE[0], min(clip.duration, _IDLE[1]) / 2), _IDLE[1])
    )
    lags = np.arange(round(shortest / times[1]), min(round(longest / times[1]), len(times) - 1) + 1)
    if len(lags) < 3:
        return None
    shapes = _shapes(body, clip, times)
    changes = np.gradient(shapes, times, axis=0)
    features = np.hstack([shapes, changes * _LOOKAHEAD])
    gaps = _gaps(features, lags)
    if is_gait:
        # Standing still repeats perfectly, so gaps are measured against how much moves in between.
        effort = np.append(0, np.cumsum(np.linalg.norm(changes, axis=1)))
        paces = [(effort[lag:-1] - effort[: -lag - 1]) / lag for lag in lags]
        usual = np.percentile(paces[0], 75)
        gaps = [
            gap * np.maximum(1, usual / (pace + 1e-12)) ** 3
            for gap, pace in zip(gaps, paces, strict=True)
        ]
    least = np.array([gap.min() for gap in gaps])
    choice = int(least.argmin())
    if is_gait:
        # Two strides may match a little better than one, but one is the cycle.
        spread = np.linalg.norm(features - features.mean(axis=0), axis=1).mean()
        good = np.flatnonzero(least <= least.min() + 0.25 * spread)
        first = good[lags[good] < 1.4 * lags[good[0]]]
        choice = int(first[least[first].argmin()])
    whole = np.linalg.norm(features[-1] - features[0])
    if (lags[choice] > 0.9 * len(times) and whole < 2 * least[choice]) or whole <= least[choice]:
        return None
    start = int(gaps[choice].argmin())
    return float(times[start]), float(times[start + lags[choice]])


def _gaps(features: Array, lags: Array) -> list[Array]:
    """For each of `lags`, [F - lag]: the distance between rows of `features` that far apart."""
    gaps = [np.empty(len(features) - lag) for lag in lags]
    for first in range(0, len(features), _BATCH):
        for lag, gap in zip(lags, gaps, strict=True):
            later = features[first + lag : first + lag + _BATCH]
            apart = later - features[first : first + len(later)]
            gap[first : first + _BATCH] = np.sqrt(np.einsum("fi,fi->f", apart, apart))
    return gaps


def cut_cycle(body: Body, clip: Clip, start: float, end: float) -> Clip:
    """That part of a take, starting over the origin and heading the way that the body faces."""
    cycle = replace(cut(clip, start, end), speed=None, direction=None)
    places, headings = _bearings(body, cycle, grid(0, cycle.duration))
    travel = Contact(body, cycle).travel
    heading = float(np.angle(np.exp(1j * headings).mean()))
    if travel and np.linalg.norm(travel.offset) > 0:
        course = np.arctan2(travel.offset[0], travel.offset[2])
        off = (course - heading + np.pi / 4) % (np.pi / 2) - np.pi / 4
        heading += off if abs(off) < _SNAP else 0
    origin = places.mean(axis=0) - (travel.offset / 2 if travel else 0)
    home = _bearings(body, None, np.zeros(1))[0][0]
    move = affine.compose(home, quat.from_yaw(-heading)) @ affine.compose(-origin)
    return moved(body, cycle, fixed(move), below=carrier(body, travel))


def _bearings(body: Body, clip: Clip | None, times: Array) -> tuple[Array, Array]:
    """The pelvis's place on the ground [F, 3], and its heading [F] against the rest pose's."""
    skeleton, pelvis = body.surface.skeleton, body.pelvis
    matrices = skeleton.model_matrices(sample(skeleton, clip, times))[:, pelvis]
    places, turns, _ = affine.decompose(matrices)
    at_rest = affine.decompose(skeleton.rest_matrices[pelvis])[1]
    return places * [1, 0, 1], quat.yaw(quat.multiply(turns, quat.inverse(at_rest)))


def _shapes(body: Body, clip: Clip, times: Array) -> Array:
    """[F, n]: some vertices as seen from the pelvis, wherever it is and however it heads."""
    sparse = body.surface.sparse
    some = np.arange(0, len(sparse), 8)
    soles = np.array([vertex for foot in body.supports for vertex in foot.sole[[0, -1]]], dtype=int)
    points = np.concatenate(
        [
            sparse.subset(some).vertices(clip, times),
            2 * body.surface.subset(np.unique(soles)).vertices(clip, times),
        ],
        axis=1,
    )
    places, headings = _bearings(body, clip, times)
    weights = np.where(np.arange(points.shape[1]) < len(some), 1, 2)[:, None]
    seen = quat.rotate(quat.from_yaw(-headings)[:, None], points - places[:, None] * weights)
    return seen.reshape(len(times), -1)
