"""A real Dask cluster on the loopback interface, with no dashboard."""

import importlib.util
import os
from contextlib import contextmanager

import psutil

from support import needs
from support.workers import until


class Cluster:
    """Two workers with a thread each. They are daemons, and nannies replace those that die."""

    def __init__(self, client):
        self.client, self.address = client, client.scheduler.address

    def whole(self, seconds=60):
        """Wait until there are two living workers, and give their processes by address."""

        def living():
            ids = self.client.run(os.getpid, on_error="ignore", callback_timeout=60)
            return len(ids) == 2 and {worker: psutil.Process(pid) for worker, pid in ids.items()}

        return until(living, seconds)

    def kill_a_busy_worker(self):
        """SIGKILL for a worker that has started a process for its item."""
        workers = self.whole().values()
        until(lambda: [worker for worker in workers if worker.children()])[0].kill()


@contextmanager
def local_cluster(folder):
    """The workers' current folder is `folder`."""
    if not importlib.util.find_spec("distributed"):
        needs.missing("needs Dask: install npckit[cluster]")
    import dask
    from distributed import Client, LocalCluster

    # A nanny sets these in the environment of the process that it runs in, which is the test's.
    settings = {"distributed.nanny.pre-spawn-environ": {}}
    with (
        dask.config.set(settings),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(folder),
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        client.run(os.chdir, str(folder))
        yield Cluster(client)
