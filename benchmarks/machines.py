"""What state machines cost a character each step: python benchmarks/machines.py"""

from functools import partial

import harness
import numpy as np

from npckit.runtime.controllers import load_family
from npckit.runtime.machines.interpreter import Interpreter

STEPS = 300


def run(machines, ended, before):
    for step in range(STEPS):
        before(machines, step)
        machines.advance(1 / 60, ended)


def main():
    figures = harness.Figures()
    for count in (1000, 100_000):
        paces = np.linspace(1, 2, count)
        some = [np.arange(start, count, 100) for start in range(100)]

        def alarm(machines, step, some=some):
            machines.send("lose_enemy" if step // 100 % 2 else "see_enemy", some[step % 100])

        for name, source, interval, before in (
            ("creature, nothing happens", "creature", 0, lambda *_: None),
            ("creature, all given a speed", "creature", 0, lambda m, _, p=paces: m.set("speed", p)),
            ("guard, nothing happens", "guard", 0.5, lambda *_: None),
            ("guard, 1% get an event", "guard", 0.5, alarm),
        ):
            machines = Interpreter(load_family(source), interval=interval)
            machines.add(np.arange(count))
            seconds = harness.best(partial(run, machines, np.zeros(count, bool), before))[0]
            most = 10 if "nothing" in name else None
            figures.show(f"{count:,}: {name}", seconds / STEPS / count * 1e9, "ns", most=most)
    raise SystemExit(figures.missed)


if __name__ == "__main__":
    main()
