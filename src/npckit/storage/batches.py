"""Running one function over many items, so that a crash costs only its own item."""

import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Crash:
    """Stands in for the result of an item that raised an exception or took its process down."""

    reason: str


def run_batch(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[int, Result | Crash]]:
    """Each item's index with `work(item)`, in the order in which they finish.

    With `jobs` above 1 the work is done in that many fresh processes, so `work`, the items and
    the results must pickle. With 1 it is done here, where a hard crash cannot be survived.
    """
    if scheduler is not None:
        raise NotImplementedError("clusters")
    if jobs is None:
        jobs = os.cpu_count() or 1
    if jobs == 1:
        yield from ((index, _attempt(work, item)) for index, item in enumerate(items))
        return
    # The standard pools will not do: when one worker dies they fail every item, or hang.
    pending = deque(enumerate(items))
    busy: dict[Any, tuple[_Worker, int]] = {}
    idle: list[_Worker] = []
    try:
        while pending or busy:
            while pending and len(busy) < jobs:
                worker = idle.pop() if idle else _Worker(work)
                index, item = pending.popleft()
                busy[worker.pipe] = worker, index
                with suppress(OSError):  # a worker that has died shows up below
                    worker.pipe.send(item)
            for pipe in wait(list(busy)):
                worker, index = busy.pop(pipe)
                try:
                    result = worker.pipe.recv()
                except (EOFError, OSError):
                    result = Crash(f"its worker process died with exit code {worker.stop()}")
                else:
                    idle.append(worker)
                yield index, result
    finally:
        for worker, _ in busy.values():
            worker.process.kill()
        for worker in (*idle, *(worker for worker, _ in busy.values())):
            worker.stop()


class _Worker:
    def __init__(self, work: Callable[[Any], Any]) -> None:
        # Spawned, not forked: it is all that Windows has, and forking threads is unsafe anywhere.
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(work, theirs), daemon=True)
        self.process.start()
        theirs.close()

    def stop(self) -> int | None:
        self.pipe.close()
        self.process.join()
        return self.process.exitcode


def _serve(work: Callable[[Any], Any], pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which then stops us
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_attempt(work, pipe.recv()))


def _end_with_parent() -> None:
    """An orphan would go on writing files after its build had been killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _attempt(work: Callable[[Item], Result], item: Item) -> Result | Crash:
    try:
        return work(item)
    except Exception as error:
        logging.getLogger("npckit").debug("%s crashed", item, exc_info=True)
        return Crash(f"{type(error).__name__}: {error}")
