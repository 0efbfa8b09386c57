"""The one entry to batches, and how it shares items among this machine's cores."""

import itertools
import math
import os
import pickle
import sys
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from npckit.core.errors import NpckitError
from npckit.jobs.cluster import run_on_cluster
from npckit.jobs.joining import check_address
from npckit.jobs.pool import Pool, replay, setup_for, unpack
from npckit.jobs.serving import Crash, attempt

Item = TypeVar("Item")
Result = TypeVar("Result")

_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def run_batch(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    reads: Sequence[Path] = (),
    writes: Path | None = None,
) -> Generator[tuple[int, Result | Crash], None, None]:
    """Each item's index with `work(item)`, in the order in which they finish.

    The work is done in fresh processes that have this one's current folder and log through it.
    `work`, the items and the results must pickle, and not come from `__main__`. On a cluster an
    item may be begun twice. Closing the generator ends the work that is under way.

    Args:
        jobs: how many items at once; by default one for each core, or each thread of the cluster.
            With 1 and no scheduler the work is done here, where a hard crash cannot be survived.
        scheduler: the address of a Dask scheduler, whose workers then do the work.
        reads: files and folders that the cluster's workers must see as they are seen here.
        writes: the folder that they must share with this machine.
    """
    check_jobs(jobs, scheduler)
    if scheduler is not None:
        yield from run_on_cluster(work, items, scheduler, jobs=jobs, reads=reads, writes=writes)
    # In a frozen program, sys.executable is that program and not Python.
    elif jobs == 1 or getattr(sys, "frozen", False):
        yield from ((index, attempt(work, item)) for index, item in enumerate(items))
    elif items:
        yield from _run_on_cores(work, items, jobs or usable_cores())


def check_jobs(jobs: int | None, scheduler: str | None = None) -> None:
    """Raise unless `jobs` is a number of processes and `scheduler` an address, or None."""
    if scheduler is not None:
        check_address(scheduler)
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise NpckitError(f"jobs is {jobs!r}", hint="give 1 or more, or leave it out for all cores")


def usable_cores() -> int:
    """How many cores this process may use, given its affinity and its container's quota."""
    import psutil

    process = psutil.Process()
    # macOS has no affinity.
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no such file, or "max"
        allowed, period = map(int, _QUOTA.read_text().split())
        cores = min(cores, math.ceil(allowed / period))
    return max(cores, 1)


def _run_on_cores(
    work: Callable[[Any], Any], items: Sequence[Any], jobs: int
) -> Generator[tuple[int, Any], None, None]:
    pool, pending = Pool(setup_for(work)), enumerate(items)
    busy: dict[Future[bytes | Crash], int] = {}
    # Each thread only waits for its process: Windows cannot wait on several pipes at once.
    with ThreadPoolExecutor(jobs) as threads:
        try:
            while True:
                # A second item waits for each process, so that none idles while the caller works.
                for index, item in itertools.islice(pending, 2 * jobs - len(busy)):
                    busy[threads.submit(pool.run, pickle.dumps(item), replay)] = index
                if not busy:
                    return
                # On Windows, Ctrl+C does not end a wait that has no timeout.
                for future in wait(busy, 0.25, FIRST_COMPLETED).done:
                    yield busy.pop(future), unpack(future.result())
        finally:
            pool.close()
