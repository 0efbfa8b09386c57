"""Clauses of glTF 2.0 and its extensions that few files exercise."""

import base64
import io
import json
from urllib.parse import quote

import numpy as np
import PIL.Image
import pytest

from npckit.core import pixels
from npckit.core.errors import NpckitError
from npckit.core.material import Texture
from npckit.core.surface import Surface
from npckit.formats import gltf
from npckit.formats.gltf import container
from npckit.formats.registry import as_written
from support.gltf_files import TRIANGLE, Gltf, arm, picture, shifted


@pytest.fixture
def load(read):
    return lambda file: read(json.dumps(file.complete()))


def at(character, time=0.0):
    return Surface.of(character).vertices(next(iter(character.clips), None), time)[0]


def said(character):
    return " ".join(note.message for note in character.notes)


@pytest.mark.parametrize(
    "spell",
    [
        lambda data: "data:application/gltf-buffer," + quote(data),
        lambda data: "data:application/gltf-buffer;base64," + quote(base64.b64encode(data), ""),
        lambda data: " DATA:application/gltf-buffer;BASE64," + base64.encodebytes(data).decode(),
    ],
    ids=["plain", "escaped", "wrapped"],
)
def test_a_data_url_may_be_spelled_in_any_way_that_its_standard_allows(read, spell):
    file = arm()
    root = file.complete()
    wanted = at(read(json.dumps(root)), 0.5)
    root["buffers"][0]["uri"] = spell(file.binary)
    np.testing.assert_array_equal(at(read(json.dumps(root)), 0.5), wanted)


@pytest.mark.parametrize(
    ("name", "uri"),
    [("è 1.bin", "%C3%A8%201.bin"), ("a#1.bin", "a#1.bin"), ("a.bin", " a.bin?v=2#top\n")],
)
def test_a_path_is_decoded_and_loses_its_query(read, tmp_path, name, uri):
    file = arm()
    (tmp_path / name).write_bytes(file.binary)
    root = file.complete()
    root["buffers"][0]["uri"] = uri
    np.testing.assert_allclose(at(read(json.dumps(root))), TRIANGLE, atol=1e-6)


def test_only_the_first_buffer_is_the_binary_chunk(read):
    file = arm()
    root = file.complete() | {"buffers": [{"byteLength": len(file.binary)}] * 2}
    root["bufferViews"][0]["buffer"] = 1
    with pytest.raises(NpckitError, match=r"buffers\[1\] has no data"):
        read(container.pack(root, file.binary))


def test_a_later_minor_version_is_read_unless_it_is_required(load):
    file = arm()
    file.root["asset"] = {"version": "2.1", "minVersion": "2.0"}
    assert load(file).meshes
    file.root["asset"]["minVersion"] = "2.1"
    with pytest.raises(NpckitError, match=r"glTF 2\.1"):
        load(file)


def test_the_rig_of_another_scene_takes_no_names_and_adds_no_joints(load):
    file = arm()
    hips = file.node("hips", translation=[0, 2, 0])
    body = file.node("other", mesh=0, skin=file.skin([hips] * 3, [np.eye(4)] * 3))
    file.root |= {"scene": 1, "scenes": [{"nodes": [0, 3]}, {"nodes": [hips, body]}]}
    character = load(file)
    assert (character.skeleton.names, character.clips) == (("hips",), ())
    assert character.skeleton.rest.translations.tolist() == [[0, 2, 0]]


def test_a_primitive_without_weights_follows_its_node_beside_one_with_them(load):
    file = arm()
    skinned = file.root["meshes"][0]["primitives"][0]
    bulge = [{"POSITION": file.accessor([(0, 0, 1)] * 3)}]
    loose = {"attributes": {"POSITION": skinned["attributes"]["POSITION"]}, "targets": bulge}
    file.root["meshes"][0]["primitives"] = [skinned | {"targets": bulge}, loose]
    file.root["nodes"][3]["translation"] = [5, 0, 0]
    file.root["animations"].clear()
    file.clip("Bulge", (3, "weights", [0, 1], [0, 1]))
    wanted = np.vstack([np.add(TRIANGLE, (x, 0, 1)) for x in (0, 5)])
    found = at(as_written(load(file)), 1)
    np.testing.assert_allclose(sorted(found.tolist()), sorted(wanted.tolist()), atol=1e-6)


