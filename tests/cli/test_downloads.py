"""A folder of downloads, with whatever else lies in it, on a shell that expands nothing."""

import json
import os
import sys
from pathlib import Path

import pytest

import npckit
from npckit import BuildResult, Note, NpckitError
from npckit.cli import main, show
from npckit.cli.entry import as_meant_on_windows
from npckit.pipeline.builds.results import Outcome
from npckit.pipeline.recipes.reading import find_recipes, read_recipe
from npckit.storage.atomic import write_bytes
from support import legacy_tree
from support.ogre_files import skeleton_bytes
from support.ogre_meshes import mesh_binary
from support.workshop import STATUE, Workshop

OTHERS = {
    "guard.json": json.dumps({"format_version": 1, "initial": "a", "states": {"a": {}}}),
    "guard.toml": "[states.idle]\nclip = 'Idle'",
    "broken machine.json": '{"states": {',
    "look.json": json.dumps({"format_version": 1, "gender": "male", "parts": {}, "palette": {}}),
    "models.json": json.dumps({"models": {}}),
    "bat.geo.json": "{}",
    "bat.animation.json": json.dumps({"format_version": "1.8.0", "animations": {}}),
    "list.json": "[1]",
    "pyproject.toml": "[project]\nname = 'game'",
}
FAULTY = {"a.toml": "[modle]", "b.toml": "[model", "c.json": '{"model": ', "d.json": '{"clips": 1}'}


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path / "我的 [v2]")


def test_only_recipes_are_built_but_a_faulty_one_is_never_passed_over(shop, caplog):
    for name, text in (OTHERS | FAULTY | {"hero.toml": STATUE}).items():
        shop.write(text, name)
    with caplog.at_level("INFO", "npckit"):
        assert [file.name for file in find_recipes(shop.home)] == [*FAULTY, "hero.toml"]
    assert "no recipe: bat.animation.json" in caplog.text


def test_wildcards_are_expanded_and_brackets_are_not(shop):
    files = [shop.write(STATUE, name) for name in ("a.toml", "b.toml")]
    assert find_recipes(shop.home / "*.toml") == files
    with pytest.raises(NpckitError, match="nothing matches"):
        find_recipes(shop.home / "*.json")


def test_what_the_shells_of_windows_leave_in_a_path():
    assert as_meant_on_windows('.\\my assets"') == ".\\my assets"
    assert Path(as_meant_on_windows("~/out")) == Path.home() / "out"
    assert as_meant_on_windows('say "hi"') == 'say "hi"'


@pytest.mark.skipif(sys.platform == "win32", reason="Windows calls such a name invalid")
def test_a_name_that_is_too_long_is_called_so(tmp_path):
    with pytest.raises(NpckitError, match="the path is too long"):
        write_bytes(tmp_path / ("a" * 300), b"")


@pytest.fixture
def imp(shop):
    skeleton = skeleton_bytes(legacy_tree.BONES, [legacy_tree.swing("Wave")])
    legacy_tree.put(shop.home / "imp/imp.skeleton", skeleton)
    return legacy_tree.put(shop.home / "imp/imp.mesh", mesh_binary(skeleton="imp.skeleton"))


