import json
import os
import shutil
from functools import partial

import pytest

from npckit import NpckitError, export, reactions
from npckit.storage.exports import RECORD
from support import kills
from support.legacy_tree import write_model
from support.workshop import contents


def visible(folder):
    return {name: digest for name, digest in contents(folder).items() if "/." not in f"/{name}"}


def test_a_run_killed_at_any_step_leaves_true_records_and_the_next_one_finishes(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # for speed
    game, out = tmp_path / "game", tmp_path / "out"
    for name in ("changed", "gone"):
        write_model(game / "media", name, clips=("Idle", "Run"))
    reactions.extract(game, out, prefixes=["IDLE"], jobs=1)
    (game / "media/units/gone.dat").unlink()
    shutil.rmtree(game / "media/models/gone")
    (out / "mine.txt").write_text("mine")

    run = partial(reactions.extract, game, prefixes=["RUN"], jobs=1)
    killed, finished = kills.killed(run, out, tmp_path / "killed")
    midway = refused = 0
    for folder in killed:
        for path in folder.rglob(RECORD):
            record = json.loads(path.read_bytes())
            midway += "arriving" in record
            assert record["files"].items() <= contents(path.parent).items()
        if visible(folder) not in (visible(out), visible(finished)):
            with pytest.raises(NpckitError, match="cut short"):
                export(folder, tmp_path / "godot", engine="godot")
            refused += 1
        assert run(folder).passed
        assert contents(folder) == contents(finished)
    assert midway and refused
    assert export(finished, tmp_path / "godot", engine="godot").ids
    assert "mine.txt" in contents(finished)
