"""OGRE meshes, binary and XML: every layout, and what accidents do to them."""

import re
import struct
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import npckit
from npckit.core.errors import NpckitError
from npckit.core.finite import require_finite
from npckit.formats import as_written, gltf, load
from npckit.formats.ogre import skeleton_link
from support.ogre_meshes import (
    BONES,
    COLOR,
    NORMAL,
    POSITION,
    TANGENT,
    TRIANGLE,
    UV,
    WEIGHTS,
    Part,
    floats,
    mesh_binary,
    mesh_xml,
)

SQUARE = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)]
CORNERS = floats(POSITION, TRIANGLE)
AT = '<position x="0" y="1" z="0"/><rotation angle="0"><axis x="1" y="0" z="0"/></rotation>'
# The root has the last handle, so handles are not joint indices.
SKELETON = (
    "<skeleton><bones>"
    + "".join(f'<bone id="{n}" name="b{n}">{AT}</bone>' for n in range(6))
    + "</bones><bonehierarchy>"
    + "".join(f'<boneparent bone="b{n}" parent="b5"/>' for n in range(5))
    + '</bonehierarchy><animations><animation name="Rise" length="1"><tracks><track bone="b0">'
    '<keyframes><keyframe time="0"/><keyframe time="1"><translate x="0" y="2" z="0"/></keyframe>'
    "</keyframes></track></tracks></animation></animations></skeleton>"
)
FULL = {
    "parts": [
        Part(None, (1, 3, 2), name="头"),
        Part(
            [
                floats(POSITION, SQUARE),
                floats(NORMAL, [(0, 0, 2)] * 4),
                floats(TANGENT, [(1, 0, 0, -1)] * 4),
                floats(UV, [(0.25, 0.75)] * 4),
                floats(UV, [(1, 2, 3, 4)] * 4),
                floats(COLOR, [(1, 0.5, 0, 1)] * 4),
            ],
            (0, 1, 2, 3),
            [(v, 1, 3) for v in range(4)] + [(0, 2, 1)],
            operation=5,
            wide=True,
        ),
    ],
    "shared": [floats(POSITION, SQUARE)],
    "weights": [(v, v, 1) for v in range(4)],
    "skeleton": "Rig.skeleton",
}


@pytest.fixture(autouse=True)
def skeleton(tmp_path):
    (tmp_path / "RIG.skeleton.xml").write_text(SKELETON)


def heaviest(character, mesh):
    return [character.skeleton.names[joint] for joint in character.meshes[mesh].joints[:, 0]]


def test_shared_and_own_vertices_with_names_and_weights(read):
    character = read(mesh_binary(**FULL))
    head, body = character.meshes
    assert (head.name, body.name) == ("头", "model")
    assert head.positions[head.triangles].tolist() == [[[1, 0, 0], [1, 1, 0], [0, 1, 0]]]
    assert heaviest(character, 0) == ["b1", "b2", "b3"]
    assert body.weights[0].tolist() == [0.75, 0.25, 0, 0]
    assert (body.normals[0].tolist(), body.tangents[0].tolist()) == ([0, 0, 1], [1, 0, 0, -1])
    assert [uvs[0].tolist() for uvs in body.uvs] == [[0.25, 0.75], [1, 2]]
    assert body.colors[0][0] == pytest.approx([1, 0.214, 0, 1], abs=1e-3)
    assert [clip.name for clip in character.clips] == ["Rise"]


