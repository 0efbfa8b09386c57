from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core import affine, quat
from npckit.core.character import Character, Socket
from npckit.core.clip import Channel, Clip
from npckit.core.material import BASE_COLOR, Material, Texture
from npckit.core.mesh import Morph
from npckit.core.pixels import encode_png
from npckit.core.sampling import sample
from npckit.core.transform import transform
from npckit.formats import gltf
from npckit.formats.registry import as_written
from npckit.rigging.parts import add_socket, attach, combine, drop
from support import plain
from support.figures import biped, box, turn, walk
from support.gltf_files import about, arm, json_of
from support.references import mismatch, three_plays, validator_errors

TIMES = [0, 0.3, 0.8]


def names(character):
    return [mesh.name for mesh in character.meshes]


def only(character, name):
    return replace(character, meshes=tuple(m for m in character.meshes if m.name == name))


def test_meshes_are_dropped_by_name_or_pattern():
    left = names(drop(biped(), ["Head", "*arm_?", "upperleg*", "Lower*"]))
    assert left == ["Hips", "Spine", "Hand_L", "Foot_L", "Hand_R", "Foot_R"]


@pytest.mark.parametrize(("pattern", "message"), [("Haed", 'mean "Head"'), ("*", "every mesh")])
def test_a_pattern_that_drops_nothing_or_everything_is_an_error(pattern, message):
    with pytest.raises(npckit.NpckitError, match=message):
        drop(biped(), [pattern])


def test_what_only_a_dropped_mesh_used_leaves_the_file():
    figure = biped()
    felt = Material("felt", textures={BASE_COLOR: Texture(encode_png(np.zeros((4, 4), np.uint8)))})
    hat = box("Hat", (0, 1.8, 0), (0.1, 2, 0.1), 3)
    hat = replace(hat, material=felt, morphs=(Morph("flop", hat.positions),))
    flop = Channel("Hat", "weights", [0, 1], [[0], [1]])
    clips = (replace(walk(), channels=(*walk().channels, flop)),)
    hatted = replace(figure, meshes=(*figure.meshes, hat), clips=clips)
    assert gltf.encode(drop(hatted, ["Hat"])) == gltf.encode(replace(figure, clips=(walk(),)))


def test_an_animated_props_node_goes_with_it_and_its_clip_keeps_its_length(tmp_path):
    file = arm()
    yoyo = file.node("yoyo", 2, mesh=file.mesh())
    file.clip("Spin", (yoyo, "rotation", [0, 3], [about("x", 0), about("x", 90)]))
    character = as_written(drop(npckit.load(file.save(tmp_path / "in.gltf")), ["yoyo"]))
    assert character.skeleton.names == ("hips", "spine", "arm")
    assert character.clip("Spin").duration == 3


def test_a_part_of_the_same_name_is_renamed_and_follows_its_joint():
    dressed = as_written(combine(biped(), biped(), meshes=["Foot_L"]))
    assert dressed.skeleton.names == biped().skeleton.names
    old, new = (plain.vertices(only(dressed, n), walk(), TIMES) for n in ("Foot_L", "Foot_L_2"))
    assert new == pytest.approx(old, abs=1e-6)


def test_a_part_bound_in_another_pose_deforms_as_it_did():
    figure = biped()
    bent = figure.skeleton.model_matrices(sample(figure.skeleton, walk(), 0.2))[0]
    joints = np.tile([figure.skeleton.index(n) for n in ("upperleg.l", "lowerleg.l")] * 2, (8, 1))
    pad = replace(
        box("Pad", (0, 0.4, 0), (0.2, 0.6, 0.2)), joints=joints, weights=np.full((8, 4), 0.25)
    )
    skeleton = replace(figure.skeleton, inverse_binds=affine.inverse(bent))
    donor = replace(figure, skeleton=skeleton, meshes=(pad,))
    expected = plain.vertices(donor, walk(), TIMES)
    dressed = as_written(combine(figure, donor))
    # And again from there, where it has a second bind.
    for wearer in (dressed, combine(figure, dressed, meshes=["Pad"])):
        assert plain.vertices(only(wearer, "Pad"), walk(), TIMES) == pytest.approx(
            expected, abs=1e-5
        )


def test_a_part_for_another_body_is_refused():
    with pytest.raises(npckit.NpckitError, match="another body"):
        combine(biped(), transform(biped(), scale=1.3), meshes=["Head"])


