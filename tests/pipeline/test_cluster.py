"""Batches and the commands that use them, on a real Dask cluster."""

import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from npckit.cli import main
from npckit.core.errors import NpckitError
from npckit.jobs import cluster as dispatch
from npckit.jobs import joining, remote
from npckit.jobs.running import run_batch
from npckit.jobs.serving import Crash
from npckit.pipeline.builds.batch import build
from npckit.reactions import extract
from support.clusters import local_cluster
from support.legacy_tree import write_tree
from support.workers import chatter, ended, linger_once, lingering, span, square, until
from support.workshop import STATUE, contents


@pytest.fixture(scope="module")
def whole_cluster(tmp_path_factory):
    """Gives the module's cluster, or a new one if a nanny has not replaced a killed worker."""
    running = []

    def get():
        with suppress(AssertionError, IndexError):
            running[-1].whole(seconds=20)
            return running[-1]
        stack.close()
        running.append(stack.enter_context(local_cluster(tmp_path_factory.mktemp("workers"))))
        running[-1].whole()
        return running[-1]

    with ExitStack() as stack:
        yield get


@pytest.fixture
def cluster(whole_cluster):
    return whole_cluster()


def test_a_crash_costs_its_item_and_no_dask_worker(cluster):
    before = cluster.whole()
    results = dict(run_batch(square, ["die", 3, None, "die", 5], scheduler=cluster.address))
    assert results[0] == results[3] == Crash("its worker process died with exit code 7")
    assert results[2].reason.startswith("TypeError")
    assert [results[i][0] for i in (1, 4)] == [9, 25]
    assert cluster.whole() == before
    assert not any(worker.children() for worker in before.values())


def test_an_item_that_kills_dask_workers_is_tried_twice_and_last(cluster, caplog):
    results = list(run_batch(square, ["poison", *range(1, 9)], scheduler=cluster.address))
    assert {i: r[0] for i, r in results if i} == {i: i * i for i in range(1, 9)}
    assert dict(results)[0].reason.startswith("two cluster workers died with it")
    assert sum("tried once more" in message for message in caplog.messages) == 1


