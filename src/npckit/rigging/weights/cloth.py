"""Finding the cloth and hair that spring chains move, apart from the body beneath them."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.rig import Rig
from npckit.core.topology import components
from npckit.rigging.weights.bones import FAR, Bones
from npckit.rigging.weights.welded import WeldedMesh

# A patch is a chain's if it has this fraction of the length that the chain's main patch has.
_FOLLOWED = 0.5
# Of the body's height: how far from a cape its chain may run.
_BESIDE = 0.04


def rank_cloth(
    ranks: Array, welded: WeldedMesh, bones: Bones, plain: Array, held: Array, rig: Rig
) -> Array:
    """Keep spring chains to their cloth in `ranks` [W, B], in place. Returns the cloth, bool [W].

    That is the surface which a chain runs along, as far as it hangs clear of the body: the islands
    that have `held` [I, B] other bones. A separate cape is cloth throughout. A sheet has no inside,
    so there the `plain` distances [W, B] count.
    """
    firsts = [chain.joints[0] for chain in rig.of_kind("spring")]
    springs = np.isin(bones.joints, [joint for first in firsts for joint in rig.below(first)])
    if springs.all() or not springs.any():
        return np.zeros(len(ranks), dtype=bool)
    body, every = held @ ~springs > 0, np.arange(len(ranks))
    spring = np.where(springs, plain, np.inf).argmin(axis=1)
    bone = np.where(springs, np.inf, ranks).argmin(axis=1)
    limbs = [joint for limb in (*rig.legs, *rig.arms) for joint in rig.below(limb.joints[0])]
    loose = (plain[every, spring] < plain[every, bone]) | np.isin(bones.joints[bone], limbs)

    ways = bones.nearest(bone, welded.points) - welded.points
    clear = np.sum(ways * welded.normals, axis=1) > 0
    for rays, _, _, entering in welded.cast(welded.points, ways, welded.triangles_of(body)):
        clear[rays[entering]] = True
    loose = (loose & clear) | springs[ranks.argmin(axis=1)]
    # What lies before a chain's first joint is what it hangs from.
    along = np.sum((welded.points - bones.heads[spring]) * bones.spans[spring], axis=1)
    loose &= (along > 0) | ~np.isin(bones.joints[spring], firsts)

    edges = welded.topology.edges
    patches = components(edges[loose[edges].all(axis=1)], len(loose))
    cloth = np.zeros(len(ranks), dtype=bool)
    for first in firsts:
        samples = bones.samples[np.isin(bones.joints, rig.below(first))].reshape(-1, 3)
        if len(samples):
            apart = np.zeros_like(body) if rig.head in rig.lineage(first) else ~body
            cloth |= loose & np.isin(patches, _followed(welded, samples, patches, loose, apart))
    ranks[np.ix_(~cloth, springs)] *= FAR
    separate = (welded.island_means(cloth) > np.where(body, 0.5, 0))[welded.islands]
    ranks[np.ix_(separate, np.isin(bones.joints, limbs))] *= FAR
    ranks[cloth] = np.where(springs, plain[cloth], np.inf)
    return np.asarray(cloth | separate)


def _followed(
    welded: WeldedMesh, samples: Array, patches: Array, loose: Array, apart: Array
) -> Array:
    """Choose which of the `loose` ones of `patches` [W] a chain's `samples` [N, 3] run along.

    A cape's chain also brushes the back and the heels, which get fewer of them. The islands that
    are `apart` (bool [I]) from the body come first, if the chain keeps beside them.
    """
    gaps, corners, barycentric = welded.nearest(samples, welded.triangles_of(apart | ~apart.any()))
    if np.quantile(gaps, 0.75) > _BESIDE:
        _, corners, barycentric = welded.nearest(samples)
    votes = np.bincount(patches[corners].ravel(), (barycentric * loose[corners]).ravel())
    return np.flatnonzero(votes >= max(_FOLLOWED * votes.max(), 1e-6))
