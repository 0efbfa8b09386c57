"""Standing the target over its scaled footprints: where the body goes, and where each ankle."""

from dataclasses import dataclass

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.skeleton import Pose
from npckit.motion.retarget.figure import UP, Figure, Motion, smoothed
from npckit.motion.retarget.legs import LegPair
from npckit.motion.retarget.soles import Footfall, ground_of

# All in shares of the leg's length.
# A sole below the first height is planted; from the second on, its foot goes with the body.
_PLANTED, _AIRBORNE = 0.025, 0.6
# The most that a planted foot is held back against the swing of a wider or longer body.
_MOST_HELD = 0.2
# The most that the body is lowered to let a planted foot reach.
_MOST_CROUCH = 0.15
# The most that a leg with no knee slides up into the body.
_MOST_SLIDE = 0.3
# The share of the trunk's vertices, such as a hat's brim or a cape, that may be under the ground.
_BURIED = 0.04
# Seconds over which the body eases down and up.
_EASE = 0.06


@dataclass(frozen=True, eq=False)
class Take:
    """A clip of the source as read: `rate` frames a second, and `cyclic` if its ends meet."""

    motion: Motion
    falls: list[Footfall]
    rate: float
    cyclic: bool


class Footing:
    """Places the target's pelvis and legs. `scale` is its size over the source's."""

    def __init__(self, target: Figure, pairs: list[LegPair]) -> None:
        self.target, self.pairs = target, pairs
        self.span = float(np.mean([pair.ours.span for pair in pairs]))
        self.scale = self.span / float(np.mean([pair.theirs.span for pair in pairs]))
        self.ground = ground_of(target, self.span)
        anatomy = target.anatomy
        trunk = [target.pelvis, *anatomy.spine, *anatomy.neck, anatomy.head]
        rows = np.flatnonzero(np.isin(target.surface.owners, [j for j in trunk if j is not None]))
        self._trunk = target.surface.subset(rows[:: len(rows) // 300 + 1])

    def stand(self, take: Take, turns: dict[int, Array]) -> Pose:
        """The target's poses [F, J, ...], given the `turns` of all but its legs."""
        target = self.target
        shifts = {target.pelvis: self._travel(take, turns)}
        motion = target.build(turns, shifts)
        hips = [motion.places[:, pair.ours.leg.chain[0]] for pair in self.pairs]
        ankles = [self._ankle(take, index, motion) for index in range(len(self.pairs))]
        floor = self._floor(take, motion)
        rise = np.maximum(floor, 0)
        # Skinned soles are only known once posed, so each round mends what the last one measured.
        for _ in range(3):
            poses, gaps = self._posed(
                take, turns, shifts, [h + UP * rise[:, None] for h in hips], ankles, rise
            )
            for ankle, gap in zip(ankles, gaps, strict=True):
                ankle[:, 1] += gap
            rise = np.maximum(self._rise(take, hips, ankles), floor)
        return self._posed(
            take, turns, shifts, [h + UP * rise[:, None] for h in hips], ankles, rise
        )[0]

    def _travel(self, take: Take, turns: dict[int, Array]) -> Array:
        """[F, 3]: the shift of the pelvis that puts the hips where the source's are, scaled."""
        target, pairs = self.target, self.pairs
        motion = target.build(turns, {})
        now = np.mean([self._hip(motion, pair) for pair in pairs], axis=0)
        wanted = np.mean([fall.hip for fall in take.falls], axis=0)
        wanted -= np.mean([pair.theirs.hip for pair in pairs], axis=0) * (1 - UP)
        wanted[:, 1] -= np.mean([fall.stand for fall in take.falls])
        home = np.mean([pair.ours.hip for pair in pairs], axis=0)
        drops = [p.ours.hip[1] - p.ours.ankle[1] - self.scale * _drop(p) for p in pairs]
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
        held = _held(offset, self.scale * fall.height < _PLANTED * self.span, cyclic=take.cyclic)
        excess = np.linalg.norm(held, axis=1, keepdims=True) / (_MOST_HELD * self.span)
        offset = offset + held / np.maximum(excess, 1) * (1 - UP)
        ankle: Array = self.scale * fall.ankle + offset + pair.roll(fall, self.scale)
        return ankle

    def _grounded(self, fall: Footfall) -> Array:
        """[F]: 1 for a sole on the ground, falling smoothly to 0 for one high in the air."""
        high = np.minimum(self.scale * fall.height / (_AIRBORNE * self.span), 1)
        share: Array = 1 - high * high * (3 - 2 * high)
        return share

    def _floor(self, take: Take, motion: Motion) -> Array:
        """[F]: the least rise that keeps a thicker trunk out of the ground when it lies down."""
        if not len(self._trunk):
            return np.full(len(motion.turns), -np.inf)
        heights = self._trunk.posed(self.target.write(motion))[..., 1]
        # A robe or a belly that hangs lower than the knees may brush the ground as it likes.
        tilt = quat.rotate(motion.turns[:, self.target.chest], UP)[:, 1]
        depth = self.ground - np.quantile(heights, _BURIED, axis=1)
        depth -= np.clip(tilt, 0, 1) ** 2 * _MOST_CROUCH * self.span
        return smoothed(depth, _EASE * take.rate / 2, cyclic=take.cyclic)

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
        mode = "wrap" if take.cyclic else "nearest"
        down = maximum_filter1d(down, 2 * round(sigma) + 1, mode=mode)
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
            wanted = ankle - hip
            if pair.ours.leg.knee is None:
                room = np.maximum(pair.ours.span**2 - np.sum(wanted[:, ::2] ** 2, axis=1), 0)
                slide = np.clip(wanted[:, 1] + np.sqrt(room), 0, _MOST_SLIDE * self.span)
                shifts[pair.ours.leg.chain[0]] = UP * slide[:, None]
                wanted = wanted - UP * slide[:, None]
            turns |= pair.turns(take.motion, fall, wanted)
        motion = target.build(turns, shifts)
        poses, gaps = target.write(motion), []
        for pair, fall, ankle in zip(self.pairs, take.falls, ankles, strict=True):
            ours = pair.ours
            missed = target.carry(motion, ours.leg.foot, ours.ankle)[:, 1] - ankle[:, 1]
            height = ours.lowest(target, motion, poses, target.frame) - missed - self.ground
            gaps.append(
                np.maximum((self.scale * fall.height - height) * self._grounded(fall), -height)
            )
        return poses, gaps


def _drop(pair: LegPair) -> float:
    """How far the source's ankle is below its hip when it stands, with a biped's legs together."""
    theirs = pair.theirs
    chord = theirs.hip - theirs.ankle
    return float(np.hypot(chord[0], chord[1]) if len(pair.source.anatomy.legs) == 2 else chord[1])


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
