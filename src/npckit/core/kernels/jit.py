"""How every kernel is compiled and cached."""

import hashlib
import logging
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

_Function = TypeVar("_Function", bound=Callable[..., Any])

# No `prange`: its thread pool kills forked children. Kernels release the GIL instead.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


@cache
def _cache_folder() -> str:
    """A writable folder for compiled code.

    Numba notices changes to a kernel's own file only, so the helpers that kernels share across
    files are hashed into the folder's name.
    """
    digest = hashlib.sha256()
    for shared in ("jit.py", "lanes.py"):
        digest.update(Path(__file__).with_name(shared).read_bytes())
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("npckit", False)
    return str(Path(base, f"kernels-{digest.hexdigest()[:12]}"))


def kernel(function: _Function) -> _Function:
    """Compile `function` at its first call, and keep the result on disk.

    It checks no bounds: validate every index that came from a file or a caller first. It may call
    `lanes` and its own file's helpers, and no others, or the cache would go stale unnoticed.
    """
    before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder()
    try:
        return cast(_Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder is writable
        return cast(_Function, numba.njit(**_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = before


def inline(function: _Function) -> _Function:
    """A helper that is compiled into each kernel that calls it. It cannot make or return arrays.

    That spares it from counting references to the arrays that it is handed, which would cost
    several times the arithmetic of skinning a vertex.
    """
    return cast(_Function, numba.njit(forceinline=True, _nrt=False, **_OPTIONS)(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the pause of a cold start."""

    said = False

    def on_start(self, happened: Any) -> None:
        if not self.said and happened.data["dispatcher"].py_func.__module__.startswith("npckit."):
            self.said = True
            logging.getLogger("npckit").info("compiling, once: later runs start at once")

    def on_end(self, happened: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
