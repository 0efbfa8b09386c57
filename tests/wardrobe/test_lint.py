import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import npckit
from npckit.samples.town import pack_files
from npckit.storage.exports import write_export
from npckit.wardrobe.animation.clips import BASE_CLIPS
from npckit.wardrobe.linting import lint
from support.packs import BONES, CAP, PackFolder, geometry, swing

MESHES = "assets/town/geo/entity/humanoid"
BASE = {name: swing() for name in BASE_CLIPS}


@pytest.fixture
def folder(tmp_path):
    """A pack with one of everything, and no fault."""
    made = PackFolder(tmp_path)
    made.part("body/plain")
    made.part("eyes/usual")
    made.part("hair/bob", styles=["default", "red"])
    made.part("hair/shelved", enabled=False)
    made.part("face/paint", requires={"hair": None})
    made.part("shoes/heels", gender="female", gender_locked=True)
    made.picture("hair/bob", "default_mask")
    made.picture("hair/bob", "red_glowmask")
    made.clips("humanoid/hair/bob", {"animation.bob.idle": swing("head")})
    made.clips("npc/base", BASE)
    made.clips("npc/guard", {"walk": swing()})
    made.preset(
        "guard",
        parts={"body": "body/plain", "hair": "hair/bob", "face": "face/paint"},
        outfits=[
            {"id": "gala", "parts": {"hair": {"part": "hair/bob", "style": "red"}}},
            {"id": "shorn", "parts": {"hair": "none"}},
        ],
    )
    return made


def spoilt(file, content=b"{ nonsense"):
    file.write_bytes(content)
    return file


def removed(file):
    file.unlink()
    return file


def resized(file, size):
    Image.new("RGBA", size, "white").save(file)
    return file


def hair(folder, cubes=CAP, **changes):
    bones = {name: bone for name, bone in (BONES | changes).items() if bone}
    return folder.mesh("hair/bob", cubes, bones)


def turned(folder):
    stated = geometry(CAP)
    stated["minecraft:geometry"][0]["bones"][1]["rotation"] = [20, 0, 0]
    return folder.write(f"{MESHES}/hair/bob.geo.json", stated)


def keyed(value):
    return {"animation_length": 1, "bones": {"head": {"rotation": {"0": [0, 0, 0], "1": value}}}}


def own(folder, clip):
    return folder.clips("humanoid/hair/bob", {"idle": clip})


def outfit(folder, **parts):
    return folder.preset("smith", outfits=[{"id": "gala", "parts": parts}])


def bare(folder):
    folder.entry("hair/bare")
    return folder.mesh("hair/bare")


def without_default(folder):
    folder.part("hair/dyed", styles=["red"])
    return folder.preset("smith", parts={"hair": {"part": "hair/dyed", "style": "default"}})


def rival(folder):
    return PackFolder(folder.root, "other", rig=False).mesh("hair/bob")


