"""Killing a run with SIGKILL just before each of its changes to the file system."""

import itertools
import os
import pickle
import shutil
import signal
import subprocess
import sys

import pytest

CHANGES = ("os.rename", "os.remove", "os.mkdir", "os.rmdir")


def killed(run, output, scratch):
    """Copies of the folder `output` as each kill of `run(copy)` left them, and one that finished.

    `run` is pickled, since only a process without threads may fork.
    """
    if not hasattr(os, "fork"):
        pytest.skip("needs fork and SIGKILL")
    subprocess.run(
        [sys.executable, "-P", __file__], input=pickle.dumps((run, output, scratch)), check=True
    )
    *cut_short, finished = sorted(scratch.iterdir(), key=lambda folder: int(folder.name))
    return cut_short, finished


def copies(run, output, scratch):
    """Yields each copy once its run is over. Forking spares each run the start-up."""
    for step in itertools.count():
        folder = shutil.copytree(output, scratch / str(step))
        if not (child := os.fork()):
            _die_at(step, folder)
            try:
                run(folder)
                os._exit(0)
            finally:
                os._exit(1)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL)
        yield folder
        if code == 0:
            return


def _die_at(step, folder):
    steps = itertools.count()

    def hook(event, arguments):
        changes = event in CHANGES or (event == "open" and arguments[2] & os.O_CREAT)
        if changes and str(arguments[0]).startswith(str(folder)) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


if __name__ == "__main__":
    os.fsync = lambda _: None  # it is slow, and only a loss of power would miss it
    run, output, scratch = pickle.load(sys.stdin.buffer)
    run(scratch.with_name(f"{scratch.name}-warm"))
    list(copies(run, output, scratch))
