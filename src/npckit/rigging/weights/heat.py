"""Bone heat: each bone warms the skin that is nearest to it, and the warmth spreads.

After Baran and Popović, "Automatic Rigging and Animation of 3D Characters" (2007), with rules for
bodies that are made of many islands. Lengths are fractions of the body's height. The constants were
chosen with benchmarks/weights.py.
"""

from typing import Any

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.rigging.weights.bones import SAME_PLACE, Bones
from npckit.rigging.weights.welded import WeldedMesh

# More heat narrows the blend at a joint. Artists' blends are four times as hot as the paper's.
_HEAT = 4.0
# What is left of the heat where skin should only follow its neighbours. Not 0, so that there is
# always a solution.
_COLD = 1e-4
# How much further away a bone counts when it belongs to another island.
_FOREIGN = 100.0
# A bone that stops within this distance of another's start has been relieved by that one.
_RELAY = 0.05
# The distance over which a tie between islands fades.
_TIE = 0.02


def bone_heat(welded: WeldedMesh, bones: Bones) -> Array:
    """Solve the heat equilibrium for each bone's weight in each welded vertex, [W, B]."""
    from scipy import sparse
    from scipy.sparse.linalg import splu

    held = bones.held(welded)
    distances = np.column_stack([_distances(welded, bones, bone) for bone in range(held.shape[1])])
    ranks = distances * np.where(_foreign_bones(welded, held), _FOREIGN, 1)[welded.islands]
    for bone in _relieved_bones(bones):
        way = unit(bones.tails[bone] - bones.heads[bone])
        ranks[:, bone] *= 1 + 0.5 * np.maximum(0, unit(welded.points - bones.tails[bone]) @ way)

    nearest = ranks.argmin(axis=1)
    boned = _islands_with_bones(welded, held, nearest)
    heat = _HEAT * welded.areas / np.maximum(distances[np.arange(len(ranks)), nearest], 1e-4) ** 2
    occluded = welded.occluded(bones.nearest(nearest, welded.points), walls=boned)
    heat[occluded | ~boned[welded.islands]] *= _COLD
    # Bones that share a joint are equally near to the skin outside their bend.
    sources = ranks <= ranks.min(axis=1, keepdims=True) * 1.0001
    given = sources * (heat / sources.sum(axis=1))[:, None]
    system = welded.laplacian + _island_springs(welded, boned) + sparse.diags_array(heat)
    weights: Array = splu(sparse.csc_array(system)).solve(given)
    return weights


def _distances(welded: WeldedMesh, bones: Bones, bone: int) -> Array:
    """Measure distances [W] to `bone`, lengthened where the skin faces the bone and not away."""
    ways = welded.points - bones.nearest(bone, welded.points)
    cosines = np.sum(unit(ways) * welded.normals, axis=1)
    distances: Array = np.linalg.norm(ways, axis=1) / (0.5 * (cosines + 1.001))
    return distances


def _foreign_bones(welded: WeldedMesh, held: Array) -> Array:
    """Mark, bool [I, B], bones that belong to a smaller island, such as an arm set into a trunk."""
    volumes = np.prod(welded.boxes[:, 1] - welded.boxes[:, 0], axis=1)
    foreign = np.zeros(held.shape, dtype=bool)
    for island in np.flatnonzero(held.any(axis=1)):
        smaller = held[volumes < 0.5 * volumes[island]]
        claimed = np.any((smaller >= 0.6) & (smaller >= held[island]), axis=0)
        # A skull keeps the bone that it holds most of, though that runs on into a snout.
        claimed &= (held[island] < max(held[island].max(), 0.6)) | (held[island] == 1)
        if held[island, ~claimed].any():
            foreign[island] = claimed
    return foreign


def _islands_with_bones(welded: WeldedMesh, held: Array, nearest: Array) -> Array:
    """Mark, bool [I], islands that hold a bone, or are the skin of one that no island holds.

    The latter are flat wings, and panels that close a body only together.
    """
    homeless = held.max(axis=0) == 0
    theirs = np.bincount(welded.islands, welded.areas * homeless[nearest])
    boned: Array = (held.max(axis=1) > 0) | (
        theirs > 0.25 * np.bincount(welded.islands, welded.areas)
    )
    return boned


def _relieved_bones(bones: Bones) -> Array:
    """Find the bones that end near another's start but not at it, and so yield the skin ahead."""
    gaps = np.linalg.norm(bones.tails[:, None] - bones.heads, axis=2)
    gaps[bones.joints[:, None] == bones.joints] = np.inf
    least = gaps.min(axis=1)
    return np.flatnonzero((least > SAME_PLACE) & (least < _RELAY))


def _island_springs(welded: WeldedMesh, boned: Array) -> Any:
    """Build springs, sparse [W, W], that pull islands without a bone after what they lie on."""
    from scipy import sparse

    count = len(welded.points)
    gaps, corners, barycentric = welded.supports(
        np.argsort(~boned, kind="stable"), given=int(boned.sum())
    )
    stiffness = welded.areas / _TIE**2 * np.exp(-((welded.beyond_least(gaps) / _TIE) ** 2))

    # Hair that brushes an arm still belongs to the head: the main support takes nearly all.
    hosts = welded.islands[corners[:, 0]]
    pairs = np.unique(welded.islands * len(boned) + hosts, return_inverse=True)[1]
    claims = np.bincount(pairs, stiffness)[pairs] * np.bincount(welded.islands, welded.areas)[hosts]
    best = np.full(len(boned), np.finfo(float).tiny)
    np.maximum.at(best, welded.islands, claims)
    stiffness *= (claims / best[welded.islands]) ** 4

    rows = np.repeat(np.arange(count), 3)
    pulls = (stiffness[:, None] * barycentric).ravel(), (rows, corners.ravel())
    return sparse.diags_array(stiffness) - sparse.coo_array(pulls, shape=(count, count))
