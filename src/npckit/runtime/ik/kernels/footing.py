"""From the soles to rays, and from their hits to a plane under each foot. Characters are in lanes.

A foot remembers twelve floats: the x and z where it last found ground, the height there, and
whether it did; the two slopes, the rise of the ground ahead, and how far the foot lags above that
height; the lag of both slopes, and its own x and z. A body remembers its height and pitch.
"""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel
from npckit.core.kernels.lanes import (
    WIDTH,
    Lanes,
    if_less,
    load,
    load_halves,
    splat,
    sqrt,
    store,
    store_halves,
    transposed,
)
from npckit.runtime.ik.records import BODY_MEMORY, FOOT_MEMORY, FOOTING, ORDERS

Four = tuple[Lanes, Lanes, Lanes, Lanes]

MATRIX, RAY, HIT = 12 * WIDTH, 4 * WIDTH, 3 * WIDTH
# A ray starts higher and ends lower by this much of its distance from the character's place.
_SPREAD = 0.7
# Seconds of the foot's own travel, and of the body's, by which a foot looks ahead for a step.
_FOOT_LEAD, _BODY_LEAD = 0.05, 0.1
# A foot may be this many times its lift above its ground, so it is down when the clip's foot is.
_HOVER = 5.0
# In heights of the hips: a lift that is none; the speed, a second, below which a character
# stands; and that at which a foot gets out of a step's way, or down onto it.
_DOWN, _STANDS, _HURRY = 0.005, 0.2, 8.0
_HUGE = 1e30


@inline
def _least(a: Lanes, b: Lanes) -> Lanes:
    return if_less(a, b, a, b)


@inline
def _most(a: Lanes, b: Lanes) -> Lanes:
    """`b` where `a` is NaN."""
    return if_less(b, a, a, b)


