"""Faults that users of other tools report, each with a known answer."""

from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core import quat
from npckit.core.sampling import sample
from npckit.core.surface import Surface
from npckit.formats import gltf
from npckit.formats.registry import as_written
from npckit.motion.copy import copy_clip
from npckit.rigging.parts import combine
from npckit.rigging.stand import stand
from support import plain
from support.figures import CORNERS, FACES
from support.gltf_files import TRIANGLE, Gltf, about, arm, json_of, shifted, stored
from support.references import mismatch, three_plays

TIMES = np.linspace(0, 1, 9)


@pytest.fixture
def read(tmp_path):
    return lambda file, name="in.gltf": npckit.load(file.save(tmp_path / name))


def keyed(glb, clip):
    """The stored values of each (node name, path) of a clip."""
    root = json_of(glb)
    animation = next(each for each in root["animations"] if each["name"] == clip)
    return {
        (root["nodes"][channel["target"]["node"]]["name"], channel["target"]["path"]): stored(
            glb, animation["samplers"][channel["sampler"]]["output"]
        )
        for channel in animation["channels"]
    }


def test_a_pause_before_the_first_key_is_reported_and_kept(read, tmp_path):
    file = arm()
    turns = [about("z", degrees) for degrees in (0, 30, 0)]
    file.clip("Late", (2, "rotation", np.array([5, 15, 25]) / 24, turns))
    (note,) = [note for note in read(file).notes if note.id == "lead_in"]
    assert "Late" in note.message
    assert note.value == pytest.approx(5 / 24)
    npckit.convert(tmp_path / "in.gltf", tmp_path / "out.glb")
    late = npckit.load(tmp_path / "out.glb").clip("Late")
    assert (late.lead_in, late.duration) == pytest.approx((5 / 24, 25 / 24))


def test_one_clip_does_not_leak_into_the_next_but_a_layer_stays_sparse(read):
    file = arm()
    jaw = file.node("jaw", 1, rotation=about("x", 5))
    file.clip("Talk", (jaw, "rotation", [0, 1], [about("x", 5), about("x", 30)]))
    character = read(file)
    layer = replace(character.clip("Wave"), name="Layer", layer=True)
    glb = gltf.encode(replace(character, clips=(*character.clips, layer)))
    assert keyed(glb, "Wave").keys() == keyed(glb, "Talk").keys()
    assert keyed(glb, "Wave")["jaw", "rotation"] == pytest.approx(np.array([about("x", 5)] * 2))
    assert list(keyed(glb, "Layer")) == [("arm", "rotation")]


def test_skins_with_different_joint_orders_share_one_skeleton(read):
    file = arm()
    shirt = file.skin([2, 0], [shifted(-0.2, -1.3, 0), shifted(0, -1, 0)])
    file.node("shirt", mesh=file.mesh(joints=[0]), skin=shirt)
    character = as_written(read(file))
    assert character.skeleton.names == ("hips", "spine", "arm")
    assert len(json_of(gltf.encode(character))["skins"]) == 1
    body, shirt = np.split(plain.vertices(character, character.clips[0], TIMES), 2, axis=1)
    assert np.array_equal(body, shirt)
    assert np.ptp(body, axis=0).max() > 0.5


def test_a_part_weighted_to_an_unknown_joint_names_it(read):
    part = arm()
    part.root["nodes"][2]["name"] = "tentacle"
    with pytest.raises(npckit.NpckitError, match=r'part\.gltf: .*"tentacle"'):
        combine(read(arm()), read(part, "part.gltf"))


@pytest.mark.parametrize("files", [1, 2])
def test_a_head_modelled_at_the_origin_sits_on_the_neck_and_follows_it(read, files):
    def necked():
        file = Gltf()
        file.node("neck", file.node("hips", translation=[0, 1, 0]), translation=[0, 0.5, 0])
        return file

    body = necked()
    skin = body.skin([0, 1], [shifted(0, -1, 0), shifted(0, -1.5, 0)])
    body.node("body", mesh=body.mesh(joints=[0, 1], weights=[0.5, 0.5]), skin=skin)
    body.clip("Nod", (1, "rotation", [0, 1], [about("x", 0), about("x", 90)]))
    head = body if files == 1 else necked()
    points = [(0, 0.1, 0), (0.1, 0, 0), (0, 0, 0.1)]
    head.node("head", mesh=head.mesh(points, joints=[0]), skin=head.skin([1], [np.eye(4)]))
    character = as_written(read(body) if files == 1 else combine(read(body), read(head)))
    assert character.skeleton.names == ("hips", "neck")
    path = plain.vertices(character, character.clips[0], [0, 1])[:, 3]
    assert path == pytest.approx(np.array([(0, 1.6, 0), (0, 1.5, 0.1)]), abs=1e-6)


def test_six_influences_all_stay_with_the_heaviest_in_the_first_set(read):
    file = Gltf()
    joints = [file.node(f"j{index}", 0 if index else None) for index in range(6)]
    mesh = file.mesh(joints=joints, weights=[0.06, 0.30, 0.04, 0.25, 0.20, 0.15])
    file.node("body", mesh=mesh, skin=file.skin(joints, [np.eye(4)] * 6))
    file.clip("Pull", (2, "translation", [0, 1], [(0, 0, 0), (1, 0, 0)]))
    character = read(file)
    (mesh,) = as_written(character).meshes
    assert mesh.joints[0].tolist() == [1, 3, 4, 5, 0, 2, 0, 0]
    assert mesh.weights[0] == pytest.approx([0.30, 0.25, 0.20, 0.15, 0.06, 0.04, 0, 0], abs=1e-6)
    assert not character.notes


