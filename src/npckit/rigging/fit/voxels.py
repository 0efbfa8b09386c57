"""Solid voxelization of a mesh, whatever its holes and overlaps, and its distance field.

The fit works in cells throughout: x counts from the body's middle plane and y from its soles.
"""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array

# Enough to part the legs of a realistic human, and few enough for a search to take 0.1 s.
_SOLID_CELLS = 70_000
_MOST_ACROSS, _ROUGH_ACROSS = 220, 48
_MARGIN = 2
# The skin passes through the outermost cells, so only what is this deep is surely inside it.
_BURIED = 1.7
# Of the longest side. A piece that floats further from the body than this is no part of it.
_WIDEST_GAP = 0.08
_STEPS = np.array([step for step in itertools.product((-1, 0, 1), repeat=3) if step > (0, 0, 0)])


@dataclass(frozen=True, eq=False)
class VoxelGrid:
    """One connected solid. Its voxels are called cells, and `cell` is their size.

    Attributes:
        solid: bool [X, Y, Z], with the middle plane through the centre of X.
        origin: [3], the place in model space of the cell at (0, 0, 0).
        axes: [3, 3], the directions in model space of x, y and z, as rows.
        cell: the side of a cell in metres.
    """

    solid: Array
    origin: Array
    axes: Array
    cell: float

    def to_model(self, points: Array) -> Array:
        """Convert `points` [..., 3] from voxels to metres in model space."""
        places: Array = self.origin + self.cell * points @ self.axes
        return places

    def to_cells(self, places: Array) -> Array:
        """Convert `places` [..., 3] from metres in model space to voxels."""
        points: Array = (places - self.origin) @ self.axes.T / self.cell
        return points

    @property
    def corner(self) -> Array:
        """[3]: the index into `solid` of the cell at (0, 0, 0)."""
        return np.array([len(self.solid) // 2, _MARGIN, _MARGIN])

    @cached_property
    def cells(self) -> Array:
        """int [N, 3]: the solid cells."""
        cells: Array = np.argwhere(self.solid) - self.corner
        return cells

    @cached_property
    def height(self) -> float:
        return float(self.cells[:, 1].max())

    @cached_property
    def size(self) -> float:
        """The side of a cube of the same volume."""
        return float(len(self.cells) ** (1 / 3))

    @cached_property
    def symmetry(self) -> float:
        """The fraction of the solid whose mirror image is solid too."""
        return float((self.solid & self.solid[::-1]).sum() / len(self.cells))

    @cached_property
    def _depth_grid(self) -> Array:
        from scipy.ndimage import distance_transform_edt

        return np.asarray(distance_transform_edt(self.solid))

    @cached_property
    def depths(self) -> Array:
        """[N]: how far each cell is from the nearest empty one."""
        depths: Array = self._depth_grid[self.solid]
        return depths

    @cached_property
    def links(self) -> Array:
        """[L, 2]: the pairs of cells that touch, if only at a corner."""
        numbers = np.full(self.solid.shape, -1, dtype=np.int32)
        numbers[self.solid] = own = np.arange(len(self.cells), dtype=np.int32)
        others = [numbers[tuple((self.cells + self.corner + step).T)] for step in _STEPS]
        return np.concatenate([np.stack([own, other], axis=1)[other >= 0] for other in others])

    @cached_property
    def _lengths(self) -> Array:
        first, second = self.links.T
        lengths: Array = np.linalg.norm(self.cells[first] - self.cells[second], axis=1)
        return lengths

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.cells)

    def depth_at(self, points: Array) -> Array:
        """Interpolate the distance field at `points` [P, 3], to [P]. Under 0.5 is outside."""
        from scipy.ndimage import map_coordinates

        indices = (np.reshape(points, (-1, 3)) + self.corner).T
        return np.asarray(map_coordinates(self._depth_grid, indices, order=1))

    def nearest(self, point: Array) -> int:
        """Find the solid voxel nearest to `point` [3]."""
        return int(self._tree.query(point)[1])

    def inside(self, point: Array) -> Array:
        """Move `point` [3] to the nearest voxel under the skin, if it lies on it or outside."""
        depth = self.depth_at(point)[0]
        if depth >= _BURIED:
            return point
        near = np.array(self._tree.query(point, k=min(30, len(self.cells)))[1])
        best = near[np.minimum(self.depths[near], _BURIED).argmax()]
        return self.cells[best].astype(float) if self.depths[best] > depth else point

    def exit(self, point: Array, direction: Array) -> Array:
        """March a ray from `point` along the unit `direction` to where it leaves the solid, [3]."""
        ray = point + np.arange(0, 2 * max(self.solid.shape), 0.5)[:, None] * direction
        last: Array = ray[max(int((self.depth_at(ray) < 0.9).argmax()) - 1, 0)]
        return last

    def distances(self, sources: Array, *, within: Array | None = None) -> Array:
        """Measure geodesic distances [N] from the nearest of `sources`, through voxels `within`."""
        kept = slice(None) if within is None else within[self.links].all(axis=1)
        return self._search(self.links[kept], self._lengths[kept], sources)[0]

    def medial_path(self, start: int, end: int) -> Array:
        """Find a path [P, 3] between two voxels that keeps to the medial axis."""
        costs = self._lengths / self.depths[self.links].mean(axis=1) ** 3
        previous = self._search(self.links, costs, np.array([end]))[1]
        path = [start]
        while path[-1] != end:
            path.append(previous[path[-1]])
        return self.cells[path].astype(float)

    def _search(self, links: Array, costs: Array, sources: Array) -> tuple[Array, Array]:
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import dijkstra

        graph = csr_matrix((costs, (links[:, 0], links[:, 1])), shape=(len(self.cells),) * 2)
        found = dijkstra(
            graph, directed=False, indices=sources, min_only=True, return_predecessors=True
        )
        return found[0], found[1]


def voxelize(positions: Array, triangles: Array) -> VoxelGrid:
    """Voxelize the solid that `triangles` [T, 3] of `positions` [V, 3] enclose, or nearly do."""
    corners = positions[triangles]
    longest = float(np.ptp(corners, axis=(0, 1)).max())
    rough = _filled(corners, longest / _ROUGH_ACROSS, float(positions[:, 0].mean()))
    # Cells on the skin are half outside.
    bulk = (len(rough.cells) - 0.5 * np.sum(rough.depths <= 1)) * rough.cell**3
    cell = max((bulk / _SOLID_CELLS) ** (1 / 3), longest / _MOST_ACROSS)
    axes = _heading(rough)
    corners = corners @ axes.T
    core = rough.to_model(np.average(rough.cells, axis=0, weights=rough.depths**3)) @ axes[0]
    middle = _middle(corners.reshape(-1, 3), core, 0.5 * rough.depths.max() * rough.cell)
    volume = _filled(corners, cell, middle)
    return replace(volume, origin=volume.origin @ axes, axes=axes)


def _heading(rough: VoxelGrid) -> Array:
    """Align axes [3, 3] with a long body, which a few degrees would put beside its own legs."""
    width, _, length = np.ptp(rough.cells, axis=0)
    if length < 1.3 * width:
        return np.eye(3)
    offsets = rough.cells - np.average(rough.cells, axis=0, weights=rough.depths)

    def axes(degrees: float) -> Array:
        return quat.to_matrix(quat.from_yaw(np.radians(degrees)))

    def fit(degrees: float) -> float:
        left = axes(degrees)[0]
        images = rough.cells - 2 * np.outer(offsets @ left, left)
        return float(np.minimum(rough.depth_at(images), rough.depths).sum())

    return axes(max(range(-15, 16), key=lambda degrees: fit(degrees) * (1 if degrees else 1.01)))


def _middle(points: Array, core: float, leeway: float) -> float:
    """Find the x, near `core`, of the best symmetry plane of `points` [P, 3]."""
    from scipy.spatial import KDTree

    choices = np.array([core, (points[:, 0].min() + points[:, 0].max()) / 2, 0.0])
    choices = choices[np.abs(choices - core) < leeway]
    tree, some = KDTree(points), points[:: len(points) // 1000 + 1]
    misses = [np.median(tree.query(some * [-1, 1, 1] + [2 * x, 0, 0])[0]) for x in choices]
    return float(choices[np.argmin(misses)])


def _filled(corners: Array, cell: float, middle: float) -> VoxelGrid:
    origin = corners.min(axis=(0, 1))
    origin[0] = middle
    corners = (corners - origin) / cell
    reach = np.ceil(np.abs(corners).max(axis=(0, 1))).astype(int) + _MARGIN
    corner = np.array([reach[0], _MARGIN, _MARGIN])
    skin = np.zeros(reach + corner + 1, dtype=bool)
    _draw(skin, corners + corner)
    # Walled in on five sides of six is inside, so an open neck or hem does not drain the body.
    walls = np.zeros(skin.shape, dtype=np.uint8)
    for axis in range(3):
        walls += np.logical_or.accumulate(skin, axis)
        walls += np.flip(np.logical_or.accumulate(np.flip(skin, axis), axis), axis)
    return VoxelGrid(_joined(walls >= 5), origin, np.eye(3), cell)


def _draw(grid: Array, corners: Array) -> None:
    """Mark the cells that triangles [T, 3, 3] pass through, by points under a cell apart."""
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    divisions = np.ceil(1.3 ** np.ceil(np.log(np.maximum(sides / 0.6, 1)) / np.log(1.3)))
    for count in np.unique(divisions).astype(int):
        low, high = np.triu_indices(count + 1)
        barycentric = np.stack([low, high - low, count - high], axis=1) / count
        chosen = corners[divisions == count]
        for batch in np.array_split(chosen, len(chosen) * len(barycentric) // 1_000_000 + 1):
            grid[tuple(np.rint(barycentric @ batch).astype(int).reshape(-1, 3).T)] = True


def _joined(solid: Array) -> Array:
    """Keep the largest component of `solid`, with a thread to each one that floats near it."""
    from scipy.ndimage import label
    from scipy.spatial import KDTree

    labels = np.asarray(label(solid, np.ones((3, 3, 3)))[0])
    cells, pieces = np.argwhere(solid), labels[solid]
    held = pieces == np.bincount(pieces).argmax()
    threads = []
    while not held.all():
        body, loose = cells[held], np.flatnonzero(~held)
        widest = _WIDEST_GAP * max(solid.shape)
        gaps, nearest = KDTree(body).query(cells[loose], distance_upper_bound=widest)
        gaps, nearest = np.asarray(gaps), np.asarray(nearest)
        if gaps.min() > widest:
            break
        # The closest first, so that a hand joins its forearm before it can join the hip.
        close = np.argsort(gaps, kind="stable")[: np.sum(gaps <= gaps.min() + 1)]
        joining, firsts = np.unique(pieces[loose[close]], return_index=True)
        for at in close[firsts]:
            threads.append(np.linspace(cells[loose[at]], body[nearest[at]], int(2 * gaps[at]) + 2))
        held |= np.isin(pieces, joining)
    joined = np.zeros_like(solid)
    joined[tuple(np.rint(np.concatenate([cells[held], *threads])).astype(int).T)] = True
    return joined
