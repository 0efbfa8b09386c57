import errno
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from npckit import NpckitError, formats
from npckit.pipeline.builds import attempt
from npckit.pipeline.builds.batch import build
from npckit.pipeline.exporting import plan_export
from npckit.storage.locks import locked
from support import kills
from support.workshop import STATUE, contents, manifest_of

CHANGED = STATUE + "sockets.hand.joint = 'hand.r'\n"
TOO_HEAVY = STATUE + "check.limits.triangles = 10\n"


def assert_true_manifest(folder):
    files = contents(folder)
    assert all(files[file["path"]] == file["sha256"] for file in manifest_of(folder)["outputs"])


def test_a_failed_gate_leaves_its_attempt_beside_the_last_good_build(shop):
    good = contents(shop.build(STATUE).folder)
    outcome = shop.build(TOO_HEAVY)
    assert (outcome.status, outcome.folder) == ("failed", shop.out / "hero.attempt")
    assert [gate.id for gate in outcome.gates if gate.status == "fail"] == ["triangles"]
    assert manifest_of(outcome.folder)["status"] == "failed"
    assert {"hero.glb", "report.html"} < set(contents(outcome.folder))
    assert contents(shop.out / "hero") == good
    assert shop.build().status == "failed"

    assert shop.build(STATUE).status == "unchanged"
    assert not outcome.folder.exists()


def test_an_error_does_not_pass_off_an_earlier_attempt_as_its_own(shop):
    shop.build(TOO_HEAVY)
    outcome = shop.build(STATUE + "clips.Go = {}")
    assert (outcome.status, manifest_of(outcome.folder)["status"]) == ("error", "failed")
    assert list(contents(outcome.folder)) == ["manifest.json"]


def test_one_bad_recipe_does_not_stop_the_others(shop, monkeypatch):
    def page(character, *args, **options):
        return {"hero": "a page"}[character.name]

    monkeypatch.setattr(attempt, "character_page", page)
    (shop.home / "junk.glb").write_bytes(b"glTF junk")
    texts = {"a": "[", "b": "model.file = 'junk.glb'", "bug": STATUE, "hero": STATUE}
    files = [shop.write(text, f"{name}.toml") for name, text in texts.items()]
    result = build([shop.home / "gone.toml", *files], shop.out, jobs=1)  # the patch is only here
    assert [outcome.status for outcome in result.outcomes] == ["error"] * 4 + ["built"]
    assert (result.passed, len(result.errors)) == (False, 4)
    assert manifest_of(shop.out / "bug.attempt")["status"] == "failed"


def test_recipes_that_would_share_a_folder_are_both_refused(shop):
    files = [shop.write(STATUE, name) for name in ("a/Twin.toml", "b/twin.toml", "hero.toml")]
    result = build(files, shop.out)
    assert [outcome.status for outcome in result.outcomes] == ["error", "error", "built"]
    assert "would be built in the same folder" in result.errors[0].cause


@pytest.mark.parametrize(
    "name", ["hero", "hero/hero.glb", "hero/manifest.json", "hero.attempt/a", "hero.previous/a"]
)
def test_what_npckit_did_not_make_is_never_replaced(shop, name):
    path = shop.out / name
    path.parent.mkdir(parents=True)
    path.write_text('{"name": "hero", "status": "failed", "recipe": "hero.toml"}')
    before = contents(shop.out)
    assert "npckit did not make this" in shop.build(STATUE, force=True).error.cause
    assert {**contents(shop.out), "index.html": None} == {**before, "index.html": None}


def test_an_index_that_npckit_did_not_make_stays(shop, caplog):
    shop.out.mkdir()
    (shop.out / "index.html").write_text("my game")
    result = build(shop.write(STATUE), shop.out)
    assert (result.passed, result.index) == (True, None)
    assert (shop.out / "index.html").read_text() == "my game"
    assert "the cast has no index" in caplog.text


@pytest.mark.parametrize("folder", ["hero", "hero.attempt"])
def test_a_folder_that_holds_an_input_is_never_replaced(shop, folder):
    shop.build(STATUE)
    shop.build(TOO_HEAVY)
    before = contents(shop.out / folder)
    outcome = shop.build(f"model.file = '../out/{folder}/hero.glb'")
    assert "holds its input hero.glb" in outcome.error.cause
    assert contents(shop.out / folder) == before


