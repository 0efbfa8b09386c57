"""Converting between a few influences for each vertex, and a dense table of skin weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.bind import total_loads
from npckit.core.character import Character
from npckit.core.mesh import Mesh
from npckit.core.topology import by_mesh
from npckit.core.weights import SET_WIDTH, tidy


def deformable_meshes(character: Character) -> list[Mesh]:
    """Select the meshes that take weights: not rigid props, unless there is nothing else."""
    return [mesh for mesh in character.meshes if not mesh.rigid] or list(character.meshes)


def weight_table(meshes: Sequence[Mesh], count: int) -> Array:
    """Expand the weights of the joined `meshes` to a dense table [V, count]; 0 if unskinned."""
    table = np.zeros((sum(len(mesh.positions) for mesh in meshes), count), np.float32)
    for mesh, rows in zip(meshes, by_mesh(meshes, table), strict=True):
        if mesh.joints is not None and mesh.weights is not None:
            np.add.at(rows, (np.arange(len(rows))[:, None], mesh.joints), mesh.weights)
    return table


def max_influences(meshes: Sequence[Mesh]) -> int:
    """Return the most joints that `meshes` have room for in a vertex: four, or eight."""
    return max([SET_WIDTH, *(mesh.joints.shape[1] for mesh in meshes if mesh.joints is not None)])


def weighted_joints(character: Character) -> Array:
    """Mark, bool [J], the joints that have weight in a deformable mesh."""
    return total_loads(deformable_meshes(character), len(character.skeleton)) > 0


def with_weights(character: Character, table: Array, most: int) -> Character:
    """Weight the flexible meshes of `character` to the `most` heaviest joints of `table` [V, J]."""
    return with_influences(character, *heaviest(table, most))


def heaviest(table: Array, most: int) -> tuple[Array, Array]:
    """Select the `most` heaviest joints of `table` [V, J], and their weights: both [V, most]."""
    joints = np.argsort(-table, axis=1, kind="stable")[:, :most].copy()
    return joints, np.take_along_axis(table, joints, axis=1)


def with_influences(character: Character, joints: Array, weights: Array) -> Character:
    """Give the joined flexible meshes of `character` these `joints` and `weights` [V, K]."""
    meshes, skeleton = deformable_meshes(character), character.skeleton
    done, used = {}, np.zeros(len(skeleton), dtype=bool)
    for mesh, *skin in zip(meshes, by_mesh(meshes, joints), by_mesh(meshes, weights), strict=True):
        own_joints, own_weights = tidy(*skin)
        done[mesh] = replace(mesh, joints=own_joints, weights=own_weights, rigid=False)
        used[own_joints[own_weights > 0]] = True
    return replace(
        character,
        skeleton=replace(skeleton, helpers=skeleton.helpers & ~used),
        meshes=tuple(done.get(mesh, mesh) for mesh in character.meshes),
    )
