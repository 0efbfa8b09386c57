"""An export touches only the files that an export wrote."""

import errno
import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from npckit import NpckitError
from npckit.storage.exports import RECORD, recorded, write_export
from npckit.storage.files import sha256
from support import kills
from support.workshop import contents


def test_exporting_again_removes_its_own_stale_files_and_no_others(tmp_path):
    write_export(tmp_path, {"a/old.glb": b"1", "b/c/old.glb": b"2", "same": b"3", "new": b"4"})
    (tmp_path / "a" / "mine.txt").write_text("mine")
    untouched = (tmp_path / "same").stat().st_ino
    write_export(tmp_path, {"same": b"3", "new": b"5"})
    assert contents(tmp_path).keys() == {RECORD, "a/mine.txt", "same", "new"}
    assert not (tmp_path / "b").exists()
    assert (tmp_path / "new").read_bytes() == b"5"
    assert (tmp_path / "same").stat().st_ino == untouched


@pytest.mark.parametrize("mine", ["z/README.md", "z", "z/README.md/notes"])
def test_nothing_changes_if_anothers_file_is_in_the_way(tmp_path, mine):
    write_export(tmp_path, {"old": b"1"})
    (tmp_path / mine).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / mine).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(NpckitError, match="did not write this"):
        write_export(tmp_path, {"a": b"2", "z/README.md": b"3"})
    assert contents(tmp_path) == before


def test_a_changed_file_is_kept_if_stale_and_copied_if_replaced(tmp_path):
    write_export(tmp_path, {"stale": b"1", "wanted": b"2"})
    for name in ("stale", "wanted"):
        (tmp_path / name).write_text("edited")
    notes = write_export(tmp_path, {"wanted": b"2"})
    assert [note.id for note in notes] == ["kept", "replaced"]
    found = [(tmp_path / name).read_text() for name in ("stale", "wanted", "wanted.kept")]
    assert found == ["edited", "2", "edited"]
    (tmp_path / "wanted").write_text("edited again")
    (note,) = write_export(tmp_path, {"wanted": b"2"})
    assert (note.level, note.message.endswith("wanted.2.kept")) == ("warning", True)
    assert (tmp_path / "wanted.kept").read_text() == "edited"


def test_what_git_or_an_engine_rewrites_is_no_edit(tmp_path):
    write_export(tmp_path, files := {"a.js": b"1\n2\n", "a.glb.import": b"3"})
    before = contents(tmp_path)
    (tmp_path / "a.js").write_bytes(b"1\r\n2\r\n")
    (tmp_path / "a.glb.import").write_text("uid")
    assert {note.level for note in write_export(tmp_path, files)} == {"info"}
    assert contents(tmp_path) == before


def test_a_record_cannot_remove_what_is_outside_its_folder(tmp_path):
    outside, folder = tmp_path / "outside", tmp_path / "export"
    outside.write_bytes(b"mine")
    folder.mkdir()
    files = dict.fromkeys(("../outside", str(outside)), sha256(b"mine"))
    (folder / RECORD).write_text(json.dumps({"format_version": 1, "files": files}))
    write_export(folder, {"a": b"1"})
    assert outside.exists()


@pytest.mark.parametrize("text", ["{", '{"format_version": 2, "files": {}}'])
def test_a_record_that_cannot_be_read_is_an_error(tmp_path, text):
    (tmp_path / RECORD).write_text(text)
    with pytest.raises(NpckitError, match="damaged, or from a newer"):
        write_export(tmp_path, {"a": b"1"})


OLD = {"a/stale": b"1", "b": b"2", "c/d": b"3"}
NEW = {"b": b"4", "c/d": b"5", "e/f": b"6"}


def failing(monkeypatch, owner, name, *, after):
    real, room = getattr(owner, name), iter(range(after))

    def call(*arguments):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(owner, name, call)


@pytest.mark.parametrize("writes", range(5))
def test_a_full_disk_at_any_write_changes_nothing(tmp_path, monkeypatch, writes):
    write_export(tmp_path, OLD)
    before = contents(tmp_path)
    failing(monkeypatch, os, "fsync", after=writes)
    with pytest.raises(NpckitError, match="No space left"):
        write_export(tmp_path, NEW)
    assert contents(tmp_path) == before
    assert not (tmp_path / "e").exists()


@pytest.mark.parametrize("renames", range(5))
def test_an_export_that_is_cut_short_knows_each_file_as_its_own(tmp_path, monkeypatch, renames):
    write_export(tmp_path, OLD)
    with monkeypatch.context() as patch, pytest.raises(NpckitError):
        failing(patch, Path, "replace", after=renames)
        write_export(tmp_path, NEW)
    (tmp_path / "c/.0123abcd.tmp").write_text("what a kill leaves")
    assert {note.id for note in write_export(tmp_path, {"z": b"7"})} - {"cut_short"} == {"removed"}
    assert contents(tmp_path).keys() == {RECORD, "z"}


@pytest.mark.parametrize("old", [{}, OLD], ids=["first", "again"])
def test_an_export_killed_at_any_step_claims_nothing_untrue_and_is_finished_by_the_next(
    tmp_path, old
):
    write_export(out := tmp_path / "out", old)
    (out / "mine").write_text("mine")
    before = contents(out)
    killed, finished = kills.killed(partial(write_export, files=NEW), out, tmp_path / "killed")
    after, seen = contents(finished), set()
    for folder in killed:
        found = {name: h for name, h in contents(folder).items() if not name.endswith(".tmp")}
        record = json.loads((folder / RECORD).read_bytes())
        is_midway = "arriving" in record
        seen.add(is_midway)
        if is_midway:
            assert record["files"] == {}
            assert all(found[n] in (before.get(n), after.get(n)) for n in found.keys() - {RECORD})
        else:
            assert found in (before, after)
        notes = [note.id for note in write_export(folder, NEW) if note.id != "removed"]
        assert notes == ["cut_short"] * is_midway
        assert contents(folder) == after
        assert not (folder / "a").exists()
    assert seen == {False, True}


def test_a_file_that_an_export_never_got_to_write_is_not_its_own(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(NpckitError):
        failing(patch, Path, "replace", after=1)
        write_export(tmp_path, NEW)
    (tmp_path / "b").write_text("mine")
    with pytest.raises(NpckitError, match="did not write this"):
        write_export(tmp_path, NEW)


def test_exports_into_one_folder_take_turns(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda files: write_export(tmp_path, files), [OLD, NEW] * 4))
    assert {**contents(tmp_path), RECORD: None} == {**recorded(tmp_path), RECORD: None}
