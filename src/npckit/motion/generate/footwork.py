"""Putting each foot where a clip wants it, as judged by the foot's own skinned vertices.

The legs are solved, the soles are skinned, and what they miss by is added to the targets. A few
rounds of that make a foot of any shape roll over the ground without slipping.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.gait import cyclic_runs
from npckit.core import quat
from npckit.core.arrays import Array, smoothstep, unit
from npckit.core.rig import Leg
from npckit.motion import leg_ik
from npckit.motion.generate.curves import MOTIONS, Curves
from npckit.motion.generate.posing import BodyTake
from npckit.motion.generate.proportions import curves_for, leg_measures, leg_span
from npckit.motion.generate.take import degrees, vector

# In the first rounds the body stoops and the soles are levelled; the rest only settle the feet.
_ROUNDS, _COARSE_ROUNDS = 7, 4
# Of the ground's band: feet that move by less in a round have settled.
_SETTLED = 0.02
# Of the leg in one round, and in radians.
_LARGEST_FIX, _MOST_LEVELLING = 0.25, 0.4


@dataclass(frozen=True, eq=False)
class FootTrack:
    """One foot over F frames.

    Attributes:
        offset: [F, 3] from where it stands, with y the height of its lowest vertex.
        pitch: [F] in degrees, positive with the heel up.
    """

    offset: Array
    pitch: Array


def keyed_tracks(take: BodyTake, curves: Curves) -> list[FootTrack]:
    """Lay out each foot's path as the part `foot` says, on top of the body's leap."""
    tracks = []
    for leg in take.feet:
        own = curves.knowing(**leg_measures(take.body, leg))
        offset = own.offset("foot") * [leg.sign, 1, 1] + vector(y=take.leap)
        tracks.append(FootTrack(offset, own.channel("foot", "pitch")))
    return tracks


def carry_legs(take: BodyTake, curves: Curves) -> None:
    """Pose legs that bear no weight, with the part `foot` measured in the frame of the trunk."""
    body = take.body
    for leg in take.feet:
        own = curves.knowing(**leg_measures(body, leg))
        trunk, chord = take.orientation(body.rig.parents[leg.hip]), leg_ik.chord_of(body, leg)
        goal = chord + own.offset("foot") * [leg.sign, 1, 1]
        trunk = quat.multiply(trunk, own.rotation("hip", leg.sign))
        solved = leg_ik.solve_leg(body, leg, goal)
        for joint, turn in solved.turns.items():
            take.orient(joint, quat.multiply(trunk, turn))
        if leg.has_ankle:
            take.turn(leg.foot, own.rotation("foot", leg.sign))


def place_feet(
    take: BodyTake,
    tracks: Sequence[FootTrack] = (),
    *,
    travel: float | None = None,
    give: Array | None = None,
) -> None:
    """Pose the legs of `take` along `tracks`, or planted. With no legs, rest it on the ground.

    Args:
        travel: for a gait, how far the ground moves back in one loop, in metres.
        give: [F], the fraction by which each frame's body sinks where a leg would not reach.
    """
    low = landmarks.underside(take.body)
    if not take.feet:
        take.rest_on(low)
        return
    amounts = curves_for(take.body, take.locked, MOTIONS["footwork"])
    tracks = tracks or [FootTrack(vector(0 * take.phase), 0 * take.phase)] * len(take.feet)
    legs = [_Effector(take, *each, amounts) for each in zip(take.feet, tracks, strict=True)]
    sunk, earlier = 0.0, np.array(np.inf)
    for count in range(_ROUNDS):
        if travel is not None and count == 1 and len(legs) <= 4:
            _centre_strides(legs, amounts)
        if give is not None and count < _COARSE_ROUNDS:
            short = np.max([leg.shortfall() for leg in legs], axis=0) + sunk * give
            needed = (short / np.maximum(give, amounts["least_give"])).max()
            wanted = float(np.clip(needed, 0, amounts["most_stoop"]))
            take.carry(vector(y=(sunk - wanted) * give))
            sunk = wanted
        for leg in legs:
            leg.solve()
        skinned = take.skin(low)
        if np.abs(skinned - earlier).max() < _SETTLED * take.body.band:
            return
        earlier = skinned
        for leg in legs:
            leg.correct(skinned[:, np.searchsorted(low, leg.low)], travel)
            if count < _COARSE_ROUNDS:
                leg.level(skinned[:, np.searchsorted(low, leg.foot.sole)])
    for leg in legs:
        leg.solve()


def _centre_strides(legs: Sequence["_Effector"], amounts: Curves) -> None:
    """Move each pair's path fore or aft, to where the body need stoop least to reach it."""
    for order in {leg.leg.order for leg in legs if not leg.sprawls}:
        pair = [leg for leg in legs if leg.leg.order == order]
        shifts = np.linspace(*amounts.table["shifts"]) * pair[0].length
        stoops = np.max([leg.shortfall(shifts[:, None]).max(axis=1) for leg in pair], axis=0)
        for leg in pair:
            leg.target[:, 2] += shifts[np.argmin(stoops + amounts["shift_cost"] * np.abs(shifts))]


