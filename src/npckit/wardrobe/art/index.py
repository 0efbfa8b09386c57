"""Finding a pack's art, and choosing among files that claim one place."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from npckit.core.errors import did_you_mean
from npckit.formats.sidecars import is_near
from npckit.storage.files import files_in, fold, record_names, refuse, resolve
from npckit.wardrobe.art.library import Art, PartArt, is_gltf
from npckit.wardrobe.definitions.layout import homes
from npckit.wardrobe.model import Finding, Gender, Settings

_MESHES = "geo/entity/humanoid"
_PICTURES = "textures/entity/humanoid"
_PART_CLIPS = "animations/entity/humanoid"
_NPC_CLIPS = "animations/entity/npc"
_MODELS = (".json", ".glb", ".gltf")
_SUFFIXES = {_MESHES: _MODELS, _PICTURES: (".png",), _PART_CLIPS: (".json",), _NPC_CLIPS: _MODELS}

_PART = r"(?P<slot>[^/]+)/(?P<part>[^/.]+)"
_MESH = r"\.(?:geo\.json|glb|gltf)"
# For each folder: the kinds of resource in it, by the form of their paths.
_FORMS = {
    _MESHES: {"rig": f"humanoid{_MESH}", "mesh": rf"{_PART}(?:\.(?P<variant>male|female))?{_MESH}"},
    _PICTURES: {
        "rig texture": r"(?:humanoid|humanoid/default)\.png",
        "glow mask": rf"{_PART}/(?P<variant>[^/]+)_glowmask\.png",
        "tint mask": rf"{_PART}/(?P<variant>[^/]+)_mask\.png",
        "texture": rf"{_PART}/(?P<variant>[^/]+)\.png",
    },
    _PART_CLIPS: {"animation": rf"{_PART}\.animation\.json"},
    _NPC_CLIPS: {"npc": r"(?P<variant>.+)\.(?:animation\.json|glb|gltf)"},
}
_EXPECTED = {
    _MESHES: "<slot>/<part>[.male|.female].geo.json, .glb or .gltf",
    _PICTURES: "<slot>/<part>/<style>[_mask|_glowmask].png",
    _PART_CLIPS: "<slot>/<part>.animation.json",
    _NPC_CLIPS: "<entity>.animation.json, .glb or .gltf",
}

# A resource's kind, its part as `slot/name`, and its gender, style or NPC. The last two may be "".
_Key = tuple[str, str, str]


@dataclass(frozen=True)
class _Claim:
    file: Path
    layer: int
    namespace: str


def read_art(roots: Sequence[Path], settings: Settings) -> Art:
    """Index the art under `roots`, of which the later lie over the earlier. No file is opened."""
    findings: list[Finding] = []
    claims: dict[_Key, list[_Claim]] = {}
    for layer, root in enumerate(roots):
        record_names(resolve(root, "assets"))  # a new file, such as a mask, can change a result
        for home in homes(root, "assets"):
            for folder, file, path in _files(home):
                claim = _Claim(file, layer, fold(home.name))
                key = _key(folder, path, claim, settings) if is_near(file, root) else _astray(file)
                if isinstance(key, Finding):
                    findings.append(key)
                else:
                    claims.setdefault(key, []).append(claim)
    files = {key: _winner(rivals, settings, findings) for key, rivals in sorted(claims.items())}
    parts = _parts(files)
    npcs = {variant: file for (kind, _, variant), file in files.items() if kind == "npc"}
    rig = files.get(("rig", "", ""))
    base = files.get(("base", "", "")) or (rig if rig and is_gltf(rig) else None)
    findings += _untextured(parts)
    home = resolve(roots[-1], f"assets/{settings.namespace}")
    return Art(home, parts, rig, files.get(("rig texture", "", "")), base, npcs, tuple(findings))


def texture_folder(mesh: Path) -> Path:
    """Where the pictures of the part with this `mesh` belong."""
    part = mesh.name.partition(".")[0]
    return resolve(mesh.parents[4], f"{_PICTURES}/{mesh.parent.name}/{part}")


def _files(home: Path) -> Iterator[tuple[str, Path, str]]:
    """Each file's folder of art, the file, and its lower-case path within that folder."""
    for folder, suffixes in _SUFFIXES.items():
        top = resolve(home, folder)
        for file in files_in(top, suffixes, deep=True, on_error=refuse):
            yield folder, file, fold(file.relative_to(top).as_posix())


