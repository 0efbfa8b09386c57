"""Blends by velocity, root motion, layer states and inertialization, on the skinned surface."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import npckit
from npckit import Crowd, NpckitError
from npckit.anatomy.infer import body_of
from npckit.checks.play import play_check
from npckit.core import affine
from npckit.runtime.controllers import fit_controller
from npckit.statemachine import machine_data
from support import traces
from support.crowds import run, steady_slide
from support.move_sets import derived, whole_set


@cache
def _crowd(body):
    character = whole_set() if body == "human" else derived(body)
    crowd = Crowd(character, count=1, controller="character")
    return crowd, crowd.save()


def fresh(body="human"):
    crowd, saved = _crowd(body)
    crowd.restore(saved)
    return crowd


def joints(crowd):
    bound = affine.inverse(crowd.skeleton.inverse_binds)[:, :, 3]
    return np.einsum("jik,jk->ji", crowd.matrices[0], bound)


def slide(crowd, *velocity, **options):
    worst, lowest = steady_slide(crowd, *velocity, **options)
    assert worst > 0 and lowest > -0.004
    return worst


@pytest.mark.parametrize("body", ["human", "ox", "insect"])
def test_feet_stay_planted_at_every_speed_from_standing_to_the_run(body):
    walk, jog = (fresh(body).appearances[0].clip(name).speed for name in ("Walk", "Run"))
    for pace in (0.03 * walk, 0.2 * walk, 0.6 * walk, 1.3 * walk, np.sqrt(walk * jog), 0.8 * jog):
        assert slide(fresh(body), pace) < 0.01, pace


@pytest.mark.parametrize("direction", [30, 65, 120, 180, -100, -44])
def test_feet_stay_planted_in_every_direction_while_the_chest_faces_ahead(direction):
    crowd = fresh()
    assert slide(crowd, 0.5, direction) < 0.01
    left, right = (joints(crowd)[arm.shoulder] for arm in body_of(whole_set()).rig.arms)
    assert abs(np.degrees(np.arctan2(*(left - right)[[2, 0]]))) < 25
    assert slide(fresh(), 0.5, direction, told=0) > 0.05


@pytest.mark.parametrize("turn", [45, 160, -90])
def test_feet_stay_planted_at_any_rate_of_turning_on_the_spot(turn):
    assert slide(fresh(), turn=turn) < 0.01


def test_a_runner_leans_into_a_curve_and_a_blend_of_one_way_does_not_steer():
    def head(turn):
        crowd = fresh()
        crowd.set_pace(3, turn=turn)
        run(crowd, 1)
        return joints(crowd)[body_of(whole_set()).rig.head, 0]

    assert head(1.5) - head(0) > 0.05 and head(-1.5) - head(0) < -0.05
    plain = Crowd(whole_set(), count=2, controller="creature")
    plain.set_pace(1, direction=[0, 1])
    run(plain, 0.5)
    assert np.array_equal(*plain.matrices)


def test_a_pace_that_wavers_where_the_run_begins_does_not_flicker():
    walk, trot = (whole_set().clip(name).speed for name in ("Walk", "Trot"))
    edge, heard = min(np.sqrt(walk * trot), 1.6 * walk), set()
    crowd = Crowd(traces.entries()["player"].character, count=1, controller="character")
    for step in range(30):
        crowd.set_pace(edge * (1.04 if step % 2 else 0.96))
        heard |= {event.clip for event in run(crowd, 0.25) if event.name == "footstep"}
    assert heard == {"Walk"}


def once(clip, **keys):
    states = {"rest": {"clip": "Idle", "transitions": {"go": "act"}}}
    states["act"] = {"clip": clip, "fade": 0, "transitions": {"clip_end": "rest"}, **keys}
    return {"states": states}


@pytest.mark.parametrize("clip", ["Turn_Left", "Run_Start"])
def test_root_motion_that_the_game_applies_gives_the_clip_as_it_was_authored(clip):
    placed = {"position": (1, 0, 2), "heading": 0.7, "scale": 1.5}
    crowd, authored = Crowd(whole_set(), controller=once(clip)), Crowd(whole_set())
    crowd.spawn(**placed)
    authored.spawn(clip=clip, **placed)
    crowd.controller.send("go")
    for _ in range(int(whole_set().clip(clip).duration * 30)):
        crowd.step(1 / 30)
        authored.step(1 / 30)
        offsets, turns = crowd.root_motion
        crowd.place(crowd.positions + offsets, heading=crowd.headings + turns)
        crowd.step(0)
        assert np.abs(joints(crowd) - joints(authored)).max() < 0.002
    assert np.linalg.norm(crowd.positions - (1, 0, 2)) > 0.5 or crowd.headings[0] > 2


def test_root_motion_is_the_same_in_one_long_step_over_several_passes():
    def gone(steps):
        crowd = Crowd(whole_set(), count=1)
        crowd.play("Turn_Left", mode="loop", root_motion=True, fade=0)
        for _ in range(steps):
            crowd.step(2.6 * whole_set().clip("Turn_Left").duration / steps)
            offsets, turns = crowd.root_motion
            crowd.place(crowd.positions + offsets, heading=crowd.headings + turns)
        return [*crowd.positions[0], crowd.headings[0]]

    assert gone(1) == pytest.approx(gone(50), abs=1e-4)
    assert np.pi < gone(1)[3] < 1.5 * np.pi


def test_the_play_check_accepts_root_motion_unless_it_is_left_in_the_pose():
    character = replace(whole_set(), clips=tuple(map(whole_set().clip, ("Idle", "Run_Stop"))))
    result = npckit.check(character)

    def missed(**keys):
        machine = fit_controller(character, once("Run_Stop", **keys))
        return [gate.id for gate in play_check(character, machine, result) if gate.status != "pass"]

    assert missed() == []
    assert missed(root_motion=False) == ["play_drift"]


def test_an_attack_on_the_move_leaves_the_legs_walking_and_ends_with_its_layer():
    rig, attacker = body_of(whole_set()).rig, Crowd(whole_set(), count=2, controller="character")
    attacker.set_pace(1)
    run(attacker, 0.7)
    attacker.controller.trigger("Attack", who=0)
    states, hands = [], []
    for _ in range(120):
        attacker.step(1 / 60)
        apart = np.abs(attacker.matrices[0] - attacker.matrices[1]).max(axis=(1, 2))
        assert apart[[joint for leg in rig.legs for joint in leg.joints]].max() < 1e-5
        states.append(attacker.controller.state_of(0))
        hands.append(apart[[arm.hand for arm in rig.arms]].max())
    assert states.count("attack_moving") == np.ceil(whole_set().clip("Attack").duration * 60)
    assert max(hands) > 0.3 and hands[-1] < 1e-5


def test_a_layer_whose_mask_the_body_lacks_is_dropped_and_a_wrong_mask_is_an_error():
    assert "act" not in fit_controller(whole_set(), once("Hit", over="rest", mask="wings")).states
    with pytest.raises(NpckitError, match=r"(?s)states\.act.*uper_body.*upper_body"):
        fit_controller(whole_set(), once("Hit", over="rest", mask="uper_body"))


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"mask": "arms"}, "`over`"),
        ({"over": "act"}, "itself a layer"),
        ({"over": "rst"}, "rest"),
        ({"over": "rest", "inertialize": True}, "state beneath"),
    ],
)
def test_a_wrong_layer_is_refused(keys, said):
    with pytest.raises(NpckitError, match=said):
        fit_controller(whole_set(), once("Hit", **keys))


def test_the_new_keys_are_written_and_read_back():
    machine = fit_controller(whole_set(), traces.OWN_MACHINE)
    assert fit_controller(whole_set(), machine_data(machine)) == machine


def test_inertialization_keeps_pose_and_velocity_and_ends_in_the_new_clip():
    crowd = Crowd(whole_set(), count=3)
    crowd.play("Run", fade=0)
    run(crowd, 0.23)
    crowd.play("Attack", fade=0.3, inertialize=True, who=0)
    crowd.play("Attack", fade=0, who=2)
    crowd.step(0)
    before = crowd.matrices.copy()
    assert np.abs(before[0] - before[1]).max() < 1e-4 < 0.3 < np.abs(before[0] - before[2]).max()
    crowd.step(1 / 120)
    moves = (crowd.matrices - before)[..., 3]
    assert np.linalg.norm(moves[0] - moves[1]) < 0.25 * np.linalg.norm(moves[1])
    run(crowd, 0.3)
    assert np.array_equal(crowd.matrices[0], crowd.matrices[2])


def test_a_state_saved_in_the_middle_of_all_this_goes_on_the_same():
    crowd, other = fresh(), Crowd(whole_set(), controller="character")
    crowd.set_pace(2, direction=0.5, turn=1)
    run(crowd, 0.5)
    crowd.play("Hit", inertialize=True)
    crowd.step(0.05)
    crowd.controller.trigger("Attack")
    crowd.step(0.02)
    other.restore(crowd.save())
    for each in (crowd, other):
        run(each, 0.1)
    assert np.array_equal(crowd.matrices, other.matrices)
