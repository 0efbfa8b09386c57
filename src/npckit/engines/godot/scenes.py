"""The scenes, in Godot's text format. Only ids get into them, never a user's name as it is."""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from npckit.core import affine
from npckit.engines.godot.description import Json
from npckit.engines.godot.importing import SKELETON, Imported
from npckit.engines.plan import Actor

# The arguments of `Scene.node`.
SceneNode = tuple[str, str, Mapping[str, object]]


class Scene:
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


def character(actor: Actor, imported: Imported, data: Json, springs: Sequence[SceneNode]) -> str:
    """The scene of `actor`, whose description is `data`."""
    scene = Scene()
    root = {
        "script": scene.outside("Script", "npckit/character.gd"),
        "description": scene.outside("JSON", f"{actor.id}.json"),
    }
    scene.node(actor.id, "Node3D", root)
    scene.node("Model", scene.outside("PackedScene", imported.path), {})
    _add_springs(scene, springs)
    scene.node("Version", "Node", {"script": scene.outside("Script", "npckit/version.gd")})
    _add_tint(scene, actor, imported)
    _add_sockets(scene, actor, imported, data)
    return scene.text()


def review(ids: Sequence[str]) -> str:
    """The scene that shows the characters with these `ids`."""
    scene = Scene()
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


def _add_springs(scene: Scene, springs: Sequence[SceneNode]) -> None:
    if springs:
        (path, kind, values), *colliders = springs
        scene.node(path, kind, {**values, "script": scene.outside("Script", "npckit/springs.gd")})
        for collider in colliders:
            scene.node(*collider)


def _add_tint(scene: Scene, actor: Actor, imported: Imported) -> None:
    values = {"script": scene.outside("Script", "npckit/tint.gd")}
    if actor.tint:
        values["color"] = (
            f"Color({numbers([*(c / 255 for c in bytes.fromhex(actor.tint[1:])), 1])})"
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


def _add_sockets(scene: Scene, actor: Actor, imported: Imported, data: Json) -> None:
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
        placed = numbers([*matrix[:3, :3].ravel(), *matrix[:3, 3]])
        scene.node(path, "Marker3D", {"transform": f"Transform3D({placed})"})


def _section(heading: str, values: Mapping[str, object]) -> str:
    return f"[{heading}]\n" + "".join(f"{key} = {value}\n" for key, value in values.items())


def numbers(values: Sequence[float]) -> str:
    """Write `values` as the arguments of a vector, a colour or a transform."""
    return ", ".join(f"{value + 0.0:.7g}" for value in values)
