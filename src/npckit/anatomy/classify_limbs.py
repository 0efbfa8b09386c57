"""Deciding which branches are legs and which are arms, by what is stated and else by shape."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from npckit.anatomy import roles as vocabulary
from npckit.anatomy.body import Body
from npckit.anatomy.limbs import make_arm, make_leg
from npckit.anatomy.orientation import Pair
from npckit.anatomy.symmetry import Mirror
from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.rig import SIDES, Arm, Chain, Leg, Rig, Side

Limb = TypeVar("Limb", Leg, Arm)


def stated_limbs(
    character: Character, body: Body, roles: Mapping[str, int], twins: Sequence[Pair]
) -> dict[str, int]:
    """The top joint of each limb with a stated role, by `leftArm`, `left`, `leftFront`, etc."""
    tops = {top for pair in twins for top in pair}
    limbs = {side + "Arm": vocabulary.of_limb(roles, side, vocabulary.ARM) for side in SIDES} | {
        side + pair: vocabulary.of_limb(roles, side + pair, vocabulary.LEG)
        for pair in vocabulary.PAIRS
        for side in SIDES
    }
    found = {}
    for limb, bones in limbs.items():
        if not bones:
            continue
        joints = list(bones.values())
        line = body.rig.lineage(joints[-1])
        if [joint for joint in line if joint in joints] != joints:
            names = ", ".join(f'"{body.skeleton.names[joint]}"' for joint in joints)
            raise NpckitError(
                f"{names} are stated to be one limb, but each does not hang from the one before",
                file=character.source,
                place=f"roles.{limb.removesuffix('Arm')}{list(bones)[-1]}",
                hint="`npckit inspect` shows the joints",
            )
        line = line[: line.index(joints[0]) + 1]
        top = next((joint for joint in line if joint in tops), None)
        while top is None:
            joint = line.pop()
            if len(line) < 2 or len(body.rig.children[line[-1]]) > 1:
                top = joint
        found[limb] = top
    return found


def with_limbs(
    found: Rig,
    body: Body,
    pairs: Sequence[Pair],
    standing: Sequence[Pair],
    mirror: Mirror,
    stated: Mapping[str, int],
    roles: Mapping[str, int],
) -> Rig:
    up, front = np.array(found.up), np.array(found.front)
    sides = SIDES if np.cross(up, front) @ mirror.normal >= 0 else SIDES[::-1]
    legs: list[Leg] = []
    free: list[Chain] = []
    for limb, top in stated.items():
        side: Side = "left" if limb.startswith("left") else "right"
        if limb.endswith("Arm"):
            own = {role.removeprefix(side): j for role, j in roles.items() if role.startswith(side)}
            free += make_arm(body, top, side, own)
        else:
            bones = vocabulary.of_limb(roles, limb, vocabulary.LEG)
            legs.append(make_leg(body, top, side, up, mirror, bones))

    kinds = {top: limb.endswith("Arm") for limb, top in stated.items()}
    spare = [p for p in pairs if p not in standing and kinds.keys().isdisjoint(p)]
    spare = _arms_among(body, spare, [p for p in pairs if p not in spare], up)
    for pair in pairs:
        is_arm = next((kinds[top] for top in pair if top in kinds), pair not in standing)
        for top, side in zip(pair, sides, strict=True):
            if top in kinds or any(joint in kinds for joint in body.rig.below(top)):
                continue
            if not is_arm:
                legs.append(make_leg(body, top, side, up, mirror, {}))
            elif pair in spare or not kinds.keys().isdisjoint(pair):
                free += make_arm(body, top, side, {})
    arms = [chain for chain in free if isinstance(chain, Arm)]
    hips = np.array([body.places[leg.hip] + body.places[leg.foot] for leg in legs])
    shoulders = np.array([body.places[arm.shoulder] for arm in arms])
    first = [-1e9 * (not kinds.keys().isdisjoint(body.rig.lineage(a.shoulder))) for a in arms]
    chains = (
        *_ordered(legs, -hips.reshape(-1, 3) @ front),
        *_ordered(arms, first - shoulders.reshape(-1, 3) @ unit(front + 0.5 * up)),
        *(chain for chain in free if chain.kind == "finger"),
    )
    return replace(found, chains=chains)


def _arms_among(body: Body, spare: Sequence[Pair], known: Sequence[Pair], up: Array) -> list[Pair]:
    """Those of the `spare` pairs that are arms or wings, and not ears, hair or skirts."""
    arms: list[Pair] = []
    for pair in sorted(
        spare, key=lambda pair: (len(body.rig.lineage(pair[0])), -body.reach[pair[0]])
    ):
        hub, length = body.rig.parents[pair[0]], body.reach[pair[0]]
        fore = [other for other in (*known, *arms) if len(known) + len(arms) > 1 or arms]
        hubs = [int(body.rig.parents[other[0]]) for other in fore]
        # Past the last pair of limbs lie only the neck and the head.
        deepest = max(hubs, key=lambda joint: len(body.rig.lineage(joint)), default=None)
        on_head = (
            deepest is not None
            and deepest in body.rig.lineage(hub)[:-1]
            and (length < 1.2 * max(body.reach[other[0]] for other in fore))
        )
        longest = max(body.reach[other[0]] for other in spare)
        stub = not body.rig.children[pair[0]] and any(
            body.rig.children[other[0]] for other in spare
        )
        hips = [other for other in known if body.rig.parents[other[0]] == hub]
        low = any(
            np.linalg.norm(body.places[pair[0]] - body.places[other[0]]) < 0.5 * length
            and (body.ends[pair[0]] - body.places[pair[0]]) @ up < 0
            for other in hips
        )
        if not (on_head or low or length < (0.8 if stub else 0.25) * longest):
            arms.append(pair)
    return arms


def _ordered(limbs: Sequence[Limb], keys: Array) -> tuple[Limb, ...]:
    """`limbs` numbered on each side by rising `keys`."""
    ranked = [limbs[index] for index in np.argsort(keys, kind="stable")]
    numbered = [
        replace(limb, order=order)
        for side in SIDES
        for order, limb in enumerate(limb for limb in ranked if limb.side == side)
    ]
    return tuple(sorted(numbered, key=lambda limb: (limb.order, limb.side)))
