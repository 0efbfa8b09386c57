"""Merging and shading the vertices of a mesh."""

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.mesh import Mesh, vertex_normals


def merged(mesh: Mesh) -> Mesh:
    """`mesh` with the vertices that are alike in every way taken once."""
    arrays = [mesh.positions, mesh.normals, mesh.tangents, mesh.joints, mesh.weights]
    arrays += [*mesh.uvs, *mesh.colors, *(morph.positions for morph in mesh.morphs)]
    table = np.hstack([array for array in arrays if array is not None])
    _, rows, numbers = np.unique(table, axis=0, return_index=True, return_inverse=True)
    return mesh.gathered(rows, numbers.ravel()[mesh.triangles])


def smooth_normals(positions: Array, triangles: Array) -> Array:
    """Unit normals [V, 3] that are the same for all vertices in one place."""
    places, numbers = np.unique(positions, axis=0, return_inverse=True)
    normals: Array = vertex_normals(places, numbers.ravel()[triangles])[numbers.ravel()]
    return normals


def tangents_of(positions: Array, triangles: Array, normals: Array, uvs: Array) -> Array:
    """glTF's tangents [V, 4]: along rising u, with `cross(normal, xyz) * w` up the image.

    Up the image is falling v, since glTF counts v from the top.
    """
    edges = positions[triangles[:, 1:]].astype(np.float64) - positions[triangles[:, :1]]
    (u1, v1), (u2, v2) = np.moveaxis(uvs[triangles[:, 1:]] - uvs[triangles[:, :1]], 0, -1)
    side = np.sign(u1 * v2 - u2 * v1)[:, None]
    right, up = np.zeros((2, len(positions), 3))
    for sums, (by_first, by_second) in ((right, (v2, -v1)), (up, (u2, -u1))):
        along = side * (edges[:, 0] * by_first[:, None] + edges[:, 1] * by_second[:, None])
        np.add.at(sums, triangles, unit(along)[:, None])
    right = across(normals, right)
    handedness = np.where(np.sum(np.cross(normals, right) * up, axis=1) < 0, -1.0, 1.0)
    return np.column_stack([right, handedness])


def across(normals: Array, vectors: Array) -> Array:
    """`vectors` [N, 3] made unit and square to the unit `normals`; any such, where they are not."""
    flat = vectors - normals * np.sum(vectors * normals, axis=1, keepdims=True)
    if (lost := ~(np.sum(flat * flat, axis=1) > 1e-12)).any():
        flat[lost] = np.cross(normals[lost], np.eye(3)[np.abs(normals[lost]).argmin(axis=1)])
    return unit(flat)
