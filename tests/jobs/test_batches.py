import os
import signal
import sys

import psutil
import pytest

from npckit.core.errors import NpckitError
from npckit.jobs import running
from npckit.jobs.running import run_batch
from npckit.jobs.serving import Crash
from support.workers import chatter, ended, lingering, square, unpicklable, until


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
    before = set(psutil.Process().children())
    batch = run_batch(square, range(10), jobs=2)
    next(batch)
    assert set(psutil.Process().children()) - before
    batch.close()
    assert not set(psutil.Process().children()) - before


def test_no_more_processes_start_than_there_are_items():
    before = set(psutil.Process().children())
    for _ in run_batch(square, [1, 2], jobs=16):
        assert len(set(psutil.Process().children()) - before) <= 2


def test_workers_log_through_the_caller_and_cannot_disturb_their_pipes(
    tmp_path, monkeypatch, caplog, capfd
):
    (tmp_path / "sitecustomize.py").write_text("print('hello', end='', flush=True)")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert list(run_batch(chatter, ["mage"])) == [(0, (tmp_path, ""))]
    assert caplog.messages == ["mage is 100% done"]
    assert capfd.readouterr().out == ""


def test_a_result_that_cannot_travel_costs_only_its_own_item():
    results = dict(run_batch(unpicklable, [0, 1, 2], jobs=2))
    assert isinstance(results.pop(0), Crash)
    assert results == {1: 1, 2: 2}


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_workers_and_their_programs_end_with_the_caller(tmp_path, name, status):
    script, processes = lingering(tmp_path, jobs=2)
    script.send_signal(getattr(signal, name))
    assert script.communicate(timeout=30) == (None, b"")
    assert script.returncode == status
    until(lambda: all(map(ended, processes)), 20)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="sets the affinity")
def test_the_default_is_the_cores_that_may_be_used(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "_QUOTA", quota := tmp_path / "cpu.max")
    allowed = os.sched_getaffinity(0)
    quota.write_text("max 100000")
    assert running.usable_cores() == len(allowed)
    os.sched_setaffinity(os.getpid(), {min(allowed)})
    try:
        assert running.usable_cores() == 1
    finally:
        os.sched_setaffinity(os.getpid(), allowed)
    quota.write_text("50000 100000")
    assert running.usable_cores() == 1


def test_what_cannot_start_is_a_clear_error(tmp_path, monkeypatch):
    with pytest.raises(NpckitError, match="jobs is 0"):
        list(run_batch(square, [1], jobs=0))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    with pytest.raises(NpckitError, match="cannot start a worker process"):
        list(run_batch(square, [1]))
