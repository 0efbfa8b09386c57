from dataclasses import replace

import numpy as np
import pytest

from npckit.checks import check
from npckit.checks.play import play_check
from npckit.core.clip import Clip
from npckit.runtime import soles
from npckit.runtime.controllers import fit_controller
from support.fighters import fighter
from support.figures import box, move, turn


def play(character, source="creature"):
    machine = fit_controller(character, source)
    return {gate.id: gate for gate in play_check(character, machine, check(character))}


def misses(gates):
    return {id: gate.where for id, gate in gates.items() if gate.status != "pass"}


def adding(name, *channels):
    clip = fighter().clip(name)
    return replace(clip, channels=(*clip.channels, *channels))


def attacking(**attack):
    states = {"idle": {"transitions": {"Go": "attack"}}, "attack": attack}
    return {"parameters": {"Go": "trigger"}, "states": states}


def test_a_sound_creature_passes_every_gate():
    gates = play(fighter())
    assert misses(gates) == {}
    assert len(gates) == 8
    assert (gates["play_states"].value, gates["play_transitions"].value) == (5, 13)


def test_it_finds_its_way_through_events_ranks_ranges_and_slow_polls():
    machine = {
        "interval": 0.3,
        "parameters": {"asleep": "bool", "awake": "bool", "x": "float", "n": "int"},
        "any": {"asleep": "rest", "not awake and n == 3": "idle"},
        "states": {
            "idle": {"transitions": {"x > 2": "walk", "x > 1 and n != 0": "attack"}},
            "walk": {"transitions": {"halt and clip_end": "idle", "halt and n < -4": "attack"}},
            "attack": {"transitions": {"clip_end and awake": "attack", "clip_end": "passing"}},
            "passing": {"clip": "Idle", "transitions": {"always": "idle"}},
            "rest": {"clip": "Idle", "transitions": {"poke": "attack"}},
        },
    }
    gates = play(fighter(), machine)
    assert misses(gates) == {}
    assert gates["play_transitions"].value == 10


def test_a_transition_that_an_earlier_one_hides_is_never_taken_nor_its_state_seen():
    ways = {"n > 1": {"to": "walk", "priority": 1}, "n > 2": "attack"}
    states = {"idle": {"transitions": ways}, "walk": {}, "attack": {}}
    gates = play(fighter(), {"parameters": {"n": "int"}, "states": states})
    assert misses(gates) == {"play_states": "attack", "play_transitions": "idle: n > 2"}


def test_a_trigger_that_gives_several_attacks_fails():
    gates = play(fighter(), attacking(transitions={"clip_end": "attack"}))
    assert misses(gates) == {"play_trigger": "Go from idle", "play_event": "impact in attack"}
    assert gates["play_trigger"].value > 1


def test_an_attack_that_is_cut_short_of_its_event_fails():
    gates = play(fighter(), attacking(transitions={"always": "idle"}))
    assert (misses(gates), gates["play_event"].value) == ({"play_event": "impact in attack"}, 0)


@pytest.mark.parametrize("name", ["Walk", "Attack"])
def test_a_root_that_travels_and_snaps_back_fails(name):
    travel = move("root", [0, 0.6], [(0, 0, 0), (0, 0, 0.45)])
    keys = {"clip": name, "transitions": {"clip_end": "idle"}}
    character = fighter(**{name: adding(name, travel)})
    assert misses(play(character, attacking(**keys))) == {}, "its travel is handed over"
    gates = play(character, attacking(**keys, root_motion=False))
    assert misses(gates) == {"play_drift": "attack"}
    assert gates["play_drift"].value == pytest.approx(0.25, abs=0.01)


def test_a_clip_that_faces_the_other_way_fails():
    gates = play(fighter(Attack=adding("Attack", turn("root", [0, 0.6], [175, 175], (0, 1, 0)))))
    assert list(misses(gates)) == ["play_flip"]
    assert gates["play_flip"].value == pytest.approx(175, abs=1)


def swinging(length):
    """With a rod that is held ahead in Idle and behind in Attack, so points down between them."""
    character = fighter(
        Idle=adding("Idle", turn("hand.r", [0, 2], [-70, -70])),
        Attack=adding("Attack", turn("hand.r", [0, 0.6], [70, 70])),
        Walk=None,
    )
    hand = character.skeleton.index("hand.r")
    at = character.skeleton.rest_positions[hand]
    rod = box("Rod", np.add(at, (-0.02, -length, -0.02)), np.add(at, (0.02, 0, 0.02)), hand)
    character = replace(character, meshes=(*character.meshes, rod))
    return play(character, attacking(transitions={"clip_end": "idle"}))


def test_a_blend_that_swings_a_sword_through_the_ground_fails():
    gates = swinging(1.6)
    assert list(misses(gates)) == ["play_sink"]
    assert gates["play_sink"].value == pytest.approx(0.18, abs=0.02)


def test_a_part_other_than_a_foot_that_would_graze_the_ground_is_kept_out_of_it():
    assert misses(swinging(1.46)) == {}


def test_blends_of_planted_clips_pass_only_because_the_runtime_lifts_them(monkeypatch):
    monkeypatch.setattr(soles, "_MOST_LIFT", 0)
    assert list(misses(play(fighter()))) == ["play_sink"]


def test_a_clip_that_the_runtime_cannot_follow_fails():
    times = np.linspace(0, 1, 4999)
    buzz = Clip("Buzz", (turn("spine", times, 20 * np.sin(times * 7001)),), "free", True)
    assert misses(play(fighter(Buzz=buzz))) == {"play_pose": "Buzz"}
