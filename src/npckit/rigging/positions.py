"""Positions that a user states, in model space divided by the model's height."""

from collections.abc import Sequence

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError


def as_position(stated: Sequence[float], key: str | None = None) -> Array:
    """Convert `stated` to a position [3]. Raises about `key` unless it is three finite numbers."""
    try:
        place = np.array(stated, dtype=float)
    except (TypeError, ValueError):
        place = np.empty(0)
    if place.shape != (3,) or not np.isfinite(place).all():
        raise NpckitError(
            f"{stated!r} is not a place",
            place=key,
            hint="give x, y and z as shares of the height, such as [0.06, 0.28, 0.02]",
        )
    return place
