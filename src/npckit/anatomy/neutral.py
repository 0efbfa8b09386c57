"""Poses that show a body better than its rest pose, which is often just a frame of some clip."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.core.skeleton import Skeleton

# A rest pose within this angle of a quarter turn from the bind pose owes the rest to its posing.
_POSING = np.radians(30)


def bind_matrices(skeleton: Skeleton, weighted: Array) -> Array | None:
    """[J, 4, 4] from each joint to model space as bound; None if that is the rest pose or no pose.

    Only the binds of the `weighted` joints (bool [J]) are sure to mean anything.
    """
    if weighted.sum() < 3:
        return None
    rest, bound = skeleton.rest_matrices, affine.inverse(skeleton.inverse_binds)
    moves = (rest @ skeleton.inverse_binds)[weighted]
    size = float(np.ptp(rest[weighted, :3, 3], axis=0).max())
    if np.abs((moves - moves[0])[:, :3] / [1, 1, 1, size or 1]).max() < 1e-3:
        return None
    carried = np.array([skeleton.subtree(j).sum() for j in np.flatnonzero(weighted)])
    left, scales, right = np.linalg.svd(np.average(moves[:, :3, :3], axis=0, weights=carried))
    if np.linalg.det(left @ right) < 0 or scales[-1] < 1e-9:
        return None
    turn = _squared(left @ right)
    place = np.eye(4)
    place[:3, :3] = turn * np.median(np.abs(np.linalg.det(moves[:, :3, :3]))) ** (1 / 3)
    shift = np.average((rest - place @ bound)[weighted, :3, 3], axis=0, weights=carried**2)
    if not np.allclose(place, np.eye(4), atol=1e-2) or np.linalg.norm(shift) > 0.5 * size:
        place[:3, 3] = shift
    matrices: Array = place @ bound

    # Parts that were each modelled at the origin have binds that make no body.
    parents = skeleton.parents
    ours, theirs = (
        np.linalg.norm((m - m[parents])[:, :3, 3], axis=1) * (parents >= 0)
        for m in (matrices, rest)
    )
    fits = np.abs(ours - theirs) <= 0.2 * theirs + 0.01 * size
    linked = weighted & weighted[parents] & (parents >= 0)
    if linked.any() and fits[linked].mean() < 0.8:
        return None
    for joint in np.flatnonzero(~weighted & (parents >= 0)):
        above = matrices[parents[joint]]
        length = np.linalg.norm((matrices[joint] - above)[:3, 3])
        stray = abs(length - theirs[joint]) > 0.2 * theirs[joint] + 0.01 * size
        if stray and weighted[skeleton.lineage(joint)].any():
            matrices[joint] = above @ affine.inverse(rest[parents[joint]]) @ rest[joint]
    return matrices


def usual_matrices(skeleton: Skeleton, clips: Sequence[Clip]) -> Array:
    """[J, 4, 4] from each joint to model space, in the mean pose of the longest of `clips`."""
    clip = max(clips, key=lambda clip: clip.duration)
    poses = sample(skeleton, clip, np.linspace(0, clip.duration, 48))
    turns = poses.rotations.copy()
    carried = np.array([skeleton.subtree(joint).sum() for joint in range(len(skeleton))])
    for joint in np.flatnonzero(carried > 0.8 * carried.max()):
        # A take may go round in circles, and the mean of all headings is none.
        world = skeleton.model_rotations(replace(poses, rotations=turns))[:, joint]
        heading = quat.yaw(quat.multiply(world, quat.inverse(world[0])))
        above = quat.multiply(world, quat.inverse(turns[:, joint]))
        steady = quat.multiply(quat.from_yaw(-heading), world)
        turns[:, joint] = quat.multiply(quat.inverse(above), steady)
    mean = np.linalg.eigh(np.einsum("fja,fjb->jab", turns, turns))[1][..., -1]
    return skeleton.model_matrices(
        replace(skeleton.rest, translations=poses.translations[0], rotations=unit(mean))
    )


def _squared(turn: Array) -> Array:
    """The rotation `turn` [3, 3], or the one that only swaps axes, if that is near."""
    square = np.where(np.abs(turn) > 0.71, np.sign(turn), 0.0)
    if np.linalg.det(square) > 0.5 and quat.angle(quat.from_matrix(square.T @ turn)) < _POSING:
        return square
    return turn
