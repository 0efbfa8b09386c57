"""Beating wings: each is spread flat, however it was modelled, and then posed bone by bone."""

from dataclasses import replace

import numpy as np

from npckit.anatomy import landmarks
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.rig import Arm
from npckit.motion.generate.curves import Curves
from npckit.motion.generate.posing import BodyTake
from npckit.motion.generate.proportions import limb_span, skinned_wings
from npckit.motion.generate.take import degrees, vector

# The top of a wing faces up on a level body, and backwards on an upright one.
_DORSAL = np.array([0, 1, -0.8])


def beat_wings(take: BodyTake, curves: Curves) -> None:
    """Pose the wings as the part `pinion` says, `flaps` times over, by the weight `wingbeat`."""
    weight = curves.named("wingbeat") + 0 * take.phase
    if not weight.any():
        return
    flaps = max(round(float(curves.knowing(seconds=take.seconds)["flaps"])), 1)
    cycle = replace(curves, phase=take.phase * flaps, beats=(0, 1), lag=1.0)
    body = take.body
    for wing in skinned_wings(body):
        bearer, joints = int(body.rig.parents[wing.shoulder]), list(wing.joints)
        carried = quat.multiply(take.orientation(bearer), take.from_neutral(bearer))
        # The stroke is across the flight path, however the trunk leans as the clip starts.
        lean = float(np.degrees(quat.to_rotvec(carried[0])[0]))
        carried = quat.multiply(carried, degrees(x=-lean))
        full = body.rig.neutral.scales[wing.shoulder, 0] / body.pose.scales[wing.shoulder, 0]
        take.swell(wing.shoulder, 1 + (full - 1) * weight)
        before = [take.orientation(joint) for joint in joints]
        flats, attack = _flattened(take, wing, lean, curves)
        # A wing that stays on edge beats fore and aft, about the line where it joins the body.
        plane = degrees(x=attack * curves["stroke_tilt"])
        carried = quat.multiply(carried, plane)
        for index, flat in enumerate(quat.multiply(quat.inverse(plane), np.array(flats))):
            bone = cycle.knowing(along=curves["flexing"] * index / max(len(joints) - 1, 1))
            turn = quat.multiply(quat.multiply(carried, bone.rotation("pinion", wing.sign)), flat)
            turn = quat.multiply(turn, quat.inverse(take.from_neutral(joints[index])))
            take.orient(joints[index], quat.slerp(before[index], turn, weight))


def _flattened(take: BodyTake, wing: Arm, lean: float, curves: Curves) -> tuple[list[Array], float]:
    """Find turns [4] from the neutral pose that lay each bone of `wing` out level, top up.

    The trunk leans forwards by `lean` degrees, and the shoulder twists only so far against it.
    Also returns the pitch in degrees that the wing is left with.
    """
    body, joints = take.body.neutral, list(wing.joints)
    span = limb_span(body, wing)
    level = quat.between(span, vector(wing.sign))
    sheet = quat.rotate(level, body.vertices[landmarks.below(body, wing.shoulder)])[:, 1:]
    sheet = sheet - sheet.mean(axis=0)
    normal = np.linalg.eigh(sheet.T @ sheet)[1][:, 0]
    up, ahead = normal * np.copysign(1, normal @ _DORSAL[1:])
    most = curves["most_twist"]
    needed = np.degrees(np.arctan2(-ahead, up))
    twist = lean + np.clip(needed - lean, -most, most)
    sweep = np.clip(np.degrees(np.arcsin(-unit(span)[2])), *curves.table["sweeps"])
    flat = quat.multiply(degrees(x=twist, y=wing.sign * sweep), level)
    # A wing that was modelled folded is opened at its joints too.
    bones = np.diff(np.vstack([body.places[joints], body.ends[joints[-1:]]]), axis=0)
    straight = np.linalg.norm(bones.sum(axis=0)) / (np.linalg.norm(bones, axis=1).sum() or 1)
    opening = curves.knowing(straightness=float(straight))["unbend"]
    opened = (quat.slerp(quat.IDENTITY, quat.between(bone, span), opening) for bone in bones)
    return [quat.multiply(flat, turn) for turn in opened], float(twist - needed)
