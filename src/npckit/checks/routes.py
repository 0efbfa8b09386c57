"""Finding the parameters that make a state machine take one transition, or stay where it is."""

import itertools
import operator
from collections.abc import Mapping
from functools import cache

from npckit.statemachine import Machine, Transition

Values = Mapping[str, float]
Route = tuple[Transition, ...]

_COMPARE = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Planner:
    """Works from the written rules alone, so that the runtime can be held to its answers.

    Attributes:
        routes: for each state that any input can reach, the fewest transitions that do.
    """

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._candidates = cache(self._find_candidates)
        self.defaults = {name: p.default for name, p in machine.parameters.items()}
        self.routes: dict[str, Route] = {machine.initial: ()}
        reached = [machine.initial]
        for state in reached:
            for way in self.ways(state):
                if way.to not in reached and self.values(state, way, self.defaults) is not None:
                    self.routes[way.to] = (*self.routes[state], way)
                    reached.append(way.to)

    def ways(self, state: str) -> list[Transition]:
        """List the transitions that `state` could take."""
        return [way for way in self._machine.ways_out(state) if not self._stays(way, state)]

    def values(self, state: str, goal: Transition | None, start: Values) -> Values | None:
        """Find values like `start` under which `goal` is taken or, with None, nothing is."""
        return self._search(state, goal, start, frozenset())

    def _search(
        self, state: str, goal: Transition | None, values: Values, settled: frozenset[str]
    ) -> Values | None:
        taken = self._taken(state, goal, values)
        if taken is goal:
            return values
        # Only the conditions of these transitions can change the outcome.
        stays = [way for way in self._machine.any if self._stays(way, state)]
        deciding = [goal] if goal and not _holds(goal, values) else [taken, *stays]
        names = (test.parameter for way in deciding if way for test in way.conditions)
        if (name := next((name for name in names if name not in settled), None)) is None:
            return None
        for value in dict.fromkeys([values[name], *self._candidates(name)]):
            found = self._search(state, goal, {**values, name: value}, settled | {name})
            if found is not None:
                return found
        return None

    def _taken(self, state: str, goal: Transition | None, values: Values) -> Transition | None:
        """Find what `state` takes at a poll, once all has happened that `goal` waits for."""
        given, staying = goal or Transition(state), False
        for order, way in enumerate(self._machine.ways_out(state)):
            if (
                way.event == given.event
                and way.trigger in (None, given.trigger)
                and way.at_end <= given.at_end
                and not (staying and way.polled and order < len(self._machine.any))
                and _holds(way, values)
            ):
                if not self._stays(way, state):
                    return way
                staying = True
        return None

    def _stays(self, way: Transition, state: str) -> bool:
        return way.polled and way.to == state and any(way is each for each in self._machine.any)

    def _find_candidates(self, name: str) -> list[float]:
        """Pick a value from each range in which no comparison of the parameter changes."""
        machine = self._machine
        if machine.parameters[name].type == "bool":
            return [0.0, 1.0]
        ways = [way for state in machine.states for way in machine.ways_out(state)]
        marks = sorted({c.value for way in ways for c in way.conditions if c.parameter == name})
        if machine.parameters[name].type == "int":
            return [*marks, *(mark + 1 for mark in marks), marks[0] - 1]
        between = [(low + high) / 2 for low, high in itertools.pairwise(marks)]
        return [*marks, *between, marks[-1] + 1, marks[0] - 1]


def _holds(way: Transition, values: Values) -> bool:
    return all(_COMPARE[c.operator](values[c.parameter], c.value) for c in way.conditions)
