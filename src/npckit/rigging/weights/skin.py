"""Between a character's four influences a vertex, and a full table of weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.bind import total_loads
from npckit.core.character import Character
from npckit.core.mesh import Mesh
from npckit.core.topology import by_mesh
from npckit.core.weights import SET_WIDTH, tidy


def flexible(character: Character) -> list[Mesh]:
    """The meshes that take weights: not rigid props, unless there is nothing else."""
    return [mesh for mesh in character.meshes if not mesh.rigid] or list(character.meshes)


def weight_table(meshes: Sequence[Mesh], count: int) -> Array:
    """[V, count]: each joint's weight in each vertex of the joined `meshes`; 0 if unskinned."""
    table = np.zeros((sum(len(mesh.positions) for mesh in meshes), count), np.float32)
    for mesh, rows in zip(meshes, by_mesh(meshes, table), strict=True):
        if mesh.joints is not None and mesh.weights is not None:
            np.add.at(rows, (np.arange(len(rows))[:, None], mesh.joints), mesh.weights)
    return table


def carrying(character: Character) -> Array:
    """bool [J]: the joints that have weight in a flexible mesh."""
    return total_loads(flexible(character), len(character.skeleton)) > 0


def with_weights(character: Character, table: Array) -> Character:
    """`character` with its flexible meshes on the four heaviest joints of `table` [V, J]."""
    meshes, skeleton = flexible(character), character.skeleton
    heaviest = np.argsort(-table, axis=1, kind="stable")[:, :SET_WIDTH]
    joints, weights = tidy(heaviest, np.take_along_axis(table, heaviest, axis=1))
    parts = zip(meshes, by_mesh(meshes, joints), by_mesh(meshes, weights), strict=True)
    done = {mesh: replace(mesh, joints=j, weights=w, rigid=False) for mesh, j, w in parts}
    used = np.isin(np.arange(len(skeleton)), joints[weights > 0])
    return replace(
        character,
        skeleton=replace(skeleton, helpers=skeleton.helpers & ~used),
        meshes=tuple(done.get(mesh, mesh) for mesh in character.meshes),
    )
