"""Arms point where the source's point, whether either rig was bound in an A-pose or a T-pose."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.rig import Arm, Chain
from npckit.motion.retarget.figure import ACROSS, AHEAD, Figure, Motion, aimed
from npckit.motion.retarget.links import Link, along

# An elbow that is bent by this much in the neutral pose shows which way its hinge lies.
_BENT = np.radians(25)


@dataclass(frozen=True, eq=False)
class ArmShape:
    """An arm in the neutral pose.

    Attributes:
        upper, lower: the last joint of each half, which is a twist bone where there is one.
        points: [3, 3], the shoulder, elbow and wrist.
        turns: [2, 4], how each half is turned from a T-pose with the elbow's point to the back.
    """

    arm: Arm
    upper: int
    lower: int
    points: Array
    turns: Array

    @classmethod
    def of(cls, figure: Figure, arm: Arm) -> "ArmShape":
        """Measure `arm`. One with no elbow is taken to be straight."""
        chain = [joint for joint in arm.joints if joint != arm.hand] or list(arm.joints)
        shoulder, wrist = figure.places[chain[0]], figure.ends[chain[-1]]
        if arm.hand is not None:
            wrist = figure.places[arm.hand]
        elif knuckles := [f.joints[0] for f in figure.rig.fingers(arm) if f.order]:
            wrist = figure.places[knuckles].mean(axis=0)
        elbow = (shoulder + wrist) / 2 if arm.elbow is None else figure.places[arm.elbow]
        out = ACROSS if arm.side == "left" else -ACROSS
        first = unit(elbow - shoulder) if np.any(elbow != shoulder) else out
        second = unit(wrist - elbow) if np.any(wrist != elbow) else first
        upper = quat.between(out, first)
        if first @ second < np.cos(_BENT):
            folds = quat.rotate(upper, AHEAD)
            twist = np.arctan2(np.cross(folds, second) @ first, folds @ second)
            # A wing folds backwards, and is not an arm that has been turned over.
            upper = quat.multiply(quat.from_rotvec(first * twist * (abs(twist) < 2)), upper)
        last = chain[-1] if arm.elbow is None else chain[chain.index(arm.elbow) - 1]
        turns = np.array([upper, aimed(upper, out, second)])
        return cls(arm, last, chain[-1], np.array([shoulder, elbow, wrist]), turns)

    def trace(self, figure: Figure, motion: Motion) -> list[Array]:
        """The shoulder, elbow and wrist in `motion`, each [F, 3]."""
        joints = (self.arm.shoulder, self.upper, self.lower)
        return [figure.carry(motion, j, p) for j, p in zip(joints, self.points, strict=True)]


class ArmPair:
    """One arm of the source and the arm of the target that it drives."""

    def __init__(self, source: Figure, theirs: Arm, target: Figure, ours: Arm) -> None:
        self.source = source
        self.theirs, self.ours = ArmShape.of(source, theirs), ArmShape.of(target, ours)
        self.palm = self.theirs.lower if theirs.hand is None else theirs.hand
        self.fingers = [
            link
            for other, own in _finger_pairs(source.rig.fingers(theirs), target.rig.fingers(ours))
            for link in along(
                source, self.palm, _knuckles(source, other), target, _knuckles(target, own)
            )
        ]

    @property
    def links(self) -> list[Link]:
        """The joints that correspond, for the bone map."""
        theirs, ours = self.theirs.arm, self.ours.arm
        pairs = zip(
            (ours.shoulder, ours.elbow, ours.hand),
            (theirs.shoulder, theirs.elbow, theirs.hand),
            strict=True,
        )
        return [Link(a, b, b) for a, b in pairs if a is not None and b is not None] + self.fingers

    def turns(self, motion: Motion) -> dict[int, Array]:
        """The target's turns [F, 4] by joint, for the source's `motion`."""
        theirs, ours, arm = self.theirs, self.ours, self.ours.arm
        shoulder, elbow, wrist = theirs.trace(self.source, motion)
        fits = quat.multiply(theirs.turns, quat.inverse(ours.turns))
        bones = np.diff(ours.points, axis=0)
        upper = quat.multiply(motion.turns[:, theirs.upper], fits[0])
        if arm.elbow is None:
            return {arm.shoulder: aimed(upper, bones.sum(axis=0), wrist - shoulder)}
        lower = quat.multiply(motion.turns[:, theirs.lower], fits[1])
        found = {
            arm.shoulder: aimed(upper, bones[0], elbow - shoulder),
            arm.elbow: aimed(lower, bones[1], wrist - elbow),
        }
        hand = quat.multiply(motion.turns[:, self.palm], fits[1])
        if arm.hand is not None:
            found[arm.hand] = hand
        # Fingers that grow straight from the forearm curl, but cannot follow a bent wrist.
        back = quat.multiply(found[arm.joints[-1] if arm.hand else arm.elbow], quat.inverse(hand))
        for link in self.fingers:
            found[link.joint] = quat.multiply(back, quat.multiply(link.turn(motion), fits[1]))
        return found


def _finger_pairs(
    theirs: Sequence[Chain], ours: Sequence[Chain]
) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Thumb with thumb, and the other fingers spread evenly, so that a mitten drives them all."""
    pairs = [(a.joints, b.joints) for a in theirs for b in ours if a.order == b.order == 0]
    others, own = ([f.joints for f in hand if f.order] for hand in (theirs, ours))
    picks = np.linspace(0, len(others) - 1, len(own)).round().astype(int)
    return pairs + [(others[pick], line) for pick, line in zip(picks, own, strict=True) if others]


def _knuckles(figure: Figure, line: tuple[int, ...]) -> tuple[int, ...]:
    """The three joints that curl a finger, less any bone in the palm and any end marker."""
    lengths = np.linalg.norm(np.diff(figure.places[list(line)], axis=0), axis=1)
    in_palm = len(line) > 3 and lengths[0] > 1.4 * lengths[1]
    return line[int(in_palm) :][:3]
