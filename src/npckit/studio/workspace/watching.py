"""Noticing that files have changed. Content decides: a file that was only touched has not."""

import logging
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from stat import S_ISDIR

import watchfiles

from npckit.storage.files import Reads, files_in, hash_file, is_search, looked_for

Stamp = tuple[int, int, int, int]

_TICK = 0.5
# A file as young as this may be half written.
_SETTLE = 0.25

_log = logging.getLogger("npckit")


def ticks(root: Path, stop: threading.Event, *, deep: bool) -> Iterator[bool]:
    """Twice a second, and at once on a change: whether anything below `root` may have changed.

    Inputs elsewhere are looked at on each tick. They can lie in folders that do not exist yet.
    """
    warned = False
    while not stop.is_set():
        try:
            events = watchfiles.watch(
                root,
                stop_event=stop,
                recursive=deep,
                step=100,
                rust_timeout=int(_TICK * 1000),
                yield_on_timeout=True,
                ignore_permission_denied=True,
                raise_interrupt=False,
            )
            for count, changes in enumerate(events):
                yield bool(changes) or count == 0  # the first covers the time before it watched
                if not root.is_dir():
                    break
        except (OSError, RuntimeError) as error:
            if root.is_dir() and not warned:
                warned = True
                _log.warning("%s cannot be watched (%s), so it is polled", root, error)
        if not stop.wait(4 * _TICK):
            yield True


class Hashes:
    """The hashes of files as they are now. One is read again only if its size or date changed."""

    def __init__(self) -> None:
        self._known: dict[Path, tuple[Stamp, str | None]] = {}
        self._seen: Reads = {}

    def look_again(self) -> None:
        """Start a new round. Within one, each path is looked at once."""
        self._seen = {}

    def changes(self, reads: Reads) -> Reads:
        """Those of `reads` that are different now, with their new hashes."""
        reads = looked_for(reads)
        for path in reads.keys() - self._seen.keys():
            stamp = _stamp(path)
            if is_search(path):
                self._seen[path] = hash_file(path)
            elif stamp is None or S_ISDIR(stamp[3]):
                self._seen[path] = stamp and hash_file(path)
            elif abs(time.time() - stamp[0] / 1e9) > _SETTLE:
                if path not in self._known or self._known[path][0] != stamp:
                    self._known[path] = (stamp, hash_file(path))
                self._seen[path] = self._known[path][1]
        seen = self._seen
        return {path: seen[path] for path, was in reads.items() if seen.get(path, was) != was}


def stamps(folder: Path) -> dict[Path, Stamp | None]:
    """Equal for as long as no file below `folder` is written, added or deleted."""
    return {file: _stamp(file) for file in files_in(folder, ("",), deep=True)}


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_mode
