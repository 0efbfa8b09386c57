"""Solid voxelization of a mesh, whatever its holes and overlaps, and its distance field.

The fit works in cells throughout: x counts from the body's middle plane and y from its soles.
"""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from npckit.core.arrays import Array

_MOST_ACROSS, _ROUGH_ACROSS = 260, 40
_MARGIN = 2
# The skin passes through the outermost cells, so only what is this deep is surely inside it.
_BURIED = 1.7
# Of the longest side. A piece that floats further from the body than this is no part of it.
_WIDEST_GAP = 0.08
STEPS = np.array([step for step in itertools.product((-1, 0, 1), repeat=3) if any(step)])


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
        from npckit.core.kernels.grids import deepen

        # The solid is a small part of the grid, and only its own cells are visited.
        solid, (_, rows, columns) = self.solid, self.solid.shape
        assert not any(solid.take([0, -1], axis).any() for axis in range(3))
        cells, (before, squares) = np.flatnonzero(solid), np.zeros((2, solid.size), np.int32)
        squares[cells] = max(solid.shape) ** 2
        for stride in (1, columns, rows * columns):
            before, squares = squares, before
            deepen(cells, stride, before, squares)
        grid = np.zeros(solid.size)
        grid[cells] = np.sqrt(squares[cells])
        return grid.reshape(solid.shape)

    @cached_property
    def depths(self) -> Array:
        """[N]: how far each cell is from the nearest empty one."""
        depths: Array = self._depth_grid[self.solid]
        return depths

    @cached_property
    def neighbours(self) -> Array:
        """int [N, 26]: the cell at each of `STEPS` from each cell, or -1."""
        numbers = np.full(self.solid.size, -1, dtype=np.int32)
        places = np.flatnonzero(self.solid)
        numbers[places] = np.arange(len(places))
        _, rows, columns = self.solid.shape
        neighbours: Array = numbers[places[:, None] + STEPS @ [rows * columns, columns, 1]]
        return neighbours

    @cached_property
    def _edges(self) -> tuple[Array, Array, Array]:
        """The start [E], end [E] and length [E] of each step between cells, sorted by start."""
        starts, steps = np.nonzero(self.neighbours >= 0)
        lengths = np.linalg.norm(STEPS, axis=1)[steps]
        return starts.astype(np.int32), self.neighbours[starts, steps], lengths

    @cached_property
    def links(self) -> Array:
        """[L, 2]: the pairs of cells that touch, if only at a corner."""
        starts, ends, _ = self._edges
        return np.stack([starts[starts < ends], ends[starts < ends]], axis=1)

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

    def distances(
        self, sources: Array, *, within: Array | None = None, starts: Array | float = 0.0
    ) -> Array:
        """Measure geodesic distances [N] from `sources`, through the cells `within` (bool [N]).

        Each source's distances count from its own `starts` [S].
        """
        _, ends, lengths = self._edges
        costs = lengths if within is None else np.where(within[ends], lengths, np.inf)
        return self._search(costs, sources, starts)[0]

    def medial_tree(self, root: int, *, within: Array | None = None) -> Array:
        """Find each cell's next [N] on a path to `root` that keeps to the medial axis, or -1."""
        _, ends, lengths = self._edges
        tolls = self.depths**-4.0
        if within is not None:
            tolls = np.where(within, tolls, 1e3)
        return self._search(lengths * tolls[ends], np.array([root]), 0.0)[1]

    def _search(self, costs: Array, sources: Array, starts: Array | float) -> tuple[Array, Array]:
        """Run Dijkstra's search from one more node, which leads to each of `sources`."""
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import dijkstra

        count, lowest = len(self.cells), np.min(starts) - 1
        rows = np.concatenate([[0], np.cumsum((self.neighbours >= 0).sum(axis=1))])
        graph = csr_matrix(
            (
                np.concatenate([costs, np.broadcast_to(starts - lowest, len(sources))]),
                np.concatenate([self._edges[1], sources.astype(np.int32)]),
                np.append(rows, rows[-1] + len(sources)).astype(np.int32),
            ),
            shape=(count + 1, count + 1),
        )
        distances, previous = dijkstra(graph, indices=[count], return_predecessors=True)
        previous = previous[0, :count]
        return distances[0, :count] + lowest, np.where(
            (previous < 0) | (previous == count), -1, previous
        )


