import json
from pathlib import Path

import jsonschema
import pytest

from npckit.core.errors import NpckitError
from npckit.statemachine import encode_machine, machine_data, parse_family, read_family
from npckit.statemachine.keys import json_schema

SMALLEST = {"states": {"idle": {"transitions": {"see_enemy": "chase"}}, "chase": {}}}
FULL = {
    "initial": "b",
    "interval": 0.25,
    "parameters": {
        "n": {"type": "int", "default": 2},
        "speed": "float",
        "on": {"type": "bool", "default": True},
        "go": "trigger",
    },
    "events": ["ping", "spare"],
    "any": {"not on and speed>=1.5e-3": "c"},
    "states": {
        "a": {"blend": ["x", "y"], "transitions": {"always": "b"}, "drive": {"Motion": 1}},
        "b": {
            "clip": "Wave",
            "loop": False,
            "fade": 0,
            "ik": 0.4,
            "transitions": {"n != -1 and go and clip_end": "a", "ping and on": "b"},
        },
        "c": {"final": True},
    },
}


def targets(machine, state):
    return [way.to for way in machine.ways_out(state)]


def saved(folder, name, content):
    path = folder / name
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def test_the_smallest_file_loads_as_json_and_as_toml(tmp_path):
    toml = 'states.idle.transitions.see_enemy = "chase"\nstates.chase = {}\n'
    machine = read_family(saved(tmp_path, "a.json", SMALLEST)).base
    assert (machine.initial, machine.events, machine.notes) == ("idle", ("see_enemy",), ())
    assert targets(machine, "idle") == ["chase"]
    assert read_family(saved(tmp_path, "a.toml", toml)).base == machine


def test_each_unit_type_changes_only_its_own_copy_of_the_base():
    flees = {"idle": {"transitions": {"see_enemy": "flee"}}, "flee": {}, "chase": {"ignore": True}}
    override = {
        "guard": {},
        "coward": {"states": flees},
        "statue": {"states": {"chase": {"ignore": True}}},
        "deaf": {"states": {"idle": {"transitions": {"see_enemy": False}}}},
    }
    family = parse_family({"base": SMALLEST, "override": override})
    assert family.machine("guard") == family.base == parse_family(SMALLEST).base
    assert list(family.machine("coward").states) == ["idle", "flee"]
    assert targets(family.machine("coward"), "idle") == ["flee"]
    statue = family.machine("statue")
    assert (list(statue.states), targets(statue, "idle"), statue.notes) == (["idle"], [], ())
    assert statue.events == ("see_enemy",)
    assert 'for the unit type "deaf"' in family.machine("deaf").notes[0].message
    with pytest.raises(NpckitError, match='did you mean "guard"'):
        family.machine("gaurd")


def test_a_family_can_extend_a_plain_file_and_faults_are_laid_where_they_are_written(tmp_path):
    saved(tmp_path, "plain.json", SMALLEST)
    text = 'extends = "plain.json"\n[override.scout.states.chase.transitions]\nlost = "%s"\n'
    family = read_family(saved(tmp_path, "family.toml", text % "idle"))
    assert targets(family.machine("scout"), "chase") == ["idle"]
    with pytest.raises(NpckitError) as caught:
        read_family(saved(tmp_path, "family.toml", text % "idel"))
    assert Path(caught.value.file).name == "family.toml"
    assert caught.value.place == "override.scout.states.chase.transitions.lost"
    assert caught.value.hint == 'did you mean "idle"?'


def test_transitions_go_by_priority_then_as_written_with_those_from_any_state_first():
    own = {"x": "b", "y": {"to": "c", "priority": 1}, "z": "d"}
    states = {"a": {"transitions": own}, "b": {}, "c": {}, "d": {}, "e": {"final": True}}
    machine = parse_family({"any": {"w": {"to": "e", "priority": -5}}, "states": states}).base
    assert targets(machine, "a") == ["e", "c", "b", "d"]
    assert targets(machine, "e") == []


def test_a_written_machine_reads_back_the_same(tmp_path):
    machine = parse_family(FULL).base
    assert read_family(saved(tmp_path, "c.json", encode_machine(machine).decode())).base == machine
    keys = list(machine_data(machine)["states"]["b"]["transitions"])
    assert keys == ["go and clip_end and n != -1", "ping and on"]


