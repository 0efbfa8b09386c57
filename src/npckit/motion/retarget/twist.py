"""Spreading the roll of a limb's bones over its twist joints, by swing-twist decomposition."""

from collections.abc import Container

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.motion.retarget.poses import BodyMotion


def twist_turns(motion: BodyMotion, keyed: Container[int]) -> dict[int, Array]:
    """Find turns [F, 4] by joint that give each twist joint, unless `keyed`, its part of the roll.

    A bone whose twist joints lead up to the roll then takes none itself.
    """
    body, rig, turns = motion.body, motion.body.rig, {}
    limbs = (*rig.legs, *rig.free_limbs)
    starts = {limb.joints[0] for limb in limbs} | {h.joint for limb in limbs for h in limb.hinges}
    for helper in rig.helpers:
        if helper.kind != "twist" or helper.driver is None or helper.joint in keyed:
            continue
        line = rig.lineage(helper.joint)[:-1]
        start = next((joint for joint in reversed(line) if joint in starts), line[-1])
        # A hand or a foot rolls the bone that ends at it; a shoulder or a hip, its own.
        end = body.ends[start] if helper.driver == start else body.places[helper.driver]
        axis = unit(end - body.places[start])
        own = _roll(motion.bend(start, rig.parents[start]), axis)
        swing = quat.multiply(motion.turns[:, start], quat.from_rotvec(-own * axis))
        roll = _roll(quat.multiply(quat.inverse(swing), motion.turns[:, helper.driver]), axis)
        turns[helper.joint] = quat.multiply(swing, quat.from_rotvec(helper.fraction * roll * axis))
        if helper.driver != start or any(helper.joint in limb.joints for limb in limbs):
            turns[start] = swing
    return turns


def _roll(turn: Array, axis: Array) -> Array:
    """Measure the radians [F, 1] by which `turn` [F, 4] twists about the unit `axis` [3]."""
    turn = np.where(turn[:, 3:] < 0, -turn, turn)
    roll: Array = 2 * np.arctan2(turn[:, :3] @ axis, turn[:, 3])[:, None]
    return roll
