"""The example game, as a user starts it."""

import re
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import npckit
from npckit import samples
from support.models import mostly
from support.screens import overlap, virtual_screen

EXAMPLE = Path(__file__).parents[2] / "examples" / "guards"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guards")
    with virtual_screen() as run:
        # The one member of the demo that the game needs.
        npckit.save(samples.members()["townsperson"], folder / "source" / "townsperson.glb")
        (folder / "source" / "townsperson.toml").write_text(samples.recipe("townsperson"), "utf-8")
        npckit.build([folder / "source" / "townsperson.toml"], folder)
        run(EXAMPLE / "main.py", "--models", folder, "--screenshot", folder / "shot.png")
        run(Path(__file__).with_name("guards_frames.py"), folder)
    with np.load(folder / "facts.npz") as facts, PIL.Image.open(folder / "shot.png") as shot:
        return {**facts, "shot": np.asarray(shot.convert("RGB"))}


def test_the_screenshot_shows_everyone_in_their_pose(played):
    figures = np.abs(played["shot"].astype(int) - played["empty"]).max(axis=-1) > 8
    assert overlap(figures, played["skinned"]) > 0.88
    assert overlap(figures, played["unskinned"]) < 0.78
    assert (played["empty"].argmax(axis=-1) == 1).mean() > 0.5, "the hills"
    assert mostly(played["shot"], 2)[figures].sum() > 2000, "the guards' tunics"
    assert mostly(played["shot"], 0)[figures & ~played["skinned"]].sum() > 300, "an outline"


def test_guards_climb_stairs_and_hills_with_their_feet_on_them(played):
    patrols = slice(0, 4)
    assert np.ptp(played["heights"][:, patrols], axis=0).min() > 0.4
    error, stiff = (np.abs(played[name][30:, patrols]) for name in ("soles", "stiff_soles"))
    assert np.median(error, axis=0).max() < 0.01
    assert np.median(stiff) > 0.03


def test_guards_chase_strike_and_fall(played):
    wanted = {"idle see_enemy chase", "chase reach_target attack", "attack die dead"}
    assert wanted <= set(played["log"].tolist())
    assert played["blows"] > 0


def test_the_game_uses_only_the_public_api():
    text = "".join(file.read_text("utf-8") for file in EXAMPLE.glob("*.py"))
    assert set(re.findall(r"from (npckit\S*) import", text)) == {
        "npckit.runtime",
        "npckit.engines.panda3d",
    }
    assert set(re.findall(r"npckit\.(\w+)\(", text)) <= set(npckit.__all__)
    assert not re.findall(r"(?<!self)\._[a-z]", text)
