"""A light stand-in for a dense mesh, so that the cost of solving does not grow with its detail."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.mesh import Mesh, vertex_normals
from npckit.core.topology import Topology, components
from npckit.rigging.weights.skin import heaviest
from npckit.rigging.weights.welded import WeldedMesh, welded_topology

# Triangles up to which a mesh stands in for itself.
_DENSE = 40_000
# The cells into which the area of a denser one is divided: on a person, a centimetre wide.
_CELLS = 12_000
# However small an island is, it is this many cells across.
_ACROSS = 4
_MOST_SMOOTHING = 8
_CHUNK = 20_000


@dataclass(frozen=True, eq=False)
class Proxy:
    """Meshes as one `welded` surface, with neighbouring vertices merged if they are very many.

    Attributes:
        blend: sparse [N, W], each of the meshes' own welded vertices as a mean of those.
        vertices: int [V], the row of `blend` for each vertex of the joined meshes.
    """

    welded: WeldedMesh
    blend: Any
    vertices: Array

    @classmethod
    def of(cls, meshes: Sequence[Mesh]) -> "Proxy":
        """Weld `meshes` as they are bound, and reduce them if they are dense."""
        from scipy import sparse

        fine = welded_topology(meshes)
        count = len(fine.positions)
        if len(fine.triangles) <= _DENSE:
            return cls(WeldedMesh.on(fine), sparse.eye_array(count, format="csr"), fine.vertices)
        welded = WeldedMesh.of([Mesh("proxy", _clustered(fine), fine.triangles)])
        blend = sparse.csr_array((np.ones(count), (np.arange(count), welded.topology.vertices)))
        # Averaging with neighbours smooths the steps between clusters, and stays on the surface.
        links = sparse.csr_array((np.ones(len(fine.edges)), tuple(fine.edges.T)), (count, count))
        links = links + links.T + sparse.eye_array(count)
        average = sparse.diags_array(1 / links.sum(axis=1)) @ links
        for _ in range(min(count // len(welded.points) // 2 + 1, _MOST_SMOOTHING)):
            blend = average @ blend
        return cls(welded, blend.tocsr(), fine.vertices)

    def influences(self, weights: Array, most: int) -> tuple[Array, Array]:
        """Carry `weights` [W, J] over to the meshes: their `most` joints and weights, [V, most]."""
        starts = range(0, self.blend.shape[0], _CHUNK)
        parts = [heaviest(self.blend[start : start + _CHUNK] @ weights, most) for start in starts]
        joints, shares = (np.concatenate(each)[self.vertices] for each in zip(*parts, strict=True))
        return joints, shares


def _clustered(fine: Topology) -> Array:
    """Move each vertex [N, 3] to the middle of those that it is joined to within its grid cell.

    They must also face one way, so that a finger or a sheet keeps its two sides.
    """
    low, high = np.full((2, fine.islands.max() + 1, 3), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(low, fine.islands, fine.positions)
    np.maximum.at(high, fine.islands, fine.positions)
    widths = np.minimum(np.sqrt(fine.areas.sum() / _CELLS), (high - low).max(axis=1) / _ACROSS)
    normals = vertex_normals(fine.positions, fine.triangles)
    sides = np.hstack([normals, -normals]).argmax(axis=1)
    cells = np.column_stack([fine.positions // widths[fine.islands, None], sides])
    within = (cells[fine.edges[:, 0]] == cells[fine.edges[:, 1]]).all(axis=1)
    clusters = components(fine.edges[within], len(cells))
    sums = np.column_stack([np.bincount(clusters, x) for x in fine.positions.T])
    middles: Array = (sums / np.bincount(clusters)[:, None])[clusters]
    return middles
