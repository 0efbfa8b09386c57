"""Linear blend skinning with eight frames in the lanes.

A palette is flat float32 [block, slot, 12, 8]: the rows of each slot's 3 by 4 skinning matrix in
the eight frames of a block. Spare lanes repeat the last frame.

`skin` is (positions [V, 3], counts [V], slots [V, K], weights [V, K]): a vertex uses its first
`counts` influences. `morphs` is (starts, targets, offsets, amounts): vertex `v` moves by
`offsets[i]` [3] times the amount of `targets[i]`, for `i` in `starts[v] : starts[v + 1]`, where
`amounts` is [block, target * 8]. With `starts` empty, nothing morphs.
"""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel
from npckit.core.kernels.lanes import WIDTH, Lanes, if_less, load, splat, store

Arrays = tuple[Array, Array, Array, Array]

MATRIX = 12 * WIDTH


@inline
def _multiply(a: Array, b: Array, out: Array) -> None:
    for row in range(3):
        for column in range(4):
            total = a[row, 0] * b[0, column] + a[row, 1] * b[1, column] + a[row, 2] * b[2, column]
            out[row, column] = total + (a[row, 3] if column == 3 else 0.0)


@kernel
def fill_palette(
    parents: Array, inverse_binds: Array, t: Array, q: Array, s: Array, out: Array
) -> None:
    """Pose the hierarchy in float64. `out` is [block, J + 1, 12, 8]; the last slot never moves."""
    joints = len(parents)
    model = np.zeros((joints + 1, 3, 4))
    local = np.empty((3, 4))
    for axis in range(3):
        model[joints, axis, axis] = 1
    for lane in range(len(out) * WIDTH):
        f = min(lane, len(t) - 1)
        for j in range(joints):
            x, y, z, w = q[f, j, 0], q[f, j, 1], q[f, j, 2], q[f, j, 3]
            k = 2 / max(x * x + y * y + z * z + w * w, 1e-60)
            local[0, 0], local[0, 1] = 1 - k * (y * y + z * z), k * (x * y - z * w)
            local[0, 2], local[1, 0] = k * (x * z + y * w), k * (x * y + z * w)
            local[1, 1], local[1, 2] = 1 - k * (x * x + z * z), k * (y * z - x * w)
            local[2, 0], local[2, 1] = k * (x * z - y * w), k * (y * z + x * w)
            local[2, 2] = 1 - k * (x * x + y * y)
            for row in range(3):
                local[row, 3] = t[f, j, row]
                for column in range(3):
                    local[row, column] *= s[f, j, column]
            _multiply(model[parents[j] if parents[j] >= 0 else joints], local, model[j])
            _multiply(model[j], inverse_binds[j], local)
            for entry in range(12):
                out[lane // WIDTH, j, entry, lane % WIDTH] = local[entry // 4, entry % 4]
        for entry in range(12):
            out[lane // WIDTH, joints, entry, lane % WIDTH] = model[joints, entry // 4, entry % 4]


@inline
def _row(palette: Array, at: int, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    total = load(palette, at + 3 * WIDTH) + load(palette, at) * x
    return total + load(palette, at + WIDTH) * y + load(palette, at + 2 * WIDTH) * z


@inline
def _vertex(
    palette: Array, base: int, skin: Arrays, morphs: Arrays, block: int, v: int
) -> tuple[Lanes, Lanes, Lanes]:
    positions, counts, slots, weights = skin
    starts, targets, offsets, amounts = morphs
    x, y, z = splat(positions[v, 0]), splat(positions[v, 1]), splat(positions[v, 2])
    if len(starts):
        for i in range(starts[v], starts[v + 1]):
            amount = load(amounts[block], targets[i] * WIDTH)
            x += splat(offsets[i, 0]) * amount
            y += splat(offsets[i, 1]) * amount
            z += splat(offsets[i, 2]) * amount
    sum_x = sum_y = sum_z = splat(0)
    for i in range(counts[v]):
        at, weight = base + slots[v, i] * MATRIX, splat(weights[v, i])
        sum_x += weight * _row(palette, at, x, y, z)
        sum_y += weight * _row(palette, at + 4 * WIDTH, x, y, z)
        sum_z += weight * _row(palette, at + 8 * WIDTH, x, y, z)
    return sum_x, sum_y, sum_z


@kernel
def skin_vertices(palette: Array, blocks: int, skin: Arrays, morphs: Arrays, out: Array) -> None:
    """Write every vertex into `out`, flat [block, V, 3, 8]."""
    count = len(skin[0])
    for block in range(blocks):
        base = block * (len(palette) // blocks)
        for v in range(count):
            x, y, z = _vertex(palette, base, skin, morphs, block, v)
            at = (block * count + v) * 3 * WIDTH
            store(out, at, x)
            store(out, at + WIDTH, y)
            store(out, at + 2 * WIDTH, z)


@kernel
def scan_vertices(
    palette: Array, blocks: int, skin: Arrays, morphs: Arrays, frames: Array, depths: Array
) -> None:
    """Skin and reduce in one pass, so that memory does not grow with frames times vertices.

    `frames`, flat [block, 7, 8], gets the least x, y and z, the greatest, and the index of the
    lowest vertex. `depths`, flat [V, 8], is lowered to each vertex's least height.
    """
    for block in range(blocks):
        base = block * (len(palette) // blocks)
        low_x = low_y = low_z = splat(np.inf)
        high_x = high_y = high_z = splat(-np.inf)
        lowest = splat(0)
        for v in range(len(skin[0])):
            x, y, z = _vertex(palette, base, skin, morphs, block, v)
            lowest = if_less(y, low_y, splat(v), lowest)
            low_x, high_x = if_less(x, low_x, x, low_x), if_less(high_x, x, x, high_x)
            low_y, high_y = if_less(y, low_y, y, low_y), if_less(high_y, y, y, high_y)
            low_z, high_z = if_less(z, low_z, z, low_z), if_less(high_z, z, z, high_z)
            depth = load(depths, v * WIDTH)
            store(depths, v * WIDTH, if_less(y, depth, y, depth))
        for row, value in enumerate((low_x, low_y, low_z, high_x, high_y, high_z, lowest)):
            store(frames, (block * 7 + row) * WIDTH, value)
