"""Naming the motion of a source that retargeting has no place for."""

from collections.abc import Collection

import numpy as np

from npckit.core import quat
from npckit.motion.retarget.poses import BodyMotion

# The names of what was lost, by the kind of motion: `turns`, `translations` and so on.
Losses = dict[str, list[str]]

# A joint that turns less in radians, and slides less in extents of the body, is not missed.
SEEN_TURN, _SEEN_SLIDE = np.radians(5), 0.01


def joint_losses(motion: BodyMotion, bent: Collection[int], slid: Collection[int]) -> Losses:
    """Name the bones and props that move on their parents, other than those `bent` or `slid`.

    A joint stands for all those below it that lose their turns too.
    """
    body, rig = motion.body, motion.body.rig
    props = [
        helper.joint
        for helper in rig.helpers
        if helper.kind == "prop" and helper.driver is not None
    ]
    joints = np.union1d(rig.below(body.pelvis)[1:], np.array(props, int))
    bends, slides = (read(joints, rig.parents[joints]) for read in (motion.bend, motion.slide))
    turning = joints[quat.distance(bends[:1], bends).max(axis=0) > SEEN_TURN].tolist()
    sliding = joints[np.ptp(slides, axis=0).max(axis=1) > _SEEN_SLIDE * body.extent].tolist()
    # A turn shows in the joints that are driven below it, and all that a leg does in its foot.
    legs = {j for leg in rig.legs for j in (leg.top, *leg.bones, leg.foot)}
    shown = {above for joint in bent for above in rig.lineage(joint)} | legs
    shown |= {helper.joint for helper in rig.helpers if helper.kind == "twist"}
    lost, names = set(turning) - shown, body.skeleton.names
    return {
        "turns": [names[j] for j in sorted(lost) if lost.isdisjoint(rig.lineage(j)[:-1])],
        "translations": [names[j] for j in sliding if j not in slid and j not in legs],
    }
