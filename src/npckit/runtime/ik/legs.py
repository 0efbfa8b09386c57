"""A body's legs, as the tables that the kernels read."""

from dataclasses import dataclass

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.feet import Foot
from npckit.core import affine
from npckit.core.arrays import Array, unit
from npckit.core.rig import Leg
from npckit.core.skeleton import Skeleton
from npckit.core.two_bone import STRAIGHT
from npckit.runtime.ik.records import LEG
from npckit.runtime.soles import skinning_table

Table = tuple[Array, Array]

# The most points that stand for a sole. Each set holds the one before it.
_LOWEST, _OUTLINE, _EXTREMES, _PROBES = 9, 11, 48, 96
_DIPS = (90, 80, 60, 30, 0, -35)
# Degrees by which a walking foot pitches, from a heel strike to beyond tiptoe.
_PITCHES, _ROLLING = range(-45, 106, 15), 5
# Metres. An extreme that adds less to the shape of a sole is left out.
_DETAIL = 0.002
# Solves for a leg whose sole is rigid with its ankle, is bent by the shin, or is the shin's end.
_RIGID, _BENT, _CARRIED = 1, 2, 4


@dataclass(frozen=True, eq=False)
class Legs:
    """All that the kernels know of a body.

    Attributes:
        rig: `LEG` [L], then the links and points that skin the soles, as in `Soles.table`.
        limbs: the list of the legs' joints; the joints that go with the body; flat float32
            [L, 2, 4], each leg's end in its foot's space and the way that its knee bends in its
            hip's; and float32 [4], the front.
        size: the mean height of the hips at rest, in metres.
    """

    rig: tuple[Array, Array, Array]
    limbs: tuple[Array, Array, Array, Array]
    size: float

    @classmethod
    def of(cls, body: Body) -> "Legs":
        """Of a body that has legs."""
        anatomy, skeleton = body.rig, body.surface.skeleton
        places, front = skeleton.rest_positions, np.array(anatomy.front)
        feet = {foot.leg: foot for foot in body.feet if len(foot.vertices)}
        legs, trunk = np.zeros(len(anatomy.legs), LEG), np.ones(len(skeleton), np.bool_)
        members: list[Array] = []
        tables: list[Table] = []
        marks, middles, left = [], [], np.cross(anatomy.up, front)
        for row, leg in zip(legs, anatomy.legs, strict=True):
            hip, knee = leg.hip, -1 if leg.knee is None else leg.knee
            parts, sole = _parts(skeleton, leg), _Sole.of(body, leg, feet.get(leg))
            row["hip"], row["knee"], row["foot"], row["margin"] = hip, knee, leg.foot, sole.margin
            ends = np.cumsum([sum(map(len, members)), *map(len, parts)])
            row["upper"], row["lower"], row["feet"], row["end"] = ends
            ends = np.cumsum([len(links) for links, _ in (*tables, sole.outline, sole.whole)])
            row["outline"], row["sole"], row["last"] = np.append(0, ends)[-3:]
            row["probes"] = sole.whole[0][:, 1].sum()
            own = np.isin(sole.whole[0][:, 0], parts[2])
            row["rounds"] = _RIGID if own.all() else _BENT if own.any() else _CARRIED
            end = places[leg.foot] if len(parts[2]) else sole.middle
            bend = bend_of(places[hip], places[knee], end, front)
            marks += [local(skeleton, leg.foot, end, 1), local(skeleton, hip, bend, 0)]
            members += parts
            tables += sole.outline, sole.whole
            middles.append(sole.middle)
            trunk[parts[2]] = False
        hips = places[legs["hip"], 1]
        size = float(max(hips.mean(), np.mean(hips - places[legs["foot"], 1]), _DETAIL))
        if len(legs) > 2:
            # Least squares, which gives way where feet are close: a frog rolls, a horse hardly.
            for name, way, least in (("pitch", front, 0.25), ("roll", left, 0.75)):
                spread = (middles - np.mean(middles, axis=0)) @ way
                legs[name] = spread / max(spread @ spread, len(legs) * (least * size) ** 2)
        if anatomy.root is not None:
            trunk[skeleton.lineage(anatomy.root)] = False
        links, points = (np.concatenate(each) for each in zip(*tables, strict=True))
        vectors = np.array(marks, np.float32).ravel(), np.array([*front, 0], np.float32)
        limbs = np.concatenate(members), np.flatnonzero(trunk), *vectors
        return cls((legs, links, points), limbs, size)


