"""A humanoid of boxes with Mixamo's joint names, five fingers to a hand and an end on each."""

from dataclasses import replace

import numpy as np

from npckit.core import quat
from support.rigs import chain, rig

# Where each knuckle is from the wrist, then the way that its finger points and its first length.
FINGERS = {
    "Thumb": ((0.03, -0.01, 0.03), (0.7, -0.1, 0.7), 0.035),
    "Index": ((0.1, 0, 0.03), (1, 0, 0), 0.04),
    "Middle": ((0.1, 0, 0.01), (1, 0, 0), 0.04),
    "Ring": ((0.1, 0, -0.01), (1, 0, 0), 0.036),
    # Its first bone is so long beside its second that it could pass for a metacarpal.
    "Pinky": ((0.09, 0, -0.03), (1, 0, 0), 0.04),
}


def mixamo(prefix="", *, leg=0.42, curl=0.0, roll=0.0, fingers=FINGERS, more=(), skinned=True):
    """Bound in a T-pose, with each finger joint bent by `curl` and the hand rolled by `roll`.

    Both are degrees. `more` has further rows for `rig`, in which `Hand.L` stands for `LeftHand`.
    """
    hip = 0.08 + 2 * leg
    back = [(0, hip + y, 0) for y in (0, 0.1, 0.25, 0.4, 0.52, 0.6, 0.8)]
    arm = [(x, hip + 0.48, 0) for x in (0.05, 0.2, 0.46, 0.7, 0.79)]
    down = [(0.1, hip, 0), (0.1, hip - leg, 0.01), (0.1, 0.08, 0), (0.1, 0.01, 0.12), (0.1, 0, 0.2)]
    rows = [
        *chain(None, "Hips Spine Spine1 Spine2 Neck Head", back),
        *chain("Spine2", "Shoulder.L Arm.L ForeArm.L Hand.L", arm),
        *chain("Hips", "UpLeg.L Leg.L Foot.L ToeBase.L", down),
    ]
    rolled = quat.from_rotvec([np.radians(roll), 0, 0])
    for name in fingers:
        knuckle, way, length = FINGERS[name]
        hinge = np.cross(way, (0, -1, 0)) * np.radians(curl)
        bones = [
            quat.rotate(quat.from_rotvec(hinge * n), np.multiply(way, length * part))
            for n, part in enumerate((1, 0.6, 0.5), 1)
        ]
        points = list(
            map(tuple, arm[3] + quat.rotate(rolled, np.cumsum([knuckle, *bones], axis=0)))
        )
        names = " ".join(f"Hand{name}{n}.L" for n in (1, 2, 3, 4))
        rows += chain("Hand.L", names, [*points, None])
    made = rig([*rows, *more], thickness=0.008, skinned=skinned)
    sides = {".L": "Left", ".R": "Right"}
    names = (sides[n[-2:]] + n[:-2] if n[-2:] in sides else n for n in made.skeleton.names)
    return replace(made, skeleton=replace(made.skeleton, names=tuple(prefix + n for n in names)))
