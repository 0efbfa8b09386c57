"""The limits of the gates for one character."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from npckit.checks.registry import GATES, default_limit, judge
from npckit.checks.results import Gate
from npckit.core.errors import NpckitError, did_you_mean

ADJUSTABLE = tuple(id for id, spec in GATES.items() if spec.adjustable)


@dataclass(frozen=True)
class Limits:
    """The limits for one character: `stated` ones as they are, default lengths times `growth`."""

    stated: Mapping[str, float]
    growth: float = 1.0

    def __post_init__(self) -> None:
        for id, limit in self.stated.items():
            if id not in ADJUSTABLE:
                raise NpckitError(f'no gate "{id}" has a limit', hint=did_you_mean(id, ADJUSTABLE))
            if not 0 <= limit < float("inf"):
                raise NpckitError(f"the limit of {id} is {limit}", hint="give 0 or more")
            if id == "influences" and (limit < 1 or limit % 1):
                hint = "give a whole number from 1; 4 suits every engine"
                raise NpckitError(f"the limit of influences is {limit:g}", hint=hint)
            if id == "rigid" and limit > (most := 2 * default_limit(id, growth=self.growth)):
                hint = f"give {most:g} at most, or do not declare the region rigid"
                raise NpckitError(f"the limit of rigid is {limit}", hint=hint)

    def of(self, id: str) -> float | None:
        """Return the limit of the gate `id`. A budget has none, unless it is stated."""
        if id in self.stated or GATES[id].limit is None:
            return self.stated.get(id)
        return default_limit(id, growth=self.growth)

    def by_gate(self) -> dict[str, float]:
        """Map each adjustable gate that has a limit to it."""
        return {id: limit for id in ADJUSTABLE if (limit := self.of(id)) is not None}

    def judge(
        self, id: str, clip: str | None, value: float, message: str = "", **found: Any
    ) -> Gate:
        """Judge `value` against the limit of `id`, as `registry.judge` does."""
        custom = id in self.stated and GATES[id].limit is not None
        return judge(id, clip, value, message, limit=self.of(id), custom_limit=custom, **found)
