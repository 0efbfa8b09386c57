"""Dressed NPCs in the rest of npckit, and packs as modders leave them."""

import json
import tracemalloc

import numpy as np
import pytest

import npckit
from npckit import wardrobe
from npckit.anatomy.infer import rig_of
from npckit.core.errors import NpckitError
from npckit.statemachine import CONTROLLER
from npckit.storage.documents import read_document
from npckit.storage.files import hash_file, recording
from npckit.wardrobe import census
from support.dressing import on, wearing
from support.packs import BONES, FIGURE, PackFolder, swing

SHOD = BONES | {f"{s}_shoe": (f"{s}_leg", BONES[f"{s}_leg"][1]) for s in ("left", "right")}


@pytest.fixture
def pack(tmp_path):
    folder = PackFolder(tmp_path / "pack")
    folder.part("body/plain")
    folder.part("eyes/round")
    folder.preset("smith", parts={"body": "plain"})
    return folder


@pytest.mark.parametrize("armored", [False, True])
def test_no_shoe_or_bone_of_a_part_is_taken_for_a_shin_or_forearm(pack, armored):
    pack.mesh("humanoid", FIGURE, SHOD)
    pack.part("shoes/boots")
    bones = dict(SHOD)
    cubes = {"left_shoe": ((0, 0, -2), (4, 3, 4)), "right_shoe": ((-4, 0, -2), (4, 3, 4))}
    for side, x in (("left", 1), ("right", -1)) if armored else ():
        bones[f"{side}_greave"] = f"{side}_leg", (2 * x, 6, 0)
        cubes[f"{side}_greave"] = (2 * x - 2, 0, -7), (4, 6, 9)
        bones[f"{side}_cuff"] = f"{side}_arm", (6 * x, 17, 0)
        cubes[f"{side}_cuff"] = (6 * x - 2, 9, -2), (4, 8, 4)
    pack.mesh("shoes/boots", cubes, bones)
    npc = wearing(pack, "body/plain", "shoes/boots")
    body, names = rig_of(npc), npc.skeleton.names
    assert [[names[j] for j in leg.bones] for leg in body.legs] == [["left_leg"], ["right_leg"]]
    assert len(body.arms) == 2
    assert all(names[joint] in SHOD for arm in body.arms for joint in arm.joints)


def test_eyes_named_in_the_plural_are_scaled(pack):
    bones = {name: bone for name, bone in BONES.items() if "eye" not in name}
    bones |= {"Eyes": ("head", (0, 27, -4))}
    bones |= {"LeftEyesBase": ("Eyes", (2, 27, -4)), "RightEyesBase": ("Eyes", (-2, 27, -4))}
    for mesh in ("humanoid", "body/plain"):
        pack.mesh(mesh, FIGURE | {"LeftEyesBase": ((1, 26, -5), (2, 2, 1))}, bones)
    eye = on(wearing(pack, "body/plain", face={"eye_scale": 1.2}), "LeftEyesBase")
    assert (eye[:, 0].min(), eye[:, 0].max()) == pytest.approx((0.8, 3.2), abs=1e-4)


def test_a_hurried_part_has_one_note_and_a_rider_is_off_the_ground(pack):
    pack.clips("npc/base", {"idle": swing(), "walk": swing(), "mount": swing()})
    pack.part("hair/tuft")
    bones = BONES | {"tuft": ("head", (0, 32, 0))}
    pack.mesh("hair/tuft", {"tuft": ((0, 32, 0), (1, 3, 1))}, bones)
    pack.clips("humanoid/hair/tuft", {"idle": swing("tuft") | {"animation_length": 4}})
    npc = wearing(pack, "body/plain", "hair/tuft")
    assert [note.value for note in npc.notes if note.id == "own_clip"] == [4]
    assert npc.clip("mount").kind == "free"


def test_a_type_in_another_namespace_may_omit_it(pack):
    PackFolder(pack.root, "addon", rig=False).clips("npc/bat", {"fly": swing()})
    assert [c.name for c in wardrobe.dress(pack.root, "smith", type_id="bat").clips] == ["fly"]


