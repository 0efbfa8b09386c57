import json
from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.anatomy.infer import body_of
from npckit.anatomy.movement import Movement
from npckit.cli import main
from npckit.core import quat
from npckit.core.character import Character
from npckit.core.clip import Channel, Clip, Event
from npckit.core.sampling import bake, sample, sample_channel
from npckit.core.skeleton import Skeleton
from npckit.core.surface import Surface
from npckit.motion.finish.loops import trim_frozen
from npckit.motion.finish.repair import RepairOptions
from npckit.motion.keys import with_channels
from npckit.pipeline.fixing import finish
from support.figures import SPEED, biped, box, idle, move, rough_walk, turn, walk


def having(*clips):
    return replace(biped(), clips=clips)


def finished(character, name, **wishes):
    result = finish(character, {name: RepairOptions(**wishes)})
    assert [note.message for note in result.notes if note.id == "unmended"] == []
    assert npckit.check(result, clips=[name], strict=True).passed
    return result


def places(character, name, joint, times):
    skeleton = character.skeleton
    poses = sample(skeleton, character.clip(name), times)
    return skeleton.model_matrices(poses)[:, skeleton.index(joint), :3, 3]


def pendulum(channel, **stated):
    skeleton = Skeleton.create(["arm"], [-1], [0, 0, 0])
    clip = Clip("Swing", (channel,), kind="free", **stated)
    return Character(
        "pendulum", skeleton, (box("Arm", (-0.1, 0, -0.1), (0.1, 1, 0.1), 0),), (clip,)
    )


def degrees_at(character, time):
    (rotation,) = sample_channel(character.clips[0].channels[0], time)
    return np.degrees(quat.to_rotvec(rotation)[0])


def test_a_rough_walk_is_planted_and_given_a_speed():
    source = having(rough_walk())
    assert {g.id for g in npckit.check(source, strict=True).failures} >= {"sink", "slide"}
    clip = finished(source, "Walk").clip("Walk")
    assert (clip.origin, clip.kind, clip.loop, clip.duration) == ("edited", "walk", True, 1)
    assert clip.direction == pytest.approx((0, 1))
    assert 0.8 < clip.speed < 1.8


def test_a_clip_that_passes_is_left_as_it_is():
    source = biped()
    assert npckit.fix(source).clips == source.clips


def test_fixing_twice_changes_nothing_more(tmp_path):
    npckit.fix(having(rough_walk()), tmp_path / "once.glb")
    again = npckit.fix(tmp_path / "once.glb")
    assert again.clip("Walk").edits == npckit.load(tmp_path / "once.glb").clip("Walk").edits


def test_a1_a_lead_in_is_dropped_and_events_keep_their_frames():
    swing = turn("arm", np.arange(5, 26) / 24, 20 * np.sin(np.linspace(0, 2 * np.pi, 21)))
    (clip,) = npckit.fix(pendulum(swing, events=(Event("Top", 10 / 24),))).clips
    assert (clip.lead_in, clip.duration) == pytest.approx((0, 0.8333), abs=1e-4)
    assert clip.events[0].time == pytest.approx(5 / 24)


def test_m3_a_missing_closing_frame_is_added_once():
    source = pendulum(turn("arm", [0, 0.25, 0.5, 0.75], [0, 20, 0, -20]), loop=True)
    closed = finished(source, "Swing", period=1.0)
    assert closed.clips[0].duration == 1
    assert degrees_at(closed, 0.875) == pytest.approx(-10, abs=1e-3)
    assert finished(closed, "Swing", period=1.0).clips == closed.clips


@pytest.mark.parametrize("first", [0, 1])
def test_a_missing_frame_is_noticed_at_either_end(first):
    times = (np.arange(12) + first) / 12
    source = pendulum(turn("arm", times, 20 * np.sin(2 * np.pi * times)), loop=True)
    closed = finished(source, "Swing")
    assert (closed.clips[0].duration, degrees_at(closed, 0.25)) == pytest.approx((1, 20), abs=0.02)


