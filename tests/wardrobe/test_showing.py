from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core.errors import NpckitError
from npckit.core.sampling import sample
from npckit.storage.files import recording
from npckit.wardrobe.art import own_clip_names, read_art
from npckit.wardrobe.definitions import read_definitions
from npckit.wardrobe.model import Appearance, Choice
from npckit.wardrobe.showing import show
from support.packs import BONES, CAP, PackFolder, swing


@pytest.fixture
def folder(tmp_path):
    return PackFolder(tmp_path / "pack")


def opened(*folders):
    roots = [folder.root for folder in folders]
    definitions = read_definitions(roots)
    return definitions, read_art(roots, definitions.settings)


def wearing(*parts, gender="female", style="default"):
    return Appearance(gender, {p.partition("/")[0]: Choice(f"town:{p}", style) for p in parts})


def look_of(folder, *parts, armor=(), **how):
    return show(*opened(folder), wearing(*parts, **how), armor=armor)


def reasons(look):
    return {skip.slot: skip.reason for skip in look.skipped}


def test_paths_are_keyed_in_lower_case(folder):
    folder.entry("hair/bob", styles=["Red"])
    mesh = folder.mesh("Hair/Bob.FEMALE")
    files = [folder.picture("HAIR/BOB", name) for name in ("RED", "Red_Mask", "red_GlowMask")]
    (shown,) = look_of(folder, "hair/bob", style="red").shown
    assert [shown.mesh, shown.texture, shown.tint_mask, shown.glow_mask] == [mesh, *files]


def test_a_name_may_be_chinese_and_hold_spaces(folder):
    folder.part("hair/长 发", styles=["红"])
    assert look_of(folder, "hair/长 发", style="红").shown[0].style == "红"


def test_a_clash_goes_to_the_packs_own_namespace_and_then_the_first_by_name(folder):
    others = [PackFolder(folder.root, name, rig=False) for name in ("beta", "alpha")]
    beta, alpha = (other.mesh("hair/bob") for other in others)
    assert opened(folder)[1].parts["hair/bob"].meshes == {None: alpha}
    own = folder.mesh("hair/bob")
    art = opened(folder)[1]
    assert art.parts["hair/bob"].meshes == {None: own}
    clashes = [finding for finding in art.findings if finding.id == "namespace_clash"]
    assert [finding.file for finding in clashes] == [alpha, beta]
    assert all(str(own) in finding.message for finding in clashes)


@pytest.mark.parametrize(("namespace", "found"), [("town", []), ("zeta", ["namespace_clash"])])
def test_a_later_root_wins(folder, tmp_path, namespace, found):
    folder.part("hair/bob")
    over = PackFolder(tmp_path / "over", namespace, rig=False)
    picture = over.picture("hair/bob")
    art = opened(folder, over)[1]
    assert art.parts["hair/bob"].textures == {"default": picture}
    assert [finding.id for finding in art.findings] == found


@pytest.mark.parametrize(
    ("present", "gender", "chosen"),
    [
        (["", ".male", ".female"], "male", ".male"),
        (["", ".male", ".female"], "female", ".female"),
        (["", ".male"], "female", ""),
        (["", ".female"], "male", ""),
        ([".male", ".female"], "female", ".female"),
        ([".male"], "female", ".male"),
        ([".female"], "male", ".female"),
    ],
)
def test_the_mesh_for_a_gender(folder, present, gender, chosen):
    meshes = {variant: folder.mesh(f"hair/bob{variant}") for variant in present}
    folder.entry("hair/bob")
    folder.picture("hair/bob")
    assert look_of(folder, "hair/bob", gender=gender).shown[0].mesh == meshes[chosen]


def test_masks_and_nested_pictures_are_not_styles(folder):
    folder.entry("hair/bob")
    folder.mesh("hair/bob")
    for name in ("default_mask", "default_glowmask", "old/default"):
        folder.picture("hair/bob", name)
    assert reasons(look_of(folder, "hair/bob")) == {"hair": "no_texture"}
    folder.picture("hair/bob")
    assert look_of(folder, "hair/bob", style="default_mask").shown[0].style == "default"


