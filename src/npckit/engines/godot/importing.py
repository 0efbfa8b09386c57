"""A model as Godot's importer must get it in order to change nothing, and the settings for that."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from npckit.core.character import Character, Note
from npckit.core.clip import Channel, Clip, constant
from npckit.core.material import TINT_MASK, Image
from npckit.core.mesh import Mesh
from npckit.core.names import listed
from npckit.core.passthrough import LIGHTS, Node, Passthrough, Properties
from npckit.core.references import with_extensions, without_extensions
from npckit.engines.godot.keys import pieces, straightened
from npckit.engines.godot.shading import differences, restated
from npckit.engines.ids import safe_ids
from npckit.engines.plan import Files, Model
from npckit.formats import gltf
from npckit.mesh.tint.retint import tinted_in

SKELETON = "Model/Armature/Skeleton3D"
# The importer's own nodes, and what a mixer or a user's state machine takes to mean something else.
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

    `bones` and `animations` give Godot's names by npckit's, and a long clip has one for each of
    its equal pieces. `masks` are by Godot's material name.
    """

    path: str
    files: Files
    bones: Mapping[str, str]
    animations: Mapping[str, tuple[str, ...]]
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
    whole, notes = straightened(model)
    cut = {clip.name: pieces(_holding_morphs(clip, character)) for clip in whole}
    animations = _animation_names(cut)
    notes += tuple(note for mesh in character.meshes for note in differences(mesh, model.id))

    if unread := character.passthrough.extensions:
        message = f"{model.id}: Godot's model is without {listed(unread)}, which it does not read"
        notes += (Note("dropped", message),)

    def renamed(channel: Channel) -> Channel:
        return replace(
            channel, target=(parts if channel.path == "weights" else bones)[channel.target]
        )

    clips = (
        replace(piece, name=id_, channels=tuple(map(renamed, piece.channels)))
        for name, ids in animations.items()
        for id_, piece in zip(ids, cut[name], strict=True)
    )
    meshes, masks, files = _meshes(model, parts)
    # With every node a bone and every mesh skinned, the imported tree always has one shape.
    skeleton = replace(
        character.skeleton, names=tuple(bones.values()), helpers=np.zeros(len(bones), bool)
    )
    plain = Character(model.id, skeleton, meshes, tuple(clips), copyright=character.copyright)
    plain = replace(plain, passthrough=_passthrough(character, bones, taken=nodes.values()))
    path = f"models/{model.id}-model.glb"  # the root node is named after it; no other has a hyphen
    loops = {n: c.loop and len(cut[c.name]) == 1 for c in model.clips for n in animations[c.name]}
    files |= {
        path: gltf.encode(without_extensions(plain, unread)),
        f"{path}.import": _scene_settings(loops, meshes),
    }
    return Imported(path, files, bones, animations, masks, notes)


def _passthrough(
    character: Character, bones: Mapping[str, str], *, taken: Iterable[str]
) -> Passthrough:
    """Keep what Godot's importer reads: empties, cameras, lights and extras, under safe names."""
    held, used = character.passthrough, [*_TAKEN, *taken]
    kept = [node for node in held.nodes if node.mesh is None and node.name != "Armature"]
    free = [node.name for node in kept if not node.is_joint]
    names = {**bones, **dict(zip(free, safe_ids([*used, *free])[len(used) :], strict=True))}

    def read_by_godot(properties: Properties) -> Properties:
        light = {k: v for k, v in properties.get("extensions", {}).items() if k == LIGHTS}
        return with_extensions(properties, light)

    nodes = (
        Node(
            names[node.name],
            bones.get(node.joint or ""),
            node.matrix,
            read_by_godot(node.properties),
            names.get(node.parent or ""),
        )
        for node in kept
    )
    asset = read_by_godot(held.items.get("asset", {}))
    return Passthrough(tuple(nodes), {"asset": asset}, held.credits)


def _animation_names(cut: Mapping[str, Sequence[Clip]]) -> dict[str, tuple[str, ...]]:
    """By the name of each clip, those of its pieces, which are numbered if there are several."""
    wanted = {
        name: [f"{name}\0{n + 1}" for n in range(len(parts))] if len(parts) > 1 else [name]
        for name, parts in cut.items()
    }
    ids = godot_names(each for names in wanted.values() for each in names)
    return {name: tuple(ids[each] for each in names) for name, names in wanted.items()}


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


def prop_settings(meshes: Iterable[Mesh]) -> bytes:
    """Give the .import file of a prop, which has no clips."""
    return _scene_settings({}, meshes)


def _scene_settings(loops: Mapping[str, bool], meshes: Iterable[Mesh]) -> bytes:
    return _settings(
        "scene",
        {
            "nodes/use_name_suffixes": False,
            "nodes/use_node_type_suffixes": False,
            # Only a normal map needs them, and without UVs Godot reports an error.
            "meshes/ensure_tangents": any("normalTexture" in m.material.textures for m in meshes),
            "meshes/force_disable_compression": True,
            "meshes/light_baking": 0,  # by default it would be baked into the level's light
            "import_script/path": "../npckit/importer.gd",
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
