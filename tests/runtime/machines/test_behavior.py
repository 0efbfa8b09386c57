import gc
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import npckit
from npckit.runtime import Behavior, Crowd
from npckit.statemachine import read_family
from support.fighters import fighter

DT = 1 / 60


def guarded(count=2, source="guard", **options):
    crowd = Crowd(fighter(), count=count, controller="creature")
    return crowd, Behavior(source, crowd, **options)


def run(crowd, behavior, seconds):
    fired = []
    for _ in range(round(seconds / DT)):
        behavior.step(DT)
        fired += crowd.step(DT)
    return fired


def playing(crowd):
    return [crowd.clips[index] for index in crowd.active()]


@pytest.mark.parametrize(("motion", "state"), [(0, "idle"), (1, "walk")])
def test_a_creature_attacks_once_and_returns_to_what_motion_asks(motion, state):
    crowd = Crowd(fighter(), count=1, controller="creature")
    crowd.controller.trigger("Attack")
    fired = list(crowd.step(DT))
    crowd.controller.set("Motion", motion)
    fired += [event for _ in range(180) for event in crowd.step(DT)]
    assert [entry.new for entry in crowd.controller.log()] == ["attack", state]
    assert [event.name for event in fired] == ["impact"]


def test_a_guard_drives_its_body_with_no_code_between():
    crowd, guards = guarded()
    guards.send("see_enemy", who=1)
    run(crowd, guards, DT)
    assert playing(crowd) == ["Idle", "Walk"]
    guards.send("reach_target", who=1)
    assert [event.character for event in run(crowd, guards, 1.7)] == [1, 1, 1]
    guards.send("enemy_gone", who=1)
    assert len(run(crowd, guards, 2)) <= 1  # the blow that had begun
    assert playing(crowd) == ["Idle", "Idle"]
    for event in ("die", "see_enemy"):
        guards.send(event, who=1)
    run(crowd, guards, 2)
    assert (guards.state_of(1), playing(crowd)) == ("dead", ["Idle", "Death"])


def test_instances_come_and_go_with_the_characters():
    crowd, guards = guarded()
    guards.send("see_enemy")
    run(crowd, guards, DT)
    guards.send("die", who=0)
    crowd.remove(0)
    assert guards.in_state("chase").tolist() == [1]
    assert crowd.spawn(3).tolist() == [0, 2, 3]
    guards.send("see_enemy", who=3)
    run(crowd, guards, DT)
    assert playing(crowd) == ["Idle", "Walk", "Idle", "Walk"]


def test_each_unit_type_has_its_own_states_and_drives_in_its_own_way():
    states = {"idle": {"transitions": {"see_enemy": "chase"}}, "chase": {"drive": {"Motion": 1}}}
    override = {
        "hound": {"states": {"chase": {"drive": {"speed": 0.8}}}},
        "statue": {"states": {"chase": {"ignore": True}}},
    }
    crowd, units = guarded(3, {"base": {"states": states}, "override": override}, unit="statue")
    units.assign(None, who=0)
    units.assign("hound", who=1)
    crowd.spawn()
    units.send("see_enemy")
    run(crowd, units, DT)
    assert [crowd.controller.state_of(n) for n in range(4)] == ["walk", "move", "idle", "idle"]


def test_it_needs_no_crowd_and_polls_twice_a_second_by_default():
    states = {"calm": {"transitions": {"health < 5": "flee"}}, "flee": {}}
    minds = Behavior({"parameters": {"health": "float"}, "states": states}, 100)
    assert [len(minds.step(0.25)) for _ in range(3)] == pytest.approx([50, 50, 0], abs=1)


def test_a_restored_game_goes_on_the_same():
    crowd, guards = guarded(3)
    guards.send("see_enemy")
    guards.send("reach_target", who=[0, 2])
    run(crowd, guards, 0.4)
    guards.send("die", who=2)
    saved, (again, others) = guards.save(), guarded(1)
    with pytest.raises(npckit.NpckitError, match="restore the crowd first"):
        others.restore(saved)
    again.restore(crowd.save())
    others.restore(saved)
    assert run(crowd, guards, 2) == run(again, others, 2) != []
    assert np.array_equal(crowd.matrices, again.matrices)


def test_what_cannot_be_driven_is_reported(caplog):
    _, behavior = guarded(1, {"states": {"a": {"drive": {"motion": 1}}}})
    assert 'did you mean "Motion"' in behavior.notes[0].message in caplog.text
    assert "`controller`" in Behavior("guard", Crowd(fighter())).notes[0].message
    with pytest.raises(npckit.NpckitError, match=r"states\.a\.drive\.Motion: .* of type int"):
        guarded(1, {"states": {"a": {"drive": {"Motion": 0.5}}}})


def test_a_crowd_does_not_keep_a_behaviour_that_the_game_has_dropped():
    crowd = guarded()[0]
    gc.collect()
    assert not crowd._stage.listeners


def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    page = Path(__file__).parents[3].joinpath("docs/state-machines.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    npckit.save(replace(fighter(), name="orc"), "orc.glb")
    blocks = re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)
    assert {language for language, _ in blocks} == {"json", "toml", "python"}
    for language, text in blocks:
        if language == "python":
            exec(text, {})
        else:
            (path := Path(f"example.{language}")).write_text(text, encoding="utf-8")
            assert not any(machine.notes for machine in read_family(path))
