"""Inverse kinematics for a limb of two bones, in closed form. Everything broadcasts."""

from typing import NamedTuple

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, unit

# The sine of an angle below which two directions count as being in line.
IN_LINE = 1e-6
# A limb with less bend than this, as a sine, may owe it to rounding or to a careless rig.
STRAIGHT = 0.02


class Reach(NamedTuple):
    """How a limb must turn. A bone's new orientation is `quat.multiply(turn, old)`.

    Attributes:
        upper, lower: [..., 4], each bone's whole turn, in the space of the positions given.
        miss: [...], how far the end stays from its target: 0 unless that is out of reach.
    """

    upper: Array
    lower: Array
    miss: Array


def solve(
    root: Array, middle: Array, end: Array, target: Array, pole: Array, *, bend: Array | None = None
) -> Reach:
    """Bring `end` to `target`, with the `middle` joint towards the direction `pole`.

    All are [..., 3] in one space. Bones keep their lengths: a limb that cannot reach points at
    the target, straight or folded. The middle joint turns only about its hinge.

    A bent limb shows its hinge. For a straight one, `bend` is the direction in which the middle
    joint would move from the given pose (forwards for a knee); without it, `pole` serves.
    """
    root, middle, end, target, pole, bend = np.broadcast_arrays(
        root, middle, end, target, pole, pole if bend is None else bend
    )
    upper, lower = middle - root, end - middle
    a, b, wanted = _length(upper), _length(lower), _length(target - root)
    span = _either(end - root, upper, least=0.0)
    aim = _either(target - root, span, least=0.0)

    any_hinge = _either(np.cross([0, 0, 1], span), np.cross([0, 1, 0], span))
    if_straight = _either(np.cross(unit(bend), span), any_hinge)
    hinge = _either(np.cross(unit(upper), unit(lower)), if_straight, least=STRAIGHT)
    # A pole in line with the target says nothing, so the limb then keeps its own plane.
    new_hinge = _either(np.cross(unit(pole), aim), quat.rotate(quat.between(span, aim), hinge))

    distance = np.clip(wanted, np.abs(a - b), a + b)
    along = (a * a - b * b + distance * distance) / (2 * np.where(distance > 0, distance, 1))
    out = np.sqrt(np.maximum(a * a - along * along, 0))
    new_upper = aim * along + np.cross(aim, new_hinge) * out
    return Reach(
        _turn(upper, hinge, new_upper, new_hinge),
        _turn(lower, hinge, aim * distance - new_upper, new_hinge),
        np.abs(wanted - distance)[..., 0],
    )


def _length(vectors: Array) -> Array:
    result: Array = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return result


def _either(first: Array, second: Array, *, least: float = IN_LINE) -> Array:
    """The direction of `first` where that is longer than `least`, and of `second` elsewhere."""
    return unit(np.where(_length(first) > least, first, second))


def _turn(bone: Array, hinge: Array, new_bone: Array, new_hinge: Array) -> Array:
    """The rotation that lays `bone` along `new_bone`, twisted so that the hinges agree."""
    swing = quat.between(bone, new_bone)
    axis, swung = unit(new_bone), quat.rotate(swing, hinge)
    sine = np.sum(np.cross(swung, new_hinge) * axis, axis=-1, keepdims=True)
    twist = np.arctan2(sine, np.sum(swung * new_hinge, axis=-1, keepdims=True))
    return quat.multiply(quat.from_rotvec(axis * twist), swing)
