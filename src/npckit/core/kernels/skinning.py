"""Linear blend skinning with eight frames in the lanes.

A palette is flat float32 [block, slot, 12, 8]: the rows of each slot's 3 by 4 skinning matrix in
the eight frames of a block. Spare lanes repeat the last frame.

`skin` is (positions [V, 3], counts [V], slots [V, K], weights [V, K]): a vertex uses its first
`counts` influences. `morphs` is (starts, targets, offsets, amounts): vertex `v` moves by
`offsets[i]` [3] times the amount of `targets[i]`, for `i` in `starts[v] : starts[v + 1]`, where
`amounts` is [block, target * 8]. With None, a kernel is compiled that leaves morphs out.
"""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel
from npckit.core.kernels.lanes import WIDTH, Lanes, if_less, load, splat, store

Arrays = tuple[Array, Array, Array, Array]
Morphs = Arrays | None
Point = tuple[Lanes, Lanes, Lanes]
Row = tuple[float, float, float, float]
Matrix = tuple[Row, Row, Row]

MATRIX = 12 * WIDTH


@inline
def _rows(matrices: Array, j: int) -> Matrix:
    return (
        (matrices[j, 0, 0], matrices[j, 0, 1], matrices[j, 0, 2], matrices[j, 0, 3]),
        (matrices[j, 1, 0], matrices[j, 1, 1], matrices[j, 1, 2], matrices[j, 1, 3]),
        (matrices[j, 2, 0], matrices[j, 2, 1], matrices[j, 2, 2], matrices[j, 2, 3]),
    )


@inline
def _row_times(a: Row, b: Matrix) -> Row:
    return (
        a[0] * b[0][0] + a[1] * b[1][0] + a[2] * b[2][0],
        a[0] * b[0][1] + a[1] * b[1][1] + a[2] * b[2][1],
        a[0] * b[0][2] + a[1] * b[1][2] + a[2] * b[2][2],
        a[0] * b[0][3] + a[1] * b[1][3] + a[2] * b[2][3] + a[3],
    )


@inline
def _local(t: Array, q: Array, s: Array, f: int, j: int) -> Matrix:
    x, y, z, w = q[f, j, 0], q[f, j, 1], q[f, j, 2], q[f, j, 3]
    k = 2 / max(x * x + y * y + z * z + w * w, 1e-60)
    xx, yy, zz = k * x * x, k * y * y, k * z * z
    xy, xz, yz, xw, yw, zw = k * x * y, k * x * z, k * y * z, k * x * w, k * y * w, k * z * w
    a, b, c = s[f, j, 0], s[f, j, 1], s[f, j, 2]
    return (
        (a * (1 - yy - zz), b * (xy - zw), c * (xz + yw), t[f, j, 0]),
        (a * (xy + zw), b * (1 - xx - zz), c * (yz - xw), t[f, j, 1]),
        (a * (xz - yw), b * (yz + xw), c * (1 - xx - yy), t[f, j, 2]),
    )


@kernel
def fill_palette(
    parents: Array, inverse_binds: Array, t: Array, q: Array, s: Array, out: Array
) -> None:
    """Pose the hierarchy in float64. `out` is [block, J + 1, 12, 8]; the last slot never moves."""
    joints = len(parents)
    model = np.zeros((joints + 1, 3, 4))
    for axis in range(3):
        model[joints, axis, axis] = 1
    for block in range(len(out)):
        for lane in range(WIDTH):
            f = min(block * WIDTH + lane, len(t) - 1)
            for j in range(joints):
                above = _rows(model, parents[j])  # -1 is the last slot
                local, bind = _local(t, q, s, f, j), _rows(inverse_binds, j)
                for row in range(3):
                    posed = _row_times(above[row], local)
                    skinning = _row_times(posed, bind)
                    for column in range(4):
                        model[j, row, column] = posed[column]
                        out[block, j, 4 * row + column, lane] = skinning[column]
            for entry in range(12):
                out[block, joints, entry, lane] = entry % 5 == 0


@kernel
def pack_palette(matrices: Array, out: Array) -> None:
    """Lay out skinning `matrices` [F, J, 4, 4] as the palette `out` [block, J + 1, 12, 8]."""
    frames, joints = matrices.shape[:2]
    for block in range(len(out)):
        for j in range(joints):
            for lane in range(WIDTH):
                f = min(block * WIDTH + lane, frames - 1)
                for row in range(3):
                    for column in range(4):
                        out[block, j, 4 * row + column, lane] = matrices[f, j, row, column]
        for entry in range(12):
            for lane in range(WIDTH):
                out[block, joints, entry, lane] = entry % 5 == 0


