"""three.js, three-vrm and the Khronos validator, as references that npckit did not write."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from support.needs import NODE_FOLDER, node


def _run(script, *arguments, text=""):
    command = [node(), str(NODE_FOLDER / script), *map(str, arguments)]
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def validator_errors(path):
    return _run("validate.mjs", path)


def three_vrm_finds(path):
    return _run("vrm.mjs", path)


def three_objects(path):
    """Each object by name: its `type`, `parent`, `extras` and world `matrix` [4, 4]."""
    found = _run("objects.mjs", path)
    return {k: v | {"matrix": np.reshape(v["matrix"], (4, 4)).T} for k, v in found.items()}


@dataclass
class Played:
    """`vertices` has [F, V, 3] for each request; `meshes` are vertex counts; `clips` dicts."""

    vertices: list
    meshes: list
    clips: list

    def by_mesh(self):
        """[all frames, V, 3] for each mesh."""
        return np.split(np.concatenate(self.vertices), np.cumsum(self.meshes)[:-1], axis=1)


def three_plays(path, requests):
    """Skinned vertices for each (clip index or None, times)."""
    requests = [(clip, np.atleast_1d(times).tolist()) for clip, times in requests]
    with tempfile.TemporaryDirectory() as folder:
        found = _run("vertices.mjs", path, Path(folder, "out"), text=json.dumps(requests))
        flat = np.fromfile(Path(folder, "out"), np.float32)
    ends = np.cumsum([len(times) for _, times in requests])
    frames = flat.reshape(ends[-1], sum(found["meshes"]), 3)
    return Played(np.split(frames, ends[:-1]), found["meshes"], found["clips"])


def mismatch(ours, theirs):
    """The largest distance between two lists of [F, V, 3] meshes, paired in any order."""
    assert sorted(m.shape for m in ours) == sorted(m.shape for m in theirs)
    left, worst = list(theirs), 0.0
    for mesh in ours:
        gaps = [
            np.linalg.norm(mesh - other, axis=-1).max() if other.shape == mesh.shape else np.inf
            for other in left
        ]
        worst = max(worst, min(gaps))
        left.pop(int(np.argmin(gaps)))
    return worst
