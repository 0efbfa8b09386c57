"""Reading what the source's hands rest on, and finding the same places on the target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.sockets import hand_of
from npckit.core import quat
from npckit.core.arrays import Array, smoothstep, unit
from npckit.core.rig import Arm, Leg
from npckit.motion.retarget.arms import points_of
from npckit.motion.retarget.footing import Footing, held_still
from npckit.motion.retarget.poses import UP, BodyMotion, radius_of, smoothed
from npckit.motion.retarget.soles import SourceTake

# Each pair is where a contact is whole, and where it is gone. First, in lengths of a hand:
# between two palms; from a palm to a limb's skin; from a hand's lowest point to the floor.
_MEETING, _RESTING, _DOWN = (0.7, 1.25), (0.35, 0.65), (0.2, 0.6)
# In lengths of the arm: a second, for a hand that stays; beyond the target's reach.
_STILL, _BEYOND = (0.5, 1.2), (0.2, 0.45)
# A hand is on a thigh this far down it, or on one that slopes no more than this sine. Any other
# only hangs beside it.
_KNEE, _LAP = (0.7, 0.5), (0.6, 0.85)
# Of its arm: the length of a hand that neither skin nor bones show, and the least that they may.
_HAND, _LEAST_HAND = 0.35, 0.15
_VERTICES = 100
_EASE, _SLIGHT = 0.05, 0.01


@dataclass(frozen=True, eq=False)
class Hold:
    """A `point` [F, 3] that the target's `joint` carries belongs at `goal`, with a `weight` [F].

    The joint `on` carries the goal. With None, that stays where it is.
    """

    joint: int
    point: Array
    on: int | None
    goal: Array
    weight: Array


@dataclass(frozen=True, eq=False)
class _Bone:
    """A limb's bone, which `joint` of `body` carries, between its `ends` [2, 3]."""

    body: Body
    joint: int
    ends: Array

    @cached_property
    def radius(self) -> float:
        return radius_of(self.body, [self.joint], *self.ends)

    def trace(self, motion: BodyMotion) -> tuple[Array, Array]:
        """Follow its start [F, 3], and the way [F, 3] from there to its end."""
        way = quat.rotate(motion.turns[:, self.joint], self.ends[1] - self.ends[0])
        return motion.carry(self.joint, self.ends[0]), way


class _Hand:
    """The end of `arm`: the `joint` that carries it, its `wrist` and `palm` [3], and lengths."""

    def __init__(self, body: Body, arm: Arm) -> None:
        self.body, self.arm = body, arm
        self.joint = hand_of(arm)
        points = points_of(body, arm)
        self.wrist, self.reach = points[2], np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
        self._joints, way = body.rig.below(self.joint), unit(points[2] - points[1])
        length = ((body.joint_vertices(self._joints) - self.wrist) @ way).max()
        self.length = float(length if length > _LEAST_HAND * self.reach else _HAND * self.reach)
        self.palm = self.wrist + way * self.length / 2
        starts = [] if arm.elbow is None else [arm.shoulder, arm.elbow]
        self.bones = [_Bone(body, joint, points[i : i + 2]) for i, joint in enumerate(starts)]
        self._skin = body.owned(self._joints if body.weighted.any() else ())

    def lowest(self, motion: BodyMotion) -> Array:
        """Measure the height [F] of its lowest skin, or with none, about where that would be."""
        if len(self._skin):
            return np.asarray(motion.heights(self._skin, _VERTICES).min(axis=1))
        return np.asarray(self.joint_heights(motion) - _DOWN[0] * self.length)

    def joint_heights(self, motion: BodyMotion) -> Array:
        """Measure the height [F] of the lowest of its palm and its joints."""
        palm = motion.carry(self.joint, self.palm)[:, 1]
        return np.asarray(np.minimum(motion.places[:, self._joints, 1].min(axis=1), palm))


class Contacts:
    """Carries over the contacts of the hands of `arms`, each the source's and then the target's."""

    def __init__(
        self, source: Body, target: Body, arms: Sequence[tuple[Arm, Arm]], footing: Footing | None
    ) -> None:
        # A further pair of arms copies the first, and cannot be in the same places.
        arms = [(a, b) for a, b in arms if b.kind == "arm" and a.order == b.order]
        self._hands = [(_Hand(source, theirs), _Hand(target, ours)) for theirs, ours in arms]
        self._legs = [
            (theirs, ours, ours.joint == pair.ours.hip)
            for pair in (footing.pairs if footing else ())
            for theirs, ours in zip(
                _bones(source, pair.theirs), _bones(target, pair.ours), strict=False
            )
        ]

    def holds(self, take: SourceTake, motion: BodyMotion, footing: Footing | None) -> list[Hold]:
        """Find where hands belong in the target's `motion`, which stands on `footing`."""
        holds = [_meeting(take, motion, *pair) for pair in combinations(self._hands, 2)]
        for theirs, ours in self._hands:
            free = 1 - np.max(
                [
                    0 * take.floor,
                    *(h.weight for h in holds if h.on == ours.joint or h.joint == ours.joint),
                ],
                axis=0,
            )
            bones = self._legs + [
                (a, b, False)
                for other, own in self._hands
                for a, b in zip(other.bones, own.bones, strict=False)
                if own is not ours
            ]
            rests = [hold for each in bones for hold in _resting(take, motion, theirs, ours, *each)]
            rests += _grounded(take, motion, theirs, ours, footing) if footing else ()
            rests = [_in_reach(motion, ours, hold) for hold in rests]
            total = np.maximum(sum(hold.weight**4 for hold in rests), 1) ** 0.25
            holds += [replace(hold, weight=hold.weight * free / total) for hold in rests]
        return [
            replace(hold, weight=smoothed(hold.weight, _EASE * take.rate, cyclic=take.cyclic))
            for hold in holds
            if hold.weight.max() > _SLIGHT
        ]


