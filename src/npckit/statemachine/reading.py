"""Reading a file of state machines, and finding its faults."""

import difflib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from npckit.core.character import Note
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.limits import Budget
from npckit.statemachine.keys import (
    FileTable,
    MachineTable,
    ParameterTable,
    StateTable,
    TransitionTable,
)
from npckit.statemachine.model import (
    CLIP_END,
    SPEED,
    Family,
    Machine,
    Parameter,
    State,
    Transition,
)
from npckit.statemachine.ordering import tried_order
from npckit.statemachine.terms import LARGEST_INT, key_of, parse_transition, require_name
from npckit.storage.documents import Document, Keys, document_of, merged, read_document
from npckit.storage.schema import validate

_MOST_VALUES = 100_000


def read_family(path: Path, *, data: bytes | None = None) -> Family:
    """The machines in a JSON or TOML file. What is only doubtful is in their `notes`.

    `data` stands in for the bytes of the file.
    """
    return _family(read_document(path, data=data))


def parse_family(data: Mapping[str, Any]) -> Family:
    """The machines in `data`, which is what a file would hold."""
    if "extends" in data:
        raise NpckitError("only a file can extend another", place="extends", hint="save it first")
    return _family(document_of(data, Path("state machine")))


def machine_document(document: Document, unit: str | None) -> Document:
    """The merged tables of one machine of the file `document`; with None, of its base."""
    # A family may extend a plain machine, whose keys are then at the top level.
    top = {key: value for key, value in document.data.items() if key in MachineTable.model_fields}
    layers = [replace(document, data=top)]
    if "base" in document.data:
        layers.append(document.part("base"))
    if unit is not None:
        layers.append(document.part("override", unit))
    return merged(layers)


def _family(document: Document) -> Family:
    keys = validate(document, FileTable)
    base = _Reader(machine_document(document, None)).machine()
    units, known = {}, set(base.notes)
    cause = f"its unit types have over {_MOST_VALUES:,} values in all, with those of their base"
    budget = Budget(_MOST_VALUES, cause, "split the unit types among files")
    for unit in keys.override:
        whole = machine_document(document, unit)
        with document.at("override"):
            budget.spend(len(whole.sources))
        try:
            machine = _Reader(whole).machine()
        except NpckitError as error:
            error.cause += f' (for the unit type "{unit}")'
            raise
        own = [note for note in machine.notes if note not in known]
        notes = [replace(n, message=f'{n.message} (for the unit type "{unit}")') for n in own]
        units[unit] = replace(machine, notes=tuple(notes))
    _require_one_type(document, base, units)
    return Family(base, units, str(document.file))


def _require_one_type(document: Document, base: Machine, units: Mapping[str, Machine]) -> None:
    types = {name: parameter.type for name, parameter in base.parameters.items()}
    for unit, machine in units.items():
        for name, parameter in machine.parameters.items():
            if types.setdefault(name, parameter.type) != parameter.type:
                with document.at("override", unit, "parameters", name):
                    raise NpckitError(
                        f'elsewhere in the family "{name}" is of type {types[name]}',
                        hint="give it one type throughout",
                    )


