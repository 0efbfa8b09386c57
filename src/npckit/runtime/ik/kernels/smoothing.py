"""Smoothing the ground over time: dead zone, half-life and weights. Characters are in lanes."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel
from npckit.core.kernels.lanes import (
    WIDTH,
    Lanes,
    greater,
    if_less,
    if_set,
    lesser,
    load,
    load_halves,
    splat,
    sqrt,
    store,
    store_halves,
    transposed,
)
from npckit.runtime.ik.records import BODY_MEMORY, COARSE_RAYS, FOOT_MEMORY, FOOTING, ORDERS, STANDS

Four = tuple[Lanes, Lanes, Lanes, Lanes]

RAY, HIT = 4 * WIDTH, 3 * WIDTH
# A foot may be this many times its lift above its ground, so it is down when the clip's foot is.
_HOVER = 5.0
# In heights of the hips: a lift that is none, and the speed, a second, at which a foot gets out of
# a step's way, or down onto it.
_DOWN, _HURRY = 0.005, 8.0
# In the same: the most that a body crouches for a drop ahead, and about half a foot's length.
_CROUCH, _SOLE = 0.25, 0.1
_HUGE = 1e30


@inline
def _length(x: Lanes, z: Lanes) -> Lanes:
    return sqrt(x * x + z * z)


@inline
def _fill_lanes(who: Array, block: int, ids: Array) -> None:
    for lane in range(WIDTH):
        ids[lane] = who[min(block * WIDTH + lane, len(who) - 1)]


@inline
def _gather(rows: Array, ids: Array, width: int, out: Array, start: int) -> None:
    for at in range(0, width, 4):
        values = transposed(
            load_halves(rows, ids[0] * width + at, ids[4] * width + at),
            load_halves(rows, ids[1] * width + at, ids[5] * width + at),
            load_halves(rows, ids[2] * width + at, ids[6] * width + at),
            load_halves(rows, ids[3] * width + at, ids[7] * width + at),
        )
        for row in range(4):
            store(out, start + (at + row) * WIDTH, values[row])


@inline
def _four(array: Array, at: int, row: int) -> Four:
    at, w = at + row * WIDTH, WIDTH
    return load(array, at), load(array, at + w), load(array, at + 2 * w), load(array, at + 3 * w)


@inline
def _scatter(rows: Array, ids: Array, width: int, at: int, values: Four) -> None:
    pairs = transposed(values[0], values[1], values[2], values[3])
    for lane in range(4):
        store_halves(rows, ids[lane] * width + at, ids[lane + 4] * width + at, pairs[lane])


@kernel
def gather_inputs(who: Array, orders: Array, memory: Array, width: int, inputs: Array) -> None:
    """Gather `orders`, then `width` floats of `memory`, into flat `inputs` [block, row, 8]."""
    ids = np.zeros(WIDTH, np.int64)
    for block in range(-(-len(who) // WIDTH)):
        _fill_lanes(who, block, ids)
        at = block * (ORDERS + width) * WIDTH
        _gather(orders, ids, ORDERS, inputs, at)
        _gather(memory, ids, width, inputs, at + ORDERS * WIDTH)


@kernel
def smooth_planes(
    who: Array,
    joints: Array,
    legs: Array,
    tunings: Array,
    coarse: tuple[Array, Array],
    inputs: Array,
    memory: Array,
    footing: Array,
) -> None:
    """Turn the planes that `probing` left in `footing` into those on which the feet will stand."""
    (rays, hits), tuning = coarse, tunings[0]
    blocks, ids, zero, one = -(-len(who) // WIDTH), np.zeros(WIDTH, np.int64), splat(0), splat(1)
    width = BODY_MEMORY + FOOT_MEMORY * len(legs)
    for block in range(blocks):
        _fill_lanes(who, block, ids)
        base, known = block * (len(joints) // blocks), block * (ORDERS + width) * WIDTH
        scale, floor = load(joints, base + 5 * WIDTH), load(joints, base + 7 * WIDTH)
        size, zone = splat(tuning.size) * scale, splat(tuning.dead_zone) * scale
        weight, elapsed, casts, keep = _four(inputs, known, 0)
        dx, dy, dz, fresh = _four(inputs, known, 4)
        keep = if_set(fresh, zero, keep)
        mean = pitch = roll = supported = zero
        for index in range(len(legs)):
            leg, own = legs[index], BODY_MEMORY + FOOT_MEMORY * index
            out = (block * (len(legs) + 1) + index) * FOOTING * WIDTH
            (cx, cz, found, fx), (fz, _, nx, nz) = _four(footing, out, 0), _four(footing, out, 4)
            ax, az, height, mark = _four(inputs, known, ORDERS + own)
            sx, sz, rise, lag = _four(inputs, known, ORDERS + own + 4)
            lag_x, lag_z, was_x, was_z = _four(inputs, known, ORDERS + own + 8)
            # With no ground the foot plays its clip, and goes up and down with its character.
            met = if_less(splat(-_HUGE), mark, one, zero)
            height = if_set(met, height, floor)
            before = height + sx * (cx - ax) + sz * (cz - az)

            meets = if_less(splat(-_HUGE), found, casts, zero)
            found, fx, fz = (
                if_set(meets, found, floor),
                if_set(meets, fx, zero),
                if_set(meets, fz, zero),
            )
            # Only the ray at its middle tells a resting foot of a change: its pose may sway.
            first = (block * len(legs) + index) * COARSE_RAYS
            y, tx, tz, _ = _four(hits, first * HIT, 0)
            sounding = greater(y + _length(tx, tz) * size * splat(_SOLE), splat(-_HUGE))
            sounding = if_set(
                meets, if_less(splat(-_HUGE), sounding, sounding, found), splat(-_HUGE)
            )
            change = greater(sounding - mark, mark - sounding)
            travel = greater(_length(dx, dz), _length(cx - was_x, cz - was_z))
            steps = if_less(splat(STANDS) * size * elapsed, travel, one, zero)
            moved = _length(nx - ax, nz - az) + steps + fresh
            takes = casts * if_set(moved, one, if_less(change, zone, zero, one))
            mark = if_set(takes, sounding, mark)
            lag_x, lag_z = lag_x + takes * (sx - fx), lag_z + takes * (sz - fz)
            ax, az, height = (
                if_set(takes, nx, ax),
                if_set(takes, nz, az),
                if_set(takes, found, height),
            )
            sx, sz, met = if_set(takes, fx, sx), if_set(takes, fz, sz), if_set(takes, meets, met)
            ray = first + COARSE_RAYS - 1
            x, _, z, _ = _four(rays, ray * RAY, 0)
            ahead = load(hits, ray * HIT) - (found + fx * (x - nx) + fz * (z - nz))
            rise = if_set(
                casts, if_set(meets, if_less(ahead, splat(_HUGE), ahead, zero), zero), rise
            )
            ground = height + sx * (cx - ax) + sz * (cz - az)

            # What is new about the ground becomes a lag, which dies away.
            uneven, low = load(footing, out + 8 * WIDTH), load(footing, out + 9 * WIDTH)
            lift = greater(low - splat(_DOWN) * size, zero)
            hover = splat(_HOVER) * lift
            goal = lesser(greater(rise, zero), hover)
            lag = goal + (lag + (before - ground) - goal) * keep
            lag_x, lag_z = lag_x * keep, lag_z * keep
            if tuning.ray_rate == 0:
                # A stepping foot cannot wait: it must clear an edge, and be down when it lands.
                hurry = steps * met * splat(_HURRY) * size * elapsed
                wanted = greater(lesser(lag, hover), zero - lift)
                lag = greater(lesser(wanted, lag + hurry), lag - hurry)
            _scatter(memory, ids, width, own, (ax, az, height, mark))
            _scatter(memory, ids, width, own + 4, (sx, sz, rise, lag))
            _scatter(memory, ids, width, own + 8, (lag_x, lag_z, cx, cz))

            offset = ((ground - floor) + lag) * weight
            store(footing, out + 2 * WIDTH, offset)
            store(footing, out + 3 * WIDTH, (sx + lag_x) * weight)
            store(footing, out + 4 * WIDTH, (sz + lag_z) * weight)
            # With a ray rate there are hits in some steps only, which would make a foot twitch.
            store(footing, out + 8 * WIDTH, uneven * meets * weight * splat(tuning.ray_rate == 0))
            store(footing, out + 9 * WIDTH, low + (offset - (found - floor)))
            store(footing, out + 10 * WIDTH, ground - found)
            crouch = greater(lesser(rise, zero), splat(-_CROUCH) * size) * weight
            mean += (offset + crouch) / splat(len(legs))
            pitch += offset * splat(leg.pitch) / scale
            roll += offset * splat(leg.roll) / scale
            supported += met

        # The body eases in the world, so that it does not jump with a place that climbs stairs.
        level, pitched, rolled, _ = _four(inputs, known, ORDERS)
        behind = (if_set(supported, level, level + dy) - floor - mean) * keep
        pitch, roll = pitch + (pitched - pitch) * keep, roll + (rolled - roll) * keep
        out = (block * (len(legs) + 1) + len(legs)) * FOOTING * WIDTH
        store(footing, out, mean + behind * weight)
        store(footing, out + WIDTH, if_set(weight, pitch, zero))
        store(footing, out + 2 * WIDTH, if_set(weight, roll, zero))


@kernel
def store_bodies(who: Array, joints: Array, feet: int, footing: Array, memory: Array) -> None:
    """Keep the rise that the legs allowed, so that a body eases up from there."""
    blocks, ids, zero = -(-len(who) // WIDTH), np.zeros(WIDTH, np.int64), splat(0)
    for block in range(blocks):
        _fill_lanes(who, block, ids)
        floor = load(joints, block * (len(joints) // blocks) + 7 * WIDTH)
        rise, pitch, roll, _ = _four(footing, (block * (feet + 1) + feet) * FOOTING * WIDTH, 0)
        _scatter(
            memory, ids, BODY_MEMORY + FOOT_MEMORY * feet, 0, (floor + rise, pitch, roll, zero)
        )
