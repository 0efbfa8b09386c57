"""What came in goes out: empties, cameras, lights, extras, attribution and extensions."""

import json
from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.anatomy.infer import rig_of
from npckit.anatomy.summary import anatomy_summary
from npckit.core import affine
from npckit.core.agreement import disagreement
from npckit.formats import gltf
from npckit.formats.registry import as_written
from support.figures import biped
from support.furnished import DETAIL, LIGHTS, SOUND, THUMBNAIL, furnished
from support.gltf_files import TRIANGLE, Gltf, about, arm, json_of, stored, view_of
from support.references import three_objects, validator_errors
from support.workshop import Workshop

EMPTIES = ("HealthBarAnchor", "Hitboxes", "Hitbox-colonly", "Muzzle", "Drone")
SCENERY = {"Portrait": "PerspectiveCamera", "Sun": "DirectionalLight", "Torch": "PointLight"}


def named(root, kind, name):
    (item,) = (item for item in root[kind] if item.get("name") == name)
    return item


def dropped(character):
    return " ".join(note.message for note in character.notes if note.id == "dropped")


def built(source, output, more=""):
    shop = Workshop(output.parent)
    outcome = shop.build(f"[model]\nfile = {json.dumps(str(source))}\n{more}")
    assert outcome.status == "built", outcome
    output.write_bytes((shop.out / "hero/hero.glb").read_bytes())
    return (shop.out / "hero/CREDITS.md").read_text(encoding="utf-8")


def moves():
    return replace(biped(), clips=(replace(biped().clip("Walk"), name="Stroll"),))


