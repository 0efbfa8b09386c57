"""The JSON that character.gd reads. It is the only file of an export that holds users' names."""

import math
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from npckit.core.character import Character
from npckit.core.sampling import properties
from npckit.core.skeleton import Skeleton
from npckit.core.surface import Surface
from npckit.engines.bodies import body_plan
from npckit.engines.godot.importing import Imported, godot_names
from npckit.engines.godot.lifts import lifts
from npckit.engines.godot.world import places
from npckit.engines.plan import Actor, ClipPlan, Model, Playing
from npckit.statemachine import Machine, State

Json = dict[str, Any]

_HEADINGS = {"+X": math.pi / 2, "-X": -math.pi / 2, "-Z": math.pi}
_NO_CONTROLLER = {"initial": "", "interval": 0, "parameters": [], "events": [], "states": []}
_ROUNDING = 1e-6  # of a value's size
_PATHS = ("rotation", "translation", "scale")


def describe(actor: Actor, imported: Imported) -> Json:
    """Describe `actor`. Its `controller` is a `machine_plan`, and a joint is an index of `joints`.

    `copies` are the clips, in place or in shorter steps, that only the controller plays.
    """
    model, shared = actor.model, actor.model.to_dict()
    if model.clips and not actor.controller:  # morphs alone, with no skeleton for a crowd to play
        first = State(clip=model.clips[0].name, loop=model.clips[0].loop)
        machine = Machine({"play": first}, "play")
        actor = replace(actor, controller=machine, playing={"play": Playing(first.clip)})
    clips = {clip.name: _clip(clip, model.character, imported) for clip in model.clips}
    sockets = godot_names(socket.name for socket in model.sockets)
    rest = Surface.of(model.character).rest
    return {
        "format_version": 2,
        "name": actor.name,
        "height": model.height,
        "reach": float(np.linalg.norm(rest[:, ::2], axis=1).max()),
        "heading": _HEADINGS.get(model.facing, 0.0),
        "clips": {name: clip for name, clip in clips.items() if clip["copy_of"] is None},
        "copies": {name: clip for name, clip in clips.items() if clip["copy_of"] is not None},
        "controller": actor.to_dict()["controller"] or _NO_CONTROLLER,
        "sockets": {name: f"Sockets/{node}/Socket" for name, node in sockets.items()},
        "live": _live(model),
        "lifts": lifts(actor),
        "places": places(model, imported),
        "joints": _joints(model.character.skeleton, imported),
        **{key: shared[key] for key in ("soles", "waist", "parts")},
        "limbs": model.limbs,
        "body": body_plan(actor),
    }


def _clip(plan: ClipPlan, character: Character, imported: Imported) -> Json:
    animations = imported.animations[plan.name]
    facts = {**asdict(plan), "name": plan.copy_of or plan.name, "animations": animations}
    if plan.layer:  # Godot's importer gives every clip the tracks of all
        joints, channels = character.skeleton.indices, character.clip(plan.name).channels
        facts["keyed"] = {
            path: [joints[c.target] for c in channels if c.path == path] for path in _PATHS
        }
    return facts


def _live(model: Model) -> dict[str, list[int]]:
    """List for each of `_PATHS` the joints that ever leave their rest. No other is mixed."""
    skeleton = model.character.skeleton
    rests = properties(skeleton.rest)
    live: dict[str, set[int]] = {path: set() for path in _PATHS}
    live["rotation"].update(model.waist.joints)
    live["translation"].update(np.flatnonzero(skeleton.parents < 0).tolist())  # for the lift
    for channel in (c for clip in model.character.clips for c in clip.channels if c.path in live):
        joint = skeleton.indices[channel.target]
        rest = rests[channel.path][joint]
        if joint not in live[channel.path] and (
            np.abs(channel.values - rest).max() > _ROUNDING * np.linalg.norm(rest)
            or (channel.tangents is not None and channel.tangents.any())
        ):
            live[channel.path].add(joint)
    return {path: sorted(joints) for path, joints in live.items()}


def _joints(skeleton: Skeleton, imported: Imported) -> list[Json]:
    """List each joint with its `bone`, and at `rest` its rotation, position and scale."""
    rest = skeleton.rest
    rows = np.hstack([rest.rotations, rest.translations, rest.scales]).tolist()
    return [
        {"name": name, "bone": imported.bones[name], "parent": parent, "rest": row}
        for name, parent, row in zip(skeleton.names, skeleton.parents.tolist(), rows, strict=True)
    ]
