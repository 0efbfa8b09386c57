"""Behaviours, cues, props, display, the registry and reaction selection, in real Godot."""

import json
import re
import shutil
import struct
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest

import npckit
from npckit.engines.godot.running import run_godot
from npckit.reactions import Generator, Selector
from npckit.reactions.generator import MULTIPLIER
from npckit.reactions.table import Table
from support import needs, worlds
from support.godot_reactions import HIT, library, write_table
from support.screens import virtual_screen

HERE = Path(__file__).parent
PROJECT = """config_version=5
[debug]
gdscript/warnings/untyped_declaration=2
[display]
window/size/viewport_width=200
window/size/viewport_height=300
[rendering]
renderer/rendering_method="gl_compatibility"
"""
STATES = (1, 12345, 2**32 - 1, 2**63 + 5, 2**64 - 1)


def signed(state):
    return str(state - 2**64 if state >= 2**63 else state)


def rolling_one():
    """Find a state whose next float rounds to 1, which no running sum exceeds."""
    firsts = (upper << 20 | 0xFFFFF for upper in range(2**12))
    return next(first << 32 for first in firsts if first * MULTIPLIER & 0xFFFFFFFF > 0xFC000000)


def tables():
    random = np.random.default_rng(0)
    names = ["IDLE", "HIT1", "Hit2", "hit3", "HIT1", "BOW_HIT", "Straße", "élan", "ÉLAN2"]
    prefixes = ["hit", "HIT", "Hit", "", "nothing", "STRASS", "straß", "él"]
    wishes = [
        [str(random.choice(prefixes)), bool(random.random() < 0.3), str(random.choice(["bow", ""]))]
        for _ in range(400)
    ]
    variants = {"bow": {"HIT1": "bow_hit", "Hit2": 0}}
    weights = [1, 0, (random.random(9) ** 4).tolist(), [0.1] * 9]
    found = [(names, each, variants, 7, wishes) for each in weights]
    found.append((["IDLE", *["HIT"] * 25], 1, {}, rolling_one(), [["HIT", False, ""]]))
    return found


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    needs.godot()
    root = tmp_path_factory.mktemp("world")
    folder = root / "game"
    folder.mkdir()
    (folder / "project.godot").write_text(PROJECT)
    worlds.export(folder / "npcs", "godot")
    worlds.export_for_pictures(folder, "godot")
    table = write_table(root / "tables", "models/brute", library(worlds.character().skeleton))
    npckit.export(table.parent, folder / "tables", engine="godot")
    keys = "names", "weights", "variants", "state", "wishes"
    listed = [dict(zip(keys, each, strict=True)) for each in tables()]
    job = {
        "cases": worlds.CASES,
        "dt": worlds.DT,
        "sockets": worlds.SOCKETS,
        "states": [signed(state) for state in STATES],
        "tables": [{**each, "state": signed(each["state"])} for each in listed],
        "hit": HIT,
    }
    (folder / ".job").write_text(json.dumps(job))
    shutil.copy(HERE / "world.gd", folder / ".world.gd")
    printed = run_godot(folder, "--import")
    printed += run_godot(folder, "--script", "res://.world.gd", "--quit-after", "3000")
    assert (folder / ".seen").exists(), printed
    seen = json.loads((folder / ".seen").read_bytes())
    return SimpleNamespace(folder=folder, printed=printed, seen=seen, table=Table.load(table))


@pytest.mark.parametrize("case", worlds.CASES)
def test_behaviours_and_cues_are_those_of_the_runtime(game, case):
    worlds.compare(case, game.seen[case])


def test_props_hang_where_the_runtime_has_them_and_can_change_hands(game):
    props = game.seen["props"]
    assert np.abs(props["matrices"] - worlds.socket_matrices()).max() < 2e-3
    assert props["checks"] == dict.fromkeys(props["checks"], True)


def test_the_registry_loads_on_demand_and_really_frees_what_is_unused(game):
    empty, memory, *later = game.seen["registry"]
    assert empty == [[], False]
    assert memory > 1000
    kept = [["fighter"], True]
    assert later == [[["a plank", "fighter"], True], kept, kept, empty, True, kept, []]


def test_a_behaviour_steps_itself_takes_a_new_export_and_keeps_hits_out(game):
    assert game.seen["by_itself"] == [True, True, False, True, "attack", 45, True]


def test_the_registry_makes_a_body_whose_character_a_behaviour_drives(game):
    assert game.seen["body"] == [True, 1, ["fighter"]]


def test_each_mistake_is_one_error_and_changes_nothing(game):
    before, after = (re.findall("ERROR: .*", part) for part in game.printed.split("REFUSALS"))
    assert [error for error in before if 'no unit type "coward"' not in error] == []
    words = [
        "not added",
        "coward",
        "see",
        "0.5",
        "Motion",
        "initial",
        "hand_r",
        "a plank",
        "0 to 1",
    ]
    words += ["outline", "several", "seed"]
    assert len(after) == len(words), after
    assert all(word in error for word, error in zip(words, after, strict=True)), after
    assert game.seen["refusals"] == [True] * 3


def test_the_generator_gives_the_same_bits(game):
    generator, draws = Generator(1), []
    assert game.seen["choices"]["seeded"] == generator.unit()
    for state in STATES:
        generator.restore(state)
        for n in range(200):
            floats = generator.unit(), generator.uniform(), generator.uniform(-0.1, 7.3)
            bits = struct.pack("<3d", *floats).hex()
            draws.append([bits, generator.integer(-5, n - 8), signed(generator.save())])
    assert game.seen["choices"]["draws"] == draws


def test_the_selector_makes_the_same_choices(game):
    generator, chosen = Generator(1), []
    for names, weights, variants, state, wishes in tables():
        selector = Selector(names, weights=weights, variants=variants)
        generator.restore(state)
        for prefix, exact, weapon in wishes:
            index = selector.choose(prefix, generator, match_case=exact, weapon=weapon)
            chosen.append([selector.has(prefix), index])
    assert chosen[-1] == [True, 0]
    assert game.seen["choices"]["chosen"] == chosen
    assert game.seen["choices"]["names"] == list(game.table.names)


@pytest.mark.parametrize("folder", ["textured", "masked"])
def test_each_display_state_looks_as_it_should(game, folder):
    shots = [[name, worlds.USUAL | changes] for name, changes in worlds.SHOTS.items()]
    job = {"scene": f"res://{folder}/fighter.tscn", "prop": "a plank", "shots": shots}
    (game.folder / ".job").write_text(json.dumps(job))
    shutil.copy(HERE / "displays.gd", game.folder / ".displays.gd")
    launch = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], timeout=300))"
    options = ["--audio-driver", "Dummy", "--quit-after", 200, "--script", "res://.displays.gd"]
    with virtual_screen() as run:
        run("-c", launch, needs.godot(), "--path", game.folder, *options)
    names = [*worlds.SHOTS, "bare", "neighbour"]
    worlds.check_pictures({name: PIL.Image.open(game.folder / f".{name}.png") for name in names})