def test_every_version_byte_order_and_encoding_gives_the_same(read):
    files = [
        mesh_binary(**FULL, version=version, order=order)
        for version in ("1.40", "1.41", "1.8", "1.100")
        for order in "<>"
    ]
    text = mesh_xml(**FULL).replace("\n", "\r\n")
    files += [text.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")]
    files.append(text.replace("0.", "0,").encode())
    assert len({gltf.encode(read(data)) for data in files}) == 1


@pytest.mark.parametrize("order", "<>")
def test_every_vertex_type(read, order):
    families = {0: "f4", 5: "i2", 12: "f8", 16: "u2", 20: "i4", 24: "u4", 36: "f2"}
    cases = [
        (first + n, scalar, [3, 4, 5, 6][: n + 1], [3, 4 * (n > 0)])
        for first, scalar in families.items()
        for n in range(4)
    ]
    cases += [
        (9, "u1", [200, 1, 0, 0], [200, 1]),
        (28, "i1", [-5, 1, 0, 0], [-5, 1]),
        (29, "i1", [-128, 127, 0, 0], [-1, 1]),
        (30, "u1", [51, 255, 0, 0], [0.2, 1]),
        (31, "i2", [-32767, 32767], [-1, 1]),
        (32, "i2", [32767, 0, 0, 0], [1, 0]),
        (33, "u2", [65535, 13107], [1, 0.2]),
        (34, "u2", [0, 65535, 0, 0], [0, 1]),
        (35, "u4", [511 | 513 << 10], [1, -1]),
    ]
    elements = [(UV, code, np.array([stored] * 3, scalar)) for code, scalar, stored, _ in cases]
    red = [(4, "u4", [0xFFFF0000]), (10, "u4", [0xFFFF0000]), (11, "u4", [0xFF0000FF])]
    red += [(code, "u1", [255, 0, 0, 255]) for code in (9, 30)]
    elements += [(COLOR, code, np.array([stored] * 3, scalar)) for code, scalar, stored in red]
    (mesh,) = read(mesh_binary([Part([CORNERS, *elements])], order=order)).meshes
    np.testing.assert_allclose([uvs[0] for uvs in mesh.uvs], [c[3] for c in cases], atol=1e-6)
    assert [colors[0].tolist() for colors in mesh.colors] == [[1, 0, 0, 1]] * 5


@pytest.mark.parametrize("write", [mesh_binary, mesh_xml])
@pytest.mark.parametrize(
    ("operation", "indices"), [(5, (0, 1, 2, 3)), (5, ()), (5, (0, 1, 2, 3, 3)), (6, (0, 1, 3, 2))]
)
def test_strips_and_fans_cover_the_square_facing_forward(read, write, operation, indices):
    (mesh,) = read(write([Part([floats(POSITION, SQUARE)], indices, operation=operation)])).meshes
    a, b, c = np.moveaxis(mesh.positions[mesh.triangles], 1, 0)
    assert np.cross(b - a, c - a).tolist() == [[0, 0, 1]] * 2
    assert (a + b + c).sum(axis=0).tolist() == [3, 3, 0]


def test_what_is_dropped_is_said(read):
    data = mesh_binary([Part(), Part(operation=3, name="Rope")], extra=[(0xC000, b"12345")])
    dropped = " ".join(note.message for note in read(data).notes if note.id == "dropped")
    assert "Rope" in dropped and "poses" in dropped


def test_six_weights_stay_and_loose_vertices_are_named(read):
    weights = [(0, bone, bone + 1) for bone in range(6)] + [(1, 3, 1)]
    character = read(mesh_binary([Part(weights=weights)], skeleton="rig.skeleton"))
    assert character.meshes[0].weights[0] == pytest.approx(np.array([6, 5, 4, 3, 2, 1, 0, 0]) / 21)
    assert heaviest(character, 0) == ["b5", "b3", "b0"]
    assert "weights" in {note.id for note in character.notes}


def test_weights_in_the_vertex_buffer(read):
    skin = [floats(WEIGHTS, [(0.25, 0.75)] * 3), (BONES, 9, np.array([(1, 4, 0, 0)] * 3, "u1"))]
    character = read(mesh_binary([Part([CORNERS, *skin])], skeleton="rig.skeleton"))
    assert heaviest(character, 0) == ["b4"] * 3


def test_a_missing_skeleton_is_a_warning_and_a_damaged_one_an_error(read, tmp_path):
    character = read(mesh_binary(skeleton="C:\\art\\gone.skeleton"))
    assert character.meshes[0].joints is None
    assert any("gone.skeleton" in n.message and n.level == "warning" for n in character.notes)
    assert skeleton_link(tmp_path / "model.dat") == "C:\\art\\gone.skeleton"
    (tmp_path / "gone.skeleton").write_text(SKELETON[:200])
    with pytest.raises(NpckitError, match=r"gone\.skeleton"):
        load(tmp_path / "model.dat")


def test_options_move_a_mesh_and_its_file_of_clips_alike(read):
    options = {"units": "cm", "up": "+Z", "front": "+Y"}
    model, clips = read(mesh_binary(**FULL), **options), read(SKELETON, **options)
    np.testing.assert_allclose(model.meshes[1].positions[3], [-0.01, 0, 0.01], atol=1e-7)
    np.testing.assert_allclose(model.skeleton.rest_positions[0], [0, 0, 0.01], atol=1e-7)
    np.testing.assert_allclose(clips.skeleton.rest_positions, model.skeleton.rest_positions)
    assert not clips.meshes and clips.clip("Rise").duration == 1


def test_a_folder_gives_one_recipe_for_a_mesh_and_none_for_its_skeleton(tmp_path):
    (tmp_path / "Imp.MESH.xml").write_text(mesh_xml(**FULL))
    assert [file.name for file in npckit.init(tmp_path, output=tmp_path / "out")] == ["Imp.toml"]


@pytest.mark.parametrize("write", [mesh_binary, mesh_xml])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"indices": (0, 1, 3)}, "uses vertex 3"),
        ({"indices": (0, 1)}, "whole triangles|has no v3"),
        ({"weights": [(3, 0, 1)]}, "for vertex 3"),
        ({"weights": [(0, 6, 1)]}, "bone 6"),
        ({"weights": [(0, 0, np.nan)]}, "number"),
        ({"elements": [floats(POSITION, [(np.nan, 0, 0)] * 3)]}, "finite|number"),
        ({"elements": [floats(NORMAL, TRIANGLE)]}, "no positions"),
        ({"elements": None}, "shared vertices are missing"),
        ({"operation": 1}, "no triangles"),
    ],
)
def test_a_fault_is_named(read, write, change, cause):
    with pytest.raises(NpckitError, match=cause) as caught:
        read(write([replace(Part(), **change)], skeleton="rig.skeleton"))
    assert caught.value.file.endswith("model.dat") and caught.value.hint


