import json
from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.cli import main
from npckit.core.transform import transform
from support import rigs
from support.figures import biped, box, idle, move, rough_walk, turn, walk


def saved(folder, name, *clips, character=None):
    path = folder / f"{name}.glb"
    npckit.save(replace(character or biped(), clips=clips), path)
    return path


def names(character):
    return [clip.name for clip in character.clips]


def test_clips_of_the_same_rig_are_copied_key_for_key(tmp_path):
    moves = saved(tmp_path, "moves", rough_walk())
    (clip,) = npckit.merge(replace(biped(), clips=()), moves, fix=False).clips
    (take,) = npckit.load(moves).clips
    assert clip.origin == "authored"
    assert all(
        np.array_equal(a.values, b.values)
        for a, b in zip(clip.channels, take.channels, strict=True)
    )


def test_only_the_new_clips_are_repaired(tmp_path):
    model = replace(biped(), clips=(rough_walk(),))
    merged = npckit.merge(model, saved(tmp_path, "moves", rough_walk()), clips=["Stroll=Walk"])
    assert [(clip.name, clip.origin) for clip in merged.clips] == [
        ("Walk", "authored"),
        ("Stroll", "edited"),
    ]


@pytest.mark.parametrize("take", ["mixamo.com", "Take 001", "Armature|mixamo.com|Layer0", "Idle"])
def test_a8_a_generic_or_clashing_take_is_named_after_its_file(tmp_path, take):
    files = [saved(tmp_path, name, replace(idle(), name=take)) for name in ("Rest", "Wait")]
    assert names(npckit.merge(biped(), *files, fix=False)) == ["Idle", "Walk", "Rest", "Wait"]
    assert names(npckit.merge(biped(), *files, clips=["Wait"], fix=False))[2:] == ["Wait"]


def test_a_stated_name_replaces_the_models_clip_and_says_so(tmp_path):
    merged = npckit.merge(
        biped(), saved(tmp_path, "m", rough_walk()), clips=["Idle=Walk"], fix=False
    )
    assert (names(merged), merged.clip("Idle").duration) == (["Idle", "Walk"], 1)
    assert "replaced" in {note.id for note in merged.notes}


def test_a_missing_clip_is_an_error_with_the_nearest_name(tmp_path):
    with pytest.raises(npckit.NpckitError, match='did you mean "Walk"'):
        npckit.merge(biped(), saved(tmp_path, "moves", walk()), clips=["Wlak"])


def test_m6_feet_stay_planted_on_much_shorter_legs(tmp_path):
    short = rigs.human(thigh=0.3, shin=0.15, sole=0.03, thickness=0.02)
    source = saved(tmp_path, "moves", walk())
    rough = npckit.merge(short, source, fix=False)
    assert rough.clip("Walk").origin == "retargeted"
    assert "bone_map" in {note.id for note in rough.notes}
    result = npckit.check(npckit.merge(short, source), strict=True)
    assert result.passed
    assert result.gate("slide", "Walk").value < 0.003
    assert result.clips[0].speed == pytest.approx(0.8 * 0.45 / 0.84, rel=0.1)


def test_the_height_holds_after_the_idle_is_planted(tmp_path):
    sunk = transform(biped(), translation=(0, -0.03, 0))
    source = saved(tmp_path, "moves", *sunk.clips, character=sunk)
    merged = npckit.merge(replace(biped(), clips=()), source, height=1.2)
    result = npckit.check(merged, strict=True)
    assert (result.passed, result.height) == (True, pytest.approx(1.2, abs=1e-3))


def test_the_command_takes_the_sources_units_and_reports_the_new_clips(tmp_path, capsys):
    large = transform(biped(), scale=100)
    arguments = [saved(tmp_path, "model"), saved(tmp_path, "cm", *large.clips, character=large)]
    arguments += ["-o", tmp_path / "out.glb", "--units", "cm", "--clip", "Walk", "--json"]
    assert main(["merge", *map(str, arguments)]) == 0
    (clip,) = json.loads(capsys.readouterr().out)["clips"]
    assert (clip["name"], clip["origin"]) == ("Walk", "authored")


