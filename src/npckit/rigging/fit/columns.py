"""Finding what a body stands on, by level slices from the ground up to the crotch."""

from dataclasses import dataclass, replace

import numpy as np

from npckit.core.arrays import Array
from npckit.rigging.fit.lines import MIRROR
from npckit.rigging.fit.sections import Sections, centres
from npckit.rigging.fit.voxels import VoxelGrid

# Of the height: a sole is on the ground, a pair of feet is nearly so, and one foot is lifted.
_GROUNDED, _TILTED, _LIFTED = 0.04, 0.1, 0.2
# Where the middle is thinner than this fraction of what lies beside it, two legs only touch.
_WEB = 0.75


@dataclass(frozen=True, eq=False)
class Column:
    """The free part of a leg.

    Attributes:
        slices: for each level from the sole up, its cells [C, 3].
        line: [S, 3], the middle of each slice; `radii` [S], its thickness there.
    """

    slices: list[Array]
    line: Array
    radii: Array

    @property
    def radius(self) -> float:
        return float(np.median(self.radii))

    @property
    def bulk(self) -> float:
        return float(np.sum(self.radii**2))

    def mirrored(self) -> "Column":
        return replace(self, slices=[s * MIRROR for s in self.slices], line=self.line * MIRROR)


def standing_pairs(volume: VoxelGrid) -> list[tuple[Column, Column]]:
    """Find the left and right leg of each pair that reaches the ground, from the front."""
    columns = _columns(volume)
    left, right = ([c for c in columns if c.line[:, 0].mean() * sign > 0] for sign in (1, -1))
    options = [(_mismatch(volume, a, b), a, b) for a in left for b in right]
    pairs: list[tuple[Column, Column]] = []
    for mismatch, a, b in sorted(options, key=lambda option: option[0]):
        if mismatch < 1 and not any(a is pair[0] or b is pair[1] for pair in pairs):
            pairs.append((a, b))
    low = [p for p in pairs if min(c.line[0, 1] for c in p) <= _GROUNDED * volume.height]
    stoutest = max((a.radius + b.radius for a, b in low), default=np.inf)
    longest = max((len(a.line) + len(b.line) for a, b in low), default=np.inf)
    pairs = [
        (a, b)
        for a, b in pairs
        if a.radius + b.radius > 0.45 * stoutest and len(a.line) + len(b.line) > 0.3 * longest
    ]
    # A body that is tilted a little has a pair of feet just off the ground.
    grounded = [pair for pair in pairs if pair in low]
    pairs = grounded if len(grounded) > 1 else pairs
    return sorted(pairs, key=lambda pair: -pair[0].line[-1, 2] - pair[1].line[-1, 2])


def _mismatch(volume: VoxelGrid, left: Column, right: Column) -> float:
    """Score two legs: under 1 for a pair. Their tops are compared, as they may be in mid-stride."""
    if min(left.line[0, 1], right.line[0, 1]) > _TILTED * volume.height:
        return np.inf
    apart = np.linalg.norm(left.line[-1] - right.line[-1] * MIRROR) / (0.6 * volume.size)
    return float(max(apart, abs(np.log(left.radius / right.radius)) / np.log(2.5)))


def _columns(volume: VoxelGrid) -> list[Column]:
    x, y, _ = volume.cells.T
    radii, trunk = _level_depths(volume)
    sections = Sections(volume, np.where((x != 0) | trunk, y, -1))
    found, taken = [], np.zeros(len(x), dtype=bool)
    for tip in sections.tips():
        if sections.levels[tip] > _LIFTED * volume.height:
            break
        slices = sections.follow(tip)
        slices = slices[: next((i for i, s in enumerate(slices) if trunk[s].any()), len(slices))]
        if len(slices) >= max(3, 0.03 * volume.height):
            found.append(slices)
    columns = []
    for slices in _parted(volume, found):
        if not taken[slices[-1]].any():
            taken[np.concatenate(slices)] = True
            line = centres(volume, slices, radii)
            thickness = np.array([radii[cells].max() for cells in slices])
            # Half a cape or half a tail hugs the middle plane; a leg is at least as far as thick.
            if np.median(np.abs(line[:, 0])) > 0.7 * np.median(thickness):
                columns.append(Column([volume.cells[s] for s in slices], line, thickness))
    return columns


def _parted(volume: VoxelGrid, tracks: list[list[Array]]) -> list[list[Array]]:
    """Merge the `tracks` of toes and heel into one foot, and cut two legs off where they meet."""
    y = volume.cells[:, 1]
    feet: list[dict[int, Array]] = []
    for track in tracks:
        own = {int(y[cells[0]]): cells for cells in track}
        for other in feet:
            shared = (h for h in own if h in other and np.isin(own[h], other[h]).any())
            meeting = next(shared, None)
            if meeting is None:
                continue
            apart = np.linalg.norm(
                volume.cells[own[min(own)]].mean(axis=0)
                - volume.cells[other[min(other)]].mean(axis=0)
            )
            grounded = min(own) <= _GROUNDED * volume.height
            if grounded and meeting - min(own) > 0.07 * volume.height and apart > 0.4 * volume.size:
                for levels in (own, other):
                    for level in [h for h in levels if h >= meeting > min(levels)]:
                        del levels[level]
                continue
            # What hangs down to end above the foot is a hand, a hem or a hock.
            for level in range(min(own), meeting) if meeting < 0.1 * volume.height else ():
                other[level] = np.union1d(own[level], other.get(level, own[level]))
            break
        else:
            feet.append(own)
    return [[levels[level] for level in sorted(levels)] for levels in feet]


def _level_depths(volume: VoxelGrid) -> tuple[Array, Array]:
    """Measure each voxel's depth in its level slice [N], and mark the mid-plane trunk, bool [N]."""
    from scipy.ndimage import distance_transform_edt, label, maximum_filter1d

    solid, middle = volume.solid, volume.corner[0]
    depths = np.stack(
        [np.asarray(distance_transform_edt(solid[:, y])) for y in range(solid.shape[1])], axis=1
    )
    # Only what joins the middle counts as beside it: a thick thigh does, a hanging fist does not.
    beside = np.maximum(
        *(
            (half * np.logical_and.accumulate(half > 0)).max(axis=0)
            for half in (depths[middle:], depths[middle::-1])
        )
    )
    beside = maximum_filter1d(beside, 5, axis=1)
    trunk = np.zeros_like(solid)
    trunk[middle] = (depths[middle] >= _WEB * beside) & (depths[middle] > 0.07 * volume.size)
    # Feet or knees that are pressed together make patches of their own, below the real trunk.
    patches = np.asarray(label(trunk[middle], np.ones((3, 3)))[0])
    if patches.any():
        largest = np.bincount(patches.ravel(), depths[middle].ravel())[1:].argmax() + 1
        levels = np.nonzero(patches)[0]
        numbers = patches[patches > 0] - 1
        heights = np.bincount(numbers, levels) / np.bincount(numbers)
        # The largest may be a skull, so whatever is higher than a knee stays too.
        high = np.flatnonzero(heights > volume.corner[1] + 0.33 * volume.height) + 1
        belly = np.nonzero(patches == largest)[0].min()
        trunk[middle] &= np.isin(patches, high) | np.isin(patches, patches[belly:])
    return depths[solid], trunk[solid]
