"""The slow work, which a worker process does: build a recipe, or read, check and draw a model."""

import copyreg
import io
import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

from npckit import checks, formats, raster, wardrobe
from npckit.checks.results import CheckResult
from npckit.core.attribution import notices
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError, located
from npckit.formats import gltf
from npckit.pipeline.builds.cache import current_manifest, inputs_of
from npckit.pipeline.builds.folders import Folders
from npckit.pipeline.builds.one import build_one
from npckit.pipeline.builds.results import gates_of
from npckit.pipeline.reviewing import verdict
from npckit.samples.demo import write_sources
from npckit.storage.atomic import write_bytes
from npckit.storage.files import Reads, hash_file, read_bytes, recording, sha256
from npckit.storage.manifest import CreditRecord
from npckit.studio.workspace import results
from npckit.studio.workspace.members import Figures
from npckit.studio.workspace.results import Result, Shown
from npckit.studio.workspace.saving import is_inside
from npckit.studio.workspace.survey import Entry


@dataclass(frozen=True)
class Job:
    """Make `entry`. Builds go below `cache`, and all else below `scratch`."""

    entry: Entry
    cache: Path
    scratch: Path

    @property
    def folders(self) -> Folders:
        """A recipe's. Each has an output folder of its own, so that no two names can clash."""
        key = sha256(bytes(self.entry.path))[:12]
        return Folders(self.cache / key, self.entry.path.stem)


def perform(job: Job | Path) -> Result:
    """Do `job`, or write the demo's sources into that folder. Bad input is a result."""
    reads: Reads = {}
    try:
        if isinstance(job, Path):
            write_sources(job)
            return Result({})
        if job.entry.origin == "recipe":
            return _built(job)
        reads[job.entry.path] = hash_file(job.entry.path)
        with recording(reads):
            character = _character(job.entry, reads)
        with located(job.entry.path):
            return Result(reads, _examined(character, job))
    except NpckitError as error:
        return Result(reads, error=error)


def cached(job: Job) -> tuple[Result, bool]:
    """A recipe's last good build, and whether that still holds."""
    good, recipe = job.folders.good, job.entry.path
    manifest = current_manifest(good, recipe, None)
    reads = inputs_of(manifest, recipe) if manifest else {}
    return Result(reads, results.shown_in(good)), manifest is not None


def load(shown: Shown) -> tuple[Character, CheckResult | None]:
    """The character, and its check if that was kept with it."""
    if shown.manifest:
        return replace(formats.load(shown.file), name=shown.manifest.name), None
    # Written by this studio's own worker, in a folder that only its user may open.
    kept: tuple[Character, CheckResult] = pickle.loads(read_bytes(shown.file))
    return kept


def check(character: Character, shown: Shown | None) -> CheckResult:
    """A build's gates are its manifest's, which had the recipe's limits and the play check."""
    result = checks.check(character)
    if shown is None or shown.manifest is None:
        return result
    manifest = shown.manifest
    if not any(shown.digest.endswith(file.sha256) for file in manifest.outputs):
        return result  # the GLB was changed after its build
    notes = tuple(Note(**note.model_dump()) for note in manifest.notes)
    return replace(result, gates=gates_of(manifest), notes=notes, height=manifest.height or 0.0)


def _built(job: Job) -> Result:
    recipe, folders = job.entry.path, job.folders
    reads: Reads = {recipe: hash_file(recipe)}
    # `build_one` never runs an outside generator: it takes the last results, or asks for them.
    with recording(reads):
        outcome = build_one(
            recipe, output=folders.output, dry_run=False, force=False, play_check=None
        )
    reads = {path: digest for path, digest in reads.items() if not is_inside(path, job.cache)}
    good = results.shown_in(folders.good)
    if outcome is None or outcome.error:
        return Result(reads, good, outcome.error if outcome else None)
    made = results.shown_in(folders.attempt) if outcome.status == "failed" else good
    if made is None or made.manifest is None:
        return Result(reads, good, NpckitError("its build has gone", file=recipe, hint="save it"))
    reads = inputs_of(made.manifest, recipe) | reads
    if made is good:
        return Result(reads, good)
    return Result(reads, good, results.failure(made.manifest, recipe), made)


def _character(entry: Entry, reads: Reads) -> Character:
    if entry.preset:
        return wardrobe.dress(wardrobe.Pack(entry.path), entry.preset)
    character = formats.load(entry.path)
    if entry.origin == "dropped":
        for path, digest in reads.items():
            if digest and not is_inside(path, entry.path.parent):
                raise NpckitError(
                    "it refers to a file that was not dropped with it",
                    file=entry.path,
                    hint=f"drop {path.name} too, or start the studio on the model's folder",
                )
    return character


def _examined(character: Character, job: Job) -> Shown:
    result = checks.check(character)
    digest = sha256(gltf.encode(character) + repr(character.notes).encode())
    file = job.scratch / "results" / f"{sha256((job.entry.id + digest).encode())[:32]}.pickle"
    write_bytes(file, _pickled((character, result)))
    skinned = any(mesh.joints is not None and not mesh.rigid for mesh in character.meshes)
    animated = not job.entry.prop and (skinned or bool(character.clips))
    return Shown(
        file,
        digest,
        results.kind_of(meshes=bool(character.meshes), animated=animated),
        verdict(result.gates) if character.meshes else "not_measured",
        Figures(
            result.height or None,
            character.triangle_count,
            len(character.skeleton),
            tuple(clip.name for clip in character.clips),
            results.problems(result.gates),
            tuple(note.message for note in result.notes),
        ),
        raster.encoded(raster.portrait(character), "PNG"),
        credits=tuple(CreditRecord(title=text.replace("\n", "; ")) for text in notices(character)),
    )


def _proxy(items: dict[Any, Any]) -> MappingProxyType[Any, Any]:
    return MappingProxyType(items)


def _pickled(value: object) -> bytes:
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream, protocol=5)  # from 5 on, arrays stay read-only
    pickler.dispatch_table = {
        **copyreg.dispatch_table,
        MappingProxyType: lambda proxy: (_proxy, (dict(proxy),)),
    }
    pickler.dump(value)
    return stream.getvalue()
