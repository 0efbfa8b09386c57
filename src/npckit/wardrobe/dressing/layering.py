"""Parting the faces that layers of clothing have in one plane, so that they do not flicker."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.wardrobe.art import Art
from npckit.wardrobe.dressing.pieces import Piece

# Metres between layers: enough for a 24-bit depth buffer at 25 m, with its near plane at 0.1 m.
GAP = 0.0005
# Metres: how far apart faces may be for a stack of lifted layers to reach from one to the other.
_REACH = 8 * GAP
# Metres that count as no distance, and the steps to a unit in which directions are compared.
_SAME, _STEPS = 2e-5, 500


@dataclass(frozen=True, eq=False)
class _Facets:
    """A piece's flat patches: each the triangles of one joint in one plane.

    Attributes:
        facings: int64 [N], equal for equal `normals` [N, 3].
        depths: [N], of their planes along those normals.
        boxes: [N, 4], the low and the high corner of each in its plane.
        of_triangles: [T], each triangle's facet; `corners` [T, 3] are its welded vertices.
        welds: [V], equal for vertices of one joint in one place, over all the piece's meshes.
    """

    facings: Array
    normals: Array
    depths: Array
    boxes: Array
    of_triangles: Array
    corners: Array
    welds: Array


def partings(art: Art, pieces: Sequence[Piece]) -> list[Array | None]:
    """For each of `pieces`, offsets [V, 3] for the vertices of all its meshes, or None.

    Of overlapping faces in one plane, that of the later piece ends up outside.
    """
    facets = [art.cached(("facets", p), partial(_facets, p)) for p in pieces]
    counts = [len(each.depths) for each in facets]
    owners = np.repeat(np.arange(len(pieces)), counts)
    facings, normals, depths, boxes = (
        np.concatenate([getattr(each, name) for each in facets])
        for name in ("facings", "normals", "depths", "boxes")
    )
    lifts = np.zeros(len(depths))
    inner, outer = _overlaps(facings, depths, boxes, owners)
    for a, b, room in zip(inner, outer, depths[outer] - depths[inner], strict=True):
        lifts[b] = max(lifts[b], lifts[a] + GAP - room)
    # Soles are parted upwards, so that the outermost stays on the ground.
    soles = (normals[:, 1] < -0.999) & (np.abs(depths) < _SAME)
    lifts[soles] -= lifts[soles].max(initial=0)
    return list(map(_offsets, facets, np.split(lifts, np.cumsum(counts)[:-1])))


def _overlaps(facings: Array, depths: Array, boxes: Array, owners: Array) -> tuple[Array, Array]:
    """Pairs of facets of different pieces that lie close over each other, innermost first."""
    levels = np.rint(depths / (2 * _SAME)).astype(np.int64)
    keys = (facings << 30) + levels
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    ends = np.searchsorted(keys, keys + round(_REACH / (2 * _SAME)))
    counts = ends - np.arange(len(keys)) - 1
    first = np.repeat(np.arange(len(keys)), counts)
    second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(counts) - counts, counts)
    a, b = order[first], order[second]
    shared = np.minimum(boxes[a, 2:], boxes[b, 2:]) - np.maximum(boxes[a, :2], boxes[b, :2])
    kept = (owners[a] != owners[b]) & (shared > GAP).all(axis=1)
    return a[kept], b[kept]


def _offsets(facets: _Facets, lifts: Array) -> Array | None:
    """Corners move as one, so that lifting a face opens no crack along its edges."""
    triangles = np.flatnonzero(np.abs(lifts[facets.of_triangles]) > _SAME)
    if not len(triangles):
        return None
    which, welds = np.repeat(facets.of_triangles[triangles], 3), facets.corners[triangles].ravel()
    # A corner takes the greatest lift in each direction, once.
    order = np.argsort(-lifts[which], kind="stable")
    once = order[np.unique(((facets.facings[which] << 30) + welds)[order], return_index=True)[1]]
    which, welds = which[once], welds[once]
    wanted = facets.normals[which] * lifts[which, None]
    moves = np.zeros((len(facets.welds), 3))
    np.add.at(moves, welds, wanted)
    # On a curved surface the lifts of several faces add up to more than any needs.
    needed = lifts[which] ** 2
    shares = np.zeros(len(moves))
    np.maximum.at(shares, welds, needed / np.maximum(np.sum(moves[welds] * wanted, 1), needed))
    result: Array = (moves * shares[:, None])[facets.welds]
    return result


def _facets(piece: Piece) -> _Facets:
    meshes = piece.meshes
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes)])
    places = np.concatenate([mesh.positions for mesh in meshes]).astype(np.float64)
    joints = np.concatenate([mesh.joints[:, 0] for mesh in meshes if mesh.joints is not None])
    triangles = np.concatenate([m.triangles + at for m, at in zip(meshes, starts, strict=False)])
    corners = places[triangles]
    normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    steps = np.rint(normals * _STEPS).astype(np.int64)
    facings = (steps + _STEPS) @ [1, 1 << 10, 1 << 20]
    normals = unit(steps.astype(np.float64))
    depths = np.sum(normals * corners.mean(axis=1), axis=1)
    across = unit(np.cross(normals, np.eye(3)[np.abs(steps).argmin(axis=1)]))
    flat = corners @ np.stack([across, np.cross(normals, across)], axis=2)
    planes = np.column_stack([facings, np.rint(depths / _SAME), joints[triangles[:, 0]]])
    _, first, numbers = np.unique(planes, axis=0, return_index=True, return_inverse=True)
    low, high = np.full((len(first), 2), np.inf), np.full((len(first), 2), -np.inf)
    np.minimum.at(low, numbers.ravel(), flat.min(axis=1))
    np.maximum.at(high, numbers.ravel(), flat.max(axis=1))
    spots = np.column_stack([np.rint(places / _SAME), joints])
    welds = np.unique(spots, axis=0, return_inverse=True)[1].ravel()
    patches = facings[first], normals[first], depths[first], np.hstack([low, high])
    return _Facets(*patches, numbers.ravel(), welds[triangles], welds)
