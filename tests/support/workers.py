"""Work for batch tests. Worker processes must be able to import it by name."""

import logging
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil


def square(number):
    if number == "die":
        os._exit(7)
    if number == "poison":  # only for a cluster: the parent is then the Dask worker
        psutil.Process().parent().kill()
        time.sleep(60)
    return number * number, os.getpid()


def chatter(word):
    print(word)
    logging.getLogger("npckit").warning("%s is 100%% done", word)
    return Path.cwd(), sys.stdin.read()


def unpicklable(number):
    return number or (lambda: None)


def linger(file):
    """Start a program, write both process ids into `file`, and never finish."""
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    partial = file.with_suffix(".partial")
    partial.write_text(f"{os.getpid()} {child.pid}")
    partial.rename(file)
    time.sleep(60)


def linger_once(file):
    return "again" if file.exists() else linger(file)


def span(seconds):
    start = time.time()
    time.sleep(seconds)
    return start, time.time()


def until(condition, seconds=60):
    """Wait for `condition()` to be true, and return it."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def lingering(folder, jobs=None, scheduler=None):
    """A script with no main guard whose two items never end, and the ids of their processes."""
    files = [folder / "a.pid", folder / "b.pid"]
    script = folder / "script.py"
    script.write_text(
        "import signal, sys\n"
        "from pathlib import Path\n"
        "from npckit.jobs.running import run_batch\n"
        "from support.workers import linger\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "items = [Path(name) for name in sys.argv[1:]]\n"
        "try:\n"
        f"    list(run_batch(linger, items, jobs={jobs}, scheduler={scheduler!r}))\n"
        "except KeyboardInterrupt:\n"
        "    sys.exit(130)\n"
    )
    process = subprocess.Popen(
        [sys.executable, script, *files],
        env={
            **os.environ,
            "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path]),
        },
        stderr=subprocess.PIPE,
    )
    until(lambda: all(file.exists() for file in files))
    return process, [int(pid) for file in files for pid in file.read_text().split()]
