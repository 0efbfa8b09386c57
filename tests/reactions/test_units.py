"""The text syntax, following BASEFILE, and picking the units of a map."""

import pytest

from npckit import NpckitError
from npckit.reactions.blocks import parse_blocks
from npckit.reactions.media import Media
from npckit.reactions.store import safe_id
from npckit.reactions.units import pick, scan
from support import needs
from support.legacy_tree import block, put, write_unit


def scanned(root):
    return {unit.name: unit for unit in scan(Media.of(root))}


def test_every_field_is_kept_with_its_type():
    text = (
        "[key]\n<STRING>Sound:C:\\a:b\n<STRING>SOUND:2\n<INTEGER64>N:-9007199254740993\n"
        "<BOOL>ON:True\n<FLOAT>ODD:nan\n[BONEOFFSET]\n<FLOAT>X:0.5\n[/BONEOFFSET]\n[/KEY]"
    )
    assert parse_blocks(text, "f").children("KEY")[0].attributes() == {
        "SOUND": "C:\\a:b",
        "SOUND#2": "2",
        "N": -9007199254740993,
        "ON": True,
        "ODD": "nan",
        "BONEOFFSET.X": 0.5,
    }


@pytest.mark.parametrize("text", ["[A]", "[A]\n[/B]", "[/A]", "<STRING>A", "[", "x", "[A]\n" * 999])
def test_broken_text_is_an_error_with_its_line(text):
    with pytest.raises(NpckitError, match=r"f, line \d"):
        parse_blocks(text, "f")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-16-le", "utf-8", "utf-8-sig"])
def test_each_field_comes_from_the_nearest_base(tmp_path, encoding):
    media = tmp_path / "MEDIA"
    put(media / "Models/哥布林 a/Big.MESH", b"")
    write_unit(media, "Base", RESOURCEDIRECTORY="Media\\MODELS\\哥布林 A\\", MESHFILE="small")
    text = block("UNIT", NAME="Chief", BASEFILE="MEDIA\\UNITS\\BASE.DAT", MESHFILE="big")
    put(media / "units/deep/chief.DAT", text, encoding)
    put(media / "skills/fire.dat", block("SKILL", NAME="Fire", UNIT="Chief"))
    for root in (tmp_path, media):
        units = scanned(root)
        assert units.keys() == {"Base", "Chief"}
        assert units["Chief"].mesh == "Models/哥布林 a/Big.MESH"


@needs.posix
def test_a_faulty_unit_costs_only_itself_and_its_heirs(tmp_path):
    write_unit(tmp_path, "A", BASEFILE="units/B.dat", MESHFILE="m")
    write_unit(tmp_path, "B", BASEFILE="units/A.dat")
    write_unit(tmp_path, "Heir", BASEFILE="units/B.dat")
    write_unit(tmp_path, "Orphan", BASEFILE="../elsewhere.dat")
    write_unit(tmp_path, "Twice", MESHFILE="a", meshfile="b")
    write_unit(tmp_path, "Sound", MESHFILE="m")
    put(tmp_path / "units/cut.dat", "[UNIT]\n<STRING>NAME:Cut")
    (tmp_path / "units/loop").symlink_to(tmp_path)
    units = scanned(tmp_path)
    assert {name: unit.reason for name, unit in units.items()} == {
        **dict.fromkeys(("A", "B", "Heir"), "cycle"),
        "Orphan": "missing_base",
        "Twice": "ambiguous_unit",
        "Cut": "bad_unit",
        "Sound": None,
    }
    assert "units/A.dat -> units/B.dat -> units/A.dat" in units["Heir"].message


def test_a_chain_may_be_longer_than_the_stack(tmp_path):
    for index in range(1100):
        write_unit(tmp_path, f"u{index}", BASEFILE=f"media/units/u{index + 1}.dat")
    write_unit(tmp_path, "u1100", MESHFILE="end")
    assert {unit.mesh for unit in scanned(tmp_path).values()} == {"end.mesh"}


@pytest.mark.parametrize(
    "text",
    [
        "# the crypt\r\na\r\n\r\nmedia\\units\\B.dat\r\nGhost",
        '["A", "b", "Ghost"]',
        block("Layout", block("OBJECT", MONSTER="a", GUID=77), block("OBJECT", UNIT="Ghost", X=1)),
    ],
)
def test_a_map_or_a_list_picks_units(tmp_path, text):
    for name, guid in zip("ABC", (76, 77, 78), strict=True):
        write_unit(tmp_path, name, UNIT_GUID=guid)
    chosen, unknown = pick(scan(Media.of(tmp_path)), put(tmp_path / "map", text))
    assert ([unit.name for unit in chosen], unknown) == (["A", "B"], ["Ghost"])


def test_an_id_is_a_path_that_is_safe_anywhere():
    assert safe_id("models/哥布林 a/icon") == "models/哥布林 a/icon"
    for name in ("../../x", "c:/x", "a/con", "nul.x/b", "a./b", "/x", ".git/x", ""):
        safe = safe_id(name)
        assert safe != name
        assert safe_id(safe) == safe
        assert not {"", "..", "con"} & set(safe.split("/"))
