"""Outfits over a base, unlocks, modifiers, and choosing parts."""

import json
import subprocess
import sys
from uuid import UUID

import numpy as np
import pytest

import npckit
from npckit import NpckitError, wardrobe
from npckit.wardrobe import Appearance, Choice, Pack, Player
from support.guards import BASE, more, names, write_guard, write_town

GUARD = "watch/guard"


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    return Pack(write_town(tmp_path_factory.mktemp("town")).root)


@pytest.fixture
def town(tmp_path):
    return write_town(tmp_path)


def test_a_preset_is_the_types_unless_another_is_named(pack):
    assert pack.spawn(GUARD).preset == "town:watch/guard"
    other = pack.spawn("Captain", preset="Town:Watch/Guard")
    assert (other.type_id, other.preset) == ("town:captain", "town:watch/guard")
    with pytest.raises(NpckitError, match='did you mean "town:watch/guard"'):
        pack.spawn("watch/gaurd")


def test_no_outfit_harms_the_base(pack):
    npc = pack.spawn(GUARD)
    npc.set_outfit("veteran")
    assert names(npc.appearance) == BASE | {"body": "scarred"}
    npc.set_outfit("ghost")
    assert names(npc.appearance).items() ^ BASE.items() == {("shoes", "boots")}
    npc.set_outfit(None)
    assert names(npc.appearance) == names(npc.base) == BASE


GOWN = {"outfit_top": "gown", "outfit_bottom": "gown"}
MAIL = {"outfit_top": "mail", "gloves": "mail"}


@pytest.mark.parametrize(
    ("base", "over", "shown"),
    [
        ({}, {"outfit_bottom": "gown"}, GOWN),
        ({"outfit_top": "gown"}, {}, GOWN),
        (GOWN, {"outfit_top": "shirt"}, {"outfit_top": "shirt"}),
        (GOWN, {"outfit_bottom": "none"}, {}),
        (GOWN, {"outfit_top": None, "outfit_bottom": "no_such"}, GOWN),
        (GOWN, {"gloves": "mail"}, MAIL),
        # The later slot wins, whatever the order in the file.
        ({}, {"outfit_bottom": "trousers", "outfit_top": "gown"}, {"outfit_bottom": "trousers"}),
        ({}, {"outfit_bottom": "gown", "outfit_top": "shirt"}, GOWN),
        ({}, {"outfit_bottom": "none", "outfit_top": "gown"}, {}),
    ],
)
def test_chains_come_and_go_whole(town, base, over, shown):
    write_guard(town, [{"id": "a", "parts": over}], parts=base)
    assert names(Pack(town.root).appearance(GUARD)) == shown


def test_a_chain_follows_the_named_style_unless_each_has_its_own(town):
    both = {"outfit_top": {"part": "gown", "style": "red"}, "outfit_bottom": "gown"}
    one = {"outfit_top": both["outfit_top"]}
    write_guard(town, [{"id": "one", "parts": one}, {"id": "both", "parts": both}], parts=GOWN)
    pack = Pack(town.root)
    for outfit, styles in {"one": ["red", "red"], "both": ["red", "default"]}.items():
        assert [c.style for c in pack.appearance(GUARD, outfit=outfit).parts.values()] == styles


@pytest.mark.parametrize(
    ("outfit", "short", "enough"),
    [
        ("veteran", {"level": 9}, {"level": 10}),
        ("hero", {"advancements": ["end/root"]}, {"advancements": ["End/Dragon"]}),
        ("sworn", {"progression": {"watch": ["oath"]}}, {"progression": {"watch": {"oath": 2}}}),
        ("sworn", {"progression": {"inn": {"oath": 5}}}, {"progression": {"WATCH": {"oath": 3}}}),
    ],
)
def test_try_equip_needs_the_unlock(pack, outfit, short, enough):
    npc = pack.spawn(GUARD)
    refused = npc.try_equip(outfit, Player("a", **short))
    assert (bool(refused), refused.reason, npc.outfit) == (False, "not_unlocked", "duty")
    assert npc.try_equip(outfit, Player("a", **enough))
    assert npc.outfit == outfit


def test_only_set_outfit_gives_a_locked_one(town):
    pack = Pack(town.root)
    npc = pack.spawn(GUARD)
    pack.grant("a", GUARD, "ghost")
    assert npc.try_equip("ghost", "a").reason == "not_selectable"
    assert npc.try_equip("cape", "a").reason == "unknown"
    assert [offer.outfit for offer in npc.offers("a") if offer] == ["gala_night", "duty"]
    npc.set_outfit("Ghost")
    assert npc.outfit == "ghost"
    with pytest.raises(NpckitError, match='did you mean "plate"'):
        npc.set_outfit("plait")


def test_display_key(pack):
    npc = pack.spawn(GUARD)
    assert npc.try_equip(" GALA night", "a")
    assert npc.display_key == "npc_outfit.town.watch.guard.gala_night"


def test_modifiers_apply_in_order_and_never_stack(town):
    changes = [
        more("generic.max_health", 99),
        more("max_health", 10),
        more("speed", 0.5, "multiply_base"),
        more("damage", -0.25, "multiply_total"),
        more("reach", 1, "multiply_total"),
        more("luck", 2),
    ]
    write_guard(town, [{"id": "a"}, {"id": "b", "attributes": changes}])
    npc = Pack(town.root).spawn(GUARD, attributes={"speed": 2, "damage": 8})
    for _ in range(3):
        npc.set_outfit("b")
    assert npc.attributes == {"max_health": 30, "speed": 3, "damage": 6, "luck": 2}
    assert ("town:watch/guard", "b", "speed") in npc.modifiers
    assert npc.health == 20
    npc.health = 99
    assert npc.health == 30
    npc.set_outfit("a")
    assert (npc.health, npc.modifiers) == (20, {})
    with pytest.raises(NpckitError, match="nan"):
        npc.health = float("nan")


