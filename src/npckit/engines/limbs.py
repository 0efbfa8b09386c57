"""A body's legs, arms and neck, as the JSON data on which the engines' IK works.

A joint is an index into the skeleton, and -1 is the model itself. A vector is in the space of the
joint that is named with it. docs/engine-ik.md has the method.
"""

from typing import Any

import numpy as np

from npckit.anatomy.body import Body
from npckit.core.arrays import Array
from npckit.runtime.ik.aiming import ArmIK, LookAtIK, aimers_of
from npckit.runtime.ik.legs import LegTables

Json = dict[str, Any]

# Significant digits. A joint's space may be of any scale, so decimal places would not do.
_DIGITS = 6
# Of the way from hip to sole. A spider's hips are so low that their height measures nothing.
_SPRAWLED = 0.6


def limbs_of(body: Body) -> Json:
    """Describe the `legs` with their trunk, the `arms`, and the `head`, which may be None."""
    aimers = aimers_of(body)
    heads = [_head(each) for each in aimers if isinstance(each, LookAtIK)]
    return {
        **(_stance(body) if body.rig.legs else {"legs": [], "size": float(body.height)}),
        "arms": [_arm(each) for each in aimers if isinstance(each, ArmIK)],
        "head": heads[0] if heads else None,
    }


def _stance(body: Body) -> Json:
    """Lay out the legs. `size` is the hips' height, and `trunk` has the joints that carry the rest.

    A leg's `end` is in its `foot`'s space and its `pole`, the way that its knee juts, in its
    `hip`'s. It has an `ankle` if the foot turns by itself, and is `soft` if the shin moves some of
    the sole. The other keys are those of `records.LEG`.
    """
    tables = LegTables.of(body)
    (rows, links, points), (_, trunk, marks, front) = tables.rig, tables.limbs
    points, legs = points.reshape(-1, 4), []
    for leg, row, (end, pole) in zip(body.rig.legs, rows, marks.reshape(-1, 2, 4), strict=True):
        few, whole = slice(row["outline"], row["sole"]), slice(row["sole"], row["last"])
        rigid = leg.has_ankle and body.skeleton.subtree(leg.foot)[links[whole, 0]].all()
        legs.append(
            {
                **{key: int(row[key]) for key in ("hip", "knee", "foot", "team")},
                **{key: float(row[key]) for key in ("margin", "pitch", "roll")},
                "end": _numbers(end[:3]),
                "pole": _numbers(pole[:3]),
                "ankle": leg.has_ankle,
                "soft": not rigid,
                "outline": _skin(links[few], points[few]),
                "sole": _skin(links[whole], points[whole]),
            }
        )
    tops = trunk[~np.isin(np.take(body.skeleton.parents, trunk), trunk)]
    middles = np.array([foot.middle for foot in body.feet])
    spans = np.linalg.norm(body.places[rows["hip"]] - middles, axis=1)
    size = max(tables.size, _SPRAWLED * float(spans.mean()))
    return {"legs": legs, "size": size, "front": _numbers(front[:3]), "trunk": tops.tolist()}


def _skin(links: Array, points: Array) -> Json:
    """Regroup a `skinning_table` by joint. Each pulls its vertices by x, y, z and a weight."""
    vertices = np.cumsum(links[:, 1]) - links[:, 1]
    pulls = np.column_stack([points[:, :3] / points[:, 3:], points[:, 3]])
    shares = {joint: links[:, 0] == joint for joint in np.unique(links[:, 0]).tolist()}
    return {
        "count": int(links[:, 1].sum()),
        "joints": [
            {"joint": joint, "vertices": vertices[own].tolist(), "pulls": _numbers(pulls[own])}
            for joint, own in shares.items()
        ],
    }


def _arm(arm: ArmIK) -> Json:
    shoulder, elbow = arm.joints
    ends = {"tip": int(arm.tip), "end": _numbers(arm.end[:3]), "pole": _numbers(arm.bend[:3])}
    return {"name": arm.name, "shoulder": int(shoulder), "elbow": int(elbow), **ends, **_frame(arm)}


def _head(head: LookAtIK) -> Json:
    return {"joints": list(map(int, head.joints)), "gaze": _numbers(head.gaze[:3]), **_frame(head)}


def _frame(aimer: ArmIK | LookAtIK) -> Json:
    _, up, forward = aimer.frame.axes
    return {"base": aimer.frame.joint, "up": _numbers(up), "forward": _numbers(forward)}


def _numbers(values: Array) -> list[float]:
    return [float(f"{value:.{_DIGITS}g}") for value in np.ravel(values)]
