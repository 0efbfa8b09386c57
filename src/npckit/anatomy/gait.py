"""Reading a gait from the paths of the feet: its direction, each foot's stance, and its speed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array, unit

# A walk within this angle of an axis is taken to go along it.
_SNAP = np.radians(25)
# The shares of a cycle that one stance may last.
_SHORTEST, _LONGEST = 0.08, 0.8


@dataclass(frozen=True, eq=False)
class Gait:
    """A cycle in place, over N steps between N + 1 even frames.

    Attributes:
        direction: unit (x, z) in which the character goes.
        speed: metres a second: the mean of the feet's speeds in stance.
        stance: bool [N, feet].
        scores: [N, feet], -2 to 1: how much each step looks like stance.
        speeds: [N, feet], how fast each sole moves backwards.
        heights: [N, feet] of each foot's lowest vertex.
    """

    direction: Array
    speed: float
    stance: Array
    scores: Array
    speeds: Array
    heights: Array


def read_gait(feet: Sequence[Array], duration: float) -> Gait:
    """The gait of `feet`, each [N + 1, V, 3], of a clip in place that lasts `duration` seconds."""
    steps = len(feet[0]) - 1
    heights = np.stack([(f[1:, :, 1] + f[:-1, :, 1]).min(axis=1) / 2 for f in feet], axis=1)
    velocities = np.stack([_sole_steps(foot) for foot in feet], axis=1) * steps / duration
    # Feet go backwards while they are lower than their average.
    lowness = heights.mean(axis=0) - heights
    direction = _direction(velocities, lowness)
    speeds = -velocities @ direction
    scores = np.empty_like(speeds)
    for foot in range(len(feet)):
        backwards = speeds[:, foot][speeds[:, foot] > 0]
        usual = np.median(backwards) if len(backwards) else 1.0
        above = heights[:, foot] - heights[:, foot].min()
        # Height alone misleads, since many soles drag lowest in the swing.
        by_speed = speeds[:, foot] / (0.25 * usual) - 1
        by_height = 2 - 2 * above / max(0.3 * above.max(), 1e-9)
        scores[:, foot] = np.clip(np.minimum(by_speed, by_height), -2, 1)
    stance = np.stack([best_run(column) for column in scores.T], axis=1)
    speed = np.mean(np.sum(speeds * stance, axis=0) / stance.sum(axis=0))
    return Gait(direction, float(max(speed, 0)), stance, scores, speeds, heights)


def best_run(scores: Array, shortest: float = _SHORTEST, longest: float = _LONGEST) -> Array:
    """bool [N]: the cyclic run of `scores` [N] with the greatest sum, within shares of N."""
    count = len(scores)
    sums = np.concatenate([[0], np.cumsum(np.tile(scores, 2))])
    best = (-np.inf, 0, 1)
    for length in range(max(1, round(shortest * count)), max(1, round(longest * count)) + 1):
        totals = sums[length : length + count] - sums[:count]
        best = max(best, (totals.max(), int(totals.argmax()), length))
    run: Array = (np.arange(count) - best[1]) % count < best[2]
    return run


def _sole_steps(foot: Array) -> Array:
    """[N, 2]: the step over the ground of whichever part of the foot is lowest."""
    heights = (foot[1:, :, 1] + foot[:-1, :, 1]) / 2
    size = max(float(np.ptp(foot[0], axis=0).max()), 1e-9)
    nearness = np.exp((heights.min(axis=1, keepdims=True) - heights) / (0.02 * size))
    moves = np.einsum("nv,nvi->ni", nearness, np.diff(foot[..., ::2], axis=0))
    steps: Array = moves / nearness.sum(axis=1, keepdims=True)
    return steps


def _direction(velocities: Array, lowness: Array) -> Array:
    """Feet stroke along the line of travel; which way they go when low gives its sense."""
    flat = velocities.reshape(-1, 2).astype(np.float64)
    line = np.linalg.eigh(flat.T @ flat)[1][:, -1]
    direction: Array = -line if np.sum(velocities @ line * lowness) > 0 else line
    axis = np.where(np.abs(direction) == np.abs(direction).max(), np.sign(direction), 0.0)
    return unit(axis) if unit(axis) @ direction >= np.cos(_SNAP) else direction
