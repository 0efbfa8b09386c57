"""Fewer triangles, by edge collapse over all of a character's meshes at once.

Garland and Heckbert, "Surface Simplification Using Quadric Error Metrics". Meshes are collapsed
together so that the budget goes where the shape needs it, and no crack opens between materials.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.mesh import Mesh
from npckit.core.topology import WELD, Topology, join, triangle_areas
from npckit.core.weights import tidy, widened

# Every piece keeps a few triangles. If that is too many, pieces go that are smaller than these
# shares of the model's diagonal.
_CRUMBS = (0.0, 0.005, 0.01, 0.02, 0.04)
# A closed piece keeps four triangles. Over half of the budget spent so would starve the body.
_BUDGET_A_PIECE = 8
# The library gives a corner the copy of a vertex whose attributes are nearest to its own. Copies
# of one mesh must seem near and others far; the vertex's number, which rides along, must not count.
_MESH_WEIGHT, _NORMAL_WEIGHT, _NUMBER_WEIGHT = 1e3, 0.05, 2.0**-60


@dataclass(frozen=True, eq=False)
class Reduced:
    """What is left of the mesh number `source`. Each triangle of `mesh` has its own vertices.

    `pieces` [T] is each triangle's island in the `Topology` of the source meshes.
    """

    source: int
    mesh: Mesh
    pieces: Array


def decimate(
    meshes: Sequence[Mesh], shape: Topology, budget: int, *, move: bool, locked: Sequence[int] = ()
) -> list[Reduced]:
    """`meshes`, whose topology is `shape`, in at most `budget` triangles.

    With `move`, vertices go where they fit the shape best. Without, each stays where it was, so
    that its UVs stay true. The `locked` vertices of the joined meshes are not collapsed away.
    """
    owners = np.repeat(np.arange(len(meshes)), [len(mesh.positions) for mesh in meshes])
    starts = np.searchsorted(owners, np.arange(len(meshes)))
    triangles = join(meshes)[1]
    corners, carried = _collapse(
        meshes, shape, triangles[shape.faces], owners, budget, move, locked
    )
    followed = _followed(meshes, shape, corners, carried, locked) if locked else carried
    # A triangle on the border of two meshes belongs to the one that has two of its corners.
    of_corner = owners[carried]
    of_triangle = np.where(of_corner[:, 1] == of_corner[:, 2], of_corner[:, 1], of_corner[:, 0])
    found = []
    for index in np.unique(of_triangle).tolist():
        mine = of_triangle == index
        points, vertices = corners[mine].reshape(-1, 3), carried[mine].ravel()
        mesh = _rebuilt(
            meshes, index, points, owners[vertices], vertices - starts[owners[vertices]]
        )
        leaders = followed[mine].ravel()
        for other in np.unique(owners[leaders]).tolist():
            at = (owners[leaders] == other) & ((other != index) | (leaders != vertices))
            if at.any():
                mesh = _following(mesh, at, meshes[other], leaders[at] - starts[other])
        if _has_backs(meshes[index], shape.vertices[owners == index]):
            mesh = replace(mesh, material=replace(mesh.material, double_sided=True))
        found.append(Reduced(index, mesh, shape.islands[shape.vertices[carried[mine, 0]]]))
    return found


def _collapse(
    meshes: Sequence[Mesh],
    shape: Topology,
    triangles: Array,
    owners: Array,
    budget: int,
    move: bool,
    locked: Sequence[int],
) -> tuple[Array, Array]:
    """The corners [T, 3, 3] that are left, and the joined vertex [T, 3] that each one carries."""
    try:
        from opengl_decimate import SimplifyOptions, simplify
    except ImportError:
        raise NpckitError(
            "reducing triangles needs the package opengl-decimate, which has no wheel here",
            hint="run `pip install opengl-decimate==0.2.0a5`, or leave the triangle budget out",
        ) from None

    def joined(arrays: Sequence[Array | None], width: int) -> Array:
        rows = [
            np.zeros((len(mesh.positions), width)) if array is None else array[:, :width]
            for mesh, array in zip(meshes, arrays, strict=True)
        ]
        return np.nan_to_num(np.concatenate(rows, dtype=np.float64), posinf=0, neginf=0)

    # The library keeps the end of an edge that has more UVs. Borders of meshes count as seams.
    uvs = joined([mesh.uvs[0] if mesh.uvs else None for mesh in meshes], 2)
    attributes = {
        "POSITION": shape.positions[shape.vertices],
        "TEXCOORD_0": uvs + owners[:, None] * _MESH_WEIGHT,
        "COLOR_0": joined([mesh.colors[0] if mesh.colors else None for mesh in meshes], 3),
        "_NORMAL": joined([mesh.normals for mesh in meshes], 3) * _NORMAL_WEIGHT,
        "_NUMBER": np.arange(len(owners))[:, None] * _NUMBER_WEIGHT,
    }
    least, starved = len(triangles), None
    for crumb in _CRUMBS:
        options = SimplifyOptions(
            target_count=budget,
            placement="optimal" if move else "endpoint",
            boundary_weight=10.0,
            max_normal_flip=75.0,
            drop_components_below=crumb,
            locked=locked,
        )
        result = simplify(attributes, triangles.ravel().astype(np.uint32), options)
        if 0 < result.triangle_count <= budget:
            left = np.reshape(result.indices, (-1, 3))
            numbers = np.round(result.attributes["_NUMBER"].ravel() / _NUMBER_WEIGHT)
            corners, carried = result.attributes["POSITION"][left], numbers.astype(np.int64)[left]
            if len(np.unique(shape.islands[shape.vertices[carried]])) * _BUDGET_A_PIECE <= budget:
                return corners, carried
            starved = starved or (corners, carried)
        least = min(least, result.triangle_count or least)
    if starved:
        return starved
    raise NpckitError(
        f"it cannot be reduced to {budget:,} triangles: its pieces and holes need {least:,}",
        hint=f"allow {least:,} triangles or more",
    )


def _rebuilt(meshes: Sequence[Mesh], index: int, points: Array, owners: Array, rows: Array) -> Mesh:
    """Mesh `index` at the corners `points` [3T, 3], each the vertex `rows` of the mesh `owners`."""
    from scipy.spatial import KDTree

    source, strays, own = meshes[index], owners != index, rows.copy()
    if strays.any():
        own[strays] = KDTree(source.positions).query(points[strays])[1]
    return replace(source.gathered(own, np.arange(len(points))), positions=points)


def _followed(
    meshes: Sequence[Mesh], shape: Topology, corners: Array, carried: Array, locked: Sequence[int]
) -> Array:
    """Return [T, 3], the joined vertex with which each corner bends and morphs.

    That is the `carried` one, except where a seam was collapsed onto a `locked` vertex: the corner
    then has the seam's UVs, but must move as the place that it stands on.
    """
    from scipy.spatial import KDTree

    held = np.unique(shape.vertices[list(locked)])
    gaps, nearest = KDTree(shape.positions[held]).query(corners)
    places, own = held[nearest], shape.vertices[carried]
    moved = gaps < WELD * np.ptp(shape.positions, axis=0).max()
    moved &= (places != own) & (shape.islands[places] == shape.islands[own])
    offsets = np.vstack([sum((m.positions for m in e.morphs), 0 * e.positions) for e in meshes])
    followed = carried.copy()
    for corner in zip(*np.nonzero(moved), strict=True):
        # Where lips meet, the copies of one place morph differently.
        copies = np.flatnonzero(shape.vertices == places[corner])
        unlike = np.linalg.norm(offsets[copies] - offsets[carried[corner]], axis=1)
        followed[corner] = copies[unlike.argmin()]
    return followed


def _following(mesh: Mesh, shared: Array, other: Mesh, rows: Array) -> Mesh:
    """Make the `shared` vertices (bool [V]) of `mesh` bend and morph as the `rows` of `other`."""

    def patched(ours: Array, theirs: Array) -> Array:
        width = max(ours.shape[1], theirs.shape[1])
        result = widened(ours, width).copy()
        result[shared] = widened(theirs[rows], width)
        return result

    offsets = {morph.name: morph.positions for morph in other.morphs}
    morphs = tuple(
        replace(m, positions=patched(m.positions, offsets[m.name])) if m.name in offsets else m
        for m in mesh.morphs
    )
    mesh = replace(mesh, morphs=morphs)
    if mesh.joints is None or mesh.weights is None or mesh.rigid:
        return mesh
    if other.joints is None or other.weights is None or other.rigid:
        return mesh
    joints, weights = tidy(patched(mesh.joints, other.joints), patched(mesh.weights, other.weights))
    return replace(mesh, joints=joints, weights=weights)


def _has_backs(mesh: Mesh, welded: Array) -> bool:
    """Whether much of `mesh` is drawn twice, once for each side. Only one of them is collapsed."""
    areas = triangle_areas(mesh.positions, mesh.triangles)
    once = np.unique(np.sort(welded[mesh.triangles], axis=1), axis=0, return_index=True)[1]
    return bool(areas[once].sum() < 0.999 * areas.sum())