def path_to_root(tree: Array, start: int) -> list[int]:
    """List the cells from `start` to the root of a `medial_tree`."""
    path = [start]
    while tree[path[-1]] >= 0:
        path.append(int(tree[path[-1]]))
    return path


def solidity(cells: Array) -> float:
    """Measure the fraction of their convex hull that `cells` [N, 2 or 3] fill."""
    from scipy.spatial import ConvexHull

    corners = np.array(list(itertools.product((0, 1), repeat=cells.shape[1])))
    points = np.unique((cells[:, None] + corners).reshape(-1, cells.shape[1]), axis=0)
    return float(len(cells) / ConvexHull(points).volume)


def voxelize(corners: Array, axes: Array, middle: float, count: int) -> VoxelGrid:
    """Fill about `count` cells of the solid that triangles [T, 3, 3] enclose, or nearly do.

    The grid has `axes` [3, 3], as rows, and its middle plane lies `middle` along the first.
    """
    from scipy.ndimage import binary_erosion

    corners = corners @ axes.T
    longest = float(np.ptp(corners, axis=(0, 1)).max())
    rough, _ = _filled(corners, longest / _ROUGH_ACROSS, middle)
    # Cells on the skin are half outside.
    bulk = (rough.sum() + binary_erosion(rough).sum()) / 2 * (longest / _ROUGH_ACROSS) ** 3
    cell = max((bulk / count) ** (1 / 3), longest / _MOST_ACROSS)
    solid, origin = _filled(corners, cell, middle)
    return VoxelGrid(_joined(solid), origin @ axes, axes, cell)


def _filled(corners: Array, cell: float, middle: float) -> tuple[Array, Array]:
    """Find the solid cells, bool [X, Y, Z], and the place [3] of the cell at (0, 0, 0)."""
    origin = corners.min(axis=(0, 1))
    origin[0] = middle
    corners = (corners - origin) / cell
    return _enclosed(corners, np.ceil(np.abs(corners).max(axis=(0, 1))).astype(int)), origin


def _enclosed(corners: Array, reach: Array) -> Array:
    """Mark what triangles [T, 3, 3] enclose, from -x, 0 and 0 to `reach` [3], with a margin."""
    from scipy.ndimage import label

    skin = _skin(corners, reach)
    # Walled in on five sides of six is inside, so an open neck or hem does not drain the body.
    walls = np.zeros(skin.shape, dtype=np.uint8)
    for axis in range(3):
        walls += np.logical_or.accumulate(skin, axis)
        walls += np.flip(np.logical_or.accumulate(np.flip(skin, axis), axis), axis)
    skin, solid = np.pad(skin, _MARGIN), np.pad(walls >= 5, _MARGIN)
    # So is some of the air among a spider's legs, but little of that borders on skin.
    labels, count = cast(tuple[Array, int], label(solid & ~skin))
    places = np.flatnonzero(labels)
    steps = np.array(solid.strides)[:, None]
    beside, own = places + np.vstack([steps, -steps]), labels.ravel()[places]
    walled, bare = (
        np.bincount(own, each.ravel()[beside].sum(axis=0), count + 1) for each in (skin, ~solid)
    )
    solid.ravel()[places[(bare > 3 * walled)[own]]] = False
    return solid


def _skin(corners: Array, reach: Array) -> Array:
    """Mark the cells that triangles [T, 3, 3] pass through, by points under a cell apart."""
    corners, grid = corners + reach * [1, 0, 0], np.zeros(reach * [2, 1, 1] + 1, dtype=bool)
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    divisions = np.ceil(1.3 ** np.ceil(np.log(np.maximum(sides / 0.6, 1)) / np.log(1.3)))
    for count in np.unique(divisions).astype(int):
        low, high = np.triu_indices(count + 1)
        barycentric = np.stack([low, high - low, count - high], axis=1) / count
        chosen = corners[divisions == count]
        for batch in np.array_split(chosen, len(chosen) * len(barycentric) // 1_000_000 + 1):
            points = np.rint(barycentric @ batch).astype(np.int32).reshape(-1, 3)
            grid[tuple(points.T)] = True
    return grid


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
