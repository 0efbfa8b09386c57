"""`export`: builds or a character file, as a game engine loads them."""

import importlib
import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from npckit import formats, raster
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.facing import facing_ahead
from npckit.core.nodes import without_scenery
from npckit.core.weights import MAX_INFLUENCES
from npckit.engines import godot
from npckit.engines.plan import Files, Plan
from npckit.engines.planning import Entry, make_plan
from npckit.formats.registry import as_written
from npckit.pipeline.builds.folders import CREDITS, PORTRAIT
from npckit.pipeline.builds.verifying import verified_builds
from npckit.pipeline.exporting_reactions import holds_reactions, library_files
from npckit.pipeline.exporting_world import Behaviors, Cues, Props, with_world
from npckit.pipeline.files import Source, as_character, check_output
from npckit.pipeline.refitting import refit, stated_limits
from npckit.runtime.controllers import fit_controller
from npckit.statemachine import CONTROLLER
from npckit.storage.exports import recorded, write_export
from npckit.storage.files import read_bytes
from npckit.storage.manifest import Manifest
from npckit.wardrobe.animation.controller import Script

# Each is a package of `npckit.engines` with `files(plan)`, and the `INFLUENCES` that it reads.
Engine = Literal["godot", "three", "unity"]

_log = logging.getLogger("npckit")


@dataclass(frozen=True)
class ExportResult:
    """The `ids` of the characters or libraries, their `files`, and what was guessed or lost."""

    ids: tuple[str, ...]
    files: tuple[Path, ...]
    notes: tuple[Note, ...]


def export(
    source: Source,
    output: str | os.PathLike[str],
    *,
    engine: Engine,
    behaviors: Behaviors = (),
    cues: Cues | None = None,
    props: Props = (),
) -> ExportResult:
    """Write `source` into the folder `output`, ready for `engine`: godot, three or unity.

    `source` is a build's folder, a folder of builds, or any character, whose controller is then
    guessed. For Godot it may also be the folder that `npckit reactions` wrote, or one of its
    tables. A build that is stale, edited or half-written is refused. Exporting again touches only
    the files that an export for this engine wrote.

    Godot and three.js also take `behaviors`, a table of `cues`, and `props` to attach. Behaviours
    and props are files, named by their stems, or a dictionary by name.
    """
    if engine not in get_args(Engine):
        hint = did_you_mean(str(engine), get_args(Engine))
        raise NpckitError(f'there is no export for "{engine}"', hint=hint)
    folder = Path(output)
    reactions = not isinstance(source, Character) and holds_reactions(Path(source))
    if (reactions or engine == "unity") and (behaviors or cues is not None or props):
        raise NpckitError(
            "this export takes no behaviours, cues or props",
            hint="they go with characters, for godot or three",
        )
    if reactions:
        assert not isinstance(source, Character)
        ids, files, notes = library_files(Path(source), engine)
        written, changes = _write(folder, files, source)
        return ExportResult(ids, tuple(written), (*notes, *changes))
    package = importlib.import_module(f"npckit.engines.{engine}")
    plan = with_world(plan_export(source, package.INFLUENCES), behaviors, cues, props)
    files = package.files(plan)
    given = [family.source for family in plan.behaviors.values()]
    given += [prop.character.source for prop in plan.props]
    given += [os.fspath(cues)] if isinstance(cues, str | os.PathLike) else []
    written, notes = _write(folder, files, source, *filter(None, given))
    if engine == "godot":
        notes += godot.losses(plan)
        written += godot.start_project(folder)
    ids = tuple(actor.id for actor in plan.actors)
    return ExportResult(ids, tuple(written), (*plan.notes, *notes))


def _write(folder: Path, files: Files, *inputs: Source) -> tuple[list[Path], list[Note]]:
    for name in (*files, *recorded(folder)):  # what is replaced, and what may be removed
        check_output(folder / name, *inputs)
    return [folder / name for name in sorted(files)], write_export(folder, files)


def plan_export(source: Source, influences: int = MAX_INFLUENCES) -> Plan:
    """Plan the export of `source`, for an engine that reads so many `influences` to a vertex."""
    if isinstance(source, Character) or not Path(source).is_dir():
        entries, notes = _loose(facing_ahead(as_character(source)))
    else:
        builds, notes = verified_builds(Path(source))
        entries = [_built(folder, manifest) for folder, manifest in builds.items()]
    for index, entry in enumerate(entries):
        character, fitted = refit(entry.character, influences, entry.limits)
        character, left_out = without_scenery(character)
        entries[index] = replace(entry, character=character)
        notes += [*fitted, *left_out]
    plan = make_plan(entries)
    return replace(plan, notes=tuple(dict.fromkeys((*notes, *plan.notes))))


def _loose(character: Character) -> tuple[list[Entry], list[Note]]:
    if not character.meshes:
        hint = "give its clips to a model with `npckit merge`"
        raise NpckitError("there is no mesh to export", file=character.source, hint=hint)
    written = replace(as_written(character), name=character.name, source=character.source)
    dressed = written.controller and any(clip.name == "idle" for clip in written.clips)
    own = Script.for_character(written).family if dressed else None
    machine = fit_controller(written, own) if len(written.skeleton) else None
    notes = [*character.notes, *(machine.notes if machine else ())]
    return [Entry(written, machine, raster.encoded(raster.portrait(written), "PNG"))], notes


def _built(folder: Path, manifest: Manifest) -> Entry:
    _log.info("%s: exporting", manifest.name)
    character = replace(formats.load(folder / f"{manifest.name}.glb"), name=manifest.name)
    has_controller = any(file.path == CONTROLLER for file in manifest.outputs)
    machine = fit_controller(character, folder / CONTROLLER) if has_controller else None
    portrait, credits_ = read_bytes(folder / PORTRAIT), read_bytes(folder / CREDITS)
    return Entry(character, machine, portrait, manifest.tint, credits_, stated_limits(manifest))
