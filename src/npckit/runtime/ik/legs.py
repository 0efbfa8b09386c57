"""A body's legs, as the tables that the kernels read."""

from dataclasses import dataclass

import numpy as np

from npckit.anatomy.contact import Body
from npckit.anatomy.feet import Foot, feet_of
from npckit.anatomy.parts import Leg
from npckit.core import affine
from npckit.core.arrays import Array, unit
from npckit.core.skeleton import Skeleton
from npckit.core.two_bone import STRAIGHT
from npckit.runtime.ik.records import FOOT, LEG, LOWER, UPPER
from npckit.runtime.soles import skinning_table

# A sole casts rays from as few points as give its outline within this many metres, up to a limit.
_OUTLINE, _MOST_PROBES = 0.004, 12
# Solves for a leg whose sole does not move rigidly with its ankle.
_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Legs:
    """Attributes:
    rig: `LEG` [L], then the links and points that skin the soles, as in `Soles.table`.
    limbs: what each joint moves with in each leg, int8 [L, J]; the joints that go with the
        body; flat float32 [L, 2, 4], each leg's end in its foot's space and the way that its
        knee bends in its hip's; and float32 [4], the front.
    size: the mean height of the hips at rest, in metres.
    rays: how many a character casts.
    """

    rig: tuple[Array, Array, Array]
    limbs: tuple[Array, Array, Array, Array]
    size: float
    rays: int

    @classmethod
    def of(cls, body: Body) -> "Legs":
        """Of a body that has legs."""
        anatomy, skeleton = body.anatomy, body.surface.skeleton
        places, front = skeleton.rest_positions, np.array(anatomy.front)
        feet = {foot.leg: foot for foot in feet_of(body.surface, anatomy.legs)}
        legs = np.zeros(len(anatomy.legs), LEG)
        parts = np.array([_parts(skeleton, leg) for leg in anatomy.legs])
        tables, marks, along, rays, links = [], [], [], 0, 0
        for index, leg in enumerate(anatomy.legs):
            table, middle = _sole(body, leg, feet.get(leg))
            tilts, hip = bool((parts[index] == FOOT).any()), leg.chain[0]
            end = places[leg.foot] if tilts else middle
            rigid = tilts and (parts[index, table[0][:, 0]] == FOOT).all()
            knee = -1 if leg.knee is None else leg.knee
            probes, last = int(table[0][:, 1].sum()), links + len(table[0])
            rounds = 1 if rigid else _ROUNDS
            legs[index] = hip, knee, leg.foot, rays, probes, links, last, rounds, 0, tilts
            bend = bend_of(places[hip], places[knee], end, front)
            marks += [local(skeleton, leg.foot, end, 1), local(skeleton, hip, bend, 0)]
            tables.append(table)
            along.append(middle @ front)
            rays, links = rays + probes + 1, last
        size = float(places[legs["hip"], 1].mean())
        size = max(size, float(np.mean(places[legs["hip"], 1] - places[legs["foot"], 1])), 1e-3)
        if len(legs) > 2:
            # Least squares, which gives way where the feet are too close to show a slope.
            spread = along - np.mean(along)
            legs["lever"] = spread / max(spread @ spread, len(legs) * (size / 4) ** 2)
        trunk = ~(parts == FOOT).any(axis=0)
        if anatomy.root is not None:
            trunk[skeleton.lineage(anatomy.root)] = False
        joints, points = (np.concatenate(each) for each in zip(*tables, strict=True))
        marked, ahead = np.array(marks, np.float32).ravel(), np.array([*front, 0], np.float32)
        return cls(
            (legs, joints, points), (parts, np.flatnonzero(trunk), marked, ahead), size, rays
        )


def local(skeleton: Skeleton, joint: int, vector: Array, w: float) -> Array:
    """[4]: a point (`w` 1) or a direction (`w` 0) of the rest pose, in the space of `joint`."""
    result: Array = affine.inverse(skeleton.rest_matrices[joint]) @ np.append(vector, w)
    return result


def bend_of(root: Array, middle: Array, end: Array, otherwise: Array) -> Array:
    """The direction in which a limb's `middle` joint stands out, or `otherwise` if it is straight."""
    hinge = np.cross(unit(middle - root), unit(end - middle))
    return unit(np.cross(end - root, hinge)) if np.linalg.norm(hinge) > STRAIGHT else otherwise


def _parts(skeleton: Skeleton, leg: Leg) -> Array:
    parts = np.zeros(len(skeleton), np.int8)
    parts[skeleton.subtree(leg.chain[0])] = UPPER
    if leg.knee is not None:
        parts[skeleton.subtree(leg.knee)] = LOWER
    if leg.foot not in (leg.chain[0], leg.knee):
        parts[skeleton.subtree(leg.foot)] = FOOT
    return parts


def _sole(body: Body, leg: Leg, foot: Foot | None) -> tuple[tuple[Array, Array], Array]:
    """The skinning table of the points from which a foot casts rays, and their middle at rest."""
    surface, skeleton = body.surface, body.surface.skeleton
    if foot is None:
        below = skeleton.rest_positions[leg.foot] * (1, 0, 1)
        point = local(skeleton, leg.foot, below, 1).astype(np.float32)
        return (np.array([[leg.foot, 1]], np.int64), point), below
    # Any edge of a step meets a sole at its furthest point in some level or downward direction.
    turns, dips = np.meshgrid(np.radians(np.arange(0, 360, 10)), np.radians([90, 75, 45, 20, 0]))
    ways = np.stack([np.cos(dips) * np.sin(turns), -np.sin(dips), np.cos(dips) * np.cos(turns)])
    extents = surface.rest[foot.sole] @ ways.reshape(3, -1)
    chosen = [int(extents[:, 0].argmax())]
    while len(chosen) < _MOST_PROBES:
        reached = extents[chosen].max(axis=0)
        if (extents.max(axis=0) - reached).max() < _OUTLINE:
            break
        left = extents.max(axis=0) - np.maximum(extents, reached)
        chosen.append(int((left**2).sum(axis=1).argmin()))
    probes = surface.subset(foot.sole[sorted(chosen)])
    return skinning_table(probes), probes.rest.mean(axis=0)
