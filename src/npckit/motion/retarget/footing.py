"""Standing the target over its scaled footprints: where the body goes, and where each ankle."""

from dataclasses import dataclass, replace

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, smoothstep
from npckit.core.clip import Support
from npckit.core.skeleton import Pose
from npckit.motion.retarget.clearance import lifted_tail
from npckit.motion.retarget.figure import AHEAD, UP, Figure, Motion, smoothed
from npckit.motion.retarget.legs import LegPair
from npckit.motion.retarget.soles import Footfall, LegShape, Trunk, ground_of

# All in shares of the leg's length.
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
# Seconds over which the body eases down and up.
_EASE = 0.06
_SAME_HEADING = np.radians(5)


@dataclass(frozen=True, eq=False)
class Take:
    """A clip of the source as read: `rate` frames a second, and `cyclic` if its ends meet.

    Its `ground` is at that height in figure space. `floor` [F] is the lowest of its feet's floors
    over that, and `trunk` [F] the height of its trunk's underside over the floor.
    """

    motion: Motion
    falls: list[Footfall]
    trunk: Array
    rate: float
    cyclic: bool
    ground: float
    floor: Array
    support: Support | None


class Footing:
    """Places the target's pelvis and legs. `scale` is its size over the source's."""

    def __init__(self, target: Figure, pairs: list[LegPair]) -> None:
        self.target, self.pairs = target, pairs
        self.span = float(np.mean([pair.ours.span for pair in pairs]))
        spans, heights = (
            np.mean([(pair.ours.span, pair.theirs.span) for pair in pairs], axis=0),
            np.mean([(pair.ours.height, pair.theirs.height) for pair in pairs], axis=0),
        )
        # Big feet lengthen a stride, but only the bones above them can reach for one.
        self.scale = float(min(spans[0] / spans[1], heights[0] / heights[1]))
        self.ground = ground_of(target, self.span)
        self.trunk = Trunk(target, self.span)

    def stand(self, take: Take, turns: dict[int, Array]) -> Pose:
        """The target's poses [F, J, ...], given the `turns` of all but its legs."""
        target = self.target
        falls = zip(self.pairs, take.falls, strict=True)
        take = replace(take, falls=[self._flattened(take, pair, fall) for pair, fall in falls])
        shifts = {target.pelvis: self._travel(take, turns)}
        settle, floor = self._resting(take, target.build(turns, shifts))
        shifts[target.pelvis] += UP * settle[:, None]
        motion = target.build(turns, shifts)
        hips = [motion.places[:, pair.ours.leg.hip] for pair in self.pairs]
        ankles = [self._ankle(take, index, motion) for index in range(len(self.pairs))]
        rise = np.zeros_like(floor)
        # Skinned soles are only known once posed, so each round mends what the last one measured.
        for _ in range(3):
            gaps = self._posed(take, turns, shifts, hips, ankles, rise)[1]
            for ankle, gap in zip(ankles, gaps, strict=True):
                ankle[:, 1] += gap
            rise = np.maximum(self._rise(take, hips, ankles), floor)
        motion = target.build(turns, {target.pelvis: shifts[target.pelvis] + UP * rise[:, None]})
        turns = turns | lifted_tail(target, motion, self.ground + self.scale * take.floor.min())
        return self._posed(take, turns, shifts, hips, ankles, rise)[0]

    def _flattened(self, take: Take, pair: LegPair, fall: Footfall) -> Footfall:
        """`fall` with less tilt for a longer foot, which on tiptoe would fold the leg up."""
        theirs, ours = (shape.tip[2] - shape.ankle[2] for shape in (pair.theirs, pair.ours))
        ratio = self.scale * max(theirs, 0.15 * pair.theirs.span) / max(ours, 1e-9)
        upright = quat.rotate(take.motion.turns[:, pair.source.pelvis], UP)[:, 1]
        share = (1 - np.clip(ratio, 0.4, 1)) * self._grounded(fall) * np.clip(2 * upright, 0, 1)
        up = quat.rotate(fall.foot, UP)
        # The way back to level is lost when a foot is upside down.
        share = share * np.clip(2 + 2 * up[:, 1], 0, 1)
        back = quat.slerp(quat.IDENTITY, quat.between(up, UP), share)
        bend = quat.multiply(quat.inverse(fall.foot), fall.toes)
        foot = quat.multiply(back, fall.foot)
        # The source's ankle is moved to where it would be with its own foot so tilted.
        arm = (pair.theirs.ankle - pair.theirs.ball) * pair.theirs.footed
        toe_down = quat.rotate(fall.foot, AHEAD)[:, 1:2] < 0
        arm = np.where(toe_down, arm, (pair.theirs.ankle - pair.theirs.heel) * pair.theirs.footed)
        return replace(
            fall,
            ankle=fall.ankle + quat.rotate(foot, arm) - quat.rotate(fall.foot, arm),
            foot=foot,
            toes=quat.multiply(foot, quat.slerp(bend, quat.IDENTITY, share)),
        )

    def _travel(self, take: Take, turns: dict[int, Array]) -> Array:
        """[F, 3]: the shift of the pelvis that puts the hips where the source's are, scaled."""
        target, pairs = self.target, self.pairs
        motion = target.build(turns, {})
        now = np.mean([self._hip(motion, pair) for pair in pairs], axis=0)
        wanted = np.mean([fall.hip for fall in take.falls], axis=0)
        wanted -= np.mean([pair.theirs.hip for pair in pairs], axis=0) * (1 - UP)
        wanted[:, 1] -= np.mean([fall.stand for fall in take.falls])
        home = np.mean([pair.ours.hip for pair in pairs], axis=0)
        drops = [
            _drop(p.ours, len(pairs)) - self.scale * _drop(p.theirs, len(pairs)) for p in pairs
        ]
        stands = [pair.ours.ankle[1] - pair.ours.heel[1] for pair in pairs]
        home[1] = self.ground + np.mean(stands) + np.mean(drops)
        shift: Array = home + self.scale * wanted - now
        return shift

    def _hip(self, motion: Motion, pair: LegPair) -> Array:
        return self.target.carry(motion, self.target.bearer(pair.ours.leg), pair.ours.hip)

    def _ankle(self, take: Take, index: int, motion: Motion) -> Array:
        """[F, 3]: a first guess, which is right over the ground and nearly so in height."""
        pair, fall = self.pairs[index], take.falls[index]
        outwards = quat.rotate(motion.turns[:, self.target.pelvis], pair.stance_offset(self.scale))
        offset = self._hip(motion, pair) + outwards - self.scale * fall.hip
        planted = self.scale * fall.height < _PLANTED * self.span
        turned = quat.distance(*motion.turns[[0, -1], self.target.pelvis]) > _SAME_HEADING
        held = _held(offset, planted, cyclic=take.cyclic and not turned)
        if take.cyclic and turned:
            held -= np.linspace(held[0], held[-1], len(held))  # or its ends would no longer meet
        excess = np.linalg.norm(held, axis=1, keepdims=True) / (_MOST_HELD * self.span)
        offset = offset + held / np.maximum(excess, 1) * (1 - UP)
        ankle: Array = self.scale * fall.ankle + offset + pair.roll(fall, self.scale)
        return ankle

    def _grounded(self, fall: Footfall) -> Array:
        """[F]: 1 for a sole on the ground, falling smoothly to 0 for one high in the air."""
        share: Array = 1 - smoothstep(self.scale * np.abs(fall.height) / (_AIRBORNE * self.span))
        return share

    def _resting(self, take: Take, motion: Motion) -> tuple[Array, Array]:
        """[F]: the rise that rests a thicker or thinner trunk on the ground when the source's is.

        Also [F], 0 or less: the least further rise that keeps it out of the ground.
        """
        target, source = self.target, self.pairs[0].source
        under = self.trunk.underside(motion, target.write(motion), target.frame) - self.ground
        under = under - self.scale * take.floor
        upright = np.clip(quat.rotate(take.motion.turns[:, source.chest], UP)[:, 1], 0, 1) ** 2
        hips = np.mean([fall.hip[:, 1] for fall in take.falls], axis=0) - take.floor
        hips /= np.mean([pair.theirs.height for pair in self.pairs])
        # A body that stands keeps its height, however near the ground its robe or belly hangs.
        down = np.maximum(np.clip(1 - upright / 0.4, 0, 1), np.clip((0.65 - hips) / 0.2, 0, 1))
        wanted = self.scale * take.trunk
        near = np.clip(2 - 2 * np.abs(wanted) / (_RESTING * self.span), 0, 1)
        least = 3 * np.minimum(wanted, 0) - under - upright * (1 - down) * _MOST_CROUCH * self.span
        settle = np.maximum((wanted - under) * down * near, least)
        settle, least = (
            smoothed(each, _EASE * take.rate / 2, cyclic=take.cyclic) for each in (settle, least)
        )
        return settle, least - settle

    def _rise(self, take: Take, hips: list[Array], ankles: list[Array]) -> Array:
        """[F]: how far the body must go down for every foot to reach, or up over stiff legs."""
        from scipy.ndimage import maximum_filter1d

        down, up = np.zeros((2, len(hips[0])))
        for pair, fall, hip, ankle in zip(self.pairs, take.falls, hips, ankles, strict=True):
            leg = hip - ankle
            room = pair.reach(take.motion) ** 2 - np.sum(leg[:, ::2] ** 2, axis=1)
            short = leg[:, 1] - np.sqrt(np.maximum(room, 0))
            near = np.clip(2 - self.scale * fall.height / (2 * _PLANTED * self.span), 0, 1)
            down = np.maximum(down, np.minimum(short, _MOST_CROUCH * self.span) * near)
            if pair.ours.leg.knee is None:
                up = np.maximum(up, (-short - _MOST_SLIDE * self.span) * near)
        sigma = _EASE * take.rate
        down = maximum_filter1d(
            down, 2 * round(sigma) + 1, mode="wrap" if take.cyclic else "nearest"
        )
        return smoothed(up - down, sigma, cyclic=take.cyclic)

    def _posed(
        self,
        take: Take,
        turns: dict[int, Array],
        shifts: dict[int, Array],
        hips: list[Array],
        ankles: list[Array],
        rise: Array,
    ) -> tuple[Pose, list[Array]]:
        """The poses, and how far [F] each ankle should yet go up for its sole to be right."""
        target = self.target
        turns, shifts = dict(turns), {target.pelvis: shifts[target.pelvis] + UP * rise[:, None]}
        for pair, fall, hip, ankle in zip(self.pairs, take.falls, hips, ankles, strict=True):
            wanted = ankle - hip - UP * rise[:, None]
            if pair.ours.leg.knee is None:
                room = np.maximum(pair.ours.span**2 - np.sum(wanted[:, ::2] ** 2, axis=1), 0)
                slide = np.clip(wanted[:, 1] + np.sqrt(room), 0, _MOST_SLIDE * self.span)
                shifts[pair.ours.leg.hip] = UP * slide[:, None]
                wanted = wanted - UP * slide[:, None]
            turns |= pair.turns(take.motion, fall, wanted)
        motion = target.build(turns, shifts)
        poses, gaps = target.write(motion), []
        for pair, fall, ankle in zip(self.pairs, take.falls, ankles, strict=True):
            ours, goal = pair.ours, self.scale * fall.height
            missed = target.carry(motion, ours.leg.foot, ours.ankle)[:, 1] - ankle[:, 1]
            height = ours.lowest(target, motion, poses, target.frame) - missed - self.ground
            height = height - self.scale * fall.floor
            gaps.append(
                np.maximum((goal - height) * self._grounded(fall), 3 * np.minimum(goal, 0) - height)
            )
        return poses, gaps


def _drop(shape: LegShape, legs: int) -> float:
    """How far the ankle is below the hip when it stands, with a biped's legs together."""
    chord = shape.hip - shape.ankle
    return float(np.hypot(chord[0], chord[1]) if legs == 2 else chord[1])


def _held(offset: Array, planted: Array, *, cyclic: bool) -> Array:
    """[F, 3]: what to add to `offset` [F, 3] so that it is constant through each `planted` run."""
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
