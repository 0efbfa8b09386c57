"""Changing the shape of a skinned mesh, which keeps its weights and morphs."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from npckit.core import affine
from npckit.core.arrays import Array, unit
from npckit.core.mesh import Mesh, Morph, vertex_normals


def deformed(mesh: Mesh, matrices: Array) -> Mesh:
    """A skinned `mesh` with each joint's share of its vertices moved by `matrices` [J, 4, 4]."""
    assert mesh.joints is not None and mesh.weights is not None
    count = len(mesh.positions)
    starts = np.arange(0, mesh.joints.size + 1, mesh.joints.shape[1])
    shares = csr_array((mesh.weights.ravel(), mesh.joints.ravel(), starts), (count, len(matrices)))
    blended = (shares @ matrices.reshape(-1, 16)).reshape(-1, 4, 4)
    inverses = affine.inverse(matrices)[:, :3, :3].swapaxes(1, 2)
    for_normals = (shares @ inverses.reshape(-1, 9)).reshape(-1, 3, 3)

    def turned(by: Array, vectors: Array | None) -> Array | None:
        return None if vectors is None else _offsets(by, vectors)

    normals = None if mesh.normals is None else affine.directions(for_normals, mesh.normals)
    tangents = mesh.tangents
    if tangents is not None:
        tangents = np.hstack([unit(affine.directions(blended, tangents[:, :3])), tangents[:, 3:]])
    morphs = tuple(
        replace(
            morph,
            positions=_offsets(blended, morph.positions),
            normals=turned(for_normals, morph.normals),
            tangents=turned(blended, morph.tangents),
        )
        for morph in mesh.morphs
    )
    return replace(
        mesh,
        positions=affine.points(blended, mesh.positions),
        normals=None if normals is None else unit(normals),
        tangents=tangents,
        morphs=morphs,
    )


def _offsets(matrices: Array, offsets: Array) -> Array:
    """A morph's `offsets` [V, 3], each by its matrix. Most are zero, and are passed over."""
    x, y, z = offsets.T != 0
    rows = np.flatnonzero(x | y | z)
    if not len(rows):
        return offsets
    result = np.zeros_like(offsets)
    result[rows] = affine.directions(matrices[rows], offsets[rows])
    return result


def with_normals(mesh: Mesh) -> Mesh:
    """`mesh` with the flat shading that having no normals stands for."""
    if mesh.normals is not None:
        return mesh
    corners = mesh.triangles.ravel()
    triangles = np.arange(len(corners)).reshape(-1, 3)
    assert mesh.joints is not None and mesh.weights is not None
    return Mesh(
        mesh.name,
        mesh.positions[corners],
        triangles,
        normals=vertex_normals(mesh.positions[corners], triangles),
        uvs=tuple(uvs[corners] for uvs in mesh.uvs),
        colors=tuple(colors[corners] for colors in mesh.colors),
        joints=mesh.joints[corners],
        weights=mesh.weights[corners],
        morphs=tuple(Morph(m.name, m.positions[corners], weight=m.weight) for m in mesh.morphs),
        material=mesh.material,
    )