@pytest.mark.parametrize(
    ("version", "step"), [("2.1 R2", "OGRE-Next.*\n.*OgreMeshTool"), ("1.30", "OgreMeshUpgrader")]
)
def test_other_versions_say_what_to_do(read, version, step):
    with pytest.raises(NpckitError, match=step):
        read(mesh_binary(version=version))


def test_counts_that_the_file_cannot_hold(read):
    data, huge = mesh_binary(), struct.pack("<I", 0xFFFFFFFF)
    for at in (data.index(b"Skin\n") + 6, data.index(b"\x00\x50") + 6):
        with pytest.raises(NpckitError, match="cannot hold"):
            read(data[:at] + huge + data[at + 4 :])
    with pytest.raises(NpckitError, match="states 4,000,000,000 vertices"):
        read(mesh_xml().replace('vertexcount="3"', 'vertexcount="4000000000"'))


def test_a_cut_at_any_byte_is_an_error(read):
    data = mesh_binary(skeleton="rig.skeleton", shared=[CORNERS], weights=[(0, 0, 1)])
    # The last chunk is an empty name table, without which the model is whole.
    for size in range(len(data) - 6):
        with pytest.raises(NpckitError):
            read(data[:size])


def assert_refused_or_sound(data):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Rig.skeleton").write_text(SKELETON)
        Path(folder, "a.mesh").write_bytes(data)
        try:
            written = as_written(load(Path(folder, "a.mesh")))
        except NpckitError as error:
            assert error.file and error.hint
        else:
            require_finite(written.skeleton, written.meshes, written.clips)


BYTES = [b"\0", b"\1", b"\n", b"\x23", b"\x50", b"\xff" * 4, b"\0\0\x80\x7f", b"\0\0\0\x7f"]
WORDS = ["", "0", "-1", "1.5", "1e30", "4294967296", "nan", "<", "é", "true", "vertex", "geometry"]


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 9999), st.sampled_from(BYTES)), min_size=1, max_size=3))
def test_damaged_bytes_are_refused_or_sound(edits):
    data = bytearray(mesh_binary(**FULL))
    for place, patch in edits:
        data[place % len(data) : place % len(data) + len(patch)] = patch
    assert_refused_or_sound(data)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 9999), st.sampled_from(WORDS)), min_size=1, max_size=2))
def test_damaged_xml_is_refused_or_sound(edits):
    parts = re.split(r'(")', mesh_xml(**FULL))
    for place, word in edits:
        parts[place % (len(parts) // 4) * 4 + 2] = word
    assert_refused_or_sound("".join(parts).encode())
