"""The worker process: the same on this machine and under a cluster's worker.

Its standard input brings a pickled `Setup`, and then items. For each item its standard output
takes any number of log lines and then the result. Work, items and results are pickled twice, so
that one which cannot be unpickled leaves the stream in step.
"""

import logging
import os
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import IO, Any, TypeVar

from npckit.core.errors import NpckitError
from npckit.core.version import __version__

Item = TypeVar("Item")
Result = TypeVar("Result")
Line = tuple[int, str]
"""A log record's level and text."""

# What comes before this on the output was printed by something else as Python started.
GREETING = b"\0npckit\0\n"

_log = logging.getLogger("npckit")


@dataclass(frozen=True)
class Crash:
    """Stands in for the result of an item that raised an exception or took its process down."""

    reason: str

    def error(self, work: str, file: os.PathLike[str]) -> NpckitError:
        """For the person whose `work` on `file` this was, such as `build`."""
        hint = "unless it ran out of memory or was stopped, this is a bug in npckit: report it"
        return NpckitError(f"the {work} crashed: {self.reason}", file=file, hint=hint)


@dataclass(frozen=True)
class Setup:
    """The pickled `work`, and the caller's current `folder`, log `level` and npckit `version`."""

    work: bytes
    folder: str
    level: int
    version: str


def attempt(work: Callable[[Item], Result], item: Item) -> Result | Crash:
    """`work(item)`, or the exception that it raised."""
    try:
        return work(item)
    except Exception as error:
        logging.getLogger("npckit").debug("%s crashed", item, exc_info=True)
        return Crash(f"{type(error).__name__}: {error}")


def kill_descendants(pid: int) -> None:
    """End the programs that a worker has started, such as Godot."""
    import psutil

    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


def serve() -> None:
    """Work on items until the parent closes the pipe or dies."""
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever the work prints or reads must stay out of the pipes.
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    sink.write(GREETING)
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(source, inbox), daemon=True).start()
    setup: Setup = inbox.get()
    outbox = _Outbox(sink)
    _log.addHandler(outbox)
    _log.setLevel(setup.level)
    # A cluster's worker may lack the folder. That is refused beforehand if a path depends on it.
    with suppress(OSError):
        os.chdir(setup.folder)
    loaded: list[Callable[[Any], Any]] = []

    def answer(item: bytes) -> bytes:
        if setup.version != __version__:  # it was upgraded under a running worker
            raise ImportError(f"its worker has npckit {__version__}, not {setup.version}")
        if not loaded:
            loaded.append(pickle.loads(setup.work))
        return pickle.dumps(attempt(loaded[0], pickle.loads(item)))

    while True:
        outbox.send(attempt(answer, inbox.get()))


class _Outbox(logging.Handler):
    def __init__(self, sink: IO[bytes]) -> None:
        super().__init__()
        self._sink, self._turn = sink, threading.Lock()

    def emit(self, record: logging.LogRecord) -> None:
        self.send((record.levelno, self.format(record)))

    def send(self, message: Line | bytes | Crash) -> None:
        with self._turn, suppress(OSError):  # the parent has gone, and `_listen` is ending us
            pickle.dump(message, self._sink)
            self._sink.flush()


def _listen(source: IO[bytes], inbox: SimpleQueue[Any]) -> None:
    """Ends the process with its input: an orphan would go on writing after its build was killed."""
    try:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(source))
        kill_descendants(os.getpid())
    finally:
        os._exit(1)
