"""A folder that cannot be listed is never taken for an empty one."""

import errno
import os
from pathlib import Path

import pytest

from npckit.core.errors import NpckitError
from npckit.pipeline.checking_files import check_files
from npckit.pipeline.recipes.reading import find_recipes
from npckit.storage.files import expanded, files_in, warn


@pytest.fixture
def assets(tmp_path, monkeypatch):
    """Permissions hold back neither root nor Windows, so the refusal is staged."""
    for name in ("open/a.glb", "locked/b.glb"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    scandir = os.scandir

    def refusing(path):
        if not isinstance(path, int) and Path(path) == tmp_path / "locked":
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        yield tmp_path


def unread(checked):
    return [each.file.name for each in checked if "folder cannot be read" in str(each.error)]


@pytest.mark.parametrize("given", ["", "locked", "*", "**", "**/*.glb", "*/*.glb", "locked/*"])
def test_check_reports_it_once(assets, given):
    assert unread(check_files([assets / given], jobs=1)) == ["locked"]


def test_check_goes_on_with_the_rest_and_can_exclude_it(assets):
    assert [each.file.name for each in check_files([assets], jobs=1)] == ["locked", "a.glb"]
    assert not unread(check_files([assets], jobs=1, exclude=["locked"]))
    assert not unread(check_files([assets / "op*/*.glb"], jobs=1))


def test_other_searches_refuse_it_or_say_so(assets, caplog):
    with pytest.raises(NpckitError, match="locked: this folder cannot be read"):
        expanded([assets / "*/*.glb"])
    with pytest.raises(NpckitError, match="locked: this folder cannot be read"):
        find_recipes([assets / "locked"])
    assert files_in(assets, (".glb",), deep=True, on_error=warn) == [assets / "open/a.glb"]
    assert "locked: this folder cannot be read" in caplog.text
