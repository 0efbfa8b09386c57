"""Undo and redo, for an editor whose states are values that never change."""

from typing import Generic, TypeVar

T = TypeVar("T")

_MOST_STEPS = 500


class History(Generic[T]):
    """The states before and after the present one, which the editor holds itself."""

    def __init__(self) -> None:
        self.past: list[T] = []
        self.future: list[T] = []

    def record(self, before: T) -> None:
        """An edit has left the state `before`."""
        self.past, self.future = [*self.past[1 - _MOST_STEPS :], before], []

    def undo(self, now: T) -> T:
        """The state before `now`, or `now` if there is none."""
        return _step(now, self.past, self.future)

    def redo(self, now: T) -> T:
        """The state that was last undone, or `now` if there is none."""
        return _step(now, self.future, self.past)


def _step(now: T, source: list[T], target: list[T]) -> T:
    if not source:
        return now
    target.append(now)
    return source.pop()
