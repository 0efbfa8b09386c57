"""New machines in a running game: whole or not at all, and by names."""

import numpy as np
import pytest

import npckit
from npckit import NpckitError
from npckit.runtime import Behavior
from support.fighters import fighter

OLD = {
    "base": {
        "interval": 0,
        "parameters": {"health": "float", "mood": "int", "Shout": "trigger"},
        "states": {
            "idle": {"transitions": {"see": "chase", "nap": "sleep"}},
            "sleep": {},
            "chase": {"transitions": {"lose": "idle"}},
        },
    },
    "override": {"scout": {}, "coward": {}},
}
NEW = {
    "base": {
        "interval": 0,
        "initial": "idle",
        "parameters": {"mood": {"type": "float", "default": 7}, "health": "float"},
        "states": {
            "flee": {},
            "chase": {"transitions": {"health < 5": "flee", "lose": "idle"}},
            "idle": {"drive": {"Motion": 1}, "transitions": {"see": "chase"}},
        },
    },
    "override": {"coward": {"states": {"idle": {"transitions": {"see": "flee"}}}}},
}


def states(machines, count):
    return [machines.state_of(who) for who in range(count)]


@pytest.fixture
def crowd():
    return npckit.Crowd(fighter(), count=4, controller="creature")


def test_a_behaviour_keeps_states_units_parameters_events_callbacks_and_its_log(crowd):
    guards, entered = Behavior(OLD, crowd), []
    guards.assign("coward", who=3)
    for state in ("idle", "sleep"):
        guards.on_enter(state, lambda who, state=state: entered.append((state, who.tolist())))
    guards.set("health", [9, 2, 9, 9])
    guards.set("mood", 3)
    guards.send("see", who=[0, 1])
    guards.send("nap", who=2)
    guards.step(0.1)
    guards.send("see", who=3)
    guards.send("nap", who=3)
    entered.clear()
    guards.replace(NEW)
    assert states(guards, 4) == ["chase", "chase", "idle", "idle"]
    assert guards.get("health").tolist() == [9, 2, 9, 9]
    assert guards.get("mood").tolist() == [7] * 4
    guards.step(0.1)
    assert states(guards, 4) == ["chase", "flee", "idle", "flee"]
    assert entered == [("idle", [2])]
    assert crowd.controller.get("Motion").tolist() == [0, 0, 1, 0]
    assert [each.new for each in guards.log()] == ["chase", "chase", "sleep", "flee", "flee"]
    fresh = Behavior(NEW, crowd)
    fresh.restore(guards.save())
    assert states(fresh, 4) == states(guards, 4)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (NEW, 'no unit type "scout"'),
        ({"states": {"idle": {"transitions": {"see": "nowhere"}}}}, "nowhere"),
        ({"base": {"states": {"a": {"drive": {"Motion": 0.5}}}}, "override": {"scout": {}}}, "int"),
    ],
)
def test_a_refused_behaviour_changes_nothing(crowd, source, words):
    guards = Behavior(OLD, crowd)
    guards.assign("scout", who=1)
    guards.send("see")
    before = guards.save()
    with pytest.raises(NpckitError, match=words):
        guards.replace(source)
    assert all(np.array_equal(array, before[name]) for name, array in guards.save().items())


def test_a_callback_cannot_replace():
    guards = Behavior(OLD, 1)
    guards.on_enter("idle", lambda _: guards.replace(NEW))
    with pytest.raises(NpckitError, match="callback"):
        guards.step(0.1)


def controller(motion="int", **states_):
    return {"parameters": {"Motion": motion}, "states": states_}


def test_a_controller_plays_on_where_nothing_changed_and_else_starts_the_new_clip(crowd):
    crowd.controller.set("Motion", [0, 1, 0, 0])
    crowd.controller.trigger("Attack", who=2)
    crowd.remove(3)
    held = crowd.controller
    for _ in range(20):
        crowd.step(1 / 60)
    phase = crowd.phase(who=1)
    held.replace(
        controller(
            idle={"clip": "Death", "transitions": {"Motion == 1": "walk"}},
            walk={"transitions": {"Motion == 2": "idle"}},
        )
    )
    assert states(held, 3) == ["idle", "walk", "idle"]
    assert [crowd.clips[clip] for clip in crowd.active()] == ["Death", "Walk", "Death"]
    assert crowd.phase(who=1) == phase
    held.set("Motion", 2, who=1)
    crowd.step(1 / 60)
    assert crowd.clips[crowd.active(who=1)[0]] == "Death"
    assert crowd.clips[crowd.active(who=crowd.spawn(1))[0]] == "Death"
    crowd.restore(crowd.save())


def test_a_behaviour_drives_the_new_controller_and_may_refuse_it(crowd):
    guards = Behavior({"states": {"idle": {"drive": {"Motion": 2, "Attack": True}}}}, crowd)
    before = crowd.save()
    with pytest.raises(NpckitError, match="bool"):
        crowd.controller.replace(controller("bool", idle={}))
    assert crowd.save() == before
    crowd.controller.replace(controller(idle={"transitions": {"Motion == 2": "walk"}}, walk={}))
    assert "drives Attack" in guards.notes[0].message
    guards.step(0.1)
    crowd.step(0.1)
    assert states(crowd.controller, 4) == ["walk"] * 4


def test_a_controller_that_an_appearance_cannot_play_is_refused():
    crowd = npckit.Crowd(fighter(), count=1, controller=controller(idle={}))
    crowd.add_appearance(fighter(Attack=None))
    with pytest.raises(NpckitError, match='no clip "Attack"'):
        crowd.controller.replace("creature")
    assert crowd.controller.states == ("idle",)


def test_the_layer_of_a_state_that_is_gone_stops():
    layered = {"clip": "Attack", "over": "idle", "loop": True}
    machine = controller(idle={"transitions": {"always": "wave"}}, wave=layered)
    crowd = npckit.Crowd(fighter(), count=1, controller=machine)
    crowd.step(0.5)
    assert crowd.is_playing("Attack").all()
    crowd.controller.replace("creature")
    crowd.step(0.5)
    assert not crowd.is_playing("Attack").any()