@pytest.mark.parametrize(
    ("data", "id", "place", "words"),
    [
        ({"states": {"a": {}, "b": {}}}, "unreachable_state", "states.b", 'from "a"'),
        (
            {"parameters": {"Attack": "trigger"}, "any": {"attack": "a"}, "states": {"a": {}}},
            "doubtful_event",
            "any.attack",
            'did you mean "Attack"',
        ),
        (
            {"states": {"a": {"final": True, "transitions": {"x": "a"}}}},
            "idle_transition",
            "states.a.transitions",
            "never taken",
        ),
    ],
)
def test_what_is_doubtful_is_noted_with_its_place(data, id, place, words):
    (note,) = parse_family(data).base.notes
    assert (note.id, note.where, note.level) == (id, place, "warning")
    assert words in note.message


def with_key(key):
    parameters = {"n": "int", "x": "float", "on": "bool", "go": "trigger"}
    return {"parameters": parameters, "states": {"a": {"transitions": {key: "a"}}}}


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({}, "there are no states"),
        ({**SMALLEST, "initial": "idl"}, 'initial: there is no state "idl"\n  did you mean "idle"'),
        ({"initial": "a", "states": {"a": {"ignore": True}, "b": {}}}, "is ignored"),
        ({"states": {"a": {"transitons": {}}}}, 'did you mean "transitions"'),
        ({"base": {"states": {"a": {"finl": True}}}}, "base.states.a.finl: unknown key"),
        ({"states": {"a": {"transitions": ["a"]}}}, "should be a table"),
        ({"states": {"a": {"transitions": {"x": 3}}}}, "the name of a state"),
        ({"states": {"a": {"transitions": {"x": {"priority": 1}}}}}, "leads nowhere"),
        ({**SMALLEST, "format_version": 2}, "cannot read version 2"),
        ({**SMALLEST, "events": ["see_enemies"]}, 'did you mean "see_enemies"'),
        ({**SMALLEST, "parameters": {"n": "integer"}}, 'did you mean "int"'),
        ({**SMALLEST, "parameters": {"clip_end": "bool"}}, "a meaning of its own"),
        ({**SMALLEST, "parameters": {"two words": "bool"}}, "cannot be a name"),
        ({**SMALLEST, "parameters": {"n": {"type": "int", "default": 0.5}}}, "cannot start as"),
        ({"states": {"a": {"drive": {"Motion": "1"}}}}, "without quotes"),
        ({"states": {"a": {"blend": ["idle", "walk"]}}}, 'the float parameter "speed"'),
        ({"states": {"a": {"ik": 2}}}, "states.a.ik"),
        ({**with_key("go"), "override": {"u": {"parameters": {"n": "float"}}}}, "one type"),
        ({**with_key("on and go"), "any": {"n<1": "a", "n < 1": "a"}}, "says the same"),
        ({**SMALLEST, "extends": "other.json"}, "only a file"),
        (with_key("nn > 1"), 'there is no parameter "nn"'),
        (with_key("n = 1"), "is not a condition"),
        (with_key("on or go"), "write two transitions"),
        (with_key("n"), "is a number"),
        (with_key("on == 1"), "not a number"),
        (with_key("n > 0.5"), "whole number"),
        (with_key("x > 1e99"), "too large"),
        (with_key("not go"), "cannot go before"),
        (with_key("ping and go"), "one event or trigger"),
    ],
)
def test_a_fault_is_refused_with_its_cause_and_the_next_step(data, words):
    with pytest.raises(NpckitError) as caught:
        parse_family(data)
    assert words in str(caught.value)
    assert caught.value.hint


def test_the_published_schema_is_the_generated_one_and_takes_every_form():
    schema = json.loads(Path(__file__).parents[2].joinpath("docs/machine.schema.json").read_bytes())
    assert schema == json_schema()
    family = {"base": FULL, "override": {"u": {"any": {"ping": False, "spare": {"to": "a"}}}}}
    for data in (SMALLEST, FULL, family, machine_data(parse_family(FULL).base)):
        jsonschema.validate(data, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"states": {"a": {"transitions": {"x": 3}}}}, schema)
