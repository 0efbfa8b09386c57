"""Solving the legs of a draft, so that the skinned soles roll over the ground without slipping.

Each leg is moved by the difference between two answers of `leg_ik`: for where its foot is wanted,
and for where it is. A foot that is already there leaves the artist's pose exactly as it was.
"""

from itertools import pairwise

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.gait import cyclic_runs
from npckit.anatomy.scales import DOWN
from npckit.core import affine, quat
from npckit.core.arrays import Array, smoothstep, unit
from npckit.core.rig import Leg
from npckit.motion import leg_ik
from npckit.motion.derive.clearing import headroom
from npckit.motion.derive.draft import Draft
from npckit.motion.derive.frames import Frames, about
from npckit.motion.derive.walker import STRAIGHTEST, Walker, Y

# In the first rounds the body also stoops to what the legs reach, and soft heels are raised.
_ROUNDS, _COARSE_ROUNDS = 9, 2
# Of the ground's band: a sole this low is held still, and one that misses by less has settled.
HELD, _SETTLED = 1.5, 0.12
# Of the same: how far above its lowest vertex a sole touches.
_TOUCHING = 1.0
# Of a leg: the largest correction in one round, and the deepest stoop.
_LARGEST_FIX, _DEEPEST = 0.5, 0.3
# Of the ground's band: how high the soft end of a sole is kept. And the most tilt that it may take.
_SOFT_CLEARANCE, _MOST_TILT = 1.7, np.radians(6)
# A segment that turns further on the one above it is a joint of its own.
_BENT = np.radians(20)
# Of its span, as it is: the least to which a hock folds the leg below the knee.
_TIGHTEST_HOCK = 0.45


def solve_legs(walker: Walker, draft: Draft) -> None:
    """Pose the legs in the frames of `draft` to follow its footwork."""
    frames, feet, band = draft.frames, draft.feet, walker.body.band
    # A foot that Idle keys a little too high still stands.
    keyed = np.where(walker.lows < DOWN * walker.body.height, walker.lows, 0) * (not draft.loop)
    down = feet.lows < np.maximum(HELD * band, keyed + band / 2)[:, None]
    held = down[:, 1:] | down[:, :-1]
    targets, to_root = feet.ankles.copy(), affine.inverse(draft.path)
    turns = [_untwisted(draft, *each) for each in zip(walker.legs, feet.turns, held, strict=True)]
    legs = [_Leg(walker, frames, index, turn) for index, turn in enumerate(turns)]
    most, stooped = _LARGEST_FIX * walker.length, np.zeros(len(draft.path))
    misses = steps = np.zeros_like(feet.lows)
    for count in range(_ROUNDS):
        if count <= _COARSE_ROUNDS:
            room = headroom(walker, draft) + stooped
            rise = draft.envelope(np.maximum(-room, 0))
            needed = [leg.shortfall(target) for leg, target in zip(legs, targets, strict=True)]
            stoop = np.clip(np.max(needed, axis=0) + rise, 0, _DEEPEST * walker.length)
            stoop = np.minimum(draft.envelope(stoop * bool(count)) - rise, room)
            frames.move(walker.carriers, affine.compose(np.outer(stooped - stoop, Y)))
            stooped = stoop
        for leg, target in zip(legs, targets, strict=True):
            leg.solve(target, stooped)
        soles = walker.skin(frames)
        miss = np.clip(feet.lows - [sole[..., 1].min(axis=1) for sole in soles], -most, most)
        slips = (_slips(sole, draft.path, band) for sole in soles)
        fixes = np.array([_cancelling(*each, draft.loop) for each in zip(slips, held, strict=True)])
        worst = max(np.abs(miss[down]).max(initial=0), np.abs(fixes).max())
        if count > 1 and worst < _SETTLED * band:
            return
        for leg, sole, soft in zip(legs, soles, walker.soft_ends, strict=True):
            if soft and count < _COARSE_ROUNDS:
                lowest = [sole[:, part, 1].min(axis=1) for part in (soft.soft, ~soft.soft)]
                short = _SOFT_CLEARANCE * band * draft.freedom - np.subtract(*lowest)
                angles = np.clip(short / soft.lever, 0, _MOST_TILT / _COARSE_ROUNDS)
                leg.tilt(soft.axis, draft.envelope(angles * np.sqrt(draft.freedom)))
        # A sole that its shin tilts moves further than its ankle, and full steps would overshoot.
        fraction = np.abs(miss) / np.maximum(np.abs(miss - misses), 1e-12)
        steps = np.where((miss * misses < 0) & (count > _COARSE_ROUNDS), -fraction * steps, miss)
        misses = miss
        targets += affine.directions(to_root, np.clip(fixes, -most, most)) + steps[..., None] * Y


