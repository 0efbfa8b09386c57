"""Foot locking: how far each foot is moved from its clip, so that a planted one does not slip.

A foot's hold is a shift along the ground and a twist about its middle. `records.py` has the rows.
"""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel
from npckit.core.kernels.lanes import WIDTH
from npckit.runtime.ik.records import HOLD, MOVE, OUTLINE, STANDS

Pair = tuple[float, float]

# In heights of the hips: the lifts up to which a swinging sole is held, and any other; and that
# from which a sole is free.
_TOUCHES, _GRIPS, _FREE = 0.008, 0.015, 0.05
# The half-life in seconds of a free foot's hold.
_RELEASE = 0.06
# Of the body's speed: a foot that gains on the body by more is swinging.
_SWINGS = 0.5
# In heights of the hips: a contact of less than about this radius is a point, and may pivot.
_POINT = 0.005
# Radians: the most that a foot is twisted, and the twist at which a standing foot steps back.
_MOST_TWIST, _TWISTED = np.radians(50), np.radians(20)
# A standing foot steps back from this far off, and this high, in heights of the hips; in seconds.
_ASTRAY, _STEP_HEIGHT, _STEP_SECONDS = 0.08, 0.07, 0.28
# Of the most that it can be held: where the foot of a moving body steps, before it is dragged.
_SPENT = 0.8
# A step is this many times as quick while another foot waits at the end of its hold.
_HASTE = 3.0
# The columns of a hold. The outline follows them.
_X, _Z, _TWIST, _STEP, _KNOWN = range(HOLD)


@inline
def _turned(x: float, z: float, angle: float) -> Pair:
    sine, cosine = np.sin(angle), np.cos(angle)
    return x * cosine + z * sine, z * cosine - x * sine


@inline
def _eased(t: float) -> float:
    return t * t * (3 - 2 * t)


@inline
def _middle(points: Array, count: int) -> Pair:
    x = z = 0.0
    for n in range(count):
        x, z = x + points[3 * n], z + points[3 * n + 2]
    return x / count, z / count


@inline
def _contact(before: Array, now: Array, count: int, size: float) -> tuple[float, Pair, Pair, float]:
    """Fit a rigid motion to the points that bore a foot through a step, the lowest counting most.

    Returns their lift in heights of the hips, their middle `before` and `now`, and their turn.
    """
    lift = np.inf
    for n in range(count):
        lift = min(lift, max(before[3 * n + 1], now[3 * n + 1]))
    total = ax = az = bx = bz = along = across = 0.0
    for n in range(count):
        share = 1 - (max(before[3 * n + 1], now[3 * n + 1]) - lift) / (_GRIPS * size)
        if share > 0:
            x0, z0, x1, z1 = before[3 * n], before[3 * n + 2], now[3 * n], now[3 * n + 2]
            share *= share
            total += share
            ax, az, bx, bz = ax + share * x0, az + share * z0, bx + share * x1, bz + share * z1
            along += share * x0 * x1 + share * z0 * z1
            across += share * z0 * x1 - share * x0 * z1
    ax, az, bx, bz = ax / total, az / total, bx / total, bz / total
    along, across = along / total - (ax * bx + az * bz), across / total - (az * bx - ax * bz)
    return lift / size, (ax, az), (bx, bz), np.arctan2(across, along + (_POINT * size) ** 2)


@inline
def _fade(hold: Array, keep: float) -> None:
    for column in (_X, _Z, _TWIST):
        hold[column] *= keep


@inline
def _strain(hold: Array, far: float, twisted: float) -> float:
    """Measure a hold as the greater of two fractions: of `far` metres, and of `twisted` radians."""
    return float(max(np.sqrt(hold[_X] ** 2 + hold[_Z] ** 2) / far, abs(hold[_TWIST]) / twisted))


