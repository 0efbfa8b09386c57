"""Trials of the exports' IK: one description, played in Godot and in three.js, and skinned here."""

import json
import shutil
import subprocess
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

import npckit
from npckit.engines import godot, three
from npckit.engines.godot.running import run_godot
from npckit.engines.plan import Plan
from npckit.storage.exports import write_export
from support import needs, terrain
from support.terrain import DT

ENGINES = {"godot": godot, "three": three}
PROJECT = "config_version=5\n[debug]\ngdscript/warnings/untyped_declaration=2\n"
SCRIPTS = Path(__file__).parents[1] / "engines" / "ik"
DOWN = 0.003


@dataclass
class Trial:
    """Characters at `places` [step, who, 4]: x, y, z and heading. Each has a twin without IK.

    A call is (step, who or None for all, name, arguments...), which the scripts explain.
    """

    id: str
    places: np.ndarray
    calls: list
    profile: terrain.Profile | None = None
    scales: tuple = ()
    seconds: float = DT

    def to_json(self):
        corners = []
        if self.profile:
            ends = [[(x, y, z) for x in (-40, 40)] for z, y in self.profile.corners]
            corners = [(a, c, b, b, c, d) for (a, b), (c, d) in pairwise(ends)]
        return {
            **{key: getattr(self, key) for key in ("id", "calls", "seconds")},
            "places": np.asarray(self.places, float).tolist(),
            "scales": np.resize(self.scales or 1.0, len(self.places[0])).tolist(),
            "ground": np.ravel(corners).tolist(),
        }


@dataclass
class Played:
    """`bent` and `plain` are the joints in the world, [step, who, joint, 3, 4]."""

    trial: Trial
    character: npckit.Character = field(repr=False)
    bent: np.ndarray
    plain: np.ndarray
    weights: np.ndarray
    errors: list
    rays: int
    settings: dict

    def skinned(self, surface, joints=None):
        """[step, who, V, 3]"""
        points = np.column_stack([surface.positions, np.ones(len(surface))])
        local = np.einsum("vkij,vj->vki", surface.skeleton.inverse_binds[surface.joints], points)
        pulls = np.zeros((len(surface), len(surface.skeleton), 4))
        rows = np.arange(len(surface))[:, None]
        np.add.at(pulls, (rows, surface.joints), local * surface.weights[..., None])
        joints = self.bent if joints is None else joints
        return np.einsum("scjab,vjb->scva", joints, pulls, optimize=True)

    def clearances(self):
        """[step, who, foot] each: a sole over the ground, and the clip's over its place."""
        feet, floors = terrain.feet(self.character), np.asarray(self.trial.places)[..., 1]
        over = [self.trial.profile.distance(self.skinned(each)).min(axis=-1) for each in feet]
        flat = [self.skinned(each, self.plain)[..., 1].min(axis=-1) - floors for each in feet]
        return np.stack(over, axis=-1), np.stack(flat, axis=-1)


def march(id_, pace, profile, *, count=12, steps=90, calls=(), radius=0.0, seed=1):
    """Characters of three sizes who go in all directions, at `pace` times their scale.

    With a `radius` they are as high as a capsule of it stands; with none they jump at each stair.
    """
    random = np.random.default_rng(seed)
    headings, sizes = (
        np.linspace(0, 2 * np.pi, count, endpoint=False),
        np.resize((0.8, 1, 1.25), count),
    )
    ways = np.column_stack([np.sin(headings), 0 * headings, np.cos(headings), 0 * headings])
    places = random.uniform(-2, 2, (count, 4))
    places = places + np.arange(steps)[:, None, None] * ways * sizes[:, None] * pace * DT
    around = np.linspace(-radius, radius, 41)
    lifts = np.sqrt(np.maximum(radius**2 - around**2, 0)) - radius
    places[..., 1] = (profile.height(0, places[..., 2:3] + around) + lifts).max(axis=-1)
    places[..., 3] = headings
    return Trial(id_, places, [(0, None, "ground"), *calls], profile, tuple(sizes))


@dataclass
class Export:
    """An export in `folder`, with its `characters` by id as the engine has them."""

    engine: str
    folder: Path
    characters: dict

    @classmethod
    def of(cls, engine, plans, folder):
        """Export all the `plans` as one."""
        (needs.godot if engine == "godot" else needs.node)()
        plan = Plan(sum((p.actors for p in plans), ()), sum((p.models for p in plans), ()))
        write_export(folder, ENGINES[engine].files(plan))
        if engine == "godot":
            (folder / "project.godot").write_text(PROJECT)
            run_godot(folder, "--import")
        else:
            (folder / "node_modules").symlink_to(needs.NODE_FOLDER / "node_modules")
            (folder / "package.json").write_text('{"type": "module"}')
        return cls(engine, folder, {model.id: model.character for model in plan.models})

    def run(self, script):
        """Run one of `SCRIPTS` in the export, and return what it printed."""
        name = f"{script}.gd" if self.engine == "godot" else f"{script}.mjs"
        shutil.copy(SCRIPTS / name, self.folder)
        if self.engine == "godot":
            limits = "--fixed-fps", "60", "--quit-after", "30000"
            return run_godot(self.folder, "--script", f"res://{name}", *limits)
        done = subprocess.run(
            [needs.node(), name], cwd=self.folder, capture_output=True, text=True, check=False
        )
        assert not done.returncode, done.stderr
        return done.stdout

    def play(self, trials):
        """Play `trials`, which are by any key, and return a `Played` by the same."""
        (self.folder / "trials.json").write_text(json.dumps([t.to_json() for t in trials.values()]))
        (self.folder / "answers.json").unlink(missing_ok=True)
        printed = self.run("trials")
        assert (self.folder / "answers.json").exists(), printed[:3000]
        answers = json.loads((self.folder / "answers.json").read_text())
        numbers, found = np.fromfile(self.folder / "matrices.bin", "<f4"), {}
        for (key, trial), answer in zip(trials.items(), answers, strict=True):
            character, shape = self.characters[trial.id], np.shape(trial.places)[:2]
            own, numbers = np.split(numbers, [np.prod(shape) * 24 * len(character.skeleton)])
            joints = own.reshape(*shape, 2, -1, 4, 3).swapaxes(-1, -2).astype(float)
            answer["weights"] = np.reshape(answer["weights"], shape)
            found[key] = Played(trial, character, joints[:, :, 0], joints[:, :, 1], **answer)
        return found
