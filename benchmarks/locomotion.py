"""How far planted feet slide in a blend, at steady velocities from a crawl to the run, with no IK.

    python benchmarks/locomotion.py

Each body gets its gaits from `animate`: its artist's own, repaired, where it has them.
"""

import os
import statistics
import sys
from dataclasses import replace
from pathlib import Path

import harness
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import npckit
from npckit.anatomy.infer import body_of
from support.crowds import steady_slide

QUATERNIUS = "creatures/quaternius/"
BODIES = {
    "tuned": [
        "kaykit/characters/Knight.glb",
        "humanoids/quaternius_modular/King.glb",
        *(QUATERNIUS + name for name in ("Wolf.glb", "Yeti.gltf", "Rat.glb")),
    ],
    "aside": [
        "humanoids/robot_expressive/RobotExpressive.glb",
        "khronos/Fox/Fox.glb",
        "unusual/Godette.vrm",
        "fbx/quaternius/Pug.fbx",
        *(QUATERNIUS + name for name in ("Triceratops.glb", "Velociraptor.glb", "Spider.glb")),
    ],
}
GAITS = ["Idle", "Walk", "Run", "Walk_Back", "Strafe_Left", "Strafe_Right"]
# Of the walk's pace.
PACES, OTHER_WAYS = (0.05, 0.15, 0.3, 0.45, 0.7, 1.0, 1.5), (0.3, 0.8)


def slides(character):
    """Millimetres on a body of up to 2 m, for each velocity."""
    paces = {clip.name: clip.speed for clip in character.clips}
    crowd = npckit.Crowd(character, count=1)
    crowd.play(crowd.add_gait("Move", [name for name in GAITS if name in paces]), fade=0)
    walk, run = paces["Walk"], paces.get("Run") or paces["Walk"]
    velocities = [(share * walk, 0) for share in PACES]
    velocities += [(pace, 0) for pace in (np.sqrt(walk * run), 0.8 * run, run)]
    if "Walk_Back" in paces:
        velocities += [(share * walk, way) for share in OTHER_WAYS for way in (35, 75, -150)]
    growth = body_of(character).growth
    return [1000 * steady_slide(crowd, *each)[0] / growth for each in velocities]


def main():
    corpus = os.environ["NPCKIT_LIBRARY"] = os.environ["NPCKIT_CORPUS"]
    figures = harness.Figures()
    for part, names in BODIES.items():
        found = []
        for name in names:
            made = npckit.animate(Path(corpus, name), clips=GAITS, offline=True)
            gaits = tuple(clip for clip in made.clips if clip.name in GAITS)
            own = slides(npckit.fix(replace(made, clips=gaits)))
            if part == "tuned":
                print(Path(name).stem, *(f"{each:.0f}" for each in own), flush=True)
            found += own
        figures.show(f"{part}: median slide of {len(found)}", statistics.median(found), "mm")
        figures.show(f"{part}: worst", max(found), "mm")
        figures.show(f"{part}: over 10 mm", sum(each > 10 for each in found), "")


if __name__ == "__main__":
    main()
