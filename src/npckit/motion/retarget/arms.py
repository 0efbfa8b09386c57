"""Arms point where the source's do, whether bound in an A-pose or a T-pose."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.palms import wrist_of
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.rig import Arm
from npckit.motion.retarget.bone_map import JointLink, direct
from npckit.motion.retarget.hands import MOST_ROLL, finger_links, palm_fit
from npckit.motion.retarget.poses import ACROSS, AHEAD, UP, BodyMotion, aimed

# An elbow that is bent by this much in the neutral pose shows which way its hinge lies.
_BENT = np.radians(25)
# How far from its side an arm at ease hangs.
_HANGING = np.radians(15)


class ArmPair:
    """One arm of the source, and the one of the target that it drives."""

    def __init__(
        self, source: Body, theirs: Arm, target: Body, ours: Arm, twins: Mapping[int, int]
    ) -> None:
        self.theirs, self.ours, self._target = theirs, ours, target
        self._bones = np.diff(points_of(target, ours), axis=0)
        self._fits = quat.multiply(_halves(source, theirs), quat.inverse(_halves(target, ours)))
        palm = theirs.joints[-1]
        fit = palm_fit(source, theirs, target, ours, self._fits[1])
        # With no hand joint, the fingers curl on the forearm as they would on a hand.
        self._palm = JointLink(ours.joints[-1], palm, palm, fit=fit)
        self._fingers = finger_links(source, theirs, target, ours, self._palm, twins)
        self._named = [twins.get(joint) for joint in ours.joints] == list(theirs.joints)
        lines = [a.joints if self._named else (a.shoulder, a.elbow, a.hand) for a in (ours, theirs)]
        upper = ours.joints[: ours.joints.index(_carriers(ours)[1]) + 1]
        fits = dict.fromkeys(upper, self._fits[0]) | {ours.hand: fit}
        self._links = [replace(k, fit=fits.get(k.joint, self._fits[1])) for k in direct(*lines)]
        self.links = self._links + self._fingers

    def turns(self, motion: BodyMotion) -> dict[int, Array]:
        """Find the turns [F, 4] of the target's arm by joint, for the source's `motion`."""
        if self._named:
            return {link.joint: link.turn(motion) for link in self._links}
        arm, bones = self.ours, self._bones
        shoulder, elbow, wrist = trace(motion, self.theirs)
        halves = quat.multiply(motion.turns[:, _carriers(self.theirs)[1:]], self._fits)
        if arm.elbow is None:
            return {arm.shoulder: aimed(halves[:, 0], bones.sum(axis=0), wrist - shoulder)}
        return {
            arm.shoulder: aimed(halves[:, 0], bones[0], elbow - shoulder),
            arm.elbow: aimed(halves[:, 1], bones[1], wrist - elbow),
            **({} if arm.hand is None else {arm.hand: self._palm.turn(motion)}),
        }

    def bends(self, motion: BodyMotion) -> dict[int, Array]:
        """Find the turns [F, 4] of the fingers' joints on their parents."""
        turns = {link.joint: link.turn(motion) for link in (self._palm, *self._fingers)}
        bends = {}
        for link in self._fingers:
            above = next(
                turns[j] for j in self._target.rig.lineage(link.joint)[-2::-1] if j in turns
            )
            bends[link.joint] = quat.multiply(quat.inverse(above), turns[link.joint])
        return bends

    def reaches(self, theirs: BodyMotion, ours: BodyMotion) -> tuple[Array, Array]:
        """Find [F, 3] where the source's arm points, and where the target's does."""
        other, own = trace(theirs, self.theirs), trace(ours, self.ours)
        return other[2] - other[0], own[2] - own[0]


def at_ease(idle: BodyMotion, arm: Arm) -> dict[int, Array]:
    """Find the bends [1, 4] by joint of a limb that nothing drives: as in the `idle` frame.

    An arm that is held out there, as it is when the body has no Idle, hangs down instead.
    """
    rig = idle.body.rig
    bends = {joint: idle.bend(joint, rig.parents[joint]) for joint in rig.below(arm.top)}
    reach = unit(np.subtract(*points_of(idle.body, arm)[::-2]))
    hanging = arm.sign * ACROSS * np.sin(_HANGING) - UP * np.cos(_HANGING)
    if arm.kind == "arm" and idle.played is None and abs(reach @ ACROSS) > np.sin(_BENT):
        bends[arm.shoulder] = quat.between(reach, hanging)[None]
    return bends


def points_of(body: Body, arm: Arm) -> Array:
    """Return [3, 3]: the shoulder, elbow and wrist. An arm with no elbow counts as straight."""
    shoulder, wrist = body.places[arm.shoulder], wrist_of(body, arm)
    elbow = (shoulder + wrist) / 2 if arm.elbow is None else body.places[arm.elbow]
    return np.array([shoulder, elbow, wrist])


def trace(motion: BodyMotion, arm: Arm) -> list[Array]:
    """Follow the shoulder, elbow and wrist through `motion`, each [F, 3]."""
    points = zip(_carriers(arm), points_of(motion.body, arm), strict=True)
    return [motion.carry(joint, point) for joint, point in points]


def _carriers(arm: Arm) -> list[int]:
    """List the shoulder and the last joint of each half, which has all of that half's roll."""
    chain = [joint for joint in arm.joints if joint != arm.hand] or list(arm.joints)
    upper = chain[-1] if arm.elbow is None else chain[chain.index(arm.elbow) - 1]
    return [arm.shoulder, upper, chain[-1]]


def _halves(body: Body, arm: Arm) -> Array:
    """Find [2, 4] how each half is turned from a T-pose with the elbow's point to the back."""
    out = arm.sign * ACROSS
    first, second = unit(np.diff(points_of(body, arm), axis=0))
    first = first if first.any() else out
    second = second if second.any() else first
    upper = quat.between(out, first)
    if first @ second < np.cos(_BENT):
        folds = quat.rotate(upper, AHEAD)
        twist = np.arctan2(np.cross(folds, second) @ first, folds @ second)
        # An elbow that is bound bent backwards has not been turned over.
        upper = quat.multiply(quat.from_rotvec(first * twist * (abs(twist) < MOST_ROLL)), upper)
    return np.array([upper, aimed(upper, out, second)])
