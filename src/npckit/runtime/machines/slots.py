"""The arrays that hold a state machine's instances, and checking indices into them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.runtime.state import Who

GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread any run of slots evenly over an interval

# The arrays whose last axis is the slots, and what an empty slot has in each.
SLOTS: dict[str, tuple[Any, int]] = {
    "state": (np.int32, -1),
    "unit": (np.int32, 0),
    "births": (np.int32, 0),
    "finishes": (np.int32, 0),
    "flags": (np.uint8, 0),
    "waits": (np.float64, 0),
    "values": (np.float64, 0),
}


def first_waits(intervals: Array, slots: Array) -> Array:
    """Give the seconds [n] until each of `slots` is first polled."""
    waits: Array = intervals * (slots * GOLDEN % 1)
    return waits


def occupied(state: Array, who: Who) -> Array:
    """Resolve `who` to slots, or raise if `state` [slot] says that one is empty."""
    if who is None:
        return np.flatnonzero(state >= 0)
    slots = np.atleast_1d(who)
    if slots.dtype == bool and slots.ndim == 1 and not isinstance(who, bool):
        slots = np.flatnonzero(slots)
    if not slots.size:
        return np.zeros(0, np.intp)
    if slots.ndim != 1 or slots.dtype.kind not in "iu":
        raise NpckitError("`who` is not an index, a list of them or a mask", hint="give one")
    if slots.min() < 0 or slots.max() >= len(state) or state[slots].min() < 0:
        absent = np.setdiff1d(slots, np.flatnonzero(state >= 0))[0]
        raise NpckitError(f"there is no character {absent}", hint="was it removed?")
    return slots


def is_sound(saved: Mapping[str, Array], like: Mapping[str, Array], present: Array) -> bool:
    """Tell whether `saved` is `like` the interpreter's own, since kernels check no index."""
    if not all(
        isinstance(saved.get(name), np.ndarray)
        and (saved[name].dtype, saved[name].ndim) == (array.dtype, array.ndim)
        for name, array in like.items()
    ):
        return False
    state, unit, queue = saved["state"], saved["unit"], saved["queue"]
    return bool(
        np.array_equal(saved["fingerprint"], like["fingerprint"])
        and all(saved[name].shape == (*like[name].shape[:-1], len(state)) for name in SLOTS)
        and np.all((state >= -1) & (state < present.shape[1]))
        and np.all((unit >= 0) & (unit < len(present)))
        and np.all(present[unit, state] | (state < 0))
        and queue.shape[1] == 3
        and np.all((queue[:, 0] >= 0) & (queue[:, 0] < len(state)))
    )
