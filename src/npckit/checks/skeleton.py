"""The `skeleton` gate: joints lie in the body, and each limb of the body has a chain.

It reads only the skin and the bones, so it owes nothing to how the skeleton was fitted.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.solid import Solid
from npckit.checks.limits import Limits
from npckit.checks.results import Gate
from npckit.core.arrays import Array
from npckit.core.rig import Limb

# A bone's flesh reaches this many times as far as the largest ball that fits there: into the
# corners of a box, or round a belly.
_FLESH = 1.5
# A joint in the air weighs as much as a bare limb this many times as long.
_STRAY = 2.0
# What grows from a head or a tail is seldom a limb: ears, horns, hair and flukes count for this
# much of their length. What lies on the centre line may be a tail, but also a crest or a pack.
_AT_AN_END, _ON_CENTRE_LINE = 0.2, 0.4
# Of the body's size: the broadest tail or antenna. Of its height: the highest foot in a stride.
_ROD, _LIFTED = 0.15, 0.2
# Of a limb's first bone. Whatever grows further out is that limb's: a membrane, a shield, a sword.
_SOCKET = 0.4
# The parts that are looked at, from the longest down.
_MOST_PARTS = 12


@dataclass(frozen=True)
class _Fault:
    length: float
    joint: int
    place: Array
    message: str


def skeleton_gate(solid: Solid, limits: Limits, *, strict: bool, fitted: bool) -> Gate:
    """Judge the worst of a stray joint and a part with no chain, as a fraction of the body."""
    body = solid.body
    faults = (_stray_joint(solid, fitted=fitted), *_bare_parts(solid))
    worst = max(faults, key=lambda fault: fault.length)
    return limits.judge(
        "skeleton",
        None,
        worst.length / solid.size,
        worst.message,
        strict=strict,
        where=body.skeleton.names[worst.joint],
        position=tuple((worst.place @ body.rig.frame[:3, :3]).tolist()),
    )


def _stray_joint(solid: Solid, *, fitted: bool) -> _Fault:
    """Find the joint of a chain that is furthest outside the body."""
    body, rig = solid.body, solid.body.rig
    moving = body.skeleton.totals(body.weighted) > 0
    # An artist may pivot the whole body on the ground, and a tip that moves nothing does no harm.
    # But a fitted joint that moves nothing has missed its part.
    joints = [j for c in rig.chains for j in c.joints if (moving[j] or fitted) and j != rig.pelvis]
    skin, gaps = solid.places[solid.depths == 0], {body.pelvis: 0.0}
    for joint in np.array(joints, int)[solid.at(body.places[joints]) < 0].tolist():
        gaps[joint] = float(np.linalg.norm(skin - body.places[joint], axis=1).min())
    joint = max(gaps, key=gaps.__getitem__)
    message = (
        f'"{body.skeleton.names[joint]}" lies {gaps[joint]:.3g} m outside the body: '
        "move that joint, or its marker, inside"
    )
    return _Fault(_STRAY * gaps[joint], joint, body.places[joint], message)


def _bare_parts(solid: Solid) -> Iterator[_Fault]:
    """Find what sticks out from the flesh of every bone, and has the make of a limb."""
    body, rig = solid.body, solid.body.rig
    joints, fractions = _bones_in(solid)
    from_bone, nearest = solid.spread(np.where(joints < 0, np.inf, 0))
    radii = _FLESH * (solid.depths + solid.pitch / 2)
    reach, cores = solid.spread(np.where(from_bone <= radii, -radii, np.inf))
    joints, fractions = joints[nearest[cores]], fractions[nearest[cores]]

    limbs = [chain for chain in rig.chains if isinstance(chain, Limb)]
    tops = [limb.joints[0] for limb in limbs]
    dangling = [chain.joints[0] for chain in rig.of_kind("spring", "tentacle")]
    served = landmarks.subtree(rig, *tops, *dangling)[joints]
    served &= ~(np.isin(joints, tops) & (fractions < _SOCKET))
    # A cloak, or a limb of one bone, has a joint all to itself, wherever the bone may point.
    alone = np.array([not below for below in rig.children[:-1]])
    alone &= ~landmarks.subtree(rig, *tops, *rig.tail[:1])[rig.parents] | (rig.parents < 0)
    alone[[body.pelvis, *rig.spine, *rig.neck, rig.head or body.pelvis]] = False
    served |= alone[solid.owners]
    ends = [
        j for j in (*rig.neck[-1:], rig.head, *rig.tail[1:]) if j is not None and j != rig.pelvis
    ]
    lengths = reach * np.where(landmarks.subtree(rig, *ends)[joints], _AT_AN_END, 1)
    left, longest = np.isfinite(reach) & (reach > 0) & ~served, 0.0
    for _ in range(_MOST_PARTS):
        tip = int(np.where(left, lengths, 0).argmax())
        if not left[tip] or lengths[tip] <= longest:
            return
        part = solid.piece(np.isfinite(reach) & (reach > reach[tip] / 2), tip)
        # The hem of a cape or the edge of a membrane is broader than it is long.
        slimness = min(1, reach[tip] / (np.ptp(solid.places[part], axis=0).max() + solid.pitch))
        likeness = _limb_likeness(solid, part, solid.places[cores[tip]]) * slimness**2
        length = float(lengths[tip] * likeness)
        message = (
            f'a part as long as a limb grows from "{body.skeleton.names[joints[tip]]}", and has no '
            "joints: try another `profile`, or move a limb's markers into it"
        )
        yield _Fault(length, int(joints[tip]), solid.places[tip], message)
        longest = max(longest, length)
        left &= ~solid.piece(left & (reach > reach[tip] / 4), tip)


def _bones_in(solid: Solid) -> tuple[Array, Array]:
    """Find the joint [N] whose bone runs through each voxel, or -1, and how far along it [N]."""
    body, rig = solid.body, solid.body.rig
    moving = np.append(body.skeleton.totals(body.weighted) > 0, False)
    ends = np.flatnonzero(moving[rig.parents] & (rig.parents != rig.root))
    ends = ends[rig.bones[ends] | np.isin(ends, [h.joint for h in rig.helpers if h.kind == "end"])]
    # A last bone ends at the tip of its skin.
    lasts = [c.joints[-1] for c in rig.chains if c.kind not in ("spine", "neck")]
    lasts += [j for j in np.flatnonzero(body.weighted).tolist() if not rig.children[j]]
    starts = np.concatenate([rig.parents[ends], lasts, [body.pelvis]]).astype(int)
    tips = np.concatenate([body.places[ends], body.ends[lasts], body.places[[body.pelvis]]])
    along = np.linspace(0, 1, 64)
    points = body.places[starts, None] + along[:, None] * (tips - body.places[starts])[:, None]
    voxels = solid.at(points)
    bones, steps = np.nonzero(voxels >= 0)
    joints, fractions = np.full(len(solid.cells), -1), np.zeros(len(solid.cells))
    joints[voxels[bones, steps]], fractions[voxels[bones, steps]] = starts[bones], along[steps]
    return joints, fractions


def _limb_likeness(solid: Solid, part: Array, base: Array) -> float:
    """Weigh, from 0 to 1, the outer half `part` [N] of what grows from the place `base` [3]."""
    points, middle = solid.places[part], solid.body.places[solid.body.pelvis, 0]
    low, high = points.min(axis=0) - solid.pitch, points.max(axis=0) + solid.pitch
    broad = (high - low > _ROD * solid.size).tolist()
    x, y, z = points.mean(axis=0) - base
    if y > 1.5 * np.hypot(x, z) and not (broad[0] or broad[2]):
        return 0  # an antenna, a spike or a hilt
    if low[0] < middle < high[0]:
        return 0 if broad[0] else _ON_CENTRE_LINE  # a cape or a shell is broad
    # A limb has a twin or, in a stride, is near the ground. A scabbard or a quiver is neither.
    mirrored = points * [-1, 1, 1] + [2 * middle, 0, 0]
    near = solid.at(mirrored[:, None] + solid.pitch * np.vstack([np.eye(3), -np.eye(3)])) >= 0
    stands = low[1] < solid.places[:, 1].min() + _LIFTED * solid.body.height
    return float(stands or near.any(axis=1).mean() > 0.5)
