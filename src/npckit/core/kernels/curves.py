"""Exact sampling of channels, as the glTF specification defines it (appendix C)."""

import math

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel

LINEAR, STEP, CUBICSPLINE = 0, 1, 2


@inline
def _arc_shares(values: Array, a: int, b: int, share: float) -> tuple[float, float]:
    """The factors on two quaternions, at offsets `a` and `b`, that give their slerp."""
    dot = square_a = square_b = 0.0
    for part in range(4):
        dot += values[a + part] * values[b + part]
        square_a += values[a + part] ** 2
        square_b += values[b + part] ** 2
    dot /= math.sqrt(max(square_a * square_b, 1e-60))
    sign = -1.0 if dot < 0 else 1.0
    if sign * dot > 1 - 1e-7:
        return 1 - share, sign * share
    arc = math.acos(sign * dot)
    sine = math.sqrt(1 - dot * dot)
    return math.sin((1 - share) * arc) / sine, sign * math.sin(share * arc) / sine


@kernel
def sample(table: Array, keys: Array, values: Array, times: Array, out: Array) -> None:
    """Write channels into columns of `out` [F, n], at `times` [F] in any order.

    A row of `table` is one channel: its first index in `keys`, key count, first index in
    `values`, width, interpolation, whether it is a rotation, and its first column in `out`.
    In `values` a cubic channel's tangents [K, 2, width] follow its values [K, width].
    """
    for channel in range(len(table)):
        first, count, start = table[channel, 0], table[channel, 1], table[channel, 2]
        width, mode, column = table[channel, 3], table[channel, 4], table[channel, 6]
        is_rotation = table[channel, 5] != 0
        key = 0
        for frame in range(len(times)):
            time = times[frame]
            while key > 0 and keys[first + key] > time:
                key -= 1
            while key + 1 < count and keys[first + key + 1] <= time:
                key += 1
            a = start + key * width
            b = a + width
            if mode == STEP or key + 1 == count or time <= keys[first + key]:
                for part in range(width):
                    out[frame, column + part] = values[a + part]
            elif mode == CUBICSPLINE:
                span = keys[first + key + 1] - keys[first + key]
                u = (time - keys[first + key]) / span
                leaving = start + (count + 2 * key + 1) * width
                to_b = u * u * (3 - 2 * u)
                for part in range(width):
                    slopes = values[leaving + part] * (1 - u) - values[leaving + width + part] * u
                    blend = values[a + part] * (1 - to_b) + values[b + part] * to_b
                    out[frame, column + part] = blend + span * u * (1 - u) * slopes
            else:
                u = (time - keys[first + key]) / (keys[first + key + 1] - keys[first + key])
                to_a, to_b = _arc_shares(values, a, b, u) if is_rotation else (1 - u, u)
                for part in range(width):
                    out[frame, column + part] = values[a + part] * to_a + values[b + part] * to_b
            if is_rotation:
                squares = 0.0
                for part in range(4):
                    squares += out[frame, column + part] ** 2
                shrink = 1 / math.sqrt(max(squares, 1e-60))
                for part in range(4):
                    out[frame, column + part] *= shrink
