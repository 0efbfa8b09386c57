"""Bone heat: each bone warms the skin that is nearest to it, and the warmth spreads.

After Baran and Popović, "Automatic Rigging and Animation of 3D Characters" (2007), with rules for
bodies that are made of many islands. Lengths are fractions of the body's height. The constants were
chosen with benchmarks/weights.py.
"""

from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.rig import Rig
from npckit.rigging.weights.bones import Bones
from npckit.rigging.weights.pieces import carriers, hard_islands
from npckit.rigging.weights.rivals import part_rivals
from npckit.rigging.weights.soles import firm_soles
from npckit.rigging.weights.sources import find_sources
from npckit.rigging.weights.ties import layer_ties, rider_ties
from npckit.rigging.weights.welded import WeldedMesh

# More heat narrows the blend at a joint. Artists' blends are four times as hot as the paper's.
_HEAT = 4.0
# What is left of the heat where skin should only follow its neighbours. Not 0, so that there is
# always a solution.
_COLD = 1e-4
# A skull is bone under thin skin, so its blend with the neck is narrower still.
_SKULL = 6.0
# Heat that no neighbour can pull against.
_FIXED = 1e6
# Heat reaches everywhere. Weights below this fade out, and are gone at half of it.
_FAINT = 0.05


def bone_heat(welded: WeldedMesh, bones: Bones, rig: Rig) -> Array:
    """Solve the heat equilibrium for each joint's weight in each welded vertex, [W, J]."""
    sources = find_sources(welded, bones, rig)
    counts = sources.joints.sum(axis=1)
    shares = sources.joints / counts[:, None]
    heat = _HEAT * counts * welded.areas / np.maximum(sources.distances, 1e-4) ** 2
    heat[sources.hidden | ~sources.boned[welded.islands]] *= _COLD
    if rig.legs:
        skull = [chain.joints[0] for chain in rig.of_kind("head", "jaw")]
        heat *= 1 + (_SKULL - 1) * shares[:, skull].sum(axis=1)
    riders = rider_ties(welded, sources.boned)
    spread = welded.laplacian + riders.matrix()
    weights = _solve(spread, heat, shares)
    if len(welded.pieces) == 1:
        return _faded(firm_soles(part_rivals(weights, rig), welded, bones, rig))

    # How each island would bend by itself tells which are hard. The soft ones then follow those.
    hard = hard_islands(welded, sources, riders, weights, rig)
    if sources.boned.sum() > 1:
        fixed = (hard & sources.boned)[welded.islands]
        heat[fixed] = _FIXED
        shares[fixed] = carriers(welded, sources, riders, weights, hard, rig)[welded.islands[fixed]]
        for ties in layer_ties(welded, sources, hard, rig):
            spread += ties.matrix()
        weights = _solve(spread, heat, shares)
    weights = firm_soles(part_rivals(weights, rig), welded, bones, rig)
    carried = carriers(welded, sources, riders, weights, hard, rig)
    return _faded(np.where(hard[welded.islands, None], carried[welded.islands], weights))


def _solve(spread: Any, heat: Array, shares: Array) -> Array:
    """Find the weights [W, J] at which `heat` [W] from `shares` [W, J] balances their `spread`."""
    from scipy import sparse
    from scipy.sparse.linalg import splu

    used, weights = shares.any(axis=0), np.zeros(shares.shape)
    system = splu(sparse.csc_array(spread + sparse.diags_array(heat)))
    weights[:, used] = np.maximum(0, system.solve(heat[:, None] * shares[:, used]))
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def _faded(weights: Array) -> Array:
    """Fade out the faint ones of `weights` [W, J]."""
    # Among very many joints even the heaviest weight can be faint, and it must stay.
    faint = np.minimum(_FAINT, weights.max(axis=1, keepdims=True))
    return np.where(weights < faint, np.maximum(0, 2 * weights - faint), weights)
