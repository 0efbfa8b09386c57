import copy
import json
import random
from pathlib import Path

import numpy as np
import pytest

import npckit
from npckit.formats import gltf
from support.figures import biped
from support.gltf_files import TRIANGLE, about, arm

pytestmark = pytest.mark.filterwarnings("error")


def changed(root, path, value):
    root = holder = copy.deepcopy(root)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return root


def rich():
    """A small file with one of most things."""
    file = arm()
    texture = {"index": file.texture(sampler=file.add("samplers", wrapS=33071)), "texCoord": 0}
    material = file.add(
        "materials",
        pbrMetallicRoughness={"baseColorTexture": texture, "baseColorFactor": [1, 1, 1, 1]},
        extensions={"KHR_materials_ior": {"ior": 1.4}},
    )
    mesh = file.mesh(
        attributes={"NORMAL": np.eye(3), "TEXCOORD_0": np.eye(3)[:, :2]},
        indices=file.accessor([0, 1, 2], "u2"),
        targets=[{"POSITION": file.accessor(TRIANGLE)}],
        material=material,
    )
    face = file.node("face", 1, mesh=mesh, weights=[0.5], scale=[2, 2, 2], rotation=about("x", 9))
    file.node("grip", 2, translation=[0, 1, 0], extras={"npckit": {"socket": "grip"}})
    hop = (0, "translation", [0, 1], [(0, 1, 0), (0, 1.1, 0)])
    file.clip("Walk", (face, "weights", [0, 1], [0, 1]), hop)
    events = [{"name": "step", "time": 0.5, "data": {"a": 1}}]
    stated = {"kind": "walk", "loop": True, "speed": 1, "direction": [0, 1], "events": events}
    file.root["animations"][1]["extras"] = {"npckit": stated}
    file.root["extras"] = {
        "npckit": {"format_version": 1, "front": "+Z", "roles": {"hips": "hips"}}
    }
    return file.complete()


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("asset", "version"), "1.0", "glTF 1.0"),
        (("extras", "npckit", "format_version"), 2, "newer npckit"),
        (("extensionsRequired",), ["EXT_unheard_of"], "EXT_unheard_of"),
        (("nodes", 2, "children"), [0], "its own ancestor"),
        (("nodes", 3, "children"), [2], "two parents"),
        (("nodes", 3, "mesh"), 9, r"meshes\[9\]"),
        (("nodes", 3, "skin"), -1, r"skins\[-1\]"),
        (("nodes", 1, "translation"), [0, float("nan"), 0], '"spine".* not finite'),
        (("nodes", 1, "translation"), [0, 1e39, 0], '"spine".* not finite'),
        (("skins", 0, "joints"), [0, 1], "joint 2"),
        (("accessors", 0, "count"), 2**40, "does not fit"),
        (("accessors", 0), {"count": 2**40, "type": "VEC3", "componentType": 5126}, "no data"),
        (("bufferViews", 0, "byteLength"), 2**40, "cut short"),
        (("meshes", 1, "primitives", 0, "attributes", "POSITION"), 4, "do not fit|vertex 2"),
        (("buffers", 0, "uri"), "gone.bin", "gone.bin"),
        (("images", 0), {"uri": "gone.png"}, "gone.png"),
        (("images", 0), {"uri": "https://example.invalid/a.png"}, "nothing from the network"),
        (("images", 0, "bufferView"), 0, "damaged"),
        (("animations", 0, "samplers", 0, "interpolation"), "CUBICSPLINE", "do not fit"),
    ],
)
def test_a_fault_is_one_error_with_the_file_and_its_cause(path, value, message, tmp_path):
    (tmp_path / "bad.gltf").write_text(json.dumps(changed(rich(), path, value)))
    with pytest.raises(npckit.NpckitError, match=message) as caught:
        npckit.load(tmp_path / "bad.gltf")
    assert caught.value.file.endswith("bad.gltf")


def test_a_glb_cut_at_any_point_is_refused(tmp_path):
    glb = gltf.encode(biped())
    for length in (*range(24), *range(24, len(glb), 997), len(glb) - 1):
        (tmp_path / "cut.glb").write_bytes(glb[:length])
        with pytest.raises(npckit.NpckitError, match=r"cut\.glb"):
            npckit.load(tmp_path / "cut.glb")


def test_keys_in_the_wrong_unit_are_refused_before_they_fill_the_memory(tmp_path):
    file = arm()
    file.clip("Ticks", (2, "rotation", [0, 4.6e10], [about("z", 0), about("z", 9)]))
    with pytest.raises(npckit.NpckitError, match=r"in\.gltf.*Ticks"):
        npckit.check(file.save(tmp_path / "in.gltf"))


def survives(data):
    """Whether `data` was read. If so, it must be fit to check, write and read again."""
    try:
        character = gltf.decode(data, Path("mutant.glb"))
        json.dumps(npckit.check(character).to_dict(), allow_nan=False)
        written = gltf.encode(character)
    except npckit.NpckitError:
        return False
    assert gltf.decode(written, Path("again.glb")).triangle_count == character.triangle_count
    return True


def paths_in(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from paths_in(value[key], (*path, key))


ODD = [None, True, -1, 0, 1, 2, 2**33, 0.5, 1e-30, 1e30, 1e300, float("nan"), "", "x", [], [0], {}]


def test_any_value_anywhere_in_the_json_gives_an_error_or_a_sound_character():
    root, rng = rich(), random.Random(0)
    outcomes = []
    for path in paths_in(root):
        for value in rng.sample(ODD, 2):
            try:
                outcomes.append(survives(json.dumps(changed(root, path, value)).encode()))
            except Exception as error:
                error.add_note(f"with {value!r} at {path}")
                raise
    assert 0.2 < np.mean(outcomes) < 0.8


def test_damaged_bytes_give_an_error_or_a_sound_character():
    glb = gltf.encode(gltf.decode(json.dumps(rich()).encode(), Path("rich.gltf")))
    binary, rng = glb.index(b"BIN\0"), random.Random(0)
    outcomes = []
    for trial in range(400):
        data = bytearray(glb)
        for _ in range(rng.randint(1, 4)):
            data[rng.randrange(binary if trial % 4 else 0, len(glb))] = rng.randrange(256)
        outcomes.append(survives(bytes(data)))
    assert 0.2 < np.mean(outcomes) < 0.9