# What each does, and how it turns and scales the model.
VERBS = {
    "convert": (npckit.convert, np.eye(4)),
    "turn": (
        lambda source, output: npckit.convert(source, output, front="+X", units=0.5),
        affine.compose(rotation=about("y", -90), scale=0.5),
    ),
    "decimate": (lambda source, output: npckit.convert(source, output, triangles=500), np.eye(4)),
    "fix": (lambda source, output: npckit.fix(source, output, root="motion"), np.eye(4)),
    "merge": (lambda source, output: npckit.merge(source, moves(), output=output), np.eye(4)),
    "generate": (lambda source, output: npckit.generate(source, output, clips="Hit"), np.eye(4)),
    "reweight": (lambda source, output: npckit.rig(source, output, keep_skeleton=True), np.eye(4)),
    "rig": (lambda source, output: npckit.rig(source, output, profile="humanoid"), np.eye(4)),
    "build": (
        lambda source, output: built(source, output, 'height = 0.9\nfacing = "-Z"'),
        affine.compose(rotation=about("y", 180), scale=0.5),
    ),
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = furnished().save(tmp_path_factory.mktemp("source") / "hero.gltf")
    assert validator_errors(path) == []
    return path


@pytest.fixture(scope="module", params=VERBS)
def made(request, source, tmp_path_factory):
    """The verb's name, and the file that it wrote."""
    output = tmp_path_factory.mktemp(request.param) / "out.glb"
    VERBS[request.param][0](source, output)
    return request.param, output


def test_empties_cameras_and_lights_stay_where_they_were_on_the_model(made, source):
    verb, output = made
    assert validator_errors(output) == []
    before, after = three_objects(source), three_objects(output)
    for name in (*EMPTIES, *SCENERY):
        expected, found = VERBS[verb][1] @ before[name]["matrix"], after[name]["matrix"]
        if name in SCENERY or name == "Drone":  # which have no size
            expected, found = (affine.compose(*affine.decompose(m)[:2]) for m in (expected, found))
        np.testing.assert_allclose(found, expected, atol=2e-3, err_msg=name)
        assert after[name]["type"] == SCENERY.get(name, "Object3D")
    parents = [after[name]["parent"] for name in ("Hitbox-colonly", "Muzzle", "Torch")]
    hands = ["RightHand", "LeftHand"] if verb == "rig" else ["hand.r", "hand.l"]
    assert parents == ["Hitboxes", *hands]
    root, size = json_of(output.read_bytes()), np.linalg.norm(VERBS[verb][1][0, :3])
    lens = {"yfov": 0.6, "znear": 0.1 * size, "zfar": 50 * size}
    assert named(root, "cameras", "Lens")["perspective"] == pytest.approx(lens, rel=1e-2)
    torch = named(root, "nodes", "Torch")["extensions"][LIGHTS]["light"]
    assert root["extensions"][LIGHTS]["lights"][torch]["range"] == pytest.approx(4 * size, rel=1e-2)


def test_extras_stay_on_their_items(made):
    verb, output = made
    root = json_of(output.read_bytes())
    items = [("nodes", "hand.r"), ("nodes", "Face"), ("nodes", "Armature"), ("meshes", "Face")]
    items += [("materials", "Skin"), *([] if verb == "rig" else [("animations", "Walk")])]
    for kind, name in items:
        assert named(root, kind, name)["extras"]["tag"] == f"{kind} {name}"
    assert named(root, "nodes", "HealthBarAnchor")["extras"] == {"width": 0.6, "node": 0}
    assert root["asset"]["extras"] == {"author": "Ann <a@b.c>", "license": "CC-BY-4.0", "build": 7}
    assert root["extras"]["level"] == 3
    assert named(root, "scenes", "Stage")["extras"] == {"fog": True}
    assert root["skins"][0]["extras"] == ["not", "an object"]


def test_unknown_extensions_still_point_to_what_they_did(made):
    glb = made[1].read_bytes()
    root = json_of(glb)
    game = root["extensions"]["ACME_game"]
    nodes = [root["nodes"][n]["name"] for n in (*game["aim"]["nodes"], game["aim"]["pivotNode"])]
    assert nodes == ["Muzzle", "Hitbox-colonly", "hand.l"]
    assert named(root, "nodes", "Hitbox-colonly")["extensions"] == {"ACME_game": {"shape": 0}}
    assert root["meshes"][game["glow"]["mesh"]]["name"] == "Face"
    skin = root["materials"][game["glow"]["material"]]
    mask = root["textures"][skin["extensions"]["ACME_fur"]["maskTexture"]["index"]]["source"]
    views = (root["images"][image]["bufferView"] for image in (mask, game["iconImage"]))
    assert [view_of(glb, view) for view in (*views, game["roar"]["bufferView"])] == [
        *(DETAIL, THUMBNAIL, SOUND)
    ]
    assert stored(glb, game["roar"]["accessor"]).ravel().tolist() == [1, 2, 3]
    (shape,) = root["meshes"][game["shapes"][0]["mesh"]]["primitives"]
    np.testing.assert_array_equal(stored(glb, shape["attributes"]["POSITION"]), TRIANGLE)
    (face,) = named(root, "meshes", "Face")["primitives"]
    (mapping,) = face["extensions"]["KHR_materials_variants"]["mappings"]
    assert root["materials"][mapping["material"]]["name"] == "Green"
    assert len(face["targets"]) == 2


def test_nothing_is_said_to_be_lost_and_a_second_pass_changes_nothing(source):
    character = npckit.load(source)
    assert character.notes == ()
    once = as_written(character)
    assert once.skeleton.names == character.skeleton.names
    assert json_of(gltf.encode(once))["nodes"] == json_of(gltf.encode(character))["nodes"]


def test_an_empty_keeps_its_keys_and_its_size(source, tmp_path):
    file = furnished()
    file.clip("Flash", (file.find("Muzzle"), "scale", [0, 1], [[0.25] * 3, [2] * 3]))
    npckit.convert(file.save(tmp_path / "in.gltf"), tmp_path / "out.glb")
    glb = (tmp_path / "out.glb").read_bytes()
    root = json_of(glb)

    def keys(clip, name):
        animation = named(root, "animations", clip)
        (own,) = (
            c for c in animation["channels"] if root["nodes"][c["target"]["node"]]["name"] == name
        )
        return stored(glb, animation["samplers"][own["sampler"]]["output"]).tolist()

    assert keys("Flash", "Muzzle") == [[0.25] * 3, [2] * 3]
    assert keys("Walk", "Muzzle") == [[0.25] * 3] * 2
    assert keys("Walk", "Drone") == [[3, 4, 5], [-9, -6, 20]]


def test_they_change_neither_anatomy_nor_gates_nor_agreement(source, tmp_path):
    character = npckit.load(source)
    kept = ~np.isin(character.skeleton.names, EMPTIES)
    skeleton, numbers = character.skeleton.only(kept)
    meshes = tuple(mesh.renumbered(numbers) for mesh in character.meshes)
    own = [tuple(c for c in clip.channels if c.target != "Drone") for clip in character.clips]
    clips = tuple(map(lambda clip, kept: replace(clip, channels=kept), character.clips, own))
    plain = npckit.Character("plain", skeleton, meshes, clips)
    ours, theirs = (anatomy_summary(rig_of(each)) for each in (character, plain))
    assert ours == theirs
    ours, theirs = (
        {(g.id, g.clip): (g.status, g.value) for g in npckit.check(each).gates if g.unit}
        for each in (character, plain)
    )
    assert ours.keys() == theirs.keys()
    for key, figures in theirs.items():
        assert ours[key] == pytest.approx(figures, abs=1e-5), key
    other = furnished()
    other.root["nodes"][other.find("Drone")]["translation"] = [0, 9, 0]
    moved = npckit.load(other.save(tmp_path / "other.gltf"))
    assert disagreement(character.skeleton, moved.skeleton) is None


@pytest.mark.parametrize("engine", ["three", "unity", "godot"])
def test_an_export_has_the_empties_but_no_sun_for_each_character(source, engine, tmp_path):
    result = npckit.export(source, tmp_path, engine=engine)
    (model,) = tmp_path.rglob("*.glb")
    assert validator_errors(model) == []
    found = three_objects(model)
    assert found["HealthBarAnchor"]["extras"] == {"width": 0.6, "node": 0}
    assert [found[name]["type"] for name in SCENERY] == ["Object3D", "Object3D", "PointLight"]
    assert any('"Portrait", "Sun"' in note.message for note in result.notes)


def test_a_static_models_groups_keep_their_meshes_in_their_own_spaces(tmp_path):
    file = Gltf()
    top = file.node("Export", rotation=about("x", -90), scale=[0.01] * 3)
    turret = file.node("Turret", top, translation=[0, 0, 100], rotation=about("z", 40))
    barrel = file.node("Barrel", turret, mesh=file.mesh(), scale=[-50, 20, 20], extras={"hp": 2})
    file.node("Tip", barrel, translation=[1, 0, 0])
    file.node("Base", top, mesh=0)
    path = file.save(tmp_path / "in.gltf")
    assert not len(npckit.convert(path, tmp_path / "out.glb").skeleton)
    before, after = three_objects(path), three_objects(tmp_path / "out.glb")
    for name, parent in (("Turret", None), ("Barrel", "Turret"), ("Tip", "Barrel")):
        np.testing.assert_allclose(after[name]["matrix"], before[name]["matrix"], atol=1e-6)
        assert after[name]["parent"] == parent
    assert after["Barrel"]["extras"] == {"hp": 2}
    glb = (tmp_path / "out.glb").read_bytes()
    (primitive,) = named(json_of(glb), "meshes", "Barrel")["primitives"]
    np.testing.assert_allclose(
        stored(glb, primitive["attributes"]["POSITION"]), TRIANGLE, atol=1e-6
    )


def test_a_prop_brings_its_empties_lights_and_credit(source, tmp_path):
    prop = Gltf()
    prop.root["asset"]["extras"] = {"author": "Smith", "license": "CC-BY-NC"}
    blade = prop.node("blade", mesh=prop.mesh(np.multiply(TRIANGLE, 0.1)))
    tip = prop.node("Muzzle", blade, translation=[0, 0.5, 0], extensions={LIGHTS: {"light": 0}})
    prop.root["extensions"] = {
        LIGHTS: {"lights": [{"type": "point", "name": "glint"}]},
        "ACME_trail": {"node": tip},
        "ACME_game": {"shapes": []},
    }
    path = json.dumps(str(prop.save(tmp_path / "sword.gltf")))
    recipe = f'[props.sword]\nfile = {path}\njoint = "hand.l"\nposition = [0, 0, 0]'
    page = built(source, tmp_path / "out.glb", recipe)
    assert "author: Ann <a@b.c>\nlicense: CC-BY-4.0\n```" in page
    assert "author: Smith\nlicense: CC-BY-NC\n```" in page
    assert validator_errors(tmp_path / "out.glb") == []
    root, found = json_of((tmp_path / "out.glb").read_bytes()), three_objects(tmp_path / "out.glb")
    tip = root["nodes"][root["extensions"]["ACME_trail"]["node"]]
    light = root["extensions"][LIGHTS]["lights"][tip["extensions"][LIGHTS]["light"]]
    assert (tip["name"], light["name"], found["Muzzle_2"]["parent"]) == (
        "Muzzle_2",
        "glint",
        "sword",
    )
    lifted = found["Muzzle_2"]["matrix"][:3, 3] - found["hand.l"]["matrix"][:3, 3]
    np.testing.assert_allclose(lifted, (0, 0.5, 0), atol=1e-6)
    assert "aim" in root["extensions"]["ACME_game"]
    assert "ACME_game of sword" in (tmp_path / "out/hero/manifest.json").read_text(encoding="utf-8")


def test_the_credit_of_merged_clips_reaches_a_later_build(tmp_path):
    donor = Gltf.of(gltf.encode(moves()))
    packet = {"dc:creator": {"@list": ["Mo Cap"]}, "dc:rights": "CC BY-SA", "xmp:Rating": "5"}
    donor.root["extensions"] = {"KHR_xmp_json_ld": {"packets": [packet]}}
    npckit.merge(biped(), donor.save(tmp_path / "moves.gltf"), output=tmp_path / "merged.glb")
    page = built(tmp_path / "merged.glb", tmp_path / "out.glb", "keep_clips = []")
    assert "dc:creator: Mo Cap\ndc:rights: CC BY-SA\n```" in page


def test_the_turtles_author_and_licence_are_kept_and_credited(corpus, tmp_path):
    source = corpus / "creatures/turtle/turtle.glb"
    stated = json_of(source.read_bytes())["asset"]["extras"]
    npckit.convert(source, tmp_path / "turtle.glb")
    assert json_of((tmp_path / "turtle.glb").read_bytes())["asset"]["extras"] == stated
    shop = Workshop(tmp_path)
    shop.build('[model]\nfile = "../turtle.glb"\nkeep_clips = []')
    (page,) = shop.out.rglob("CREDITS.md")
    assert all(text in page.read_text(encoding="utf-8") for text in stated.values())


def test_keys_of_materials_and_lights_stay_while_their_clip_keeps_its_length(tmp_path):
    file = furnished()
    skin = file.find("Skin", "materials")
    pbr = file.root["materials"][skin]["pbrMetallicRoughness"]
    pbr["baseColorTexture"] = {"index": file.texture(), "extensions": {"KHR_texture_transform": {}}}
    scroll = "/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/offset"
    walk = file.root["animations"][file.find("Walk", "animations")]
    flicker = file.root["animations"][
        file.add("animations", name="Flicker", channels=[], samplers=[])
    ]
    for clip, pointer, values in (
        (walk, f"/materials/{skin}{scroll}", [(0, 0), (0, 1)]),
        (flicker, f"/extensions/{LIGHTS}/lights/0/intensity", [1, 5]),
        (flicker, "/cameras/0/perspective/yfov", [0.5, 1]),
    ):
        target = {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}}
        clip["channels"].append({"sampler": len(clip["samplers"]), "target": target})
        clip["samplers"].append({"input": file.accessor([0, 1]), "output": file.accessor(values)})
    output = tmp_path / "out.glb"

    def driven():
        """The name or type of the object that each pointer leads to, and its last key."""
        assert validator_errors(output) == []
        root, found = json_of(glb := output.read_bytes()), {}
        for clip in root["animations"]:
            for channel in (c for c in clip["channels"] if "node" not in c["target"]):
                pointer = channel["target"]["extensions"]["KHR_animation_pointer"]["pointer"]
                item, name = root, None
                for key in pointer.split("/")[1:-1]:
                    item = item[int(key) if key.isdigit() else key]
                    name = name or (key.isdigit() and (item.get("name") or item["type"]))
                keys = stored(glb, clip["samplers"][channel["sampler"]]["output"])
                found[clip["name"], name] = keys[-1].tolist()
        return found

    lasting = {("Flicker", "point"): [5], ("Flicker", "Lens"): [1]}
    character = npckit.convert(file.save(tmp_path / "in.gltf"), output, triangles=300)
    assert driven() == {("Walk", "Skin"): [0, 1], **lasting}
    assert [clip.name for clip in character.clips] == ["Idle", "Walk"]
    walk = character.clip("Walk")
    slow = replace(walk, channels=tuple(replace(c, times=2 * c.times) for c in walk.channels))
    result = npckit.convert(replace(character, clips=(slow,), source=None), output)
    assert (driven(), 'offset in "Walk"' in dropped(result)) == (lasting, True)
    npckit.export(tmp_path / "in.gltf", tmp_path / "unity", engine="unity")
    (model,) = tmp_path.glob("unity/**/*.glb")
    assert "KHR_animation_pointer" not in json.dumps(json_of(model.read_bytes()))


