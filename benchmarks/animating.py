"""How much of its move set each creature of the corpus gets, from its bare mesh and with no hint.

    python benchmarks/animating.py [WORD ...]

It names what is left out, but for the bodies that are set aside, and then times the command on a
human. With words, it runs only the files that have one in their names.
"""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import harness
from skeleton_cases import PARTS, cases

import npckit

HUMAN = "static/mesh2motion/human-a-pose.glb"


def source_of(note):
    how = note.message.removeprefix(f'"{note.where}" is ')
    return "generated" if how == "generated" else "derived" if " from " in how else "an artist's"


def count(case):
    counts = Counter(bodies=1)
    try:
        made = npckit.animate(case.bare, offline=True)
    except npckit.NpckitError as error:
        return counts + Counter({"bodies refused": 1}), [error.cause]
    lost = [note for note in made.notes if note.id in ("left_out", "lacking")]
    counts.update(f"clips {source_of(note)}" for note in made.notes if note.id == "added")
    counts["clips left out"] += len(lost)
    counts["bodies with no Idle or no gait"] += any(note.id == "lacking" for note in lost)
    result = npckit.check(made)
    counts["clips written that fail"] += len({gate.clip for gate in result.failures if gate.clip})
    counts["bodies whose skeleton fails"] += any(not gate.clip for gate in result.failures)
    return counts, [note.where for note in lost]


def main():
    os.environ["NPCKIT_LIBRARY"] = os.environ["NPCKIT_CORPUS"]
    figures = harness.Figures()
    for part in PARTS:
        total = Counter()
        for case in cases([part], ["corpus"], sys.argv[1:]):
            counts, lost = count(case)
            total.update(counts)
            if lost and part != "aside":
                print(f"{case.name}: {', '.join(lost)}", flush=True)
        for label, number in sorted(total.items()):
            figures.show(f"{part}: {label}", number, "")
    with tempfile.TemporaryDirectory() as folder:
        output, human = Path(folder, "human.glb"), Path(os.environ["NPCKIT_CORPUS"], HUMAN)
        cost = harness.command("animate", human, "-o", output, "--offline", repeats=2)
        figures.show(f"a bare human, {len(npckit.load(output).clips)} clips", cost.wall, "s")


if __name__ == "__main__":
    main()
