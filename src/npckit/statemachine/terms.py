"""The key of a transition, such as `clip_end and Motion == 1`: reading it and writing it."""

import re
from collections.abc import Mapping
from typing import cast

from npckit.core.errors import NpckitError, did_you_mean
from npckit.statemachine.model import (
    ALWAYS,
    CLIP_END,
    Condition,
    Operator,
    Parameter,
    Transition,
)

RESERVED = (ALWAYS, CLIP_END, "and", "not", "or")
LARGEST_INT = 2**31 - 1  # what every engine can hold

_NAME = r"[^\W\d][\w.:-]*"
_NUMBER = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
_COMPARISON = re.compile(rf"({_NAME})\s*(==|!=|<=|>=|<|>)\s*({_NUMBER})")
_FORMS = (
    "join an event, a trigger, `flag`, `not flag`, `number > 1` or `clip_end` with `and`; "
    "for `or`, write two transitions"
)


def require_name(name: str) -> None:
    """Raise unless `name` can stand for a parameter or an event in a key."""
    if name in RESERVED:
        raise NpckitError(f'"{name}" has a meaning of its own in transitions', hint="rename it")
    if not re.fullmatch(_NAME, name):
        hint = "start with a letter, and go on with letters, digits, _ . : or -"
        raise NpckitError(f'"{name}" cannot be a name', hint=hint)


def parse_transition(key: str, to: str, parameters: Mapping[str, Parameter]) -> Transition:
    """The transition that `key` describes. A bare name that is no parameter is an event."""
    if key.strip() == ALWAYS:
        return Transition(to)
    events, triggers, conditions, at_end = [], [], [], False
    for term in re.split(r"\sand\s", key):
        term = " ".join(term.split())
        name = term.removeprefix("not ")
        if found := _COMPARISON.fullmatch(term):
            conditions.append(_comparison(found, parameters))
        elif term == CLIP_END:
            at_end = True
        elif name in RESERVED or not re.fullmatch(_NAME, name):
            raise NpckitError(f'"{term}" is not a condition', hint=_FORMS)
        elif term not in parameters and term == name:
            events.append(name)
        elif (kind := _parameter(name, parameters).type) == "bool":
            conditions.append(Condition(name, "==", float(term == name)))
        elif kind == "trigger" and term == name:
            triggers.append(name)
        elif kind == "trigger":
            raise NpckitError(f'"not" cannot go before the trigger "{name}"', hint="use a bool")
        else:
            raise NpckitError(f'"{name}" is a number', hint=f'compare it: "{name} > 0"')
    if len(named := events + triggers) > 1:
        raise NpckitError(
            f"a transition waits for one event or trigger, not for {' and '.join(named)}",
            hint="declare the others under `parameters`, as bools",
        )
    event, trigger = next(iter(events), None), next(iter(triggers), None)
    return Transition(to, event, trigger, at_end, tuple(conditions))


def key_of(transition: Transition, parameters: Mapping[str, Parameter]) -> str:
    """The inverse of `parse_transition`, in one fixed spelling."""
    terms = [transition.event, transition.trigger, CLIP_END if transition.at_end else None]
    for condition in transition.conditions:
        name, value = condition.parameter, condition.value
        if parameters[name].type == "bool":
            terms.append(name if value else f"not {name}")
        else:
            terms.append(f"{name} {condition.operator} {repr(value).removesuffix('.0')}")
    return " and ".join(filter(None, terms)) or ALWAYS


def respelt(key: str, old: str, new: str) -> str:
    """`key` with the parameter or event `old` called `new`."""
    return re.sub(rf"(?<![\w.:+-]){_NAME}", lambda name: new if name[0] == old else name[0], key)


def _comparison(found: re.Match[str], parameters: Mapping[str, Parameter]) -> Condition:
    name, value = found[1], float(found[3])
    kind = _parameter(name, parameters).type
    if kind in ("bool", "trigger"):
        raise NpckitError(f'"{name}" is a {kind}, not a number', hint=f'write just "{name}"')
    if not abs(value) <= (LARGEST_INT if kind == "int" else 1e38):
        raise NpckitError(f"{found[3]} is too large", hint="engines hold 32 bits")
    if kind == "int" and not value.is_integer():
        raise NpckitError(f'"{name}" is an int', hint="compare it with a whole number")
    return Condition(name, cast(Operator, found[2]), value)


def _parameter(name: str, parameters: Mapping[str, Parameter]) -> Parameter:
    if name not in parameters:
        hint = did_you_mean(name, parameters) if parameters else "declare it under `parameters`"
        raise NpckitError(f'there is no parameter "{name}"', hint=hint)
    return parameters[name]