def test_a_seam_is_closed_in_position_and_velocity_and_the_middle_stays():
    times = np.linspace(0, 2, 61)
    source = pendulum(turn("arm", times, 20 * np.sin(np.pi * times / 2) + 2 * times), loop=True)
    closed = finished(source, "Swing")
    leaving = (degrees_at(closed, 0.005) - degrees_at(closed, 0)) / 0.005
    arriving = (degrees_at(closed, 2) - degrees_at(closed, 1.995)) / 0.005
    assert abs(leaving - arriving) < 20  # it was 63 degrees a second
    assert degrees_at(closed, 1) == pytest.approx(degrees_at(source, 1), abs=0.02)


def hips_only(clip):
    whole = biped()
    skeleton, numbers = whole.skeleton.only(np.arange(len(whole.skeleton)) > 0)
    return Character(
        "rootless", skeleton, tuple(m.renumbered(numbers) for m in whole.meshes), (clip,)
    )


@pytest.mark.parametrize("degrees", [0, 90])
def test_m2_a_new_root_takes_travel_and_heading_and_the_hips_keep_their_sway(degrees):
    times = np.linspace(0, 1, 61)
    bob, sway = 0.015 * np.sin(4 * np.pi * times), 0.01 * np.sin(2 * np.pi * times)
    path = move("hips", times, np.column_stack([sway, 0.95 + bob, 1.2 * times]))
    source = hips_only(
        Clip("Go", (path, turn("hips", times, degrees * times, (0, 1, 0))), kind="free")
    )
    result = npckit.fix(source, root="motion")

    assert result.skeleton.names[:2] == ("root", "hips")
    poses = sample(result.skeleton, result.clip("Go"), times)
    assert poses.translations[-1, 0] == pytest.approx([0, 0, 1.2], abs=1e-3)
    assert np.abs(poses.translations[:, 0, :2]).max() < 1e-3
    assert np.degrees(quat.yaw(poses.rotations[-1])[:2]) == pytest.approx([degrees, 0], abs=0.05)
    assert np.ptp(poses.translations[:, 1, 1]) == pytest.approx(0.03, abs=1e-3)
    assert np.linalg.norm(poses.translations[:, 1, ::2], axis=1).max() == pytest.approx(
        0.01, abs=1e-3
    )
    before, after = (Surface.of(c).vertices(c.clip("Go"), times) for c in (source, result))
    assert np.abs(after - before).max() < 5e-4


def test_a_walk_whose_hips_travel_can_be_put_in_place_with_its_speed():
    travelling = with_channels(walk(), [move("hips", [0, 1], [(0, 0.86, 0), (0, 0.86, SPEED)])])
    result = finished(having(travelling), "Walk", root="in_place")
    assert result.clip("Walk").speed == pytest.approx(SPEED, rel=1e-3)
    assert np.ptp(places(result, "Walk", "hips", [0, 0.3, 1]), axis=0).max() < 1e-3


def test_a_walk_in_place_can_be_given_root_motion():
    result = finished(having(rough_walk()), "Walk", root="motion")
    speed = result.clip("Walk").speed
    assert places(result, "Walk", "root", [0, 0.5, 1]) == pytest.approx(
        np.outer([0, 0.5, 1], [0, 0, speed]), abs=1e-3
    )


