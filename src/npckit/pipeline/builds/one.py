"""Building one recipe: decide whether to, work in the attempt folder, swap the result in."""

import logging
import os
from pathlib import Path
from typing import Literal

from npckit.core.character import Note
from npckit.core.errors import NpckitError, located
from npckit.pipeline.builds.attempt import Attempt
from npckit.pipeline.builds.cache import current_manifest
from npckit.pipeline.builds.folders import Folders, additions
from npckit.pipeline.builds.origins import record_origin
from npckit.pipeline.builds.results import Outcome, gates_of
from npckit.pipeline.builds.stages import Assembly, assemble
from npckit.pipeline.recipes.reading import Recipe, read_recipe
from npckit.storage.files import Reads, recording
from npckit.storage.locks import locked
from npckit.storage.manifest import Manifest, PlayEngine

_log = logging.getLogger("npckit")


def build_one(
    file: Path,
    *,
    output: Path,
    dry_run: bool,
    force: bool,
    play_check: PlayEngine | None,
    only_look: bool = False,
) -> Outcome | None:
    """Build the recipe in `file`. Bad input is an outcome, not an exception.

    With `only_look`, a recipe that needs work is left alone, and gives None.
    """
    try:
        with recording() as reads:
            recipe = read_recipe(file)
            named = recipe.named_files()
        folders = Folders(output, recipe.name)
        with located(file):
            folders.refuse_inputs([*reads, *named])
        if only_look and (force or not os.path.lexists(folders.good)):
            return None
        if dry_run:
            folders.refuse_foreign()
            if not force and (manifest := current_manifest(folders.good, file, play_check)):
                return _outcome(file, "unchanged", folders.good, manifest)
            return None if only_look else _rehearse(recipe, folders, reads)
        with locked(output, recipe.name):
            folders.refuse_foreign()
            folders.recover()
            if not force and (manifest := current_manifest(folders.good, file, play_check)):
                folders.retire(folders.attempt)
                record_origin(folders, file)
                return _outcome(file, "unchanged", folders.good, manifest)
            return None if only_look else _build(recipe, folders, reads, play_check)
    except NpckitError as error:
        return Outcome(file.stem, file, "error", error=error)


def _rehearse(recipe: Recipe, folders: Folders, reads: Reads) -> Outcome:
    notes = _assemble(recipe, folders, reads, rehearsal=True).character.notes
    return Outcome(recipe.name, recipe.document.file, "ready", folders.good, notes=notes)


def _build(
    recipe: Recipe, folders: Folders, reads: Reads, play_check: PlayEngine | None
) -> Outcome:
    file = recipe.document.file
    _log.info("%s: building", recipe.name)
    attempt = Attempt(recipe, folders, reads)
    attempt.begin()
    try:
        manifest = attempt.complete(_assemble(recipe, folders, reads), play_check)
    except NpckitError as error:
        error.file = error.file or str(file)
        attempt.fail(error.headline)
        return Outcome(recipe.name, file, "error", folders.attempt, error)
    except Exception as error:
        attempt.fail(f"the build crashed: {type(error).__name__}")
        raise
    if not manifest.good:
        return _outcome(file, "failed", folders.attempt, manifest)
    record_origin(folders, file)  # first, so that no kill leaves a new build without it
    folders.swap()
    return _outcome(file, "built", folders.good, manifest)


def _assemble(
    recipe: Recipe, folders: Folders, reads: Reads, *, rehearsal: bool = False
) -> Assembly:
    """Run the stages, and add the files that they read to `reads`."""
    with recording(reads):
        assembly = assemble(recipe, rehearsal=rehearsal)
    # Only now are the files known that the recipe's files refer to in their turn.
    with located(recipe.document.file):
        folders.refuse_inputs(path for path, digest in reads.items() if digest)
    return assembly


def _outcome(
    file: Path, status: Literal["built", "unchanged", "failed"], folder: Path, manifest: Manifest
) -> Outcome:
    gates = gates_of(manifest)
    notes = (*(Note(**note.model_dump()) for note in manifest.notes), *additions(folder, manifest))
    edits = {clip.name: clip.edits for clip in manifest.clips if clip.edits}
    return Outcome(file.stem, file, status, folder, gates=gates, notes=notes, edits=edits)
