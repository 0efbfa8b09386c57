"""A body's legs, as the tables that the kernels read."""

from dataclasses import dataclass

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.feet import Foot
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.rig import Leg, Limb
from npckit.core.skeleton import Skeleton
from npckit.runtime.ik.records import LEG, OUTLINE
from npckit.runtime.soles import skinning_table

Table = tuple[Array, Array]

# The most points that stand for a sole. Each set holds the one before, and the outline the first.
_LOWEST, _EXTREMES, _PROBES = 9, 48, 96
_DIPS = (90, 80, 60, 30, 0, -35)
# Degrees by which a walking foot pitches, from a heel strike to beyond tiptoe.
_PITCHES, _ROLLING = range(-45, 106, 15), 5
# How far a shin leans over its foot in a crouch.
_FLEXED = np.radians(55)
# Metres. An extreme that adds less to the shape of a sole is left out.
_DETAIL = 0.002
# The degrees about the vertical from which a step may meet a foot, and the metres by which a
# point that casts no ray may be in it.
_EDGE_TURNS, _EDGE_DETAIL = range(0, 360, 30), 0.004
# Solves for a leg whose sole is rigid with its ankle, is bent by the shin, or is the shin's end.
_RIGID, _BENT, _CARRIED = 1, 2, 4


@dataclass(frozen=True, eq=False)
class LegTables:
    """All that the kernels know of a body.

    Attributes:
        rig: `LEG` [L], then the links and points that skin the soles, as in `Soles.table`.
        limbs: the list of the legs' joints; the joints that go with the body; flat float32
            [L, 2, 4], each leg's end in its foot's space and the way that its knee bends in its
            hip's; and float32 [4], the front.
        size: the mean height of the hips, in metres.
    """

    rig: tuple[Array, Array, Array]
    limbs: tuple[Array, Array, Array, Array]
    size: float

    @classmethod
    def of(cls, body: Body) -> "LegTables":
        """Lay out the legs of `body`, which has some."""
        rig, skeleton, places = body.rig, body.skeleton, body.places
        legs, trunk = np.zeros(len(rig.legs), LEG), np.ones(len(skeleton), np.bool_)
        members: list[Array] = []
        tables: list[Table] = []
        marks = []
        for row, leg, foot in zip(legs, rig.legs, body.feet, strict=True):
            parts, probes = _parts(skeleton, leg), _SoleProbes.of(body, foot)
            row["hip"], row["knee"] = leg.hip, -1 if leg.knee is None else leg.knee
            row["foot"], row["margin"] = leg.foot, probes.margin
            ends = np.cumsum([sum(map(len, members)), *map(len, parts)])
            row["upper"], row["lower"], row["feet"], row["end"] = ends
            ends = np.cumsum([len(links) for links, _ in (*tables, probes.outline, probes.whole)])
            row["outline"], row["sole"], row["last"] = np.append(0, ends)[-3:]
            row["points"], row["probes"] = (
                t[0][:, 1].sum() for t in (probes.outline, probes.whole)
            )
            own = np.isin(probes.whole[0][:, 0], parts[2])
            row["rounds"] = _RIGID if own.all() else _BENT if own.any() else _CARRIED
            end = places[leg.foot] if leg.has_ankle else foot.middle
            marks += [local(body, leg.foot, end, 1), pole_vector(body, leg, end)]
            members += parts
            tables += probes.outline, probes.whole
            trunk[parts[2]] = False
        hips = places[legs["hip"], 1]
        size = float(max(hips.mean(), np.mean(hips - places[legs["foot"], 1]), _DETAIL))
        middles = np.array([foot.middle for foot in body.feet])
        legs["team"] = _teams(middles)
        if len(legs) > 2:
            # Least squares, which gives way where feet are close: a frog rolls, a horse hardly.
            for name, axis, least in (("pitch", 2, 0.25), ("roll", 0, 0.75)):
                spread = middles[:, axis] - middles[:, axis].mean()
                legs[name] = spread / max(spread @ spread, len(legs) * (least * size) ** 2)
        if rig.root is not None:
            trunk[skeleton.lineage(rig.root)] = False
        links, points = (np.concatenate(each) for each in zip(*tables, strict=True))
        vectors = np.array(marks, np.float32).ravel(), np.array([*rig.front, 0], np.float32)
        limbs = np.concatenate(members), np.flatnonzero(trunk), *vectors
        return cls((legs, links, points), limbs, size)


def local(body: Body, joint: int, vector: Array, w: float) -> Array:
    """Take a point (`w` 1) or a direction (`w` 0) from body space to that of `joint`: [4]."""
    result: Array = affine.inverse(body.matrices[joint]) @ np.append(vector, w)
    return result


def pole_vector(body: Body, limb: Limb, end: Array) -> Array:
    """Find the way [4] that the first hinge of a `limb` to `end` [3] juts, in its top's space."""
    top, axis = limb.joints[0], limb.hinges[0].axis if limb.hinges else (1, 0, 0)
    return local(body, top, unit(np.cross(end - body.places[top], axis)), 0)


def _teams(middles: Array) -> Array:
    """Divide feet at `middles` [L, 3] in two, alternately along each side, as in a trot: [L]."""
    left = middles[:, 0] > middles[:, 0].mean()
    ahead = (middles[:, None, 2] < middles[:, 2]) & (left[:, None] == left)
    teams: Array = (ahead.sum(axis=1) + left) % 2
    return teams


