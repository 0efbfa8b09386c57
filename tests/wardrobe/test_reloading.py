"""Live NPCs under a pack that changes."""

import gc
import json
import random
import shutil
import weakref
from uuid import UUID

import pytest

from npckit import NpckitError
from npckit.wardrobe import Pack
from support.guards import BASE, OUTFITS, more, names, write_guard, write_town

GUARD = "town:watch/guard"


@pytest.fixture
def town(tmp_path):
    return write_town(tmp_path / "town")


def test_an_authored_base_is_replaced_and_a_generated_one_kept(town):
    pack = Pack(town.root)
    authored, generated = pack.spawn(GUARD), pack.spawn(GUARD, citizen=True)
    before, name = generated.base, authored.name
    write_guard(town, parts={"body": "scarred"})
    town.palette("hair", [{"hair_base": 1}])
    town.names("folk", ["Other"])
    assert pack.reload_definitions() == ()
    assert (names(authored.appearance), authored.name) == ({"body": "scarred"}, name)
    assert generated.base == before != pack.citizen(generated.uuid)


@pytest.mark.parametrize("gone", ["outfit", "modifiers", "preset"])
def test_no_modifier_stays_behind(town, gone):
    pack = Pack(town.root)
    npc = pack.spawn(GUARD)
    npc.set_outfit("plate")
    npc.health = 28
    saved = npc.to_dict()
    file = write_guard(town, [{"id": "duty"}, *[{"id": "plate"}] * (gone == "modifiers")])
    if gone == "preset":
        file.unlink()
    notes = pack.reload()
    assert (notes[-1].id, notes[-1].where) == ("health", str(npc.uuid))
    for each in (npc, pack.restore(saved)):
        assert (each.modifiers, each.attributes, each.health) == ({}, {"max_health": 20}, 20)
        assert each.outfit == {"outfit": "duty", "modifiers": "plate", "preset": "default"}[gone]
        assert names(each.appearance) == BASE


@pytest.mark.parametrize("fault", ["preset", "rig", "no rig", "folder", "grants"])
def test_a_pack_that_does_not_load_changes_nothing(town, tmp_path, fault):
    pack = Pack(town.root, grants=tmp_path / "g.json")
    npc = pack.spawn(GUARD)
    pack.grant("a", GUARD, "plate")
    npc.try_equip("plate", "a")
    before = (pack.definitions, pack.art, npc.to_dict())
    write_guard(town, OUTFITS, parts={})
    rig = town.root / town.assets / "geo/entity/humanoid/humanoid.geo.json"
    {
        "preset": lambda: town.write(f"{town.data}/npc_presets/cook.json", "{"),
        "rig": lambda: rig.write_text("{"),
        "no rig": rig.unlink,
        "folder": lambda: shutil.rmtree(town.root),
        "grants": lambda: (tmp_path / "g.json").write_text("{"),
    }[fault]()
    with pytest.raises(NpckitError) as caught:
        pack.reload()
    assert caught.value.file
    assert (pack.definitions, pack.art, npc.to_dict()) == before


def test_definitions_and_art_reload_separately(town):
    pack = Pack(town.root)
    npc = pack.spawn(GUARD)
    town.part("hair/long")
    write_guard(town, parts={"hair": "long"})
    pack.reload_definitions()
    assert [skip.reason for skip in pack.explain(npc).skipped] == ["no_mesh"]
    write_guard(town, parts={})
    pack.reload_art()
    assert [shown.part.name for shown in pack.explain(npc).shown] == ["long"]


def test_a_pack_keeps_no_npc_alive(town):
    pack = Pack(town.root)
    npc = weakref.ref(pack.spawn(GUARD))
    gc.collect()
    assert npc() is None


WEARABLE = {
    "outfit_top": ["shirt", "gown", "mail", "none"],
    "outfit_bottom": ["trousers", "gown", "none"],
    "gloves": ["mail", "none"],
}
EFFECTS = {
    "addition": lambda value: 20 + value,
    "multiply_base": lambda value: 20 + 20 * value,
    "multiply_total": lambda value: 20 * (1 + value),
}


def _some_outfits(rng):
    return {
        name: {
            "id": name,
            "unlock": "always" if name == "home" else rng.choice(["granted", "granted", "locked"]),
            "parts": {s: rng.choice(parts) for s, parts in WEARABLE.items() if rng.random() < 0.5},
            "attributes": [
                more("max_health", rng.choice([-0.5, 0.25, 2]), rng.choice(list(EFFECTS)))
                for _ in range(rng.randrange(3))
            ],
        }
        for name in ["home", *rng.sample("abc", rng.randint(1, 3))]
    }


@pytest.mark.parametrize("seed", range(4))
def test_any_history_agrees_with_a_plain_model(town, seed):
    rng = random.Random(seed)
    outfits = _some_outfits(rng)
    write_guard(town, list(outfits.values()))
    pack = Pack(town.root)
    npcs = [pack.spawn(GUARD, citizen=bool(n), uuid=UUID(int=seed * 2 + n)) for n in range(2)]
    bases = [npc.base for npc in npcs]
    models = [{"outfit": "home", "by": None, "health": npc.health} for npc in npcs]
    granted, seen = set(), set()
    steps = [
        "set",
        "try",
        "try",
        "try",
        "grant",
        "grant",
        "revoke",
        "heal",
        "save",
        "edit",
        "break",
    ]
    for _ in range(300):
        step, n = rng.choice(steps), rng.randrange(2)
        player, name = rng.choice("pq"), rng.choice(list(outfits))
        if step == "set":
            npcs[n].set_outfit(name.upper())
            models[n].update(outfit=name, by=None)
        elif step == "try":
            unlock = outfits[name]["unlock"]
            allowed = unlock == "always" or (unlock == "granted" and (player, name) in granted)
            assert bool(npcs[n].try_equip(name, player)) == allowed
            seen.add((unlock, allowed))
            if allowed:
                models[n].update(outfit=name, by=player if unlock == "granted" else None)
        elif step == "grant":
            assert pack.grant(player, GUARD, name) == ((player, name) not in granted)
            granted.add((player, name))
        elif step == "revoke":
            pack.revoke(player, GUARD, name)
            granted.discard((player, name))
        elif step == "heal":
            npcs[n].health = models[n]["health"] = rng.uniform(0, 70)
        elif step == "save":
            npcs[n] = pack.restore(json.loads(json.dumps(npcs[n].to_dict())))
        elif step == "edit":
            outfits = _some_outfits(rng)
            write_guard(town, list(outfits.values()))
            pack.reload_definitions()
        else:
            write_guard(town, [{"id": "home", "attributes": 3}])
            with pytest.raises(NpckitError, match="not reloaded"):
                pack.reload_definitions()
        for npc, model, base in zip(npcs, models, bases, strict=True):
            is_revoked = model["by"] and (model["by"], model["outfit"]) not in granted
            if model["outfit"] not in outfits or is_revoked:
                model.update(outfit="home", by=None)
            last = outfits[model["outfit"]]["attributes"][-1:]
            most = EFFECTS[last[0]["operation"]](last[0]["value"]) if last else 20
            model["health"] = min(model["health"], most)
            assert (npc.outfit, npc.base) == (model["outfit"], base)
            assert (npc.max_health, npc.health) == (most, model["health"])
            assert list(npc.modifiers) == [(GUARD, npc.outfit, "max_health")] * len(last)
            worn = list(names(npc.appearance).values())
            assert {worn.count("gown"), worn.count("mail")} <= {0, 2}
    assert {("granted", True), ("granted", False), ("locked", False)} <= seen
