"""The one atomic writer: a reader finds the old file or the new one, never part of either."""

import contextlib
import errno
import os
import re
import secrets
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from npckit.core.errors import NpckitError

# Access denied, sharing violation, lock violation, folder not empty: on Windows a virus scanner,
# an indexer or an engine's importer causes each of these for a moment after a file appears.
_BUSY = (5, 32, 33, 145)
_TOO_LONG, _LONGEST_FOLDER = 206, 248
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 1.0)


def write_bytes(path: str | os.PathLike[str], data: bytes) -> None:
    """Write `data` to `path` whole or not at all, and make the folders above it."""
    path = Path(path)
    make_folder(path.parent)
    with staged(path, data) as commit:
        commit()


@contextlib.contextmanager
def staged(path: Path, data: bytes, *, within: Path | None = None) -> Iterator[Callable[[], None]]:
    """Put `data` on the disk under a hidden name, and give the call that makes it `path`.

    That call needs no more space. Unless it is made inside the block, nothing has changed. The
    hidden file lies beside `path`, or `within` another folder of the same disk.
    """

    def commit() -> None:
        make_folder(path.parent)
        with writing(path):
            retry(lambda: partial.replace(path))

    with writing(path):
        if path.is_dir():
            raise NpckitError("this is a folder", file=path, hint="give the name of a file")
        nearest = next((above for above in path.parents if above.is_dir()), path.parent)
    # Short, so that it fits wherever the file's own name does.
    partial = (within or nearest) / f".{secrets.token_hex(4)}.tmp"
    try:
        with writing(path), partial.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        del data  # many files may be staged at once
        yield commit
    finally:
        with contextlib.suppress(OSError):
            partial.unlink(missing_ok=True)


def remove_partials(folder: Path) -> None:
    """Remove what killed processes left in `folder`. No other may be writing there now."""
    with contextlib.suppress(OSError):
        for path in filter(is_partial, list(folder.iterdir())):
            path.unlink()


def is_partial(path: Path) -> bool:
    """Whether `path` is what a process left behind when it was killed inside `staged`."""
    return bool(re.fullmatch(r"\.[0-9a-f]{8}\.tmp", path.name))


def _is_too_long(path: Path, error: OSError) -> bool:
    """Unless long paths are switched on, Windows says of a long one that it was not found."""
    if error.errno == errno.ENAMETOOLONG or getattr(error, "winerror", None) == _TOO_LONG:
        return True
    return isinstance(error, FileNotFoundError) and len(str(path.absolute())) >= _LONGEST_FOLDER


def make_folder(folder: Path) -> None:
    """Make `folder` and those above it, unless they exist."""
    with writing(folder):
        for part in (folder, *folder.parents):
            if part.is_file():
                raise NpckitError(
                    "this is a file, where a folder is needed", file=part, hint="write elsewhere"
                )
        folder.mkdir(parents=True, exist_ok=True)


def retry(action: Callable[[], object]) -> None:
    """Run `action`, and again for some seconds while Windows says that a file is in use."""
    for pause in _PAUSES:
        try:
            action()
        except OSError as error:
            if getattr(error, "winerror", None) not in _BUSY:
                raise
            time.sleep(pause)
        else:
            return
    action()


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal to change `path` into an error that a user can act on."""
    try:
        yield
    except OSError as error:
        hint = (
            "close any program that has it open, or write to a folder that you may change"
            if isinstance(error, PermissionError)
            else "check the name and the free space, or write elsewhere"
        )
        if _is_too_long(path, error):
            hint = "the path is too long: write to a folder nearer the root, or shorten the name"
        cause = f"cannot be written: {error.strerror or error}"
        raise NpckitError(cause, file=path, hint=hint) from error
