"""A jaw shuts no further than its mouth was modelled open."""

from dataclasses import dataclass

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.arrays import Array
from npckit.motion.retarget.match_by_name import Follower
from npckit.motion.retarget.poses import ACROSS, BodyMotion


@dataclass(frozen=True, eq=False)
class _Jaw(Follower):
    """A jaw that opens `wider` than the source's, and shuts by its `gape` at most. Radians."""

    wider: float
    gape: float

    def bend(self, motion: BodyMotion) -> Array:
        bend = super().bend(motion)
        more = np.maximum(self.wider, -self.gape - quat.to_rotvec(bend) @ ACROSS)
        return quat.multiply(bend, quat.from_rotvec(more[:, None] * ACROSS))


def fitted_jaw(follower: Follower, idle: BodyMotion, target: Body) -> Follower:
    """Fit a jaw's `follower` to the target's mouth. `idle` is one frame of the source at ease.

    Many mouths are bound open, and then all their clips hold them shut.
    """
    jaws = [jaw.joints[0] for jaw in target.rig.of_kind("jaw")]
    if follower.joint not in jaws or not target.weighted.any():
        return follower
    shut, gape = -float(quat.to_rotvec(follower.bend(idle))[0] @ ACROSS), landmarks.gape(target)
    return _Jaw(**vars(follower), wider=max(shut - gape, 0), gape=gape)
