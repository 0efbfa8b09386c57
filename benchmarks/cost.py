"""The constants behind the report's cost of a step: python benchmarks/cost.py [FILE]

Fits them on made-up rigs, and then holds the report's estimate against a real model. Exits with 1
if that is out by more than a factor of 1.5.
"""

import sys
from dataclasses import replace

import harness
import numpy as np

import npckit
from npckit.core import quat
from npckit.report import cost

SIZES = (10, 40, 160)


def rig(joints):
    """A tree of `joints`, all of which turn and shift in both of its clips."""
    random, times = np.random.default_rng(0), np.linspace(0, 1, 31)
    names = [f"joint{n}" for n in range(joints)]
    parents = (np.arange(joints) - 1) // 2
    skeleton = npckit.Skeleton.create(names, parents, random.uniform(0, 0.1, (joints, 3)))
    wave = 0.3 * np.sin(2 * np.pi * times)[:, None]

    def channels():
        for name in names:
            yield npckit.Channel(name, "rotation", times, quat.from_rotvec(wave * random.random(3)))
            yield npckit.Channel(name, "translation", times, wave * random.random(3) / 100)

    clips = [npckit.Clip(name, tuple(channels()), loop=True) for name in ("Idle", "Other")]
    return npckit.Character("rig", skeleton, clips=tuple(clips))


def seconds(character):
    """Of a step in the middle of a fade between the first two clips."""
    first, second = (clip.name for clip in character.clips[:2])
    crowd = npckit.Crowd(character, controller={"states": {"only": {"clip": first, "loop": True}}})
    crowd.spawn(cost.INSTANCES, phase=np.linspace(0, 1, cost.INSTANCES))
    crowd.play(second, fade=1000, mode="loop")
    return harness.best(lambda: [crowd.step(1 / 60) for _ in range(20)], 150)[0] / 20


def main():
    counts = np.array(SIZES) * cost.INSTANCES
    joint, step = np.polyfit(counts, [seconds(rig(size)) for size in SIZES], 1)
    figures = harness.Figures()
    figures.show(f"any step (the report takes {cost.STEP * 1e6:g})", step * 1e6, "us")
    figures.show(f"a joint (the report takes {cost.JOINT * 1e9:g})", joint * 1e9, "ns")
    model = npckit.load(harness.model())
    gaits = [clip for clip in model.clips if clip.name in ("Walking_A", "Running_A")]
    measured = seconds(replace(model, clips=tuple(gaits) or model.clips))
    figures.show(f"{cost.INSTANCES} of {model.name}", measured * 1e6, "us")
    ratio = cost.cost_of(model).seconds / measured
    figures.show("  the estimate is out by a factor of", max(ratio, 1 / ratio), "", most=1.5)
    return int(figures.missed)


if __name__ == "__main__":
    sys.exit(main())
