"""A family of machines as the arrays that the kernels read."""

import hashlib

import numpy as np

from npckit.core.errors import NpckitError, did_you_mean
from npckit.runtime.arguments import require
from npckit.runtime.machines.kernels import EQUAL, GREATER, LESS
from npckit.statemachine import Family, Transition
from npckit.statemachine.terms import key_of

_OUTCOMES = {
    "==": EQUAL,
    "!=": LESS | GREATER,
    "<": LESS,
    "<=": LESS | EQUAL,
    ">": GREATER,
    ">=": GREATER | EQUAL,
}


class Tables:
    """States, parameters and events have one index throughout the family. Unit 0 is the base.

    Attributes:
        spans: int32 [unit, state, 4] and `transitions` int32 [W, 8], with the kernels' columns.
        tests: float64 [T, (parameter, accepted outcomes, value)].
        causes: the key of each row of `transitions`.
        defaults: float64 [unit, parameter].
        present, interruptible: bool [unit, state].
        fingerprint: uint8 [8], by which saved state is known to be this family's.
    """

    def __init__(self, family: Family, interval: float) -> None:
        machines, self._source = list(family), family.source
        self.states = tuple(dict.fromkeys(name for m in machines for name in m.states))
        self.events = tuple(dict.fromkeys(name for m in machines for name in m.events))
        self.types = {name: p.type for m in machines for name, p in m.parameters.items()}
        self.parameters = tuple(self.types)
        self.initial = [self.states.index(machine.initial) for machine in machines]
        self.present = np.array([[name in m.states for name in self.states] for m in machines])
        self.interruptible = np.zeros_like(self.present)
        self.intervals = np.array(
            [interval if m.interval is None else m.interval for m in machines], float
        )
        self.defaults = np.zeros((len(machines), len(self.parameters)))
        self.spans = np.zeros((len(machines), len(self.states), 4), np.int32)
        self.causes: list[str] = []

        transitions: list[tuple[int, ...]] = []
        tests: list[tuple[float, ...]] = []
        for unit, machine in enumerate(machines):
            for name, parameter in machine.parameters.items():
                self.defaults[unit, self.parameters.index(name)] = parameter.default
            for name, state in machine.states.items():
                allows = state.interruptible and not state.final
                self.interruptible[unit, self.states.index(name)] = allows
                bounds = [len(transitions)]
                for eventful in (True, False):
                    for order, transition in enumerate(machine.ways_out(name)):
                        if bool(transition.event) == eventful:
                            transitions.append(
                                self._transition_row(
                                    transition, name, order < len(machine.any), tests
                                )
                            )
                            self.causes.append(key_of(transition, machine.parameters))
                    bounds.append(len(transitions))
                self.spans[unit, self.states.index(name)] = *bounds, state.loop is False
        self.transitions = np.array(transitions, np.int32).reshape(-1, 8)
        self.tests = np.array(tests, float).reshape(-1, 3)

        named = (self.states, self.events, self.types, list(family.units), self.present.tolist())
        self.fingerprint = np.frombuffer(hashlib.sha256(repr(named).encode()).digest()[:8], "u1")

    def index(self, kind: str, name: str) -> int:
        """Look up the "parameter", "event" or "state" which a game calls `name`."""
        require(kind, name, str, "a name")
        names = {"parameter": self.parameters, "event": self.events, "state": self.states}[kind]
        if name in names:
            return names.index(name)
        hint = did_you_mean(name, names)
        if kind == "event" and name in self.parameters:
            hint = "it is a parameter: use `set` or `trigger`"
        elif kind == "parameter" and name in self.events:
            hint = "it is an event: use `send`"
        raise NpckitError(f'there is no {kind} "{name}"', file=self._source, hint=hint)

    def _transition_row(
        self, transition: Transition, origin: str, from_any: bool, tests: list[tuple[float, ...]]
    ) -> tuple[int, ...]:
        """Encode `transition` as a row. Its conditions are added to `tests`."""
        first = len(tests)
        for test in transition.conditions:
            parameter = self.parameters.index(test.parameter)
            tests.append((parameter, _OUTCOMES[test.operator], test.value))
        return (
            self.states.index(transition.to),
            self.events.index(transition.event) if transition.event else -1,
            self.parameters.index(transition.trigger) if transition.trigger else -1,
            transition.at_end,
            first,
            len(tests),
            from_any and transition.polled and transition.to == origin,
            from_any,
        )
