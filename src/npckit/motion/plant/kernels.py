"""The solve's inner loops: forward kinematics, skinning Jacobians and the normal equations.

`band` is [unknown, offset]: entry (i + offset, i) of a symmetric matrix, which is LAPACK's lower
band storage seen from the other side.
"""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import kernel


@kernel
def fill_matrices(
    order: Array, parents: Array, local: tuple[Array, Array, Array], links: Array, out: Array
) -> None:
    """Compute the model matrices `out` [F, J + L + 1, 4, 4], which start as identities, in `order`.

    The J joints are posed by `local` (translations, rotations, scales), and the rest by `links`.
    """
    translations, rotations, scales = local
    count = rotations.shape[1]
    for f in range(len(out)):
        for j in order:
            above, own = out[f, parents[j]], out[f, j]
            if j >= count:
                for row in range(3):
                    own[row] = 0
                    for i, column in np.ndindex(4, 4):
                        own[row, column] += above[row, i] * links[f, j - count, i, column]
                continue
            x, y, z, w = rotations[f, j]
            twice = 2 / max(x * x + y * y + z * z + w * w, 1e-300)
            tx, ty, tz = translations[f, j]
            for row in range(3):
                a, b, c = above[row, 0], above[row, 1], above[row, 2]
                # The parent's row, turned back by the joint's rotation.
                u, v, t = twice * (b * z - c * y), twice * (c * x - a * z), twice * (a * y - b * x)
                own[row, 0] = (a + w * u + v * z - t * y) * scales[f, j, 0]
                own[row, 1] = (b + w * v + t * x - u * z) * scales[f, j, 1]
                own[row, 2] = (c + w * t + u * y - v * x) * scales[f, j, 2]
                own[row, 3] = a * tx + b * ty + c * tz + above[row, 3]


@kernel
def fill_jacobian(
    posed: tuple[Array, Array, Array, Array, Array],
    skin: tuple[Array, Array, Array],
    frames: Array,
    vertices: Array,
    directions: Array,
    out: Array,
) -> None:
    """Differentiate R skinned `vertices` along `directions` [R, 3], into the zeros `out` [R, G, 3].

    `posed` is (palette [F, J + 1, 4, 4], pivots, axes, slides, carries), as in `dofs`, and `skin`
    is a surface's (joints, weights, positions).
    """
    palette, pivots, axes, slides, carries = posed
    joints, weights, positions = skin
    for r in range(len(out)):
        f, v = frames[r], vertices[r]
        dx, dy, dz = directions[r, 0], directions[r, 1], directions[r, 2]
        a, b, c = positions[v, 0], positions[v, 1], positions[v, 2]
        for i in range(weights.shape[1]):
            j, weight = joints[v, i], weights[v, i]
            if weight == 0:
                continue
            m = palette[f, j]
            px = m[0, 0] * a + m[0, 1] * b + m[0, 2] * c + m[0, 3]
            py = m[1, 0] * a + m[1, 1] * b + m[1, 2] * c + m[1, 3]
            pz = m[2, 0] * a + m[2, 1] * b + m[2, 2] * c + m[2, 3]
            for g in range(len(slides)):
                if not carries[j, g]:
                    continue
                x, y, z = px - pivots[f, g, 0], py - pivots[f, g, 1], pz - pivots[f, g, 2]
                x, y, z = y * dz - z * dy, z * dx - x * dz, x * dy - y * dx
                if slides[g]:
                    x, y, z = dx, dy, dz
                for k in range(3):
                    along = axes[f, g, k, 0] * x + axes[f, g, k, 1] * y + axes[f, g, k, 2] * z
                    out[r, g, k] += weight * along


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
def add_rows(band: Array, gradient: Array, starts: Array, jacobian: Array, values: Array) -> None:
    """Add R residual `values` to the normal equations.

    Each depends on E keys, whose unknowns begin at `starts` [R, E], by its `jacobian` [R, E, D].
    """
    _, count, size = jacobian.shape
    for r in range(len(values)):
        for end in range(count):
            for a in range(size):
                slope, place = jacobian[r, end, a], starts[r, end] + a
                if slope == 0:
                    continue
                gradient[place] += slope * values[r]
                for other in range(count):
                    offset = starts[r, other] - place
                    # Unsigned indices cannot wrap round, which lets the loop be vectorised.
                    source, target = np.uint64(max(0, -offset)), np.uint64(max(0, offset))
                    for b in range(np.uint64(max(0, size - max(0, -offset)))):
                        band[place, target + b] += slope * jacobian[r, other, source + b]
