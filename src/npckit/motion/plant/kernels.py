"""The solve's inner loops: posing, and its normal equations as a symmetric band.

`band` is [unknown, offset]: entry (i + offset, i) of the matrix, which is LAPACK's lower band
storage seen from the other side. A key's D unknowns start at `starts[frame]`.
"""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import kernel


@kernel
def fill_matrices(
    parents: Array, translations: Array, rotations: Array, scales: Array, out: Array
) -> None:
    """`Skeleton.model_matrices` into `out` [F, J + 1, 4, 4], which holds identities."""
    for f in range(len(out)):
        for j in range(len(parents)):
            x, y, z, w = (
                rotations[f, j, 0],
                rotations[f, j, 1],
                rotations[f, j, 2],
                rotations[f, j, 3],
            )
            twice = 2 / max(x * x + y * y + z * z + w * w, 1e-300)
            parent = parents[j] if parents[j] >= 0 else len(parents)
            for row in range(3):
                a, b, c = out[f, parent, row, 0], out[f, parent, row, 1], out[f, parent, row, 2]
                # The parent's row, turned back by the joint's rotation.
                u, v, t = twice * (b * z - c * y), twice * (c * x - a * z), twice * (a * y - b * x)
                out[f, j, row, 0] = (a + w * u + v * z - t * y) * scales[f, j, 0]
                out[f, j, row, 1] = (b + w * v + t * x - u * z) * scales[f, j, 1]
                out[f, j, row, 2] = (c + w * t + u * y - v * x) * scales[f, j, 2]
                shift = a * translations[f, j, 0] + b * translations[f, j, 1]
                out[f, j, row, 3] = shift + c * translations[f, j, 2] + out[f, parent, row, 3]


@kernel
def add_blocks(band: Array, rows: Array, columns: Array, blocks: Array, factor: float) -> None:
    """Add `factor` times each of `blocks` [B, D, D] at (`rows[b]`, `columns[b]`), if in the band.

    Only the lower triangle is kept, so a block off the diagonal must come with its transpose.
    """
    size = blocks.shape[1]
    for b in range(len(blocks)):
        for column in range(size):
            for row in range(size):
                offset = rows[b] + row - columns[b] - column
                if offset >= 0:
                    band[columns[b] + column, offset] += factor * blocks[b, row, column]


@kernel
def add_rows(
    band: Array,
    gradient: Array,
    starts: Array,
    state: tuple[Array, Array, Array, Array, Array],
    ends: tuple[Array, Array, Array, Array],
    directions: Array,
    residuals: Array,
) -> None:
    """Add R residuals that each measure one skinned point, or the second less the first.

    `state` is (skinning [F, J + 1, 4, 4], pivots, axes, moves, carries), as in `freedoms`. `ends`
    is (frames [R, E], joints [R, E, K], weights [R, E, K], bind positions [R, E, 3]). A residual
    changes by `directions` [R, 3], which carry its weight, times the move of its last end.
    """
    skinning, pivots, axes, moves, carries = state
    frames, joints, weights, positions = ends
    groups, count = len(moves), frames.shape[1]
    size = 3 * groups
    slopes = np.empty((count, size))
    points = np.empty((weights.shape[2], 3))
    for r in range(len(residuals)):
        slopes[:] = 0
        for end in range(count):
            sign = 1.0 if end == count - 1 else -1.0
            f, p = frames[r, end], positions[r, end]
            dx, dy, dz = sign * directions[r, 0], sign * directions[r, 1], sign * directions[r, 2]
            for i in range(len(points)):
                for axis in range(3):
                    m = skinning[f, joints[r, end, i], axis]
                    points[i, axis] = m[0] * p[0] + m[1] * p[1] + m[2] * p[2] + m[3]
            for g in range(groups):
                share = x = y = z = 0.0
                for i in range(len(points)):
                    if carries[joints[r, end, i], g]:
                        weight = weights[r, end, i]
                        share += weight
                        x += weight * (points[i, 0] - pivots[f, g, 0])
                        y += weight * (points[i, 1] - pivots[f, g, 1])
                        z += weight * (points[i, 2] - pivots[f, g, 2])
                if share == 0:
                    continue
                if moves[g]:
                    x, y, z = share * dx, share * dy, share * dz
                else:
                    x, y, z = y * dz - z * dy, z * dx - x * dz, x * dy - y * dx
                for k in range(3):
                    slopes[end, 3 * g + k] = (
                        axes[f, g, k, 0] * x + axes[f, g, k, 1] * y + axes[f, g, k, 2] * z
                    )
        for end in range(count):
            for a in range(size):
                slope, place = slopes[end, a], starts[frames[r, end]] + a
                if slope == 0:
                    continue
                gradient[place] += slope * residuals[r]
                for other in range(count):
                    offset = starts[frames[r, other]] - place
                    # Unsigned indices cannot wrap round, which lets the loop be vectorised.
                    source, target = np.uint64(max(0, -offset)), np.uint64(max(0, offset))
                    for b in range(np.uint64(max(0, size - max(0, -offset)))):
                        band[place, target + b] += slope * slopes[other, source + b]
