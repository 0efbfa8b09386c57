"""Between a character's four influences a vertex, and a full table of weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.mesh import Mesh
from npckit.core.topology import by_mesh
from npckit.core.weights import MAX_INFLUENCES, tidy


def weight_table(meshes: Sequence[Mesh], count: int) -> Array:
    """[V, count]: each joint's weight in each vertex of the joined `meshes`; 0 if unskinned."""
    table = np.zeros((sum(len(mesh.positions) for mesh in meshes), count), np.float32)
    for mesh, rows in zip(meshes, by_mesh(meshes, table), strict=True):
        if mesh.joints is not None and mesh.weights is not None:
            np.add.at(rows, (np.arange(len(rows))[:, None], mesh.joints), mesh.weights)
    return table


def skinned(meshes: Sequence[Mesh], table: Array) -> tuple[Mesh, ...]:
    """`meshes` weighted to the four heaviest joints in each row of `table` [V, J]."""
    heaviest = np.argsort(-table, axis=1, kind="stable")[:, :MAX_INFLUENCES]
    influences = tidy(heaviest, np.take_along_axis(table, heaviest, axis=1))
    joints, weights = (by_mesh(meshes, array) for array in influences)
    return tuple(
        replace(mesh, joints=j, weights=w, rigid=False)
        for mesh, j, w in zip(meshes, joints, weights, strict=True)
    )
