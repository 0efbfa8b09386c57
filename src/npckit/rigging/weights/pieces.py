"""Hard pieces: islands that keep their shape, and the joint that carries each.

Lengths are fractions of the body's height.
"""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.rig import Rig
from npckit.rigging.weights.joints import joint_distances
from npckit.rigging.weights.ownership import MOSTLY
from npckit.rigging.weights.sources import Sources
from npckit.rigging.weights.ties import Ties, footprints
from npckit.rigging.weights.welded import WeldedMesh

# The part of a closed island's weight that one joint must have for it to be that joint's shell.
_ONE_JOINT = 0.75
# A segment holds fewer bones than this. A body is a machine, and all its segments are hard, if
# closed ones make up the second fraction of its area below the head.
_SEGMENT, _MACHINE = 2.5, 0.7
# A strap is at least this long, and lies mostly within the second distance of the skin.
_STRAP, _HUGGING = 0.13, 0.012
# The least area of a cape or a skirt. A person's whole skin has about 0.6.
_SHEET = 0.06
# A piece that is smaller than this keeps a blend of joints, unless one has the second fraction.
_STUD, _CLEAR_LEAD = 0.05, 0.6


def hard_islands(
    welded: WeldedMesh, sources: Sources, riders: Ties, weights: Array, rig: Rig
) -> Array:
    """Mark, bool [I], the islands that should not bend, given the `weights` [W, J] that would."""
    areas, means = np.bincount(welded.islands, welded.areas), welded.island_means(weights)
    (fullness, blocks), openness = _shapes(welded, areas), welded.openness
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
    soft = (straps | sheets) & ~(blocks & closed) & (largest < 0.95)
    hard |= ~sources.boned & ~soft
    return hard


def _shapes(welded: WeldedMesh, areas: Array) -> tuple[Array, Array]:
    """Measure how full each island [I] is, from 0 for a sheet to 1 for a ball, and mark the blocks.

    A block's triangles run from end to end, so that it has nowhere to bend.
    """
    labels = welded.islands[welded.triangles[:, 0]]
    corners = welded.points[welded.triangles] - welded.island_means(welded.points)[labels, None]
    volumes = np.bincount(labels, np.linalg.det(corners)) / 6
    spanning = welded.lengths.max(axis=1) > 0.8 * welded.sizes[labels]
    blocks = np.bincount(labels, spanning * welded.topology.areas) / welded.size**2 > 0.6 * areas
    return 6 * np.sqrt(np.pi) * volumes / areas**1.5, blocks


def carriers(
    welded: WeldedMesh, sources: Sources, riders: Ties, weights: Array, hard: Array, rig: Rig
) -> Array:
    """Choose one set of weights [I, J] for each island, from the `weights` [W, J] that bend it.

    That is the joint in the middle of those that pull it where it is held: the chest, for a pack
    that both shoulders pull. A piece on a `hard` one (bool [I]) goes with that.
    """
    means = footprints(welded, sources.boned, riders) @ weights
    costs = means @ joint_distances(rig) - 1e-3 * means
    costs[means < 0.1 * means.max(axis=1, keepdims=True)] = np.inf
    chosen: Array = np.eye(means.shape[1])[costs.argmin(axis=1)]
    # A button on a bending waist would leave it with any one joint, and is too small to look bent.
    studs = ~sources.boned & (welded.sizes < _STUD) & (np.sum(means * chosen, 1) < _CLEAR_LEAD)
    chosen[studs] = means[studs]
    lasts = np.cumsum(np.bincount(welded.islands)) - 1
    firmest = np.lexsort((riders.stiffness, welded.islands))[lasts]
    hosts = welded.islands[riders.corners[firmest, 0]]
    for island in np.flatnonzero(~sources.boned & hard[hosts]):
        chosen[island] = chosen[hosts[island]]
    return chosen