@pytest.mark.parametrize("joints", [[0, 1, 2, 3], [0, 1, 1, 3]])
def test_byte_weights_that_sum_to_256_are_written_as_floats_that_sum_to_1(read, joints):
    file = Gltf()
    nodes = [file.node(f"j{index}", 0 if index else None) for index in range(4)]
    attributes = {
        "JOINTS_0": file.accessor([joints] * 3, "u1"),
        "WEIGHTS_0": file.accessor([[64] * 4] * 3, "u1", normalized=True),
    }
    file.node("body", mesh=file.mesh(attributes=attributes), skin=file.skin(nodes, [np.eye(4)] * 4))
    glb = gltf.encode(read(file))
    written = json_of(glb)["meshes"][0]["primitives"][0]["attributes"]
    weights, slots = stored(glb, written["WEIGHTS_0"])[0], stored(glb, written["JOINTS_0"])[0]
    assert (weights.dtype, weights.sum()) == (np.float32, 1)
    assert weights.min() >= 0
    assert sorted(slots[weights > 0]) == sorted(set(joints))


def test_an_armature_scaled_by_a_hundredth_gets_unit_scales_and_nothing_moves(read, tmp_path):
    file = Gltf()
    hips = file.node("hips", file.node("Armature", scale=[0.01] * 3), translation=[0, 100, 0])
    hand = file.node("hand", hips, translation=[50, 20, 0])
    centimetres = np.multiply(TRIANGLE, 100)
    skin = file.skin([hips, hand], [shifted(0, -100, 0), shifted(-50, -120, 0)])
    mesh = file.mesh(centimetres, joints=[0, 1], weights=[0.4, 0.6])
    file.node("body", 0, mesh=mesh, skin=skin)
    file.node("prop", hand, mesh=file.mesh(centimetres / 2), translation=[5, 0, 0])
    file.clip(
        "Go",
        (hips, "translation", [0, 1], [(0, 100, 0), (0, 100, 150)]),
        (hand, "rotation", [0, 1], [about("y", 0), about("y", 80)]),
    )
    output = tmp_path / "out.glb"
    npckit.save(read(file), output)
    assert not any("scale" in node for node in json_of(output.read_bytes())["nodes"])
    character = npckit.load(output)
    poses = sample(character.skeleton, character.clips[0], [0, 1])
    path = poses.translations[:, character.skeleton.index("hips")]
    assert path == pytest.approx(np.array([(0, 1, 0), (0, 1, 1.5)]))
    before, after = (three_plays(each, [(0, TIMES)]) for each in (tmp_path / "in.gltf", output))
    assert mismatch(after.by_mesh(), before.by_mesh()) < 1e-5


def test_takes_of_one_name_from_files_with_shuffled_nodes_each_pose_as_they_did(read):
    character = replace(read(arm()), clips=())
    places = {"hips": [0, 1, 0], "spine": [0, 0.3, 0], "arm": [0.2, 0, 0]}
    sources = {}
    for name, order, joint in (
        ("Bow", "arm hips spine", "spine"),
        ("Wave", "spine arm hips", "arm"),
    ):
        file = Gltf()
        nodes = {each: file.node(each, translation=places[each]) for each in order.split()}
        file.root["nodes"][nodes["hips"]]["children"] = [nodes["spine"]]
        file.root["nodes"][nodes["spine"]]["children"] = [nodes["arm"]]
        skin = file.skin([nodes["arm"]], [shifted(-0.2, -1.3, 0)])
        file.node("stand-in", mesh=file.mesh(joints=[0]), skin=skin)
        file.clip("mixamo.com", (nodes[joint], "rotation", [0, 1], [about("x", 0), about("x", 60)]))
        sources[name] = read(file, f"{name}.gltf")
    clips = [replace(copy_clip(s, s.clips[0], character), name=n) for n, s in sources.items()]
    merged = as_written(replace(character, clips=tuple(clips)))
    assert (len(merged.meshes), len(merged.skeleton), len(merged.clips)) == (1, 3, 2)
    for name, source in sources.items():
        expected = plain.vertices(source, source.clips[0], TIMES)
        assert plain.vertices(merged, merged.clip(name), TIMES) == pytest.approx(expected, abs=1e-6)


def test_a_negated_key_turns_the_short_way_and_is_written_with_its_neighbours_sign(read):
    file = arm()
    file.clip("Flip", (2, "rotation", [0, 1], [about("z", 0), np.negative(about("z", 20))]))
    character = read(file)
    middle = sample(character.skeleton, character.clip("Flip"), 0.5).rotations[0, 2]
    assert np.degrees(quat.angle(middle)) == pytest.approx(10)
    first, second = keyed(gltf.encode(character), "Flip")["arm", "rotation"]
    assert first @ second > 0


def test_bounds_height_and_ground_come_from_skinned_vertices(read):
    file = Gltf()
    joint = file.node("joint")
    mesh = file.mesh(CORNERS * 0.2 - 0.1, joints=[0], indices=file.accessor(FACES.ravel(), "u2"))
    file.node("cube", mesh=mesh, skin=file.skin([joint], [np.eye(4)]))
    file.clip("Go", (joint, "translation", [0, 1], [(0, 0, 0), (5, 0, 0)]))
    (clip,) = npckit.inspect(read(file))["clips"]
    assert np.array(clip["bounds"])[:, 0] == pytest.approx([-0.1, 5.1], abs=1e-6)

    file.root["nodes"][joint] |= {"translation": [0, 3, 0], "scale": [1, 4, 1]}
    assert npckit.check(read(file)).height == pytest.approx(0.8, abs=1e-6)
    heights = Surface.of(stand(read(file), height=2)).rest[:, 1]
    assert (heights.min(), heights.max()) == pytest.approx((0, 2), abs=1e-5)
