"""A uniform grid over a mesh's triangles, in which most rays find their hit without a search."""

from typing import NamedTuple

import numpy as np

from npckit.core.arrays import Array

# A grid is made coarser until it lists each triangle no more often than this, on average.
_LISTINGS = 24
_SPARE_LISTINGS = 65_536
_MOST_CELLS = 2**24  # the kernel counts them in float32
_TOUCH = 1e-6  # of a cell
_GRAZE = 5e-5  # of a triangle
# Cells across a typical triangle: the first of these with which enough of the cells are plain.
_DIVISIONS, _ENOUGH = (1, 2, 4, 8), 0.9


class TriangleGrid(NamedTuple):
    """A cell is plain if it is empty, lies in one triangle, or is shared by two along a line.

    Attributes:
        frame: x, z, 1 / width and 1 / depth.
        planes: float32 [row, column, 3, 4]. First the line, then the ground on its positive side,
            then that on the other: each a value at the cell's first corner and its slopes along x
            and z. The line's fourth number is 1 if the cell is not plain.
        ranges: uint32 [row, column, 2]: where each cell's triangles are in `lists`.
    """

    frame: Array
    planes: Array
    ranges: Array
    lists: Array


def build_grid(corners: Array, triangles: Array) -> TriangleGrid:
    """Build the grid from `corners` [T, 3, 2] and `triangles` [T, 9].

    The triangles are in float64, laid out as for `rays.raycast_triangles`.
    """
    lows, highs = corners.min(axis=1), corners.max(axis=1)
    origin, extent = lows.min(axis=0), highs.max(axis=0) - lows.min(axis=0)
    most = _LISTINGS * len(corners) + _SPARE_LISTINGS
    for division in _DIVISIONS:
        wanted = np.median(highs - lows, axis=0) / division
        while True:
            # Most meshes lie on a grid themselves. So cells divide the extent evenly, and a
            # triangle that only touches a cell is not in it.
            shape = np.maximum(np.rint(extent / wanted), 1)
            size = extent / shape
            first = np.minimum(np.floor((lows - origin) / size + _TOUCH), shape - 1)
            spans = np.maximum(np.floor((highs - origin) / size - _TOUCH) - first, 0) + 1
            listings = spans.prod(axis=1).sum()
            if listings <= most and shape.prod() <= min(most, _MOST_CELLS):
                break
            wanted = wanted * 1.25
        cells = _bin_triangles(
            triangles, origin, size, first.astype(np.int64), spans.astype(np.int64)
        )
        used = cells.ranges[..., 0] < cells.ranges[..., 1]
        crowded = 3 * max(listings, shape.prod()) > most
        if crowded or 1 - cells.planes[used, 0, 3].mean() >= _ENOUGH:
            break
    return cells


def _bin_triangles(
    triangles: Array, origin: Array, size: Array, first: Array, spans: Array
) -> TriangleGrid:
    """Bin the triangles, each of which may be in `spans` [T, 2] cells from its `first` [T, 2]."""
    counts, (width, depth) = spans.prod(axis=1), (first + spans).max(axis=0)
    owners = np.repeat(np.arange(len(triangles)), counts)
    rows, columns = np.divmod(
        np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners], spans[owners, 0]
    )
    places = first[owners] + np.column_stack([columns, rows])
    # A triangle's three barycentric coordinates and its height, over the cell: [listing, 4, 3].
    own, forms = triangles[owners], np.empty((len(owners), 4, 3))
    forms[:, 1:, 1:] = own[:, 3:].reshape(-1, 3, 2)
    offsets = origin + places * size - own[:, :3:2]
    forms[:, 1:, 0] = np.einsum("nij,nj->ni", forms[:, 1:, 1:], offsets)
    forms[:, 3, 0] += own[:, 1]
    forms[:, 0] = (1, 0, 0) - forms[:, 1] - forms[:, 2]
    middles = forms[:, :3] @ (1, *size / 2)
    reaches = np.abs(forms[:, :3, 1:]) @ (size / 2)

    cells = places[:, 1] * width + places[:, 0]
    kept = np.flatnonzero((middles + reaches > np.minimum(_GRAZE, _GRAZE * reaches)).all(axis=1))
    kept = kept[np.argsort(cells[kept], kind="stable")]
    sizes = np.bincount(cells[kept], minlength=width * depth)
    starts, cuts = np.cumsum(sizes) - sizes, middles - reaches < -_GRAZE

    planes = np.zeros((width * depth, 3, 4), np.float32)
    planes[:, 0, 3], planes[:, 1:, 0] = sizes > 0, np.nan
    few = np.flatnonzero((sizes == 1) | (sizes == 2))
    a, b = kept[starts[few]], kept[starts[few] + sizes[few] - 1]
    lines = forms[a, cuts[a].argmax(axis=1)], forms[b, cuts[b].argmax(axis=1)]
    # Two edges are one line, with a triangle on each side, if they cancel all over the cell.
    one, other = (line / np.linalg.norm(line[:, 1:] * size, axis=1)[:, None] for line in lines)
    joined = np.abs(one + other) @ (1, *size) < 4 * _GRAZE
    edges = np.maximum(cuts[a].sum(axis=1), cuts[b].sum(axis=1))
    plain = np.where(a == b, edges == 0, joined & (edges == 1) & cuts[a].any(1) & cuts[b].any(1))
    planes[few, :, :3] = np.stack([one, forms[a, 3], forms[b, 3]], axis=1)
    planes[few, 0, 3] = ~plain
    ranges = np.column_stack([starts, starts + sizes]).astype(np.uint32)
    return TriangleGrid(
        np.array([*origin, *1 / size]),
        planes.reshape(depth, width, 3, 4),
        ranges.reshape(depth, width, 2),
        owners[kept].astype(np.uint32),
    )