def test_the_best_cycle_of_a_long_take_is_found_whichever_way_it_heads():
    skeleton, times = biped().skeleton, np.linspace(0, 4.4, 265)
    take = Clip("take_07", bake(skeleton, times, sample(skeleton, rough_walk(), times % 1)))
    heading = np.radians(40)
    hips = sample_channel(rough_walk().channels[0], times % 1)
    hips += np.outer(1.2 * times, [np.sin(heading), 0, np.cos(heading)]) + np.array([2, 0, -1])
    take = with_channels(take, [move("hips", times, hips), turn("hips", [0], [40], (0, 1, 0))])
    result = finished(having(take), "take_07")
    clip = result.clip("take_07")
    assert (clip.kind, clip.loop) == ("walk", True)
    assert clip.duration == pytest.approx(1, abs=0.02)
    assert clip.direction == pytest.approx((0, 1), abs=0.01)
    assert np.abs(places(result, "take_07", "hips", clip.even_times())[:, ::2]).max() < 0.06


def test_a_loop_of_several_strides_keeps_them_all():
    skeleton, times = biped().skeleton, np.linspace(0, 3, 91)
    long = Clip("Walk", bake(skeleton, times, sample(skeleton, rough_walk(), times % 1)))
    assert finished(having(long), "Walk").clip("Walk").duration == 3


def test_a_run_keeps_its_flight():
    times = np.linspace(0, 1, 31)
    bounce = move("hips", times, np.outer(0.87 + 0.2 * np.sin(2 * np.pi * times) ** 2, [0, 1, 0]))
    run = replace(with_channels(rough_walk(), [bounce]), name="Run")
    (facts,) = npckit.check(finished(having(run), "Run")).clips
    assert facts.lowest.max() > 0.1


def test_an_idle_keeps_its_feet_still_while_its_body_sways():
    times = np.linspace(0, 2, 41)
    sway = np.column_stack([0.02 * np.sin(np.pi * times), 0.91 + 0 * times, 0 * times])
    result = finished(having(with_channels(idle(), [move("hips", times, sway)])), "Idle")
    assert np.ptp(places(result, "Idle", "foot.l", times), axis=0).max() < 0.002
    assert np.ptp(places(result, "Idle", "hips", times)[:, 0]) > 0.015


def test_a_foot_that_is_dragged_to_a_new_place_takes_a_step():
    drag = turn("upperleg.l", [0, 0.3, 0.6, 1], [0, 0, -12, -12])
    flat = turn("foot.l", [0, 0.3, 0.6, 1], [0, 0, 12, 12])
    crouch = move("hips", [0, 1], [(0, 0.905, 0)] * 2)
    result = finished(having(Clip("Lunge", (drag, flat, crouch), kind="action")), "Lunge")
    foot = places(result, "Lunge", "foot.l", [0, 0.45, 1])
    assert foot[2, 2] - foot[0, 2] > 0.12
    assert foot[1, 1] > foot[0, 1] + 0.008


def test_duration_stride_and_lift_are_met_on_the_sole():
    result = finished(having(rough_walk()), "Walk", duration=1.4, stride=0.4, lift=0.1)
    clip, surface = result.clip("Walk"), Surface.of(result)
    foot = surface.subset(np.flatnonzero(surface.owners == result.skeleton.index("foot.l")))
    frames = foot.vertices(clip, clip.even_times())
    assert clip.duration == pytest.approx(1.4)
    assert np.ptp(frames[..., 2].mean(axis=1)) == pytest.approx(0.4, rel=0.1)
    assert frames[..., 1].min(axis=1).max() == pytest.approx(0.1, rel=0.1)


def test_a_stated_speed_is_what_the_feet_keep_pace_with():
    assert finished(biped(), "Walk", speed=0.7).clip("Walk").speed == pytest.approx(0.7)


def test_only_a_gait_has_a_stride():
    with pytest.raises(npckit.NpckitError, match='"Idle" is no looping walk'):
        finish(biped(), {"Idle": RepairOptions(stride=0.3)})


def bow(*more):
    return Clip("Bow", (turn("spine", [0, 0.5, 1], [10, 40, 20]), *more), kind="action")


def test_a_weight_scales_the_motion_about_the_standing_pose():
    result = finished(having(idle(), bow()), "Bow", source_weight=0.5)
    spine = sample(result.skeleton, result.clip("Bow"), 0.5).rotations[0, 2]
    assert np.degrees(quat.angle(spine)) == pytest.approx(20, abs=0.05)


