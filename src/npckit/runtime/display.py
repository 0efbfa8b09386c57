"""How each character is shown. The runtime only keeps this; a renderer honours it."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array
from npckit.core.errors import located
from npckit.core.tint import parse_color
from npckit.runtime.arguments import broadcast, fractions
from npckit.runtime.state import CrowdState

# "#rrggbb" or linear RGB, one for all or one for each; False takes the colour away.
Color: TypeAlias = ArrayLike | Literal[False]


class Display(NamedTuple):
    """Read-only arrays with a row for each slot.

    Attributes:
        visible: bool [character].
        alpha, highlight: float32 [character], 0 to 1.
        outline, tint: float32 [character, 4]: linear RGB, then 1 if there is one and 0 if not.
    """

    visible: Array
    alpha: Array
    highlight: Array
    outline: Array
    tint: Array


class Displays:
    """Owns the columns that `Display` names."""

    def __init__(self, state: CrowdState) -> None:
        self._state = state
        state.add("visible", np.bool_, default=True)
        state.add("alpha", np.float32, default=1)
        state.add("highlight", np.float32)
        state.add("outline", np.float32, (4,))
        state.add("tint", np.float32, (4,))

    def view(self) -> Display:
        """Return the columns as a user sees them."""
        return Display(*map(self._state.view, Display._fields))

    def set(self, who: Array, **given: Color | None) -> None:
        """Set the columns that are `given`; or, if any value is refused, none."""
        checked = {
            name: _colors(name, value, len(who))
            if name in ("outline", "tint")
            else fractions(name, value, len(who))
            for name, value in given.items()
            if value is not None
        }
        for name, values in checked.items():
            self._state[name][who] = values


def _colors(name: str, value: Color, count: int) -> Array:
    if value is False:
        return np.zeros((count, 4))
    with located(None, name):
        if isinstance(value, str):
            value = parse_color(value)
        elif isinstance(value, list | tuple | np.ndarray) and _is_text(value):
            texts, which = np.unique(value, return_inverse=True)
            value = np.array([parse_color(text) for text in texts.tolist()])[which]
    return np.column_stack(
        [broadcast(name, value, count, width=3, least=0, most=1), np.ones(count)]
    )


def _is_text(values: list[object] | tuple[object, ...] | Array) -> bool:
    if isinstance(values, np.ndarray):
        return values.dtype.kind == "U" and values.size > 0
    return len(values) > 0 and all(isinstance(value, str) for value in values)
