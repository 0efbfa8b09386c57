"""Parting the boxes of a block figure, which welding would join at the corners that they share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.core.arrays import unit
from npckit.core.mesh import Mesh
from npckit.core.topology import WELD
from npckit.rigging.boxes import box_triangles


def boxes_apart(meshes: Sequence[Mesh]) -> list[Mesh]:
    """Shrink each box in `meshes` by a few times the welding distance."""
    points = np.concatenate([np.zeros((0, 3)), *(mesh.positions for mesh in meshes)])
    size = np.ptp(points, axis=0).max() if len(points) else 0.0
    parted = []
    for mesh in meshes:
        corners = mesh.triangles[box_triangles(mesh.positions, mesh.triangles)].reshape(-1, 36)
        positions = mesh.positions.copy()
        inwards = unit(positions[corners].mean(axis=1, keepdims=True) - positions[corners])
        positions[corners] += 4 * WELD * size * inwards
        parted.append(replace(mesh, positions=positions) if len(corners) else mesh)
    return parted
