"""The clip events of one step."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.clip import Event
from npckit.core.errors import NpckitError
from npckit.runtime.arguments import require
from npckit.runtime.records import PASSING

# A long or fast step repeats events, each of which takes some 300 bytes to list.
_MOST_REPEATS = 1e6


@dataclass(frozen=True)
class FiredEvent:
    """An event that a character's clip passed.

    Attributes:
        time: when, in seconds on the crowd's clock. It does not depend on the length of a step.
        fading: the clip had been replaced, and was fading out.
        data: as the clip's event has it.
    """

    character: int
    name: str
    clip: str
    time: float
    fading: bool
    data: Mapping[str, Any] = field(hash=False)


class Events:
    """Iterate for `FiredEvent`s, by time and then by character; or read them as arrays."""

    def __init__(self, parts: Sequence[Array], known: Sequence[tuple[str, Event]]) -> None:
        self._parts, self._known = parts, known

    def __len__(self) -> int:
        return sum(int(part["count"].sum()) for part in self._parts)

    def __iter__(self) -> Iterator[FiredEvent]:
        rows = self._rows[["character", "event", "time", "fading"]].tolist()
        for character, index, time, fading in rows:
            clip, event = self._known[index]
            yield FiredEvent(character, event.name, clip, time, fading, event.data)

    def __repr__(self) -> str:
        return f"Events({len(self)})"

    def characters(self, name: str | None = None) -> Array:
        """Return who fired each event, or each that is called `name`, as int64 [n]."""
        rows = self._rows
        if name is not None:
            require("name", name, str, "a name")
            wanted = np.array([event.name == name for _, event in self._known], np.bool_)
            rows = rows[wanted[rows["event"]]]
        return rows["character"].copy()

    def names(self) -> list[str]:
        """List the name of each event."""
        return [self._known[index][1].name for index in self._rows["event"].tolist()]

    @cached_property
    def _rows(self) -> Array:
        rows: Array = np.concatenate([np.zeros(0, PASSING), *self._parts])
        counts = rows["count"]
        if counts.sum(dtype=float) - len(rows) > _MOST_REPEATS:
            raise NpckitError(
                f"this step passed {counts.sum(dtype=float):.3g} events, too many to list",
                hint="`dt` is the seconds since the last step; take shorter ones, or play slower",
            )
        if counts.max(initial=0) > 1:
            rows = np.repeat(rows, counts)
            earlier = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
            rows["time"] += earlier * rows["period"]
        ordered: Array = rows[np.lexsort((rows["character"], rows["time"]))]
        return ordered
