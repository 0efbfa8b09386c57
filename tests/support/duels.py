"""The guards game of examples/guards, a player's script for it, and what must happen in it."""

import runpy
import shutil
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import npckit
from npckit import samples
from support.models import mostly
from support.recordings import Floor, Recording

EXAMPLE = Path(__file__).parents[2] / "examples" / "guards"
# The thief waits, runs her `legs` (from tick, to tick, x, z), and from `fights` attacks.
# It ends `rest` ticks after the last guard has died, or after `ticks`.
JOB = {"ticks": 3600, "rest": 110, "legs": [(520, 680, 0, -1)], "fights": 1150, "pictures": [900]}


@cache
def _models(base):
    folder = base / "guards_models"
    npckit.save(samples.members()["townsperson"], folder / "source" / "townsperson.glb")
    (folder / "source" / "townsperson.toml").write_text(samples.recipe("townsperson"), "utf-8")
    npckit.build([folder / "source" / "townsperson.toml"], folder)
    return folder


def install(engine, games, base):
    """Copy a game into `games`, and export for it. The models are built once, in `base`."""
    skip = shutil.ignore_patterns("npcs", "node_modules", ".godot")
    shutil.copytree(EXAMPLE / engine, games / engine, ignore=skip, dirs_exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLE)
        runpy.run_path(EXAMPLE / "export.py")["export"](_models(base), games, [engine])
        del sys.modules["level"]
    return games / engine


class Duel:
    """`minds` [tick, guard] are the behaviour's states, and `picture` is RGB."""

    def __init__(self, folder, seen, picture):
        (model,) = (folder / "npcs" / "models").glob("*.glb")
        character, level = npckit.load(model), npckit.load(folder / "level.glb")
        floor = Floor(
            np.concatenate([m.positions[m.triangles] for m in level.meshes]).astype(float)
        )
        self.thief, *self.guards = (Recording(each, character, floor) for each in seen["bodies"])
        self.minds, self.picture, self.folder = np.array(seen["minds"]), picture, folder


class InTheGame:
    """The tests. An engine's module gives the fixture `duel`, and the `sources` of its game."""

    sources = ()

    def test_it_is_under_sixty_lines(self, duel):
        text = "".join((duel.folder / name).read_text("utf-8") for name in self.sources)
        lines = [line for line in map(str.strip, text.splitlines()) if line]
        assert 20 < sum(not line.startswith(("#", "//")) for line in lines) < 60

    def test_guards_patrol_stairs_and_hills(self, duel):
        before = slice(30, JOB["legs"][0][0])
        assert (duel.minds[before] == "patrol").all()
        stairs, *hills = (guard.places[before, 1] for guard in duel.guards)
        assert stairs.max() == pytest.approx(1.05, abs=0.01) and stairs.min() < 0.01
        assert min(map(np.ptp, hills)) > 0.4
        assert all(guard.ticks_of("arrived")[0] < before.stop for guard in duel.guards)

    def test_they_see_turn_chase_strafe_strike_flinch_and_die(self, duel):
        whole = ["patrol", "alert", "chase", "strike", "circle", "dead"]
        guard, mind = duel.guards[0], duel.minds[:, 0]  # the first to meet her, while she waits
        assert list(dict.fromkeys(mind)) == whole
        assert np.ptp(guard.headings[mind == "alert"]) > 30
        assert guard.paces[mind == "chase"].max() > 2
        assert guard.paces[guard.states == "attack_moving"].max() > 0.6
        aside = (np.abs(np.abs(guard.direction) - 90) < 30) & (guard.paces > 0.4)
        assert aside[mind == "circle"].sum() > 30
        for body in (duel.thief, *duel.guards):
            assert {"hit", "hit_moving"} & {*body.states}
            assert not body.airborne[60:].any()
        for guard in duel.guards:
            assert guard.states[-1] == "death"
            assert not guard.paces[guard.states == "death"][14:].any()

    def test_planted_soles_are_on_the_ground_and_stay_there(self, duel):
        for body in (*duel.guards, duel.thief):
            gaps, slides = (each[each[:, 0] > 60, 1] for each in body.soles())
            assert len(gaps) > 1000 and len(slides) > 20
            assert np.mean(np.abs(gaps) < 0.01) > 0.98
            assert np.quantile(slides, 0.75) < 0.01
            assert body.stepping < 0.1 * len(gaps)

    def test_the_picture_shows_them(self, duel):
        assert (duel.picture.argmax(axis=-1) == 1).mean() > 0.4, "the hills"
        assert mostly(duel.picture, 2).mean() > 0.0005, "their tunics"
