"""Words that a game attaches to characters, such as "armoured"."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.runtime.arguments import flag, require
from npckit.runtime.state import CrowdState

_MOST = 64


class Tags:
    """Each of `names` is a bit of a character's "tags"."""

    def __init__(self, state: CrowdState) -> None:
        self._state = state
        self.names: list[str] = []
        state.add("tags", np.uint64)

    def set(self, name: str, who: Array, on: bool) -> None:
        """Attach `name` to `who`, or take it off."""
        require("tag", name, str, "a word")
        if flag("on", on) and name not in self.names:
            if len(self.names) == _MOST:
                raise NpckitError(f"a crowd has {_MOST} tags at most", hint="use one of them again")
            self.names.append(name)
        column, bit = self._state["tags"], self._bit(name)
        column[who] = column[who] | bit if on else column[who] & ~bit

    def has(self, name: str, who: Array) -> Array:
        """Tell, bool [n], whether each of `who` has the tag `name`."""
        require("tag", name, str, "a word")
        tagged: Array = self._state["tags"][who] & self._bit(name) != 0
        return tagged

    def _bit(self, name: str) -> np.uint64:
        return np.uint64(1 << self.names.index(name) if name in self.names else 0)
