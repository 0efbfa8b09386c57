"""The one writer of exports. It records what it wrote, and never touches anything else."""

import contextlib
import json
import os
from collections.abc import Callable, Container, Iterable, Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.storage.atomic import make_folder, remove_partials, retry, staged, writing
from npckit.storage.files import fold, hash_file, sha256, stays_inside
from npckit.storage.keeping import ENGINE_SIDECARS, is_as_written, keep_copy
from npckit.storage.locks import locked
from npckit.storage.records import read_record

# Godot and Unity both pass over a name that starts with a dot.
RECORD = ".npckit-export.json"

# What fills a folder, by a file that it always writes there and that no other does.
_OUTPUTS = {
    "npckit.js": "an export for three.js",
    "review.tscn": "an export for Godot",
    "npckit-characters.json": "an export for Unity",
    "npckit/reactions.gd": "an export of reaction libraries",
    "citizens.json": "citizens",
    "table.json": "a model's table and library",
}

Content = bytes | Callable[[], bytes]
"""A file's bytes, or a call that makes them. Only one file that is made so is in memory at once."""


class _Record(BaseModel):
    """Each table has the SHA-256 by path. `files` is always an export that is wholly there.

    While one is put in place, or if that was cut short, `files` is therefore empty: the last one
    is under `replacing`, and the next under `arriving`.
    """

    format_version: Literal[1]
    files: dict[str, str]
    replacing: dict[str, str] = {}
    arriving: dict[str, str] | None = None

    def owned(self, folder: Path) -> dict[str, str]:
        # Under the name of a file that never arrived, the user may since have put their own.
        arrived = {
            name: digest
            for name, digest in (self.arriving or {}).items()
            if stays_inside(name) and hash_file(folder / name) == digest
        }
        both = self.replacing | self.files | arrived
        return {name: digest for name, digest in both.items() if stays_inside(name)}


def write_export(folder: Path, files: Mapping[str, Content]) -> list[Note]:
    """Make `files` all of npckit's in `folder`, once no other process is exporting there.

    If one is in the way or cannot be made, the folder holds another command's output, or the disk
    is full, none of them is changed.
    """
    with locked(folder, ".export"):  # with a dot, so that it is no recipe's lock
        return write_owned(folder, files)


def write_owned(folder: Path, files: Mapping[str, Content]) -> list[Note]:
    """As `write_export`, for a caller that has the folder to itself already."""
    record = _read_record(folder)
    old = record.owned(folder)
    with writing(folder), contextlib.ExitStack() as stack:
        now = {name: digest for name in old if (digest := hash_file(folder / name))}
        held = _kind({*old, *(record.arriving or ())})
        if files and now and held not in (None, _kind(files)):
            raise NpckitError(
                f"this holds {held}, which would be removed",
                file=folder,
                hint="write to a folder of its own with -o, or remove this one first",
            )
        _refuse_foreign(folder, sorted(files), old)
        edited = {n for n in now if now[n] != old[n] and not is_as_written(folder / n, old[n])}
        make_folder(folder)
        for above in {Path(), *(up for name in (*old, *files) for up in Path(name).parents)}:
            if above == Path() or _inside(folder, str(above)):
                remove_partials(folder / above)

        def stage(name: str, data: bytes) -> Callable[[], None]:
            return stack.enter_context(staged(folder / name, data))

        # All that takes time or space comes first. What is the same stays, or an engine would
        # import it again.
        new, commits = {}, []
        for name, content in sorted(files.items()):
            data = content() if callable(content) else content
            new[name] = sha256(data)
            if now.get(name) != new[name]:
                commits.append(stage(name, data))
        finish = stage(RECORD, _encode(files=new))
        replaced = [name for name in new if name in edited and now[name] != new[name]]
        copies = [
            keep_copy(folder / name, (folder / name).parent).relative_to(folder).as_posix()
            for name in replaced
            if not name.endswith(ENGINE_SIDECARS)
        ]
        if now != new:
            # Before the files, so that an export that is cut short still knows its own.
            stage(RECORD, _encode(files={}, replacing=old, arriving=new))()
        notes = []
        if record.arriving is not None:
            notes.append(Note("cut_short", "the last export here was cut short", "info"))
        # Stale ones go first: on Windows, one may be a new file's name in another letter case.
        for name in sorted(old.keys() - new.keys()):
            if name in now:
                notes.append(_retire(folder, name, name not in edited))
            _prune(folder, name)
        for commit in (*commits, finish):
            commit()
    if copies:
        message = f"replaced files that you had edited, and kept yours as {', '.join(copies)}"
        notes.append(Note("replaced", message))
    if settings := [name for name in replaced if name.endswith(ENGINE_SIDECARS)]:
        message = f"replaced import settings that had changed: {', '.join(settings)}"
        notes.append(Note("replaced", message, "info"))
    return notes


def recorded(folder: Path) -> dict[str, str]:
    """The SHA-256 by path of each file that exports have in `folder`."""
    return _read_record(folder).owned(folder)


def is_cut_short(folder: Path) -> bool:
    """Tell whether the last export to `folder` is only partly there."""
    return _read_record(folder).arriving is not None


def _kind(names: Container[str]) -> str | None:
    return next((kind for name, kind in _OUTPUTS.items() if name in names), None)


def _read_record(folder: Path) -> _Record:
    path = folder / RECORD
    if not os.path.lexists(path):
        return _Record(format_version=1, files={})
    hint = "upgrade npckit, or export to an empty folder"
    return read_record(path, _Record, "record of an export", hint)


def _encode(**tables: dict[str, str]) -> bytes:
    record = _Record(format_version=1, **tables)
    return (json.dumps(record.model_dump(exclude_defaults=True), indent=2) + "\n").encode()


def _retire(folder: Path, name: str, intact: bool) -> Note:
    if not (intact and _inside(folder, name)):
        return Note("kept", f"{name} is no longer part of the export, but was changed, so it stays")
    retry((folder / name).unlink)
    return Note("removed", f"removed {name}, from an earlier export", "info")


def _refuse_foreign(folder: Path, names: Iterable[str], own: Iterable[str]) -> None:
    spellings = {fold(name): folder / name for name in own}
    for name in names:
        if not (stays_inside(name) and _inside(folder, name)):
            raise NpckitError(
                f"{name} would lie outside this folder, by its name or through a link",
                file=folder,
                hint="rename it or remove the link, or export to an empty folder",
            )
        path, ours = folder / name, spellings.get(fold(name))
        is_ours = ours and ours.is_file() and path.is_file() and path.samefile(ours)
        in_the_way = [path] if os.path.lexists(path) and not is_ours else []
        in_the_way += [folder / up for up in Path(name).parents if (folder / up).is_file()]
        if in_the_way:
            raise NpckitError(
                "npckit did not write this, so will not replace it",
                file=in_the_way[0],
                hint="move it away, or export to a folder of its own with -o",
            )


def _inside(folder: Path, name: str) -> bool:
    return folder.resolve() in (folder / name).resolve().parents


def _prune(folder: Path, name: str) -> None:
    """Remove the folders above `name`, as far as they are empty."""
    for above in Path(name).parents[:-1]:
        with contextlib.suppress(OSError):
            if _inside(folder, str(above)):
                (folder / above).rmdir()
