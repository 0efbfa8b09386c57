"""Legs follow the source's feet, scaled, and bend the way that the target's own knees do."""

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.rig import Leg
from npckit.motion.leg_ik import ankle_of, chord_of, pole_of, reach_of, solve_leg
from npckit.motion.retarget.bone_map import direct
from npckit.motion.retarget.poses import AHEAD, UP, BodyMotion, aimed
from npckit.motion.retarget.soles import Footfall

# Of a leg's length. A knee snaps as it locks straight.
_MOST_REACH = 0.997
# Of its span: a leg folds no tighter than the source's, or than these bounds on that.
_TIGHTEST = (0.25, 0.38)


class LegPair:
    """One leg of the source and the leg of the target that it drives.

    Attributes:
        chords: [2, 3] from hip to ankle, in the source and then the target; `spans` are [2] long.
        soles: [2, 3, 3], likewise, from the ankle to the heel, the ball and the tip.
    """

    def __init__(self, source: Body, theirs: Leg, target: Body, ours: Leg) -> None:
        self.theirs, self.ours, self._target = theirs, ours, target
        both = (source, theirs), (target, ours)
        self.chords = np.array([chord_of(*each) for each in both])
        self.spans = np.linalg.norm(self.chords, axis=1)
        feet = [(body.foot_of(leg), ankle_of(body, leg)) for body, leg in both]
        self.soles = np.array([np.array([f.heel, f.ball, f.tip]) - ankle for f, ankle in feet])
        lines = (
            (leg.hip, leg.knee, leg.hock, leg.foot if leg.has_ankle else None, *leg.toes[:1])
            for leg in (ours, theirs)
        )
        self.links = direct(*lines)
        self._pole, self._reach = pole_of(target, ours), reach_of(target, ours, np.zeros(1))

    def pivots(self, foot: Array) -> Array:
        """Find [2, F, 3] from each ankle to what its sole rolls over at the turn `foot` [F, 4]."""
        toe_up = quat.rotate(foot, AHEAD)[:, 1:2] > 0
        pivots: Array = np.where(toe_up, self.soles[:, None, 0], self.soles[:, None, 1])
        pivots[0] *= self.theirs.has_ankle
        return pivots

    def roll(self, fall: Footfall, scale: float) -> Array:
        """Find the ankle's extra move [F, 3] that lets a foot of another size roll and not slip."""
        theirs, ours = self.pivots(fall.foot)
        pivot = (scale * theirs - ours) * self.ours.has_ankle
        up = quat.rotate(fall.foot, UP)
        level = quat.multiply(quat.between(up, UP), fall.foot)
        # A paw that is folded right over has no heading, and is not on the ground.
        upright = np.clip(2 * up[:, 1:2] + 1, 0, 1)
        moves: Array = (quat.rotate(fall.foot, pivot) - quat.rotate(level, pivot)) * upright
        return moves

    def reach(self, motion: BodyMotion) -> Array:
        """Measure the furthest, [F] or [1], that the ankle should be from the hip."""
        hocks = None not in (self.theirs.hock, self.ours.hock)
        reach = reach_of(self._target, self.ours, self._hock(motion)) if hocks else self._reach
        return reach if self.ours.knee is None else _MOST_REACH * reach

    def turns(self, motion: BodyMotion, fall: Footfall, wanted: Array) -> dict[int, Array]:
        """Find the turns [F, 4] by joint that put the ankle at `wanted` [F, 3] from its hip."""
        leg, theirs, chord = self.ours, self.theirs, fall.ankle - fall.hip
        if leg.knee is not None:
            # An ankle that comes too near its hip swings the whole leg round in a frame.
            way, folded = unit(chord), np.linalg.norm(chord, axis=1) / self.spans[0]
            least = self.spans[1] * np.clip(folded, *_TIGHTEST)
            wanted = wanted + way * np.maximum(least - np.sum(wanted * way, axis=1), 0)[:, None]
        # The source's thigh says which way the leg is turned about its own length.
        thigh = theirs.hip if theirs.knee is None else motion.body.rig.parents[theirs.knee]
        whole = aimed(aimed(motion.turns[:, thigh], self.chords[0], chord), self.chords[1], wanted)
        pole = quat.rotate(whole, self._pole)
        goal = (
            unit(wanted) * np.minimum(np.linalg.norm(wanted, axis=1), self.reach(motion))[:, None]
        )
        turns = solve_leg(self._target, leg, goal, pole=pole, hock=self._hock(motion)).turns
        if leg.has_ankle:
            turns |= {leg.foot: fall.foot} | dict.fromkeys(leg.toes[:1], fall.toes)
        return turns

    def _hock(self, motion: BodyMotion) -> Array:
        """Read the radians [F] by which the source's hock turns about the target's hinge."""
        hock = self.theirs.hock
        if hock is None or self.ours.hock is None:
            return np.zeros(len(motion.turns))
        bend = quat.to_rotvec(motion.bend(hock, motion.body.rig.parents[hock]))
        angles: Array = bend @ self.ours.hinges[1].axis
        return angles
