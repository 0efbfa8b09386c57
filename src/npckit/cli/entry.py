"""Running a command: progress on standard error, one clear error, and the exit status."""

import atexit
import ctypes
import gc
import io
import json
import logging
import os
import sys
from collections.abc import Sequence

from cyclopts import CycloptsError

from npckit.cli.commands import (  # noqa: F401 (each adds itself)
    animate,
    build,
    check,
    convert,
    demo,
    export,
    fix,
    generate,
    init,
    inspect,
    library,
    merge,
    reactions,
    render,
    rig,
    studio,
    wardrobe,
)
from npckit.cli.options import BAD_INPUT, app
from npckit.cli.terminal import line
from npckit.core.errors import NpckitError

_INTERRUPTED, _PIPE_CLOSED = 130, 141
# From malloc.h; and the most to which glibc raises the second by itself.
_M_MMAP_THRESHOLD, _M_TRIM_THRESHOLD, _KEPT_BYTES = -3, -1, 64 << 20


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `npckit` with `arguments`, or the process's own, and return the exit status."""
    tokens = list(sys.argv[1:] if arguments is None else arguments)
    if sys.platform == "win32":
        tokens = [as_meant_on_windows(token) for token in tokens]
    if arguments is None:
        # Imports and JSON make many objects and few cycles. Searching them, as the collector does
        # every 700 objects and again at exit, would take a quarter of a short command's time.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        _keep_freed_memory()
    # npckit's matrices are small: more BLAS threads only fight over the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a console may not be UTF-8
    logger, progress = logging.getLogger("npckit"), logging.StreamHandler()
    level = logger.level
    logger.addHandler(progress)
    logger.setLevel(logging.INFO)
    try:
        status: int = app(tokens, print_error=False, exit_on_error=False) or 0
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would flush into the pipe at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except Exception as error:
        if os.environ.get("NPCKIT_DEBUG"):
            raise
        message = _explain(error, tokens)
        line(("error: ", "fail"), message, error=True)
        if "--json" in tokens:
            print(json.dumps({"passed": False, "error": message}))
        return BAD_INPUT
    finally:
        logger.removeHandler(progress)
        logger.setLevel(level)


def _keep_freed_memory() -> None:
    """Have glibc use the memory of large arrays again, not fault it in anew for each one."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, _KEPT_BYTES // 2)
        mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)


def as_meant_on_windows(token: str) -> str:
    """An argument without the two faults that cmd and PowerShell leave in paths."""
    # Tab completes a folder as "my assets\", and that backslash escapes the closing quote.
    if token.endswith('"') and token.count('"') == 1:
        token = token[:-1]
    return os.path.expanduser(token) if token[:2] in ("~/", "~\\") else token  # noqa: PTH111


def _explain(error: Exception, tokens: Sequence[str]) -> str:
    if isinstance(error, NpckitError):
        return str(error)
    if isinstance(error, CycloptsError):
        command = f"{tokens[0]} " if tokens and tokens[0] in app else ""
        return f"{error}\n  `npckit {command}--help` shows the usage"
    if isinstance(error, MemoryError):
        return "there is not enough memory for this file\n  close other programs, or simplify it"
    return (
        f"npckit {' '.join(tokens)}: {type(error).__name__}: {error}\n"
        "  this is a bug in npckit: run it again with NPCKIT_DEBUG=1 and report the trace"
    )
