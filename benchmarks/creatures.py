"""From a static mesh to a passing Idle, Walk and Attack, as a whole `npckit build` with no markers.

    python benchmarks/creatures.py [FOLDER]

With a folder, the builds stay there to be looked at.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from harness import Figures, command

MESHES = [
    "quaternius/Yeti.obj",
    "quaternius/Birb.obj",
    "mesh2motion/model-kaiju.glb",
    "mesh2motion/model-horse.glb",
    "mesh2motion/model-fox.glb",
    "mesh2motion/model-bird.glb",
    "spot/spot.obj",
    "mesh2motion/human-a-pose.glb",
    "unirig/tripo_carrot.fbx",
]


def main(folder):
    figures, passed, slowest = Figures(), 0, 0.0
    folder.mkdir(exist_ok=True)
    for name in MESHES:
        mesh = Path(os.environ["NPCKIT_CORPUS"], "static", name).absolute()
        recipe = folder / f"{mesh.stem}.json"
        keys = {"model": {"file": str(mesh), "triangles": 2000}, "generate": {}}
        recipe.write_text(json.dumps(keys), encoding="utf-8")
        cost = command("build", recipe, "-o", folder / "out", "--force", repeats=1)
        good = (folder / "out" / mesh.stem / "manifest.json").is_file()
        good &= not (folder / "out" / f"{mesh.stem}.attempt").exists()
        passed, slowest = passed + good, max(slowest, cost.seconds)
        figures.show(f"{mesh.stem}: {'passes' if good else 'FAILS'}", cost.seconds, "s")
    figures.show("creatures that pass every gate", passed, "", least=len(MESHES))
    figures.show("the slowest build", slowest, "s", most=30)
    return figures.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch)))
