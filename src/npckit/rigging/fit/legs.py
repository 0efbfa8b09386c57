"""Placing hip, knee, ankle, toes and toe tip: a leg is [5, 3], in cells."""

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.rigging.fit import lines
from npckit.rigging.fit.columns import Column
from npckit.rigging.fit.lines import FRONT, UP
from npckit.rigging.fit.sections import Branch
from npckit.rigging.fit.voxels import VoxelGrid

# Of the way from hip to ankle: a bend this deep is the model's own, and not the swell of a calf.
_CLEAR_BEND = 0.09


def upright_hip(volume: VoxelGrid, column: Column, lowest: float) -> Array:
    """Place a hip [3] a thigh's radius above the crotch, but not below `lowest`, as in a coat."""
    top = len(column.line) * 3 // 4
    x, _, z = np.median(column.line[top:], axis=0)
    y = max(column.line[-1, 1] + 0.8 * np.median(column.radii[top:]), lowest)
    middle = volume.inside(np.array([0, y, z]))
    back, front = (volume.exit(middle, way)[2] for way in (-FRONT, FRONT))
    # A belly or a tail may reach far from the legs; the hips stay over them.
    z += np.clip((back + front) / 2 - z, -0.3 * column.radius, 0.3 * column.radius)
    flank = abs(volume.exit(middle, lines.LEFT * np.sign(x))[0])
    return volume.inside(np.array([np.sign(x) * min(0.9 * abs(x), 0.65 * flank), y, z]))


def slung_hip(volume: VoxelGrid, column: Column, fraction: float) -> Array:
    """Place a hip [3] above the leg, `fraction` of the way up a level trunk from its belly."""
    top = np.median(column.line[-max(len(column.line) // 5, 1) :], axis=0)
    crotch = column.line[-1, 1]
    middle = volume.inside(np.array([0, crotch + column.radius, top[2]]))
    rise = middle + UP * np.arange(volume.exit(middle, UP)[1] - middle[1] + 1)[:, None]
    # A neck may rise from here, so the back is no further above the belly than the trunk is thick.
    thickness = min(rise[-1, 1] - crotch, 2.6 * volume.depth_at(rise).max())
    middle[1] = crotch + fraction * thickness
    flank = abs(volume.exit(middle, lines.LEFT * np.sign(top[0]))[0])
    middle[0] = np.sign(top[0]) * min(abs(top[0]), 0.7 * flank)
    return volume.inside(middle)


def standing_leg(
    volume: VoxelGrid, column: Column, hip: Array, folds: Array, *, knee: float
) -> Array:
    """Place a leg from `hip` down `column`, with its knee along the pole vector `folds`.

    The knee is where the model bends that way, or else at the fraction `knee` from hip to ankle.
    """
    level = _ankle_level(column, hip)
    ankle = column.line[level].copy()
    ankle[::2] = column.line[min(level + 1, len(column.line) - 1), ::2]
    # The last slices take in the belly and the buttock.
    free = column.line[level + 1 : len(column.line) * 9 // 10]
    line = lines.smoothed(np.vstack([hip, free[free[:, 1] < hip[1]][::-1], ankle]))
    fractions = np.linspace(0.3, 0.7, 17)
    points = lines.along(line, fractions)
    bends = lines.off_chord(points, hip, ankle) @ folds / np.linalg.norm(hip - ankle)
    middle = lines.along(line, fractions[bends.argmax()] if bends.max() > _CLEAR_BEND else knee)
    joints = lines.bent(volume, np.array([hip, volume.inside(middle), ankle]), folds)
    return np.vstack([joints, *_toes(volume, column, level, ankle)])


def bend_of(column: Column, hip: Array) -> float:
    """Measure how far the leg bends forwards (or, below 0, backwards), over its length."""
    ankle = column.line[_ankle_level(column, hip)]
    free = column.line[column.line[:, 1] >= ankle[1]]
    bends = lines.off_chord(free, hip, ankle)[:, 2] / np.linalg.norm(hip - ankle)
    return float(bends[np.abs(bends).argmax()])


def _ankle_level(column: Column, hip: Array) -> int:
    """Find the slice at which the foot has narrowed to the shank."""
    leg = hip[1] - column.line[0, 1]
    highest = min(max(round(0.25 * leg), 1), len(column.line) - 1)
    spans = np.array([np.ptp(cells[:, 2]) + 1 for cells in column.slices[: highest + 1]])
    longest = int(spans.argmax())
    shank = spans[longest:].min()
    level = longest + int(np.argmax(spans[longest:] <= shank + 0.25 * (spans.max() - shank)))
    if spans.max() < 1.25 * shank:
        level = round(0.13 * leg)
    return min(max(level, round(0.1 * leg), 1), highest)


def _toes(volume: VoxelGrid, column: Column, level: int, ankle: Array) -> tuple[Array, Array]:
    foot = np.vstack(column.slices[: level * 2 // 3 + 1])
    tip = foot[foot[:, 2] >= foot[:, 2].max() - 0.15 * np.ptp(foot[:, 2])].mean(axis=0)
    sole = column.line[0, 1]
    tip[1:] = min(tip[1], (sole + ankle[1]) / 2), max(foot[:, 2].max() - 1, ankle[2] + 1)
    ball = ankle + 0.6 * (tip - ankle)
    ball[1] = tip[1]
    return volume.inside(ball), tip


def sprawled_leg(volume: VoxelGrid, branch: Branch) -> Array:
    """Place a leg in a flipper, or in a limb that reaches out sideways."""
    line = branch.line
    inwards = unit(line[0] - lines.along(line, 0.3))
    line = np.vstack([volume.inside(line[0] + 0.1 * branch.length * inwards), line])
    joints = lines.along(lines.smoothed(line), [0, 0.38, 0.72, 0.88, 1])
    offset = lines.off_chord(joints[1], joints[0], joints[2])
    clear = np.linalg.norm(offset) > _CLEAR_BEND * np.linalg.norm(joints[2] - joints[0])
    joints[:3] = lines.bent(volume, joints[:3], offset if clear else UP + 0.5 * FRONT)
    return joints


def buried_leg(volume: VoxelGrid, hip: Array) -> Array:
    """Place a leg where the shape shows none: straight down from `hip`, on its own side."""
    side, cells = np.sign(hip[0]) or 1.0, volume.cells
    reach = np.abs(cells[:, 2] - hip[2]) < 0.3 * volume.size
    own = cells[reach & (cells[:, 0] * side >= 0) & (cells[:, 1] < hip[1])]
    own = own if len(own) else cells
    sole = own[:, 1].min()
    height = sole + max(0.15 * (hip[1] - sole), 1)
    foot = own[own[:, 1] <= height]
    ankle = np.array([foot[:, 0].mean(), height, foot[:, 2].mean()])
    tip = volume.exit(volume.inside(ankle - UP * (height - sole) / 2), FRONT)
    tip[2] = max(tip[2], ankle[2] + 1)
    joints = lines.bent(volume, np.array([hip, volume.inside((hip + ankle) / 2), ankle]), FRONT)
    return np.vstack([joints, tip - 0.4 * FRONT * (tip[2] - ankle[2]), tip])
