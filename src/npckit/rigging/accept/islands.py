"""Floating islands: the connected components of a mesh that lie apart from its body.

Containment is by Barill and others, "Fast Winding Numbers for Soups and Clouds" (2018).
"""

from dataclasses import dataclass, replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.topology import Topology, by_mesh, components
from npckit.mesh.scatter import blend, scatter

# Of the largest extent. Pieces nearer than this touch: the joints of a doll have such gaps.
TOUCH = 0.015
# Surfaces are compared as points that lie this fraction of `TOUCH` apart.
_SPACING = 0.4
_MOST_POINTS = 400_000


@dataclass(frozen=True, eq=False)
class Floating:
    """What does not belong to the body.

    Attributes:
        count: of separate islands. Pieces that touch one another are one.
        vertices: bool [W], for the welded vertices.
        body: int64 [F, 3], the triangles that are left without them.
        share: of the surface's area, 0 to 1.
        position: the middle of the largest island, in model space.
    """

    count: int
    vertices: Array
    body: Array
    share: float
    position: tuple[float, float, float] | None


def floating(shape: Topology) -> Floating:
    """Find the islands of `shape` that neither touch the largest one nor lie inside it."""
    import igl

    groups = _touching(shape)[shape.islands]
    areas = np.bincount(groups[shape.triangles[:, 0]], shape.areas)
    apart = groups != areas.argmax()
    if apart.any():
        body = shape.triangles[~apart[shape.triangles[:, 0]]]
        inside = (
            np.abs(igl.fast_winding_number(shape.positions, body, shape.positions[apart])) > 0.5
        )
        votes = np.bincount(groups[apart], inside - 0.5, minlength=len(areas))
        apart &= votes[groups] <= 0
    if not apart.any():
        return Floating(0, apart, shape.triangles, 0.0, None)
    found = np.unique(groups[apart])
    largest = shape.positions[groups == found[areas[found].argmax()]]
    middle = tuple(((largest.min(axis=0) + largest.max(axis=0)) / 2).tolist())
    body = shape.triangles[~apart[shape.triangles[:, 0]]]
    return Floating(len(found), apart, body, float(areas[found].sum() / areas.sum()), middle)


def cut_down(character: Character, shape: Topology, body: Array) -> Character:
    """Keep only the triangles `body` [F, 3] of `character`, whose welded surface is `shape`."""
    meshes, used = [], np.isin(shape.vertices, body)
    for mesh, own in zip(character.meshes, by_mesh(character.meshes, used), strict=True):
        kept = np.asarray(own[mesh.triangles].all(axis=1))
        if kept.any():
            meshes.append(mesh if kept.all() else mesh.subset(kept))
    return replace(character, meshes=tuple(meshes))


def _touching(shape: Topology) -> Array:
    """Label the islands, int64 [I], alike where they touch, directly or through others."""
    from scipy.spatial import KDTree

    count = int(shape.islands.max()) + 1
    if count == 1:
        return np.zeros(1, np.int64)
    # Large triangles can cross far from any vertex, so their insides count too.
    reach = TOUCH * np.ptp(shape.positions, axis=0).max()
    step = reach * _SPACING
    wanted = min(int(shape.areas.sum() / step**2) + 1, _MOST_POINTS)
    faces, barycentric = scatter(shape.positions, shape.triangles, wanted)
    points = np.vstack(
        [shape.positions, blend(shape.positions, shape.triangles, faces, barycentric)]
    )
    pieces = np.concatenate([shape.islands, shape.islands[shape.triangles[faces, 0]]])
    voxels = ((points - points.min(axis=0)) / step).astype(np.int64).T
    keys = np.ravel_multi_index((*voxels, pieces), (*(voxels.max(axis=1) + 1), count))
    kept = np.unique(keys, return_index=True)[1]
    links = pieces[kept][KDTree(points[kept]).query_pairs(reach, output_type="ndarray")]
    return components(links[links[:, 0] != links[:, 1]], count)
