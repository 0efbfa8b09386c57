"""Expected points are in Blockbench's axes, which face -Z; `shown` turns ours to match."""

import base64
import copy
import json

import numpy as np
import pytest

import npckit
from npckit.core import affine, pixels, quat
from npckit.core.errors import NpckitError
from npckit.core.material import BASE_COLOR, EMISSIVE
from npckit.core.sampling import sample
from npckit.formats import SUFFIXES, as_written, bedrock, load, save
from npckit.storage.files import files_in
from support.references import validator_errors

CUBE = {"origin": [-8, 12, -2], "size": [4, 12, 4], "uv": [40, 16]}
ARM = {"name": "arm", "pivot": [-5, 22, 0], "cubes": [CUBE]}
TURNED = CUBE | {"inflate": 0.5, "pivot": [-6, 12, 0], "rotation": [0, 45, 0]}
# The vertex at the bottom left of the first face, which is the north one.
CORNER = 3


def geometry(*bones):
    about = {"identifier": "geometry.npc", "texture_width": 64, "texture_height": 64}
    return {"minecraft:geometry": [{"description": about, "bones": list(bones or [ARM])}]}


def png(color=(200, 100, 50, 255), height=4):
    return pixels.encode_png(np.full((height, 4, 4), color, np.uint8)).data


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


@pytest.fixture
def model(tmp_path):
    def model(*bones, arm=None, clip=None, **options):
        stated = {"animation_length": 1, "bones": {"arm": arm or {}}} | (clip or {})
        write(tmp_path / "npc.animation.json", {"animations": {"move": stated}})
        write(tmp_path / "npc.png", png())
        return load(write(tmp_path / "npc.geo.json", geometry(*bones)), **options)

    return model


def shown(character, time=0.0, clip=0):
    skeleton, mesh = character.skeleton, character.meshes[0]
    pose = sample(skeleton, character.clips[clip], [time])[0]
    skinning = skeleton.model_matrices(pose) @ skeleton.inverse_binds
    return affine.points(skinning[mesh.joints[:, 0]], mesh.positions) * [-1, 1, -1]


def pitch(character, *times):
    turns = sample(character.skeleton, character.clips[0], times).rotations[:, 0]
    return np.degrees(quat.to_rotvec(turns)[:, 0])


def height(character, *times):
    return sample(character.skeleton, character.clips[0], times).translations[:, 0, 1] * 16 - 22


def said(character):
    return "\n".join(note.message for note in character.notes)


def colors(character, slot=BASE_COLOR):
    return pixels.decode(character.meshes[0].material.textures[slot].image)


@pytest.mark.parametrize(
    ("bone", "arm", "expected"),
    [
        ({}, {}, (0.5, 0.75, -0.125)),
        ({}, {"rotation": [-90, 0, 0]}, (0.5, 1.5, -0.625)),
        ({}, {"rotation": [0, 0, 90]}, (0.9375, 1.5625, -0.125)),
        ({}, {"rotation": [30, 45, 60]}, (0.829456, 1.062862, 0.277007)),
        ({"rotation": [10, 20, 30]}, {"rotation": [20, 25, 30]}, (0.829456, 1.062862, 0.277007)),
        (
            {"rotation": [10, 20, 30]},
            {"rotation": [20, 25, 30], "position": [1, 2, 3], "scale": [2, 1, 1]},
            (0.833247, 1.302682, 0.597089),
        ),
        ({"cubes": [TURNED]}, {}, (0.595971, 0.71875, 0)),
        (
            {"cubes": [TURNED], "parent": "hub"},
            {"rotation": [-90, 0, 0]},
            (0.65625, 1.375, 0.595971),
        ),
    ],
)
def test_a_corner_lands_where_it_was_worked_out(model, bone, arm, expected):
    character = model(ARM | bone, {"name": "hub", "rotation": [0, 90, 0]}, arm=arm)
    assert shown(character)[CORNER] == pytest.approx(expected, abs=1e-6)


def test_it_faces_forward_with_outward_faces_and_unfiltered_pixels(model):
    character = as_written(model())
    mesh = character.meshes[0]
    assert character.front == "+Z" and mesh.normals[CORNER] == pytest.approx([0, 0, 1])
    a, b, c = mesh.positions[mesh.triangles].transpose(1, 0, 2)
    assert (np.sum(np.cross(b - a, c - a) * (a - mesh.positions.mean(axis=0)), axis=1) > 0).all()
    assert mesh.material.textures[BASE_COLOR].mag_filter == 9728