def test_a_citizen_takes_only_outfits_from_a_preset(town):
    write_guard(town, nickname="Captain", palette={"skin": "#123456"}, build={"height": 2})
    pack, uuid = Pack(town.root), UUID(int=7)
    npc = pack.spawn(GUARD, citizen=True, uuid=uuid, race="Elf")
    assert npc.base == pack.citizen(uuid, race="elf")
    npc.set_outfit("veteran")
    assert names(npc.appearance)["body"] == "scarred"
    assert pack.spawn("baker", citizen=True).outfit == "default"


def test_only_a_new_identity_regenerates(pack):
    npc = pack.spawn("baker", citizen=True, uuid=UUID(int=1), race="elf")
    npc.base = mine = pack.paint(npc.base, skin="#010203")
    npc.set_identity(str(UUID(int=1)), race="ELF")
    assert npc.base == mine
    npc.set_identity(UUID(int=2))
    assert npc.base == pack.citizen(UUID(int=2), race="elf")
    assert npc.name != mine.name


def test_names_and_genders(town):
    pack = Pack(town.root)
    assert pack.spawn(GUARD).name.startswith("Name")
    assert pack.spawn(GUARD, unique=True).name is None
    assert pack.spawn("baker", citizen=True, unique=True).name is None
    assert pack.spawn("baker", citizen=True, name="李").appearance.name == "李"
    assert pack.spawn(GUARD, gender="Male").base.gender == "male"
    write_guard(town, nickname="Captain", fixed_gender=True)
    pack.reload()
    assert pack.spawn(GUARD).name == "Captain"
    with pytest.raises(NpckitError, match="always female"):
        pack.spawn(GUARD, gender="male")


def test_choosing_parts_styles_and_colours(pack):
    start = pack.blank(gender="male")
    assert names(start) == {"body": "plain", "hair": "short"}
    assert names(pack.blank())["hair"] == "braid"
    assert [part.name for part in pack.parts("hair", wearer=start)] == ["short"]
    assert not pack.parts("trait_ear", wearer=Appearance(race="dwarf"))
    look = pack.wear(start, "outfit_top/gown", style="Red")
    assert look.parts["outfit_bottom"] == Choice("town:outfit_bottom/gown", "red")
    assert pack.take_off(look, "outfit_bottom") == start
    assert pack.paint(start, hair_base="#8A5A2B").palette == {"hair_base": 0x8A5A2B}
    assert pack.paint(pack.paint(start, lip=1), lip=None) == start
    assert pack.channels["lip"] == 0xC97A78
    assert "hidden by" in pack.explain(pack.wear(start, "head_accessory/helm")).why("hair")
    assert "feet armour" in pack.explain(GUARD, armor=["feet"]).why("shoes")


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda p: p.wear(p.blank(), "hair/shorts"), 'did you mean "town:hair/short"'),
        (lambda p: p.wear(p.blank(), "hair/short", style="wave"), 'did you mean "wavy"'),
        (lambda p: p.take_off(p.blank(), "shoe"), 'did you mean "shoes"'),
        (lambda p: p.paint(p.blank(), lips=1), 'did you mean "lip"'),
        (lambda p: p.paint(p.blank(), lip="red"), "not a colour"),
        (lambda p: p.appearance(p.blank(), outfit="duty"), "preset="),
        (lambda p: p.citizen("bob"), "not a UUID"),
        (lambda p: p.spawn(GUARD, rase="elf"), 'did you mean "race"'),
        (lambda p: p.restore({"format_version": 2}), "cannot read version 2"),
        (lambda p: p.restore([]), "not a table"),
        (lambda p: wardrobe.citizens(p, -1), "whole number"),
        (lambda p: wardrobe.dress(p, 3), "cannot be dressed"),
    ],
)
def test_mistakes_are_explained(pack, call, said):
    with pytest.raises(NpckitError, match=said):
        call(pack)


def test_a_seed_is_a_town(pack):
    few = wardrobe.citizens(pack, 5, seed=1, gender="male", tags=iter(["inn"]))
    assert few == wardrobe.citizens(pack.roots[0], 9, seed=1, gender="male", tags="inn")[:5]
    assert few != wardrobe.citizens(pack, 5, seed=2, gender="male", tags="inn")
    assert {each.gender for each in few} == {"male"}


def test_another_process_dresses_the_same_npc(pack, tmp_path):
    npc = pack.spawn(GUARD, citizen=True, uuid=UUID(int=3))
    npc.set_outfit("plate")
    script = (
        "import json, sys, npckit; from npckit import wardrobe as w; p = w.Pack(sys.argv[1]);"
        "npckit.save(w.dress(p, p.restore(json.load(sys.stdin))), sys.argv[2])"
    )
    command = [sys.executable, "-c", script, pack.roots[0], tmp_path / "there.glb"]
    subprocess.run(command, input=json.dumps(npc.to_dict()), text=True, check=True)
    here = wardrobe.dress(pack, npc)
    npckit.save(here, tmp_path / "here.glb")
    assert (tmp_path / "here.glb").read_bytes() == (tmp_path / "there.glb").read_bytes()
    preview = wardrobe.dress(pack, npc, outfit="ghost")
    assert not np.array_equal(preview.meshes[0].positions, here.meshes[0].positions)
    assert npc.outfit == "plate"


def test_public_names_load_on_first_use():
    assert all(getattr(wardrobe, name).__name__ == name for name in wardrobe.__all__)
    script = "import sys, npckit.wardrobe; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
