"""Worker processes, started as they are needed and replaced when they die.

The standard pools will not do. When one worker dies they fail every item, or hang; they run the
user's script again in each worker; and Dask's workers, being daemons, may not start them.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from npckit.core.errors import NpckitError
from npckit.core.version import __version__
from npckit.jobs import serving
from npckit.jobs.children import start_server
from npckit.jobs.serving import GREETING, Crash, Line, Setup, kill_descendants

_log = logging.getLogger("npckit")


def setup_for(work: Callable[[Any], Any]) -> Setup:
    """What a worker needs in order to do `work` as this process would."""
    return Setup(pickle.dumps(work), str(Path.cwd()), _log.getEffectiveLevel(), __version__)


def replay(line: Line) -> None:
    """Log here what a worker logged."""
    _log.log(line[0], "%s", line[1])


def unpack(answer: bytes | Crash) -> Any:
    """The result in what `Pool.run` returned."""
    return answer if isinstance(answer, Crash) else pickle.loads(answer)


class Pool:
    """Has as many processes as threads have been in `run` at once."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._lock = threading.Lock()
        self._idle: list[_Process] = []
        self._busy: set[_Process] = set()
        self._closed = False

    def run(self, item: bytes, log: Callable[[Line], None]) -> bytes | Crash:
        """The pickled result for a pickled item."""
        with self._lock:
            if self._closed:
                return Crash("the batch was stopped")
            while self._idle and not self._idle[-1].alive:  # no item is to blame for these
                self._idle.pop().stop()
            process = self._idle.pop() if self._idle else _Process(self._setup)
            self._busy.add(process)
        answer = process.ask(item, log)
        with self._lock:
            self._busy.remove(process)
            if answer is not None and not self._closed:
                self._idle.append(process)
                return answer
        ending = process.stop()
        return Crash(f"its worker process {ending}") if answer is None else answer

    def close(self) -> None:
        """End all processes, and start no more."""
        with self._lock:
            self._closed = True
            for process in self._busy:
                process.kill()
            idle, self._idle = self._idle, []
        for process in idle:
            process.stop()


class _Process:
    def __init__(self, setup: Setup) -> None:
        env = {"OPENBLAS_NUM_THREADS": "1", **os.environ}
        try:
            # Away from the terminal: Ctrl+C is for the parent, which then stops its workers.
            self._child = start_server(serving.__name__, env=env, start_new_session=True)
        except OSError as error:
            raise NpckitError(
                f"cannot start a worker process: {error}",
                hint=f"check that {sys.executable} runs, or give --jobs 1",
            ) from error
        self._sink = cast("IO[bytes]", self._child.stdin)
        self._source = cast("IO[bytes]", self._child.stdout)
        self._unsent: Setup | None = setup

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def ask(self, item: bytes, log: Callable[[Line], None]) -> bytes | Crash | None:
        """The answer, or None if the process died."""
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            if self._unsent:
                pickle.dump(self._unsent, self._sink)
            pickle.dump(item, self._sink)
            self._sink.flush()
            if self._unsent and not any(line.endswith(GREETING) for line in self._source):
                return None
            self._unsent = None
            while isinstance(message := pickle.load(self._source), tuple):
                log(message)
            return cast("bytes | Crash", message)
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(2)  # for its own exit code, which `stop` would replace
        return None

    def kill(self) -> None:
        if self.alive:
            kill_descendants(self._child.pid)
            self._child.kill()

    def stop(self) -> str:
        """End it, and say how it ended."""
        self.kill()
        for pipe in (self._sink, self._source):
            with suppress(OSError):
                pipe.close()
        code = self._child.wait()
        with suppress(ValueError):
            return f"was ended by {signal.Signals(-code).name}"
        return f"died with exit code {code}"
