"""What a body that steers needs to know of its character; docs/bodies.md describes it."""

import math
from typing import Any

import numpy as np
from scipy.constants import g

from npckit.anatomy.body import Body
from npckit.anatomy.infer import body_of
from npckit.anatomy.kinds import idle_clip
from npckit.anatomy.plans import PLANS
from npckit.core.arrays import Array
from npckit.core.character import AXES
from npckit.engines.plan import Actor

Json = dict[str, Any]

# The share of the trunk's vertices, at each side, that may stick out of the capsule.
_STRAY = 0.02
# A capsule lies if the trunk is longer than this much of its width, and of the body's height.
_SLIM, _LONG = 1.15, 0.8
# Of the greatest extent: the least radius.
_THINNEST = 0.05
# The highest step is the greater of these shares of the hips' height and of the capsule's.
_STEP_OF_HIPS, _STEP_OF_HEIGHT = 0.45, 0.2
# Any body gets up a stair of so many metres, unless that is more than this share of its size.
_STAIR, _STAIR_OF_SIZE = 0.2, 0.4
# In units of sqrt(g * size): the pace of a body whose clips state none, and how fast a turn may
# carry its furthest foot.
_PACE, _FOOT_SWING = 0.35, 0.3
# In units of sqrt(g / size): the least and the greatest rate of turn.
_TURNS = 0.6, 1.6
# Seconds to a pace between the walk and the run.
_RISE = {"ground": 0.35, "air": 0.8, "water": 0.8}
# Of the way to the furthest vertex of a corpse: where the ground bears it.
_FAR_HALF = 0.8
_PACED_STATES = ("walk", "run")
_ALOFT_STATES = ("fly", "swim")


def body_plan(actor: Actor) -> Json:
    """Describe the body of `actor`, in metres, seconds and radians, in the model's space.

    The capsule has a `radius`, a whole `length` and a `centre`, and is `lying` along the `heading`
    or else upright. `step` is the highest ledge that it walks up or down. `fallen` is the
    point of the ground, beside the origin, on which it lies at the end of a final state.
    """
    model, body = actor.model, body_of(actor.model.character)
    x, _, z = AXES[model.facing]
    heading = math.atan2(x, z)
    cos, sin = math.cos(heading), math.sin(heading)
    axes = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])  # left, up and ahead
    plan = PLANS.get(body.rig.plan or "")
    medium = "ground" if not (plan and plan.aloft) else "water" if "Swim" in plan.gaits else "air"
    standing = body.surface.vertices(idle_clip(model.character), 0.0)[0] @ axes.T
    radius, length, centre, lying = _capsule(body, standing, medium == "ground")
    spread = max((float(np.linalg.norm(foot.middle[::2])) for foot in body.feet), default=0.0)
    size = max(length, 2 * spread)
    hips = [body.places[leg.hip, 1] - body.floor for leg in body.rig.legs]
    height = 2 * radius if lying else length
    walk, run = _paces(actor, medium) or (_PACE * math.sqrt(g * size),) * 2
    slowest, fastest = (share * math.sqrt(g / size) for share in _TURNS)
    swing = _FOOT_SWING * math.sqrt(g * max([*hips, radius]))
    steps = _STEP_OF_HIPS * max(hips, default=0), _STEP_OF_HEIGHT * height
    amounts = {
        "heading": heading,
        "radius": radius,
        "length": length,
        "step": max(*steps, min(_STAIR, _STAIR_OF_SIZE * size)),
        "walk": walk,
        "run": run,
        "acceleration": math.sqrt(walk * run) / _RISE[medium],
        "turn_rate": np.clip(swing / spread, slowest, fastest) if spread else fastest,
    }
    return {
        **{key: round(float(value), 6) for key, value in amounts.items()},
        "centre": ((centre @ axes).round(6) + 0.0).tolist(),
        "fallen": (_fallen(actor, body).round(6) + 0.0).tolist(),
        "lying": lying,
        "medium": medium,
    }


def _capsule(body: Body, standing: Array, grounded: bool) -> tuple[float, float, Array, bool]:
    """Fit a radius, a length and a centre [3] to `standing` [V, 3], and say whether it lies.

    What swings about is left outside: wings, forearms, and the tail of a body that has legs.
    """
    rig, owners = body.rig, body.surface.owners
    loose = rig.of_kind("wing", "fin", "tentacle", "spring", *(("tail",) if rig.legs else ()))

    def without(points: Array, tops: list[int]) -> Array:
        kept = ~np.isin(owners, [joint for top in tops for joint in rig.below(top)])
        return points[kept] if kept.any() else points

    tops = [chain.joints[0] for chain in loose]
    elbows = [joint for arm in rig.arms for joint in rig.children[arm.shoulder]]
    whole = without(standing, tops)
    trunk = without(standing, [*tops, *(leg.hip for leg in rig.legs), *elbows])
    low, high = np.quantile(trunk.astype(float), [_STRAY, 1 - _STRAY], axis=0)
    low[1], high[1] = 0.0 if grounded else whole[:, 1].min(), whole[:, 1].max()
    width, height, depth = np.maximum(high - low, _THINNEST * 2 * (np.ptp(standing) or 1.0))
    lying = bool(depth > max(_SLIM * width, _LONG * height))
    radius = max(width, (width + height) / 2 if lying else depth) / 2
    length = max(depth if lying else height, 2 * radius)
    centre = (low + high) / 2
    if grounded:
        centre[1] = radius if lying else length / 2
    if grounded and not lying:  # so that it turns on the spot without pushing off a wall
        centre[::2] = 0
    return float(radius), float(length), centre, lying


def _fallen(actor: Actor, body: Body) -> Array:
    """Find [3] a point under the far half of the corpse, or the origin if it has no death."""
    states = actor.controller.states if actor.controller else {}
    names = [own.clip for name, own in actor.playing.items() if states[name].final and own.clip]
    if not names:
        return np.zeros(3)
    clip = actor.model.character.clip(names[0])
    corpse = body.surface.vertices(clip, clip.duration)[0].astype(float) * (1, 0, 1)
    far: Array = _FAR_HALF * corpse[np.linalg.norm(corpse, axis=1).argmax()]
    return far


def _paces(actor: Actor, medium: str) -> tuple[float, float] | None:
    """Find the paces of the slowest and the fastest clip in which it goes ahead, if any."""
    speeds = {clip.name: clip.speed for clip in actor.model.clips}
    names = _PACED_STATES if medium == "ground" else (*_ALOFT_STATES, *_PACED_STATES)
    paces = [speeds[own.clip] for name, own in actor.playing.items() if name in names and own.clip]
    for own in actor.playing.values():
        bands = own.gait.bands if own.gait else ()
        ahead = [band for band in bands if band.high and abs(band.middle) <= band.reach]
        paces += [speeds[member.clip] for band in ahead for member in band.members]
    paces = [pace for pace in paces if pace > 0]
    return (min(paces), max(paces)) if paces else None