GREEN = {"part": "hair/bob", "style": "green"}
SLOW = {"vector": [9, 0, 0], "easing": "easeInTreacle"}
# The finding's id, a word of its message, and how to plant it, which gives the file at fault.
ERRORS = [
    ("missing_joint", '"body"', lambda f: f.mesh("hair/bob", CAP, {"head": (None, (0, 24, 0))})),
    ("missing_joint", "Hed", lambda f: hair(f, {"Hed": CAP["head"]}, Hed=(None, (0, 24, 0)))),
    ("missing_joint", "braid", lambda f: hair(f, braid=("skull", (0, 24, 0)))),
    ("moved_pivot", "[1, 25, 0], not at [0, 24, 0]", lambda f: hair(f, head=("body", (1, 25, 0)))),
    ("wrong_parent", "torso", lambda f: hair(f, head=("torso", (0, 24, 0)))),
    ("broken_mesh", "line 1", lambda f: spoilt(hair(f))),
    ("broken_mesh", "no bones", lambda f: f.mesh("hair/bob.male", {}, {})),
    ("broken_mesh", "skipped", lambda f: f.write(f"{MESHES}/hair/bob.male.glb", b"glTF\2\0\0\0")),
    ("broken_mesh", "no NPC", lambda f: spoilt(f.mesh("humanoid"))),
    ("no_rig", "no shared rig", lambda f: removed(f.mesh("humanoid"))),
    ("broken_texture", "damaged", lambda f: spoilt(f.picture("hair/bob", "red"))),
    (
        "broken_texture",
        "damaged",
        lambda f: spoilt(p := f.picture("hair/bob"), p.read_bytes()[:70]),
    ),
    ("broken_mask", "damaged", lambda f: spoilt(f.picture("hair/bob", "red_mask"))),
    ("broken_animation", "own clips", lambda f: spoilt(own(f, {}))),
    ("broken_animation", "2 values", lambda f: own(f, keyed([1, 2]))),
    ("broken_animation", "line 1", lambda f: spoilt(f.clips("npc/base", {}))),
    ("broken_animation", "line 1", lambda f: spoilt(f.clips("npc/guard", {}))),
    ("no_mesh", "town:hair/lost", lambda f: f.entry("hair/lost")),
    ("unknown_part", "hair/bbo", lambda f: f.preset("smith", parts={"hair": "hair/bbo"})),
    ("unknown_part", "hair/shelved", lambda f: outfit(f, hair="hair/shelved")),
    ("wrong_slot", "hair/bob", lambda f: outfit(f, eyes="town:hair/bob")),
    ("missing_style", "skipped", without_default),
    ("bad_part", "gender", lambda f: f.part("hair/odd", gender="both")),
    ("bad_preset", "line 1", lambda f: spoilt(f.preset("smith"))),
]
WARNINGS = [
    ("missing_joint", "main_item", lambda f: hair(f, main_item=None)),
    ("turned_joint", "20.0 degrees", turned),
    ("no_texture", "hair/bare", bare),
    ("no_entry", "hair/new", lambda f: f.picture("hair/new")),
    ("namespace_clash", "town", rival),
    ("duplicate_art", "bob.geo.json", lambda f: f.write(f"{MESHES}/hair/bob.glb", b"")),
    ("nested_folder", "nested", lambda f: f.mesh("hair/old/bob")),
    ("stray_file", "no part", lambda f: f.mesh("hair/bob.v2")),
    ("unknown_slot", "hats", lambda f: f.mesh("hats/cap")),
    ("mask_size", "32 by 32", lambda f: resized(f.picture("hair/bob", "red_mask"), (32, 32))),
    ("mask_size", "8 by 64", lambda f: resized(f.picture("hair/bob", "red_glowmask"), (8, 64))),
    ("texture_size", "64 by 32", lambda f: resized(f.picture("body/plain"), (64, 32))),
    ("texture_size", "64 by 128", lambda f: resized(f.picture("body/plain"), (64, 128))),
    ("unused_mask", "blue.png", lambda f: f.picture("hair/bob", "blue_mask")),
    ("unused_mask", "glow", lambda f: f.picture("body/plain", "default_glowmask")),
    ("unused_mask", "channels", lambda f: f.picture("face/paint", "default_mask")),
    ("undeclared_style", "blue", lambda f: f.picture("hair/bob", "blue")),
    ("missing_style", "tan", lambda f: f.entry("body/plain", styles=["default", "tan"])),
    ("unknown_style", "green", lambda f: f.preset("smith", parts={"hair": GREEN})),
    ("unknown_style", "green", lambda f: outfit(f, hair=GREEN)),
    ("gender_lock", "heels", lambda f: f.preset("a", gender="male", parts={"shoes": "heels"})),
    ("unmet_requirement", "paint", lambda f: f.preset("smith", parts={"face": "face/paint"})),
    ("unmet_requirement", "gala", lambda f: outfit(f, face="face/paint")),
    ("dissolved_chain", "suit", lambda f: f.entry("body/plain", chain="suit")),
    ("missing_clip", '"drink", "eat"', lambda f: f.clips("npc/base", dict([*BASE.items()][:10]))),
    ("missing_clip", "no base clips", lambda f: removed(f.clips("npc/base", {}))),
    ("no_own_clips", "wag", lambda f: f.clips("humanoid/hair/bob", {"wag": swing()})),
    ("unknown_molang", "mood", lambda f: own(f, keyed(["query.mood", 0, 0]))),
    ("unknown_molang", "1 +", lambda f: f.clips("npc/guard", {"run": keyed(["1 +", 0, 0])})),
    ("unknown_easing", "easeInTreacle", lambda f: own(f, keyed(SLOW))),
    ("unknown_easing", "Treacle", lambda f: f.clips("npc/base", BASE | {"eat": keyed(SLOW)})),
    ("ignored", "wing", lambda f: own(f, swing("wing"))),
]


