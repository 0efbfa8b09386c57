"""The guards game, played by its keys in real Godot, on a screen."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from npckit.engines.godot.running import run_godot
from support import duels, needs
from support.screens import virtual_screen

# A virtual screen runs Python.
LAUNCH = "import subprocess, sys; subprocess.run(sys.argv[1:], check=True, timeout=600)"


def played(folder, job):
    for name in ("thief.gd", "recorder.gd"):
        shutil.copy(Path(__file__).with_name(name), folder)
    (folder / ".job").write_text(json.dumps(job))
    flags = (
        "--script thief.gd --fixed-fps 60 --disable-vsync --audio-driver Dummy --quit-after 4000"
    )
    with virtual_screen() as run:
        run("-c", LAUNCH, needs.godot(), "--path", folder, "--log-file", ".log", *flags.split())
    assert not re.findall(r".*ERROR.*\n.*", (folder / ".log").read_text())
    return json.loads((folder / ".seen").read_text())


@pytest.fixture(scope="module")
def duel(tmp_path_factory):
    needs.godot()
    needs.xvfb()
    folder = duels.install("godot", tmp_path_factory.mktemp("game"), tmp_path_factory.getbasetemp())
    assert not re.findall(r".*ERROR.*", run_godot(folder, "--import"))
    seen = played(folder, duels.JOB)
    with PIL.Image.open(next(folder.glob(".picture_*.png"))) as picture:
        return duels.Duel(folder, seen, np.asarray(picture.convert("RGB")))


class TestTheGame(duels.InTheGame):
    sources = ("game.gd",)
