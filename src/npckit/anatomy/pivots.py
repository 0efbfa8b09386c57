"""Where a standing foot twists about one point of its sole, as it does in a turn."""

from dataclasses import dataclass

import numpy as np

from npckit.anatomy.gait import cyclic_runs
from npckit.anatomy.scales import DOWN
from npckit.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Pivot:
    """A foot twists on the ground through those `steps` [n], each from one frame to the next.

    Attributes:
        vertex: the one of its own that touches and moves least.
        drifts: [n, 2], how far the stillest point of its contact has gone by the end of each step.
    """

    steps: Array
    vertex: int
    drifts: Array


def find_pivots(
    foot: Array, tick: float, height: float, band: float, *, least: float
) -> list[Pivot]:
    """Find where `foot` [N + 1, V, 3] twists on the ground by `least` radians, at so many a second.

    Frames are `tick` seconds apart, on a body of `height`. Vertices within `band` of the lowest
    touch the ground.
    """
    lows = foot[..., 1].min(axis=1)
    flat = foot[..., 0] + 1j * foot[..., 2]
    flat = flat - flat.mean(axis=1, keepdims=True)
    twists = np.angle(np.sum(flat[1:] * flat[:-1].conj(), axis=1))
    down = np.maximum(lows[1:], lows[:-1]) < DOWN * height
    found = []
    for steps in cyclic_runs(down & (np.abs(twists) > least * tick), loop=False):
        if np.ptp(np.cumsum([0, *twists[steps]])) > least:
            frames = foot[steps[0] : steps[-1] + 2]
            above = frames[..., 1] - frames[..., 1].min(axis=1, keepdims=True)
            moves = np.diff(frames[..., ::2], axis=0)
            lengths = np.linalg.norm(moves, axis=-1)
            touches = above.mean(axis=0) <= above.mean(axis=0).min() + band
            vertex = int(np.where(touches, lengths.sum(axis=0), np.inf).argmin())
            stillest = np.where(above[1:] <= band, lengths, np.inf).argmin(axis=1)
            touching = np.maximum(lows[steps], lows[steps + 1])[:, None] <= band
            drifts = np.cumsum(moves[np.arange(len(steps)), stillest] * touching, axis=0)
            found.append(Pivot(steps, vertex, drifts))
    return found
