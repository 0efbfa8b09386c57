import shutil

import pytest

from npckit.core.errors import NpckitError
from npckit.core.material import TINT_MASK
from npckit.formats import load
from npckit.pipeline import cast
from npckit.pipeline.demo import demo
from support.references import validator_errors


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, demo(folder)


@pytest.fixture
def copy(first, tmp_path):
    return shutil.copytree(first[0], tmp_path / "copy")


def stamps(folder):
    files = (p for p in folder.rglob("*") if p.is_file() and p.suffix != ".lock")
    return {path: path.stat().st_mtime_ns for path in files}


def test_the_demo_builds_a_character_with_clips_events_sockets_and_a_tint(first):
    folder, result = first
    (outcome,) = result.outcomes
    assert outcome.status == "built" and {gate.status for gate in outcome.gates} == {"pass"}
    assert not [note for note in outcome.notes if note.level == "warning"]
    built = load(folder / "townsperson" / "townsperson.glb")
    assert [clip.name for clip in built.clips] == ["Idle", "Walk", "Wave"]
    assert [event.name for event in built.clip("Walk").events] == ["footstep"] * 2
    assert {socket.name for socket in built.sockets} == {"hand", "carry"}
    (material,) = {mesh.material for mesh in built.meshes}
    assert TINT_MASK in material.textures


def test_the_built_file_is_valid_gltf(first):
    assert not validator_errors(first[0] / "townsperson" / "townsperson.glb")


def test_a_second_run_writes_nothing(first):
    before = stamps(first[0])
    assert [outcome.status for outcome in demo(first[0]).outcomes] == ["unchanged"]
    assert stamps(first[0]) == before


def test_an_edited_recipe_is_kept_and_built(copy):
    recipe = copy / "source" / "townsperson.toml"
    edited = recipe.read_text().replace("carry =", "basket =")
    recipe.write_text(edited)
    assert demo(copy).passed and recipe.read_text() == edited
    assert "basket" in {s.name for s in load(copy / "townsperson" / "townsperson.glb").sockets}


def test_a_newer_cast_replaces_sources_that_were_not_edited(copy, monkeypatch):
    newer = cast.recipe("townsperson") + "# newer\n"
    monkeypatch.setattr(cast, "recipe", lambda name: newer)
    assert demo(copy).passed
    assert (copy / "source" / "townsperson.toml").read_text() == newer


def test_someone_elses_source_stops_the_demo_before_it_writes(tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "townsperson.toml").write_text("mine")
    before = stamps(tmp_path)
    with pytest.raises(NpckitError, match="did not write"):
        demo(tmp_path)
    assert stamps(tmp_path) == before


def test_files_where_the_build_would_go_are_left_alone(tmp_path):
    (tmp_path / "townsperson").mkdir()
    mine = [tmp_path / "index.html", tmp_path / "townsperson" / "portrait.png"]
    for path in mine:
        path.write_text("mine")
    assert not demo(tmp_path).passed
    assert [path.read_text() for path in mine] == ["mine", "mine"]
