"""The rig is made once, goes with its character, and is saved in the GLB."""

import json
import logging
import struct
from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.anatomy.infer import body_of, infer_rig, rig_of
from npckit.anatomy.summary import rig_summary
from npckit.core import quat
from npckit.core.transform import transform
from npckit.formats import load as read
from npckit.motion.finish.root import with_root
from support import figures, respelling
from support.rigs import beast, human


@pytest.fixture
def inferences(caplog):
    """Gives the names of the characters whose rigs have been inferred."""
    caplog.set_level(logging.DEBUG, "npckit")
    return lambda: [r.args[0] for r in caplog.records if r.msg.startswith("inferring the rig")]


def rigged(character):
    rig_of(character)
    return character


def rewritten(path, edit):
    """Change the JSON of a GLB in place, as another tool would."""
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    root = json.loads(data[20 : 20 + length])
    edit(root)
    text = json.dumps(root).encode()
    text += b" " * (-len(text) % 4)
    rest = data[20 + length :]
    path.write_bytes(
        struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(rest), len(text), b"JSON")
        + text
        + rest
    )


@pytest.mark.parametrize(
    "make", [lambda: human(detached=True), lambda: beast(pairs=3), figures.biped]
)
def test_a_saved_rig_comes_back_whole_and_is_not_inferred_again(tmp_path, inferences, make):
    character = rigged(respelling.other_default_pose(make()))
    before = len(inferences())
    npckit.save(character, tmp_path / "a.glb")
    again = npckit.load(tmp_path / "a.glb")
    assert len(inferences()) == before
    assert rig_summary(again.rig) == rig_summary(character.rig)
    np.testing.assert_allclose(body_of(again).places, body_of(character).places, atol=1e-5)


def test_a_file_with_no_rig_gets_one_on_first_use(tmp_path):
    npckit.save(figures.biped(), tmp_path / "a.glb")
    assert read(tmp_path / "a.glb").rig is None
    assert len(npckit.load(tmp_path / "a.glb").rig.legs) == 2
    npckit.fix(tmp_path / "a.glb", tmp_path / "b.glb")
    assert len(read(tmp_path / "b.glb").rig.legs) == 2


def test_what_the_clips_showed_outlives_them(corpus, tmp_path):
    mech = npckit.load(corpus / "unusual/George.glb")
    npckit.save(replace(mech, clips=()), tmp_path / "a.glb")
    assert npckit.inspect(tmp_path / "a.glb")["rig"]["evidence"]["front"]["basis"] == "clips"


@pytest.mark.parametrize(
    "edit",
    [
        lambda node: node.update(name="renamed"),
        lambda node: node.update(rotation=[0, 0.1, 0, 0.995]),
        lambda node: node.update(translation=[0, -0.3, 0]),
    ],
)
def test_a_skeleton_that_another_tool_edited_is_read_anew(tmp_path, edit):
    npckit.save(rigged(human()), path := tmp_path / "a.glb")
    rewritten(path, lambda root: edit(next(n for n in root["nodes"] if n["name"] == "shin.L")))
    assert read(path).rig is None
    assert len(npckit.load(path).rig.legs) == 2


@pytest.mark.parametrize(
    "edit",
    [
        lambda rig: rig.pop("chains"),
        lambda rig: rig.update(up=[0, 0, 1]),
        lambda rig: rig.update(plan="mech"),
        lambda rig: rig.update(pelvis=None),
        lambda rig: rig["chains"].pop(),
        lambda rig: rig.update(neutral={"hips": [1, 2]}),
        lambda rig: rig["chains"][-1].update(kind="claw"),
        lambda rig: rig["chains"][-1].update(joints=["nothing"]),
        lambda rig: rig["chains"][-1].update(elbow="hips"),
        lambda rig: rig["helpers"].append({"joint": "hips", "kind": "detached", "driver": "head"}),
    ],
)
def test_a_damaged_rig_is_inferred_anew_and_loses_nothing(tmp_path, edit):
    character = rigged(human())
    npckit.save(character, path := tmp_path / "a.glb")
    rewritten(path, lambda root: edit(root["extras"]["npckit"]["rig"]))
    again = npckit.load(path)
    assert "rig" in [note.id for note in again.notes]
    assert rig_summary(again.rig) == rig_summary(character.rig)


def test_it_follows_a_turn_a_scale_and_a_new_root():
    character = rigged(respelling.other_default_pose(beast()))
    moved = transform(character, scale=2, rotation=quat.from_yaw(np.pi / 2), translation=(1, 0, 0))
    moved = with_root(moved, body_of(moved))
    assert moved.skeleton.names[moved.rig.root] == "root"
    fresh = replace(moved, rig=infer_rig(moved))
    assert rig_summary(moved.rig) == rig_summary(fresh.rig)
    np.testing.assert_allclose(body_of(moved).places, body_of(fresh).places, atol=1e-6)


def test_it_goes_when_it_no_longer_fits():
    character = rigged(human())
    skeleton = character.skeleton
    longer = replace(
        skeleton, rest=replace(skeleton.rest, translations=skeleton.rest.translations * 1.1)
    )
    assert replace(character, clips=(), name="other").rig is character.rig
    assert replace(character, front="+Z").rig is character.rig
    for change in ({"roles": {"head": "spine1"}}, {"front": "-Z"}, {"skeleton": longer}):
        assert replace(character, **change).rig is None
    assert replace(rigged(human(skinned=False)), meshes=character.meshes).rig is None
    assert transform(character, rotation=quat.from_rotvec(np.array([np.pi / 2, 0, 0]))).rig is None


@pytest.mark.parametrize("static", [False, True])
def test_a_build_infers_it_once_and_shows_it(tmp_path, inferences, corpus, static):
    model, keys = figures.biped(), 'roles = { head = "%s" }\n'
    keys %= model.skeleton.names[model.skeleton.index("hips") + 1]
    if static:
        model, keys = read(corpus / "static/mesh2motion/model-fox.glb"), "[rig]\n[generate]\n"
    npckit.save(model, tmp_path / "model.glb")
    recipe = tmp_path / "hero.toml"
    recipe.write_text(f'[model]\nfile = "model.glb"\nheight = 1.5\nfacing = "-Z"\n{keys}')
    (outcome,) = npckit.build(recipe, tmp_path / "out", jobs=1).outcomes
    assert outcome.status == "built", outcome.error
    # A fitted skeleton comes with its rig.
    assert len(inferences()) == (not static)
    (built,) = outcome.folder.glob("*.glb")
    found = read(built).rig
    assert found.front == pytest.approx((0, 0, -1))
    assert found.of_kind("head")[0].evidence.basis == ("shape" if static else "stated")
    assert "<th>left leg" in (outcome.folder / "report.html").read_text(encoding="utf-8")