def _untwisted(draft: Draft, leg: Leg, turns: Array, held: Array) -> Array:
    """Take out of a foot's `turns` [F, 4] its twist on the ground, in the steps that are `held`."""
    world = quat.multiply(quat.from_matrix(draft.path[:, :3, :3]), turns)
    if leg.has_ankle and leg.toes:  # they stay on the ground under a heel that rises
        foot, toes = (draft.frames.turn(joint) for joint in (leg.foot, leg.toes[0]))
        world = quat.multiply(world, quat.multiply(quat.inverse(foot), toes))
    twists = quat.to_rotvec(quat.multiply(world[1:], quat.inverse(world[:-1])))[:, 1:2]
    return quat.multiply(quat.from_yaw(_cancelling(twists, held, draft.loop)[:, 0]), turns)


def _slips(sole: Array, path: Array, band: float) -> Array:
    """Measure how far [F - 1, 3] the lowest part of `sole` [F, V, 3] goes over the ground."""
    heights = sole[..., 1] - sole[..., 1].min(axis=1, keepdims=True)
    heights = np.maximum(heights[1:], heights[:-1])
    touching = heights <= np.maximum(heights.min(axis=1, keepdims=True), _TOUCHING * band)
    used = touching.any(axis=0)
    places = sole[:, used] @ path[:, :3, :3].swapaxes(1, 2) + path[:, None, :3, 3]
    steps, touching = np.diff(places, axis=0), touching[:, used, None]
    # The middle of their range leaves the least to the vertex that slides most.
    least = steps.min(axis=1, where=touching, initial=np.inf)
    return np.asarray((least + steps.max(axis=1, where=touching, initial=-np.inf)) / 2 * (1 - Y))


def _cancelling(slips: Array, held: Array, loop: bool) -> Array:
    """Find offsets [F, n] that undo `slips` [F - 1, n] in the steps that are `held` [F - 1].

    They ease from each stance to the next. Unless it is a `loop`, there are none at either end.
    """
    count = len(held)
    known = {} if loop else {0: 0 * slips[0], count: 0 * slips[0]}
    for run in cyclic_runs(held, loop=loop):
        fix = -np.cumsum(np.vstack([0 * slips[0], slips[run]]), axis=0)
        first, last = not loop and run[0] == 0, not loop and run[-1] == count - 1
        if len(run) == count:
            fix -= np.linspace(0, 1, len(fix))[:, None] * fix[-1]
        elif not first:
            fix -= fix[-1] if last else fix.mean(axis=0)
        frames = (run[0] + np.arange(len(fix))) % (count + (not loop))
        known |= dict(zip(frames.tolist(), fix, strict=True))
    if not known:
        return np.zeros((count + 1, slips.shape[1]))
    frames = np.array(sorted(known))
    values = np.array([known[frame] for frame in frames])
    frames = np.concatenate(
        [[frames[-1] - count - 1 + loop], frames, [frames[0] + count + 1 - loop]]
    )
    values = np.vstack([values[-1], values, values[0]])
    place = np.interp(np.arange(count + 1), frames, np.arange(len(frames)))
    before = np.minimum(place.astype(int), len(frames) - 2)
    ease = smoothstep(place - before)[:, None]
    return np.asarray(values[before] * (1 - ease) + values[before + 1] * ease)


def _bends_segments(frames: Frames, leg: Leg) -> bool:
    """Tell whether `frames` bend `leg` at a joint that is no hinge, as a horse's may be."""
    bones = [joint for joint in leg.bones if joint != leg.foot]
    return any(
        quat.distance(frames.turn(above), frames.turn(joint)).max() > _BENT
        for above, joint in pairwise(bones)
        if joint not in (leg.knee, leg.hock)
    )