def test_frame_options_describe_what_blockbench_shows(model):
    plain = model().meshes[0].positions
    assert model(units=0.125, front="-Z").meshes[0].positions == pytest.approx(plain * 2)
    assert model(front="+Z").meshes[0].positions == pytest.approx(plain * [-1, 1, -1])


FACE = {"uv": [8, 8], "uv_size": [4, 2]}


@pytest.mark.parametrize(
    ("bone", "cube", "blockbench", "geckolib"),
    [
        ({}, {}, (44, 32), (44, 32)),
        ({}, {"size": [4.9, 12.9, 4.9]}, (44, 32), (44, 32)),
        ({}, {"mirror": True}, (48, 32), (48, 32)),
        ({"mirror": True}, {}, (48, 32), (44, 32)),
        ({}, {"uv": {"north": FACE}, "mirror": True}, (8, 10), (12, 10)),
        ({}, {"uv": {"north": FACE | {"uv_rotation": 90}}}, (12, 10), (12, 10)),
    ],
)
def test_uvs_in_each_dialect(model, bone, cube, blockbench, geckolib):
    for dialect, expected in (("blockbench", blockbench), ("geckolib", geckolib)):
        mesh = model(ARM | bone | {"cubes": [CUBE | cube]}, dialect=dialect).meshes[0]
        assert mesh.uvs[0][CORNER] * 64 == pytest.approx(expected)


def test_convert_takes_the_dialect(model, tmp_path):
    model(ARM | {"mirror": True})
    written = npckit.convert(tmp_path / "npc.geo.json", tmp_path / "out.glb", dialect="geckolib")
    assert written.meshes[0].uvs[0][CORNER, 0] * 64 == 44
    with pytest.raises(NpckitError, match='did you mean "geckolib"'):
        model(dialect="gecko")


def test_a_flat_cube_is_two_faces_that_do_not_coincide(model):
    mesh = model(ARM | {"cubes": [CUBE | {"size": [4, 12, 0]}]}).meshes[0]
    assert len(mesh.triangles) == 4 and 0 < np.ptp(mesh.positions[:, 2]) < 0.001


def test_locators_are_sockets_and_effects_are_events(model):
    effects = {
        "sound_effects": {"0.5": [{"effect": "flap"}]},
        "particle_effects": {"0.25": {"effect": "dust", "locator": "grip"}},
        "timeline": {"0.75": "hit;", "9": "late;"},
    }
    character = as_written(read := model(ARM | {"locators": {"grip": [-6, 14, -4]}}, clip=effects))
    (socket,) = character.sockets
    assert (socket.name, socket.joint) == ("grip", "arm")
    assert socket.position == pytest.approx([-1 / 16, -0.5, 0.25])
    assert [(e.name, e.time, e.data) for e in character.clips[0].events] == [
        ("dust", 0.25, {"type": "particle", "locator": "grip"}),
        ("flap", 0.5, {"type": "sound"}),
        ("timeline", 0.75, {"type": "timeline", "script": "hit;"}),
    ]
    assert "outside their clip" in said(read)


def test_legacy_geometry_inherits_bones(read):
    base = {"texturewidth": 128, "textureheight": 32, "bones": [ARM]}
    child = {"bones": [{"name": "hand", "parent": "ARM"}]}
    text = json.dumps({"geometry.base": base, "geometry.npc:geometry.base": child})
    character = read(text, "npc.json")
    assert character.skeleton.names == ("arm", "hand") and character.skeleton.parents[1] == 0
    assert character.meshes[0].uvs[0][CORNER] == pytest.approx([44 / 128, 1])


def test_molang_plays_over_time(model):
    character = model(arm={"rotation": ["40 * math.cos(360 * query.anim_time)", 0, 0]})
    assert pitch(character, 0, 0.25, 0.5) == pytest.approx([40, 0, -40], abs=1e-4)
    assert not character.notes


