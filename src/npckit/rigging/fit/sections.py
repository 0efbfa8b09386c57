"""Cutting a solid into connected sections, and following them from a limb's tip to its root.

The sections and their contacts are the Reeb graph of a distance over the solid.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npckit.core.arrays import Array
from npckit.core.topology import components
from npckit.rigging.fit import lines
from npckit.rigging.fit.voxels import VoxelGrid

# In cells. No step between neighbours is as long, so none can skip a band.
_BAND = 2.0
# Of the body's size, and added to every limb's width, so that a hair does not outrank an arm.
_THINNEST = 0.07


class Sections:
    """The connected parts of each band of `levels` (int [N]); cells at level -1 are in none.

    Attributes:
        members: for each section, its cells.
        levels: [S].
        onward: for each section, those of the next level up that it touches.
    """

    def __init__(self, volume: VoxelGrid, levels: Array) -> None:
        links = volume.links[(levels[volume.links] >= 0).all(axis=1)]
        rises = levels[links[:, 1]] - levels[links[:, 0]]
        used = np.flatnonzero(levels >= 0)
        labels = np.full(len(levels), -1)
        _, firsts, labels[used] = np.unique(
            components(links[rises == 0], len(levels))[used], return_index=True, return_inverse=True
        )
        order = used[np.argsort(labels[used], kind="stable")]
        self.members = np.split(order, np.cumsum(np.bincount(labels[used]))[:-1])
        self.levels = levels[used[firsts]]
        self.onward: list[set[int]] = [set() for _ in firsts]
        lower, upper = labels[np.vstack([links[rises == 1], links[rises == -1, ::-1]])].T
        for pair in np.unique(lower * len(firsts) + upper).tolist():
            self.onward[pair // len(firsts)].add(pair % len(firsts))

    def tips(self) -> list[int]:
        """List the sections that no other leads to, from the lowest level up."""
        reached = set().union(*self.onward)
        return [s for s in np.argsort(self.levels, kind="stable").tolist() if s not in reached]

    def follow(self, tip: int) -> list[Array]:
        """Collect the voxels that `tip` leads to, level by level."""
        slices, current = [], {tip}
        while current:
            slices.append(np.concatenate([self.members[section] for section in sorted(current)]))
            current = set().union(*(self.onward[section] for section in current))
        return slices


@dataclass(frozen=True, eq=False)
class Branch:
    """Something that sticks out of the body.

    Attributes:
        slices: the cells of each cut across it, from its root to its tip.
        slenderness: its length over its width.
    """

    volume: VoxelGrid
    slices: list[Array]
    slenderness: float

    @cached_property
    def line(self) -> Array:
        """[P, 3]: through its middle, from root to tip."""
        return lines.smoothed(centres(self.volume, self.slices, self.volume.depths))

    @property
    def length(self) -> float:
        return _BAND * len(self.slices)

    @cached_property
    def flatness(self) -> float:
        """How many times as broad as thick it mostly is."""
        broad = [np.ptp(self.volume.cells[cells], axis=0).max() + 1 for cells in self.slices]
        return float(
            np.median([b * b * _BAND / len(c) for b, c in zip(broad, self.slices, strict=True)])
        )


def centres(volume: VoxelGrid, slices: list[Array], depths: Array) -> Array:
    """Find each slice's centre [S, 3], weighted by depth so that no cape or feather shifts it."""
    return np.array([np.average(volume.cells[s], axis=0, weights=depths[s] ** 3) for s in slices])


def branches(volume: VoxelGrid, distances: Array) -> list[Branch]:
    """Find what sticks out along `distances` [N] from some core, the most slender first."""
    reached = np.isfinite(distances)
    if not reached.any():
        return []
    bands = (np.where(reached, distances, 0) / _BAND).astype(int)
    sections = Sections(volume, np.where(reached, bands.max() - bands, -1))
    found: list[Branch] = []
    taken = np.zeros(len(bands), dtype=bool)
    for tip in sections.tips():
        slices = sections.follow(tip)
        length = _BAND * np.arange(1, len(slices) + 1)
        area = np.cumsum([len(cells) for cells in slices]) / length + (_THINNEST * volume.size) ** 2
        # Slenderness grows along a limb and falls once the cuts spread over the trunk.
        slenderness = length / np.sqrt(area)
        count = int(slenderness.argmax()) + 1
        cells = np.concatenate(slices[:count])
        # The longest finger comes first, and speaks for the hand.
        if count > 2 and not taken[cells].any():
            found.append(Branch(volume, slices[:count][::-1], float(slenderness.max())))
            taken[cells] = True
    return sorted(found, key=lambda branch: -branch.slenderness)
