"""Telling a game who left and who entered each state."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from npckit.core.arrays import Array

Callback = Callable[[Array], object]


class Callbacks:
    """`leaving`, `driving` and `entering` list (state, callback). `calling` says that one runs."""

    def __init__(self) -> None:
        self.leaving: list[tuple[str, Callback]] = []
        self.driving: list[tuple[str, Callback]] = []
        self.entering: list[tuple[str, Callback]] = []
        self.calling = False

    def __bool__(self) -> bool:
        return bool(self.leaving or self.driving or self.entering)

    def call(
        self, taken: Array, slots: Mapping[str, Array], states: Sequence[str]
    ) -> list[Exception]:
        """Call those that `taken` [n, (who, transition, old, new)] concerns. Returns their errors.

        One that fails must not hold up a state's `drive`.
        """
        outer, self.calling = self.calling, True
        births, failures = slots["births"].copy(), []
        try:
            for callback, who in self._due(taken, states):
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

    def _due(self, taken: Array, names: Sequence[str]) -> Iterator[tuple[Callback, Array]]:
        for rows in _rounds(taken):
            for callbacks, column in ((self.leaving, 2), (self.driving, 3), (self.entering, 3)):
                for state, callback in tuple(callbacks):
                    if state in names:  # a replaced machine may lack it
                        yield callback, rows[rows[:, column] == names.index(state), 0]


def _rounds(taken: Array) -> Iterator[Array]:
    """Split `taken` [n, 4] so that round k has each character's k-th transition, by character."""
    taken = taken[np.argsort(taken[:, 0], kind="stable")]
    rank = np.arange(len(taken)) - np.searchsorted(taken[:, 0], taken[:, 0])
    for k in range(rank.max() + 1):
        yield taken[rank == k]