def test_an_action_can_start_and_end_in_idles_pose_with_its_feet_planted():
    sunk = move("hips", [0, 0.5, 1], [(0, 0.92, 0), (0, 0.88, 0), (0, 0.9, 0.01)])
    result = finished(having(idle(), bow(sunk)), "Bow", idle_ends=True)
    surface = Surface.of(result)
    ends = surface.vertices(result.clip("Bow"), [0, 1])
    assert np.abs(ends - surface.vertices(result.clip("Idle"), 0)).max() < 1e-3


def test_calibration_stands_up_a_clip_that_came_out_lying_down():
    lying = bow(turn("hips", [0, 1], [-90, -90]), move("hips", [0, 1], [(0, 0.1, 0)] * 2))
    result = finished(having(lying), "Bow", calibrate=True)
    surface = Surface.of(result)
    assert np.abs(surface.vertices(result.clip("Bow"), 0) - surface.rest).max() < 1e-3
    spine = sample(result.skeleton, result.clip("Bow"), 0.5).rotations[0, 2]
    assert np.degrees(quat.angle(spine)) == pytest.approx(30, abs=0.05)


def test_keys_are_reduced_within_a_bound_on_the_vertices():
    times = np.linspace(0.1, 2.1, 401)
    source = pendulum(turn("arm", times, 20 * np.sin(np.pi * (times - 0.1))), loop=True)
    (clip,) = npckit.fix(source).clips
    surface = Surface.of(source)
    moved = surface.vertices(clip, times - 0.1) - surface.vertices(source.clips[0], times)
    assert len(clip.channels[0].times) < 200
    assert np.linalg.norm(moved, axis=-1).max() <= 0.0003


def test_a_spline_survives_the_repair():
    rough = rough_walk(9)
    smooth = tuple(
        Channel(
            c.target, c.path, c.times, c.values, "CUBICSPLINE", np.zeros((9, 2, c.values.shape[1]))
        )
        for c in rough.channels
    )
    finished(having(replace(rough, channels=smooth)), "Walk")


def hopeless():
    """A clip that is stated to be an idle, in which the body leaps a metre."""
    leap = move("hips", [0, 0.5, 1], [(0, 0.92, 0), (0, 1.9, 0), (0, 0.92, 0)])
    return Clip("Idle", (leap,), kind="idle")


def test_a_clip_that_cannot_be_mended_stays_as_it_was_and_is_named(tmp_path, capsys):
    npckit.save(having(hopeless(), rough_walk()), tmp_path / "in.glb")
    assert main(["fix", str(tmp_path / "in.glb"), "-o", str(tmp_path / "out.glb")]) == 1
    printed = capsys.readouterr()
    assert '"Idle" could not be mended' in printed.err
    assert "the best try had" in printed.err
    assert "before" in printed.out
    written = npckit.load(tmp_path / "out.glb")
    assert [clip.origin for clip in written.clips] == ["authored", "edited"]
    assert places(written, "Idle", "hips", 0.5)[0, 1] == pytest.approx(1.9)


