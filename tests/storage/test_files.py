import hashlib
import os
import subprocess
import sys

import pytest

from npckit.core.errors import NpckitError
from npckit.storage.files import changed, read_bytes, recording, relative, resolve


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "Knight.glb").touch()
    with pytest.raises(NpckitError, match=r'no such file\n  did you mean "Knight\.glb"'):
        read_bytes(tmp_path / "Knigt.glb")


@pytest.mark.parametrize("name", ["", "x" * 5000, "a\0b"], ids=["folder", "long", "nul"])
def test_what_cannot_be_read_is_a_clear_error(tmp_path, name):
    with pytest.raises(NpckitError):
        read_bytes(resolve(tmp_path, name))


@pytest.mark.parametrize(
    "reference", ["Art/Caf\u00e9.png", "art\\CAF\u00c9.PNG", "./ART/../Art/cafe\u0301.png"]
)
def test_a_path_from_another_system_is_found(tmp_path, reference):
    (tmp_path / "Art").mkdir()
    (tmp_path / "Art" / "Caf\u00e9.png").write_bytes(b"picture")
    assert read_bytes(resolve(tmp_path, reference)) == b"picture"


def test_a_path_to_nothing_is_the_plain_join(tmp_path):
    assert resolve(tmp_path, "no\\such.png") == tmp_path / "no" / "such.png"


def test_recordings_nest_and_keep_the_first_sight_of_a_file(tmp_path):
    path = tmp_path / "a"
    path.write_bytes(b"first")
    with recording() as outer:
        with recording() as inner:
            read_bytes(path)
        path.write_bytes(b"second")
        read_bytes(path)
        with pytest.raises(NpckitError):
            read_bytes(tmp_path / "b")
    assert inner == {path: hashlib.sha256(b"first").hexdigest()}
    assert outer == {**inner, tmp_path / "b": None}


@pytest.mark.skipif(os.name == "nt", reason="symbolic links need a privilege on Windows")
def test_a_relative_path_leads_back_to_the_file_from_a_linked_folder(tmp_path):
    (tmp_path / "deep" / "recipes").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "deep" / "recipes")
    (tmp_path / "far.glb").touch()
    (tmp_path / "deep" / "near.glb").touch()
    assert relative(tmp_path / "far.glb", tmp_path / "link") == "../../far.glb"
    assert relative(tmp_path / "link" / ".." / "near.glb", tmp_path / "link") == "../near.glb"


def test_reading_and_writing_files_does_not_import_pydantic():
    imports = "import sys, npckit.storage.atomic, npckit.storage.files, npckit.storage.text"
    subprocess.run(
        [sys.executable, "-c", f"{imports}; assert 'pydantic' not in sys.modules"], check=True
    )


def test_a_file_in_another_spelling_is_an_input_only_once_it_is_read(tmp_path):
    (tmp_path / "Skin.PNG").write_bytes(b"red")
    with recording() as located:
        resolve(tmp_path, "skin.png")
    with recording() as reads:
        read_bytes(resolve(tmp_path, "skin.png"))
    assert (located, changed(reads)) == ({}, [])
    (tmp_path / "skin.png").write_bytes(b"blue")
    assert changed(reads) == [tmp_path / "skin.png"]
