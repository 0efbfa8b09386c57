"""Finding fingers, in a finer grid round one hand."""

import numpy as np

from npckit.anatomy.joint_names import FINGERS
from npckit.core.arrays import Array, unit
from npckit.rigging.fit import lines
from npckit.rigging.fit.branches import Branch, leaves, seams
from npckit.rigging.fit.voxels import VoxelGrid, path_to_root, voxelize_box

# Cells from the wrist to the fingertips.
_ALONG = 60
# Of that length: how far the box reaches behind the wrist, past the tip, and to the sides.
_BEHIND, _BEYOND, _ASIDE = 0.2, 1.35, 0.8
# The free part of a finger is at least this long, and the knuckles are this far from the wrist.
_SHORTEST, _KNUCKLES = 0.1, 0.52


def find_fingers(corners: Array, wrist: Array, tip: Array) -> dict[str, Array]:
    """Find the fingers of the hand from `wrist` to `tip` [3], among triangles [T, 3, 3].

    Returns three joints and a tip [4, 3] for each, in the triangles' space, by name. A mitten has a
    thumb and an index finger, and a fist or a stump has none.
    """
    length = float(np.linalg.norm(tip - wrist))
    volume = _hand(corners, wrist, tip, length)
    if volume is None:
        return {}
    start, sound = volume.to_cells(wrist), ~seams(volume)
    cuff = np.flatnonzero(sound & (np.linalg.norm(volume.cells - start, axis=1) < 0.3 * _ALONG))
    if not len(cuff):
        return {}
    root = int(cuff[volume.depths[cuff].argmax()])
    palm = np.flatnonzero(sound & (volume.depths > 0.75 * volume.depths[root]))
    palm = palm[np.linalg.norm(volume.cells[palm] - start, axis=1) < 0.45 * _ALONG]
    reach = volume.distances(palm, within=sound, starts=-volume.depths[palm])
    digits = [leaf for leaf in leaves(volume, reach) if _is_digit(leaf, start)]
    widest = max((digit.width for digit in digits), default=0)
    digits = [digit for digit in digits if digit.width > 0.3 * widest]
    digits = sorted(digits, key=lambda digit: -digit.length * digit.width)[: len(FINGERS)]
    if len(digits) < 2:
        return {}
    tree = volume.medial_tree(root, within=sound)
    named = _named(digits, start)
    return {
        name: volume.to_model(_joints(digit, tree, start, thumb=name == "thumb"))
        for name, digit in named.items()
    }


def _hand(corners: Array, wrist: Array, tip: Array, length: float) -> VoxelGrid | None:
    """Fill a grid along the hand, with z towards its tip, so that no gap between fingers fills."""
    along = unit(tip - wrist)
    near = corners[np.linalg.norm(corners - (wrist + tip) / 2, axis=2).min(axis=1) < 1.3 * length]
    points = near.reshape(-1, 3) - wrist
    points = points[
        (points @ along > 0.3 * length) & (np.linalg.norm(points, axis=1) < 1.3 * length)
    ]
    if len(points) < 12:
        return None
    across = np.linalg.eigh(np.cov(lines.off_chord(points, 0 * along, along).T))[1][:, -1]
    axes = np.array([across, np.cross(along, across), along])
    low, high = np.array([[-_ASIDE, -_ASIDE, -_BEHIND], [_ASIDE, _ASIDE, _BEYOND]]) * _ALONG
    # Cells on the skin would close the gap between two fingers, so their sides are cut out.
    normals = unit(np.cross(near[:, 1] - near[:, 0], near[:, 2] - near[:, 0]))
    beyond = (near.mean(axis=1) - wrist) @ along > _KNUCKLES * length
    sides = beyond & (np.abs(normals @ across) > 0.7)
    return voxelize_box(near, sides, wrist, axes, length / _ALONG, (low, high))


def _is_digit(leaf: Branch, wrist: Array) -> bool:
    """Tell a finger from a cuff, a knuckle, or a held thing that runs out of the box."""
    offset = (leaf.line[-1] - wrist) / _ALONG
    inside = np.abs(offset[:2]).max() < _ASIDE - 0.05 and 0.15 < offset[2] < _BEYOND - 0.05
    return bool(inside and leaf.length > _SHORTEST * _ALONG and leaf.width > 0.04 * _ALONG)


def _named(digits: list[Branch], wrist: Array) -> dict[str, Branch]:
    """Name `digits` from the thumb on: it is the outer one that ends nearest to the wrist."""
    roots, tips = (np.array([digit.line[end] for digit in digits]) - wrist for end in (0, -1))
    first = int(np.argmin(tips[:, 2] + roots[:, 2]))
    others = np.delete(np.arange(len(digits)), first)
    order = others[
        np.argsort(np.linalg.norm((roots + tips)[others] - (roots + tips)[first], axis=1))
    ]
    if len(order) > 2:
        row = np.linalg.svd(tips[order, :2] - tips[order, :2].mean(axis=0))[2][0]
        places = (roots + tips)[order, :2] @ row
        order = order[np.argsort(places * np.sign(places[-1] - places[0]))]
    return {name: digits[index] for name, index in zip(FINGERS, (first, *order), strict=False)}


def _joints(digit: Branch, tree: Array, wrist: Array, *, thumb: bool) -> Array:
    """Place a digit's joints [4, 3]. Its first lies in the palm, before the web."""
    volume = digit.volume
    free = digit.line[len(digit.line) // 4 :]
    if thumb:
        inner = volume.cells[path_to_root(tree, volume.nearest(free[0]))][::-1]
        inner = inner[np.linalg.norm(inner - free[0], axis=1) > 3][:1]
        base = (wrist + free[0] + (inner[0] if len(inner) else wrist)) / 3
        fractions = [0, 0.38, 0.7, 1]
    else:
        back = unit(unit(free[0] - free[-1]) + unit(wrist - free[0]) * 0.5)
        short = np.linalg.norm(free[0] - wrist) - _KNUCKLES * np.linalg.norm(free[-1] - wrist)
        base = free[0] + back * max(float(short), 0.25 * digit.length + 1)
        fractions = [0, 0.42, 0.72, 1]
    joints = lines.along(lines.smoothed(np.vstack([base, free])), fractions)
    return np.array([*(volume.inside(joint) for joint in joints[:3]), joints[3]])
