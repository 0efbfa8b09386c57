"""Giving each foot the whole of its sole, which must stay flat on the ground as the shin leans."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.rig import Rig
from npckit.rigging.weights.bones import Bones
from npckit.rigging.weights.welded import WeldedMesh

# Of the ankle's height: the shin has no skin below the first, and all that it had above the second.
_SOLE = 0.25, 0.7
# The foot's own weight in skin that is no part of it, such as a robe's hem, and in skin that is.
_REACHED = 0.01, 0.04


def firm_soles(weights: Array, welded: WeldedMesh, bones: Bones, rig: Rig) -> Array:
    """Move `weights` [W, J] under each ankle from the leg to the foot."""
    weights = weights.copy()
    for leg in (leg for leg in rig.legs if leg.has_ankle and leg.foot in bones.joints):
        pull = weights[:, rig.below(leg.foot)].sum(axis=1)
        if pull.max() < 0.5:
            continue
        heights = welded.points @ rig.up
        ankle = bones.heads[np.argmax(bones.joints == leg.foot)] @ rig.up
        sole = heights[pull > 0.5].min()
        low = 1 - np.interp((heights - sole) / max(ankle - sole, 1e-6), _SOLE, (0, 1))
        upper = [joint for joint in leg.bones if joint != leg.foot]
        moved = weights[:, upper] * (low * np.interp(pull, _REACHED, (0, 1)))[:, None]
        weights[:, upper] -= moved
        weights[:, leg.foot] += moved.sum(axis=1)
    return weights
