"""What a script or a page may ask of the playground, checked before any of it is done."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.core.tint import parse_color
from npckit.runtime.controllers import CONTROLLERS, load_family
from npckit.statemachine import Family, Machine
from npckit.storage.documents import document_of
from npckit.storage.schema import Table, validate
from npckit.studio.playground.casting import COUNT
from npckit.studio.playground.squad import STEERED, Squad

SOURCE = "playground"
_SHIPPED = {"controller": CONTROLLERS, "behavior": ("guard",)}


class DisplayChanges(Table):
    """As `Crowd.set_display` takes them."""

    visible: bool | None = None
    alpha: float | None = Field(default=None, ge=0, le=1)
    highlight: float | None = Field(default=None, ge=0, le=1)
    outline: Any = None
    """A colour as "#rrggbb", or false for none."""


class Changes(Table):
    """Every key may be left out."""

    controller: Any = None
    """A state machine, a shipped name, or null for each member's own."""
    behavior: Any = None
    """A state machine for the guards, or null for the shipped one."""
    member: str | None = None
    """The id of the one member that `controller`, `parameters`, `events` and `display` are for."""
    who: list[Annotated[int, Field(ge=0, lt=COUNT)]] | None = None
    """The numbers of those whom `parameters`, `events` and `display` are for."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """Values by name; true sets a trigger."""
    events: list[str] = Field(default_factory=list)
    """Names of events, in the order in which they arrive."""
    ik: dict[str, Any] = Field(default_factory=dict)
    """Settings of the IK."""
    feet: bool | None = None
    """Whether foot IK is on."""
    display: DisplayChanges = DisplayChanges()
    target: list[float] | None = Field(default=None, min_length=2, max_length=2)
    """[x, z] in metres, or null for none."""
    paused: bool | None = None
    restart: bool = False
    """Whether everyone's machines start afresh."""
    step: float = Field(default=0, ge=0, le=10)
    """Seconds to go on by, at once."""


def read_changes(data: object) -> tuple[Changes, dict[str, Family | None]]:
    """The changes, and the machines among them under "controller" and "behavior"."""
    if not isinstance(data, Mapping):
        hint = 'send an object, such as {"ik": {"smoothing": 0.1}}'
        raise NpckitError("this is not a table of changes", file=SOURCE, hint=hint)
    plain = {key: value for key, value in data.items() if key not in _SHIPPED}
    changes = validate(document_of(plain, Path(SOURCE)), Changes)
    if (outline := changes.display.outline) is not None and outline is not False:
        with located(SOURCE, "display.outline"):
            if not isinstance(outline, str):
                raise NpckitError("this is no colour", hint='give "#rrggbb", or false for none')
            parse_color(outline)
    for name, value in changes.parameters.items():
        if not isinstance(value, bool | int | float | None):
            place, hint = f"parameters.{name}", "give a number, true, false or null"
            raise NpckitError("this is no value", file=SOURCE, place=place, hint=hint)
    return changes, {job: _machine(job, data[job]) for job in _SHIPPED if job in data}


def _machine(job: str, given: object) -> Family | None:
    """Text is never taken as a path, and a table may not have `extends`: no file is read."""
    if given is None:
        return None
    with located(SOURCE, job):
        if isinstance(given, Mapping | Family | Machine):
            if isinstance(given, Mapping) and "extends" in given:
                hint = "merge its bases into it, and send the whole"
                raise NpckitError("a machine that is sent cannot have `extends`", hint=hint)
            return load_family(given)
        if not isinstance(given, str) or given not in _SHIPPED[job]:
            hint = f"send the machine itself, or one of: {', '.join(_SHIPPED[job])}"
            raise NpckitError(f"this is not a {job} that npckit ships", hint=hint)
        return load_family(given)


def deeds_of(
    asked: Changes, squads: list[Squad], held: dict[str, Array]
) -> list[Callable[[], None]]:
    """What sets the parameters, sends the events and changes the display, all checked."""
    wanted = np.arange(COUNT) if asked.who is None else asked.who
    chosen = [
        (squad, who)
        for squad in squads
        if asked.member in (None, squad.member)
        and len(who := np.flatnonzero(np.isin(squad.numbers, wanted)))
    ]
    machines = [(m, squad, who) for squad, who in chosen for m in squad.machines.values()]
    deeds: list[Callable[[], None]] = []
    for name, value in asked.parameters.items():
        with located(SOURCE, f"parameters.{name}"):
            _require(name, "parameter", [m.family.base.parameters for m, _, _ in machines])
            for machine, squad, who in machines:
                if parameter := machine.family.base.parameters.get(name):
                    given = parameter.default if value is None else value
                    deeds.append(partial(machine.set, name, machine.checked(name, given), who))
                    if name in STEERED:
                        deeds.append(partial(_hold, held, name, value, squad.numbers[who]))
    for name in asked.events:
        with located(SOURCE, "events"):
            _require(name, "event", [m.family.base.events for m, _, _ in machines])
        deeds += [
            partial(machine.send, name, who)
            for machine, _, who in machines
            if name in machine.family.base.events
        ]
    if shown := asked.display.model_dump(exclude_none=True):
        deeds += [partial(squad.crowd.set_display, who=who, **shown) for squad, who in chosen]
    return deeds


def _hold(held: dict[str, Array], name: str, value: float | None, numbers: Array) -> None:
    values = held.setdefault(name, np.full(COUNT, np.nan))
    values[numbers] = np.nan if value is None else value


def _require(name: str, what: str, known: list[Any]) -> None:
    if not any(name in names for names in known):
        hint = did_you_mean(name, [each for names in known for each in names])
        raise NpckitError(f'no machine of theirs has the {what} "{name}"', hint=hint)
