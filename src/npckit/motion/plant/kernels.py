"""The solve's inner loops: forward kinematics, skinning Jacobians and the normal equations.

`band` is [unknown, offset]: entry (i + offset, i) of a symmetric matrix, which is LAPACK's lower
band storage seen from the other side.
"""

import math

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel

Quaternion = tuple[float, float, float, float]

# The most rows that are multiplied out at once.
_RUN = 64


@inline
def _product(a: Quaternion, b: Quaternion) -> Quaternion:
    return (
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] - a[0] * b[2] + a[1] * b[3] + a[2] * b[0],
        a[3] * b[2] + a[0] * b[1] - a[1] * b[0] + a[2] * b[3],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    )


@inline
def _quaternion(row: Array) -> Quaternion:
    return row[0], row[1], row[2], row[3]


@inline
def _moved(m: Array, p: tuple[float, float, float]) -> tuple[float, float, float]:
    return (
        m[0, 0] * p[0] + m[0, 1] * p[1] + m[0, 2] * p[2] + m[0, 3],
        m[1, 0] * p[0] + m[1, 1] * p[1] + m[1, 2] * p[2] + m[1, 3],
        m[2, 0] * p[0] + m[2, 1] * p[1] + m[2, 2] * p[2] + m[2, 3],
    )


@kernel
def add_turns(joints: Array, slides: Array, corrections: Array, rotations: Array) -> None:
    """Turn `rotations` [F, J, 4] of `joints` [G] by `corrections` [F, G, 3], but for `slides`."""
    for f in range(len(rotations)):
        for g in range(len(joints)):
            x, y, z = corrections[f, g, 0], corrections[f, g, 1], corrections[f, g, 2]
            angle = math.sqrt(x * x + y * y + z * z)
            if angle > 0 and not slides[g]:
                sine, own = math.sin(angle / 2) / angle, rotations[f, joints[g]]
                turn = x * sine, y * sine, z * sine, math.cos(angle / 2)
                own[0], own[1], own[2], own[3] = _product(_quaternion(own), turn)


@kernel
def fill_axes(joints: Array, corrections: Array, matrices: Array, out: Array) -> None:
    """Find the axis `out` [F, G, 3, 3] in model space about which each unknown turns its joint.

    That is the right Jacobian of the exponential map, times `dofs.spin_axes` of the `matrices`.
    """
    for f in range(len(out)):
        for g in range(len(joints)):
            x, y, z = corrections[f, g, 0], corrections[f, g, 1], corrections[f, g, 2]
            angle, m = max(math.sqrt(x * x + y * y + z * z), 1e-4), matrices[f, joints[g]]
            first = (1 - math.cos(angle)) / angle**2
            second = (angle - math.sin(angle)) / angle**3
            hand = np.sign(
                m[0, 0] * (m[1, 1] * m[2, 2] - m[1, 2] * m[2, 1])
                + m[0, 1] * (m[1, 2] * m[2, 0] - m[1, 0] * m[2, 2])
                + m[0, 2] * (m[1, 0] * m[2, 1] - m[1, 1] * m[2, 0])
            )
            sx = hand / math.sqrt(m[0, 0] ** 2 + m[1, 0] ** 2 + m[2, 0] ** 2 + 1e-300)
            sy = hand / math.sqrt(m[0, 1] ** 2 + m[1, 1] ** 2 + m[2, 1] ** 2 + 1e-300)
            sz = hand / math.sqrt(m[0, 2] ** 2 + m[1, 2] ** 2 + m[2, 2] ** 2 + 1e-300)
            for i in range(3):
                a, b, c = m[i, 0] * sx, m[i, 1] * sy, m[i, 2] * sz
                u, v, w = y * c - z * b, z * a - x * c, x * b - y * a
                out[f, g, 0, i] = a + first * u + second * (y * w - z * v)
                out[f, g, 1, i] = b + first * v + second * (z * u - x * w)
                out[f, g, 2, i] = c + first * w + second * (x * v - y * u)


