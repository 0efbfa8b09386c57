"""Standing the target over its scaled footprints: where the body goes, and where each ankle."""

from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.heading import uprightness
from npckit.core import quat
from npckit.core.arrays import Array, smoothstep
from npckit.motion.leg_ik import ankle_of, shortfall
from npckit.motion.retarget.bone_map import chest_of, leg_pairs
from npckit.motion.retarget.legs import LegPair
from npckit.motion.retarget.poses import AHEAD, UP, BodyMotion, Posing, smoothed
from npckit.motion.retarget.soles import (
    Footfall,
    SourceTake,
    ground_of,
    hip_height,
    hip_path,
    leg_height,
    sole_height,
    span_of,
    trunk_height,
)
from npckit.motion.retarget.tails import lifted_tail

# Lengths here are in spans of the legs.
# A sole below the first height is planted; from the second on, its foot goes with the body.
_PLANTED, _AIRBORNE = 0.025, 0.6
# The most that a planted foot is held back against the swing of a wider or longer body.
_MOST_HELD = 0.2
# The most that the body is lowered to let a planted foot reach.
_MOST_CROUCH = 0.15
# The most that a leg with no knee slides up into the body.
_MOST_SLIDE = 0.3
# A trunk that lies or sits this near the ground rests on it.
_RESTING = 0.3
# How far a leg that is lain on presses into it.
_PRESSED = 0.04
_FREE = ("seat", "body", "nothing")
# A body is down, and then is not, at these squared cosines of its tilt and heights of its hips.
_LYING, _SITTING = (0, 0.4), (0.45, 0.65)
# The least length that a source's foot is taken to have, and the least of its tilt that is kept.
_SHORTEST_FOOT, _LEAST_TILT = 0.15, 0.4
# What is buried on purpose may go this many times as deep as the source's, scaled.
_DEEPER = 3
# Seconds over which the body eases down and up.
_EASE = 0.06
_SAME_HEADING = np.radians(5)
# Skinned soles are only known once posed, so each round mends what the last one measured.
_ROUNDS, _SETTLED = 3, 0.002


