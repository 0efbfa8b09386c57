"""Records a sample of every format that users store: python tests/compatibility/record.py

Run it once for a release that changes a format. A recorded folder is never edited again, since it
stands for files on users' disks. `expected.json` has what the release itself made of them.
"""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.extend(map(str, Path(__file__).resolve().parents[1:3]))
import npckit
from compatibility.opening import guards, opened
from npckit import reactions, wardrobe
from support import legacy_tree
from support.figures import biped, box, idle, walk
from support.packs import PackFolder, swing

TEXTS = {
    "recipes/_base.toml": """format_version = 1
finish = false
credits = [{ title = "Boxes", author = "npckit", license = "MIT" }]
""",
    "recipes/hero.toml": """extends = "_base.toml"
model = { file = "body.glb", height = 1.6 }
props.stick = { file = "stick.glb", joint = "hand.r", position = [0, 0, 0.1] }
sockets.hat = { joint = "head", position = [0, 0.3, 0] }
controller = { file = "_moves.json" }
check = { required_clips = ["Walk"], limits = { triangles = 5000 } }
generators.copy.command = [
  "python", "-c", "import shutil, sys; shutil.copy(*sys.argv[1:])", "{here}/body.glb", "{output}"
]

[clips]
Idle = { kind = "idle", loop = true }

[clips.Walk]
file = "made.glb"
take = "Walk"
events = [{ name = "footstep", time = 0.5, data = { foot = "right" } }]
job = { generator = "copy", prompt = "a walk", seed = 7 }
""",
    "recipes/_moves.json": """{
  "format_version": 1,
  "parameters": {"Motion": "int", "Attack": "trigger", "Die": "trigger", "speed": "float"},
  "states": {
    "idle": {"transitions": {"Motion == 1": "walk"}},
    "walk": {"fade": 0.3, "ik": 0.5, "transitions": {"Motion != 1": {"to": "idle", "priority": 1}}}
  }
}
""",
    "behavior.toml": """format_version = 1
base.interval = 0.25
[base.states.idle]
drive = { Motion = 0 }
transitions = { see_enemy = "chase" }
[base.states.chase]
drive = { Motion = 1 }
interruptible = false
transitions = { lose_enemy = "idle" }
[override.coward.states]
chase = { ignore = true }
""",
    "cues.toml": """format_version = 1
cues = [{ event = "footstep", sound = "step", effect = "dust", socket = "hat" }]
""",
    "models.json": """{"format_version": 1, "models": {
  "hero": {"file": "built/hero/hero.glb", "attachments": {"hat": "stick"}},
  "stick": {"file": "recipes/stick.glb"}
}}
""",
}


def builds(folder):
    body = replace(biped(), clips=(idle(), walk(keys=61)))
    npckit.save(body, folder / "recipes/body.glb")
    stick = npckit.Character("stick", meshes=(box("stick", (0, 0, 0), (0.02, 0.02, 0.4)),))
    npckit.save(stick, folder / "recipes/stick.glb")
    result = npckit.build(folder / "recipes/hero.toml", folder / "built", generate=True)
    assert result.passed, result.outcomes
    # Pages are only for people, and are large.
    (folder / "built/index.html").unlink()
    (folder / "built/hero/report.html").unlink()
    npckit.export(folder / "built/hero", folder / "export", engine="three")
    for path in sorted((folder / "export").rglob("*"), reverse=True):
        if path.name != ".npckit-export.json":
            (path.rmdir if path.is_dir() else path.unlink)()


def saved_state(folder):
    crowd, behavior = guards(folder)
    crowd.spawn(3, position=[(0, 0, 0), (1, 0, 0), (2, 0, 0)], heading=[0, 1, 2])
    crowd.tag("armoured", who=1)
    crowd.set_display(outline="#ff0000", who=2)
    behavior.send("see_enemy", who=[0, 1])
    for _ in range(8):  # into the middle of a fade
        behavior.step(1 / 60)
        crowd.step(1 / 60)
    behavior.send("lose_enemy", who=1)
    (folder / "crowd.bin").write_bytes(crowd.save())
    np.savez(folder / "behavior.npz", **behavior.save())
    world = npckit.World(folder / "models.json")
    world.spawn("hero", 2, position=[(0, 0, 0), (3, 0, 0)])
    world.station("hero", position=(500, 0, 0))
    world.step(0.3)
    (folder / "world.bin").write_bytes(world.save())


def wardrobes(folder):
    files = PackFolder(folder / "pack")
    files.settings(format_version=1, namespace="town")
    files.part("body/plain")
    files.part("eyes/round")
    files.part("hair/short", tags=["smith"], styles=["default", "wavy"])
    files.part("hair/long", gender="female", gender_locked=True)
    files.clips("npc/base", {"idle": swing()})
    files.names("all", ["Ada", "Bram", "小龙"], family=["Wick", "Dray"])
    files.palette("hair", [{"hair_base": "8a5a2b"}, {"hair_base": "202020"}])
    stronger = [{"attribute": "max_health", "value": 10, "operation": "addition"}]
    feast = {"id": "feast", "unlock": {"type": "granted"}, "attributes": stronger}
    outfits = [{"id": "work"}, feast | {"parts": {"hair": "hair/short"}}]
    files.preset("smith", parts={"body": "body/plain"}, build={"height": 1.9}, outfits=outfits)
    pack = wardrobe.Pack(files.root, grants=folder / "grants.json")
    pack.grant("player", "smith", "feast")
    smith = pack.spawn("smith", uuid="00000000-0000-4000-8000-000000000001")
    assert smith.try_equip("feast", "player")
    smith.health = 25
    (folder / "npc.json").write_text(json.dumps(smith.to_dict()))
    (folder / "appearance.json").write_text(smith.appearance.to_json())
    wardrobe.citizens(pack, 6, folder / "citizens", seed=3)
    (folder / "citizens/citizens.png").unlink()
    for lock in folder.glob("*.lock"):
        lock.unlink()


def legacy(folder):
    media = folder / "game/media"
    legacy_tree.write_model(media, "Imp")
    assert reactions.extract(media, folder / "reactions", jobs=1).passed
    shutil.rmtree(folder / "game")


if __name__ == "__main__":
    home = Path(__file__).with_name("samples") / npckit.__version__
    home.mkdir(parents=True)
    for name, text in TEXTS.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_bytes(text.encode())
    for write in (builds, saved_state, wardrobes, legacy):
        write(home)
    for locks in list(home.rglob(".npckit")):
        shutil.rmtree(locks)
    facts = {name: read(home) for name, read in opened.items()}
    lines = (f"{json.dumps(name)}: {json.dumps(found)}" for name, found in facts.items())
    (home / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
