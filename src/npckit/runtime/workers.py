"""Sharing a step among threads. The kernels release the GIL."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from npckit.core.arrays import Array

T = TypeVar("T")

# Fewer characters than this are posed in less time than it takes to wake a thread.
_LEAST_SHARE = 400


class Workers:
    """The calling thread, and `threads - 1` more that start when they are first needed."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool: ThreadPoolExecutor | None = None
        self._process = 0

    def share(self, who: Array, job: Callable[[int, Array], T]) -> list[T]:
        """The results of `job(thread, part)` for consecutive parts of `who`."""
        count = min(self.threads, len(who) // _LEAST_SHARE)
        if count < 2:
            return [job(0, who)]
        # A forked child has its parent's pool, without the threads.
        if self._pool is None or self._process != os.getpid():
            self._pool, self._process = ThreadPoolExecutor(self.threads - 1, "npckit"), os.getpid()
        parts = np.array_split(who, count)
        others = [self._pool.submit(job, thread, parts[thread]) for thread in range(1, count)]
        try:
            first = job(0, parts[0])
        finally:
            wait(others)
        return [first, *(other.result() for other in others)]