def local(skeleton: Skeleton, joint: int, vector: Array, w: float) -> Array:
    """[4]: a point (`w` 1) or a direction (`w` 0) of the rest pose, in the space of `joint`."""
    result: Array = affine.inverse(skeleton.rest_matrices[joint]) @ np.append(vector, w)
    return result


def bend_of(root: Array, middle: Array, end: Array, otherwise: Array) -> Array:
    """The way that a limb's `middle` joint stands out, or `otherwise` if it is straight."""
    hinge = np.cross(unit(middle - root), unit(end - middle))
    return unit(np.cross(end - root, hinge)) if np.linalg.norm(hinge) > STRAIGHT else otherwise


def _parts(skeleton: Skeleton, leg: Leg) -> list[Array]:
    """The joints that move with the thigh, with the shin, and with a foot that is neither."""
    parts = np.full(len(skeleton), -1)
    parts[skeleton.subtree(leg.hip)] = 0
    if leg.knee is not None:
        parts[skeleton.subtree(leg.knee)] = 1
    if leg.foot not in (leg.hip, leg.knee):
        parts[skeleton.subtree(leg.foot)] = 2
    return [np.flatnonzero(parts == part) for part in range(3)]


@dataclass(frozen=True, eq=False)
class _Sole:
    """A few points, which fall short by `margin` metres; all points; and their middle at rest."""

    outline: Table
    margin: float
    whole: Table
    middle: Array

    @classmethod
    def of(cls, body: Body, leg: Leg, foot: Foot | None) -> "_Sole":
        surface, skeleton = body.surface, body.surface.skeleton
        if foot is None:
            below = skeleton.rest_positions[leg.foot] * (1, 0, 1)
            point = local(skeleton, leg.foot, below, 1).astype(np.float32)
            table = np.array([[leg.foot, 1]], np.int64), point
            return cls(table, _DETAIL, table, below)
        points = surface.rest[foot.vertices]
        # An edge meets a foot at its furthest point in some direction; from above, on tiptoe.
        turns, dips = np.meshgrid(np.radians(range(0, 360, 10)), np.radians(_DIPS))
        ways = np.stack([np.cos(dips) * np.sin(turns), -np.sin(dips), np.cos(dips) * np.cos(turns)])
        extents = points @ ways.reshape(3, -1)
        # First what a step rolls over: the leg is corrected by the lowest of these few.
        pitches, front = np.radians(_PITCHES), np.array(body.rig.front)
        rolling = np.outer(points @ front, np.sin(pitches)) - points[:, 1:2] * np.cos(pitches)
        few = _extremes(rolling, [int(points[:, 1].argmin())], _ROLLING)
        few = _extremes(extents[:, dips.ravel() > 0], few, _LOWEST)
        few = _extremes(extents, few, _OUTLINE)
        chosen = _extremes(extents, few, _EXTREMES)
        margin = float((extents.max(axis=0) - extents[few].max(axis=0)).max()) + _DETAIL
        # Or it meets the sole between them, when the foot is pitched or the ground is a bump.
        under = np.flatnonzero(np.isin(foot.vertices, foot.sole))
        while len(chosen) < _PROBES:
            gaps = np.linalg.norm(points[under, None] - points[chosen], axis=2).min(axis=1)
            gaps -= points[under, 1] - points[under, 1].min()
            if gaps.max() < _DETAIL:
                break
            chosen.append(int(under[gaps.argmax()]))
        outline, whole = (skinning_table(surface.subset(foot.vertices[i])) for i in (few, chosen))
        return cls(outline, margin, whole, points[under].mean(axis=0))


def _extremes(extents: Array, first: list[int], most: int) -> list[int]:
    """`first`, and those that best help it to the greatest `extents` [point, direction]."""
    chosen, furthest = list(first), extents.max(axis=0)
    while len(chosen) < most:
        reached = extents[chosen].max(axis=0)
        if (furthest - reached).max() < _DETAIL:
            break
        chosen.append(int(((furthest - np.maximum(extents, reached)) ** 2).sum(axis=1).argmin()))
    return chosen
