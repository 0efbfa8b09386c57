"""The scenes, in Godot's text format. Only ids get into them, never a user's name as it is."""

import json
import math
from collections.abc import Mapping, Sequence

import numpy as np

from npckit.core import affine
from npckit.engines.godot.description import Json
from npckit.engines.godot.importing import SKELETON, Imported
from npckit.engines.plan import Actor

# npckit's fades ease in and out: a curve with level ends is the same smoothstep.
_EASE = "[Vector2(0, 0), 0.0, 0.0, 0, 0, Vector2(1, 1), 0.0, 0.0, 0, 0]"
_GRAPH_STEP = 220  # pixels between nodes in the editor's graphs


class _Scene:
    """Collects sections, and gives them in the order that Godot needs."""

    def __init__(self) -> None:
        self._outside: list[str] = []
        self._inside: list[str] = []
        self._nodes: list[str] = []

    def outside(self, type_: str, path: str) -> str:
        """A reference to the file at `path`, relative to the scene."""
        id_ = len(self._outside) + 1
        self._outside.append(f'[ext_resource type="{type_}" path="{path}" id="{id_}"]\n')
        return f'ExtResource("{id_}")'

    def inside(self, type_: str, values: Mapping[str, object]) -> str:
        """A reference to a new resource."""
        id_ = f"{type_}_{len(self._inside) + 1}"
        self._inside.append(_section(f'sub_resource type="{type_}" id="{id_}"', values))
        return f'SubResource("{id_}")'

    def node(self, path: str, kind: str, values: Mapping[str, object]) -> None:
        """Add the root, and then nodes by their paths below it. `kind` is a class or a scene."""
        parent, _, name = path.rpartition("/")
        place = f' parent="{parent or "."}"' if self._nodes else ""
        what = f"{place} instance={kind}" if "(" in kind else f' type="{kind}"{place}'
        self._nodes.append(_section(f'node name="{name}"{what}', values))

    def text(self) -> str:
        """The .tscn file."""
        return "\n".join(["[gd_scene format=3]\n", *self._outside, *self._inside, *self._nodes])


def character(actor: Actor, imported: Imported, data: Json) -> str:
    """The scene of `actor`, whose description is `data`."""
    scene = _Scene()
    root = {
        "script": scene.outside("Script", "npckit/character.gd"),
        "description": scene.outside("JSON", f"{actor.id}.json"),
    }
    scene.node(actor.id, "Node3D", root)
    scene.node("Model", scene.outside("PackedScene", imported.path), {})
    if data["clips"]:
        tree = {
            # character.gd starts and advances it, so the editor shows the rest pose.
            "active": "false",
            "callback_mode_process": 2,
            "root_node": 'NodePath("../Model")',
            "tree_root": _state_machine(scene, data),
            "anim_player": 'NodePath("../Model/AnimationPlayer")',
        }
        scene.node("AnimationTree", "AnimationTree", tree)
    _add_tint(scene, actor, imported)
    _add_sockets(scene, actor, imported, data)
    return scene.text()


def review(ids: Sequence[str]) -> str:
    """The scene that shows the characters with these `ids`."""
    scene = _Scene()
    shown = ", ".join(scene.outside("PackedScene", f"{id_}.tscn") for id_ in ids)
    root = {
        "script": scene.outside("Script", "npckit/review.gd"),
        "characters": f"Array[PackedScene]([{shown}])",
    }
    light = {
        "background_mode": 1,
        "background_color": "Color(0.36, 0.39, 0.44, 1)",
        "ambient_light_source": 2,
        "ambient_light_color": "Color(1, 1, 1, 1)",
        "ambient_light_energy": 0.5,
    }
    scene.node("Review", "Node3D", root)
    scene.node(
        "Camera", "Camera3D", {"environment": scene.inside("Environment", light), "projection": 1}
    )
    scene.node(
        "Sun", "DirectionalLight3D", {"rotation": "Vector3(-0.7, 0.3, 0)", "light_energy": 0.7}
    )
    scene.node("Title", "Label", {"offset_left": 12.0, "offset_top": 8.0})
    return scene.text()


