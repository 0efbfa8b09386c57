"""The manual's examples, run in this process on stand-ins for the files that they name.

A page's blocks run in order, in one folder and one namespace. A TOML or JSON block whose first
line is a comment with a file's name is written to that file.
"""

import dataclasses
import json
import re
import uuid
from pathlib import Path

import numpy as np
import pytest

import npckit
from npckit import wardrobe
from npckit.cli import main
from npckit.pipeline.animating import shelf
from support import manual, manual_files

# Every block of these runs, with nothing given but the files. Then the outputs must be there.
WALKTHROUGHS = {
    "README.md": (
        "dragon.obj=ox.obj Knight.glb Mage.glb walk.bvh moves.fbx ox.obj assets town",
        "dragon.glb hero.glb beast.glb wizard.glb game/npcs/Knight.tscn citizens/citizens.png",
    ),
    "pack-to-game": ("assets", "out/index.html out/Knight/CREDITS.md my_game/npcs/Knight.tscn"),
    "mocap-to-character": (
        "Mage.glb walk.bvh moves.fbx",
        "web/characters/npckit.js out/mage/mage.glb",
    ),
    "mesh-to-creature": ("ox.obj", "skeleton.png my_game/beast/beast.tscn"),
    "parts-to-town": ("town", "folk/citizens.json folk/citizens.png town.png"),
    "legacy-cast": ("game", "tables/summary.json my_game/reactions/reactions.json"),
    "crowd-in-python": ("guard.glb", "crowd.png"),
}
# Of these only the Python runs, and it may use the names of `game`.
REFERENCES = {
    "anatomy": "bear.glb",
    "animate": "wolf.glb",
    "builds": "recipes",
    "dressing": "town",
    "formats": "dance.bvh=walk.bvh",
    "generate": "wolf.glb",
    "ik": "mage.glb=guard.glb",
    "locomotion": "orc.glb=guard.glb",
    "npc-animation": "town staff.glb=sword.glb",
    "pictures": "Mage.glb=guard.glb",
    "reactions": "game",
    "reactions-playing": "out=tables orc.glb=orc",
    "runtime": "mage.glb=guard.glb",
    "state-machines": "orc.glb=guard.glb",
    "wardrobe": "town my_overrides",
    "wardrobe-lint": "town",
    "world": "models.json guard.glb sword.glb",
}
# One needs a window, and the other runs against a real studio in tests/studio.
NOT_RUN = {"panda3d", "playground"}
# They install, test or serve; the demo has its own test.
PASSED_OVER = (["pip"], ["pytest"], ["npckit", "demo"], ["npckit", "studio"])


def game():
    """What the reference pages take the reader's game to have."""
    orc = manual_files.hero()
    modules = {module.__name__: module for module in (npckit, json, dataclasses)}
    return modules | {
        **dict.fromkeys(("walkers", "guards", "archers"), (1, 2)),
        "np": np,
        "wardrobe": wardrobe,
        "dt": 1 / 60,
        "orc": orc,
        "crowd": npckit.Crowd(orc, count=3),
        "velocities": np.ones((1000, 3)),
        "aims": np.zeros((2, 3)),
        "entity_id": uuid.UUID(int=1),
        "player_id": uuid.UUID(int=2),
    }


def run(page, names, *, shell):
    for language, line, code in manual.blocks(page):
        named = re.match(r"(?:#|//) (\S+\.(?:toml|json))\n", code)
        if language == "python":
            exec(compile("\n" * (line - 1) + code, str(manual.ROOT / page), "exec"), names)
        elif language == "sh" and shell:
            for words in manual.commands(code):
                if not any(words[: len(start)] == start for start in PASSED_OVER):
                    assert words[0] == "npckit", f"{page}: cannot run {words}"
                    assert main(words[1:]) == 0, f"{page}: {' '.join(words)}"
        elif language in ("toml", "json") and named:
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(code, encoding="utf-8")


def no_download(pack):
    raise npckit.NpckitError(f'the pack "{pack.name}" is not in the corpus')


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shelf, "download", no_download)


@pytest.mark.parametrize("name", WALKTHROUGHS)
def test_a_walkthrough_runs_from_its_files_to_its_result(name):
    given, made = WALKTHROUGHS[name]
    manual_files.write(given.split())
    run(name if name in manual.PAGES else f"docs/tutorials/{name}.md", {}, shell=True)
    assert [each for each in made.split() if not Path(each).is_file()] == []


@pytest.mark.parametrize("name", REFERENCES)
def test_the_python_of_a_reference_page_runs(name):
    manual_files.write(REFERENCES[name].split())
    assert manual.blocks(f"docs/{name}.md", "python")
    run(f"docs/{name}.md", game(), shell=False)


def test_no_page_is_left_out():
    listed = {*WALKTHROUGHS, *REFERENCES, *NOT_RUN}
    wanted = [p for p in manual.PAGES if manual.blocks(p, "python") or "tutorials/" in p]
    assert [page for page in wanted if not {page, Path(page).stem} & listed] == []
