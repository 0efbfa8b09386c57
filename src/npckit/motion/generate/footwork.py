"""Putting each foot where a clip wants it, as judged by the foot's own skinned vertices.

The legs are solved, the soles are skinned, and what they miss by is added to the targets. A few
rounds of that make a foot of any shape roll over the ground without slipping.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npckit.anatomy.gait import cyclic_runs
from npckit.core import quat, two_bone
from npckit.core.arrays import Array, smoothstep, unit
from npckit.motion.generate.puppet import Limb, Puppet
from npckit.motion.generate.take import Take, degrees, vector

_ROUNDS = 7
# Of the leg in one round, and in radians.
_LARGEST_FIX, _MOST_LEVELLING = 0.25, 0.4
# Of a leg's full length. A knee that straightens further snaps.
_STRAIGHTEST = 0.995
# How far a hip may move: as a share of its foot's travel, and of a sprawled or upright leg.
_GLIDE, _SLACK, _BLADE = 0.16, 0.25, 0.03
# Of the way from hip to ankle: a knee less far off that line does not show how it bends.
_PLAIN_BEND = 0.04


@dataclass(frozen=True, eq=False)
class Track:
    """One foot over F frames.

    Attributes:
        offset: [F, 3] from where it stands, with y the height of its lowest vertex.
        pitch: [F] in degrees, positive with the heel up.
        down: bool [F].
    """

    offset: Array
    pitch: Array
    down: Array

    @classmethod
    def planted(cls, take: Take) -> "Track":
        """A foot that stays where it is."""
        count = len(take.phase)
        return cls(np.zeros((count, 3)), np.zeros(count), np.ones(count, dtype=bool))


def place_feet(
    puppet: Puppet,
    take: Take,
    tracks: Sequence[Track] | None = None,
    *,
    travel: float | None = None,
    give: Array | None = None,
) -> Array:
    """Pose the legs of `take` along `tracks`, or planted. Returns each foot's stride [feet].

    Args:
        travel: for a gait, how far the ground moves back in one loop.
        give: [F], the share with which each frame's body sinks where a leg would not reach.
    """
    limbs = puppet.limbs
    if not limbs:
        lowest = puppet.skin(take, puppet.underside)[..., 1].min(axis=1)
        puppet.carry(take, vector(y=-lowest))
        return np.zeros(0)
    tracks = tracks or [Track.planted(take)] * len(limbs)
    legs = [_Leg(puppet, limb, track) for limb, track in zip(limbs, tracks, strict=True)]
    low = puppet.underside
    surface, sunk = puppet.body.surface.subset(low), 0.0
    for count in range(_ROUNDS):
        if travel is not None and count == 1:
            _centre_strides(take, legs)
        if give is not None and count < _ROUNDS - 3:
            short = np.max([leg.shortfall(take) for leg in legs], axis=0) + sunk * give
            wanted = float(np.clip((short / np.maximum(give, 0.3)).max(), 0, None))
            wanted = min(wanted, 0.35 * puppet.leg_length)
            puppet.carry(take, vector(y=(sunk - wanted) * give))
            sunk = wanted
        for leg in legs:
            leg.solve(take)
        skinned = puppet.seen(surface.posed(take.poses()))
        feet = [skinned[:, np.searchsorted(low, limb.low)] for limb in limbs]
        for leg, foot in zip(legs, feet, strict=True):
            leg.correct(foot, travel)
            if count < _ROUNDS - 3:
                leg.level(foot)
    for leg in legs:
        leg.solve(take)
    soles = [sole_of(puppet, limb) for limb in limbs]
    return np.array([np.ptp(puppet.skin(take, sole)[..., 2].mean(axis=1)) for sole in soles])


def _centre_strides(take: Take, legs: Sequence["_Leg"]) -> None:
    """Move each pair's path fore or aft, to where the body need stoop least to reach it."""
    for order in {leg.leg.order for leg in legs if not leg.limb.sprawls}:
        pair = [leg for leg in legs if leg.leg.order == order]
        shifts = np.linspace(-0.12, 0.12, 13) * pair[0].limb.length
        stoops = [
            max(leg.shortfall(take, shift).max() for leg in pair) + 0.06 * abs(shift)
            for shift in shifts
        ]
        for leg in pair:
            leg.target[:, 2] += shifts[np.argmin(stoops)]


def sole_of(puppet: Puppet, limb: Limb) -> Array:
    """The vertices by whose middle the gates measure the stride of `limb`."""
    soles = (foot.sole for foot in puppet.body.supports if foot.leg == limb.leg)
    sole = np.intersect1d(next(soles, limb.low), limb.low)
    return sole if len(sole) else limb.low


