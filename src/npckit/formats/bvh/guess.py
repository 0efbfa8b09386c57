"""What a BVH file leaves unsaid: its up axis, its size, its rest pose and where motion starts.

Lengths are in the file's units, and `posed` is joint positions [F, J, 3] from all over the take.
"""

from dataclasses import replace

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.character import AXES, Axis
from npckit.core.skeleton import Pose, Skeleton
from npckit.core.transform import nearest_axis
from npckit.formats.frame import UNITS

LIFE_SIZE = 1.7

# The statures, in metres, at which a unit is believed. Common units get the benefit of the doubt.
_BELIEVED = {"m": (0.3, 3), "cm": (1, 2.5), "mm": (1, 2.5), "dm": (1.5, 1.95), "in": (1.5, 1.95)}
# A human's longest chain of bones, from toe to fingertip, as a multiple of the stature.
_CHAIN_TO_STATURE = 1.4
# Degrees a second at which a joint has been cut to a new pose, and has not moved there.
_CUT_SPEED = 1000


def stature(skeleton: Skeleton) -> float:
    """About how tall a human with these bones stands, whatever pose they are in."""
    parents, lengths = skeleton.parents, np.linalg.norm(skeleton.rest.translations, axis=1)
    below, longest = np.zeros(len(parents)), 0.0
    for joint in reversed(range(len(parents))):
        if (parent := parents[joint]) >= 0:
            chain = below[joint] + lengths[joint]
            longest = max(longest, below[parent] + chain)
            below[parent] = max(below[parent], chain)
    return float(longest / _CHAIN_TO_STATURE)


def units(height: float) -> float:
    """Metres to the unit: a usual one that suits an actor of `height`, else to life size."""
    for name, (least, most) in _BELIEVED.items():
        if least <= height * UNITS[name] <= most:
            return UNITS[name]
    return float(f"{LIFE_SIZE / height:.3g}") if height > 1e-6 else 1.0


def up_axis(skeleton: Skeleton, posed: Array) -> Axis:
    """+Y or +Z: the one along which the actor stands on zero or, failing that, is tall."""
    lowest, middle = posed.min(axis=1), posed.mean(axis=1)
    # A flat body lies wholly at zero along its depth, which does not make that a floor.
    rises = middle > 0.05 * np.ptp(posed, axis=1).max(axis=1, keepdims=True)
    _, on_y, on_z = np.mean(rises & (np.abs(lowest) < 0.15 * middle), axis=0)
    if abs(on_y - on_z) > 0.5:
        return "+Y" if on_y > on_z else "+Z"
    extent = np.ptp(posed, axis=1).mean(axis=0) + np.ptp(skeleton.rest_positions, axis=0)
    return "+Z" if extent[2] > 1.5 * extent[1] else "+Y"


def inserted_frames(angles: Array, step: float) -> int:
    """How many frames at the start are a reference pose that was put there, and the blend from it.

    `angles` [F, n] are the rotation channels, in degrees. Such a pose is mostly zeros, and the
    motion leaves it faster than a body can move.
    """
    if len(angles) < 3 or not angles.shape[1]:
        return 0
    start = angles[:60]
    changes = np.abs((np.diff(start, axis=0) + 180) % 360 - 180)
    steps = changes.mean(axis=1)
    usual = np.median(steps[1:])
    zeros = np.mean(np.abs(start) < 0.01, axis=1)
    is_cut = changes[0].max() > max(15, _CUT_SPEED * step) and steps[0] > 4 * usual
    if not is_cut or zeros[0] < max(0.5, np.median(zeros[1:]) + 0.1):
        return 0
    # A smoothing filter smears the cut over the next few frames.
    smeared = steps[1 : int(0.1 / step)] > max(0.2 * steps[0], 3 * usual)
    return 1 + int(np.cumprod(smeared).sum())


def standing_offsets(skeleton: Skeleton, poses: Pose, posed: Array, up: Array) -> Pose | None:
    """The pose of the bare offsets, stood along `up` [3]; None if they do not make a body.

    Some tools give each joint axes of its own, so that with no rotation all bones point one way.
    """

    def heights(positions: Array) -> Array:
        """[..., 2]: of the whole body, and of its root, above its lowest joint."""
        above = positions - positions.min(axis=-1, keepdims=True)
        return np.stack([above.max(axis=-1), above[..., 0]], axis=-1)

    in_motion = np.median(heights(posed @ up), axis=0)
    seen_by_root = quat.rotate(quat.inverse(poses.rotations[:, 0]), up).mean(axis=0)
    for axis in (up, AXES[nearest_axis(seen_by_root)]):
        if np.all(heights(skeleton.rest_positions @ axis) >= 0.7 * in_motion):
            rotations = skeleton.rest.rotations.copy()
            rotations[skeleton.parents < 0] = quat.between(axis, up)
            return replace(skeleton.rest, rotations=rotations)
    return None
