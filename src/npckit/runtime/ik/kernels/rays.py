"""Rays straight down, laid out as `ground.py` says. A `frame` is (x, z, 1 / width, 1 / depth)."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import kernel
from npckit.core.kernels.lanes import WIDTH, if_less, load, splat, store

# Of a triangle's size: a ray this near to its edge meets it, so that none slips between two.
_SEAM = np.float32(1e-4)
_WHOLE = np.float32(1 + _SEAM)


@kernel
def onto_heights(heights: Array, frame: Array, rays: Array, hits: Array) -> None:
    """Meet the bilinear surface of `heights` [row, column]."""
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


@kernel
def onto_triangles(
    triangles: Array, frame: Array, ranges: Array, lists: Array, rays: Array, hits: Array
) -> None:
    """Meet the highest of `triangles` [T, 9]: a corner, the inverse of its edges, and slopes."""
    rows, columns, _ = ranges.shape
    for group in range(len(rays) // (4 * WIDTH)):
        for lane in range(WIDTH):
            at, out = np.uint64(4 * WIDTH * group + lane), np.uint64(3 * WIDTH * group + lane)
            x, top = rays[at], rays[at + np.uint64(WIDTH)]
            z, length = rays[at + np.uint64(2 * WIDTH)], rays[at + np.uint64(3 * WIDTH)]
            u, v = (x - frame[0]) * frame[2], (z - frame[1]) * frame[3]
            hits[out], best, met = np.nan, top - length, np.int64(-1)
            if not (length > 0 and 0 <= u < columns and 0 <= v < rows):
                continue
            row, column = np.uint32(v), np.uint32(u)
            for entry in range(ranges[row, column, 0], ranges[row, column, 1]):
                i = lists[entry]
                dx, dz = x - triangles[i, 0], z - triangles[i, 2]
                s = triangles[i, 3] * dx + triangles[i, 4] * dz
                t = triangles[i, 5] * dx + triangles[i, 6] * dz
                y = triangles[i, 1] + (triangles[i, 7] * dx + triangles[i, 8] * dz)
                inside = (s >= -_SEAM) & (t >= -_SEAM) & (s + t <= _WHOLE)
                better = inside & (y >= best) & (y <= top)
                best, met = (y if better else best), (np.int64(i) if better else met)
            if met >= 0:
                hits[out], hits[out + np.uint64(WIDTH)] = best, triangles[met, 7]
                hits[out + np.uint64(2 * WIDTH)] = triangles[met, 8]
