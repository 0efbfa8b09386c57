"""A blend space: which clip plays at each velocity, and at what stride and cadence.

Two gaits set their feet down at different moments, so any steady blend of them drags a sole.
Each therefore has a band of velocities to itself, in which it blends only with copies of itself in
shorter steps, and the hips are turned to the exact direction.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from npckit.anatomy.gait import sole_steps
from npckit.anatomy.heading import wrapped
from npckit.core.arrays import Array
from npckit.core.sampling import properties
from npckit.core.skeleton import Pose
from npckit.motion.derive.shortening import shortened
from npckit.runtime.gaits import STEPS, Stride

# The cadence, as a share of the gait's, at each share of its stride: for the slowest gait of a
# direction, and for the others.
_SLOWEST_CADENCES, _CADENCES = {0.0: 0.65, 0.5: 0.75}, {0.5: 0.8}
# A gait gives way to the next at the geometric mean of their paces, or at this many times its own.
_MOST_HURRY = 1.6
# A body with no feet to plant slows its gait to this share, and below that blends it with its idle.
_SLOWEST = 1 / 3
# Gaits whose directions are within this angle go the same way.
_SAME_WAY = math.radians(30)
# Weights of the longer stride at which a blend is measured. Its length is not linear in them.
_WEIGHTS = (0.25, 0.5, 0.75)
# Metres a second, beyond any game's. JSON has no infinity.
_FASTEST = 1e9


class Knot(NamedTuple):
    """At `pace` a cycle covers `length`: in metres, or for a turn in radians.

    `level` is an index into the band's strides, whose fraction is the weight of the next one.
    """

    pace: float
    length: float
    level: float


@dataclass(frozen=True, eq=False)
class Band:
    """The `strides` that play above the pace `low` and up to `high`, which is 0 if it stands.

    Angles are radians to the left of the body's front.

    Attributes:
        middle, reach: it plays for directions within `reach` of `middle`.
        direction: that of its clip. If it `steers`, the hips turn by what the game's differs.
        turn: 1 or -1 for a turn on the spot to the left or right, whose pace is the rate of turn.
    """

    strides: tuple[Stride, ...]
    knots: tuple[Knot, ...]
    low: float = 0.0
    high: float = 0.0
    middle: float = 0.0
    reach: float = math.pi
    direction: float = 0.0
    turn: int = 0
    steers: bool = False


def bands_of(strides: Sequence[Stride]) -> tuple[list[Band], list[Stride]]:
    """Lay out `strides`, with the idle's band first. Also returns those that another's hides."""
    standing = [stride for stride in strides if not stride.pace]
    idle = next((stride for stride in standing if not stride.turn), None)
    turns = {int(np.sign(stride.turn)): stride for stride in reversed(standing) if stride.turn}
    ways = _by_direction([stride for stride in strides if stride.pace])
    bands = [Band((idle,), (Knot(0, 0, 0),))] if idle else []
    angles = [_angle(way[0]) for way in ways]
    for way, angle in zip(ways, angles, strict=True):
        gaps = [(other - angle) % math.tau for other in angles if other != angle] or [math.tau]
        left, right = min(gaps) / 2, (math.tau - max(gaps)) / 2 or math.pi
        sector = float(wrapped(angle + (left - right) / 2)), (left + right) / 2
        pairs = itertools.pairwise(stride.pace for stride in way)
        ends = [0, *(min(math.sqrt(a * b), _MOST_HURRY * a) for a, b in pairs), _FASTEST]
        for stride, (low, high) in zip(way, itertools.pairwise(ends), strict=True):
            paced = _paced(stride, idle, slowest=not low)
            bands.append(Band(*paced, low, high, *sector, _angle(stride), steers=len(ways) > 1))
    for side, stride in turns.items():
        angle = abs(stride.turn)
        bands.append(Band((stride,), (Knot(angle * stride.cadence, angle, 0),), turn=side))
    used = [idle, *turns.values(), *itertools.chain(*ways)]
    return bands, [stride for stride in strides if stride not in used]


def _angle(stride: Stride) -> float:
    if stride.direction is None:
        return 0.0
    (x, z), (front_x, _, front_z) = stride.direction, stride.contact.body.rig.front
    return float(wrapped(math.atan2(x, z) - math.atan2(front_x, front_z)))


def _by_direction(strides: Sequence[Stride]) -> list[list[Stride]]:
    """Group `strides` by the way that they go, slowest first and one for each pace."""
    ways: list[dict[float, Stride]] = []
    for stride in strides:
        for way in ways:
            if abs(wrapped(_angle(stride) - _angle(next(iter(way.values()))))) < _SAME_WAY:
                way.setdefault(stride.pace, stride)
                break
        else:
            ways.append({stride.pace: stride})
    return [[way[pace] for pace in sorted(way)] for way in ways]


def _paced(
    stride: Stride, idle: Stride | None, *, slowest: bool
) -> tuple[tuple[Stride, ...], tuple[Knot, ...]]:
    """Choose the strides and knots with which a gait keeps any pace. Beyond them it is retimed."""
    length = stride.pace / stride.cadence
    if idle and slowest and not stride.feet:
        slowed = Knot(_SLOWEST * stride.pace, length, 1)
        return (idle, stride), (Knot(0, 0, 0), slowed, Knot(stride.pace, length, 1))
    shares = _SLOWEST_CADENCES if slowest else _CADENCES
    strides = [*(_shorter(stride, idle, shares) if idle and stride.feet else ()), stride]
    cadences = [shares.get(each.scale, 1) * stride.cadence for each in strides]
    knots = []
    for level, (short, cadence) in enumerate(zip(strides, cadences, strict=True)):
        knots.append(Knot(short.scale * length * cadence, short.scale * length, level))
        for long in strides[level + 1 : level + 2]:
            rates = cadence + np.array(_WEIGHTS) * (cadences[level + 1] - cadence)
            lengths = _lengths(short, long, (short.scale * length, long.scale * length))
            for weight, covered, rate in zip(
                _WEIGHTS, lengths.tolist(), rates.tolist(), strict=True
            ):
                if (
                    knots[-1].pace
                    < covered * rate
                    < 0.999 * long.pace * cadences[level + 1] / stride.cadence
                ):
                    knots.append(Knot(covered * rate, covered, level + weight))
    return tuple(strides), tuple(knots)


def _shorter(stride: Stride, idle: Stride, scales: Iterable[float]) -> list[Stride]:
    assert stride.direction is not None  # it has feet
    x, z = stride.direction.tolist()
    kind = stride.clip.kind if stride.clip.is_gait else "walk"
    clip = replace(stride.clip, kind=kind, loop=True, speed=stride.pace, direction=(x, z))
    made = shortened(stride.contact.body, idle.clip, clip, scales)
    return [replace(stride, clip=made[k], pace=k * stride.pace, scale=k) for k in sorted(made)]


def _blends(short: Stride, long: Stride, weights: Iterable[float]) -> Iterator[Pose]:
    """Yield one cycle of each blend, as `Stride.poses` gives them."""
    a, b = short.poses(), long.poses()
    signs = np.where(np.sum(a.rotations * b.rotations, axis=-1, keepdims=True) < 0, -1, 1)
    b = Pose(b.translations, b.rotations * signs, b.scales)
    for weight in weights:
        pairs = zip(properties(a).values(), properties(b).values(), strict=True)
        yield Pose(*(x + weight * (y - x) for x, y in pairs))


def _lengths(short: Stride, long: Stride, ends: tuple[float, float]) -> Array:
    """Measure metres a cycle of the blends at `_WEIGHTS`, given those of the two `ends`."""
    assert long.stance is not None and long.direction is not None
    weights = np.array([0, *_WEIGHTS, 1])
    soles = [long.contact.body.surface.subset(foot.sole) for foot in long.feet]
    measured = []
    for blend in _blends(short, long, weights):
        steps = sole_steps([sole.posed(blend) for sole in soles])
        measured.append(-np.mean((steps @ long.direction)[long.stance]) * STEPS)
    # The ends keep the paces that were stated for them; only the bend between is measured.
    bend = np.array(measured) - (measured[0] + weights * (measured[-1] - measured[0]))
    lengths: Array = (ends[0] + weights * (ends[1] - ends[0]) + bend)[1:-1]
    return lengths
