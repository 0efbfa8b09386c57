"""What npckit reads of a VRM avatar or animation: facing, humanoid joints and authorship."""

import re
from collections.abc import Mapping
from dataclasses import replace

from npckit.core.character import Character
from npckit.core.passthrough import VRM_0, VRM_1
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.document import Document

ANIMATION = "VRMC_vrm_animation"

ROLE = re.compile(
    "hips|spine|chest|upperChest|neck|head|jaw|(left|right)(Eye|Shoulder|(Upper|Lower)(Arm|Leg)|"
    "Hand|Foot|Toes|(Thumb|Index|Middle|Ring|Little)(Metacarpal|Proximal|Intermediate|Distal))"
)
_CREDIT = (
    *("copyrightInformation", "author", "authors"),
    *("licenseName", "licenseUrl", "otherLicenseUrl", "otherPermissionUrl", "thirdPartyLicenses"),
)


def _stated(document: Document) -> tuple[str | None, Json]:
    extensions = document.root.get("extensions", {})
    version = next((name for name in (VRM_1, VRM_0, ANIMATION) if name in extensions), None)
    return version, extensions[version] if version else {}


def _bones(version: str | None, stated: Json) -> dict[str, Json]:
    bones = stated.get("humanoid", {}).get("humanBones", {})
    return {bone.get("bone", ""): bone for bone in bones} if version == VRM_0 else dict(bones)


def roles(document: Document) -> dict[str, int]:
    """Return the node of each humanoid bone, by role. They are bones even if no skin lists them."""
    nodes, found = range(len(document.items("nodes"))), {}
    for role, bone in _bones(*_stated(document)).items():
        if ROLE.fullmatch(role) and bone.get("node") in nodes:
            found[role] = int(bone["node"])
        elif bone.get("node", -1) != -1:  # which VRM 0 writes for a bone that is not there
            document.drop(f'the humanoid bone "{role}", whose name or node is unknown')
    return found


def passed_on(document: Document) -> Json:
    """Return the file's extensions, less what roles and materials hold of an avatar.

    The humanoid bones are by role in both versions, and have no nodes. VRM 0 names its first
    person's bone only if that is not the head.
    """
    extensions = dict(document.root.get("extensions", {}))
    version, stated = _stated(document)
    if version in (VRM_0, VRM_1):
        bones = {
            role: {key: value for key, value in bone.items() if key != "node"}
            for role, bone in _bones(version, stated).items()
        }
        rest = {key: value for key, value in stated.items() if key != "materialProperties"}
        view, head = rest.get("firstPerson"), roles(document).get("head")
        if isinstance(view, dict) and view.get("firstPersonBone") in (head, -1):
            rest["firstPerson"] = {k: v for k, v in view.items() if k != "firstPersonBone"}
        extensions[version] = rest | {
            "humanoid": stated.get("humanoid", {}) | {"humanBones": bones}
        }
    if version == VRM_1 and extensions.pop(VRM_0, None):
        document.drop("the VRM 0 data of an avatar that is also a VRM 1")
    return extensions


def signals(document: Document) -> set[int]:
    """Return the nodes of a VRM animation whose keys stand for expressions and gaze."""
    version, stated = _stated(document)
    if version != ANIMATION:
        return set()
    groups = (stated.get("expressions", {}).get(kind, {}) for kind in ("preset", "custom"))
    holders = [stated.get("lookAt", {}), *(each for group in groups for each in group.values())]
    return {holder["node"] for holder in holders if "node" in holder}


def onto_character(character: Character, document: Document, names: Mapping[int, str]) -> Character:
    """Give `character` the avatar's facing, roles and credit. `names` has joints' by node index."""
    version, stated = _stated(document)
    if version is None:
        return character
    meta, credit = stated.get("meta", {}), []
    for value in map(meta.get, _CREDIT):
        credit += value if isinstance(value, list) else [value]
    known = f", {character.copyright}, "
    new = (str(part) for part in credit if part and f", {part}, " not in known)
    if signals(document):
        document.drop(f"the {version} extension's expressions and gaze")
    return replace(
        character,
        front="-Z" if version == VRM_0 else "+Z",
        roles={role: names[node] for role, node in roles(document).items() if node in names},
        copyright=", ".join(filter(None, dict.fromkeys([character.copyright, *new]))),
    )
