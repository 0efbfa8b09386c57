"""Writing one machine with nothing left to defaults, as controller.json holds it."""

import json
from collections.abc import Iterable
from typing import Any

from npckit.statemachine.model import Machine, Parameter, State, Transition
from npckit.statemachine.terms import key_of

CONTROLLER = "controller.json"


def machine_data(machine: Machine) -> dict[str, Any]:
    """As JSON data that reads back as the same machine. Transitions are in the order tried."""
    data = {
        "format_version": 1,
        "initial": machine.initial,
        "interval": machine.interval,
        "parameters": {name: _parameter(p) for name, p in machine.parameters.items()},
        "events": list(machine.events),
        "any": _transitions(machine.any, machine),
        "states": {name: _state(state, machine) for name, state in machine.states.items()},
    }
    return _stated(data)


def encode_machine(machine: Machine) -> bytes:
    """The bytes of its JSON file."""
    return (json.dumps(machine_data(machine), indent=2, ensure_ascii=False) + "\n").encode()


def _parameter(parameter: Parameter) -> dict[str, Any]:
    typed = {"float": float, "int": int}.get(parameter.type, bool)
    return {"type": parameter.type, "default": typed(parameter.default)}


def _state(state: State, machine: Machine) -> dict[str, Any]:
    data = {
        "clip": state.clip,
        "blend": list(state.blend) or None,
        "loop": state.loop,
        "fade": state.fade,
        "inertialize": state.inertialize or None,
        "root_motion": state.root_motion,
        "over": state.over,
        "mask": list(state.mask) or None,
        "additive": state.additive or None,
        "ik": state.ik,
        "final": state.final,
        "interruptible": None if state.interruptible else False,
        "drive": dict(state.drive) or None,
        "transitions": _transitions(state.transitions, machine),
    }
    return _stated(data)


def _transitions(ways: Iterable[Transition], machine: Machine) -> dict[str, Any]:
    return {
        key_of(way, machine.parameters): (
            {"to": way.to, "priority": way.priority} if way.priority else way.to
        )
        for way in ways
    }


def _stated(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value is not None}
