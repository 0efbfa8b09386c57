"""A batch on a Dask cluster.

Left to itself, Dask gives the task of a dead worker to three more, and counts each death against
every task that was queued there. So each item is tied to one worker that has a thread free, and
what follows a death is decided here: the worker's items get one more try, after all the others
and each with a worker to itself.
"""

import logging
import pickle
import secrets
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from npckit.core.errors import NpckitError
from npckit.jobs import joining, remote
from npckit.jobs.pool import replay, setup_for, unpack
from npckit.jobs.serving import Crash

# How long to wait for a first worker, and for another when the last has died.
FIRST_SECONDS, RETURN_SECONDS = 10, 30
_POLL_SECONDS = 0.25
_AGAIN = "and run this again: what is finished is kept"

_log = logging.getLogger("npckit")


def run_on_cluster(
    work: Callable[[Any], Any],
    items: Sequence[Any],
    address: str,
    *,
    jobs: int | None,
    reads: Sequence[Path],
    writes: Path | None,
) -> Generator[tuple[int, Any], None, None]:
    """As `run_batch`."""
    try:
        with joining.connected(address) as client:
            batch = _Batch(client, address, work, items, jobs or len(items), reads, writes)
            try:
                yield from batch.results()
            finally:
                batch.end()
    except (OSError, CancelledError) as error:
        raise _cut_off(address) from error


@dataclass(frozen=True)
class _Flight:
    index: int
    worker: str
    last_try: bool
    patience: float = 1  # seconds, for fetching its answer


class _Batch:
    def __init__(
        self,
        client: Any,
        address: str,
        work: Callable[[Any], Any],
        items: Sequence[Any],
        jobs: int,
        reads: Sequence[Path],
        writes: Path | None,
    ) -> None:
        self._client, self._address, self._items, self._jobs = client, address, items, jobs
        self._reads, self._writes = reads, writes
        self._name, self._setup = secrets.token_hex(8), setup_for(work)
        self._fresh = deque(range(len(items)))
        self._suspects: deque[int] = deque()
        self._flying: dict[Any, _Flight] = {}
        self._landed: SimpleQueue[Any] = SimpleQueue()
        self._threads: dict[str, int] = {}  # of each worker that is fit
        self._refused: set[str] = set()
        self._begun = False

    def results(self) -> Iterator[tuple[int, Any]]:
        polled = staffed = time.monotonic()
        if self._fresh:
            self._muster()
        if self._fresh and not self._threads:
            _log.info("waiting for a worker to join %s", self._address)
        while self._fresh or self._suspects or self._flying:
            if self._client.status != "running":
                raise _cut_off(self._address)
            if time.monotonic() - polled >= _POLL_SECONDS:
                self._muster()
                polled = time.monotonic()
                for future, flight in list(self._flying.items()):
                    if flight.worker not in self._threads:
                        yield from self._lose(future)
            if self._threads:
                staffed = polled
            elif polled - staffed > (RETURN_SECONDS if self._begun else FIRST_SECONDS):
                yield from self._give_up()
            self._launch()
            try:
                future = self._landed.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            if future in self._flying:
                yield from self._collect(future)

    def end(self) -> None:
        """Withdraw the tasks, and end the processes on the workers."""
        if self._client.status == "running" and self._threads:
            with suppress(Exception):  # not to hide why the batch ended
                self._client.cancel(list(self._flying))
                self._client.run(
                    remote.end_batch,
                    self._name,
                    workers=list(self._threads),
                    on_error="ignore",
                    callback_timeout=joining.CONNECT_SECONDS,
                )

    def _muster(self) -> None:
        """Forget the workers that have gone, and examine those that have come."""
        present = self._client.nthreads()
        self._threads = {worker: present[worker] for worker in self._threads if worker in present}
        if new := sorted(present.keys() - self._threads.keys() - self._refused):
            verdicts = joining.examine(self._client, new, self._reads, self._writes)
            for worker, fault in verdicts.items():
                if fault is None:
                    self._threads[worker] = present[worker]
                elif self._begun:
                    self._refused.add(worker)
                    _log.warning("%s; it gets no work", fault.headline)
                else:
                    raise fault

    def _launch(self) -> None:
        load = Counter(flight.worker for flight in self._flying.values())
        while self._threads and len(self._flying) < self._jobs:
            worker = min(self._threads, key=lambda name: load[name] / self._threads[name])
            if self._fresh and load[worker] < self._threads[worker]:
                flight = _Flight(self._fresh.popleft(), worker, last_try=False)
            elif self._suspects and not load[worker]:
                flight = _Flight(self._suspects.popleft(), worker, last_try=True)
            else:
                return
            future = self._client.submit(
                remote.run_item,
                self._name,
                self._setup,
                pickle.dumps(self._items[flight.index]),
                key=f"npckit-{secrets.token_hex(16)}",
                workers=[worker],
                pure=False,
                retries=0,
            )
            self._flying[future], self._begun = flight, True
            load[worker] += 1
            future.add_done_callback(self._landed.put)

    def _collect(self, future: Any) -> Iterator[tuple[int, Any]]:
        from distributed import KilledWorker

        flight = self._flying[future]

        async def fetch() -> Any:
            return await future

        try:
            # `result` would wait for ever for an answer that died with its worker.
            answer, lines = self._client.sync(fetch, callback_timeout=flight.patience)
        except TimeoutError:  # the next muster tells a dead worker from a slow one
            self._flying[future] = replace(flight, patience=2 * flight.patience)
            self._landed.put(future)
            return
        except KilledWorker:
            yield from self._lose(future)
            return
        for line in lines:
            replay(line)
        yield self._flying.pop(future).index, unpack(answer)

    def _lose(self, future: Any) -> Iterator[tuple[int, Crash]]:
        flight = self._flying.pop(future)
        future.cancel()
        if flight.last_try:
            yield flight.index, Crash(f"two cluster workers died with it, the last {flight.worker}")
        else:
            _log.warning("the worker %s has gone; its item will be tried once more", flight.worker)
            self._suspects.append(flight.index)

    def _give_up(self) -> Iterator[tuple[int, Crash]]:
        if self._fresh:
            raise NpckitError(
                f"the scheduler at {self._address} has no workers",
                hint=f"start some with `dask worker {self._address}`, {_AGAIN}",
            )
        while self._suspects:
            yield self._suspects.popleft(), Crash("its cluster worker died, and no other is left")


def _cut_off(address: str) -> NpckitError:
    return NpckitError(
        f"the connection to the scheduler at {address} was lost", hint=f"start it, {_AGAIN}"
    )