def _bones(body: Body, leg: Leg) -> list[_Bone]:
    """List the thigh and the shin of a leg that has both."""
    if leg.knee is None:
        return []
    ankle = body.places[leg.foot] if leg.has_ankle else body.ends[leg.foot]
    points = np.array([body.places[leg.hip], body.places[leg.knee], ankle])
    return [_Bone(body, leg.hip, points[:2]), _Bone(body, leg.knee, points[1:])]


def _within(values: Array, bounds: tuple[float, float]) -> Array:
    """Return 1 for `values` at the first of the `bounds`, easing to 0 at the second."""
    return 1 - smoothstep((values - bounds[0]) / (bounds[1] - bounds[0]))


def _stays(take: SourceTake, path: Array, hand: _Hand) -> Array:
    """Weigh [F] how still a `hand` of the source keeps on its `path` [F, 3]."""
    steps = np.gradient(path, axis=0) if len(path) > 1 else 0 * path
    return _within(np.linalg.norm(steps, axis=1) * take.rate / hand.reach, _STILL)


def _meeting(
    take: SourceTake, motion: BodyMotion, one: tuple[_Hand, _Hand], other: tuple[_Hand, _Hand]
) -> Hold:
    """Keep two wrists as far apart as the source's, for the size of the hands."""
    theirs, ours = zip(one, other, strict=True)
    palms = np.subtract(*(take.motion.carry(hand.joint, hand.palm) for hand in theirs))
    gap = np.subtract(*(take.motion.carry(hand.joint, hand.wrist) for hand in theirs))
    sizes = [(a.length + b.length) / 2 for a, b in (theirs, ours)]
    point, goal = (motion.carry(hand.joint, hand.wrist) for hand in ours)
    weight = _within(np.linalg.norm(palms, axis=1) / sizes[0], _MEETING)
    return Hold(ours[0].joint, point, ours[1].joint, goal + gap * sizes[1] / sizes[0], weight)


def _resting(
    take: SourceTake,
    motion: BodyMotion,
    theirs: _Hand,
    ours: _Hand,
    other: _Bone,
    own: _Bone,
    thigh: bool,
) -> Iterator[Hold]:
    """Keep a palm as far along a bone, on the same side of it, and as far off its skin."""
    (start, way), size = other.trace(take.motion), ours.length / theirs.length
    lever = take.motion.carry(theirs.joint, theirs.palm) - start
    shares = (np.sum(lever * way, axis=1) / (way[0] @ way[0] + 1e-30)).clip(0, 1)[:, None]
    out = lever - shares * way
    radius = other.radius if other.body.weighted.any() else own.radius * theirs.reach / ours.reach
    gap = np.linalg.norm(out, axis=1) - radius
    weight = _within(gap / theirs.length, _RESTING)
    if thigh:
        weight *= np.maximum(_within(shares[:, 0], _KNEE), _within(-unit(way)[:, 1], _LAP))
    if weight.max() > _SLIGHT:
        weight *= _stays(take, lever - way / 2, theirs)
        begin, along = own.trace(motion)
        side = quat.rotate(quat.between(way, along), unit(out))
        goal = begin + shares * along + side * (own.radius + size * gap)[:, None]
        yield Hold(ours.joint, motion.carry(ours.joint, ours.palm), own.joint, goal, weight)


def _grounded(
    take: SourceTake, motion: BodyMotion, theirs: _Hand, ours: _Hand, footing: Footing
) -> Iterator[Hold]:
    """Keep a hand as high over the floor as the source's, and as still on it."""
    floor = take.ground + take.floor
    if (
        take.support == "nothing"
        or (theirs.joint_heights(take.motion) - floor).min() > theirs.length
    ):
        return
    height, path = theirs.lowest(take.motion) - floor, take.motion.carry(theirs.joint, theirs.palm)
    # A hand that goes deep is swimming or digging.
    weight = _within(np.maximum(height, -height / 2) / theirs.length, _DOWN)
    point, planted = motion.carry(ours.joint, ours.palm), weight * _stays(take, path, theirs) > 0.5
    level = footing.ground + footing.scale * (take.floor + height.clip(min=0))
    goal = point + held_still(point - footing.scale * path, planted, cyclic=take.cyclic) * (1 - UP)
    yield Hold(ours.joint, point, None, goal + np.outer(level - ours.lowest(motion), UP), weight)


def _in_reach(motion: BodyMotion, hand: _Hand, hold: Hold) -> Hold:
    """Let go of what a short arm could only point at."""
    away = np.linalg.norm(hold.goal - motion.places[:, hand.arm.shoulder], axis=1)
    beyond = (away - hand.length / 2) / hand.reach - 1
    return replace(hold, weight=hold.weight * _within(beyond, _BEYOND))
