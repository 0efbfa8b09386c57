"""Applying a motion's `moves` to the trunk, head, tail and free limbs of a body."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d

from npckit.anatomy import landmarks
from npckit.anatomy.palms import palm_of
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.rig import Arm
from npckit.motion.generate.curves import Curves
from npckit.motion.generate.flapping import beat_wings
from npckit.motion.generate.posing import BodyTake
from npckit.motion.generate.proportions import limb_measures, limb_span
from npckit.motion.generate.take import vector
from npckit.motion.generate.undulating import undulate
from npckit.motion.grip import closed_fingers

# How far a tail, a neck or an arm may be raised to keep it off the ground, and in how many steps.
_MOST_RAISE, _RAISES = np.radians(50), 3
# Vertices that show where a part is lowest.
_ENOUGH = 1500
# Of the length of its fingers: the radius of the hollow in a fist.
_HOLLOW = 0.08


def perform(take: BodyTake, curves: Curves) -> None:
    """Move every part but the legs as `curves` say. `motions.toml` lists the parts."""
    rig = take.body.rig
    take.carry(curves.offset("body"), curves.rotation("body"))
    swell = curves.channel("body", "swell")
    for joint in take.carriers if swell.any() else ():
        # About the trunk's middle, which may be far from its joint.
        lever = take.body.vertices[landmarks.trunk(take.body)].mean(axis=0) - take.rest(joint)
        take.swell(joint, 1 + swell)
        take.move(joint, -swell[:, None] * lever)
    squash = curves.channel("body", "squash")
    for joint in take.carriers if squash.any() and not take.feet else ():
        take.stretch(joint, 1 - squash)
    take.leap = curves.channel("body", "leap")
    take.carry(vector(y=take.leap))
    _pose_spine(take, curves)
    for joint in take.free(rig.spine)[-1:]:
        take.move(joint, curves.offset("chest"))
    _pose_head(take, curves)
    for index, joint in enumerate(rig.tail):
        link = curves.knowing(along=index / max(len(rig.tail) - 1, 1))
        take.bend([joint], link.rotation("tail", 1, min(1, curves["tail_gain"] / len(rig.tail))))
    if curves.moves("backbone"):
        undulate(take, curves)
    for limb in take.limbs:
        _pose_limb(take, limb, curves.knowing(**limb_measures(take.body, limb)))
    beat_wings(take, curves)


def _pose_spine(take: BodyTake, curves: Curves) -> None:
    """Bend the back. In a table that is `bridged`, it arches between the hips and the shoulders."""
    legs = list(take.feet)
    ends = (legs[-2:], legs[:2]) if curves.table.get("bridged") and len(legs) > 2 else ()

    def girdles() -> Array:
        return np.array([np.mean([take.position(leg.hip) for leg in pair], 0) for pair in ends])

    before = girdles()
    take.bend(take.body.rig.spine, curves.rotation("spine"))
    if ends:
        spans = (np.diff(each, axis=0)[0] for each in (girdles(), before))
        take.carry(vector(), quat.between(*spans))
        take.carry((before - girdles()).mean(axis=0))


def _pose_head(take: BodyTake, curves: Curves) -> None:
    rig = take.body.rig
    neck = take.free((*rig.neck, rig.head))
    if not neck:
        return
    carried = quat.to_rotvec(take.orientation(rig.parents[neck[0]]))
    take.bend(neck, quat.from_rotvec(-carried * curves["steady"]))
    for joints in (rig.neck or [rig.head], [rig.head]):
        take.bend(joints, curves.rotation("gaze", fraction=0.5))
    parts = {"neck_base": rig.neck[:1], "neck": rig.neck, "head": neck[-1:]}
    parts["jaw"] = [jaw.joints[0] for jaw in rig.of_kind("jaw")]
    for part in filter(curves.moves, parts):
        take.bend(parts[part], curves.rotation(part))

    chest = (take.body.pelvis, *rig.spine)[-1]

    def stretch(offset: Array) -> None:
        for joint in neck:
            take.move(joint, quat.rotate(take.orientation(chest), offset) / len(neck))

    stretch(curves.offset("head"))
    for muzzle in landmarks.find(take.body, "head") if curves.moves("muzzle") else ():
        frame = int(np.abs(take.phase - curves["impact"]).argmin())
        start, struck = take.skin(muzzle.vertices)[[0, frame]].mean(axis=1)
        back = quat.inverse(take.orientation(chest)[frame])
        gained = quat.rotate(back, struck - take.position(chest)[frame]) - start + take.rest(chest)
        missing = np.maximum(curves.offset("muzzle")[frame] - gained, 0) * [0, 1, 1]
        stretch(curves.channel("muzzle", "weight")[:, None] * missing)


def _pose_limb(take: BodyTake, limb: Arm, curves: Curves) -> None:
    is_arm = limb.kind == "arm"
    for part in filter(curves.moves, ("limb", "arm" if is_arm else "wing")):
        take.turn(limb.shoulder, curves.rotation(part, limb.sign))
    if is_arm and limb.elbow is not None:
        upper = take.rest(limb.elbow) - take.rest(limb.shoulder)
        hinge = unit(np.cross(unit(upper), vector(y=curves["elbow_rise"], z=1)))
        flex = np.radians(curves.channel("elbow", "flex"))
        take.turn(limb.elbow, quat.from_rotvec(flex[:, None] * hinge))
    if is_arm and limb.hand is not None:
        take.turn(limb.hand, curves.rotation("hand", limb.sign))
    if is_arm and curves.moves("fist"):
        _clench(take, limb, curves.channel("fist", "weight"))
    if is_arm and curves.moves("aim"):
        _aim(take, limb, curves)
    if not is_arm and curves.moves("spread"):
        _spread(take, limb, curves)


def _clench(take: BodyTake, arm: Arm, weight: Array) -> None:
    """Close the fingers of `arm` into a fist, by `weight` [F]."""
    body, palm = take.body, palm_of(take.body.neutral, arm)
    closed = closed_fingers(body.neutral, palm, _HOLLOW * palm.reach)
    joints, rotations = list(map(body.skeleton.index, closed)), body.pose.rotations.copy()
    rotations[joints] = np.reshape(list(closed.values()), (-1, 4))
    turns = take.departures(replace(body.pose, rotations=rotations))[0]
    for joint in joints:
        take.turn(joint, quat.from_rotvec(weight[:, None] * turns[joint]))


def _aim(take: BodyTake, arm: Arm, curves: Curves) -> None:
    """Straighten `arm`, and point it forwards."""
    weight, (out, up, _) = curves.channel("aim", "weight"), curves.offset("aim").T
    aim = vector(arm.sign * out, up, np.sqrt(np.maximum(1 - out**2 - up**2, 0)))
    upper = span = limb_span(take.body, arm)
    if arm.elbow is not None:
        upper = take.rest(arm.elbow) - take.rest(arm.shoulder)
        straight = quat.between(span - upper, upper)
        take.turn(arm.elbow, quat.slerp(quat.IDENTITY, straight, curves["straighten"] * weight))
    take.turn(arm.shoulder, quat.slerp(quat.IDENTITY, quat.between(upper, aim), weight))
    thrust = curves["thrust"] * weight[:, None] * unit(aim * [1, 0, 1])
    take.move(arm.shoulder, quat.rotate(take.orientation(take.body.rig.parents[arm.top]), thrust))


def _spread(take: BodyTake, wing: Arm, curves: Curves) -> None:
    """Unfold `wing` to its full size, straight out to the side, and bend its outer joints."""
    body, shoulder, weight = take.body, wing.shoulder, curves.channel("spread", "weight")
    full = body.rig.neutral.scales[shoulder, 0] / body.pose.scales[shoulder, 0]
    take.swell(shoulder, 1 + (full - 1) * weight)
    folds = take.departures(body.rig.neutral)[0]
    # An artist's Idle folds it at every joint.
    for joint in body.rig.below(shoulder)[1:]:
        take.turn(joint, quat.from_rotvec(weight[:, None] * folds[joint]))
    unfold, borne = quat.from_rotvec(folds[shoulder]), take.from_neutral(body.rig.parents[shoulder])
    level = quat.between(quat.rotate(borne, limb_span(body.neutral, wing)), vector(wing.sign))
    level = quat.slerp(quat.IDENTITY, level, curves["vigour"])
    take.turn(shoulder, quat.slerp(quat.IDENTITY, quat.multiply(level, unfold), weight))
    sweep, outer = curves.rotation("wing", wing.sign), wing.joints[1:]
    for joint in outer:
        bend = curves.rotation("spread", wing.sign, 1 / len(outer))
        take.swing(joint, quat.multiply(quat.multiply(sweep, bend), quat.inverse(sweep)))


def keep_clear(take: BodyTake, margin: float, give: Array | None = None) -> None:
    """Raise the tail, the head, the free limbs and what dangles `margin` metres off the ground.

    With `give` [F], which is 0 where the pose must stay, they rise only when they have to.
    """
    rig = take.body.rig
    dangling = (chain.joints[0] for chain in rig.of_kind("spring", "tentacle"))
    on_trunk = [top for top in dangling if rig.parents[top] in (rig.pelvis, *rig.spine, *rig.neck)]
    ends = (*on_trunk, *rig.tail[:1], *(*rig.neck, rig.head)[:1]) if take.feet else ()
    bearers = {joint for leg in take.feet for joint in rig.lineage(leg.hip)}
    for top in take.free((*ends, *(limb.shoulder for limb in take.limbs))):
        own = landmarks.below(take.body, top)
        for _ in range(_RAISES if len(own) and top not in bearers else 0):
            points = take.skin(own[:: len(own) // _ENOUGH + 1])
            lowest = points[np.arange(len(points)), points[..., 1].argmin(axis=1)]
            if lowest[:, 1].min() > margin - take.body.band / 3:
                break
            levers = (lowest - take.position(top)) * [1, 0, 1]
            lengths = np.maximum(np.linalg.norm(levers, axis=1), 1e-9)
            angles = np.clip((margin - lowest[:, 1]) / lengths, 0, _MOST_RAISE / _RAISES)
            turns = angles[:, None] * unit(np.cross(levers, vector(y=1)))
            if give is None:
                turns[:] = turns[angles.argmax()]
            else:
                width = len(angles) // 12
                windows = sliding_window_view(np.pad(angles, width), 2 * width + 1)
                nearby = np.clip(windows.argmax(axis=1) + np.arange(len(angles)) - width, 0, None)
                turns = gaussian_filter1d(turns[nearby], width / 2, axis=0)
                # A wing that unfolds dips at once, before there is much `give`.
                needed = (min(margin, *lowest[[0, -1], 1]) - lowest[:, 1]) / lengths
                least = np.minimum(needed / np.maximum(np.linalg.norm(turns, axis=1), 1e-9), 1)
                turns *= np.maximum(give, least)[:, None]
            take.swing(top, quat.from_rotvec(turns))
    if not take.feet:
        # Its belly may follow a fin a little, and what could not be raised bears it.
        take.rest_on(np.arange(len(take.body.surface)))
