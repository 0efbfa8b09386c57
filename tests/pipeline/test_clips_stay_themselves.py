"""Clips that are no plain walk come through `fix`, `merge` and `build` as what they were."""

from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.cli import main
from npckit.core.clip import Clip, Event
from npckit.core.transform import transform
from npckit.motion.keys import cut, with_channels
from npckit.runtime.controllers.roles import GESTURE, guess_clips
from support.figures import SPEED, biped, idle, move, rough_walk, turn, walk
from support.motions import (
    backwards,
    bobbing,
    carried,
    only,
    pivoting,
    repeated,
    setting_off,
    skin,
    stairs,
    strafe,
    track,
)

FIGURE = biped()
TALLER = replace(transform(only(FIGURE), scale=1.2), name="taller")


def fixed(clip, **options):
    return npckit.fix(only(FIGURE, clip), **options)


def merged(clip, **options):
    return npckit.merge(TALLER, only(FIGURE, clip), **options)


def merged_bare(clip, **options):
    return npckit.merge(TALLER, replace(FIGURE, meshes=(), clips=(clip,)), **options)


VERBS = pytest.mark.parametrize(("verb", "scale"), [(fixed, 1), (merged, 1.2), (merged_bare, 1.2)])


def proven(character):
    """The only clip and its facts, once it is seen to pass every gate."""
    result = npckit.check(character, strict=True)
    assert [(gate.id, gate.finding) for gate in result.failures] == []
    assert [note.message for note in character.notes if note.id in ("unmended", "kept")] == []
    return character.clips[0], result.clips[0]


@VERBS
@pytest.mark.parametrize("cycles", [1, 3.4])
def test_a_strafe_goes_sideways_and_looks_ahead(verb, scale, cycles):
    result = verb(strafe(cycles))
    clip, facts = proven(result)
    assert (facts.kind, facts.loop, clip.duration) == ("walk", True, pytest.approx(1, abs=0.02))
    assert facts.direction == pytest.approx((1, 0), abs=0.02)
    assert facts.speed == pytest.approx(SPEED * scale, rel=0.05)
    assert np.abs(track(result, clip, "head")[1]).max() < 10


@VERBS
def test_a_backward_walk_stays_one(verb, scale):
    _, facts = proven(verb(backwards(rough_walk())))
    assert facts.direction == pytest.approx((0, -1), abs=0.02)


@VERBS
@pytest.mark.parametrize("degrees", [90, 180])
def test_a_loop_that_was_made_for_games_is_never_turned(verb, scale, degrees):
    result = verb(carried(FIGURE, rough_walk(), degrees=degrees))
    clip, _ = proven(result)
    assert abs(track(result, clip, "head")[1].mean()) == pytest.approx(degrees, abs=5)


@VERBS
@pytest.mark.parametrize("rise", [0.12, -0.12])
def test_feet_are_planted_on_their_steps(verb, scale, rise):
    source = stairs(rise)
    assert not npckit.check(only(FIGURE, source), strict=True).passed
    result = verb(source)
    clip, facts = proven(result)
    assert (facts.kind, facts.loop, facts.motion["support"]) == ("walk", True, "steps")
    hips, foot = (track(result, clip, joint)[0] for joint in ("hips", "foot.l"))
    assert hips[-1] - hips[0] == pytest.approx(scale * np.array([0, 2 * rise, 0.56]), abs=0.02)
    assert np.ptp(foot[10:60, 1]) < 0.004


def test_a_foot_that_sinks_into_its_step_fails():
    gates = npckit.check(only(FIGURE, stairs(wobble=0.01)), strict=True)
    assert gates.gate("sink", "Take").value == pytest.approx(0.01, abs=0.004)
    assert npckit.check(only(FIGURE, stairs(wobble=0)), strict=True).passed


def test_stairs_that_were_put_in_place_are_not_flattened():
    in_place = fixed(stairs(), root="in_place").clips[0]
    unstated = Clip("Take", in_place.channels)
    result = merged(unstated)
    clip, facts = proven(result)
    assert facts.motion["support"] == "steps"
    foot = track(result, clip, "foot.l")[0]
    assert foot[5, 1] - foot[65, 1] == pytest.approx(1.2 * 0.12, abs=0.02)
    root = track(*(lambda c: (c, c.clips[0]))(fixed(unstated, root="motion")), "root")[0]
    assert root[-1] == pytest.approx([0, 0.24, 0.56], abs=0.02)


