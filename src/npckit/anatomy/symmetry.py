"""Bilateral symmetry: the sagittal plane, and the branches that mirror one another across it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from npckit.anatomy.body import Body
from npckit.core.arrays import Array, unit

# Of the body's size: how far a joint may be from its twin's mirror image and still count.
_BLUR = 0.06
# Of the same: what is nearer to the plane lies on neither side.
_CENTRE_LINE = 0.004
# Twins differ by less than this: in place, direction and length together.
_MOST_UNLIKE = 1.0
# Of a branch: the least length of each limb in a fan. A hand's fingers are far shorter.
_FANNED = 0.65
# Planes tried, from the longest branches on.
_MOST_TRIED = 24
# Bones whose mirror images are each compared with all bones.
_MOST_MIRRORED = 1024

Pair = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Mirror:
    """A plane through `origin` [3] with the unit `normal` [3]; `fit` is 1 for perfect symmetry."""

    normal: Array
    origin: Array
    fit: float

    def across(self, points: Array) -> Array:
        """Measure the signed distances [...] of `points` [..., 3] from the plane."""
        distances: Array = (points - self.origin) @ self.normal
        return distances

    def side_of(self, body: Body, top: int) -> float:
        """Measure the signed distance from the plane of the branch that starts at `top`."""
        return float(self.across(_middle(body, top)))

    def image(self, points: Array) -> Array:
        """Reflect `points` [..., 3]."""
        images: Array = points - 2 * self.across(points)[..., None] * self.normal
        return images


def find_mirror(body: Body) -> Mirror | None:
    """Find the plane about which the bones are most symmetric, if any two could be twins."""
    pairs = [(a, b) for a, b in _candidates(body) if _length_gap(body, a, b) < 0.35]
    pairs.sort(key=lambda pair: -min(body.reach[pair[0]], body.reach[pair[1]]))
    bones = np.flatnonzero(body.rig.bones)
    places, ends = body.places[bones], body.ends[bones]
    weights = np.linalg.norm(ends - places, axis=1) + 1e-9
    middles = (places + ends) / 2
    some = slice(None, None, len(bones) // _MOST_MIRRORED + 1)
    weights, best = weights[some], None
    for a, b in pairs[:_MOST_TRIED]:
        # Where limbs begin holds in any pose, but some begin on the centre line.
        for depth in (0, 1):
            one, other = (body.ends[j] if depth else body.places[j] for j in (a, b))
            if np.linalg.norm(one - other) < 0.01 * body.extent:
                continue
            plane = Mirror(unit(one - other), (one + other) / 2, 0.0)
            images = plane.image(middles[some])
            gaps = (images**2).sum(1)[:, None] + (middles**2).sum(1) - 2 * images @ middles.T
            fit = np.average(
                1 / (1 + gaps.min(axis=1) / (_BLUR * body.extent) ** 2), weights=weights
            )
            if best is None or fit > best.fit + 1e-9:
                best = Mirror(plane.normal, plane.origin, float(fit))
    return best


def find_twins(body: Body, mirror: Mirror, among: Iterable[Pair] | None = None) -> list[Pair]:
    """Find the first joints of paired branches, the one on the normal's side first.

    None lies in another. Limbs that fan out from one joint, as a spider's may, are paired singly.
    """
    rig, scored = body.rig, []
    for a, b in _candidates(body) if among is None else among:
        middles = _middle(body, a), _middle(body, b)
        sides = mirror.across(np.array(middles))
        if sides[0] * sides[1] >= 0 or np.abs(sides).min() < _CENTRE_LINE * body.extent:
            continue
        if _is_trunk(body, mirror, a) or _is_trunk(body, mirror, b):
            continue
        reach = max(body.reach[a], body.reach[b], 0.02 * body.extent)
        starts = np.linalg.norm(mirror.image(body.places[a]) - body.places[b]) / reach
        bulks = np.linalg.norm(mirror.image(middles[0]) - middles[1]) / reach
        unlike = 2 * starts + 0.7 * bulks + 2 * _length_gap(body, a, b)
        unlike += 0.3 * (rig.parents[a] != rig.parents[b])
        one, other = body.labels[a], body.labels[b]
        if one.stem == other.stem and {one.side, other.side} == {"left", "right"}:
            unlike /= 3
        if unlike < _MOST_UNLIKE:
            scored.append((unlike, (a, b) if sides[0] > 0 else (b, a)))
    twins: list[Pair] = []
    taken: set[int] = set()
    for _, pair in sorted(scored):
        if taken.isdisjoint(pair):
            twins.append(pair)
            taken.update(pair)
    outer = [p for p in twins if all(taken.isdisjoint(rig.lineage(j)[:-1]) for j in p)]
    fans = (find_twins(body, mirror, product(_fan(body, a), _fan(body, b))) for a, b in outer)
    return [each for pair, fan in zip(outer, fans, strict=True) for each in fan or [pair]]


def _middle(body: Body, top: int) -> Array:
    middle: Array = (body.places[body.path(top)].mean(axis=0) + body.ends[top]) / 2
    return middle


def _fan(body: Body, top: int) -> list[int]:
    """List the jointed branches that are each nearly all of the one at `top`, if it has several."""
    for joint in body.path(top):
        long = [j for j in body.rig.children[joint] if body.reach[j] > _FANNED * body.reach[top]]
        long = [j for j in long if len(body.path(j)) > 2]
        if len(long) != 1:
            return long
    return []


def _is_trunk(body: Body, mirror: Mirror, top: int) -> bool:
    """Tell whether a branch starts on the centre line and spreads about equally to both sides.

    A lower and an upper body that start at one waist are as long as each other, but no twins.
    """
    line = _CENTRE_LINE * body.extent
    if abs(mirror.across(body.places[top])) >= line:
        return False
    across = mirror.across(body.places[body.rig.below(top)])
    near, far = sorted((across.max(), -across.min()))
    return bool(near > max(line, 0.7 * far))


def _candidates(body: Body) -> list[Pair]:
    """Pair siblings, and also uncles and nephews, since generated rigs fork unevenly."""
    pairs: list[tuple[int, int]] = []
    for children in body.rig.children:
        # Hair and faces can have hundreds of siblings, and limbs are among the longest.
        family = sorted(children, key=lambda joint: -body.reach[joint])[:24]
        pairs += combinations(family, 2)
        for parent in family:
            if len(body.rig.children[parent]) > 1:
                nephews = body.rig.children[parent][:24]
                pairs += [(a, b) for a in family if a != parent for b in nephews]
    return pairs


def _length_gap(body: Body, a: int, b: int) -> float:
    """Measure how two branches differ in length, as a fraction; less if their joints match."""
    gap = abs(body.reach[a] - body.reach[b]) / max(body.reach[a], body.reach[b], 1e-12)
    return float(gap / 2 if len(body.path(a)) == len(body.path(b)) else gap)
