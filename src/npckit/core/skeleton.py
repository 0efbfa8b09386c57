"""The joint hierarchy and its poses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from npckit.core import affine, quat
from npckit.core.arrays import Array, freeze, frozen
from npckit.core.errors import NpckitError, did_you_mean


@dataclass(frozen=True, eq=False)
class Pose:
    """Each joint's transform in its parent's space, for one frame [J, ...] or many [F, J, ...].

    `translations` [..., J, 3] in metres, `rotations` [..., J, 4], `scales` [..., J, 3]; float64.
    """

    translations: Array
    rotations: Array
    scales: Array

    def __post_init__(self) -> None:
        freeze(self, translations=np.float64, rotations=np.float64, scales=np.float64)

    def __getitem__(self, index: int | slice | Array | Sequence[int] | None) -> "Pose":
        """Index the first axis: the frames where there are any, else the joints."""
        pick = np.asarray(index) if isinstance(index, Sequence) else index
        return Pose(self.translations[pick], self.rotations[pick], self.scales[pick])


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Joints, parents before children. A static model has none.

    Attributes:
        names: [J], unique.
        parents: int32 [J], -1 for a root. There may be several roots.
        rest: the pose shown when no clip plays. It need not be the bind pose.
        inverse_binds: [J, 4, 4], from the space of the meshes' vertices to each joint's own.
        helpers: bool [J], true for a plain node of the hierarchy (an end marker, an animated
            prop) that is not a joint of a skin.
    """

    names: tuple[str, ...]
    parents: Array
    rest: Pose
    inverse_binds: Array
    helpers: Array

    def __post_init__(self) -> None:
        freeze(self, parents=np.int32, inverse_binds=np.float64, helpers=np.bool_)
        count = len(self.names)
        rest = self.rest
        shapes = (self.parents, rest.translations, rest.rotations, rest.scales, self.inverse_binds)
        expected = [(count,), (count, 3), (count, 4), (count, 3), (count, 4, 4)]
        if [array.shape for array in shapes] != expected or self.helpers.shape != (count,):
            raise NpckitError(f"a skeleton's arrays must each have one row for its {count} joints")
        if len(set(self.names)) != count:
            raise NpckitError("a skeleton's joint names must be unique")
        if np.any((self.parents < -1) | (self.parents >= np.arange(count))):
            raise NpckitError("a skeleton must list parents before their children")

    @classmethod
    def create(
        cls,
        names: Sequence[str] = (),
        parents: ArrayLike = (),
        translations: ArrayLike = (),
        *,
        rotations: ArrayLike = (0, 0, 0, 1),
        scales: ArrayLike = 1,
    ) -> "Skeleton":
        """A skeleton bound in its rest pose, from transforms in each parent's space."""
        count = len(names)
        rest = Pose(
            np.reshape(np.asarray(translations), (count, 3)),
            np.broadcast_to(np.asarray(rotations), (count, 4)),
            np.broadcast_to(np.asarray(scales), (count, 3)),
        )
        unbound = np.tile(np.eye(4), (count, 1, 1))
        skeleton = cls(tuple(names), np.asarray(parents), rest, unbound, np.zeros(count))
        return replace(skeleton, inverse_binds=affine.inverse(skeleton.rest_matrices))

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"Skeleton({len(self)} joints)"

    @cached_property
    def indices(self) -> Mapping[str, int]:
        """Each joint's index, by name."""
        return {name: index for index, name in enumerate(self.names)}

    def index(self, name: str) -> int:
        """The index of the joint `name`; an error with the nearest name if there is none."""
        if name not in self.indices:
            raise NpckitError(f'there is no joint "{name}"', hint=did_you_mean(name, self.names))
        return self.indices[name]

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        """The direct children of each joint."""
        found: list[list[int]] = [[] for _ in self.names]
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                found[parent].append(joint)
        return tuple(tuple(joints) for joints in found)

    def lineage(self, joint: int) -> list[int]:
        """The joints from a root down to `joint`, both included. Empty for -1."""
        chain = []
        while joint >= 0:
            chain.append(int(joint))
            joint = int(self.parents[joint])
        return chain[::-1]

    def subtree(self, joint: int) -> Array:
        """bool [J]: `joint` and all below it."""
        inside = np.zeros(len(self), dtype=bool)
        pending = [joint]
        while pending:
            current = pending.pop()
            inside[current] = True
            pending += self.children[current]
        return inside

    def subtrees(self, tops: Array) -> Array:
        """Internal: bool [J], the joints in `tops` (bool [J]) and all below them."""
        inside = tops.copy()
        for joint, parent in enumerate(self.parents):
            inside[joint] |= parent >= 0 and inside[parent]
        return inside

    def totals(self, values: Array) -> Array:
        """Internal: [J], each joint's entry of `values` [J] plus those of all below it.

        For bool values, that is whether any of them is true.
        """
        sums = values.copy()
        for joint, parent in reversed(list(enumerate(self.parents.tolist()))):
            if parent >= 0:
                sums[parent] += sums[joint]
        return sums

    def model_matrices(self, pose: Pose) -> Array:
        """Internal: [..., J, 4, 4] from each joint's space to model space, in `pose`."""
        matrices = affine.compose(pose.translations, pose.rotations, pose.scales)
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                matrices[..., joint, :, :] = (
                    matrices[..., parent, :, :] @ matrices[..., joint, :, :]
                )
        return matrices

    def pose_from(self, matrices: Array) -> Pose:
        """Internal: the pose [J, ...] whose `model_matrices` are `matrices` [J, 4, 4], less shear.

        Scales keep the signs that they have at rest, and values within rounding of rest are those.
        """
        rest = self.rest
        local = affine.inverse(np.concatenate([matrices, np.eye(4)[None]])[self.parents]) @ matrices
        scales = np.linalg.norm(local[:, :3, :3], axis=1) * np.where(rest.scales < 0, -1, 1)
        turns = quat.from_matrix(local[:, :3, :3] / np.where(scales, scales, 1)[:, None])
        noise = 1e-6 * np.abs(rest.translations).max(initial=0)
        moved = np.abs(local[:, :3, 3] - rest.translations).max(axis=1, keepdims=True) > noise
        return Pose(
            np.where(moved, local[:, :3, 3], rest.translations),
            np.where(quat.distance(turns, rest.rotations)[:, None] > 1e-6, turns, rest.rotations),
            np.where(np.abs(scales - rest.scales) > 1e-3, scales, rest.scales),
        )

    def model_rotations(self, pose: Pose) -> Array:
        """Internal: [..., J, 4], each joint's orientation in model space, ignoring scale."""
        turns = pose.rotations.copy()
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                turns[..., joint, :] = quat.multiply(turns[..., parent, :], turns[..., joint, :])
        return turns

    @cached_property
    def rest_locals(self) -> Array:
        """Internal: [J, 4, 4] from each joint's space to its parent's, at rest."""
        rest = self.rest
        return frozen(affine.compose(rest.translations, rest.rotations, rest.scales), np.float64)

    @cached_property
    def rest_matrices(self) -> Array:
        """[J, 4, 4]: from each joint's space to model space, at rest."""
        return frozen(self.model_matrices(self.rest), np.float64)

    @property
    def rest_positions(self) -> Array:
        """[J, 3]: the joints at rest, in model space."""
        return self.rest_matrices[:, :3, 3]

    def only(self, kept: Array) -> tuple["Skeleton", Array]:
        """Internal: the joints in `kept` (bool [J]), and each old one's new index [J + 1], or -1.

        A joint whose parent goes becomes a root. The extra last index lets -1 map to -1.
        """
        numbers = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        names = tuple(name for name, keep in zip(self.names, kept, strict=True) if keep)
        arrays = (self.inverse_binds[kept], self.helpers[kept])
        return Skeleton(names, numbers[self.parents[kept]], self.rest[kept], *arrays), numbers

    def with_joint(
        self, name: str, parent: int, local: Array, inverse_bind: Array, *, helper: bool = False
    ) -> "Skeleton":
        """Internal: this skeleton with one more joint, last. `local` [4, 4] is in its parent."""
        translation, rotation, scale = affine.decompose(local)
        rest = Pose(
            np.vstack([self.rest.translations, translation]),
            np.vstack([self.rest.rotations, rotation]),
            np.vstack([self.rest.scales, scale]),
        )
        return Skeleton(
            (*self.names, name),
            np.append(self.parents, parent),
            rest,
            np.concatenate([self.inverse_binds, inverse_bind[None]]),
            np.append(self.helpers, helper),
        )
