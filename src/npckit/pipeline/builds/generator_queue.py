"""The jobs that `--generate` asks for, run one at a time before any character is built."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from npckit.core.character import Note
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.pipeline.builds.creature import refuse_draft
from npckit.pipeline.builds.folders import Folders
from npckit.pipeline.builds.generator_run import program_of, run_job
from npckit.pipeline.builds.results import Outcome
from npckit.pipeline.generators.jobs import Job, identity, jobs_of
from npckit.pipeline.recipes.reading import Recipe, read_recipe
from npckit.storage.locks import WORK_FOLDER, locked

# No character's name starts with a dot.
_LOCK = ".generators"


class Queue:
    """The jobs of the recipes in `files` that have one of `names`, or all of them for None."""

    def __init__(
        self,
        files: Sequence[Path],
        names: Collection[str] | None,
        *,
        output: Path,
        device: str | None,
        dry_run: bool,
    ) -> None:
        self._output, self._device, self._dry_run = output, device, dry_run
        # By result: a job that several recipes take from one base runs once, even if it fails.
        self._tried: dict[str, NpckitError | None] = {}
        stated = {}
        for file in files:
            with suppress(NpckitError):  # its build will report this
                recipe = read_recipe(file)
                stated[file] = recipe, jobs_of(recipe)
        if len(stated) == len(files):
            _require_known(names, [job for _, jobs in stated.values() for job in jobs])
        self._chosen: Mapping[Path, tuple[Recipe, list[Job]]] = {
            file: (recipe, [job for job in jobs if names is None or job.name in names])
            for file, (recipe, jobs) in stated.items()
        }

    def run(self, file: Path) -> Outcome | None:
        """Run the jobs of the recipe in `file`. None if the character is now to be built."""
        if file not in self._chosen or not self._chosen[file][1]:
            return None
        recipe, jobs = self._chosen[file]
        folders = Folders(self._output, recipe.name)
        try:
            # What would stop the build or a later job must not wait until a long one has run.
            refuse_draft(recipe)
            with located(file):
                folders.refuse_inputs(recipe.named_files())
            folders.refuse_foreign()
            for job in jobs:
                program_of(job, recipe)
            if self._dry_run:
                notes = tuple(map(self._planned, jobs))
                return Outcome(recipe.name, file, "ready", folders.good, notes=notes)
            for job in jobs:
                self._run_once(job, recipe)
        except NpckitError as error:
            return Outcome(recipe.name, file, "error", error=error)
        return None

    def _run_once(self, job: Job, recipe: Recipe) -> None:
        key = identity(job.file)
        if key not in self._tried:
            self._tried[key] = None
            try:
                with locked(self._output, _LOCK):
                    jobs_folder = self._output / WORK_FOLDER / "jobs"
                    run_job(job, recipe, jobs_folder=jobs_folder, device=self._device)
            except NpckitError as error:
                self._tried[key] = error
        if failure := self._tried[key]:
            raise failure

    def _planned(self, job: Job) -> Note:
        device = self._device or job.generator.device
        message = f"would generate {job.file.name} with {job.keys.generator} on {device}"
        return Note("job", message, "info", where=job.name)


def _require_known(names: Iterable[str] | None, jobs: Sequence[Job]) -> None:
    if not jobs:
        raise NpckitError(
            "no recipe has a job for an outside generator", hint="leave --generate out"
        )
    known = [job.name for job in jobs]
    for name in names or ():
        if name not in known:
            raise NpckitError(f'no recipe has a job for "{name}"', hint=did_you_mean(name, known))
