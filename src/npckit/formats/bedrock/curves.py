"""The value of a track at any time, as Blockbench or GeckoLib plays it."""

from collections.abc import Callable

import numpy as np

from npckit.core.arrays import Array
from npckit.formats.bedrock.easing import ease
from npckit.formats.bedrock.model import Dialect, Key, Track, Triple
from npckit.formats.bedrock.molang import Machine

MODES = ("linear", "catmullrom", "step", "bezier")


def sample(track: Track, machine: Machine, loop: bool, dialect: Dialect) -> Array:
    """[T, 3] at the machine's times, which rise: degrees, units or factors in Blockbench's axes.

    Expressions at both ends of a stretch are evaluated at the time sampled, then blended.
    """
    keys, times = track.keys, machine.times
    result = np.empty((len(times), 3))
    bounds = [0, *np.searchsorted(times, [key.time for key in keys]).tolist(), len(times)]
    for index in range(-1, len(keys)):
        span = slice(bounds[index + 1], bounds[index + 2])
        if span.start == span.stop:
            continue

        def value(triple: Triple, span: slice = span) -> Array:
            columns = np.empty((span.stop - span.start, 3))
            for axis, node in enumerate(triple):
                columns[:, axis] = node.value if node.kind == "number" else machine.run(node)[span]
            return columns

        if index < 0:
            result[span] = value(keys[0].pre)
        elif index == len(keys) - 1 or keys[index].mode == "step":
            result[span] = value(keys[index].post)
        else:
            result[span] = _between(keys, index, times[span], value, loop, dialect)
    signed: Array = result * track.signs
    return signed


def _between(
    keys: tuple[Key, ...],
    index: int,
    times: Array,
    value: Callable[[Triple], Array],
    loop: bool,
    dialect: Dialect,
) -> Array:
    start, end = keys[index : index + 2]
    t = (times[:, None] - start.time) / (end.time - start.time)
    a, b = value(start.post), value(end.pre)
    if outer := _neighbours(keys, index, loop, dialect):
        before, after = map(value, outer)
        bend = (2 * before - 5 * a + 4 * b - after) + (3 * a - before - 3 * b + after) * t
        return np.asarray(a + 0.5 * t * (b - before + bend * t))
    if "bezier" in (start.mode, end.mode):
        return _bezier(start, end, a, b, t)
    return np.asarray(a + (b - a) * ease(end, t, dialect))


def _neighbours(
    keys: tuple[Key, ...], index: int, loop: bool, dialect: Dialect
) -> tuple[Triple, Triple] | None:
    """The outer points of the Catmull-Rom stretch that leaves key `index`, if it is one."""
    start, end = keys[index : index + 2]
    arrives_smoothly = "catmullrom" in (end.mode, end.easing.lower())
    is_last = index + 2 == len(keys)
    if dialect == "geckolib":
        # GeckoLib arrives at a `pre` value by a linear key of its own.
        is_smooth = arrives_smoothly and end.pre is end.post
        return (start.post, end.pre if is_last else keys[index + 2].pre) if is_smooth else None
    if not (arrives_smoothly or start.mode == "catmullrom"):
        return None
    wraps = loop and len(keys) >= 3
    before = keys[index - 1].post if index else keys[-2].post if wraps else start.post
    after = keys[index + 2].pre if not is_last else keys[1].pre if wraps else end.pre
    return before if start.pre == start.post else start.post, (
        after if end.pre == end.post else end.pre
    )


def _bezier(start: Key, end: Key, a: Array, b: Array, shares: Array) -> Array:
    def cubic(p0: Array | float, p1: Array, p2: Array, p3: Array | float, s: Array) -> Array:
        r = 1 - s
        return np.asarray(r**3 * p0 + 3 * r * s * (r * p1 + s * p2) + s**3 * p3)

    (out_time, out_value), (in_time, in_value) = start.handles[1], end.handles[0]
    gap = end.time - start.time
    first, second = np.clip(out_time / gap, 0, 1), np.clip(1 + in_time / gap, 0, 1)
    along = np.full(a.shape, 0.5)
    for halving in range(2, 26):
        along += np.sign(shares - cubic(0, first, second, 1, along)) * 0.5**halving
    return cubic(a, a + out_value, b + in_value, b, along)