@inline
def _pick(flag: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    return if_less(splat(0), flag, yes, no)


@inline
def _length(x: Lanes, z: Lanes) -> Lanes:
    return sqrt(x * x + z * z)


@inline
def _enlist(who: Array, block: int, ids: Array) -> None:
    for lane in range(WIDTH):
        ids[lane] = who[min(block * WIDTH + lane, len(who) - 1)]


@inline
def _recall(rows: Array, ids: Array, width: int, at: int) -> Four:
    return transposed(  # type: ignore[no-any-return]
        load_halves(rows, ids[0] * width + at, ids[4] * width + at),
        load_halves(rows, ids[1] * width + at, ids[5] * width + at),
        load_halves(rows, ids[2] * width + at, ids[6] * width + at),
        load_halves(rows, ids[3] * width + at, ids[7] * width + at),
    )


@inline
def _remember(rows: Array, ids: Array, width: int, at: int, values: Four) -> None:
    pairs = transposed(values[0], values[1], values[2], values[3])
    for lane in range(4):
        store_halves(rows, ids[lane] * width + at, ids[lane + 4] * width + at, pairs[lane])


@inline
def _row(joints: Array, at: int, points: Array, link: int) -> Lanes:
    return (
        load(joints, at) * splat(points[4 * link])
        + load(joints, at + WIDTH) * splat(points[4 * link + 1])
        + load(joints, at + 2 * WIDTH) * splat(points[4 * link + 2])
        + load(joints, at + 3 * WIDTH) * splat(points[4 * link + 3])
    )


@inline
def _aim(rays: Array, at: int, x: Lanes, z: Lanes, place: Four, casts: Lanes) -> None:
    half = place[3] + splat(_SPREAD) * _length(x - place[0], z - place[2])
    store(rays, at, x)
    store(rays, at + WIDTH, place[1] + half)
    store(rays, at + 2 * WIDTH, z)
    store(rays, at + 3 * WIDTH, (half + half) * casts)


@kernel
def probe(
    who: Array,
    joints: Array,
    rig: tuple[Array, Array, Array],
    tunings: Array,
    orders: Array,
    memory: Array,
    work: tuple[Array, Array, Array, Array],
) -> None:
    """Skin the soles, and aim a ray at each of their points.

    `rig` is (legs, links, points), and `work` is flat (rays, heights of the points, hits, footing).
    The footing is left with each foot's middle, the place from which it casts, and its height.
    """
    (legs, links, points), (rays, heights, _, footing), tuning = rig, work, tunings[0]
    blocks, ids, zero = -(-len(who) // WIDTH), np.zeros(WIDTH, np.int64), splat(0)
    count, width = legs[-1].first_ray + legs[-1].probes + 1, BODY_MEMORY + FOOT_MEMORY * len(legs)
    for block in range(blocks):
        _enlist(who, block, ids)
        base = block * (len(joints) // blocks)
        scale, floor = load(joints, base + 5 * WIDTH), load(joints, base + 7 * WIDTH)
        half = splat(tuning.ray_length * tuning.size) * scale
        place = load(joints, base + 3 * WIDTH), floor, load(joints, base + 11 * WIDTH), half
        _, elapsed, casts, _ = _recall(orders, ids, ORDERS, 0)
        dx, _, dz, fresh = _recall(orders, ids, ORDERS, 4)
        rate = _pick(fresh, zero, _pick(elapsed, splat(1) / elapsed, zero))
        for index in range(len(legs)):
            leg = legs[index]
            first = ray = block * count + leg.first_ray
            x = y = z = cx = cz = zero
            low = splat(_HUGE)
            for link in range(leg.first_link, leg.last_link):
                at = base + (links[link, 0] + 1) * MATRIX
                x += _row(joints, at, points, link)
                y += _row(joints, at + 4 * WIDTH, points, link)
                z += _row(joints, at + 8 * WIDTH, points, link)
                if links[link, 1]:
                    store(rays, ray * RAY, x)
                    store(heights, ray * WIDTH, y - floor)
                    store(rays, ray * RAY + 2 * WIDTH, z)
                    cx, cz, low = cx + (x - place[0]), cz + (z - place[2]), _least(low, y - floor)
                    x, y, z, ray = zero, zero, zero, ray + 1
            cx, cz = place[0] + cx / splat(leg.probes), place[2] + cz / splat(leg.probes)

            own = BODY_MEMORY + FOOT_MEMORY * index
            ax, az, _, _ = _recall(memory, ids, width, own)
            _, _, was_x, was_z = _recall(memory, ids, width, own + 8)
            # Within the dead zone rays stay where they were, so that an edge cannot flicker.
            zone, strayed = (
                splat(tuning.dead_zone) * scale * (splat(1) - fresh),
                _length(ax - cx, az - cz),
            )
            ax, az = if_less(strayed, zone, ax, cx), if_less(strayed, zone, az, cz)
            lead_x = ((cx - was_x) * splat(_FOOT_LEAD) + dx * splat(_BODY_LEAD)) * rate
            lead_z = ((cz - was_z) * splat(_FOOT_LEAD) + dz * splat(_BODY_LEAD)) * rate
            furthest, tip_x, tip_z = splat(-_HUGE), cx, cz
            for ray in range(first, first + leg.probes):
                x, z = load(rays, ray * RAY) - cx, load(rays, ray * RAY + 2 * WIDTH) - cz
                _aim(rays, ray * RAY, ax + x, az + z, place, casts)
                along = x * lead_x + z * lead_z
                tip_x, tip_z = (
                    if_less(furthest, along, x, tip_x),
                    if_less(furthest, along, z, tip_z),
                )
                furthest = _most(along, furthest)
            at = (first + leg.probes) * RAY
            _aim(rays, at, ax + tip_x + lead_x, az + tip_z + lead_z, place, casts)
            at = (block * (len(legs) + 1) + index) * FOOTING * WIDTH
            for row, value in enumerate((cx, cz, zero, ax, az, low)):
                store(footing, at + row * WIDTH, value)


@inline
def _fit(
    rays: Array, heights: Array, hits: Array, first: int, count: int, at: Four, steepest: float
) -> Four:
    """The plane on which a sole rests, and the rise ahead. `at` is (x, its lowest, z, _)."""
    zero, one = splat(0), splat(1)
    sx = sz = votes = zero
    for ray in range(first, first + count):
        x, z = load(hits, ray * HIT + WIDTH), load(hits, ray * HIT + 2 * WIDTH)
        vote = if_less(x * x + z * z, splat(steepest * steepest), one, zero)
        vote = if_less(load(hits, ray * HIT), splat(_HUGE), vote, zero)
        sx, sz, votes = sx + _pick(vote, x, zero), sz + _pick(vote, z, zero), votes + vote
    sx, sz = sx / _most(votes, one), sz / _most(votes, one)
    height, ahead = splat(-_HUGE), zero
    for ray in range(first, first + count + 1):
        x, z = load(rays, ray * RAY) - at[0], load(rays, ray * RAY + 2 * WIDTH) - at[2]
        ahead = load(hits, ray * HIT) - (sx * x + sz * z)
        if ray < first + count:
            # A point that the clip holds above the rest of the sole has that much room.
            height = _most(ahead - (load(heights, ray * WIDTH) - at[1]), height)
    return height, sx, sz, _most(ahead - height, zero)


@kernel
def settle(
    who: Array,
    joints: Array,
    legs: Array,
    tunings: Array,
    orders: Array,
    memory: Array,
    work: tuple[Array, Array, Array, Array],
) -> None:
    """Finish the footing that `probe` began, from the hits. It comes out smoothed and weighted."""
    (rays, heights, hits, footing), tuning = work, tunings[0]
    blocks, ids, zero, one = -(-len(who) // WIDTH), np.zeros(WIDTH, np.int64), splat(0), splat(1)
    count, width = legs[-1].first_ray + legs[-1].probes + 1, BODY_MEMORY + FOOT_MEMORY * len(legs)
    for block in range(blocks):
        _enlist(who, block, ids)
        base = block * (len(joints) // blocks)
        scale, floor = load(joints, base + 5 * WIDTH), load(joints, base + 7 * WIDTH)
        size, zone = splat(tuning.size) * scale, splat(tuning.dead_zone) * scale
        weight, elapsed, casts, keep = _recall(orders, ids, ORDERS, 0)
        dx, dy, dz, fresh = _recall(orders, ids, ORDERS, 4)
        keep = _pick(fresh, zero, keep)
        mean = pitch = supported = zero
        for index in range(len(legs)):
            leg, own = legs[index], BODY_MEMORY + FOOT_MEMORY * index
            out = (block * (len(legs) + 1) + index) * FOOTING * WIDTH
            cx, cz = load(footing, out), load(footing, out + WIDTH)
            nx, nz = load(footing, out + 3 * WIDTH), load(footing, out + 4 * WIDTH)
            low = load(footing, out + 5 * WIDTH)
            ax, az, height, met = _recall(memory, ids, width, own)
            sx, sz, rise, lag = _recall(memory, ids, width, own + 4)
            lag_x, lag_z, was_x, was_z = _recall(memory, ids, width, own + 8)
            # With no ground the foot plays its clip, and goes up and down with its character.
            height = _pick(met, height, floor)
            before = height + sx * (cx - ax) + sz * (cz - az)

            first, at = block * count + leg.first_ray, (nx, low, nz, zero)
            found, fx, fz, ahead = _fit(rays, heights, hits, first, leg.probes, at, tuning.steepest)
            meets = if_less(splat(-_HUGE), found, one, zero)
            found, ahead = _pick(meets, found, floor), _pick(meets, ahead, zero)
            change = _length(found - height, _length(fx - sx, fz - sz) * size * splat(0.1))
            moved = _length(nx - ax, nz - az) + fresh + (meets - met) * (meets - met)
            takes = casts * _pick(moved, one, if_less(change, zone, zero, one))
            lag_x, lag_z = lag_x + takes * (sx - fx), lag_z + takes * (sz - fz)
            ax, az, height = _pick(takes, nx, ax), _pick(takes, nz, az), _pick(takes, found, height)
            sx, sz, met = _pick(takes, fx, sx), _pick(takes, fz, sz), _pick(takes, meets, met)
            rise = _pick(casts, ahead, rise)
            ground = height + sx * (cx - ax) + sz * (cz - az)

            # What is new about the ground becomes a lag, which dies away.
            lift = _most(low - splat(_DOWN) * size, zero)
            hover = splat(_HOVER) * lift
            goal = _least(rise, hover)
            lag = goal + (lag + (before - ground) - goal) * keep
            lag_x, lag_z = lag_x * keep, lag_z * keep
            if tuning.ray_rate == 0:
                # A stepping foot cannot wait: it must clear an edge, and be down when it lands.
                travel = _most(_length(dx, dz), _length(cx - was_x, cz - was_z))
                hurry = if_less(splat(_STANDS) * size * elapsed, travel, met, zero)
                hurry *= splat(_HURRY) * size * elapsed
                wanted = _most(_least(lag, hover), zero - lift)
                lag = _most(_least(wanted, lag + hurry), lag - hurry)
            _remember(memory, ids, width, own, (ax, az, height, met))
            _remember(memory, ids, width, own + 4, (sx, sz, rise, lag))
            _remember(memory, ids, width, own + 8, (lag_x, lag_z, cx, cz))

            offset = ((ground - floor) + lag) * weight
            store(footing, out + 2 * WIDTH, offset)
            store(footing, out + 3 * WIDTH, (sx + lag_x) * weight)
            store(footing, out + 4 * WIDTH, (sz + lag_z) * weight)
            mean += offset / splat(len(legs))
            pitch += offset * splat(leg.lever) / scale
            supported += met

        # The body eases in the world, so that it does not jump with a place that climbs stairs.
        level, leaning, _, _ = _recall(memory, ids, width, 0)
        behind = (_pick(supported, level, level + dy) - floor - mean) * keep
        pitch += (leaning - pitch) * keep
        _remember(memory, ids, width, 0, (floor + (mean + behind), pitch, zero, zero))
        out = (block * (len(legs) + 1) + len(legs)) * FOOTING * WIDTH
        store(footing, out, mean + behind * weight)
        store(footing, out + WIDTH, _pick(weight, pitch, zero))
