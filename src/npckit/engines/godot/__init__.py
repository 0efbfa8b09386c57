"""The export for Godot 4; docs/godot.md says what it holds, and why."""

import json
from importlib import resources
from pathlib import Path

from npckit.core.character import Note
from npckit.engines.godot import bodies, scenes, world
from npckit.engines.godot.description import describe
from npckit.engines.godot.importing import prepared
from npckit.engines.godot.springs import spring_nodes
from npckit.engines.plan import Files, Plan
from npckit.engines.shipped import shipped
from npckit.storage.atomic import write_bytes

# The importer reads a second set of joints and weights.
INFLUENCES = 8

_PROJECT = "project.godot"
_SCRIPTS = (
    *("character.gd", "director.gd", "form.gd", "repertoire.gd", "review.gd", "rules.gd"),
    *("clip.gd", "gait.gd", "inertia.gd", "layers.gd", "playback.gd", "track.gd"),
    *("feed.gd", "pose.gd", "poser.gd", "reel.gd", "soles.gd"),
    *("ik.gd", "ik_aim.gd", "ik_foot.gd", "ik_ground.gd", "ik_leg.gd", "ik_legs.gd", "ik_lock.gd"),
    *("ik_modifier.gd", "ik_order.gd", "ik_pose.gd", "ik_settings.gd"),
    *bodies.SCRIPTS,
    *("importer.gd", "springs.gd", "tint.gd", "tint.gdshader", "version.gd"),
)


def static_file(name: str) -> bytes:
    """One of the files that are the same in every export."""
    return shipped(resources.files(__name__) / "files" / name)


def files(plan: Plan) -> Files:
    """All of the export but project.godot. Every path within them is relative."""
    found = {f"npckit/{name}": static_file(name) for name in (*_SCRIPTS, *world.SCRIPTS)}
    found |= world.files(plan)
    found["README.md"] = static_file("README.md")
    found["review.tscn"] = scenes.review([actor.id for actor in plan.actors]).encode()
    imports = {model: prepared(model) for model in plan.models}
    springs = {model: spring_nodes(model.character, imports[model].bones) for model in imports}
    for imported in imports.values():
        found |= imported.files
    for actor in plan.actors:
        data = describe(actor, imports[actor.model])
        found[f"{actor.id}.json"] = json.dumps(data, allow_nan=False).encode() + b"\n"
        scene = scenes.character(actor, imports[actor.model], data, springs[actor.model])
        found[f"{actor.id}.tscn"] = scene.encode()
        found[f"{actor.id}_body.tscn"] = bodies.body_scene(actor.id, data["body"]).encode()
        found[f"{actor.id}.png"] = actor.portrait
        if actor.credits:
            found[f"{actor.id}.CREDITS.md"] = actor.credits
    return found


def losses(plan: Plan) -> list[Note]:
    """What Godot will not show as npckit does."""
    return [note for model in plan.models for note in prepared(model).notes]


def start_project(folder: Path) -> list[Path]:
    """Make `folder` a project, unless it is in one: Godot ignores a project within another.

    The file is the user's from then on, since Godot keeps their settings in it. Returns it if new.
    """
    home = folder.resolve()
    if any((each / _PROJECT).exists() for each in (home, *home.parents)):
        return []
    write_bytes(folder / _PROJECT, static_file(_PROJECT))
    return [folder / _PROJECT]
