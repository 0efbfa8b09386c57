"""The limits of the gates, and turning a measurement into a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from npckit.checks.results import Gate, Status
from npckit.core.errors import NpckitError, did_you_mean

# Lengths are metres for a character up to 2 m tall. A budget applies only where one is stated.
DEFAULTS: Mapping[str, float | None] = {
    "seam": 0.001,
    "sink": 0.003,
    "float": 0.003,
    "slide": 0.005,
    "contact": 0.25,
    "bind": 0.002,
    "rigid": 0.001,
    "play_pose": 0.01,
    "play_sink": 0.01,
    "play_drift": 0.05,
    "triangles": None,
    "texture": None,
    "influences": None,
}
_MOST_RIGID = 0.002
_UNITS = {
    "contact": "share",
    "play_drift": "share",
    "triangles": "count",
    "texture": "px",
    "influences": "count",
}


@dataclass(frozen=True)
class Limits:
    """The limits for one character: `stated` ones as they are, default lengths times `growth`."""

    stated: Mapping[str, float]
    growth: float = 1.0

    def __post_init__(self) -> None:
        for id, limit in self.stated.items():
            if id not in DEFAULTS:
                raise NpckitError(f'no gate "{id}" has a limit', hint=did_you_mean(id, DEFAULTS))
            if not 0 <= limit < float("inf"):
                raise NpckitError(f"the limit of {id} is {limit}", hint="give 0 or more")
            if id == "influences" and (limit < 1 or limit % 1):
                hint = "give a whole number from 1; 4 suits every engine"
                raise NpckitError(f"the limit of influences is {limit:g}", hint=hint)
            if id == "rigid" and limit > (most := _MOST_RIGID * self.growth):
                hint = f"give {most:g} at most, or do not declare the region rigid"
                raise NpckitError(f"the limit of rigid is {limit}", hint=hint)

    def of(self, id: str) -> float | None:
        """The limit of the gate `id`."""
        default = DEFAULTS[id]
        if id in self.stated or default is None:
            return self.stated.get(id)
        return default if id in _UNITS else default * self.growth

    def by_gate(self) -> dict[str, float]:
        """The limit of each gate that has one."""
        return {id: limit for id in DEFAULTS if (limit := self.of(id)) is not None}

    def judge(
        self, id: str, clip: str | None, value: float, *, miss: Status, message: str, **place: Any
    ) -> Gate:
        """The gate for `value`: a pass within the limit, else `miss` with the `message`."""
        limit = self.of(id)
        assert limit is not None
        within = value >= limit if id == "contact" else value <= limit
        return Gate(
            id,
            clip,
            "pass" if within else miss,
            value,
            limit,
            _UNITS.get(id, "m"),
            message="" if within else message,
            custom_limit=id in self.stated and DEFAULTS[id] is not None,
            **place,
        )