def test_a_skin_without_inverse_binds_has_its_vertices_in_its_joints_spaces(load):
    file = arm()
    del file.root["skins"][0]["inverseBindMatrices"]
    wanted = np.add(TRIANGLE, (0.2, 1.3, 0))
    np.testing.assert_allclose(at(as_written(load(file))), wanted, atol=1e-6)


def test_a_pointer_to_a_nodes_transform_is_a_channel(load):
    file = arm()
    wanted = at(load(file), 0.5)
    pointer = {"KHR_animation_pointer": {"pointer": "/nodes/2/rotation"}}
    file.root["animations"][0]["channels"][0]["target"] = {"path": "pointer", "extensions": pointer}
    file.root["extensionsUsed"] = list(pointer)
    character = load(file)
    np.testing.assert_array_equal(at(character, 0.5), wanted)
    assert not character.notes


def test_a_morphed_normal_is_right_below_an_uneven_scale(load):
    file = Gltf()
    normal, change = np.array([0.6, 0, 0.8]), np.array([-0.6, 1, -0.8])
    target = {"POSITION": file.accessor(np.zeros((3, 3))), "NORMAL": file.accessor([change] * 3)}
    file.node(
        mesh=file.mesh(attributes={"NORMAL": [normal] * 3}, targets=[target]), scale=[4, 1, 2]
    )
    (mesh,) = load(file).meshes
    morphed = mesh.normals[0] + mesh.morphs[0].normals[0]
    np.testing.assert_allclose(morphed / np.linalg.norm(morphed), [0, 1, 0], atol=1e-6)


def test_the_triangles_that_stitch_strips_together_are_left_out(load):
    file = Gltf()
    indices = file.accessor([0, 1, 2, 2, 3, 3, 4, 5], "u2")
    file.node(mesh=file.mesh([*TRIANGLE, *np.add(TRIANGLE, 2)], mode=5, indices=indices))
    assert load(file).meshes[0].triangles.tolist() == [[0, 1, 2], [3, 5, 4]]


def test_shear_in_a_matrix_is_not_lost_silently(load):
    file = arm()
    matrix = shifted(1, 2, 3) @ np.diag([-2, 1, 3, 1])
    file.node("cart", children=[0], matrix=matrix.T.ravel().tolist())
    assert "shear" not in said(load(file))
    file.root["nodes"][-1]["matrix"][4] = 0.3
    assert 'the shear of the node "cart"' in said(load(file))


def test_a_texture_turns_as_in_the_extensions_example():
    image = pixels.image_from_bytes(picture())
    texture = Texture(image, offset=(0, 1), rotation=np.pi / 2, scale=(0.5, 0.5))
    corners = pixels.texture_uvs(texture, np.array([(0, 0), (1, 1)]))
    np.testing.assert_allclose(corners, [(0, 1), (0.5, 0.5)], atol=1e-9)  # the lower left quarter


def test_a_jpeg_for_print_is_not_passed_on(load):
    stream = io.BytesIO()
    PIL.Image.new("CMYK", (8, 8), (255, 0, 0, 0)).save(stream, "JPEG")
    file = Gltf()
    material = file.add("materials", emissiveTexture={"index": file.texture(stream.getvalue())})
    file.node(mesh=file.mesh(material=material))
    character = load(file)
    (texture,) = character.meshes[0].material.textures.values()
    assert b"image/jpeg" not in gltf.encode(character)
    np.testing.assert_allclose(pixels.decode(texture.image)[0, 0], [0, 255, 255, 255], atol=3)
