"""Rays straight down, laid out as `ground.py` says. A `frame` is (x, z, 1 / width, 1 / depth)."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel
from npckit.core.kernels.lanes import (
    WIDTH,
    Lanes,
    if_less,
    load,
    load_halves,
    prefetch,
    splat,
    store,
    transposed,
)

Three = tuple[Lanes, Lanes, Lanes]
Four = tuple[Lanes, Lanes, Lanes, Lanes]

# Groups of rays by which a cell is fetched before it is needed.
_AHEAD = 8
# A float32 as large as this has none.
_NO_FRACTION = 2.0**23
# Of a triangle's size: a ray this near to its edge meets it, so that none slips between two.
_SEAM = np.float32(1e-4)
_WHOLE = np.float32(1 + _SEAM)


@kernel
def raycast_height_field(heights: Array, frame: Array, rays: Array, hits: Array) -> None:
    """Intersect `rays` with the bilinear surface of `heights` [row, column]."""
    rows, columns = heights.shape
    flat, found = heights.ravel(), np.zeros(8 * WIDTH, np.float32)
    zero, miss, width = splat(0), splat(np.nan), np.uint64(columns)
    last_u, last_v, one = splat(columns - 1), splat(rows - 1), np.uint64(1)
    for group in range(len(rays) // (4 * WIDTH)):
        at = 4 * WIDTH * group
        u = (load(rays, at) - splat(frame[0])) * splat(frame[2])
        v = (load(rays, at + 2 * WIDTH) - splat(frame[1])) * splat(frame[3])
        # Written so that a NaN, too, ends inside the grid.
        for row, (value, last) in enumerate(((u, columns - 2), (v, rows - 2))):
            inner = if_less(value, splat(last), value, splat(last))
            store(found, row * WIDTH, if_less(zero, inner, inner, zero))
        for lane in range(WIDTH):
            column, line = np.int32(found[lane]), np.int32(found[WIDTH + lane])
            cell = np.uint64(line) * width + np.uint64(column)
            found[2 * WIDTH + lane], found[3 * WIDTH + lane] = column, line
            found[4 * WIDTH + lane], found[5 * WIDTH + lane] = flat[cell], flat[cell + one]
            cell += width
            found[6 * WIDTH + lane], found[7 * WIDTH + lane] = flat[cell], flat[cell + one]
        s, t = u - load(found, 2 * WIDTH), v - load(found, 3 * WIDTH)
        a, b = load(found, 4 * WIDTH), load(found, 5 * WIDTH)
        c, d = load(found, 6 * WIDTH), load(found, 7 * WIDTH)
        near, far = a + (b - a) * s, c + (d - c) * s
        y, top = near + (far - near) * t, load(rays, at + WIDTH)
        y = if_less(top, y, miss, if_less(y, top - load(rays, at + 3 * WIDTH), miss, y))
        y = if_less(u, zero, miss, if_less(last_u, u, miss, y))
        at = 3 * WIDTH * group
        store(hits, at, if_less(v, zero, miss, if_less(last_v, v, miss, y)))
        store(hits, at + WIDTH, ((b - a) + ((d - c) - (b - a)) * t) * splat(frame[2]))
        store(hits, at + 2 * WIDTH, (far - near) * splat(frame[3]))


@inline
def _gather(rows: Array, starts: Array, at: int) -> Four:
    found: Four = transposed(
        load_halves(rows, starts[0] + at, starts[4] + at),
        load_halves(rows, starts[1] + at, starts[5] + at),
        load_halves(rows, starts[2] + at, starts[6] + at),
        load_halves(rows, starts[3] + at, starts[7] + at),
    )
    return found


@inline
def _floor(value: Lanes, last: Lanes) -> Lanes:
    """Round down, and clamp from 0 to `last`. A NaN, too, ends there."""
    value = if_less(value, last, value, last)
    value = if_less(splat(0), value, value, splat(0))
    nearest = (value + splat(_NO_FRACTION)) - splat(_NO_FRACTION)
    return if_less(value, nearest, nearest - splat(1), nearest)


@inline
def _try(triangles: Array, starts: Array, x: Lanes, z: Lanes, top: Lanes, best: Three) -> Three:
    """Replace the `best` height and slopes by those of each lane's triangle, where it is higher."""
    corner, edges = _gather(triangles, starts, 0), _gather(triangles, starts, 3)
    _, _, sx, sz = _gather(triangles, starts, 5)
    x, z, seam, miss = x - corner[0], z - corner[2], splat(-_SEAM), splat(np.nan)
    s, t = edges[0] * x + edges[1] * z, edges[2] * x + edges[3] * z
    y = corner[1] + (sx * x + sz * z)
    y = if_less(s, seam, miss, if_less(t, seam, miss, if_less(splat(_WHOLE), s + t, miss, y)))
    y, was = if_less(top, y, miss, y), best[0]
    return if_less(was, y, y, was), if_less(was, y, sx, best[1]), if_less(was, y, sz, best[2])


