import pytest

from npckit.core.errors import NpckitError
from npckit.storage.documents import read_document


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write


def test_tables_merge_key_by_key_and_lists_are_replaced(write):
    write("base.json", '{"a": {"b": {"x": 1, "y": 2}, "list": [1, 2]}, "kept": true}')
    top = write("top.toml", 'extends = "base.json"\na.b.y = 3\na.list = [9]')
    assert read_document(top).data == {"a": {"b": {"x": 1, "y": 3}, "list": [9]}, "kept": True}


def test_a_path_is_relative_to_the_file_that_states_it(write, tmp_path):
    write("bases/base.toml", '[t]\none = "1.glb"\ntwo = "2.glb"')
    document = read_document(write("top.toml", "extends = 'bases\\base.toml'\nt.two = '2.glb'"))
    assert document.path("t", "one") == tmp_path / "bases" / "1.glb"
    assert document.path("t", "two") == tmp_path / "2.glb"


def test_a_cumulative_list_knows_where_each_item_was_stated(write):
    base = write("base.toml", "[[c]]\nn = 1")
    top = write("top.toml", 'extends = "base.toml"\n[[c]]\nn = 2')
    document = read_document(top, cumulative=["c"])
    assert document.data == {"c": [{"n": 1}, {"n": 2}]}
    assert [document.source("c", i, "n") for i in (0, 1)] == [(base, "c[0].n"), (top, "c[0].n")]


def test_a_base_reached_twice_does_not_undo_what_was_laid_over_it(write):
    write("root.toml", "x = 0\ny = 0")
    write("a.toml", 'extends = "root.toml"\nx = 1\ny = 1')
    write("b.toml", 'extends = "root.toml"\ny = 2')
    assert read_document(write("top.toml", 'extends = ["a.toml", "b.toml"]')).data == {
        "x": 1,
        "y": 2,
    }


def test_a_circle_of_bases_is_spelt_out(write):
    write("a.toml", 'extends = "b.toml"')
    with pytest.raises(NpckitError, match=r"b\.toml -> a\.toml -> b\.toml"):
        read_document(write("b.toml", 'extends = "a.toml"'))


def test_json_may_have_comments_and_trailing_commas_but_strings_stay(write):
    text = '// top\n{"url": "http://a/*b*/,]", /* c\n */ "n": [1, 2, // d\n],}'
    assert read_document(write("a.json", text)).data == {"url": "http://a/*b*/,]", "n": [1, 2]}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.toml", "x = 1\ny = ", r"a\.toml, .*not valid TOML"),
        ("a.toml", 'x = 1\nfile = "C:\\Users\\me.glb"', r"line 2.*\n.*write paths with /"),
        ("a.toml", "x = \u201cy\u201d", "curly quotes"),
        ("a.toml", 'extends = "bases\\top.toml"', r"extends: .*\n.*write paths with /"),
        ("a.toml", "extends = 3", "extends: this should be the path"),
        ("a.toml", 'extends = "gone.toml"', r"a\.toml, extends: .*gone\.toml: there is no such"),
        ("a.json", '/* a\nb */ {"x": 1\n"y": 2}', "line 3, column 1: this is not valid JSON"),
        ("a.json", '{"x": 1, "x": 2}', '"x" is given twice'),
        ("a.json", "[1]", "not a table"),
        ("a.json", "", "not valid JSON"),
        pytest.param("a.json", "[" * 100_000, "nested too deeply", id="very deep"),
        pytest.param("a.json", '{"a":' * 99 + "1" + "}" * 99, "nested too deeply", id="deep"),
        ("a.glb", "glTF", "npckit init"),
    ],
)
def test_a_bad_document_names_the_place_and_the_cause(write, name, text, message):
    with pytest.raises(NpckitError, match=message):
        read_document(write(name, text))