class _Effector:
    """One leg, and the `target` [F, 3] of its ankle."""

    def __init__(self, take: BodyTake, leg: Leg, track: FootTrack, amounts: Curves) -> None:
        self.take, self.leg, self.foot, self.track = take, leg, take.feet[leg], track
        self.length, self.sprawls = leg_span(take.body, leg, self.foot)
        self.low = landmarks.lower_leg(take.body, leg, self.foot)
        self.chord = leg_ik.chord_of(take.body, leg)
        self.target = take.rest(leg.hip) + self.chord + track.offset - [0, self.foot.heel[1], 0]
        self.down = track.offset[:, 1] < 1e-9
        amounts = amounts.knowing(span=self.length, sprawled=self.sprawls)
        self.glide, self.slack = track.offset * [0, 0, amounts["glide"]], amounts["slack"]
        full = amounts["straightest"] * float(leg_ik.reach_of(take.body, leg))
        self.reach = max(full, float(np.linalg.norm(self.chord)))
        # Radians [F, 3] that keep a planted sole flat, where the shin pulls on it too.
        self.levelling = np.zeros_like(self.target)
        # [F]: how far the sole was too low in the last round, and how far it was raised for that.
        self.miss = self.step = np.zeros(len(self.target))

    def shortfall(self, ahead: Array | float = 0.0) -> Array:
        """Measure [..., F] how much lower the hip must be, were the target `ahead` metres on."""
        self.take.reset([self.leg.hip])
        x, y, z = (self.take.position(self.leg.hip) + self.glide - self.target).T
        height = np.sqrt(np.maximum((self.reach + self.slack) ** 2 - x**2 - (z - ahead) ** 2, 0))
        return np.where(self.down | (self.leg.knee is not None), y - height, -self.reach)

    def solve(self) -> None:
        """Pose the leg to reach its target."""
        take, leg = self.take, self.leg
        take.reset(leg.joints)
        gap = self.target - take.position(leg.hip) - self.glide
        beyond = np.linalg.norm(gap, axis=1, keepdims=True) - self.reach
        take.move(leg.hip, self.glide + unit(gap) * np.clip(beyond, 0, self.slack))
        goal = self.target - take.position(leg.hip)
        aim = goal.copy()
        if leg.knee is None and len(take.feet) > 2 and self.down.all():
            # A block would rock onto its edge. Braced, it stays flat and the body slides over it.
            aim[:] = self.chord
        elif leg.knee is None:
            # A peg that pointed straight at its target would kick sideways as it rose.
            aim[:, 1] = np.minimum(aim[:, 1], self.chord[1])
        solved = leg_ik.solve_leg(take.body, leg, aim)
        for joint, turn in solved.turns.items():
            take.orient(joint, turn)
        if leg.detached or leg.knee is None:
            take.move(leg.foot if leg.detached else leg.hip, goal - solved.ankle)
        if leg.has_ankle:
            level = quat.from_rotvec(self.levelling)
            take.orient(leg.foot, quat.multiply(level, degrees(x=self.track.pitch)))
        if leg.has_ankle and leg.toes:
            # The toes lie flat under a heel that rises, and follow the foot once it is up.
            aloft = smoothstep(self.track.offset[:, 1] / max(self.track.offset[:, 1].max(), 1e-9))
            take.turn(leg.toes[0], degrees(x=-np.maximum(self.track.pitch, 0) * (1 - aloft)))

    def correct(self, foot: Array, travel: float | None) -> None:
        """Move the target by what the skinned `foot` [F, V, 3] misses."""
        down, count = self.down, len(foot) - 1
        lowest = foot[..., 1].min(axis=1)
        # A leg that cannot reach must not be sent ever further.
        most = _LARGEST_FIX * self.length
        miss = np.clip(self.track.offset[:, 1] - lowest, -most, most)
        # A broad sole that the shin tilts moves further than its ankle, and full steps would
        # overshoot for ever. Where the miss changes sign, the answer lies within the last step.
        fraction = np.abs(miss) / np.maximum(np.abs(miss - self.miss), 1e-12)
        self.step = np.where(miss * self.miss < 0, -fraction * self.step, miss)
        self.miss = miss
        self.target[:, 1] += self.step
        if not count:
            return
        heights = foot[..., 1] - lowest[:, None]
        heights = np.maximum(heights[1:], heights[:-1])
        weights = np.exp(-(heights - heights.min(axis=1, keepdims=True)) / self.take.body.band)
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
        if not frames:
            return
        known, values = np.concatenate(frames), np.concatenate(fixes)
        period = None if travel is None else count
        for axis in (0, 1):
            fix = np.interp(np.arange(count + 1), known, values[:, axis], period=period)
            self.target[:, 2 * axis] += np.clip(fix, -most, most)

    def level(self, sole: Array) -> None:
        """Turn a planted foot against the tilt of its skinned `sole` [F, V, 3]."""
        if self.leg.has_ankle and self.down.all() and not self.track.pitch.any():
            spread = (sole[0] - sole[0].mean(axis=0))[:, ::2]
            # A sole that is only an edge shows no tilt about that edge.
            slopes = (sole - sole[0])[..., 1] @ np.linalg.pinv(spread, rcond=0.1).T
            turned = self.levelling + vector(slopes[:, 1], 0, -slopes[:, 0])
            self.levelling = np.clip(turned, -_MOST_LEVELLING, _MOST_LEVELLING)
