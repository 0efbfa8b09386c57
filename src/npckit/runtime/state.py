"""The state of a crowd as a structure of arrays: named columns, with one row for each slot."""

import math
import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError

# None for everyone alive, or else one index, several, or a bool mask over the slots.
Who: TypeAlias = ArrayLike | None

_CACHE_LINE = 64
# Minutes a step. Past this, a count is a mistake on any machine.
_MOST = 10_000_000


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Allocate zeros on a cache line, so that no vector that a kernel loads straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    spare = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -spare.ctypes.data % _CACHE_LINE
    return spare[start : start + size].view(dtype).reshape(shape)


def _memory() -> float:
    """Return the machine's bytes. Windows does not say here, but refuses what it cannot give."""
    try:
        return max(os.sysconf("SC_PHYS_PAGES"), 0) * os.sysconf("SC_PAGE_SIZE") or math.inf
    except (AttributeError, ValueError, OSError):
        return math.inf


class CrowdState:
    """Columns that grow together, reset when a slot is freed, and are saved and restored as one.

    A character keeps its slot for life. A column is replaced when the crowd outgrows it, so look
    it up by name each time. Columns may be longer than `size`, the number of slots used so far.
    """

    def __init__(self) -> None:
        self.size = 0
        self.living: Array = np.zeros(0, np.int64)
        self._columns: dict[str, Array] = {}
        self._defaults: dict[str, Any] = {}
        self._scratch: set[str] = set()
        self._capacity = 0
        self.add("alive", np.bool_)

    def add(
        self,
        name: str,
        dtype: DTypeLike,
        shape: tuple[int, ...] = (),
        *,
        default: ArrayLike = 0,
        saved: bool = True,
    ) -> None:
        """Add a column [slot, *shape]. One that each step works out afresh need not be `saved`."""
        if name in self._columns:
            raise ValueError(f"there is a column {name!r} already")
        self._defaults[name] = default
        self._columns[name] = self._fresh(name, np.dtype(dtype), shape)
        if not saved:
            self._scratch.add(name)

    def reshape(self, name: str, shape: tuple[int, ...]) -> None:
        """Make a column [slot, *shape], at its default, unless it has that shape already."""
        if self[name].shape[1:] != shape:
            self._columns[name] = self._fresh(name, self[name].dtype, shape)

    def __getitem__(self, name: str) -> Array:
        return self._columns[name]

    def view(self, name: str) -> Array:
        """Return a column as a user sees it: read-only, with a row for each slot used so far."""
        view = self._columns[name][: self.size]
        view.flags.writeable = False
        return view

    def require_room(self, count: int) -> None:
        """Raise unless `count` more can live, before any memory is taken for them."""
        total = len(self.living) + count
        if total > self._capacity and (total > _MOST or total * self._slot_bytes() > _memory()):
            raise self._too_many(total)

    def allocate(self, count: int) -> Array:
        """Bring the `count` lowest free slots to life, with every column at its default."""
        self.require_room(count)
        free = np.flatnonzero(~self["alive"][: self.size])[:count]
        slots = np.concatenate([free, np.arange(self.size, self.size + count - len(free))])
        size = max(self.size, int(slots.max(initial=-1)) + 1)
        if size > self._capacity:
            self._reserve(max(size, self._capacity + self._capacity // 8))
        self.size = size
        self["alive"][slots] = True
        self._count()
        return slots

    def free(self, slots: Array) -> None:
        """Free `slots`, and reset them."""
        for name, column in self._columns.items():
            column[slots] = self._defaults[name]
        self._count()

    def select(self, who: Who, *, repeats: bool = False) -> Array:
        """Resolve `who` to slots, int64 [n]: alive, distinct unless `repeats`, safe for kernels."""
        if who is None:
            return self.living
        hint = "give the numbers that `spawn` returned, or a bool mask as long as `alive`"
        try:
            given = np.atleast_1d(np.asarray(who))
        except ValueError:
            raise NpckitError("this is not a list of characters", place="who", hint=hint) from None
        if given.dtype == np.bool_ and given.shape == (self.size,):
            return np.flatnonzero(given & self["alive"][: self.size])
        if given.shape == (0,):
            return np.zeros(0, np.int64)
        if given.dtype.kind not in "iu" or given.ndim != 1:
            cause = f"{given.dtype} of shape {given.shape} does not choose among {self.size} slots"
            raise NpckitError(cause, place="who", hint=hint)
        slots = given.astype(np.int64)
        if slots.min() < 0 or slots.max() >= self.size or not self["alive"][slots].all():
            wrong = given[~np.isin(slots, self.living)][0]
            removed = ": it was removed" if 0 <= wrong < self.size else ""
            raise NpckitError(f"there is no character {wrong}{removed}", place="who", hint=hint)
        if not repeats and not (slots[1:] > slots[:-1]).all():
            values, counts = np.unique(slots, return_counts=True)
            if counts.max() > 1:
                cause = f"character {values[counts.argmax()]} is given twice"
                raise NpckitError(cause, place="who", hint="give each once")
        return slots

    def saved(self) -> dict[str, Array]:
        """Return the columns that a snapshot holds."""
        names = (name for name in self._columns if name not in self._scratch)
        return {name: self._columns[name][: self.size] for name in names}

    def require_fit(self, columns: Mapping[str, Array]) -> None:
        """Raise unless `columns` are what `saved` gives for some number of slots."""
        ours, size = self.saved(), np.shape(columns.get("alive", ()))[:1]
        for name in sorted({*ours, *columns}):
            mine, theirs = ours.get(name), columns.get(name)
            if (
                mine is None
                or theirs is None
                or (theirs.dtype, theirs.shape) != (mine.dtype, (*size, *mine.shape[1:]))
            ):
                raise NpckitError(f'its "{name}" does not fit this crowd')

    def restore(self, columns: Mapping[str, Array]) -> None:
        """Take the values of `columns`, which fit."""
        self.free(np.arange(self.size))
        self.size = len(columns["alive"])
        if self.size > self._capacity:
            self._reserve(self.size)
        for name, values in columns.items():
            self._columns[name][: self.size] = values
        self._count()

    def _count(self) -> None:
        self.living = np.flatnonzero(self["alive"])

    def _reserve(self, capacity: int) -> None:
        before, self._capacity = self._capacity, capacity
        try:
            new = {
                name: self._fresh(name, c.dtype, c.shape[1:]) for name, c in self._columns.items()
            }
        except MemoryError:
            self._capacity = before
            raise self._too_many(capacity) from None
        for name, column in new.items():
            column[:before] = self._columns[name]
            self._columns[name] = column

    def _slot_bytes(self) -> int:
        return sum(each.itemsize * math.prod(each.shape[1:]) for each in self._columns.values())

    def _too_many(self, total: int) -> NpckitError:
        if total > _MOST:
            cause = f"{total:,} characters are too many: a crowd holds {_MOST:,} at most"
        else:
            gigabytes = total * self._slot_bytes() / 1e9
            cause = f"{total:,} characters are too many: there is no memory for {gigabytes:,.1f} GB"
        return NpckitError(cause, place="count", hint="ask for fewer")

    def _fresh(self, name: str, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Array:
        column = aligned((self._capacity, *shape), dtype)
        if any(np.asarray(self._defaults[name]).tobytes()):
            column[:] = self._defaults[name]
        return column
