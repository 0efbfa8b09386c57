"""How far the morphs of a reduced surface are from the original's.

Points of each surface are paired with the nearest of the other, and a morph should move the two
alike. Unlike a distance between the morphed surfaces, that sees skin which slides along itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from npckit.core.arrays import Array
from npckit.core.mesh import Mesh
from npckit.core.topology import join
from npckit.mesh.simplify.decimate import Reduced
from npckit.mesh.simplify.original import Original, barycentric

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Barycentric points on a reduced triangle's edges, which may pass between the original's vertices.
_ON_EDGES = np.array([np.roll([t, 1 - t, 0], side) for side in range(3) for t in (0.1, 0.5, 0.9)])
# The bind shape's error leaves out the odd spike that was cut off.
_PERCENTILE = 99


@dataclass(frozen=True, eq=False)
class MorphError:
    """N pairs of points on an original and a reduced surface, under M morphs at full weight.

    Attributes:
        corners: int [N, 3], the original's vertices round each pair, the nearest first.
        faces: int [N], the reduced triangle of each pair.
        misses: sparse [N, M], metres between the offsets of the two points.
        at_rest: metres, within which nearly all of the original is from the reduced bind shape.
        morphed: [M], the greatest distance in metres between two points that a morph moves.
    """

    corners: Array
    faces: Array
    misses: "csr_array"
    at_rest: float
    morphed: Array


@dataclass(frozen=True, eq=False)
class _Morphing:
    """A surface: `points` [V, 3], `triangles` [T, 3], and sparse `offsets` [V, 3 M]."""

    points: Array
    triangles: Array
    offsets: "csr_array"

    def at(self, faces: Array, shares: Array) -> tuple[Array, "csr_array"]:
        """Interpolate the points and offsets at barycentric `shares` [N, 3] of `faces` [N]."""
        from scipy.sparse import csr_array

        rows = shares.ravel(), self.triangles[faces].ravel(), np.arange(0, shares.size + 1, 3)
        blend = csr_array(rows, shape=(len(faces), len(self.points)))
        return blend @ self.points, blend @ self.offsets

    def nearest(self, points: Array, offsets: "csr_array", amount: float) -> tuple[Array, Array]:
        """Find the face and shares nearest to each point, with every morph applied by `amount`."""
        import igl

        summed = np.tile(np.eye(3) * amount, (offsets.shape[1] // 3, 1))
        own = self.points + self.offsets @ summed
        _, faces, spots = igl.point_mesh_squared_distance(
            points + offsets @ summed, own, self.triangles
        )
        return faces, barycentric(own[self.triangles[faces]], spots)


class MorphGauge:
    """Measures reductions of `original`. Its morphs have `names`, and `reaches` [M] in metres."""

    def __init__(self, original: Original) -> None:
        self._original, shape = original, original.shape
        moving = (m.name for mesh in original.meshes for m in mesh.morphs if m.positions.any())
        self.names = list(dict.fromkeys(moving))
        self._pieces = shape.islands[shape.triangles[:, 0]]
        self._whole = self._surface(original.meshes, shape.faces, self._pieces)
        self.reaches = maxima(_lengths(self._whole.offsets), axis=0)
        together = self._whole.offsets @ np.tile(np.eye(3), (len(self.names), 1))
        self._amount = self.reaches.max() / max(np.abs(together).max(), self.reaches.max())

    def measure(self, parts: Sequence[Reduced]) -> MorphError:
        """Compare `parts` with the original, less any pieces that were dropped."""
        pieces = np.concatenate([part.pieces for part in parts])
        high = self._whole
        low = self._surface([part.mesh for part in parts], np.arange(len(pieces)), pieces)

        kept = np.flatnonzero(np.isin(self._pieces, pieces))
        firsts = np.unique(high.triangles[kept], return_index=True)[1]
        vertices = kept[firsts // 3], np.eye(3)[firsts % 3]
        points, offsets = high.at(*vertices)
        nearest = low.nearest(points, offsets, 0)
        gaps = np.linalg.norm(points - low.at(*nearest)[0], axis=1)
        at_rest = float(np.percentile(gaps, _PERCENTILE))
        on_low = self._untangled(low, points, offsets, nearest, at_rest)

        morphing = np.flatnonzero(np.diff(low.offsets.indptr)[low.triangles].any(axis=1))
        edges = np.repeat(morphing, len(_ON_EDGES)), np.tile(_ON_EDGES, (len(morphing), 1))
        if len(morphing):
            points, offsets = low.at(*edges)
            nearest = high.nearest(points, offsets, 0)
            on_high = self._untangled(high, points, offsets, nearest, at_rest)
            vertices, on_low = _joined(vertices, on_high), _joined(on_low, edges)

        (theirs, their_offsets), (ours, our_offsets) = high.at(*vertices), low.at(*on_low)
        order = np.argsort(-vertices[1], axis=1, kind="stable")
        corners = np.take_along_axis(high.triangles[vertices[0]], order, axis=1)
        apart = their_offsets - our_offsets
        rows, columns = (_lengths(their_offsets) + _lengths(our_offsets)).nonzero()
        morphed = np.zeros(len(self.names))
        if len(rows):
            shifts = np.column_stack([apart[rows, 3 * columns + axis] for axis in range(3)])
            np.maximum.at(morphed, columns, np.linalg.norm((theirs - ours)[rows] + shifts, axis=1))
        return MorphError(corners, on_low[0], _lengths(apart), at_rest, morphed)

    def _untangled(
        self,
        target: _Morphing,
        points: Array,
        offsets: "csr_array",
        nearest: tuple[Array, Array],
        slack: float,
    ) -> tuple[Array, Array]:
        """Move the `nearest` spots on `target` by up to `slack` metres, to where it morphs alike.

        Lips that touch at rest can be told apart only with the morphs applied.
        """
        opened = target.nearest(points, offsets, self._amount)
        gaps, errors = [], []
        for spots in (nearest, opened):
            places, moves = target.at(*spots)
            gaps.append(np.linalg.norm(points - places, axis=1))
            errors.append(gaps[-1] + maxima(_lengths(offsets - moves), axis=1))
        better = (errors[1] < errors[0]) & (gaps[1] <= gaps[0] + slack)
        faces = np.where(better, opened[0], nearest[0])
        return faces, np.where(better[:, None], opened[1], nearest[1])

    def _surface(self, meshes: Sequence[Mesh], faces: Array, pieces: Array) -> _Morphing:
        """Join the `faces` of `meshes`, with their `pieces` moved clear of one another."""
        from scipy.sparse import csr_array

        points, triangles = join(meshes)
        points[triangles[faces]] += self._original.apart[pieces, None]
        columns = {name: 3 * index for index, name in enumerate(self.names)}
        entries, first = [(np.zeros(0), np.zeros(0, np.int64), np.zeros(0, np.int64))], 0
        for mesh in meshes:
            for morph in (morph for morph in mesh.morphs if morph.name in columns):
                rows, axes = np.nonzero(morph.positions)
                entries.append(
                    (morph.positions[rows, axes], first + rows, columns[morph.name] + axes)
                )
            first += len(mesh.positions)
        values, rows, axes = map(np.concatenate, zip(*entries, strict=True))
        offsets = csr_array((values, (rows, axes)), shape=(first, 3 * len(columns)))
        return _Morphing(points, triangles[faces], offsets)


def maxima(table: "csr_array", *, axis: int) -> Array:
    """Return the greatest entries of a sparse `table` along `axis`; none is negative."""
    entries, found = table.tocoo(), np.zeros(table.shape[1 - axis])
    np.maximum.at(found, entries.coords[1 - axis], entries.data)
    return found


def _lengths(offsets: "csr_array") -> "csr_array":
    """Return sparse [N, M], the lengths of sparse `offsets` [N, 3 M]."""
    from scipy.sparse import csr_array

    count = offsets.shape[1]
    by_morph = csr_array((np.ones(count), (np.arange(count), np.arange(count) // 3)))
    lengths: csr_array = (offsets.power(2) @ by_morph).sqrt()
    return lengths


def _joined(one: tuple[Array, Array], other: tuple[Array, Array]) -> tuple[Array, Array]:
    return np.concatenate([one[0], other[0]]), np.concatenate([one[1], other[1]])
