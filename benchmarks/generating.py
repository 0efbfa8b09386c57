"""How often `generate` passes with no help: on each rig of the corpus, and on its mesh rigged anew.

python benchmarks/generating.py
"""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import harness

import npckit

PATTERNS = (
    *("creatures/*/*.gl*", "humanoids/*/*.gl*", "humanoids/*/*.vrm", "kaykit/characters/*.glb"),
    *("fbx/pab/arnaud.fbx", "fbx/quaternius/*.fbx", "fbx/ufbx/maya_kenney*.fbx"),
    *("gecko/*/*.geo.json", "gecko/demon_knight/*.bbmodel", "ogre/*/*.mesh"),
    *("khronos/CesiumMan/*.glb", "khronos/Fox/*.glb", "khronos/RiggedFigure/*.glb"),
)
# Copies in another encoding, and a prop.
LEFT_OUT = ("Yeti_draco", "Kobold_", "Sword")


def outcome(character, *, anew):
    try:
        made = npckit.generate(replace(npckit.rig(character), clips=()) if anew else character)
    except npckit.NpckitError as error:
        return "are refused", error.cause
    failures = npckit.check(made, clips=["Idle", "Walk", "Attack"]).failures
    return "fail a gate" if failures else "pass", ", ".join(f"{g.clip} {g.id}" for g in failures)


def main(corpus):
    counts = Counter()
    files = (file for pattern in PATTERNS for file in sorted(corpus.glob(pattern)))
    for file in (file for file in files if not file.name.startswith(LEFT_OUT)):
        on_z = file.suffix == ".mesh" and file.stem != "Sinbad"
        character = npckit.load(file, up="+Z" if on_z else None)
        for way in ("as it came", "rigged anew"):
            status, reason = outcome(character, anew=way == "rigged anew")
            counts[way, status] += 1
            if reason:
                print(f"{file.name}, {way}: {reason}", flush=True)
    for (way, status), count in sorted(counts.items()):
        harness.Figures().show(f"{way}: {status}", count, "")


if __name__ == "__main__":
    main(Path(os.environ["NPCKIT_CORPUS"]))
