"""Exact sampling of channels, as the glTF specification defines it (appendix C)."""

import math

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel

LINEAR, STEP, CUBICSPLINE = 0, 1, 2
# Radians. Along a shorter arc, a straight blend is within 1e-9 of slerp.
_STRAIGHT = 0.003


@inline
def _arc(values: Array, a: int, b: int) -> tuple[float, float]:
    """Between the quaternions at offsets `a` and `b`: the shorter arc, and b's sign along it."""
    dot = square_a = square_b = 0.0
    for part in range(4):
        dot += values[a + part] * values[b + part]
        square_a += values[a + part] ** 2
        square_b += values[b + part] ** 2
    dot /= math.sqrt(max(square_a * square_b, 1e-60))
    return math.acos(min(abs(dot), 1.0)), -1.0 if dot < 0 else 1.0


@inline
def _is_constant(values: Array, start: int, count: int, width: int) -> bool:
    at, end = start + width, start + count * width
    while at < end and values[at] == values[at - width]:
        at += 1
    return at == end


@kernel
def sample(table: Array, keys: Array, values: Array, times: Array, out: Array) -> None:
    """Write channels into columns of `out` [F, n], at `times` [F] in any order.

    A row of `table` is one channel: its key count, width, interpolation, whether it is a rotation,
    and its first column in `out`. Channels follow one another in `keys` and in `values`, where a
    cubic one's tangents [K, 2, width] follow its values [K, width].
    """
    first = start = 0
    for channel in range(len(table)):
        count, width, mode = table[channel, 0], table[channel, 1], table[channel, 2]
        is_rotation, column = table[channel, 3] != 0, table[channel, 4]
        # Exporters key every property of every joint, so most channels never change.
        still = mode != CUBICSPLINE and _is_constant(values, start, count, width)
        worked_out = min(1, len(times)) if still else len(times)
        key, arc_key, arc, sign = 0, -1, 0.0, 1.0
        for frame in range(worked_out):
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
                to_a, to_b = 1 - u, u
                if is_rotation:
                    if arc_key != key:
                        arc_key, (arc, sign) = key, _arc(values, a, b)
                    if arc > _STRAIGHT:  # slerp, less the divisor that normalising supplies
                        to_a, to_b = math.sin(to_a * arc), math.sin(to_b * arc)
                    to_b *= sign
                for part in range(width):
                    out[frame, column + part] = values[a + part] * to_a + values[b + part] * to_b
            if is_rotation:
                squares = 0.0
                for part in range(4):
                    squares += out[frame, column + part] ** 2
                shrink = 1 / math.sqrt(max(squares, 1e-60))
                for part in range(4):
                    out[frame, column + part] *= shrink
        for part in range(column, column + width):
            for frame in range(worked_out, len(times)):
                out[frame, part] = out[0, part]
        first += count
        start += count * width * (3 if mode == CUBICSPLINE else 1)


@inline
def _miss(times: Array, values: Array, a: int, b: int, key: int, is_rotation: bool) -> float:
    """Measure how far `key` is from the blend of the keys `a` and `b`; rotations in radians."""
    to_b, width = (
        (times[key] - times[a]) / max(times[b] - times[a], 1e-30),
        len(values) // len(times),
    )
    to_a, a, b, key = 1 - to_b, a * width, b * width, key * width
    if is_rotation:
        arc, sign = _arc(values, a, b)
        if arc > _STRAIGHT:
            to_a, to_b = math.sin(to_a * arc), math.sin(to_b * arc)
        to_b *= sign
    along = size = squares = 0.0
    for part in range(width if is_rotation else 0):
        along += (values[a + part] * to_a + values[b + part] * to_b) * values[key + part]
        size += values[key + part] ** 2
    factor = along / max(size, 1e-60) if is_rotation else 1.0
    for part in range(width):
        blend = values[a + part] * to_a + values[b + part] * to_b
        squares += (blend - factor * values[key + part]) ** 2
    if is_rotation:
        return 2 * math.atan2(math.sqrt(squares * size), abs(along))
    return math.sqrt(squares)


@kernel
def keep_keys(times: Array, values: Array, is_rotation: bool, most: float, kept: Array) -> None:
    """Mark further linear keys as `kept` (bool [K]) until no other is missed by over `most`.

    This is Douglas and Peucker's method. `values` [K * n] is flat, and both ends are kept already.
    """
    a = 0
    while a < len(kept) - 1:
        b = a + 1
        while not kept[b]:
            b += 1
        worst, split = most, a
        for key in range(a + 1, b):
            miss = _miss(times, values, a, b, key, is_rotation)
            if miss > worst:
                worst, split = miss, key
        kept[split] = True
        a = b if split == a else a
