"""The kernel that measures how triangles are deformed."""

import math

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel


@inline
def _metric(points: Array, a: int, b: int, c: int) -> tuple[float, float, float]:
    """Compute the first fundamental form of a triangle: the dot products of two of its edges."""
    uu = uv = vv = 0.0
    for axis in range(3):
        u, v = float(points[b, axis] - points[a, axis]), float(points[c, axis] - points[a, axis])
        uu, uv, vv = uu + u * u, uv + u * v, vv + v * v
    return uu, uv, vv


@kernel
def fill_strains(rest: Array, posed: Array, triangles: Array, allowed: Array, out: Array) -> None:
    """Fill `out` [3, F, T] by comparing the triangles of `posed` [F, V, 3] with `rest` [V, 3].

    It gets each one's greatest stretch and its factor of area, which are 1 if it has no area, and
    by how much an edge is longer than `allowed` [F, T] times itself.
    """
    for face in range(len(triangles)):
        a, b, c = triangles[face, 0], triangles[face, 1], triangles[face, 2]
        e, f, g = _metric(rest, a, b, c)
        before = e * g - f * f
        for frame in range(len(posed)):
            uu, uv, vv = _metric(posed[frame], a, b, c)
            half = product = 1.0
            if before > 1e-6 * e * g:
                half = (uu * g - 2 * uv * f + vv * e) / (2 * before)
                product = max(uu * vv - uv * uv, 0.0) / before
            out[0, frame, face] = math.sqrt(half + math.sqrt(max(half * half - product, 0.0)))
            out[1, frame, face] = math.sqrt(product)
            excess, most = 0.0, allowed[frame, face]
            for now, then in ((uu, e), (vv, g), (uu + vv - 2 * uv, e + g - 2 * f)):
                excess = max(excess, math.sqrt(abs(now)) - most * math.sqrt(abs(then)))
            out[2, frame, face] = excess
