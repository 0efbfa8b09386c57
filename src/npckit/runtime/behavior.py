"""What characters decide to do: state machines that a game steps beside a crowd."""

import logging
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.runtime.arguments import integer, number, require
from npckit.runtime.controllers import Source, load_family
from npckit.runtime.crowd import Crowd
from npckit.runtime.machines.interface import Controller
from npckit.runtime.machines.interpreter import Interpreter
from npckit.runtime.state import CrowdState, Who
from npckit.statemachine import Family

INTERVAL = 0.5  # seconds between polls, where the file states none

# A state, the number of its unit type, and the values that it gives.
_Drive = tuple[str, int, dict[str, float]]


class Behavior(Controller):
    """A state machine for each character of a crowd, for as long as that character lives.

    Its states set the parameters of the crowd's controller, as their `drive` says.

    Attributes:
        notes: what is doubtful in the file. Each is also logged as a warning.
    """

    def __init__(self, source: Source, crowd: Crowd | int, *, unit: str | None = None) -> None:
        """Load `source`: "guard", a file, or what one would hold. `crowd` may be just a count.

        `unit` is the unit type that everyone starts as, newcomers too; None is the base.
        """
        family = load_family(source)
        require("unit", unit, str | None, "a name")
        family.machine(unit)
        stage = crowd._stage if isinstance(crowd, Crowd) else None
        self._state = stage.state if stage else CrowdState()
        if not stage:
            self._state.allocate(integer("crowd", crowd))
        super().__init__(Interpreter(family, interval=INTERVAL), self._state.select)
        self._driven = stage.director.interpreter if stage and stage.director else None
        self._unit = unit
        self._crowd = crowd  # a world makes no second crowd of a model while the first is held
        # How many of each character's clips had played to their end, at the last step.
        self._finishes: Array = np.zeros(0, np.int32)
        self._known: Array | None = None
        self._connect(*_drives(family, self._driven))
        self._follow()
        if stage:
            stage.listeners[self] = Behavior._follow

    def assign(self, unit: str | None, *, who: Who = None) -> None:
        """Start `who` afresh, as the unit type `unit`."""
        require("unit", unit, str | None, "a name")
        self._interpreter.add(self._select(who), unit=unit)

    def step(self, dt: float) -> Array:
        """Go `dt` seconds on, and return who took a transition. Step the crowd after this."""
        dt = number("dt", dt)
        self._follow()
        ended = None
        if self._driven:
            ended = self._driven.finishes != self._finishes
            self._finishes[:] = self._driven.finishes
        return self._interpreter.advance(dt, ended)[0].astype(np.int64)

    def save(self) -> dict[str, Array]:
        """Save all that decides what comes next, as `numpy.savez` takes it. Save the crowd too."""
        self._follow()
        return {**self._interpreter.save(), "seen": self._finishes.copy()}

    def restore(self, saved: Mapping[str, Array]) -> None:
        """Go back to what `save` returned. Restore the crowd first."""
        require("saved", saved, Mapping, "what `save` returned")
        living = np.flatnonzero(np.asarray(saved.get("state", ())) >= 0)
        seen = self._driven.finishes if self._driven else self._finishes
        if (
            not np.array_equal(living, self._state.living)
            or np.shape(saved.get("seen", 0)) != seen.shape
        ):
            raise NpckitError(
                "this was not saved from a behaviour of these characters",
                hint="restore the crowd first, from the same moment",
            )
        self._interpreter.restore(saved)
        self._finishes, self._known = np.array(saved["seen"], np.int32), self._state.living

    def _follow(self) -> None:
        """Add and remove instances, if the crowd has changed."""
        if self._known is self._state.living:
            return
        self._known, machines = self._state.living, self._interpreter
        machines.reserve(self._state.size)
        alive, running = np.zeros(len(machines.state), bool), machines.state >= 0
        alive[self._known] = True
        machines.remove(running & ~alive)
        machines.add(np.flatnonzero(alive & ~running), unit=self._unit)
        if self._driven:
            seen, self._finishes = self._finishes, self._driven.finishes.copy()
            kept = np.flatnonzero((running & alive)[: len(seen)])
            self._finishes[kept] = seen[kept]

    def replace(self, source: Source) -> None:
        """Go on with another family, keeping unit types, states and parameters by name.

        If it is refused, nothing has changed. Whoever's state is gone enters the initial one.
        """
        family = load_family(source)
        family.machine(self._unit)
        drives, notes = _drives(family, self._driven)
        self._follow()
        self._interpreter.take_machines(Interpreter(family, interval=INTERVAL))
        self._connect(drives, notes)

    def _suit(self, driven: Interpreter) -> Callable[[], None]:
        return partial(self._connect, *_drives(self._interpreter.family, driven))

    def _connect(self, drives: list[_Drive], notes: list[Note]) -> None:
        """Have each of `drives` applied when its state is entered."""
        machines, driven = self._interpreter, self._driven
        if driven:
            machines.drive_with(
                [(name, partial(_drive, machines, unit, driven, to)) for name, unit, to in drives]
            )
        self.notes = (*(note for machine in machines.family for note in machine.notes), *notes)
        for note in self.notes:
            logging.getLogger("npckit").warning("%s", note.message)


def _drives(family: Family, driven: Interpreter | None) -> tuple[list[_Drive], list[Note]]:
    """List what each state sets in `driven`, and note what cannot be set."""
    known = driven.family.base.parameters if driven else {}
    wanted: dict[str, None] = {}
    drives = []
    for unit, machine in enumerate(family):
        for name, state in machine.states.items():
            wanted.update(dict.fromkeys(state.drive))
            values = {key: value for key, value in state.drive.items() if key in known}
            if driven and values:
                for key, value in values.items():
                    with located(family.source, f"states.{name}.drive.{key}"):
                        driven.checked(key, value)
                drives.append((name, unit, values))
    missing = [key for key in wanted if key not in known]
    if not missing:
        return drives, []
    hint = did_you_mean(missing[0], known) if driven else "make the crowd with a `controller`"
    message = f"{family.source} drives {', '.join(missing)}, which no controller here has"
    return drives, [Note("undriven", f"{message}; {hint}")]


def _drive(
    machines: Interpreter, unit: int, driven: Interpreter, values: Mapping[str, float], who: Array
) -> None:
    who = who[machines.unit[who] == unit]
    for name, value in values.items():
        driven.set(name, value, who)