def test_the_skeleton_of_a_mesh_is_no_file_of_clips(shop, imp):
    other = skeleton_bytes(legacy_tree.BONES, [legacy_tree.swing("Bow")])
    legacy_tree.put(imp.with_name("bow.skeleton"), other)
    (recipe,) = npckit.init(imp.parent, shop.home)
    assert "imp.skeleton" not in recipe.read_text(encoding="utf-8")
    assert list(read_recipe(recipe).keys.clips) == ["Bow"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has names that are not Unicode")
def test_a_file_from_an_archive_in_another_code_page_is_named(shop, caplog):
    (shop.home / "moves.glb").rename(shop.home / os.fsdecode("走.glb".encode("gbk")))
    assert [file.name for file in npckit.init(shop.home, shop.home)] == ["body.toml"]
    assert b"its path is not Unicode" in caplog.text.encode()  # as a log file would have to


def test_a_material_script_that_is_added_later_is_built_in(shop, imp):
    recipe = 'model = { file = "imp/imp.mesh", keep_clips = [] }'
    assert [shop.build(recipe).status, shop.build().status] == ["built", "unchanged"]
    shop.write("material Skin { technique { pass { diffuse 1 0 0 } } }", "imp/all.material")
    assert [shop.build().status, shop.build().status] == ["built", "unchanged"]
    assert npckit.load(shop.out / "hero/hero.glb").meshes[0].material.base_color == (1, 0, 0, 1)


def test_the_routine_guesses_of_a_cast_are_counted(capsys):
    notes = (Note("front", "faces +Z", "guess"), Note("units", "took cm", "guess"), Note("a", "b"))
    cast = BuildResult(tuple(Outcome(n, Path(n), "built", notes=notes) for n in "xy"), None)
    show.built(cast, False)
    said = capsys.readouterr().err
    assert [said.count(text) for text in ("faces +Z", "took cm", "warning")] == [0, 2, 2]
    assert "2 more guesses (front)" in said
    show.built(cast, False, verbose=True)
    assert capsys.readouterr().err.count("faces +Z") == 2


@pytest.mark.parametrize(
    ("name", "data", "step"),
    [
        ("pack.ZIP", b"PK\x03\x04", "unpack"),
        ("zipped.glb", b"PK\x03\x04", "unpack"),
        ("orc.blend", b"BLENDER-v306", "open it in Blender"),
        ("orc.dae", b"<?xml version='1.0'?><COLLADA/>", "export it as GLB"),
        ("orc.glb", b"\n<!DOCTYPE html><html>", "not the page"),
        ("._orc.glb", b"\x00\x05\x16\x07\x00\x02", r"without \._"),
        ("orc.mtl", b"newmtl Skin", r"\.obj file"),
        ("orc.toml", b"[model]", "npckit build"),
    ],
)
def test_what_is_no_model_is_named_with_its_next_step(tmp_path, name, data, step):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(NpckitError, match=step):
        npckit.load(tmp_path / name)


@pytest.mark.parametrize("command", ["init -o recipes", "check --jobs 1"])
def test_a_search_names_the_models_that_are_out_of_its_reach(shop, command, capsys, monkeypatch):
    monkeypatch.chdir(shop.home)
    shop.save("kit/hero.glb", npckit.load("body.glb"))
    for name in ("troll.DAE", "more.zip", "Hero.blend", "kit.zip"):
        Path(name).write_bytes(b"?")
    main([*command.split(), "."])
    said = capsys.readouterr().err
    assert "troll.DAE" in said and "(more.zip): unpack" in said
    assert "Hero.blend" not in said


def test_a_model_that_is_given_as_a_recipe_is_called_so(tmp_path):
    (tmp_path / "orc.gltf").write_text('{"asset": {"version": "2.0"}}')
    with pytest.raises(NpckitError, match="a model, not a recipe"):
        read_recipe(tmp_path / "orc.gltf")


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("convert imp/imp.mesh -o a.glb", "; --units"),
        ("check imp/imp.mesh", "; `npckit convert --units`"),
        ("inspect imp/imp.mesh", "; `npckit convert --units`"),
        ("merge imp/imp.mesh a.glb --no-fix -o b.glb", "; `npckit convert --units`"),
        ("merge a.glb imp/imp.mesh --no-fix -o b.glb", "; --units"),
    ],
)
def test_a_guess_names_a_flag_that_does_override_it(shop, imp, command, flag, capsys, monkeypatch):
    monkeypatch.chdir(shop.home)
    npckit.convert(imp, "a.glb")
    main(command.split())
    assert f"{flag} overrides this" in "".join(capsys.readouterr())


def test_a_search_finds_a_bedrock_model_among_its_other_json_files(tmp_path, capsys):
    bone = {"name": "body", "cubes": [{"origin": [0, 0, 0], "size": [8, 8, 8], "uv": [0, 0]}]}
    model = {"description": {"identifier": "geometry.bat"}, "bones": [bone]}
    legacy_tree.put(tmp_path / "geo/Bat.GEO.json", json.dumps({"minecraft:geometry": [model]}))
    legacy_tree.put(tmp_path / "geo/Bat.animation.json", OTHERS["bat.animation.json"])
    assert [file.name for file in npckit.init(tmp_path, tmp_path / "recipes")] == ["Bat.toml"]
    main(["check", str(tmp_path), "--jobs", "1", "--json"])
    (found,) = json.loads(capsys.readouterr().out)["files"]
    assert found["file"].endswith("Bat.GEO.json") and found["gates"]


def test_a_version_in_quotes_is_not_blamed_on_npckit(shop):
    with pytest.raises(NpckitError, match="remove the quotes"):
        read_recipe(shop.write(f'format_version = "1"\n{STATUE}'))
