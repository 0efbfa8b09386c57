import gc
import os
import random
import subprocess
import sys
import weakref
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from uuid import UUID

import pytest

from npckit.core.errors import NpckitError
from npckit.wardrobe.definitions import read_definitions
from npckit.wardrobe.definitions.chains import link
from npckit.wardrobe.definitions.fields import Faults
from npckit.wardrobe.generation import citizen, name_for
from npckit.wardrobe.model import Appearance, Part, Swatches
from support.packs import PackFolder

SLOTS = ("body", "eyes", "hair", "outfit_top", "outfit_bottom", "shoes", "gloves")


@pytest.fixture
def pack(tmp_path):
    return PackFolder(tmp_path)


def town(pack, count=100, **asked):
    definitions = read_definitions([pack.root])
    assert not definitions.findings
    return [citizen(definitions, number, **asked) for number in range(count)]


def names(person):
    return {slot: choice.part.partition("/")[2] for slot, choice in person.parts.items()}


def seen(people, slot):
    return {names(person).get(slot) for person in people}


def test_hard_filters(pack):
    pack.entry("hair/any")
    pack.entry("hair/his", gender="male")
    pack.entry("hair/hers", gender="female", gender_locked=True)
    pack.entry("hair/elven", origins=["town:elf"])
    pack.entry("hair/earned", unlock="granted")
    pack.entry("hair/unique", audience="npc")
    pack.entry("gloves/never")
    assert seen(town(pack, gender="Male"), "hair") == {"any", "his"}
    assert seen(town(pack, gender="female"), "hair") == {"any", "hers"}
    assert seen(town(pack), "gloves") == {None}
    pack.entry("hair/any", tags=["x"])
    pack.entry("hair/elven", origins=["town:elf"], tags=["x"])
    assert seen(town(pack, race="Elf", tags="x"), "hair") == {"any", "elven"}
    assert seen(town(pack, race="orc", tags="x"), "hair") == {"any"}


def test_tags_are_preferred_and_only_required_slots_fall_back(pack):
    pack.entry("body/a")
    pack.entry("body/first", sort=1)
    for tag in ("port", "smith", "north", "elf", "male", "other"):
        pack.entry(f"hair/{tag}", tags=[tag])
    pack.entry("shoes/plain")
    asked = {"town": "port", "profession": "smith", "culture": "north", "race": "elf"}
    people = town(pack, **asked, tags=["male"], gender="male")
    assert seen(people, "hair") == {"port", "smith", "north", "elf"}
    assert (seen(people, "body"), seen(people, "shoes")) == ({"first"}, {None})
    pack.settings(required_slots=["shoes"])
    people = town(pack, **asked)
    assert (seen(people, "body"), seen(people, "shoes")) == ({None}, {"plain"})


def test_a_chain_comes_whole_and_in_one_style(pack):
    for slot in ("outfit_top", "outfit_bottom", "gloves"):
        pack.entry(f"{slot}/gown", chain="gown", styles=["red", "blue"])
        pack.entry(f"{slot}/plain")
    looks = {tuple((names(p)[s], c.style) for s, c in p.parts.items()) for p in town(pack)}
    whole = {(("gown", style),) * 3 for style in ("red", "blue")}
    assert looks == {(("plain", "default"),) * 2, *whole}


def test_requirements_hold_and_leave_no_required_slot_empty(pack):
    pack.entry("body/a")
    pack.entry("body/eyeless")
    pack.entry("eyes/a", requires={"body": "a"})
    pack.entry("hair/a", requires={"shoes": "a"})
    pack.entry("hair/never", requires={"gloves": None})
    pack.entry("shoes/a")
    pack.entry("shoes/b")
    assert all(
        names(p) == dict.fromkeys(("body", "eyes", "hair", "shoes"), "a") for p in town(pack)
    )


def test_tangled_requirements_end_in_an_error(pack):
    slots = (
        "eyebrows",
        "hair",
        "underwear_top",
        "underwear_bottom",
        "outfit_top",
        "shoes",
        "socks",
    )
    for slot, following in pairwise(slots):
        for number in range(8):
            pack.entry(f"{slot}/p{number}", requires={following: None})
    with pytest.raises(NpckitError, match="requires"):
        town(pack)


def test_colours_and_names_come_from_the_closest_tables(pack):
    pack.palette("skins", [{"skin": 1}, {"skin": 2}])
    pack.palette("more", [{"skin": 3}, {"hair_base": 4, "eyebrow": 4}])
    pack.palette("orcs", [{"skin": 9}], races=["orc"])
    pack.names("all", ["Sam"], family=["Reed"])
    pack.names("hers", ["Ada"], gender="female")
    pack.names("orcs", ["Gor"], race="orc")
    pack.names("hill_orcs", ["Ug"], family=["Tor"], race="orc", culture="hill")
    people = town(pack)
    assert {(p.palette["skin"], p.palette["eyebrow"]) for p in people} == {(1, 4), (2, 4), (3, 4)}
    pairs = {("female", "Ada Reed"), ("female", "Sam Reed"), ("male", "Sam Reed")}
    assert {(p.gender, p.name) for p in people} == pairs
    assert {(p.palette["skin"], p.name) for p in town(pack, race="orc")} == {(9, "Gor Reed")}
    assert {p.name for p in town(pack, race="orc", culture="hill")} == {"Ug Tor"}
    definitions = read_definitions([pack.root])
    assert [name_for(definitions, n) for n in range(100)] == [p.name for p in people]


def test_draws_are_even_and_independent(pack):
    for number in range(4):
        pack.entry(f"hair/p{number}")
        pack.entry(f"shoes/p{number}")
    counts = Counter((p.gender, *names(p).values()) for p in town(pack, 6400))
    assert len(counts) == 32
    assert sum((count - 200) ** 2 / 200 for count in counts.values()) < 61  # chi-squared, p = 0.001


