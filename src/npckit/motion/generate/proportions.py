"""The measures of a body that a motion's amounts follow. Lengths are metres."""

import numpy as np
from scipy.constants import g

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.anatomy.feet import Foot
from npckit.anatomy.plans import Plan, gait_plan
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.rig import Arm, Leg
from npckit.motion.generate.curves import MOTIONS, Curves
from npckit.motion.generate.take import degrees
from npckit.storage.tables import Table, overlaid

# The cosine of the slope beyond which a leg sprawls, and of that within which a back is upright.
_SPRAWL, _UPRIGHT = 0.75, 0.9
# A trunk whose length is over this many times its height lies level.
_LEVEL = 1.1
# Of the body's length: the end of the tail, where a fin or flukes are.
_TAIL_END = 0.15
# Flukes are so many times as broad as they are high.
_FLUKED = 1.5
# Of its size: a body that is further off the ground than this is not meant to be on it.
ALOFT = 0.03
# Of a leg.
_THIGH_ROOT = 0.25


def plan_of(body: Body) -> Plan:
    """Return the plan whose gaits and posture `body` takes."""
    return gait_plan(body.rig.plan, len(landmarks.standing_feet(body)))


def heading(body: Body) -> tuple[float, float]:
    """Return the way that `body` faces, as (x, z) in model space."""
    return round(body.rig.front[0], 9), round(body.rig.front[2], 9)


def is_aloft(body: Body) -> bool:
    """Tell whether `body` has no legs, and is posed well clear of the ground."""
    clear = body.vertices[:, 1].min() > ALOFT * body.size
    return bool(clear and not landmarks.standing_feet(body))


def skinned_wings(body: Body) -> list[Arm]:
    """List the wings that have a skin."""
    return [limb for limb in landmarks.skinned_limbs(body) if limb.kind == "wing"]


def curves_for(
    body: Body, locked: frozenset[int], table: Table, settings: object = None, vigour: float = 1.0
) -> Curves:
    """Bind `table` to the measures of `body`, and to the numbers that `settings` state."""
    rig, places = body.rig, body.places
    table = overlaid(overlaid(MOTIONS["common"], table), table.get(plan_of(body).posture, {}))
    stated = vars(settings) if settings else {}
    neck = [joint for joint in (*rig.neck, rig.head) if joint is not None]
    skull = body.vertices[landmarks.below(body, *neck[-1:]), 2]
    feet, (vertebrae, bones) = landmarks.standing_feet(body), landmarks.backbone(body)
    spans = [np.linalg.norm(limb_span(body.neutral, wing)) for wing in skinned_wings(body)]
    given = {
        "vigour": vigour,
        "height": body.height,
        "length": np.ptp(body.vertices[:, 2]) or body.height,
        "trunk": np.ptp(body.joint_vertices([body.pelvis, *rig.spine])[:, 1]) or body.height,
        "band": body.band,
        "bulk": body.size,
        "leg": (leg := landmarks.leg_length(body)),
        "pendulum": np.sqrt(leg / g),
        "backbone": np.linalg.norm(bones, axis=1).sum() or body.height,
        "vertebrae": len(vertebrae),
        "wingspan": 2 * max(spans, default=body.size / 2),
        "armed": bool(rig.arms),
        "sprawling": np.mean([leg_span(body, *each)[1] for each in feet.items()] or [False]),
        "aloft": is_aloft(body),
        "fluked": is_fluked(body),
        "gape": np.degrees(landmarks.gape(body)),
        **carriage(body),
        "neck": np.linalg.norm(places[neck[-1]] - places[neck[0]]) if neck else 0,
        "snout": skull.max() - places[neck[0], 2] if len(skull) else 0,
        "legged": bool(feet),
        "necked": bool(rig.neck),
        "supple": not locked.issuperset(rig.spine),
        "layered": stated["source_weight"] if stated.get("source") else 0,
    }
    given |= {name: value for name, value in stated.items() if isinstance(value, int | float)}
    curves = Curves(table, given, np.zeros(1))
    for name, move in table.get("rooms", {}).items():
        dip, pitch = (float(curves.value(move[key])) for key in ("dip", "pitch"))
        curves = curves.knowing(**{name: _room(body, dip, pitch)})
    return curves


def limb_measures(body: Body, limb: Arm) -> dict[str, float]:
    """Measure an arm, a wing or a fin, by the names that `motions.toml` lists."""
    span = limb_span(body, limb)
    across, _, ahead = unit(span)
    return {
        "side": limb.sign,
        "along": limb.sign > 0,
        "span": float(np.linalg.norm(span)),
        "outwards": limb.sign * across,
        "forwards": ahead,
        "elbowed": limb.elbow is not None,
        "folded": folds_back(body, limb),
    }


