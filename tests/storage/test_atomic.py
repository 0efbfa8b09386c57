import errno
import os
from pathlib import Path

import pytest

from npckit.core.errors import NpckitError
from npckit.storage import atomic


def test_it_makes_the_folders_and_leaves_nothing_else(tmp_path):
    path = tmp_path / "a b" / "角色" / "out.bin"
    atomic.write_bytes(path, b"old")
    atomic.write_bytes(path, b"new")
    assert [(p.name, p.read_bytes()) for p in path.parent.iterdir()] == [("out.bin", b"new")]


def test_a_full_disk_keeps_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "out.bin"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(NpckitError, match=r"out\.bin: cannot be written: No space"):
        atomic.write_bytes(path, b"new")
    assert [p.read_bytes() for p in tmp_path.iterdir()] == [b"old"]


def test_a_folder_or_a_file_in_the_way_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NpckitError, match="this is a folder"):
        atomic.write_bytes(tmp_path, b"")
    with pytest.raises(NpckitError, match="file: this is a file, where a folder is needed"):
        atomic.write_bytes(tmp_path / "file" / "deep" / "out.bin", b"")


@pytest.mark.parametrize(("refusals", "written"), [(3, True), (100, False)])
def test_a_file_that_windows_holds_open_is_waited_for(tmp_path, monkeypatch, refusals, written):
    left, replace = list(range(refusals)), Path.replace

    def busy(source, target):
        if not left:
            return replace(source, target)
        left.pop()
        error = PermissionError(errno.EACCES, "in use")
        error.winerror = 32
        raise error

    monkeypatch.setattr(Path, "replace", busy)
    monkeypatch.setattr(atomic.time, "sleep", lambda _: None)
    if written:
        atomic.write_bytes(tmp_path / "out.bin", b"new")
    else:
        with pytest.raises(NpckitError, match="close any program"):
            atomic.write_bytes(tmp_path / "out.bin", b"new")
    assert [p.name for p in tmp_path.iterdir()] == ["out.bin"] * written