def test_an_unknown_style_falls_back_to_default_and_nothing_else(folder):
    folder.part("hair/bob", styles=["red"])
    folder.picture("hair/bob", "red_mask")
    assert reasons(look_of(folder, "hair/bob", style="green")) == {"hair": "no_style"}
    default = folder.picture("hair/bob")
    look = look_of(folder, "hair/bob", style="green")
    assert (look.shown[0].texture, look.shown[0].tint_mask) == (default, None)
    assert 'no style "green"' in look.why("hair")


def test_a_style_does_not_borrow_the_defaults_masks(folder):
    folder.part("hair/bob", styles=["default", "red"])
    folder.picture("hair/bob", "default_mask")
    assert look_of(folder, "hair/bob", style="red").shown[0].tint_mask is None


def test_a_broken_mask_is_left_out_and_a_body_does_not_glow(folder):
    folder.part("body/plain")
    folder.picture("body/plain", "default_mask").write_bytes(b"not a picture")
    folder.picture("body/plain", "default_glowmask")
    look = look_of(folder, "body/plain")
    assert (look.shown[0].tint_mask, look.shown[0].glow_mask) == (None, None)
    assert [note.id for note in look.notes] == ["broken_mask"]


def test_every_skip_has_a_reason(folder):
    folder.part("hair/off", enabled=False)
    folder.part("gloves/mitts")
    folder.entry("eyes/lost")
    for part in ("shoes/torn", "socks/faded"):
        folder.part(part)
    folder.mesh("shoes/torn").write_text("{")
    folder.picture("socks/faded").write_bytes(b"")
    parts = wearing("hair/off", "eyes/lost", "shoes/torn", "socks/faded", "hat/x").parts
    look = show(*opened(folder), Appearance(parts={**parts, "face": Choice("town:gloves/mitts")}))
    assert not look.shown
    assert list(reasons(look).items()) == [
        ("face", "wrong_slot"),
        ("eyes", "no_mesh"),
        ("hair", "not_in_catalog"),
        ("socks", "broken_texture"),
        ("shoes", "broken_mesh"),
        ("hat", "unknown_slot"),
    ]
    assert "torn.geo.json" in look.why("shoes")
    assert look.why("gloves") == "no part is selected"


def test_armour_suppresses_by_slot_unless_the_entry_says_otherwise(folder):
    folder.part("outfit_top/robe", hides_slots=["outfit_bottom"])
    folder.part("gloves/rings", suppressed_by=[])
    folder.part("outfit_bottom/hose")
    parts = ("outfit_top/robe", "gloves/rings", "outfit_bottom/hose")
    assert reasons(look_of(folder, *parts)) == {"outfit_bottom": "hidden"}
    assert reasons(look_of(folder, *parts, armor="Chest")) == {"outfit_top": "suppressed"}
    with pytest.raises(NpckitError, match='did you mean "chest"'):
        look_of(folder, *parts, armor=["chets"])


@pytest.mark.parametrize("reason", ["no_mesh", "no_texture", "broken_mesh"])
def test_a_broken_part_still_hides(folder, reason):
    folder.part("hair/bob")
    folder.entry("head_accessory/hood", hides_slots=["hair"])
    if reason != "no_mesh":
        mesh = folder.mesh("head_accessory/hood")
    if reason == "broken_mesh":
        mesh.write_text("[]")
        folder.picture("head_accessory/hood")
    look = look_of(folder, "hair/bob", "head_accessory/hood")
    assert reasons(look) == {"hair": "hidden", "head_accessory": reason}
    assert "town:head_accessory/hood" in look.why("hair")


