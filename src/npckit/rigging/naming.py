"""Giving a fitted biped the joint names and joint axes of Mixamo, Unreal or VRM."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from npckit.anatomy.infer import rig_of
from npckit.anatomy.joint_names import FINGERS
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.joint_axes import with_axes
from npckit.core.joint_edits import with_joint_names, with_split_bone
from npckit.core.names import unique
from npckit.core.rig import SIDES, Rig
from npckit.rigging.humanoid import humanoid_roles
from npckit.storage.tables import package_tables

Standard = Literal["mixamo", "unreal", "vrm"]
_Table = Mapping[str, Any]

_STANDARDS = package_tables(__package__, "naming.toml")
_X, _Y, _Z = np.eye(3)
_DIRECTIONS = {"left": _X, "right": -_X, "up": _Y, "down": -_Y, "front": _Z, "back": -_Z}
# The part that each bone belongs to, and the way that it runs on the left of a T-pose.
_PARTS = {
    **{bone: (bone, _Y) for bone in ("root", "hips", "neck", "head")},
    **dict.fromkeys(("spine", "chest", "upperChest"), ("spine", _Y)),
    **dict.fromkeys(("Shoulder", "UpperArm", "LowerArm"), ("arm", _X)),
    **dict.fromkeys(("Hand", "Index", "Middle", "Ring", "Little"), ("hand", _X)),
    **dict.fromkeys(("UpperLeg", "LowerLeg"), ("leg", -_Y)),
    "Thumb": ("thumb", _X),
    "Foot": ("foot", _Z),
    "Toes": ("toes", _Z),
}
# An arm that is further than this from level is in no T-pose.
_T_POSE_SLACK = np.radians(15)


def known_standard(name: str) -> _Table:
    """Look up the standard called `name`. An unknown one is an error."""
    if name not in _STANDARDS:
        raise NpckitError(
            f'there is no naming standard "{name}"', hint=did_you_mean(str(name), _STANDARDS)
        )
    return _STANDARDS[name]


def with_standard_names(character: Character, name: str) -> Character:
    """Rename the joints of a fitted `character`, and turn their axes, as the standard `name` asks.

    Its surface does not move. Raises an error for a body without two legs and a pair of arms.
    """
    standard, rig = known_standard(name), rig_of(character)
    if len(rig.legs) != 2 or len(rig.arms) < 2 or not rig.spine:
        raise NpckitError(
            f"{name} names are for a body with two legs and two arms, and it has "
            f"{len(rig.legs)} legs and {len(rig.arms)} arms",
            file=character.source,
            hint="leave `names` out, or state its `profile` if it is such a body",
        )
    while len(rig.spine) < standard["spine"]:
        lengths = np.linalg.norm(rig.skeleton.rest.translations[list(rig.spine)], axis=1)
        (added,) = unique(["Spine"], taken=rig.skeleton.names)
        character = with_split_bone(character, rig.spine[lengths.argmax()], added)
        rig = rig_of(character)
    roles = humanoid_roles(rig)
    if rig.root is not None:
        roles["root"] = rig.root
    if "axes" in standard:
        axes = _axes(rig, roles, standard)
    else:
        axes = np.tile(quat.IDENTITY, (len(rig.skeleton), 1))
        character = character.noting(*_unless_t_posed(rig))
    character = with_axes(character, axes)
    names = _names(rig, roles, standard)
    kept = {
        role: joint
        for role, joint in character.roles.items()
        if role not in roles and rig.skeleton.index(joint) not in roles.values()
    }
    stated = {role: rig.skeleton.names[joint] for role, joint in roles.items()} | kept
    character = replace(character, roles=stated, rig=replace(rig_of(character), roles=stated))
    return with_joint_names(character, names)


def _split(role: str) -> tuple[int, str]:
    """Split `role` into its side, which is 1 only on the right, and its bone or its finger."""
    side = next((side for side in SIDES if role.startswith(side)), "")
    bone = role.removeprefix(side)
    finger = next((f.title() for f in FINGERS if bone.startswith(f.title())), None)
    return int(side == "right"), finger or bone


def _names(rig: Rig, roles: Mapping[str, int], standard: _Table) -> tuple[str, ...]:
    """Name every joint [J]. One that the standard lacks keeps its own name, if that is free."""
    skeleton = rig.skeleton
    found = {}
    if "names" not in standard:
        found = {joint: role for role, joint in roles.items()}
        found |= {chain.joints[0]: "jaw" for chain in rig.of_kind("jaw")}
    numbers = {joint: n for c in rig.of_kind("finger") for n, joint in enumerate(c.joints[-3:], 1)}
    tips = {helper.driver: helper.joint for helper in rig.helpers if helper.kind == "end"}
    for role, joint in roles.items():
        side, bone = _split(role)
        for table, named, beyond in (("names", joint, 0), ("tips", tips.get(joint), 1)):
            if named is not None and (pattern := standard.get(table, {}).get(bone)):
                number = numbers.get(joint, 0) + beyond
                found[named] = pattern.format(side=standard["sides"][side], number=number)
    others = [joint for joint in range(len(skeleton)) if joint not in found]
    own = unique((skeleton.names[joint] for joint in others), taken=found.values())
    found |= dict(zip(others, own, strict=True))
    return tuple(standard.get("prefix", "") + found[joint] for joint in range(len(skeleton)))


def _axes(rig: Rig, roles: Mapping[str, int], standard: _Table) -> Array:
    """Find each joint's orientation [J, 4] in model space.

    The standard gives it for a T-pose. From there it swings as little as it can, after its parent,
    to lie along its bone, so that the standard's clips pose the body however it was modelled.
    """
    skeleton = rig.skeleton
    bones = {joint: _split(role) for role, joint in roles.items()}
    directions = _bone_directions(rig) @ rig.frame[:3, :3].T
    across = _knuckle_lines(rig)
    # The last row is for the parent of a root.
    swings = np.tile(quat.IDENTITY, (len(skeleton) + 1, 1))
    axes = np.empty((len(skeleton), 4))
    for joint, parent in enumerate(skeleton.parents.tolist()):
        own = joint in bones or joint in rig.neck
        side, bone = bones.setdefault(joint, bones.get(parent, (0, "root")))
        part, along = _PARTS[bone]
        stated, flip = standard["axes"][part], np.array([-1 if side else 1, 1, 1])
        aim, along, direction = stated["aim"] if own else "bone", along * flip, directions[joint]
        # A sole lies flat, whatever the shin does.
        upright = own and (aim != "bone" or part == "foot")
        swing = quat.IDENTITY if upright else swings[parent]
        if aim == "level":
            along, direction = _Z, direction * (1, 0, 1)
        if aim != "fixed" and np.linalg.norm(direction) > 1e-9:
            swing = quat.multiply(quat.between(quat.rotate(swing, along), direction), swing)
        if joint in across:
            swing = _rolled(swing, along, across[joint])
        x, y = _DIRECTIONS[stated["x"]], _DIRECTIONS[stated["y"]]
        matrix = np.column_stack([x, y, np.cross(x, y)])
        if side:
            matrix = flip[:, None] * matrix * standard["mirror"]
        swings[joint], axes[joint] = swing, quat.multiply(swing, quat.from_matrix(matrix))
    return quat.multiply(quat.from_matrix(rig.frame[:3, :3].T), axes)


def _bone_directions(rig: Rig) -> Array:
    """Find the way [J, 3] from each joint to the next of its chain, in model space; 0 for a tip."""
    skeleton, places = rig.skeleton, rig.skeleton.rest_positions
    following = {joint: list(below) for joint, below in enumerate(skeleton.children) if below}
    following |= {h.driver: [h.joint] for h in rig.helpers if h.kind == "end" and h.driver}
    trunk = [joint for chain in rig.of_kind("spine") for joint in chain.joints]
    trunk += [*rig.neck, *([] if rig.head is None else [rig.head])]
    for joints in (*(chain.joints for chain in rig.chains), trunk):
        following |= {joint: [joints[index + 1]] for index, joint in enumerate(joints[:-1])}
    for arm in rig.arms:
        if knuckles := [finger.joints[0] for finger in rig.fingers(arm) if finger.order]:
            following[arm.joints[-1]] = knuckles
    directions = np.zeros_like(places)
    for joint, below in following.items():
        directions[joint] = places[below].mean(axis=0) - places[joint]
    return directions


def _knuckle_lines(rig: Rig) -> dict[int, Array]:
    """Find, for each hand of several fingers, the way [3] to its index finger in body space."""
    places, lines = affine.points(rig.frame, rig.skeleton.rest_positions), {}
    for arm in rig.arms:
        knuckles = [finger.joints[0] for finger in rig.fingers(arm) if finger.order]
        if arm.hand is not None and len(knuckles) > 1:
            lines[arm.hand] = places[knuckles[0]] - places[knuckles[-1]]
    return lines


def _rolled(swing: Array, along: Array, front: Array) -> Array:
    """Roll `swing` [4] about its own axis `along` [3], until its +Z is nearest to `front` [3]."""
    local = quat.rotate(quat.inverse(swing), front)
    angle = np.arctan2(np.cross(_Z, local) @ along, local @ _Z)
    return quat.multiply(swing, quat.from_rotvec(angle * along))


def _unless_t_posed(rig: Rig) -> list[Note]:
    places = affine.points(rig.frame, rig.skeleton.rest_positions)
    arms = unit(np.array([places[arm.joints[-1]] - places[arm.shoulder] for arm in rig.arms[:2]]))
    if np.abs(arms[:, 0]).min() > np.cos(_T_POSE_SLACK):
        return []
    message = "VRM clips start from a T-pose, which it is not in: saving it as a .vrm gives it one"
    return [Note("t_pose", message, "info")]
