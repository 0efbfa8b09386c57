"""Finding the base that a figurine, a scan or a generated model stands on."""

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.mesh import face_vectors
from npckit.core.topology import components
from npckit.rigging.fit.lines import LEFT, UP
from npckit.rigging.fit.voxels import solidity, voxelize

_CELLS = 30_000
# Of the height: the thickest base. Of its own section: the most that the feet on it cover.
_THICKEST, _COVERED = 0.25, 0.4
# Of its convex outline, the least that it fills. Two big feet fill less.
_CONVEX = 0.85


def base_of(positions: Array, triangles: Array, up: Array = UP) -> Array:
    """Mark [F] the `triangles` [F, 3] of a slab under all else, and broader than any of it."""
    corners, none = positions[triangles], np.zeros(len(triangles), dtype=bool)
    heights = corners @ up - (corners @ up).min()
    faces = face_vectors(positions, triangles)
    low = heights.max(axis=1) < _THICKEST * heights.max()
    level = low & (np.abs(unit(faces) @ up) > 0.98)
    # This spares nearly every creature the voxels.
    if np.abs(faces[level] @ up).sum() <= 0.15 * np.abs(faces @ up).sum():
        return none
    axes = np.array([LEFT, up, np.cross(LEFT, up)])
    volume = voxelize(corners, axes, float(corners[..., 0].mean()), _CELLS)
    areas = np.bincount(volume.cells[:, 1])
    widest = int(areas.argmax())
    top = widest + int(np.argmax(areas[widest:] < 0.7 * areas[widest]))
    if not widest < top < _THICKEST * len(areas) or areas[top + 1] > _COVERED * areas[widest]:
        return none
    plan = volume.cells[volume.cells[:, 1] == widest, ::2]
    # A sword's guard has a hilt under it.
    if solidity(plan) < _CONVEX or areas[0] < _COVERED * areas[widest]:
        return none
    # Its top is the level face that is highest and broad.
    near = level & (heights.max(axis=1) < (top + 1) * volume.cell)
    order = np.argsort(-heights[near].max(axis=1))
    swept = np.cumsum(np.linalg.norm(faces[near], axis=1)[order])
    deck = heights[near].max(axis=1)[order][np.argmax(swept > 0.3 * swept[-1])] if near.any() else 0
    slab = heights.max(axis=1) <= max(deck, (top - 1.5) * volume.cell) + 1e-3 * volume.cell
    pieces = components(triangles, len(positions))[triangles[:, 0]]
    # A base that is a piece of its own goes whole, and takes nothing of the feet with it.
    tall = np.isin(pieces, pieces[heights.max(axis=1) > (top + 1) * volume.cell])
    broad = pieces == np.bincount(pieces[slab], np.linalg.norm(faces[slab], axis=1)).argmax()
    sunk = ~np.isin(pieces, pieces[~slab])
    marked: Array = slab if tall[broad].any() else broad | sunk
    return marked
