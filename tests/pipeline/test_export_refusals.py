"""`export` passes nothing off as proven, and no command removes another's output."""

import itertools
import shutil
from dataclasses import replace
from functools import partial

import pytest

import npckit
from npckit import NpckitError, reactions, wardrobe
from npckit.pipeline.exporting import plan_export
from support import legacy_tree, packs
from support.figures import biped
from support.workshop import STATUE, contents

TOO_HEAVY = STATUE + "check.limits.triangles = 10\n"
THINNER = replace(biped(), meshes=biped().meshes[1:])


def edit(path, old=b"", new=b" "):
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def killed_before_the_swap(shop):
    shutil.copytree(shop.out / "hero", shop.out / "hero.attempt")


SPOILS = {
    "swapped": (lambda s: npckit.save(THINNER, s.out / "hero/hero.glb"), r"hero\.glb: this is not"),
    "deleted": (lambda s: (s.out / "hero/portrait.png").unlink(), r"portrait\.png: this is miss"),
    "manifest edited": (lambda s: edit(s.out / "hero/manifest.json", b"+Z", b"-Z"), "was edited"),
    "manifest cut": (lambda s: edit(s.out / "hero/manifest.json", b"}", b""), "damaged"),
    "model changed": (lambda s: s.save("body.glb", THINNER), r"stale: body\.glb changed"),
    "recipe changed": (lambda s: s.write(TOO_HEAVY), r"stale: hero\.toml changed"),
    "recipe unreadable": (lambda s: s.build("["), r"stale: hero\.toml changed"),
    "recipe fails": (lambda s: s.build(TOO_HEAVY), "last build of hero did not pass"),
    "recipe gone": (lambda s: (s.home / "hero.toml").unlink(), r"hero\.toml, is gone"),
    "recipes gone": (lambda s: shutil.rmtree(s.home), r"hero\.toml, is gone"),
    "killed": (killed_before_the_swap, "a build of hero was cut short"),
}


@pytest.mark.parametrize("way", SPOILS)
def test_l9_a_build_that_no_longer_holds_is_refused_by_name(shop, way, monkeypatch):
    spoil, cause = SPOILS[way]
    shop.build(STATUE)
    spoil(shop)
    monkeypatch.chdir(shop.out / "hero")
    for source in (shop.out, shop.out / "hero", "."):
        with pytest.raises(NpckitError, match=cause):
            npckit.export(source, shop.root / "game", engine="three")
    assert not (shop.root / "game").exists()


def test_l9_an_edited_controller_is_not_exported_and_a_rebuild_mends_it(shop):
    edit(shop.build("model.file = 'body.glb'").folder / "controller.json", b"0.2", b"0.9")
    with pytest.raises(NpckitError, match=r"controller\.json: this is not the file"):
        plan_export(shop.out)
    shop.build()
    (actor,) = plan_export(shop.out).actors
    assert 0.9 not in {state.fade for state in actor.controller.states.values()}


@pytest.mark.parametrize("name", ["hero.attempt", "hero.previous"])
def test_l9_a_build_that_never_took_its_place_is_refused(shop, name):
    folder = shop.build(STATUE).folder.rename(shop.out / name)
    for source in (shop.out, folder):
        with pytest.raises(NpckitError, match="cut short"):
            plan_export(source)


def test_a_copy_of_a_build_is_not_a_second_character(shop):
    shutil.copytree(shop.build(STATUE).folder, shop.out / "hero - Copy")
    plan = plan_export(shop.out)
    assert [actor.id for actor in plan.actors] == ["hero"]
    assert "hero - Copy is a copy" in plan.notes[0].message


def test_builds_may_travel_with_their_recipes_or_without(shop, tmp_path_factory):
    shop.build(STATUE)
    alone = shutil.copytree(shop.out, tmp_path_factory.mktemp("alone") / "out")
    assert [note.id for note in plan_export(alone).notes] == ["no_recipe"]
    both = shutil.copytree(shop.root, tmp_path_factory.mktemp("both") / "project")
    assert not plan_export(both / "out").notes
    edit(both / "recipes/hero.toml")
    with pytest.raises(NpckitError, match="stale"):
        plan_export(both / "out")


def test_a_recipe_that_moved_is_found_by_the_next_build(shop):
    shop.build(STATUE)
    moved = shop.home.rename(shop.root / "cast")
    assert npckit.build(moved, shop.out).outcomes[0].status == "unchanged"
    assert not plan_export(shop.out).notes


def test_l5_no_command_removes_the_output_of_another(tmp_path):
    made = packs.PackFolder(tmp_path / "pack")
    made.settings()
    made.part("body/plain")
    legacy_tree.write_model(tmp_path / "media", "imp", ("Idle",))
    reactions.extract(tmp_path / "media", tables := tmp_path / "tables", jobs=1)
    writers = {
        engine: partial(npckit.export, replace(biped(), clips=()), engine=engine)
        for engine in ("three", "godot", "unity")
    }
    writers["citizens"] = partial(wardrobe.citizens, tmp_path / "pack", 1)
    writers["libraries"] = partial(npckit.export, tables, engine="godot")
    folders = {"table": tables / "models/imp/imp"}
    for name, write in writers.items():
        write(folders.setdefault(name, tmp_path / name))
    for first, second in itertools.product(folders, writers):
        before = contents(folders[first])
        if first == second:
            writers[second](folders[first])
        else:
            with pytest.raises(NpckitError, match=r"this holds .*, which would be removed"):
                writers[second](folders[first])
        assert contents(folders[first]) == before

    # Nor does `reactions`, whether it writes a model there or drops one.
    out = tmp_path / "mixed"
    writers["three"](held := out / "models/imp/imp")
    before = contents(held)
    assert reactions.extract(tmp_path / "media", out, jobs=1).counts.reasons == {"not_written": 1}
    legacy_tree.write_model(tmp_path / "media", "orc", ("Idle",))
    assert reactions.extract(tmp_path / "media", out, units=["orc"], jobs=1).passed
    assert contents(held) == before


def test_reactions_keeps_an_edited_table_and_summary(tmp_path, caplog):
    legacy_tree.write_model(tmp_path / "media", "imp", ("Idle",))
    reactions.extract(tmp_path / "media", out := tmp_path / "out", jobs=1)
    files = [out / "summary.json", out / "models/imp/imp/cues.json"]
    for file in files:
        edit(file)
    edited = [file.read_bytes() for file in files]
    assert reactions.extract(tmp_path / "media", out, jobs=1).passed
    assert [file.with_name(f"{file.name}.kept").read_bytes() for file in files] == edited
    assert all(f"{file.name}.kept" in caplog.text for file in files)
