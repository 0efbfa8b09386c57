"""Telling a skeleton's bones from its controls, and hanging loose parts where they belong."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.joint_names import label
from npckit.anatomy.symmetry import Mirror, find_twins
from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.rig import Helper, Rig
from npckit.core.sampling import keyed_poses
from npckit.core.skeleton import Pose, Skeleton
from npckit.core.surface import Surface

# Of the body's size: how far a loose part may be from the bone that it continues.
_MOST_GAP = 0.08
# Of the same: joints this close are at one place.
_ON_JOINT = 0.01
# Of the limb that it continues: the length of a loose foot or hand.
_LONGEST_END = 0.8
# Of the body's size: a joint that drifts less on a bone is fixed to it.
_FIXED = 1e-4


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
    """List the bones that have nothing but roots and controls above them, parents first."""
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
    """Find the last bone of some longer line, if `joint` begins where that ends."""
    rig, own = body.rig, body.rig.below(joint)
    others = np.setdiff1d(np.flatnonzero(rig.bones), own)
    if len(others) <= len(own):
        return None
    if not body.weighted.any():
        return _bare_shin(body, joint, others)
    others = others[body.weighted[others]]
    gaps = np.linalg.norm(body.places - body.places[joint], axis=1)
    # An end marker, or a heel that stays on the shin, may sit on the very ankle.
    for marker in np.flatnonzero((gaps < _ON_JOINT * body.extent) & np.isin(rig.parents, others)):
        shin = int(rig.parents[marker])
        if not rig.bones[marker] and (line := rig.below(shin)) == body.path(shin):
            if gaps[line].argmin() == len(line) - 1:
                return line[-1]
        elif rig.below(shin) == [shin, marker] and body.reach[joint] < body.reach[shin] / 2:
            return shin
    if not len(others):
        return None
    carrier = body.nearest_bone(body.places[joint], others)
    line = [j for j in rig.lineage(carrier) if body.weighted[j] and j not in rig.lineage(joint)]
    if rig.children[carrier] or not line or len(rig.below(line[0])) <= len(own):
        return None
    # A hand that hangs by the hip ends where a whole leg begins, but a foot is a limb's small end.
    limbs = [j for j in line[1:] if len(rig.children[rig.parents[j]]) > 1]
    if limbs and body.reach[joint] > _LONGEST_END * body.reach[limbs[-1]]:
        return None
    apart = np.linalg.norm(body.ends[carrier] - body.places[joint])
    return carrier if apart < min(gaps[carrier], 2 * _MOST_GAP * body.extent) else None


def _bare_shin(body: Body, foot: int, others: Array) -> int | None:
    """Find which of `others` ends at `foot`. With no end marker, a shin is as long as its thigh."""
    rig, labels = body.rig, body.labels
    if labels[foot].part != "foot" and body.skeleton.parents[foot] >= 0:
        return None
    last = [j for j in others.tolist() if not rig.children[j] and rig.parents[j] >= 0]
    apart = np.linalg.norm(body.ends - body.places[foot], axis=1)
    gaps = {
        j: abs(apart[j] - (0 if body.reach[j] else body.reach[rig.parents[j]]))
        for j in last
        # The two shins are about as far from either foot, but only one is above it.
        if labels[j].part not in ("foot", "toes") and labels[j].side == labels[foot].side
    }
    shin = min(gaps, key=gaps.__getitem__, default=None)
    return shin if shin is not None and gaps[shin] < _MOST_GAP * body.extent else None


def with_keyed_limbs(body: Body, mirror: Mirror, clips: Sequence[Clip]) -> Body:
    """Hang each limb that `clips` slide on its parent from the bone that they keep it fixed on."""
    skeleton, rig, clips = body.skeleton, body.rig, clips[:8]
    tops = [top for pair in find_twins(body, mirror) for top in pair]
    keys = (c for clip in clips for c in clip.channels if c.path == "translation")
    keyed = {j for c in keys if (j := skeleton.indices.get(c.target, -1)) in tops and c.varies}
    if not keyed:
        return body
    played = np.concatenate([skeleton.model_matrices(keyed_poses(skeleton, c, 8)) for c in clips])
    unposed = body.matrices @ affine.inverse(played)
    trunk = np.setdiff1d(rig.below(-1), [joint for top in tops for joint in rig.below(top)])
    carriers = {}
    for top in sorted(keyed):
        drift = np.ptp(affine.points(unposed, played[:, top, None, :3, 3]), axis=0).max(axis=1)
        fixed = drift < _FIXED * body.extent
        near = np.linalg.norm(body.places - body.places[top], axis=1) < body.reach[top]
        stubs = (j for j in tops if near[j] and rig.children[top] and not rig.children[j])
        collars = [j for j in stubs if mirror.side_of(body, j) * mirror.side_of(body, top) > 0]
        options = [j for j in collars if fixed[j]] or trunk[fixed[trunk]]
        if len(options) and not np.append(fixed, False)[rig.parents[top]]:
            carriers[top] = body.nearest_bone(body.places[top], np.array(options))
    return hung(body, carriers)


def with_limbs_attached(body: Body, mirror: Mirror) -> Body:
    """Hang from the trunk each limb whose parent is far from it, such as a root or the hips."""
    rig, (points, owners) = body.rig, body.cloud
    tops = [top for pair in find_twins(body, mirror) for top in pair]
    trunk = np.setdiff1d(rig.below(-1), [joint for top in tops for joint in rig.below(top)])
    trunk = trunk[body.weighted[trunk] | (not body.weighted.any())]
    tail = [joint for joint in trunk if body.labels[joint].part == "tail"]
    carriers: dict[int, int] = {}
    for joint in tops:
        place, parent = body.places[joint], rig.parents[joint]
        theirs = np.vstack([body.places[parent], points[owners == parent]])
        apart = np.linalg.norm(theirs - place, axis=1).min() if parent >= 0 else np.inf
        jointed = np.ptp(body.places[body.path(joint)], axis=0).any()
        slack = 0 if jointed else body.reach[joint]
        is_root = np.linalg.norm(body.places[parent]) < _ON_JOINT * body.extent
        if parent in trunk or not is_root:
            slack = max(slack, _MOST_GAP * body.extent + body.reach[joint] / 4)
        options = np.setdiff1d(trunk, [*rig.lineage(joint), *tail])
        if apart <= slack or not len(options):
            continue
        gaps, along = body.bone_gaps(place, options)
        carrier = int(options[gaps.argmin()])
        if gaps.min() > min(apart / 2, apart - slack):
            continue
        # Shoulders are level with the base of the neck, which is too slim to bear them.
        width = np.ptp(mirror.across(body.joint_vertices([carrier])))
        slim = width < abs(mirror.across(body.ends[joint]))
        if along[gaps.argmin()] < 0.25 and slim and rig.parents[carrier] in options:
            carrier = int(rig.parents[carrier])
        carriers[joint] = carrier
    # A single loose bone that reaches to the start of a longer limb is its collar.
    limbs = [joint for joint in carriers if rig.children[joint]]
    for stub in (joint for joint in carriers.keys() - limbs if limbs):
        skin = np.vstack([body.joint_vertices([stub]), body.ends[stub]])
        gaps = np.linalg.norm(skin[:, None] - body.places[limbs], axis=2).min(axis=0)
        limb = limbs[gaps.argmin()]
        if gaps.min() < body.reach[stub] < 0.7 * body.reach[limb]:
            carriers[limb] = stub
    return hung(body, carriers)


def with_all_attached(body: Body, pelvis: int) -> Body:
    """Hang whatever still lies beside `pelvis`, and not under it, from the nearest bone that is."""
    rig, chest = body.rig, (pelvis, *body.rig.spine)[-1]
    held, above = np.array(rig.below(pelvis)), [-1, *rig.lineage(pelvis)]
    loose = [j for j in rig.below(-1) if rig.parents[j] in above[:-1] and j not in above]
    carriers = {joint: body.nearest_bone(body.places[joint], held) for joint in loose}
    # Some rigs hang the front limbs from the hips, and key them to follow the chest.
    for limb in (*rig.arms, *rig.legs[: 2 * (len(rig.legs) == 4)]):
        if carriers.get(limb.top, rig.parents[limb.top]) == pelvis:
            carriers[limb.top] = chest
    return hung(body, carriers)