class _Leg:
    """One leg and its target: a point that its last bone carries."""

    def __init__(self, puppet: Puppet, limb: Limb, track: Track) -> None:
        leg, places = limb.leg, puppet.places
        self.puppet, self.limb, self.leg, self.track = puppet, limb, leg, track
        self.hip, self.knee = leg.hip, leg.knee
        # A leg that ends in its shin or thigh has no ankle: it reaches with its sole.
        self.ankled = leg.detached or leg.foot not in (self.hip, self.knee)
        self.end = places[leg.foot] if self.ankled else limb.sole
        self.last = leg.bones[-1] if leg.detached or not self.ankled else leg.bones[-2]
        self.target = self.end + track.offset - [0, limb.sole[1], 0]
        self.hock: int | None = None
        # A quadruped's shoulders and hips slide with its legs, which lets it stride upright.
        self.glide = track.offset * [0, 0, _GLIDE * (puppet.on_all_fours and not limb.sprawls)]
        # Stooping brings a sprawled leg no nearer to its target, so it draws out of the body.
        self.slack = puppet.on_all_fours * limb.length * (_SLACK if limb.sprawls else _BLADE)
        # Radians [F, 3] that keep a planted sole flat, where the shin pulls on it too.
        self.levelling = np.zeros_like(self.target)
        # [F]: how far the sole was too low in the last round, and how far it was raised for that.
        self.miss = self.step = np.zeros(len(self.target))
        if self.knee is None:
            self.reach = float(np.linalg.norm(self.end - limb.hip))
            return
        lower = [j for j in leg.bones[leg.bones.index(self.knee) + 1 :] if j <= self.last]
        bends = {j: _off_line(places[self.knee], places[j], self.end) for j in lower}
        hock = max(bends, key=lambda joint: float(np.linalg.norm(bends[joint])), default=None)
        if hock is not None and np.linalg.norm(bends[hock]) > _PLAIN_BEND:
            self.hock, self.hock_pole = hock, unit(bends[hock])
        self.pole = self._pole(_off_line(limb.hip, places[self.knee], self.end))
        line = [self.hip, self.knee, *([] if self.hock is None else [self.hock])]
        self.bones = np.linalg.norm(np.diff([*places[line], self.end], axis=0), axis=1)
        self.standing = float(np.linalg.norm(self.end - limb.hip))
        full = _STRAIGHTEST * self.bones.sum() * (1 if self.hock is None else 0.995)
        self.reach = max(full, self.standing)

    def _pole(self, bend: Array) -> Array:
        """The way that the knee points."""
        puppet, limb = self.puppet, self.limb
        if limb.sprawls and np.linalg.norm(bend) > _PLAIN_BEND:
            return unit(bend)
        if limb.sprawls:
            return vector(y=1)
        if abs(bend[2]) > _PLAIN_BEND * (0.5 if puppet.on_all_fours else 1):
            return (
                unit(bend) if np.linalg.norm(bend) > 3 * _PLAIN_BEND else vector(z=np.sign(bend[2]))
            )
        return vector(z=-1 if puppet.profile == "avian_grounded" else 1)

    def shortfall(self, take: Take, ahead: float = 0.0) -> Array:
        """[F]: how much lower the hip must be to reach the target, were that `ahead` metres on."""
        take.reset([self.hip])
        x, y, z = (take.position(self.hip) + self.glide - self.target - [0, 0, ahead]).T
        result: Array = y - np.sqrt(np.maximum((self.reach + self.slack) ** 2 - x * x - z * z, 0))
        return np.where(self.track.down | (self.knee is not None), result, -self.reach)

    def solve(self, take: Take) -> None:
        """Pose the leg to reach its target."""
        leg = self.leg
        take.reset([*leg.bones, leg.foot, *leg.toes[:1]])
        take.move(self.hip, self.glide)
        if self.slack:
            gap = self.target - take.position(self.hip)
            beyond = np.linalg.norm(gap, axis=1, keepdims=True) - self.reach
            take.move(self.hip, unit(gap) * np.clip(beyond, 0, self.slack))
        if self.knee is None and self.puppet.on_all_fours and self.track.down.all():
            # A block would rock onto its edge. Braced, it stays flat and the body slides over it.
            take.orient(self.hip, quat.IDENTITY)
        elif self.knee is None:
            hip = take.position(self.hip)
            # A peg that pointed straight at its target would kick sideways as it rose.
            aim = self.target - hip
            aim[:, 1] = np.minimum(aim[:, 1], self.end[1] - self.limb.hip[1])
            take.orient(self.hip, quat.between(self.end - self.limb.hip, aim))
        else:
            self._fold(take, self.knee)
        if leg.detached or self.knee is None:
            joint = leg.foot if leg.detached else self.hip
            now = take.position(joint) if leg.detached else self._end(take)
            take.move(joint, self.target - now)
        if self.ankled:
            level = quat.from_rotvec(self.levelling)
            take.orient(leg.foot, quat.multiply(level, degrees(x=self.track.pitch)))
        if self.ankled and leg.toes:
            # The toes lie flat under a heel that rises, and follow the foot once it is up.
            aloft = smoothstep(self.track.offset[:, 1] / max(self.track.offset[:, 1].max(), 1e-9))
            take.turn(leg.toes[0], degrees(x=-np.maximum(self.track.pitch, 0) * (1 - aloft)))

    def _fold(self, take: Take, knee: int) -> None:
        hip = take.position(self.hip)
        if self.hock is not None:
            # The hock takes its part of the folding, and opens fully as the leg does.
            wanted = np.linalg.norm(self.target - hip, axis=1)
            shank = np.linalg.norm(self.end - self.puppet.places[knee])
            marks = [0, self.standing, max(self.bones.sum(), self.standing + 1e-9)]
            span = np.interp(wanted, marks, [0.45 * shank, shank, self.bones[1:].sum()])
            start = take.position(knee)
            goal = start + unit(self._end(take) - start) * span[:, None]
            self._two_bones(take, knee, self.hock, goal, self.hock_pole)
        self._two_bones(take, self.hip, knee, self.target, self.pole)

    def _two_bones(self, take: Take, top: int, middle: int, goal: Array, pole: Array) -> None:
        start, end = take.position(top), self._end(take)
        bend = quat.rotate(take.orientation(top), pole)
        pole = quat.rotate(quat.between(self.end - self.puppet.places[top], goal - start), pole)
        turns = two_bone.solve(start, take.position(middle), end, goal, pole, bend=bend)
        lower = quat.multiply(turns.lower, take.orientation(middle))
        take.swing(top, turns.upper)
        take.orient(middle, lower)

    def _end(self, take: Take) -> Array:
        lever = self.end - self.puppet.places[self.last]
        result: Array = take.position(self.last) + quat.rotate(take.orientation(self.last), lever)
        return result

    def correct(self, foot: Array, travel: float | None) -> None:
        """Move the target by what the skinned `foot` [F, V, 3] misses."""
        down, count = self.track.down, len(foot) - 1
        lowest = foot[..., 1].min(axis=1)
        # A leg that cannot reach must not be sent ever further.
        most = _LARGEST_FIX * self.limb.length
        miss = np.clip(self.track.offset[:, 1] - lowest, -most, most)
        # A broad sole that the shin tilts moves further than its ankle, and full steps would
        # overshoot for ever. Where the miss changes sign, the answer lies within the last step.
        share = np.abs(miss) / np.maximum(np.abs(miss - self.miss), 1e-12)
        self.step = np.where(miss * self.miss < 0, -share * self.step, miss)
        self.miss = miss
        self.target[:, 1] += self.step
        if not count:
            return
        heights = foot[..., 1] - lowest[:, None]
        heights = np.maximum(heights[1:], heights[:-1])
        weights = np.exp(-(heights - heights.min(axis=1, keepdims=True)) / self.puppet.body.band)
        slips = np.einsum("fv,fvc->fc", weights, np.diff(foot, axis=0)[..., ::2])
        slips = slips / weights.sum(axis=1, keepdims=True) + [0, (travel or 0) / count]
        frames, fixes = [], []
        for run in cyclic_runs(down[1:] & down[:-1], loop=travel is not None):
            fix = -np.vstack([np.zeros(2), np.cumsum(slips[run], axis=0)])
            if travel is not None:
                fix -= fix[len(fix) // 2]
            elif run[-1] == count - 1:
                # It must end where it stands, and if it never lifts it must start there too.
                fix -= np.linspace(float(run[0] > 0), 1, len(fix))[:, None] * fix[-1]
            frames.append(run[0] + np.arange(len(fix)))
            fixes.append(fix)
        known, values = np.concatenate(frames), np.concatenate(fixes)
        period = None if travel is None else count
        for axis in (0, 1):
            fix = np.interp(np.arange(count + 1), known, values[:, axis], period=period)
            self.target[:, 2 * axis] += np.clip(fix, -most, most)

    def level(self, foot: Array) -> None:
        """Turn a planted foot against the tilt of its skinned sole, which is `foot`'s lowest."""
        sole = foot[:, foot[0, :, 1] < foot[0, :, 1].min() + 0.04 * self.limb.length]
        if self.ankled and self.track.down.all() and not self.track.pitch.any():
            spread = (sole[0] - sole[0].mean(axis=0))[:, ::2]
            # A sole that is only an edge shows no tilt about that edge.
            slopes = (sole - sole[0])[..., 1] @ np.linalg.pinv(spread, rcond=0.1).T
            turned = self.levelling + vector(slopes[:, 1], 0, -slopes[:, 0])
            self.levelling = np.clip(turned, -_MOST_LEVELLING, _MOST_LEVELLING)


def _off_line(start: Array, middle: Array, end: Array) -> Array:
    """[3]: from the line between `start` and `end` to `middle`, as a share of that line."""
    along, out = unit(end - start), middle - start
    result: Array = (out - along * (out @ along)) / max(float(np.linalg.norm(end - start)), 1e-9)
    return result
