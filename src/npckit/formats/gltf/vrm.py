"""What a VRM avatar says about itself beyond glTF: facing, humanoid joints and authorship."""

from collections.abc import Mapping
from dataclasses import replace

from npckit.core.character import Character
from npckit.formats.gltf.document import Document

EXTENSIONS = ("VRM", "VRMC_vrm")


def onto_character(character: Character, document: Document, names: Mapping[int, str]) -> Character:
    """`character` with the avatar's data, if it has any. `names` has joint names by node index."""
    extensions = document.root.get("extensions", {})
    version = next((name for name in EXTENSIONS if name in extensions), None)
    if version is None:
        return character
    avatar = extensions[version]
    bones = avatar.get("humanoid", {}).get("humanBones", {})
    if version == "VRM":
        bones = {bone["bone"]: bone for bone in bones}
    meta = avatar.get("meta", {})
    authors = meta.get("authors") or [meta.get("author")]
    credit = [*authors, meta.get("licenseName") or meta.get("licenseUrl")]
    document.drop(f"the {version} extension's expressions, spring bones and toon shading")
    return replace(
        character,
        front="-Z" if version == "VRM" else "+Z",
        roles={role: names[b["node"]] for role, b in bones.items() if b.get("node") in names},
        copyright=character.copyright or ", ".join(str(part) for part in credit if part),
    )
