"""Renaming, mirroring, turning or raising a clip changes its repair only in that way."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import npckit
from npckit.core import quat
from support.figures import HEIGHT, biped, idle, rough_walk, walk
from support.motions import (
    backwards,
    bobbing,
    carried,
    mirrored,
    only,
    pivoting,
    setting_off,
    skin,
    stairs,
    strafe,
)

FIGURE = biped()
CLIPS = {
    "walk": rough_walk(),
    "backwards": backwards(rough_walk()),
    "strafe": strafe(gait=walk(speed=0.76)),
    "stairs": stairs(),
    "start": carried(FIGURE, setting_off(), (0, -0.01, 0)),
    "turn": pivoting(),
    "hover": bobbing(FIGURE, idle(), 0.6, 0.05),
}
NAMES = ["Idle", "Walk", "Death", "Attack", "Swim", "Sit_Idle", "Take 001", "Qx", "歩く"]
# The solve takes other steps from other rounding, so results agree to this and no better.
CLOSE = 0.005 * HEIGHT

each_clip = pytest.mark.parametrize("name", CLIPS)
few = settings(max_examples=4, derandomize=True, deadline=None, database=None)


def repaired(clip):
    result = npckit.fix(only(FIGURE, clip))
    assert [note.message for note in result.notes if note.id in ("unmended", "kept")] == []
    return result.clips[0], npckit.check(result).clips[0]


@cache
def plain(name):
    return repaired(replace(CLIPS[name], name="Take"))


def apart(frames, clip):
    return np.sqrt(np.mean(np.sum((frames - skin(FIGURE, clip)) ** 2, axis=-1)))


@each_clip
@pytest.mark.parametrize("new", NAMES)
def test_renaming(name, new):
    clip, facts = repaired(replace(CLIPS[name], name=new))
    assert (facts.kind, clip.duration) == (plain(name)[1].kind, plain(name)[0].duration)
    assert apart(skin(FIGURE, clip), plain(name)[0]) < 1e-4


@each_clip
def test_mirroring(name):
    clip, facts = repaired(replace(mirrored(CLIPS[name]), name="Take"))
    assert (facts.kind, facts.loop) == (plain(name)[1].kind, plain(name)[1].loop)
    assert apart(skin(FIGURE, mirrored(clip)), plain(name)[0]) < CLOSE


@each_clip
@few
@given(degrees=st.floats(15, 345).filter(lambda d: d % 90 == 0 or 13 < d % 90 < 77))
def test_turning(name, degrees):
    clip, facts = repaired(replace(carried(FIGURE, CLIPS[name], degrees=degrees), name="Take"))
    assert (facts.kind, facts.loop) == (plain(name)[1].kind, plain(name)[1].loop)
    back = quat.rotate(quat.from_yaw(-np.radians(degrees)), skin(FIGURE, clip))
    assert apart(back, plain(name)[0]) < CLOSE


@each_clip
@few
@given(lift=st.floats(0.2, 3))
def test_raising(name, lift):
    clip, facts = repaired(replace(carried(FIGURE, CLIPS[name], (0, lift, 0)), name="Take"))
    assert (facts.kind, facts.loop) == (plain(name)[1].kind, plain(name)[1].loop)
    # Off the ground, nothing says how far a foot has sunk into its floor.
    assert apart(skin(FIGURE, clip) - [0, lift, 0], plain(name)[0]) < CLOSE + 0.01
