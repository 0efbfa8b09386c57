"""A jaw shuts no further than its mouth was modelled open."""

from dataclasses import dataclass

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.arrays import Array
from npckit.motion.retarget.match_by_name import Follower
from npckit.motion.retarget.poses import ACROSS, BodyMotion

# Of the way from its hinge to its chin: where a jaw's lip begins.
_LIP = 0.7
# The fraction of each lip's vertices, such as fangs, that may pass the other.
_FANGS = 0.1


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
    shut, gape = -float(quat.to_rotvec(follower.bend(idle))[0] @ ACROSS), _gape(target, jaws[0])
    return _Jaw(**vars(follower), wider=max(shut - gape, 0), gape=gape)


def _gape(body: Body, jaw: int) -> float:
    """Measure the radians between the lips, about the hinge of `jaw`."""
    rig = body.rig
    lower = rig.below(jaw)
    skull = rig.parents[jaw] if rig.head is None else rig.head
    upper = [joint for joint in rig.below(skull) if joint not in (*lower, *rig.tail)] or [skull]
    lips = [(body.joint_vertices(joints) - body.places[jaw])[:, 1:] for joints in (lower, upper)]
    reach = _LIP * np.linalg.norm(lips[0], axis=1).max()
    lips = [lip[(np.linalg.norm(lip, axis=1) >= reach) & (lip[:, 1] > 0)] for lip in lips]
    if not all(map(len, lips)):
        return 0.0
    below, above = (np.arctan2(*lip.T) for lip in lips)
    return max(float(np.quantile(above, _FANGS) - np.quantile(below, 1 - _FANGS)), 0.0)
