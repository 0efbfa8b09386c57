"""Running a program so that nothing that it starts outlives it."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

# Seconds between looks at the tree. A process that leaves it sooner is known only by its group.
_WATCH = 0.25


def run(
    arguments: Sequence[str], *, folder: Path, log: Path, timeout: float, extra: Mapping[str, str]
) -> int | None:
    """The exit status, or None after `timeout` seconds. `extra` is added to the environment."""
    with log.open("ab") as stream:
        child = subprocess.Popen(
            arguments,
            cwd=folder,
            env={**os.environ, **extra},
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    deadline = time.monotonic() + timeout
    tree: set[psutil.Process] = set()
    try:
        with suppress(psutil.Error):
            tree.add(psutil.Process(child.pid))
        while (left := deadline - time.monotonic()) > 0:
            with suppress(subprocess.TimeoutExpired):
                return child.wait(min(left, _WATCH))
            _grow(tree)
        return None
    finally:
        _grow(tree)
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
        for process in tree:
            with suppress(psutil.Error):  # it has ended; psutil does not mistake a reused id for it
                process.kill()
        child.kill()
        child.wait()


def _grow(tree: set[psutil.Process]) -> None:
    """Add the descendants of all in `tree`, some of which may have lost their parents."""
    found: set[psutil.Process] = set()
    for process in sorted(tree, key=lambda process: process.pid):
        if process not in found:
            with suppress(psutil.Error):
                found.update(process.children(recursive=True))
    tree |= found
