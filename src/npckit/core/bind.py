"""Bringing meshes that were bound in different spaces and poses onto one skeleton."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from npckit.core import affine
from npckit.core.arrays import Array, unit
from npckit.core.mesh import Mesh
from npckit.core.names import unique
from npckit.core.skeleton import Skeleton


def joint_loads(mesh: Mesh, count: int) -> Array:
    """[count]: the sum of the weights that `mesh` gives to each joint."""
    if mesh.joints is None or mesh.weights is None:
        return np.zeros(count)
    return np.bincount(mesh.joints.ravel(), mesh.weights.ravel(), minlength=count)


def total_loads(meshes: Iterable[Mesh], count: int) -> Array:
    """[count]: `joint_loads` over all `meshes`."""
    return sum((joint_loads(mesh, count) for mesh in meshes), np.zeros(count))


class Binder:
    """Collects meshes on a skeleton that has one inverse bind for each joint.

    A mesh whose binds differ from the skeleton's by one matrix is moved by that matrix. Where they
    differ joint by joint (it was bound in another pose), no such move is exact, so the joint gets a
    child in the same place, `<joint>_bind`, that holds the other bind.
    """

    def __init__(self, skeleton: Skeleton, *, bound: bool, tolerance: float = 1e-5) -> None:
        """`bound`: meshes use the skeleton's binds already. `tolerance`: of a mesh's reach."""
        self.skeleton = skeleton
        self._tolerance = tolerance
        self._known = set(range(len(skeleton)) if bound else ())
        self._in_use = set(self._known)
        self._variants: dict[int, list[int]] = {}

    def add(
        self, mesh: Mesh, joints: Array, inverse_binds: Array, *, to_model: Callable[[], Array]
    ) -> Mesh:
        """`mesh` on the skeleton, deforming as before.

        Its joint indices point into `joints` [B] (the skeleton's, or -1 where it has no weight) and
        `inverse_binds` [B, 4, 4]. If no earlier mesh shares a joint with it, `to_model()` gives the
        matrix from its vertices to model space.
        """
        loads = joint_loads(mesh, len(joints))
        shared = [slot for slot in np.argsort(-loads, kind="stable") if joints[slot] in self._known]
        if shared:
            ours = self.skeleton.inverse_binds[joints[shared[0]]]
            move = affine.inverse(ours) @ inverse_binds[shared[0]]
        else:
            move = to_model()
        if np.allclose(move, np.eye(4), atol=1e-6) or abs(np.linalg.det(move)) < 1e-30:
            move = np.eye(4)
        # The skin still puts each vertex where it did, so the winding must not change.
        mesh = replace(mesh.transformed(move), triangles=mesh.triangles)
        wanted = inverse_binds @ np.linalg.inv(move)
        reach = float(np.abs(mesh.positions).max()) or 1.0
        numbers = np.array(joints)
        binds = self.skeleton.inverse_binds.copy()
        others = []
        for slot, joint in enumerate(joints.tolist()):
            if joint < 0 or (joint in self._known and not loads[slot]):
                continue
            if joint not in self._known or not self._same(binds[joint], wanted[slot], reach):
                if joint in self._in_use:
                    others.append(slot)
                    continue
                binds[joint] = wanted[slot]
            self._known.add(joint)
            if loads[slot]:
                self._in_use.add(joint)
        self.skeleton = replace(self.skeleton, inverse_binds=binds)
        for slot in others:
            numbers[slot] = self._variant(int(joints[slot]), wanted[slot], reach)
        return mesh.renumbered(numbers)

    def finish(self) -> Skeleton:
        """The skeleton, with each joint that no mesh named bound at rest against its parent."""
        skeleton = self.skeleton
        binds = skeleton.inverse_binds.copy()
        to_joint = affine.inverse(skeleton.rest_locals)
        for joint, parent in enumerate(skeleton.parents):
            if joint not in self._known:
                binds[joint] = to_joint[joint] @ (binds[parent] if parent >= 0 else np.eye(4))
        return replace(skeleton, inverse_binds=binds)

    def _same(self, a: Array, b: Array, reach: float) -> bool:
        apart = np.abs(a - b)[:3] @ [reach, reach, reach, 1]
        return bool(apart.max() <= self._tolerance * reach * np.abs(a[:3, :3]).sum(axis=1).max())

    def _variant(self, joint: int, inverse_bind: Array, reach: float) -> int:
        variants = self._variants.setdefault(joint, [])
        for variant in variants:
            if self._same(self.skeleton.inverse_binds[variant], inverse_bind, reach):
                return variant
        names = self.skeleton.names
        (name,) = unique([f"{names[joint]}_bind"], taken=names)
        self.skeleton = self.skeleton.with_joint(name, joint, np.eye(4), inverse_bind)
        variants.append(len(names))
        self._known.add(len(names))
        return len(names)


def at_rest(mesh: Mesh, skeleton: Skeleton) -> Mesh:
    """`mesh` as the rest pose shows it, with no joints or morphs left."""
    positions = mesh.positions + sum(morph.positions * morph.weight for morph in mesh.morphs)
    plain = replace(mesh, positions=positions, joints=None, weights=None, rigid=False, morphs=())
    if mesh.joints is None or mesh.weights is None:
        return plain
    skinning = skeleton.rest_matrices @ skeleton.inverse_binds
    if mesh.rigid:
        return plain.transformed(skinning[mesh.joints[0, 0]])
    blended = np.einsum("vk,vkij->vij", mesh.weights, skinning[mesh.joints])
    tangents = mesh.tangents
    if tangents is not None:
        tangents = np.hstack([unit(affine.directions(blended, tangents[:, :3])), tangents[:, 3:]])
    return replace(
        plain,
        positions=affine.points(blended, positions),
        normals=None if mesh.normals is None else affine.normals(blended, mesh.normals),
        tangents=tangents,
    )
