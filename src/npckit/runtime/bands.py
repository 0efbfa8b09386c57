"""A blend space: which clip plays at each velocity, and at what stride and cadence.

Two gaits set their feet down at different moments, so any steady blend of them drags a sole.
Each therefore has a band of velocities to itself, in which it blends only with copies of itself in
shorter steps, and the hips are turned to the exact direction.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npckit.anatomy.heading import wrapped
from npckit.runtime.gaits import Stride
from npckit.runtime.pacing import Knot, Pacer

# A gait gives way to the next at the geometric mean of their paces, or at this many times its own.
_MOST_HURRY = 1.6
# Gaits whose directions are within this angle go the same way.
_SAME_WAY = math.radians(30)
# Metres a second, beyond any game's. JSON has no infinity.
_FASTEST = 1e9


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
    pacer = Pacer(idle)
    angles = [_angle(way[0]) for way in ways]
    for way, angle in zip(ways, angles, strict=True):
        gaps = [(other - angle) % math.tau for other in angles if other != angle] or [math.tau]
        left, right = min(gaps) / 2, (math.tau - max(gaps)) / 2 or math.pi
        sector = float(wrapped(angle + (left - right) / 2)), (left + right) / 2
        pairs = itertools.pairwise(stride.pace for stride in way)
        ends = [0, *(min(math.sqrt(a * b), _MOST_HURRY * a) for a, b in pairs), _FASTEST]
        for stride, (low, high) in zip(way, itertools.pairwise(ends), strict=True):
            own = pacer.ranges(stride, slowest=not low)
            cuts = (
                math.sqrt(a.knots[-1].pace * b.knots[0].pace) for a, b in itertools.pairwise(own)
            )
            edges = [low, *(min(max(cut, low), high) for cut in cuts), high]
            bands += [
                Band(*each, least, most, *sector, _angle(stride), steers=len(ways) > 1)
                for each, (least, most) in zip(own, itertools.pairwise(edges), strict=True)
                if least < most
            ]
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
