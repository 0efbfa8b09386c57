"""Chains for what only dangles: ears, antennae, hair, a cape and a skirt. In cells."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.topology import components
from npckit.rigging.fit import lines
from npckit.rigging.fit.branches import Branch
from npckit.rigging.fit.lines import FRONT, LEFT, UP
from npckit.rigging.fit.parts import Parts
from npckit.rigging.fit.voxels import VoxelGrid

# Of the body's size: the shortest thing that dangles, and the length of one of its bones.
_SHORTEST, _BONE = 0.16, 0.25
# In cells: cloth is no deeper than this.
_CLOTH = 2.3


@dataclass(frozen=True, eq=False)
class Strand:
    """What dangles: a `name` such as Ear, a `side` of 1, -1 or 0, and `joints` [N, 3]."""

    name: str
    side: int
    joints: Array


def strand_name(branch: Branch, *, on_head: bool) -> str | None:
    """Name a branch that is no limb. Horns, tusks, brims and bumps are stiff, and get None."""
    size, way = branch.volume.size, unit(branch.line[-1] - branch.line[0])
    if branch.length < _SHORTEST * size or np.median(branch.breadths) > 1.3 * branch.length:
        return None
    if not on_head:
        return "Tentacle" if branch.slenderness > 3.5 and branch.flatness < 2.5 else None
    if way[1] < -0.6 and way[2] < 0.3:
        return "Hair"
    third = max(len(branch.areas) // 3, 1)
    tapers = branch.areas[-third:].mean() < 0.4 * branch.areas[:third].mean()
    if branch.width < 0.09 * size and not tapers and not branch.twigs:
        return "Antenna"
    horn = branch.flatness < 2.4 and branch.length > 3 * np.median(branch.breadths)
    stiff = (tapers and branch.flatness < 1.6) or (horn and branch.width < 0.12 * size)
    return None if stiff or len(branch.twigs) > 1 else "Ear"


def strand_joints(parts: Parts, line: Array) -> Array:
    """Divide `line` [P, 3] into two to six bones. Returns their joints and the tip, [N, 3]."""
    volume = parts.volume
    count = int(np.clip(round(lines.lengths(line)[-1] / (_BONE * volume.size)), 2, 6))
    return np.array([volume.inside(j) for j in lines.along(line, np.linspace(0, 1, count + 1))])


def cloth(volume: VoxelGrid) -> Array:
    """Mark [N] the cells that are thin, and near nothing thick."""
    thickest = np.append(volume.depths, 0)
    for _ in range(2):
        thickest[:-1] = np.maximum(thickest[:-1], thickest[volume.neighbours].max(axis=1))
    return thickest[:-1] < _CLOTH


def cape(parts: Parts, free: Array, back: Array) -> Iterator[Strand]:
    """Hang chains in the cloth behind an upright trunk, whose `back` [P, 3] runs up to the neck."""
    volume = parts.volume
    cells = volume.cells
    behind = cells[:, 2] < np.interp(cells[:, 1], back[:, 1], back[:, 2])
    hung = free & behind & cloth(volume) & (cells[:, 1] < back[-1, 1])
    if not hung.any():
        return
    pieces = components(volume.links[hung[volume.links].all(axis=1)], len(cells))
    sheet = cells[pieces == np.bincount(pieces[hung]).argmax()]
    (left, low, _), (right, high, _) = sheet.min(axis=0), sheet.max(axis=0)
    if min(-2 * left, 2 * right, high - low) < 0.3 * volume.size:
        return
    for side in (0, 1, -1) if right - left > 0.5 * volume.size else (0,):
        rows = (sheet[sheet[:, 1] == y] for y in range(high, low - 1, -1))
        line = [
            row[np.abs(row[:, 0] - 0.7 * side * np.abs(row[:, 0]).max()).argmin()] for row in rows
        ]
        line = [point for point in line if abs(point[0]) <= 1 or side]
        if len(line) > _SHORTEST * volume.size:
            yield Strand("Cape", side, strand_joints(parts, lines.smoothed(np.array(line, float))))


def skirt(parts: Parts, hips: Array, hem: float, legs: float) -> Iterator[Strand]:
    """Hang four chains from round `hips` [3] to a `hem`'s height, if it flares past the `legs`.

    `legs` is how deep one of them is from front to back.
    """
    volume = parts.volume
    lowest = volume.inside(hips * [1, 0, 1] + UP * (hem + 2))
    depth = np.linalg.norm(volume.exit(lowest, FRONT) - volume.exit(lowest, -FRONT))
    if hem > 0.7 * hips[1] or hips[1] - hem < 0.4 * volume.size or depth < 1.6 * legs:
        return
    middles = np.linspace(hips - UP * 0.2 * (hips[1] - hem), lowest, 5)
    for side in (1, -1):
        for name, way in (("SkirtFront", FRONT), ("SkirtBack", -FRONT)):
            rim = np.array([volume.exit(at, unit(way + 0.7 * side * LEFT)) for at in middles])
            yield Strand(name, side, strand_joints(parts, middles + 0.9 * (rim - middles)))
