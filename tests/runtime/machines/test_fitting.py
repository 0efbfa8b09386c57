from dataclasses import replace

import pytest

from npckit.core.errors import NpckitError
from npckit.runtime.controllers import fit_controller, load_family
from npckit.statemachine import machine_data, parse_family
from support.figures import biped, idle


def having(*names):
    return replace(biped(), clips=tuple(replace(idle(), name=name) for name in names))


def cast(machine):
    return {name: state.clip or list(state.blend) for name, state in machine.states.items()}


def ways(machine, state):
    return machine_data(machine)["states"][state]["transitions"]


@pytest.mark.parametrize("name", ["creature", "townsperson", "guard"])
def test_the_shipped_machines_load_without_a_note(name):
    assert load_family(name).base.notes == ()


def test_a_character_that_can_attack_is_guessed_to_be_a_creature_with_its_plainest_clips():
    character = having(
        *("Walking_Backwards", "Jump_Idle", "Death_A_Pose", "Attack_Idle", "Unarmed_Idle", "Idle"),
        *("Walking_A", "Rig|Running_A", "Melee_Attack_Spin", "Melee_Attack", "Death_A", "Wave"),
    )
    machine = fit_controller(character)
    assert cast(machine) == {
        "idle": "Idle",
        "walk": "Walking_A",
        "move": ["Idle", "Walking_A", "Rig|Running_A"],
        "attack": "Melee_Attack",
        "death": "Death_A",
    }
    (note,) = machine.notes
    assert note.level == "guess" and "creature" in note.message and "Walking_A" in note.message
    assert parse_family(machine_data(machine)).base == machine


def test_a_creature_with_no_idle_waits_in_a_clip_that_is_called_so():
    states = cast(fit_controller(having("Stand_Up", "Survey", "Walk", "Run")))
    assert states == {"idle": "Survey", "walk": "Walk", "move": ["Survey", "Walk", "Run"]}


def test_each_gesture_gets_a_state_and_a_trigger_whatever_its_clip_is_called():
    machine = fit_controller(having("Idle", "Walk", "Wave", "Rig|2 big bows", "speed", "Jump"))
    gestures = {"Wave": "Wave", "clip_2_big_bows": "Rig|2 big bows", "speed_2": "speed"}
    assert cast(machine) == {"idle": "Idle", "move": ["Idle", "Walk"], **gestures}
    assert list(machine.parameters) == ["speed", *gestures]
    assert ways(machine, "idle")["Wave"] == "Wave"
    assert (machine.states["Wave"].loop, ways(machine, "Wave")["clip_end"]) == (False, "idle")
    assert parse_family(machine_data(machine)).base == machine


def test_stated_roles_win_and_an_empty_one_drops_its_state():
    character = having("Idle", "Walk", "Limp", "Attack")
    machine = fit_controller(character, "creature", clips={"walk": "limp", "attack": []})
    assert cast(machine) == {"idle": "Idle", "walk": "Limp", "move": ["Idle", "Limp"]}
    assert "Attack" in machine.parameters


def test_a_clip_whose_end_led_to_a_dropped_state_leads_to_the_first():
    machine = fit_controller(having("Walk", "Attack"))
    assert (machine.initial, list(machine.states)) == ("walk", ["walk", "attack"])
    assert ways(machine, "attack")["clip_end"] == "walk"


@pytest.mark.parametrize("name", ["Idle", "Walk", "Run", "Attack", "Death", "Wave", "Swim"])
def test_one_clip_of_any_kind_makes_a_controller_of_one_state(name):
    machine = fit_controller(having(name))
    assert list(cast(machine).values()) == [name]
    assert machine.notes[0].level == "guess"


def test_a_flyer_hovers_for_its_idle_and_flies_for_its_walk():
    flyer = having("Headbutt", "Fast_Flying", "Flying_Idle")
    flyer = replace(flyer, clips=tuple(replace(c, loop="Fly" in c.name) for c in flyer.clips))
    found = cast(fit_controller(flyer))
    assert (found["idle"], found["walk"]) == ("Flying_Idle", "Fast_Flying")


def test_no_clips_make_no_controller_unless_one_is_asked_for():
    assert fit_controller(having()) is None
    with pytest.raises(NpckitError, match="no state of the controller has a clip"):
        fit_controller(having(), "creature")


def test_in_a_users_own_file_a_dropped_state_is_a_warning_and_takes_its_dependants():
    states = {
        "idle": {"transitions": {"tire": "sit"}},
        "sit": {"clip": "Siting", "transitions": {"doze": "sleep"}},
        "sleep": {},
    }
    machine = fit_controller(having("Idle", "Sitting", "Sleep"), {"states": states})
    assert cast(machine) == {"idle": "Idle"}
    first, second = [note.message for note in machine.notes if note.level == "warning"]
    assert 'did you mean "Sitting"' in first and "sleep" in second


@pytest.mark.parametrize(
    ("source", "clips", "words"),
    [
        ("creture", {}, 'did you mean "creature"'),
        ("creature", {"wlak": "Walk"}, 'did you mean "walk"'),
        ("creature", {"walk": "Wlak"}, 'did you mean "Walk"'),
        ("creature", {"walk": ["Walk", "Wave"]}, "give it one clip"),
    ],
)
def test_a_wrong_name_is_explained(source, clips, words):
    with pytest.raises(NpckitError, match=words):
        fit_controller(having("Idle", "Walk", "Wave"), source, clips=clips)
