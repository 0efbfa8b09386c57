"""The studio's writes: inside its folder, whole, and never over another program's change."""

import os
import threading
from dataclasses import dataclass
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.pipeline.recipes.reading import is_reserved
from npckit.storage.atomic import write_bytes, writing
from npckit.storage.files import hash_file, read_bytes, resolve, sha256

_FORBIDDEN = set('<>:"/\\|?*')  # by Windows
_LONGEST = 200  # bytes, which leaves room for a suffix and a temporary name
# Two pages may save at once, and the second must see what the first wrote.
_turn = threading.Lock()


@dataclass(frozen=True)
class Opened:
    """A file as it was when it was read or last saved. `hash` is the SHA-256 of `data`."""

    path: Path
    data: bytes
    hash: str


def is_inside(path: Path, folder: Path) -> bool:
    """Whether `path` is `folder` or lies below it, once links are followed."""
    try:
        return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
    except ValueError:
        return False


def typed_name(text: str, *, example: str, folders: bool = True) -> str:
    """A file's name as a person typed it; with `folders`, its path, given forward slashes."""
    name = text.strip().replace("\\", "/")
    parts = name.split("/") if folders else [name]
    if not name.isprintable() or any(
        not part or set(part) & _FORBIDDEN or len(part.encode()) > _LONGEST for part in parts
    ):
        raise NpckitError(f'"{name}" is no file name', hint=f"give one such as {example}")
    return name


def opened(path: Path) -> Opened:
    """`path` as it is now."""
    data = read_bytes(path)
    return Opened(path, data, sha256(data))


def replace_file(root: Path, before: Opened, data: bytes) -> Opened:
    """Write `data` over the file, if it is below `root` and still as it was opened."""
    target = _target(root, before.path)
    with _turn, writing(before.path):
        if hash_file(target) != before.hash:
            what = "changed" if target.exists() else "was deleted"
            raise NpckitError(
                f"the file {what} after it was opened here, so nothing was saved",
                file=before.path,
                hint="load it again, and repeat your change",
            )
        if not os.access(target, os.W_OK):
            hint = "make it writable, or check it out"
            raise NpckitError("the file is read-only", file=before.path, hint=hint)
        mode = target.stat().st_mode
        write_bytes(target, data)
        target.chmod(mode)
    return Opened(before.path, data, sha256(data))


def create_file(root: Path, path: Path, data: bytes) -> Opened:
    """Write a file below `root` that is not there yet, in any letter case."""
    target = _target(root, path)
    if is_reserved(path.name) or set(path.name) & _FORBIDDEN:
        raise NpckitError("Windows or npckit reserves this name", file=path, hint="choose another")
    with _turn:
        if os.path.lexists(path) or os.path.lexists(resolve(target.parent, target.name)):
            raise NpckitError("there is such a file already", file=path, hint="choose another name")
        write_bytes(target, data)
    return Opened(path, data, sha256(data))


def _target(root: Path, path: Path) -> Path:
    if not is_inside(path, root):
        raise NpckitError(
            f"the studio writes only inside {root}",
            file=path,
            hint="start it on a folder that holds this file",
        )
    return Path(os.path.realpath(path))  # a link stays a link