class _Reader:
    """Turns the merged tables of one machine into a `Machine`."""

    def __init__(self, document: Document) -> None:
        self._document, self._keys = document, validate(document, MachineTable)
        self._kept = {name: keys for name, keys in self._keys.states.items() if not keys.ignore}
        self._parameters = {
            name: self._parameter(name, keys) for name, keys in self._keys.parameters.items()
        }
        self._events = dict.fromkeys(self._keys.events or ())
        self._notes: list[Note] = []

    def machine(self) -> Machine:
        for index, event in enumerate(self._keys.events or ()):
            with self._document.at("events", index):
                require_name(event)
                if event in self._parameters:
                    raise NpckitError(f'"{event}" is also a parameter', hint="rename one of them")
        initial = self._initial()
        anywhere = self._transitions(self._keys.any, ("any",))
        states = {name: self._state(name, keys) for name, keys in self._kept.items()}
        events, interval = tuple(self._events), self._keys.interval
        machine = Machine(states, initial, anywhere, self._parameters, events, interval)
        for name in machine.unreachable():
            cause = f'no transitions lead from "{initial}" to this state; add one, or remove it'
            self._note("unreachable_state", ("states", name), cause)
        return replace(machine, notes=tuple(self._notes))

    def _initial(self) -> str:
        if not self._kept:
            with self._document.at("states"):
                raise NpckitError("there are no states", hint='add one: "states": {"idle": {}}')
        initial = self._keys.initial or next(iter(self._kept))
        with self._document.at("initial"):
            self._require_state(initial)
            if initial not in self._kept:
                raise NpckitError(f'the state "{initial}" is ignored', hint="start in another")
        return initial

    def _parameter(self, name: str, keys: ParameterTable) -> Parameter:
        with self._document.at("parameters", name):
            require_name(name)
        value = keys.default
        fits = {
            "float": not isinstance(value, bool),
            "int": type(value) is int and abs(value) <= LARGEST_INT,
            "bool": isinstance(value, bool),
            "trigger": value is False,
        }
        if value is not None and not fits[keys.type]:
            with self._document.at("parameters", name, "default"):
                raise NpckitError(
                    f"a parameter of type {keys.type} cannot start as {str(value).lower()}",
                    hint="change its `type` or its `default`",
                )
        return Parameter(keys.type, float(value or 0))

    def _state(self, name: str, keys: StateTable) -> State:
        if keys.blend:
            with self._document.at("states", name, "blend"):
                if keys.clip or keys.loop is False:
                    raise NpckitError("a blend loops, and has no `clip`", hint="remove one of them")
                if SPEED not in self._parameters or self._parameters[SPEED].type != "float":
                    hint = f'add "{SPEED}": "float" to `parameters`'
                    raise NpckitError(f'a blend follows the float parameter "{SPEED}"', hint=hint)
        self._require_layer(name, keys)
        place = ("states", name, "transitions")
        transitions = self._transitions(keys.transitions, place)
        if keys.final and transitions:
            self._note("idle_transition", place, "the state is final, so these are never taken")
        return State(
            () if keys.final else transitions,
            keys.final,
            keys.clip,
            tuple(keys.blend or ()),
            keys.loop,
            keys.fade,
            keys.ik,
            keys.drive,
            keys.interruptible,
            keys.inertialize,
            keys.root_motion,
            keys.over,
            (keys.mask,) if isinstance(keys.mask, str) else tuple(keys.mask),
            keys.additive,
        )

    def _require_layer(self, name: str, keys: StateTable) -> None:
        if keys.over is None:
            if keys.mask or keys.additive:
                with self._document.at("states", name, "mask" if keys.mask else "additive"):
                    hint = "name the state that plays beneath it in `over`"
                    raise NpckitError("this is for a layer, and the state is none", hint=hint)
            return
        with self._document.at("states", name, "over"):
            self._require_state(keys.over)
            if keys.over not in self._kept or self._kept[keys.over].over is not None:
                cause = f'the state "{keys.over}" is ignored, or is itself a layer'
                raise NpckitError(cause, hint="name a state that plays a clip or a blend")
            if keys.blend or keys.inertialize or keys.root_motion:
                cause = "a layer has no `blend`, `inertialize` or `root_motion`"
                raise NpckitError(cause, hint="give those to the state beneath it")
            if name == self._initial():
                raise NpckitError("the initial state cannot be a layer", hint="start in another")

    def _transitions(
        self, table: Mapping[str, TransitionTable], above: Keys
    ) -> tuple[Transition, ...]:
        spellings: dict[str, str] = {}
        ways = []
        for key, keys in sorted(table.items(), key=lambda item: -item[1].priority):
            with self._document.at(*above, key):
                if keys.to is None:
                    raise NpckitError("this leads nowhere", hint="name a state in `to`")
                self._require_state(keys.to)
                transition = parse_transition(key, keys.to, self._parameters)
                first = spellings.setdefault(key_of(transition, self._parameters), key)
                if first != key:
                    raise NpckitError(f'this says the same as "{first}"', hint="spell them alike")
                if transition.event:
                    self._add_event(transition.event, (*above, key))
            if keys.to in self._kept:
                ways.append(replace(transition, priority=keys.priority))
        with self._document.at(*above):
            return tuple(ways[index] for index in tried_order(ways, self._parameters))

    def _add_event(self, event: str, place: Keys) -> None:
        if event in self._events:
            return
        others = [*self._parameters, CLIP_END]
        if self._keys.events is not None:
            hint = did_you_mean(event, [*self._events, *others])
            raise NpckitError(f'"{event}" is not among the `events` or `parameters`', hint=hint)
        self._events[event] = None
        if difflib.get_close_matches(event.casefold(), map(str.casefold, others), cutoff=0.85):
            cause = f'"{event}" is taken as an event; {did_you_mean(event, others)}'
            self._note("doubtful_event", place, f"{cause} If not, list it in `events`")

    def _require_state(self, name: str) -> None:
        if name not in self._keys.states:
            raise NpckitError(f'there is no state "{name}"', hint=did_you_mean(name, self._kept))

    def _note(self, id: str, keys: Keys, cause: str) -> None:
        file, place = self._document.source(*keys)
        self._notes.append(Note(id, f"{file}, {place}: {cause}", where=place))
