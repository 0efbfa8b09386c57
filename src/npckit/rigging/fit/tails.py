"""Tracing a tail, and the whole of a serpent. In cells."""

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.rigging.fit import lines
from npckit.rigging.fit.branches import Branch, branches
from npckit.rigging.fit.lines import FRONT
from npckit.rigging.fit.parts import Parts
from npckit.rigging.fit.voxels import VoxelGrid, path_to_root

# Length over thickness, at least; and the fraction of a serpent that lies in the tube round it.
_SERPENTINE, _TUBULAR = 6.5, 0.9
# Its bulk over that of a round tube, at most; and if it stands on end.
_OVAL = {False: 2.3, True: 1.5}


def tail_line(
    parts: Parts, hips: Array, away: Array, free: Array, *, upright: bool
) -> Array | None:
    """Trace the tail [P, 3] that leaves `hips` towards `away` [3], among the cells `free` [N]."""
    volume = parts.volume
    first = volume.nearest(hips)
    girth = max(float(volume.depths[first]), 0.25 * volume.size)
    offsets = volume.cells - hips
    behind = offsets @ away
    # The way to a tail starts backwards; a cape or a plait is reached by way of the shoulders.
    rump = (behind >= -1) & (np.linalg.norm(offsets, axis=1) < 1.2 * girth)
    within = rump | (free & (behind > (0.7 * girth if upright else 0)))
    distances = volume.distances(np.array([first]), within=within & (parts.sound | rump))
    tails = []
    loose = [each for each in parts.singles if free[each.slices[0][0]] and not upright]
    for branch in (*branches(volume, distances), *loose):
        beyond = (branch.line - hips) @ away > 0.7 * girth
        line = branch.line[beyond.argmax() :]
        hangs = unit(line[-1] - line[0])[1] < -0.7
        base = line[0] - hips
        central = abs(base[0]) < (0.5 + 2 * (1 - volume.symmetry)) * girth
        rooted = central and (not upright or abs(base[1]) < max(1.5 * girth, -base[2]))
        reach = np.linalg.norm(base) + lines.lengths(line)[-1]
        long = beyond.any() and reach > 2 * girth
        worn = upright and (branch.flatness > 3 or _lines_the_body(volume, line, hips, girth))
        long &= not upright or (line[-1] - hips) @ away > 1.5 * girth
        if (
            rooted
            and long
            and not worn
            and len(line) > 3
            and branch.slenderness > 1 + 0.4 * upright
        ):
            # A branch that starts at the hips takes in the rump, and its line sags.
            whip = branch in loose and branch.length > 0.3 * volume.size and hangs
            tails.append((reach * (1 + whip), led_up(parts, branch, hips) if whip else line))
    if not tails and not upright:
        # An abdomen, or a tail that forks, shows no root. It is whatever goes on far behind.
        last = int(np.where(free & (np.abs(offsets[:, 0]) <= 1), behind, -1).argmax())
        line = lines.smoothed(np.vstack([hips, parts.path(first, last)]))
        line = line[np.flatnonzero((line - hips) @ away < 0.7 * girth)[-1] :]
        tails = [(0, line)] if behind[last] > 2.5 * girth else []
    if not tails:
        return None
    line = max(tails, key=lambda tail: float(tail[0]))[1]
    # The longest way through a fan or a fork leads to one corner of it.
    if (volume.depth_at(line * lines.MIRROR) > 0.5).mean() > 0.8:
        line = line * [0, 1, 1]
        line = line[: max(int(np.flatnonzero(volume.depth_at(line) > 0.5).max(initial=0)) + 1, 3)]
    if not upright and np.linalg.norm(line[0] - hips) > 1.6 * girth:
        lead = volume.inside(hips + 1.1 * girth * unit(line[0] - hips))
        line = lines.smoothed(np.vstack([lead, line]))
    return line


def led_up(parts: Parts, branch: Branch, top: Array) -> Array:
    """Lead the line [P, 3] of what hangs behind a head or a rump up its back, to beside `top`."""
    volume, line = parts.volume, parts.to_the_trunk(branch)
    if line[0, 1] > top[1] - branch.width:
        return line
    within = (volume.inside(line[0] + (top - line[0]) * [0, rise, 1]) for rise in (1, 0.55))
    backs = [volume.exit(at, -FRONT) + FRONT * branch.width / 2 for at in within]
    return lines.smoothed(np.vstack([*backs, line]), 1)


def _lines_the_body(volume: VoxelGrid, line: Array, hips: Array, girth: float) -> bool:
    """Tell whether most of `line` is in a pack or a skirt: off the `hips`, with no gap in front."""
    joined = [abs(p[1] - hips[1]) > girth and volume.exit(p, FRONT)[2] > hips[2] for p in line[::3]]
    return bool(np.mean(joined) > 0.5)


def longest_line(parts: Parts) -> Array:
    """Trace the medial axis [P, 3] between the two furthest ends of a body."""
    volume, ends = parts.volume, [int(parts.volume.depths.argmax())]
    for _ in range(2):
        reach = volume.distances(np.array(ends[-1:]), within=parts.sound)
        stout = np.isfinite(reach) & (volume.depths >= 0.25 * volume.depths.max())
        ends.append(int(np.where(stout, reach, -1).argmax()))
    path = path_to_root(volume.medial_tree(ends[1], within=parts.sound), ends[2])
    line = lines.smoothed(volume.cells[[*path, path[-1]]].astype(float), 0.08 * volume.size)
    # A tongue is left out, and each end is followed straight on to the skin.
    tips = (
        volume.exit(line[n], unit(line[n] - lines.along(line, at)))
        for n, at in ((0, 0.05), (-1, 0.95))
    )
    return lines.smoothed(np.vstack([next(tips), line, next(tips)]), 1)


def headwardness(volume: VoxelGrid, line: Array) -> float:
    """Vote from -1 to 1 that `line` [P, 3] ends in the head: a tail thins out, and a head stops."""
    radii, end = volume.depth_at(line) + 0.1, len(line) // 6 + 1
    return float(np.clip(np.log(radii[-end:].mean() / radii[:end].mean()) / 0.25, -1, 1))


def is_serpentine(volume: VoxelGrid, line: Array) -> bool:
    """Tell whether all of `volume` is one long, round tube about `line` [P, 3]."""
    from scipy.spatial import KDTree

    radii = volume.depth_at(line)
    girth = float(np.percentile(radii, 70))
    gaps, nearest = KDTree(line).query(volume.cells[::7])
    tubular = np.mean(gaps < 2.4 * np.maximum(radii[nearest], 0.6 * girth) + 1)
    # A straight one that stands on end may be a person with arms held in, who is flatter.
    standing = abs((line[-1] - line[0]) @ volume.axes[:, 1]) > 0.85 * len(line)
    round_enough = len(volume.cells) < _OVAL[bool(standing)] * np.pi * np.sum(radii**2)
    return bool(len(line) > _SERPENTINE * 2 * girth and tubular > _TUBULAR and round_enough)
