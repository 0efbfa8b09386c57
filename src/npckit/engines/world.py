"""Behaviours, cues, props and standard sockets, as the data that Godot and three.js read."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from npckit.anatomy.infer import rig_of
from npckit.anatomy.palms import palm_named
from npckit.anatomy.sockets import standard_joints
from npckit.core import affine
from npckit.core.character import Character
from npckit.engines.plan import Model, Plan, Prop, machine_plan
from npckit.runtime.behavior import INTERVAL
from npckit.runtime.controllers import load_family
from npckit.runtime.world.cache import array_bytes, image_bytes
from npckit.statemachine import Family, Machine, Parameter
from npckit.statemachine.terms import key_of

Json = dict[str, Any]

_ALWAYS_THERE = "guard"


def world_data(plan: Plan) -> Json:
    """Give all of `plan` that belongs to no one character. `memory` is in bytes, once loaded."""
    families = {_ALWAYS_THERE: load_family(_ALWAYS_THERE), **plan.behaviors}
    models: list[Model | Prop] = [*plan.models, *plan.props]
    return {
        "behaviors": {name: behavior_plan(name, family) for name, family in families.items()},
        "cues": list(plan.cues),
        "props": [{"id": prop.id, "name": prop.name} for prop in plan.props],
        "memory": {each.id: _memory(each.character) for each in models},
    }


def behavior_plan(name: str, family: Family) -> Json:
    """Give a `machine_plan` for the `base` and for each of the `units`.

    Each has all the parameters and events of the family, and each transition has its `key`.
    """
    shared = {key: Parameter(p.type) for machine in family for key, p in machine.parameters.items()}
    events = list(dict.fromkeys(event for machine in family for event in machine.events))

    def planned(machine: Machine) -> Json:
        data, parameters = machine_plan(machine, INTERVAL), {**shared, **machine.parameters}
        for state in data["states"]:
            # A behaviour's `clip_end` holds for one step, as that of a loop does.
            state["loop"] = machine.states[state["name"]].loop is not False
            for way, own in zip(state["transitions"], machine.ways_out(state["name"]), strict=True):
                way["key"] = key_of(own, machine.parameters)
        listed = [{"name": key, **asdict(each)} for key, each in parameters.items()]
        return {**data, "parameters": listed, "events": events}

    units = {unit: planned(machine) for unit, machine in family.units.items()}
    return {"name": name, "base": planned(family.base), "units": units}


def standard_places(character: Character) -> Mapping[str, Json]:
    """Resolve the standard names, such as `hand_r`, that no socket or joint of `character` has.

    Each has a `joint`, and a `position`, a `rotation` (x, y, z, w) and a `scale` in its space.
    """
    if not len(character.skeleton):
        return {}
    taken = {*character.skeleton.names, *(socket.name for socket in character.sockets)}
    places = {}
    for name, joint in standard_joints(rig_of(character)).items():
        if name not in taken:
            holder, matrix = palm_named(character, name) or (joint, np.eye(4))
            parts = (part.round(7).tolist() for part in affine.decompose(matrix))
            placed = dict(zip(("position", "rotation", "scale"), parts, strict=True))
            places[name] = {"joint": int(holder), **placed}
    return places


def _memory(character: Character) -> int:
    return array_bytes(character) + sum(map(image_bytes, character.images))
