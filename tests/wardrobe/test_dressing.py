import numpy as np
import pytest
from PIL import Image

import npckit
from npckit import wardrobe
from npckit.core import quat
from npckit.core.errors import NpckitError
from npckit.core.material import EMISSIVE
from npckit.core.sampling import sample
from npckit.core.tint import channel_tinted
from npckit.wardrobe.dressing.layering import GAP
from support import plain, references
from support.dressing import colours, on, texels, wearing
from support.packs import BONES, FIGURE, PackFolder, geometry, swing

RED, GREEN, BLUE = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255)
TAIL = {"tail": ((-1, 10, 2), (2, 2, 8))}
STOUT = {"height": 2.05, "torso_width": 1.2, "leg_length": 0.9, "leg_thickness": 1.15}
SLIGHT = {"height": 1.2, "torso_width": 0.85, "leg_length": 1.1, "leg_thickness": 0.85}


@pytest.fixture
def pack(tmp_path):
    folder = PackFolder(tmp_path / "pack")
    folder.part("body/plain", colour=RED)
    return folder


def tailed(pack, part, parent="torso"):
    pack.part(part, colour=GREEN)
    pack.mesh(part, TAIL, BONES | {"tail": (parent, (0, 11, 2))})


def turned(character, clip, joint, time):
    pose = sample(character.skeleton, character.clip(clip), time)
    return np.degrees(quat.angle(pose.rotations[0, character.skeleton.index(joint)]))


@pytest.mark.parametrize(
    ("mask", "colors", "expected"),
    [
        ((255, 0, 0, 255), (0xFF8000, 0, 0), (200, 50, 0)),
        ((255, 255, 0, 255), (0xFF0000, 0x0000FF, 0), (100, 0, 25)),
        ((255, 255, 0, 255), (0xFF0000, None, None), (200, 0, 0)),
        ((51, 0, 0, 255), (0, 0, 0), (160, 80, 40)),
        ((255, 0, 0, 51), (0, 0, 0), (160, 80, 40)),
        ((0, 0, 255, 255), (0, 0, None), (200, 100, 50)),
    ],
)
def test_a_mask_weighs_three_colours(mask, colors, expected):
    artwork = np.array([[200, 100, 50, 77]], np.uint8)
    assert channel_tinted(artwork, np.array([mask], np.uint8), colors).tolist() == [[*expected, 77]]


def test_parts_become_one_tinted_mesh(pack):
    pack.part("hair/cap")
    pack.picture("hair/cap", "default_mask", RED)
    (mesh,) = wearing(pack, "body/plain", "hair/cap", palette={"hair_base": 0x123456}).meshes
    assert colours(mesh) == {RED, (0x12, 0x34, 0x56, 255)}
    assert [t.mag_filter for t in mesh.material.textures.values()] == [9728]
    assert (0x2B, 0x2B, 0x33, 255) in colours(wearing(pack, "hair/cap").meshes[0])


def test_glow_keeps_its_own_colours_and_spares_the_body(pack):
    pack.part("hair/cap")
    pack.picture("hair/cap", "default_mask", RED)
    pack.picture("hair/cap", "default_glowmask", BLUE)
    pack.picture("body/plain", "default_glowmask", GREEN)
    (mesh,) = wearing(pack, "body/plain", "hair/cap").meshes
    assert colours(mesh, EMISSIVE) == {BLUE, (0, 0, 0, 255)}
    assert colours(mesh) == {RED, (0, 0, 0, 255)}


def test_every_face_shows_its_own_texels_to_its_very_corners(pack):
    pack.part("hair/cap")
    x, y = np.meshgrid(np.arange(64), np.arange(64))
    ruler = np.dstack([x, y, 0 * x]).astype(np.uint8)
    Image.fromarray(ruler).save(pack.picture("hair/cap"))
    (mesh,) = wearing(pack, "body/plain", "hair/cap").meshes
    (source,) = npckit.load(pack.mesh("hair/cap")).meshes
    faces = 64 * source.uvs[0].reshape(-1, 4, 2)
    inside = np.rint(faces) - (faces > faces.mean(axis=1, keepdims=True))
    assert np.array_equal(texels(mesh)[-24:, :2], inside.reshape(-1, 2))


def test_layers_in_one_plane_are_parted_in_slot_order_and_stay_on_the_ground(pack):
    leg = {"left_leg": FIGURE["left_leg"]}
    pack.part("socks/long", cubes=leg, colour=GREEN)
    pack.part("shoes/high", cubes=leg, colour=BLUE)
    (mesh,) = wearing(pack, "shoes/high", "socks/long", "body/plain").meshes
    on_leg = mesh.joints[:, 0] == list(BONES).index("left_leg")
    layers = [mesh.positions[on_leg & (texels(mesh) == c).all(axis=1)] for c in (RED, GREEN, BLUE)]
    assert np.all(np.diff([layer.max(axis=0) for layer in layers], axis=0) > 0.99 * GAP)
    assert np.all(np.diff([layer.min(axis=0) for layer in layers], axis=0) < -0.99 * GAP)
    assert mesh.positions[:, 1].min() == pytest.approx(0, abs=1e-6)
    assert [len(np.unique(layer.round(6), axis=0)) for layer in layers] == [8, 8, 8]


