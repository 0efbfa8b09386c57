"""`npckit reactions` on a generated tree with planted faults, and on one ten times its size.

Times are by the clock, since two workers must finish sooner: use a quiet machine with two cores
or more. Memory is the peak of the largest process; a rerun starts no worker, so it shows
that of the main process, which holds a line of the summary for each unit. POSIX.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import Cost, Figures

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.legacy_tree import write_tree

UNITS, MODELS = 1114, 343


def run(root, output, jobs, planted):
    """The cost of one run, whose counts must be those that were planted."""
    arguments = ["reactions", root, "-o", output, "--jobs", jobs]
    os.sync()  # or the run would wait for the disk to take the tree
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "npckit", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 1:
        sys.exit(f"npckit reactions ended with status {process.returncode}, not 1")
    counts = json.loads((output / "summary.json").read_bytes())["counts"]
    expected = {
        "units": planted.units,
        "models": planted.models,
        "verified": len(planted.tables),
        "refused": planted.reasons.total(),
        "reasons": planted.reasons,
        "unit_reasons": planted.unit_reasons,
    }
    if counts != expected:
        sys.exit(f"the counts are {counts}, where {expected} were planted")
    for model, names in planted.tables.items():
        entries = json.loads((output / model / "table.json").read_bytes())["entries"]
        if tuple(entry["name"] for entry in entries) != names:
            sys.exit(f"the table of {model} is not the one that was planted")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Cost(usage.ru_utime + usage.ru_stime, wall, peak)


def same(first, second):
    """Whether two folders hold the same files, byte for byte."""
    ours, theirs = (
        sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        for folder in (first, second)
    )
    return ours == theirs and all(
        (first / p).read_bytes() == (second / p).read_bytes() for p in ours
    )


def main():
    figures = Figures()
    with tempfile.TemporaryDirectory() as scratch:
        warm, small, large = (Path(scratch, name) for name in ("warm", "small", "large"))
        run(warm / "game", warm / "out", 2, write_tree(warm / "game", units=10, models=4))

        game = small / "game"
        planted = write_tree(game, units=UNITS, models=MODELS)
        one = run(game, small / "one", 1, planted)
        two = run(game, small / "two", 2, planted)
        reruns = [run(game, small / "two", 2, planted) for _ in range(3)]
        again = min(each.wall for each in reruns)
        if not same(small / "one", small / "two"):
            sys.exit("one worker and two wrote different files")
        print(f"{UNITS:,} units, {MODELS} models, {planted.reasons.total()} refused as planted")
        figures.show("one worker", one.wall, "s")
        figures.show("two workers", two.wall, "s")
        figures.show("unchanged rerun", again, "s")
        figures.show("peak memory", two.megabytes, "MB")
        figures.show("memory of the main process alone", reruns[0].megabytes, "MB")
        figures.show("two workers' speed over one's", one.wall / two.wall, "x", least=1.7)
        figures.show("rerun over the first run, on two workers", again / two.wall, "x", most=0.1)
        shutil.rmtree(small)

        game = large / "game"
        planted = write_tree(game, units=10 * UNITS, models=10 * MODELS)
        big = run(game, large / "out", 2, planted)
        rerun = run(game, large / "out", 2, planted)
        again = rerun.wall
        print(f"ten times that, {planted.reasons.total()} refused as planted")
        figures.show("two workers", big.wall, "s")
        figures.show("unchanged rerun", again, "s")
        figures.show("peak memory", big.megabytes, "MB")
        figures.show("memory of the main process alone", rerun.megabytes, "MB")
        figures.show("time a model, over the small tree's", big.wall / two.wall / 10, "x", most=1.2)
        figures.show("memory over the small tree's", big.megabytes / two.megabytes, "x", most=1.2)
        figures.show("rerun over the first run", again / big.wall, "x", most=0.1)
    return figures.missed


if __name__ == "__main__":
    sys.exit(main())
