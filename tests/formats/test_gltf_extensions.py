"""Clauses of the extensions of glTF, and of VRM."""

import io
import json
import sys

import meshopt
import numpy as np
import PIL.Image
import pytest

import npckit
from npckit.core import pixels
from npckit.core.errors import NpckitError
from npckit.core.sampling import sample_channel
from npckit.core.surface import Surface
from npckit.formats.registry import as_written
from support.gltf_files import TRIANGLE, Gltf, about, arm
from support.references import validator_errors

UVS = {"TEXCOORD_0": [(0, 0), (1, 0), (0, 1)]}


@pytest.fixture
def load(read):
    return lambda file: read(json.dumps(file.complete()))


def said(character):
    return " ".join(note.message for note in character.notes)


def pointing(file, *channels):
    """Adds a clip. Each channel is (pointer, interpolation, times, values)."""
    index = file.clip("Pointed", *((0, "", times, values) for *_, times, values in channels))
    clip = file.root["animations"][index]
    for (pointer, kind, *_), channel, sampler in zip(
        channels, clip["channels"], clip["samplers"], strict=True
    ):
        extensions = {"KHR_animation_pointer": {"pointer": pointer}}
        channel["target"] = {"path": "pointer", "extensions": extensions}
        sampler["interpolation"] = kind
    return file


def face():
    """Node 0 has mesh 0, with four morphs; the last rests at a quarter."""
    file = Gltf()
    mesh = file.mesh(targets=[{"POSITION": file.accessor(np.eye(3))}] * 4)
    file.root["meshes"][mesh]["weights"] = [0, 0, 0, 0.25]
    file.node("face", mesh=mesh)
    return file


def test_pointers_to_single_weights_keep_their_own_keys_and_blends(load):
    file = pointing(
        face(),
        ("/nodes/0/weights/0", "LINEAR", [0, 2], [0, 1]),
        ("/nodes/0/weights/1", "STEP", [0, 0.7], [1, 0]),
        ("/nodes/0/weights/2", "CUBICSPLINE", [0, 1], [0, 0, 0, 0, 1, 0]),
    )
    (channel,) = as_written(load(file)).clips[0].channels
    times = np.array([0.21, 0.699, 0.701, 1.5])
    share = np.minimum(times, 1)
    wanted = [times / 2, times < 0.7, 3 * share**2 - 2 * share**3, [0.25] * 4]
    np.testing.assert_allclose(sample_channel(channel, times).T, wanted, atol=3e-4)


def test_a_pointer_to_a_meshs_weights_drives_the_nodes_that_state_none(load):
    file = face()
    file.node("mask", mesh=0, weights=[1, 0, 0, 0])
    file.node("twin", mesh=0)
    pointing(file, ("/meshes/0/weights", "LINEAR", [0], [1, 0, 1, 0]))
    assert [channel.target for channel in load(file).clips[0].channels] == ["face", "twin"]


def test_a_pointer_to_a_morph_that_is_not_there_is_refused(load):
    with pytest.raises(NpckitError, match="no morph target 4"):
        load(pointing(face(), ("/nodes/0/weights/4", "LINEAR", [0], [1])))


def test_a_clip_of_other_pointers_is_named_and_left_out(load):
    character = load(pointing(arm(), ("/materials/0/alphaCutoff", "LINEAR", [0, 1], [0, 1])))
    assert [clip.name for clip in character.clips] == ["Wave"]
    assert '/materials/0/alphaCutoff channels of "Pointed"' in said(character)


def dressed(file, extensions, **node):
    material = file.add("materials", extensions=extensions)
    file.node("part", mesh=file.mesh(attributes=UVS, material=material), **node)
    file.root["extensionsUsed"] = list(extensions)
    return file


