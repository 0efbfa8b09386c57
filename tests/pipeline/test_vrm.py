"""VRM avatars through the verbs, as three-vrm and the Khronos validator see them."""

import json
from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core.surface import Surface
from npckit.reactions import Animator, Library
from npckit.runtime.shared_skeleton import SharedSkeleton
from npckit.studio.playground.casting import Look
from support import rigs
from support.figures import biped
from support.furnished import THUMBNAIL, vrm_0, vrm_1
from support.gltf_files import json_of, view_of
from support.references import (
    mismatch,
    three_objects,
    three_plays,
    three_vrm_finds,
    validator_errors,
)
from support.workshop import Workshop

GODETTE, BANANA = "unusual/Godette.vrm", "humanoids/vrm/cool_banana.vrm"
# Those of three-vrm's findings that are lengths, or hold them.
LENGTHS = {"place", "raised", "swung", "radius", "hitRadius", "stiffness", "gravityPower"}


def require_same(found, expected, scale=1.0, path=()):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), path
        for key, value in expected.items():
            require_same(found[key], value, scale, (*path, key))
    elif isinstance(expected, list):
        assert len(found) == len(expected), path
        for ours, theirs in zip(found, expected, strict=True):
            require_same(ours, theirs, scale, (*path, expected[0]) if "outline" in path else path)
    elif type(expected) in (int, float):
        is_length = LENGTHS.intersection(path) or "worldCoordinates" in path
        assert found == pytest.approx(expected * (scale if is_length else 1), abs=1e-4), path
    else:
        assert found == expected, path


def loaded(path):
    assert validator_errors(path) == []
    return three_vrm_finds(path)


def ahead(bones):
    """The sign of Z that an avatar faces, judging by which side its left hand is on."""
    return np.sign(bones["leftHand"]["place"][0] - bones["rightHand"]["place"][0])


@pytest.fixture(scope="module", params=[vrm_0, vrm_1])
def avatar(request, tmp_path_factory):
    return request.param().save(tmp_path_factory.mktemp("avatar") / "bea.vrm")


def through_a_build(source, output, more=""):
    shop = Workshop(output.parent)
    shop.build(f"[model]\nfile = {json.dumps(str(source))}\n{more}")
    (model,) = shop.out.rglob("hero.glb")
    assert "Ann" in model.with_name("CREDITS.md").read_text(encoding="utf-8")
    return npckit.convert(model, output)


VERBS = {
    "convert": npckit.convert,
    "by way of a GLB": lambda s, o: npckit.convert(
        npckit.convert(s, o.with_suffix(".glb")).source, o
    ),
    "turn": lambda s, o: npckit.convert(s, o, front="-Z" if "VRMC" not in s.read_text() else "+Z"),
    "rescale": lambda source, output: npckit.convert(source, output, units=0.5),
    "merge": lambda source, output: npckit.merge(source, biped(), output=output, root="motion"),
    "fix": lambda source, output: npckit.fix(npckit.merge(source, biped(), fix=False), output),
    "generate": lambda source, output: npckit.generate(source, output, clips="Idle"),
    "build": through_a_build,
    "build facing -Z": lambda source, output: through_a_build(source, output, 'facing = "-Z"'),
}


@pytest.mark.parametrize("verb", VERBS)
def test_an_avatar_comes_through_whole(avatar, verb, tmp_path):
    result = VERBS[verb](avatar, tmp_path / "out.vrm")
    before, after = three_vrm_finds(avatar), loaded(tmp_path / "out.vrm")
    assert all(before[key] for key in ("springs", "colliders", "gaze", "toon", "expressions"))
    if verb == "rescale":  # three-vrm gives the last bone of a VRM 0 a tail of 7 cm at any size
        before.pop("swung"), after.pop("swung")
    if before["meta"]["metaVersion"] == "1":  # whose bones may have any axes
        for bone in (*before["bones"].values(), *after["bones"].values()):
            del bone["turn"]
    require_same(after, before, 0.5 if verb == "rescale" else 1)
    assert [note.message for note in result.notes if note.id == "dropped"] == []
    glb = (tmp_path / "out.vrm").read_bytes()
    root = json_of(glb)
    if "VRM" in root["extensions"]:
        image = root["textures"][root["extensions"]["VRM"]["meta"]["texture"]]["source"]
    else:
        image = root["extensions"]["VRMC_vrm"]["meta"]["thumbnailImage"]
    assert view_of(glb, root["images"][image]["bufferView"]) == THUMBNAIL


