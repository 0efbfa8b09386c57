from dataclasses import replace

import numpy as np
import pytest

from npckit import Clip, Crowd, Event, NpckitError
from support.crowds import actor, matrices_of, pose_at, run, tangle
from support.figures import turn

FIGURE = actor()
STEPS = [1 / 240, 1 / 60, 0.07, 0.5, 100]


@pytest.fixture
def crowd():
    return Crowd(FIGURE, count=1)


def active(crowd):
    return crowd.clips[crowd.active()[0]]


def shows(crowd, clip, time):
    expected = matrices_of(FIGURE.skeleton, pose_at(FIGURE, clip, time))
    return np.abs(crowd.matrices[0] - expected).max() < 2e-3


def test_a_newcomer_idles_or_stands_at_rest(crowd):
    assert active(crowd) == "Idle"
    bare = Crowd(replace(FIGURE, clips=()), count=1)
    bare.step(1)
    assert bare.active().tolist() == [-1]
    assert bare.matrices[0] == pytest.approx(np.tile(np.eye(4)[:3], (16, 1, 1)), abs=1e-6)


def test_a_fade_takes_a_fifth_of_a_second(crowd):
    crowd.play("Walk")
    crowd.step(0.15)
    assert not shows(crowd, "Walk", 0.15)
    crowd.step(0.05)
    assert shows(crowd, "Walk", 0.2)


def test_no_number_of_interruptions_makes_a_pop():
    crowd, random = Crowd(tangle(0), count=11), np.random.default_rng(0)
    for _ in range(60):
        before = crowd.matrices.copy()
        crowd.play(int(random.integers(5)), fade=0.5, phase=0, who=random.random(11) < 0.7)
        crowd.step(0)
        assert np.abs(crowd.matrices - before).max() < 1e-5
        crowd.step(random.uniform(0, 0.05))
    assert 0 < crowd._stage.registry.bank.held <= 14
    fresh = Crowd(tangle(0), count=11)
    for each in (crowd, fresh):
        each.play(0, phase=0)
        each.step(0.3)
    assert np.abs(crowd.matrices - fresh.matrices).max() < 1e-5


def test_a_loop_wraps_and_an_action_holds(crowd):
    crowd.play("Walk", fade=0)
    crowd.step(2.25)
    assert shows(crowd, "Walk", 0.25) and crowd.phase() == pytest.approx([0.25])
    crowd.play("Death")
    crowd.step(5)
    assert shows(crowd, "Death", 1) and crowd.phase().tolist() == [1]


@pytest.mark.parametrize("dt", STEPS)
def test_once_returns_to_the_last_loop_at_its_exact_end(crowd, dt):
    crowd.play("Walk", fade=0)
    crowd.play("Attack", mode="once")
    run(crowd, 0.6 + 0.45, dt)
    assert active(crowd) == "Walk" and shows(crowd, "Walk", 0.45)


@pytest.mark.parametrize("dt", STEPS)
def test_a_queue_plays_in_order_whatever_the_step(crowd, dt):
    crowd.play("Walk", fade=0, phase=0.5)
    for clip in ("Attack", "Attack", "Wave", "Run"):
        crowd.queue(clip)
    assert active(crowd) == "Walk"
    events = run(crowd, 0.5 + 0.6 + 0.6 + 1 + 0.3, dt)
    assert [e.time for e in events if e.name == "hit"] == pytest.approx([0.8, 1.4])
    assert shows(crowd, "Run", 0.3)


def test_play_empties_the_queue_and_a_full_one_is_an_error(crowd):
    for _ in range(8):
        crowd.queue("Attack")
    with pytest.raises(NpckitError, match="8 clips queued"):
        crowd.queue("Attack")
    crowd.play("Walk")
    crowd.step(3)
    assert active(crowd) == "Walk"


def test_neither_asking_nor_playing_again_restarts(crowd):
    crowd.play("Walk")
    for _ in range(30):
        assert crowd.is_playing("walk")[0] and crowd.is_playing(1)[0]
        assert not crowd.is_playing("Idle")[0]
        crowd.play("Walk")
        crowd.step(1 / 60)
    assert shows(crowd, "Walk", 0.5)
    crowd.play("Walk", phase=0)
    assert crowd.phase().tolist() == [0]


