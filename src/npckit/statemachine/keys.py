"""The keys of a state machine. `json_schema` gives docs/machine.schema.json."""

# ruff: noqa: RUF012 (pydantic copies a mutable default for each instance)

from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from npckit.statemachine.model import FADE, ParameterType
from npckit.storage.schema import Table


def _entries(key: str, shorthand: dict[str, Any]) -> tuple[Any, Any]:
    """For a table of tables, in which text stands for `{key: text}` and `false` takes one away."""

    def expand(entries: object) -> object:
        if not isinstance(entries, dict):
            return entries
        return {
            name: {key: entry} if isinstance(entry, str) else entry
            for name, entry in entries.items()
            if entry is not False
        }

    def describe(schema: dict[str, Any]) -> None:
        forms = [schema["additionalProperties"], shorthand, {"const": False}]
        schema["additionalProperties"] = {"anyOf": forms}

    return BeforeValidator(expand), Field(json_schema_extra=describe)


def _value(value: object) -> object:
    if not isinstance(value, int | float) or not abs(value) <= 1e38:
        raise ValueError("it should be a number, true or false, without quotes")
    return value


Text = Annotated[str, Field(min_length=1)]
Seconds = Annotated[float, Field(ge=0, le=3600)]
_VALUE = {"type": ["number", "boolean"], "description": "A value of the parameter's type."}
Value = Annotated[Any, AfterValidator(_value), WithJsonSchema(_VALUE)]


class ParameterTable(Table):
    """A parameter's type, or a table such as { type = "int", default = 1 }."""

    type: ParameterType = "float"
    """A trigger stays set until a transition takes it."""
    default: Value = None
    """What each character starts with; 0 or false if left out."""


class TransitionTable(Table):
    """The name of a state, or a table such as { to = "flee", priority = 1 }."""

    to: Text | None = None
    """The state that it leads to."""
    priority: int = 0
    """Higher ones are tried first; of equal ones, a special case of another, else as written."""


_TO, _TO_SCHEMA = _entries("to", {"type": "string"})
_TYPE, _TYPE_SCHEMA = _entries("type", {"enum": list(get_args(ParameterType))})
Transitions = Annotated[dict[Text, TransitionTable], _TO, _TO_SCHEMA]
Parameters = Annotated[dict[Text, ParameterTable], _TYPE, _TYPE_SCHEMA]


class StateTable(Table):
    """A state, as a table that may be empty."""

    transitions: Transitions = {}
    """Targets by what they wait for, such as { see_enemy = "chase", "health < 10" = "flee" }."""
    final: bool = False
    """Whether it ignores all later events and conditions."""
    interruptible: bool = True
    """Whether a hit may interrupt it. None interrupts a final state."""
    ignore: bool = False
    """Removes the state, and the transitions into it."""
    clip: Text | None = None
    """In a controller, a role or the name of a clip; the state's own name if left out."""
    blend: Annotated[list[Text], Field(min_length=1, max_length=24)] | None = None
    """Or else: an idle, then gaits and turns, blended by velocity; or one clip, in place."""
    loop: bool | None = None
    """Whether the clip repeats; as the clip says if left out."""
    fade: Seconds = FADE
    """Seconds of the cross-fade into this state."""
    inertialize: bool = False
    """Whether that is by inertialization: the new clip alone plays, and the gap dies away."""
    root_motion: bool | None = None
    """Whether the clip's travel and turn are handed to the game; if left out, unless final."""
    over: Text | None = None
    """A state whose clip or blend plays on, under this state's clip as a layer."""
    mask: Text | list[Text] = []
    """What that layer moves: parts such as "upper_body", or joints. All if left out."""
    additive: bool = False
    """Whether that layer adds how its clip differs from its first frame."""
    ik: float = Field(1.0, ge=0, le=1)
    """The weight of foot IK in this state, from 0 to 1."""
    drive: dict[Text, Value] = {}
    """In a behaviour, values for the controller's parameters, which entering the state sets."""


class MachineTable(Table):
    """A state machine, or what a unit type changes in one."""

    initial: Text | None = None
    """The state that a character starts in; the first if left out."""
    interval: Seconds | None = None
    """Seconds between polls of the conditions; if left out, 0.5, or in a controller 0."""
    parameters: Parameters = {}
    """Types by name, such as { Motion = "int", Attack = "trigger" }."""
    events: list[Text] | None = None
    """Every event that may be sent. If left out, those that the transitions name."""
    any: Transitions = {}
    """Transitions from every state that is not final, tried before the state's own."""
    states: dict[Text, StateTable] = {}
    """The states by name."""


class FileTable(MachineTable):
    """A state machine, or a family of them: a `base` and an `override` for each unit type."""

    schema_address: str | None = Field(None, alias="$schema")
    """For editors; npckit does not read it."""
    format_version: Literal[1] = 1
    """The version of this format."""
    extends: Text | list[Text] = []
    """The path of a file to merge this one over, or a list of them; later ones win."""
    base: MachineTable = MachineTable()
    """The machine that the unit types share."""
    override: dict[Text, MachineTable] = {}
    """By unit type, what differs from the base."""


def json_schema() -> dict[str, Any]:
    """The schema of one file."""
    schema = FileTable.model_json_schema()
    for table in (schema, *schema["$defs"].values()):
        table.pop("title", None)
        for key in table["properties"].values():
            key.pop("title", None)
            if key.get("default") is None or isinstance(key["default"], dict):
                key.pop("default", None)
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": "npckit state machine", **schema}
