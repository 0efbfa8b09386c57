"""The behaviours, cues and props that an export is given, read and checked against its cast."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from npckit.anatomy.infer import rig_of
from npckit.anatomy.sockets import standard_joints
from npckit.core.bind import at_rest
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.core.names import listed
from npckit.engines.ids import safe_ids
from npckit.engines.plan import Actor, Plan, Prop
from npckit.formats import gltf
from npckit.pipeline.files import Source, as_character
from npckit.rigging.parts import require_meshes
from npckit.runtime import controllers
from npckit.runtime.arguments import require
from npckit.runtime.cues import CueTable
from npckit.runtime.machines.interpreter import Interpreter
from npckit.statemachine import Family

File: TypeAlias = str | os.PathLike[str]
# Files or shipped names; or by the name that the game will use, anything that `Behavior` takes.
Behaviors: TypeAlias = File | Iterable[File] | Mapping[str, controllers.Source]
Cues: TypeAlias = File | Mapping[str, Any]
Props: TypeAlias = Source | Iterable[Source] | Mapping[str, Source]


def with_world(plan: Plan, behaviors: Behaviors, cues: Cues | None, props: Props) -> Plan:
    """Add to `plan` what the game asked for, with notes on what its characters cannot follow."""
    families = {
        name: controllers.load_family(s) for name, s in _named("behaviors", behaviors).items()
    }
    notes = [note for family in families.values() for note in _check_drives(family, plan.actors)]
    notes += [note for family in families.values() for each in family for note in each.notes]
    rules: list[dict[str, str | None]] = []
    if cues is not None:
        table = CueTable(cues)
        rules = table.rules()
        notes += _check_cues(table, plan.actors)
    models = {name: as_character(source) for name, source in _named("props", props).items()}
    ids = safe_ids([*(actor.id for actor in plan.actors), *models])[len(plan.actors) :]
    if both := [actor.id for actor in plan.actors if actor.id in models]:
        raise NpckitError(f'a prop and a character are both called "{both[0]}"', hint="rename one")
    rigid = tuple(_prop(id_, *pair) for id_, pair in zip(ids, models.items(), strict=True))
    notes += [
        replace(note, message=f"the prop {name}: {note.message}")
        for name, model in models.items()
        for note in model.notes
        if note.id != "unweighted"  # it is rigid in any case
    ]
    every = tuple(dict.fromkeys((*plan.notes, *notes)))
    return replace(plan, behaviors=families, cues=tuple(rules), props=rigid, notes=every)


def _named(what: str, given: Any) -> dict[str, Any]:
    """Map to each of `given` its key, its file's stem or a character's name."""
    if isinstance(given, Mapping):
        for name in given:
            require(what, name, str, "a name")
        return dict(given)
    several = [given] if isinstance(given, str | os.PathLike | Character) else given
    require(what, several, Iterable, "a list of files, or a dictionary by name")
    found = {}
    for source in several:
        require(what, source, str | os.PathLike | Character, "a file, or in a dictionary by name")
        name = source.name if isinstance(source, Character) else Path(source).stem
        if name in found:
            raise NpckitError(f'two {what} are called "{name}"', hint="rename one of the files")
        found[name] = source
    return found


def _prop(id_: str, name: str, model: Character) -> Prop:
    require_meshes(model)
    meshes = tuple(at_rest(mesh, model.skeleton) for mesh in model.meshes)
    character = Character(id_, meshes=meshes, copyright=model.copyright, source=model.source)
    return Prop(id_, name, gltf.encode(character), character)


def _check_drives(family: Family, actors: Iterable[Actor]) -> list[Note]:
    """Refuse a `drive` of the wrong type, and name those that no character takes."""
    drives = [(n, *pair) for m in family for n, s in m.states.items() for pair in s.drive.items()]
    known: dict[str, None] = {}
    for machine in (actor.controller for actor in actors if actor.controller):
        known |= dict.fromkeys(machine.parameters)
        driven = Interpreter(machine)
        for state, key, value in drives:
            if key in machine.parameters:
                with located(family.source, f"states.{state}.drive.{key}"):
                    driven.checked(key, value)
    missing = list(dict.fromkeys(key for _, key, _ in drives if key not in known))
    if not missing:
        return []
    message = f"{family.source} drives {listed(missing)}, which no controller here has"
    return [Note("undriven", f"{message}; {did_you_mean(missing[0], known)}")]


def _check_cues(table: CueTable, actors: Iterable[Actor]) -> list[Note]:
    """Refuse a socket that a cue would miss, and name the events that never come."""
    heard: dict[str, None] = {}
    for actor in actors:
        character = actor.model.character
        events = dict.fromkeys(event.name for clip in character.clips for event in clip.events)
        heard |= events
        standard = standard_joints(rig_of(character)) if len(character.skeleton) else {}
        sockets = [*(s.name for s in character.sockets), *standard, *character.skeleton.names]
        table.require_sockets(actor.name, events, sockets)
    silent = list(dict.fromkeys(str(r["event"]) for r in table.rules() if r["event"] not in heard))
    if not silent:
        return []
    message = f"no clip has the event {listed(silent)}, which a cue waits for"
    return [Note("cue", f"{message}; {did_you_mean(silent[0], heard)}")]