def test_a_loop_can_be_told_to_hold_at_the_end_of_its_pass(crowd):
    crowd.play("Walk", fade=0)
    crowd.step(2.5)
    crowd.play("Walk", mode="hold")
    assert [event.name for event in run(crowd, 2)] == []
    assert crowd.phase().tolist() == [1]


def test_speeds_multiply(crowd):
    crowd.play("Walk", fade=0, speed=0.5)
    crowd.set_speed(3)
    crowd.step(0.5)
    crowd.set_speed(0)
    crowd.step(9)
    assert shows(crowd, "Walk", 0.75)


@pytest.mark.parametrize("dt", STEPS)
def test_events_fire_once_a_pass_across_wraps(crowd, dt):
    crowd.play("Walk", fade=0)
    events = run(crowd, 3, dt)
    assert [event.name for event in events] == ["left", "right"] * 3
    assert [event.time for event in events] == pytest.approx(np.arange(6) / 2, abs=1e-6)
    assert (events[1].clip, events[1].data, events[1].character) == ("Walk", {"loud": True}, 0)


@pytest.mark.parametrize("dt", STEPS)
def test_events_fire_in_both_clips_of_a_fade_and_at_both_ends(crowd, dt):
    crowd.play("Walk", fade=0, phase=0.4)
    crowd.play("Attack", fade=0.4)
    found = [(event.name, event.fading) for event in run(crowd, 2, dt)]
    assert found == [("start", False), ("right", True), ("hit", False), ("end", False)]


@pytest.mark.parametrize("dt", STEPS)
def test_a_layer_plays_once_fires_its_events_and_leaves(crowd, dt):
    crowd.play("Walk", fade=0)
    crowd.play_layer("Attack", mask="spine")
    assert crowd.is_playing("Attack")[0] and active(crowd) == "Walk"
    events = run(crowd, 0.85, dt)
    assert [event.name for event in events if event.clip == "Attack"] == ["start", "hit", "end"]
    assert not crowd.is_playing("Attack")[0] and shows(crowd, "Walk", 0.85)


def test_layers_start_change_and_stop_without_a_pop(crowd):
    for order in (
        lambda: crowd.play_layer("Run"),
        lambda: crowd.play_layer("Attack"),
        lambda: crowd.play_layer("Attack"),
        lambda: crowd.play_layer("Run", weight=0.3),
        crowd.stop_layer,
    ):
        before = crowd.matrices.copy()
        order()
        crowd.step(0)
        assert np.abs(crowd.matrices - before).max() < 1e-5
        crowd.step(0.12)
        assert not shows(crowd, "Idle", crowd.time)
    crowd.step(0.1)
    assert shows(crowd, "Idle", crowd.time)


def test_a_fifth_layer_takes_the_place_of_one_that_is_leaving(crowd):
    for clip in ("Idle", "Walk", "Run", "Wave"):
        crowd.play_layer(clip, mode="loop")
    with pytest.raises(NpckitError, match="4 layers"):
        crowd.play_layer("Attack")
    crowd.stop_layer("Walk")
    crowd.play_layer("Attack")
    assert [crowd.is_playing(clip)[0] for clip in range(5)] == [True, False, True, True, True]


def test_a_clip_of_one_pose_fires_once_and_lets_the_queue_go_on():
    still = Clip("Still", (turn("spine", [0], [30]),), loop=True, events=(Event("now", 0),))
    crowd = Crowd(replace(FIGURE, clips=(*FIGURE.clips, still)), count=2)
    crowd.play("Still", fade=0)
    crowd.queue("Wave", who=1)
    assert sorted(event.character for event in run(crowd, 0.5)) == [0, 1]
    assert crowd.phase() == pytest.approx([1, 0.5])


def test_many_events_in_one_step_are_all_reported():
    crowd = Crowd(FIGURE)
    crowd.spawn(500, clip="Walk")
    events = crowd.step(4)
    assert len(events) == len(list(events)) == 4000 and events is crowd.events
    assert np.bincount(events.characters("left")).tolist() == [4] * 500
    assert len(crowd.step(0)) == 0
