"""Rendezvous hashing: each entrant scores by its own key and the citizen's, and the highest wins.

No score depends on who else takes part, so a newcomer changes only the draws that it wins. All is
unsigned 64-bit arithmetic, the same on every platform. Saved towns depend on every constant here.
"""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import accumulate
from uuid import UUID

import numpy as np

from npckit.core.arrays import Array

# The multipliers of SplitMix64.
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_HALF = np.uint64(32)
# A score's low bits are its entrant's place in the draw, so that the greatest names the winner.
PLACE = (1 << 24) - 1
_LUCK = np.uint64((1 << 64) - 1 - PLACE)


def seed_of(uuid: UUID) -> int:
    """64 bits that depend on all of `uuid`, so that consecutive ones share nothing."""
    return _hash(uuid.bytes)


class Lottery:
    """Many draws, all made in one pass. Each is a list of its entrants' keys, and is not empty."""

    def __init__(self, draws: Sequence[Sequence[str]]) -> None:
        self._bounds = [0, *accumulate(map(len, draws))]
        self._starts = np.array(self._bounds[:-1], np.intp)
        texts = (key.encode("utf-8", "surrogatepass") for draw in draws for key in draw)
        self._keys = _unsigned(map(_hash, texts))
        self._places = _unsigned(place for draw in draws for place in range(len(draw)))

    def scores(self, seed: int) -> Array:
        """uint64 [entrant], of all draws."""
        scores: Array = self._keys ^ np.uint64(seed)
        scores *= _FIRST
        scores ^= scores >> _HALF
        scores *= _SECOND
        scores &= _LUCK
        scores |= self._places
        return scores

    def best(self, scores: Array) -> Sequence[int]:
        """Each draw's winning score. `score & PLACE` is the winner."""
        # A view makes Python integers only of those that are read, which most styles never are.
        best: Array = np.maximum.reduceat(scores, self._starts)
        return best.data

    def ranking(self, scores: Array, draw: int) -> list[int]:
        """The entrants of `draw`, the winner first."""
        own = scores[self._bounds[draw] : self._bounds[draw + 1]].tolist()
        return [score & PLACE for score in sorted(own, reverse=True)]


def _hash(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "little")


def _unsigned(values: Iterable[int]) -> Array:
    return np.fromiter(values, np.uint64)
