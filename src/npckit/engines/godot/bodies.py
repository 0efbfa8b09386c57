"""`<id>_body.tscn`: a CharacterBody3D around a character's scene."""

import math

import numpy as np

from npckit.engines.bodies import Json
from npckit.engines.godot.scenes import Scene, numbers

SCRIPTS = ("body.gd", "body_footing.gd", "body_route.gd", "body_steering.gd")


def body_scene(id_: str, body: Json) -> str:
    """Write the scene of the character `id_`, whose `body_plan` is `body`."""
    scene = Scene()
    root = {
        "script": scene.outside("Script", "npckit/body.gd"),
        "top_speed": body["walk"],
        "acceleration": body["acceleration"],
        "turn_rate": round(math.degrees(body["turn_rate"]), 3),
        "step_height": body["step"],
        "medium": f'"{body["medium"]}"',
    }
    cos, sin = math.cos(body["heading"]), math.sin(body["heading"])
    # A capsule's own axis is Y.
    basis = np.array([[cos, sin, 0], [0, 0, -1], [-sin, cos, 0]]) if body["lying"] else np.eye(3)
    shape = {
        "transform": f"Transform3D({numbers([*basis.round(9).ravel(), *body['centre']])})",
        "shape": scene.inside(
            "CapsuleShape3D", {"radius": body["radius"], "height": body["length"]}
        ),
    }
    scene.node(f"{id_}_body", "CharacterBody3D", root)
    scene.node("Shape", "CollisionShape3D", shape)
    scene.node("Character", scene.outside("PackedScene", f"{id_}.tscn"), {})
    return scene.text()
