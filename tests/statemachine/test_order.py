"""A special case is tried before the transition that would hide it, in any order of keys."""

import itertools
import json
import operator
import random
import tomllib
from pathlib import Path

import pytest

import npckit
from npckit.runtime import Behavior, controllers
from npckit.statemachine import encode_machine, parse_family, read_family
from npckit.statemachine.drafts import Draft
from npckit.statemachine.terms import key_of
from support.figures import biped

PARAMETERS = {"health": "float", "ammo": "int", "armed": "bool", "Fire": "trigger"}
TESTS = {"<": operator.lt, "<=": operator.le, "==": operator.eq}
TESTS |= {">": operator.gt, ">=": operator.ge, "!=": operator.ne}
SHIPPED = sorted(Path(controllers.__file__).parent.glob("*.toml"))


def machine_with(transitions):
    states = {"idle": {"transitions": transitions}, "chase": {}, "flee": {}}
    return {"initial": "idle", "parameters": PARAMETERS, "states": states}


def sorted_by_a_tool(data):
    return json.loads(json.dumps(data, sort_keys=True))


def tried(data):
    machine = parse_family(data).base
    return [key_of(way, machine.parameters) for way in machine.ways_out("idle")]


COWARD = sorted_by_a_tool(machine_with({"see_enemy and health < 20": "flee", "see_enemy": "chase"}))


def test_l10_a_wounded_guard_flees_though_a_tool_sorted_the_keys():
    guards = Behavior(COWARD, 2)
    guards.set("health", [5, 50])
    guards.send("see_enemy")
    guards.step(0.1)
    assert [guards.state_of(0), guards.state_of(1)] == ["flee", "chase"]


def test_the_editor_lists_them_as_they_are_tried(tmp_path):
    draft = Draft(tmp_path / "guard.json", json.dumps(COWARD).encode())
    assert [link.to for link in draft.sketch.links] == ["flee", "chase"]


@pytest.mark.parametrize(
    ("special", "general"),
    [
        ("health < 10", "health < 20"),
        ("health < 20", "health <= 20"),
        ("ammo == 3", "ammo != 0"),
        ("ammo > 2 and armed", "ammo >= 3"),
        ("Fire and not armed", "Fire"),
        ("Fire and armed", "armed"),
        ("clip_end and health > 0", "clip_end"),
        ("armed", "always"),
    ],
)
def test_a_special_case_goes_first_unless_a_priority_says_otherwise(special, general):
    assert tried(machine_with({general: "chase", special: "flee"})) == [special, general]
    stated = machine_with({special: "flee", general: {"to": "chase", "priority": 1}})
    assert tried(stated) == [general, special]
    written = json.loads(encode_machine(parse_family(stated).base))
    assert tried(sorted_by_a_tool(written)) == [general, special]


def test_the_rest_stay_as_written():
    keys = ["health > 5", "ammo > 0", "see", "hear and armed", "ammo >= 1", "ammo > 0 and armed"]
    assert tried(machine_with(dict.fromkeys(keys, "flee"))) == [keys[0], keys[5], *keys[1:5]]


def test_no_transition_is_hidden_by_a_wider_one():
    chance = random.Random(0)
    worlds = [
        {"health": health / 2, "ammo": ammo, "armed": armed}
        for health, ammo, armed in itertools.product(range(-1, 6), range(-1, 4), (0, 1))
    ]

    def term():
        number = f"{chance.choice(['health', 'ammo'])} {chance.choice(list(TESTS))}"
        return chance.choice([f"{number} {chance.randrange(3)}"] * 4 + ["armed", "not armed"])

    for _ in range(100):
        keys = (" and ".join(term() for _ in range(chance.randint(1, 2))) for _ in range(8))
        ways = parse_family(machine_with(dict.fromkeys(keys, "flee"))).base.ways_out("idle")
        holds = [
            {
                index
                for index, world in enumerate(worlds)
                if all(TESTS[c.operator](world[c.parameter], c.value) for c in way.conditions)
            }
            for way in ways
        ]
        assert not any(later and later < first for first, later in itertools.combinations(holds, 2))


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.stem)
def test_a_shipped_machine_states_its_start_and_runs_as_it_reads(file):
    data, machine = tomllib.loads(file.read_text(encoding="utf-8")), read_family(file).base
    assert data["initial"] == "idle"
    assert [way.to for way in machine.any] == list(data.get("any", {}).values())
    for name, state in machine.states.items():
        written = data["states"][name].get("transitions", {})
        assert [way.to for way in state.transitions] == list(written.values())


def test_a_saved_draft_starts_where_it_did_after_a_tool_sorted_it(tmp_path):
    states = {"idle": {}, "watch": {}, "chase": {}}
    family = {
        "base": {"states": states},
        "override": {"alert": {"states": {"idle": {"ignore": True}}}},
    }
    draft = Draft(tmp_path / "guard.json", json.dumps(family).encode())
    draft.state_initial()
    saved = parse_family(sorted_by_a_tool(json.loads(draft.data)))
    assert [machine.initial for machine in saved] == ["idle", "watch"]
    draft.state_initial()
    assert len(draft.history.past) == 1


@pytest.mark.parametrize("engine", ["godot", "three", "unity"])
def test_an_export_is_the_same_in_any_order_of_keys(tmp_path, engine):
    npckit.save(biped(), tmp_path / "body.glb")
    (tmp_path / "hero.toml").write_text('model.file = "body.glb"\ncontroller.file = "_ai.json"')
    exports = []
    for step in (1, -1):
        ways = dict([("see and health < 20", "flee"), ("see", "chase")][::step])
        states = {
            "idle": {"transitions": ways},
            "chase": {"clip": "Walk"},
            "flee": {"clip": "Walk"},
        }
        stated = {"parameters": {"health": {"default": 100}}, "states": states}
        (tmp_path / "_ai.json").write_text(json.dumps(stated))
        assert npckit.build(tmp_path / "hero.toml", tmp_path / "out").passed
        files = npckit.export(tmp_path / "out", tmp_path / str(step), engine=engine).files
        exports.append([file.read_bytes() for file in files])
    assert exports[0] == exports[1]
