"""Choosing the few vertices that the contact terms hold, of the many near the ground.

`vertices` are [F, V, 3] in metres, and a `span` is the start and the stop of some of them.
"""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import kernel

Span = tuple[int, int]


@kernel
def lowest_standing(vertices: Array, span: Span, standing: Array) -> Array:
    """Find the lowest vertex [F] in each frame, of those that are `standing` (bool [V])."""
    found = np.empty(len(vertices), np.int64)
    for f in range(len(vertices)):
        least, found[f] = np.inf, span[0]
        for v in range(span[0], span[1]):
            if vertices[f, v, 1] < least and standing[v]:
                least, found[f] = vertices[f, v, 1], v
    return found


@kernel
def deepest(
    vertices: Array, span: Span, least: tuple[Array, Array, Array], most: int
) -> tuple[Array, Array, Array]:
    """List the frames, the vertices and the negative gaps of those that are furthest too low.

    `least` has the floors [F], and two heights above those to be kept: seats [V] and clearances
    [F]. A frame gives its `most` deepest, the next one, and any that tie with that.
    """
    floors, seats, clearances = least
    room, count = len(vertices) * (span[1] - span[0]), 0
    frames, columns, gaps = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
    worst = np.empty(most + 1)
    for f in range(len(vertices)):
        first = count
        for at in range(most + 1):
            worst[at] = 0
        for v in range(span[0], span[1]):
            gap = vertices[f, v, 1] - floors[f] - max(seats[v], clearances[f])
            if gap < 0 and gap <= worst[most]:
                columns[count], gaps[count], at = v, gap, most
                count += 1
                while at > 0 and worst[at - 1] > gap:
                    worst[at] = worst[at - 1]
                    at -= 1
                worst[at] = gap
        last, count = count, first
        for at in range(first, last):
            if gaps[at] <= worst[most]:
                frames[count], columns[count], gaps[count] = f, columns[at], gaps[at]
                count += 1
    return frames[:count], columns[:count], gaps[:count]


@kernel
def fill_grips(
    vertices: Array,
    span: Span,
    standing: Array,
    lifts: Array,
    shape: tuple[float, float, float],
    out: Array,
) -> None:
    """Find how firmly, from 0 to 1, each `standing` vertex grips in each step: `out` [F - 1, V].

    `lifts` [F] are added to the heights. `shape` is the contact band, and in bands the height at
    which a vertex is free and the least rise over which it lets go.
    """
    band, free, letting_go = shape
    for f in range(len(out)):
        for v in range(span[0], span[1]):
            now, then = vertices[f, v, 1] + lifts[f], vertices[f + 1, v, 1] + lifts[f + 1]
            under = free * band - min(now, then)
            if under > 0 and standing[v]:
                out[f, v] = min(1.0, under / max(abs(then - now), letting_go * band))


@kernel
def thinned(grips: Array, span: Span, least: float, most: int) -> tuple[Array, Array]:
    """List the steps and vertices of `grips` [N, V] over `least`: evenly, and `most` in a step."""
    steps, columns = np.empty(len(grips) * most, np.int64), np.empty(len(grips) * most, np.int64)
    count = 0
    for step in range(len(grips)):
        total = skipped = 0
        for v in range(span[0], span[1]):
            total += grips[step, v] > least
        for v in range(span[0], span[1]):
            if grips[step, v] > least:
                skipped += 1
                if skipped * most >= total:
                    steps[count], columns[count], skipped = step, v, 0
                    count += 1
    return steps[:count], columns[:count]
