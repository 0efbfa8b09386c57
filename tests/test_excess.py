"""Small files that ask for a great deal. None is timed: unguarded, each would hang or crash."""

import io
import json
import zipfile

import numpy as np
import pytest

import npckit
from npckit.core.errors import NpckitError
from npckit.formats import gltf, load, polygons
from npckit.formats.ogre import clips, skeletons
from npckit.reactions.media import Media
from npckit.reactions.units import pick, scan
from npckit.runtime import World
from npckit.statemachine import parse_family, reading
from npckit.statemachine.terms import parse_transition
from npckit.storage.documents import read_document
from support import crowds, texts
from support.gltf_files import Gltf, about
from support.ogre_files import Anim, Bone, Key, skeleton_bytes, skeleton_xml, turn
from support.ogre_meshes import Part, mesh_binary

MANY = 300_000
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def bones(count):
    return [Bone(f"b{n}", f"b{n - 1}" if n else None, (0, 0.1, 0)) for n in range(count)]


DOCUMENTS = {
    "open comments": ("{" + "/* " * MANY, "not valid JSON"),
    "open strings": ('{"' + '\\"' * MANY, "not valid JSON"),
    "dotted key": ("a." * MANY + "a = 1", "nested too deeply"),
    "dotted heading": ("[" + '"a" . ' * MANY + "a]", "nested too deeply"),
    "long number": ("a = 0x" + "f" * 9000, "a: this number is too large"),
}
MODELS = {
    "spaces": (
        texts.bvh(texts.swaying(2)).replace("Frames: 2", f"Frames{' ' * MANY}2 2"),
        '"Frames:" and a number',
    ),
    "groups": (TRIANGLE + "".join(f"g {n}\nf 1 2 3\n" for n in range(16_385)), "16,385 parts"),
    "libraries": (
        f"{TRIANGLE}f 1 2 3\nmtllib " + " ".join(f"{n}.mtl" for n in range(1025)),
        "1,025 material libraries",
    ),
    "declarations": ("<mesh>" + "<?xml " * MANY, "not valid XML"),
    "bones": (skeleton_bytes(bones(1025)), "1,025 bones"),
    "links": (skeleton_bytes(bones(1), links=[("a", 1)] * 1025), "1,025 links"),
    "submeshes": (mesh_binary([Part(None)] * 16_385), "16,385 submeshes"),
    "empty clips": (skeleton_bytes(bones(200), [Anim("a", 1)] * 2000), "next to no keys"),
    "animations": (skeleton_bytes(bones(1), [Anim("a", 1)] * 2049), "2,049 animations"),
    "large handle": (skeleton_xml([Bone("a", handle=2**40)]), "handle"),
    "negative handle": (skeleton_xml([Bone("a", handle=-5)]), "handle"),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_is_refused(tmp_path, name):
    with pytest.raises(NpckitError, match=DOCUMENTS[name][1]):
        read_document(put(tmp_path / "a.toml", DOCUMENTS[name][0]))


@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_refused(tmp_path, name):
    with pytest.raises(NpckitError, match=MODELS[name][1]):
        load(put(tmp_path / "a", MODELS[name][0]))


def test_a_long_number_in_a_material_library_is_passed_over(tmp_path):
    put(tmp_path / "a.mtl", f"newmtl a\nmap_Kd -o {'1' * MANY}x")
    assert load(put(tmp_path / "a.obj", f"mtllib a.mtl\n{TRIANGLE}f 1 2 3")).triangle_count == 1


def test_cutting_up_crossed_outlines_ends(monkeypatch):
    monkeypatch.setattr(polygons, "_EAR_TESTS", 100_000)
    points = np.random.default_rng(0).random((200, 3))
    with pytest.raises(NpckitError, match="may cross themselves"):
        polygons.triangulate(points, np.array([0]), np.array([200]))


def test_sharp_turns_cannot_make_keys_without_end(tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "_KEYS", 10)
    keys = [Key(0), Key(1, rotation=turn("x", 170))]
    with pytest.raises(NpckitError, match=r'animation "a": .*too many keys'):
        load(put(tmp_path / "a", skeleton_bytes(bones(2), [Anim("a", 1, {"b0": keys})])))


def tumbling(count, animations, keys, scale=None):
    """A chain of `count` bones, each of which turns by 170 degrees from key to key."""
    track = [Key(n / 30, rotation=turn("x", 170 * n), scale=scale) for n in range(keys)]
    tracks = dict.fromkeys((bone.name for bone in bones(count)), track)
    takes = [Anim(f"a{n}", track[-1].time, tracks) for n in range(animations)]
    return skeleton_bytes(bones(count), takes)


def test_too_many_sharp_turns_are_counted_before_any_is_baked(tmp_path, monkeypatch):
    monkeypatch.delattr(clips, "channels")
    with pytest.raises(NpckitError, match="too many keys"):
        load(put(tmp_path / "a", tumbling(200, 24, 5)))


def test_the_count_refuses_no_file_whose_keys_fit(tmp_path, monkeypatch):
    file = put(tmp_path / "a", tumbling(4, 2, 3))
    baked = sum(len(channel.times) for clip in load(file).clips for channel in clip.channels)
    monkeypatch.setattr(clips, "_KEYS_A_KEY", 0)
    monkeypatch.setattr(clips, "_KEYS", baked)
    assert len(load(file).clips) == 2
    monkeypatch.setattr(clips, "_KEYS", baked - 1)
    with pytest.raises(NpckitError, match="too many keys"):
        load(file)


def test_uneven_scales_down_a_long_chain_end(tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "_READS", 0)
    with pytest.raises(NpckitError, match=r'animation "a0": .*uneven scales take too long'):
        load(put(tmp_path / "a", tumbling(20, 1, 2, scale=(1, 1.1, 1))))


def test_a_skeleton_that_is_linked_again_is_read_once(tmp_path, monkeypatch):
    put(tmp_path / "moves.skeleton", tumbling(1, 1, 1))
    spellings = ["moves.skeleton", "MOVES.skeleton", "gone/moves.skeleton"]
    file = put(tmp_path / "a", skeleton_bytes(bones(1), links=[(name, 1) for name in spellings]))
    reads = []
    monkeypatch.setattr(skeletons, "read_bytes", lambda p: reads.append(p) or p.read_bytes())
    assert [clip.name for clip in load(file).clips] == ["a0"]
    assert len(reads) == 1


def test_a_long_line_of_bedrock_bases_is_passed_once(tmp_path):
    count = 60_000
    models = {f"geometry.{n}:geometry.{n + 1}": {str(n): 0} for n in range(count)}
    cube = {"origin": [0, 0, 0], "size": [1, 1, 1], "uv": [0, 0]}
    models[f"geometry.{count}"] = {"bones": [{"name": "last", "cubes": [cube]}]}
    assert load(put(tmp_path / "a.geo.json", json.dumps(models))).skeleton.names == ("last",)


def test_a_long_number_in_a_transition_is_passed_once():
    with pytest.raises(NpckitError, match="is not a condition"):
        parse_transition(f"speed > {'1' * MANY}x", "run", {})


def chain(joints, animations):
    """A glTF chain with a triangle at its end. Each clip turns one joint."""
    file = Gltf()
    for n in range(joints):
        file.node(f"j{n}", n - 1 if n else None, translation=[0, 1 / joints, 0])
    file.node(mesh=file.mesh(joints=[joints - 1]), skin=file.add("skins", joints=[*range(joints)]))
    for n in range(animations):
        file.clip(f"c{n}", (n % joints, "rotation", [0, 1], [about("z", 0), about("z", 20)]))
    return file


def test_a_chain_of_a_thousand_joints_is_inspected(tmp_path):
    assert len(npckit.inspect(chain(1000, 1).save(tmp_path / "a.gltf"))["joints"]) == 1000


def test_clips_times_joints_are_bounded_when_written(tmp_path, monkeypatch):
    character = load(chain(4, 4).save(tmp_path / "a.gltf"))
    monkeypatch.setattr(gltf.clips, "MAX_RESTING_CHANNELS", 11)
    with pytest.raises(NpckitError, match="4 clips must each key all 4 properties"):
        gltf.encode(character)


@pytest.mark.parametrize(
    "script",
    [
        "material B {\n"
        + "technique {}\n" * 900
        + "}\nmaterial Skin : B {\n"
        + "technique * { pass a {} }\n" * 450
        + "}",
        'material Skin {\nset $a "' + "1 " * 20_000 + '"\ndiffuse ' + "$a " * 20_000 + "\n}",
    ],
    ids=["wildcards", "variables"],
)
def test_a_material_that_multiplies_itself_is_left_out(tmp_path, script):
    put(tmp_path / "media" / "a.material", script)
    notes = load(put(tmp_path / "media" / "a.mesh", mesh_binary())).notes
    assert any("too large" in note.message for note in notes)


def test_blank_lines_in_unit_text_are_passed_once(tmp_path):
    put(tmp_path / "media/units/a.dat", "[UNIT]" + "\n" * MANY + "x\n<STRING>NAME:imp")
    names = put(tmp_path / "names.txt", "\n" * MANY + "imp")
    (unit,), _ = pick(scan(Media.of(tmp_path)), names)
    assert unit.reason == "bad_unit"


def test_unit_types_cannot_multiply_a_base_without_end(monkeypatch):
    monkeypatch.setattr(reading, "_MOST_VALUES", 100)
    many = {f"s{n}": {} for n in range(20)}
    with pytest.raises(NpckitError, match="over 100 values"):
        parse_family({"base": {"states": many}, "override": many})


def archive(write, compression=zipfile.ZIP_STORED):
    member, whole = io.BytesIO(), io.BytesIO()
    write(member)
    with zipfile.ZipFile(whole, "w", compression) as file:
        file.writestr("crowd.header.npy", member.getvalue())
    return whole.getvalue()


def changed(saved, name, change):
    arrays, stream = dict(np.load(io.BytesIO(saved))), io.BytesIO()
    np.savez(stream, **arrays | {name: change(arrays[name])})
    return stream.getvalue()


def far_on(tracks):
    tracks["position"] = 1e30
    return tracks


@pytest.mark.parametrize(
    ("name", "change"),
    [("state.tracks", far_on), ("crowd.masks", lambda masks: np.full(masks.shape, b"x"))],
)
def test_a_snapshot_with_impossible_values_changes_nothing(name, change):
    crowd = npckit.Crowd(crowds.actor(), count=1)
    saved = crowd.save()
    with pytest.raises(NpckitError, match="damaged"):
        crowd.restore(changed(saved, name, change))
    assert crowd.save() == saved


def test_a_snapshot_cannot_state_more_than_it_holds():
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**15,)}
    for saved in (
        archive(lambda file: np.lib.format.write_array_header_1_0(file, header)),
        archive(lambda file: np.save(file, np.frombuffer(b"[" * MANY, np.uint8))),
        archive(lambda file: np.save(file, np.zeros(MANY)), zipfile.ZIP_DEFLATED),
    ):
        for keeper in (World(), npckit.Crowd(crowds.actor())):
            with pytest.raises(NpckitError, match="damaged"):
                keeper.restore(saved)
