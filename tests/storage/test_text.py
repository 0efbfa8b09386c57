import random

import pytest

from npckit.core.errors import NpckitError
from npckit.storage.text import decode_text


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_every_unicode_form_gives_the_same_text(encoding, ending):
    text = 'name = "店主"\n# café\n'
    assert decode_text(text.replace("\n", ending).encode(encoding), "a.toml") == text


def test_a_code_page_is_refused_at_its_line_unless_a_wrong_letter_does_no_harm():
    data = "one\n© two".encode("cp1252")
    with pytest.raises(NpckitError, match=r"a\.toml, line 2: .*\n  save it as UTF-8"):
        decode_text(data, "a.toml")
    assert decode_text(data, "a.txt", legacy=True) == "one\n© two"


def test_binary_data_is_not_text():
    with pytest.raises(NpckitError, match="binary"):
        decode_text(b"glTF\x02\0\0\0more", "a.toml", legacy=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("end", ["\0\n", "\0\r\n", "\n\0\0\0", "\x1a\r\n", "\0 \n\0\n"])
def test_padding_at_the_end_is_no_part_of_the_text(encoding, end):
    text = decode_text(f"# by hand\no Matériau\n{end}".encode(encoding), "a.obj", legacy=True)
    assert text.rstrip() == "# by hand\no Matériau"


def test_unicode_is_never_taken_for_anything_else():
    chance = random.Random(0)
    starts = ["", "BM", "ID3", "RIFF", "+/v8", "~{", "\x1b$B", "<?xml encoding='gbk'?>", "{\n"]
    letters = "ab {}+-\n\n\t\x07é©ßл上店한😀"
    for _ in range(500):
        text = chance.choice(starts) + "".join(chance.choices(letters, k=chance.randrange(30)))
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):
            assert decode_text(text.encode(encoding), None) == text
        line = "name = '" + "".join(chance.choices(letters[-8:], k=chance.randrange(9))) + "'\n"
        for encoding in ("utf-16-le", "utf-16-be"):
            assert decode_text(line.encode(encoding), None) == line
    late = '{"data": "' + "A" * 1_000_000 + '", "name": "店主"}'
    assert decode_text(late.encode(), None, legacy=True) == late
