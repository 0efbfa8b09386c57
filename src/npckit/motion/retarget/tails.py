"""Hanging a tail its own way, and keeping it out of the ground."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.motion.retarget.bone_map import JointLink
from npckit.motion.retarget.poses import AHEAD, UP, BodyMotion, aimed, radius_of

# A tail that is within the first angle of level was modelled straight out, and beyond the second
# as it is carried.
_STRAIGHT = np.radians([15, 35])
# A tail that is up to the first times as stout as the source's droops as that does; from the
# second on, it holds itself up.
_STOUT = (1.4, 2.5)
# Of the height: how far off the ground a tail is carried.
_CLEAR = 0.01


def fitted_tail(
    theirs: BodyMotion, ours: BodyMotion, links: Sequence[JointLink]
) -> list[JointLink]:
    """Fit `links` so that the target's tail hangs its own way when the source's does.

    The motions are one frame of each body at ease. Tails are often bound straight out, so that a
    droop which is keyed would add to a modelled one. Such a tail with no Idle takes the source's.
    """
    source, target = theirs.body, ours.body
    droops = 0.0
    if ours.played is None and source.rig.tail and target.rig.tail:
        (_, other), (slope, own) = _build(source), _build(target)
        droops = np.interp(slope, _STRAIGHT, (1, 0)) * np.interp(own / other, _STOUT, (1, 0))

    def fitted(link: JointLink) -> JointLink:
        # Either body may stand turned, or leaning.
        hang = quat.multiply(theirs.turns[:, source.pelvis], ours.bend(link.joint, target.pelvis))
        fit = quat.multiply(quat.inverse(link.turn(theirs)), hang)[0]
        return replace(link, fit=quat.slerp(fit, quat.IDENTITY, droops))

    return [fitted(link) if link.joint in target.rig.tail else link for link in links]


def _build(body: Body) -> tuple[float, float]:
    """Measure a tail's slope in radians, up or down, and its girth over the body's height."""
    tail = body.rig.tail
    start, end = body.places[tail[0]], body.ends[tail[-1]]
    girth = max(radius_of(body, [j], body.places[j], body.ends[j]) for j in tail)
    return float(np.arcsin(abs(unit(end - start)[1]))), girth / (body.height or 1) + 1e-9


def lifted_tail(motion: BodyMotion, ground: float, *, lies: bool) -> dict[int, Array]:
    """Bend the tail in `motion` up where it meets the `ground`. Returns turns [F, 4] by joint.

    Unless the body `lies` or sits, the tail is carried clear, where it cannot drag.
    """
    body, tail, turns = motion.body, motion.body.rig.tail, {}
    place = motion.places[:, tail[0] if tail else 0]
    for joint in tail:
        start, end = body.places[joint], body.ends[joint]
        skin = np.linalg.norm(
            np.cross(body.joint_vertices([joint]) - start, unit(end - start)), axis=1
        )
        # One that was modelled lying on the ground may lie as low.
        low = min(np.median(skin), max(end[1] - body.floor, 0))
        level = ground + (low if lies else skin.max() + _CLEAR * body.height)
        way, length = quat.rotate(motion.turns[:, joint], end - start), np.linalg.norm(end - start)
        rise = np.clip(level - place[:, 1], way[:, 1], length)[:, None]
        # A bone that points straight down goes backwards, as if dragged.
        back = quat.rotate(motion.turns[:, body.pelvis], -AHEAD) * (rise - way[:, 1:2])
        way = (
            unit((way + back) * (1 - UP)) * np.sqrt(np.maximum(length**2 - rise**2, 0)) + UP * rise
        )
        turns[joint], place = aimed(motion.turns[:, joint], end - start, way), place + way
    return turns
