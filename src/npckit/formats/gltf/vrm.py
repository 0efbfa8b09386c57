"""What a VRM avatar or animation says beyond glTF: facing, humanoid joints and authorship."""

import re
from collections.abc import Mapping
from dataclasses import replace

from npckit.core.character import Character
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.document import Document

_ANIMATION = "VRMC_vrm_animation"
EXTENSIONS = ("VRM", "VRMC_vrm", _ANIMATION)

_ROLE = re.compile(
    "hips|spine|chest|upperChest|neck|head|jaw|(left|right)(Eye|Shoulder|(Upper|Lower)(Arm|Leg)|"
    "Hand|Foot|Toes|(Thumb|Index|Middle|Ring|Little)(Metacarpal|Proximal|Intermediate|Distal))"
)
_CREDIT = (
    *("copyrightInformation", "author", "authors"),
    *("licenseName", "licenseUrl", "otherLicenseUrl", "otherPermissionUrl", "thirdPartyLicenses"),
)


def _stated(document: Document) -> tuple[str | None, Json]:
    extensions = document.root.get("extensions", {})
    version = next((name for name in EXTENSIONS if name in extensions), None)
    return version, extensions[version] if version else {}


def roles(document: Document) -> dict[str, int]:
    """The node of each humanoid bone, by its role. They are bones even if no skin lists them."""
    version, stated = _stated(document)
    bones = stated.get("humanoid", {}).get("humanBones", {})
    if version == "VRM":
        bones = {bone.get("bone", ""): bone for bone in bones}
    nodes, found = range(len(document.items("nodes"))), {}
    for role, bone in bones.items():
        if _ROLE.fullmatch(role) and bone.get("node") in nodes:
            found[role] = int(bone["node"])
        elif bone.get("node", -1) != -1:  # which VRM 0 writes for a bone that is not there
            document.drop(f'the humanoid bone "{role}", whose name or node is unknown')
    return found


def signals(document: Document) -> set[int]:
    """The nodes of a VRM animation whose keys stand for expressions and gaze, and move nothing."""
    version, stated = _stated(document)
    if version != _ANIMATION:
        return set()
    groups = (stated.get("expressions", {}).get(kind, {}) for kind in ("preset", "custom"))
    holders = [stated.get("lookAt", {}), *(each for group in groups for each in group.values())]
    return {holder["node"] for holder in holders if "node" in holder}


def onto_character(character: Character, document: Document, names: Mapping[int, str]) -> Character:
    """`character` with the avatar's data, if it has any. `names` has joint names by node index."""
    version, stated = _stated(document)
    if version is None:
        return character
    meta, credit = stated.get("meta", {}), [character.copyright]
    for value in map(meta.get, _CREDIT):
        credit += value if isinstance(value, list) else [value]
    if version != _ANIMATION:
        document.drop(f"the {version} extension's expressions, gaze, spring bones and toon shading")
        document.drop("the avatar's terms of use, which may forbid changing, selling or sharing it")
    elif signals(document):
        document.drop(f"the {version} extension's expressions and gaze")
    return replace(
        character,
        front="-Z" if version == "VRM" else "+Z",
        roles={role: names[node] for role, node in roles(document).items() if node in names},
        copyright=", ".join(dict.fromkeys(str(part) for part in credit if part)),
    )
