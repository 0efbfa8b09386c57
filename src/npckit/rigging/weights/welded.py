"""A welded, outward-facing mesh, with containment, visibility and closest-point queries.

Containment is by Barill and others, "Fast Winding Numbers for Soups and Clouds" (2018). The
Laplacian is mollified as in Sharp and Crane, "A Laplacian for Nonmanifold Triangle Meshes" (2020).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.mesh import Mesh, face_vectors
from npckit.core.topology import Topology

# Added to every edge, so that slivers have finite cotangents.
_MOLLIFY = 1e-5
# Volume over area^1.5 below which an island is inside out. A sphere has 0.094, a flat sheet 0.
_HOLLOW = -0.005
# Layers that a ray is followed through.
_MOST_CROSSINGS = 6


@dataclass(frozen=True, eq=False)
class WeldedMesh:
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
    def of(cls, meshes: Sequence[Mesh]) -> "WeldedMesh":
        """Weld `meshes` as they are bound, and orient them outwards."""
        return cls.on(welded_topology(meshes))

    @classmethod
    def on(cls, topology: Topology) -> "WeldedMesh":
        """Orient a `topology` that has some area outwards."""
        extent = np.ptp(topology.positions, axis=0)
        size = float(max(extent[1], extent.max() / 5))
        points = topology.positions / size
        return cls(topology, points, _orient_outwards(points, topology.triangles), size)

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
    def sizes(self) -> Array:
        """[I]: the largest extent of each island."""
        sizes: Array = np.ptp(self.boxes, axis=1).max(axis=1)
        return sizes

    @cached_property
    def normals(self) -> Array:
        """[W, 3], of length 1. Each triangle counts the same, which matches artists' skins."""
        import igl

        alike = igl.PER_VERTEX_NORMALS_WEIGHTING_TYPE_UNIFORM
        normals: Array = igl.per_vertex_normals(self.points, self.triangles, alike)
        lost = ~(np.linalg.norm(normals, axis=1) > 0.5)
        normals[lost] = 0, 1, 0
        return normals

    @cached_property
    def lengths(self) -> Array:
        """[F, 3]: of the edge opposite each corner, mollified."""
        import igl

        lengths: Array = igl.edge_lengths(self.points, self.triangles) + _MOLLIFY
        return lengths

    @cached_property
    def areas(self) -> Array:
        """[W]: the Voronoi area of each vertex. Never 0."""
        import igl

        mass = igl.massmatrix_intrinsic(self.lengths, self.triangles, igl.MASSMATRIX_TYPE_VORONOI)
        areas: Array = mass.diagonal() + _MOLLIFY**2
        return areas

    @cached_property
    def openness(self) -> Array:
        """[I]: the length of each island's rims over the root of its area; 0 if it is closed."""
        low, high = np.sort([self.triangles[:, [1, 2, 0]], self.triangles[:, [2, 0, 1]]], axis=0)
        keys = low * len(self.points) + high
        _, edges, uses = np.unique(keys, return_inverse=True, return_counts=True)
        rims = np.sum(self.lengths * (uses[edges].reshape(-1, 3) == 1), axis=1)
        lengths = np.bincount(self.islands[self.triangles[:, 0]], rims)
        ratios: Array = lengths / np.sqrt(np.bincount(self.islands, self.areas))
        return ratios

    @cached_property
    def volumes(self) -> Array:
        """[I]: what each island encloses, if its rims are closed towards its middle."""
        labels = self.islands[self.triangles[:, 0]]
        corners = self.points[self.triangles] - self.island_means(self.points)[labels, None]
        return np.bincount(labels, np.linalg.det(corners)) / 6

    @cached_property
    def fullness(self) -> Array:
        """[I]: each island's volume for its area, from 0 for a sheet to 1 for a ball."""
        areas = np.bincount(self.islands, self.areas)
        ratios: Array = 6 * np.sqrt(np.pi) * self.volumes / areas**1.5
        return ratios

    @cached_property
    def blocks(self) -> Array:
        """bool [I]: islands whose triangles run from end to end, and so have nowhere to bend."""
        labels, areas = self.islands[self.triangles[:, 0]], self.topology.areas
        spanning = self.lengths.max(axis=1) > 0.8 * self.sizes[labels]
        return np.bincount(labels, spanning * areas) > 0.6 * np.bincount(labels, areas)

    @cached_property
    def laplacian(self) -> Any:
        """Sparse [W, W]: the cotangent Laplacian, with a positive diagonal."""
        import igl

        return -igl.cotmatrix_intrinsic(self.lengths, self.triangles)

    def winding_numbers(self, positions: Array) -> Array:
        """Compute each island's winding number [I, N] at `positions` [N, 3]: about 1 inside."""
        import igl

        result = np.zeros((len(self.pieces), len(positions)))
        for row, piece, (low, high) in zip(result, self.pieces, self.boxes, strict=True):
            boxed = np.all((positions >= low) & (positions <= high), axis=1)
            if boxed.any():
                used, corners = np.unique(self.triangles[piece], return_inverse=True)
                row[boxed] = igl.fast_winding_number(
                    self.points[used], corners.reshape(-1, 3), positions[boxed]
                )
        return result

    def encloses(self, positions: Array) -> Array:
        """Tell, bool [N], which of `positions` [N, 3] are inside the body."""
        import igl

        inside: Array = igl.fast_winding_number(self.points, self.triangles, positions) > 0.5
        return inside

    def cast(
        self, starts: Array, ways: Array, among: Array | None = None
    ) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Follow rays from `starts` to `starts + ways` [N, 3], through all triangles or `among`.

        Yields their first crossings, then their second, and so on: the rays' numbers, the fraction
        of the way, the island, and whether the ray enters it.
        """
        import igl

        triangles = self.triangles if among is None else self.triangles[among]
        if not len(triangles):
            return
        tree = igl.AABB()
        tree.init(self.points, triangles)
        rays, gone = np.arange(len(ways)), np.zeros(len(ways))
        for _ in range(_MOST_CROSSINGS):
            if not len(rays):
                return
            # Each leg starts a little along, clear of the triangles that it starts on.
            gone = gone + 1e-3
            origins = starts[rays] + gone[:, None] * ways[rays]
            faces, along, _ = tree.intersect_ray_first(self.points, triangles, origins, ways[rays])
            hit = (faces >= 0) & (gone + along < 1)
            rays, gone, met = rays[hit], (gone + along)[hit], triangles[faces[hit]]
            entering = np.sum(face_vectors(self.points, met) * ways[rays], axis=1) < 0
            yield rays, gone, self.islands[met[:, 0]], entering

    def triangles_of(self, islands: Array) -> Array:
        """List the indices of the triangles of `islands` (bool [I])."""
        return np.flatnonzero(islands[self.islands[self.triangles[:, 0]]])

    def island_means(self, values: Array) -> Array:
        """Average `values` [W, ...] by area over each island, [I, ...]."""
        from scipy import sparse

        shares = self.areas / np.bincount(self.islands, self.areas)[self.islands]
        means: Array = sparse.csr_array((shares, (self.islands, np.arange(len(shares))))) @ values
        return means

    def nearest(self, positions: Array, among: Array | None = None) -> tuple[Array, Array, Array]:
        """Find the closest point to each of `positions` [N, 3], on all triangles or those `among`.

        Returns its distance [N], its triangle's corners [N, 3] and barycentric weights [N, 3].
        """
        import igl

        triangles = self.triangles if among is None else self.triangles[among]
        squares, faces, found = igl.point_mesh_squared_distance(positions, self.points, triangles)
        corners = triangles[faces]
        a, b, c = np.moveaxis(self.points[corners], 1, 0)
        barycentric = (
            np.clip(np.nan_to_num(igl.barycentric_coordinates(found, a, b, c)), 0, 1) + 1e-12
        )
        return np.sqrt(squares), corners, barycentric / barycentric.sum(axis=1, keepdims=True)

    def supports(self, order: Array, *, given: int) -> tuple[Array, Array, Array]:
        """Run `nearest` from each vertex [W] to the islands before its own in `order`.

        The first `given` islands, at least one, and those left out rest on nothing: their distances
        are infinite.
        """
        count = len(self.points)
        found = np.full(count, np.inf), np.zeros((count, 3), np.int64), np.zeros((count, 3))
        turns = np.full(len(self.pieces), -1)
        turns[order] = np.arange(len(order))
        turns = turns[self.islands]

        # Halving searches each triangle a few times, where island by island would be quadratic.
        def meet(first: int, middle: int, end: int) -> None:
            if not first < middle < end:
                return
            vertices = np.flatnonzero((turns >= middle) & (turns < end))
            among = np.concatenate([self.pieces[island] for island in order[first:middle]])
            new = self.nearest(self.points[vertices], among)
            nearer = new[0] < found[0][vertices]
            for best, values in zip(found, new, strict=True):
                best[vertices[nearer]] = values[nearer]
            if first >= given:
                meet(first, (first + middle) // 2, middle)
            meet(middle, (middle + end) // 2, end)

        meet(0, given, len(order))
        return found

    def beyond_least(self, gaps: Array) -> Array:
        """Subtract from each of `gaps` [W] the least in its island."""
        least = np.full(len(self.pieces), np.finfo(float).max)
        np.minimum.at(least, self.islands, gaps)
        excess: Array = gaps - least[self.islands]
        return excess


def welded_topology(meshes: Sequence[Mesh]) -> Topology:
    """Weld `meshes` as they are bound. Those with no surface to weight are refused."""
    if not all(np.isfinite(mesh.positions).all() for mesh in meshes):
        raise NpckitError("a vertex is not a finite number", hint="export the mesh again")
    topology = Topology.of(meshes) if meshes else None
    if topology is None or not topology.areas.any():
        raise NpckitError("it has no surface to weight", hint="give a model with a mesh")
    return topology


def _orient_outwards(points: Array, triangles: Array) -> Array:
    """Wind each triangle as most of its patch is wound, unless that turns the patch inside out."""
    import igl

    agreeing, patches = igl.bfs_orient(triangles)
    patches = patches.ravel()
    theirs, stated = face_vectors(points, agreeing) / 2, face_vectors(points, triangles)
    areas = np.linalg.norm(theirs, axis=1) + _MOLLIFY**2
    votes = np.bincount(patches, areas * np.sign(np.sum(theirs * stated, axis=1)))
    middles, totals = points[agreeing].mean(axis=1), np.bincount(patches, areas)
    centres = np.column_stack([np.bincount(patches, areas * x) / totals for x in middles.T])
    volumes = np.bincount(patches, np.sum((middles - centres[patches]) * theirs, axis=1)) / 3
    signs = np.where(votes < 0, -1, 1)
    signs = np.where(signs * volumes < _HOLLOW * totals**1.5, -signs, signs)
    turned: Array = np.where(signs[patches, None] < 0, agreeing[:, ::-1], agreeing)
    return turned
