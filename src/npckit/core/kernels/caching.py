"""Keeping compiled kernels on disk. A cache that is full, damaged or read-only only costs time."""

import hashlib
import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import FunctionCache

from npckit.core.version import __version__

_KEPT_DAYS = 30


def attach_cache(dispatcher: Any) -> None:
    """Do what Numba's `cache=True` does, but in `cache_folder`."""
    if folder := cache_folder():
        before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            with suppress(RuntimeError):  # there is no source file to date the cache by
                dispatcher._cache = _ForgivingCache(dispatcher.py_func)
        finally:
            numba.config.CACHE_DIR = before


@cache
def cache_folder() -> Path | None:
    """This install's folder for compiled code, or None if it cannot be written."""
    try:
        base = Path(os.environ.get("NUMBA_CACHE_DIR") or _user_cache())
        folder = base.absolute() / f"kernels-{_identity()}"
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)
    except (OSError, RuntimeError):
        return None
    _remove_unused(folder.parent)
    return folder


def _user_cache() -> str:
    Path.home()  # raises for a user who has none, where the cache would be in a folder called ~
    return platformdirs.user_cache_dir("npckit", False)


def _identity() -> str:
    """Changes with each upgrade and each environment, so that what is out of use goes whole.

    Numba notices changes to a kernel's own file only, so the helpers that kernels share across
    files count too.
    """
    here = Path(__file__).parent
    digest = hashlib.sha256(ascii((here, __version__, numba.__version__, sys.version)).encode())
    for shared in ("jit.py", "lanes.py"):
        digest.update((here / shared).read_bytes())
    return digest.hexdigest()[:12]


def _remove_unused(base: Path) -> None:
    for other in base.glob("kernels-*"):
        with suppress(OSError):
            is_old = time.time() - other.stat().st_mtime > _KEPT_DAYS * 86400
            if is_old and re.fullmatch(r"kernels-[0-9a-f]{12}", other.name):
                shutil.rmtree(other, ignore_errors=True)


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, *arguments: Any) -> Any:
        return self._or_forget(super().load_overload, *arguments)

    def save_overload(self, *arguments: Any) -> None:
        self._or_forget(super().save_overload, *arguments)

    def _or_forget(self, action: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return action(*arguments)
        except Exception:  # noqa: BLE001 (a damaged pickle may raise anything)
            # The index may now name a file that holds other code.
            with suppress(OSError):
                self.flush()
            return None