def test_bones_of_one_name_stay_apart_and_play_their_own_clips(pack):
    tailed(pack, "trait_tail/fox")
    tailed(pack, "hair/pony", "head")
    own = swing("tail", 20)
    own["bones"] |= swing("head", 80)["bones"]
    pack.clips("humanoid/trait_tail/fox", {"fox.Idle": own, "fox_run": swing("tail", 60)})
    long = swing() | {"animation_length": 2.2}
    pack.clips("npc/base", {"walk": long, "run": swing(), "death": long | {"loop": False}})
    npc = wearing(pack, "body/plain", "trait_tail/fox", "hair/pony")
    skeleton, fox = npc.skeleton, "trait_tail_fox_tail"
    assert skeleton.names == (*BONES, fox, "hair_pony_tail")
    assert [skeleton.names[parent] for parent in skeleton.parents[-2:]] == ["torso", "head"]
    assert turned(npc, "run", fox, 0.5) == pytest.approx(60)
    # Twice in the loop, and at its own pace in a clip that ends.
    wags = [turned(npc, "walk", fox, time) for time in (0, 0.55, 1.1, 1.65, 2.2)]
    assert wags == pytest.approx([0, 20, 0, 20, 0], abs=1e-3)
    assert turned(npc, "death", fox, 1.5) == pytest.approx(20)
    assert turned(npc, "walk", "head", 0.55) == turned(npc, "walk", "hair_pony_tail", 0.55) == 0
    assert npc.clip("walk").duration == pytest.approx(2.2)


def test_a_part_plays_although_the_pack_has_no_base_clips(pack):
    tailed(pack, "trait_tail/fox")
    pack.clips("humanoid/trait_tail/fox", {"idle": swing("tail", 20)})
    npc = wearing(pack, "body/plain", "trait_tail/fox")
    assert turned(npc, "idle", "trait_tail_fox_tail", 0.5) == pytest.approx(20)


def test_a_moved_pivot_leaves_the_cubes_where_they_were_drawn(pack):
    pack.part("hair/cap")
    before = wearing(pack, "body/plain", "hair/cap")
    pack.mesh("hair/cap", bones=BONES | {"head": ("body", (3, 20, 1))})
    assert np.allclose(on(wearing(pack, "body/plain", "hair/cap"), "head"), on(before, "head"))


def test_build_scales_and_moves_the_matching_joints(pack):
    build = {"torso_width": 1.2, "arm_length": 1.1, "arm_thickness": 0.9, "head_scale": 1.1}
    npc = wearing(pack, "body/plain", build=build | {"leg_length": 1.1, "leg_thickness": 0.85})
    sizes = {
        "head": (8.8, 8.8, 8.8),
        "torso": (9.6, 12, 4),
        "left_arm": (3.6, 13.2, 3.6),
        "left_leg": (3.4, 13.2, 3.4),
    }
    for joint, size in sizes.items():
        assert np.ptp(on(npc, joint), axis=0) == pytest.approx(size, abs=1e-4)
    assert on(npc, "left_arm")[:, 0].min() == pytest.approx(on(npc, "torso")[:, 0].max())
    assert on(npc, "left_leg")[:, 1].max() == pytest.approx(on(npc, "torso")[:, 1].min())
    assert 16 * npc.skeleton.rest_positions[:2, 1] == pytest.approx([0, 25.2])
    small = wearing(pack, "body/plain", build={"height": 1.35})
    assert on(small, "head")[:, 1].max() == pytest.approx(24)
    with pytest.raises(NpckitError, match="height"):
        wearing(pack, "body/plain", build={"height": float("nan")})


def test_face_values_move_the_eyes_as_mirror_images(pack):
    cubes = {"left_eye": ((1, 26, -4.1), (2, 2, 0)), "right_eye": ((-3, 26, -4.1), (2, 2, 0))}
    pack.part("eyes/round", cubes=cubes)
    face = {"eye_spacing": 1, "eye_height": -1, "eye_depth": 1, "eye_scale": 1.2}
    left = on(wearing(pack, "eyes/round", face=face), "left_eye")
    assert left.mean(axis=0) == pytest.approx([2.5, 26.5, 4.2], abs=1e-4)
    assert np.ptp(left, axis=0)[:2] == pytest.approx([2.4, 2.4], abs=1e-4)
    tilted = wearing(pack, "eyes/round", face={"eye_tilt": 1})
    left, right = (max(on(tilted, eye), key=lambda point: point[1]) for eye in cubes)
    assert left[0] > 2.5
    assert left[:2] == pytest.approx(right[:2] * [-1, 1])


