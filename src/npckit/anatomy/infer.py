"""Inferring a skeleton's rig, from its stated roles, its names, its shape and its clips."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from npckit.anatomy.backbone import with_backbone
from npckit.anatomy.body import Body
from npckit.anatomy.classify_limbs import stated_limbs, with_limbs
from npckit.anatomy.hinges import with_hinges
from npckit.anatomy.joint_names import label
from npckit.anatomy.limbs import make_leg
from npckit.anatomy.neutral import neutral_body, straightened
from npckit.anatomy.orientation import Pair, find_front, find_stance, named_fraction
from npckit.anatomy.plans import with_plan
from npckit.anatomy.roles import stated_roles
from npckit.anatomy.symmetry import Mirror, find_mirror, find_twins
from npckit.core.arrays import Array
from npckit.core.character import AXES, STATED_FRONT, Character
from npckit.core.clip import Clip
from npckit.core.rig import Evidence, Leg, Rig
from npckit.core.rig_update import as_vector
from npckit.core.skeleton import Skeleton
from npckit.core.surface import Surface

# Of the body's size. Shorter twins are eyes, breasts and the like.
_SHORTEST_LIMB = 0.07
# A rest pose that is less symmetric than this is a frame of some motion.
_POSED = 0.85
_NO_LIMBS = frozenset({"face", "cloth"})
_X, _Y, _Z = np.eye(3)


def rig_of(character: Character) -> Rig:
    """Return the rig of `character`, which gains one now if it has none.

    Only a wrong entry in its `roles` is an error.
    """
    rig = character.rig
    if rig is None:
        rig = infer_rig(character)
        object.__setattr__(character, "rig", rig)
    return rig


def body_of(character: Character) -> Body:
    """Measure the welded surface of `character` on its rig, in the neutral pose."""
    rig = rig_of(character)
    return Body(Surface.welded(character), rig, rig.neutral)


def infer_rig(character: Character) -> Rig:
    """Work out what the joints of `character` are, whatever rig it has."""
    logging.getLogger("npckit").debug("inferring the rig of %s", character.name)
    skeleton, roles = character.skeleton, stated_roles(character)
    found = Rig(skeleton, skeleton.rest)
    shapes = [mesh.positions for mesh in character.meshes]
    arrays = (skeleton.rest_matrices, skeleton.inverse_binds, *shapes)
    if len(skeleton) and all(np.isfinite(array).all() for array in arrays):
        found = _read_shape(character, roles)
    elif character.front:
        found = replace(found, front=as_vector(AXES[character.front]))
    evidence = dict(found.evidence)
    if character.front and np.dot(found.front, AXES[character.front]) > 0.999:
        evidence["front"] = STATED_FRONT
    if character.profile:
        evidence["plan"] = Evidence("stated", "its profile")
    return replace(
        found,
        plan=character.profile or found.plan,
        evidence=evidence,
        roles=dict(character.roles),
        weighted=frozenset().union(*(mesh.weighted_joints for mesh in character.meshes)),
    )


def _read_shape(character: Character, roles: Mapping[str, int]) -> Rig:
    skeleton = character.skeleton
    rivals = _rival_hips(skeleton)
    body, mirror = neutral_body(character, roles, rivals)
    found = _parts(character, body, mirror, roles)
    posed = body.pose is not skeleton.rest or bool(mirror and mirror.fit < _POSED)
    if posed and (upright := straightened(body, found)):
        again = _parts(character, upright, find_mirror(upright), roles)
        found = again if len(again.legs) == 2 else found
    body = Body(body.surface, found, found.neutral)
    chains = tuple(with_hinges(body, chain, character.clips) for chain in found.chains)
    found = replace(found, chains=chains, rivals=() if "hips" in roles else rivals)
    return with_plan(replace(body, rig=found), character.profile)


def _parts(
    character: Character, body: Body, mirror: Mirror | None, roles: Mapping[str, int]
) -> Rig:
    twins = find_twins(body, mirror) if mirror else []
    mirror = mirror or Mirror(_X, body.places[body.rig.bones].mean(axis=0), 0.0)
    pairs = [
        pair
        for pair in twins
        if body.reach[list(pair)].min() > _SHORTEST_LIMB * body.extent
        and named_fraction(body, pair, _NO_LIMBS) < 0.5
    ]
    stated = stated_limbs(character, body, roles, twins)

    stance = find_stance(body, pairs, mirror.normal, _rise(body, roles))
    up, standing = (stance.up, stance.legs) if stance else (_Y, [])
    legs = [make_leg(body, top, "left", up, mirror, {}) for pair in standing for top in pair]
    if character.front and abs(AXES[character.front] @ up) < 0.7:
        front, why = AXES[character.front], STATED_FRONT
    else:
        front, why = _facing(body, up, pairs, legs, mirror, stated, character.clips)
    found = replace(body.rig, up=as_vector(up), front=as_vector(front), evidence={"front": why})
    found = with_limbs(found, body, pairs, standing, mirror, stated, roles)
    stands = stance and not _could_be_props(found.legs, body.skeleton)
    why_up = Evidence("shape", "it stands on its legs") if stands else Evidence()
    found = replace(found, evidence={"up": why_up, "front": why})
    tops = [top for pair in twins for top in pair] + list(stated.values())
    return with_backbone(found, body, tops, roles)


def _rise(body: Body, roles: Mapping[str, int]) -> Array:
    """[3]: the sum of the ways from each stated foot to its stated hip."""
    rise = np.zeros(3)
    for role, hip in roles.items():
        if role.endswith("UpperLeg") and (foot := role.replace("UpperLeg", "Foot")) in roles:
            rise += body.places[hip] - body.places[roles[foot]]
    return rise


def _could_be_props(legs: Sequence[Leg], skeleton: Skeleton) -> bool:
    """Two plain nodes side by side serve a block figure as legs, but may as well be loose props."""
    return bool(legs) and all(len(leg.bones) == 1 and skeleton.helpers[leg.foot] for leg in legs)


def _rival_hips(skeleton: Skeleton) -> tuple[int, ...]:
    """Joints that are all called the hips but for a prefix, as when a file holds two rigs."""
    named: dict[str, list[int]] = {}
    for joint, said in enumerate(map(label, skeleton.names)):
        if said.part == "hips" and not (said.side or said.control or said.end):
            named.setdefault(said.stem, []).append(joint)
    return next((tuple(joints) for joints in named.values() if len(joints) > 1), ())


def _facing(
    body: Body,
    up: Array,
    pairs: Sequence[Pair],
    legs: Sequence[Leg],
    mirror: Mirror,
    stated: Mapping[str, int],
    clips: Sequence[Clip],
) -> tuple[Array, Evidence]:
    if not pairs or abs(mirror.normal @ up) > 0.75:
        return _Z, Evidence()
    front, reason = find_front(body, pairs, legs, up, mirror.normal, clips)
    leftwards = sum(
        (body.ends[top] - mirror.origin) @ mirror.normal * (1 if limb.startswith("left") else -1)
        for limb, top in stated.items()
    )
    if leftwards:
        front = front * np.sign(np.cross(up, front) @ mirror.normal * leftwards)
        return front, Evidence("stated", "the joints stated to be left and right")
    return front, Evidence("shape", reason) if reason else Evidence()
