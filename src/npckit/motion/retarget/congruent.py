"""One skeleton under other names, axes, parents or units, which can move exactly as its source."""

from collections.abc import Mapping, Sequence

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.agreement import TOLERANCE
from npckit.motion.retarget.bone_map import JointLink
from npckit.motion.retarget.match_by_name import parts_of
from npckit.motion.retarget.poses import BodyMotion
from npckit.motion.retarget.soles import span_of


def coinciding(source: Body, target: Body, links: Sequence[JointLink]) -> dict[int, int]:
    """Map the target's joints to the source's in the same places, if all `links` have one."""
    theirs, ours = parts_of(source), parts_of(target)
    points = []
    for body, joints in ((source, theirs), (target, ours)):
        hips = body.places[[leg.hip for leg in body.rig.legs] or [body.pelvis]].mean(axis=0)
        points.append((np.array([body.places, body.ends])[:, joints] - hips) / span_of(body))
    starts, ends = np.linalg.norm(points[1][:, :, None] - points[0][:, None], axis=-1)
    # Of several joints in one place, the twin is the one whose bone ends nearest.
    gaps = np.where(starts < TOLERANCE, ends, np.inf)
    twins = {
        j: theirs[row.argmin()] for j, row in zip(ours, gaps, strict=True) if row.min() < np.inf
    }
    found = {theirs[column] for column in np.flatnonzero(np.isfinite(gaps).any(axis=0))}
    return twins if all(k.joint in twins and k.second in found for k in links) else {}


def same_motion(motion: BodyMotion, target: Body, twins: Mapping[int, int]) -> BodyMotion:
    """Give `target` the source's `motion`. A joint with none of the `twins` rides on its parent."""
    lines = (reversed(target.rig.lineage(joint)) for joint in range(len(target.skeleton)))
    anchors = [next((j for j in line if j in twins), target.pelvis) for line in lines]
    picks, scale = [twins[joint] for joint in anchors], span_of(target) / span_of(motion.body)
    levers = quat.rotate(motion.turns[:, picks], target.places - target.places[anchors])
    return BodyMotion(target, motion.turns[:, picks], scale * motion.places[:, picks] + levers)
