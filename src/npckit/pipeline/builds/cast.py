"""index.html: every character in an output folder, whichever run built it."""

import logging
from collections.abc import Iterable
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.pipeline.builds.folders import ATTEMPT, INDEX, PORTRAIT, REPORT, SIGNATURE, is_signed
from npckit.pipeline.builds.results import Outcome
from npckit.report import CastEntry, cast_page
from npckit.storage.atomic import remove_partials, staged, writing
from npckit.storage.files import hash_file, sha256
from npckit.storage.keeping import keep_copy
from npckit.storage.locks import WORK_FOLDER, locked
from npckit.storage.manifest import Manifest, read_manifest

_SEAL = "<!-- sha256 "

_log = logging.getLogger("npckit")


def write_index(output: Path, outcomes: Iterable[Outcome]) -> Path | None:
    """Bring the index up to date, unless there is no build to show or the file is not npckit's."""
    index = output / INDEX
    if not output.is_dir():
        return None
    try:
        with locked(output, INDEX), writing(index):
            if not (entries := _on_disk(output)):
                return None
            if index.exists() and not is_signed(index):
                raise NpckitError(
                    "npckit did not make this, so it is left as it is and the cast has no index",
                    file=index,
                    hint="move it away, or build elsewhere with -o",
                )
            entries += [_refused(o.name, o.error) for o in outcomes if o.error and not o.folder]
            entries.sort(key=lambda entry: (entry.name.casefold(), entry.folder))
            page = _sealed(cast_page(entries).encode(errors="replace"))
            if hash_file(index) != sha256(page):
                if index.exists() and _is_edited(index.read_bytes()):
                    _log.warning("your %s is kept as %s", index, keep_copy(index, output).name)
                # Not beside the index: what a kill leaves there could not be told from another's.
                remove_partials(output / WORK_FOLDER)
                with staged(index, page, within=output / WORK_FOLDER) as commit:
                    commit()
    except NpckitError as error:  # the characters are built, and their outcomes must get through
        _log.warning("%s", error)
        return None
    return index


def _sealed(page: bytes) -> bytes:
    """Add to `page` its hash, by which an edit is known, and the signature."""
    return page + f"{_SEAL}{sha256(page)} -->\n{SIGNATURE}".encode()


def _is_edited(data: bytes) -> bool:
    data = data.replace(b"\r\n", b"\n")
    page, seal, _ = data.rpartition(_SEAL.encode())
    return bool(seal) and data != _sealed(page)


def _on_disk(output: Path) -> list[CastEntry]:
    entries = []
    for folder in output.iterdir():
        manifest = read_manifest(folder)
        if manifest and folder.name in (manifest.name, manifest.name + ATTEMPT):
            written = {file.path for file in manifest.outputs}
            entry = CastEntry(
                manifest.name,
                folder.name,
                manifest.status,
                detail=_detail(manifest),
                has_portrait=PORTRAIT in written,
                has_report=REPORT in written,
            )
            entries.append(entry)
    return entries


def _refused(name: str, error: NpckitError) -> CastEntry:
    detail = ": ".join(part for part in (error.place, error.cause) if part)
    return CastEntry(name, name, "failed", detail=detail, has_portrait=False, has_report=False)


def _detail(manifest: Manifest) -> str:
    if manifest.error or manifest.height is None:
        return manifest.error or "not finished"
    failed = [
        " of ".join(str(gate[key]) for key in ("id", "clip") if gate.get(key))
        for gate in manifest.gates
        if gate.get("status") == "fail"
    ]
    if failed:
        return f"failed: {', '.join(failed[:4])}{', ...' if len(failed) > 4 else ''}"
    warnings = sum(gate.get("status") == "warn" for gate in manifest.gates)
    counts = {"triangle": manifest.triangles, "clip": len(manifest.clips), "warning": warnings}
    figures = [f"{n:,} {word}{'' if n == 1 else 's'}" for word, n in counts.items() if n]
    return ", ".join([f"{manifest.height:.2f} m", *figures])