def _parts(skeleton: Skeleton, leg: Leg) -> list[Array]:
    """List the joints that move with the thigh, with the shin, and with a foot that is neither."""
    parts = np.full(len(skeleton), -1)
    parts[skeleton.subtree(leg.hip)] = 0
    if leg.knee is not None:
        parts[skeleton.subtree(leg.knee)] = 1
    if leg.has_ankle:
        parts[skeleton.subtree(leg.foot)] = 2
    return [np.flatnonzero(parts == part) for part in range(3)]


@dataclass(frozen=True, eq=False)
class _SoleProbes:
    """A few points of a foot's skin, which fall short by `margin` metres, and all that matter."""

    outline: Table
    margin: float
    whole: Table

    @classmethod
    def of(cls, body: Body, foot: Foot) -> "_SoleProbes":
        surface = body.surface
        if not len(foot.vertices):
            point = local(body, foot.joint, body.places[foot.joint] * (1, 0, 1), 1)
            table = np.array([[foot.joint, 1]], np.int64), point.astype(np.float32)
            return cls(table, _DETAIL, table)
        points = body.vertices[foot.vertices]
        shapes = [points, *_flexed(body, foot)]
        # An edge meets a foot at its furthest point in some direction; from above, on tiptoe.
        turns, dips = np.meshgrid(np.radians(range(0, 360, 10)), np.radians(_DIPS))
        ways = np.stack([np.cos(dips) * np.sin(turns), -np.sin(dips), np.cos(dips) * np.cos(turns)])
        extents = np.hstack([shape @ ways.reshape(3, -1) for shape in shapes])
        # First what a step rolls over: the leg is corrected by the lowest of these few.
        pitches = np.radians(_PITCHES)
        rolling = np.hstack(
            [s[:, 2:] * np.sin(pitches) - s[:, 1:2] * np.cos(pitches) for s in shapes]
        )
        few = _extremes(rolling, [int(points[:, 1].argmin())], _ROLLING)
        few = _extremes(extents[:, np.tile(dips.ravel() > 0, len(shapes))], few, _LOWEST)
        few = _extremes(extents, few, OUTLINE)
        chosen = _extremes(extents, few, _EXTREMES)
        margin = float((extents.max(axis=0) - extents[few].max(axis=0)).max()) + _DETAIL
        # Or it meets the foot between them: a step's edge where the foot is hollow, or a bump.
        chosen = _exposed(shapes, chosen)
        under = np.flatnonzero(np.isin(foot.vertices, foot.sole))
        while len(chosen) < _PROBES:
            gaps = np.linalg.norm(points[under, None] - points[chosen], axis=2).min(axis=1)
            gaps -= points[under, 1] - points[under, 1].min()
            if gaps.max() < _DETAIL:
                break
            chosen.append(int(under[gaps.argmax()]))
        outline, whole = (skinning_table(surface.subset(foot.vertices[i])) for i in (few, chosen))
        return cls(outline, margin, whole)


def _flexed(body: Body, foot: Foot) -> list[Array]:
    """Shape the vertices [V, 3] of a soft `foot` as its shin does when the knee folds."""
    leg, skin = foot.leg, body.surface.subset(foot.vertices)
    on_foot = np.append(body.skeleton.subtree(foot.joint), False)[skin.joints]
    soft = np.sum(skin.weights * ~on_foot, axis=1, keepdims=True)
    if not (leg and leg.hinges and leg.has_ankle and soft.any()):
        return []
    points = body.vertices[foot.vertices]
    arms = points - body.places[foot.joint]
    turn = quat.from_rotvec(_FLEXED * np.array(leg.hinges[0].axis))
    return [points + soft * (quat.rotate(turn, arms) - arms)]


def _extremes(extents: Array, first: list[int], most: int) -> list[int]:
    """Add to `first` the points that best help it to the greatest `extents` [point, direction]."""
    chosen, furthest = list(first), extents.max(axis=0)
    while len(chosen) < most:
        reached = extents[chosen].max(axis=0)
        if (furthest - reached).max() < _DETAIL:
            break
        chosen.append(int(((furthest - np.maximum(extents, reached)) ** 2).sum(axis=1).argmin()))
    return chosen


def _exposed(shapes: list[Array], first: list[int]) -> list[int]:
    """Add to `first` the points of `shapes` [V, 3] that could be deepest in a step without them.

    A point is covered by one that is as low and as far into the step, however the foot is pitched.
    """
    pitches, turns = (a.ravel() for a in np.meshgrid(*map(np.radians, (_PITCHES, _EDGE_TURNS))))
    sines, cosines = np.sin(pitches), np.cos(pitches)
    downs = np.stack([0 * sines, -cosines, sines])
    ways = np.stack([np.sin(turns), np.cos(turns) * sines, np.cos(turns) * cosines])
    low, far = (np.hstack([s @ each for s in shapes]).astype(np.float32) for each in (downs, ways))
    chosen, depths = list(first), np.full_like(low, np.inf)
    for number in range(_PROBES):
        if number == len(chosen):
            if depths.max() < _EDGE_DETAIL:
                break
            chosen.append(int(depths.max(axis=1).argmax()))
        new = chosen[number]
        np.minimum(depths, np.maximum(low - low[new], far - far[new]), out=depths)
    return chosen