@VERBS
@pytest.mark.parametrize(("make", "pacing"), [(lambda c: c, "starts"), (backwards, "stops")])
def test_a_start_or_a_stop_plays_once_and_whole(verb, scale, make, pacing):
    source = replace(make(setting_off()), name="Walk")
    result = verb(source)
    clip, facts = proven(result)
    assert (facts.loop, facts.motion["pacing"], clip.duration) == (
        False,
        pacing,
        pytest.approx(2.4),
    )
    before, after = (
        np.ptp(track(c, c.clips[0], "hips")[0][:, 2]) for c in (only(FIGURE, source), result)
    )
    assert after == pytest.approx(scale * before, abs=0.05)


@VERBS
@pytest.mark.parametrize("degrees", [90, -180])
def test_a_turn_is_planted_on_its_pivot(verb, scale, degrees):
    result = verb(pivoting(degrees))
    clip, facts = proven(result)
    assert (facts.kind, facts.loop) == ("action", False)
    for joint in ("hips", "foot.l"):
        angles = track(result, clip, joint)[1]
        assert angles[-1] - angles[0] == pytest.approx(degrees, abs=8)


def test_a_pivot_that_creeps_is_a_slide():
    gate = npckit.check(only(FIGURE, pivoting())).gate("slide", "Take")
    assert (gate.status, gate.value > 0.008) == ("warn", True)


def test_the_root_takes_a_turn_and_leaves_the_body_where_it_was():
    plain, rooted = fixed(pivoting()), fixed(pivoting(), root="motion")
    assert track(rooted, rooted.clips[0], "root")[1][-1] == pytest.approx(90, abs=2)
    assert np.abs(skin(rooted, rooted.clips[0]) - skin(plain, plain.clips[0])).max() < 0.002


def test_root_motion_stays_on_the_root_of_another_body():
    result = merged(with_channels(walk(), [move("root", [0, 1], [(0, 0, 0), (0, 0, SPEED)])]))
    clip, _ = proven(result)
    assert track(result, clip, "root")[0][-1] == pytest.approx([0, 0, 1.2 * SPEED], abs=0.01)


def test_a_somersault_does_not_spin_the_root():
    times = np.linspace(0, 1, 61)
    path = np.column_stack([0 * times, 0.92 + 0.5 * np.sin(np.pi * times), 2 * times])
    flip = Clip(
        "Take", (move("hips", times, path), turn("hips", times, 360 * times, (0.99, 0.1, 0.1)))
    )
    result = fixed(flip, root="motion")
    places, angles = track(result, result.clips[0], "root")
    assert (np.ptp(angles), np.ptp(places[:, 1]), places[-1, 2]) == pytest.approx(
        (0, 0, 2), abs=0.02
    )


@VERBS
@pytest.mark.parametrize("height", [0.8, 0.12, -0.5])
def test_a_hover_stays_where_it_is(verb, scale, height):
    source = bobbing(FIGURE, idle(), height, 0.05)
    result = verb(source)
    clip, facts = proven(result)
    assert (facts.kind, facts.loop, facts.motion["support"]) == ("free", True, "nothing")
    lows = skin(result, clip)[..., 1].min(axis=1)
    assert lows == pytest.approx(scale * skin(FIGURE, source)[..., 1].min(axis=1), abs=0.02)


def test_a_height_does_not_land_a_hover(tmp_path):
    source = only(FIGURE, bobbing(FIGURE, idle(), 0.8, 0.05), walk())
    result = npckit.convert(source, tmp_path / "a.glb", height=0.9)
    assert skin(result, result.clip("Idle"))[0, :, 1].min() == pytest.approx(0.4, abs=1e-3)
    assert npckit.check(result, strict=True).gate("origin").status == "pass"


