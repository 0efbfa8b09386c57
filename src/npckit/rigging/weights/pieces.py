"""Hard pieces: islands that keep their shape, and the joint that carries each.

Lengths are fractions of the body's height.
"""

from itertools import pairwise

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.rig import Rig
from npckit.rigging.weights.bones import joint_positions
from npckit.rigging.weights.joints import joint_distances
from npckit.rigging.weights.ownership import MOSTLY
from npckit.rigging.weights.sources import Sources
from npckit.rigging.weights.ties import Ties, footprints
from npckit.rigging.weights.welded import WeldedMesh

# The part of a closed island's weight that one joint must have for it to be that joint's shell.
_ONE_JOINT = 0.75
# A box goes to a bone that it holds at least this fraction as much of as of any.
_HELD = 0.7
# A ball's least fullness, and the lead in weight that takes it from the next joint out.
_BALL, _OUTWARDS = 0.8, 0.15
# A limb would break at the end of a piece that runs on so far past one of its joints, or by the
# second fraction of its bone.
_OVERHANG, _OF_BONE = 0.04, 0.5
# A segment holds fewer bones than this. A body is a machine, and all its segments are hard, if
# closed ones make up the second fraction of its area below the head.
_SEGMENT, _MACHINE = 2.5, 0.7
# A strap is at least this long, and lies mostly within the second distance of the skin.
_STRAP, _HUGGING = 0.13, 0.012
# The least area of a cape or a skirt. A person's whole skin has about 0.6.
_SHEET = 0.06
# A piece that is smaller than this keeps a blend of joints, unless one has the second fraction.
_STUD, _CLEAR_LEAD = 0.05, 0.6
# A piece that is larger than this is no part of a finger.
_PROP = 0.25


def hard_islands(
    welded: WeldedMesh, sources: Sources, riders: Ties, weights: Array, rig: Rig
) -> Array:
    """Mark, bool [I], the islands that should not bend, given the `weights` [W, J] that would."""
    areas, means = np.bincount(welded.islands, welded.areas), welded.island_means(weights)
    fullness, blocks, openness = welded.fullness, welded.blocks, welded.openness
    closed, largest = openness < 1, means.max(axis=1)

    shells = ((sources.held >= MOSTLY).sum(axis=1) <= 1) & (largest > _ONE_JOINT)
    hard: Array = sources.boned & closed & (shells | blocks)
    if rig.head is not None:
        # A helmet is open below, like the clothes that bend.
        hard |= sources.boned & shells & (means[:, rig.head] > 0.9)
    segments = sources.boned & (blocks | ((fullness > 0.3) & (sources.held.sum(axis=1) < _SEGMENT)))
    body = sources.boned & (means.argmax(axis=1) != rig.head)
    if areas[segments & closed & body].sum() > _MACHINE * areas[body].sum():
        hard |= segments
    hard &= (welded.island_means(sources.cloth) == 0) | blocks

    carried = carriers(welded, sources, riders, weights, hard, rig)
    hard &= ~_overhanging(welded, carried.argmax(axis=1), weights, rig)
    for leg in rig.legs:
        # A leg of one box must bend after all if the skeleton gives it a foot to stand on.
        foot = rig.below(leg.foot)
        soles = np.bincount(welded.islands, weights[:, foot].sum(axis=1) > 0.5) > 0
        if hard[soles & sources.boned].all() and not carried[soles][:, foot].any():
            hard &= ~soles

    # A large sheet is a cape or a skirt, but on an arm it is a shield.
    arms = [joint for arm in rig.arms for joint in rig.below(arm.shoulder)]
    sheets = ((openness > 2) | (fullness < 0.15)) & (areas > _SHEET)
    sheets &= means[:, arms].sum(axis=1) < 0.5
    straps = (welded.sizes > _STRAP) & (welded.island_means(riders.gaps < _HUGGING) > 0.5)
    # A large eyeball that is sunk in a face hugs it too.
    solid = closed & (blocks | (fullness > _BALL))
    soft = (straps | sheets) & ~solid & (largest < 0.95)
    hard |= ~sources.boned & ~soft
    return hard


