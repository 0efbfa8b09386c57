import os
import subprocess
import sys

import pytest

import npckit
from npckit import wardrobe
from npckit.samples import town
from npckit.storage.exports import write_export
from npckit.storage.files import sha256

BASE = [
    "idle",
    "walk",
    "run",
    "swim_idle",
    "swim",
    "climb_idle",
    "climb",
    "sleep",
    "mount",
    "death",
    "drink",
    "eat",
]


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    write_export(folder, town.pack_files())
    return wardrobe.Pack(folder)


def test_another_process_writes_the_same_bytes():
    code = (
        "import hashlib; from npckit.samples import town\n"
        "print(hashlib.sha256(repr(town.pack_files()).encode()).hexdigest())"
    )
    env = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
    assert printed.strip() == sha256(repr(town.pack_files()).encode())


def test_lint_finds_nothing(pack):
    assert not wardrobe.lint(pack).findings


@pytest.mark.parametrize("name", ["baker", "guard", "pedlar", "ranger", "wizard"])
def test_a_preset_passes_every_gate_as_authored(pack, name):
    character = wardrobe.dress(pack, f"town:{name}")
    own = ["charge", "charge_loop", "release", "hover", "fly"] if name == "wizard" else []
    assert {clip.name for clip in character.clips} == {*BASE, *own}
    gates = npckit.check(character).gates
    assert not [(gate.id, gate.clip, gate.value) for gate in gates if gate.status != "pass"]


def test_every_part_is_worn_by_some_citizen_unless_it_is_locked(pack):
    people = [
        person
        for race in (None, "elf", "fox")
        for person in wardrobe.citizens(pack, 400, seed=1, race=race)
    ]
    worn = {choice.part for person in people for choice in person.parts.values()}
    assert set(pack.definitions.parts) - worn == {"town:head_accessory/wreath"}


@pytest.mark.parametrize("tag", ["elf", "guard", "mage", "highland", "saltquay", "smith"])
def test_no_tag_leaves_a_citizen_bald_or_bare(pack, tag):
    needed = {"body", "eyes", "eyebrows", "hair", "outfit_top", "outfit_bottom", "shoes"}
    for person in wardrobe.citizens(pack, 20, seed=1, tags=[tag]):
        assert needed <= set(person.parts) and "skin" in person.palette
