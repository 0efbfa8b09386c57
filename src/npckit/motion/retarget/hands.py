"""Palms face, and thumbs and fingers aim, as the source's do, however either hand was bound."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.palms import phalanges, wrist_of
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.rig import Arm, Chain
from npckit.motion.retarget.bone_map import JointLink, along, direct
from npckit.motion.retarget.poses import aimed

# Radians. No limb is bound rolled this far, so a measure that says so is misread.
MOST_ROLL = 2.0
# Of the way to a finger's furthest vertex: where its tip begins.
_TIP = 0.8


def palm_fit(source: Body, theirs: Arm, target: Body, ours: Arm, forearm: Array) -> Array:
    """Find the turn [4] that lays the target's palm as the source's lies, in the neutral poses.

    A hand with too few knuckles to show its palm is taken to lie as its `forearm` [4] does.
    """
    other, own = _palm(source, theirs), _palm(target, ours)
    if min(np.linalg.det(other), np.linalg.det(own)) <= 0:
        return forearm
    fit = quat.from_matrix(other.T @ own)
    return fit if quat.distance(fit, forearm) < MOST_ROLL else forearm


def finger_links(
    source: Body, theirs: Arm, target: Body, ours: Arm, palm: JointLink, twins: Mapping[int, int]
) -> list[JointLink]:
    """Link the fingers of two arms, with fits that aim each bone along the source's."""
    links = []
    for other, own in _finger_pairs(source.rig.fingers(theirs), target.rig.fingers(ours)):
        lines = phalanges(target, ours, own), phalanges(source, theirs, other)
        if own.joints[0] in twins:
            plain = direct(own.joints, [twins.get(joint) for joint in own.joints])
        elif len(lines[0]) == len(lines[1]):
            plain = direct(*lines)
        else:
            plain = list(along(source, palm.second, lines[1], target, lines[0]))
        fit = palm.fit
        for link in plain:
            first, second = _direction(source, link.first), _direction(source, link.second)
            if link.first == palm.second:
                first = unit(source.places[link.second] - wrist_of(source, theirs))
            way = first + link.fraction * (second - first)
            # Each bone starts from the fit of the last, so that a bound fist uncurls in its plane.
            fit = aimed(fit, _direction(target, link.joint), way)
            links.append(replace(link, fit=fit))
    return links


def _direction(body: Body, joint: int) -> Array:
    """Find the unit direction [3] of a finger's bone. With no end marker, its skin shows it."""
    if body.skeleton.children[joint]:
        return unit(body.ends[joint] - body.places[joint])
    skin = body.joint_vertices([joint]) - body.places[joint]
    lengths = np.linalg.norm(skin, axis=1)
    return unit(skin[lengths >= _TIP * lengths.max()].mean(axis=0))


def _finger_pairs(
    theirs: tuple[Chain, ...], ours: tuple[Chain, ...]
) -> Iterator[tuple[Chain, Chain]]:
    """Pair the thumbs and spread the other fingers evenly, so that a mitten drives them all."""
    yield from ((a, b) for a in theirs for b in ours if a.order == b.order == 0)
    others, own = ([finger for finger in hand if finger.order] for hand in (theirs, ours))
    picks = np.linspace(0, len(others) - 1, len(own)).round().astype(int)
    yield from ((others[pick], finger) for pick, finger in zip(picks, own, strict=True) if others)


def _palm(body: Body, arm: Arm) -> Array:
    """Return the axes [3, 3] of a palm as rows: to the knuckles, along them, and out of it."""
    fingers = [finger for finger in body.rig.fingers(arm) if finger.order]
    if not fingers:
        return np.zeros((3, 3))
    knuckles = body.places[[phalanges(body, arm, finger)[0] for finger in fingers]]
    ahead = unit(knuckles.mean(axis=0) - wrist_of(body, arm))
    normal = unit(np.cross(ahead, knuckles[0] - knuckles[-1]))
    return np.array([ahead, np.cross(normal, ahead), normal])
