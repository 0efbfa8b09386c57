"""Clip libraries in real Godot, which starts twice: to import, and to run reacting.gd."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import npckit
from npckit.core.sampling import sample
from npckit.engines.godot.running import run_godot
from npckit.reactions import extract
from npckit.reactions.table import Table
from support import needs
from support.godot_reactions import (
    DATA,
    HIT,
    IDLE,
    STILL,
    brute,
    library,
    write_ogre_tree,
    write_table,
)

HERE = Path(__file__).parent
PROJECT = "config_version=5\n[debug]\ngdscript/warnings/untyped_declaration=2\n"
WHOLE_HIT = ["START", "HIT", "ALSO", "END", "finished"]
SCENES = {
    "imported": "brute.glb",
    "moved": "brute.glb",
    "exported": "cast/brute.tscn",
    "without clips": "bare.glb",
    "exported without clips": "bare/brute.tscn",
}


class Game:
    def __init__(self, root):
        self.folder, self.runs = root / "game", {}
        self.folder.mkdir()
        (self.folder / "project.godot").write_text(PROJECT)
        npckit.save(brute(), self.folder / "brute.glb")
        npckit.export(brute(), self.folder / "cast", engine="godot")
        table = write_table(root / "tables", "models/brute", library(brute().skeleton))
        npckit.export(table.parent, self.folder / "deep/libraries", engine="godot")
        npckit.save(replace(brute(), clips=()), self.folder / "bare.glb")
        npckit.export(replace(brute(), clips=()), self.folder / "bare", engine="godot")
        for name, scene in SCENES.items():
            self.add(
                name, scene, "deep/libraries/models/brute.tres", Table.load(table), [HIT, IDLE]
            )
        self.add_ogre(root)
        job = [run for run, _ in self.runs.values()]
        (self.folder / ".job").write_text(json.dumps(job))
        shutil.copy(HERE / "reacting.gd", self.folder / ".reacting.gd")
        self.printed = run_godot(self.folder, "--import")
        script = ("--script", "res://.reacting.gd", "--fixed-fps", "50", "--quit-after", "200")
        self.printed += run_godot(self.folder, *script)
        assert (self.folder / ".seen").exists(), self.printed
        self.seen = json.loads((self.folder / ".seen").read_bytes(), strict=False)

    def add_ogre(self, root):
        """The whole way: `reactions`, `export`, and `convert` of each mesh."""
        meshes = write_ogre_tree(root / "media")
        summary = extract(root / "media", root / "ogre", prefixes=("HIT", "WALK"), jobs=1)
        npckit.export(root / "ogre", self.folder / "ogre", engine="godot")
        index = json.loads((self.folder / "ogre/reactions.json").read_bytes())
        for unit in index["units"]:
            name, table = unit["name"], summary.table(unit["name"])
            npckit.convert(meshes[name], self.folder / f"{name}.glb")
            npckit.export(meshes[name], self.folder / name, engine="godot")
            found = f"ogre/{unit['library']}", table, [e.index for e in table if e.clip]
            self.add(name, f"{name}.glb", *found)
            self.add(f"exported {name}", f"{name}/{name}.tscn", *found)

    def add(self, name, scene, resource, table, indices):
        run = {"scene": f"res://{scene}", "library": f"res://{resource}", "indices": indices}
        self.runs[name] = {**run, "moved": name == "moved"}, table

    def worst(self, name):
        """The largest gap in any bone's model matrix, between Godot and npckit."""
        (run, table), seen = self.runs[name], self.seen["poses"][list(self.runs).index(name)]
        assert seen["reason"] == ""
        clips = npckit.load(table.library_path)
        skeleton, ours, theirs = clips.skeleton, [], []
        for index, frames in zip(run["indices"], seen["clips"], strict=True):
            assert len(frames) > 5
            pose = sample(skeleton, clips.clip(table[index].clip), [f["time"] for f in frames])
            ours += list(skeleton.model_matrices(pose)[..., :3, :].swapaxes(-1, -2))
            theirs += [frame["pose"] for frame in frames]
        assert np.ptp(ours, axis=0).max() > 0.05
        # Godot has its own order and names. A bone's twin must be the same one in every frame.
        gaps = np.abs(np.array(ours)[:, :, None] - np.array(theirs)[:, None]).max(axis=(0, 3, 4))
        return gaps[linear_sum_assignment(gaps)].max()


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    needs.godot()
    return Game(tmp_path_factory.mktemp("reactions"))


def names(heard):
    return [each[0] for each in heard]


def gap(a, b):
    return np.abs(np.array(a) - b).max()


def test_godot_reports_no_error_and_no_leak(game):
    assert not re.findall(r"^.*(?:ERROR|WARNING|leaked).*\n?.*", game.printed, re.MULTILINE)


@pytest.mark.parametrize("name", SCENES)
def test_bones_are_where_npckit_has_them(game, name):
    assert game.worst(name) < 1e-4


