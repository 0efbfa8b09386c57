"""Finding the hinges of limbs: where each folds, about which axis, and how far."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.plans import PLANS
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.clip import Clip
from npckit.core.rig import Arm, Chain, Hinge, Leg
from npckit.core.rig_update import as_vector

# A joint that is bent by the first in the neutral pose is a hinge, and not a segment in line with
# its bone. Bent by the second, it also shows which way it folds.
_KINKED, _BENT = np.radians(10), np.radians(25)
# Flesh stops a limb from folding further than this from straight.
_FOLDED = np.radians(160)
_, _UP, _AHEAD = np.eye(3)


def with_hinges(body: Body, chain: Chain, clips: Sequence[Clip]) -> Chain:
    """Give `chain` its hinges, if it is a limb of `body` that has any."""
    if isinstance(chain, Leg) and chain.knee is not None:
        return _hinged_leg(body, chain, chain.knee, clips)
    if isinstance(chain, Arm) and chain.elbow is not None:
        end = body.ends[chain.joints[-1]] if chain.hand is None else body.places[chain.hand]
        points = body.places[chain.shoulder], body.places[chain.elbow], end
        # An elbow brings the hand forwards, as does a wing's.
        axis = _forwards(end - points[0])
        return replace(chain, hinges=(_hinge(chain.elbow, *points, axis),))
    return chain


def _forwards(limb: Array) -> Array:
    """Find the axis [3] that swings `limb` [3] forwards, or upwards if it points there already."""
    ahead = unit(limb) @ _AHEAD
    return unit(np.cross(limb, _AHEAD if abs(ahead) < np.cos(_BENT) else _UP * np.sign(ahead)))


def _hinged_leg(body: Body, leg: Leg, knee: int, clips: Sequence[Clip]) -> Leg:
    places = body.places
    hip, ankle = places[leg.hip], places[leg.foot] if leg.has_ankle else body.ends[leg.foot]
    axis = -_forwards(ankle - hip)
    kink = np.cross(unit(places[knee] - hip), unit(ankle - places[knee]))
    # A biped's knee folds backwards only on clear evidence: rest poses often lock it past straight.
    least = 0.3 if len(body.rig.legs) == 2 else 0.03
    least = -0.03 if PLANS[body.rig.plan].back_knees else least
    if (kink + usual_turn(body, knee, clips)) @ axis < -least:
        axis = -axis
    lower = [joint for joint in leg.bones[leg.joints.index(knee) + 1 :] if joint != leg.foot]
    bends = [unit(places[j] - places[knee]) @ unit(ankle - places[j]) for j in lower]
    first = _hinge(knee, hip, places[knee], ankle, axis)
    if not lower or min(bends) >= np.cos(_KINKED):
        return replace(leg, hinges=(first,))
    hock = lower[int(np.argmin(bends))]
    axis = np.array(first.axis)
    back = np.cross(places[hock] - places[knee], ankle - places[hock]) @ axis < 0
    second = _hinge(hock, places[knee], places[hock], ankle, -axis if back else axis, bent=np.pi)
    return replace(leg, hock=hock, hinges=(first, second))


def _hinge(
    joint: int, start: Array, middle: Array, end: Array, axis: Array, *, bent: float = _BENT
) -> Hinge:
    """Make the hinge at `middle`, about `axis` [3] unless it is `bent` about another."""
    upper, lower = unit(middle - start), unit(end - middle)
    normal = np.cross(upper, lower)
    if upper @ lower < np.cos(bent) and normal.any():
        axis = unit(normal)
    bend = float(np.arctan2(normal @ axis, upper @ lower))
    low, high = np.round([min(-bend, 0.0), max(_FOLDED - bend, 0.0)], 6).tolist()
    return Hinge(joint, as_vector(axis), (low, high))


def usual_turn(body: Body, joint: int, clips: Sequence[Clip]) -> Array:
    """Average the keyed turns of `joint` from its pose in `body`: a rotation vector [3] there."""
    name, parent = body.skeleton.names[joint], body.skeleton.parents[joint]
    keys = [
        channel.values[:: len(channel.values) // 16 + 1]
        for clip in clips[:8]
        for channel in clip.channels
        if channel.target == name and channel.path == "rotation"
    ]
    if not keys or parent < 0:
        return np.zeros(3)
    above, own = affine.decompose(body.matrices[[parent, joint]])[1]
    turns = quat.multiply(quat.multiply(above, np.concatenate(keys)), quat.inverse(own))
    turn: Array = quat.to_rotvec(turns).mean(axis=0)
    return turn
