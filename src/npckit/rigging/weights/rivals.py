"""Keeping limbs that lie side by side out of each other's skin."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.rig import Rig

# A limb's lead in weight over its neighbour at which that starts to let go, and has let go.
_LEAD = 0.3, 0.6


def part_rivals(weights: Array, rig: Rig) -> Array:
    """Take from `weights` [W, J] the pull of a leg on another leg, and of a finger on another.

    Heat leaks round a crotch and through the web of a hand. Skin midway still follows both.
    """
    for chains in (rig.legs, *map(rig.fingers, rig.arms)):
        members = np.zeros((len(chains), weights.shape[1]))
        for row, chain in zip(members, chains, strict=True):
            row[rig.below(chain.joints[0])] = 1
        if len(chains) < 2 or members.sum(axis=0).max() > 1:
            continue
        pulls = weights @ members.T
        losses = np.interp(pulls.max(axis=1, keepdims=True) - pulls, _LEAD, (0, 1))
        weights = weights * (1 - losses @ members)
        weights /= weights.sum(axis=1, keepdims=True)
    return weights