@inline
def _follow(hold: Array, now: Array, count: int, order: Array, size: float, most: float) -> float:
    """Bring a foot's `hold` up to its outline `now`. Returns its need of a step, due at 1."""
    elapsed, dx, dz, before = order[1], order[4], order[6], hold[HOLD:]
    lift, (ax, az), (bx, bz), turn = _contact(before, now, count, size)
    travel = dx * dx + dz * dz
    stands = travel <= (STANDS * size * elapsed) ** 2
    swings = not stands and (bx - ax) * dx + (bz - az) * dz > _SWINGS * travel
    if lift >= (_TOUCHES if swings else _GRIPS):
        free = 1.0 if swings else min((lift - _GRIPS) / (_FREE - _GRIPS), 1.0)
        _fade(hold, 0.5 ** (elapsed * free / _RELEASE))
        return 0.0
    (mx, mz), (nx, nz) = _middle(before, count), _middle(now, count)
    twist = min(max(hold[_TWIST] - turn, -_MOST_TWIST), _MOST_TWIST)
    ax, az = _turned(ax - mx, az - mz, hold[_TWIST])
    bx, bz = _turned(bx - nx, bz - nz, twist)
    x, z = hold[_X] + (mx + ax) - (nx + bx + dx), hold[_Z] + (mz + az) - (nz + bz + dz)
    dragged = most / max(np.sqrt(x * x + z * z), most)
    hold[_X], hold[_Z], hold[_TWIST] = x * dragged, z * dragged, twist
    if stands:
        return _strain(hold, min(_ASTRAY * size, most / 2), _TWISTED)
    # A clip that shuffles never lifts its foot, which would be left behind for good.
    return _strain(hold, most / 2, np.inf) if swings else _strain(hold, most, _MOST_TWIST) / _SPENT


@inline
def _resettle(legs: Array, holds: Array, strays: Array) -> None:
    """Unless a foot is stepping, start the team of that which `strays` furthest, if beyond 1."""
    worst = 0
    for index in range(len(legs)):
        if holds[index, _STEP] > 0:
            return
        if strays[index] > strays[worst]:
            worst = index
    if strays[worst] > 1:
        for index in range(len(legs)):
            if legs[index].team == legs[worst].team and strays[index] > 0.5:
                holds[index, _STEP] = 1


@kernel
def hold_feet(
    who: Array,
    legs: Array,
    tunings: Array,
    orders: Array,
    scales: Array,
    outlines: Array,
    holds: Array,
    moves: Array,
) -> None:
    """Update `holds` [slot, foot, column] from `probing.skin_outlines`, and write `moves`."""
    tuning, feet = tunings[0], len(legs)
    now, strays = np.zeros(3 * OUTLINE, np.float32), np.zeros(feet)
    for row, c in enumerate(who):
        (block, lane), order = divmod(row, WIDTH), orders[c]
        weight, elapsed, fresh, size = order[0], order[1], order[7], tuning.size * scales[c]
        most, haste = tuning.foot_lock * size, 1.0
        for index in range(feet):
            if not holds[c, index, _STEP]:
                haste = max(haste, _HASTE * _strain(holds[c, index], most, _MOST_TWIST))
        # Spare lanes repeat the last character.
        lanes = range(lane, WIDTH if row == len(who) - 1 else lane + 1)
        for index in range(feet):
            hold, count, foot = holds[c, index], legs[index].points, block * feet + index
            for n in range(3 * count):
                now[n] = outlines[(foot * 3 * OUTLINE + n) * WIDTH + lane]
            strays[index] = 0
            if fresh or not hold[_KNOWN]:
                hold[_X] = hold[_Z] = hold[_TWIST] = hold[_STEP] = 0
            elif hold[_STEP] > 0:
                left = max(hold[_STEP] - elapsed * haste / _STEP_SECONDS, 0.0)
                _fade(hold, _eased(left) / _eased(hold[_STEP]))
                hold[_STEP] = left
            else:
                strays[index] = _follow(hold, now, count, order, size, most)
            hold[_KNOWN] = 1
            for n in range(3 * count):
                hold[HOLD + n] = now[n]

            sine, cosine = np.sin(hold[_TWIST] * weight), np.cos(hold[_TWIST] * weight) - 1
            mx, mz = _middle(now, count)
            x = hold[_X] * weight - (mx * cosine + mz * sine)
            z = hold[_Z] * weight - (mz * cosine - mx * sine)
            y = np.sin(np.pi * hold[_STEP]) * _STEP_HEIGHT * size * weight if hold[_STEP] else 0.0
            for n, value in enumerate((x, y, z, np.float64(sine), np.float64(cosine))):
                for each in lanes:
                    moves[(foot * MOVE + n) * WIDTH + each] = value
        _resettle(legs, holds[c], strays)
