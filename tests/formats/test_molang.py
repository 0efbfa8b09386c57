import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from npckit.core.errors import NpckitError
from npckit.core.limits import Budget
from npckit.formats.bedrock.molang import Machine, parse


def machine(steps=20_000):
    return Machine(np.array([0.0, 1.0, 2.0]), Budget(steps, "too many steps"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3 - 4 / 2", 5),
        ("8 - 2 - 1", 5),
        ("-(1 + 1) * -.5f + 1e1\n", 11),
        ("1 / 0", 0),
        ("Math.Cos(Q.anim_time * 90)", [1, 0, -1]),
        ("math.atan2(1, 1) + math.mod(-7, 4) + math.round(2.5)", 45),
        ("math.lerprotate(350, 10, 0.5)", 360),
        ("q.life_time > 0 ? 5", [0, 5, 5]),
        ("q.anim_time == 0 ? 1 : q.anim_time == 1 ? 2 : 3", [1, 2, 3]),
        ("!q.anim_time || q.anim_time >= 2 && true", [1, 0, 1]),
        ("v.a.b ?? 7", 7),
        ("v.a = 0; return v.a ?? 7;", 0),
        ("v.a = 1; v.a + 1;", 0),
        ("t.a = 1; q.anim_time > 1 ? { t.a = 4; }; return temp.a;", [1, 1, 4]),
        ("t.a = 1; q.anim_time && (t.a = 2); return t.a;", [1, 2, 2]),
        ("q.anim_time < 1 ? { return 9; }; return 3;", [9, 3, 3]),
        ("t.n = 0; loop(q.anim_time * 2, { t.n = t.n + 1; }); return t.n;", [0, 2, 4]),
        ("t.n = 0; loop(9, { t.n > q.anim_time ? break; t.n = t.n + 1; }); return t.n;", [1, 2, 3]),
        ("t.n = 0; loop(3, { q.anim_time ? continue; t.n = t.n + 1; }); return t.n;", [3, 0, 0]),
        ("t.n = 0; loop(1e9, { t.n = t.n + 1; }); return t.n;", 1024),
        ("('头发' == '头发') + ('a' == 'b')", 1),
        ("+".join(["1"] * 2000), 2000),
    ],
    ids=lambda value: str(value)[:40],
)
def test_expressions_have_their_values(text, expected):
    running = machine()
    assert running.run(parse(text)) == pytest.approx(np.broadcast_to(expected, 3))
    assert not running.unknown


def test_what_only_a_game_knows_is_zero_and_is_named():
    running = machine()
    assert not running.run(parse("q.ground_speed + host.spring('发', 1) + v.x")).any()
    assert running.unknown == {"query.ground_speed", "host.spring", "variable.x"}


@pytest.mark.parametrize(
    "text", ["1 +", "(1", "1 2", "3 = 4", "'open", "{1;", "(" * 999, "-" * 999 + "1", "a=" * 999]
)
def test_bad_syntax_and_deep_nesting_are_refused(text):
    with pytest.raises(NpckitError):
        parse(text)


def test_nested_loops_run_out_of_steps():
    with pytest.raises(NpckitError, match="too many steps"):
        machine(2000).run(parse("loop(999, {loop(999, {loop(999, {v.a = 1;});});});"))


WORDS = (
    "1 v.a t.b q.anim_time math.sin loop return break 'x' ( ) { } [ ] , ; + - / ? : ?? = < && ->"
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=9))
def test_any_text_gives_values_or_an_error(words):
    with contextlib.suppress(NpckitError):
        assert machine().run(parse(" ".join(words))).shape == (3,)