def test_work_has_the_callers_folder_and_log(cluster, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    assert list(run_batch(chatter, ["mage"], scheduler=cluster.address)) == [(0, (tmp_path, ""))]
    assert "mage is 100% done" in caplog.messages


def test_few_items_are_in_flight(cluster):
    def tasks(dask_scheduler):
        return sum(task.state != "memory" for task in dask_scheduler.tasks.values())

    for _ in run_batch(square, range(20), scheduler=cluster.address):
        assert cluster.client.run_on_scheduler(tasks) <= 2
    first, second = sorted(
        r for _, r in run_batch(span, [0.2] * 2, jobs=1, scheduler=cluster.address)
    )
    assert first[1] <= second[0]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_ends_the_work_on_the_workers(cluster, tmp_path):
    script, processes = lingering(tmp_path, scheduler=cluster.address)
    script.send_signal(signal.SIGINT)
    assert script.communicate(timeout=30) == (None, b"")
    assert script.returncode == 130
    until(lambda: all(map(ended, processes)), 20)


def test_a_worker_that_is_told_to_close_ends_its_item_first(cluster, tmp_path):
    file = tmp_path / "item.pid"

    def stop_the_worker():
        until(file.exists)
        processes = [int(pid) for pid in file.read_text().split()]
        owner = psutil.Process(processes[0]).parent()
        (address,) = [name for name, worker in cluster.whole().items() if worker == owner]
        cluster.client.restart_workers([address])
        until(lambda: all(map(ended, processes)), 20)

    with ThreadPoolExecutor() as threads:
        stopping = threads.submit(stop_the_worker)
        assert list(run_batch(linger_once, [file], scheduler=cluster.address)) == [(0, "again")]
        stopping.result()


def test_a_build_survives_a_killed_worker_with_the_same_bytes(cluster, shop, monkeypatch):
    for name in ("a", "b", "法师 c"):
        shop.write(STATUE, f"{name}.toml")
    shop.write("model.file = 'nowhere/gone.glb'", "lost.toml")
    monkeypatch.chdir(shop.root)
    here = build("recipes", "here", jobs=1)
    with ThreadPoolExecutor() as threads:
        killing = threads.submit(cluster.kill_a_busy_worker)
        there = build("recipes", "there", scheduler=cluster.address)
        killing.result()
    assert [o.status for o in there.outcomes] == ["built", "built", "error", "built"]
    assert list(map(str, there.errors)) == list(map(str, here.errors))
    assert contents(Path("there")) == contents(Path("here"))
    assert sorted(os.listdir()) == ["here", "recipes", "there"]  # noqa: PTH208
    assert main(["build", "recipes/a.toml", "-o", "there", "--scheduler", cluster.address]) == 0


def test_reactions_survive_a_killed_worker_with_the_same_bytes(
    cluster, tmp_path, monkeypatch, caplog
):
    monkeypatch.chdir(tmp_path)
    planted = write_tree("game", units=80, models=30, bones=6, frames=5, kinds=2)
    here = extract("game", "here", jobs=1)
    assert here.counts.verified == len(planted.tables)
    workers = list(cluster.whole().values())

    def kill_midway():
        until(lambda: any(Path("there").rglob("*.glb")))
        workers[0].kill()

    with ThreadPoolExecutor() as threads:
        killing = threads.submit(kill_midway)
        assert main(["reactions", "game", "-o", "there", "--scheduler", cluster.address]) != 2
        killing.result()
    assert any("tried once more" in message for message in caplog.messages)
    assert contents(Path("there")) == contents(Path("here"))


def test_a_worker_with_another_version_is_refused(cluster, shop):
    def pretend(version):
        from npckit.jobs import remote

        remote.__version__ = version

    odd = min(cluster.whole())
    cluster.client.run(pretend, "0.0.1", workers=[odd])
    try:
        with pytest.raises(NpckitError, match=f"the worker {odd} has npckit 0.0.1, and this is"):
            shop.build(STATUE, scheduler=cluster.address)
    finally:
        cluster.client.run(pretend, remote.__version__, workers=[odd])
    assert not shop.out.exists()


def test_a_worker_without_npckit_is_refused(cluster):
    def hide(hidden):
        import sys

        name = "npckit.jobs.remote"
        sys.modules.pop(name, None)
        if hidden:
            sys.modules[name] = None

    odd = min(cluster.whole())
    cluster.client.run(hide, True, workers=[odd])
    try:
        with pytest.raises(NpckitError, match=f"the worker {odd} cannot import npckit"):
            list(run_batch(square, [1], scheduler=cluster.address))
    finally:
        cluster.client.run(hide, False, workers=[odd])


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_folder_that_is_not_shared_is_refused(cluster, shop, monkeypatch):
    # One path that is another folder in each process, as a local disk is on each machine.
    local = Path("/proc/self/cwd")
    recipe = shop.write(STATUE)
    monkeypatch.chdir(shop.root)
    for recipes, output, named in [
        (local / "recipes", shop.out, local / "recipes" / "hero.toml"),
        (recipe, local / "out", local / "out"),
    ]:
        with pytest.raises(NpckitError, match="does not see this") as caught:
            build(recipes, output, scheduler=cluster.address)
        assert caught.value.file == str(named)
    assert list(shop.root.iterdir()) == [shop.home]


def test_a_scheduler_with_no_workers_and_one_that_stops(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(dispatch, "FIRST_SECONDS", 0.1)
    monkeypatch.setattr(joining, "CONNECT_SECONDS", 2)
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet
    ) as empty:
        address = empty.scheduler_address
        with pytest.raises(NpckitError, match="has no workers"):
            list(run_batch(square, [1], scheduler=address))
        monkeypatch.setattr(dispatch, "FIRST_SECONDS", 30)
        monkeypatch.setattr(dispatch._log, "info", lambda *_: empty.close())  # once it waits
        with pytest.raises(NpckitError, match="was lost"):
            list(run_batch(square, [1], scheduler=address))


def test_no_scheduler_to_reach_is_a_clear_error(shop, monkeypatch, capsys):
    monkeypatch.setattr(joining, "CONNECT_SECONDS", 0.3)
    command = ["build", str(shop.write(STATUE)), "-o", str(shop.out), "--scheduler"]
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        for given, said in [
            (address, f"cannot reach a Dask scheduler at {address}"),
            (f"tpc://{address}", "cannot reach"),
            (" ", "address is empty"),
        ]:
            assert main([*command, given]) == 2
            assert said in capsys.readouterr().err
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert main([*command, address]) == 2
    assert 'pip install "npckit[cluster]"' in capsys.readouterr().err


def test_a_server_that_never_answers_is_given_up(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(joining, "CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute:  # as the dashboard's port is
        address = f"127.0.0.1:{mute.getsockname()[1]}"
        with pytest.raises(NpckitError, match="does not answer as a scheduler"):
            list(run_batch(square, [1], scheduler=address))


def test_a_malformed_address_is_refused_before_any_work(shop, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)  # so that nothing can connect
    recipe = shop.write(STATUE)
    faults = dict.fromkeys(
        ["tcp://", "host", ":1", "host:port", "host:1/", "a b:1", "::1:1", "inproc://x"],
        "is not a host and a port",
    )
    faults |= {"host:0": "65535", "host:65536": "65535", "http://host:1/status": "dashboard"}
    for address, said in faults.items():
        for command in (["build", str(recipe)], ["reactions", str(shop.home)]):
            assert main([*command, "-o", str(shop.out), "--scheduler", address]) == 2
            assert said in capsys.readouterr().err
    assert not shop.out.exists()
    for address in ("host:1", " tls://a-b.c:65535\r", "tcp://[::1]:1", "inproc://10.0.0.1/7/1"):
        joining.check_address(address)
