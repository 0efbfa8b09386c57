"""Parting the boxes of a block figure, which welding would join at the corners that they share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.mesh import Mesh
from npckit.core.topology import WELD

_TRIANGLES, _CORNERS = 12, 8
# Large odd numbers, which mix three coordinates into one hash.
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def boxes_apart(meshes: Sequence[Mesh]) -> list[Mesh]:
    """Shrink each box in `meshes` by a few times the welding distance."""
    points = np.concatenate([np.zeros((0, 3)), *(mesh.positions for mesh in meshes)])
    size = np.ptp(points, axis=0).max() if len(points) else 0.0
    parted = []
    for mesh in meshes:
        corners = _box_corners(mesh)
        positions = mesh.positions.copy()
        inwards = unit(positions[corners].mean(axis=1, keepdims=True) - positions[corners])
        positions[corners] += 4 * WELD * size * inwards
        parted.append(replace(mesh, positions=positions) if len(corners) else mesh)
    return parted


def _box_corners(mesh: Mesh) -> Array:
    """Find the vertices [N, 36] of each twelve triangles in a row that close round eight points."""
    bits = (mesh.positions + np.float32(0)).view(np.uint32).astype(np.uint64)
    places = (bits @ _MIX)[mesh.triangles]
    others = np.roll(places, 1, axis=1)
    # On a closed surface each edge is walked both ways, so an odd function of the edges sums to 0.
    odd = (places * (others >> 29) - others * (places >> 29)).sum(axis=1)
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(odd)])
    runs = np.flatnonzero(sums[_TRIANGLES:] == sums[:-_TRIANGLES])[:, None] + np.arange(_TRIANGLES)
    steps = np.diff(np.sort(places[runs].reshape(-1, 3 * _TRIANGLES), axis=1))
    runs = runs[np.count_nonzero(steps, axis=1) == _CORNERS - 1]
    # A sheet with two sides closes too, but repeats its triangles.
    faces = np.diff(np.sort(places[runs].sum(axis=2), axis=1))
    corners: Array = mesh.triangles[runs[faces.all(axis=1)]].reshape(-1, 3 * _TRIANGLES)
    return corners
