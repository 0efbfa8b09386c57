"""Analytic inverse kinematics for a leg, over all the frames of a clip at once.

Everything is in body space and metres. A turn is a bone's whole rotation from `body.pose`, so it
does not depend on the joints' own axes. Knees and hocks turn only about their hinges.
"""

from typing import NamedTuple

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import affine, quat
from npckit.core.arrays import Array, cross, unit
from npckit.core.rig import Leg

# Of the distance from knee to ankle as it stands: the least to which a hock folds it by itself.
_TIGHTEST_HOCK = 0.45


class LegPose(NamedTuple):
    """A solved leg.

    Attributes:
        turns: [F, 4] for each joint from the hip down, short of a foot that turns by itself.
            The segments of one bone all have the same turn.
        ankle: [F, 3] from the hip: the goal, if that is in reach. A detached foot goes here.
    """

    turns: dict[int, Array]
    ankle: Array


def ankle_of(body: Body, leg: Leg) -> Array:
    """Return the end effector [3] of `leg`: its ankle or, if it has none, its sole's middle."""
    return body.places[leg.foot] if leg.has_ankle else body.foot_of(leg).middle


def chord_of(body: Body, leg: Leg) -> Array:
    """Return the vector [3] from the hip of `leg` to its `ankle_of`."""
    chord: Array = ankle_of(body, leg) - body.places[leg.hip]
    return chord


def pole_of(body: Body, leg: Leg) -> Array:
    """Return the unit pole vector [3] of `leg`: where its knee points, or ahead if it has none."""
    return unit(cross(chord_of(body, leg), _axes(body, leg)[0]))


def reach_of(body: Body, leg: Leg, hock: Array | None = None) -> Array:
    """Measure hip to ankle with the knee straight, and the hock straight or at `hock` [F]."""
    if leg.knee is None:
        return np.asarray(np.linalg.norm(chord_of(body, leg)))
    far = np.asarray(np.inf)
    return np.asarray(np.linalg.norm(_fold(body, leg, far, hock)[2], axis=-1))


def solve_leg(
    body: Body, leg: Leg, goal: Array, *, pole: Array | None = None, hock: Array | None = None
) -> LegPose:
    """Bring the ankle of `leg` to `goal` [F, 3], which is measured from its hip.

    Bones keep their lengths and hinges their ranges: a leg that cannot reach points at the goal.

    Args:
        pole: [F, 3] or [3], where `pole_of` is to point. With none, or with one along the goal,
            the leg swings there by the shortest arc.
        hock: [F], the hock's turn about its hinge in radians. By default it folds with the knee,
            and straightens as the knee does.
    """
    knee, shank, chord = _fold(body, leg, np.linalg.norm(goal, axis=-1), hock)
    axis = _axes(body, leg)[0]
    # The fold is undone about the hinge first, so that only the chord's own swing can twist it.
    standing = chord_of(body, leg)
    upright = quat.from_rotvec(_angle(chord, standing, axis)[..., None] * axis)
    thigh = quat.multiply(quat.between(quat.rotate(upright, chord), standing), upright)
    thigh = quat.multiply(quat.between(standing, goal), thigh)
    if pole is not None:
        aim = unit(goal)
        twist = _angle(quat.rotate(thigh, axis), cross(pole, aim), aim)
        thigh = quat.multiply(quat.from_rotvec(twist[..., None] * aim), thigh)

    starts = {leg.hock: quat.multiply(knee, shank), leg.knee: knee}
    turns, turn = {}, thigh
    for joint in leg.bones:
        if joint != leg.foot or not leg.has_ankle:
            turns[joint] = turn = quat.multiply(thigh, starts[joint]) if joint in starts else turn
    return LegPose(turns, quat.rotate(thigh, chord))


def _fold(body: Body, leg: Leg, distance: Array, hock: Array | None) -> tuple[Array, Array, Array]:
    """Fold `leg` under a still thigh until it spans `distance` [F].

    Returns the turns [F, 4] of the knee and the hock, each on the bone above, and the chord [F, 3].
    """
    chord = chord_of(body, leg)
    if leg.knee is None:
        return quat.IDENTITY, quat.IDENTITY, chord
    axes, ankle = _axes(body, leg), ankle_of(body, leg)
    folds = [hinge.range[1] - hinge.range[0] for hinge in leg.hinges]
    knee = body.places[leg.knee]
    thigh, shank, second = knee - body.places[leg.hip], ankle - knee, quat.IDENTITY
    if leg.hock is not None:
        shin, cannon = body.places[leg.hock] - knee, ankle - body.places[leg.hock]
        if hock is None:
            lengths = np.linalg.norm([chord, shank, thigh, shin, cannon], axis=1)
            spans = [_TIGHTEST_HOCK * lengths[1], lengths[1], lengths[3:].sum()]
            span = np.interp(distance, [0, lengths[0], lengths[2:].sum()], spans)
            hock = _hinge_angle(shin, cannon, axes[1], span, folds[1])
        second = quat.from_rotvec(hock[..., None] * axes[1])
        shank = shin + quat.rotate(second, cannon)
    angle = _hinge_angle(thigh, shank, axes[0], distance, folds[0])
    first = quat.from_rotvec(angle[..., None] * axes[0])
    return first, second, thigh + quat.rotate(first, shank)


def _hinge_angle(upper: Array, lower: Array, axis: Array, span: Array, most: float) -> Array:
    """Find the turn of `lower` about `axis` at which two bones [..., 3] span `span` [...].

    This is the law of cosines in the hinge's plane. They bend from straight by 0 to `most` radians.
    """
    a, b = (np.linalg.norm(cross(bone, axis), axis=-1) for bone in (upper, lower))
    flat = span**2 - ((upper + lower) @ axis) ** 2
    cosine = (flat - a * a - b * b) / np.maximum(2 * a * b, np.finfo(float).eps)
    bend = np.minimum(np.arccos(np.clip(cosine, -1, 1)), most)
    angle: Array = bend - _angle(upper, lower, axis)
    return angle


def _angle(start: Array, end: Array, axis: Array) -> Array:
    """Measure the signed angle from `start` to `end` [..., 3], as seen along the unit `axis`."""
    a, b = cross(start, axis), cross(end, axis)
    angle: Array = np.arctan2(np.sum(cross(a, b) * axis, axis=-1), np.sum(a * b, axis=-1))
    return angle


def _axes(body: Body, leg: Leg) -> list[Array]:
    """List the hinges' axes [3] in `body.pose`. A leg with none is given the body's X axis."""
    axes = [np.array(hinge.axis) for hinge in leg.hinges] or [np.eye(3)[0]]
    if body.pose is body.rig.neutral or not leg.hinges:
        return axes
    above = body.rig.parents[[hinge.joint for hinge in leg.hinges]]
    moves = body.matrices[above] @ affine.inverse(body.neutral.matrices[above])
    return list(unit(affine.directions(moves, np.array(axes))))


def shortfall(goals: Array, reach: Array) -> Array:
    """Measure how much lower [...] a hip must be to `reach` [...] `goals` [..., 3] from it."""
    across = np.sum(goals[..., ::2] ** 2, axis=-1)
    return np.asarray(-goals[..., 1] - np.sqrt(np.maximum(reach**2 - across, 0)))
