"""Placing a leg, in cells: hip, knee, a hock if it has one, ankle, toes and the toes' tip."""

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.topology import Topology
from npckit.rigging.fit import lines
from npckit.rigging.fit.branches import Branch
from npckit.rigging.fit.lines import FRONT, LEFT, UP
from npckit.rigging.fit.parts import Parts
from npckit.rigging.fit.voxels import VoxelGrid

# Of the way from hip to ankle: a bend this deep is the model's own, and not the swell of a calf.
_CLEAR_BEND, HOCK = 0.09, 0.06


def sprawls(branch: Branch) -> bool:
    """Tell whether a leg leaves the trunk sideways, as a lizard's, a spider's or a flipper does."""
    root, middle, tip = lines.along(branch.line, [0, 0.5, 1])
    drop = root[1] - branch.line[:, 1].min()
    spread = max(abs(middle[0] - root[0]) / 0.55, abs(tip[0] - root[0]))
    stump = branch.length < 3 * branch.width and unit(tip - middle)[1] < -0.8
    return bool(spread > 0.8 * drop or middle[1] > root[1]) and not stump


def ceiling(skin: Topology, branch: Branch) -> float:
    """Find the highest place for the hip of a leg that is a piece of its own, or else infinity."""
    thigh, shin = lines.along(branch.line, [0.1, 0.5])
    low, high = np.full((2, skin.islands.max() + 1, 3), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(low, skin.islands, skin.positions)
    np.maximum.at(high, skin.islands, skin.positions)
    trunk = (low[:, 0] < -1) & (high[:, 0] > 1)
    own = ~trunk & np.all((low <= thigh) & (thigh <= high), axis=1)
    if not own.any() or np.any(trunk & (low[:, 1] < shin[1])):
        return np.inf
    return max(float(high[own, 1].max()) - 0.2 * branch.width, float(branch.line[0, 1]))


def crotch_of(parts: Parts, branch: Branch) -> float:
    """Find the height at which the trunk ends, between a leg and its twin."""
    cells, root = parts.volume.cells[parts.core], branch.line[0]
    near = np.abs(cells[:, 2] - root[2]) <= max(0.3 * branch.width, 1)
    near &= cells[:, 1] > root[1] - max(0.4 * branch.length, 1.5 * branch.width)
    return float(cells[near, 1].min() - 1 if near.any() else root[1])


def upright_hip(parts: Parts, branch: Branch, lowest: float) -> Array:
    """Place a hip [3] a thigh's radius above the crotch, but not below `lowest`, as in a coat."""
    volume, thigh = parts.volume, lines.along(branch.line, np.linspace(0.05, 0.3, 6))
    (x, _, z), radius = thigh[:3].mean(axis=0), float(np.median(volume.depth_at(thigh)))
    y = max(crotch_of(parts, branch) + 0.9 * radius, lowest)
    middle = volume.inside(np.array([0, y, z]))
    back, front = (volume.exit(middle, way)[2] for way in (-FRONT, FRONT))
    # A belly or a tail may reach far from the legs; the hips stay over them.
    z += np.clip((back + front) / 2 - z, -0.3 * radius, 0.3 * radius)
    flank = abs(volume.exit(middle, LEFT * np.sign(x))[0])
    return volume.inside(np.array([np.sign(x) * min(0.9 * abs(x), 0.65 * flank), y, z]))


def slung_hip(parts: Parts, branch: Branch, fraction: float, highest: float) -> Array:
    """Place a hip [3] above the leg, `fraction` of the way up a level trunk, up to `highest`."""
    volume, top = parts.volume, lines.along(branch.line, 0.05)
    # The rump falls away over the legs, so the trunk is measured a little further in.
    z = top[2] + np.clip(parts.centre[2] - top[2], -0.4 * branch.width, 0.4 * branch.width)
    column = np.array([0, top[1], z]) + UP * np.arange(-branch.width, volume.size)[:, None]
    depths = volume.depth_at(column)
    middle = volume.inside(column[np.argmax(depths >= 0.9 * depths.max())])
    # A neck may rise from here, so neither side is much further than the trunk is thick.
    belly, back = (volume.exit(middle, way)[1] - middle[1] for way in (-UP, UP))
    belly, back = middle[1] + np.clip([belly, back], -1.6 * depths.max(), 1.5 * depths.max())
    middle[1:] = max(min(belly + fraction * (back - belly), highest), top[1]), top[2]
    middle = volume.inside(middle)
    flank = abs(volume.exit(middle, LEFT * np.sign(top[0]))[0])
    middle[0] = np.sign(top[0]) * min(abs(top[0]), 0.7 * flank)
    return volume.inside(middle)


def standing_leg(branch: Branch, hip: Array, folds: Array, *, knee: float, hock: float) -> Array:
    """Place a leg [5 or 6, 3] from `hip` down `branch`.

    Its knee is where the model bends, or else at the fraction `knee` from hip to ankle. It folds
    along the pole vector `folds` [3]. If it bends backwards low down, by over the fraction
    `hock` of its length, it gets a stifle and a hock.
    """
    volume = branch.volume
    ankle, toes, tip = _foot(branch, hip)
    # The first slices take in the belly and the buttock.
    free = branch.line[len(branch.line) // 10 :]
    free = free[: int(np.linalg.norm(free - ankle, axis=1).argmin())]
    line = lines.smoothed(np.vstack([hip, free[free[:, 1] < hip[1] + 1], ankle]))
    span = max(float(np.linalg.norm(hip - ankle)), 1.0)

    def bend(start: float, end: float, way: Array, chord: Array) -> tuple[float, float]:
        fractions = np.linspace(start, end, 17)
        bends = lines.off_chord(lines.along(line, fractions), hip, chord) @ way / span
        return float(fractions[bends.argmax()]), float(bends.max())

    low, backwards = bend(0.45, 0.85, -FRONT, ankle)
    if backwards > hock and span > 2.5 * branch.width:
        heel = volume.inside(lines.along(line, low))
        high, forwards = bend(0.35 * low, 0.7 * low, FRONT, heel)
        stifle = lines.along(line, high if forwards > HOCK else 0.5 * low)
        stifle += 0.5 * (volume.exit(stifle, FRONT) - stifle).clip(0, 0.5 * branch.width)
        joints = np.array([hip, volume.inside(stifle), heel, ankle])
        return np.vstack([_zigzag(volume, joints, FRONT), toes, tip])
    at, depth = bend(0.3, 0.7, folds, ankle)
    middle = volume.inside(lines.along(line, at if depth > _CLEAR_BEND else knee))
    return np.vstack([lines.bent(volume, np.array([hip, middle, ankle]), folds), toes, tip])


def pillar(parts: Parts, branch: Branch, hip: Array, *, front: bool, hock: float) -> Array:
    """Place a quadruped's leg [5 or 6, 3]. A long one bends twice, and a stubby one once."""
    long = branch.length > 3 * branch.width
    if front and hip[1] - branch.line[:, 1].min() > 3.5 * branch.width:
        return _foreleg(parts, branch, hip)
    bends = lines.off_chord(branch.line[: len(branch.line) * 3 // 4], hip, _foot(branch, hip)[0])
    bend = bends[np.abs(bends[:, 2]).argmax(), 2] / max(hip[1] - branch.line[-1, 1], 1)
    forwards = bend > 0 if abs(bend) > 0.1 else long == front
    folds = FRONT if forwards else -FRONT
    # A beast has a hock even where its leg is modelled straight.
    knee = 0.6 if long else 0.5
    return standing_leg(branch, hip, folds, knee=knee, hock=np.inf if front else min(hock, -0.02))


def _foreleg(parts: Parts, branch: Branch, shoulder: Array) -> Array:
    """Place a long foreleg [6, 3]: its elbow points back at the belly, and its wrist forwards."""
    volume = branch.volume
    _, wrist, *foot = standing_leg(branch, shoulder, FRONT, knee=0.66, hock=np.inf)
    low, high = wrist[1] + np.array([0.35, 0.7]) * (shoulder - wrist)[1]
    height = np.clip(crotch_of(parts, branch), low, high)
    elbow = branch.line[np.abs(branch.line[:, 1] - height).argmin()] * [1, 0, 1] + UP * height
    shoulder = volume.inside(shoulder + FRONT * 0.3 * branch.width)
    joints = np.array([shoulder, volume.inside(elbow), wrist, foot[0]])
    return np.vstack([_zigzag(volume, joints, -FRONT), *foot[1:]])


def _zigzag(volume: VoxelGrid, joints: Array, towards: Array) -> Array:
    """Pre-bend `joints` [4, 3]: the second along `towards` [3], and the third the other way."""
    joints[1:] = lines.bent(volume, joints[1:], -towards)
    joints[:3] = lines.bent(volume, joints[:3], towards)
    return joints


def _foot(branch: Branch, hip: Array) -> tuple[Array, Array, Array]:
    """Place the ankle [3], where the foot has narrowed to the shank, the toes and their tip."""
    volume, line = branch.volume, branch.line
    cells = volume.cells[branch.members]
    sole = cells[:, 1].min()
    leg = max(hip[1] - sole, 0.7 * branch.length)
    highest = max(round(0.25 * leg), 1)
    cuts = [cells[cells[:, 1] == sole + level] for level in range(highest + 1)]
    spans = np.array([np.ptp(cut[:, 2]) + 1 if len(cut) else np.inf for cut in cuts])
    longest = int(np.where(np.isfinite(spans), spans, 0).argmax())
    shank = spans[longest:].min()
    level = longest + int(np.argmax(spans[longest:] <= shank + 0.25 * (spans[longest] - shank)))
    if spans[longest] < 1.25 * shank:
        level = round(0.13 * leg)
    height = sole + min(max(level, round(0.1 * leg), 1), highest)
    # The line cuts the corner at the heel, so the shank just above it says where the ankle is.
    above = line[max(int(np.argmax(line[:, 1] <= height + 1)) - 1, 0)]
    above = above if line[:, 1].min() <= height + 1 else line[-1]
    cut = cells[(cells[:, 1] == height + 1) & (np.linalg.norm(cells - above, axis=1) < leg / 3)]
    ankle = volume.inside((cut.mean(axis=0) if len(cut) else above) * [1, 0, 1] + UP * height)

    foot = cells[cells[:, 1] <= sole + (height - sole) * 2 // 3]
    tip = foot[foot[:, 2] >= foot[:, 2].max() - 0.15 * np.ptp(foot[:, 2])].mean(axis=0)
    tip[1:] = min(tip[1], (sole + ankle[1]) / 2), max(foot[:, 2].max() - 1, ankle[2] + 1)
    ball = ankle + 0.6 * (tip - ankle)
    ball[1] = tip[1]
    return ankle, volume.inside(ball), tip


def sprawled_leg(parts: Parts, branch: Branch) -> Array:
    """Place a leg [5, 3] in a flipper, or in a limb that reaches out sideways."""
    volume, line = branch.volume, parts.to_the_trunk(branch)
    inwards = unit(line[0] - lines.along(line, 0.2))
    hip = volume.inside(line[0] + min(0.2 * branch.length, 0.8 * branch.width) * inwards)
    line = lines.smoothed(np.vstack([hip, line]), 1)
    span = lines.lengths(line)[-1]

    def corner(start: float, options: Array, usual: float) -> float:
        ends = lines.along(line, [start, 1])
        bends = np.linalg.norm(lines.off_chord(lines.along(line, options), *ends), axis=1) / span
        return float(options[bends.argmax()]) if bends.max() > 0.5 * _CLEAR_BEND else usual

    knee = corner(0, np.linspace(0.25, 0.55, 13), 0.38)
    ankle = corner(knee, np.linspace(0.7, 0.86, 9), 0.78)
    joints = lines.along(line, [0, knee, ankle, (ankle + 1) / 2, 1])
    joints[:-1] = [volume.inside(joint) for joint in joints[:-1]]
    offset = lines.off_chord(joints[1], joints[0], joints[2])
    clear = np.linalg.norm(offset) > _CLEAR_BEND * np.linalg.norm(joints[2] - joints[0])
    joints[:3] = lines.bent(volume, joints[:3], offset if clear else UP + 0.5 * FRONT)
    return joints


def buried_leg(volume: VoxelGrid, hip: Array) -> Array:
    """Place a leg [5, 3] where the shape shows none: straight down from `hip`, on its own side."""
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
