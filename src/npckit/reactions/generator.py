"""The multiply-with-carry generator that reactions are chosen with."""

import operator

import numpy as np

from npckit.core.errors import NpckitError
from npckit.runtime.arguments import number

MULTIPLIER = 0x29777B41
_LOW = 0xFFFFFFFF


class Generator:
    """One stream of numbers. Its state is 64 bits: the carry in the high half, the value below."""

    def __init__(self, seed: int) -> None:
        """`seed` is 1 to 2**32 - 1. From 0 it would draw only zeros."""
        self._state = _whole("seed", seed, 1, _LOW)

    def __repr__(self) -> str:
        return f"Generator(state={self._state})"

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """A float32 from `low` to `high`, which rounding can reach. Two steps; none if equal."""
        first, last = (
            np.float32(number(*end, least=-1e9)) for end in (("low", low), ("high", high))
        )
        if first == last:
            return float(first)
        return float(first + np.float32(float(last - first) * self.unit()))

    def unit(self) -> float:
        """A double with 52 random bits, from 0 and below 1. Two steps."""
        high = self._step() & 0xFFFFF
        return (high << 32 | self._step() & _LOW) / 2**52

    def integer(self, low: int, high: int) -> int:
        """From `low` to `high`, both included. One step; none, and `low`, unless `high` is more."""
        low, high = (_whole(*end, -(2**31), 2**31 - 1) for end in (("low", low), ("high", high)))
        return low if high <= low else low + (self._step() & _LOW) % (high - low + 1)

    def save(self) -> int:
        """The whole state."""
        return self._state

    def restore(self, saved: int) -> None:
        """Go on from a state that `save` gave, here or in another process."""
        self._state = _whole("saved", saved, 1, 2**64 - 1)

    def _step(self) -> int:
        self._state = (self._state & _LOW) * MULTIPLIER + (self._state >> 32)
        return self._state


def _whole(name: str, value: int, least: int, most: int) -> int:
    hint = f"give a whole number from {least} to {most}"
    try:
        whole = operator.index(value)
    except TypeError:
        raise NpckitError(f"{value!r} is not a whole number", place=name, hint=hint) from None
    if not least <= whole <= most:
        raise NpckitError("this number is out of range", place=name, hint=hint)
    return whole