def test_identities(pack):
    definitions = read_definitions([pack.root])
    uuid = UUID(int=77)
    assert citizen(definitions, uuid) == citizen(definitions, f" {str(uuid).upper()} ")
    assert citizen(definitions, uuid, gender=" Male") == Appearance("male")
    for wrong, asked in (("bob", {}), (-1, {}), (1, {"gender": "x"}), (1, {"tags": [3]})):
        with pytest.raises(NpckitError):
            citizen(definitions, wrong, **asked)
    kept = weakref.ref(definitions)
    del definitions
    gc.collect()
    assert kept() is None


def test_results_are_pinned_and_the_same_in_another_process(pack):
    for slot in ("body", "hair", "shoes"):
        for name in "abcde":
            pack.entry(f"{slot}/{name}", styles=["x", "y"])
    pack.palette("skins", [{"skin": number} for number in range(9)])
    pack.names("all", list("ABCDEFG"), family=list("TUVWXYZ"))
    people = town(pack, 4)
    worn = [" ".join(c.part[-1] + c.style for c in p.parts.values()) for p in people]
    assert [
        (p.gender, p.name, p.palette["skin"], w) for p, w in zip(people, worn, strict=True)
    ] == [
        ("female", "D T", 2, "cy ax ey"),
        ("male", "D U", 0, "ex dy ex"),
        ("female", "F U", 8, "ey dy dx"),
        ("male", "D X", 4, "by bx dx"),
    ]
    code = (
        "import sys, pathlib\n"
        "from npckit.wardrobe import definitions, generation\n"
        "pack = definitions.read_definitions([pathlib.Path(sys.argv[1])])\n"
        "for n in range(4): print(generation.citizen(pack, n).to_json())"
    )
    env = os.environ | {"PYTHONHASHSEED": "12345"}
    lines = subprocess.check_output([sys.executable, "-c", code, pack.root], env=env).splitlines()
    assert [Appearance.from_json(line) for line in lines] == people


def random_part(rng, name, slot, others, chain=None):
    requires = {}
    if others and rng.random() < 0.3 and (other := rng.choice(others)).slot != slot:
        requires[other.slot] = frozenset(rng.choice([[], [other.id]]))
    return Part(
        f"town:{slot}/{name}",
        slot,
        name,
        Path(name),
        styles=tuple(rng.sample("xyz", rng.randint(1, 3))),
        gender=rng.choice([None, None, None, None, "male", "female"]),
        chain=chain,
        sort=rng.randrange(3),
        tags=frozenset(rng.sample("abc", rng.randrange(3))),
        requires=requires,
    )


def random_chain(rng, name, others):
    slots = rng.sample(SLOTS, rng.choice([1, 1, 2, 3]))
    return [random_part(rng, name, slot, others, chain=name) for slot in slots]


@pytest.mark.parametrize("addition", ["part", "chain", "member", "style", "colour"])
def test_an_addition_changes_only_those_who_now_wear_it(pack, addition):
    empty = read_definitions([pack.root])
    changed = 0
    for seed in range(120):
        rng = random.Random(seed)
        required = frozenset(rng.sample(SLOTS[:-1], rng.randrange(4)))
        settings = replace(empty.settings, required_slots=required)
        tags = rng.sample("abc", rng.randrange(3))
        old = []
        for number in range(rng.randint(2, 20)):
            old += random_chain(rng, f"p{number}", old)
        channels = [rng.sample(["skin", "lip", "blush"], rng.randint(1, 2)) for _ in range(5)]
        *colours, colour = [dict.fromkeys(each, n) for n, each in enumerate(channels)]

        def people(parts, colours, settings=settings, tags=tags, seed=seed):
            ordered = sorted(parts, key=lambda part: (part.sort, part.id))
            parts, chains = link({part.id: part for part in ordered}, Faults())
            swatches = (Swatches("s", tuple(colours)),)
            made = replace(empty, settings=settings, parts=parts, chains=chains, swatches=swatches)
            found = [citizen(made, seed * 100 + number, tags=tags) for number in range(20)]
            for person in found:
                ids = {slot: choice.part for slot, choice in person.parts.items()}
                for part in map(parts.get, ids.values()):
                    assert chains.get(part.chain, {}).items() <= ids.items()
                    assert all(
                        s in ids and ids[s] in (a or [ids[s]]) for s, a in part.requires.items()
                    )
            return found

        one = rng.choice(old)
        free = [s for s in SLOTS if all(p.slot != s for p in old if p.chain == one.chain)]
        new = {
            "part": [*old, random_part(rng, "new", rng.choice(SLOTS), old)],
            "chain": [*old, *random_chain(rng, "new", old)],
            "member": [*old, random_part(rng, "new", rng.choice(free), old, one.chain)],
            "style": [replace(p, styles=(*p.styles, "new")) if p is one else p for p in old],
            "colour": old,
        }[addition]
        afterwards = people(new, [*colours, colour] if addition == "colour" else colours)
        for before, after in zip(people(old, colours), afterwards, strict=True):
            if before == after:
                continue
            changed += 1
            if addition == "colour":
                assert colour.items() <= after.palette.items()
                assert before.parts == after.parts
            elif addition == "style":
                assert after.parts == {**before.parts, one.slot: after.parts[one.slot]}
                assert after.parts[one.slot].style == "new"
            else:
                # A chain that has grown may no longer fit one who wore it.
                wore_chain = addition == "member" and one.name in names(before).values()
                assert "new" in names(after).values() or wore_chain
                assert before.palette == after.palette
    assert changed > 50
