import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import npckit
from npckit import wardrobe
from npckit.cli import main
from npckit.core import pixels
from npckit.core.material import BASE_COLOR
from support.packs import PackFolder, swing

RED, BLUE = (200, 0, 0, 255), (0, 0, 200, 255)


@pytest.fixture(autouse=True)
def pack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pack = PackFolder("pack")
    pack.part("body/plain")
    pack.part("eyes/round")
    pack.part("hair/red", colour=RED, tags=["smith"])
    pack.part("hair/blue", colour=BLUE)
    pack.clips("npc/base", {"idle": swing()})
    pack.names("all", ["李小龙", "con", "../Ada"])
    outfits = [{"id": "work"}, {"id": "feast", "parts": {"hair": "hair/blue"}}]
    pack.preset("smith", parts={"body": "body/plain", "hair": "hair/red"}, outfits=outfits)
    return pack


@pytest.fixture
def run(capsys):
    return lambda line: (main(line.split()), *capsys.readouterr())


def colours(file):
    (mesh,) = npckit.load(file).meshes
    atlas = pixels.decode(mesh.material.textures[BASE_COLOR].image)
    return set(map(tuple, np.unique(atlas.reshape(-1, 4), axis=0).tolist()))


def test_lint_names_the_file_and_the_remedy_and_fails(pack, run):
    pack.entry("hair/odd", gender="robot")
    status, out, _ = run("wardrobe lint pack --json")
    (fault,) = [each for each in json.loads(out)["findings"] if each["level"] == "error"]
    assert status == 1
    assert fault["file"].endswith("odd.json")
    assert fault["remedy"] in run("wardrobe lint pack")[1]


def test_warnings_fail_only_a_strict_lint(run):
    assert run("wardrobe lint pack")[0] == 0  # it lacks eleven base clips
    assert run("wardrobe lint pack --strict")[0] == 1


@pytest.mark.parametrize(
    ("options", "has", "lacks"),
    [("", RED, BLUE), ("--outfit feast", BLUE, RED), ("--wear hair/blue", BLUE, RED)],
)
def test_dress_writes_what_was_asked_for(run, options, has, lacks):
    assert run(f"wardrobe dress pack smith -o smith.glb {options}")[0] == 0
    assert colours("smith.glb") & {has, lacks} == {has}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("dress pack -o a.glb", "town:smith"),
        ("dress pack smith --index 2 -o a.glb", "--appearance citizens.json"),
        ("dress pack smyth -o a.glb", "smith"),
        ("dress pack smith -o a.glb --color hair_base", "colour"),
        ("dress pack smith -o pack/assets/a.glb", "among its inputs"),
        ("citizens pack --count -1 -o pack/data/folk", "among its inputs"),
        ("dress nowhere smith -o a.glb", "nowhere"),
        ("citizens pack --count -1", "-1"),
    ],
)
def test_bad_input_is_named(run, line, said):
    status, _, error = run(f"wardrobe {line}")
    assert (status, said in error) == (2, True)


def test_citizens_are_written_and_can_be_dressed_again(run):
    assert run("wardrobe citizens pack --count 5 --tag smith --glb -o town")[0] == 0
    listed = json.loads(Path("town/citizens.json").read_bytes())["citizens"]
    stored = [wardrobe.Appearance.from_dict(each["appearance"]) for each in listed]
    assert stored == wardrobe.citizens("pack", 5, tags=["smith"])
    assert len(list(Path("town").glob("*.glb"))) == 5
    assert PIL.Image.open("town/citizens.png").size == (3 * 192, 2 * 256)
    again = "wardrobe dress pack --appearance town/citizens.json -o again.glb"
    assert run(again)[0] == 2
    assert run(f"{again} --index 4")[0] == 0
    assert Path("again.glb").read_bytes() == Path("town", listed[4]["model"]).read_bytes()


def test_a_smaller_town_leaves_nobody_of_the_last_behind(run):
    run("wardrobe citizens pack --count 3 --glb")
    Path("citizens/mine.glb").write_text("kept")
    run("wardrobe citizens pack --count 1")
    assert [file.name for file in Path("citizens").glob("*.glb")] == ["mine.glb"]


def test_a_recipe_names_a_preset_and_follows_its_pack(pack):
    def build(keys):
        Path("smith.toml").write_text(f'[model]\nfile = "pack"\nkeep_clips = []\n{keys}')
        return npckit.build("smith.toml").outcomes[0]

    assert "no `preset`" in str(build("").error)
    assert "model.preset" in str(build('preset = "smyth"').error)
    keys = 'preset = "smith"\noutfit = "feast"'
    assert [build(keys).status for _ in range(2)] == ["built", "unchanged"]
    assert BLUE in colours("out/smith/smith.glb")
    pack.picture("hair/blue", "default_mask", (255, 0, 0, 255))  # a file that was not there to read
    assert build(keys).status == "built"
    assert BLUE not in colours("out/smith/smith.glb")


@pytest.mark.parametrize("command", ["dress pack smith -o a.glb", "citizens pack --count 1"])
def test_a_rejected_file_is_told(pack, run, command):
    pack.entry("hair/odd", gender="robot")
    status, out, err = run(f"wardrobe {command} --json")
    assert status == 0
    assert "odd.json" in err
    assert [note["id"] for note in json.loads(out)["notes"]] == ["rejected"]


def test_what_citizens_go_without_is_told_once(pack, run):
    pack.entry("eyes/round", origins=["elf"])
    pack.entry("shoes/unmade")
    err = run("wardrobe citizens pack --count 2")[2]
    assert err.count('required slot "eyes"') == err.count("shoes/unmade") == 1
