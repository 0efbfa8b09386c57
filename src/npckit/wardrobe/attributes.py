"""An outfit's modifiers, and what they make of an NPC's attributes."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real

from npckit.core.errors import NpckitError
from npckit.wardrobe.ids import word
from npckit.wardrobe.model import Modifier, Outfit

MAX_HEALTH = "max_health"
DEFAULTS = {MAX_HEALTH: 20.0}

Key = tuple[str, str, str]
"""A modifier's preset, outfit and attribute."""


def attribute_id(name: str) -> str:
    """One name for `max_health`, `generic.max_health` and `minecraft:generic.max_health`."""
    return word(name).removeprefix("minecraft:").removeprefix("generic.")


def finite(value: object, what: str) -> float:
    """`value`, which must be a number."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise NpckitError(f"{what} cannot be {value!r}", hint="give a finite number")
    return float(value)


def modifiers_of(preset: str, outfit: Outfit) -> dict[Key, Modifier]:
    """Of two that name one attribute, the later holds."""
    return {(preset, outfit.id, attribute_id(m.attribute)): m for m in outfit.modifiers}


def modified(base: float, modifiers: Iterable[Modifier]) -> float:
    """(base + additions) × (1 + the sum of `multiply_base`) × each (1 + `multiply_total`)."""
    added, shares, total = 0.0, 0.0, 1.0
    for modifier in modifiers:
        if modifier.operation == "addition":
            added += modifier.value
        elif modifier.operation == "multiply_base":
            shares += modifier.value
        else:
            total *= 1 + modifier.value
    return (base + added) * (1 + shares) * total


def values(bases: Mapping[str, float], modifiers: Mapping[Key, Modifier]) -> dict[str, float]:
    """Every attribute that has a base, or is added to from 0. A share of an unknown is unknown."""
    added = [key[2] for key, modifier in modifiers.items() if modifier.operation == "addition"]
    names = dict.fromkeys([*bases, *added])
    return {
        name: modified(bases.get(name, 0.0), (m for key, m in modifiers.items() if key[2] == name))
        for name in names
    }