def test_a_new_skeleton_costs_only_the_springs_and_says_so(avatar, tmp_path):
    result = npckit.rig(avatar, tmp_path / "out.vrm", profile="humanoid")
    before, after = three_vrm_finds(avatar), loaded(tmp_path / "out.vrm")
    for key in ("meta", "expressions", "toon", "firstPerson"):
        require_same(after[key], before[key])
    assert (after["springs"], ahead(after["bones"])) == ({}, ahead(before["bones"]))
    assert any('the joint "hair"' in note.message for note in result.notes)
    assert three_objects(tmp_path / "out.vrm")["head"]["parent"] == "Head"
    np.testing.assert_allclose(after["gaze"]["place"], before["gaze"]["place"], atol=2e-3)


def test_a_dropped_mesh_takes_only_its_own_binds(avatar, tmp_path):
    through_a_build(avatar, tmp_path / "out.vrm", 'drop = ["Face"]')
    before, after = three_vrm_finds(avatar), loaded(tmp_path / "out.vrm")
    assert after["expressions"] == {"happy": []}
    require_same(after["colliders"], before["colliders"])
    (manifest,) = tmp_path.rglob("manifest.json")
    assert r"needed the mesh \"Face\"" in manifest.read_text(encoding="utf-8")


def test_toon_shading_follows_a_change_of_the_material(avatar, tmp_path):
    character = npckit.load(avatar)
    *others, face = character.meshes
    red = replace(face, material=replace(face.material, base_color=(1, 0.2, 0.2, 1)))
    npckit.save(replace(character, meshes=(*others, red)), tmp_path / "out.vrm")
    color = loaded(tmp_path / "out.vrm")["toon"]["Skin"]["color"]
    assert color == pytest.approx([1, 0.2, 0.2], abs=0.01)


def left_hands(crowd):
    """The x of each one's left hand, which is positive if it faces +Z."""
    crowd.step(0)
    return crowd.socket("hand.l")[:, 0, 3]


def on_its_rig(tmp_path):
    """A file with the body of `vrm_0` and a step ahead, and no VRM data."""
    file = vrm_0()
    del file.root["extensions"], file.root["extensionsUsed"]
    file.clip("Step", (file.find("root"), "translation", [0, 1], [(0, 0, 0), (0, 0, -1)]))
    return npckit.load(file.save(tmp_path / "moves.gltf"))


def test_an_avatar_faces_as_its_crowd_mates_do(avatar, tmp_path):
    character = npckit.load(avatar)
    crowd = npckit.Crowd(character, count=1)
    crowd.step(0)
    assert crowd.socket("hand.l")[0, 0, 3] > 0.5
    mixed = SharedSkeleton([biped(), character])
    for appearance in mixed.appearances:
        assert appearance.skeleton.rest_positions[appearance.skeleton.index("hand.l"), 0] > 0.5
    world = npckit.World({"models": {"bea": {"file": str(avatar)}}})
    world.spawn("bea")
    assert left_hands(world.crowd("bea")) > 0.5
    assert Look(character).facing == pytest.approx(0, abs=1e-3)
    for engine in ("three", "unity", "godot"):
        npckit.export(avatar, tmp_path / engine, engine=engine)
        (model,) = (tmp_path / engine).rglob("*.glb")
        assert validator_errors(model) == []
        found = three_objects(model)
        assert (found.get("hand.l") or found["hand_l"])["matrix"][0, 3] > 0.5


