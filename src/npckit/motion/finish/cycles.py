"""Finding the best cycle in a long take, and standing it at the origin."""

import numpy as np

from npckit.anatomy.heading import headings, wrapped
from npckit.anatomy.movement import Movement
from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.motion.finish.root import carrier, moved
from npckit.motion.keys import cut, grid

# Seconds that one stride can last, and the least and most that an idle's loop should.
_STRIDE = (0.3, 3.0)
_IDLE = (2.0, 8.0)
# A velocity counts as the distance that it covers in this many seconds.
_LOOKAHEAD = 0.1
# Travel within this angle of ahead, back or aside is made exactly so.
_SNAP = np.radians(22.5)
# Two strides may match better than one by this fraction of the motion's spread, and one stride is
# no more than so many times as long as the shortest part that nearly matches.
_AS_GOOD, _ONE_STRIDE = 0.25, 1.4


def best_cycle(take: Movement) -> tuple[float, float] | None:
    """Find the start and end of the part of a `take` that loops best, and holds all its events.

    Returns None if there is no such part, or it is the whole clip.
    """
    clip, times = take.clip, grid(0, take.clip.duration)
    shortest, longest = (
        _STRIDE if clip.is_gait else (max(_IDLE[0], min(clip.duration, _IDLE[1]) / 2), _IDLE[1])
    )
    lags = np.arange(round(shortest / times[1]), min(round(longest / times[1]), len(times) - 1) + 1)
    if len(lags) < 3:
        return None
    shapes = _shapes(take, times)
    changes = np.gradient(shapes, times, axis=0)
    features = np.hstack([shapes, changes * _LOOKAHEAD])
    squares = np.einsum("fi,fi->f", features, features)
    products = (np.einsum("fi,fi->f", features[lag:], features[:-lag]) for lag in lags)
    gaps = [np.sqrt(np.abs(squares[-len(p) :] + squares[: len(p)] - 2 * p)) for p in products]
    if clip.is_gait:
        # Standing still repeats perfectly, so gaps are measured against how much moves in between.
        effort = np.append(0, np.cumsum(np.linalg.norm(changes, axis=1)))
        paces = [(effort[lag:-1] - effort[: -lag - 1]) / lag for lag in lags]
        usual = np.percentile(paces[0], 75)
        gaps = [
            gap * np.maximum(1, usual / (pace + 1e-12)) ** 3
            for gap, pace in zip(gaps, paces, strict=True)
        ]
    for event in clip.events:
        for lag, gap in zip(lags, gaps, strict=True):
            gap[(times[:-lag] > event.time) | (times[lag:] < event.time)] = np.inf
    least = np.array([gap.min() for gap in gaps])
    if not np.isfinite(least).any():
        return None
    choice = int(least.argmin())
    if clip.is_gait:
        spread = np.linalg.norm(features - features.mean(axis=0), axis=1).mean()
        good = np.flatnonzero(least <= least.min() + _AS_GOOD * spread)
        first = good[lags[good] < _ONE_STRIDE * lags[good[0]]]
        choice = int(first[least[first].argmin()])
    whole = np.linalg.norm(features[-1] - features[0])
    if (lags[choice] > 0.9 * len(times) and whole < 2 * least[choice]) or whole <= least[choice]:
        return None
    start = int(gaps[choice].argmin())
    return float(times[start]), float(times[start + lags[choice]])


def cut_cycle(take: Movement, start: float, end: float) -> Clip:
    """Cut that part from a raw take, and stand it over the origin, looking ahead."""
    how = f"took the cycle from {start:.3f} s to {end:.3f} s"
    cycle = cut(take.clip, start, end).edited(how, speed=None, direction=None)
    body, movement = take.body, take.becoming(cycle)
    travel, look = movement.contact.travel, float(wrapped(movement.look.mean()))
    turn = look if abs(look) > 2 * _SNAP else 0.0
    if travel and travel.offset[::2].any():
        course = np.arctan2(travel.offset[0], travel.offset[2])
        off = float(wrapped(4 * (course - look))) / 4
        turn = look + off if abs(off) < _SNAP else turn
    origin = (movement.path.mean(axis=0) - (travel.offset / 2 if travel else 0)) * [1, 0, 1]
    if cycle.support == "steps":
        # It sets out from the level that the take did.
        origin[1] = movement.underside[0] - take.underside[0]
    home = affine.points(body.rig.frame.T, body.places[body.pelvis]) * [1, 0, 1]
    move = affine.compose(home, quat.from_yaw(-turn)) @ affine.compose(-origin)
    return moved(body.skeleton, cycle, lambda _: move, below=carrier(body, travel))


def _shapes(take: Movement, times: Array) -> Array:
    """Skin [F, n] some vertices as seen from the pelvis, wherever it is and however it heads."""
    body, clip, travel = take.body, take.clip, take.contact.travel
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
    places, turns = (each[:, 0] for each in body.track(clip, times, [body.pelvis]))
    places[:, 1] = times / clip.duration * (travel.offset[1] if travel else 0)
    weights = np.where(np.arange(points.shape[1]) < len(some), 1, 2)[:, None]
    seen = quat.rotate(quat.from_yaw(-headings(turns))[:, None], points - places[:, None] * weights)
    return seen.reshape(len(times), -1)
