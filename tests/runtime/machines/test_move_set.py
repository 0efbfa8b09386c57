"""The `character` controller, which plays a whole move set."""

from dataclasses import replace

import npckit
from npckit.checks.play import play_check
from npckit.runtime.controllers import fit_controller, load_family
from support.crowds import run
from support.move_sets import SCRIPT, whole_set


def having(*names):
    return replace(whole_set(), clips=tuple(map(whole_set().clip, names)))


def test_every_clip_but_the_starts_and_stops_has_a_state_and_the_play_gates_pass():
    character = whole_set()
    machine = fit_controller(character)
    assert load_family("character").base.notes == ()
    played = {clip for state in machine.states.values() for clip in state.clips}
    left = {clip.name for clip in character.clips} - played
    assert left == {"Walk_Start", "Walk_Stop", "Run_Start", "Run_Stop"}
    gates = play_check(character, machine, npckit.check(character))
    assert [(gate.id, gate.where) for gate in gates if gate.status != "pass"] == []


def test_parameters_lead_to_their_states():
    crowd, now = npckit.Crowd(whole_set(), count=1, controller="character"), 0
    for step, name, value, state in SCRIPT:
        run(crowd, (step - now) / 60)
        crowd.controller.set(name, True if value is None else value)
        run(crowd, 20 / 60)
        now = step + 20
        assert crowd.controller.state_of(0) == state


def test_it_is_only_guessed_for_clips_that_a_creature_lacks_and_does_all_that_a_creature_does():
    basic = ("Idle", "Walk", "Run", "Attack", "Death")
    creature, fuller = fit_controller(having(*basic)), fit_controller(having(*basic, "Hit"))
    assert list(creature.parameters) == ["Motion", "Attack", "Die", "speed"]
    assert list(fuller.parameters.items())[:4] == list(creature.parameters.items())
    assert fuller.states.keys() - creature.states.keys() == {"attack_moving", "hit", "hit_moving"}
    assert all(fuller.states[name].clips == state.clips for name, state in creature.states.items())


def test_without_a_clip_for_it_a_direction_or_a_landing_strands_nobody():
    character = having("Idle", "Walk", "Attack", "Strafe_Left", "Jump_Loop")
    crowd = npckit.Crowd(character, count=1, controller=fit_controller(character))
    for name, value, state in [
        ("speed", 0.5, "move"),
        ("direction", 90, "move"),
        ("direction", -90, "move"),
        ("airborne", True, "jump_loop"),
        ("speed", 0, "jump_loop"),
        ("airborne", False, "idle"),
    ]:
        crowd.controller.set(name, value)
        run(crowd, 0.1)
        assert crowd.controller.state_of(0) == state


def test_a_strafe_of_another_name_is_known_by_its_direction():
    character = having("Idle", "Walk", "Attack", "Hit", "Strafe_Right")
    clips = (*character.clips[:-1], replace(character.clips[-1], name="Sidle"))
    states = fit_controller(replace(character, clips=clips)).states
    assert states["move"].blend == ("Idle", "Walk", "Sidle")
