"""Telling a game who left and who entered each state."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from npckit.core.arrays import Array

Callback = Callable[[Array], object]


class Callbacks:
    """`leaving` and `entering` list (state, callback). `calling` is true while any runs."""

    def __init__(self) -> None:
        self.leaving: list[tuple[int, Callback]] = []
        self.entering: list[tuple[int, Callback]] = []
        self.calling = False

    def call(self, taken: Array, slots: Mapping[str, Array]) -> list[Exception]:
        """Call those that `taken` [n, (who, transition, old, new)] concerns. Returns their errors.

        One that fails must not hold up a state's `drive`.
        """
        outer, self.calling = self.calling, True
        births, failures = slots["births"].copy(), []
        try:
            for callback, who in self._due(taken):
                # An earlier callback may have removed some, or put others in their slots.
                same = (slots["births"][who] == births[who]) & (slots["state"][who] >= 0)
                try:
                    if same.any():
                        callback(who[same].astype(np.intp))
                except Exception as error:  # noqa: BLE001 - `Interpreter.advance` raises it
                    failures.append(error)
        finally:
            self.calling = outer
        return failures

    def _due(self, taken: Array) -> Iterator[tuple[Callback, Array]]:
        for rows in _rounds(taken):
            for callbacks, states in ((self.leaving, rows[:, 2]), (self.entering, rows[:, 3])):
                for state, callback in tuple(callbacks):
                    yield callback, rows[states == state, 0]


def _rounds(taken: Array) -> Iterator[Array]:
    """Split `taken` [n, 4] so that round k has each character's k-th transition, by character."""
    taken = taken[np.argsort(taken[:, 0], kind="stable")]
    rank = np.arange(len(taken)) - np.searchsorted(taken[:, 0], taken[:, 0])
    for k in range(rank.max() + 1):
        yield taken[rank == k]
