"""Keeping a gait to any pace below its own, by shorter strides and a slower cadence."""

import itertools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from npckit.anatomy.contact import Contact
from npckit.anatomy.gait import sole_steps
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.sampling import bake, properties
from npckit.core.skeleton import Pose
from npckit.motion.derive.shortening import Shortener
from npckit.runtime.gaits import STEPS, Stride

# Shares of a stride: the one that every gait is shortened to, and those tried in turn below that.
_HALF, _SHORTEST = 0.5, (0.0, 0.2)
# The cadence, as a share of the gait's, at each share of its stride.
_CADENCES = {0.0: 0.65, 0.2: 0.68, _HALF: 0.78, 1.0: 1.0}
# A body with no feet to plant slows its gait to this share, and below that blends it with its idle.
_SLOWEST = 1 / 3
# Weights of the longer stride at which a blend is measured. Its length is not linear in them.
_WEIGHTS = (0.25, 0.5, 0.75)
# What is not used: a slide of so many contact bands, and so many times the gait's own.
_MOST_SLIDE, _MOST_WORSE = 2.5, 1.5


class Knot(NamedTuple):
    """At `pace` a cycle covers `length`: in metres, or for a turn in radians.

    `level` is an index into the strides, whose fraction is the weight of the next one.
    """

    pace: float
    length: float
    level: float


class Range(NamedTuple):
    """`strides` that blend with planted feet, shortest first. Outside its `knots` it is retimed."""

    strides: tuple[Stride, ...]
    knots: tuple[Knot, ...]


class Pacer:
    """Works out the ranges of the gaits of a blend that has this `idle`, or none."""

    def __init__(self, idle: Stride | None) -> None:
        self._idle = idle
        self._shortener = Shortener(idle.contact.body, idle.clip) if idle else None

    def ranges(self, stride: Stride, *, slowest: bool) -> list[Range]:
        """List those of a gait, slowest first. The `slowest` of a direction goes down to rest."""
        if self._idle and slowest and not stride.feet:
            length = stride.pace / stride.cadence
            slowed = Knot(_SLOWEST * stride.pace, length, 1)
            return [Range((self._idle, stride), (Knot(0, 0, 0), slowed, _knot(stride, 1)))]
        found = [Range((stride,), (_knot(stride, 0),))]
        if self._shortener is None or stride.direction is None or not stride.feet:
            return found
        x, z = stride.direction.tolist()
        kind = stride.clip.kind if stride.clip.is_gait else "walk"
        clip = replace(stride.clip, kind=kind, loop=True, speed=stride.pace, direction=(x, z))
        length = stride.pace / stride.cadence
        own = _slide(stride, stride.poses(), length)
        allowed = max(_MOST_SLIDE * stride.contact.body.band, _MOST_WORSE * own)
        for scales in ((_HALF,), _SHORTEST)[: 1 + slowest]:
            for scale in scales:
                made = self._shortener.shortened(clip, scale)
                if made is None:
                    return found
                short = replace(stride, clip=made, pace=scale * stride.pace, scale=scale)
                if _slide(short, short.poses(), scale * length) > allowed:
                    continue
                if joined := _joined(short, found[0], allowed):
                    found[0] = joined
                elif scale:
                    found.insert(0, Range((short,), (_knot(short, 0),)))
                else:
                    continue
                break
        return found


def _knot(stride: Stride, level: float) -> Knot:
    return Knot(stride.pace * _CADENCES[stride.scale], stride.pace / stride.cadence, level)


def _joined(short: Stride, above: Range, allowed: float) -> Range | None:
    """Put `short` below a range, unless its blend with that slides by over `allowed` metres."""
    long, knots = above.strides[0], [_knot(short, 0)]
    blends = _blends(short, long)
    lengths = _lengths(long, blends, (knots[0].length, above.knots[0].length))
    for weight, blend, length in zip(_WEIGHTS, blends[1:], lengths.tolist(), strict=False):
        if _slide(long, blend, length) > allowed:
            return None
        share = np.interp(weight, (0, 1), (_CADENCES[short.scale], _CADENCES[long.scale]))
        knots.append(Knot(length * float(share) * long.cadence, length, weight))
    knots += [knot._replace(level=knot.level + 1) for knot in above.knots]
    rising = all(a.pace < b.pace for a, b in itertools.pairwise(knots))
    return Range((short, *above.strides), tuple(knots)) if rising else None


def _blends(short: Stride, long: Stride) -> list[Pose]:
    """Make one cycle of `short`, of its blends at `_WEIGHTS`, and of `long`."""
    a, b = short.poses(), long.poses()
    signs = np.where(np.sum(a.rotations * b.rotations, axis=-1, keepdims=True) < 0, -1, 1)
    b = Pose(b.translations, b.rotations * signs, b.scales)
    pairs = list(zip(properties(a).values(), properties(b).values(), strict=True))
    return [Pose(*(x + weight * (y - x) for x, y in pairs)) for weight in (0, *_WEIGHTS, 1)]


def _lengths(long: Stride, blends: list[Pose], ends: tuple[float, float]) -> Array:
    """Measure metres a cycle of the `blends` at `_WEIGHTS`, given those of the two `ends`."""
    assert long.stance is not None and long.direction is not None
    weights = np.array([0, *_WEIGHTS, 1])
    soles = [long.contact.body.surface.subset(foot.sole) for foot in long.feet]
    steps = (sole_steps([sole.posed(blend) for sole in soles]) @ long.direction for blend in blends)
    measured = np.array([-np.mean(each[long.stance]) * STEPS for each in steps])
    # The ends keep the paces that were stated for them; only the bend between is measured.
    bend = measured - (measured[0] + weights * (measured[-1] - measured[0]))
    lengths: Array = (ends[0] + weights * (ends[1] - ends[0]) + bend)[1:-1]
    return lengths


def _slide(stride: Stride, cycle: Pose, length: float) -> float:
    """Measure the slide of a `cycle` that covers `length`, once lifted as a crowd lifts it."""
    assert stride.direction is not None
    body, (x, z) = stride.contact.body, stride.direction.tolist()
    lows = np.min([foot.posed(cycle)[..., 1].min(axis=1) for foot in body.foot_surfaces], axis=0)
    places = cycle.translations.copy()
    places[:, body.skeleton.parents < 0, 1] -= np.minimum(lows, 0)[:, None]
    times = np.linspace(0, 1, STEPS + 1)
    channels = bake(body.skeleton, times, replace(cycle, translations=places))
    clip = Clip("", channels, "run", loop=True, speed=max(length, 1e-9), direction=(x, z))
    return Contact(body, clip, times).slide("run", True)[0].value
