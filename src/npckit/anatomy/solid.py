"""What a skin encloses, as voxels. Places and lengths are metres in body space."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, product

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.memo import recall
from npckit.core.surface import Surface

# Voxels in the body's bounds, and the most along one side.
_VOXELS, _LONGEST = 200_000, 128
_WAYS = np.array([way for way in product((-1, 0, 1), repeat=3) if any(way)])
# The mass of a voxel that the skin crosses. It is half full on a thick part, and empty on a sheet.
_SKIN_MASS = 0.2


@dataclass(frozen=True, eq=False)
class Solid:
    """The N voxels that the triangles of `body` cross or enclose, less those of its props.

    A voxel is enclosed if skin surrounds it in the plane across some axis. So a mesh may be open,
    inside out or in pieces that overlap, and a sheet is one voxel thick.

    Attributes:
        origin: [3], the grid's least corner.
        pitch: the side of a voxel.
        slots: int32 [X, Y, Z], each voxel's index among the N, or -1.
        cells: int64 [N], each one's flat index in the grid.
        corners: int32 [N], a vertex of a triangle that crosses it, or -1.
    """

    body: Body
    origin: Array
    pitch: float
    slots: Array
    cells: Array
    corners: Array

    @classmethod
    def of(cls, body: Body) -> "Solid | None":
        """Voxelize `body`. Returns None if its bones carry no triangles that have a size."""
        return recall(lambda: ("solid", body), lambda: cls._voxelized(body))

    @classmethod
    def _voxelized(cls, body: Body) -> "Solid | None":
        from npckit.core.kernels.grids import mark_triangles

        triangles = flesh_triangles(body)
        used = body.vertices[np.bincount(triangles.ravel(), minlength=len(body.surface)) > 0]
        if not len(used) or not (sides := np.ptp(used, axis=0).astype(float)).max() > 0:
            return None
        pitch = float(max(np.cbrt(sides.prod() / _VOXELS), sides.max() / _LONGEST))
        origin, shape = used.min(axis=0) - 1.5 * pitch, (sides / pitch).astype(int) + 4
        corners = np.full(shape, -1, np.int32)
        points = (body.vertices.astype(np.float64) - origin) / pitch
        mark_triangles(points, triangles, _strides(corners), corners.ravel())
        cells = np.flatnonzero(_enclosed(corners >= 0))
        slots = np.full(shape, -1, np.int32)
        slots.ravel()[cells] = np.arange(len(cells))
        return cls(body, origin, pitch, slots, cells, corners.ravel()[cells])

    @cached_property
    def places(self) -> Array:
        """[N, 3]: the middle of each voxel."""
        indices = np.column_stack(np.unravel_index(self.cells, self.slots.shape))
        return np.asarray(self.origin + (indices + 0.5) * self.pitch)

    @cached_property
    def size(self) -> float:
        """The longest side of its bounds."""
        return float(max(self.slots.shape) - 3) * self.pitch

    @cached_property
    def depths(self) -> Array:
        """[N]: how far each voxel is under the outermost skin."""
        return self.depths_within(np.zeros(len(self.cells), int))

    def beside(self, voxels: Array | slice) -> Array:
        """Find the six voxels [6, n] that share a face with each of `voxels`, or -1."""
        strides = _strides(self.slots)
        steps = np.append(strides, -strides)[:, None]
        return np.asarray(self.slots.ravel()[self.cells[voxels] + steps])

    def depths_within(self, parts: Array) -> Array:
        """Measure how far [N] each voxel is inside its own of the `parts` [N]."""
        beside = self.beside(slice(None))
        outermost = ((beside < 0) | (parts[beside] != parts)).any(axis=0)
        return self.spread(np.where(outermost, 0, np.inf))[0]

    @cached_property
    def vertices(self) -> Array:
        """int [N]: the vertex that each voxel moves with, which is on the nearest outer skin.

        A face that is buried in another part, as an arm's is in a coat, carries none of that part.
        """
        starts = np.where(self.corners < 0, np.inf, np.where(self.depths > 0, self.size, 0))
        return np.asarray(self.corners[self.spread(starts)[1]])

    @property
    def owners(self) -> Array:
        """int [N]: the joint that weighs most on each voxel."""
        return np.asarray(self.body.surface.owners[self.vertices])

    @property
    def masses(self) -> Array:
        """[N]: the fraction of the body's mass in each voxel."""
        masses = np.where(self.depths > 0, 1, _SKIN_MASS)
        return np.asarray(masses / masses.sum())

    def at(self, points: Array) -> Array:
        """Find the voxel [...] that holds each of `points` [..., 3], or -1."""
        indices = np.clip((points - self.origin) / self.pitch, 0, np.array(self.slots.shape) - 1)
        return np.asarray(self.slots.ravel()[indices.astype(np.int64) @ _strides(self.slots)])

    def piece(self, chosen: Array, voxel: int) -> Array:
        """Mark [N] those of the `chosen` [N] voxels that hang together with `voxel`."""
        starts = np.where(chosen, np.inf, np.nan)
        starts[voxel] = 0
        return np.isfinite(self.spread(starts)[0])

    def spread(self, starts: Array) -> tuple[Array, Array]:
        """Measure geodesic distances [N] from the voxels whose `starts` [N] are finite.

        Each sets out with that distance, and a NaN bars the way. Also returns the voxel [N] that
        each is reached from.
        """
        from npckit.core.kernels.grids import spread

        distances, sources = starts.astype(np.float64), np.arange(len(self.cells))
        offsets, steps = _WAYS @ _strides(self.slots), np.linalg.norm(_WAYS, axis=1) * self.pitch
        spread(self.cells, self.slots.ravel(), offsets, steps, distances, sources)
        return distances, sources

    def riders(self, voxels: Array) -> Surface:
        """Make a surface of the middles of `voxels` (indices), each carried by its joint."""
        body, owners = self.body, self.owners[voxels]
        return body.surface.riders(owners, affine.points(body.to_bind[owners], self.places[voxels]))


def flesh_triangles(body: Body) -> Array:
    """List the triangles [T, 3] that bones carry, and so no prop and no scenery."""
    surface = body.surface
    carried = np.append(body.rig.bones, False)[surface.owners]
    return np.asarray(surface.triangles[carried[surface.triangles].all(axis=1)])


def _enclosed(skin: Array) -> Array:
    """Mark, flat, the voxels that have `skin` [X, Y, Z] in all eight directions of some plane."""
    from npckit.core.kernels.grids import mark_between

    inner = np.pad(np.ones(np.subtract(skin.shape, 2), bool), 1).ravel()

    @cache
    def between(offset: int) -> Array:
        marks = np.zeros(skin.size, bool)
        mark_between(skin.ravel(), inner, offset, marks)
        return marks

    planes = combinations(_strides(skin).tolist(), 2)
    rings = [between(a) & between(b) & between(a + b) & between(a - b) for a, b in planes]
    return np.asarray(np.any(rings, axis=0))


def _strides(grid: Array) -> Array:
    return np.array(grid.strides, np.int64) // grid.itemsize
