"""The behaviours, cues and props that `export` is given."""

import json

import pytest

import npckit
from npckit import NpckitError
from npckit.cli import main
from support import worlds


def drives(**values):
    return {"mine": {"states": {"idle": {"drive": values}}}}


def test_the_command_names_each_by_its_stem_and_the_guard_is_always_there(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    npckit.save(worlds.character(), "fighter.glb")
    npckit.save(worlds.character(), "My Doll.glb")
    (tmp_path / "patrol.json").write_text(json.dumps(worlds.BEHAVIORS["patrol"]))
    (tmp_path / "cues.json").write_text(json.dumps(worlds.CUES))
    given = ["--behavior", "patrol.json", "--behavior", "npc", "--cues", "cues.json"]
    given += ["--prop", "My Doll.glb"]
    assert main(["export", "fighter.glb", "--engine", "three", "-o", "out", *given]) == 0
    data = json.loads((tmp_path / "out/characters.json").read_text())
    assert list(data["behaviors"]) == ["guard", "patrol", "npc"]
    assert data["props"] == [{"id": "My_Doll", "name": "My Doll"}]
    assert len(data["cues"]) == len(worlds.CUES["cues"])
    doll = npckit.load("out/props/My_Doll.glb")
    assert (len(doll.skeleton), doll.clips, bool(doll.meshes)) == (0, (), True)


def test_what_no_character_follows_is_named(tmp_path):
    cues = {"cues": [{"event": "impakt", "sound": "thud"}]}
    result = npckit.export(
        worlds.character(), tmp_path, engine="godot", behaviors=drives(Moton=1), cues=cues
    )
    said = {note.id: note.message for note in result.notes}
    assert '"Motion"' in said["undriven"]
    assert '"impact"' in said["cue"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"behaviors": drives(Motion=0.5)}, "drive.Motion"),
        ({"behaviors": ["gaurd"]}, '"guard"'),
        ({"behaviors": ["a/x.toml", "b/x.toml"]}, "two behaviors"),
        ({"behaviors": 3}, "a list of files"),
        ({"cues": {"cues": [{"event": "step", "socket": "hand"}]}}, 'no socket "hand"'),
        ({"props": {"fighter": worlds.plank()}}, "both called"),
        ({"props": [worlds.plank()], "engine": "unity"}, "takes no behaviours"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(tmp_path, given, words):
    with pytest.raises(NpckitError, match=words):
        npckit.export(worlds.character(), tmp_path / "out", **{"engine": "three", **given})
    assert not (tmp_path / "out").exists()


def test_a_prop_is_not_overwritten_by_its_own_export(tmp_path):
    npckit.export(worlds.character(), tmp_path, engine="three", props=worlds.plank())
    with pytest.raises(NpckitError, match="this is an input"):
        npckit.export(
            worlds.character(), tmp_path, engine="three", props=tmp_path / "props/plank.glb"
        )