def test_only_what_an_edit_breaks_is_dropped_and_by_name(tmp_path):
    file = furnished()
    face = file.root["meshes"][file.find("Face", "meshes")]["primitives"][0]
    face["extensions"]["CESIUM_primitive_outline"] = {"indices": file.accessor([0, 1], "u2")}
    file.root["extensions"]["ACME_start"] = {"animation": file.find("Walk", "animations")}
    source, output = file.save(tmp_path / "in.gltf"), tmp_path / "out.glb"

    def lost(character):
        used = json_of(output.read_bytes())["extensionsUsed"]
        assert validator_errors(output) == []
        gone = [n for n in ("CESIUM_primitive_outline", "ACME_start", "ACME_game") if n not in used]
        assert all(name in dropped(character) for name in gone)
        return gone

    assert lost(npckit.convert(source, output, height=3)) == []
    assert lost(npckit.convert(source, output, triangles=500)) == ["CESIUM_primitive_outline"]
    assert lost(npckit.rig(source, output, profile="humanoid")) == ["ACME_start"]
    character = npckit.load(source)
    faceless = replace(character, meshes=character.meshes[:-1])
    said = dropped(npckit.convert(faceless, output))
    assert 'ACME_game, which needed the material "Skin"' in said
    assert "ACME_game" not in json.dumps(json_of(output.read_bytes()))


@pytest.mark.parametrize(
    ("stated", "words"),
    [
        ({"extras": {"mass": float("nan")}}, "not finite"),
        ({"extras": json.loads("[" * 200 + "]" * 200)}, "too deeply"),
        ({"extensions": {"ACME_x": {"image": 0}}}, "gone.png"),
        ({"extensions": {"ACME_x": {"skin": 0}}}, "skins[0]"),
        ({"extensions": {LIGHTS: {"light": 3}}}, "light"),
        ({"camera": 3}, "camera"),
    ],
)
def test_what_cannot_be_handed_on_stops_nothing(stated, words, tmp_path):
    file = arm()
    file.add("images", uri="gone.png")
    file.node("odd", **stated)
    character = npckit.convert(file.save(tmp_path / "in.gltf"), tmp_path / "out.glb")
    assert words in dropped(character)
    assert validator_errors(tmp_path / "out.glb") == []
    assert "odd" in three_objects(tmp_path / "out.glb")
