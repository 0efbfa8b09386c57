"""Coverage-guided fuzzing on one core. Needs Linux and `pip install atheris`.

    python -m fuzz FOLDER [TARGET ...] [--seconds 15]

FOLDER keeps the corpus, for the next run, and one input for each fault. `--replay` reads those
inputs again, without atheris. Exits 1 if there is a fault.
"""

import argparse
import importlib.util
import json
import logging
import os
import random
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from contextlib import nullcontext
from pathlib import Path

import psutil

SECONDS, BYTES = 5, 10**9
# Not the kernels' modules: Numba cannot compile instrumented code.
WATCHED = ["formats", "storage", "reactions", "wardrobe", "pipeline.recipes", "runtime.world"]
WATCHED += ["runtime.snapshots", "runtime.cues", "runtime.controllers", "runtime.clip_libraries"]
WATCHED += ["statemachine"]


class TooSlow(BaseException):
    """Not an Exception, so that no reader can catch it."""


def judged(case, data):
    """The outcome, which is "read", "refused" or the name of a fault; and its traceback."""
    try:
        signal.setitimer(signal.ITIMER_PROF, SECONDS)
        return "read" if case.accepts(data) else "refused", None
    except (Exception, TooSlow) as error:  # noqa: BLE001
        signal.setitimer(signal.ITIMER_PROF, 0)
        frames = traceback.extract_tb(error.__traceback__)
        last = [f for f in frames if f"{os.sep}npckit{os.sep}" in f.filename][-1:] or frames[-1:]
        name = f"{type(error).__name__}-{Path(last[0].filename).stem}-{last[0].name}"
        return re.sub(r"[^\w-]", "", name), traceback.format_exc()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def confine():
    def interrupt(*_):
        raise TooSlow

    signal.signal(signal.SIGPROF, interrupt)
    most = psutil.Process().memory_info().vms + BYTES
    resource.setrlimit(resource.RLIMIT_AS, (most, resource.getrlimit(resource.RLIMIT_AS)[1]))


def explore(case, home, seconds):
    """Runs in a process of its own, and ends it: libFuzzer never returns."""
    import atheris

    from fuzz.damage import damaged

    counts = {"runs": 0, "read": 0, "faults": []}

    def mutate(data, most, seed):
        rng = random.Random(seed)
        data = data if data and rng.random() < 0.4 else rng.choice(case.seeds)
        if rng.random() < 0.15:
            return atheris.Mutate(data, most)
        for _ in range(rng.choice((1, 1, 2, 3))):
            data = data[:1] + damaged(data[1:], rng)
        return data[:most]

    def run(data):
        outcome, trace = judged(case, data or b"\0")
        counts["runs"] += 1
        counts["read"] += outcome == "read"
        if trace and outcome not in counts["faults"]:
            counts["faults"].append(outcome)
            (home / f"fault-{outcome}").write_bytes(data)
            print(trace, file=sys.stderr, flush=True)
        if time.process_time() > seconds:
            (home / "counts.json").write_text(json.dumps(counts))
            os._exit(0)

    (home / "corpus").mkdir(parents=True, exist_ok=True)
    (home / "counts.json").unlink(missing_ok=True)
    for index, seed in enumerate(case.seeds):
        (home / "corpus" / f"seed{index}").write_bytes(seed)
    os.dup2(os.open(home / "log.txt", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    options = ["-max_len=200000", "-timeout=120", f"-artifact_prefix={home}/fault-"]
    atheris.Setup(["fuzz", str(home / "corpus"), *options], run, custom_mutator=mutate)
    confine()
    atheris.Fuzz()


def fuzz(case, home, seconds):
    """Prints a row of counts, and gives the number of faults."""
    if not (child := os.fork()):
        try:
            explore(case, home, seconds)
        finally:
            traceback.print_exc()
            os._exit(1)
    _, status, usage = os.wait4(child, 0)
    counts = {"runs": 0, "read": 0, "faults": [f"the process died: see {home / 'log.txt'}"]}
    counts = counts if status else json.loads((home / "counts.json").read_text())
    spent = usage.ru_utime + usage.ru_stime
    row = f"{home.name:18} {counts['runs']:7} runs {counts['read']:6} read {spent:6.1f} s"
    print(row, f"{usage.ru_maxrss / 1000:5.0f} MB", *counts["faults"], flush=True)
    return len(counts["faults"])


def replay(case, home):
    """Prints what each kept input now gives, and gives the number of faults."""
    confine()
    faults = 0
    for file in sorted(home.glob("fault-*")):
        outcome, trace = judged(case, file.read_bytes())
        print(home.name, file.name, trace or outcome, flush=True)
        faults += bool(trace)
    return faults


def unwatched():
    """The other modules, by name: atheris includes only whole top-level packages."""
    root = Path(importlib.util.find_spec("npckit").origin).parent
    paths = (file.relative_to(root).with_suffix("") for file in root.rglob("*.py"))
    names = (".".join(path.parts).removesuffix(".__init__") for path in paths)
    return [f"npckit.{name}" for name in names if not name.startswith(tuple(WATCHED))]


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("targets", nargs="*", help="by default, all")
    parser.add_argument("--seconds", type=float, default=15, help="of processor time, a target")
    parser.add_argument("--replay", action="store_true")
    options = parser.parse_args()
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    warnings.simplefilter("ignore")
    logging.disable()
    watching = nullcontext()
    if not options.replay:
        import atheris

        watching = atheris.instrument_imports(include=["npckit"], exclude=unwatched())
    faults = 0
    with watching, tempfile.TemporaryDirectory() as scratch:
        from fuzz.targets import TARGETS, Case

        if unknown := set(options.targets) - set(TARGETS):
            parser.error(f"there is no target {min(unknown)}; choose from {', '.join(TARGETS)}")
        for name in options.targets or TARGETS:
            case, home = Case(name, Path(scratch)), options.folder.absolute() / name
            # This also loads the kernels, before the clock runs.
            assert all(map(case.accepts, case.seeds)), f"a seed of {name} is refused"
            faults += replay(case, home) if options.replay else fuzz(case, home, options.seconds)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