def limb_span(body: Body, limb: Arm) -> Array:
    """Return the vector [3] from the shoulder of `limb` to the middle of its far end."""
    end = body.vertices[landmarks.far_end(body, limb)].mean(axis=0)
    return np.asarray(end - body.places[limb.shoulder])


def folds_back(body: Body, limb: Arm) -> bool:
    """Tell whether `limb` is a wing or a fin on a level body, and so lies along it."""
    if limb.kind == "arm":
        return False
    bound, rig = body.neutral, body.rig
    # A tail that sticks out behind an upright back, as an owl's does, makes no level body.
    back = bound.places[[body.pelvis, *rig.spine]]
    tail = () if unit(back[-1] - back[0])[1] > _UPRIGHT else rig.tail
    _, tall, long = np.ptp(bound.joint_vertices([body.pelvis, *rig.spine, *tail]), axis=0)
    return bool(long > _LEVEL * tall)


def is_fluked(body: Body) -> bool:
    """Tell whether the tail ends broader than it is high, as a whale's, which beats up and down."""
    points = body.neutral.vertices[landmarks.below(body, *body.rig.tail[:1])]
    if not len(points):
        return False
    end = points[points[:, 2] <= points[:, 2].min() + _TAIL_END * np.ptp(body.vertices[:, 2])]
    broad, high, _ = np.ptp(end, axis=0)
    return bool(broad > _FLUKED * high)


def leg_measures(body: Body, leg: Leg) -> dict[str, float]:
    """Measure a leg that has a skin, by the names that `motions.toml` lists."""
    foot = body.foot_of(leg)
    (span, sprawls), (out, _, forth) = leg_span(body, leg, foot), foot.middle - body.places[leg.hip]
    return {
        "side": leg.sign,
        "along": leg.sign > 0,
        "fore": leg.order == 0 and len(body.rig.legs) > 2,
        "span": span,
        "sprawled": sprawls,
        "out": leg.sign * out,
        "forth": forth,
        "per_sole": 1 / sole_length(foot),
    }


def leg_span(body: Body, leg: Leg, foot: Foot) -> tuple[float, bool]:
    """Measure from hip to sole. Returns that length, and whether the leg sprawls out sideways."""
    rise = body.places[leg.hip] - foot.middle
    length = float(np.linalg.norm(rise))
    return length, bool(rise[1] < _SPRAWL * length)


def sole_length(foot: Foot) -> float:
    """Measure from heel to tip. It is never quite 0, so that it may divide."""
    return float(foot.tip[2] - foot.heel[2] + np.finfo(np.float32).eps)


def carriage(body: Body) -> dict[str, float]:
    """Measure in degrees how steeply the back and the neck rise forwards, and the tail aft."""
    rig, places = body.rig, body.places
    top = (*rig.neck, rig.head)[0] or rig.chest or body.pelvis
    lines = {
        "back_slope": places[top] - places[body.pelvis],
        "neck_slope": places[rig.head or top] - places[top],
        "tail_slope": (body.ends[rig.tail[-1]] - places[rig.tail[0]]) * [1, 1, -1]
        if rig.tail
        else np.zeros(3),
    }
    return {name: float(np.degrees(np.arctan2(*line[1:]))) for name, line in lines.items()}


def settling(body: Body) -> dict[str, float]:
    """Measure how the pose of `body` tilts its trunk from the neutral one, and how it drops it."""
    trunk = landmarks.trunk(body.neutral)
    bound, posed = landmarks.grounded(body.neutral)[trunk], body.vertices[trunk]
    upright = affine.best_rotations(bound, posed[None])[0, 1, 1]
    return {
        "settled_tilt": float(np.degrees(np.arccos(min(upright, 1)))),
        "settled_drop": abs(float(np.mean(bound[:, 1] - posed[:, 1]))),
    }


def _room(body: Body, dip: float, pitch: float) -> float:
    """Find the fraction of a `dip`, and of a `pitch` in degrees, that a belly or a cape allows."""
    points = body.vertices[body.owned(landmarks.trunk_joints(body.rig))]
    if not (feet := landmarks.standing_feet(body)) or not len(points):
        return 1.0
    for leg, foot in feet.items():
        # The root of a thigh comes down with the trunk.
        thigh = body.vertices[body.owned([leg.hip])]
        near = np.linalg.norm(thigh - body.places[leg.hip], axis=1)
        points = np.vstack([points, thigh[near < _THIGH_ROOT * leg_span(body, leg, foot)[0]]])
    levers = points - landmarks.hip_centre(body)
    drops = levers[:, 1] - quat.rotate(degrees(x=pitch), levers)[:, 1] + dip
    spare = np.maximum(points[:, 1] - body.floor - 3 * body.band, 0)
    return float((0.8 * spare[drops > 0] / drops[drops > 0]).min(initial=1))