def test_clips_that_were_made_on_a_vrm_0s_own_rig_are_copied(tmp_path):
    source = vrm_0().save(tmp_path / "in.vrm")
    moves = on_its_rig(tmp_path)
    recipe = 'model = { file = "../in.vrm" }\nclips.Step.file = "../moves.gltf"\nfinish = false'
    for result in (Workshop(tmp_path).assemble(recipe),):
        (step,) = (c for c in result.clip("Step").channels if c.target == "root" and c.varies)
        assert result.clip("Step").origin != "retargeted"
        np.testing.assert_allclose(step.values[-1], (0, 0, 1), atol=1e-6)
    crowd = npckit.Crowd(npckit.load(source), base=moves)
    crowd.spawn(clip="Step")
    crowd.step(0.01)
    assert crowd.socket("hand.l")[0, 0, 3] > 0.5


def test_all_on_a_vrm_0s_rig_face_as_the_first_in_their_crowd(tmp_path):
    avatar, plain = npckit.load(vrm_0().save(tmp_path / "in.vrm")), on_its_rig(tmp_path)
    ahead = npckit.load(tmp_path / "in.vrm", front="-Z")
    for first, second, side in ((avatar, plain, 1), (plain, avatar, -1), (ahead, avatar, 1)):
        crowd = npckit.Crowd(first, count=1)
        assert [crowd.add_appearance(each) for each in (second, first, second)] == [1, 0, 1]
        crowd.spawn(appearance=1)
        assert (left_hands(crowd) * side > 0.5).all()
        for each in (*crowd.appearances, *SharedSkeleton([first, second]).appearances):
            assert each.skeleton.rest_positions[each.skeleton.index("hand.l"), 0] * side > 0.5


def test_a_library_on_a_vrm_0s_rig_is_turned_with_it(tmp_path):
    crowd = npckit.Crowd(npckit.load(vrm_0().save(tmp_path / "in.vrm")), count=1)
    animator = Animator(crowd)
    assert animator.install(Library(on_its_rig(tmp_path), indices=[7]))
    animator.play(7, fade=0)
    crowd.step(0.5)
    np.testing.assert_allclose(crowd.socket("root")[0, :, 3], (0, 0, 0.5), atol=1e-4)


def test_a_snapshot_of_a_crowd_that_faced_back_is_turned_as_it_is_restored(tmp_path):
    avatar, plain = npckit.load(vrm_0().save(tmp_path / "in.vrm")), on_its_rig(tmp_path)
    back, turned = (npckit.Crowd(each, count=1) for each in (replace(plain, clips=()), avatar))
    assert Animator(back).install(Library(plain))
    Animator(back).play(0, fade=0)
    back.step(0.25)
    turned.restore(back.save())
    for _ in range(2):
        expected = np.diag([-1, 1, -1]) @ back.socket("hand.l")[0]
        np.testing.assert_allclose(turned.socket("hand.l")[0], expected, atol=1e-5)
        back.step(0.25), turned.step(0.25)


def test_a_glb_of_a_vrm_0_faces_as_its_source_unless_the_front_is_stated(tmp_path):
    source = vrm_0().save(tmp_path / "in.vrm")
    assert npckit.load(source).front == "-Z"
    for front, side, faces in ((None, -1, "-Z"), ("-Z", 1, "+Z")):
        npckit.convert(source, tmp_path / "out.glb", front=front)
        assert np.sign(three_objects(tmp_path / "out.glb")["hand.l"]["matrix"][0, 3]) == side
        character = npckit.load(tmp_path / "out.glb")
        assert character.front == faces
        assert left_hands(npckit.Crowd(character, count=1)) > 0.5


def test_an_avatar_that_was_built_to_face_back_stays_so_until_it_is_a_vrm_again(avatar, tmp_path):
    through_a_build(avatar, tmp_path / "out.vrm", 'facing = "-Z"')
    (model,) = tmp_path.rglob("hero.glb")
    assert left_hands(npckit.Crowd(npckit.load(model), count=1)) < -0.5
    for index, source in enumerate((model, model.parent)):
        npckit.export(source, tmp_path / f"game{index}", engine="three")
        (exported,) = (tmp_path / f"game{index}").rglob("*.glb")
        assert three_objects(exported)["hand.l"]["matrix"][0, 3] < -0.5
    assert left_hands(npckit.Crowd(npckit.load(tmp_path / "out.vrm"), count=1)) > 0.5


