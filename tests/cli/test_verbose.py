from dataclasses import replace
from pathlib import Path

import pytest

import npckit
from npckit.cli import main
from support import rigs
from support.figures import biped, walk

RECIPE = 'finish = false\nmodel.file = "body.glb"\nclips.Walk.file = "moves.glb"'


@pytest.mark.parametrize(
    "command", ["merge body.glb moves.glb -o out.glb --no-fix", "build hero.toml --dry-run"]
)
def test_a_bone_map_is_one_line_unless_verbose(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    npckit.save(rigs.human(thigh=0.3), "body.glb")
    npckit.save(replace(biped(), clips=(walk(),)), "moves.glb")
    Path("hero.toml").write_text(RECIPE, encoding="utf-8")
    main(command.split())
    said = capsys.readouterr().err
    assert said.count("the rig of moves differs") == 1
    assert " > " not in said
    main([*command.split(), "--verbose"])
    assert "the bone map of moves: hips > " in capsys.readouterr().err
