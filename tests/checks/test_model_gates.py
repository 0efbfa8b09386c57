import json
from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit import check, checks
from npckit.core import quat
from npckit.core.clip import Channel, Clip
from npckit.core.material import BASE_COLOR, Material, Texture
from npckit.core.pixels import encode_png
from npckit.core.transform import transform
from support.figures import biped, move
from support.gltf_files import arm


def with_head(**changes):
    figure = biped()
    meshes = tuple(replace(m, **changes) if m.name == "Head" else m for m in figure.meshes)
    return replace(figure, meshes=meshes)


def failed(result):
    return [(gate.id, gate.where) for gate in result.failures]


@pytest.mark.parametrize(
    ("weights", "gate"),
    [([0.5, 0.4, 0, 0], "weights"), ([1.2, -0.2, 0, 0], "weights")],
)
def test_unsound_weights_fail(weights, gate):
    joints = np.tile(np.arange(len(weights)), (8, 1))
    result = check(with_head(joints=joints, weights=np.tile(weights, (8, 1))), clips=[])
    assert failed(result) == [(gate, "Head")]


@pytest.mark.parametrize(("weights", "gate"), [([0.5, 0.2], "weights"), ([0], "weights")])
def test_weights_that_the_reader_mends_still_fail_until_converted(weights, gate, tmp_path):
    file = arm()
    joints = [0, 1, 2, file.node("a", 2), file.node("b", 2)]
    mesh = file.mesh(joints=range(len(weights)), weights=weights)
    file.node("cape", mesh=mesh, skin=file.skin(joints, [np.eye(4)] * 5))
    source = file.save(tmp_path / "in.gltf")
    assert failed(check(source)) == [(gate, "cape")]
    assert check(npckit.convert(source, tmp_path / "out.glb")).passed
    assert check(tmp_path / "out.glb").passed


@pytest.mark.parametrize(("count", "budget"), [(5, 4), (8, 4), (3, 2), (10, 8)])
def test_many_influences_fail_only_over_a_stated_budget(count, budget, tmp_path):
    file = arm()
    joints = [0, 1, 2, *(file.node(f"extra{index}", 2) for index in range(7))]
    mesh = file.mesh(joints=range(count), weights=[1 / count] * count)
    file.node("cape", mesh=mesh, skin=file.skin(joints, [np.eye(4)] * 10))
    source = file.save(tmp_path / "in.gltf")
    assert check(source).passed
    assert check(source, limits={"influences": count}).passed
    (gate,) = check(source, limits={"influences": budget}).failures
    assert (gate.id, gate.where, gate.value, gate.limit) == ("influences", "cape", count, budget)


def test_a_number_that_is_not_finite_fails_with_its_place(tmp_path):
    assert failed(check(with_head(positions=np.full((8, 3), np.inf)))) == [("finite", "Head")]
    file = arm()
    file.clip("Bad", (1, "translation", [0, 0.5, 1], [(0, 0, 0), (0, np.nan, 0), (0, 0, 0)]))
    (gate,) = check(file.save(tmp_path / "in.gltf")).failures
    assert (gate.id, gate.clip, gate.time, gate.where) == ("finite", "Bad", 0.5, "spine")


def test_finite_keys_that_together_overflow_fail_too():
    scales = [Channel(j, "scale", [0, 1], [(1, 1, 1), (1e30,) * 3]) for j in ("root", "hips")]
    result = check(replace(biped(), clips=(Clip("Burst", tuple(scales)),)))
    assert [(gate.id, gate.clip) for gate in result.failures] == [("finite", "Burst")]


@pytest.mark.parametrize("turn", [(-90, 0, 0), (90, 0, 0), (0, 0, 90), (180, 0, 0)])
def test_a_character_that_is_not_upright_fails(turn):
    lying = transform(biped(), rotation=quat.from_rotvec(np.radians(turn)))
    gate = check(lying).gate("upright")
    assert (gate.status, gate.value) == ("fail", pytest.approx(np.abs(turn).max(), abs=10))


@pytest.mark.parametrize(
    ("change", "gate"),
    [
        ({"scale": 100}, "size"),
        ({"scale": 0.01}, "size"),
        ({"translation": (0, -0.9, 0)}, "origin"),
        ({"translation": (3, 0, 0)}, "origin"),
    ],
)
def test_an_odd_size_or_origin_warns_and_fails_once_a_height_is_promised(change, gate):
    figure = transform(biped(), **change)
    assert check(biped()).gate(gate).status == "pass"
    assert check(figure).gate(gate).status == "warn"
    assert checks.check(figure, height=1.8).gate(gate).status == "fail"


def test_size_is_that_of_the_first_pose_of_idle():
    crouch = Clip("Idle", (move("spine", [0], [(0, 0.1, 0)]),))
    assert check(replace(biped(), clips=(crouch,))).height == pytest.approx(1.7)


def test_budgets_fail_just_beyond_their_limit():
    texture = Texture(encode_png(np.zeros((8, 64, 3), np.uint8), "skin"))
    figure = with_head(material=Material(textures={BASE_COLOR: texture}))
    assert check(figure, limits={"triangles": 180, "texture": 64}).passed
    result = check(figure, limits={"triangles": 179, "texture": 63})
    assert [(g.id, g.value) for g in result.failures] == [("triangles", 180), ("texture", 64)]
    assert result.gate("texture").where == "skin"


@pytest.mark.parametrize("limits", [{"sinks": 1}, {"sink": -1}, {"sink": float("nan")}])
def test_a_limit_that_means_nothing_is_refused(limits):
    with pytest.raises(npckit.NpckitError, match="sink"):
        check(biped(), limits=limits)


def test_a_required_clip_must_be_there():
    assert check(biped(), required=["Idle", "Walk"]).passed
    assert failed(check(biped(), required=["Idle", "Attack"])) == [("clips", "Attack")]


def test_a_file_with_nothing_to_measure_does_not_pass():
    assert failed(check(replace(biped(), meshes=()))) == [("surface", None)]


def test_the_result_is_plain_json_with_the_published_keys():
    data = json.loads(json.dumps(check(biped(), clips="Walk").to_dict(), allow_nan=False))
    keys = {"id", "clip", "status", "value", "limit", "unit", "time", "where"}
    assert data["passed"] is True
    assert all(keys <= gate.keys() for gate in data["gates"])
    assert {gate["clip"] for gate in data["gates"]} == {None, "Walk"}