@pytest.mark.parametrize(
    ("text", "length", "words"),
    [
        ("math.sin(q.anim_time * 240)", 1.5, "where they repeat"),
        ("q.anim_time", 4, "no length or cycle"),
        ("q.is_flying", 1, "query.is_flying"),
        ("math.random(1, 3)", 1, "math.random"),
        ("math.sqrt(-1)", 1, "no usable number"),
        ("1 +* 2", 1, '"*" is out of place'),
    ],
)
def test_missing_lengths_and_doubtful_molang_are_reported(model, text, length, words):
    character = model(arm={"rotation": [text, 0, 0]}, clip={"animation_length": None})
    assert character.clips[0].duration == length
    assert words in said(character) and "no length" in said(character)


@pytest.mark.parametrize(
    ("easing", "share"),
    [
        ({"easing": "easeInQuart"}, 2.5 / 40),
        ({"easing": "easeinquart"}, 2.5 / 40),
        ({"easing": "easeInWobble"}, 0.5),
        ({"easing": "easeOutBack"}, 1.0876975),
        ({"easing": "easeInOutCirc"}, 0.5),
        ({"easing": "easeInQuint"}, 1 / 32),
        ({"easing": "easeInQuint", "dialect": "geckolib"}, 1 / 16),
        ({"easing": "easeInBounce"}, 0.53125),
        ({"easing": "easeInElastic", "easingArgs": [2]}, 1 + 0.5**1.5),
        ({"easing": "step", "easingArgs": [3]}, 1 / 3),
    ],
)
def test_easings_shape_the_way_to_their_key(model, easing, share):
    keys = {"0.0": {"vector": [0, 0, 0]}, "1.0": {"vector": [40, 0, 0], **easing}}
    character = model(arm={"rotation": keys}, dialect=easing.get("dialect", "blockbench"))
    assert pitch(character, 0.5) == pytest.approx(40 * share, abs=1e-4)
    assert ("easeInWobble" in said(character)) == ("Wobble" in easing["easing"])


@pytest.mark.parametrize(
    ("dialect", "loop", "time", "expected"),
    [
        ("blockbench", False, 1.5, 21.25),
        ("geckolib", False, 1.5, 20.625),
        ("blockbench", False, 0.5, 3.75),
        ("blockbench", True, 0.5, 1.875),
    ],
)
def test_catmull_rom_in_each_dialect(model, dialect, loop, time, expected):
    keys = {
        t: {"post": [0, y, 0], "lerp_mode": "catmullrom"} for t, y in enumerate([0, 10, 30, 20])
    }
    character = model(
        arm={"position": keys}, clip={"animation_length": 3, "loop": loop}, dialect=dialect
    )
    assert height(character, time) == pytest.approx(expected)
    assert character.clips[0].loop is loop


@pytest.mark.parametrize(
    "channel",
    [
        2,
        "1 + 1",
        [0, "2", 0],
        {"vector": [0, 2, 0]},
        {"post": [0, 2, 0], "lerp_mode": "catmullrom"},
        {"1.0": 4, "0.0": [0, 0, 0]},
        {
            "0": {"post": {"vector": [0, 0, 0]}},
            "1": {"pre": {"vector": [0, 4, 0]}, "post": [9] * 3},
        },
        {"0.75": {"pre": [0, 2, 0]}},
    ],
)
def test_every_spelling_of_keys(model, channel):
    assert height(model(arm={"position": channel}), 0.5) == pytest.approx(2, abs=1e-3)


def test_a_key_jumps_from_pre_to_post(model):
    keys = {"0": 0, "0.5": {"pre": 0, "post": 8}}
    assert height(as_written(model(arm={"position": keys})), 0.499, 0.501) == pytest.approx([0, 8])


def test_a_fast_spin_makes_all_its_turns(model):
    character = model(arm={"rotation": {"0": [0, 0, 0], "0.05": [720, 0, 0]}})
    assert pitch(character, 0.05 / 8, 0.05 * 7 / 8) == pytest.approx([90, -90], abs=0.01)


def test_only_blockbench_finds_bones_in_any_letter_case(model):
    clip = {"bones": {"ARM": {"position": 2}}}
    assert height(model(clip=clip), 0) == pytest.approx(2)
    assert "lacks: ARM" in said(model(clip=clip, dialect="geckolib"))


