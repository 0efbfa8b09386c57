"""Godot's processor time for 200 exported characters, beside a plain player on the same GLB.

    python benchmarks/godot_characters.py [MODEL [FOLDER]]

The plain player is the GLB as Godot imports it by default, under an AnimationTree that blends the
idle and the walk. Both run headless in whole frames, and get a speed in each. FOLDER keeps the
project between runs. It exits with 1 if a target is missed.
"""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from harness import Figures, model

import npckit
from npckit.engines.godot.running import run_godot

COUNT, FRAMES, TURNS, MOST = 200, 10, 15, 1.2
SCRIPT = Path(__file__).with_suffix(".gd")


def prepare(project):
    """Export the model into `project`, beside a copy of its GLB, and return its description."""
    if not (project / "plain.glb").exists():
        (name,) = npckit.export(model(), project, engine="godot").ids
        shutil.copy(project / "models" / f"{name}-model.glb", project / "plain.glb")
        run_godot(project, "--import")
    shutil.copy(SCRIPT, project / f".{SCRIPT.name}")
    return next(path for path in project.glob("*.json") if (path.with_suffix(".tscn")).exists())


def job_for(data):
    """Give the paces of the idle and the walk by Godot's names, and the cases by theirs."""
    bands = next(state["gait"]["bands"] for state in data["controller"]["states"] if state["gait"])
    clips = data["clips"] | data["copies"]
    idle, walk = (clips[clips[band["members"][-1]["clip"]]["name"]] for band in bands[:2])
    knots = [knot["pace"] for knot in bands[1]["knots"]]
    cases = {
        "standing": (0, 0),
        "walking in a blend": ((knots[0] + knots[-1]) / 2, 0.2),
        "at the walk's own pace": (walk["speed"], 0),
        "from rest to a run and back": (walk["speed"], 2.5),
    }
    return {clip["animations"][0]: clip["speed"] for clip in (idle, walk)}, cases


def measure(project):
    description, figures = prepare(project), Figures()
    data = json.loads(description.read_bytes())
    clips, cases = job_for(data)
    scenes = ["res://plain.glb", f"res://{description.stem}.tscn"]
    job = {"scenes": scenes, "clips": clips, "cases": list(cases.values())}
    job |= {"count": COUNT, "frames": FRAMES, "turns": TURNS}
    options = "--fixed-fps", "60", "--quit-after", "9999", "--script", f"res://.{SCRIPT.name}"
    printed = run_godot(project, *options, "--", json.dumps(job))
    if "ERROR" in printed:
        sys.exit(printed)
    print(f"{COUNT} of {data['name']}, with {len(data['joints'])} joints; each in a frame")
    for name, found in zip(cases, re.findall(r"seconds (.*)", printed), strict=True):
        plain, exported = (
            1e6 * sum(turns) / (COUNT * FRAMES * TURNS)
            for turns in zip(*json.loads(found), strict=True)
        )
        figures.show(f"{name}: plain", plain, "us")
        figures.show(f"{name}: exported", exported, "us")
        figures.show(f"{name}: ratio", exported / plain, "", most=MOST)
    return figures.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(measure(Path(sys.argv[2] if sys.argv[2:] else scratch).absolute()))
