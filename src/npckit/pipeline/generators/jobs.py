"""The jobs that a recipe states."""

import os
from dataclasses import dataclass
from pathlib import Path

from npckit.core.errors import NpckitError, did_you_mean
from npckit.pipeline.generators.command import check_command
from npckit.pipeline.recipes.generator_keys import GeneratorTable, JobTable
from npckit.pipeline.recipes.reading import Recipe
from npckit.storage.documents import Keys
from npckit.storage.files import fold
from npckit.storage.receipts import Stage

# A result is replaced in one step, so it must be one file.
_SUFFIXES = {"mesh": (".glb", ".fbx"), "rig": (".glb", ".fbx"), "clip": (".glb", ".fbx", ".bvh")}


@dataclass(frozen=True)
class Job:
    """The making of `file`.

    Attributes:
        name: what `--generate` calls it: `mesh`, `rig`, or the clip's name.
        place: the keys in the recipe down to `keys`.
    """

    stage: Stage
    name: str
    place: Keys
    keys: JobTable
    generator: GeneratorTable
    file: Path
    image: Path | None

    @property
    def flag(self) -> str:
        """The option that runs it, as a user would type it."""
        plain = self.name.replace("_", "").isalnum()
        return f"--generate {self.name}" if plain else f'--generate "{self.name}"'


def jobs_of(recipe: Recipe) -> list[Job]:
    """In the order in which they depend on one another: mesh, rig, clips."""
    keys, jobs = recipe.keys, []
    if keys.model.job:
        jobs.append(_job(recipe, "mesh", keys.model.job, ("model", "file"), stated=keys.model.file))
    if keys.rig and keys.rig.job:
        jobs.append(_job(recipe, "rig", keys.rig.job, ("rig", "from"), stated=keys.rig.twin))
    for name, clip in keys.clips.items():
        if clip.job:
            jobs.append(_job(recipe, "clip", clip.job, ("clips", name, "file"), stated=clip.file))

    named = [*recipe.named_files(), *(job.image for job in jobs if job.image)]
    uses = [identity(path) for path in named]
    for job in jobs:
        if uses.count(identity(job.file)) > 1 and job.stage != "mesh":
            with recipe.document.at(*job.place):
                raise NpckitError(
                    f"this job would replace {job.file.name}, which another key names too",
                    hint="give the job a file of its own",
                )
    return jobs


def identity(path: Path) -> str:
    """Equal for two spellings of one file, whether or not it exists."""
    return fold(os.path.realpath(path))


def _job(recipe: Recipe, stage: Stage, keys: JobTable, target: Keys, *, stated: str | None) -> Job:
    """`target` is the key beside the job that names its file, and `stated` that key's value."""
    document, generators = recipe.document, recipe.keys.generators
    place = (*target[:-1], "job")
    if not stated:
        with document.at(*place):
            raise NpckitError(
                f"a job needs a `{target[-1]}` beside it", hint="say where to keep its result"
            )
    if keys.generator not in generators:
        with document.at(*place, "generator"):
            raise NpckitError(
                f'there is no generator "{keys.generator}" under [generators]',
                hint=did_you_mean(keys.generator, generators),
            )
    generator, file = generators[keys.generator], document.path(*target)
    with document.at("generators", keys.generator, "command"):
        check_command(generator.command, stage=stage, has_image=keys.image is not None)
    if file.suffix.lower() not in _SUFFIXES[stage]:
        with document.at(*target):
            raise NpckitError(
                f"a generated {stage} cannot be kept as {file.name}",
                hint=f"end its name in {' or '.join(_SUFFIXES[stage])}",
            )
    if "\0" in keys.prompt:
        with document.at(*place, "prompt"):
            raise NpckitError("a program cannot be given a null character", hint="remove it")
    image = document.path(*place, "image") if keys.image else None
    name = str(target[1]) if stage == "clip" else stage
    return Job(stage, name, place, keys, generator, file, image)
