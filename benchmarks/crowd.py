"""A crowd's whole step, beside three.js and Panda3D: python benchmarks/crowd.py [FILE]

Exits with 1 if a target is missed. The targets are set for the default model; another needs clips
of the same names.
"""

import sys
import time
import tracemalloc
from dataclasses import replace

import harness
import numpy as np
import panda_crowd

import npckit

GAITS, ATTACK = ("Walking_A", "Running_A"), "1H_Melee_Attack_Chop"
COMPARED, MOST = (40, 1_000, 10_000), 100_000
DT = 1 / 60
# Seconds from one of a character's attacks to its next.
REST = 5


def knight(file):
    """The model with the clips of a creature, and two events in each."""
    character = npckit.load(file)

    def marked(name, role):
        clip = character.clip(name)
        events = tuple(npckit.Event("step", share * clip.duration) for share in (0.2, 0.7))
        return replace(clip, name=role, events=events)

    roles = zip(("Idle", *GAITS, ATTACK), ("idle", "walk", "run", "attack"), strict=True)
    return replace(character, clips=tuple(marked(*pair) for pair in roles))


class Game:
    """Everyone moves at a pace between the walk's and the run's, and attacks now and then."""

    def __init__(self, character, count, threads=1):
        random = np.random.default_rng(0)
        self.crowd = crowd = npckit.Crowd(character, threads=threads, controller="creature")
        walk, run = (note.value for note in crowd.notes if note.id == "pace")
        places, headings = random.uniform(-50, 50, (count, 3)), random.uniform(-3, 3, count)
        crowd.spawn(count, position=places, heading=headings)
        crowd.set_pace(walk + (run - walk) * random.uniform(0.05, 0.95, count))
        # In no order, so that characters who do different things share the kernel's lanes.
        self.turns = np.array_split(random.permutation(count), round(REST / DT))
        self.steps = 0
        for _ in range(12):
            crowd.controller.trigger("Attack", who=np.concatenate(self.turns[self.steps :][:25]))
            crowd.step(25 * DT)
            self.steps += 25
        self.play(90)

    def play(self, steps, clock=time.process_time):
        """The mean seconds in `step`, which includes counting its events."""
        spent = 0
        for _ in range(steps):
            self.crowd.controller.trigger("Attack", who=self.turns[self.steps % len(self.turns)])
            self.steps += 1
            start = clock()
            len(self.crowd.step(DT))
            spent += clock() - start
        return spent / steps

    def cost(self):
        """Processor seconds a step: the least of several runs of ten."""
        return min(self.play(10) for _ in range(max(8, min(200, 400_000 // len(self.crowd)))))


def second_thread(character, count):
    """How much faster two threads are, on the clock: the best of many steps, taken in turn."""
    games, least = [Game(character, count, threads) for threads in (1, 2)], [np.inf, np.inf]
    for _ in range(200):
        for index, game in enumerate(games):
            least[index] = min(least[index], *(game.play(1, time.perf_counter) for _ in range(6)))
    return least[0] / least[1]


def memory(character, count):
    """Bytes a character, with the baked clips and all else that a crowd holds."""
    tracemalloc.start()
    game = Game(character, count)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held / len(game.crowd)


def main():
    file = harness.model()
    character = knight(file)
    joints = len(character.skeleton)
    three = harness.node("three_crowd.mjs", file, data={"clips": GAITS, "counts": COMPARED})
    assert three["joints"] == joints
    panda = panda_crowd.seconds(npckit.load(file), GAITS, COMPARED)

    print(f"{file.name}: {joints} joints; microseconds a character for one step")
    figures, ours = harness.Figures(), {}
    for count, *others in zip(COMPARED, three["seconds"], panda, strict=True):
        ours[count] = Game(character, count).cost() / count
        figures.show(f"{count:,} characters, npckit", ours[count] * 1e6, "us")
        for name, seconds in zip(("three.js", "Panda3D"), others, strict=True):
            least = 75 if name == "three.js" and count >= 1_000 else None
            figures.show(f"  {name}", seconds / count * 1e6, "us")
            figures.show("    times npckit's", seconds / count / ours[count], "", least=least)
    most = Game(character, MOST).cost() / MOST
    figures.show(f"{MOST:,} characters, npckit", most * 1e6, "us")
    figures.show("  times the cost at 1,000", most / ours[1_000], "", most=1.25)
    figures.show(
        "two threads at 10,000, times one", second_thread(character, 10_000), "", least=1.7
    )
    figures.show("memory a character at 10,000", memory(character, 10_000), "bytes", most=4000)
    return int(figures.missed)


if __name__ == "__main__":
    sys.exit(main())