def test_a_prop_hangs_on_its_joint_as_a_child_node():
    figure, sword = biped(), Character("sword", meshes=(box("Blade", (0, 0, 0), (0.1, 1, 0.1)),))
    placed = {
        "position": (0, 0, 0.1),
        "rotation": quat.from_rotvec([np.pi / 2, 0, 0]),
        "scale": 0.5,
    }
    armed = attach(figure, sword, joint="hand.r", **placed)
    nodes = json_of(gltf.encode(armed))["nodes"]
    (child,) = nodes[figure.skeleton.index("hand.r")]["children"]
    assert (nodes[child]["name"], "skin" in nodes[child]) == ("sword", False)
    lift = Clip("Lift", (turn("hand.r", [0, 1], [0, -90]),))
    tips = plain.vertices(only(as_written(armed), "sword"), lift, [0, 1])[:, 2]
    assert tips == pytest.approx(np.array([(-0.73, 1.42, 0.6), (-0.73, 2.02, 0)]), abs=1e-6)


def test_props_and_sockets_need_a_joint_that_exists():
    with pytest.raises(npckit.NpckitError, match=r'did you mean "hand\.r"'):
        attach(biped(), biped(), joint="hand_r")
    with pytest.raises(npckit.NpckitError, match=r'did you mean "hand\.r"'):
        add_socket(biped(), Socket("grip", "hand_r"))


def test_a_socket_is_a_named_node_under_its_joint():
    figure = add_socket(
        add_socket(biped(), Socket("grip", "head")), Socket("grip", "hand.l", (1, 0, 0))
    )
    nodes = json_of(gltf.encode(figure))["nodes"]
    (child,) = nodes[figure.skeleton.index("hand.l")]["children"]
    assert [node for node in nodes if node["name"] == "grip"] == [nodes[child]]
    assert nodes[child]["translation"] == [1, 0, 0]


def test_modular_parts_from_three_files_move_in_three_as_each_did_at_home(corpus, tmp_path):
    folder = corpus / "humanoids/quaternius_modular"
    wanted = {"Adventurer": "*_Body", "Farmer": "*_Head", "Worker": "*_[LF]e*"}
    sources = {name: npckit.load(folder / f"{name}.glb") for name in wanted}
    skeleton = sources["Adventurer"].skeleton
    bends = np.random.default_rng(0).normal(size=(len(skeleton), 3)) * 0.3
    keys = np.stack(
        [skeleton.rest.rotations, quat.multiply(skeleton.rest.rotations, quat.from_rotvec(bends))],
        1,
    )
    clip = Clip(
        "Bend",
        tuple(Channel(n, "rotation", [0, 1], k) for n, k in zip(skeleton.names, keys, strict=True)),
    )
    mixed, expected = replace(sources["Adventurer"], meshes=(), clips=(clip,)), []
    for name, pattern in wanted.items():
        before = len(mixed.meshes)
        mixed = combine(mixed, sources[name], meshes=[pattern])
        worn = dict.fromkeys(names(mixed)[before:])
        own = [mesh for mesh in sources[name].meshes if mesh.name in worn]
        expected += [plain.vertices(replace(sources[name], meshes=(m,)), clip, [0, 1]) for m in own]
    npckit.save(mixed, tmp_path / "mixed.glb")
    assert (len(set(names(mixed))), mixed.skeleton.names) == (4, skeleton.names)
    assert validator_errors(tmp_path / "mixed.glb") == []
    assert mismatch(three_plays(tmp_path / "mixed.glb", [(0, [0, 1])]).by_mesh(), expected) < 2e-4


def hood(shift=0):
    own = only(biped(), "Head").meshes[0].positions
    low, high = own.min(axis=0) - 0.01 + shift, own.max(axis=0) + 0.01 + shift
    return Character("hood", meshes=(box("Hood", low, high),), source="hood.obj")


def test_a_garment_without_weights_follows_the_skin_beneath_it():
    dressed = as_written(combine(biped(), hood()))
    nod = Clip("Nod", (turn("head", [0, 1], [0, 60]),))
    worn, head = (plain.vertices(only(dressed, n), nod, [0, 1]) for n in ("Hood", "Head"))
    assert np.abs(worn[0] - hood().meshes[0].positions).max() < 1e-5
    assert np.abs(worn[1] - worn[0]).max() > 0.1
    assert np.abs(worn[1].mean(axis=0) - head[1].mean(axis=0)).max() < 0.01


def test_a_garment_that_lies_elsewhere_is_refused():
    with pytest.raises(npckit.NpckitError, match=r"hood\.obj: it has no weights, and half"):
        combine(biped(), hood(shift=2))
