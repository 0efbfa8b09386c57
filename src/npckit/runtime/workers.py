"""Sharing a step among threads. The kernels release the GIL."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

from npckit.core.arrays import Array

T = TypeVar("T")

# Fewer characters than this are posed in less time than it takes to wake a thread.
_LEAST_RUN = 400
# The clocks of this many are still in the core's cache when their poses are worked out.
_LONGEST_RUN = 5000
# The caller starts first, and if it ends last too it need not be woken. So its run is longer.
_HEAD_START = 200


class Workers:
    """The calling thread, and `threads - 1` more that start when they are first needed."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool: ThreadPoolExecutor | None = None
        self._process = 0

    def map_chunks(self, who: Array, job: Callable[[int, Array], list[T]]) -> list[T]:
        """Run `job(thread, run)` over runs of `who`, and join the results, in no order."""
        threads = max(1, min(self.threads, len(who) // _LEAST_RUN))
        count = threads * -(-len(who) // (threads * _LONGEST_RUN))
        ends = (_HEAD_START + (len(who) - _HEAD_START) * (i + 1) // count for i in range(count))
        runs = deque(who[start:end] for start, end in pairwise([0, *ends]))

        def work(thread: int) -> list[T]:
            found: list[T] = []
            while True:
                try:
                    run = runs.popleft()
                except IndexError:
                    return found
                found += job(thread, run)

        if threads == 1:
            return work(0)
        # A forked child has its parent's pool, without the threads.
        if self._pool is None or self._process != os.getpid():
            self._pool, self._process = ThreadPoolExecutor(self.threads - 1, "npckit"), os.getpid()
        others = [self._pool.submit(work, thread) for thread in range(1, threads)]
        try:
            found = work(0)
        finally:
            # On a busy machine a thread may not have woken yet, and is then not waited for.
            started = [other for other in others if not other.cancel()]
            for other in started:
                other.exception()
        return found + [item for other in started for item in other.result()]