def test_a_clean_pack_has_no_findings(folder):
    resized(folder.picture("body/plain"), (128, 128))
    report = lint(folder.root)
    assert report.findings == ()
    assert report.passed


def test_the_sample_pack_has_no_findings(tmp_path):
    write_export(tmp_path, pack_files())
    assert lint(tmp_path).findings == ()


@pytest.mark.parametrize(
    ("level", "kind", "word", "plant"),
    [("error", *case) for case in ERRORS] + [("warning", *case) for case in WARNINGS],
    ids=[case[0] for case in ERRORS + WARNINGS],
)
def test_a_planted_fault_is_found_in_its_file_and_no_other(folder, level, kind, word, plant):
    file = plant(folder)
    report = lint(folder.root)
    (found,) = [f for f in report if (f.id, f.level) == (kind, level) and word in f.message]
    assert found.remedy
    assert {finding.file for finding in report} == {file}
    assert report.passed == (level == "warning")


def test_a_moved_pivot_is_not_blamed_on_the_joints_below_it(folder):
    hair(folder, left_arm=("body", (6, 22, 0)))
    (found,) = lint(folder.root)
    assert "left_arm" in found.message
    assert "[5, 22, 0]" in found.remedy


def test_all_faults_are_found_at_once_with_errors_first(folder):
    folder.picture("eyes/new")
    spoilt(folder.picture("hair/bob"))
    hair(folder, head=("body", (0, 25, 0)))
    assert [f.id for f in lint(folder.root)] == ["moved_pivot", "broken_texture", "no_entry"]


def test_a_strip_of_frames_and_its_mask_count_as_their_first_frame(folder):
    for name in ("default", "default_mask"):
        resized(folder.picture("hair/bob", name), (64, 192))
    assert [finding.id for finding in lint(folder.root)] == ["texture_size"]
    meta = "assets/town/textures/entity/humanoid/hair/bob/default.png.mcmeta"
    folder.write(meta, {"animation": {"frametime": 4}})
    assert lint(folder.root).findings == ()


def without_first_weight(glb):
    length = int.from_bytes(glb[12:16], "little")
    root = json.loads(glb[20 : 20 + length])
    weights = root["accessors"][root["meshes"][0]["primitives"][0]["attributes"]["WEIGHTS_0"]]
    view = root["bufferViews"][weights["bufferView"]]
    start = 28 + length + view.get("byteOffset", 0) + weights.get("byteOffset", 0)
    return glb[:start] + bytes(4) + glb[start + 4 :]


def test_real_gltf_parts_pass_until_one_is_changed(corpus, tmp_path):
    folder = PackFolder(tmp_path, rig=False)
    worker, farmer = (
        npckit.load(corpus / f"humanoids/quaternius_modular/{name}.glb")
        for name in ("Worker", "Farmer")
    )
    rig = folder.write(f"{MESHES}/humanoid.glb", b"")
    npckit.save(replace(worker, meshes=worker.meshes[:1]), rig)
    folder.entry("shoes/boots")
    folder.settings(required_slots=["shoes"])
    file = folder.write(f"{MESHES}/shoes/boots.glb", b"")
    feet = tuple(mesh for mesh in farmer.meshes if mesh.name == "Farmer_Feet")

    def found(skeleton, meshes=feet):
        npckit.save(replace(farmer, skeleton=skeleton, meshes=meshes), file)
        report = [finding for finding in lint(folder.root) if finding.file != rig]
        assert all(finding.file == file for finding in report)
        return [(finding.id, finding.message) for finding in report]

    bones = farmer.skeleton
    assert found(bones) == []
    file.write_bytes(without_first_weight(file.read_bytes()))
    assert [finding.id for finding in lint(folder.root) if finding.file == file] == ["mended"]
    places = np.array(bones.rest.translations)
    places[bones.index("Neck"), 1] += 0.02
    assert found(replace(bones, rest=replace(bones.rest, translations=places))) == [
        ("moved_pivot", '"Neck" has its pivot 20.0 mm from where the rig has it')
    ]
    renamed = tuple(name.replace("Foot.L", "Paw.L") for name in bones.names)
    ((kind, message),) = found(replace(bones, names=renamed))
    assert (kind, "Foot.L" in message) == ("missing_joint", True)
    loose = tuple(replace(mesh, joints=None, weights=None) for mesh in feet)
    ((kind, message),) = found(bones, loose)
    assert (kind, "Farmer_Feet" in message) == ("missing_joint", True)