@kernel
def premultiply(moves: Array, joints: Array, matrices: Array) -> None:
    """Apply affine `moves` [F, 4, 4] to the `matrices` [F, J, 4, 4] of `joints` [n], in place."""
    for f in range(len(matrices)):
        move = _rows(moves, f)
        for j in joints:
            before = _rows(matrices[f], j)
            for row in range(3):
                after = _row_times(move[row], before)
                for column in range(4):
                    matrices[f, j, row, column] = after[column]


@inline
def _morphed(positions: Array, morphs: Morphs, block: int, v: int) -> Point:
    x, y, z = splat(positions[v, 0]), splat(positions[v, 1]), splat(positions[v, 2])
    if morphs is not None:
        starts, targets, offsets, amounts = morphs
        for i in range(starts[v], starts[v + 1]):
            amount = load(amounts[block], targets[i] * WIDTH)
            x += splat(offsets[i, 0]) * amount
            y += splat(offsets[i, 1]) * amount
            z += splat(offsets[i, 2]) * amount
    return x, y, z


@inline
def _row(palette: Array, at: int, p: Point) -> Lanes:
    total = load(palette, at + 3 * WIDTH) + load(palette, at) * p[0]
    return total + load(palette, at + WIDTH) * p[1] + load(palette, at + 2 * WIDTH) * p[2]


@inline
def _added(total: Point, weight: float, palette: Array, at: int, p: Point) -> Point:
    return (
        total[0] + splat(weight) * _row(palette, at, p),
        total[1] + splat(weight) * _row(palette, at + 4 * WIDTH, p),
        total[2] + splat(weight) * _row(palette, at + 8 * WIDTH, p),
    )


@inline
def _pair(
    palette: Array, base: int, skin: Arrays, morphs: Morphs, block: int, u: int, v: int
) -> tuple[Point, Point]:
    """Two vertices that have the same slots. Loading the matrices, which they share, costs most."""
    positions, counts, slots, weights = skin
    p, q = _morphed(positions, morphs, block, u), _morphed(positions, morphs, block, v)
    first = second = splat(0), splat(0), splat(0)
    for i in range(counts[u]):
        at = base + slots[u, i] * MATRIX
        first = _added(first, weights[u, i], palette, at, p)
        second = _added(second, weights[v, i], palette, at, q)
    return first, second


@kernel
def skin_vertices(palette: Array, blocks: int, skin: Arrays, morphs: Morphs, out: Array) -> None:
    """Write every vertex into `out` [F, V, 3]."""
    lanes = np.empty(3 * WIDTH, np.float32)
    for block in range(blocks):
        base = block * (len(palette) // blocks)
        frames = out[block * WIDTH : (block + 1) * WIDTH]
        for v in range(len(skin[0])):
            x, y, z = _pair(palette, base, skin, morphs, block, v, v)[0]
            store(lanes, 0, x)
            store(lanes, WIDTH, y)
            store(lanes, 2 * WIDTH, z)
            for lane in range(len(frames)):
                for axis in range(3):
                    frames[lane, v, axis] = lanes[axis * WIDTH + lane]


@kernel
def scan_vertices(
    palette: Array,
    blocks: int,
    skin: Arrays,
    morphs: Morphs,
    pairs: Array,
    frames: Array,
    depths: Array,
) -> None:
    """Skin and reduce in one pass, so that memory does not grow with frames times vertices.

    `pairs` [P, 2] lists every vertex, two with the same slots to a row. `frames`, flat
    [block, 7, 8], gets the least x, y and z, the greatest, and the index of the lowest vertex.
    `depths` [V] is lowered to each vertex's least height.
    """
    lane_depths = np.full(len(depths) * WIDTH, np.inf, np.float32)
    for block in range(blocks):
        base = block * (len(palette) // blocks)
        low_x = low_y = low_z = splat(np.inf)
        high_x = high_y = high_z = splat(-np.inf)
        lowest = splat(0)
        for pair in range(len(pairs)):
            one, other = pairs[pair, 0], pairs[pair, 1]
            first, second = _pair(palette, base, skin, morphs, block, one, other)
            for v, (x, y, z) in ((one, first), (other, second)):
                lowest = if_less(y, low_y, splat(v), lowest)
                low_x, high_x = if_less(x, low_x, x, low_x), if_less(high_x, x, x, high_x)
                low_y, high_y = if_less(y, low_y, y, low_y), if_less(high_y, y, y, high_y)
                low_z, high_z = if_less(z, low_z, z, low_z), if_less(high_z, z, z, high_z)
                depth = load(lane_depths, v * WIDTH)
                store(lane_depths, v * WIDTH, if_less(y, depth, y, depth))
        for row, value in enumerate((low_x, low_y, low_z, high_x, high_y, high_z, lowest)):
            store(frames, (block * 7 + row) * WIDTH, value)
    for v in range(len(depths)):
        least = depths[v]
        for lane in range(WIDTH):
            least = min(least, lane_depths[v * WIDTH + lane])
        depths[v] = least
