from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core.clip import Clip, Event
from npckit.motion.events import with_events
from support import rigs
from support.figures import SPEED, biped, idle, move, rough_walk, turn, walk
from support.motions import carried, only, repeated


def events_of(clip, figure=None):
    return with_events(only(figure or biped(), clip), [clip.name]).clips[0].events


def punch(name="Punch", **fields):
    """The right arm draws back slowly, is straight ahead at 0.5 s, and returns."""
    swing = turn("upperarm.r", [0, 0.4, 0.5, 0.6, 1.2], [0, -50, 90, 90, 0], (0, 1, 0))
    return Clip(name, (swing,), **fields)


@pytest.mark.parametrize("travels", [False, True])
def test_each_foot_of_a_walk_lands_once_a_stride(travels):
    clip = repeated(biped(), walk(), 2)
    clip = carried(biped(), clip, travel=(0, 0, 2 * SPEED)) if travels else clip
    events = events_of(clip)
    assert [event.name for event in events] == ["footstep"] * 4
    for event in events:
        due = {"left": 0, "right": 0.5}[event.data["foot"]]
        assert abs((event.time - due + 0.5) % 1 - 0.5) < 0.025


def test_feet_that_drag_through_the_ground_still_land_once_each():
    assert sorted(event.data["foot"] for event in events_of(rough_walk())) == ["left", "right"]


@pytest.mark.parametrize("pairs", [["front", "hind"], ["front", "second", "third", "hind"]])
def test_many_feet_are_named_by_side_and_pair(pairs):
    figure, times = rigs.beast(pairs=len(pairs)), np.linspace(0, 1, 21)
    start = figure.skeleton.rest.translations[0]
    heights = 0.2 * np.sin(np.pi * np.clip((times - 0.2) / 0.5, 0, 1))
    jump = Clip("Jump", (move("hips", times, start + np.outer(heights, [0, 1, 0])),))
    events = events_of(jump, figure)
    feet = [f"{side}_{pair}" for side in ("left", "right") for pair in pairs]
    assert sorted(event.data["foot"] for event in events) == sorted(feet)
    assert [event.time for event in events] == pytest.approx([0.7] * len(feet), abs=0.02)


def test_an_attack_strikes_at_the_end_of_its_fast_stroke():
    (event,) = events_of(punch())
    assert (event.name, event.time) == ("impact", pytest.approx(0.49, abs=0.025))


@pytest.mark.parametrize(
    "clip",
    [
        idle(),
        punch("Wave"),
        punch("Punch_Idle"),
        punch(events=(Event("OnSlam", 0.1),)),
        replace(walk(), events=(Event("LeftStep", 0.1),)),
        Clip("Attack", (turn("spine", [0, 1], [0, 0]),)),
    ],
)
def test_what_has_its_events_or_no_call_for_any_is_left_alone(clip):
    assert events_of(clip) == clip.events


def test_generated_clips_gain_footsteps_and_still_pass():
    made = npckit.generate(only(biped()))
    done = with_events(made, [clip.name for clip in made.clips])
    assert [event.name for event in done.clip("Walk").events] == ["footstep"] * 2
    names = [event.name for event in done.clip("Attack").events if event.name != "footstep"]
    assert names == ["OnEnemyAttackImpact"]
    assert npckit.check(done).passed