@pytest.mark.parametrize("build", [STOUT, SLIGHT])
def test_any_build_meets_the_ground_as_the_rig_does(pack, build):
    walk = swing("left_leg", 40)
    walk["bones"] |= swing("right_leg", -40)["bones"]
    walk["bones"]["body"] = {"position": {"0.0": [0, 0, 0], "0.5": [0, -1.5, 0], "1.0": [0, 0, 0]}}
    lying = {"body": {"rotation": [-90, 0, 0], "position": [0, 4, 0]}}
    pack.clips("npc/base", {"walk": walk, "sleep": swing() | {"bones": lying}})
    usual, built = wearing(pack, "body/plain"), wearing(pack, "body/plain", build=build)
    times = np.linspace(0, 1, 23)
    for clip in ("walk", "sleep"):
        a, b = (plain.vertices(c, c.clip(clip), times)[..., 1].min(axis=1) for c in (usual, built))
        assert b == pytest.approx(a * build["height"] / 1.8, abs=5e-4)


def test_items_and_locators_are_sockets_and_proxies_are_left_out(pack):
    pack.mesh("body/plain", FIGURE | {"main_item": ((-6, 14, -9), (1, 1, 9))})
    for part in ("hair/cap", "head_accessory/cap"):
        pack.part(part)
        shape = geometry({"head": FIGURE["head"]})
        bones = shape["minecraft:geometry"][0]["bones"]
        bones[1]["locators"] = {"tip": [0, 34 + len(part) % 8, 0]}
        pack.write(f"{pack.assets}/geo/entity/humanoid/{part}.geo.json", shape)
    npc = wearing(pack, "body/plain", "hair/cap", "head_accessory/cap", build={"head_scale": 1.1})
    sockets = {socket.name: socket for socket in npc.sockets}
    assert list(sockets) == ["main_item", "off_item", "tip", "head_accessory_cap_tip"]
    assert sockets["tip"].position == pytest.approx((0, 11 / 16, 0))
    assert not len(on(npc, "main_item"))
    assert "proxy" in [note.id for note in npc.notes]


def test_with_no_body_the_rig_shows_and_with_nothing_it_says_why(pack):
    npc = wearing(pack, "body/missing")
    assert npc.triangle_count == 12 * len(FIGURE)
    assert [note.where for note in npc.notes if note.id == "skipped"] == ["body"]
    pack.mesh("humanoid", {})
    with pytest.raises(NpckitError, match=r"nothing to show.*not in the catalogue"):
        wearing(pack, "body/missing")


def test_others_accept_the_file(pack, tmp_path):
    tailed(pack, "trait_tail/fox")
    pack.picture("trait_tail/fox", "default_glowmask", (0, 0, 255, 128))
    pack.clips("humanoid/trait_tail/fox", {"idle": swing("tail", 20)})
    pack.clips("npc/base", {"idle": swing() | {"animation_length": 3}})
    npc = wearing(pack, "body/plain", "trait_tail/fox", build=STOUT)
    npckit.save(npc, path := tmp_path / "npc.glb")
    assert npckit.check(npckit.load(path), strict=True).passed
    assert not references.validator_errors(path)
    times = [0.3, 1.6]
    (theirs,) = references.three_plays(path, [(0, times)]).vertices
    assert np.abs(plain.vertices(npc, npc.clips[0], times) - theirs).max() < 1e-5


def test_builds_and_extra_bones_share_a_crowd(pack):
    tailed(pack, "trait_tail/fox")
    tailed(pack, "hair/pony", "head")
    pack.clips("humanoid/trait_tail/fox", {"idle": swing("tail", 20)})
    pack.clips("npc/base", {"idle": swing(), "walk": swing("left_leg", 40)})
    people = [
        wearing(pack, "body/plain", "trait_tail/fox", build=STOUT),
        wearing(pack, "body/plain", "hair/pony", build=SLIGHT),
    ]
    crowd = wardrobe.NpcCrowd(pack.root, people)
    crowd.play("idle", fade=0)
    crowd.step(0.25)
    for who, npc in enumerate(people):
        (mesh,) = crowd.appearances[who].meshes
        matrices = crowd.matrices[who][mesh.joints[:, 0]]
        shown = np.einsum("vij,vj->vi", matrices[..., :3], mesh.positions) + matrices[..., 3]
        assert np.abs(shown - plain.vertices(npc, npc.clip("idle"), [0.25])[0]).max() < 1e-3


def test_a_head_whose_pivot_is_far_off_stays_on_the_shoulders(pack):
    pack.mesh("humanoid", FIGURE, BONES | {"head": ("body", (0, 0, 0))})
    assert on(wearing(pack, build={"head_scale": 0.9}), "head")[:, 1].min() == pytest.approx(24)
