"""Finding the branches of a solid: all that sticks out of its core, before any is named.

They are the arcs of the merge tree of a geodesic distance from the core. A sheet is thus one branch
and not a fan of them, as it would be in a curve skeleton.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from npckit.core.arrays import Array
from npckit.core.topology import components
from npckit.rigging.fit import lines
from npckit.rigging.fit.voxels import STEPS, VoxelGrid, path_to_root

# In cells. No step between neighbours is as long, so none can skip a band.
BAND = 2.0
# Of the body's size, and added to every limb's width, so that a hair does not outrank an arm.
_THINNEST = 0.07
# Length over width. A lesser bump is a cheek, a pocket or the corner of a box.
_STUBBY, _TWIG = 0.55, 0.8
# Where the solid is this much shallower than to both sides, two parts only touch.
_SEAM = 0.7
# A slice this many times as broad as the next ones has spread on to the trunk.
_FLARE = 1.5


@dataclass(frozen=True, eq=False)
class Branch:
    """Something that sticks out of the body.

    Attributes:
        slices: the cells of each cut across its longest line, from its root to its tip.
        twigs: the fingers, feathers or tines that leave that line, each with the slice where.
        hinges: [2 or 3, 3], if it is a row of boxes: its pivot, any seam between two, and its tip.
    """

    volume: VoxelGrid
    slices: list[Array]
    twigs: list[tuple[int, "Branch"]]
    hinges: Array | None = None

    @cached_property
    def members(self) -> Array:
        """int [C]: all its cells."""
        return np.concatenate([*self.slices, *(twig.members for _, twig in self.twigs)])

    @cached_property
    def centres(self) -> Array:
        """[S, 3]: of each slice, weighted by depth so that no sleeve or feather shifts it."""
        cells, depths = self.volume.cells, self.volume.depths
        return np.array([depths[s] ** 3 @ cells[s] / np.sum(depths[s] ** 3) for s in self.slices])

    @cached_property
    def line(self) -> Array:
        """[P, 3]: through its middle, from root to tip."""
        return lines.smoothed(self.centres if self.hinges is None else self.hinges, 1.5)

    @property
    def length(self) -> float:
        return BAND * len(self.slices)

    @cached_property
    def areas(self) -> Array:
        """[S]: of each slice."""
        return np.array([len(cells) / BAND for cells in self.slices])

    @cached_property
    def width(self) -> float:
        """The side of a square of its usual section."""
        return float(np.sqrt(np.median(self.areas)))

    @property
    def slenderness(self) -> float:
        """Its length over its width."""
        return self.length / float(np.hypot(self.width, _THINNEST * self.volume.size))

    @cached_property
    def breadths(self) -> Array:
        """[S]: of each slice, along its longest axis."""
        points = (self.volume.cells[cells] for cells in self.slices)
        spreads = np.array([(p - p.mean(axis=0)).T @ (p - p.mean(axis=0)) / len(p) for p in points])
        breadths: Array = np.sqrt(12 * np.linalg.eigvalsh(spreads)[:, -1] + 1)
        return breadths

    @cached_property
    def flatness(self) -> float:
        """How many times as broad as thick it mostly is."""
        return float(np.median(self.breadths**2 / self.areas))


@dataclass(eq=False)
class _Arc:
    """A run of slices from a tip or a fork inwards, and the arcs that meet at that fork."""

    slices: list[Array]
    forks: list["_Arc"] = field(default_factory=list)

    def line(self) -> list[Array]:
        return [*(self.forks[0].line() if self.forks else ()), *self.slices]

    def bulk(self) -> int:
        return sum(map(len, self.slices)) + sum(fork.bulk() for fork in self.forks)


def seams(volume: VoxelGrid) -> Array:
    """Mark [N] where parts only touch, as two thighs do, or a hand and a hip.

    These are the valleys of the distance field. A thread is left through any that is a neck.
    """
    count, depths = len(volume.cells), np.append(volume.depths, 0).astype(np.float32)
    onward = np.vstack([volume.neighbours, np.full(len(STEPS), -1, np.int32)]).T.copy()
    rises = np.zeros((len(STEPS), count), np.float32)
    for way, step in enumerate(onward):
        at = step[:count]
        for _ in range(5):
            np.maximum(rises[way], depths.take(at), out=rises[way])
            at = step.take(at)
    seam: Array = _SEAM * (np.minimum(rises, rises[::-1]).max(axis=0) - 0.3) > volume.depths
    pieces = components(volume.links[~seam[volume.links].any(axis=1)], count)
    order = np.flatnonzero(~seam)[np.argsort(-volume.depths[~seam], kind="stable")]
    _, firsts, sizes = np.unique(pieces[order], return_index=True, return_counts=True)
    if np.sum(sizes > BAND**3) > 1:
        tree = volume.medial_tree(int(order[0]))
        for deepest in order[firsts[sizes > BAND**3]]:
            seam[path_to_root(tree, int(deepest))] = False
    return seam


def branches(volume: VoxelGrid, distances: Array) -> list[Branch]:
    """Find what sticks out along `distances` [N] from some core, the longest first."""
    found = [_trimmed(b) for arc in _merge_tree(volume, distances) for b in _rooted(volume, arc)]
    return sorted(found, key=lambda branch: -branch.length)


def _trimmed(branch: Branch) -> Branch:
    """Take off the first slices of `branch` where they flare out over a flank."""
    breadths = branch.breadths
    outer = np.array([np.median(breadths[n + 1 : n + 5]) for n in range(len(breadths) // 3)])
    usual, inner = np.maximum(outer, np.median(breadths)), breadths[: len(outer)]
    # A sharp knee is broad too, but the thigh before it is not.
    before = np.cumsum(inner) / np.arange(1, len(inner) + 1)
    flared = np.flatnonzero((inner > _FLARE * usual) & (before > (1 + _FLARE) / 2 * usual))
    if not len(flared):
        return branch
    cut = int(flared[-1]) + 1
    twigs = [(at - cut, twig) for at, twig in branch.twigs if at > cut]
    return Branch(branch.volume, branch.slices[cut:], twigs)


def _merge_tree(volume: VoxelGrid, distances: Array) -> list[_Arc]:
    """Sweep `distances` [N] in bands, from the furthest. Returns the arcs that are left at 0."""
    bands = np.where(np.isfinite(distances) & (distances > 0), distances / BAND, -1).astype(int)
    low, high = bands[volume.links].T
    kept = (low >= 0) & (high >= 0)
    sections = components(volume.links[kept & (low == high)], len(bands)).astype(np.int64)
    outer, inner = sections[
        np.vstack([volume.links[kept & (low > high)], volume.links[kept & (low < high), ::-1]])
    ].T
    beyond: dict[int, list[int]] = {}
    for pair in np.unique(inner * len(bands) + outer).tolist():
        beyond.setdefault(pair // len(bands), []).append(pair % len(bands))
    used = np.flatnonzero(bands >= 0)
    used = used[np.lexsort((sections[used], -bands[used]))]
    levels: dict[int, list[Array]] = {}
    for cells in np.split(used, np.flatnonzero(np.diff(sections[used])) + 1) if len(used) else ():
        levels.setdefault(int(bands[cells[0]]), []).append(cells)

    arcs: dict[int, _Arc] = {}
    for level in levels.values():
        # Sections of one band that lead on from one arc, round a hole, are one slice.
        groups: list[tuple[list[Array], dict[_Arc, None]]] = []
        for cells in level:
            own, met = [cells], dict.fromkeys(arcs[s] for s in beyond.get(sections[cells[0]], ()))
            for other in [group for group in groups if group[1].keys() & met.keys()]:
                own, met = own + other[0], met | other[1]
                groups = [group for group in groups if group is not other]
            groups.append((own, met))
        arcs = {}
        for own, met in groups:
            arc = _continued(volume, list(met))
            arc.slices.append(np.concatenate(own))
            arcs.update({int(sections[cells[0]]): arc for cells in own})
    return list(dict.fromkeys(arcs.values()))


def _continued(volume: VoxelGrid, met: list[_Arc]) -> _Arc:
    """Return the arc that goes on from those that `met`: the longest, or a new one at a fork."""
    if len(met) < 2:
        return met[0] if met else _Arc([])
    met = sorted(met, key=lambda arc: (-len(arc.line()), -arc.bulk()))
    forks = [arc for arc in met if _rooted(volume, arc, _TWIG)] or met[:1]
    for bump in (arc for arc in met if arc not in forks and len(forks) == 1):
        for back, cells in zip(range(len(forks[0].slices)), bump.slices[::-1], strict=False):
            forks[0].slices[-1 - back] = np.append(forks[0].slices[-1 - back], cells)
    return _Arc([], forks) if len(forks) > 1 else forks[0]


def _rooted(volume: VoxelGrid, arc: _Arc, least: float = _STUBBY) -> list[Branch]:
    """Cut `arc` off where it meets the trunk. If that is at its fork, cut off each of those."""
    outer = len(arc.line()) - len(arc.slices)
    length = BAND * (outer + np.arange(1, len(arc.slices) + 1))
    bulk = sum(fork.bulk() for fork in arc.forks) + np.cumsum([len(s) for s in arc.slices])
    # Slenderness grows along a limb and falls once the cuts spread over the trunk.
    slenderness = length / np.sqrt(bulk / length + (_THINNEST * volume.size) ** 2)
    count = int(slenderness.argmax()) + 1
    if not arc.forks:
        enough = count > 1 + (least > _STUBBY) and slenderness.max() > least
        return [_whole(volume, arc, count)] if enough else []
    parts = [branch for fork in arc.forks for branch in _rooted(volume, fork)]
    parts.sort(key=lambda part: -part.length)
    # Fingers are short beside their arm, and legs are long beside what they share.
    sides = [volume.cells[part.members, 0].mean() for part in parts[:2]]
    if count < 3:
        return parts
    # So are two like tentacles that a web joins.
    alike = parts[1].length > 0.85 * max(parts[0].length, volume.size) and parts[1].flatness < 2
    if BAND * count < (2 if np.prod(sides) <= 0 else 0.7 if alike else 0.45) * parts[1].length:
        return parts
    # The rim of a shell, with the legs under it, is broader than it is long.
    whole = _whole(volume, arc, count)
    return [whole] if whole.length > 0.7 * np.median(whole.breadths[:count]) else parts


def _whole(volume: VoxelGrid, arc: _Arc, count: int) -> Branch:
    """Make the branch of the first `count` slices of `arc`, and all beyond them."""
    slices, twigs = arc.slices[:count][::-1], []
    while arc.forks:
        twigs += [(len(slices), _whole(volume, f, len(f.slices))) for f in arc.forks[1:]]
        arc = arc.forks[0]
        slices += arc.slices[::-1]
    return Branch(volume, slices, twigs)
