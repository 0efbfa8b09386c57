"""What became of a member's files, and reading that from a build's folders."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from npckit.checks.results import Gate
from npckit.core.errors import NpckitError
from npckit.pipeline.builds.folders import PORTRAIT, Folders
from npckit.pipeline.builds.results import gates_of
from npckit.pipeline.builds.verifying import require_unedited
from npckit.pipeline.reviewing import verdict
from npckit.statemachine import CONTROLLER
from npckit.storage.files import Reads, hash_file, read_bytes
from npckit.storage.manifest import MANIFEST, CreditRecord, Manifest, read_manifest
from npckit.studio.workspace.members import Figures, Kind, Status


@dataclass(frozen=True)
class Shown:
    """A result that can be looked at.

    Attributes:
        file: a build's GLB, which has a `manifest`; or else the pickled character and its check.
        digest: equal for equal results.
    """

    file: Path
    digest: str
    kind: Kind
    status: Status
    figures: Figures
    portrait: bytes | None = field(default=None, repr=False)
    credits: tuple[CreditRecord, ...] = ()
    controller: Path | None = None
    manifest: Manifest | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Result:
    """`reads` decide when to try again. `attempt` is a build whose gates failed."""

    reads: Reads
    shown: Shown | None = None
    error: NpckitError | None = None
    attempt: Shown | None = None


def problems(gates: Iterable[Gate]) -> tuple[str, ...]:
    """A line for each gate that failed, and then for each that warned."""
    missed = sorted((g for g in gates if g.status in ("fail", "warn")), key=lambda g: g.status)
    return tuple(
        f"{gate.id}{f' of {gate.clip}' if gate.clip else ''}: {gate.message}" for gate in missed
    )


def kind_of(*, meshes: bool, animated: bool) -> Kind:
    """`animated` is whether it has clips or a skin."""
    return "clips" if not meshes else "character" if animated else "prop"


def read_build(folder: Path) -> Result:
    """The build in `folder`, and a failed attempt beside it."""
    attempt = Folders(folder.parent, folder.name).attempt
    reads: Reads = {each / MANIFEST: hash_file(each / MANIFEST) for each in (folder, attempt)}
    shown, failed, error = shown_in(folder), None, None
    if shown:
        reads[shown.file] = hash_file(shown.file)
    last = read_manifest(attempt) or read_manifest(folder)
    if last and last.status == "failed":
        failed = shown_in(attempt)
        error = failure(last, folder)
        if shown and shown.manifest and not shown.manifest.good:  # the path is itself an attempt
            shown, failed = None, shown
    elif shown is None:
        hint = "wait for it to end, or run `npckit build` again"
        error = NpckitError("the build is not complete", file=folder, hint=hint)
    elif shown.manifest:
        outputs = (folder / file.path for file in shown.manifest.outputs)
        reads |= {file: hash_file(file) for file in outputs if file not in reads}
        try:
            require_unedited(folder, shown.manifest)
        except NpckitError as refusal:
            error = refusal
    return Result(reads, shown, error, failed)


def failure(manifest: Manifest, file: Path) -> NpckitError:
    """Why the build failed."""
    if manifest.error:
        return NpckitError(manifest.error, file=file, hint="mend that, and build again")
    failed = problems(gate for gate in gates_of(manifest) if gate.status == "fail")
    more = f" (and {len(failed) - 1} more)" if len(failed) > 1 else ""
    cause = f"a gate failed: {failed[0]}{more}" if failed else "the build failed"
    return NpckitError(cause, file=file, hint="Review shows where")


def shown_in(folder: Path) -> Shown | None:
    """None unless `folder` has a manifest and its GLB."""
    manifest = read_manifest(folder)
    if manifest is None or manifest.height is None:
        return None
    # Only plain names in the folder itself: a manifest must not lead to files elsewhere.
    outputs = {
        file.path: folder / file.path
        for file in manifest.outputs
        if Path(file.path).name == file.path and hash_file(folder / file.path)
    }
    if (model := outputs.get(f"{manifest.name}.glb")) is None:
        return None
    gates = gates_of(manifest)
    shown = Shown(
        model,
        f"{manifest.digest()}{hash_file(model)}",
        kind_of(meshes=True, animated=bool(manifest.clips) or (manifest.joints or 0) > 1),
        verdict(gates),
        Figures(
            manifest.height,
            manifest.triangles or 0,
            manifest.joints or 0,
            tuple(clip.name for clip in manifest.clips),
            problems(gates),
            tuple(note.message for note in manifest.notes),
        ),
        credits=manifest.credits,
        controller=outputs.get(CONTROLLER),
        manifest=manifest,
    )
    return replace(shown, portrait=read_bytes(outputs[PORTRAIT])) if PORTRAIT in outputs else shown
