"""Make the exports that the Godot and three.js games load: python examples/guards/export.py"""

import argparse
from dataclasses import replace
from pathlib import Path

import level

import npckit

HERE = Path(__file__).parent
CLIPS = [
    *("Idle", "Walk", "Run", "Walk_Back", "Strafe_Left", "Strafe_Right", "Turn_Left", "Turn_Right"),
    *("Attack", "Hit", "Death"),
]


def export(models, games, engines=("godot", "three")):
    """Write `npcs` and level.glb into each engine's folder in `games`."""
    person, guard = models / "townsperson" / "townsperson.glb", models / "sentry" / "guard.glb"
    if not person.exists():
        npckit.demo(models)
    if not guard.exists():
        armed = npckit.generate(person, clips=["Attack"], attack="claw")  # a blow from above
        npckit.animate(replace(armed, name="guard"), guard, clips=CLIPS, pack="none")
    # Godot gives a collider to a mesh whose name ends so.
    meshes = [replace(mesh, name=f"{mesh.name}-col") for mesh in level.yard()]
    world = {"behaviors": [HERE / "sentry.toml"], "props": {"spear": level.spear()}}
    for engine in engines:
        npckit.export(guard, games / engine / "npcs", engine=engine, **world)
        npckit.save(npckit.Character("level", meshes=tuple(meshes)), games / engine / "level.glb")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path, default=Path("npckit-demo"), help="their folder")
    parser.add_argument("--games", type=Path, default=HERE, help="the folder of the two games")
    options = parser.parse_args()
    export(options.models, options.games)
