import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import npckit
from npckit.core.character import Socket
from npckit.core.clip import Clip, Event
from npckit.core.surface import Surface
from npckit.formats import gltf
from npckit.formats.registry import as_written
from support import chance, plain
from support.figures import biped
from support.gltf_files import TRIANGLE, Gltf, about, arm, json_of, picture, shifted
from support.references import mismatch, three_plays, validator_errors

UVS = {"TEXCOORD_0": [(0, 0), (1, 0), (0, 1)]}
SWING = ([0, 1], [about("y", 0), about("y", 50)])


@pytest.fixture
def convert(tmp_path):
    """Converts a `Gltf`; gives what was read from the source, and from the output."""

    def run(file):
        source = npckit.convert(file.save(tmp_path / "in.gltf"), tmp_path / "out.glb")
        return source, npckit.load(tmp_path / "out.glb")

    return run


def uneven_ancestor(file):
    file.node("squash", children=[0], scale=[2, 0.5, 1], rotation=about("x", 30))


def moved_ancestors(file):
    inner = file.node("inner", children=[0], rotation=about("x", -90), scale=[100] * 3)
    outer = shifted(1, 2, 3) @ np.diag([0.02, 0.02, 0.02, 1])
    file.node("outer", children=[inner], matrix=outer.T.ravel().tolist())


def mirrored_ancestor(file):
    file.node("mirror", children=[0, 3], scale=[-1, 1, 1])


def animated_ancestor(file):
    file.clip("Turn", (file.node("cart", children=[0], scale=[2] * 3), "rotation", *SWING))


def another_bind_pose(file):
    skin = file.skin([1, 2], [shifted(0, -1.3, 0), shifted(0.4, -1, 0.2)])
    file.node("sleeve", mesh=file.mesh(joints=[0, 1], weights=[0.5, 0.5]), skin=skin)
    skin = file.skin([1, 2], [shifted(0, -1.3, 0), shifted(0, -2, 0)])
    file.node("cuff", mesh=file.mesh(joints=[0, 1], weights=[0.7, 0.3]), skin=skin)


def props_on_joints(file):
    holder = file.node("holder", 2, scale=[1, 2, 3], rotation=about("z", 20))
    file.node("sword", holder, mesh=file.mesh(), rotation=about("x", 40), scale=[-1, 1, 1])
    file.root["nodes"][1]["mesh"] = file.mesh(np.multiply(TRIANGLE, 2))


def hidden_prop(file):
    prop = file.node("flash", 2, mesh=file.mesh(), scale=[0, 0, 0])
    file.clip("Fire", (prop, "scale", [0, 1], [(0, 0, 0), (1, 1, 1)]))


def nearly_hidden_joints(file):
    for joint in (1, 2):
        file.root["nodes"][joint]["scale"] = [1e-5] * 3
    file.node("flash", 2, mesh=file.mesh(np.multiply(TRIANGLE, 2)))
    file.clip("Show", *((j, "scale", [0, 1], [(1e-5,) * 3, (1, 1, 1)]) for j in (1, 2)))


def repeated_and_missing_names(file):
    for node in file.root["nodes"][:2]:
        node["name"] = "body"
    del file.root["nodes"][2]["name"]
    file.node("body", 2, mesh=file.mesh(np.multiply(TRIANGLE, 2)))
    file.clip("Wave", (0, "rotation", *SWING))
    file.clip("", (1, "rotation", *SWING))


def steps_and_splines(file):
    file.clip("Step", (2, "rotation", [0.2, 0.6], SWING[1]), interpolation="STEP")
    rows = np.random.default_rng(0).normal(size=(6, 3))
    file.node("cm", children=[0], scale=[0.5] * 3, rotation=about("z", 90))
    file.clip("Spline", (0, "translation", [0, 1], rows), interpolation="CUBICSPLINE")


def sparse_morphs_on_a_prop(file):
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(bytes([1])), "componentType": 5121},
        "values": {"bufferView": file.view(np.float32([0, 0, 2]).tobytes())},
    }
    shape = {"componentType": 5126, "count": 3, "type": "VEC3", "min": [0] * 3, "max": [0, 0, 2]}
    targets = [{"POSITION": file.add("accessors", sparse=sparse, **shape)}]
    mesh = file.mesh(targets=[*targets, {"POSITION": file.accessor(TRIANGLE)}])
    file.root["meshes"][mesh]["weights"] = [0.5, 0]
    prop = file.node("face", 2, mesh=mesh, scale=[2] * 3, rotation=about("x", 30))
    file.clip("Smile", (prop, "weights", [0, 1], [0, 0, 1, 0.5]))


