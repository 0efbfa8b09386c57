import io
from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.runtime import Behavior, CueTable
from support.crowds import actor
from support.figures import biped, walk

MACHINE = {"parameters": {"fear": "float"}, "states": {"calm": {"clip": "Walk"}}}
MASK = np.array([True, False])


def crowd():
    clip = replace(walk(), name="Walk", loop=True, events=(npckit.Event(name="step", time=0.1),))
    return npckit.Crowd(replace(biped(), clips=(clip,)), count=2, controller=MACHINE)


@pytest.mark.parametrize(
    "call",
    [
        lambda c: npckit.Crowd(biped(), controller=3),
        lambda c: c.step(10**400),
        lambda c: c.add_gait(["Walk"], ["Walk"]),
        lambda c: c.add_gait("Move", None),
        lambda c: c.add_gait("Move", ["Walk", "Walk"], paces=[0, [1, 2]]),
        lambda c: c.tag("armoured", on=MASK),
        lambda c: c.has_tag(0),
        lambda c: c.socket(["head"]),
        lambda c: c.play("Walk", mode=MASK),
        lambda c: c.play_layer("Walk", additive=MASK),
        lambda c: c.step(0).characters(0),
        lambda c: c.controller.set(0, 1),
        lambda c: c.controller.set("fear", [[1, 2], [3]]),
        lambda c: c.controller.state_of([]),
        lambda c: c.controller.on_enter("calm", None),
        lambda c: Behavior("guard", 2, unit=1),
        lambda c: Behavior("guard", 2).assign([0]),
        lambda c: Behavior("guard", 2).restore(c.save()),
        lambda c: CueTable(None),
        lambda c: CueTable({"cues": []}).cues(c.step(0)),
        lambda c: npckit.World(on_load="setup"),
    ],
)
def test_a_value_of_the_wrong_type_is_refused_and_the_crowd_plays_on(call):
    walkers = crowd()
    with pytest.raises(npckit.NpckitError):
        call(walkers)
    walkers.step(0.1)
    assert np.isfinite(walkers.matrices).all()


def test_the_events_of_a_step_of_years_are_counted_but_not_listed():
    events = crowd().step(1e9)
    assert len(events) > 1e8
    with pytest.raises(npckit.NpckitError, match="too many to list"):
        list(events)


def test_a_callback_that_raises_leaves_states_and_clips_in_agreement():
    actors = npckit.Crowd(actor(), count=2, controller="creature")
    guards = Behavior("guard", actors)
    guards.on_exit("idle", lambda who: 1 / 0)
    actors.controller.on_enter("walk", lambda who: 1 / 0)
    guards.send("see_enemy")
    for each in (guards, actors):
        with pytest.raises(ZeroDivisionError):
            each.step(0.1)
    assert actors.controller.state_of(0) == "walk"
    assert actors.is_playing("Walk").all()


def test_a_callback_cannot_restore_the_crowd_that_is_being_stepped():
    actors = npckit.Crowd(actor(), count=1, controller="creature")
    saved = actors.save()
    actors.spawn(3)
    actors.controller.on_enter("idle", lambda who: actors.restore(saved))
    with pytest.raises(npckit.NpckitError, match="callback cannot restore"):
        actors.step(0.1)
    assert len(actors) == 4
    actors.restore(saved)
    assert len(actors) == 1


def test_a_behaviour_knows_those_whom_a_restore_brings_back():
    actors = npckit.Crowd(actor(), count=3, controller="creature")
    guards, saved = Behavior("guard", actors), actors.save()
    actors.remove([1, 2])
    actors.restore(saved)
    guards.send("see_enemy")
    guards.step(0.1)
    assert guards.in_state("chase").tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "call",
    [
        lambda c, speed: c.set_speed(speed),
        lambda c, speed: c.spawn(speed=speed),
        lambda c, speed: c.play("Walk", speed=speed),
        lambda c, speed: c.queue("Walk", speed=speed),
        lambda c, speed: c.play_layer("Walk", speed=speed),
    ],
)
def test_every_speed_that_a_call_takes_can_be_restored(call):
    walkers = crowd()
    with pytest.raises(npckit.NpckitError, match="give 0 to 1000"):
        call(walkers, 1001)
    call(walkers, 1000)
    walkers.step(0.1)
    walkers.restore(walkers.save())


def test_a_saved_speed_that_no_call_takes_is_damage():
    walkers, stream = crowd(), io.BytesIO()
    with np.load(io.BytesIO(walkers.save())) as saved:
        np.savez(stream, **{**saved, "state.speed": saved["state.speed"] * 2e9})
    with pytest.raises(npckit.NpckitError, match="damaged"):
        walkers.restore(stream.getvalue())


def test_a_few_million_repeats_are_not_listed():
    events = crowd().step(2e6)
    assert 1e6 < len(events) < 1e7
    with pytest.raises(npckit.NpckitError, match="too many to list"):
        events.names()