def test_files_that_an_engine_adds_move_into_the_new_build(shop):
    folder = shop.build(STATUE + "tint = { color = '#f00', replace = '#cbcbcb' }").folder
    (folder / "hero.glb.meta").write_text("guid")
    (folder / "Materials").mkdir()
    (folder / "Materials" / "skin.mat").write_text("mine")
    assert shop.build(CHANGED).status == "built"
    assert (folder / "hero.glb.meta").read_text() == "guid"
    assert (folder / "Materials" / "skin.mat").read_text() == "mine"
    assert not (folder / "tint_mask.png").exists()


def test_a_full_disk_at_any_write_keeps_the_last_good_build(shop, monkeypatch):
    good, room = contents(shop.build(STATUE).folder), []

    def sync(_):
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        room.pop()

    monkeypatch.setattr(os, "fsync", sync)
    for writes in range(6):
        room[:] = range(writes)
        assert "No space left" in shop.build(CHANGED).error.cause
        assert contents(shop.out / "hero") == good


@pytest.mark.parametrize("held", ["hero", "hero.attempt"])
def test_a_swap_that_is_refused_is_undone(shop, monkeypatch, held):
    good, rename = contents(shop.build(STATUE).folder), Path.rename

    def refuse(source, target):
        if source.name == held:
            raise PermissionError(errno.EACCES, "Access is denied")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", refuse)
    assert "close any program" in shop.build(CHANGED).error.hint
    assert contents(shop.out / "hero") == good


def test_a_build_killed_at_any_step_loses_nothing_and_the_next_one_recovers(shop):
    (shop.build(STATUE).folder / "notes.txt").write_text("mine")
    old = contents(shop.out / "hero")
    shop.build(TOO_HEAVY)
    killed, finished = kills.killed(
        partial(build, shop.write(CHANGED)), shop.out, shop.root / "killed"
    )
    new = contents(finished / "hero")
    assert formats.load(finished / "hero" / "hero.glb").sockets

    def outputs(files):
        return {**files, "notes.txt": None}

    seen = set()
    for out in killed:
        # Its recipe has changed, so only a new build that is in place may be exported.
        shop.write(CHANGED)
        if outputs(contents(out / "hero")) == outputs(new):
            assert [actor.id for actor in plan_export(out).actors] == ["hero"]
        elif (out / "hero.attempt").exists():
            with pytest.raises(NpckitError, match=r"cut short|did not pass"):
                plan_export(out)
        if not (out / "hero").exists():
            seen.add("between the renames")
            assert contents(out / "hero.previous") == old
        elif contents(out / "hero") == old:
            seen.add("old")
        else:
            seen.add("new")
            assert outputs(contents(out / "hero")) == outputs(new)
        for manifest in out.glob("*/manifest.json"):
            assert_true_manifest(manifest.parent)

        # A recipe that cannot be built shows that recovery needs no successful build.
        kept = old if "new" not in seen else new
        assert not build(shop.write(STATUE + "clips.Go = {}"), out).passed
        assert contents(out / "hero") == kept
        assert not (out / "hero.previous").exists()
    assert seen == {"old", "between the renames", "new"}

    for out in (*killed[::8], *killed[-3:]):  # the last are killed as they write the index
        assert build(shop.write(CHANGED), out).passed
        assert contents(out) == contents(finished)


def test_a_second_build_waits_for_the_first_and_then_finds_nothing_to_do(shop, caplog):
    shop.write(STATUE)
    caplog.set_level("INFO", "npckit")
    with ThreadPoolExecutor(2) as pool:
        with locked(shop.out, "hero"):
            builds = [pool.submit(shop.build) for _ in range(2)]
            while caplog.text.count("waiting for another npckit") < 2:
                assert not any(each.done() for each in builds)
            assert contents(shop.out) == {}
        assert sorted(each.result().status for each in builds) == ["built", "unchanged"]
    assert_true_manifest(shop.out / "hero")
