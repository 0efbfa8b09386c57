import json
import os
import shutil
from functools import partial

from npckit import reactions
from npckit.storage.exports import RECORD
from support import kills
from support.legacy_tree import write_model
from support.workshop import contents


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
    midway = 0
    for folder in killed:
        for path in folder.rglob(RECORD):
            record = json.loads(path.read_bytes())
            midway += "arriving" in record
            assert record["files"].items() <= contents(path.parent).items()
        assert run(folder).passed
        assert contents(folder) == contents(finished)
    assert midway
    assert "mine.txt" in contents(finished)
