"""Clip libraries as AnimationLibrary resources, in text, so that Godot keeps every key as it is."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Channel, Clip, constant
from npckit.core.names import unique
from npckit.core.sampling import properties
from npckit.core.skeleton import Skeleton
from npckit.engines.godot import static_file
from npckit.engines.godot.importing import godot_names
from npckit.engines.godot.keys import without_splines
from npckit.engines.ids import safe_ids
from npckit.engines.plan import Files
from npckit.reactions.table import Table, Unit
from npckit.storage.files import sha256

INDEX = "reactions.json"
_SCRIPTS = ("reactions.gd", "fitting.gd", "leftovers.gd", "overlay.gd", "pose.gd")
_CHOOSING = ("generator.gd", "selector.gd")
# From the root of one of npckit's GLBs, as Godot imports it. fitting.gd finds any other path.
_SKELETON = "Armature/Skeleton3D"
_TRACKS = {"translation": "position_3d", "rotation": "rotation_3d", "scale": "scale_3d"}
_SHORTEST = 0.001  # seconds; Godot has no shorter animation
_SPLINE_RATE = 240
_LARGEST = 2**63


def library_paths(models: Sequence[str]) -> dict[str, str]:
    """By model id, the path of its resource: the model's own, in letters that are safe anywhere."""

    def safe(part: str) -> str:
        return part if part == "models" else safe_ids([part])[0].lower()

    paths = unique("/".join(map(safe, model.split("/"))) for model in models)
    return {model: f"{path}.tres" for model, path in zip(models, paths, strict=True)}


def shared_files(paths: Mapping[str, str], units: Iterable[Unit]) -> Files:
    """The scripts, the README, and the index of `paths`, which are by model id."""
    index = {
        "format_version": 1,
        "models": paths,
        "units": [
            {"name": unit.name, "file": unit.file, "library": paths[unit.model]}
            for unit in units
            if unit.model and unit.model in paths
        ],
    }
    return {
        **{f"npckit/{name}": static_file(name) for name in (*_SCRIPTS, *_CHOOSING)},
        "README.md": static_file("reactions.md"),
        INDEX: json.dumps(index, indent=2).encode() + b"\n",
    }


def resource(table: Table, library: Character) -> bytes:
    """The .tres of `library`'s clips. Its metadata `npckit` has `table` and the skeleton."""
    skeleton, clips = library.skeleton, {clip.name: clip for clip in library.clips}
    # Godot's importer makes the same replacements.
    bones = unique(_text(name).replace(":", "_").replace("/", "_") for name in skeleton.names)
    sections, links, entries = [], [], []
    for entry in table:
        facts: dict[str, Any] = entry.model_dump(mode="json") | {"animation": None, "events": []}
        if entry.clip is not None:
            clip, name = clips[entry.clip], f"{entry.index}_{safe_ids([entry.name])[0]}"
            events = sorted(clip.events, key=lambda event: event.time)
            facts["animation"] = name
            facts["events"] = [
                {"name": each.name, "time": min(each.time, clip.duration), "data": each.data}
                for each in events
            ]
            sections.append(_animation(name, clip, skeleton, bones))
            links.append(f'&"{name}": SubResource("Animation_{name}")')
        entries.append(facts)
    data = {
        "format_version": 1,
        "model": table.model,
        "bones": _bones(skeleton, bones),
        "entries": entries,
    }
    data["digest"] = sha256("".join([*sections, _literal(data)]).encode())
    main = (
        "[resource]\n_data = {\n"
        + ",\n".join(links)
        + f"\n}}\nmetadata/npckit = {_literal(data)}\n"
    )
    return "\n".join(['[gd_resource type="AnimationLibrary" format=3]\n', *sections, main]).encode()


def _bones(skeleton: Skeleton, imported: Sequence[str]) -> list[dict[str, Any]]:
    """Each joint, with its name in the `track`s, and its `id` in an exported character."""
    ids, rest = godot_names(skeleton.names), skeleton.rest
    return [
        {
            "name": name,
            "track": imported[joint],
            "id": ids[name],
            "parent": int(skeleton.parents[joint]),
            "position": rest.translations[joint].tolist(),
            "rotation": rest.rotations[joint].tolist(),
            "scale": rest.scales[joint].tolist(),
        }
        for joint, name in enumerate(skeleton.names)
    ]


def _animation(name: str, clip: Clip, skeleton: Skeleton, bones: Sequence[str]) -> str:
    keyed = {(c.target, c.path): c for c in without_splines(clip, _SPLINE_RATE).channels}
    lines = [
        f'[sub_resource type="Animation" id="Animation_{name}"]',
        f'resource_name = "{name}"',
        f"length = {max(clip.duration, _SHORTEST)!r}",
    ]
    # A track for everything, since a player leaves what has none where the last clip put it.
    tracks = (
        (bones[joint], keyed.get((target, path)) or constant(target, path, rests[joint], 0))
        for joint, target in enumerate(skeleton.names)
        for path, rests in properties(skeleton.rest).items()
    )
    for number, (bone, channel) in enumerate(tracks):
        lines += (f"tracks/{number}/{line}" for line in _track(bone, channel))
    return "\n".join(lines) + "\n"


def _track(bone: str, channel: Channel) -> list[str]:
    keys = np.column_stack([channel.times, np.ones(len(channel.times)), channel.values])
    if not channel.varies:
        keys = keys[:1]
    return [
        f'type = "{_TRACKS[channel.path]}"',
        f"path = NodePath({_literal(f'{_SKELETON}:{bone}')})",
        f"interp = {int(channel.interpolation != 'STEP')}",
        "loop_wrap = false",  # the last key holds, as in glTF
        f"keys = PackedFloat32Array({_floats(keys)})",
    ]


def _floats(values: Array) -> str:
    """Nine digits, which give back the same float32."""
    return ", ".join(f"{value + 0.0:.9g}" for value in values.astype(np.float32).ravel().tolist())


def _literal(value: object) -> str:
    """JSON data in Godot's syntax, whose strings take any character but a quote as it is."""
    if isinstance(value, str):
        escaped = _text(value).replace("\\", "\\\\").replace('"', '\\"')
        return '"' + escaped.replace("\n", "\\n").replace("\r", "\\r") + '"'
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(k)}: {_literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        rows = any(isinstance(each, Mapping) for each in value)
        return "[" + (",\n" if rows else ", ").join(map(_literal, value)) + "]"
    if isinstance(value, int) and not -_LARGEST <= value < _LARGEST:
        return f'"{value}"'  # too long for Godot's integers, and a float would lose digits
    return json.dumps(value, allow_nan=False)


def _text(text: str) -> str:
    """Without what Godot's strings cannot hold."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()