@pytest.mark.parametrize("how", ["", "exported "])
@pytest.mark.parametrize("name", ["imp", "Kobold"])
def test_an_ogre_model_plays_its_library(game, how, name):
    if name == "Kobold":
        needs.corpus()
    assert game.worst(how + name) < 1e-4


@pytest.mark.parametrize(
    ("change", "reason"),
    {
        "same": "",
        "7e-7": "",
        "9e-4": "",
        "extra": "",
        "1.1e-3": '"head" differs by 0.0 mm and 0.06 degrees',
        "moved": '"head" differs by 2.0 mm',
        "scaled": "in scale by 0.002",
        "renamed": 'has no bone "head"',
        "rehung": '"head" hangs from "drone"',
        "twice": "several skeletons",
        "boneless": "no Skeleton3D",
        "nothing": "no character",
        "foreign": "export it again",
    }.items(),
)
def test_the_result_is_ready_or_a_reason(game, change, reason):
    given, *signs = game.seen["checks"][change]
    assert reason in given
    assert signs == [not reason] * 3  # ready, plays, was added to the player


@pytest.mark.parametrize("case", ["playing", "paused", "fading", "exported"])
def test_installing_disturbs_nothing(game, case):
    installed, twin = game.seen["undisturbed"][case]
    for a, b in zip(installed, twin, strict=True):
        assert {**a, "pose": None} == {**b, "pose": None}
        assert gap(a["pose"], b["pose"]) < 1e-5
    first, _, last = installed
    assert (gap(first["pose"], last["pose"]) > 0.01) == (case != "paused")
    if case == "playing":
        assert (first["clip"], first["speed"], last["clip"]) == ("Attack", 1.5, "Idle")
        assert "Idle" in first["queue"]


def test_looping_one_use_changes_no_other(game):
    seen = game.seen["sharing"]
    assert seen["active"] == [IDLE, -1]
    assert names(seen["heard"]) == ["BREATH"] * 3
    assert seen["loops"] == [0, 0, 0]
    assert seen["shared"] and seen["same helper"]


def test_the_table_arrives_whole_and_a_missing_index_changes_nothing(game):
    seen = game.seen["sharing"]
    assert [entry["name"] for entry in seen["entries"]] == list(game.runs["moved"][1].names)
    assert seen["entries"][HIT]["keys"][0]["attributes"] == {"ID": str(2**64)}
    assert seen["index is int"]
    assert seen["lacking"] == [False, False, False, False, IDLE]


def test_a_queue_passes_a_clip_of_no_length_and_repeats_one(game):
    heard = [each[:2] for each in game.seen["sharing"]["queued"]]
    assert heard == [["finished", STILL], *[[name, HIT] for name in WHOLE_HIT] * 2]


def test_a_hit_interrupts_what_allows_it_and_plays_into_the_idle(game):
    seen = game.seen["hitting"]
    assert seen["refused"] == [False, False, "Attack", 0]
    assert seen["taken"] and seen["cancelled"] == ["Attack"] and not seen["drew"]
    assert seen["active"] == [HIT, HIT, IDLE, IDLE, IDLE]
    assert names(seen["heard"]) == [*WHOLE_HIT, "BREATH", "BREATH"]
    assert seen["heard"][1] == ["HIT", HIT, DATA]


def test_a_hit_with_no_idle_returns_to_the_last_loop(game):
    assert game.seen["hitting"]["returned"] == IDLE


def test_a_second_hit_starts_again(game):
    time, heard = game.seen["hitting"]["again"]
    assert time == pytest.approx(0.4)
    assert names(heard) == WHOLE_HIT[:3] * 2
    assert game.seen["hitting"]["paused"] == HIT


def test_the_models_own_clip_undoes_a_reaction(game):
    seen = game.seen["hitting"]
    assert seen["left"] == -1
    assert gap(seen["after"], seen["rest"]) < 1e-5


def test_an_exported_character_reacts_while_its_controller_goes_on(game):
    seen = game.seen["controlled"]
    assert not seen["refused"]
    assert [each["active"] for each in seen["moments"]] == [HIT, -1, IDLE, -1]
    assert [each["states"][0] for each in seen["moments"]] == ["idle", "idle", "idle", "attack"]
    for each in seen["moments"]:
        assert each["states"][0] == each["states"][1]
        apart = gap(*each["poses"])
        assert apart > 0.01 if each["active"] >= 0 else apart < 1e-5
    assert names(seen["heard"])[:11] == [*WHOLE_HIT * 2, "BREATH"]


def test_freeing_the_character_frees_all(game):
    *characters, kept = game.seen["freeing"]
    assert characters == [[[True] * 3, [False] * 3]] * 2
    assert kept == [False, False, -1, False, "the character was freed"]


def test_it_runs_on_godots_own_frames(game):
    for active, heard in game.seen["unaided"]:
        assert (active, names(heard)) == (IDLE, [*WHOLE_HIT, "BREATH"])
