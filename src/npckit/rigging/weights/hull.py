"""A welded surface that faces outwards, and what it can be asked: inside, in sight, nearest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.mesh import Mesh, vertex_normals
from npckit.core.topology import Topology

# Added to every edge, so that slivers have finite cotangents (Sharp and Crane, "A Laplacian for
# Nonmanifold Triangle Meshes").
_MOLLIFY = 1e-5
# Volume over area^1.5 below which an island is inside out. A sphere has 0.094, a flat sheet 0.
_HOLLOW = -0.005


@dataclass(frozen=True, eq=False)
class Hull:
    """The surface of some meshes, with lengths in units of `size`.

    Attributes:
        points: [W, 3], the topology's positions over `size`.
        triangles: int64 [F, 3], the topology's, turned to face outwards.
        size: the height in metres, or a fifth of the length of something flatter than that.
    """

    topology: Topology
    points: Array
    triangles: Array
    size: float

    @classmethod
    def of(cls, meshes: Sequence[Mesh]) -> "Hull":
        """Of `meshes` as they are bound."""
        topology = Topology.of(meshes) if meshes else None
        if topology is None or not topology.areas.any():
            raise NpckitError("it has no surface to weight", hint="give a model with a mesh")
        extent = np.ptp(topology.positions, axis=0)
        size = float(max(extent[1], extent.max() / 5))
        points = topology.positions / size
        return cls(topology, points, _outwards(points, topology.triangles), size)

    @property
    def islands(self) -> Array:
        """int [W]: each vertex's island, from 0 for the largest."""
        return self.topology.islands

    @cached_property
    def pieces(self) -> list[Array]:
        """The indices of each island's triangles."""
        labels = self.islands[self.triangles[:, 0]]
        return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])

    @cached_property
    def boxes(self) -> Array:
        """[I, 2, 3]: the low and the high corner of each island."""
        corners = (self.points[self.triangles[piece].ravel()] for piece in self.pieces)
        return np.array([(each.min(axis=0), each.max(axis=0)) for each in corners])

    @cached_property
    def normals(self) -> Array:
        """[W, 3], of length 1."""
        return vertex_normals(self.points, self.triangles)

    @cached_property
    def areas(self) -> Array:
        """[W]: each vertex's third of its triangles. Never 0."""
        thirds = np.repeat(self.topology.areas / self.size**2 / 3, 3)
        return np.bincount(self.triangles.ravel(), thirds) + _MOLLIFY**2

    @cached_property
    def laplacian(self) -> Any:
        """Sparse [W, W]: the cotangent Laplacian, with a positive diagonal."""
        import igl

        lengths = igl.edge_lengths(self.points, self.triangles) + _MOLLIFY
        return -igl.cotmatrix_intrinsic(lengths, self.triangles)

    def windings(self, places: Array) -> Array:
        """[I, N]: about 1 where an island encloses one of `places` [N, 3], and 0 where not."""
        import igl

        result = np.zeros((len(self.pieces), len(places)))
        for row, piece, (low, high) in zip(result, self.pieces, self.boxes, strict=True):
            boxed = np.all((places >= low) & (places <= high), axis=1)
            if boxed.any():
                used, corners = np.unique(self.triangles[piece], return_inverse=True)
                row[boxed] = igl.fast_winding_number(
                    self.points[used], corners.reshape(-1, 3), places[boxed]
                )
        return result

    def hidden(self, vertices: Array, targets: Array) -> Array:
        """bool [N]: the way from each of `vertices` [N] to `targets` [N, 3] enters a surface."""
        starts = self.points[vertices]
        ways = targets - starts
        # The ray starts a little along, clear of the vertex's own triangles.
        faces, along, _ = self._tree.intersect_ray_first(
            self.points, self.triangles, starts + 1e-3 * ways, ways
        )
        a, b, c = np.moveaxis(self.points[self.triangles[faces]], 1, 0)
        entering = np.sum(np.cross(b - a, c - a) * ways, axis=1) < 0
        blocked: Array = (faces >= 0) & (along < 1) & entering
        return blocked

    def nearest(self, places: Array, among: Array | None = None) -> tuple[Array, Array, Array]:
        """The surface point nearest each of `places` [N, 3], on all triangles or those `among`.

        Returns its distance [N], its triangle's vertices [N, 3] and their shares in it [N, 3].
        """
        import igl

        triangles = self.triangles if among is None else self.triangles[among]
        squares, faces, found = igl.point_mesh_squared_distance(places, self.points, triangles)
        corners = triangles[faces]
        a, b, c = np.moveaxis(self.points[corners], 1, 0)
        shares = np.clip(np.nan_to_num(igl.barycentric_coordinates(found, a, b, c)), 0, 1) + 1e-12
        return np.sqrt(squares), corners, shares / shares.sum(axis=1, keepdims=True)

    @cached_property
    def _tree(self) -> Any:
        import igl

        tree = igl.AABB()
        tree.init(self.points, self.triangles)
        return tree


def _outwards(points: Array, triangles: Array) -> Array:
    """`triangles`, each turned as most of its patch is, unless that leaves the patch hollow."""
    import igl

    agreeing, patches = igl.bfs_orient(triangles)
    patches = patches.ravel()

    def normals(corners: Array) -> Array:
        a, b, c = np.moveaxis(points[corners], 1, 0)
        return np.cross(b - a, c - a) / 2

    theirs = normals(agreeing)
    areas = np.linalg.norm(theirs, axis=1) + _MOLLIFY**2
    votes = np.bincount(patches, areas * np.sign(np.sum(theirs * normals(triangles), axis=1)))
    middles, totals = points[agreeing].mean(axis=1), np.bincount(patches, areas)
    centres = np.column_stack([np.bincount(patches, areas * x) / totals for x in middles.T])
    volumes = np.bincount(patches, np.sum((middles - centres[patches]) * theirs, axis=1)) / 3
    signs = np.where(votes < 0, -1, 1)
    signs = np.where(signs * volumes < _HOLLOW * totals**1.5, -signs, signs)
    return np.where(signs[patches, None] < 0, agreeing[:, ::-1], agreeing)
