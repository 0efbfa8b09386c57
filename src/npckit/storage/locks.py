"""Taking turns: one process at a time writes a thing in an output folder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from npckit.storage.atomic import make_folder, writing
from npckit.storage.files import fold

WORK_FOLDER = ".npckit"

_log = logging.getLogger("npckit")


@contextmanager
def locked(output: Path, name: str) -> Iterator[None]:
    """Wait until no other process works on `name` in `output`. A killed one holds no lock."""
    path = output / WORK_FOLDER / f"{fold(name)}.lock"
    make_folder(output)
    make_folder(path.parent)
    lock = filelock.FileLock(path)
    with writing(path):
        try:
            lock.acquire(timeout=1)
        except filelock.Timeout:
            _log.info("%s: waiting for another npckit that writes to %s", name, output)
            lock.acquire()
    try:
        yield
    finally:
        lock.release()
