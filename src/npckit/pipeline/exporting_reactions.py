"""`export` of what `npckit reactions` wrote: clip libraries, which only Godot's export takes."""

import logging
from pathlib import Path

from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError, located
from npckit.core.names import listed
from npckit.engines.godot import libraries
from npckit.engines.plan import Files
from npckit.formats import gltf
from npckit.reactions.store import Store
from npckit.reactions.table import SUMMARY, TABLE, Summary, Table, Unit
from npckit.storage.exports import is_cut_short
from npckit.storage.files import fold, read_bytes, sha256
from npckit.storage.manifest import MANIFEST

_AGAIN = "run `npckit reactions` again"
_NAMED = 5  # models in one note

_log = logging.getLogger("npckit")


def holds_reactions(path: Path) -> bool:
    """Whether `path` is a table or a summary, or a folder with those and no build."""
    if not path.is_dir():
        return fold(path.name) == SUMMARY or fold(path.name).endswith(TABLE)
    found = (path / SUMMARY).is_file() or any(path.glob(f"*{TABLE}"))
    found = found or Store(path).is_cut_short
    return found and not (path / MANIFEST).exists() and not any(path.glob(f"*/{MANIFEST}"))


def library_files(source: Path, engine: str) -> tuple[tuple[str, ...], Files, list[Note]]:
    """The ids of the libraries in `source`, all files of their export, and what is left out."""
    if engine != "godot":
        raise NpckitError(
            f"this holds reaction tables and clip libraries, and the {engine} export takes none",
            file=source,
            hint="use --engine godot, or add the clips of a library.glb to its model with "
            "`npckit merge`, and export that",
        )
    tables, units, refused = _tables(source)
    full = [table for table in tables if table.library]
    if not full:
        raise NpckitError(
            "there is no clip library here",
            file=source,
            hint=f"no animation has one of the prefixes; {_AGAIN} with --prefix"
            if tables
            else f"no model was verified, and {SUMMARY} says why",
        )
    paths = libraries.library_paths([table.model for table in full])
    files = libraries.shared_files(paths, units)
    for table in full:
        _log.info("%s: exporting", table.model)
        files[paths[table.model]] = libraries.resource(table, _library(table))
    notes = [
        *_left_out("refused", refused, "`npckit reactions` refused"),
        *_left_out("no_library", [t.model for t in tables if not t.library], "with no library"),
    ]
    return tuple(path.removesuffix(".tres") for path in paths.values()), files, notes


def _tables(source: Path) -> tuple[list[Table], tuple[Unit, ...], list[str]]:
    """The tables, the units that use them, and the models that have none."""
    folder = source if source.is_dir() else source.parent
    for above in (folder, *folder.absolute().parents):
        if Store(above).is_cut_short:
            raise _cut_short(above)
    if fold(source.name) == SUMMARY or (source / SUMMARY).is_file():
        summary = Summary.load(source)
        refused = [each.model for each in summary.models if not each.table]
        return list(summary.tables()), summary.units, refused
    found = sorted(source.glob(f"*{TABLE}")) if source.is_dir() else [source]
    return [Table.load(path) for path in found], (), []


def _library(table: Table) -> Character:
    """The clips of `table`, which must be the ones that it was written with."""
    path = table.library_path
    assert path is not None
    if is_cut_short(path.parent):
        raise _cut_short(path.parent)
    data = read_bytes(path)
    with located(path):
        if table.library_sha256 not in (None, sha256(data)):
            raise NpckitError("this library has changed since its table was written", hint=_AGAIN)
        library = gltf.decode(data, path)
        names = {None, *(clip.name for clip in library.clips)}
        if lacking := [entry.clip for entry in table if entry.clip not in names]:
            raise NpckitError(f'it has no clip "{lacking[0]}", which its table lists', hint=_AGAIN)
    return library


def _cut_short(folder: Path) -> NpckitError:
    cause = "a run of `npckit reactions` was cut short here, or is still going"
    return NpckitError(cause, file=folder, hint=f"wait for it to end, or {_AGAIN}")


def _left_out(id_: str, models: list[str], why: str) -> list[Note]:
    message = f"left out the models {why}: {listed(models, _NAMED)}"
    return [Note(id_, message)] if models else []
