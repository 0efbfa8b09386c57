"""Where a hand holds things. Places and lengths are metres, in body space and the neutral pose."""

from dataclasses import dataclass, replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.infer import rig_of
from npckit.anatomy.sockets import arm_ending_in, hand_of, standard_joints
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.rig import Arm, Chain
from npckit.core.surface import Surface

_PHALANGES = 3
# Of a finger's length: how far behind the knuckles a handle lies, and the usual handle's radius.
_BEHIND, _USUAL_RADIUS = 0.05, 0.16
# Of a mitten's thickness: how far from its middle a handle passes.
_INTO_MITTEN = 0.2


@dataclass(frozen=True, eq=False)
class Palm:
    """The hand of `arm`, or the end of an arm that has none.

    Attributes:
        joint: which carries what it holds: the rig's own prop joint, or else the hand.
        along, across, normal: unit [3]: to the fingers, to the thumb's side, and out of the palm.
        place: [3], on the skin under the knuckles if it `closes`, and else inside the fist.
        width: along `across`.
        reach: the length of its fingers, or 0 if it has none to close.
    """

    arm: Arm
    joint: int
    along: Array
    across: Array
    normal: Array
    place: Array
    width: float
    reach: float

    @property
    def closes(self) -> bool:
        """Whether it has fingers to close round a handle."""
        return self.reach > 0

    def centre(self, radius: float) -> Array:
        """Find the middle [3] of a handle of that `radius`."""
        return np.asarray(self.place + self.normal * radius * self.closes)

    def socket(self, body: Body) -> Array:
        """Place [4, 4] in the space of `joint`: +Y along the grip, +Z out of the hand's back."""
        axes = np.column_stack([np.cross(self.normal, self.across), self.across, -self.normal])
        return self.local(body, self.centre(_USUAL_RADIUS * self.reach), axes)

    def local(self, body: Body, origin: Array, axes: Array) -> Array:
        """Express the frame of `origin` [3] and columns `axes` [3, 3] in the space of `joint`."""
        frame = affine.compose(origin, quat.from_matrix(axes))
        return np.asarray(affine.inverse(body.matrices[self.joint]) @ frame)


def palm_named(character: Character, name: str) -> tuple[int, Array] | None:
    """Find the joint and the `Palm.socket` that `name` stands for, if it is a hand's standard name.

    A joint that is itself called so is only a joint.
    """
    if name in character.skeleton.indices:
        return None
    rig = rig_of(character)
    if (arm := arm_ending_in(rig, standard_joints(rig).get(name, -1))) is None:
        return None
    skin = tuple(mesh for mesh in character.meshes if not mesh.rigid)  # less what it holds already
    body = Body(
        Surface.welded(replace(character, meshes=skin or character.meshes)), rig, rig.neutral
    )
    palm = palm_of(body, arm)
    return palm.joint, palm.socket(body)


def palm_of(body: Body, arm: Arm) -> Palm:
    """Measure the palm of `arm` by its knuckles, or else take it to be modelled thumb forwards."""
    rig, hand = body.rig, hand_of(arm)
    fingers = [phalanges(body, arm, finger) for finger in rig.fingers(arm) if finger.order]
    thumbs = [finger.joints for finger in rig.fingers(arm) if not finger.order]
    knuckles = body.places[[finger[0] for finger in fingers]]
    skin = body.joint_vertices([hand])
    along = unit((knuckles.mean(axis=0) if fingers else body.ends[hand]) - body.places[hand])
    if len(fingers) > 1:
        side = knuckles[0] - knuckles[-1]
    elif fingers and thumbs:
        side = body.places[thumbs[0][-1]] - knuckles[0]
    else:
        side = np.array([0.0, 0, 1] if abs(along[2]) < 0.8 else [0.0, 1, 0])
    across = unit(side - along * (side @ along))
    normal = arm.sign * np.cross(along, across)
    axes = np.array([along, across, normal])

    if fingers:
        reach = float(np.mean([body.reach[finger[0]] for finger in fingers]))
        flesh = body.joint_vertices([joint for finger in fingers for joint in finger])
        depth = float(np.median([girth(body, finger[0], normal) for finger in fingers]))
        place = knuckles.mean(axis=0) + depth * normal - _BEHIND * reach * along
    else:
        reach, points = 0.0, skin @ axes.T
        # With no wrist, the hand is as much of the arm's end as the arm is wide.
        length = np.ptp(points[:, 1:], axis=0).max() if arm.hand is None else np.inf
        flesh = skin[points[:, 0] >= points[:, 0].max() - length]
        low, high = (flesh @ axes.T).min(axis=0), (flesh @ axes.T).max(axis=0)
        place = ((low + high) / 2 + [0, 0, _INTO_MITTEN * (high - low)[2]]) @ axes
    width = float(np.ptp(flesh @ across))

    slots = (h.joint for h in rig.helpers if h.kind == "prop" and h.driver == hand)
    slot = next((joint for joint in slots if body.labels[joint].part == "prop"), None)
    if slot is None or np.linalg.norm(body.places[slot] - place) > max(width, reach):
        return Palm(arm, hand, along, across, normal, place, width, reach)
    place = place if fingers else body.places[slot]
    return Palm(arm, slot, along, across, normal, place, width, reach)


def phalanges(body: Body, arm: Arm, finger: Chain) -> tuple[int, ...]:
    """List the joints that curl a finger, less an end marker and a metacarpal."""
    line = finger.joints
    # A metacarpal begins nearer to the wrist than to its knuckle.
    gaps = np.linalg.norm(
        np.diff([wrist_of(body, arm), *body.places[list(line[:2])]], axis=0), axis=1
    )
    in_palm = finger.order > 0 and gaps[0] < gaps[-1]
    return line[int(in_palm) :][:_PHALANGES]


def wrist_of(body: Body, arm: Arm) -> Array:
    """Return [3]: the hand joint of `arm`, else where its fingers begin, else its end."""
    bases = [finger.joints[0] for finger in body.rig.fingers(arm) if finger.order]
    joints = bases if arm.hand is None else [arm.hand]
    wrist: Array = body.places[joints].mean(axis=0) if joints else body.ends[arm.joints[-1]]
    return wrist


def girth(body: Body, joint: int, normal: Array) -> float:
    """Measure how far the skin of a finger's bone stands from it, on the side of `normal` [3]."""
    bone = unit(body.ends[joint] - body.places[joint])
    out = unit(normal - bone * (normal @ bone))
    heights = (body.joint_vertices([joint]) - body.places[joint]) @ out
    return max(float(np.percentile(heights, 85)), 0.05 * float(body.reach[joint]))