class Footing:
    """Places the target's pelvis and legs. `scale` is its size over the source's."""

    def __init__(self, source: Body, target: Body) -> None:
        self.source, self.target = source, target
        legs = leg_pairs(source.rig, target.rig)
        self.pairs = [LegPair(source, theirs, target, ours) for theirs, ours in legs]
        self.span, self.ground = span_of(target), ground_of(target)
        self._heights = [
            np.mean([hip_height(body, pair[side]) for pair in legs])
            for side, body in enumerate((source, target))
        ]
        reach = self.span / float(np.mean([pair.spans[0] for pair in self.pairs]))
        # Big feet lengthen a stride, but only the bones above them can reach for one.
        self.scale = min(reach, float(self._heights[1] / self._heights[0]))

    def stand(self, take: SourceTake, posing: Posing) -> Posing:
        """Add the legs and the pelvis's travel to a `posing` of the rest of the target."""
        pelvis, pairs = self.target.pelvis, self.pairs
        falls = [take.fall_of(pair.theirs) for pair in pairs]
        falls = [self._flattened(take, *each) for each in zip(pairs, falls, strict=True)]
        take = replace(take, falls=falls)
        posing = posing.shifted(pelvis, self._travel(take, posing.motion))
        settle, floor = self._resting(take, posing.motion)
        raised = posing = posing.shifted(pelvis, UP * settle[:, None])
        ankles = [
            self._ankle(take, *each, posing.motion) for each in zip(pairs, falls, strict=True)
        ]
        for turn in range(_ROUNDS):
            motion = self._with_legs(take, raised, ankles).motion
            gaps = [self._gap(motion, *each) for each in zip(pairs, falls, ankles, strict=True)]
            for ankle, gap in zip(ankles, gaps, strict=True):
                ankle[:, 1] += gap
            rise = np.maximum(self._rise(take, posing.motion, ankles), floor)
            raised = posing.shifted(pelvis, UP * rise[:, None])
            if turn and np.abs(gaps).max() < _SETTLED * self.span:
                break
        standing = self._with_legs(take, raised, ankles)
        # The repair keeps only a clip that stands out of the ground.
        for _ in range(_ROUNDS if take.support in _FREE else 0):
            lack = self._buried(take, standing.motion)
            if lack.max() < _SETTLED * self.span:
                break
            raised = raised.shifted(pelvis, UP * lack[:, None])
            standing = self._with_legs(take, raised, ankles)
        ground = self.ground + self.scale * take.floor.min()
        return standing.turned(lifted_tail(raised.motion, ground, lies=take.support in _FREE))

    def _buried(self, take: SourceTake, motion: BodyMotion) -> Array:
        """Measure how far [F] the legs are in the ground, where they are not meant to be."""
        meant = np.min([take.trunk, *(fall.height for fall in take.falls)], axis=0).clip(max=0)
        level = self.ground + self.scale * (take.floor + _DEEPER * meant) - _PRESSED * self.span
        lack = (level - leg_height(motion)).clip(min=0)
        # Only a body on its side lies on them, and many would be stilts under any.
        lack *= (1 - uprightness(motion.turns[:, self.target.pelvis]) ** 2) * (len(self.pairs) <= 4)
        return smoothed(lack, _EASE * take.rate / 2, cyclic=take.cyclic)

    def _flattened(self, take: SourceTake, pair: LegPair, fall: Footfall) -> Footfall:
        """Give `fall` less tilt for a longer foot, which on tiptoe would fold the leg up."""
        theirs, ours = pair.soles[:, 2] @ AHEAD
        ratio = self.scale * max(theirs, _SHORTEST_FOOT * pair.spans[0]) / max(ours, 1e-9)
        upright = np.clip(2 * uprightness(take.motion.turns[:, self.source.pelvis]), 0, 1)
        up = quat.rotate(fall.foot, UP)
        # The way back to level is lost when a foot is upside down.
        fraction = (1 - np.clip(ratio, _LEAST_TILT, 1)) * np.clip(2 + 2 * up[:, 1], 0, 1)
        fraction = fraction * self._grounded(fall) * upright
        foot = quat.multiply(quat.slerp(quat.IDENTITY, quat.between(up, UP), fraction), fall.foot)
        bend = quat.multiply(quat.inverse(fall.foot), fall.toes)
        # The source's ankle is moved to where it would be with its own foot so tilted.
        pivot = pair.pivots(fall.foot)[0]
        return replace(
            fall,
            ankle=fall.ankle - quat.rotate(foot, pivot) + quat.rotate(fall.foot, pivot),
            foot=foot,
            toes=quat.multiply(foot, quat.slerp(bend, quat.IDENTITY, fraction)),
        )

    def _travel(self, take: SourceTake, motion: BodyMotion) -> Array:
        """Find the shift [F, 3] of the pelvis that puts the hips where the source's are, scaled."""
        shifts = []
        for pair, fall in zip(self.pairs, take.falls, strict=True):
            # How far each ankle is below its hip when it stands, with a biped's legs together.
            drops = np.hypot(*pair.chords.T[:2]) if len(self.pairs) == 2 else -pair.chords[:, 1]
            theirs = self.source.places[pair.theirs.hip] * (1 - UP) + UP * (fall.stand + drops[0])
            ours = self.target.places[pair.ours.hip] * (1 - UP)
            ours[1] = self.ground - pair.soles[1, 0, 1] + drops[1]
            shifts.append(ours + self.scale * (fall.hip - theirs) - hip_path(motion, pair.ours))
        shift: Array = np.mean(shifts, axis=0)
        return shift

    def _ankle(self, take: SourceTake, pair: LegPair, fall: Footfall, motion: BodyMotion) -> Array:
        """Guess the ankle [F, 3], rightly over the ground and nearly so in height."""
        pelvis = motion.turns[:, self.target.pelvis]
        # How far apart a biped's feet are in its bind pose says nothing of how it walks.
        axes = AHEAD if len(self.pairs) == 2 else 1 - UP
        outwards = quat.rotate(pelvis, (pair.chords[1] - self.scale * pair.chords[0]) * axes)
        offset = hip_path(motion, pair.ours) + outwards - self.scale * fall.hip
        planted = self.scale * fall.height < _PLANTED * self.span
        turned = quat.distance(pelvis[0], pelvis[-1]) > _SAME_HEADING
        held = held_still(offset, planted, cyclic=take.cyclic and not turned)
        if take.cyclic and turned:
            held -= np.linspace(held[0], held[-1], len(held))  # or its ends would no longer meet
        excess = np.linalg.norm(held, axis=1, keepdims=True) / (_MOST_HELD * self.span)
        offset = offset + held / np.maximum(excess, 1) * (1 - UP)
        ankle: Array = self.scale * fall.ankle + offset + pair.roll(fall, self.scale)
        return ankle

    def _grounded(self, fall: Footfall) -> Array:
        """Return [F]: 1 for a sole on the ground, falling smoothly to 0 for one high in the air."""
        return 1 - smoothstep(self.scale * np.abs(fall.height) / (_AIRBORNE * self.span))

    def _resting(self, take: SourceTake, motion: BodyMotion) -> tuple[Array, Array]:
        """Find the rise [F] that rests a thicker or thinner trunk as the source's rests.

        Also returns [F], 0 or less: the least further rise that keeps it out of the ground.
        """
        under = trunk_height(motion) - self.ground - self.scale * take.floor
        upright = np.clip(uprightness(take.motion.turns[:, chest_of(self.source)]), 0, 1) ** 2
        hips = (np.mean([f.hip[:, 1] for f in take.falls], axis=0) - take.floor) / self._heights[0]
        # A body that stands keeps its height, however near the ground its robe or belly hangs.
        down = np.maximum(np.interp(upright, _LYING, (1, 0)), np.interp(hips, _SITTING, (1, 0)))
        wanted = self.scale * take.trunk
        near = np.clip(2 - 2 * np.abs(wanted) / (_RESTING * self.span), 0, 1)
        crouch = upright * (1 - down) * _MOST_CROUCH * self.span * (take.support not in _FREE)
        least = _DEEPER * np.minimum(wanted, 0) - under - crouch
        settle = np.maximum((wanted - under) * down * near, least)
        settle, least = (
            smoothed(each, _EASE * take.rate / 2, cyclic=take.cyclic) for each in (settle, least)
        )
        return settle, least - settle

    def _rise(self, take: SourceTake, motion: BodyMotion, ankles: list[Array]) -> Array:
        """Find how far [F] the body must go down for every foot to reach, or up over stiff legs."""
        from scipy.ndimage import maximum_filter1d

        down, up = np.zeros((2, len(motion.turns)))
        for pair, fall, ankle in zip(self.pairs, take.falls, ankles, strict=True):
            short = shortfall(ankle - motion.places[:, pair.ours.hip], pair.reach(take.motion))
            near = np.clip(2 - self.scale * fall.height / (2 * _PLANTED * self.span), 0, 1)
            down = np.maximum(down, np.minimum(short, _MOST_CROUCH * self.span) * near)
            if pair.ours.knee is None:
                up = np.maximum(up, (-short - _MOST_SLIDE * self.span) * near)
        sigma = _EASE * take.rate
        width = 2 * round(sigma) + 1
        down = maximum_filter1d(down, width, mode="wrap" if take.cyclic else "nearest")
        return smoothed(up - down, sigma, cyclic=take.cyclic)

    def _with_legs(self, take: SourceTake, posing: Posing, ankles: list[Array]) -> Posing:
        """Add legs that reach for `ankles`, each [F, 3]."""
        places = posing.motion.places
        for pair, fall, ankle in zip(self.pairs, take.falls, ankles, strict=True):
            wanted = ankle - places[:, pair.ours.hip]
            if pair.ours.knee is None:
                slide = np.clip(-shortfall(wanted, pair.spans[1]), 0, _MOST_SLIDE * self.span)
                posing = posing.shifted(pair.ours.hip, UP * slide[:, None])
                wanted = wanted - UP * slide[:, None]
            posing = posing.turned(pair.turns(take.motion, fall, wanted))
        return posing

    def _gap(self, motion: BodyMotion, pair: LegPair, fall: Footfall, ankle: Array) -> Array:
        """Measure how far [F] the goal `ankle` [F, 3] should yet go up for its sole to be right."""
        leg, goal = pair.ours, self.scale * fall.height
        missed = motion.carry(leg.foot, ankle_of(self.target, leg))[:, 1] - ankle[:, 1]
        height = sole_height(motion, leg) - missed - self.ground - self.scale * fall.floor
        buried = _DEEPER * np.minimum(goal, 0)
        gap: Array = np.maximum((goal - height) * self._grounded(fall), buried - height)
        return gap


def held_still(offset: Array, planted: Array, *, cyclic: bool) -> Array:
    """Find what [F, 3] to add to `offset` [F, 3] to make it constant through each `planted` run."""
    if not planted.any():
        return np.zeros_like(offset)
    runs = np.cumsum(planted & ~np.append(False, planted[:-1]))
    if cyclic and planted[0] and planted[-1]:
        runs[runs == runs[-1]] = 1
    frames = np.flatnonzero(planted)
    counts = np.maximum(np.bincount(runs[frames]), 1)
    period = len(offset) - 1 if cyclic and len(offset) > 1 else None
    columns = []
    for column in offset.T:
        means = np.bincount(runs[frames], column[frames]) / counts
        change = means[runs[frames]] - column[frames]
        columns.append(np.interp(np.arange(len(offset)), frames, change, period=period))
    return np.stack(columns, axis=1)