def test_unmet_requirements_are_removed_until_stable(folder):
    folder.part("face/paint", requires={"hair": None}, hides_slots=["eyes"])
    folder.part("hair/bob", requires={"body": ["body/slim", "body/tall"]})
    for part in ("body/slim", "body/wide", "eyes/round"):
        folder.part(part)
    parts = ("face/paint", "hair/bob", "eyes/round")
    assert reasons(look_of(folder, "body/slim", *parts)) == {"eyes": "hidden"}
    assert reasons(look_of(folder, "body/wide", *parts)) == {"face": "requires", "hair": "requires"}


def test_the_rigs_model_stands_in_for_a_body_that_is_absent_but_not_for_a_hidden_one(folder):
    folder.part("body/plain")
    folder.entry("body/lost")
    folder.part("outfit_top/costume", hides_slots=["body"])
    assert look_of(folder).uses_rig_model
    assert look_of(folder, "body/lost").uses_rig_model
    assert not look_of(folder, "body/plain").uses_rig_model
    assert not look_of(folder, "body/plain", "outfit_top/costume").uses_rig_model


@pytest.mark.parametrize(
    ("names", "found"),
    [
        (["tail_idle", "idle", "run"], {"idle": "idle", "run": "run"}),
        (["animation.tail.IDLE", "Tail_Run"], {"idle": "animation.tail.IDLE", "run": "Tail_Run"}),
        (["rerun", "idle_2", "tail-idle", "walk"], {}),
    ],
)
def test_the_names_of_a_parts_own_clips(names, found):
    assert own_clip_names(names) == found


def test_own_clips_move_the_parts_bones_and_a_broken_file_only_turns_them_off(folder):
    folder.part("trait_tail/fox")
    folder.mesh("trait_tail/fox", {"tail": CAP["head"]}, BONES | {"tail": ("torso", (0, 12, 2))})
    file = folder.clips("humanoid/trait_tail/fox", {"fox.Idle": swing("tail"), "wag": swing()})
    definitions, art = opened(folder)
    (shown,) = show(definitions, art, wearing("trait_tail/fox")).shown
    clips, skeleton = art.own_clips(shown.animation, shown.mesh), art.model(shown.mesh).skeleton
    assert list(clips) == ["idle"]
    turn = sample(skeleton, clips["idle"], np.array([0.5])).rotations[0, skeleton.index("tail")]
    assert np.degrees(2 * np.arccos(abs(turn[3]))) == pytest.approx(30, abs=0.01)
    file.write_text('{"animations": {')
    look = look_of(folder, "trait_tail/fox")
    assert look.shown[0].animation is None
    assert [note.id for note in look.notes] == ["broken_animation"]


def test_a_gltf_part_has_its_own_materials_and_clips(folder, tmp_path):
    source = PackFolder(tmp_path / "source")
    source.clips("humanoid/hair/bob", {"bob_run": swing("head")})
    model = npckit.load(source.mesh("hair/bob"))
    folder.entry("hair/bob")
    male, female = (
        folder.write(f"{folder.assets}/geo/entity/humanoid/hair/bob.{gender}.glb", b"")
        for gender in ("male", "female")
    )
    npckit.save(model, female)
    npckit.save(replace(model, clips=()), male)
    mask, red = (folder.picture("hair/bob", name) for name in ("default_mask", "red"))
    (shown,) = look_of(folder, "hair/bob", style="green").shown
    assert (shown.mesh, shown.style, shown.texture) == (female, "default", None)
    assert (shown.tint_mask, shown.animation) == (mask, female)
    (shown,) = look_of(folder, "hair/bob", style="red", gender="male").shown
    assert (shown.mesh, shown.texture, shown.animation) == (male, red, None)


def test_a_file_is_opened_when_first_needed_and_only_once(folder):
    for part in ("hair/bob", "hair/long", "eyes/torn"):
        folder.part(part)
    folder.mesh("eyes/torn").write_text("{")
    definitions, art = opened(folder)
    for names in ({"bob.geo.json", "default.png", "torn.geo.json"}, set()):
        with recording() as reads:
            look = show(definitions, art, wearing("hair/bob", "eyes/torn"))
        assert {file.name for file, digest in reads.items() if digest} == names
        assert reasons(look) == {"eyes": "broken_mesh"}
