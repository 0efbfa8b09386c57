"""The registry of gates is the one list: the documentation and the options agree with it."""

import re
from pathlib import Path

import pytest

import npckit
from npckit.checks.limits import ADJUSTABLE
from npckit.checks.registry import GATES, judge
from npckit.checks.results import Gate
from npckit.checks.styles import STYLE_GATES
from npckit.core.intent import STYLES
from support.creatures import attacker, imp

DOCS = Path(__file__).parents[2] / "docs"
PAGES = {
    "model": "gates",
    "clip": "gates",
    "mesh": "static-meshes",
    "intent": "generate",
    "style": "generate",
    "play": "state-machines",
    "godot": "godot",
}


def rows_of(id):
    """The rows of its page's tables that have the gate `id` in their first cell."""
    lines = (DOCS / f"{PAGES[GATES[id].on]}.md").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line.startswith("|") and f"`{id}`" in line.split("|")[1]]


@pytest.mark.parametrize("id", GATES)
def test_each_gate_is_documented_with_its_limit(id):
    spec, rows = GATES[id], " ".join(rows_of(id))
    assert rows
    if spec.limit and spec.unit != "count":
        unit = "share" if spec.per == "height" else spec.unit
        figure = Gate(id, None, "pass", unit=unit).figure(spec.limit)
        figure = "8 ms" if figure == "0.008 s" else figure.replace(".0", "").replace(" deg", "°")
        assert re.search(rf"(?<![\d.]){re.escape(figure)}", rows)


@pytest.mark.parametrize("id", GATES)
def test_only_an_adjustable_limit_may_be_stated(id):
    limits = {id: GATES[id].limit or 4}
    if GATES[id].adjustable:
        npckit.check(imp(), limits=limits)
    else:
        with pytest.raises(npckit.NpckitError, match=f'no gate "{id}" has a limit'):
            npckit.check(imp(), limits=limits)


@pytest.mark.parametrize(
    ("id", "strict", "status"),
    [
        ("bind", False, "fail"),
        ("sink", False, "warn"),
        ("sink", True, "fail"),
        ("likeness", True, "warn"),
    ],
)
def test_a_miss_has_the_severity_of_its_gate(id, strict, status):
    gate = judge(id, None, 1.0, strict=strict)
    assert (gate.status, gate.message) == (status, GATES[id].fault)
    assert (judge(id, None, 0.0).status, judge(id, None, 0.0).message) == ("pass", "")


@pytest.mark.parametrize("style", STYLES)
def test_an_attack_gets_the_gates_of_its_style_in_order(style):
    gates = npckit.check(attacker(style), clips=["Attack"]).gates
    found = [gate.id for gate in gates if GATES[gate.id].on == "style"]
    # These creatures have no jaw.
    assert found == [row["id"] for row in STYLE_GATES[style]["gates"] if row["part"] != "jaw"]


def test_the_documented_list_of_adjustable_limits_is_the_registrys():
    listed = (DOCS / "gates.md").read_text(encoding="utf-8").split("can be stated for")[1]
    assert tuple(re.findall(r"`(\w+)`", listed.split(".")[0])) == ADJUSTABLE
