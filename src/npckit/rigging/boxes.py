"""Finding the boxes that a block figure is made of, which welding would join at their corners."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.topology import triangle_areas

_TRIANGLES, _CORNERS = 12, 8
# Large odd numbers, which mix three coordinates into one hash.
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
# The part of a block figure's area that is boxes, at least.
_BLOCK_FIGURE = 0.7


@dataclass(frozen=True, eq=False)
class Boxes:
    """Boxes, turned any way.

    Attributes:
        centres: [N, 3].
        axes: [N, 3, 3], the directions of each one's sides as rows, from the shortest.
        halves: [N, 3], half the length of those sides.
    """

    centres: Array
    axes: Array
    halves: Array

    @classmethod
    def of(cls, positions: Array, triangles: Array) -> "Boxes | None":
        """Measure the boxes among `triangles` [T, 3], or give None if it is no block figure."""
        runs = box_triangles(positions, triangles)
        areas = triangle_areas(positions, triangles)
        if areas[np.unique(runs)].sum() <= _BLOCK_FIGURE * areas.sum():
            return None
        return cls.around(positions, triangles, list(runs))

    @classmethod
    def around(cls, positions: Array, triangles: Array, pieces: Sequence[Array]) -> "Boxes":
        """Fit a box round each of `pieces`, indices of `triangles`, square to its largest one."""
        areas = triangle_areas(positions, triangles)
        faces = positions[triangles[[piece[areas[piece].argmax()] for piece in pieces]]]
        # Half a face has two of the box's sides, and a diagonal.
        edges = faces - np.roll(faces, 1, axis=1)
        side = unit(edges[np.arange(len(edges)), np.linalg.norm(edges, axis=2).argmin(axis=1)])
        normal = unit(np.cross(edges[:, 0], edges[:, 1]))
        axes = np.stack([side, normal, np.cross(side, normal)], axis=1)
        local = [positions[triangles[p].ravel()] @ a.T for p, a in zip(pieces, axes, strict=True)]
        low, high = np.array([(each.min(axis=0), each.max(axis=0)) for each in local]).swapaxes(
            0, 1
        )
        order = np.arange(len(axes))[:, None], np.argsort(high - low, axis=1, kind="stable")
        centres = np.einsum("na,nai->ni", (low + high) / 2, axes)
        return cls(centres, axes[order], (high - low)[order] / 2)

    def __getitem__(self, chosen: Array) -> "Boxes":
        return Boxes(self.centres[chosen], self.axes[chosen], self.halves[chosen])

    def gaps(self, points: Array) -> Array:
        """Measure how far [N, P] `points` [P, 3] lie outside each box: 0 within it."""
        local = (points - self.centres[:, None]) @ self.axes.transpose(0, 2, 1)
        return np.asarray(np.linalg.norm((np.abs(local) - self.halves[:, None]).clip(0), axis=2))


def box_triangles(positions: Array, triangles: Array) -> Array:
    """Index [N, 12] each twelve `triangles` in a row that close round eight of `positions`."""
    bits = (positions.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)
    places = (bits @ _MIX)[triangles]
    others = np.roll(places, 1, axis=1)
    # On a closed surface each edge is walked both ways, so an odd function of the edges sums to 0.
    odd = (places * (others >> 29) - others * (places >> 29)).sum(axis=1)
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(odd)])
    runs = np.flatnonzero(sums[_TRIANGLES:] == sums[:-_TRIANGLES])[:, None] + np.arange(_TRIANGLES)
    steps = np.diff(np.sort(places[runs].reshape(-1, 3 * _TRIANGLES), axis=1))
    runs = runs[np.count_nonzero(steps, axis=1) == _CORNERS - 1]
    # A sheet with two sides closes too, but repeats its triangles.
    faces = np.diff(np.sort(places[runs].sum(axis=2), axis=1))
    found: Array = runs[faces.all(axis=1)]
    return found
