"""What the benchmarks share: clocks, three.js, and figures against their targets.

Times are processor time, the least of several runs, so that a busy machine changes them little.
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import astuple, dataclass
from pathlib import Path

# Set before NumPy loads: every figure is for one core.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# An installed package has its bytecode, so a process that is timed must be able to keep it.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

KNIGHT = "kaykit/adventurers_1.0/Knight.glb"


def model(default=KNIGHT):
    """The file named on the command line, or else `default` in the corpus."""
    if len(sys.argv) > 1:
        return Path(sys.argv[1])
    if "NPCKIT_CORPUS" not in os.environ:
        sys.exit("give a model file, or set NPCKIT_CORPUS")
    return Path(os.environ["NPCKIT_CORPUS"], default)


def best(action, repeats=5):
    """The least processor time of `action` in seconds, and its result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = action()
        times.append(time.process_time() - start)
    return min(times), result


@dataclass(frozen=True)
class Cost:
    """Of a whole process: processor `seconds`, `wall` seconds and peak `megabytes`."""

    seconds: float
    wall: float
    megabytes: float
    status: int = 0


def command(*arguments, repeats=5):
    """The cost of `npckit ARGUMENTS` as a process, after one run that warms its caches. POSIX."""
    costs = [python("-m", "npckit", *arguments) for _ in range(repeats + 1)][1:]
    seconds, walls, peaks, statuses = zip(*map(astuple, costs), strict=True)
    return Cost(min(seconds), min(walls), max(peaks), max(statuses))


def python(*arguments):
    """The cost of one run of `python ARGUMENTS`. Its peak is never under this process's. POSIX."""
    start = time.perf_counter()
    words = list(map(str, arguments))
    process = subprocess.Popen(
        [sys.executable, *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status = os.waitstatus_to_exitcode(status)
    if status not in (0, 1):
        sys.exit(f"python {' '.join(words)} ended with status {status}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, peak, status)


def node(script, *arguments, data=None):
    """The JSON that a script in this folder prints, given `data` as JSON on standard input."""
    done = subprocess.run(
        ["node", str(Path(__file__).with_name(script)), *map(str, arguments)],
        input=json.dumps(data),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


class Figures:
    """Prints figures, and remembers whether any missed its target."""

    missed = False

    def show(self, name, value, unit, *, least=None, most=None):
        target = ""
        if least is not None or most is not None:
            met = value >= least if most is None else value <= most
            self.missed |= not met
            bound = f"at least {least:g}" if most is None else f"at most {most:g}"
            target = f"{bound}: {'met' if met else 'MISSED'}"
        print(f"{name:<48}{value:>9.3g} {unit:<6}{target}".rstrip(), flush=True)
