"""Body plans: the table `plans.toml`, and the one choice of a plan from a body's traits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.landmarks import trunk_joints
from npckit.core.intent import Style
from npckit.core.rig import Evidence, Rig
from npckit.storage.tables import package_tables

# A plan that this change in one proportion would give is the runner-up.
_CLOSE = 0.1


@dataclass(frozen=True)
class Plan:
    """A kind of body. `plans.toml` describes the fields."""

    name: str
    when: Sequence[Mapping[str, Any]]
    legs: Sequence[float]
    attacks: Sequence[Style]
    posture: str
    gaits: Mapping[str, Sequence[str]]
    natural: Sequence[Mapping[str, Any]]
    aloft: bool = False
    alike: Sequence[str] = ()
    rigid_spine: bool = False
    winged: bool = False
    back_knees: bool = False
    pairs: int = 0
    least_hips: float = 0.0


PLANS = {
    name: Plan(name, **table) for name, table in package_tables(__package__, "plans.toml").items()
}


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What plans are told apart by, whether it was read from a rig or from a bare mesh.

    Attributes:
        joints: of the trunk. What is no creature has none.
        level: the head is ahead of the hips, more than above them.
        leg_length, depth: of the legs, and of the trunk fore and aft, as fractions of the height.
        flatness, breadth: the trunk's width over its height, and over its depth.
        slenderness: the length of the backbone over the width of the body.
    """

    joints: int = 1
    legs: int = 0
    arms: int = 0
    wings: int = 0
    fins: int = 0
    tails: int = 0
    level: bool = False
    leg_length: float = 0.0
    depth: float = 0.0
    flatness: float = 0.0
    breadth: float = 0.0
    slenderness: float = 0.0


def gait_plan(name: str, legs: int) -> Plan:
    """Return the plan `name` if its gaits are for so many `legs`, or else the plainest that is."""
    plans = PLANS[name], *reversed(PLANS.values())
    return next(plan for plan in plans if plan.legs[0] <= legs <= plan.legs[1])


def choose_plan(traits: Traits) -> tuple[str, Evidence]:
    """Choose the body plan for `traits`. Returns its name and the evidence."""
    name, reason = _first_match(vars(traits))
    nearby = (
        _first_match({**vars(traits), trait: value * factor})[0]
        for trait, value in vars(traits).items()
        if isinstance(value, float)
        for factor in (1 - _CLOSE, 1 + _CLOSE)
    )
    return name, Evidence("shape", reason, next((n for n in nearby if n != name), None))


def _first_match(traits: Mapping[str, float]) -> tuple[str, str]:
    return next(
        (plan.name, rule["reason"].format(**traits))
        for plan in PLANS.values()
        for rule in plan.when
        if all(rule[key][0] <= traits[key] <= rule[key][1] for key in rule.keys() - {"reason"})
    )


def traits_of(body: Body) -> Traits:
    """Measure the traits of `body`, with no skinning kernel. A bare skeleton has them too."""
    rig = body.rig
    if rig.pelvis is None:
        return Traits(joints=0)
    trunk, places, least = trunk_joints(rig), body.places, 1e-6 * body.extent
    whole = body.joint_vertices(rig.below(-1))
    height = max(float(np.ptp(whole[:, 1])), least)
    width, tall, depth = np.maximum(np.ptp(body.joint_vertices(trunk), axis=0), least).tolist()
    soles = [body.joint_vertices(leg.joints)[:, 1].min() for leg in rig.legs]
    hips = [places[leg.hip, 1] - sole for leg, sole in zip(rig.legs, soles, strict=True)]
    _, up, ahead = places[rig.head or rig.chest] - places[rig.pelvis]
    # The backbone may run both ways from the pelvis.
    branches = sorted(
        body.reach[child] + np.linalg.norm(places[child] - places[rig.pelvis])
        for child in rig.children[rig.pelvis]
    )
    girth = max(float(np.ptp(whole[:, 0])), sorted((width, tall, depth))[1])
    return Traits(
        joints=len(trunk),
        legs=len(rig.legs),
        arms=len(rig.arms),
        wings=len(rig.wings),
        fins=len(rig.of_kind("fin")),
        tails=len(rig.of_kind("tail")),
        level=bool(ahead > abs(up)),
        leg_length=float(min(hips, default=0)) / height,
        depth=depth / height,
        flatness=width / tall,
        breadth=width / depth,
        slenderness=float(sum(branches[-2:])) / girth,
    )


def with_plan(body: Body, profile: str | None) -> Rig:
    """Give the rig of `body` its plan: the stated `profile`, or else the one that its shape has."""
    rig, stated = body.rig, Evidence("stated", "its profile")
    name, evidence = (profile, stated) if profile else choose_plan(traits_of(body))
    wings = rig.arms[:2] if PLANS[name].winged and not rig.wings else ()
    chains = tuple(replace(c, kind="wing") if c in wings else c for c in rig.chains)
    return replace(rig, chains=chains, plan=name, evidence={**rig.evidence, "plan": evidence})
