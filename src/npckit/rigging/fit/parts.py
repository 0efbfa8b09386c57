"""Dividing a solid into a core on its mirror plane, pairs of branches, and single ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npckit.core.arrays import Array
from npckit.core.topology import components
from npckit.rigging.fit.branches import Branch, branches, seams
from npckit.rigging.fit.lines import MIRROR, ramp, smoothed
from npckit.rigging.fit.voxels import VoxelGrid, path_to_root

# Of the body's size. What is thinner on the mirror plane is a cape, a crest or the end of a tail.
_CORE = 0.07


@dataclass(frozen=True, eq=False)
class Pair:
    """Two branches that mirror each other. Lengths are in units of the body's size."""

    left: Branch
    right: Branch

    def __iter__(self) -> Iterator[Branch]:
        return iter((self.left, self.right))

    @cached_property
    def root(self) -> Array:
        """[3], in cells, on the left."""
        root: Array = (self.left.line[0] + self.right.line[0] * MIRROR) / 2
        return root

    @cached_property
    def tip(self) -> Array:
        """[3], in cells, on the left."""
        tip: Array = (self.left.line[-1] + self.right.line[-1] * MIRROR) / 2
        return tip

    @cached_property
    def cells(self) -> Array:
        """[C, 3], of both."""
        cells: Array = self.left.volume.cells[np.append(self.left.members, self.right.members)]
        return cells

    @property
    def length(self) -> float:
        """Of the shorter, as the other may hold a sword."""
        return min(branch.length for branch in self) / self.left.volume.size

    @property
    def width(self) -> float:
        return (self.left.width + self.right.width) / 2 / self.left.volume.size

    @property
    def flatness(self) -> float:
        """Of the rounder, as the other may hold a shield."""
        return min(branch.flatness for branch in self)

    @property
    def slenderness(self) -> float:
        return self.length / self.width

    @property
    def weight(self) -> float:
        """How much it matters: 0 for a bump, and 1 for a limb."""
        return ramp(self.length, 0.1, 0.6) * ramp(self.width, 0.02, 0.08)

    @property
    def sheet(self) -> float:
        """From 0 for a tube, as flat as a gloved hand at most, to 1 for a wing or a fin."""
        return ramp(self.flatness, 2.0, 3.0)

    @cached_property
    def bluntness(self) -> float:
        """Its section towards the tip, over its usual one."""
        areas = self.left.areas
        return float(areas[len(areas) * 2 // 3 :].mean() / np.median(areas))


@dataclass(frozen=True, eq=False)
class Parts:
    """What a solid is made of, whichever way up it is.

    Attributes:
        sound: bool [N], the cells that are not in a seam.
        core: int [C], the thick cells on the mirror plane.
        pairs: the longest first; `singles` are all other branches.
        blocks: it is a figure of boxes.
    """

    volume: VoxelGrid
    sound: Array
    core: Array
    pairs: list[Pair]
    singles: list[Branch]
    blocks: bool = False

    @cached_property
    def axial(self) -> Array:
        """bool [N]: the trunk, the head and the tail; all that is in no pair."""
        axial = np.ones(len(self.sound), dtype=bool)
        for branch in (branch for pair in self.pairs for branch in pair):
            axial[branch.members] = False
        return axial

    @cached_property
    def centre(self) -> Array:
        """[3]: the centre of mass."""
        centre: Array = self.volume.cells.mean(axis=0)
        return centre

    @cached_property
    def _tree(self) -> Array:
        deepest = self.core[self.volume.depths[self.core].argmax()]
        return self.volume.medial_tree(int(deepest), within=self.sound)

    def path(self, start: int, end: int) -> Array:
        """Trace the medial axis [P, 3] between two cells."""
        out, back = path_to_root(self._tree, start), path_to_root(self._tree, end)
        shared = len(set(out) & set(back))
        cells = out[: len(out) - shared + 1] + back[: len(back) - shared][::-1]
        return self.volume.cells[cells].astype(float)

    def to_the_trunk(self, branch: Branch) -> Array:
        """Extend the line [P, 3] of `branch` to the thick of the body, from a knee or a bend."""
        volume, line = self.volume, branch.line
        way = self.path(volume.nearest(line[0]), self.anchor(line[0]))
        count = int(np.argmax(volume.depth_at(way) > 1.3 * volume.depth_at(line).max() + 0.5))
        return smoothed(np.vstack([way[:count][::-1], line]), 1) if count > branch.width else line

    def anchor(self, point: Array) -> int:
        """Find the cell of the core whose ball best holds `point` [3]."""
        gaps = np.linalg.norm(self.volume.cells[self.core] - point, axis=1)
        return int(self.core[np.argmin(gaps - 1.2 * self.volume.depths[self.core])])


def find_parts(volume: VoxelGrid, *, peel: float = 0) -> Parts:
    """Find all that sticks out beyond the balls that fit in `volume` along its mirror plane.

    Taking `peel` cells off the skin frees limbs that a cape joins, or that lie against the trunk.
    """
    sound = ~seams(volume) & (volume.depths > peel)
    core = _core(volume, sound)
    found = branches(volume, volume.distances(core, within=sound, starts=-volume.depths[core]))
    options = sorted(
        (_mismatch(left, right), a, b)
        for a, left in enumerate(found)
        for b, right in enumerate(found)
        if _side(left) > 0 > _side(right)
    )
    pairs, taken = [], set[int]()
    for mismatch, a, b in options:
        # Long limbs swing far apart in a stride.
        long = min(found[a].slenderness, found[b].slenderness) > 2.5
        if mismatch < (1.8 if long else 1) and not {a, b} & taken:
            pairs.append(Pair(found[a], found[b]))
            taken |= {a, b}
    pairs.sort(key=lambda pair: -pair.length)
    return Parts(volume, sound, core, pairs, [b for n, b in enumerate(found) if n not in taken])


def _core(volume: VoxelGrid, sound: Array) -> Array:
    """Index the thick cells on the mirror plane, less those of a foot that happens to cross it."""
    depths = volume.depths
    middle = sound & (np.abs(volume.cells[:, 0]) <= 1)
    if not middle.any():
        return np.array([depths.argmax()])
    patches = components(volume.links[middle[volume.links].all(axis=1)], len(middle))
    deepest = depths[middle].max()
    middle &= np.isin(patches, patches[middle & (depths > 0.6 * deepest)])
    return np.flatnonzero(middle & (depths >= min(max(_CORE * volume.size, 2), deepest)))


def _side(branch: Branch) -> int:
    """Tell 1 or -1 for a branch that is rooted to one side of the mirror plane, and else 0."""
    across = branch.volume.cells[np.concatenate(branch.slices[: len(branch.slices) // 2]), 0]
    return int(np.sign(across.mean())) if abs(np.sign(across).mean()) > 0.5 else 0


def _mismatch(left: Branch, right: Branch) -> float:
    """Score two branches: under 1 for a pair. Their roots count most, as they may be posed."""
    mirrored = right.line * MIRROR
    # One may come free sooner than the other.
    gaps = np.linalg.norm(left.line[:, None] - mirrored, axis=2)
    apart = 0.7 * min(gaps[0].min(), gaps[:, 0].min()) + 0.3 * gaps[0, 0]
    widths, lengths = abs(np.log([left.width / right.width, left.length / right.length]))
    return float(np.linalg.norm([apart / (0.45 * left.volume.size), widths / 0.9, lengths / 1.6]))
