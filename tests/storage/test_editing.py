import copy
import random
from pathlib import Path

import pytest

from npckit import NpckitError
from npckit.storage.documents import parse_table
from npckit.storage.editing import REMOVE, Rename, edited

TOML = '''# About it.

name = "a # b"  # kept
notes = """
[not.a.header]
"""
dotted.x = 1.5
dotted.y.z = [
  1, # one
  { in = 2 },
]

[states.idle]  # first
transitions = { go = "run", "a > 1" = { to = "run", priority = 1 } }

[other]
empty = {}

# Above run.
[states.run.transitions]
'stop' = "idle"
'''
JSON = """// About it.
{
  "name": "a // b", // kept
  "list": [1, {"in": 2}],
  /* Above states. */
  "states": {
    "idle": {"transitions": {"go": "run", "a > 1": {"to": "run"},}},
    "run": {} // last
  },
}
"""


def changed(text, changes):
    return edited(text.encode(), Path("m.toml"), changes).decode()


@pytest.mark.parametrize(
    ("text", "keys", "value", "old", "new"),
    [
        (TOML, ("name",), "é", '"a # b"', '"é"'),
        (TOML, ("states", "run"), Rename("r 2"), "states.run.", 'states."r 2".'),
        (TOML, ("states", "idle", "fade"), 0.5, "} }\n", "} }\nfade = 0.5\n"),
        (TOML, ("states", "idle", "transitions", "go"), REMOVE, 'go = "run", ', ""),
        (TOML, ("states", "new"), {}, '= "idle"\n', '= "idle"\n\n[states.new]\n'),
        (
            TOML,
            ("rig", "markers", "a"),
            (1, 2),
            '"idle"\n',
            '"idle"\n\n[rig.markers]\na = [1, 2]\n',
        ),
        (JSON, ("name",), None, '"a // b"', "null"),
        (JSON, ("states", "new"), {}, "{} // last", '{}, // last\n    "new": {}'),
        (JSON, ("states", "run"), REMOVE, ',\n    "run": {} // last', ""),
        (JSON, ("states", "idle"), Rename("守卫"), '"idle"', '"守卫"'),
    ],
)
def test_only_the_place_changes(text, keys, value, old, new):
    assert changed(text, {keys: value}) == text.replace(old, new)


def test_removing_a_table_keeps_the_comment_of_the_next():
    assert "}\n\n# Above run.\n[states.run" in changed(TOML, {("other",): REMOVE})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("text", [TOML, JSON])
def test_encoding_and_line_ends_stay(text, encoding):
    def saved(text):
        return ("\ufeff" + text.replace("\n", "\r\n")).encode(encoding)

    changes = {("states", "守卫"): {"final": True}}
    assert edited(saved(text), Path("m.toml"), changes) == saved(changed(text, changes))


def test_impossible_changes_are_refused():
    with pytest.raises(NpckitError, match="name: this is not a table"):
        changed(TOML, {("name", "x"): 1})
    with pytest.raises(NpckitError, match='a "run" already'):
        changed(JSON, {("states", "idle"): Rename("run")})


@pytest.mark.parametrize("start", [TOML, JSON, "", "[a]", "{}"])
def test_any_run_of_changes_reads_back(start):
    rng = random.Random(1)
    for _ in range(40):
        text, wanted = start, parse_table(start, Path("m.toml"))
        for step in range(8):
            keys, table = (), wanted
            while True:
                key = rng.choice([*table, *table, f"new {step}"])
                keys += (key,)
                if not isinstance(table.get(key), dict) or rng.random() < 0.3:
                    break
                table = table[key]
            value = rng.choice([REMOVE, Rename(f"r{step}"), 2, "x\n", {}, {"a": {"b": [True]}}])
            text = changed(text, {keys: value})
            if value is REMOVE:
                table.pop(key, None)
            elif not isinstance(value, Rename):
                table[key] = copy.deepcopy(value)
            elif key in table:
                table[value.name] = table.pop(key)
            assert parse_table(text, Path("m.toml")) == wanted
        assert ("About it." in text) == ("About it." in start)
