"""The files of behaviours, cues, props and the registry; docs/engine-world.md describes them."""

import json
from dataclasses import replace
from typing import Any

from npckit.engines.godot.importing import Imported, prop_settings
from npckit.engines.godot.shading import restated
from npckit.engines.plan import Files, Model, Plan
from npckit.engines.world import standard_places, world_data
from npckit.formats import gltf

SCRIPTS = (
    *("world.gd", "behavior.gd", "member.gd", "cue_table.gd", "props.gd", "registry.gd"),
    *("display.gd", "shown.gd", "shown.gdshader", "hull.gd", "restyled.gd"),
)


def files(plan: Plan) -> Files:
    """Give world.json, which the `SCRIPTS` read, and the props."""
    cast = [{"id": actor.id, "model": actor.model.id} for actor in plan.actors]
    data = {"format_version": 1, "characters": cast, **world_data(plan)}
    found = {"npckit/world.json": json.dumps(data, allow_nan=False).encode() + b"\n"}
    for prop in plan.props:
        meshes = tuple(map(restated, prop.character.meshes))
        found[f"props/{prop.id}.glb"] = gltf.encode(replace(prop.character, meshes=meshes))
        found[f"props/{prop.id}.glb.import"] = prop_settings(meshes)
    return found


def places(model: Model, imported: Imported) -> dict[str, dict[str, Any]]:
    """Give the `bone` of each joint and standard name, and for the latter its place on it."""
    bones = list(imported.bones.values())
    standard = standard_places(model.character)
    return {
        **{name: {**place, "bone": bones[place["joint"]]} for name, place in standard.items()},
        **{name: {"bone": bone} for name, bone in imported.bones.items()},
    }
