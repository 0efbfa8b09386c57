"""Running one job in a folder of its own, and putting its result in place."""

import json
import logging
import secrets
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from npckit import formats
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.motion.adopt import Adoption
from npckit.pipeline.builds.clips import take_of
from npckit.pipeline.builds.creature import named, rigged
from npckit.pipeline.builds.sources import Sources
from npckit.pipeline.builds.stages import model_of
from npckit.pipeline.generators import process
from npckit.pipeline.generators.command import filled, find_program
from npckit.pipeline.generators.jobs import Job
from npckit.pipeline.generators.results import Results, as_twin, made_for, mesh_to_rig
from npckit.pipeline.recipes.reading import Recipe
from npckit.rigging.accept.shape import shape_of
from npckit.rigging.weights import transfer_rig
from npckit.storage.atomic import write_bytes, writing
from npckit.storage.files import read_bytes, recording, sha256
from npckit.storage.receipts import Receipt, receipt_path, write_receipt

_LOG, _REQUEST, _INPUT = "log.txt", "request.json", "input.glb"
# How much of the log's end is searched for a line to quote.
_TAIL = 300


def program_of(job: Job, recipe: Recipe) -> str:
    """The path of the program that `job` would run."""
    with recipe.document.at("generators", job.keys.generator, "command"):
        return find_program(job.generator.command[0], _here(job, recipe))


def run_job(job: Job, recipe: Recipe, *, jobs_folder: Path, device: str | None) -> None:
    """Run `job` once. Only if it succeeds is its file replaced, and then its receipt."""
    program, device = program_of(job, recipe), device or job.generator.device
    given, try_out = _stage(job, recipe)
    job_id = secrets.token_hex(6)
    folder = (jobs_folder / f"{recipe.name}-{job.stage}-{job_id}").absolute()
    output = folder / f"output{job.file.suffix.lower()}"
    with recipe.document.at(*job.place):
        hashes, image = made_for(job, recipe, given), None
        if job.image:
            picture, image = read_bytes(job.image), folder / f"image{job.image.suffix}"
            hashes["image_sha256"] = sha256(picture)
            write_bytes(image, picture)
        if given:
            formats.save(given, folder / _INPUT)
        facts = {"stage": job.stage, "job_id": job_id, "device": device}
        facts |= job.keys.model_dump(include={"prompt", "seed"})
        paths = {"input": given and folder / _INPUT, "image": image, "output": output}
        request = {"format_version": 1, "name": job.name, **facts, **paths}
        write_bytes(folder / _REQUEST, json.dumps(request, indent=2, default=str).encode())
        values = {**request, "request": folder / _REQUEST, "here": _here(job, recipe)}

        log = logging.getLogger("npckit")
        log.info(
            "%s: generating %s with %s on %s", recipe.name, job.name, job.keys.generator, device
        )
        try:
            _execute(job, [program, *filled(job.generator.command[1:], values)], folder, device)
            data = _usable(output, try_out)
        except NpckitError as error:
            raise _failure(job, folder, error) from None
        _keep_current(job, folder)
        write_bytes(job.file, data)
        made_by = {"backend": job.keys.generator, "command": job.generator.command}
        record = {**facts, **made_by, **hashes, "output_sha256": sha256(data)}
        write_receipt(job.file, Receipt.model_validate(record))


def _here(job: Job, recipe: Recipe) -> Path:
    """The folder of the file that states the command."""
    return recipe.document.source("generators", job.keys.generator, "command")[0].absolute().parent


def _stage(job: Job, recipe: Recipe) -> tuple[Character | None, Callable[[Path], object]]:
    """What `job` is given, and a use of its output that raises where a build's would."""
    sources, results = Sources(recipe), Results(recipe)
    model = recipe.keys.model
    if job.stage == "mesh":
        return None, lambda path: shape_of(
            formats.load(path, units=model.units, up=model.up, front=model.front)
        )
    results.require("mesh")
    if job.stage == "rig" and recipe.keys.rig:
        mesh = mesh_to_rig(model_of(recipe, sources), recipe.keys.rig)
        return mesh, lambda path: transfer_rig(mesh, as_twin(sources.load(path)))

    results.require("rig")
    body, stated = (
        named(rigged(model_of(recipe, sources), recipe, sources)[0], recipe),
        recipe.keys.clips[job.name],
    )
    if not len(body.skeleton):
        with recipe.document.at(*job.place):
            raise NpckitError("the model has no rig to make a clip for", hint="add a [rig] table")

    def adopt(path: Path) -> object:
        source = sources.load(path, stated)
        return Adoption(source, body).adopt(take_of(source, job.name, stated, path))

    return replace(body, clips=()), adopt


def _execute(job: Job, arguments: list[str], folder: Path, device: str) -> None:
    # This keeps CUDA programs off the GPU even if their command has no {device}.
    extra = {"CUDA_VISIBLE_DEVICES": "-1"} if device == "cpu" else {}
    timeout = job.generator.timeout
    write_bytes(folder / _LOG, f"npckit: {json.dumps(arguments)}\n".encode())
    try:
        status = process.run(
            arguments, folder=folder, log=folder / _LOG, timeout=timeout, extra=extra
        )
    except OSError as error:
        raise NpckitError(f"it could not be started: {error.strerror or error}") from None
    if status is None:
        raise NpckitError(f"it was ended at its timeout of {timeout:g} s")
    if status:
        raise NpckitError(f"it exited with status {status}{_last_words(folder / _LOG)}")


def _last_words(log: Path) -> str:
    with writing(log), log.open("rb") as stream:
        start = len(stream.readline())
        stream.seek(max(start, log.stat().st_size - _TAIL))
        lines = stream.read().decode(errors="replace").strip().splitlines()
    return f": {''.join(filter(str.isprintable, lines[-1]))}" if lines else ""


def _usable(output: Path, try_out: Callable[[Path], object]) -> bytes:
    """The content of `output`, if a build could use it."""
    if not output.is_file():
        raise NpckitError(f"it wrote no {output.name}")
    with recording() as reads:
        try:
            try_out(output)
        except NpckitError as error:
            raise NpckitError(f"its {output.name} cannot be used: {error.cause}") from None
    for path, digest in reads.items():
        if digest and path != output and output.parent in path.parents:
            raise NpckitError(f"its {output.name} needs {path.name}, which must be embedded")
    return read_bytes(output)


def _failure(job: Job, folder: Path, error: NpckitError) -> NpckitError:
    log = folder / _LOG
    with writing(log), log.open("ab") as stream:
        stream.write(f"\nnpckit: {error.cause}\n".encode())
    return NpckitError(
        f'the generator "{job.keys.generator}" failed: {error.cause}',
        hint=f"its log is {log}; nothing was replaced, and {job.flag} runs it again",
    )


def _keep_current(job: Job, folder: Path) -> None:
    """Copy what is about to be replaced into `folder`: a generator seldom repeats itself."""
    previous = folder / f"previous{job.file.suffix}"
    for path, copy in ((job.file, previous), (receipt_path(job.file), receipt_path(previous))):
        if path.is_file():
            write_bytes(copy, read_bytes(path))