def _state_machine(scene: _Scene, data: Json) -> str:
    """A node for each state, in a ring, and beside them one for each clip, which `play` uses."""
    states = data["controller"]["states"]
    values: dict[str, object] = {}
    radius = _GRAPH_STEP * max(1, len(states) / 5)
    for index, state in enumerate(states.values()):
        angle = math.tau * index / len(states)
        x, y = 2 * _GRAPH_STEP + radius * (1 - math.cos(angle)), 100 - radius * math.sin(angle)
        values[f"states/{state['node']}/node"] = _blend_tree(scene, state["clips"])
        values[f"states/{state['node']}/position"] = f"Vector2({round(x)}, {round(y)})"
    for index, clip in enumerate(data["clips"].values()):
        values[f"states/{clip['node']}/node"] = _blend_tree(scene, [clip])
        values[f"states/{clip['node']}/position"] = f"Vector2(0, {100 + 50 * index})"
    values["states/End/position"] = "Vector2(200, 200)"

    ease = scene.inside("Curve", {"_data": _EASE, "point_count": 2})
    first = states[data["controller"]["initial"]]["node"]
    links = [f'"Start", "{first}", {scene.inside("AnimationNodeStateMachineTransition", {})}']
    for name, state in states.items():
        for to in dict.fromkeys(way["to"] for way in state["transitions"] if way["to"] != name):
            fade = {"xfade_time": float(states[to]["fade"]), "xfade_curve": ease}
            link = scene.inside("AnimationNodeStateMachineTransition", fade)
            links.append(f'"{state["node"]}", "{states[to]["node"]}", {link}')
    values["transitions"] = f"[{', '.join(links)}]"
    return scene.inside("AnimationNodeStateMachine", values)


def _blend_tree(scene: _Scene, clips: Sequence[Json]) -> str:
    """Each clip behind a seek, by which the script sets its time, and blended over the slower.

    A long clip is a switch among its pieces.
    """
    values: dict[str, object] = {}

    def add(name: str, type_: str, settings: Mapping[str, object], column: int, row: int) -> str:
        values[f"nodes/{name}/node"] = scene.inside(type_, settings)
        values[f"nodes/{name}/position"] = f"Vector2({column * _GRAPH_STEP}, {row * _GRAPH_STEP})"
        return name

    links, top = [], "seek_0"
    for i, clip in enumerate(clips):
        played, names = f"clip_{i}", clip["animations"]
        if len(names) == 1:
            add(played, "AnimationNodeAnimation", {"animation": f'&"{names[0]}"'}, 0, i)
        else:
            inputs: dict[str, object] = {"input_count": len(names)}
            for n, name in enumerate(names):
                inputs |= {f"input_{n}/name": f'"{n}"', f"input_{n}/reset": "false"}
                piece = {"animation": f'&"{name}"'}
                node = add(f"piece_{i}_{n}", "AnimationNodeAnimation", piece, -1 - i, n)
                links.append((played, n, node))
            add(played, "AnimationNodeTransition", inputs, 0, i)
        seek = add(f"seek_{i}", "AnimationNodeTimeSeek", {}, 1, i)
        links.append((seek, 0, played))
        if i:
            blend = add(f"blend_{i}", "AnimationNodeBlend2", {"sync": "true"}, 1 + i, i)
            links += [(blend, 0, top), (blend, 1, seek)]
            top = blend
    links.append(("output", 0, top))
    values["nodes/output/position"] = f"Vector2({(1 + len(clips)) * _GRAPH_STEP}, 0)"
    wires = ", ".join(f'&"{to}", {port}, &"{source}"' for to, port, source in links)
    return scene.inside("AnimationNodeBlendTree", {**values, "node_connections": f"[{wires}]"})


def _add_tint(scene: _Scene, actor: Actor, imported: Imported) -> None:
    values = {"script": scene.outside("Script", "npckit/tint.gd")}
    if actor.tint:
        values["color"] = (
            f"Color({_numbers([*(c / 255 for c in bytes.fromhex(actor.tint[1:])), 1])})"
        )
    paths = dict.fromkeys(use.path for use in imported.masks.values())
    textures = {path: scene.outside("Texture2D", path) for path in paths}
    uses = (
        f'"{material}": {{"mask": {textures[use.path]}, '
        f'"in_texture": {json.dumps(use.in_texture)}, '
        f'"mask_on_uv2": {json.dumps(use.mask_on_uv2)}}}'
        for material, use in imported.masks.items()
    )
    scene.node("Tint", "Node", {**values, "masks": f"{{{', '.join(uses)}}}"})


def _add_sockets(scene: _Scene, actor: Actor, imported: Imported, data: Json) -> None:
    scene.node("Sockets", "Node3D", {})
    for socket in actor.model.sockets:
        path = data["sockets"][socket.name]
        holder = path.rpartition("/")[0]
        if socket.joint is None:
            scene.node(holder, "Node3D", {})
        else:
            attachment = {
                "use_external_skeleton": "true",
                "external_skeleton": f'NodePath("../../{SKELETON}")',
                "bone_name": f'"{imported.bones[socket.joint]}"',
            }
            scene.node(holder, "BoneAttachment3D", attachment)
        matrix = affine.compose(np.array(socket.position), np.array(socket.rotation), np.ones(3))
        placed = _numbers([*matrix[:3, :3].ravel(), *matrix[:3, 3]])
        scene.node(path, "Marker3D", {"transform": f"Transform3D({placed})"})


def _section(heading: str, values: Mapping[str, object]) -> str:
    return f"[{heading}]\n" + "".join(f"{key} = {value}\n" for key, value in values.items())


def _numbers(values: Sequence[float]) -> str:
    return ", ".join(f"{value + 0.0:.7g}" for value in values)
