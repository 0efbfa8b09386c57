import gc
import sys
import weakref

import numpy as np
import pytest

from npckit import Crowd, NpckitError, World
from npckit.runtime import Behavior
from support import models


def test_a_world_steps_its_own_crowds_and_those_added(folder):
    world, own = World(folder), Crowd(models.soldier(), count=1)
    world.add(own)
    world.add(own)
    world.spawn("soldier", clip="Walk")
    world.spawn("a")
    own.attach("hand", "sword")
    world.step(0.25)
    assert [crowd.time for crowd in world.crowds] == [0.25] * 3
    world.remove(own)
    world.step(0.25)
    assert [own.time, world.crowd("soldier").phase()[0]] == pytest.approx([0.25, 0.5])


def test_an_unused_model_is_freed_after_the_delay(folder):
    world = World(folder, release_after=2)
    who = world.spawn("soldier")
    world.crowd("soldier").attach("hand", "sword")
    held = [weakref.ref(world.registry.load(name)) for name in ("soldier", "sword")]
    world.step(10)
    assert set(world.registry.loaded) == {"soldier", "Sword"}
    world.crowd("soldier").detach("hand")
    world.step(1)
    world.crowd("soldier").remove(who)
    world.step(1)
    assert world.registry.loaded == ("soldier",)
    world.step(1)
    gc.collect()
    assert (world.registry.loaded, world.registry.memory, world.crowds) == ((), 0, ())
    assert [each() for each in held] == [None, None]


def test_over_the_budget_the_least_recently_used_go_first(folder):
    one = World(folder).registry
    one.load("a")
    world = World(folder, memory_budget=2.5 * one.memory)
    for name in "acda":
        world.registry.load(name)
    world.step(0)
    assert world.registry.loaded == ("d", "a")


def test_what_is_in_use_stays_over_the_budget_with_one_warning(folder, caplog):
    world = World(folder, memory_budget=1)
    world.spawn("a")
    world.registry.load("c")
    world.step(0)
    world.step(0)
    assert world.registry.loaded == ("a",)
    assert caplog.text.count("over the budget") == 1


def test_a_crowd_that_the_game_holds_comes_back(folder):
    world = World(folder, release_after=0)
    crowd = world.crowd("soldier")
    minds = Behavior({"states": {"idle": {}}}, world.crowd("a"))
    world.step(1)
    assert world.crowds == ()
    crowd.spawn()
    world.spawn("a")
    world.step(1)
    assert world.crowd("soldier") is crowd
    assert crowd.time == 2
    assert minds.state_of(0) == "idle"


def test_coming_into_view_range_loads_and_leaving_releases(folder):
    made = []
    world = World(folder, view_range=10, release_after=1, on_load=lambda name, _: made.append(name))
    world.station("soldier", 2, position=[(30, 0, 0), (38, 0, 0)], heading=[1, 2])

    def seen_from(x):
        world.look_from((x, 0, 0))
        world.step(1)
        return world.stationed("soldier").tolist()

    assert (seen_from(19), world.registry.loaded) == ([-1, -1], ())
    assert (seen_from(21), world.registry.loaded) == ([0, -1], ("soldier",))
    assert seen_from(19.5) == [0, -1]
    assert seen_from(34) == [0, 1]
    world.crowd("soldier").place((35, 0, 1), who=1)
    assert (seen_from(0), world.registry.loaded) == ([-1, -1], ())
    assert seen_from(44) == [-1, 0]
    assert world.crowd("soldier").positions.tolist() == [[35, 0, 1]]
    assert world.crowd("soldier").headings.tolist() == [2]
    assert made == ["soldier", "soldier"]


def test_a_stationed_character_who_is_removed_stays_away(folder):
    world = World(folder)
    world.station("soldier")
    world.step(0)
    world.crowd("soldier").remove(0)
    world.spawn("soldier", position=(500, 0, 0))
    world.step(0)
    assert world.stationed("soldier").tolist() == [-1]
    assert world.crowd("soldier").positions.tolist() == [[500, 0, 0]]


def test_a_saved_world_plays_on_alike_in_another(folder):
    world, other = World(folder, view_range=5), World(folder, view_range=5)
    world.station("soldier", 2, position=[(0, 0, 0), (9, 0, 0)])
    world.step(0.1)
    world.crowd("soldier").play("Walk")
    world.crowd("soldier").attach("hand", "sword")
    world.look_from((4.5, 0, 0))
    other.spawn("a")
    other.restore(world.save())
    for each in (world, other):
        each.step(0.1)
    assert other.crowd("soldier").save() == world.crowd("soldier").save()
    assert other.stationed("soldier").tolist() == [0, 1]
    assert not len(other.crowd("a"))


def test_a_refused_state_changes_nothing(folder):
    world, other = World(folder), World(folder / "soldier.glb")
    world.spawn("soldier")
    world.crowd("soldier").attach("hand", "sword")
    other.spawn("soldier", 3)
    before = other.save()
    for saved in (world.save(), world.save()[:-40], b"", other.crowd("soldier").save()):
        with pytest.raises(NpckitError):
            other.restore(saved)
        assert other.save() == before


def test_a_step_does_no_python_work_for_each_character(folder):
    def lines(count):
        world, seen = World(folder), []
        world.station("soldier", count, position=np.zeros((count, 3)))
        world.step(0.01)
        world.crowd("soldier").attach("hand", "sword")
        world.step(0.01)

        def trace(*event):
            seen.append(event[1])
            return trace

        gc.collect()
        sys.settrace(trace)
        try:
            world.step(0.01)
        finally:
            sys.settrace(None)
        return len(seen)

    assert lines(500) == lines(5)
