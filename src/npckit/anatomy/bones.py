"""Telling a skeleton's bones from its controls, and hanging loose parts where they belong."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.joint_names import label
from npckit.core.arrays import Array
from npckit.core.rig import Helper, Rig
from npckit.core.skeleton import Pose, Skeleton
from npckit.core.surface import Surface

# Of the body's size: how far a loose part may be from the bone that it continues.
_MOST_GAP = 0.08
# Of the limb that it continues: the length of a loose foot or hand.
_LONGEST_END = 0.8


def draft(surface: Surface, pose: Pose, weighted: Array, *, stated: Array, left_out: Array) -> Body:
    """Make a body in `pose` with no chains yet. `stated` joints are bones; `left_out` are not.

    Its body space is model space. The masks are bool [J].
    """
    skeleton = surface.skeleton
    own = (weighted if weighted.any() else _bones_by_name(skeleton)) | stated
    others = np.flatnonzero(~skeleton.totals(own & ~left_out)).tolist()
    helpers = tuple(Helper(joint, "control") for joint in others)
    return Body(surface, Rig(skeleton, pose, helpers=helpers), pose)


def hung(body: Body, carriers: Mapping[int, int]) -> Body:
    """Hang each joint of `carriers` from its value there, unless that would close a loop."""
    old = rig = body.rig
    for joint, carrier in carriers.items():
        if joint not in rig.lineage(carrier) and rig.parents[joint] != carrier:
            rig = rig.with_helpers([Helper(joint, "detached", carrier)])
    if rig is old:
        return body
    # A control that carried only a foot is now no part of the body.
    bones = rig.bones.copy()
    for joint in reversed(rig.below(-1)):
        if old.children[joint] and not body.weighted[joint]:
            bones[joint] = any(bones[child] for child in rig.children[joint])
    emptied = np.flatnonzero(rig.bones & ~bones).tolist()
    return replace(body, rig=rig.with_helpers(Helper(joint, "control") for joint in emptied))


def _bones_by_name(skeleton: Skeleton) -> Array:
    labels = [label(name) for name in skeleton.names]
    bones = np.array([not (each.control or each.end) for each in labels])
    if not skeleton.helpers.all():
        bones &= ~skeleton.helpers
    return bones if bones.any() else ~bones


def rejoined(body: Body, stated: Mapping[int, int]) -> Body:
    """Hang each loose part from the bone that it continues, or is `stated` to."""
    carriers: dict[int, int] = {}
    for joint in _loose(body):
        if joint not in stated and carriers.keys().isdisjoint(body.rig.lineage(joint)):
            carrier = _continued(body, joint)
            if carrier is not None and carriers.keys().isdisjoint(body.rig.lineage(carrier)):
                carriers[joint] = carrier
    return hung(body, carriers | dict(stated))


def _loose(body: Body) -> list[int]:
    """The bones that have nothing but roots and controls above them, parents first."""
    parents, joints, skinned = body.rig.parents.tolist(), body.rig.below(-1), body.weighted.any()
    bare = {-1: True}
    for joint in joints:
        if skinned:
            idle = parents[joint] < 0 or not body.weighted[joint]
        else:
            idle = body.labels[joint].control or not body.labels[joint].part
        bare[joint] = bare[parents[joint]] and idle
    if skinned:
        return [joint for joint in joints if body.weighted[joint] and bare[parents[joint]]]
    return [joint for joint in joints if bare[parents[joint]] or parents[parents[joint]] < 0]


def _continued(body: Body, joint: int) -> int | None:
    """The last bone of some longer line, if `joint` begins where that ends."""
    skinned = body.weighted.any()
    if not skinned and body.labels[joint].part != "foot" and body.skeleton.parents[joint] >= 0:
        return None
    own = body.rig.below(joint)
    others = np.setdiff1d(np.flatnonzero(body.rig.bones), own)
    if len(others) <= len(own):
        return None
    place = body.places[joint]
    if not skinned:
        # With no surface and no end marker, a shin is taken to be as long as its thigh.
        last = [j for j in others if not body.rig.children[j] and body.rig.parents[j] >= 0]
        last = [j for j in last if body.labels[j].part not in ("foot", "toes")]
        gaps = np.array([np.linalg.norm(body.ends[j] - place) for j in last])
        thighs = [0 if body.reach[j] else body.reach[body.rig.parents[j]] for j in last]
        gaps = np.abs(gaps - thighs)
        # The two shins are about as far from either foot, but only one is above it.
        gaps += [body.extent * (body.labels[j].side != body.labels[joint].side) for j in last]
        return int(last[gaps.argmin()]) if last and gaps.min() < _MOST_GAP * body.extent else None
    others = others[body.weighted[others]]
    if not len(others):
        return None
    markers = np.flatnonzero(~body.rig.bones & np.isin(body.rig.parents, others))
    for marker in markers[
        np.linalg.norm(body.places[markers] - place, axis=1) < 0.01 * body.extent
    ]:
        if not body.rig.children[body.rig.parents[marker]]:
            return int(body.rig.parents[marker])
    carrier = body.nearest_bone(place, others)
    apart = np.linalg.norm([body.ends[carrier] - place, body.places[carrier] - place], axis=1)
    line = [
        j
        for j in body.rig.lineage(carrier)
        if body.weighted[j] and j not in body.rig.lineage(joint)
    ]
    if body.rig.children[carrier] or not line or len(body.rig.below(line[0])) <= len(own):
        return None
    # A hand that hangs by the hip ends where a whole leg begins, but a foot is a limb's small end.
    limbs = [j for j in line[1:] if len(body.rig.children[body.rig.parents[j]]) > 1]
    if limbs and body.reach[joint] > _LONGEST_END * body.reach[limbs[-1]]:
        return None
    return carrier if apart[0] < min(apart[1], 2 * _MOST_GAP * body.extent) else None