@kernel
def fill_steps(joints: Array, rotations: Array, out: Array) -> None:
    """Find the rotation vectors `out` [F - 1, n, 3] of `joints` [n] from each frame to the next."""
    for f in range(len(out)):
        for n in range(len(joints)):
            x, y, z, w = _quaternion(rotations[f, joints[n]])
            x, y, z, w = _product((-x, -y, -z, w), _quaternion(rotations[f + 1, joints[n]]))
            sine = math.sqrt(x * x + y * y + z * z)
            factor = math.copysign(2 * math.atan2(sine, abs(w)) / max(sine, 1e-300), w)
            out[f, n, 0], out[f, n, 1], out[f, n, 2] = x * factor, y * factor, z * factor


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
            above = parents[j]
            if j >= count:
                for row in range(3):
                    for column in range(4):
                        total = 0.0
                        for i in range(4):
                            total += out[f, above, row, i] * links[f, j - count, i, column]
                        out[f, j, row, column] = total
                continue
            x, y, z, w = _quaternion(rotations[f, j])
            twice = 2 / max(x * x + y * y + z * z + w * w, 1e-300)
            tx, ty, tz = translations[f, j, 0], translations[f, j, 1], translations[f, j, 2]
            for row in range(3):
                a, b, c = out[f, above, row, 0], out[f, above, row, 1], out[f, above, row, 2]
                # The parent's row, turned back by the joint's rotation.
                u, v, t = twice * (b * z - c * y), twice * (c * x - a * z), twice * (a * y - b * x)
                out[f, j, row, 0] = (a + w * u + v * z - t * y) * scales[f, j, 0]
                out[f, j, row, 1] = (b + w * v + t * x - u * z) * scales[f, j, 1]
                out[f, j, row, 2] = (c + w * t + u * y - v * x) * scales[f, j, 2]
                out[f, j, row, 3] = a * tx + b * ty + c * tz + out[f, above, row, 3]


@kernel
def fill_jacobian(
    posed: tuple[Array, Array, Array, Array, Array, Array],
    skin: tuple[Array, Array, Array],
    frames: Array,
    vertices: Array,
    directions: Array,
    out: Array,
) -> None:
    """Differentiate R skinned `vertices` along `directions` [R, 3], into the zeros `out` [R, G, 3].

    `posed` is (matrices, inverse binds, axes, joints, slides, carries), as in `dofs`, and `skin`
    is a surface's (joints, weights, positions).
    """
    matrices, binds, axes, pivots, slides, carries = posed
    joints, weights, positions = skin
    for r in range(len(out)):
        f, v = frames[r], vertices[r]
        dx, dy, dz = directions[r, 0], directions[r, 1], directions[r, 2]
        a, b, c = positions[v, 0], positions[v, 1], positions[v, 2]
        for i in range(weights.shape[1]):
            j, weight = joints[v, i], weights[v, i]
            if weight == 0 or j == len(binds):
                continue
            px, py, pz = _moved(matrices[f, j], _moved(binds[j], (a, b, c)))
            for g in range(len(slides)):
                if not carries[j, g]:
                    continue
                pivot = matrices[f, pivots[g]]
                x, y, z = px - pivot[0, 3], py - pivot[1, 3], pz - pivot[2, 3]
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


@inline
def _same(a: Array, b: Array) -> bool:
    at = 0
    while at < len(a) and a[at] == b[at]:
        at += 1
    return at == len(a)


@kernel
def add_rows(
    band: Array, gradient: Array, starts: Array, jacobian: Array, values: Array, factor: float
) -> None:
    """Add `factor` times the squares of R residual `values` to the normal equations.

    Each depends on E keys, whose unknowns begin at `starts` [R, E], by its `jacobian` [R, E, D].
    """
    _, count, size = jacobian.shape
    slopes, first = jacobian.reshape(len(values), count * size), 0
    used, places = np.empty(count * size, np.int64), np.empty(count * size, np.int64)
    packed, squares = np.empty(_RUN * count * size), np.empty((count * size) ** 2)
    while first < len(values):
        # A foot's rows in one frame come together, and depend on the same few unknowns.
        last, width = first + 1, 0
        while last < min(len(values), first + _RUN) and _same(starts[first], starts[last]):
            last += 1
        for end in range(count):
            for a in range(size):
                for r in range(first, last):
                    if jacobian[r, end, a] != 0:
                        used[width], places[width] = end * size + a, starts[first, end] + a
                        width += 1
                        break
        if width:
            rows = packed[: (last - first) * width].reshape(last - first, width)
            for r in range(first, last):
                for a in range(width):
                    rows[r - first, a] = slopes[r, used[a]]
                    gradient[places[a]] += factor * slopes[r, used[a]] * values[r]
            block = np.dot(rows.T, rows, squares[: width * width].reshape(width, width))
            for a in range(width):
                for b in range(width):
                    if places[b] >= places[a]:
                        band[places[a], places[b] - places[a]] += factor * block[a, b]
        first = last