def test_bodies_that_cannot_be_matched_are_refused_and_nothing_is_written(tmp_path, capsys):
    model, output = saved(tmp_path, "beast", character=rigs.beast()), tmp_path / "out.glb"
    assert (
        main(["merge", str(model), str(saved(tmp_path, "moves", walk())), "-o", str(output)]) == 2
    )
    assert "legs" in capsys.readouterr().err
    assert not output.exists()


def stub(*joints):
    """A body with no legs, which cannot be retargeted, and a clip that turns its last joint."""
    skeleton = npckit.Skeleton.create(joints, range(-1, len(joints) - 1), [(0, 1, 0)] * len(joints))
    clip = npckit.Clip("Bow", (turn(joints[-1], [0, 1], [0, 40]),))
    return npckit.Character("stub", skeleton, (box("Body", (0, 0, 0), (1, 2, 1), 1),), (clip,))


@pytest.mark.parametrize("prefix", ["mixamorig1:", "mixamorig", "mixamorig_", ""])
def test_m4_a_rig_that_differs_only_in_its_prefix_is_copied_key_for_key(prefix):
    model = replace(stub("mixamorig:Hips", "mixamorig:Spine"), clips=())
    merged = npckit.merge(model, stub(f"{prefix}Hips", f"{prefix}Spine"), fix=False)
    (channel,) = merged.clips[0].channels
    assert (channel.target, merged.clips[0].origin) == ("mixamorig:Spine", "authored")
    assert "bone_map" in [note.id for note in merged.notes]


def test_m4_two_joints_that_differ_only_in_their_prefix_are_not_chosen_between():
    with pytest.raises(npckit.NpckitError):
        npckit.merge(stub("Hips", "Spine"), stub("a:Hips", "a:Spine", "b:Hips", "b:Spine"))


def test_what_is_guessed_of_a_capture_is_reported():
    ends = [0, 1]
    far = (move("root", ends, [(5, 0, 0), (6, 0, 0)]), turn("root", ends, [90, 90], (0, 1, 0)))
    capture = transform(replace(biped(), meshes=(), clips=(npckit.Clip("Go", far),)), scale=2)
    merged = npckit.merge(biped(), capture, fix=False)
    (note,) = [note for note in merged.notes if note.id == "capture"]
    assert "turned by 90 degrees" in note.message
    assert "to the origin" in note.message
    assert [edit.split()[0] for edit in merged.clip("Go").edits[1:]] == ["turned", "moved"]


def test_a_turn_that_is_keyed_on_a_hidden_joint_is_not_shown_and_lost_scale_is_reported():
    times = [0, 1 / 12, 1]
    grow = npckit.Channel("root", "scale", times, [(0, 0, 0), (1, 1, 1), (1, 1, 1)])
    spawn = npckit.Clip("Spawn", (grow, turn("spine", times, [179, 0, 10])))
    merged = npckit.merge(biped(), transform(replace(biped(), clips=(spawn,)), scale=2), fix=False)
    for channel in merged.clip("Spawn").channels:
        assert np.ptp(channel.values, axis=0).max() < 0.1
    assert any("scale keys" in note.message for note in merged.notes)


def test_a_wrong_output_or_a_model_with_no_mesh_is_refused_before_any_work(tmp_path):
    with pytest.raises(npckit.NpckitError, match="as GLB"):
        npckit.merge(tmp_path / "unread.glb", biped(), output=tmp_path / "out.fbx")
    with pytest.raises(npckit.NpckitError, match="give the model first"):
        npckit.merge(replace(biped(), meshes=()), biped())


def test_a_lead_in_is_still_known_for_one_after_retargeting():
    source = rough_walk()
    late = tuple(replace(channel, times=channel.times + 1 / 30) for channel in source.channels)
    moves = replace(biped(), clips=(replace(source, channels=late),))
    (clip,) = npckit.merge(transform(replace(biped(), clips=()), scale=0.8), moves).clips
    assert "retargeted from biped" in clip.edits
    assert clip.duration == pytest.approx(1, abs=1e-4)


def test_a_list_of_files_is_told_how_to_be_given():
    with pytest.raises(npckit.NpckitError, match=r"merge\(model, \*files\)"):
        npckit.merge(biped(), ["a.glb", "b.glb"])