def strided_and_quantised(file):
    rows = np.int16([(0, 0, 0, 9, 9, 9), (32767, 0, 0, 9, 9, 9), (0, -32767, 100, 9, 9, 9)])
    shape = {"componentType": 5122, "count": 3, "type": "VEC3", "normalized": True}
    shape |= {"min": [0, -32767, 0], "max": [32767, 0, 100]}
    positions = file.add("accessors", bufferView=file.view(rows.tobytes(), byteStride=12), **shape)
    file.node("packed", mesh=file.mesh(positions), scale=[3] * 3)
    file.root["extensionsUsed"] = file.root["extensionsRequired"] = ["KHR_mesh_quantization"]


@pytest.mark.parametrize(
    "feature",
    [
        *(uneven_ancestor, moved_ancestors, mirrored_ancestor, animated_ancestor),
        *(another_bind_pose, props_on_joints, hidden_prop, nearly_hidden_joints),
        *(repeated_and_missing_names, steps_and_splines),
        *(sparse_morphs_on_a_prop, strided_and_quantised),
    ],
)
def test_a_converted_feature_is_valid_and_plays_in_three_as_its_source(feature, convert, tmp_path):
    file = arm()
    feature(file)
    source, written = convert(file)
    output = tmp_path / "out.glb"
    assert validator_errors(output) == []
    requests = [(None, [0]), *((index, [0, 0.3, 0.7, 1]) for index in range(len(source.clips)))]
    before, after = (three_plays(path, requests) for path in (tmp_path / "in.gltf", output))
    assert mismatch(after.by_mesh(), before.by_mesh()) < 2e-5

    surface = Surface.of(written)
    frames = [surface.vertices(None if i is None else written.clips[i], t) for i, t in requests]
    ours = [np.concatenate(frames)[:, surface.meshes == i] for i in range(len(written.meshes))]
    assert mismatch(ours, before.by_mesh()) < 2e-5
    assert written.skeleton.names == source.skeleton.names
    assert {mesh.name for mesh in written.meshes} == {mesh.name for mesh in source.meshes}
    assert len({clip.name for clip in written.clips}) == len(file.root["animations"])


@given(st.integers(0, 2**32))
def test_any_character_plays_the_same_after_a_round_trip(seed):
    character = chance.character(seed)
    back = as_written(character)
    by_name = {mesh.name: mesh for mesh in back.meshes}
    back = replace(back, meshes=tuple(by_name[mesh.name] for mesh in character.meshes))
    expected = plain.vertices(character, character.clips[0], [0, 0.11, 0.37])
    found = plain.vertices(back, back.clips[0], [0, 0.11, 0.37])
    assert found == pytest.approx(expected, abs=1e-5 * np.abs(expected).max())


def face_normals(character):
    corners = plain.vertices(character, None, 0)[0][character.meshes[0].triangles]
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


@pytest.mark.parametrize(
    ("mode", "corners"),
    [(5, [(0, 0), (1, 0), (0, 1), (1, 1), (0, 2)]), (6, [(0, 0), (1, 0), (1, 1), (0, 1), (-1, 1)])],
)
def test_strips_and_fans_become_triangles_that_all_face_one_way(convert, mode, corners):
    file = Gltf()
    file.node(mesh=file.mesh([(x, y, 0) for x, y in corners], mode=mode))
    assert face_normals(convert(file)[1]).tolist() == [[0, 0, 1]] * 3


@pytest.mark.parametrize("parent", [None, 2])
def test_a_mirrored_mesh_keeps_its_outside_outside(convert, parent):
    file = arm()
    del file.root["nodes"][3]
    mesh = file.mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], attributes={"NORMAL": [(0, 0, 1)] * 3})
    file.node("plate", parent, mesh=mesh, scale=[1, 1, -1])
    written = convert(file)[1]
    assert face_normals(written)[0] == pytest.approx([0, 0, -1], abs=1e-6)
    assert written.meshes[0].normals[0] == pytest.approx([0, 0, -1], abs=1e-6)


