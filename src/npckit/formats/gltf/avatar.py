"""Making a character obey VRM's rules, and writing its humanoid map."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from npckit.core import affine, quat
from npckit.core.attribution import notices
from npckit.core.character import AXES, Character, Note
from npckit.core.errors import NpckitError
from npckit.core.joint_axes import aligned_with_model
from npckit.core.names import listed
from npckit.core.passthrough import VRM_0, VRM_1, Vector
from npckit.core.transform import transform, yaw_of
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.vrm import ROLE

_SIDES = ("left", "right")
_LEG, _ARM = ("UpperLeg", "LowerLeg", "Foot"), ("UpperArm", "LowerArm", "Hand")
# The bones that every VRM has. Each lies below the one before it.
CHAINS = (
    ("hips", "spine", "head"),
    *(("hips", *(side + bone for bone in _LEG)) for side in _SIDES),
    *(("spine", *(side + bone for bone in _ARM)) for side in _SIDES),
)
_KNUCKLES = ("Metacarpal", "Proximal", "Intermediate", "Distal")
_THUMBS = {VRM_0: _KNUCKLES[1:], VRM_1: ("Metacarpal", "Proximal", "Distal")}
_GAZE = {VRM_0: ("firstPerson", "firstPersonBoneOffset"), VRM_1: ("lookAt", "offsetFromHeadBone")}
# What the specification takes when nothing is stated: the least that may be granted.
_STRICTEST_TERMS = {
    "licenseUrl": "https://vrm.dev/licenses/1.0/",
    "avatarPermission": "onlyAuthor",
    "allowExcessivelyViolentUsage": False,
    "allowExcessivelySexualUsage": False,
    "commercialUsage": "personalNonProfit",
    "allowPoliticalOrReligiousUsage": False,
    "allowAntisocialOrHateUsage": False,
    "creditNotation": "required",
    "allowRedistribution": False,
    "modification": "prohibited",
}


def refusal(character: Character, cause: str) -> NpckitError:
    """Return the error for a character that cannot be a VRM."""
    return NpckitError(
        f"a VRM is a humanoid, and {character.name} {cause}",
        file=character.source,
        hint="end the output's name in .glb; `roles` in a recipe name joints that were missed",
    )


def require_humanoid(character: Character) -> None:
    """Refuse a character that lacks a mesh, or a role that VRM requires."""
    if not character.meshes:
        raise refusal(character, "has no mesh")
    if missing := [role for chain in CHAINS for role in chain if role not in character.roles]:
        raise refusal(character, f"has no joint for {listed(missing)}")


def as_avatar(character: Character) -> Character:
    """Make `character` a VRM of the version that it was, or else a VRM 1 with the strictest terms.

    It is turned to face as that version asks. For VRM 0, bones lose their rest rotations too.
    """
    require_humanoid(character)
    character = with_terms(character)
    version = character.passthrough.vrm
    front = "+Z" if character.front is None or AXES[character.front][1] else character.front
    if turn := yaw_of("-Z" if version == VRM_0 else "+Z") - yaw_of(front):
        character = transform(character, rotation=np.round(quat.from_yaw(turn), 15))
    if version == VRM_0:
        character = aligned_with_model(character)
    # The version says which way it faces.
    held = replace(character.passthrough, faces_as_built=False)
    return replace(character, front=None, passthrough=held)


def with_terms(character: Character) -> Character:
    """Give `character` the extension of a VRM 1 that grants nothing, unless it is an avatar."""
    held = character.passthrough
    if held.vrm:
        return character
    stated = held.items.get("asset", {}).get("extras")
    author = stated.get("author") if isinstance(stated, dict) else None
    meta = {"name": character.name, "authors": [str(author or "Unknown")], **_STRICTEST_TERMS}
    if texts := notices(character):
        meta["thirdPartyLicenses"] = "\n\n".join(texts)
    avatar = {"specVersion": "1.0", "meta": meta, "humanoid": {"humanBones": {}}}
    message = (
        "it had no terms of use, so the VRM grants nothing: only its author may use, change or "
        "share it; a VRM editor can widen that"
    )
    return _with_extension(character, VRM_1, avatar).noting(Note("vrm_terms", message, "guess"))


def with_gaze_on_head(character: Character) -> Character:
    """Restate where an avatar looks from in the space of its head, which may be a new joint."""
    held, skeleton = character.passthrough, character.skeleton
    head = skeleton.indices.get(character.roles.get("head", ""))
    if held.vrm is None or head is None:
        return character
    table, key = _GAZE[held.vrm]
    avatar = held.extensions[held.vrm]
    stated = avatar.get(table)
    if not isinstance(stated, dict) or "firstPersonBone" in stated:
        return character
    if not isinstance(offset := stated.get(key), Vector):
        return character
    node = next(node for node in held.nodes if node.name == offset.node)
    above = np.eye(4) if node.joint is None else skeleton.rest_matrices[skeleton.index(node.joint)]
    matrix = affine.inverse(skeleton.rest_matrices[head]) @ above @ node.matrix
    xyz = tuple(affine.points(matrix, np.array(offset.xyz)).tolist())
    stated = stated | {key: replace(offset, xyz=xyz, node=None)}
    return _with_extension(character, held.vrm, avatar | {table: stated})


def _with_extension(character: Character, name: str, value: Json) -> Character:
    held = character.passthrough
    root = {**held.items.get("root", {}), "extensions": {**held.extensions, name: value}}
    return replace(character, passthrough=replace(held, items={**held.items, "root": root}))


def finish(root: Json, character: Character) -> None:
    """Complete the written JSON of an avatar: its humanoid map, and what VRM 0 repeats."""
    if (version := character.passthrough.vrm) is None:
        return
    humanoid = root["extensions"][version]["humanoid"]
    known, joints = humanoid["humanBones"], character.skeleton.indices
    bones = {
        role: {**known.get(role, {}), "node": joints[name]}
        for role, name in _in_version(character.roles, version).items()
        if name in joints
    }
    humanoid["humanBones"] = bones
    if version == VRM_0:
        humanoid["humanBones"] = [
            {"useDefaultValues": True, **bone, "bone": role} for role, bone in bones.items()
        ]
        view = root["extensions"][version].get("firstPerson")
        if isinstance(view, dict) and "head" in bones:
            view.setdefault("firstPersonBone", bones["head"]["node"])
        for mesh in root.get("meshes", ()):
            if "weights" in mesh:
                for primitive in mesh["primitives"]:
                    if isinstance(stated := primitive.get("extras", {}), dict):
                        primitive["extras"] = stated | {
                            "targetNames": mesh["extras"]["targetNames"]
                        }


def _in_version(roles: Mapping[str, str], version: str) -> dict[str, str]:
    """Select the `roles` that `version` has. The two name a thumb's three bones differently."""
    found = {
        role: name
        for role, name in roles.items()
        if ROLE.fullmatch(role) and ("Thumb" in role or "Metacarpal" not in role)
    }
    for thumb in (f"{side}Thumb" for side in _SIDES):
        stated = [knuckle for knuckle in _KNUCKLES if thumb + knuckle in found]
        if not set(stated) <= set(_THUMBS[version]):
            names = [found.pop(thumb + knuckle) for knuckle in stated]
            found |= {thumb + k: name for k, name in zip(_THUMBS[version], names, strict=False)}
    return found