def test_a_pack_gives_clips_texture_glow_and_the_top_frame(tmp_path):
    write(
        tmp_path / "Animations/mob/npc.animation.json",
        {"animations": {"a": {"loop": True, "animation_length": 1}}},
    )
    write(tmp_path / "textures/mob/NPC.png", png(height=12))
    write(tmp_path / "textures/mob/npc.png.mcmeta", {"animation": {}})
    mask = np.zeros((4, 4, 4), np.uint8)
    mask[0, 0] = 0, 0, 255, 255
    write(tmp_path / "textures/mob/npc_glowmask.png", pixels.encode_png(mask).data)
    character = load(write(tmp_path / "geo/mob/npc.geo.json", geometry()))
    assert len(character.clips) == 1 and not character.notes
    assert colors(character).shape == (4, 4, 4)
    assert colors(character, EMISSIVE)[0, :2, :3].tolist() == [[200, 100, 50], [0, 0, 0]]
    assert colors(character)[0, :2].tolist() == [[0, 0, 0, 255], [200, 100, 50, 255]]
    assert files_in(tmp_path, SUFFIXES, deep=True) == [tmp_path / "geo/mob/npc.geo.json"]


def test_a_texture_of_another_name_is_taken_only_by_a_lone_model(tmp_path):
    file = write(tmp_path / "npc.geo.json", geometry())
    write(tmp_path / "blue.png", png())
    assert "took blue.png" in said(load(file))
    write(tmp_path / "other.geo.json", geometry())
    assert "found no texture" in said(load(file))
    write(tmp_path / "npc.png", png()[:40])
    assert "damaged" in said(load(file))


def test_a_caller_may_choose_the_texture_and_clips(tmp_path):
    shape = bedrock.read_geometry(write(tmp_path / "hat.json", geometry()))
    style = bedrock.read_material(write(tmp_path / "red.png", png((255, 0, 0, 255))), (64, 64))
    file = write(tmp_path / "x.json", {"animations": {"idle": {"bones": {"arm": {"position": 2}}}}})
    character = bedrock.assemble("hat", shape, [style], bedrock.read_animations(file))
    assert colors(character)[0, 0, 0] == 255 and height(character, 0) == pytest.approx(2)


def project(version="5.0", interpolation="linear", end=(-1, 2, 3)):
    keys = [
        {
            "channel": "position",
            "time": time,
            "interpolation": interpolation,
            "data_points": [dict(zip("xyz", (f"{v}\n" for v in value), strict=True))],
            "bezier_right_time": [1 / 3] * 3,
            "bezier_left_time": [-1 / 3] * 3,
        }
        for time, value in ((1, end), (0, (0, 0, 0)))
    ]
    faces = {"north": {"uv": [44, 20, 48, 32], "texture": 0}, "up": {"texture": None}}
    group = {"uuid": "g", "name": "arm", "origin": [5, 22, 0]}
    return {
        "meta": {"format_version": version, "model_format": "free"},
        "resolution": {"width": 64, "height": 64},
        "elements": [
            {"uuid": "c", "from": [4, 12, -2], "to": [8, 24, 2], "faces": faces},
            {"uuid": "l", "type": "locator", "name": "grip", "position": [5, 6, 0]},
            {"uuid": "m", "type": "mesh"},
        ],
        "groups": [group] if version == "5.0" else [],
        "outliner": [({"uuid": "g"} if version == "5.0" else group) | {"children": list("clm")}],
        "textures": [{"source": f"data:image/png;base64,{base64.b64encode(png()).decode()}"}],
        "animations": [{"name": "move", "length": 1, "animators": {"g": {"keyframes": keys}}}],
    }


@pytest.mark.parametrize(("version", "x"), [("4.10", 1), ("5.0", -1)])
def test_a_project_of_either_age(read, version, x):
    character = read(json.dumps(project(version, end=(x, 2, 3))))
    assert shown(character, 1)[CORNER] == pytest.approx(np.array([7, 14, 1]) / 16)
    assert character.meshes[0].uvs[0][CORNER] * 64 == pytest.approx([44, 32])
    assert character.triangle_count == 2 and colors(character)[0, 0, 0] == 200
    assert character.sockets[0].position == (0, -1, 0) and "mesh elements" in said(character)