def test_materials_textures_and_their_extensions_survive(convert, tmp_path):
    file = Gltf()
    sampler = file.add("samplers", magFilter=9728, minFilter=9984, wrapS=33071, wrapT=33648)
    colour, bumps = file.texture(sampler=sampler), file.texture(picture((128, 128, 255)))
    moved = {"KHR_texture_transform": {"offset": [0.5, 0], "rotation": 1.0, "scale": [2, 3]}}
    material = {
        "name": "Lacquer",
        "pbrMetallicRoughness": {
            "baseColorFactor": [0.1, 0.2, 0.3, 0.4],
            "metallicFactor": 0.5,
            "roughnessFactor": 0.25,
            "baseColorTexture": {"index": colour, "extensions": moved},
        },
        "normalTexture": {"index": bumps, "scale": 2, "texCoord": 1},
        "occlusionTexture": {"index": bumps, "strength": 0.5},
        "emissiveFactor": [1, 0.5, 0],
        "alphaMode": "MASK",
        "alphaCutoff": 0.3,
        "doubleSided": True,
        "extensions": {
            "KHR_materials_clearcoat": {"clearcoatFactor": 1, "clearcoatTexture": {"index": bumps}},
            "KHR_materials_emissive_strength": {"emissiveStrength": 5},
            "KHR_materials_ior": {"ior": 0},
            "KHR_materials_specular": {"specularColorFactor": [2, 1, 0.5]},
        },
    }
    attributes = UVS | {"TEXCOORD_1": UVS["TEXCOORD_0"], "COLOR_0": np.eye(3), "NORMAL": np.eye(3)}
    file.node(mesh=file.mesh(attributes=attributes, material=file.add("materials", **material)))
    source, written = convert(file)
    root = json_of((tmp_path / "out.glb").read_bytes())

    def resolved(root):
        text = json.dumps(root["materials"])
        return json.loads(text, object_hook=lambda item: item | texture_of(root, item))

    def texture_of(root, item):
        if "index" not in item:
            return {}
        sampler = root["textures"][item["index"]].get("sampler")
        return {"index": sampler is not None and root["samplers"][sampler].get("wrapT") == 33648}

    assert resolved(root) == resolved(file.root)
    assert file.root["samplers"][0] in root["samplers"]
    (mesh,) = written.meshes
    assert mesh.material.textures["baseColorTexture"].image.data == picture()
    assert (len(mesh.uvs), mesh.colors[0].tolist()) == (2, np.eye(3).tolist())
    assert source.notes == ()
    assert validator_errors(tmp_path / "out.glb") == []


def test_files_beside_a_gltf_are_taken_in_and_its_suffix_does_not_matter(tmp_path):
    file = Gltf()
    texture = {"index": file.add("textures", source=file.add("images", uri="my%20skin.png"))}
    material = file.add("materials", pbrMetallicRoughness={"baseColorTexture": texture})
    file.node(mesh=file.mesh(attributes=UVS, material=material))
    file.root["buffers"] = [{"uri": "DATA.bin", "byteLength": len(file.binary)}]
    (tmp_path / "data.bin").write_bytes(file.binary)
    (tmp_path / "my skin.png").write_bytes(picture(kind="JPEG"))
    glb = gltf.encode(npckit.load(file.save(tmp_path / "model.glb")))
    assert "uri" not in json.dumps(json_of(glb))
    assert json_of(glb)["images"][0]["mimeType"] == "image/jpeg"
    (tmp_path / "binary.gltf").write_bytes(glb)
    assert npckit.load(tmp_path / "binary.gltf").triangle_count == 1


def test_whatever_is_dropped_is_named_in_a_warning(convert):
    file = arm()
    file.node("wire", mesh=file.mesh(mode=1))
    file.node("odd", mesh=file.mesh(attributes={"_HEAT": [1, 2, 3]}))
    file.node("eye", camera=file.add("cameras", type="perspective"))
    file.root["nodes"][3]["extensions"] = {"MSFT_lod": {"ids": [7]}}
    file.root["accessors"][0]["extras"] = {"level": 1}
    file.root["animations"][0]["channels"].append({"sampler": 0, "target": {"path": "pointer"}})
    file.root["scenes"] = [{"nodes": [0, 3, 4, 5, 6]}, {"nodes": [file.node("spare", mesh=0)]}]
    warnings = " ".join(note.message for note in convert(file)[0].notes if note.level == "warning")
    lost = "wire _HEAT eye MSFT_lod accessors pointer spare"
    assert [word for word in lost.split() if word not in warnings] == []


def unsound_geometry(file):
    attributes = {"NORMAL": [(0, 0, 0), (0, 3, 0), (np.nan, 0, 0)], "TANGENT": [(0, 0, 0, 0)] * 3}
    attributes |= {"COLOR_0": [(2, -1, 0)] * 3, "TEXCOORD_0": [(np.inf, 0)] * 3}
    mesh = file.mesh(joints=[2, 2, 1, 0], weights=[0.5, 0.9, -0.1, 0], attributes=attributes)
    file.node("bad", mesh=mesh, skin=0)
    attributes = {"NORMAL": [(0, 0, 1)] * 3, "TANGENT": [(1, 0, 0, 1)] * 3}
    file.node("flat", mesh=file.mesh(attributes=attributes), scale=[0, 1, 1])
    file.root["accessors"][0]["max"] = [9, 9, 9]


def unsound_keys(file):
    file.root["nodes"][1]["rotation"] = [0, 0, 0, 3]
    times = [0.5, -1, 0.5, 0.25]
    file.clip("Odd", (2, "rotation", times, [(0, 0, 0, 2), (0, 0, 0, 0), *SWING[1]]))
    file.clip("One", (0, "scale", [0], [(1, 1, 1)] * 3), interpolation="CUBICSPLINE")
    file.clip("Twice", (2, "rotation", *SWING), (2, "rotation", *SWING))
    file.clip("None")


