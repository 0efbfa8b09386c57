"""Inferring a skeleton's rig, from its stated roles, its names, its shape and its clips."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from npckit.anatomy.appendages import with_appendages
from npckit.anatomy.backbone import with_backbone
from npckit.anatomy.body import Body
from npckit.anatomy.bones import with_all_attached
from npckit.anatomy.classify_limbs import Branch, role_branches, shape_branches, with_limbs
from npckit.anatomy.hinges import with_hinges
from npckit.anatomy.joint_names import LEG_PARTS, label
from npckit.anatomy.neutral import neutral_body, standing_body
from npckit.anatomy.orientation import find_front, find_stance
from npckit.anatomy.plans import PLANS, with_plan
from npckit.anatomy.roles import require_apart, stated_roles
from npckit.anatomy.standards import standard_roles
from npckit.anatomy.symmetry import Mirror, Pair, find_mirror, find_twins
from npckit.anatomy.walking import watch_walks
from npckit.core.arrays import Array, unit
from npckit.core.character import AXES, STATED_FRONT, Character
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.memo import recall
from npckit.core.rig import STATED, Evidence, Rig
from npckit.core.rig_update import as_vector
from npckit.core.skeleton import Skeleton
from npckit.core.surface import Surface
from npckit.core.transform import nearest_axis

# Of the body's size. Shorter twins are eyes, breasts and the like.
_SHORTEST_LIMB = 0.07
# A rest pose that is less symmetric than this is a frame of some motion.
_POSED = 0.85
_NO_LIMBS = frozenset({"face", "jaw", "dangling"})
_STANDS = "it stands on its legs"
_SIGNS = {"left": 1, "right": -1, None: 0}
_X, _Y, _Z = np.eye(3)


def rig_of(character: Character) -> Rig:
    """Return the rig of `character`, which gains one now if it has none.

    Only wrong `roles` or an unknown `profile` are errors.
    """
    if character.profile and character.profile not in PLANS:
        hint = did_you_mean(str(character.profile), PLANS)
        raise NpckitError(
            f'there is no profile "{character.profile}"', file=character.source, hint=hint
        )
    rig = character.rig or infer_rig(character)
    object.__setattr__(character, "rig", rig)
    return rig


def body_of(character: Character) -> Body:
    """Measure the welded surface of `character` on its rig, in the neutral pose."""
    rig = rig_of(character)
    return recall(
        lambda: (Body, character.skeleton, character.meshes, rig),
        lambda: Body(Surface.welded(character), rig, rig.neutral),
    )


def infer_rig(character: Character) -> Rig:
    """Work out what the joints of `character` are, whatever rig it has."""
    logging.getLogger("npckit").debug("inferring the rig of %s", character.name)
    skeleton, roles = character.skeleton, stated_roles(character)
    found = Rig(skeleton, skeleton.rest, front=as_vector(AXES[character.front or "+Z"]))
    arrays = (
        skeleton.rest_matrices,
        skeleton.inverse_binds,
        *(m.positions for m in character.meshes),
    )
    if len(skeleton) and all(np.isfinite(array).all() for array in arrays):
        found = _read_shape(character, roles)
        require_apart(character, found)
    weighted = frozenset().union(*(mesh.weighted_joints for mesh in character.meshes))
    return replace(found, roles=dict(character.roles), weighted=weighted)


def _read_shape(character: Character, roles: Mapping[str, int]) -> Rig:
    skeleton = character.skeleton
    rivals = _rival_hips(skeleton)
    body, mirror = neutral_body(character, roles, rivals)
    found = _find_chains(character, body, mirror, roles)
    posed = body.pose is not skeleton.rest or bool(mirror and mirror.fit < _POSED)
    if upright := standing_body(body, found, character.clips, posed=posed):
        again = _find_chains(character, upright, find_mirror(upright), roles)
        why = Evidence("shape", "its rest pose is no standing pose, so it was stood straight")
        if len(again.legs) == 2:
            found = replace(again, evidence={**again.evidence, "neutral": why})
    body = Body(body.surface, found, found.neutral)
    body = body if found.pelvis is None else with_all_attached(body, found.pelvis)
    body = replace(body, rig=with_plan(body, character.profile))
    chains = tuple(with_hinges(body, chain, character.clips) for chain in body.rig.chains)
    body = replace(body, rig=replace(body.rig, chains=chains))
    found = with_appendages(body, roles.get("jaw"))
    return replace(found, rivals=() if "hips" in roles else rivals)


def _find_chains(
    character: Character, body: Body, mirror: Mirror | None, roles: Mapping[str, int]
) -> Rig:
    """Find the axes, limbs and trunk of a drafted `body`: by `roles`, a standard, then the rest."""
    twins = find_twins(body, mirror) if mirror else []
    known = role_branches(character, body, roles, STATED, twins)
    standard, named = standard_roles(body)
    why = Evidence("standard", f"its joints have the names of {standard}")
    extra = role_branches(character, body, named, why, twins)
    for both in zip(extra[::2], extra[1::2], strict=True):
        lines = [body.rig.lineage(joint) for branch in both for joint in branch.bones.values()]
        if not any(branch.top in line for branch in known for line in lines):
            known += both
    mirror, twins = _paired(body, known, mirror, twins)
    pairs = [
        pair
        for pair in twins
        if body.reach[list(pair)].min() > _SHORTEST_LIMB * body.extent
        and body.named_fraction(pair, _NO_LIMBS) < 0.5
    ]
    up, why_up, legs = _standing(body, pairs, mirror, known)
    settled = known and all(any(branch.top in pair for branch in known) for pair in pairs)
    walking = watch_walks(body, pairs, up, () if settled else character.clips)
    for pair, steps, aloft in zip(pairs, walking.steps, walking.aloft, strict=True):
        if steps and (legs or body.named_fraction(pair, LEG_PARTS) > 0.5):
            legs[pair] = Evidence("clips", "the body walks on it")
        elif aloft and walking.steps.any():
            legs.pop(pair, None)
    branches = [*known, *shape_branches(body, pairs, legs, known, up, np.cross(mirror.normal, up))]
    if character.front and abs(AXES[character.front] @ up) < 0.7:
        front, why_front = AXES[character.front], STATED_FRONT
    elif not pairs or abs(mirror.normal @ up) > 0.75:
        front, why_front = _Z, Evidence()
    else:
        unsided = with_limbs(replace(body.rig, up=as_vector(up)), body, branches, mirror)
        front, why_front = find_front(body, pairs, unsided, mirror.normal, character.clips, walking)
        if leftwards := sum(mirror.side_of(body, b.top) * _SIGNS[b.side] for b in known):
            agrees = np.cross(up, front) @ mirror.normal * leftwards >= 0
            rival = None if agrees or why_front.basis == "assumed" else nearest_axis(front)
            front = front if agrees else -front
            why_front = Evidence("stated", "the joints stated to be left and right", rival)
    found = replace(body.rig, up=as_vector(up), front=as_vector(front))
    found = with_limbs(found, body, branches, mirror)
    # Two plain nodes side by side serve a block figure as legs, but may as well be loose props.
    if all(len(leg.bones) == 1 and body.skeleton.helpers[leg.foot] for leg in found.legs):
        why_up = Evidence()
    found = replace(found, evidence={"up": why_up, "front": why_front})
    tops = [top for pair in twins for top in pair] + [branch.top for branch in known]
    return with_backbone(found, body, tops, roles)


def _paired(
    body: Body, known: Sequence[Branch], mirror: Mirror | None, twins: list[Pair]
) -> tuple[Mirror, list[Pair]]:
    """Correct the `mirror` and `twins` by the limbs that a standard pairs, whatever their pose."""
    named = [branch for branch in known if branch.side is None]
    if not named:
        return mirror or Mirror(_X, body.places[body.rig.bones].mean(axis=0), 0.0), twins
    starts = body.places[[next(iter(branch.bones.values())) for branch in named]]
    across = unit(np.sum(starts[::2] - starts[1::2], axis=0))
    if mirror is None or abs(mirror.normal @ across) < 0.9:
        mirror, twins = Mirror(across, starts.mean(axis=0), 0.0), []
    tops = [branch.top for branch in named]
    own = {joint for top in tops for joint in (*body.rig.lineage(top), *body.rig.below(top))}
    pairs = zip(tops[::2], tops[1::2], strict=True)
    sided = [pair if mirror.normal @ across > 0 else pair[::-1] for pair in pairs]
    return mirror, [*sided, *(pair for pair in twins if own.isdisjoint(pair))]


def _standing(
    body: Body, pairs: Sequence[Pair], mirror: Mirror, known: Sequence[Branch]
) -> tuple[Array, Evidence, dict[Pair, Evidence]]:
    """Find the up [3] by shape, and the `pairs` that reach the ground, each with its evidence."""
    legs = [branch for branch in known if {"UpperLeg", "Foot"} <= branch.bones.keys()]
    hips, feet = (body.places[[leg.bones[bone] for leg in legs]] for bone in ("UpperLeg", "Foot"))
    stance = find_stance(body, pairs, mirror.normal, np.sum(hips - feet, axis=0))
    why = Evidence("shape", _STANDS, stance.runner_up) if stance else Evidence()
    if legs and legs[0].evidence.basis == "standard":
        # Legs may be in mid-stride, so the line from the feet to the top of the body decides.
        rise = unit(body.places[[branch.top for branch in known]].mean(axis=0) - feet.mean(axis=0))
        up, why = _Y if rise[1] > 0.5 else AXES[nearest_axis(rise)], Evidence("standard", _STANDS)
        if not stance or stance.up @ up < 0.9:
            return up, why, {}
    reaches = Evidence("shape", "it reaches the ground")
    return (stance.up, why, dict.fromkeys(stance.legs, reaches)) if stance else (_Y, why, {})


def _rival_hips(skeleton: Skeleton) -> tuple[int, ...]:
    """Find joints that are all called the hips but for a prefix, as when a file holds two rigs."""
    named: dict[str, list[int]] = {}
    for joint, said in enumerate(map(label, skeleton.names)):
        if said.part == "hips" and not (said.side or said.control or said.end):
            named.setdefault(said.stem, []).append(joint)
    return next((tuple(joints) for joints in named.values() if len(joints) > 1), ())
