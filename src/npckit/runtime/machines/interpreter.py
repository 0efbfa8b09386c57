"""Many instances of a family of state machines, held in arrays and stepped at once."""

import math
from collections.abc import Callable, Mapping, Sequence
from time import perf_counter

import numpy as np

from npckit.core.arrays import Array, frozen
from npckit.core.errors import NpckitError
from npckit.runtime.arguments import integer, require
from npckit.runtime.machines import kernels
from npckit.runtime.machines.callbacks import Callback, Callbacks
from npckit.runtime.machines.carrying import carried
from npckit.runtime.machines.journal import Counters, LogEntry, TransitionLog
from npckit.runtime.machines.slots import SLOTS, first_waits, is_sound, occupied
from npckit.runtime.machines.tables import Tables
from npckit.runtime.state import Who
from npckit.statemachine import Family, Machine
from npckit.statemachine.terms import LARGEST_INT

_FORMAT_VERSION = 1
_NOBODY = frozen([], np.int32)


class Interpreter:
    """One instance in each occupied slot. `who` is slots, a mask of them, or None for all.

    Attributes:
        states: their names. Arrays hold indices into this; for one machine, in its own order.
        time: the seconds that it has been stepped through.
    """

    def __init__(self, machines: Family | Machine, *, interval: float = 0.0) -> None:
        """Compile `machines`. `interval` is the seconds between polls, where none is stated."""
        self.family = machines if isinstance(machines, Family) else Family(machines)
        self._tables = Tables(self.family, interval)
        self.states = self._tables.states
        self.time = 0.0
        self.counters = Counters()
        self._slots = {name: np.zeros(0, dtype) for name, (dtype, _) in SLOTS.items()}
        self._slots["values"] = np.zeros((len(self._tables.parameters), 0))
        self._queue: list[Array] = []
        self._journal = TransitionLog()
        self._callbacks = Callbacks()
        self._make_scratch()

    @property
    def state(self) -> Array:
        """int32 [slot], read-only: each one's state, or -1 where the slot is empty."""
        return frozen(self._slots["state"], np.int32)

    @property
    def unit(self) -> Array:
        """int32 [slot], read-only: 0 for the base, then the family's unit types in order."""
        return frozen(self._slots["unit"], np.int32)

    @property
    def finishes(self) -> Array:
        """int32 [slot], read-only: how often a state that does not loop has played to its end."""
        return frozen(self._slots["finishes"], np.int32)

    def reserve(self, slots: int) -> None:
        """Have at least `slots` slots. `add` does this too."""
        if (more := slots - len(self._slots["state"])) > 0:
            for name, old in self._slots.items():
                dtype, empty = SLOTS[name]
                fresh = np.full((*old.shape[:-1], more), empty, dtype)
                self._slots[name] = np.concatenate([old, fresh], axis=-1)
            self._make_scratch()

    def add(self, slots: Sequence[int] | Array, *, unit: str | None = None) -> None:
        """Start an instance of the unit type `unit` in each of `slots`, in place of any there."""
        self.family.machine(unit)
        kind = 0 if unit is None else 1 + list(self.family.units).index(unit)
        slots = np.unique(np.asarray(slots, np.intp))
        if not len(slots):
            return
        if slots[0] < 0:
            raise NpckitError(f"there is no slot {slots[0]}", hint="slots count from 0")
        self.reserve(int(slots[-1]) + 1)
        tables, own = self._tables, self._slots
        own["state"][slots], own["unit"][slots] = tables.initial[kind], kind
        own["flags"][slots] = kernels.CHANGED
        own["waits"][slots] = first_waits(tables.intervals[kind], slots)
        own["values"][:, slots] = tables.defaults[kind, :, None]
        own["births"][slots] += 1
        self._post(kernels.START, slots)

    def take_machines(self, other: "Interpreter", units: Array | None = None) -> None:
        """Go on with the machines of `other`; or raise, having changed nothing.

        States, parameters, events on their way and callbacks are kept by name. So are unit types,
        unless `units` [slot] gives the new ones.
        """
        if self._callbacks.calling:
            hint = "replace it once the step has returned"
            raise NpckitError("a callback cannot replace a machine", hint=hint)
        own = self._slots
        if units is None:
            before, after = [None, *self.family.units], [None, *other.family.units]
            for unit in np.unique(own["unit"][own["state"] >= 0]).tolist():
                other.family.machine(before[unit])
            units = np.array([after.index(n) if n in after else 0 for n in before])[own["unit"]]
        queue = np.concatenate([np.zeros((0, 3), np.int32), *self._queue])
        self._slots, queue = carried(own, queue, self._tables, other._tables, units)
        self.family, self._tables, self.states = other.family, other._tables, other.states
        self._queue = [queue]

    def remove(self, who: Who) -> None:
        """Empty the slots. Events on their way to them are lost, and no callback is called."""
        self._slots["state"][self._chosen(who)] = -1

    def set(self, name: str, value: float | Sequence[float] | Array, who: Who = None) -> None:
        """Give a parameter one value, or one for each of `who`. True sets a trigger."""
        row, slots = self._tables.index("parameter", name), self._chosen(who)
        values = self.checked(name, value)
        if values.shape not in ((), slots.shape):
            raise NpckitError(
                f'{values.size} values of "{name}" were given for {len(slots)} characters',
                hint="give one value, or one for each",
            )
        self._slots["values"][row][slots] = values
        self._slots["flags"][slots] |= kernels.CHANGED

    def checked(self, name: str, value: float | Sequence[float] | Array) -> Array:
        """Convert `value` to an array, or raise unless it suits the parameter `name`."""
        kind = self._tables.types[name]
        try:
            values = np.asarray(value)
        except ValueError:  # rows of unequal lengths
            values = np.asarray(value, object)
        if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
            fits = False
        elif kind == "int":
            fits = bool(np.all((values == np.round(values)) & (np.abs(values) <= LARGEST_INT)))
        else:
            fits = kind == "float" or bool(np.all((values == 0) | (values == 1)))
        if not fits:
            wanted = {"float": "a finite number", "int": "a whole number"}.get(
                kind, "True or False"
            )
            raise NpckitError(f'"{name}" is of type {kind}', hint=f"give it {wanted}")
        return values

    def values(self, name: str) -> Array:
        """View a parameter's values: float64 [slot], read-only, valid until slots are added."""
        return frozen(self._slots["values"][self._tables.index("parameter", name)], np.float64)

    def get(self, name: str, who: Who = None) -> Array:
        """Return a parameter's value for each of `who`, in its own type."""
        values = self.values(name)[self._chosen(who)]
        return values.astype({"float": float, "int": int}.get(self._tables.types[name], bool))

    def trigger(self, name: str, who: Who = None) -> None:
        """Set a trigger. It stays set until a transition takes it."""
        self._tables.index("parameter", name)
        if (kind := self._tables.types[name]) != "trigger":
            raise NpckitError(f'"{name}" is of type {kind}, not a trigger', hint="use `set`")
        self.set(name, True, who)

    def send(self, event: str, who: Who = None) -> None:
        """Send an event, for the next step. A state that does not wait for it ignores it."""
        self._post(self._tables.index("event", event), self._chosen(who))

    def state_of(self, character: int) -> str:
        """Return the name of one character's state."""
        slot = self._chosen(integer("character", character))[0]
        return self.states[int(self._slots["state"][slot])]

    def in_state(self, state: str) -> Array:
        """Return the slots of those who are in `state`."""
        return np.flatnonzero(self._slots["state"] == self._tables.index("state", state))

    def interruptible(self, slots: Array) -> Array:
        """Tell, bool [n], whether a hit may interrupt the state of each of `slots`, all in use."""
        own = self._slots
        allowed: Array = self._tables.interruptible[own["unit"][slots], own["state"][slots]]
        return allowed

    def on_enter(self, state: str, callback: Callback) -> None:
        """Call `callback` with the slots that entered `state`, after each step in which any did."""
        require("callback", callback, Callable, "a function")
        self._tables.index("state", state)
        self._callbacks.entering.append((state, callback))

    def drive_with(self, callbacks: list[tuple[str, Callback]]) -> None:
        """Call these on entering their states, before all others, and no longer the last ones."""
        self._callbacks.driving = callbacks

    def on_exit(self, state: str, callback: Callback) -> None:
        """Call `callback` with the slots that left `state`, before the callbacks for entering."""
        require("callback", callback, Callable, "a function")
        self._tables.index("state", state)
        self._callbacks.leaving.append((state, callback))

    def log(self) -> list[LogEntry]:
        """List the last 10,000 transitions, oldest first."""
        return self._journal.entries()

    def advance(
        self,
        dt: float,
        ended: Array | None = None,
        start: Callable[[Array, Array], None] | None = None,
    ) -> tuple[Array, Array]:
        """Step by `dt` seconds. Returns who took a transition, each once, and their new states.

        `ended` is bool [slot]: whose clip reached its end, or wrapped, since the last step.
        Whoever took a transition back into the same state is included: its clip starts again.
        `start` gets the same two arrays, even if a callback raised.
        """
        began = perf_counter()
        if not 0 <= dt < math.inf:
            raise NpckitError(f"a step cannot last {dt} s", hint="give 0 or more seconds")
        tables, own, counters = self._tables, self._slots, self.counters
        ended = self._quiet if ended is None else np.ascontiguousarray(ended, bool)
        if ended.shape != self._quiet.shape:  # an owner may have spare slots, or none to spare
            given, ended = ended.ravel()[: len(self._quiet)], self._quiet.copy()
            ended[: len(given)] = given
        count = self._deliver(ended) if self._queue else 0
        count = kernels.poll(
            float(dt), ended, tables.spans, tables.transitions, tables.tests, tables.intervals,
            own["unit"], own["state"], own["flags"], own["waits"], own["finishes"], own["values"],
            self._taken, count,
        )  # fmt: skip
        self.time += dt
        counters.steps += 1
        if not count:
            counters.seconds += perf_counter() - began
            if start:
                start(_NOBODY, _NOBODY)
            return _NOBODY, _NOBODY

        taken = self._taken[:count].copy()
        moves = taken[taken[:, 1] >= 0]
        if len(moves):
            self._journal.add(self.time, moves, tables.causes, self.states)
        counters.transitions += len(moves)
        who = moves[:, 0]
        if np.any(who[1:] <= who[:-1]):
            who = np.unique(who)
        counters.seconds += perf_counter() - began
        failures: list[Exception] = []
        if self._callbacks:
            births = own["births"][who]
            failures = self._callbacks.call(taken, own, self.states)
            who = who[(own["state"][who] >= 0) & (own["births"][who] == births)]
        states = own["state"][who]
        if start:
            start(who, states)
        if failures:
            raise failures[0]
        return who, states

    def save(self) -> dict[str, Array]:
        """Save everything that decides what happens next, as arrays of its own."""
        return {
            "format_version": np.array(_FORMAT_VERSION, np.int32),
            **{name: array.copy() for name, array in self._slots.items()},
            "queue": np.concatenate([np.zeros((0, 3), np.int32), *self._queue]),
            "time": np.array(self.time),
            "fingerprint": self._tables.fingerprint.copy(),
        }

    def restore(self, saved: Mapping[str, Array]) -> None:
        """Go back to what `save` returned, here or in another process. The log starts afresh."""
        if self._callbacks.calling:
            raise NpckitError(
                "a callback cannot restore", hint="restore once the step has returned"
            )
        if not np.array_equal(saved.get("format_version", _FORMAT_VERSION), _FORMAT_VERSION):
            raise NpckitError("this state was saved by a newer npckit", hint="upgrade npckit")
        if not is_sound(saved, self.save(), self._tables.present):
            raise NpckitError(
                "this saved state is damaged, or is not that of this state machine",
                hint="restore it with the file that it was saved with",
            )
        self._slots.update({name: np.array(saved[name], order="C") for name in SLOTS})
        self._queue = [np.array(saved["queue"])]
        self.time, self._journal = float(saved["time"]), TransitionLog()
        self._make_scratch()

    def _chosen(self, who: Who) -> Array:
        return occupied(self._slots["state"], who)

    def _make_scratch(self) -> None:
        self._quiet = np.zeros(len(self._slots["state"]), bool)
        self._taken = np.empty((len(self._quiet), 4), np.int32)

    def _post(self, event: int, slots: Array) -> None:
        entries = np.empty((len(slots), 3), np.int32)
        entries[:, 0], entries[:, 1], entries[:, 2] = slots, event, self._slots["births"][slots]
        self._queue.append(entries)

    def _deliver(self, ended: Array) -> int:
        tables, own = self._tables, self._slots
        queue, self._queue = np.concatenate(self._queue), []
        if len(self._taken) < (room := len(queue) + len(ended)):
            self._taken = np.empty((room, 4), np.int32)
        count = kernels.deliver(
            queue, ended, tables.spans, tables.transitions, tables.tests,
            own["unit"], own["state"], own["births"], own["flags"], own["values"], self._taken,
        )  # fmt: skip
        self.counters.events += int(np.count_nonzero(queue[:, 1] != kernels.START))
        self.counters.events_handled += int(np.count_nonzero(self._taken[:count, 1] >= 0))
        return count
