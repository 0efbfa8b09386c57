"""What runs inside a Dask worker. It only passes items on to worker processes of our own.

A crash in an item therefore takes no Dask worker down, and the work gets the caller's current
folder and a GIL of its own, whatever the Dask worker's folder and threads.
"""

import os
import threading
from collections import deque
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from npckit.core.version import __version__
from npckit.storage.batches.pool import Pool
from npckit.storage.batches.serving import Crash, Line, Setup
from npckit.storage.files import hash_file

# Those whose arithmetic or encoding reaches the output.
_LIBRARIES = ("numpy", "scipy", "numba", "pillow", "libigl")
# A client that was killed cannot say that its batch is over.
_IDLE_SECONDS = 60

_lock = threading.Lock()
_pools: dict[str, Pool] = {}
_timers: dict[str, threading.Timer] = {}
_ended: deque[str] = deque(maxlen=100)


def versions() -> dict[str, str]:
    """Of npckit and its libraries. Other releases call this: keep its name, place and form."""
    found = {"npckit": __version__}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def sight(path: Path) -> str | None:
    """What is at `path`: a file's hash, the word `folder`, or None."""
    return "folder" if os.path.isdir(path) else hash_file(path)  # noqa: PTH112 (never raises)


def first_unseen(expected: dict[str, str | None]) -> str | None:
    """The first of the absolute paths whose `sight` is another here."""
    return next((path for path, seen in expected.items() if sight(Path(path)) != seen), None)


def run_item(batch: str, setup: Setup, item: bytes) -> tuple[bytes | Crash, list[Line]]:
    """The answer for one pickled item, and what it logged."""
    with _lock:
        if batch in _ended:
            return Crash("the batch was stopped"), []
        pool = _pools.setdefault(batch, Pool(setup))
    lines: list[Line] = []
    answer = pool.run(item, lines.append)
    with _lock:
        if batch in _timers:
            _timers.pop(batch).cancel()
        if batch in _pools:
            _timers[batch] = timer = threading.Timer(_IDLE_SECONDS, pool.rest)
            timer.daemon = True
            timer.start()
    return answer, lines


def end_batch(batch: str) -> None:
    """End the batch's processes. Dask itself cannot stop a task that has begun."""
    with _lock:
        _ended.append(batch)
        pool, timer = _pools.pop(batch, None), _timers.pop(batch, None)
    if timer:
        timer.cancel()
    if pool:
        pool.close()
