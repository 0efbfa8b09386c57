"""Blending by pace, measured on the skinned surface."""

from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit import Crowd
from npckit.core.surface import Surface
from support.crowds import actor, run, skinned, timed
from support.figures import move

DT = 1 / 120


def walker(figure, pace, *, clips=("Idle", "Walk", "Run"), scale=1):
    crowd = Crowd(figure)
    crowd.add_gait("Move", clips)
    crowd.spawn(scale=scale)
    crowd.set_pace(pace)
    crowd.play("Move", fade=0)
    return crowd


def film(crowd, pace, seconds=2.5):
    """[F, V, 3] in the world, while the game moves the character at `pace`."""
    surface, frames = Surface.of(crowd.appearances[0]), []
    for frame in range(round(seconds / DT)):
        crowd.place((0, 0, pace * frame * DT))
        crowd.step(DT)
        frames.append(skinned(crowd, 0, surface))
    return np.array(frames)


def slip(frames, band=0.001):
    """The median velocity along the ground of what touches it."""
    down = (frames[1:, :, 1] < band) & (frames[:-1, :, 1] < band)
    assert down.any(axis=1).mean() > 0.25
    return abs(np.median(np.diff(frames[..., 2], axis=0)[down])) / DT


@pytest.mark.parametrize(
    ("pace", "scale"), [(0.2, 1), (0.5, 1), (0.8, 1), (1.1, 1), (1.5, 1), (2, 1), (3, 1), (2.6, 2)]
)
def test_feet_keep_pace_with_the_ground(pace, scale):
    frames = film(walker(actor(), pace, scale=scale), pace)
    assert slip(frames, 0.001 * scale) < 0.05 * pace
    assert frames[..., 1].min() > -0.002 * scale


def test_clips_that_start_on_different_feet_are_put_in_step():
    def ahead(pace):
        """How far one foot is ahead of the body, a quarter of a cycle after its mid stance."""
        crowd = walker(actor(), pace)
        crowd.play("Move", fade=0, phase=0.25)
        crowd.step(0)
        return skinned(crowd)[-1, 2]

    assert ahead(0.8) > 0.1 and ahead(2) > 0.1


@pytest.mark.parametrize("pace", [1.1, 1.5])
def test_gaits_whose_feet_land_in_another_order_switch_rather_than_blend(pace):
    figure = actor()
    idle, walk, jog = figure.clips[:3]
    left = [channel for channel in jog.channels if not channel.target.endswith(".r")]
    right = [replace(c, target=c.target[:-1] + "r") for c in left if c.target.endswith(".l")]
    bound = replace(jog, channels=(*left, *right), kind="run")
    frames = film(walker(replace(figure, clips=(idle, walk, bound)), pace), pace)
    down = (frames[1:, :, 1] < 0.001) & (frames[:-1, :, 1] < 0.001)
    assert np.percentile(np.abs(np.diff(frames[..., 2], axis=0)[down]), 90) / DT < 0.05 * pace


def test_a_clip_of_two_cycles_and_one_that_travels_blend_like_any_other():
    figure = actor()
    idle, walk, jog = figure.clips[:3]
    twice = tuple(
        replace(
            c, times=np.append(c.times, c.times[1:] + 1), values=np.vstack([c.values, c.values[1:]])
        )
        for c in walk.channels
    )
    travels = (*jog.channels, move("root", [0, 0.5], [(0, 0, 0), (0, 0, 1)]))
    clips = idle, replace(walk, channels=twice), replace(jog, channels=travels)
    frames = film(walker(replace(figure, clips=clips), 1.5), 1.5)
    assert slip(frames) < 0.05 * 1.5
    assert np.abs(np.diff(frames, axis=0)).max() < 0.1


def test_a_change_of_pace_makes_no_jump_and_no_footstep_is_doubled_or_lost():
    crowd, random, steps = walker(actor(), 1), np.random.default_rng(0), []
    crowd.step(0)
    for _ in range(40):
        before = crowd.matrices.copy()
        crowd.set_pace(random.uniform(0.7, 2.5))
        crowd.step(0)
        assert np.array_equal(crowd.matrices, before)
        steps += [event.name for event in run(crowd, 0.3)]
    assert len(steps) > 25
    assert len(set(steps[::2])) == len(set(steps[1::2])) == 1 and steps[0] != steps[1]


def test_standing_in_a_gait_is_its_idle():
    crowd, idler = walker(actor(), 0), Crowd(actor(), count=1)
    assert [event.name for event in run(crowd, 3.3)] == ["breath"] * 2
    run(idler, 3.3)
    assert np.abs(crowd.matrices - idler.matrices).max() < 1e-5


def test_a_fade_pushes_no_sole_into_the_ground():
    crowd = Crowd(actor(), count=8)
    crowd.play("Run", phase=np.arange(8) / 8)
    for _ in range(13):
        crowd.step(1 / 60)
        assert min(skinned(crowd, who)[:, 1].min() for who in range(8)) > -0.002


def test_a_pace_is_stated_measured_or_said_to_be_unknown():
    figure = actor()
    glide = replace(timed(figure.clip("Wave"), 2), name="Glide", kind="free")
    crowd = Crowd(replace(figure, clips=(*figure.clips, glide)))
    crowd.preload(
        crowd.add_gait("Move", ["Idle", "Walk", "Glide", "Run"], paces=[0, None, None, 9])
    )
    notes = {note.where: note for note in crowd.notes if note.id == "pace"}
    assert notes.keys() == {"Walk", "Glide"} and notes["Glide"].level == "warning"
    assert notes["Walk"].value == pytest.approx(0.8, abs=0.01)


def test_a_real_walk_and_run_keep_pace_between_them(corpus):
    knight = npckit.load(corpus / "kaykit/adventurers_1.0/Knight.glb")
    clips = ("Idle", "Walking_A", "Running_A")
    knight = npckit.fix(replace(knight, clips=tuple(map(knight.clip, clips))))
    walk, jog = (clip.speed for clip in knight.clips[1:])
    for pace in (walk / 2, walk, (3 * walk + jog) / 4, (walk + jog) / 2):
        frames = film(walker(knight, pace, clips=clips), pace, 1.5)
        assert slip(frames, 0.005) < 0.1 * pace
        assert frames[..., 1].min() > -0.005
        if abs(pace / np.sqrt(walk * jog) - 1) > 0.08:  # not where one gives way to the other
            down = (frames[1:, :, 1] < 0.003) & (frames[:-1, :, 1] < 0.003)
            assert (np.abs(np.diff(frames[..., 2], axis=0)) * down).sum(axis=0).max() < 0.03