def unsound_materials(file):
    extensions = {
        "KHR_materials_ior": {"ior": 0.5},
        "KHR_materials_emissive_strength": {"emissiveStrength": -1},
        "KHR_materials_volume": {"attenuationDistance": 0, "attenuationColor": [2, 0, 0]},
        "KHR_materials_specular": {"specularColorFactor": [-1, 0, 0], "specularFactor": [1, 1]},
        "KHR_materials_iridescence": {"iridescenceIor": 0.1, "iridescenceThicknessMinimum": -4},
        "KHR_materials_anisotropy": {"anisotropyStrength": 3},
    }
    pbr = {"baseColorFactor": [2, 0, 0, 1], "baseColorTexture": {"index": file.texture()}}
    material = file.add("materials", pbrMetallicRoughness=pbr, extensions=extensions)
    file.node("bad", mesh=file.mesh(material=material))


@pytest.mark.parametrize("fault", [unsound_geometry, unsound_keys, unsound_materials])
def test_a_source_with_validator_errors_gives_a_file_with_none(fault, convert, tmp_path):
    file = arm()
    fault(file)
    source, _ = convert(file)
    assert validator_errors(tmp_path / "in.gltf")
    assert validator_errors(tmp_path / "out.glb") == []
    assert any(note.level == "warning" for note in source.notes)


@pytest.mark.parametrize("without", [("meshes",), ("clips",), ("meshes", "clips")])
def test_a_character_with_parts_missing_is_valid_and_keeps_its_joints(without, tmp_path):
    character = replace(biped(), **dict.fromkeys(without, ()))
    npckit.save(character, tmp_path / "out.glb")
    assert validator_errors(tmp_path / "out.glb") == []
    assert npckit.load(tmp_path / "out.glb").skeleton.names == character.skeleton.names


def stated_biped():
    figure = biped()
    events = (Event("step", 0.5, {"foot": "l", "loud": [1, None]}), Event("足音", 0.0))
    walk = replace(figure.clip("Walk"), kind="walk", loop=True, speed=0.8, direction=(0.0, 1.0))
    clips = (
        walk.edited("planted", events=events),
        replace(figure.clip("Idle"), loop=False, speed=0.0, layer=True, origin="generated"),
    )
    sockets = (
        Socket("head", "head", (0.0, 0.5, 0.0), (0.0, 1.0, 0.0, 0.0)),
        Socket("talk", None, (0.0, 0.0, 1.0)),
    )
    stated = {"front": "-Z", "roles": {"hips": "hips"}, "copyright": "© Someone"}
    return replace(figure, clips=clips, sockets=sockets, **stated)


def test_events_loops_speeds_sockets_and_facing_are_read_back():
    character = stated_biped()
    back = as_written(character)
    for field in ("front", "roles", "copyright"):
        assert getattr(back, field) == getattr(character, field)
    assert set(back.sockets) == set(character.sockets)
    assert back.skeleton.names == character.skeleton.names
    for ours, theirs in zip(character.clips, back.clips, strict=True):
        for field in Clip.__dataclass_fields__.keys() - {"channels"}:
            assert getattr(theirs, field) == getattr(ours, field)
    assert back.notes == ()


@pytest.mark.parametrize(
    "name", [None, "kaykit/characters/Mage.glb", "khronos/CesiumMan/CesiumMan.glb"]
)
def test_converting_npckits_own_file_again_gives_the_same_bytes(name, request):
    character = npckit.load(request.getfixturevalue("corpus") / name) if name else stated_biped()
    assert gltf.encode(as_written(character)) == gltf.encode(character)


def test_a_vrm_gives_its_facing_roles_and_author(convert):
    file = arm()
    humanoid = {"humanBones": [{"bone": "hips", "node": 0}, {"bone": "leftUpperArm", "node": 2}]}
    file.root["extensions"] = {"VRM": {"humanoid": humanoid, "meta": {"author": "Ann"}}}
    written = convert(file)[1]
    assert (written.front, written.copyright) == ("-Z", "Ann")
    assert written.roles == {"hips": "hips", "leftUpperArm": "arm"}


def test_what_one_gltf_node_cannot_hold_is_refused_not_garbled():
    figure = biped()
    hips, spine = figure.meshes[:2]
    for other in (spine.carried_by(2), replace(spine, joints=None, weights=None)):
        with pytest.raises(npckit.NpckitError, match='"Hips"'):
            gltf.encode(replace(figure, meshes=(hips, replace(other, name="Hips"))))
    idle = replace(figure.clips[0], events=(Event("odd", 0, {"at": float("nan")}),))
    with pytest.raises(npckit.NpckitError, match="JSON"):
        gltf.encode(replace(figure, clips=(idle,)))