@pytest.mark.parametrize("name", [GODETTE, BANANA])
def test_a_real_avatar_walks_and_keeps_all_that_it_had(corpus, name, tmp_path):
    output = tmp_path / "walking.vrm"
    result = npckit.merge(corpus / name, corpus / "fbx/pab/walk.fbx", output=output, root="motion")
    before, after = three_vrm_finds(corpus / name), loaded(output)
    for found in (before, after):  # the sources name their morphs where three.js does not look
        found["expressions"] = {k: [b[1:] for b in v] for k, v in found["expressions"].items()}
    require_same(after, before)
    assert ahead(after["bones"]) == -1
    start, end = three_plays(output, [(0, [0, result.clips[0].duration])]).vertices[0]
    assert (end - start).mean(axis=0)[2] < -0.3


def require_t_pose(found):
    assert (found["meta"]["metaVersion"], found["warnings"]) == ("1", [])
    for side, outward in (("left", 1), ("right", -1)):
        arm = [found["bones"][side + bone]["place"] for bone in ("UpperArm", "LowerArm", "Hand")]
        bones = np.diff(arm, axis=0)
        assert (bones[:, 0] * outward > 0.999 * np.linalg.norm(bones, axis=1)).all()
    assert found["raised"][1] > found["bones"]["leftHand"]["place"][1]


def require_plays_as(character, path, tolerance):
    """The first clip, in three.js, against `character` turned to face +Z."""
    clip, surface = character.clips[0], Surface.of(character)
    times = np.array([0, 0.31, 0.74]) * clip.duration
    ours = [
        surface.vertices(clip, times)[:, surface.meshes == i] for i in range(len(character.meshes))
    ]
    assert mismatch(ours, three_plays(path, [(0, times)]).by_mesh()) < tolerance


def test_any_humanoid_becomes_a_vrm_1_that_grants_nothing(tmp_path):
    body = npckit.generate(rigs.human(arm_drop=50, detached=True, spine=3), clips="Walk")
    body = replace(body, copyright="(c) Ann")
    result = npckit.convert(rigs.turned(body, (0, 90, 0)), tmp_path / "out.vrm")
    found = loaded(tmp_path / "out.vrm")
    require_t_pose(found)
    require_plays_as(body, tmp_path / "out.vrm", 1e-3)
    terms = {"avatarPermission": "onlyAuthor", "modification": "prohibited"}
    terms |= {"allowRedistribution": False, "thirdPartyLicenses": "(c) Ann"}
    assert terms.items() <= found["meta"].items()
    assert found["bones"]["upperChest"]["name"] == "spine2"
    assert three_objects(tmp_path / "out.vrm")["foot.L"]["parent"] == "shin.L"
    assert {"vrm_terms", "t_pose"} <= {note.id for note in result.notes}


@pytest.mark.parametrize(
    "name",
    [
        "kaykit/characters/Knight.glb",
        "khronos/CesiumMan/CesiumMan.glb",
        "humanoids/mannequiny/mannequiny-0.3.0.glb",
        "humanoids/quaternius_modular/Adventurer.glb",
        "humanoids/mesh2motion/human-male.glb",
        "humanoids/robot_expressive/RobotExpressive.glb",
    ],
)
def test_real_humanoids_become_vrms(corpus, name, tmp_path):
    character = npckit.load(corpus / name)
    character = replace(character, clips=character.clips[:1])
    npckit.save(character, tmp_path / "out.vrm")
    require_t_pose(loaded(tmp_path / "out.vrm"))
    if character.clips:
        require_plays_as(character, tmp_path / "out.vrm", 2e-3)


@pytest.mark.parametrize(
    ("character", "words"),
    [
        (rigs.beast(), "4 legs"),
        (replace(biped(), meshes=()), "no mesh"),
        (
            npckit.Character(
                "rock", meshes=(replace(biped().meshes[0], joints=None, weights=None),)
            ),
            "no skeleton",
        ),
    ],
)
def test_anything_else_is_refused_as_a_vrm(character, words, tmp_path):
    with pytest.raises(npckit.NpckitError, match=words) as caught:
        npckit.convert(character, tmp_path / "out.vrm")
    assert ".glb" in caught.value.hint
    assert list(tmp_path.iterdir()) == []
