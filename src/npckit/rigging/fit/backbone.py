"""The line from the hips to the head, its joints, and the tail. All in cells."""

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.rigging.fit import lines
from npckit.rigging.fit.lines import FRONT, UP
from npckit.rigging.fit.sections import branches
from npckit.rigging.fit.voxels import VoxelGrid

# How much thicker than a neck the head must be for the neck to show.
_NECK = 1.08


def head_line(volume: VoxelGrid, start: Array, limbs: Array, *, level: bool) -> Array:
    """Trace the medial axis [P, 3] through the trunk, from `start` to the far end of the head.

    That lies ahead if the body is `level`, and else anywhere ahead or above. `limbs` (bool [N])
    are cells known to be something else.
    """
    first = volume.nearest(start)
    x, y, z = (volume.cells - start).T
    ahead = z > 0 if level else (z > -0.3 * y) & (y > -0.6 * z)
    allowed = ahead & ~limbs & (np.abs(x) <= 1 + (1 - volume.symmetry) * volume.size)
    # Horns, ears and plumes reach further than the skull, but are thin.
    thick = volume.depths >= min(0.07 * volume.size, 0.5 * volume.depths[first])
    reach = volume.distances(np.array([first])) + (0.7 * (z - y) if level else 0)
    last = int(np.where(allowed & thick, reach, -np.inf).argmax())
    path = volume.medial_path(first, last if (allowed & thick).any() else first)
    return lines.smoothed(np.vstack([start, path]), 0.08 * volume.size)


def upright_line(volume: VoxelGrid, hips: Array) -> Array:
    """Trace a centre line [P, 3] through the thick of each level, from `hips` to the crown."""
    points = [hips]
    near = np.abs(volume.cells[:, 0]) <= 1 + (1 - volume.symmetry) * 0.5 * volume.size
    cells, depths = volume.cells[near], volume.depths[near]
    for y in range(int(hips[1]) + 1, int(cells[:, 1].max()) + 1):
        level = cells[:, 1] == y
        if level.any():
            points.append(np.average(cells[level], axis=0, weights=depths[level] ** 6))
    return lines.smoothed(np.array([*points, points[-1]]), 0.1 * volume.size)


def narrowest(volume: VoxelGrid, line: Array, start: float, usual: float) -> float | None:
    """Find the fraction of `line` past `start` at which a neck shows, favouring `usual`."""
    fractions = np.linspace(0.6 * start, 1, 80)
    points = lines.along(line, fractions)
    ahead = unit(np.gradient(points, axis=0))
    girth = np.array([_girth(volume, *ray) for ray in zip(points, ahead, strict=True)])
    head = np.maximum.accumulate(girth[::-1])[::-1]
    narrowing = head / girth
    score = np.log(narrowing) * np.exp(-(((fractions - usual) / (0.5 * (1 - start))) ** 2))
    # The head is a fair part of the body, which a plume or a pompom is not.
    score[fractions < start] = 0
    score[(head < 0.35 * girth.max()) | (fractions > usual + 0.3 * (1 - start))] = 0
    # A body that only widens, as a cone does, has no neck.
    score[girth > 0.97 * np.maximum.accumulate(girth)] = 0
    if score.max() <= np.log(_NECK):
        return None
    # The head turns at the top of its neck.
    best = int(score.argmax())
    top = fractions[best + int(np.argmax(girth[best:] > 1.05 * girth[best])) - 1]
    return float(min(top, fractions[best] + 0.12 * (1 - start)))


def _girth(volume: VoxelGrid, point: Array, ahead: Array) -> float:
    """Measure the typical distance from `point` to the skin, square to the direction `ahead`."""
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)[:, None]
    spokes = np.cos(angles) * lines.LEFT + np.sin(angles) * np.cross(ahead, lines.LEFT)
    rays = point + np.arange(0, volume.size, 0.5)[:, None, None] * spokes
    solid = np.minimum(volume.depth_at(rays), 1).reshape(rays.shape[:2])
    reaches = np.sort(0.5 * np.minimum.accumulate(solid).sum(axis=0))
    return float(max(reaches[:12].mean(), 0.5))


def upright_joints(volume: VoxelGrid, line: Array, shoulders: float) -> Array:
    """Place hips, spine, chest, neck, head and crown [6, 3]; `shoulders` is 0 to 1 on `line`."""
    shoulders = float(np.clip(shoulders, 0.1, 0.85))
    above = 1 - shoulders
    # By the body's height and not the head's, which a hat may double.
    rise = 0.13 * lines.along(line, shoulders)[1] / max(lines.lengths(line)[-1], 1)
    usual = shoulders + min(rise, 0.3 * above)
    head = max(narrowest(volume, line, shoulders, usual) or usual, (shoulders + usual) / 2)
    neck = shoulders + 0.4 * (head - shoulders)
    return lines.along(line, [0, 0.28 * shoulders, 0.62 * shoulders, neck, head, 1])


def level_joints(volume: VoxelGrid, line: Array, shoulders: float) -> Array:
    """Place the joints of `upright_joints` for a head carried in front: the last is its nose."""
    shoulders = float(np.clip(shoulders, 0.1, 0.75))
    above = 1 - shoulders
    head = narrowest(volume, line, shoulders, shoulders + 0.55 * above)
    head = max(head or shoulders + 0.58 * above, shoulders + 0.3 * above)
    neck = shoulders + 0.42 * (head - shoulders)
    joints = lines.along(line, [0, 0.45 * shoulders, 0.9 * shoulders, neck, head, 1])
    joints[5] = volume.exit(joints[5], unit(joints[5] - joints[4] + 1e-3 * FRONT))
    return joints


def tail_line(volume: VoxelGrid, hips: Array, limbs: Array, *, upright: bool) -> Array | None:
    """Trace the tail's centre line [P, 3] from base to tip, if the body has one."""
    first = volume.nearest(hips)
    girth = max(float(volume.depths[first]), 0.25 * volume.size)
    x, y, z = (volume.cells - hips).T
    # The way to a tail starts backwards; a cape or a plait is reached by way of the shoulders.
    rump = (z <= 1) & (np.sqrt(x**2 + y**2 + z**2) < 1.2 * girth)
    distances = volume.distances(np.array([first]), within=rump | (~limbs & (z < -0.7 * girth)))
    tails = []
    for branch in branches(volume, distances):
        line = branch.line[np.argmax(branch.line[:, 2] < hips[2] - 0.7 * girth) :]
        base, tip = line[0] - hips, line[-1] - hips
        central = abs(base[0]) < (0.4 + 2 * (1 - volume.symmetry)) * girth
        rooted = central and abs(base[1]) < max(1.3 * girth, -base[2])
        long = tip[2] < -1.2 * girth and lines.lengths(line)[-1] > 0.5 * girth
        worn = upright and (branch.flatness > 3 or _lines_the_back(volume, line, hips + UP * girth))
        if rooted and long and not worn and branch.slenderness > 1.35:
            tails.append((distances[branch.slices[-1][0]], line))
    if not tails:
        return None
    line = max(tails, key=lambda tail: float(tail[0]))[1]
    # The longest way through a fan or a fork leads to one corner of it.
    if (volume.depth_at(line * lines.MIRROR) > 0.5).mean() > 0.8:
        line = line * [0, 1, 1]
    return line


def _lines_the_back(volume: VoxelGrid, line: Array, waist: Array) -> bool:
    """Tell whether most of `line` is above the `waist`, with no gap between it and the trunk."""
    joined = [p[1] > waist[1] and volume.exit(p, FRONT)[2] > waist[2] for p in line[::3]]
    return bool(np.mean(joined) > 0.5)
