"""The townsperson's model: 1.6 m tall in an A-pose, with her left towards +X."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.samples.figure import Joints, Piece, both, figure
from npckit.samples.shapes import (
    Shape,
    circle,
    directions,
    ellipsoid,
    loft,
    shell,
    tube,
)

SKIN, BLUSH, HAIR = "#e9b08a", "#e9917c", "#6e3420"
DARK, WHITE, LIPS = "#2a1c1e", "#ffffff", "#96423c"
TUNIC, LINEN, SCARF, TROUSERS = "#5d7fb8", "#f3ead8", "#e6b03c", "#4d4a52"
LEATHER, SOLE, BRASS = "#7d5134", "#3c2b24", "#e8c468"

# Where a heel meets the ground, from the point under the ankle.
HEEL = np.array([0.0, 0.0, -0.06])

_SHOULDER = np.array([0.145, 1.025, 0.0])
# Arms are modelled hanging from the origin, then raised by these degrees.
_ARM = (0, 0, 48)
_ELBOW, _WRIST = -0.2, -0.38
_LEG_X, _KNEE, _BALL = 0.085, 0.4, 0.1
_SKULL, _SKULL_RADII = np.array([0.0, 1.33, 0.01]), np.array([0.2, 0.195, 0.185])


def townsperson() -> Character:
    """The skinned model, without clips."""
    joints = _joints()
    parts = {
        "Head": _head(),
        "Hair": _hair(),
        "Body": _body(),
        "Arms": both(_arm()),
        "Legs": both(_leg()),
    }
    roles = {name[0].lower() + name[1:]: name for name in joints if name != "Root"}
    return replace(figure("Townsperson", joints, parts), roles=roles)


def _joints() -> Joints:
    arm = directions(np.radians(_ARM[2]), -np.pi / 2)
    left = {
        "LeftShoulder": ("Chest", [0.04, 1.05, 0]),
        "LeftUpperArm": ("LeftShoulder", _SHOULDER),
        "LeftLowerArm": ("LeftUpperArm", _SHOULDER + _ELBOW * arm),
        "LeftHand": ("LeftLowerArm", _SHOULDER + _WRIST * arm),
        "LeftUpperLeg": ("Hips", [_LEG_X, 0.7, 0]),
        "LeftLowerLeg": ("LeftUpperLeg", [_LEG_X, _KNEE, 0.012]),
        "LeftFoot": ("LeftLowerLeg", [_LEG_X, 0.09, 0]),
        "LeftToes": ("LeftFoot", [_LEG_X, 0.015, _BALL]),
    }
    return {
        "Root": (None, [0, 0, 0]),
        "Hips": ("Root", [0, 0.73, 0]),
        "Spine": ("Hips", [0, 0.83, 0]),
        "Chest": ("Spine", [0, 0.95, 0]),
        "Neck": ("Chest", [0, 1.1, 0]),
        "Head": ("Neck", [0, 1.17, 0]),
        **{
            name.replace("Left", side): (
                parent.replace("Left", side),
                np.asarray(position) * [sign, 1, 1],
            )
            for side, sign in (("Left", 1), ("Right", -1))
            for name, (parent, position) in left.items()
        },
    }


def _skull(from_top: ArrayLike, around: ArrayLike, out: ArrayLike = 0.0) -> Array:
    """Points [..., 3] `out` metres off the skull, by degrees down from its crown and round it."""
    toward = directions(np.radians(np.asarray(from_top)), np.radians(np.asarray(around)))
    result: Array = _SKULL + toward * (_SKULL_RADII + np.asarray(out)[..., None])
    return result


def _patch(radii: tuple[float, float, float], from_top: float, around: float, out: float) -> Shape:
    """A flattened ball that lies on the face."""
    lens = ellipsoid((radii[0], radii[2], radii[1]), rings=2).placed(degrees=(from_top, 0, 0))
    return lens.placed(_skull(from_top, around, out), (0, around, 0))


def _head() -> list[Piece]:
    left = [
        (_patch((0.024, 0.037, 0.009), 95, 23, -0.002), DARK),
        (_patch((0.008, 0.009, 0.005), 91, 25, 0.005), WHITE),
        (_patch((0.03, 0.02, 0.004), 111, 36, -0.0015), BLUSH),
        (tube(_skull([79, 77, 80], [14, 23, 33]), [0.006, 0.008, 0.004], sides=4), HAIR),
        (ellipsoid((0.022, 0.04, 0.028), sides=6, rings=3).placed(_skull(100, 86, 0.004)), SKIN),
    ]
    smile = _skull([116, 120, 121.5, 120, 116], [-14, -8, 0, 8, 14], -0.001)
    middle = [
        (ellipsoid(_SKULL_RADII, sides=18, rings=11).placed(_SKULL), SKIN),
        (ellipsoid((0.02, 0.017, 0.02), sides=6, rings=3).placed(_skull(106, 0)), SKIN),
        (tube(smile, [0.003, 0.0055, 0.006, 0.0055, 0.003], sides=4), LIPS),
    ]
    neck = loft([(1.06, 0.052, 0.05, 0), (1.18, 0.048, 0.046, 0)], sides=8)
    return [
        *((shape.on("Head"), color) for shape, color in middle + both(left)),
        (neck.on("Neck").on("Head", neck.ramp(1, 1.1, 1.2)), SKIN),
    ]


def _hair() -> list[Piece]:
    around = np.degrees(circle(24))
    # Parted to one side, down in front of the ears, up over them and down again to the nape.
    turns = [0, 15, 30, 45, 60, 75, 90, 105, 135, 180, 225, 255, 270, 285, 300, 315, 330, 345, 360]
    drops = [60, 48, 61, 73, 86, 98, 90, 112, 130, 136, 130, 112, 90, 98, 87, 77, 71, 67, 60]
    shares = np.array([[0.96], [1], [0.88], [0.66], [0.44], [0.24], [0.07]])
    thickness = np.array([[-0.02], [0.01], [0.028], [0.034], [0.034], [0.03], [0.027]])
    cap = shell(_skull(shares * np.interp(around, turns, drops), around, thickness))
    bun = ellipsoid((0.088, 0.08, 0.088), sides=10, rings=5).placed((0, 0.085, 0))
    ribbon = loft([(0.0, 0.066, 0.066, 0), (0.04, 0.072, 0.072, 0)])
    knot = _skull(42, 180, 0.012), (-42, 0, 0)
    lock = _skull([72, 92, 112, 126], [64, 69, 68, 62], [0.008, 0.012, 0.014, 0.026])
    pieces = [
        (cap, HAIR),
        (bun.placed(*knot), HAIR),
        (ribbon.placed(*knot), SCARF),
        *both([(tube(lock, [0.02, 0.024, 0.017, 0.003], sides=5), HAIR)]),
    ]
    return [(shape.on("Head"), color) for shape, color in pieces]


def _body() -> list[Piece]:
    tunic = [
        (0.548, 0.195, 0.145, 0),
        (0.55, 0.203, 0.153, 0),
        (0.6, 0.194, 0.147, 0),
        (0.68, 0.172, 0.13, 0),
        (0.79, 0.128, 0.1, 0),
        (0.87, 0.135, 0.105, 0.003),
        (0.96, 0.152, 0.118, 0.008),
        (1.045, 0.16, 0.098, 0),
        (1.09, 0.105, 0.07, 0),
    ]
    hem = [(0.525, 0.212, 0.162, 0), (0.56, 0.208, 0.158, 0)]
    belt = [(0.765, 0.146, 0.117, 0), (0.815, 0.138, 0.111, 0)]
    scarf = [(1.055, 0.09, 0.09, 0.014), (1.09, 0.112, 0.1, 0.008), (1.135, 0.08, 0.078, 0)]
    kerchief = [(0.95, 0.004, 0.004, 0.132), (1.01, 0.052, 0.018, 0.112), (1.08, 0.085, 0.03, 0.07)]
    buckle = [(0.762, 0.028, 0.01, 0.116), (0.818, 0.028, 0.01, 0.11)]
    pouch = [(0.66, 0.036, 0.018, 0.026), (0.69, 0.05, 0.032, 0.024), (0.78, 0.04, 0.02, 0)]
    pieces = [
        (loft(tunic, sides=14, squareness=0.12), TUNIC),
        (loft(hem, sides=14, squareness=0.12), LINEN),
        (loft(belt, sides=14, squareness=0.12), LEATHER),
        (loft(scarf), SCARF),
        (loft(kerchief, sides=6), SCARF),
        (loft(buckle, sides=8, squareness=0.7), BRASS),
        (loft(pouch, sides=8, squareness=0.4).placed((0.1, 0, 0.085), (0, 40, 0)), LEATHER),
    ]
    return [(_on_trunk(shape), color) for shape, color in pieces]


def _on_trunk(shape: Shape) -> Shape:
    """Weights up the spine, and on the thighs so that a stride carries the skirt with it."""
    skirt, left = 0.75 * shape.ramp(1, 0.76, 0.52), shape.ramp(0, -0.09, 0.09)
    return (
        shape.on("Hips")
        .on("LeftUpperLeg", skirt * left / (1 - skirt * (1 - left)))
        .on("RightUpperLeg", skirt * (1 - left))
        .on("Spine", shape.ramp(1, 0.76, 0.9))
        .on("Chest", shape.ramp(1, 0.87, 1.02))
    )


def _arm() -> list[Piece]:
    sleeve = [
        (-0.27, 0.046),
        (-0.23, 0.05),
        (-0.17, 0.053),
        (-0.07, 0.06),
        (0, 0.055),
        (0.035, 0.03),
    ]
    cuff = [(-0.3, 0.05), (-0.28, 0.057), (-0.255, 0.054)]
    hand = [
        (-0.5, 0.012, 0.022, 0),
        (-0.475, 0.022, 0.042, 0),
        (-0.42, 0.027, 0.046, 0),
        (-0.38, 0.026, 0.029, 0),
        (-0.28, 0.037, 0.037, 0),
    ]
    thumb = [(0, -0.4, 0.02), (-0.006, -0.42, 0.056), (-0.01, -0.45, 0.072)]
    pieces = [
        (loft([(y, r, r, 0) for y, r in sleeve], sides=8), TUNIC),
        (loft([(y, r, r, 0) for y, r in cuff], sides=8), LINEN),
        (loft(hand, sides=8), SKIN),
        (tube(thumb, [0.018, 0.017, 0.011], sides=5), SKIN),
    ]
    return [
        (
            shape.on("LeftShoulder")
            .on("LeftUpperArm", shape.ramp(1, 0.06, -0.03))
            .on("LeftLowerArm", shape.ramp(1, _ELBOW + 0.06, _ELBOW - 0.06))
            .on("LeftHand", shape.ramp(1, _WRIST + 0.04, _WRIST - 0.04))
            .placed(_SHOULDER, _ARM),
            color,
        )
        for shape, color in pieces
    ]


def _leg() -> list[Piece]:
    trousers = [(0.24, 0.05), (0.35, 0.059), (0.45, 0.064), (0.56, 0.072), (0.66, 0.066)]
    shaft = [(0.05, 0.05), (0.13, 0.05), (0.22, 0.058), (0.225, 0.068), (0.28, 0.072)]
    column = [
        (loft([(y, r, r, 0.008) for y, r in trousers], sides=8), TROUSERS),
        (loft([(y, r, r, 0.003) for y, r in shaft], sides=8), LEATHER),
    ]
    pieces: list[Piece] = [
        (
            shape.on("LeftUpperLeg")
            .on("LeftLowerLeg", shape.ramp(1, _KNEE + 0.08, _KNEE - 0.08))
            .on("LeftFoot", shape.ramp(1, 0.18, 0.07)),
            color,
        )
        for shape, color in column
    ]
    pieces += [
        (shape.on("LeftFoot").on("LeftToes", shape.ramp(2, _BALL - 0.06, _BALL)), color)
        for shape, color in _shoe()
    ]
    return [(shape.placed((_LEG_X, 0, 0)), color) for shape, color in pieces]


def _shoe() -> list[Piece]:
    """Sections from heel to toe, flat underneath, so that the foot can roll over heel and ball."""
    z = np.array([HEEL[2], -0.03, 0.04, _BALL, 0.145, 0.17])[:, None]
    width = np.array([0.034, 0.05, 0.055, 0.06, 0.05, 0.026])[:, None]
    height = np.array([0.08, 0.11, 0.105, 0.082, 0.07, 0.045])[:, None]
    arch = np.linspace(0, np.pi, 6)
    upper = np.cos(arch) * width, 0.016 + np.sin(arch) ** 0.7 * (height - 0.016), z
    sole = np.array([1, 1, -1, -1]) * (width + 0.003), np.array([0, 0.02, 0.02, 0]), z
    return [
        (shell(np.stack(np.broadcast_arrays(*section), axis=-1)), color)
        for section, color in ((upper, LEATHER), (sole, SOLE))
    ]
