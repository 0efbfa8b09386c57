"""Finding the limbs of a block figure from its boxes. In cells.

Its arms lie flat against its trunk, or under its hair, so its solid shows little of them. Each is a
row of long boxes, though, which begins where the limb turns.
"""

from dataclasses import replace

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.topology import components
from npckit.rigging.boxes import Boxes
from npckit.rigging.fit.branches import BAND, Branch
from npckit.rigging.fit.lines import MIRROR
from npckit.rigging.fit.parts import Pair, Parts
from npckit.rigging.fit.voxels import VoxelGrid

# Of the body's size: the least thickness and the least length of a limb.
_THICK, _LONG = 0.1, 0.4
# A box of a limb is at most this many times as broad as thick, and at least the second as long.
_BAR, _ELONGATED = 2.0, 1.3
# The cosine of the widest angle between two boxes in a row, or between a hanging limb and plumb.
_IN_LINE = 0.75
# The solid shows a limb well enough if it shows this fraction of its length.
_SHOWN = 0.7


def with_block_limbs(parts: Parts, boxes: Boxes | None) -> Parts:
    """Add to `parts` the pairs of limbs that `boxes`, in model space, show and its solid hides."""
    if boxes is None:
        return parts
    volume, parts = parts.volume, replace(parts, blocks=True)
    boxes = Boxes(
        volume.to_cells(boxes.centres), boxes.axes @ volume.axes.T, boxes.halves / volume.cell
    )
    thick, broad, long = 2 * boxes.halves.T
    stout = thick > _THICK * volume.size
    central = np.abs(boxes.centres[:, 0]) < thick / 4
    bars = stout & ~central & (broad < _BAR * thick) & (long > _ELONGATED * broad)
    if not bars.any() or not (stout & central).any():
        return parts
    trunk = boxes[stout & central]
    found = [limb for row in _rows(boxes[bars]) if (limb := _limb(volume, row, trunk))]
    pairs, singles = parts.pairs, parts.singles
    for left in sorted((limb for limb in found if limb.line[0, 0] > 0), key=lambda b: b.length):
        right = min(found, key=lambda limb: _misfit(left, limb))
        if _misfit(left, right) > left.width or right is left:
            continue
        pair, own = Pair(left, right), np.append(left.members, right.members)
        shown = [each for each in pairs if np.isin(each.left.members, own).mean() > 1 / 3]
        if all(each.length < _SHOWN * pair.length for each in shown):
            pairs = [*(each for each in pairs if each not in shown), pair]
            singles = [each for each in singles if np.isin(each.members, own).mean() < 1 / 3]
    return replace(parts, pairs=sorted(pairs, key=lambda pair: -pair.length), singles=singles)


def _rows(bars: Boxes) -> list[Boxes]:
    """Group `bars` that lie end to end, or one inside another as an arm does in its sleeve."""
    ways = bars.axes[:, 2]
    onward = ways * (bars.halves[:, 2:] + 0.5 * bars.halves[:, :1])
    met = [bars.gaps(bars.centres + sign * onward) == 0 for sign in (-1, 0, 1)]
    links = np.argwhere(np.any(met, axis=0) & (np.abs(ways @ ways.T) > _IN_LINE))
    labels = components(links, len(ways))
    return [bars[labels == label] for label in range(labels.max() + 1)]


def _limb(volume: VoxelGrid, row: Boxes, trunk: Boxes) -> Branch | None:
    """Slice a `row` of boxes from its end at the `trunk`, if it is a limb."""
    ways, bulks = row.axes[:, 2], row.halves.prod(axis=1)
    way = unit((bulks * np.sign(ways @ ways[bulks.argmax()])) @ ways)
    members = np.flatnonzero(row.gaps(volume.cells).min(axis=0) < 0.5)
    cells = volume.cells[members]
    along = cells @ way
    if not len(cells) or np.ptp(along) < _LONG * volume.size:
        return None
    gaps = trunk.gaps(cells).min(axis=0)
    first, last = (gaps[end].mean() for end in (along < along.min() + 1, along > along.max() - 1))
    reaches = abs(last - first) > row.halves[:, 0].max()
    # A box that lies level along the trunk, or in it, is a flank.
    if np.mean(gaps > 0) < 0.5 or not (reaches or abs(way[1]) > _IN_LINE):
        return None
    along *= np.sign(last - first) if reaches else -np.sign(way[1])
    bands = ((along - along.min()) / BAND).astype(int)
    slices = [members[bands == band] for band in np.unique(bands)]
    # The bulkiest boxes are the limb's own, and the rest are cuffs.
    own = row[bulks > 0.6 * bulks.max()]
    ends = own.centres + np.multiply.outer([-1, 1], own.axes[:, 2] * own.halves[:, 2:])
    return Branch(volume, slices, [], _hinges(ends, cells[bands == 0].mean(axis=0), own))


def _hinges(ends: Array, root: Array, boxes: Boxes) -> Array:
    """Find the pivot, any seam and the tip [2 or 3, 3] of `boxes` with these `ends` [2, N, 3]."""
    away = np.linalg.norm(ends - root, axis=2)
    near, far = np.take_along_axis(ends, np.argsort(away, axis=0)[..., None], axis=0)
    first, last = away.min(axis=0).argmin(), away.max(axis=0).argmax()
    # A limb turns half its thickness from its end, so that its corners stay by the trunk.
    pivot = near[first] + unit(far[first] - near[first]) * boxes.halves[first, 0]
    if away[:, last].min() < 0.5 * away[:, first].max():
        return np.array([pivot, far[last]])
    return np.array([pivot, (far[first] + near[last]) / 2, far[last]])


def _misfit(left: Branch, right: Branch) -> float:
    """Measure how far the root of `right` is from the mirror image of that of `left`."""
    return float(np.linalg.norm(left.line[0] - right.line[0] * MIRROR))
