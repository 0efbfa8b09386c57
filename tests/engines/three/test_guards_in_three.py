"""The guards game, played by its keys in real Chromium."""

import base64
import io
import json
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from support import duels, needs

BY_HAND = "window.requestAnimationFrame = (callback) => { window.nextFrame = callback; }"
PLAY = "async (job) => (await import('./thief.js')).play(job)"


@pytest.fixture(scope="module")
def duel(server, tmp_path_factory):
    folder = duels.install("three", server.root, tmp_path_factory.getbasetemp())
    for part in ("build", "examples/jsm/loaders", "examples/jsm/utils"):
        part = Path("node_modules", "three", part)
        shutil.copytree(needs.NODE_FOLDER / part, folder / part)
    for name in ("thief.js", "recorder.js"):
        shutil.copy(Path(__file__).with_name(name), folder)
    seen = json.loads(server.open("three/index.html", BY_HAND).evaluate(PLAY, duels.JOB))
    assert not server.faults
    png = base64.b64decode(seen["pictures"][0].partition(",")[2])
    return duels.Duel(folder, seen, np.asarray(PIL.Image.open(io.BytesIO(png)).convert("RGB")))


class TestTheGame(duels.InTheGame):
    sources = ("game.js", "index.html")
