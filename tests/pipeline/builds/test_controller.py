import json
from dataclasses import replace

import pytest

from npckit.statemachine import read_family
from support.fighters import fighter
from support.figures import move, turn
from support.workshop import STATUE, manifest_of

MODEL = 'finish = false\nmodel.file = "body.glb"\n'


def play_gates(outcome):
    return {gate.id: gate.status for gate in outcome.gates if gate.id.startswith("play_")}


def test_a_guessed_controller_is_printed_written_played_and_shown(shop):
    shop.save("body.glb", fighter())
    outcome = shop.build(MODEL)
    manifest = manifest_of(outcome.folder)
    assert manifest["status"] == "validated"
    assert list(play_gates(outcome).values()) == ["pass"] * 8
    assert any(n.level == "guess" and "attack = Attack" in n.message for n in outcome.notes)
    assert [file["path"] for file in manifest["inputs"]] == ["hero.toml", "body.glb"]
    assert "controller.json" in [file["path"] for file in manifest["outputs"]]
    assert read_family(outcome.folder / "controller.json").base.states["walk"].clip == "Walk"
    page = (outcome.folder / "report.html").read_text(encoding="utf-8")
    assert "<code>Motion == 1</code> → walk" in page and page.count("play_sink") == 1

    outcome = shop.build("finish = false\n" + STATUE)
    assert (manifest_of(outcome.folder)["status"], play_gates(outcome)) == (
        "validated",
        {"play_pose": "pass"},
    )
    assert not (outcome.folder / "controller.json").exists()


def test_one_clip_is_played_as_one_state(shop):
    outcome = shop.build(MODEL + 'model.keep_clips = ["Walk"]\n')
    assert manifest_of(outcome.folder)["status"] == "validated"
    assert list(read_family(outcome.folder / "controller.json").base.states) == ["walk"]


def test_a_recipes_own_file_is_an_input_and_its_names_stay_text(shop):
    states = {"<b>": {"clip": "rest", "transitions": {"go": "walk"}}, "walk": {}}
    family = {
        "base": {"states": states},
        "override": {"post": {"states": {"walk": {"ignore": True}}}},
    }
    shop.write(json.dumps(family), "_units.json")
    keys = 'controller = { file = "_units.json", unit = "post", clips.rest = "Idle" }\n'
    outcome = shop.build(MODEL + 'model.keep_clips = ["Idle"]\n' + keys)
    assert list(read_family(outcome.folder / "controller.json").base.states) == ["<b>"]
    assert "_units.json" in [file["path"] for file in manifest_of(outcome.folder)["inputs"]]
    assert "&lt;b&gt;" in (outcome.folder / "report.html").read_text(encoding="utf-8")


def test_a_miss_fails_a_named_controller_and_keeps_a_guessed_one_from_being_validated(shop):
    attack = fighter().clip("Attack")
    away = turn("root", [0, attack.duration], [175, 175], (0, 1, 0))
    shop.save("body.glb", fighter(Attack=replace(attack, channels=(*attack.channels, away))))
    guessed = shop.build(MODEL)
    assert (guessed.status, play_gates(guessed)["play_flip"]) == ("built", "warn")
    assert manifest_of(guessed.folder)["status"] == "edit_validated"
    named = shop.build(MODEL + 'controller.name = "creature"\n')
    assert (named.status, play_gates(named)["play_flip"]) == ("failed", "fail")


def test_a_walk_that_keeps_its_root_motion_is_validated(shop):
    walk = fighter().clip("Walk")
    travel = move("root", [0, 1], [(0, 0, 0), (0, 0, 0.8)])
    shop.save(
        "body.glb", replace(fighter(), clips=(replace(walk, channels=(*walk.channels, travel)),))
    )
    assert manifest_of(shop.build(MODEL).folder)["status"] == "validated"


@pytest.mark.parametrize(
    ("keys", "place", "words"),
    [
        ('name = "creture"', "controller.name", 'did you mean "creature"'),
        ('clips.wlak = "Walk"', "controller.clips.wlak", 'did you mean "walk"'),
        ('clips.walk = "Wlak"', "controller.clips.walk", 'did you mean "Walk"'),
        ("clips.walk = 3", "controller.clips.walk", "should be a list"),
        (
            'file = "_bad.json"',
            "controller.file",
            "_bad.json, states.a.transitions.go: there is no",
        ),
        ('unit = "guard"', "controller.unit", "only a `file` has unit types"),
    ],
)
def test_a_dry_run_lays_a_fault_at_its_key(shop, keys, place, words):
    shop.write('{"states": {"a": {"transitions": {"go": "b"}}}}', "_bad.json")
    error = shop.build(f"{MODEL}[controller]\n{keys}\n", dry_run=True).error
    assert (error.place, words in str(error)) == (place, True)
