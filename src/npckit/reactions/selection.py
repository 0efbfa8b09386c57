"""Choosing an animation's original index by the start of its name."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.errors import NpckitError, did_you_mean
from npckit.reactions.generator import Generator
from npckit.reactions.table import Table
from npckit.runtime.arguments import broadcast, flag, integer, require

NO_MATCH = -1


class Selector:
    """Chooses from one model's table. It has no state: all chance is in the generator given.

    Attributes:
        names: by original index.
    """

    def __init__(
        self,
        table: Table | Sequence[str],
        *,
        weights: ArrayLike = 1,
        variants: Mapping[Hashable, Mapping[int | str, int | str]] | None = None,
    ) -> None:
        """`table` may be just its names. `weights` is one for all, or one for each entry.

        `variants` says, for each weapon, which entries stand in for which, by index or by name.
        """
        names = table.names if isinstance(table, Table) else table
        require("table", names, list | tuple, "a table, or a list of names")
        for name in names:
            require("table", name, str, "a name")
        self.names = tuple(names)
        self._upper = tuple(map(_upper, names))
        try:
            self._weights = broadcast("weights", weights, len(names), least=0).astype(np.float32)
        except NpckitError as error:
            error.hint = f"give one weight for all, or {len(names)}; none below 0"
            raise
        require("variants", variants, Mapping | None, "a dictionary by weapon")
        self._variants = {weapon: self._swaps(swaps) for weapon, swaps in (variants or {}).items()}

    def has(self, prefix: str) -> bool:
        """Whether a name, as it is written, starts with `prefix` in upper case. Draws nothing."""
        require("prefix", prefix, str, "the start of a name")
        wanted = _upper(prefix)
        return any(name.startswith(wanted) for name in self.names)

    def choose(
        self,
        prefix: str,
        generator: Generator,
        *,
        match_case: bool = False,
        weapon: Hashable = None,
    ) -> int:
        """The index of an entry whose name starts with `prefix`, for one float of `generator`.

        With no such entry it is -1, and nothing is drawn. A roll that no running sum exceeds gives
        index 0 of the table, whatever its name. The variant for `weapon` is applied last.
        """
        require("prefix", prefix, str, "the start of a name")
        require("generator", generator, Generator, "a `reactions.Generator`")
        require("weapon", weapon, Hashable, "a key of `variants`")
        exact = flag("match_case", match_case)
        names, wanted = (self.names, prefix) if exact else (self._upper, _upper(prefix))
        candidates = [index for index, name in enumerate(names) if name.startswith(wanted)]
        if not candidates:
            return NO_MATCH
        roll, weights = generator.uniform(), self._weights[candidates]
        # `sum` would add in pairs, and round otherwise than a loop does.
        total = np.cumsum(weights, dtype=np.float32)[-1]
        sums = np.cumsum(weights / total if total else weights, dtype=np.float64).tolist()
        chosen = next((i for i, sum_ in zip(candidates, sums, strict=True) if sum_ > roll), 0)
        return self._variants.get(weapon, {}).get(chosen, chosen)

    def _swaps(self, stated: Mapping[int | str, int | str]) -> dict[int, int]:
        require("variants", stated, Mapping, 'a dictionary, such as {"HIT": "BOW_HIT"}')
        swaps: dict[int, int] = {}
        for old, new in stated.items():
            first, *others = self._indices(new)
            if others:
                hint = f"give one of their indices: {', '.join(map(str, (first, *others)))}"
                raise NpckitError(f'several are called "{new}"', place="variants", hint=hint)
            swaps.update(dict.fromkeys(self._indices(old), first))
        return swaps

    def _indices(self, entry: int | str) -> list[int]:
        if not isinstance(entry, str):
            if integer("variants", entry) >= len(self.names):
                hint = f"the table has {len(self.names)} entries, from index 0"
                raise NpckitError(f"there is no index {entry}", place="variants", hint=hint)
            return [int(entry)]
        for names, wanted in ((self.names, entry), (self._upper, _upper(entry))):
            if found := [index for index, name in enumerate(names) if name == wanted]:
                return found
        hint = did_you_mean(entry, self.names)
        raise NpckitError(f'there is no animation "{entry}"', place="variants", hint=hint)


def _upper(text: str) -> str:
    """Letter for letter, so that "ß" does not become a match for "SS"."""
    return "".join(big if len(big := letter.upper()) == 1 else letter for letter in text)
