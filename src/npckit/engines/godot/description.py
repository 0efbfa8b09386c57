"""The JSON that character.gd reads. It is the only file of an export that holds users' names."""

import math
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from npckit.core.surface import Surface
from npckit.engines.godot.importing import Imported, godot_names
from npckit.engines.plan import Actor
from npckit.statemachine import Machine, State

Json = dict[str, Any]

_HEADINGS = {"+X": math.pi / 2, "-X": -math.pi / 2, "-Z": math.pi}
_NO_CONTROLLER = {"initial": "", "interval": 0, "parameters": {}, "events": [], "states": {}}


def describe(actor: Actor, imported: Imported) -> Json:
    """Each state and each clip has a `node`, which names it in the AnimationTree."""
    model, bones = actor.model, list(imported.bones.values())
    if model.clips and not actor.controller:  # morphs alone, with no skeleton for a crowd to play
        first = State(clip=model.clips[0].name, loop=model.clips[0].loop)
        actor = replace(actor, controller=Machine({"play": first}, "play"))
    states = list(actor.controller.states) if actor.controller else []
    nodes = godot_names([*states, *(f"clip {clip.name}\0" for clip in model.clips)])
    clips = {
        clip.name: {
            **asdict(clip),
            "name": clip.copy_of or clip.name,
            "animations": imported.animations[clip.name],
            "node": nodes[f"clip {clip.name}\0"],
        }
        for clip in model.clips
    }
    sockets = godot_names(socket.name for socket in model.sockets)
    rest = Surface.of(model.character).rest
    return {
        "format_version": 1,
        "name": actor.name,
        "height": model.height,
        "reach": float(np.linalg.norm(rest[:, ::2], axis=1).max()),
        "heading": _HEADINGS.get(model.facing, 0.0),
        "clips": {name: clip for name, clip in clips.items() if clip["copy_of"] is None},
        "controller": _controller(actor, clips, nodes) if actor.controller else _NO_CONTROLLER,
        "sockets": {name: f"Sockets/{node}/Socket" for name, node in sockets.items()},
        "soles": [
            [{"bone": bones[p.joint], "point": p.point, "weight": p.weight} for p in vertex]
            for vertex in model.soles
        ],
    }


def _controller(actor: Actor, clips: dict[str, Json], nodes: dict[str, str]) -> Json:
    controller: Json = actor.to_dict()["controller"]
    states = {}
    for state in controller["states"]:
        gait = state["gait"] or {"members": [{"clip": state["clip"]}], "knots": []}
        states[state["name"]] = {
            "node": nodes[state["name"]],
            "clips": [clips[member["clip"]] for member in gait["members"]],
            "strides": gait["members"] if gait["knots"] else [],
            "knots": gait["knots"],
            "loop": state["loop"] or bool(state["gait"]),
            "fade": state["fade"],
            "transitions": state["transitions"],
        }
    parameters = {each["name"]: each for each in controller["parameters"]}
    return {**controller, "parameters": parameters, "states": states}
