"""Finding out which joints are what, from the shape of a rig, its names and its stated roles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from npckit.anatomy.backbone import with_backbone
from npckit.anatomy.bearing import Pair, find_front, find_stance, named_share
from npckit.anatomy.casting import stated_limbs, with_limbs
from npckit.anatomy.labels import label
from npckit.anatomy.limbs import make_leg
from npckit.anatomy.neutral import neutral_scaffold, straightened
from npckit.anatomy.parts import Anatomy, Leg, Vector
from npckit.anatomy.roles import stated_roles
from npckit.anatomy.scaffold import Scaffold
from npckit.anatomy.symmetry import Mirror, find_mirror, find_twins
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.skeleton import Skeleton
from npckit.core.transform import AXES

# Of the body's size. Shorter twins are eyes, breasts and the like.
_SHORTEST_LIMB = 0.07
# A rest pose that is less symmetric than this is a frame of some motion.
_POSED = 0.85
_NO_LIMBS = frozenset({"face", "cloth"})
_X, _Y, _Z = np.eye(3)


def anatomy_of(character: Character) -> Anatomy:
    """The parts of `character`. Only a wrong entry in its `roles` is an error."""
    return examine(character)[0]


def examine(character: Character) -> tuple[Anatomy, Scaffold | None]:
    """The anatomy, and the rig in the neutral pose in which it was found, if it has one."""
    skeleton, roles = character.skeleton, stated_roles(character)
    known = Anatomy()
    if character.front:
        known = Anatomy(front=_vector(AXES[character.front]), front_reason="what its file says")
    shapes = [mesh.positions for mesh in character.meshes]
    arrays = (skeleton.rest_matrices, skeleton.inverse_binds, *shapes)
    if not len(skeleton) or not all(np.isfinite(array).all() for array in arrays):
        return known, None
    rivals = _rival_hips(skeleton)
    known = replace(known, rivals=() if "hips" in roles else rivals)
    body, mirror = neutral_scaffold(character, roles, rivals)
    found = _parts(known, character, body, mirror, roles)
    posed = body.matrices is not skeleton.rest_matrices or bool(mirror and mirror.fit < _POSED)
    if posed and (upright := straightened(body, found)):
        again = _parts(known, character, upright, find_mirror(upright), roles)
        if len(again.legs) == 2:
            return again, upright
    return found, body


def _parts(
    found: Anatomy,
    character: Character,
    body: Scaffold,
    mirror: Mirror | None,
    roles: Mapping[str, int],
) -> Anatomy:
    twins = find_twins(body, mirror) if mirror else []
    mirror = mirror or Mirror(_X, body.places[body.bones].mean(axis=0), 0.0)
    pairs = [
        pair
        for pair in twins
        if body.reach[list(pair)].min() > _SHORTEST_LIMB * body.size
        and named_share(body, pair, _NO_LIMBS) < 0.5
    ]
    stated = stated_limbs(character, body, roles, twins)

    stance = find_stance(body, pairs, mirror.normal, _rise(body, roles))
    up, standing = (stance.up, stance.legs) if stance else (_Y, [])
    found = replace(found, up=_vector(up))
    legs = [make_leg(body, top, "left", up, mirror, {}) for pair in standing for top in pair]
    found = _facing(found, body, pairs, legs, mirror, stated, character.clips)
    found = with_limbs(found, body, pairs, standing, mirror, stated, roles)
    if stance and not _could_be_props(found.legs, body.skeleton):
        found = replace(found, up_reason="it stands on its legs")
    tops = [top for pair in twins for top in pair] + list(stated.values())
    return with_backbone(found, body, tops, roles)


def _rise(body: Scaffold, roles: Mapping[str, int]) -> Array:
    """[3]: the sum of the ways from each stated foot to its stated hip."""
    rise = np.zeros(3)
    for role, hip in roles.items():
        if role.endswith("UpperLeg") and (foot := role.replace("UpperLeg", "Foot")) in roles:
            rise += body.places[hip] - body.places[roles[foot]]
    return rise


def _could_be_props(legs: Sequence[Leg], skeleton: Skeleton) -> bool:
    """Two plain nodes side by side serve a block figure as legs, but may as well be loose props."""
    return bool(legs) and all(len(leg.chain) == 1 and skeleton.helpers[leg.foot] for leg in legs)


def _vector(direction: Array) -> Vector:
    x, y, z = (np.round(direction, 9) + 0.0).tolist()
    return x, y, z


def _rival_hips(skeleton: Skeleton) -> tuple[int, ...]:
    """Joints that are all called the hips but for a prefix, as when a file holds two rigs."""
    named: dict[str, list[int]] = {}
    for joint, said in enumerate(map(label, skeleton.names)):
        if said.part == "hips" and not (said.side or said.control or said.end):
            named.setdefault(said.stem, []).append(joint)
    return next((tuple(joints) for joints in named.values() if len(joints) > 1), ())


def _facing(
    found: Anatomy,
    body: Scaffold,
    pairs: Sequence[Pair],
    legs: Sequence[Leg],
    mirror: Mirror,
    stated: Mapping[str, int],
    clips: Sequence[Clip],
) -> Anatomy:
    up = np.array(found.up)
    if found.front_reason and abs(np.array(found.front) @ up) < 0.7:
        return found
    leftwards = sum(
        (body.ends[top] - mirror.origin) @ mirror.normal * (1 if limb.startswith("left") else -1)
        for limb, top in stated.items()
    )
    if not pairs or abs(mirror.normal @ up) > 0.75:
        return replace(found, front=_vector(_Z), front_reason=None)
    front, reason = find_front(body, pairs, legs, up, mirror.normal, clips)
    if leftwards:
        front = front * np.sign(np.cross(up, front) @ mirror.normal * leftwards)
        reason = "the joints stated to be left and right"
    return replace(found, front=_vector(front), front_reason=reason)
