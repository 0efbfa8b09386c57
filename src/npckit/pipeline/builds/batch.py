"""The `build` verb: many recipes into one folder."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import get_args

from npckit.core.errors import NpckitError
from npckit.engines.godot.running import require_godot
from npckit.jobs.running import check_jobs, run_batch
from npckit.jobs.serving import Crash
from npckit.pipeline.builds.cast import write_index
from npckit.pipeline.builds.generator_queue import Queue
from npckit.pipeline.builds.one import build_one
from npckit.pipeline.builds.results import BuildResult, Outcome
from npckit.pipeline.files import as_names
from npckit.pipeline.recipes.reading import Paths, find_recipes
from npckit.storage.files import fold
from npckit.storage.manifest import PlayEngine

_log = logging.getLogger("npckit")


def build(
    recipes: Paths,
    output: str | os.PathLike[str] = "out",
    *,
    dry_run: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    generate: bool | Iterable[str] = False,
    device: str | None = None,
    play_check: PlayEngine | None = None,
) -> BuildResult:
    """Build and check a character from each recipe, in `output/<recipe's name>/`.

    A recipe that cannot be built, or whose character fails a gate, raises nothing: it has that
    outcome in the result, its last good build stays, and the others go on.

    Args:
        recipes: recipe files, or folders of them.
        dry_run: read and assemble everything, but run no gates and write nothing.
        jobs: how many recipes to build at once; by default one for each core, or each thread of
            the cluster. With 1 and no scheduler, they are built in this process.
        scheduler: the address of a Dask scheduler, whose workers then build. They must see the
            recipes, their files and `output` at the same paths.
        force: also build the characters that are unchanged.
        generate: first run the recipes' jobs for outside generators: all of them, or those of
            the clips named, and of `mesh` and `rig`. Otherwise their last results serve.
        device: what those jobs run on, such as `cpu`, in place of what the recipes state.
        play_check: `godot` also plays each character's export in the Godot that is installed.
    """
    check_jobs(jobs, scheduler)
    if play_check not in (None, *get_args(PlayEngine)):
        raise NpckitError(f'there is no play check in "{play_check}"', hint="give godot")
    if play_check and scheduler is None:
        require_godot()  # before any work is done
    names = None if isinstance(generate, bool) else as_names(generate)
    generating = generate is True or bool(names)
    if device is not None and not (generating and device):
        raise NpckitError(
            "a device is for the jobs of outside generators", hint="as in --generate --device cpu"
        )
    files = find_recipes(recipes)
    outcomes = _clashes(files)
    pending = [file for file in files if file not in outcomes]
    if generating:
        # Here and not in the workers, so that jobs take turns and Ctrl+C reaches their processes.
        queue = Queue(pending, names, output=Path(output), device=device, dry_run=dry_run)
        for index, stopped in run_batch(queue.run, pending, jobs=1):
            if stopped:
                outcomes[pending[index]] = _settled(pending[index], stopped)
        pending = [file for file in pending if file not in outcomes]
    work = partial(
        build_one, output=Path(output), dry_run=dry_run, force=force, play_check=play_check
    )

    def record(file: Path, result: Outcome | Crash) -> None:
        outcomes[file] = outcome = _settled(file, result)
        _log.info("%s: %s (%d of %d)", outcome.name, outcome.status, len(outcomes), len(files))

    if jobs is None and len(files) == 1:
        jobs = 1  # there is nothing to share, and no other recipe to shield from a crash
    if jobs != 1 or scheduler is not None:
        # Starting a process takes longer than finding that a character is unchanged.
        for index, seen in run_batch(partial(work, only_look=True), pending, jobs=1):
            if seen:
                record(pending[index], seen)
        pending = [file for file in pending if file not in outcomes]
    writes = None if dry_run else Path(output)
    batch = run_batch(work, pending, jobs=jobs, scheduler=scheduler, reads=pending, writes=writes)
    with closing(batch):
        for index, result in batch:
            if result:
                record(pending[index], result)
    ordered = tuple(outcomes[file] for file in files)
    return BuildResult(ordered, None if dry_run else write_index(Path(output), ordered))


def _settled(file: Path, outcome: Outcome | Crash) -> Outcome:
    if isinstance(outcome, Crash):
        return Outcome(file.stem, file, "error", error=outcome.error("build", file))
    return outcome


def _clashes(files: list[Path]) -> dict[Path, Outcome]:
    """Errors for all recipes that would share a folder, here or on Windows. None is preferred."""
    by_name = defaultdict(list)
    for file in files:
        by_name[fold(file.stem)].append(file)
    return {
        file: _error(
            file,
            f"{next(other for other in alike if other != file)} would be built in the same folder",
            "rename one of them, or build them into different folders",
        )
        for alike in by_name.values()
        for file in alike
        if len(alike) > 1
    }


def _error(file: Path, cause: str, hint: str) -> Outcome:
    return Outcome(file.stem, file, "error", error=NpckitError(cause, file=file, hint=hint))
