"""What a body can do: the gait that it has for each clip, and the attack that is natural to it."""

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.anatomy.plans import PLANS
from npckit.core.intent import Style
from npckit.motion import leg_ik
from npckit.motion.generate.curves import FOOTLESS, GAITS, MOTIONS
from npckit.motion.generate.proportions import carriage, leg_span, limb_span, plan_of, skinned_wings
from npckit.motion.generate.settings import CLIPS, GAIT_CLIPS
from npckit.storage.tables import Table

# A frog's or a hare's hind leg unfolds to so many times the height of its hip. It is also longer
# than the foreleg by the second factor, or its hip is lower than the shoulder by the third.
_FOLDED, _LONGER, _SITTING = 2.2, 1.25, 0.6
# Degrees: a back that rises by less is level, and a tail that rises by more is held over it.
_LEVEL, _RAISED = 50, 55
# Of its size: a shorter arm reaches nothing.
_STUNTED = 0.25
_ANY_BODY = ("Idle", "Attack", "Hit", "Death")
_TABLES = {**GAITS, **FOOTLESS, **MOTIONS}


def features(body: Body) -> set[str]:
    """Name what `body` has, of the things that gaits and natural attacks ask for."""
    rig, legs, slopes = body.rig, list(landmarks.standing_feet(body)), carriage(body)
    found = {part: bool(landmarks.find(body, part)) for part in ("head", "jaw", "tail")}
    spans = [np.linalg.norm(limb_span(body, arm)) for arm in landmarks.limb_pair(body, "arms")]
    found["arms"] = bool(landmarks.find(body, "fist") and min(spans) > _STUNTED * body.size)
    found["wings"] = len(skinned_wings(body)) >= 2
    found["legs"] = bool(legs)
    found["level"] = abs(slopes["back_slope"]) < _LEVEL
    found["stinger"] = found["tail"] and len(rig.tail) > 2 and slopes["tail_slope"] > _RAISED
    if len(legs) == 4:
        fore, hind = (float(leg_ik.reach_of(body, leg)) for leg in (legs[0], legs[-1]))
        shoulders, hips = body.places[[legs[0].hip, legs[-1].hip], 1] - body.floor
        sits = hind > _LONGER * fore or hips < _SITTING * shoulders
        found["haunches"] = bool(sits and hind > _FOLDED * hips)
    sprawled = sum(leg_span(body, leg, body.foot_of(leg))[1] for leg in legs)
    found["pillars"] = 2 * sprawled <= len(legs) and not found.get("haunches")
    return {name for name, has in found.items() if has}


def gait_of(body: Body, clip: str) -> Table | None:
    """Choose the table by which `body` moves in `clip`, if it can."""
    has = features(body)
    plan = plan_of(body)
    if "legs" not in has and plan.legs[1]:
        plan = PLANS["blob"]  # its plan's legs have no skin to step on
    tables = (_TABLES[name] for name in plan.gaits.get(clip, ()))
    return next((table for table in tables if has.issuperset(table.get("needs", ()))), None)


def possible_clips(body: Body) -> tuple[str, ...]:
    """List the clips that can be generated for `body`."""
    return tuple(name for name in CLIPS if name in _ANY_BODY or gait_of(body, name))


def own_clips(body: Body) -> tuple[str, ...]:
    """List the `possible_clips`, less a Walk or a Run that only stands in for Fly or Swim."""
    aloft = plan_of(body).aloft
    return tuple(name for name in possible_clips(body) if not (aloft and name in GAIT_CLIPS))


def natural_attacks(body: Body) -> list[Style]:
    """List the styles that come naturally to `body`, the likeliest first."""
    has = features(body)
    rows = PLANS[body.rig.plan].natural
    return [row["style"] for row in rows if has.issuperset(row.get("has", ()))]
