"""Telling a file that the user has edited from one as npckit wrote it, and keeping the edit."""

import itertools
import os
from pathlib import Path

from npckit.storage.atomic import write_bytes, writing
from npckit.storage.files import hash_file, sha256

# Last in the name, so that no engine imports or compiles the copy.
KEPT = ".kept"
# Godot and Unity write and rewrite these of their own accord.
ENGINE_SIDECARS = (".import", ".uid", ".meta")


def is_as_written(file: Path, digest: str | None) -> bool:
    """Tell whether `file` has the SHA-256 `digest`, but for the line ends that Git gives it."""
    if (found := hash_file(file)) is None or digest is None:
        return False
    if found == digest or not file.is_file():
        return found == digest
    with writing(file):
        return sha256(file.read_bytes().replace(b"\r\n", b"\n")) == digest


def keep_copy(file: Path, folder: Path) -> Path:
    """Copy `file` into `folder` as `NAME.kept`, or `NAME.2.kept`, unless such a copy is there."""
    with writing(file):
        data = file.read_bytes()
    numbers = itertools.chain([""], (f".{number}" for number in itertools.count(2)))
    copies = (folder / f"{file.name}{number}{KEPT}" for number in numbers)
    copy = next(c for c in copies if not os.path.lexists(c) or hash_file(c) == sha256(data))
    write_bytes(copy, data)
    return copy
