"""How every kernel is compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from npckit.core.kernels.caching import attach_cache, cache_folder

_Function = TypeVar("_Function", bound=Callable[..., Any])

# No `prange`: its thread pool kills forked children. Kernels release the GIL instead.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def kernel(function: _Function) -> _Function:
    """Compile `function` at its first call, and keep the result on disk.

    It checks no bounds: validate every index that came from a file or a caller first. It may call
    `lanes` and its own file's helpers, and no others, or the cache would go stale unnoticed.
    """
    dispatcher = numba.njit(**_OPTIONS)(function)
    if dispatcher is not function:  # as it is under NUMBA_DISABLE_JIT
        attach_cache(dispatcher)
    return cast(_Function, dispatcher)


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
            logging.getLogger("npckit").info(
                "compiling, once: later runs start at once"
                if cache_folder()
                else "compiling, as on every run: set NUMBA_CACHE_DIR to a writable folder"
            )

    def on_end(self, happened: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
