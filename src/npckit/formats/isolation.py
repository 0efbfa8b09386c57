"""Running a compiled decoder in a child process, where it may crash, hang or ask for any memory.

The child is allowed processor time, not time by the clock, so a busy machine refuses nothing. Its
output is lines that each add to its allowance, and then one pickled answer.
"""

import faulthandler
import gc
import importlib
import logging
import os
import pickle
import re
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from npckit.core import limits
from npckit.core.errors import NpckitError
from npckit.jobs.children import start_server

# Anything else on the child's output was printed by a library, or by Python as it started.
_MORE = re.compile(rb"\0npckit (\d+) (\d+)\n")
_ANSWER = b"\0npckit\0\n"
_TICK = 0.02
# Seconds by the clock without any use of the processor, or without a start.
_STALLED = 120
_TOO_MUCH = "it claims more data than a file of its size can hold"

# In the child: whether it is one, and the bytes that it has been allowed beyond the least.
_serving, _granted = False, 0


def isolated(function: str, *arguments: object, size: int, library: str, hint: str) -> Any:
    """What `function`, given as `module:name`, returns for `arguments`.

    Args:
        size: the bytes to be decoded, by which time and memory are allowed.
        library, hint: for the error if it crashes or overruns.
    """
    child = _Child(function, pickle.dumps((size, arguments)))
    try:
        overrun = child.watch()
    finally:
        child.stop()
    if overrun:
        raise NpckitError(overrun.format(library=library), hint=hint)
    if child.process.returncode or not child.answer:
        said = b"".join(child.said).decode(errors="replace").strip()
        logging.getLogger("npckit").debug("the %s worker said: %s", library, said)
        reason = said.splitlines()[-1] if said else f"exit code {child.process.returncode}"
        raise NpckitError(f"the {library} library crashed on it ({reason})", hint=hint)
    answer = pickle.loads(child.answer)
    if isinstance(answer, MemoryError):
        raise NpckitError(_TOO_MUCH, hint=hint)
    if isinstance(answer, NpckitError):
        raise answer
    return answer


def expect(items: float) -> None:
    """In the child: allow for work on so many more corners or keys, which the file does hold."""
    if _serving:
        _grant(int(items) * limits.DECODER_BYTES_AN_ITEM)


def _allowed_seconds(granted: int) -> float:
    return limits.DECODER_SECONDS + granted / limits.DECODER_BYTES_A_SECOND


class _Child:
    def __init__(self, function: str, request: bytes) -> None:
        env = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        try:
            self.process = start_server(__name__, function, env=env, stderr=subprocess.STDOUT)
        except OSError as error:
            raise NpckitError(
                f"cannot start Python to read it: {error}", hint=f"check that {sys.executable} runs"
            ) from error
        self.answer = b""
        self.said: list[bytes] = []
        self._granted = 0
        # As the child states it: on Windows, the python.exe of a venv only starts the real one.
        self._pid = 0
        self._talk = threading.Thread(target=self._converse, args=(request,), daemon=True)
        self._talk.start()

    def _converse(self, request: bytes) -> None:
        sink, source = self.process.stdin, self.process.stdout
        assert sink and source
        with source, suppress(OSError), sink:
            for line in source:
                if line.endswith(_ANSWER):
                    self.answer = source.read()
                elif more := _MORE.search(line):
                    self._granted += int(more[2])
                    if not self._pid:
                        self._pid = int(more[1])
                        sink.write(request)
                        sink.close()
                else:
                    self.said = [*self.said[-99:], line]

    def watch(self) -> str | None:
        """Wait for its end; or say which allowance it overran. Its imports count against none."""
        import psutil

        start, used, idle = None, 0.0, 0.0
        while self._talk.is_alive():
            self._talk.join(_TICK)
            idle += _TICK
            with suppress(psutil.Error):
                if self._pid:
                    worker = psutil.Process(self._pid)
                    now = sum(worker.cpu_times()[:2])
                    start = now if start is None else start
                    used, idle = now - start, idle if now - start == used else 0
                    if worker.memory_info().rss > limits.DECODER_BYTES + self._granted:
                        return _TOO_MUCH
            if used > _allowed_seconds(self._granted) or idle > _STALLED:
                return f"the {{library}} library had not read it after {max(used, idle):.0f} s"
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_STALLED)  # for its own exit code
        return None

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self._talk.join(1)


def serve() -> None:
    """The child: call the function named on the command line, once."""
    global _serving
    module, _, name = sys.argv[1].partition(":")
    function = getattr(importlib.import_module(module), name)
    gc.disable()
    _serving = True
    _grant(0)
    size, arguments = pickle.load(sys.stdin.buffer)
    _grant(size * limits.DECODER_BYTES_A_BYTE)
    try:
        answer = pickle.dumps(function(*arguments))
    except NpckitError as error:
        answer = pickle.dumps(error)
    except MemoryError:
        answer = pickle.dumps(MemoryError())
    sys.stdout.buffer.write(_ANSWER)
    sys.stdout.buffer.write(answer)
    sys.stdout.buffer.flush()
    os._exit(0)  # a binding's destructors can crash, so none is run


def _grant(more: int) -> None:
    global _granted
    _granted += more
    sys.stdout.buffer.write(b"\0npckit %d %d\n" % (os.getpid(), more))
    sys.stdout.buffer.flush()
    # The parent ends a hang, unless it was itself killed.
    faulthandler.dump_traceback_later(_STALLED + 20 * _allowed_seconds(_granted), exit=True)
    if sys.platform == "linux":
        import resource

        # Here the system can refuse the memory, which is surer than the parent's watch.
        with suppress(ValueError, OverflowError):
            hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
            resource.setrlimit(resource.RLIMIT_DATA, (limits.DECODER_BYTES + _granted, hard))
