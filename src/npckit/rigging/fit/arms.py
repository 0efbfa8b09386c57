"""Arms, wings and fins. Each is [4, 3], in cells: shoulder, elbow, wrist and tip."""

from itertools import combinations

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.rigging.fit import lines
from npckit.rigging.fit.backbone import Backbone
from npckit.rigging.fit.branches import Branch
from npckit.rigging.fit.lines import FRONT, LEFT, UP
from npckit.rigging.fit.parts import Pair, Parts
from npckit.rigging.fit.voxels import VoxelGrid

_CLEAR_BEND = 0.1
# Of the width across the arms: the body is this narrow just above the shoulders.
_NAPE = 0.55
# Of a wing's length: a part of it this far from every bone gets a finger.
_UNREACHED, _MOST_FINGERS = 0.16, 4
_SCALLOP = 0.025
# Of the length of an arm of boxes.
_BLOCK_WRIST = 0.82


def empty_handed(pair: Pair) -> tuple[Branch, Branch]:
    """Trim off the staff or sword that makes one of two arms much the longer."""
    count = min(len(branch.slices) for branch in pair)
    left, right = (
        Branch(branch.volume, branch.slices[:count], [])
        if len(branch.slices) > 1.25 * count and abs(branch.line[0, 0]) > 0.6 * pair.root[0]
        else branch
        for branch in pair
    )
    return left, right


def arm_line(branch: Branch, flank: float) -> Array:
    """Extend the centre line of `branch` into the shoulder. Returns [P, 3].

    An arm parts from the trunk at the armpit, but turns about a point further up its own axis: just
    under the skin, and no nearer the middle than `flank`.
    """
    if branch.hinges is not None:
        return branch.line
    volume = branch.volume
    start, further = lines.along(branch.line, [0.2, 0.5])
    inwards = unit(start - further)
    radius, armpit = volume.depth_at(start)[0], abs(branch.line[0, 0])
    reach = np.linalg.norm(volume.exit(start, inwards) - start) - radius
    flank = np.clip(flank, armpit - 2.5 * radius, max(armpit, abs(start[0]) - radius))
    closing = -inwards[0] * np.sign(start[0])
    if closing > 0:
        reach = min(reach, (abs(start[0]) - flank) / closing)
    shoulder = start + inwards * np.clip(reach, 0, 1.5 * branch.length)
    return lines.smoothed(np.vstack([shoulder, branch.line[int(0.2 * len(branch.line)) + 1 :]]))