def test_a_clip_a_little_off_the_ground_is_set_on_it_and_one_far_off_only_when_told():
    near, far = (carried(FIGURE, idle(), (0, lift, 0)) for lift in (0.04, 0.5))
    assert proven(fixed(near))[0].edits == ("set on the ground",)
    assert fixed(far).clips == (far,)
    assert npckit.check(fixed(far)).gate("float", "Idle").value == pytest.approx(0.5)
    assert proven(fixed(replace(far, kind="idle")))[0].edits == ("set on the ground",)


def test_a_walk_on_a_platform_is_planted_there_and_a_check_says_so():
    result = fixed(carried(FIGURE, rough_walk(), (0, 0.5, 0)))
    proven(result)
    gate = npckit.check(result).gate("floor", "Walk")
    assert (gate.status, gate.value) == ("warn", pytest.approx(0.5, abs=0.02))


@VERBS
@pytest.mark.parametrize("length", [3, 3 - 1 / 60], ids=["closed", "no closing frame"])
def test_a_loop_whose_ends_meet_keeps_its_strides(verb, scale, length):
    source = carried(FIGURE, repeated(FIGURE, rough_walk(), 3), travel=(0, 0, 3.6))
    clip, facts = proven(verb(cut(source, 0, length)))
    assert (clip.duration, facts.loop) == (pytest.approx(length), True)


@VERBS
def test_no_event_is_lost(verb, scale):
    take = cut(carried(FIGURE, repeated(FIGURE, walk(), 5), travel=(0, 0, 5 * SPEED)), 0, 4.35)
    events = tuple(Event("step", 0.25 + 0.5 * index) for index in range(8))
    clip, facts = proven(verb(replace(take, events=events)))
    assert (clip.events, facts.loop) == (events, False)
    # One event leaves a stride to be cut round it.
    clip, facts = proven(verb(replace(take, events=(Event("cough", 3.1),))))
    assert (len(clip.events), facts.loop, clip.duration) == (1, True, pytest.approx(1, abs=0.02))


@VERBS
def test_ends_that_met_still_meet(verb, scale):
    times = np.linspace(0, 1, 31)
    out = np.sin(np.pi * times**2)
    lunge = [move("hips", times, np.column_stack([0 * out, 0.9 + 0 * out, 0.03 * out]))]
    for side in "lr":
        for joint, angle in (("upperleg", -15), ("lowerleg", 30), ("foot", -15)):
            lunge.append(turn(f"{joint}.{side}", times, angle + 0 * times))
    result = verb(Clip("Stab", (*lunge, turn("spine", times, 25 * out))))
    clip, facts = proven(result)
    frames = skin(result, clip)
    assert ("planted the feet" in clip.edits, facts.loop) == (True, False)
    assert np.abs(frames[-1] - frames[0]).max() < 0.001


def test_stairs_are_not_the_controllers_walk():
    climb = replace(fixed(stairs()).clips[0], name="Walk_Up")
    level = replace(walk(), name="Walking_Forward_Loop")
    assert guess_clips(only(FIGURE, climb, level), "walk") == [level]


@pytest.mark.parametrize(("name", "loops"), [("Idle_Turn", False), ("Turn_Loop", True)])
def test_a_turn_loops_only_when_it_says_so(name, loops):
    assert npckit.check(only(FIGURE, replace(pivoting(), name=name))).clips[0].loop is loops


def test_a_turn_is_no_gesture():
    nod = Clip("Nod", (turn("head", [0, 0.5, 1], [0, 20, 0]),))
    character = only(FIGURE, idle(), nod, fixed(pivoting()).clips[0])
    assert guess_clips(character, GESTURE) == [nod]


def test_a_build_lists_its_edits_and_keeps_stairs_whole(tmp_path, capsys):
    npckit.save(only(FIGURE, idle(), rough_walk(), stairs()), tmp_path / "model.glb")
    (tmp_path / "hero.toml").write_text('[model]\nfile = "model.glb"')
    assert main(["build", str(tmp_path / "hero.toml"), "-o", str(tmp_path / "out")]) == 0
    rows = [line.split(maxsplit=2) for line in capsys.readouterr().out.splitlines()]
    assert ["hero", "Take", "planted the feet"] in rows
    built = npckit.load(tmp_path / "out/hero/hero.glb")
    assert np.ptp(track(built, built.clip("Take"), "hips")[0][:, 1]) == pytest.approx(
        0.24, abs=0.02
    )
