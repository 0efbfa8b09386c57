"""Reading a gait from the paths of the feet: its direction, each foot's stance, and its speed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array, unit

# A walk within this angle of an axis is taken to go along it.
_SNAP = np.radians(12)
# A foot that goes out and back along nearly one line does not show which way is its stance.
_PLAIN_LOOP = 0.15
# The duty factors that a stance may have.
_SHORTEST, _LONGEST = 0.08, 0.8
# Hand-keyed feet follow lesser slopes on flat ground.
_LEAST_SLOPE = 0.2
# A foot is standing from this fraction of its usual speed backwards, up to that of its lift.
_STANCE_SPEED, _STANCE_HEIGHT = 0.25, 0.3
# Speeds that differ by less than this fraction are one pace.
_STEADY = 0.03
# Of a sole's length: its contact takes in what is about so much above its lowest point.
_CONTACT_DEPTH = 0.02


@dataclass(frozen=True, eq=False)
class GaitCycle:
    """A cycle in place, over N steps between N + 1 even frames.

    Attributes:
        direction: unit (x, z) in which the character goes.
        speed: metres a second: the mean of the feet's speeds in stance.
        stance: bool [N, feet].
        scores: [N, feet], -2 to 1: how much each step looks like stance.
        speeds: [N, feet], how fast each sole moves backwards.
        heights: [N, feet] of each foot's lowest vertex.
        strides: how many steps each foot takes in the clip.
        slope: of the stair that the feet steadily follow, as rise over run; 0 on the flat.
        wander: the soles' RMS speed across the direction, over that along it.
    """

    direction: Array
    speed: float
    stance: Array
    scores: Array
    speeds: Array
    heights: Array
    strides: int
    slope: float
    wander: float


def read_gait(
    feet: Sequence[Array],
    duration: float,
    *,
    course: ArrayLike | None = None,
    front: ArrayLike = (0, 0),
) -> GaitCycle:
    """Read the gait of `feet`, each [N + 1, V, 3], of a clip in place of `duration` seconds.

    `course` is the (x, z) in which it is known to go. Failing that the feet tell, and where they
    leave it open it goes towards `front`.
    """
    steps = len(feet[0]) - 1
    heights, velocities = sole_heights(feet), sole_steps(feet) * steps / duration
    if course is not None and np.any(course):
        direction = unit(np.asarray(course, np.float64))
    else:
        direction = _direction(velocities, heights, np.asarray(front))
    speeds = -velocities @ direction
    slope = _slope(speeds, np.gradient(heights, duration / steps, axis=0))
    # A stance is low on the stair, wherever that is in space.
    heights = heights + slope * np.cumsum(speeds, axis=0) * duration / steps
    scores = np.empty_like(speeds)
    for foot in range(len(feet)):
        # Height alone misleads, since many soles drag lowest in the swing.
        backwards = speeds[:, foot] >= min(0, speeds[:, foot].max())
        usual = max(float(np.median(speeds[backwards, foot])), 1e-9)
        above = heights[:, foot] - np.percentile(heights[backwards, foot], 25)
        by_speed = speeds[:, foot] / (_STANCE_SPEED * usual) - 1
        by_height = 2 - 2 * above / max(_STANCE_HEIGHT * above.max(), 1e-9)
        scores[:, foot] = np.clip(np.minimum(by_speed, by_height), -2, 1)
    strides = [_strides(column) for column in speeds.T]
    stance = np.zeros(scores.shape, dtype=bool)
    for foot, spans in enumerate(strides):
        for span in spans:
            stance[span[_best_run(scores[span, foot])], foot] = True
    speed = stance_speed(speeds, stance)
    # Feet that already keep one steady pace state the speed; their easing in and out does not.
    steady = np.median(speeds[stance])
    if np.mean(np.abs(speeds[stance] - steady) < _STEADY * steady) > 0.5:
        speed = max(float(steady), 0.0)
    count = int(np.median([len(spans) for spans in strides]))
    across = velocities @ np.array([direction[1], -direction[0]])
    wander = float(np.linalg.norm(across) / (np.linalg.norm(speeds) + 1e-12))
    return GaitCycle(direction, speed, stance, scores, speeds, heights, count, slope, wander)


def stance_speed(speeds: Array, stance: Array) -> float:
    """Average over the feet their mean backward `speeds` in `stance`, both [N, feet]."""
    return max(float(np.average(speeds, axis=0, weights=stance).mean()), 0.0)


def cyclic_runs(mask: Array, *, loop: bool = True) -> list[Array]:
    """List the indices of each run of true values in `mask` [N]. In a `loop` one may wrap."""
    order = np.roll(np.arange(len(mask)), -int(mask.argmin()) if loop else 0)
    edges = np.flatnonzero(np.diff(mask[order], prepend=False, append=False))
    return [order[start:end] for start, end in edges.reshape(-1, 2)]


def _strides(speeds: Array) -> list[Array]:
    """Split one foot's steps into strides, from the middle of one swing to that of the next."""
    count = len(speeds)
    # Where the foot is, fore and aft: it swings when it crosses from its rear third to its front.
    places = -np.cumsum(speeds - speeds.mean())
    places = (places - places.min()) / max(float(np.ptp(places)), 1e-12)
    cuts, behind = [], None
    for step in np.roll(np.arange(count), -int(places.argmin())).tolist():
        if places[step] < 1 / 3:
            behind = step
        elif places[step] > 2 / 3 and behind is not None:
            cuts.append(behind + (step - behind) % count // 2)
            behind = None
    cuts = sorted(cut % count for cut in cuts) or [0]
    ends = [*cuts[1:], cuts[0] + count]
    return [np.arange(start, end) % count for start, end in zip(cuts, ends, strict=True)]


def _best_run(scores: Array) -> slice:
    """Find the run of one stride's `scores` with the greatest sum, within a stance's lengths."""
    count = len(scores)
    sums = np.concatenate([[0], np.cumsum(scores)])
    best = (-np.inf, 0, 1)
    for length in range(max(1, round(_SHORTEST * count)), max(1, round(_LONGEST * count)) + 1):
        totals = sums[length:] - sums[:-length]
        best = max(best, (totals.max(), int(totals.argmax()), length))
    return slice(best[1], best[1] + best[2])


def sole_heights(soles: Sequence[Array]) -> Array:
    """Measure [N, feet] the lowest point of `soles`, each [N + 1, V, 3], in mid step."""
    return np.stack([(s[1:, :, 1] + s[:-1, :, 1]).min(axis=1) / 2 for s in soles], axis=1)


def sole_steps(soles: Sequence[Array]) -> Array:
    """Measure [N, feet, 2] the step over the ground of whichever part of each sole is lowest."""
    steps = []
    for sole in soles:
        heights = (sole[1:, :, 1] + sole[:-1, :, 1]) / 2
        depth = _CONTACT_DEPTH * max(float(np.ptp(sole[0], axis=0).max()), 1e-9)
        nearness = np.exp((heights.min(axis=1, keepdims=True) - heights) / depth)
        moves = np.einsum("nv,nvi->ni", nearness, np.diff(sole[..., ::2], axis=0))
        steps.append(moves / nearness.sum(axis=1, keepdims=True))
    return np.stack(steps, axis=1)


def _slope(speeds: Array, climbs: Array) -> float:
    """Find the slope that soles follow, from their speeds [N, feet] backwards and upwards."""
    back = speeds > 0.5 * np.median(speeds[speeds >= min(0, speeds.max())])
    if not back.any():
        return 0.0
    low, middle, high = np.percentile(-climbs[back] / speeds[back], [30, 50, 70])
    # A swinging leg's arc has every slope, and a stair has one.
    return float(middle) if abs(middle) > _LEAST_SLOPE and high - low < 0.6 * abs(middle) else 0.0


def _direction(velocities: Array, heights: Array, front: Array) -> Array:
    """Find the line that feet stroke along, and its sense from which way they go when low."""
    flat = velocities.reshape(-1, 2).astype(np.float64)
    line = np.linalg.eigh(flat.T @ flat)[1][:, -1]
    along, lift = velocities @ line, heights - heights.mean(axis=0)
    lowest = along[heights <= heights.min(axis=1, keepdims=True)]
    # Each from -1 to 1: a foot goes back while it is low, and while it is the lowest.
    sense = np.sum(along * lift) / max(np.linalg.norm(along) * np.linalg.norm(lift), 1e-12)
    sense = (sense - lowest.sum() / max(np.abs(lowest).sum(), 1e-12)) / 2
    direction: Array = line if sense + _PLAIN_LOOP * (line @ front) >= 0 else -line
    axis = np.where(np.abs(direction) == np.abs(direction).max(), np.sign(direction), 0.0)
    return unit(axis) if unit(axis) @ direction >= np.cos(_SNAP) else direction
