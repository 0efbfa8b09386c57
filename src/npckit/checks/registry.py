"""The one list of gates, `gates.toml`, and turning a measurement into a verdict on one of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Literal

from npckit.checks.results import Gate, Status
from npckit.storage.tables import package_tables


@dataclass(frozen=True)
class GateSpec:
    """What a gate is, whatever it is run on. `gates.toml` describes the fields."""

    on: Literal["model", "mesh", "clip", "intent", "style", "play", "godot"]
    unit: str = "m"
    limit: float | None = None
    at_least: bool = False
    per: Literal["growth", "height"] | None = None
    adjustable: bool = False
    severity: Literal["fail", "strict", "warn"] = "fail"
    fault: str = ""


GATES = {id: GateSpec(**table) for id, table in package_tables(__package__, "gates.toml").items()}


def default_limit(id: str, *, growth: float = 1.0, height: float = 1.0) -> float:
    """Scale the limit of the gate `id` to a body's `growth` and `height` in metres."""
    spec = GATES[id]
    assert spec.limit is not None
    return spec.limit * {"growth": growth, "height": height, None: 1}[spec.per]


def verdict(
    id: str, clip: str | None, met: bool, message: str = "", *, strict: bool = True, **found: Any
) -> Gate:
    """Make the gate `id`, with the other fields as `found`. Unless it is `met`, it has `message`.

    Without `strict`, a gate of that severity only warns.
    """
    spec = GATES[id]
    miss: Status = (
        "fail" if spec.severity == "fail" or (spec.severity == "strict" and strict) else "warn"
    )
    gate = Gate(id, clip, "pass", **{"unit": spec.unit, **found})
    return gate if met else replace(gate, status=miss, message=message or spec.fault)


def judge(
    id: str,
    clip: str | None,
    value: float,
    message: str = "",
    *,
    limit: float | None = None,
    **found: Any,
) -> Gate:
    """Judge `value` against `limit`, or else against the gate's own."""
    limit = default_limit(id) if limit is None else limit
    met = value >= limit if GATES[id].at_least else value <= limit
    return verdict(id, clip, met, message, value=value, limit=limit, **found)


def between(
    id: str,
    clip: str | None,
    value: float,
    message: str = "",
    *,
    least: float = -inf,
    most: float = inf,
    **found: Any,
) -> Gate:
    """Judge `value` against a range. Its limit is the bound that it misses, or else the nearer."""
    limit = float(least if value - least < most - value else most)
    return verdict(
        id, clip, least <= value <= most, message, value=float(value), limit=limit, **found
    )


def not_measured(id: str, clip: str | None, message: str, limit: float | None = None) -> Gate:
    """Make the gate `id` for what had nothing to measure."""
    return Gate(id, clip, "not_measured", None, limit, GATES[id].unit, message=message)


def worst(gates: Iterable[Gate]) -> Gate:
    """Pick, of one gate on several parts, the one that fails by most or else passes by least."""

    def margin(gate: Gate) -> float:
        return abs((gate.value or 0) - (gate.limit or 0)) * (-1 if gate.status == "fail" else 1)

    return min(gates, key=margin)