@pytest.mark.parametrize("alphas", [(51, 255), (51, 51)])
def test_specular_and_glossiness_are_kept(load, tmp_path, alphas):
    stream, file = io.BytesIO(), Gltf()
    PIL.Image.fromarray(np.uint8([[(9, 9, 9, a) for a in alphas]])).save(stream, "PNG")
    old = {"specularFactor": [1, 0.7, 0.3], "glossinessFactor": 0.5}
    old["specularGlossinessTexture"] = {"index": file.texture(stream.getvalue())}
    npckit.save(
        load(dressed(file, {"KHR_materials_pbrSpecularGlossiness": old})), tmp_path / "a.glb"
    )
    material = npckit.load(tmp_path / "a.glb").meshes[0].material
    assert material.extensions == {
        "KHR_materials_ior": {"ior": 0},
        "KHR_materials_specular": {"specularColorFactor": [1, 0.7, 0.3]},
    }
    specular = material.textures["KHR_materials_specular/specularColorTexture"]
    assert specular.image.data == stream.getvalue()
    rough = material.textures.get("metallicRoughnessTexture")
    green = pixels.decode(rough.image)[0, :, 1] / 255 if rough else 1
    np.testing.assert_allclose(material.roughness * green, 1 - np.divide(alphas, 510), atol=0.003)
    assert validator_errors(tmp_path / "a.glb") == []


def test_a_volume_is_as_thick_after_its_nodes_scale_is_baked(load):
    volume = {"thicknessFactor": 30, "attenuationDistance": 0.2}
    character = load(dressed(arm(), {"KHR_materials_volume": volume}, parent=2, scale=[0.01] * 3))
    found = as_written(character).meshes[1].material.extensions["KHR_materials_volume"]
    assert found == pytest.approx({"thicknessFactor": 0.3, "attenuationDistance": 0.2})


def test_an_unlit_material_has_no_other_extension(load):
    both = {"KHR_materials_unlit": {}, "KHR_materials_emissive_strength": {"emissiveStrength": 2}}
    character = load(dressed(Gltf(), both))
    assert list(character.meshes[0].material.extensions) == ["KHR_materials_unlit"]
    assert "KHR_materials_emissive_strength" in said(character)


@pytest.mark.parametrize("slot", ["clearcoatNormalTexture", "clearcoatTintTexture"])
def test_a_texture_that_is_unknown_or_lacks_tangents_is_named_and_left_out(load, slot):
    file = Gltf()
    coat = {"clearcoatFactor": 1, slot: {"index": file.texture()}, "clearcoatTexture": {"index": 0}}
    character = load(dressed(file, {"KHR_materials_clearcoat": coat}))
    material = character.meshes[0].material
    assert list(material.textures) == ["KHR_materials_clearcoat/clearcoatTexture"]
    assert material.extensions == {"KHR_materials_clearcoat": {"clearcoatFactor": 1}}
    assert slot in said(character)


def instanced(**attributes):
    file = Gltf()
    stated = {"attributes": {key: file.accessor(values) for key, values in attributes.items()}}
    extensions = {"EXT_mesh_gpu_instancing": stated}
    file.node("studs", mesh=file.mesh(), translation=[0, 0, 7], extensions=extensions)
    file.root["extensionsUsed"] = file.root["extensionsRequired"] = list(extensions)
    return file


def test_instances_are_scaled_turned_and_moved_inside_their_node(load):
    turns = [about("z", 0), about("z", 90)]
    file = instanced(TRANSLATION=[(5, 0, 0), (0, 5, 0)], ROTATION=turns, SCALE=[(2, 1, 1)] * 2)
    wanted = [(2 * x + 5, y, z + 7) for x, y, z in TRIANGLE]
    wanted += [(-y, 2 * x + 5, z + 7) for x, y, z in TRIANGLE]
    found = Surface.of(as_written(load(file))).vertices(None, 0)[0]
    np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_instances_count_as_meshes(load):
    with pytest.raises(NpckitError, match="16,385 meshes"):
        load(instanced(TRANSLATION=np.zeros((16_385, 3))))


def test_a_hidden_node_hides_the_meshes_below_it(load):
    file = arm()
    hidden, shown = ({"KHR_node_visibility": {"visible": value}} for value in (False, True))
    file.node(
        "sword", file.node("sheath", 2, extensions=hidden), mesh=file.mesh(), extensions=shown
    )
    file.root["extensionsUsed"] = file.root["extensionsRequired"] = list(hidden)
    character = load(file)
    assert [mesh.name for mesh in character.meshes] == ["body"]
    assert '"sword", which is hidden' in said(character)


