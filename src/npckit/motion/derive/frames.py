"""Blending and posing whole frames along the rig's anatomy, whatever the file's hierarchy is."""

from collections.abc import Iterable, Sequence

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.kernels.skinning import premultiply
from npckit.core.rig import Rig
from npckit.core.skeleton import Pose
from npckit.core.surface import Surface

# Scales that differ by less along the three axes are even.
_EVEN = 1e-3


def attached(rig: Rig, poses: Pose) -> Pose:
    """Express `poses` [F, J, ...] with each detached joint in the one that it grows from."""
    loose = np.flatnonzero(rig.parents != rig.skeleton.parents)
    if not len(loose):
        return poses
    matrices = rig.skeleton.model_matrices(poses)
    local = affine.inverse(matrices[:, rig.parents[loose]]) @ matrices[:, loose]
    arrays = [array.copy() for array in vars(poses).values()]
    for array, values in zip(arrays, affine.decompose(local), strict=True):
        array[:, loose] = values
    return Pose(*arrays)


def mean_pose(poses: Pose) -> Pose:
    """Average `poses` [F, J, ...] into one frame [1, J, ...]."""
    arrays = poses.translations, quat.continuous(poses.rotations), poses.scales
    places, turns, scales = (array.mean(axis=0, keepdims=True) for array in arrays)
    return Pose(places, unit(turns), scales)


def layered(base: Pose, start: Pose, end: Pose, weights: Array | float) -> Pose:
    """Add to `base` so much of the change from `start` to `end`. `weights` broadcast to [F, J]."""
    amounts = np.asarray(weights)[..., None]
    change = quat.to_rotvec(quat.multiply(quat.inverse(start.rotations), end.rotations))
    return Pose(
        base.translations + (end.translations - start.translations) * amounts,
        quat.multiply(base.rotations, quat.from_rotvec(change * amounts)),
        base.scales + (end.scales - start.scales) * amounts,
    )


def closed(poses: Pose) -> Pose:
    """Spread over `poses` [F, J, ...] whatever keeps the last from being the first."""
    return layered(poses, poses[-1:], poses[:1], np.linspace(0, 1, len(poses.scales))[:, None])


def about(pivot: Array, turn: Array, to: Array | None = None) -> Array:
    """Make moves [F, 4, 4] that `turn` [F, 4] about `pivot` [F, 3], and take that `to` a place."""
    moves = affine.compose(0 * pivot, turn)
    moves[..., :3, 3] = (pivot if to is None else to) - affine.directions(moves, pivot)
    return moves


class Frames:
    """`attached` poses [F, J, ...] of `body`, which are then posed further.

    Attributes:
        matrices: [F, J, 4, 4], from each joint's space to body space.
        edited: bool [J], the joints that are no longer as the poses had them in their parents.
    """

    def __init__(self, body: Body, poses: Pose) -> None:
        self.body, self._poses, rig = body, poses, body.rig
        self.edited = rig.parents != rig.skeleton.parents
        matrices = affine.compose(poses.translations, poses.rotations, poses.scales)
        for joint in sorted(range(len(rig.parents)), key=lambda j: len(rig.lineage(j))):
            above = rig.frame if rig.parents[joint] < 0 else matrices[:, rig.parents[joint]]
            matrices[:, joint] = above @ matrices[:, joint]
        self.matrices = matrices
        # A turn below an uneven scale needs a shear, which keys cannot hold.
        self._shears = np.ptp(np.abs(poses.scales), axis=-1).max() > _EVEN

    def place(self, joint: int) -> Array:
        """Return where `joint` is: [F, 3]."""
        return self.matrices[:, joint, :3, 3].copy()

    def carried(self, joint: int, point: Array) -> Array:
        """Return where [F, 3] `joint` has taken a `point` [3] of the body in its own pose."""
        own = affine.points(affine.inverse(self.body.matrices[joint]), point)
        return affine.points(self.matrices[:, joint], own)

    def turn(self, joint: int) -> Array:
        """Return how `joint` is turned [F, 4] from the body's own pose."""
        now, then = self.matrices[:, joint, :3, :3], self.body.matrices[joint, :3, :3]
        return quat.from_matrix(unit(now.swapaxes(1, 2)).swapaxes(1, 2) @ unit(then.T))

    def skin(self, surface: Surface) -> Array:
        """Skin `surface`: [F, V, 3]."""
        if self._shears:
            return np.asarray(surface.posed(self.poses()) @ self.body.rig.frame[:3, :3].T)
        return surface.skinned(self.matrices @ self.body.skeleton.inverse_binds)

    def move(self, tops: Sequence[int], moves: Array) -> None:
        """Apply `moves` [F, 4, 4] to `tops` and all that grows from them."""
        joints = np.flatnonzero(landmarks.subtree(self.body.rig, *tops))
        each = np.broadcast_to(moves, (len(self.matrices), 4, 4)).copy()
        premultiply(each, joints, self.matrices)
        self.edit(tops)

    def bend(self, joints: Sequence[int], rotvecs: Array) -> None:
        """Divide a turn by `rotvecs` [F, 3] evenly among a line of `joints`."""
        for joint in joints:
            self.move([joint], about(self.place(joint), quat.from_rotvec(rotvecs / len(joints))))

    def edit(self, joints: Iterable[int]) -> None:
        """Record that the `matrices` of `joints` no longer follow from their parents'."""
        self.edited[list(joints)] = True

    def poses(self) -> Pose:
        """Return the frames [F, J, ...] as the skeleton takes them."""
        skeleton, joints = self.body.skeleton, np.flatnonzero(self.edited)
        above = self.matrices[:, skeleton.parents[joints]]
        above[:, skeleton.parents[joints] < 0] = self.body.rig.frame
        local = affine.inverse(above) @ self.matrices[:, joints]
        signs = np.where(skeleton.rest.scales[joints] < 0, -1, 1)
        scales = np.linalg.norm(local[..., :3, :3], axis=-2) * signs
        turns = quat.from_matrix(local[..., :3, :3] / np.where(scales, scales, 1)[..., None, :])
        loose = (self.body.rig.parents != skeleton.parents)[joints, None]
        scales = np.where(loose, scales, self._poses.scales[:, joints])
        arrays = [array.copy() for array in vars(self._poses).values()]
        for array, values in zip(arrays, (local[..., :3, 3], turns, scales), strict=True):
            array[:, joints] = values
        return Pose(*arrays)
