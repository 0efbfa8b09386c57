"""Kernels on a flat grid of voxels, which has an empty layer all round."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import kernel


@kernel
def mark_triangles(points: Array, triangles: Array, strides: Array, corners: Array) -> None:
    """Write into `corners` [C], where a triangle crosses a voxel, its nearest vertex.

    `points` [V, 3] are in voxels, and must lie in the grid. `strides` [3] flatten an index.
    """
    for face in range(len(triangles)):
        a, b, c = triangles[face, 0], triangles[face, 1], triangles[face, 2]
        longest = 0.0
        for axis in range(3):
            p, q, r = points[a, axis], points[b, axis], points[c, axis]
            longest = max(longest, abs(p - q), abs(q - r), abs(r - p))
        steps = int(1.5 * longest) + 1
        for i in range(steps + 1):
            for j in range(steps + 1 - i):
                k, cell = steps - i - j, 0
                for axis in range(3):
                    place = i * points[a, axis] + j * points[b, axis] + k * points[c, axis]
                    cell += int(place / steps) * strides[axis]
                corners[cell] = a if i >= max(j, k) else b if j >= k else c


@kernel
def mark_between(skin: Array, inner: Array, offset: int, between: Array) -> None:
    """Mark in `between` [C] what has `skin` [C] on both sides, along the lines of `offset` > 0.

    A line ends where it leaves the `inner` [C] voxels.
    """
    ahead = np.zeros(len(skin), np.bool_)
    for cell in range(len(skin)):
        between[cell] = inner[cell] and (skin[cell] or between[cell - offset])
    for cell in range(len(skin) - 1, -1, -1):
        ahead[cell] = inner[cell] and (skin[cell] or ahead[cell + offset])
        between[cell] &= ahead[cell]


@kernel
def spread(
    cells: Array, slots: Array, offsets: Array, steps: Array, distances: Array, sources: Array
) -> None:
    """Lower `distances` [N] to the shortest through `cells` [N], and hand `sources` [N] along.

    `slots` [C] has each voxel's index in `cells`, or -1. A neighbour at one of `offsets` [K] is
    `steps` [K] away. This is Bellman and Ford's method, with a queue.
    """
    count = len(cells)
    queue, queued = np.empty(count, np.int64), np.empty(count, np.bool_)
    head = waiting = 0
    for slot in range(count):
        queued[slot] = distances[slot] < np.inf
        if queued[slot]:
            queue[waiting] = slot
            waiting += 1
    while waiting:
        slot = queue[head]
        head, waiting, queued[slot] = (head + 1) % count, waiting - 1, False
        for way in range(len(offsets)):
            other = slots[cells[slot] + offsets[way]]
            if other >= 0 and distances[slot] + steps[way] < distances[other] - 1e-6:
                distances[other], sources[other] = distances[slot] + steps[way], sources[slot]
                if not queued[other]:
                    queue[(head + waiting) % count], queued[other] = other, True
                    waiting += 1


@kernel
def find_overlaps(
    points: Array,
    parts: Array,
    to_grid: Array,
    bones: tuple[Array, Array, Array],
    flesh: tuple[Array, Array, Array],
    found: Array,
) -> None:
    """Write into `found` [F, B] the deepest voxel of another part that each of `points` is in.

    Args:
        points, parts: [F, B, 3], and the part [B] that each belongs to.
        to_grid: [F, K, 3, 4], which takes a point into the grid as each of K bones carries it.
        bones: their joints [K], their parts [K], and the bounds [K, 2, 3] of their voxels.
        flesh: the index [X, Y, Z] of each voxel or -1, and by that its joint [N] and depth [N].
    """
    (joints, bone_parts, boxes), (slots, owners, depths) = bones, flesh
    place = np.empty(3)
    for frame in range(len(points)):
        for bone in range(len(joints)):
            for ball in range(len(parts)):
                inside = parts[ball] != bone_parts[bone]
                for axis in range(3):
                    if inside:
                        place[axis] = to_grid[frame, bone, axis, 3]
                        for each in range(3):
                            place[axis] += (
                                to_grid[frame, bone, axis, each] * points[frame, ball, each]
                            )
                        inside = boxes[bone, 0, axis] <= place[axis] < boxes[bone, 1, axis]
                if inside:
                    voxel, best = (
                        slots[int(place[0]), int(place[1]), int(place[2])],
                        found[frame, ball],
                    )
                    deeper = voxel >= 0 and (best < 0 or depths[voxel] > depths[best])
                    if deeper and owners[voxel] == joints[bone]:
                        found[frame, ball] = voxel


@kernel
def deepen(cells: Array, stride: int, before: Array, out: Array) -> None:
    """Do one axis of an exact distance transform, on flat grids of squared distances.

    Each of `cells` [N] gets in `out` the least of `before` along its line, plus the square of the
    way there. Every line of cells must end at a 0 both ways.
    """
    for cell in cells:
        best, way = before[cell], 1
        while way * way < best:
            best = min(
                best, way * way + min(before[cell - way * stride], before[cell + way * stride])
            )
            way += 1
        out[cell] = best