@pytest.mark.parametrize(
    ("extension", "library"),
    [("KHR_draco_mesh_compression", "DracoPy"), ("EXT_meshopt_compression", "meshopt")],
)
def test_plain_data_is_read_where_a_decoder_is_missing(load, monkeypatch, extension, library):
    monkeypatch.setitem(sys.modules, library, None)
    file = Gltf()
    file.node(mesh=file.mesh())
    if library == "DracoPy":
        holder, settings = file.root["meshes"][0]["primitives"][0], {"bufferView": 0}
    else:
        holder = file.root["bufferViews"][0]
        settings = holder | {"count": 3, "byteStride": 12, "mode": "ATTRIBUTES"}
    holder["extensions"] = {extension: settings}
    np.testing.assert_array_equal(load(file).meshes[0].positions, TRIANGLE)
    file.root["extensionsRequired"] = [extension]
    with pytest.raises(NpckitError, match=f"pip install {library}"):
        load(file)


def test_meshopts_later_codec_and_its_colour_filter_are_read(load):
    file, colors = Gltf(), np.float32([(1, 0, 0, 1), (0.2, 0.5, 0.9, 1), (0, 1, 0, 0.5)])
    rows = meshopt.encode_filter_color(colors, 4, 8)
    view = file.view(bytes(meshopt.encode_vertex_buffer_level(rows, 2, 1)))
    holder = file.root["bufferViews"][view]
    settings = holder | {"count": 3, "byteStride": 4, "mode": "ATTRIBUTES", "filter": "COLOR"}
    holder["extensions"] = {"KHR_meshopt_compression": settings}
    shape = {"count": 3, "type": "VEC4", "componentType": 5121, "normalized": True}
    file.node(
        mesh=file.mesh(attributes={"COLOR_0": file.add("accessors", bufferView=view, **shape)})
    )
    np.testing.assert_allclose(load(file).meshes[0].colors[0], colors, atol=0.01)


def test_a_vrms_bones_need_no_skin_and_an_unknown_one_stops_nothing(load):
    file = arm()
    top = file.node("pelvis", children=[0])
    bones = [("hips", top), ("wing", 2), ("jaw", -1)]
    humanoid = {"humanBones": [{"bone": bone, "node": node} for bone, node in bones]}
    file.root["extensions"] = {"VRM": {"humanoid": humanoid}}
    character = load(file)
    assert character.roles == {"hips": "pelvis"}
    assert '"wing"' in said(character)
    assert '"jaw"' not in said(character)


def test_a_vrms_credit_is_whole(load):
    file = arm()
    file.root["asset"]["copyright"] = "Studio"
    meta = {"copyrightInformation": "(c) Co", "authors": ["A", "B"], "otherLicenseUrl": "terms"}
    file.root["extensions"] = {"VRMC_vrm": {"meta": meta | {"thirdPartyLicenses": "Hat by C"}}}
    character = load(file)
    assert character.copyright == "Studio, (c) Co, A, B, terms, Hat by C"
    assert as_written(character).copyright == character.copyright


def test_a_vrm_animation_gives_roles_and_its_expressions_are_no_joints(load):
    file = Gltf()
    hips = file.node("j0", translation=[0, 1, 0])
    file.node("tip", file.node("j1", hips))
    smile, gaze = file.node("happy"), file.node("gaze")
    file.clip("Nod", *((node, "translation", [0, 1], np.eye(2, 3)) for node in (hips, smile)))
    stated = {"humanoid": {"humanBones": {"hips": {"node": 0}, "spine": {"node": 1}}}}
    stated |= {"expressions": {"preset": {"happy": {"node": smile}}}, "lookAt": {"node": gaze}}
    file.root["extensions"] = {"VRMC_vrm_animation": stated}
    character = load(file)
    assert (character.roles, character.front) == ({"hips": "j0", "spine": "j1"}, "+Z")
    assert character.skeleton.names == ("j0", "j1", "tip")
    assert [channel.target for channel in character.clips[0].channels] == ["j0"]
