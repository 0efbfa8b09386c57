"""Which triangle is nearest at each sample.

Edge functions as in Pineda, "A Parallel Algorithm for Polygon Rasterization".
"""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel
from npckit.core.kernels.lanes import WIDTH, Lanes, if_less, load, splat, store

# Triangles overlap by this many pixels, so that rounding opens no crack between them.
_OVERLAP = 2e-4
# Beyond this many pixels float32 cannot place an edge.
_FARTHEST = 1e6


@inline
def _edge(ax: float, ay: float, bx: float, by: float, xs: Lanes, ys: Lanes) -> Lanes:
    """Positive at the samples (`xs`, `ys`) to the right of the edge from a to b."""
    slack = _OVERLAP * (abs(bx - ax) + abs(by - ay))
    return splat(ay - by) * xs + splat(bx - ax) * ys + splat(ax * by - ay * bx + slack)


@kernel
def cover(
    points: Array,
    triangles: Array,
    chosen: Array,
    two_sided: Array,
    samples: Array,
    width: int,
    near: Array,
    depths: Array,
    owners: Array,
) -> None:
    """Lower `depths` to the `chosen` triangles, and write their indices into `owners`.

    `points` is [V, 3], `triangles` [T, 3], `two_sided` bool [T] and `samples` the flat [2, 8]
    places of the samples in a pixel. Only what lies beyond `near` is drawn, unless that buffer is
    empty. A triangle with a corner that is not finite is left out.
    """
    height = len(depths) // (width * WIDTH)
    xs, ys, zero = load(samples, 0), load(samples, WIDTH), splat(0)
    for t in chosen:
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        ax, ay, az = np.float64(points[a, 0]), np.float64(points[a, 1]), points[a, 2]
        bx, by, bz = np.float64(points[b, 0]), np.float64(points[b, 1]), points[b, 2]
        cx, cy, cz = np.float64(points[c, 0]), np.float64(points[c, 1]), points[c, 2]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if area < 0:
            bx, by, bz, cx, cy, cz, area = cx, cy, cz, bx, by, bz, -area
        elif not two_sided[t]:
            continue
        reach = abs(ax) + abs(ay) + abs(bx) + abs(by) + abs(cx) + abs(cy)
        if not (area > 1e-6 and reach < _FARTHEST):
            continue
        left, right = int(max(min(ax, bx, cx), 0.0)), min(int(max(ax, bx, cx)) + 1, width)
        top, bottom = int(max(min(ay, by, cy), 0.0)), min(int(max(ay, by, cy)) + 1, height)
        z_by_x = ((bz - az) * (cy - ay) - (cz - az) * (by - ay)) / area
        z_by_y = ((cz - az) * (bx - ax) - (bz - az) * (cx - ax)) / area
        ax, bx, cx = ax - left, bx - left, cx - left
        ay, by, cy = ay - top, by - top, cy - top
        first_ab, first_bc = _edge(ax, ay, bx, by, xs, ys), _edge(bx, by, cx, cy, xs, ys)
        first_ca = _edge(cx, cy, ax, ay, xs, ys)
        first_z = splat(z_by_x) * xs + splat(z_by_y) * ys + splat(az - z_by_x * ax - z_by_y * ay)
        for y in range(top, bottom):
            down = splat(y - top)
            ab, bc = first_ab + splat(bx - ax) * down, first_bc + splat(cx - bx) * down
            ca, z = first_ca + splat(ax - cx) * down, first_z + splat(z_by_y) * down
            for x in range(left, right):
                at, across = (y * width + x) * WIDTH, splat(x - left)
                old = load(depths, at)
                new = if_less(zero, ab + splat(ay - by) * across, z + splat(z_by_x) * across, old)
                new = if_less(zero, bc + splat(by - cy) * across, new, old)
                new = if_less(zero, ca + splat(cy - ay) * across, new, old)
                if len(near):
                    new = if_less(load(near, at), new, new, old)
                store(depths, at, if_less(new, old, new, old))
                store(owners, at, if_less(new, old, splat(t), load(owners, at)))