def _astray(file: Path) -> Finding:
    message = "a link leads from it to a hidden or distant file, which may be no part of the pack"
    remedy = "if it is, copy it here, or lay the pack that holds it over this one"
    return Finding("distant_link", "error", file, message, remedy)


def _key(folder: str, path: str, claim: _Claim, settings: Settings) -> _Key | Finding:
    for kind, form in _FORMS[folder].items():
        if not (match := re.fullmatch(form, path)):
            continue
        slot, part, variant = (match.groupdict().get(k) or "" for k in ("slot", "part", "variant"))
        if kind == "npc":
            is_base = variant == "base"
            return ("base", "", "") if is_base else (kind, "", f"{claim.namespace}:{variant}")
        if slot and slot not in settings.slots:
            message = f'it is ignored, as there is no slot "{slot}"'
            remedy = f"move it to a slot's folder: {did_you_mean(slot, settings.slots)}"
            return Finding("unknown_slot", "warning", claim.file, message, remedy)
        return kind, slot and f"{slot}/{part}", variant
    remedy = f"put it at {folder}/{_EXPECTED[folder]}"
    if path.count("/") > (2 if folder == _PICTURES else 1):
        message = "it is ignored, as it lies in a nested folder"
        return Finding("nested_folder", "warning", claim.file, message, remedy)
    message = "it is ignored, as its path names no part"
    return Finding("stray_file", "warning", claim.file, message, f"{remedy}; <part> has no dot")


def _winner(rivals: list[_Claim], settings: Settings, findings: list[Finding]) -> Path:
    """The last root's; then the pack's own namespace's, or the first's by name; then Bedrock's."""

    def rank(claim: _Claim) -> tuple[object, ...]:
        path = claim.file.as_posix()
        is_foreign = claim.namespace != fold(settings.namespace)
        # Swapping the case puts a lower-case spelling first.
        return -claim.layer, is_foreign, claim.namespace, is_gltf(claim.file), path.swapcase()

    winner, *losers = sorted(rivals, key=rank)
    for loser in losers:
        if loser.namespace != winner.namespace:
            kind, remedy = "namespace_clash", "rename one of the two, or remove the one not wanted"
        elif loser.layer == winner.layer:
            kind, remedy = "duplicate_art", "keep one of the two"
        else:
            continue  # Replacing a file is what a later root is for.
        message = f"it is not used, as {winner.file} takes the same place"
        findings.append(Finding(kind, "warning", loser.file, message, remedy))
    return winner.file


def _parts(files: dict[_Key, Path]) -> dict[str, PartArt]:
    parts: dict[str, PartArt] = {}
    for (kind, name, variant), file in files.items():
        if not name:
            continue
        part = parts.setdefault(name, PartArt())
        if kind == "mesh":
            part.meshes[cast("Gender | None", variant or None)] = file
        elif kind == "animation":
            part.animation = file
        else:
            masks = {"tint mask": part.tint_masks, "glow mask": part.glow_masks}
            masks.get(kind, part.textures)[variant] = file
    return dict(sorted(parts.items()))


def _untextured(parts: dict[str, PartArt]) -> Iterator[Finding]:
    for name, part in parts.items():
        for mesh in part.meshes.values():
            if not part.textures and not is_gltf(mesh):
                masks = " (a mask is not a style)" if part.tint_masks or part.glow_masks else ""
                message = f"{name} is skipped, as it has no base PNG{masks}"
                remedy = f"add {texture_folder(mesh) / 'default.png'}"
                yield Finding("no_texture", "warning", mesh, message, remedy)
