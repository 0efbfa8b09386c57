"""Playback in real Godot: the runtime's traces, and what a game does that they do not."""

import copy
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import npckit
from npckit.core import affine
from npckit.engines import godot
from npckit.engines.godot.running import probe, run_godot
from npckit.engines.planning import make_plan
from npckit.storage.exports import write_export
from support import godot_traces, needs, traces

DT = 1 / 60


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    needs.godot()
    folder = tmp_path_factory.mktemp("playback")
    strict = "config_version=5\n[debug]\ngdscript/warnings/untyped_declaration=2\n"
    (folder / "project.godot").write_text(strict)
    write_export(folder, godot.files(make_plan(list(traces.entries().values()))))
    run_godot(folder, "--import")
    return folder


def played(project, *runs):
    return probe(project, [{"scene": "res://player.tscn", "orders": each} for each in runs])


@pytest.fixture(scope="module")
def replayed(project):
    jobs = [
        {"scene": f"res://{case.actor}.tscn", "orders": godot_traces.orders_of(case)}
        for case in traces.CASES.values()
    ]
    answer = probe(project, jobs)
    assert answer["errors"] == []
    return dict(zip(traces.CASES, map(godot_traces.trace_of, answer["runs"]), strict=True))


@pytest.fixture(scope="module")
def seen(project):
    shutil.copy(Path(__file__).with_name("playing.gd"), project / ".playing.gd")
    printed = run_godot(project, "--script", "res://.playing.gd", "--quit-after", "10")
    assert "ERROR" not in printed, printed[:2000]
    return json.loads((project / ".seen").read_text("utf-8"))


@pytest.mark.parametrize("name", traces.CASES)
def test_godot_gives_the_runtimes_trace(replayed, name):
    assert traces.differences(name, replayed[name]) == []


def test_a_scaled_and_turned_character_paces_travels_and_masks_as_a_crowds_does(project):
    entry, mask = traces.entries()["player"], {"upper_body": 0.5, "left_arm": 1}
    crowd = npckit.Crowd(entry.character, count=1, controller=entry.controller)
    crowd.place(heading=1.0, scale=2.0)
    crowd.controller.set("speed", 1.1)
    for _ in range(50):
        crowd.step(DT)
    crowd.play("Walk_Start", fade=0.3, root_motion=True)
    crowd.play_layer("Attack", mask=mask)
    for _ in range(12):
        crowd.step(DT)
    orders = [["place", 1.0, 2.0], ["write", "speed", 1.1], ["steps", 50, DT]]
    orders += [["play", "Walk_Start", 0.3, False, True], ["play_layer", "Attack", mask]]
    (run,) = played(project, [*orders, ["steps", 12, DT], ["joints"]])["runs"]
    bound = affine.inverse(crowd.skeleton.inverse_binds)[:, :, 3]
    joints = np.einsum("jik,jk->ji", crowd.matrices[0], bound)
    assert np.abs(run["joints"][0] - joints).max() < 0.001
    assert np.linalg.norm(crowd.root_motion.offsets[0]) > 10 * traces.ROOT
    assert run["roots"][-1][:3] == pytest.approx(crowd.root_motion.offsets[0], abs=traces.ROOT)


def test_characters_poll_in_different_steps_within_the_interval(seen):
    assert len(set(seen["polls"])) >= 5
    assert max(seen["polls"]) <= traces.OWN_MACHINE["interval"] / DT + 1


def test_a_speed_reads_back_and_moves_the_controller_across_its_limits(seen):
    speeds, states = zip(*seen["speeds"], strict=True)
    assert speeds == (1, 1.1, 0, -1, 1.2, 1.3)
    assert states == ("move", "move", "idle", "idle", "move", "move")


def test_it_tells_its_parameters_its_state_and_how_many_it_has_finished(seen):
    assert seen["has"] == [True, False]
    told = [(info["name"], info["over"], info["blend"]) for info in seen["infos"]]
    assert told == [("idle", None, False), ("attack_moving", "move", True)]
    assert seen["finishes"] == [0, 1, 2]


def test_what_a_listener_does_to_the_pose_is_gone_by_the_next_step(seen):
    assert seen["afresh"] == [True] * 4


def test_a_new_controller_keeps_the_state_the_parameters_and_the_stride(seen):
    assert seen["accepted"]
    assert seen["kept"] == ["move", 0.6, 30, True]
    assert seen["weary"] == [True, False]
    assert seen["by_new_rule"] == "idle"


def test_a_state_that_a_new_controller_lacks_gives_way_to_the_first(seen):
    assert seen["dropped"] == [["idle"], True]


def test_a_refused_call_is_named_once_and_changes_nothing(project):
    data = json.loads((project / "player.json").read_text())

    def changed(state, **values):
        edited = copy.deepcopy(data["controller"])
        next(each for each in edited["states"] if each["name"] == state).update(values)
        return ["set_controller", edited]

    way = data["controller"]["states"][0]["transitions"][0]
    longer = copy.deepcopy(data)
    longer["clips"]["Idle"]["duration"] += 1
    calls = {
        "must be of the type Dictionary": ["set_controller", "player.json"],
        'no "initial"': ["set_controller", {}],
        '"Juggle"': changed("death", clip="Juggle"),
        '"nowhere"': changed("idle", transitions=[way | {"to": "nowhere"}]),
        "fade must be": changed("hit", fade="soon"),
        '"attack_moving"': changed("attack_moving", mask=[1]),
        '"Idle"': ["set_controller", longer],
        '"hat"; there are ["upper_body"': ["play_layer", "Attack", "hat"],
        "from 0 to 1": ["play_layer", "Attack", None, False, 2],
        '"Fling"': ["stop_layer", "Fling"],
    }
    walk, end = [["write", "speed", 1], ["steps", 20, DT]], [["steps", 20, DT], ["joints"]]
    answer = played(project, [*walk, *calls.values(), *end], [*walk, *end])
    assert [w for w, error in zip(calls, answer["errors"], strict=True) if w not in error] == []
    assert answer["runs"][0] == answer["runs"][1]


def test_a_fifth_layer_is_refused(project):
    orders = [["play_layer", clip] for clip in ("Idle", "Walk", "Run", "Attack", "Hit")]
    (error,) = played(project, orders)["errors"]
    assert "4 layers already" in error


def test_an_older_godot_gets_one_message_however_many_characters_there_are(project, tmp_path):
    shutil.copytree(project, tmp_path, dirs_exist_ok=True)
    script = tmp_path / "npckit/version.gd"
    script.write_text(script.read_text().replace("[4, 6]", "[4, 99]"))
    orders = [["write", "speed", 1], ["play", "Walk"], ["steps", 2, DT]]
    (error,) = played(tmp_path, orders, orders)["errors"]
    assert re.search(r"need Godot 4\.99 or newer, and this is 4\.", error)
