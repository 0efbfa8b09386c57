"""The parts of a body that clips are generated with and judged by. All is in body space."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.rig import Rig


def subtree(rig: Rig, *tops: int) -> Array:
    """Mark [J] `tops` and all that grows from them, props and end markers too."""
    inside = np.zeros(len(rig.parents) + 1, dtype=bool)
    inside[list(tops)] = True
    while (more := inside[rig.parents] & ~inside[:-1]).any():
        inside[:-1] |= more
    return inside[:-1]


def trunk_joints(rig: Rig) -> list[int]:
    """List the pelvis, the spine, and what rides on them that is no limb, head or tail."""
    assert rig.pelvis is not None
    tops = [chain.joints[0] for chain in rig.of_kind("tail", "neck", "head", "leg")]
    outside = subtree(rig, *tops, *(limb.top for limb in rig.free_limbs))
    inside = np.flatnonzero(subtree(rig, rig.pelvis) & ~outside).tolist()
    return sorted({rig.pelvis, *rig.spine, *inside})
