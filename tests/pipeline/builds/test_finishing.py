from dataclasses import replace

import pytest

import npckit
from npckit.core import quat
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.transform import transform
from support import rigs
from support.figures import biped, box, idle, move, rough_walk, turn
from support.workshop import manifest_of


def built(folder, recipe, *clips, character=None):
    npckit.save(character or replace(biped(), clips=clips), folder / "model.glb")
    (folder / "one.toml").write_text(f'model.file = "model.glb"\n{recipe}', encoding="utf-8")
    (outcome,) = npckit.build(folder / "one.toml", folder / "out").outcomes
    return outcome


def clips_of(outcome):
    return {clip["name"]: clip for clip in manifest_of(outcome.folder)["clips"]}


def test_clips_are_finished_by_default_and_the_manifest_says_how(tmp_path):
    outcome = built(tmp_path, "model.height = 1.5", idle(), rough_walk())
    clips = clips_of(outcome)
    assert outcome.status == "built"
    assert (clips["Idle"]["origin"], clips["Walk"]["origin"]) == ("authored", "edited")
    assert "planted the feet" in clips["Walk"]["edits"]
    assert npckit.check(outcome.folder / "one.glb", strict=True).passed


def test_edits_hold_at_the_built_size(tmp_path):
    recipe = "model.height = 0.9\n[clips.Walk]\nduration = 0.8\nspeed = 0.7"
    walk = clips_of(built(tmp_path, recipe, rough_walk()))["Walk"]
    assert (walk["duration"], walk["speed"]) == pytest.approx((0.8, 0.7))


def test_an_edit_of_a_clip_that_is_not_finished_is_an_error(tmp_path):
    outcome = built(tmp_path, "finish = false\n[clips.Walk]\nlift = 0.1", rough_walk())
    assert "`lift` edits the clip, but `finish` is off" in str(outcome.error)


def test_a_clip_that_cannot_be_mended_fails_the_build(tmp_path):
    leap = Clip("Idle", (move("hips", [0, 0.5, 1], [(0, 0.92, 0), (0, 1.9, 0), (0, 0.92, 0)]),))
    outcome = built(tmp_path, '[clips.Idle]\nkind = "idle"', leap)
    assert outcome.status == "failed"
    assert ("finish", "Idle") in {(g.id, g.clip) for g in outcome.gates if g.status == "fail"}


def test_a_clip_for_another_rig_is_retargeted_and_the_bone_map_recorded(tmp_path):
    npckit.save(biped(), tmp_path / "moves.glb")
    outcome = built(tmp_path, 'clips.Walk.file = "moves.glb"', character=rigs.human(thigh=0.3))
    assert outcome.status == "built"
    assert clips_of(outcome)["Walk"]["edits"][0] == "retargeted from moves"
    assert "bone_map" in {note["id"] for note in manifest_of(outcome.folder)["notes"]}


def test_files_on_the_models_rig_are_read_in_the_models_units_and_axes(tmp_path):
    odd = transform(biped(), scale=100, rotation=quat.from_rotvec([1.5707963268, 0, 0]))
    npckit.save(odd, tmp_path / "moves.glb")
    recipe = 'model.units = "cm"\nmodel.up = "+Z"\nclips.Walk.file = "moves.glb"'
    outcome = built(tmp_path, recipe, character=replace(odd, clips=()))
    assert clips_of(outcome)["Walk"]["origin"] == "authored"
    assert manifest_of(outcome.folder)["height"] == pytest.approx(1.8, abs=1e-3)


def test_a_recipe_corrects_the_anatomy(tmp_path):
    outcome = built(tmp_path, 'model.roles = { head = "spine" }', idle())
    assert manifest_of(outcome.folder)["anatomy"]["head"] == "spine"
    wrong = built(tmp_path, 'model.roles = { haed = "spine" }', idle())
    assert 'did you mean "head"' in str(wrong.error)


def test_a_prop_that_dips_into_the_ground_is_lifted_clear(tmp_path):
    staff = Character("staff", meshes=(box("Staff", (-0.02, -1.36, -0.02), (0.02, 0, 0.02)),))
    npckit.save(staff, tmp_path / "staff.glb")
    dip = Clip("Point", (turn("upperarm.l", [0, 0.5, 1], [0, -25, 0], (0, 0, 1)),), kind="action")
    recipe = """props.staff = { file = "staff.glb", joint = "hand.l", position = [0, 0, 0] }
    check.strict = true"""
    assert built(tmp_path, f"finish = false\n{recipe}", dip).status == "failed"
    assert built(tmp_path, recipe, dip).status == "built"
