"""Arms and wings. Each is [4, 3], in cells: shoulder, elbow, wrist and tip."""

from dataclasses import replace

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.rigging.fit import lines
from npckit.rigging.fit.lines import FRONT, LEFT, MIRROR, UP
from npckit.rigging.fit.sections import Branch, branches
from npckit.rigging.fit.voxels import VoxelGrid

# Length over width. Below the first a branch is a cheek or a pocket; below the second, no arm.
_STUBBY, _SLENDER = 1.25, 1.6
_CLEAR_BEND = 0.1


def side_pairs(volume: VoxelGrid, legs: Array, *, peel: int = 0) -> list[tuple[Branch, Branch]]:
    """Find the branches that stick out to both sides alike, outside `legs` (bool [N]).

    Taking `peel` layers of cells off the skin parts a hand from the hip that it touches.
    """
    within = volume.depths > peel
    middle = np.flatnonzero(within & (volume.cells[:, 0] == 0))
    if not len(middle):
        return []
    found = [
        branch
        for branch in branches(volume, volume.distances(middle, within=within))
        if branch.slenderness > _STUBBY and legs[np.concatenate(branch.slices)].mean() < 0.3
    ]
    pairs = []
    right = [branch for branch in found if branch.line[0, 0] < 0]
    for left in (branch for branch in found if branch.line[0, 0] > 0):
        for other in right:
            apart = np.linalg.norm(left.line[0] - other.line[0] * MIRROR)
            if apart < 0.35 * volume.size and 0.3 < left.length / other.length < 3.3:
                pairs.append((left, other))
                right.remove(other)
                break
    return pairs


def arm_pair(pairs: list[tuple[Branch, Branch]], hips: float) -> tuple[Branch, Branch] | None:
    """Choose the arms among `pairs`: long, rooted above the height `hips`, below ears and horns."""
    pairs = [pair for pair in pairs if min(each.slenderness for each in pair) > _SLENDER]
    pairs = [_evened(*pair) for pair in pairs if pair[0].line[0, 1] > hips]
    longest = max((pair[0].length for pair in pairs), default=0)
    pairs = [pair for pair in pairs if pair[0].length > 0.55 * longest]
    return min(pairs, key=lambda pair: float(pair[0].line[0, 1]), default=None)


def _evened(left: Branch, right: Branch) -> tuple[Branch, Branch]:
    """Trim off the staff or sword that makes one of two arms much the longer."""
    count = min(len(left.slices), len(right.slices))
    if max(len(left.slices), len(right.slices)) < 1.25 * count:
        return left, right
    return replace(left, slices=left.slices[:count]), replace(right, slices=right.slices[:count])


def arm_line(volume: VoxelGrid, branch: Branch, flank: float) -> Array:
    """Extend the centre line of `branch` into the shoulder. Returns [P, 3].

    An arm parts from the trunk at the armpit, but turns about a point further up its own axis: just
    under the skin, and no nearer the middle than `flank`.
    """
    start, further = lines.along(branch.line, [0.15, 0.45])
    inwards = unit(start - further)
    radius, armpit = volume.depth_at(start)[0], abs(branch.line[0, 0])
    reach = np.linalg.norm(volume.exit(start, inwards) - start) - radius
    flank = np.clip(flank, armpit - 2.5 * radius, armpit)
    closing = -inwards[0] * np.sign(start[0])
    if closing > 0:
        reach = min(reach, (abs(start[0]) - flank) / closing)
    shoulder = start + inwards * np.clip(reach, 0, branch.length)
    kept = branch.line[int(0.15 * len(branch.line)) + 1 :]
    return lines.smoothed(np.vstack([shoulder, kept]))


def free_arm(volume: VoxelGrid, branch: Branch, line: Array, *, wing: bool) -> Array:
    """Place the joints of the arm or wing in `branch`, whose `arm_line` is `line`."""
    free = min(lines.lengths(branch.line)[-1] / lines.lengths(line)[-1], 1)
    wrist = 0.62 if wing else _wrist(branch, free)
    joints = lines.along(line, [0, 0.52 * wrist, wrist, 1])
    if wing:
        # The bones of a wing lie near its leading edge, and feathers make up the rest.
        joints[:3] = [joint + 0.4 * (volume.exit(joint, FRONT) - joint) for joint in joints[:3]]
    points = lines.along(line, np.linspace(0.35, 0.65, 13) * wrist)
    offsets = lines.off_chord(points, joints[0], joints[2])
    deepest = int(np.linalg.norm(offsets, axis=1).argmax())
    towards = -FRONT - 0.3 * UP * abs(unit(joints[2] - joints[0])[2])
    clear = np.linalg.norm(offsets[deepest]) > _CLEAR_BEND * np.linalg.norm(joints[2] - joints[0])
    if clear and not wing and unit(offsets[deepest]) @ FRONT < 0.3:
        joints[1], towards = points[deepest], unit(offsets[deepest]) + towards
    joints[:3] = lines.bent(volume, np.array([volume.inside(j) for j in joints[:3]]), towards)
    return joints


def _wrist(branch: Branch, free: float) -> float:
    """Find the fraction of an arm at which it narrows before the hand, or else a human's.

    `branch` is the fraction `free` of the arm.
    """
    from scipy.ndimage import gaussian_filter1d

    areas = gaussian_filter1d(np.array([len(cells) for cells in branch.slices], dtype=float), 1)
    fractions = np.linspace(1 - free, 1, len(areas))
    narrowing = np.maximum.accumulate(areas[::-1])[::-1] / areas
    score = np.minimum(narrowing, 1.6) - ((fractions - 0.73) / 0.25) ** 2
    return float(np.clip(fractions[score.argmax()], 0.55, 0.85))


def buried_arm(volume: VoxelGrid, start: Array, end: Array, side: float) -> Array:
    """Place an arm or a folded wing under the flank, beside the line from `start` to `end`."""
    joints = []
    for fraction, out in ((0, 0.65), (0.39, 0.8), (0.75, 0.82), (1, 0.85)):
        middle = volume.inside(start + fraction * (end - start))
        level = volume.cells[np.abs(volume.cells[:, 1:] - middle[1:]).max(axis=1) <= 1.5]
        flank = (level[:, 0] * side).max()
        joints.append(volume.inside(middle * [0, 1, 1] + LEFT * side * out * flank))
    arm = np.array(joints)
    level = abs(unit(end - start)[2]) > 0.7
    arm[:3] = lines.bent(volume, arm[:3], UP if level else -FRONT)
    return arm
