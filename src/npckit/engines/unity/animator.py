"""A controller in the terms of Unity's Animator, whose conditions are fewer than npckit's."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from npckit.core.names import unique
from npckit.engines.plan import Actor
from npckit.engines.unity.models import Prepared
from npckit.engines.unity.unfolding import unfolded
from npckit.formats.gltf.container import Json
from npckit.statemachine import Machine
from npckit.statemachine.model import Operator, Transition

# A mode of `AnimatorConditionMode`, a parameter and a threshold.
Test = tuple[str, str, float]
# Holds when all the tests of any one list do.
Choices = list[list[Test]]

# Parameters of the export's own. NpcCharacter.cs sets the first.
_ENDED, _ALWAYS = "npckit ended", "npckit always"
# Unity tries an exit time on every turn of a loop only if it is below 1.
_LOOP_END = 0.999
# Stands in for the floats next to 0, which a processor may be told to read as 0.
_TINY = 1e-30
_OPPOSITES: Mapping[Operator, Operator] = {
    "==": "!=",
    "!=": "==",
    "<": ">=",
    ">=": "<",
    ">": "<=",
    "<=": ">",
}


def controller(actor: Actor, model: Prepared) -> Json:
    """A `ControllerData` of NpcData.cs. With no controller, it has no states."""
    machine, trees = unfolded(actor)
    if machine is None:
        return {"initial": 0, "parameters": [], "events": [], "states": []}
    numbers = {name: number for number, name in enumerate(machine.states)}
    # Both characters part the names in the path of a state.
    titles = unique(name.replace(".", "_").replace("/", "_") for name in machine.states)
    states = []
    for title, (name, state) in zip(titles, machine.states.items(), strict=True):
        asset = model.assets[state.clip, bool(state.loop)] if state.clip else ""
        transitions = [
            {
                "to": numbers[way.to],
                "fade": machine.states[way.to].fade,
                "exitTime": exit_time,
                "tests": [{"mode": m, "parameter": p, "threshold": t} for m, p, t in tests],
            }
            for way, exit_time, tests in _ways(machine, name)
        ]
        tree = model.gaits.index(trees[name]) if name in trees else -1
        states.append({"name": title, "asset": asset, "gait": tree, "transitions": transitions})

    parameters = [(name, p.type.title(), p.default) for name, p in machine.parameters.items()]
    parameters += [(event, "Trigger", 0) for event in machine.events]
    tested = {t[1] for name in numbers for _, _, tests in _ways(machine, name) for t in tests}
    parameters += [(own, "Bool", own == _ALWAYS) for own in (_ENDED, _ALWAYS) if own in tested]
    return {
        "initial": numbers[machine.initial],
        "parameters": [{"name": n, "type": t, "value": float(v)} for n, t, v in parameters],
        "events": list(machine.events),
        "states": states,
    }


def _ways(machine: Machine, name: str) -> Iterator[tuple[Transition, float, list[Test]]]:
    """Unity's transitions from a state, in order, each with its exit time or 0, and its tests.

    Those in `any` are copied to each state, because Any State has no exception for a final one.
    """
    state, ways = machine.states[name], machine.ways_out(name)
    loops = bool(state.loop or state.blend)
    # An exit time holds for one frame, which is enough if the state is sure to be left in it.
    waits = not loops and not any(way == Transition(way.to, at_end=True) for way in ways)
    ruled_out: list[Choices] = []
    for rank, way in sorted(enumerate(ways), key=lambda each: each[1].event is None):
        terms = [_compare(machine, c.parameter, c.operator, c.value) for c in way.conditions]
        if way.polled and rank < len(machine.any):
            if way.to == name:
                unmet = (
                    _compare(machine, c.parameter, _OPPOSITES[c.operator], c.value)
                    for c in way.conditions
                )
                ruled_out.append([tests for choices in unmet for tests in choices])
                continue
            terms += ruled_out
        if trigger := way.event or way.trigger:
            terms.insert(0, [[("If", trigger, 0)]])
        if way.at_end and waits:
            terms.append([[("If", _ENDED, 0)]])
        exit_time = 0.0 if waits or not way.at_end else _LOOP_END if loops else 1.0
        if not terms and not exit_time:  # Unity would ignore the transition
            terms.append([[("If", _ALWAYS, 0)]])
        for chosen in itertools.product(*terms):
            yield way, exit_time, [test for tests in chosen for test in tests]


def _compare(machine: Machine, name: str, operator: Operator, value: float) -> Choices:
    """A float has only Greater and Less, so the rest are put as those, against its neighbours."""
    kind = machine.parameters[name].type
    if kind == "bool":
        return [[("If" if bool(value) == (operator == "==") else "IfNot", name, 0)]]
    if kind == "int" and operator in ("==", "!="):
        return [[("Equals" if operator == "==" else "NotEqual", name, value)]]
    below, low, high, above = _thresholds(value, whole=kind == "int")
    choices: dict[Operator, Choices] = {
        "<": [[("Less", name, low)]],
        ">": [[("Greater", name, high)]],
        "<=": [[("Less", name, above)]],
        ">=": [[("Greater", name, below)]],
        "==": [[("Greater", name, below), ("Less", name, above)]],
        "!=": [[("Less", name, low)], [("Greater", name, high)]],
    }
    return choices[operator]


def _thresholds(value: float, *, whole: bool) -> tuple[float, float, float, float]:
    """Those of the strict tests that stand for `>=`, `<`, `>` and `<=`."""
    if whole:
        return value - 1, value, value, value + 1
    if abs(value) < _TINY:
        return -_TINY, -_TINY, _TINY, _TINY
    below, above = np.nextafter(np.float32(value), np.array([-np.inf, np.inf], "f4")).tolist()
    return below, value, value, above
