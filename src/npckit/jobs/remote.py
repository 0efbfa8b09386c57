"""What runs inside a Dask worker. It only passes items on to worker processes of our own.

A crash in an item therefore takes no Dask worker down, and the work gets the caller's current
folder and a GIL of its own, whatever the Dask worker's folder and threads.
"""

import os
import threading
import time
from collections import Counter, deque
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from npckit.core.version import __version__
from npckit.jobs.pool import Pool
from npckit.jobs.serving import Crash, Line, Setup
from npckit.storage.files import hash_file

# Those whose arithmetic or encoding reaches the output.
_LIBRARIES = ("numpy", "scipy", "numba", "pillow", "libigl")
# A client that was killed cannot say that its batch is over.
_IDLE_SECONDS = 60

_lock = threading.Lock()
_pools: dict[str, Pool] = {}
_running: Counter[str] = Counter()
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
    from distributed import Reschedule, get_worker

    worker = get_worker()
    with _lock:
        if batch in _ended:
            return Crash("the batch was stopped"), []
        if batch not in _pools:
            _pools[batch] = Pool(setup)
            threading.Thread(target=_watch, args=(batch, worker), daemon=True).start()
        pool = _pools[batch]
        _running[batch] += 1
    lines: list[Line] = []
    try:
        answer = pool.run(item, lines.append)
    finally:
        with _lock:
            _running[batch] -= 1
            if not _running[batch]:
                del _running[batch]
    if isinstance(answer, Crash) and _is_closing(worker):
        raise Reschedule  # no fault of the item's, so it gets no answer from here
    return answer, lines


def end_batch(batch: str) -> None:
    """End the batch's processes. Dask itself cannot stop a task that has begun."""
    with _lock:
        _ended.append(batch)
        pool = _pools.pop(batch, None)
    if pool:
        pool.close()


def _watch(batch: str, worker: Any) -> None:
    """A worker that is told to close waits for its tasks, while their items begin elsewhere."""
    used = time.monotonic()
    while batch in _pools:
        time.sleep(0.1)
        with _lock:
            used = time.monotonic() if _running[batch] else used
            over = _is_closing(worker) or time.monotonic() - used > _IDLE_SECONDS
            pool = _pools.pop(batch, None) if over else None
        if pool:
            pool.close()
            return


def _is_closing(worker: Any) -> bool:
    return worker.status.name in ("closing", "closed", "failed")
