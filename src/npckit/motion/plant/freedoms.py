"""What the solve may change: which joints turn or move, and what that does to a pose."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from npckit.anatomy.heading import wrapped
from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.rig import Leg
from npckit.core.skeleton import Pose, Skeleton
from npckit.motion.plant.kernels import fill_matrices

# Joints of a spine, tail or arm that may bend. More add cost, and little reach.
_MOST_IN_A_LINE = 3


@dataclass(frozen=True, eq=False)
class Posed:
    """F corrected poses, with what the derivatives need, in model space.

    Attributes:
        matrices: [F, J + 1, 4, 4] of each joint; the last is the identity.
        pivots: [F, G, 3], where each freedom's joint is.
        axes: [F, G, 3, 3]: for each of a freedom's three numbers, the turn or move that it makes.
    """

    poses: Pose
    matrices: Array
    pivots: Array
    axes: Array


@dataclass(frozen=True, eq=False)
class Freedoms:
    """G groups of three unknowns: a turn of `joints[g]` in its own space or, if `moves[g]`, a move.

    Moves are in the parent's space, in units of `length`, the legs' length in metres. Where there
    are `frames` [F, moves, 3, 3], those take them there from axes that turn with the body.
    """

    skeleton: Skeleton
    body: int
    joints: Array
    moves: Array
    length: float
    frames: Array | None = None

    @classmethod
    def of(
        cls, skeleton: Skeleton, legs: Sequence[Leg], soles: Iterable[int], low: Iterable[int]
    ) -> "Freedoms":
        """Body and legs, the joints of the `soles`, and the limbs that lead to the `low` joints."""
        tops = [leg.hip if leg.collar is None else leg.collar for leg in legs]
        lines = [skeleton.lineage(top)[:-1] for top in tops]
        shared = [joints[0] for joints in zip(*lines, strict=False) if len(set(joints)) == 1]
        body = shared[-1] if shared else -1
        turns = {*shared[-1:], *tops, *soles}
        moves = set(shared[-1:] or [skeleton.lineage(top)[0] for top in tops])
        for leg, line in zip(legs, lines, strict=True):
            turns.update((*leg.bones, leg.foot), _spread(line[len(shared) :], 1))
            if leg.detached:
                moves.add(leg.foot)
            if leg.knee is None:
                moves.add(leg.hip)  # a leg that cannot fold must slide into the body
        leading = {joint for each in turns for joint in skeleton.lineage(each)}
        low_lines = [skeleton.lineage(joint) for joint in low]
        for line in low_lines:
            if not any(line[-1] in other[:-1] for other in low_lines):
                turns.update(_spread([j for j in line if j not in leading], _MOST_IN_A_LINE))
        hips = skeleton.rest_positions[[leg.hip for leg in legs]]
        feet = skeleton.rest_positions[[leg.foot for leg in legs]]
        length = max(hips[:, 1].mean(), np.linalg.norm(hips - feet, axis=1).mean(), 1e-6)
        groups = sorted([(joint, False) for joint in turns] + [(joint, True) for joint in moves])
        joints, kinds = (np.array(column) for column in zip(*groups, strict=True))
        return cls(skeleton, body, joints, kinds, float(length))

    def turning(self, poses: Pose, turn: float) -> "Freedoms":
        """Let the moves turn evenly with a body that turns by `turn` radians through `poses`.

        The same correction at both ends then leaves them the same pose.
        """
        parents = self.skeleton.parents[self.joints[self.moves]]
        matrices = self.skeleton.model_matrices(poses)[..., :3, :3]
        above = np.where((parents >= 0)[:, None, None], matrices[:, parents], np.eye(3))
        own = quat.yaw(quat.from_matrix(above[-1] @ np.linalg.pinv(above[0])))
        lacking = np.linspace(0, 1, len(above))[:, None] * wrapped(turn - own)
        frames = np.linalg.pinv(above) @ quat.to_matrix(quat.from_yaw(lacking)) @ above
        return replace(self, frames=frames)

    def __len__(self) -> int:
        return len(self.joints)

    def turn_of(self, joint: int) -> int:
        """The group that turns `joint`."""
        return int(np.flatnonzero((self.joints == joint) & ~self.moves)[0])

    @cached_property
    def carries(self) -> Array:
        """bool [J + 1, G]: whether a group takes a joint along. None takes the last."""
        below = np.stack([self.skeleton.subtree(joint) for joint in self.joints], axis=1)
        return np.vstack([below, np.zeros(len(self), dtype=bool)])

    def apply(self, source: Pose, corrections: Array) -> Posed:
        """`source` [F, J, ...] with `corrections` [F, G, 3]."""
        turned, moved = self.joints[~self.moves], self.joints[self.moves]
        rotvecs = corrections[:, ~self.moves]
        translations, rotations = source.translations.copy(), source.rotations.copy()
        rotations[:, turned] = quat.multiply(rotations[:, turned], quat.from_rotvec(rotvecs))
        shifts = np.eye(3) * self.length if self.frames is None else self.frames * self.length
        translations[:, moved] += (shifts @ corrections[:, self.moves, :, None])[..., 0]
        poses = Pose(translations, rotations, source.scales)
        matrices = np.tile(np.eye(4), (len(corrections), len(self.skeleton) + 1, 1, 1))
        local = (poses.translations, poses.rotations, poses.scales)
        fill_matrices(self.skeleton.parents, *local, matrices)

        axes = np.empty((*corrections.shape, 3))
        frames = matrices[:, turned, :3, :3]
        lengths = np.sqrt(np.einsum("fgik,fgik->fgk", frames, frames))
        normals = np.cross(frames[..., 0], frames[..., 1])
        mirrors = np.sign(np.einsum("fgi,fgi->fg", normals, frames[..., 2]))[..., None]
        frames = frames * (mirrors / np.maximum(lengths, 1e-12))[..., None, :]
        # The right Jacobian of the exponential is, to third order, half the turn undone.
        axes[:, ~self.moves] = frames @ quat.to_matrix(quat.from_rotvec(-rotvecs / 2))
        axes[:, self.moves] = matrices[:, self.skeleton.parents[moved], :3, :3] @ shifts
        pivots = np.ascontiguousarray(matrices[..., :3, 3][:, self.joints])
        return Posed(poses, matrices, pivots, np.ascontiguousarray(axes.swapaxes(-1, -2)))


def _spread(line: Sequence[int], most: int) -> list[int]:
    """Up to `most` joints of `line`, evenly from its start."""
    return list(line[:: max(1, -(-len(line) // most))])
