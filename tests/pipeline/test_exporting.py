"""What `export` takes as its source."""

import shutil
from dataclasses import replace

import pytest

import npckit
from npckit.pipeline.exporting import plan_export
from npckit.storage.manifest import read_manifest, write_manifest
from support.figures import biped
from support.scripted import performer
from support.workshop import STATUE, contents


def test_a_files_controller_is_guessed_and_the_export_repeats_exactly(tmp_path):
    npckit.save(performer(), file := tmp_path / "Orc Chief.glb")
    result = npckit.export(file, tmp_path / "a", engine="three")
    assert result.ids == ("Orc_Chief",)
    assert any("guessed the creature controller" in note.message for note in result.notes)
    assert all(path.is_file() for path in result.files)
    npckit.export(file, tmp_path / "b", engine="three")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_cast_is_its_good_builds_and_a_failed_one_is_named(shop):
    shop.build(STATUE + 'tint = { color = "#F00", replace = "#cbcbcb" }')
    hero, failed = shop.out / "hero", shop.out / "villain.attempt"
    shutil.copytree(hero, failed)
    changes = {"name": "villain", "status": "failed"}
    write_manifest(failed, read_manifest(hero).model_copy(update=changes))
    for source in (hero, shop.out):
        plan = plan_export(source)
        assert [(a.id, a.tint, a.controller) for a in plan.actors] == [("hero", "#ff0000", None)]
    assert "villain did not pass, so it is left out" in plan.notes[0].message
    with pytest.raises(npckit.NpckitError, match="did not pass"):
        plan_export(failed)


def test_bad_input_is_refused_before_anything_is_written(tmp_path):
    out = tmp_path / "out"
    for source, engine, said in (
        (tmp_path, "three", "no manifest"),
        (biped(), "unreal", "no export for"),
        (replace(biped(), meshes=()), "three", "no mesh"),
    ):
        with pytest.raises(npckit.NpckitError, match=said):
            npckit.export(source, out, engine=engine)
    assert not out.exists()


@pytest.mark.parametrize("engine", ["three", "unity"])
def test_an_input_from_an_earlier_export_is_neither_replaced_nor_removed(tmp_path, engine):
    npckit.export(biped(), tmp_path, engine="three")
    before = contents(tmp_path)
    with pytest.raises(npckit.NpckitError, match="this is an input"):
        npckit.export(tmp_path / "models" / "biped.glb", tmp_path, engine=engine)
    assert contents(tmp_path) == before
