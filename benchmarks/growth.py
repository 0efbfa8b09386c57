"""Processor time and peak memory of the commands, at the usual size and at ten times it.

    python benchmarks/growth.py [vertices] [joints] [length] [cast] [mesh] [take] [--keep DIR]

Each figure is one whole process, run once. It exits with 1 if a target is missed.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from harness import Figures, python

# A cost may grow this much faster than the job, which is the noise in a single run.
SLACK = 1.25
# For 500,000 triangles or 10 minutes: a command's seconds, a repair's, and megabytes.
MOST_SECONDS, MOST_REPAIRING, MOST_MEGABYTES = 60, 300, 2000

PLAY = """
import sys, npckit
crowd = npckit.Crowd(npckit.load(sys.argv[1]), count=1000, threads=1)
crowd.play("Take")
for _ in range(600):
    crowd.step(1.0)
"""


def model_jobs(name):
    return {
        "convert": f"convert {name}.glb -o out.glb",
        "check": f"check {name}.glb",
        "fix": f"fix {name}.glb -o out.glb",
        "merge": f"merge {name}.glb take6.bvh -o out.glb",
        "rig": f"rig {name}_static.glb -o out.glb",
        "rig --triangles": f"rig {name}_static.glb --triangles 8000 -o out.glb",
        "rig --keep-skeleton": f"rig {name}.glb --keep-skeleton -o out.glb",
        "generate": f"generate {name}.glb -o out.glb",
        "render": f"render {name}.glb -o out.png",
        "build": f"build {recipe(name, name)} -o built --force",
        "export": f"export built/{name} --engine godot -o exported/{name}",
    }


def take_jobs(seconds):
    """List the commands for a take. It holds no one cycle, so `merge` and `build` plant it all."""
    name = f"take{seconds}"
    clip = f'[clips.Take]\nfile = "{name}.bvh"\nkind = "walk"\nloop = false\n'
    built = f"built/{name}/{name}.glb"
    return {
        "convert": f"convert {name}.bvh -o out.glb",
        "merge": f"merge usual.glb {name}.bvh -o out.glb",
        "build, planting all": f"build {recipe(name, 'usual', clip)} -o built --force",
        "check": f"check {built}",
        "render": f"render {built} --clip Take -o {name}.png",
        "export": f"export built/{name} --engine godot -o exported/{name}",
        "play": ["-c", PLAY, built],
    }


def cast_jobs(count):
    recipes = " ".join(recipe(f"member{index}", "usual") for index in range(count))
    return {
        "build": f"build {recipes} -o cast{count} --jobs 1 --force",
        "build, unchanged": f"build {recipes} -o cast{count} --jobs 1",
        "export": f"export cast{count} --engine godot -o exported/cast{count}",
    }


def recipe(name, model, more=""):
    Path(f"{name}.toml").write_text(f'[model]\nfile = "{model}.glb"\n{more}', encoding="utf-8")
    return f"{name}.toml"


def only(jobs, *verbs):
    return {verb: jobs[verb] for verb in verbs}


def without(jobs, *verbs):
    return {verb: job for verb, job in jobs.items() if verb not in verbs}


class Runs(Figures):
    """Runs each job once, however many tables show it."""

    def __init__(self):
        self.costs = {}

    def cost(self, job):
        words = ("-m", "npckit", *job.split()) if isinstance(job, str) else tuple(job)
        if words not in self.costs:
            self.costs[words] = python(*words)
            if self.costs[words].status:
                self.missed = True
                print(f"FAILED: {job}")
        return self.costs[words]

    def growth(self, what, factor, usual, larger):
        for verb, job in larger.items():
            a, b = self.cost(usual[verb]), self.cost(job)
            name, most = f"{what}: {verb}", factor * SLACK
            times = f"{name}, {a.seconds:.1f} to {b.seconds:.1f} s"
            self.show(times, b.seconds / a.seconds, "times", most=most)
            peaks = f"{name}, {a.megabytes:.0f} to {b.megabytes:.0f} MB"
            self.show(peaks, b.megabytes / a.megabytes, "times", most=most)

    def bounds(self, what, jobs):
        for verb, job in jobs.items():
            cost = self.cost(job)
            most = MOST_REPAIRING if "planting" in verb else MOST_SECONDS
            self.show(f"{what}: {verb}", cost.seconds, "s", most=most)
            self.show(f"{what}: {verb}", cost.megabytes / 1000, "GB", most=MOST_MEGABYTES / 1000)


def main():
    runs = Runs()
    parts = {
        "vertices": lambda: runs.growth(
            "vertices",
            9,
            model_jobs("usual"),
            without(model_jobs("dense"), "rig --keep-skeleton"),
        ),
        "joints": lambda: runs.growth(
            "joints",
            10,
            model_jobs("usual"),
            without(model_jobs("jointed"), "rig", "rig --triangles"),
        ),
        "length": lambda: runs.growth("length", 10, take_jobs(60), take_jobs(600)),
        "cast": lambda: runs.growth("cast", 10, cast_jobs(2), cast_jobs(20)),
        "mesh": lambda: runs.bounds(
            "500,000 triangles",
            only(model_jobs("huge"), "convert", "check", "fix", "rig", "rig --triangles", "render"),
        ),
        "take": lambda: runs.bounds("10 minutes", take_jobs(600)),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the results")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    if "NPCKIT_CORPUS" not in os.environ:
        sys.exit("set NPCKIT_CORPUS")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        # In a process of its own, since a child's peak memory starts at its parent's.
        if python(Path(__file__).with_name("enlarged.py"), folder).status:
            sys.exit("the inputs could not be made: run enlarged.py DIR to see why")
        os.chdir(folder)
        # Compile the kernels, so that no figure includes that.
        python("-m", "npckit", "merge", "usual.glb", "take6.bvh", "-o", "out.glb")
        python("-m", "npckit", "render", "usual.glb", "-o", "out.png")
        for name in options.parts or parts:
            parts[name]()
    sys.exit(runs.missed)


if __name__ == "__main__":
    main()
