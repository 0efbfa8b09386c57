"""Sharing a head between its skull, jaw and neck, which the nearest bone does badly."""

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.rig import Rig
from npckit.rigging.weights.bones import Bones
from npckit.rigging.weights.welded import WeldedMesh

# Skin that juts out from the top of a neck by this many of its radii is the face.
_CHIN = 1.3


def rank_skull(ranks: Array, welded: WeldedMesh, bones: Bones, held: Array, rig: Rig) -> None:
    """Give the skull its face in `ranks` [W, B], how far each bone counts as being, in place.

    `held` [I, B] is the fraction of each bone in each island.
    """
    if not (skull := bones.joints == rig.head).any():
        return
    if len(rig.legs) == 2:
        for neck in np.flatnonzero(np.isin(bones.joints, rig.neck[-1:])).tolist():
            _give(ranks, _chin(welded, bones, neck, held) & (ranks.argmin(axis=1) == neck), skull)
    for chain in rig.of_kind("jaw"):
        own = np.flatnonzero(np.isin(bones.joints, chain.joints))
        if len(own):
            own = own[np.argsort(bones.joints[own])]
            above = _above_mouth(welded, bones.heads[own[0]], bones.tails[own[-1]], rig)
            jaw = np.isin(bones.joints, rig.below(chain.joints[0]))
            _give(ranks, above & jaw[ranks.argmin(axis=1)], skull)


def _give(ranks: Array, vertices: Array, bones: Array) -> None:
    """Rank `bones` (bool [B]) first for `vertices` (bool [W]), in their own order."""
    theirs = ranks[np.ix_(vertices, bones)]
    scale = ranks[vertices].min(axis=1) / theirs.min(axis=1) / 2
    ranks[np.ix_(vertices, bones)] = theirs * scale[:, None]


def _chin(welded: WeldedMesh, bones: Bones, neck: int, held: Array) -> Array:
    """Mark, bool [W], what juts out beside the upper half of the bone of an upright `neck`."""
    islands = np.flatnonzero(held[:, neck] > 0.3)
    radius = min((bones.radii(neck, welded, each).min() for each in islands), default=np.inf)
    distances = np.linalg.norm(welded.points - bones.nearest(neck, welded.points), axis=1)
    upper = (welded.points - bones.samples[neck].mean(axis=0)) @ bones.spans[neck] > 0
    chin: Array = upper & (distances > _CHIN * radius)
    return chin


def _above_mouth(welded: WeldedMesh, hinge: Array, tip: Array, rig: Rig) -> Array:
    """Mark, bool [W], what lies above the plane from a jaw's `hinge` to between the lips.

    The mouth is the first gap above the jaw's bone, which ends at `tip`.
    """
    up = np.cross(tip - hinge, np.cross(rig.up, rig.front))
    starts = hinge + np.linspace(0.9, 0.5, 5)[:, None] * (tip - hinge)
    floors, roofs = np.full((2, len(starts)), np.inf)
    for rays, gone, _, entering in welded.cast(starts, np.tile(up, (len(starts), 1))):
        left, met = ~entering & np.isinf(roofs[rays]), entering & np.isfinite(floors[rays])
        floors[rays[left]] = gone[left]
        roofs[rays[met]] = np.minimum(roofs[rays[met]], gone[met])
    if (gaping := np.isfinite(roofs)).any():
        first = gaping.argmax()
        lips = starts[first] + up * (floors[first] + roofs[first]) / 2
    else:
        # A mouth that is shut lies as far above the bone as the chin lies below it.
        lips = starts[0] + unit(up) * welded.nearest(starts[:1])[0]
    along = unit(lips - hinge)
    above: Array = (welded.points - hinge) @ (up - along * (up @ along)) > 0
    return above