def _overhanging(welded: WeldedMesh, carried: Array, weights: Array, rig: Rig) -> Array:
    """Mark, bool [I], islands that run on along a limb, past the bone they are `carried` by [I]."""
    places, owners = joint_positions(rig.skeleton, welded), weights.argmax(axis=1)
    # The rounded end of a piece is its hinge, and stands out by its radius.
    radii = (2 * welded.volumes / np.bincount(welded.islands, welded.areas))[welded.islands]
    its, beyond = carried[welded.islands], np.zeros(len(owners), dtype=bool)
    for chain in (*rig.legs, *rig.arms, *rig.of_kind("finger")):
        line = rig.lineage(chain.joints[-1]) if chain.kind == "finger" else list(chain.joints)
        for joint, after in pairwise(chain.joints):
            others = (its == joint) & (owners != joint) & np.isin(owners, line)
            span = places[after] - places[joint]
            along = (welded.points[others] - places[joint]) @ unit(span)
            length = np.linalg.norm(span)
            past = np.maximum(-along, along - length) - radii[others]
            beyond[others] = past > min(_OVERHANG, _OF_BONE * length)
    return np.bincount(welded.islands, beyond) > 0


def carriers(
    welded: WeldedMesh, sources: Sources, riders: Ties, weights: Array, hard: Array, rig: Rig
) -> Array:
    """Choose one set of weights [I, J] for each island, from the `weights` [W, J] that bend it.

    That is the joint in the middle of those that pull it where it is held: the chest, for a pack
    that both shoulders pull. A piece on a `hard` one (bool [I]) goes with that.
    """
    means = footprints(welded, sources.boned, riders) @ weights
    costs = means @ joint_distances(rig) - 1e-3 * means
    # A ball round a joint, which both bones pull alike, is the end of the limb that turns there.
    depths = np.array([len(rig.lineage(joint)) for joint in range(len(rig.skeleton))])
    costs[sources.boned & ~welded.blocks & (welded.fullness > _BALL)] -= _OUTWARDS * depths
    allowed = means >= 0.1 * means.max(axis=1, keepdims=True)
    # The corners of a trunk's box may all be nearest to legs. The bones inside it say whose it is.
    most = sources.held.max(axis=1)
    boxes = welded.blocks & (most >= MOSTLY)
    inside = (sources.held >= _HELD * most[:, None]) | ((sources.held > 0) & (means > _ONE_JOINT))
    allowed[boxes] = inside[boxes]
    costs[~allowed] = np.inf
    chosen: Array = np.eye(means.shape[1])[costs.argmin(axis=1)]
    # A button on a bending waist would leave it with any one joint, and is too small to look bent.
    studs = ~sources.boned & (welded.sizes < _STUD) & (np.sum(means * chosen, 1) < _CLEAR_LEAD)
    chosen[studs] = means[studs]
    for arm in rig.arms:
        # What is far larger than a finger is held in the hand, and does not curl with one.
        # A finger of one joint may be an artist's joint for that prop.
        fingers = [
            joint for chain in rig.fingers(arm) if len(chain.joints) > 1 for joint in chain.joints
        ]
        props = (welded.sizes > _PROP) & (chosen[:, fingers].sum(axis=1) == 1)
        chosen[props] = np.arange(len(rig.skeleton)) == arm.joints[-1]
    lasts = np.cumsum(np.bincount(welded.islands)) - 1
    firmest = np.lexsort((riders.stiffness, welded.islands))[lasts]
    hosts = welded.islands[riders.corners[firmest, 0]]
    for island in np.flatnonzero(~sources.boned & hard[hosts]):
        chosen[island] = chosen[hosts[island]]
    if rig.head is not None:
        # A snout lies on the jaw of a shut mouth, but is not rooted in it, as a tusk is.
        jaws = [joint for jaw in rig.of_kind("jaw") for joint in rig.below(jaw.joints[0])]
        below = sources.joints[:, jaws].sum(axis=1) > 0
        rooted = welded.island_means(below & (riders.gaps == 0)) > 0
        snouts = ~sources.boned & ~rooted & (welded.island_means(below) < 0.5)
        snouts &= (welded.sizes > _STUD) & chosen[:, jaws].any(axis=1)
        chosen[snouts] = np.arange(len(rig.skeleton)) == rig.head
    return chosen
