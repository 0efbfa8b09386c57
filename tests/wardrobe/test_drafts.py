from dataclasses import replace

import numpy as np
import pytest

from npckit import NpckitError
from npckit.wardrobe import Choice, Pack, menus
from npckit.wardrobe.drafts import Draft
from npckit.wardrobe.thumbnails import mannequin, thumbnail
from support.packs import FIGURE, PackFolder


@pytest.fixture
def folder(tmp_path):
    folder = PackFolder(tmp_path / "town")
    folder.settings(required_slots=["body", "outfit_bottom"])
    folder.part("body/woman", gender="female", default_for="female")
    folder.part("body/man", gender="male", default_for="male")
    folder.part("facial_hair/beard", gender="male", gender_locked=True)
    folder.part("hair/bob", colour=(255, 0, 0, 255), tags=["elf", "baker"])
    folder.part("hair/bun", origins=["town:elf"])
    folder.part("outfit_top/shirt")
    folder.part("outfit_top/robe", chain="robe", requires={"shoes": None})
    folder.part("outfit_bottom/robe", chain="robe")
    folder.part("outfit_bottom/trousers", cubes={"left_leg": FIGURE["left_leg"]}, default_for="any")
    folder.part("shoes/boots")
    folder.part("head_accessory/hood", requires={"outfit_top": "robe"})
    folder.preset(
        "monk",
        gender="male",
        parts={
            "body": "man",
            "facial_hair": "beard",
            "outfit_top": "robe",
            "outfit_bottom": "robe",
        },
        build={"height": 1.6},
        outfits=[{"id": "plain"}, {"id": "feast", "parts": {"hair": "bun"}}],
    )
    return folder


def names(draft, pack):
    return {slot: c.part.rpartition("/")[2] for slot, c in draft.appearance(pack).parts.items()}


def test_an_untouched_draft_is_its_preset(folder):
    pack = Pack(folder.root)
    draft = Draft.of_preset(pack, "monk", "Feast")
    assert draft.appearance(pack) == pack.appearance("monk", outfit="feast")


def test_a_changed_preset_shows_through_the_choices(folder):
    pack = Pack(folder.root)
    draft = Draft.of_preset(pack, "monk", "feast").wearing(pack, "hair", Choice("town:hair/bob"))
    file = folder.preset("monk", parts={"body": "woman", "hair": "bun", "shoes": "boots"})
    pack.reload()
    assert names(draft, pack) == {"body": "woman", "hair": "bob", "shoes": "boots"}
    assert draft.lost(pack) == ["town:monk no longer has the outfit feast"]
    file.unlink()
    pack.reload()
    assert names(draft, pack)["facial_hair"] == "beard"
    assert "is gone" in draft.lost(pack)[0]


def test_breaking_a_chain_leaves_no_required_slot_bare(folder):
    pack = Pack(folder.root)
    shirt = Choice("town:outfit_top/shirt")
    draft = Draft.of_preset(pack, "monk").wearing(pack, "outfit_top", shirt)
    assert names(draft, pack)["outfit_bottom"] == "trousers"
    assert "outfit_bottom" not in names(draft.wearing(pack, "outfit_bottom", None), pack)


def test_an_outfit_wins_only_in_its_own_slots(folder):
    pack = Pack(folder.root)
    draft = Draft(pack.blank()).wearing(pack, "hair", Choice("town:hair/bob"))
    draft = draft.wearing(pack, "shoes", Choice("town:shoes/boots"))
    worn = names(draft.in_outfit(pack, ("town:monk", "feast")), pack)
    assert (worn["hair"], worn["shoes"]) == ("bun", "boots")


def test_another_gender_changes_the_body_and_is_reversible(folder):
    pack = Pack(folder.root)
    monk = Draft.of_preset(pack, "monk")
    nun = monk.as_gender(pack, "female")
    assert names(nun, pack) == {"body": "woman", "outfit_top": "robe", "outfit_bottom": "robe"}
    assert nun.as_gender(pack, "male").appearance(pack) == monk.appearance(pack)


def test_a_usual_value_overrides_the_preset_and_is_not_stored(folder):
    pack = Pack(folder.root)
    draft = replace(Draft.of_preset(pack, "monk"), shape={"height": 1.8, "eye_tilt": 0.5})
    assert (draft.appearance(pack).build, draft.appearance(pack).face) == ({}, {"eye_tilt": 0.5})


def test_requirements_are_met_to_any_depth(folder):
    pack = Pack(folder.root)
    draft = Draft(pack.blank()).wearing(pack, "head_accessory", Choice("town:head_accessory/hood"))
    assert pack.explain(draft.appearance(pack)).skipped
    assert not pack.explain(draft.completed(pack, "head_accessory").appearance(pack)).skipped


def test_menus_come_from_the_pack(folder):
    folder.palette("all", [{"skin": "#111111"}])
    folder.palette("orc", [{"skin": "#222222"}, {"skin": "#111111"}], races=["orc"])
    definitions = Pack(folder.root).definitions
    assert menus.races(definitions) == ["elf", "orc"]
    assert menus.tags(definitions) == ["baker"]
    assert menus.swatches(definitions, "skin", None) == [0x111111, 0x222222]
    assert menus.swatches(definitions, "skin", "orc") == [0x222222, 0x111111]


def test_a_thumbnail_is_a_close_up_of_its_part_or_says_why_not(folder):
    folder.entry("hair/wig")
    pack = Pack(folder.root)

    def red(part):
        look = mannequin(pack, pack.blank(), "hair", Choice(part))
        pixels = np.asarray(thumbnail(pack, look, "hair", size=64)).astype(int)
        return pixels[..., 0] - pixels[..., 1] > 100

    assert red("town:hair/bob").mean() > 0.1
    assert red("town:hair/bob")[32, 32]
    assert not red("town:hair/bun").any()
    with pytest.raises(NpckitError, match="has no mesh file"):
        red("town:hair/wig")
