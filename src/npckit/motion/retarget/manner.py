"""Leaving out what a chibi does only for its build: a huge stride, a bounce, and wide arms."""

from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.classify import read_clip
from npckit.anatomy.contact import Contact
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.clip import Clip
from npckit.core.rig import Arm
from npckit.motion.retarget.arms import points_of, trace
from npckit.motion.retarget.bone_map import chest_of
from npckit.motion.retarget.poses import UP, Posing, radius_of
from npckit.motion.retarget.soles import Footfall, SourceTake, span_of

# Hip to ankle, over the height: legs are a chibi's up to the first, and a person's from the second.
_LEGS = (0.33, 0.41)
# In spans of the legs, as people go: a foot's travel under its hip, its lift, and the hips' bob.
_GAITS = {"walk": (0.8, 0.1, 0.06), "run": (1.15, 0.35, 0.13)}
# Hips that are this far down on average crouch on purpose; at the second, they only stride.
_CROUCH = (-0.3, -0.2)
# The least and the most that an arm at ease stands out from its side.
_FLARE = np.radians([12, 60])
# An arm that is raised this far is meant to be.
_RAISED = np.radians(100)
# The fraction of a trunk's vertices that are within its flank, and no pouch or scabbard.
_FLANK = 0.9


class Manner:
    """Tempers the motion of a short-legged `source` for a `target` with a person's proportions."""

    def __init__(self, source: Body, target: Body) -> None:
        self._source, self._target = source, target
        both = source, target
        self._amount = 0.0
        if all(len(body.rig.legs) == 2 and body.weighted.any() for body in both):
            theirs, ours = (np.interp(span_of(b) / b.height, _LEGS, (0, 1)) for b in both)
            self._amount = max(float(ours - theirs), 0.0)
        arms = zip(source.rig.arms, target.rig.arms, strict=False) if self._amount else ()
        self._flares = {own: (_flare(source, other), _flare(target, own)) for other, own in arms}

    def paced(self, take: SourceTake, clip: Clip) -> tuple[SourceTake, float]:
        """Shorten and flatten the steps in a `take` of `clip`, if that is a gait on level ground.

        Also returns the factor on its stride, and so on its travel and speed.
        """
        if not self._amount or clip.layer:
            return take, 1.0
        reading, _ = read_clip(Contact(self._source, clip))
        if reading.kind not in _GAITS or reading.support == "steps":
            return take, 1.0
        span, falls = span_of(self._source), take.falls
        stride = max(np.linalg.norm(np.ptp((f.ankle - f.hip)[:, ::2], axis=0)) for f in falls)
        hips = np.mean([f.hip[:, 1] - f.stand - f.floor for f in falls], axis=0) - span
        found = np.array([stride, max(fall.height.max() for fall in falls), np.ptp(hips)]) / span
        limits = np.array(_GAITS[reading.kind])
        pace, lift, bob = 1 - self._amount * (1 - limits / np.maximum(found, limits))
        crouch = hips.mean() * np.interp(hips.mean() / span, _CROUCH, (1, 0))
        rise = (bob - 1) * (hips - crouch)
        return replace(take, falls=[_tempered(f, pace, lift, rise) for f in falls]), float(pace)

    def narrowed(self, posing: Posing) -> Posing:
        """Bring arms that hang in towards the sides, by what only the source's girth held out."""
        for arm, (theirs, ours) in self._flares.items():
            motion, eased = posing.motion, theirs - self._amount * max(theirs - ours, 0)
            axes = quat.to_matrix(motion.turns[:, chest_of(self._target)])
            x, y, _ = np.einsum("fab,nfa->bnf", axes, unit(np.diff(trace(motion, arm), axis=0)))
            less = np.interp(
                np.arctan2(arm.sign * x, -y), [0, theirs, _RAISED], [0, theirs - eased, 0]
            )
            # A bone that points ahead would only roll.
            swings = quat.from_rotvec(-arm.sign * (less * np.hypot(x, y))[..., None] * axes[..., 2])
            lower = arm.joints[arm.joints.index(arm.elbow) :] if arm.elbow is not None else ()
            joints = (joint for joint in arm.joints if joint in posing.turns)
            posing = posing.turned(
                {j: quat.multiply(swings[int(j in lower)], posing.turns[j]) for j in joints}
            )
        return posing


def _tempered(fall: Footfall, pace: float, lift: float, rise: Array) -> Footfall:
    """Scale a leg's paths along the ground by `pace` and off it by `lift`. Its hip may `rise`."""
    ankle = fall.ankle * [pace, 1, pace]
    ankle[:, 1] -= (1 - lift) * (ankle[:, 1] - fall.stand - fall.floor)
    level = quat.slerp(quat.between(quat.rotate(fall.foot, UP), UP), quat.IDENTITY, pace)
    return replace(
        fall,
        hip=fall.hip * [pace, 1, pace] + np.outer(rise, UP),
        ankle=ankle,
        foot=quat.multiply(level, fall.foot),
        toes=quat.multiply(level, fall.toes),
        height=lift * fall.height,
    )


def _flare(body: Body, arm: Arm) -> float:
    """Measure the radians from its side at which an upper arm clears the trunk."""
    shoulder, elbow, _ = points_of(body, arm)
    trunk = body.joint_vertices([body.pelvis, *body.rig.spine])
    flank = np.quantile(arm.sign * (trunk[:, 0] - shoulder[0]), _FLANK)
    room = flank + radius_of(body, arm.joints, shoulder, elbow)
    sine = room / max(np.linalg.norm(elbow - shoulder), 1e-9)
    return float(np.arcsin(np.clip(sine, *np.sin(_FLARE))))
