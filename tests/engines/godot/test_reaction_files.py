"""What an export of reaction tables writes and refuses. No Godot is needed."""

import json

import pytest

import npckit
from npckit.core.errors import NpckitError
from npckit.engines.godot.libraries import library_paths
from npckit.reactions import extract
from npckit.reactions.table import Counts, Entry, Model, Summary, Table, Unit, encoded
from support.godot_reactions import brute, library, write_table
from support.legacy_tree import write_model


@pytest.fixture
def tables(tmp_path):
    folder = tmp_path / "tables"
    write_table(folder / "models", "models/brute", library(brute().skeleton))
    bare = Table(model="bare", entries=(Entry(index=0, name="Run"),))
    (folder / "bare.table.json").write_bytes(encoded(bare))
    summary = Summary(
        prefixes=("HIT", "IDLE"),
        counts=Counts(units=2, models=3, verified=2, refused=1, reasons={}, unit_reasons={}),
        models=(
            Model(model="bare", table="bare.table.json"),
            Model(model="lost", reason="no_manifest"),
            Model(model="models/brute", table="models/table.json"),
        ),
        units=(Unit(file="a.dat", name="店主", model="models/brute"), Unit(file="b", model="lost")),
    )
    (folder / "summary.json").write_bytes(encoded(summary))
    return folder


def test_a_folder_gives_each_library_and_names_what_is_left_out(tables, tmp_path):
    result = npckit.export(tables, tmp_path / "out", engine="godot")
    assert result.ids == ("models/brute",)
    assert all(path.is_file() for path in result.files)
    assert [note.message.rpartition(": ")[2] for note in result.notes] == ["lost", "bare"]
    index = json.loads((tmp_path / "out/reactions.json").read_bytes())
    assert index["units"] == [{"name": "店主", "file": "a.dat", "library": "models/brute.tres"}]


@pytest.mark.parametrize("source", ["summary.json", "models", "models/table.json"])
def test_a_part_of_the_folder_gives_the_same_resource(tables, tmp_path, source):
    npckit.export(tables, tmp_path / "all", engine="godot")
    npckit.export(tables / source, tmp_path / "one", engine="godot")
    first, second = (tmp_path / each / "models/brute.tres" for each in ("all", "one"))
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize("engine", ["three", "unity"])
@pytest.mark.parametrize("source", ["", "models/table.json"])
def test_other_engines_say_what_to_do(tables, tmp_path, engine, source):
    with pytest.raises(NpckitError, match=rf"(?s){engine} export takes none.*--engine godot"):
        npckit.export(tables / source, tmp_path / "out", engine=engine)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("library.glb", lambda data: data[:-4], "has changed since"),
        ("table.json", lambda data: data[:50], "table.json"),
        ("table.json", lambda data: data.replace(b'p": "Idle', b'p": "X'), 'no clip "X"'),
        ("table.json", lambda data: data.replace(b"library.glb", b"gone.glb"), "gone.glb"),
    ],
)
def test_damage_is_named_and_nothing_is_written(tables, tmp_path, file, change, message):
    path = tables / "models" / file
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(NpckitError, match=message):
        npckit.export(tables, tmp_path / "out", engine="godot")
    assert not (tmp_path / "out").exists()


def test_a_table_without_a_library_is_refused(tables, tmp_path):
    with pytest.raises(NpckitError, match="no clip library"):
        npckit.export(tables / "bare.table.json", tmp_path / "out", engine="godot")


def test_an_export_never_replaces_a_table(tmp_path):
    write_model(tmp_path / "media", "imp")
    extract(tmp_path / "media", tmp_path / "tables", jobs=1)
    (table,) = tmp_path.rglob("table.json")
    with pytest.raises(NpckitError, match="holds a model's table"):
        npckit.export(tmp_path / "tables", table.parent, engine="godot")
    assert Table.load(table).library_path.is_file()


def test_paths_are_safe_and_distinct():
    assert list(library_paths(["../x", "models/con/a b", "models/con/a_b"]).values()) == [
        "character/x.tres",
        "models/npc_con/a_b.tres",
        "models/npc_con/a_b_2.tres",
    ]
