"""The stage `--play-check godot`: the character's export is imported and played by real Godot."""

import logging
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from npckit import raster
from npckit.checks.registry import judge, verdict
from npckit.checks.results import CheckResult, Gate
from npckit.checks.tour import STEP, Actor, Tour
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.surface import Surface
from npckit.engines import godot
from npckit.engines.godot.keys import tolerance
from npckit.engines.godot.running import probe, run_godot
from npckit.engines.godot.skinning import distances, skinned
from npckit.engines.planning import Entry, make_plan
from npckit.runtime.machines.slots import GOLDEN
from npckit.statemachine import Machine
from npckit.statemachine.terms import key_of
from npckit.storage.exports import write_export
from npckit.storage.manifest import PlayCheckRecord

Json = dict[str, Any]

# Moments of each clip, as shares of it: one in each 24th, and none on a usual grid of keys.
_PHASES = (np.arange(24) + np.arange(1, 25) * 0.618034 % 1) / 24

_log = logging.getLogger("npckit")


def played_in_godot(
    character: Character, machine: Machine | None, result: CheckResult
) -> tuple[CheckResult, PlayCheckRecord]:
    """`result` with Godot's gates, and which Godot that was."""
    _log.info("%s: playing in Godot", character.name)
    machine = machine if len(character.skeleton) else None
    portrait = raster.encoded(raster.portrait(character), "PNG")
    plan = make_plan([Entry(character, machine, portrait)])
    with tempfile.TemporaryDirectory(prefix="npckit-", ignore_cleanup_errors=True) as scratch:
        project = Path(scratch)
        (project / "project.godot").write_bytes(godot.static_file("project.godot"))
        write_export(project, godot.files(plan))
        run_godot(project, "--import")
        scene = f"res://{plan.actors[0].id}.tscn"
        gates, version = godot_gates(project, scene, character, machine, tolerance(plan.models[0]))
    notes = (*result.notes, *godot.losses(plan))
    record = PlayCheckRecord(engine="godot", version=version)
    return replace(result, gates=(*result.gates, *gates), notes=notes), record


def godot_gates(
    project: Path, scene: str, character: Character, machine: Machine | None, limit: float
) -> tuple[list[Gate], str]:
    """The gates of `scene` in an imported `project`, and Godot's version. `limit` is in metres."""
    clips: list[Clip | None] = [*character.clips] if machine else [None]
    toured = _toured(character, machine) if machine else []
    orders = [_posing(clip) for clip in clips]
    orders += [_steering(actor, machine.interval or 0) for actor in toured if machine]
    answer = probe(project, [{"scene": scene, "orders": each} for each in orders])
    posed, steered = answer["runs"][: len(clips)], answer["runs"][len(clips) :]
    errors = answer["errors"]
    message = f"Godot reported: {errors[0].strip()}" if errors else ""
    gates = [_count("godot_errors", len(errors), 0, None, message)]
    if not errors:
        gates.append(_pose_gate(character, clips, posed, limit))
        if machine and toured:
            gates += _controller_gates(character, machine, list(zip(toured, steered, strict=True)))
    return gates, answer["version"]


def _times(clip: Clip | None) -> Array:
    return _PHASES * clip.duration if clip else np.zeros(1)


def _posing(clip: Clip | None) -> list[list[Any]]:
    orders: list[list[Any]] = [["meshes"], ["write", "obeys_controller", False]]
    orders += [["play", clip.name, 0]] if clip else []
    for delta in np.diff(_times(clip), prepend=0).tolist():
        orders += [["step", delta], ["pose"]]
    return orders


def _pose_gate(
    character: Character, clips: Sequence[Clip | None], runs: Sequence[Json], limit: float
) -> Gate:
    meshes = tuple(replace(mesh, morphs=()) for mesh in character.meshes)
    surface = Surface.welded(replace(character, meshes=meshes))
    found = []
    for clip, run in zip(clips, runs, strict=True):
        gaps = distances(surface.vertices(clip, _times(clip)), skinned(run))
        found.append((float(gaps.max()), clip.name if clip else "the rest pose"))
    worst, where = max(found)
    message = "Godot does not pose the vertices as npckit does: report this, with its version"
    return judge("godot_pose", None, worst, message, limit=limit, where=where)


def _toured(character: Character, machine: Machine) -> list[Actor]:
    """For each transition that npckit's own play check takes, the first who took it."""
    tour = Tour(character, machine)
    for _ in tour.steps():
        pass
    first: dict[tuple[str, int], Actor] = {}
    for actor in tour.actors:
        if actor.taken:
            first.setdefault((actor.origin, id(actor.way)), actor)
    return list(first.values())


def _steering(actor: Actor, interval: float) -> list[list[Any]]:
    """Orders that give Godot what `actor` was given, at the same steps."""
    delay = interval * (actor.slot * GOLDEN % 1)
    orders: list[list[Any]] = [["delay_polls", delay], ["steps", 1, 0]]
    done = 0
    for frame, name, value in (each for each in actor.inputs if each[0] < actor.frames):
        given = ["set_parameter", name, value] if value is not None else ["send", name]
        orders += [["steps", frame - done, STEP], given]
        done = frame
    return [*orders, ["steps", actor.frames - done, STEP]]


def _controller_gates(
    character: Character, machine: Machine, runs: Sequence[tuple[Actor, Json]]
) -> Iterator[Gate]:
    missed, counts = [], []
    for actor, run in runs:
        visits = [[frame, state] for state, frame in actor.visits[1:] if frame <= actor.frames]
        if run["entered"] != visits:
            missed.append(f"{actor.origin}: {key_of(actor.way, machine.parameters)}")
        if actor.entries is not None:
            clip = character.clip(machine.states[actor.way.to].clips[0])
            since = max(frame for frame, name, _ in actor.inputs if name == actor.way.trigger)
            heard = Counter(e[1] for e in run["events"] if e[0] > since and e[2] == clip.name)
            for name, count in Counter(event.name for event in clip.events).items():
                counts.append((heard[name] / count, f"{name} in {actor.way.to}"))
    message = "Godot does not enter the states that npckit does: report this, with its version"
    where = ", ".join(missed[:4]) or None
    yield _count("godot_transitions", len(runs) - len(missed), len(runs), where, message)
    if counts:
        worst, where = max(counts, key=lambda found: abs(found[0] - 1))
        message = "in Godot one trigger does not fire this event exactly once"
        yield _count("godot_event", worst, 1, where, message)


def _count(id: str, value: float, wanted: float, where: str | None, message: str) -> Gate:
    return verdict(id, None, value == wanted, message, value=value, limit=wanted, where=where)
