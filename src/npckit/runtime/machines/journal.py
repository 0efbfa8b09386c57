"""What state machines did: the log of transitions, and the counters."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from npckit.core.arrays import Array

LOG_LENGTH = 10_000


class LogEntry(NamedTuple):
    """One transition. `event` is its key, such as `see_enemy` or `clip_end and Motion == 1`."""

    time: float
    character: int
    event: str
    old: str
    new: str


@dataclass
class Counters:
    """Totals since the machines were made.

    Attributes:
        events: how many were handed to characters; `events_handled` of them took a transition.
        seconds: of the processor's clock, spent in steps, without the callbacks.
    """

    steps: int = 0
    events: int = 0
    events_handled: int = 0
    transitions: int = 0
    seconds: float = 0.0


class TransitionLog:
    """The latest transitions, kept as each step's rows of (who, transition, old, new)."""

    def __init__(self) -> None:
        self._steps: deque[tuple[float, Array, list[str], tuple[str, ...]]] = deque()
        self._length = 0

    def add(self, time: float, taken: Array, causes: list[str], states: tuple[str, ...]) -> None:
        """Keep `taken` [n, 4] with the names that it indexes, and let go of the oldest steps."""
        self._steps.append((time, taken, causes, states))
        self._length += len(taken)
        while self._length - len(self._steps[0][1]) >= LOG_LENGTH:
            self._length -= len(self._steps.popleft()[1])

    def entries(self) -> list[LogEntry]:
        """List the transitions, oldest first."""
        return [
            LogEntry(time, who, causes[transition], states[old], states[new])
            for time, taken, causes, states in self._steps
            for who, transition, old, new in taken[-LOG_LENGTH:].tolist()
        ][-LOG_LENGTH:]
