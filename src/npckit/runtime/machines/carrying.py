"""Restating running instances for another family of machines, by names."""

from collections.abc import Mapping, Sequence

import numpy as np

from npckit.core.arrays import Array
from npckit.runtime.machines import kernels
from npckit.runtime.machines.slots import first_waits
from npckit.runtime.machines.tables import Tables


def carried(
    slots: Mapping[str, Array], queue: Array, old: Tables, new: Tables, units: Array
) -> tuple[dict[str, Array], Array]:
    """Restate `slots` and `queue` [Q, (who, event, birth)]. `units` [slot] are those in `new`.

    Whoever's state is gone enters the initial one in the next step, before any event.
    """
    living = slots["state"] >= 0
    units = np.where(living, units, 0).astype(np.int32)
    state = _renumbering(old.states, new.states)[slots["state"]]
    lost = living & ((state < 0) | ~new.present[units, state])
    state[lost] = np.array(new.initial)[units[lost]]

    values = np.ascontiguousarray(new.defaults[units].T)
    for row, name in enumerate(new.parameters):
        if old.types.get(name) == new.types[name]:
            values[row] = slots["values"][old.parameters.index(name)]
    intervals = new.intervals[units]
    spread = first_waits(intervals, np.arange(len(state)))
    waits = np.where(intervals == old.intervals[slots["unit"]], slots["waits"], spread)
    flags = (np.where(lost, 0, slots["flags"]) | kernels.CHANGED).astype(np.uint8)

    who, starts = queue[:, 0], queue[:, 1] == kernels.START
    events = _renumbering(old.events, new.events)[queue[:, 1]]
    kept = np.column_stack([who, events, queue[:, 2]])[np.where(starts, ~lost[who], events >= 0)]
    anew = np.flatnonzero(lost)
    entries = np.column_stack([anew, np.full(len(anew), kernels.START), slots["births"][anew]])
    own = {"state": state, "unit": units, "values": values, "waits": waits, "flags": flags}
    return {**slots, **own}, np.concatenate([entries, kept]).astype(np.int32)


def _renumbering(old: Sequence[str], new: Sequence[str]) -> Array:
    """Give int32 [old + 1]: each one's index in `new`, or -1; and at the end -1, for -1."""
    indices = {name: index for index, name in enumerate(new)}
    return np.array([*(indices.get(name, -1) for name in old), -1], np.int32)