@kernel
def raycast_triangles(
    triangles: Array,
    frame: Array,
    planes: Array,
    ranges: Array,
    lists: Array,
    rays: Array,
    hits: Array,
) -> None:
    """Intersect the highest of `triangles` [T, 9]: a corner, its edges' inverse, and slopes.

    The next four arguments are `TriangleGrid`.
    """
    (rows, columns, _), flat, table = ranges.shape, planes.ravel(), triangles.ravel()
    found, starts = np.zeros(WIDTH, np.float32), np.zeros(WIDTH, np.int64)
    firsts, lasts = np.zeros(WIDTH, np.uint32), np.zeros(WIDTH, np.uint32)
    zero, miss, x0, z0 = splat(0), splat(np.nan), splat(frame[0]), splat(frame[1])
    per_x, per_z = splat(frame[2]), splat(frame[3])
    width, depth = splat(1 / frame[2]), splat(1 / frame[3])
    groups = len(rays) // (4 * WIDTH)
    # First every ray's cell, its place there and its length, so that cells can be fetched early.
    cells = np.zeros(WIDTH * (groups + _AHEAD), np.uint32)
    for group in range(groups):
        at, out = 4 * WIDTH * group, 3 * WIDTH * group
        x, z = load(rays, at) - x0, load(rays, at + 2 * WIDTH) - z0
        u, v, length = x * per_x, z * per_z, load(rays, at + 3 * WIDTH)
        length = if_less(u, zero, zero, if_less(u, splat(columns), length, zero))
        length = if_less(v, zero, zero, if_less(v, splat(rows), length, zero))
        column, row = _floor(u, splat(columns - 1)), _floor(v, splat(rows - 1))
        store(found, 0, (row * splat(columns) + column) * if_less(zero, length, splat(1), zero))
        for lane in range(WIDTH):
            cells[np.uint64(WIDTH * group + lane)] = 12 * np.int32(found[lane])
        store(hits, out, length)
        store(hits, out + WIDTH, x - column * width)
        store(hits, out + 2 * WIDTH, z - row * depth)
    for group in range(groups):
        at, out = 4 * WIDTH * group, 3 * WIDTH * group
        for lane in range(WIDTH):
            starts[lane] = cells[np.uint64(WIDTH * group + lane)]
            prefetch(flat, np.int64(cells[np.uint64(WIDTH * (group + _AHEAD) + lane)]) + 4)
        top, length = load(rays, at + WIDTH), load(hits, out)
        x, z = load(hits, out + WIDTH), load(hits, out + 2 * WIDTH)
        line, a, b = _gather(flat, starts, 0), _gather(flat, starts, 4), _gather(flat, starts, 8)
        side = line[0] + line[1] * x + line[2] * z
        sx, sz = if_less(zero, side, a[1], b[1]), if_less(zero, side, a[2], b[2])
        y, searches = if_less(zero, side, a[0], b[0]) + (sx * x + sz * z), line[3] * length
        store(found, 0, searches)
        tangled = False
        for lane in range(WIDTH):
            tangled |= found[lane] > 0
        if tangled:
            most = np.int64(1)
            for lane in range(WIDTH):
                # In float64, since a ray that is put in the wrong cell could miss its triangle.
                s = min(max((rays[at + lane] - frame[0]) * frame[2], 0), columns - 1)
                t = min(max((rays[at + 2 * WIDTH + lane] - frame[1]) * frame[3], 0), rows - 1)
                wanted = found[lane] > 0
                i, j = np.uint32(s if wanted else 0), np.uint32(t if wanted else 0)
                first, end = np.int64(ranges[j, i, 0]), np.int64(ranges[j, i, 1])
                count = end - first if wanted else np.int64(0)
                firsts[lane], lasts[lane] = (first, end - 1) if count else (0, 0)
                most = max(most, count)
            best, x, z = (splat(-np.inf), zero, zero), load(rays, at), load(rays, at + 2 * WIDTH)
            # A lane whose list has ended tries its last again, which changes nothing.
            for entry in range(most):
                for lane in range(WIDTH):
                    listed = np.uint32(min(np.int64(firsts[lane]) + entry, np.int64(lasts[lane])))
                    starts[lane] = 9 * np.int64(lists[listed])
                best = _try(table, starts, x, z, top, best)
            y = if_less(zero, searches, best[0], y)
            sx, sz = if_less(zero, searches, best[1], sx), if_less(zero, searches, best[2], sz)
        y = if_less(top, y, miss, if_less(y, top - length, miss, y))
        store(hits, out, if_less(zero, length, y, miss))
        store(hits, out + WIDTH, sx)
        store(hits, out + 2 * WIDTH, sz)
