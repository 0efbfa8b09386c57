"""The one writer of exports. It records what it wrote, and never touches anything else."""

import contextlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.storage.atomic import patiently, write_bytes, writing
from npckit.storage.files import fold, hash_file, read_bytes, sha256

# Godot and Unity both pass over a name that starts with a dot.
RECORD = ".npckit-export.json"


class _Record(BaseModel):
    format_version: Literal[1]
    files: dict[str, str]  # SHA-256 by path


def write_export(folder: Path, files: Mapping[str, bytes]) -> list[Note]:
    """Make `files` all of npckit's in `folder`. If one is in the way, nothing is changed."""
    old = recorded(folder)
    new = {name: sha256(data) for name, data in sorted(files.items())}
    with writing(folder):
        _refuse_foreign(folder, new, old)
        now = {name: hash_file(folder / name) for name in old}
        notes = []
        # Stale ones go first: on Windows, one may be a new file's name in another letter case.
        for name in sorted(old.keys() - new.keys()):
            if now[name] == old[name] and _inside(folder, name):
                _remove(folder, name)
                notes.append(Note("removed", f"removed {name}, from an earlier export", "info"))
            elif now[name]:
                message = f"{name} is no longer part of the export, but was changed, so it stays"
                notes.append(Note("kept", message))
    if changed := [name for name in new if now.get(name) not in (None, old.get(name), new[name])]:
        message = f"replaced what had changed since the last export: {', '.join(changed)}"
        notes.append(Note("replaced", message, "info"))
    # Before the files, so that an export that is cut short still knows its own.
    record = {"format_version": 1, "files": new}
    write_bytes(folder / RECORD, (json.dumps(record, indent=2) + "\n").encode())
    for name, digest in new.items():
        if hash_file(folder / name) != digest:  # or an engine would import it again
            write_bytes(folder / name, files[name])
    return notes


def recorded(folder: Path) -> dict[str, str]:
    """The SHA-256 by path of each file that the last export to `folder` wrote."""
    path = folder / RECORD
    if not os.path.lexists(path):
        return {}
    try:
        return _Record.model_validate_json(read_bytes(path)).files
    except ValidationError:
        raise NpckitError(
            "this record of an export is damaged, or from a newer npckit",
            file=path,
            hint="upgrade npckit, or export to an empty folder",
        ) from None


def _refuse_foreign(folder: Path, names: Iterable[str], own: Iterable[str]) -> None:
    spellings = {fold(name): folder / name for name in own}
    for name in names:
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


def _remove(folder: Path, name: str) -> None:
    patiently((folder / name).unlink)
    with contextlib.suppress(OSError):  # up to the first folder that is not empty
        for above in Path(name).parents[:-1]:
            (folder / above).rmdir()
