import multiprocessing
import os

import pytest

from npckit.storage.batches import Crash, run_batch
from support.workers import square


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_exception_costs_only_its_own_item(jobs):
    results = dict(run_batch(square, [2, None, 4, 5], jobs=jobs))
    assert results.pop(1).reason.startswith("TypeError")
    assert {index: value for index, (value, _) in results.items()} == {0: 4, 2: 16, 3: 25}
    processes = {pid for _, pid in results.values()}
    assert len(processes) <= jobs
    assert (os.getpid() in processes) == (jobs == 1)


def test_a_worker_that_dies_costs_only_its_own_item():
    results = dict(run_batch(square, ["die", 3, "die", "die", 5], jobs=2))
    assert [results[i] for i in (0, 2, 3)] == [
        Crash("its worker process died with exit code 7")
    ] * 3
    assert [results[i][0] for i in (1, 4)] == [9, 25]


def test_leaving_a_batch_early_leaves_no_process():
    batch = run_batch(square, range(10), jobs=2)
    next(batch)
    batch.close()
    assert not multiprocessing.active_children()
