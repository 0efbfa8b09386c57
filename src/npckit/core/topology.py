"""How triangles hang together, once the vertices that UV seams and hard edges split are one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npckit.core.arrays import Array
from npckit.core.mesh import Mesh, face_vectors

# Of a model's largest extent: above float32's rounding, below any gap that was meant.
WELD = 1e-5


def join(meshes: Sequence[Mesh]) -> tuple[Array, Array]:
    """The positions (float64 [V, 3]) and triangles (int64 [T, 3]) of one or more meshes."""
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes)])
    return (
        np.concatenate([mesh.positions for mesh in meshes], dtype=np.float64),
        np.concatenate([m.triangles + s for m, s in zip(meshes, starts, strict=False)], dtype="i8"),
    )


def by_mesh(meshes: Sequence[Mesh], values: Array) -> list[Array]:
    """`values` [V, ...] for the joined vertices, as one array for each of the `meshes`."""
    return np.split(values, np.cumsum([len(mesh.positions) for mesh in meshes])[:-1])


def components(links: Array, count: int) -> Array:
    """int64 [count]: a label from 0 for each item, the same for those in one row of `links`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = links[:, :-1].ravel(), links[:, 1:].ravel()
    graph = coo_array((np.ones(len(ends[0])), ends), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def weld(positions: Array, distance: float) -> Array:
    """int64 [V]: a number from 0 for each of `positions` [V, 3], shared within `distance`."""
    from scipy.spatial import KDTree

    firsts, numbers = _distinct_rows(positions)
    pairs = KDTree(positions[firsts]).query_pairs(distance, output_type="ndarray")
    return components(pairs, len(firsts))[numbers]


def _distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The index and inverse of `np.unique(rows, axis=0)`, which takes several times as long."""
    order = np.lexsort(rows.T[::-1])
    begins = np.ones(len(rows), dtype=bool)
    begins[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    numbers = np.empty(len(rows), np.int64)
    numbers[order] = np.cumsum(begins) - 1
    return order[begins], numbers


def triangle_areas(positions: Array, triangles: Array) -> Array:
    """[T]: the area of each triangle."""
    areas: Array = np.linalg.norm(face_vectors(positions, triangles), axis=1) / 2
    return areas


@dataclass(frozen=True, eq=False)
class Topology:
    """Meshes as one welded surface, without collapsed or repeated triangles or unused vertices.

    Attributes:
        positions: float64 [W, 3].
        triangles: int64 [F, 3].
        vertices: int64 [V], the welded vertex that each vertex of the joined meshes became. One
            that no triangle uses has the nearest.
        faces: int64 [F], each triangle's index in the joined meshes.
    """

    positions: Array
    triangles: Array
    vertices: Array
    faces: Array

    @classmethod
    def of(cls, meshes: Sequence[Mesh]) -> "Topology":
        """Of one or more `meshes`, as they are bound. With no surface at all, W and F are 0."""
        from scipy.spatial import KDTree

        positions, triangles = join(meshes)
        numbers = weld(positions, WELD * np.ptp(positions[triangles], axis=(0, 1)).max())
        corners = np.sort(numbers[triangles], axis=1)
        faces = np.sort(_distinct_rows(corners)[0])
        faces = faces[np.diff(corners[faces], axis=1).all(axis=1)]
        used, welded = np.unique(numbers[triangles[faces]], return_inverse=True)
        points = positions[np.unique(numbers, return_index=True)[1][used]]
        renumbered = np.full(numbers.max() + 1, -1)
        renumbered[used] = np.arange(len(used))
        vertices = renumbered[numbers]
        if len(points) and (loose := vertices < 0).any():
            vertices[loose] = KDTree(points).query(positions[loose])[1]
        return cls(points, welded.reshape(-1, 3), vertices, faces)

    @cached_property
    def areas(self) -> Array:
        """[F]: the area of each triangle."""
        return triangle_areas(self.positions, self.triangles)

    @cached_property
    def islands(self) -> Array:
        """int64 [W]: each vertex's connected piece. Piece 0 has the most area, and so on down."""
        labels = components(self.triangles, len(self.positions))
        order = np.argsort(-np.bincount(labels[self.triangles[:, 0]], self.areas), kind="stable")
        ranked: Array = np.argsort(order)[labels]
        return ranked

    @cached_property
    def edges(self) -> Array:
        """int64 [E, 2]: each edge once, with its lower vertex first."""
        ends = np.sort(self.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
        count = len(self.positions)
        return np.column_stack(np.divmod(np.unique(ends[:, 0] * count + ends[:, 1]), count))
