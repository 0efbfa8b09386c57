"""Who is posed in a step, who casts rays, and with what weight."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel

# In heights of the hips: a move of more than this, and than this much a second, is a teleport.
_LEAP, _FASTEST = 0.5, 30.0
# Multiples of the golden ratio spread any run of characters evenly over a period.
_STAGGER = 0.6180339887498949


@inline
def _ticks(rate: float, character: int, since: float, now: float) -> bool:
    phase = character * _STAGGER
    return bool(rate == 0 or np.floor(now * rate + phase) != np.floor(since * rate + phase))


@kernel
def plan(
    living: Array,
    now: float,
    tunings: Array,
    focus: Array,
    placing: tuple[Array, Array],
    allowed: tuple[Array, Array],
    visits: Array,
    orders: Array,
    due: Array,
    chosen: Array,
) -> None:
    """Write `orders`, `due` and `chosen` for a step that ends at the time `now`.

    `placing` is (positions, scales). `allowed` is (whether each is within the budget, the weight of
    its state), where the weights may be empty.
    """
    tuning, (positions, scales), (granted, weights) = tunings[0], placing, allowed
    known, keep = np.float32(-1), np.float32(0)
    for c in living:
        visit, x, y, z = visits[c], positions[c, 0], positions[c, 1], positions[c, 2]
        new = visit.weight < 0
        far = (x - focus[0]) ** 2 + (y - focus[1]) ** 2 + (z - focus[2]) ** 2 > tuning.far**2
        if far and not new and not _ticks(tuning.far_rate, c, visit.time, now):
            due[c] = False
            continue
        elapsed = np.float32(0 if new else now - visit.time)
        if elapsed != known:
            known = elapsed
            keep = np.float32(0.5 ** (elapsed / tuning.smoothing) if tuning.smoothing else 0)
        weight = visit.given * np.float32(granted[c] and tuning.grounded)
        if len(weights):
            weight *= weights[c]
        if not new and tuning.fade > 0:
            most = elapsed / tuning.fade
            weight = min(max(weight, visit.weight - most), visit.weight + most)
        dx, dy, dz = x - visit.x, y - visit.y, z - visit.z
        leap = tuning.size * scales[c] * (_LEAP + _FASTEST * elapsed) if elapsed else 0.0
        fresh = visit.weight <= 0 or dx * dx + dy * dy + dz * dz > leap * leap
        casts = weight > 0 and (fresh or _ticks(tuning.ray_rate, c, visit.time, now))
        orders[c, 0], orders[c, 1], orders[c, 2], orders[c, 3] = weight, elapsed, casts, keep
        orders[c, 4], orders[c, 5], orders[c, 6], orders[c, 7] = dx, dy, dz, fresh
        visit.time, visit.x, visit.y, visit.z, visit.weight = now, x, y, z, weight
        if weight > 0 or visit.aims:
            chosen[c] = True
