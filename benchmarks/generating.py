"""How often all six generated clips pass with no help: on artists' rigs, and on fitted ones.

    python benchmarks/generating.py

It names each failure, but for the bodies that are set aside.
"""

from collections import Counter

import harness
from artists import rigged_models
from skeleton_cases import PARTS, cases

import npckit

CLIPS = ("Idle", "Walk", "Run", "Attack", "Hit", "Death")


def outcome(character, *, anew):
    try:
        made = npckit.generate(npckit.rig(character) if anew else character, clips=CLIPS)
    except npckit.NpckitError as error:
        return "are refused", error.cause
    if failures := npckit.check(made, clips=CLIPS).failures:
        return "fail a gate", ", ".join(f"{g.clip or 'model'} {g.id}" for g in failures)
    toned = any(note.id == "toned_down" for note in made.notes)
    return "pass, toned down" if toned else "pass", ""


def bodies():
    for part, name, character in rigged_models():
        yield "artist's rig", part, name, character
    for case in cases(PARTS):
        yield f"{case.truth.source}, {case.part}", case.part, case.name, case.bare


def main():
    counts = Counter()
    for way, part, name, character in bodies():
        status, reason = outcome(character, anew=way != "artist's rig")
        counts[way, status] += 1
        if reason and part != "aside":
            print(f"{name}, {way}: {reason}", flush=True)
    for (way, status), count in sorted(counts.items()):
        harness.Figures().show(f"{way}: {status}", count, "")


if __name__ == "__main__":
    main()
