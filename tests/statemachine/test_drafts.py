import json

import pytest

from npckit import NpckitError
from npckit.statemachine import read_family
from npckit.statemachine.drafts import Draft
from npckit.statemachine.sketches import Link

GUARD = """# A guard.
initial = "idle"

[parameters]
health = { type = "float", default = 100 }  # full
healthy = "bool"

[any]
"health <= 0" = "dead"

[states.idle.transitions]
"see and health<20 and healthy" = { to = "flee", priority = 1 }  # coward
see = "chase"

[states]
chase = { transitions = { lose = "idle" } }
flee = {}
dead = { final = true }
"""
FAMILY = {
    "base": {"states": {"idle": {"transitions": {"see": "chase"}}, "chase": {"final": True}}},
    "override": {"bold": {"initial": "chase", "states": {"chase": {"fade": 1}}}},
}


def draft_of(path, text):
    path.write_text(text if isinstance(text, str) else json.dumps(text, indent=2))
    return Draft(path, path.read_bytes())


@pytest.fixture
def guard(tmp_path):
    return draft_of(tmp_path / "guard.toml", GUARD)


@pytest.fixture
def family(tmp_path):
    return draft_of(tmp_path / "family.json", FAMILY)


@pytest.mark.parametrize("name", ["idle", "flee", "dead"])
def test_renaming_a_state_changes_only_its_name(guard, name):
    guard.rename_state(name, "other")
    assert guard.data.decode() == GUARD.replace(name, "other")


def test_a_layer_follows_the_state_that_it_is_over_when_that_is_renamed(guard):
    guard.set(("states", "flee", "over"), "chase")
    guard.rename_state("chase", "hunt")
    assert guard.sketch.states["flee"]["over"] == "hunt"


def test_a_renamed_state_can_keep_its_clip(guard):
    guard.rename_state("flee", "bolt", keep_clip=True)
    assert guard.sketch.family.base.states["bolt"].clip == "flee"


def test_renaming_a_parameter_respells_the_keys(guard):
    guard.rename_parameter("health", "hp")
    assert guard.data.decode() == GUARD.replace("health", "hp").replace("hpy", "healthy")


def test_removing_takes_what_depends_on_it(guard):
    guard.remove_parameter("health")
    guard.remove_state("idle")
    assert guard.sketch.family.base.initial == "chase"
    assert guard.sketch.links == []


def test_a_changed_transition_keeps_its_place_and_comment(guard):
    old = guard.sketch.links[1]
    guard.change_link(old, Link("idle", "hear", "dead", 2))
    assert '\nhear = { to = "dead", priority = 2 }  # coward\nsee =' in guard.data.decode()


def test_findings_are_at_their_place_and_undo_is_exact(guard):
    guard.add_state("sleep")
    assert [(f.is_error, f.place) for f in guard.sketch.findings] == [(False, ("states", "sleep"))]
    link = Link("chase", "helth > 1.5", "sleep")
    guard.add_link(link)
    (finding,) = guard.sketch.findings
    assert finding.is_error and finding.place == link.place and '"health"?' in finding.message
    assert guard.sketch.family is None and link in guard.sketch.links
    guard.undo()
    guard.undo()
    assert guard.data.decode() == GUARD
    guard.redo()
    assert "sleep" in guard.sketch.states


def test_adding_a_state_leaves_the_first_one_initial(tmp_path):
    draft = draft_of(tmp_path / "m.toml", "[states.a]\n[states]\nb = {}\n")
    draft.add_state("c")
    draft.set(("states", "a", "final"), True, default=False)
    assert draft.sketch.family.base.initial == "a"


def test_an_edit_of_the_base_reaches_the_overrides(family):
    family.rename_state("chase", "hunt")
    assert family.data.decode() == json.dumps(FAMILY, indent=2).replace("chase", "hunt")
    family.remove_state("hunt")
    assert list(family.sketch.family.units["bold"].states) == ["idle"]


def test_a_unit_type_states_only_what_differs(family):
    family.add_unit("shy")
    family.set(("states", "chase", "final"), False, default=False)
    family.remove_link(Link("idle", "see", "chase"))
    family.remove_state("chase")
    data = json.loads(family.data)
    assert data["base"] == FAMILY["base"]
    states = {"chase": {"ignore": True}, "idle": {"transitions": {"see": False}}}
    assert data["override"]["shy"] == {"states": states}
    family.add_state("chase")
    assert family.sketch.family.units["shy"].states["chase"].final


def test_a_file_that_is_extended_is_left_alone(guard, tmp_path):
    draft = draft_of(tmp_path / "child.toml", 'extends = "guard.toml"\n')
    with pytest.raises(NpckitError, match=r'"flee" comes from guard\.toml'):
        draft.rename_state("flee", "bolt")
    assert draft.data == b'extends = "guard.toml"\n' and not draft.history.past
    draft.change_link(Link("idle", "see", "chase"), Link("idle", "hear", "chase"))
    draft.remove_state("flee")
    copy = tmp_path / "below" / "copy.toml"
    copy.parent.mkdir()
    copy.write_bytes(draft.moved(copy))
    assert [way.event for way in read_family(copy).base.states["idle"].transitions] == ["hear"]
    assert guard.path.read_text() == GUARD


@pytest.mark.parametrize(
    "text",
    [
        "[states",
        '{"states": [], "any": 3, "parameters": {"a": 1}}',
        '{"base": 1, "override": 2}',
        '{"states": {"a": {"transitions": {"x": {"priority": "high"}, "y": null}}, "b": 1}}',
    ],
)
def test_any_file_can_be_shown_with_its_error(tmp_path, text):
    sketch = draft_of(tmp_path / "m.toml", text).sketch
    assert sketch.family is None and [finding.is_error for finding in sketch.findings] == [True]