class _Leg:
    """The leg `index` of `walker` as `frames` now have it. Its foot is to get `turns` [F, 4]."""

    def __init__(self, walker: Walker, frames: Frames, index: int, turns: Array) -> None:
        self._frames, self._body, self._leg = frames, walker.body, walker.legs[index]
        body, leg = self._body, self._leg
        self._hip = frames.place(leg.hip)
        self._ankle = frames.carried(leg.foot, walker.ankles[index])
        self._chord = self._ankle - self._hip
        self._turns = turns
        self._foot = quat.multiply(turns, quat.inverse(frames.turn(leg.foot)))
        hinges = [j for j in (leg.hip, leg.knee, leg.hock) if j is not None]
        line = np.array([*(frames.place(j) for j in hinges), self._ankle])
        standing = np.array([*body.places[hinges], walker.ankles[index]])
        self._bones = np.linalg.norm(np.diff(line, axis=0), axis=-1)
        # Some artists stretch a leg as it walks.
        self._scale = self._bones.sum(0) / np.linalg.norm(np.diff(standing, axis=0), axis=1).sum()
        self._span = np.linalg.norm(self._chord, axis=1)
        self._reach = np.maximum(STRAIGHTEST * walker.reaches[index] * self._scale, self._span)
        self._upright = not walker.sprawls[index]
        axis = np.cross(leg_ik.pole_of(body, leg), unit(leg_ik.chord_of(body, leg)))
        axis = quat.rotate(frames.turn(leg.hip), axis)
        self._hock = None
        if leg.knee is not None and leg.hock is not None:
            self._shank = np.linalg.norm(line[-1] - line[1], axis=1)
            moved = body.matrices[leg.knee] @ affine.inverse(body.neutral.matrices[leg.knee])
            hinge = unit(affine.directions(moved, np.array(leg.hinges[1].axis)))
            bent = quat.multiply(quat.inverse(frames.turn(leg.knee)), frames.turn(leg.hock))
            self._hock = quat.to_rotvec(bent) @ hinge
        if _bends_segments(frames, leg):
            # Its hinges no longer tell its length, so it folds and straightens as it does standing.
            self._scale = self._span / np.linalg.norm(standing[-1] - standing[0])
            self._hock = None
        was = self._solved(self._chord, axis)
        self._undo = {joint: quat.inverse(turn) for joint, turn in was.turns.items()}
        # The knee goes round with the foot.
        twist = quat.from_yaw(quat.yaw(self._foot))
        self._axis, self._aim = quat.rotate(twist, axis), quat.rotate(twist, self._chord)
        self._line = [*was.turns, *([leg.foot] if leg.has_ankle else [])]
        inside = [landmarks.subtree(body.rig, joint) for joint in self._line]
        self._joints = np.flatnonzero(inside[0])
        self._leaders = np.sum(inside, axis=0)[self._joints] - 1
        self._matrices = frames.matrices[:, self._joints]
        self._places = [frames.place(joint) for joint in self._line]
        frames.edit(self._line)

    def shortfall(self, target: Array) -> Array:
        """Measure how much lower [F] the hip must be for the ankle to reach `target` [F, 3]."""
        short = leg_ik.shortfall(target - self._hip, self._reach)
        return short if self._leg.knee is not None or self._upright else 0 * short

    def tilt(self, axis: Array, angles: Array) -> None:
        """Turn the foot further by `angles` [F], about an `axis` [3] that it carries."""
        axes = quat.rotate(self._turns, axis)
        self._foot = quat.multiply(quat.from_rotvec(axes * angles[:, None]), self._foot)

    def solve(self, target: Array, stoop: Array) -> None:
        """Bring the ankle to `target` [F, 3], from a hip that is lower by `stoop` [F]."""
        leg, hip = self._leg, self._hip - stoop[:, None] * Y
        goal = target - hip
        if leg.knee is None and self._upright:
            # A peg that pointed straight at its target would kick sideways as it rose.
            goal[:, 1] = np.minimum(goal[:, 1], self._chord[:, 1] + stoop)
        axis = quat.rotate(quat.between(self._aim, goal), self._axis)
        solved = self._solved(goal, axis).turns
        turns = [quat.multiply(solved[joint], undo) for joint, undo in self._undo.items()]
        turns += [self._foot] if leg.has_ankle else []
        rotations = quat.to_matrix(np.array(turns))
        places = np.array(self._places)
        bones = affine.directions(rotations, np.diff(places, axis=0, append=self._ankle[None]))
        ends = hip + np.cumsum(bones, axis=0)
        starts = ends - bones
        if leg.knee is None:
            starts += target - ends[-1]  # it cannot fold, so it slides into the body
        elif leg.detached and leg.has_ankle:
            starts[-1] = target
        moves = about(places, np.array(turns), starts)[self._leaders].swapaxes(0, 1)
        self._frames.matrices[:, self._joints] = moves @ self._matrices

    def _solved(self, goal: Array, axis: Array) -> leg_ik.LegPose:
        hock = self._hock
        if hock is not None:
            # The hock takes its share of any folding or straightening.
            _, shin, cannon = self._bones
            longer = np.linalg.norm(goal, axis=1) - self._span
            spare = np.maximum(self._bones.sum(axis=0) - self._span, 1e-9)
            folding = (1 - _TIGHTEST_HOCK) * self._shank / self._span
            shank = self._shank + longer * np.where(
                longer < 0, folding, (shin + cannon - self._shank) / spare
            )
            was, now = (
                np.arccos(np.clip((span**2 - shin**2 - cannon**2) / (2 * shin * cannon), -1, 1))
                for span in (self._shank, shank)
            )
            hock = hock + now - was
        goal, pole = goal / self._scale[:, None], np.cross(goal, axis)
        return leg_ik.solve_leg(self._body, self._leg, goal, pole=pole, hock=hock)
