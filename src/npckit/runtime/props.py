"""Models that characters carry at their sockets."""

import json
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.names import unique
from npckit.runtime.archives import DAMAGE, json_array
from npckit.runtime.cast import Cast
from npckit.runtime.state import CrowdState

_MOST = 8  # for one character
_NONE = -1


class Attachment(NamedTuple):
    """The characters `who`, int64 [n], carry `prop` at `socket`. It was attached as `name`."""

    socket: str
    name: str
    prop: Character
    who: Array


class Props:
    """The column "props" holds indices into a list of (socket, name of a prop).

    Attributes:
        lender: gives the prop for a name that was not added here, as a world's registry does.
        issued: the names, by socket, of what newcomers of the first appearance carry.
        unseen: for a socket and its carriers [n], gives bool [n]: whose prop is not to be shown.
    """

    def __init__(self, state: CrowdState, cast: Cast) -> None:
        self._state, self._cast = state, cast
        self._own: dict[str, Character] = {}
        self._pairs: list[tuple[str, str]] = []
        self._carried: dict[int, Array] = {}
        # The `living` for which `_carried` holds, so that a step need not look at the column.
        self._known: Array | None = None
        self.lender: Callable[[str], Character] | None = None
        self.issued: dict[str, str] = {}
        self.unseen: Callable[[str, Array], Array] | None = None
        state.add("props", np.int32, (_MOST,), default=_NONE)

    def add(self, prop: Character) -> str:
        """Add `prop` if it is new, and return its name."""
        if not isinstance(prop, Character):
            cause = f"a prop is a character, and this is a {type(prop).__name__}"
            raise NpckitError(cause, hint="read the file with `npckit.load` first")
        for name, known in self._own.items():
            if known is prop:
                return name
        (name,) = unique([prop.name], taken=[*self._own, *(name for _, name in self._pairs)])
        self._own[name] = prop
        return name

    def attach(self, socket: str, prop: Character | str, who: Array) -> None:
        """Hang `prop` at `socket`, in place of what is there."""
        self._require_socket(socket, who)
        name = prop if isinstance(prop, str) else self.add(prop)
        self._find(name)
        rows = self._without(socket, who)
        free = rows == _NONE
        if not free.any(axis=1).all():
            cause = f"character {who[~free.any(axis=1)][0]} carries {_MOST} props already"
            raise NpckitError(cause, hint="detach one, or join some into one model")
        if (socket, name) not in self._pairs:
            self._pairs.append((socket, name))
        rows[np.arange(len(who)), free.argmax(axis=1)] = self._pairs.index((socket, name))
        self._state["props"][who], self._known = rows, None

    def detach(self, socket: str, who: Array) -> None:
        """Take away what hangs at `socket`, if anything does."""
        self._require_socket(socket, who)
        self._state["props"][who], self._known = self._without(socket, who), None

    def equip(self, newcomers: Array) -> None:
        """Attach what is `issued`."""
        for socket, name in self.issued.items():
            self.attach(socket, name, newcomers[self._state["appearance"][newcomers] == 0])

    def attachments(self) -> tuple[Attachment, ...]:
        """List each prop at each socket, with those on whom it shows."""
        found = []
        for index, carriers in self._carriers().items():
            at, name = self._pairs[index]
            who = carriers[~self.unseen(at, carriers)] if self.unseen else carriers.copy()
            found += [Attachment(at, name, self._find(name), who)] if len(who) else []
        return tuple(found)

    def borrowed(self) -> list[str]:
        """List the names of the lender's props that anyone carries."""
        names = (self._pairs[index][1] for index in self._carriers())
        return [name for name in names if name not in self._own]

    def save(self) -> dict[str, Array]:
        """Save the list that the column points into. Props are saved by name only."""
        carried = self._carriers()
        pairs = [[*pair, index in carried] for index, pair in enumerate(self._pairs)]
        return {"pairs": json_array(pairs)}

    def restore(self, saved: Mapping[str, Array]) -> None:
        """Take back what `save` gave, if all that was carried can be found."""
        try:
            rows = json.loads(saved["pairs"].tobytes())
            pairs = [(str(socket), str(name), bool(carried)) for socket, name, carried in rows]
        except DAMAGE:
            raise NpckitError("this state cannot be restored: its props are damaged") from None
        for _, name, carried in pairs:
            if carried:
                self._find(name)
        self._pairs, self._known = [(socket, name) for socket, name, _ in pairs], None

    def _find(self, name: str) -> Character:
        if name in self._own:
            return self._own[name]
        if self.lender:
            return self.lender(name)
        hint = f"give it to `add_prop` first; {did_you_mean(name, self._own)}"
        raise NpckitError(f'this crowd has no prop "{name}"', hint=hint)

    def _carriers(self) -> dict[int, Array]:
        if self._known is not self._state.living:
            self._known = living = self._state.living
            rows = self._state["props"][living if self._pairs else living[:0]]
            used = [index for index in np.unique(rows).tolist() if 0 <= index < len(self._pairs)]
            self._carried = {index: living[(rows == index).any(axis=1)] for index in used}
        return self._carried

    def _without(self, socket: str, who: Array) -> Array:
        there = [index for index, (at, _) in enumerate(self._pairs) if at == socket]
        rows = self._state["props"][who]
        return np.where(np.isin(rows, there), _NONE, rows)

    def _require_socket(self, socket: str, who: Array) -> None:
        for appearance in np.unique(self._state["appearance"][who]).tolist() or [0]:
            self._cast.socket(socket, appearance)