def test_lint_says_which_citizens_cannot_fill_a_required_slot(pack):
    def found():
        return [each.message for each in wardrobe.lint(pack.root) if each.id == "no_candidate"]

    assert found() == []
    pack.entry("eyes/round", gender="female")
    assert found() == ['the required slot "eyes" has no part for male citizens']
    pack.part("eyes/keen", gender="male", origins=["elf"])
    pack.part("hair/mane", origins=["orc"])
    assert found()[0].endswith('for male citizens of no race or the race "orc"')
    pack.settings(required_slots=["body"])
    assert found() == []


def test_a_world_tells_an_added_crowd_where_the_viewer_is(pack):
    pack.clips("npc/base", {"idle": swing()})
    crowd, world = wardrobe.NpcCrowd(pack.root, ["smith"]), npckit.World()
    crowd.attach("main_item", wearing(pack, "eyes/round"))

    def held():
        world.step(0.1)
        return sum(len(each.who) for each in crowd.attachments)

    world.look_from((0, 0, 40))
    assert held() == 1
    world.add(crowd)
    assert held() == 0
    world.look_from(np.array([0, 0, 30]))
    assert held() == 1


def test_a_recipe_takes_the_npc_controller_with_its_emotes(pack, tmp_path):
    pack.clips("npc/base", {"idle": swing(), "wave": swing(degrees=90)})
    recipe = tmp_path / "smith.toml"
    recipe.write_text('[model]\nfile = "pack"\npreset = "smith"\n[controller]\nname = "npc"\n')
    (outcome,) = npckit.build([recipe], tmp_path / "out").outcomes
    machine = json.loads((outcome.folder / CONTROLLER).read_text(encoding="utf-8"))
    assert outcome.status == "built"
    assert {"idle", "emote_wave"} <= machine["states"].keys()


def test_an_output_in_the_pack_is_refused_before_any_work(pack):
    # The work itself would fail, and with another message.
    with pytest.raises(NpckitError, match="among its inputs"):
        wardrobe.dress(pack.root, "nobody", pack.root / "assets/a.glb")
    with pytest.raises(NpckitError, match="among its inputs"):
        wardrobe.citizens(pack.root, -1, pack.root / "data/folk")


def test_a_towns_models_are_not_held_in_memory(pack, tmp_path, monkeypatch):
    size, opened = 1 << 20, wardrobe.Pack(pack.root)
    wardrobe.citizens(opened, 1, tmp_path / "warm", glb=True)
    monkeypatch.setattr(census, "MOST_PORTRAITS", 1)
    monkeypatch.setattr(census.gltf, "encode", lambda _: bytes(size))
    tracemalloc.start()
    try:
        wardrobe.citizens(opened, 24, tmp_path / "folk", glb=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(list(tmp_path.glob("folk/*.glb"))) == 24
    assert peak < 12 * size


def test_a_citizen_who_cannot_be_dressed_leaves_the_last_town_whole(pack, tmp_path, monkeypatch):
    def files():
        return {file: file.read_bytes() for file in tmp_path.glob("folk/*") if file.is_file()}

    def encode(_):
        if not made:
            raise NpckitError("the third fails")
        return made.pop()

    wardrobe.citizens(pack.root, 2, tmp_path / "folk", glb=True)
    before, made = files(), [b"second", b"first"]
    monkeypatch.setattr(census.gltf, "encode", encode)
    with pytest.raises(NpckitError, match="the third"):
        wardrobe.citizens(pack.root, 3, tmp_path / "folk", glb=True)
    assert files() == before


@pytest.mark.parametrize("add", [PackFolder.entry, PackFolder.picture])
def test_a_new_file_outdates_what_was_made_from_a_pack(pack, add):
    with recording() as reads:
        wardrobe.Pack(pack.root)
    assert all(hash_file(path) == digest for path, digest in reads.items())
    add(pack, "hair/new")
    assert any(hash_file(path) != digest for path, digest in reads.items())


def test_half_a_character_in_a_path_is_refused(pack):
    with pytest.raises(NpckitError, match="half a character"):
        read_document(pack.preset("odd", extends="\ud800.json"))


def test_a_colour_saved_with_a_point_is_the_same(pack):
    pack.preset("smith", palette={"skin": 9127187.0})
    assert wardrobe.Pack(pack.root).preset("smith").base.palette == {"skin": 9127187}
