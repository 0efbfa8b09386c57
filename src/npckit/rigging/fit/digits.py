"""Finding the digits of a hand by geodesic distances over its skin.

Fingers that touch, or curl into the palm, are one lump in any grid, but their skins stay apart.
The wrist is at the origin, and the hand is 1 long.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from npckit.core.arrays import Array
from npckit.core.topology import components, triangle_areas
from npckit.rigging.fit import lines

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# How far the hand is cut off behind the wrist, and round its middle.
_BEHIND, _AROUND = 0.55, 1.45
_EDGE, _MOST_TRIANGLES = 0.06, 12_000
# A piece that floats further from the rest is no part of the hand.
_WIDEST_GAP = 0.3
# The persistence of a peak that may be a fingertip, and how many are tried.
_LEAST_PEAK, _MOST_PEAKS = 0.03, 80
# Distance over the root of the area within it: 0.56 on a plane, and 0.65 at a cube's corner.
_SLENDER = 0.76
_LENGTHS = np.arange(0.14, 0.9, 0.02)


@dataclass(frozen=True, eq=False)
class Digit:
    """A centre `line` [P, 3] from the web to the tip, its `length` over the skin, and `radius`."""

    line: Array
    length: float
    radius: float


def find_digits(points: Array, triangles: Array, along: Array) -> list[Digit]:
    """Find the digits of the hand that points `along` [3], in a surface [V, 3] and [T, 3]."""
    import igl
    from scipy.sparse.csgraph import dijkstra

    points, triangles = _hand(points, triangles, along)
    if len(triangles) < 20:
        return []
    graph, starts = _graph(points, triangles, along)
    reach = dijkstra(graph, directed=False, indices=starts, min_only=True)
    peaks = _peaks(np.nan_to_num(reach, posinf=0), graph)
    digits, tips, taken = [], list[int](), np.zeros(len(points), dtype=bool)
    for peak in (peak for peak in peaks if not taken[peak]):
        back = dijkstra(graph, directed=False, indices=[peak], limit=1.1, min_only=True)
        # A mitten goes on into the arm with no flare, and must stop short of its thumb.
        thumbs = [at for at, clear in peaks.items() if clear > 2 * _LEAST_PEAK and back[at] > 0.45]
        room = min(0.6 * back[tips].min(initial=np.inf), 0.85 * back[thumbs].min(initial=np.inf))
        digit = _digit(points, triangles, back, room)
        # What lies inside another piece is a hand in its glove, or the root of a finger.
        if digit and np.abs(igl.winding_number(points, triangles, digit.line[3:])).min() < 1.5:
            taken |= back < digit.length
            tips.append(peak)
            tip = digit.line[-1]
            clear = tip @ along > 0.3 - 0.8 * np.linalg.norm(lines.off_chord(tip, 0 * tip, along))
            if clear and np.linalg.norm(tip - along / 2) < 0.85 * _AROUND:
                digits.append(digit)
    return digits


def _hand(points: Array, triangles: Array, along: Array) -> tuple[Array, Array]:
    """Cut out the hand, and divide its long edges. Returns [V, 3] and [T, 3]."""
    while True:
        corners = points[triangles]
        sides = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
        near = np.linalg.norm(corners - along / 2, axis=2).min(axis=1) < _AROUND + sides / 2
        near &= (corners @ along).max(axis=1) > -_BEHIND
        used, triangles = np.unique(triangles[near], return_inverse=True)
        points, triangles = points[used], triangles.reshape(-1, 3)
        if not 0 < 4 * len(triangles) < _MOST_TRIANGLES or np.median(sides[near]) < _EDGE:
            return points, triangles
        points, triangles = _subdivided(points, triangles)


def _subdivided(points: Array, triangles: Array) -> tuple[Array, Array]:
    """Cut each triangle in four. libigl's `upsample` is only for a manifold."""
    ends = np.sort(np.stack([triangles, np.roll(triangles, -1, axis=1)]), axis=0)
    edges, middles = np.unique(ends[0] * len(points) + ends[1], return_inverse=True)
    corners = np.hstack([triangles, len(points) + middles.reshape(-1, 3)])
    halfway = (points[edges // len(points)] + points[edges % len(points)]) / 2
    quarters = corners[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].reshape(-1, 3)
    return np.vstack([points, halfway]), quarters


def _graph(points: Array, triangles: Array, along: Array) -> tuple["csr_matrix", Array]:
    """Link the vertices by their edges. Returns the lengths [V, V], and the forearm's vertices.

    A loose piece, such as a robot's knuckle, is linked by its end that is nearest to the wrist.
    """
    from scipy.sparse import csr_matrix

    count, pieces = len(points), components(triangles, len(points))
    aside, cut = lines.off_chord(points, 0 * along, along), points @ along < -_BEHIND
    beyond = cut | (np.linalg.norm(points - along / 2, axis=1) > _AROUND)
    # The forearm and its sleeves are cut round the hand's axis, and a leg beside it.
    for piece in np.unique(pieces[cut]):
        rim = aside[cut & (pieces == piece)]
        cut[pieces == piece] &= np.linalg.norm(rim.min(axis=0) + rim.max(axis=0)) < 1
    starts, held = np.flatnonzero(cut), np.isin(pieces, pieces[cut])
    links = [triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)]
    away = np.linalg.norm(points + _BEHIND * along, axis=1)
    order = np.argsort(away)
    for first in order[np.sort(np.unique(pieces[order], return_index=True)[1])]:
        own = pieces == pieces[first]
        # What runs out of reach is a thigh, or a sword.
        if held[first] or beyond[own].any():
            continue
        entry = np.flatnonzero(own & (away <= away[first] + 0.15 * np.ptp(away[own])))
        # Its parent lies behind it, and the next finger beside it.
        at = points[entry].mean(axis=0)
        beside = np.linalg.norm(lines.off_chord(points, at, -_BEHIND * along), axis=1)
        gaps = np.where(held, np.hypot(np.linalg.norm(points - at, axis=1), 2 * beside), np.inf)
        if not held.any():
            starts, held = entry, own
        elif gaps.min() < _WIDEST_GAP + np.ptp(away[own]) / 2:
            # It goes on from the far end of its parent, which would else be a peak.
            parent = np.flatnonzero(pieces == pieces[gaps.argmin()])
            end = np.linalg.norm(points[parent] - points[own].mean(axis=0), axis=1).argmin()
            links.append(np.column_stack([entry, np.full(len(entry), parent[end])]))
            held = held | own
    ends = np.divmod(np.unique(np.sort(np.vstack(links), axis=1) @ [count, 1]), count)
    lengths = np.linalg.norm(points[ends[0]] - points[ends[1]], axis=1) + 1e-9
    lengths[pieces[ends[0]] != pieces[ends[1]]] = _EDGE
    return csr_matrix((lengths, ends), shape=(count, count)), starts


def _peaks(reach: Array, graph: "csr_matrix") -> dict[int, float]:
    """Find the maxima of `reach` [V] over `graph`, the highest first, with their persistence."""
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import minimum_spanning_tree

    starts, ends = graph.nonzero()
    depths = reach.max() + 1 - np.minimum(reach[starts], reach[ends])
    tree = minimum_spanning_tree(csr_matrix((depths, (starts, ends)), graph.shape)).tocoo()
    order, heights = np.argsort(tree.data, kind="stable"), reach.tolist()
    peaks, found = list(range(len(reach))), {int(reach.argmax()): np.inf}

    def peak_of(vertex: int) -> int:
        while peaks[vertex] != vertex:
            peaks[vertex] = vertex = peaks[peaks[vertex]]
        return vertex

    for a, b in zip(tree.row[order].tolist(), tree.col[order].tolist(), strict=True):
        low, high = sorted((peak_of(a), peak_of(b)), key=heights.__getitem__)
        peaks[low] = high
        if (persistence := heights[low] - min(heights[a], heights[b])) > _LEAST_PEAK:
            found[low] = persistence
    clearest = sorted(found, key=found.__getitem__)[-_MOST_PEAKS:]
    return {peak: found[peak] for peak in sorted(clearest, key=lambda peak: -heights[peak])}


def _digit(points: Array, triangles: Array, back: Array, room: float) -> Digit | None:
    """Follow a tube by the distances `back` [V] from its tip, until it flares or `room` ends."""
    own = triangles[np.isfinite(back[triangles]).all(axis=1)]
    low, high, areas = back[own].min(axis=1), back[own].max(axis=1), triangle_areas(points, own)
    covered = np.clip((_LENGTHS[:, None] - low) / (high - low + 1e-9), 0, 1) @ areas + 1e-9
    # A small piece is soon covered whole, and has no more length.
    slender = _LENGTHS / np.sqrt(covered) * (min(room, high.max(initial=0)) >= _LENGTHS)
    best = np.maximum.accumulate(slender)
    flared = np.append((slender < 0.93 * best) & (best > _SLENDER), True)
    last = int(slender[: flared.argmax()].argmax())
    length = float(_LENGTHS[last])
    if slender[last] < _SLENDER:
        return None
    levels = 1 - (low + high) / 2 / length
    bells = areas * (low < length) * np.exp(-((6 * (levels - np.linspace(0, 1, 7)[:, None])) ** 2))
    line = bells @ points[own].mean(axis=1) / bells.sum(axis=1, keepdims=True)
    return Digit(line, length, float(covered[last]) / length / (2 * np.pi))