def test_the_command_repairs_and_renames_only_the_clip_asked_for(tmp_path, capsys):
    source, output = str(tmp_path / "in.glb"), str(tmp_path / "out.glb")
    npckit.save(having(hopeless(), replace(rough_walk(), name="Armature|Walk")), source)
    assert main(["fix", source, "-o", output, "--clip", "Stroll=Walk", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [(clip["name"], clip["origin"]) for clip in found["clips"]] == [("Stroll", "edited")]
    assert "warn" in {gate["status"] for gate in found["before"]}
    assert [clip.name for clip in npckit.load(output).clips] == ["Idle", "Stroll"]
    assert main(["fix", source, "-o", source]) == 2


def test_m3_a_missing_closing_frame_is_found_among_few_keys():
    swing = turn("arm", [0, 0.25, 0.5, 0.75], [0, 20, 0, -20])
    fixed = npckit.fix(pendulum(swing, loop=True))
    assert fixed.clips[0].duration == pytest.approx(1)
    assert degrees_at(fixed, 0.875) == pytest.approx(-10)


@pytest.mark.parametrize("root", [None, "motion"])
def test_a_legless_walk_keeps_the_speed_of_its_travel(root):
    blob = pendulum(move("arm", [0, 0.5, 1], [(0, 0, 0), (0, 0.03, 0.6), (0, 0, 1.2)]))
    fixed = npckit.fix(replace(blob, clips=(replace(blob.clips[0], kind="walk"),)), root=root)
    assert npckit.check(fixed).clips[0].speed == pytest.approx(1.2, abs=0.01)


def test_the_holds_of_a_stepped_walk_are_no_pause():
    times = np.linspace(0, 1, 13)
    steps = (
        Channel(c.target, c.path, times, sample_channel(c, times), "STEP") for c in walk().channels
    )
    stepped = replace(walk(), channels=tuple(steps))
    assert trim_frozen(Movement.of(body_of(biped()), stepped)) is stepped


def test_a_held_prop_in_the_ground_is_named():
    body = biped()
    staff = box("Staff", (0.5, -0.3, 0), (0.52, 1, 0.02)).carried_by(body.skeleton.index("hand.l"))
    gates = npckit.check(replace(body, meshes=(*body.meshes, staff)), clips=["Idle"]).gates
    assert '"Staff"' in next(gate.message for gate in gates if gate.id == "sink")


def test_a_walk_of_one_pose_is_told_so():
    (gate, *_) = npckit.check(having(Clip("Walk", (turn("spine", [0], [5]),)))).failures
    assert "one held pose" in gate.message


def test_travel_that_is_on_the_root_already_is_left_there():
    once = npckit.fix(having(rough_walk()), root="motion")
    assert npckit.fix(once, root="motion").clips == once.clips


def test_the_kind_that_a_repair_guessed_is_reported():
    (note,) = npckit.fix(having(rough_walk())).notes
    assert (note.level, "Walk (walk, loops)" in note.message) == ("guess", True)
    assert npckit.fix(having(replace(rough_walk(), kind="walk", loop=True))).notes == ()


def test_a_period_shorter_than_the_clip_is_refused():
    with pytest.raises(npckit.NpckitError, match="over its period"):
        finished(having(walk()), "Walk", period=0.5)


def test_a_stride_is_recorded_and_one_out_of_reach_is_blamed():
    edits = finished(having(walk()), "Walk", stride=0.3).clips[0].edits
    assert "set the stride to 0.3 m" in edits
    (note,) = finish(having(walk()), {"Walk": RepairOptions(stride=9)}).notes
    assert "`stride`" in note.message


def test_a_held_last_frame_gives_way_to_the_closing_frame():
    source = rough_walk(keys=13)
    held = (replace(c, values=np.vstack([c.values[:-1], c.values[-2]])) for c in source.channels)
    clip = finished(having(replace(source, channels=tuple(held))), "Walk").clip("Walk")
    assert clip.duration == pytest.approx(1)
    assert not any("seam" in edit for edit in clip.edits)


def test_a_root_that_is_misspelt_is_refused():
    with pytest.raises(npckit.NpckitError, match='did you mean "in_place"'):
        npckit.fix(biped(), root="inplace")


def test_a_repair_that_failed_is_not_advised_again(tmp_path, capsys):
    npckit.save(having(hopeless()), tmp_path / "a.glb")
    assert main(["fix", str(tmp_path / "a.glb"), "-o", str(tmp_path / "b.glb")]) == 1
    said = capsys.readouterr()
    assert "warn Idle, float" in said.out and "npckit fix" not in said.out
    assert "`finish = false`" in said.err