@pytest.mark.parametrize(("mode", "expected"), [("linear", 0.5), ("step", 0), ("bezier", 0.3125)])
def test_a_projects_interpolations(read, mode, expected):
    character = read(json.dumps(project(interpolation=mode)))
    assert height(character, 0.25) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_people_save_them(read, encoding):
    text = json.dumps(geometry(ARM | {"name": "手臂"}), indent="\t", ensure_ascii=False)
    saved = f"// mine\n{text[:-1]}, /* end */ }}".replace("\n", "\r\n").encode(encoding)
    assert read(saved, "村 民.GEO.JSON").skeleton.names == ("手臂",)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (json.dumps(geometry())[:-20], "not valid JSON"),
        ('{"minecraft:geometry": []}', "no geometry"),
        ('{"animations": {}}', "clips but no model"),
        ('{"geometry.a:geometry.a": {}}', "extends itself"),
        (geometry(ARM | {"pivot": [0, float("nan"), 0]}), 'bone "arm".*NaN'),
        (geometry(ARM | {"parent": "b"}, {"name": "b", "parent": "arm"}), "own ancestor"),
        (geometry(*[{}] * 4097), "4,097 bones, .* at most 4,096"),
    ],
    ids=range(7),
)
def test_bad_models_name_the_cause(read, content, words):
    with pytest.raises(NpckitError, match=words):
        read(content if isinstance(content, str) else json.dumps(content))


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ({"1e6": 1}, "over an hour"),
        ({"soon": 1}, 'npc.animation.json, clip "move", bone "arm": a key.s time'),
        ({"0": 0, "1": {"vector": 1, "easing": "step", "easingArgs": [1e9]}}, "4,000,000 keys"),
        ({"0": 0, "1": 1e9}, "4,000,000 keys"),
    ],
)
def test_bad_clips_name_the_cause(model, key, words):
    with pytest.raises(NpckitError, match=words):
        model(arm={"rotation": key}, clip={"animation_length": None})


def damaged(value):
    """Copies of JSON with each value in turn replaced by each kind of wrong one."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(min(len(value), 2)):
            for wrong in (None, "x", -1e9, float("inf"), [], [[]], {"a": 1}, *damaged(value[key])):
                changed = copy.copy(value)
                changed[key] = wrong
                yield changed


def test_any_wrong_value_gives_a_character_or_an_error(tmp_path):
    key = {"pre": [1, "q.anim_time", 0], "post": {"vector": 1}, "easing": "step", "easingArgs": [2]}
    clip = {"bones": {"arm": {"rotation": {"0": 0, "0.1": key}}}, "timeline": {"0": ["a"]}}
    bone = ARM | {"cubes": [TURNED, CUBE | {"uv": {"up": FACE}}], "locators": {"a": [0, 0, 0]}}
    outcomes = set()
    for name, loaded, whole in (
        ("a.bbmodel", "a.bbmodel", project()),
        ("b.geo.json", "b.geo.json", geometry(bone)),
        ("b.animation.json", "b.geo.json", {"animations": {"move": clip}}),
    ):
        for content in (*damaged(whole), whole):
            write(tmp_path / name, content)
            try:
                outcomes.add(type(load(tmp_path / loaded)))
            except NpckitError:
                outcomes.add(NpckitError)
    assert outcomes == {npckit.Character, NpckitError}


def test_every_real_set_converts_to_a_valid_textured_glb(corpus, tmp_path):
    files = [*corpus.glob("gecko/*/*.geo.json"), *corpus.glob("gecko/*/*.bbmodel")]
    assert len(files) >= 13
    for file in files:
        character = load(file)
        assert character.clips and all(mesh.material.textures for mesh in character.meshes), file
        save(character, tmp_path / "out.glb")
        assert not validator_errors(tmp_path / "out.glb"), file


def test_a_real_project_plays_as_its_export_does(corpus):
    folder = corpus / "gecko/shapeshifter"
    saved, exported = (load(folder / f"shapeshifter.geo.{end}") for end in ("bbmodel", "json"))
    names = [clip.name for clip in exported.clips]
    for index, clip in enumerate(saved.clips):
        ours = np.hstack([shown(saved, 0.4, index), saved.meshes[0].uvs[0]])
        theirs = np.hstack(
            [shown(exported, 0.4, names.index(clip.name)), exported.meshes[0].uvs[0]]
        )
        assert np.abs(ours[:, None] - theirs).max(axis=2).min(axis=1).max() < 1e-5, clip.name