def raised(branch: Branch, line: Array, backbone: Backbone, least: float) -> Array:
    """Lead the `line` [P, 3] of an arm that lies against the ribs up to the shoulder.

    That is where the body, going up from the armpit, narrows to a neck with a head above it.
    Where hair or armour hides the neck, it is at the height `least`, or else stays.
    """
    volume, side = branch.volume, np.sign(line[0, 0])
    way = unit(branch.line[-1] - branch.line[0])
    spine = backbone.line[backbone.line[:, 1] > line[0, 1]]
    if branch.hinges is not None or way[0] * side > 0.8 or len(spine) < 3:
        return line
    spine = spine + FRONT * np.clip(line[0, 2] - spine[:, 2:], -1, 1)
    flanks = np.array([volume.exit(at, side * LEFT)[0] * side for at in spine])
    narrow = flanks < _NAPE * np.maximum.accumulate(flanks)
    top, radius = spine[narrow.argmax()], float(np.median(volume.depth_at(line)))
    headed = narrow.any() and backbone.line[-1, 1] - top[1] > 0.15 * volume.size
    level = int(np.argmin(np.abs(spine[:, 1] - (top[1] - 1.3 * radius - 1 if headed else least))))
    across = max(flanks[level] - radius, 0.6 * flanks[level])
    shoulder = np.array([side * across, *spine[level, 1:]])
    if not 0.08 * volume.size < shoulder[1] - line[0, 1] < 0.35 * volume.height:
        return line
    free = branch.line[len(branch.line) // 5 :]
    return lines.smoothed(np.vstack([volume.inside(shoulder), free]))


def free_arm(branch: Branch, line: Array) -> Array:
    """Place the joints of the arm in `branch`, whose `arm_line` is `line`."""
    volume = branch.volume
    if branch.hinges is not None:
        # An arm of boxes has no wrist to go by, and bends at its seam.
        joints = lines.along(line, [0, 0.52 * _BLOCK_WRIST, _BLOCK_WRIST, 1])
        if len(branch.hinges) > 2 and lines.nearest_fraction(line, branch.hinges[1]) < 0.65:
            joints[1] = branch.hinges[1]
        return np.vstack([lines.bent(volume, joints[:3], -FRONT), joints[3]])
    wrist = _wrist(branch, min(lines.lengths(branch.line)[-1] / lines.lengths(line)[-1], 1))
    joints = lines.along(line, [0, 0.52 * wrist, wrist, 1])
    points = lines.along(line, np.linspace(0.35, 0.65, 13) * wrist)
    offsets = lines.off_chord(points, joints[0], joints[2])
    deepest = int(np.linalg.norm(offsets, axis=1).argmax())
    towards = -FRONT - 0.3 * UP * abs(unit(joints[2] - joints[0])[2])
    clear = np.linalg.norm(offsets[deepest]) > _CLEAR_BEND * np.linalg.norm(joints[2] - joints[0])
    if clear and unit(offsets[deepest]) @ FRONT < 0.3:
        joints[1], towards = points[deepest], unit(offsets[deepest]) + towards
    joints[:3] = lines.bent(volume, np.array([volume.inside(j) for j in joints[:3]]), towards)
    return joints


def _wrist(branch: Branch, free: float) -> float:
    """Find the fraction of an arm at which it narrows before the hand, or else a human's.

    `branch` is the fraction `free` of the arm.
    """
    from scipy.ndimage import gaussian_filter1d

    areas = gaussian_filter1d(branch.areas, 1)
    fractions = np.linspace(1 - free, 1, len(areas))
    narrowing = np.maximum.accumulate(areas[::-1])[::-1] / areas
    score = np.minimum(narrowing, 1.6) - ((fractions - 0.73) / 0.25) ** 2
    return float(np.clip(fractions[score.argmax()], 0.55, 0.85))


def blade(branch: Branch) -> Array:
    """Place the joints of a wing or a fin. They lie near its leading edge."""
    volume, line = branch.volume, branch.line
    inwards = unit(line[0] - lines.along(line, 0.3))
    root = line[0] + inwards * np.clip(0.5 * abs(line[0, 0]), 0, 0.1 * branch.length)
    joints = lines.along(lines.smoothed(np.vstack([root, line])), [0, 0.3, 0.6, 1])
    joints[:3] = [volume.inside(joint) for joint in joints[:3]]
    for joint in joints[1:3]:
        joint += 0.4 * (volume.exit(joint, FRONT) - joint)
    joints[:3] = lines.bent(volume, joints[:3], -FRONT - 0.3 * UP * abs(inwards[2]))
    return joints


def wing_fingers(branch: Branch, joints: Array) -> list[tuple[int, Array]]:
    """Spread fingers over what the `joints` [4, 3] of a wing leave out, from the tip inwards.

    Returns for each the joint that it hangs from, and its own [3, 3].
    """
    from scipy.spatial import KDTree

    volume = branch.volume
    cells, found = volume.cells[branch.members].astype(float), []
    bones, reach = lines.along(joints, np.linspace(0, 1, 40)), lines.lengths(joints)[-1]
    for _ in range(_MOST_FINGERS):
        gaps = np.asarray(KDTree(bones).query(cells)[0])
        if gaps.max() < _UNREACHED * reach + volume.depths[branch.members].max():
            break
        tip = cells[gaps.argmax()]
        parent = int(np.argmin(np.linalg.norm(joints[:3] - tip, axis=1) * [1.15, 1.05, 1]))
        finger = joints[parent] + np.outer([0.15, 0.55, 1], tip - joints[parent])
        finger = cells[np.asarray(KDTree(cells).query(finger)[1])]
        bones = np.vstack([bones, lines.along(finger, np.linspace(0, 1, 20))])
        found.append((parent, finger))
    # Skin hangs in scallops between fingers. A bird's or an insect's wing is rounded.
    tips = [joints[-1], *(finger[-1] for _, finger in found)]
    chords = [np.linspace(a, b, 7)[2:-2] for a, b in combinations(tips, 2)]
    if not chords or np.max(KDTree(cells).query(np.vstack(chords))[0]) < max(_SCALLOP * reach, 1.5):
        return []
    return sorted(found, key=lambda each: float(np.linalg.norm(each[1][-1] - joints[-1])))


def lone_arm(parts: Parts, shoulders: Array, pelvis: Array) -> Branch | None:
    """Find an arm whose twin is lost, or lies against the body: a long tube out of one flank."""
    trunk = shoulders[1] - pelvis[1]
    for branch in parts.singles:
        across, rise, ahead = branch.line[0] - shoulders
        aside = abs(across) > max(abs(ahead), branch.width) and -0.6 < rise / trunk < 0.3
        if aside and branch.length > 0.5 * trunk and branch.flatness < 2.5:
            return branch
    return None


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
