"""A model as Godot's importer must get it in order to change nothing, and the settings for that."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from npckit.core.character import Character, Note
from npckit.core.clip import Channel, Clip, constant
from npckit.core.material import TINT_MASK, Image
from npckit.core.mesh import Mesh
from npckit.core.tint.again import tinted_in
from npckit.engines.godot.key_rate import key_rate, without_splines
from npckit.engines.godot.shading import differences, restated
from npckit.engines.ids import safe_ids
from npckit.engines.plan import Files, Model
from npckit.formats import gltf

SKELETON = "Model/Armature/Skeleton3D"
# The importer's own nodes, and what a state machine or a mixer takes to mean something else.
_TAKEN = ("Armature", "Skeleton3D", "AnimationPlayer", "Start", "End", "RESET", "playback")
_MASK_SETTINGS = {"compress/mode": 0, "detect_3d/compress_to": 0, "process/fix_alpha_border": False}


@dataclass(frozen=True)
class MaskUse:
    """How a material reads the mask at `path`; the rest are parameters of tint.gdshader."""

    path: str
    in_texture: bool
    mask_on_uv2: bool


@dataclass(frozen=True, eq=False)
class Imported:
    """The `files` of one model, whose GLB is at `path`.

    `bones` and `animations` give Godot's names by npckit's; `masks` are by Godot's material name.
    """

    path: str
    files: Files
    bones: Mapping[str, str]
    animations: Mapping[str, str]
    masks: Mapping[str, MaskUse]
    notes: tuple[Note, ...]


def godot_names(names: Iterable[str]) -> dict[str, str]:
    """For each distinct name, one that Godot neither changes nor reads a meaning into."""
    distinct = list(dict.fromkeys(names))
    return dict(zip(distinct, safe_ids([*_TAKEN, *distinct])[len(_TAKEN) :], strict=True))


_prepared: WeakKeyDictionary[Model, Imported] = WeakKeyDictionary()


def prepared(model: Model) -> Imported:
    """The files of `model`, made once. It plays as `model.glb` does, under safe names."""
    if model not in _prepared:
        _prepared[model] = _prepare(model)
    return _prepared[model]


def _prepare(model: Model) -> Imported:
    character = model.character
    # One list, since a mesh's node and a bone may not share a name. The prefix is not kept.
    nodes = godot_names([*character.skeleton.names, *(f"\0{m.name}" for m in character.meshes)])
    bones = {name: nodes[name] for name in character.skeleton.names}
    parts = {mesh.name: nodes[f"\0{mesh.name}"] for mesh in character.meshes}
    animations = godot_names(clip.name for clip in character.clips)
    rate, notes = key_rate(model)
    notes += tuple(note for mesh in character.meshes for note in differences(mesh, model.id))

    def renamed(channel: Channel) -> Channel:
        return replace(
            channel, target=(parts if channel.path == "weights" else bones)[channel.target]
        )

    clips = (
        replace(clip, name=animations[clip.name], channels=tuple(map(renamed, clip.channels)))
        for clip in (
            without_splines(_holding_morphs(each, character), rate) for each in character.clips
        )
    )
    meshes, masks, files = _meshes(model, parts)
    # With every node a bone and every mesh skinned, the imported tree always has one shape.
    skeleton = replace(
        character.skeleton, names=tuple(bones.values()), helpers=np.zeros(len(bones), bool)
    )
    plain = Character(model.id, skeleton, meshes, tuple(clips), copyright=character.copyright)
    path = f"models/{model.id}-model.glb"  # the root node is named after it; no other has a hyphen
    loops = {animations[clip.name]: clip.loop for clip in model.clips}
    files |= {path: gltf.encode(plain), f"{path}.import": _scene_settings(rate, loops, meshes)}
    return Imported(path, files, bones, animations, masks, notes)


def _holding_morphs(clip: Clip, character: Character) -> Clip:
    """`clip`, keying the morphs that do not rest at 0. Godot's importer ignores their weights."""
    keyed = {channel.target for channel in clip.channels if channel.path == "weights"}
    rests = {mesh.name: np.array([m.weight for m in mesh.morphs]) for mesh in character.meshes}
    held = (
        constant(name, "weights", weights, clip.duration)
        for name, weights in rests.items()
        if weights.any() and name not in keyed and not clip.layer
    )
    return replace(clip, channels=(*clip.channels, *held))


def _meshes(
    model: Model, parts: Mapping[str, str]
) -> tuple[tuple[Mesh, ...], dict[str, MaskUse], Files]:
    """The meshes with their tint masks taken out, how those are used, and their files."""
    materials = list(dict.fromkeys(mesh.material for mesh in model.character.meshes))
    names = safe_ids(material.name or "material" for material in materials)
    paths: dict[Image, str] = {}
    files: Files = {}
    meshes, masks = [], {}
    for source in model.character.meshes:
        name, mesh = names[materials.index(source.material)], restated(source)
        slots, uvs = dict(mesh.material.textures), mesh.uvs
        if mask := slots.pop(TINT_MASK, None):
            in_texture = tinted_in(mesh) == "texture"
            path = paths.setdefault(mask.image, f"models/{model.id}-mask{len(paths) + 1}.png")
            masks[name] = MaskUse(path, in_texture, mask.uv_set > 0 and not in_texture)
            settings = {**_MASK_SETTINGS, "mipmaps/generate": in_texture}
            files |= {path: mask.image.data, f"{path}.import": _settings("texture", settings)}
            if 1 < mask.uv_set < len(uvs):  # Godot has two UV sets
                uvs = (uvs[0], uvs[mask.uv_set], *uvs[2:])
        shapes = safe_ids(morph.name for morph in mesh.morphs)
        meshes.append(
            replace(
                mesh,
                name=parts[mesh.name],
                rigid=False,
                uvs=uvs,
                morphs=tuple(replace(m, name=n) for m, n in zip(mesh.morphs, shapes, strict=True)),
                material=replace(mesh.material, name=name, textures=slots),
            )
        )
    return tuple(meshes), masks, files


def _scene_settings(rate: int, loops: Mapping[str, bool], meshes: Iterable[Mesh]) -> bytes:
    return _settings(
        "scene",
        {
            "nodes/use_name_suffixes": False,
            "nodes/use_node_type_suffixes": False,
            # Only a normal map needs them, and without UVs Godot reports an error.
            "meshes/ensure_tangents": any("normalTexture" in m.material.textures for m in meshes),
            "meshes/generate_lods": False,
            "meshes/force_disable_compression": True,
            "animation/fps": rate,
            "animation/trimming": False,
            "animation/remove_immutable_tracks": False,
            "gltf/naming_version": 2,
            "gltf/embedded_image_handling": 3,  # kept inside, and lossless
            "_subresources": {
                "animations": {n: {"settings/loop_mode": int(loop)} for n, loop in loops.items()},
                "nodes": {"PATH:AnimationPlayer": {"optimizer/enabled": False}},
            },
        },
    )


def _settings(importer: str, values: Mapping[str, object]) -> bytes:
    """An .import file with no paths in it, which Godot completes wherever it lies."""
    version = "importer_version=1\n" if importer == "scene" else ""
    lines = "".join(f"{key}={json.dumps(value)}\n" for key, value in values.items())
    return f'[remap]\n\nimporter="{importer}"\n{version}\n[params]\n\n{lines}'.encode()
