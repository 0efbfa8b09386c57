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
