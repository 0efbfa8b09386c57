"""From the soles to rays, and from their hits to a plane under each foot. Characters are in lanes.

A foot first casts a few coarse rays. Only where those find the ground uneven does every point of
its sole cast a ray. `rig` is a `LegTables`'; `footing` is flat [block, foot + 1, FOOTING, 8], and
`inputs` is what `smoothing.gather_inputs` wrote. `records.py` says what their rows are.
"""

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
    splat,
    sqrt,
    store,
)
from npckit.runtime.ik.records import (
    BODY_MEMORY,
    COARSE_RAYS,
    FEW_PROBES,
    FOOT_MEMORY,
    FOOTING,
    MOVE,
    ORDERS,
    OUTLINE,
)

Three = tuple[Lanes, Lanes, Lanes]

MATRIX, RAY, HIT = 12 * WIDTH, 4 * WIDTH, 3 * WIDTH
# A ray starts higher and ends lower by this much of its distance from the character's place.
_SPREAD = 0.7
# Seconds of the foot's own travel, and of the body's, by which a foot looks ahead for a step.
_FOOT_LEAD, _BODY_LEAD = 0.05, 0.1
# Ground is even while it sags or bulges by less than this many metres round a foot, twists by half
# of that, and slopes as it does at the middle to within this much. Stairs fail the last.
_EVEN, _AGREES = 0.007, 0.15
# Metres at scale 1 by which a corner is off the plane at a foot's middle, where there is a step.
_STEP = 0.025
# Metres at scale 1 by which a posed point may be away from its ray, and not cast again.
_DRAGGED = 0.004
_HUGE = 1e30


@inline
def _get(array: Array, at: int, row: int) -> Lanes:
    return load(array, at + row * WIDTH)


@inline
def _row(joints: Array, at: int, points: Array, link: int) -> Lanes:
    return (
        _get(joints, at, 0) * splat(points[4 * link])
        + _get(joints, at, 1) * splat(points[4 * link + 1])
    ) + (
        _get(joints, at, 2) * splat(points[4 * link + 2])
        + _get(joints, at, 3) * splat(points[4 * link + 3])
    )


@inline
def _skin(joints: Array, base: int, links: Array, points: Array, link: int) -> tuple[Three, int]:
    """Skin the point whose links start at `link`. Returns it, and the link after them."""
    x = y = z = splat(0)
    while True:
        at = base + (links[link, 0] + 1) * MATRIX
        x += _row(joints, at, points, link)
        y += _row(joints, at + 4 * WIDTH, points, link)
        z += _row(joints, at + 8 * WIDTH, points, link)
        link += 1
        if links[link - 1, 1]:
            return (x, y, z), link


@inline
def _aim(rays: Array, ray: int, x: Lanes, z: Lanes, top: Lanes, length: Lanes) -> None:
    store(rays, ray * RAY, x)
    store(rays, ray * RAY + WIDTH, top)
    store(rays, ray * RAY + 2 * WIDTH, z)
    store(rays, ray * RAY + 3 * WIDTH, length)


@kernel
def aim_coarse_rays(
    blocks: int,
    joints: Array,
    rig: tuple[Array, Array, Array],
    tunings: Array,
    inputs: Array,
    footing: Array,
    rays: Array,
) -> None:
    """Find each foot, and aim its coarse `rays`: flat [block, foot, COARSE_RAYS, 4, 8]."""
    (legs, links, points), tuning, zero, one = rig, tunings[0], splat(0), splat(1)
    width = (ORDERS + BODY_MEMORY + FOOT_MEMORY * len(legs)) * WIDTH
    for block in range(blocks):
        base, known = block * (len(joints) // blocks), block * width
        scale, floor = _get(joints, base, 5), _get(joints, base, 7)
        px, pz = _get(joints, base, 3), _get(joints, base, 11)
        cosine, sine = _get(joints, base, 0) / scale, _get(joints, base, 2) / scale
        elapsed, casts = _get(inputs, known, 1), _get(inputs, known, 2)
        dx, dz, fresh = _get(inputs, known, 4), _get(inputs, known, 6), _get(inputs, known, 7)
        rate = if_set(fresh, zero, if_set(elapsed, one / elapsed, zero))
        for index in range(len(legs)):
            leg, own = legs[index], known + (ORDERS + BODY_MEMORY + FOOT_MEMORY * index) * WIDTH
            # The rectangle round the outline, along the character's own axes.
            u0 = v0 = low = splat(_HUGE)
            u1 = v1 = splat(-_HUGE)
            link = leg.outline
            while link < leg.sole:
                (x, y, z), link = _skin(joints, base, links, points, link)
                u, v = (x - px) * cosine - (z - pz) * sine, (x - px) * sine + (z - pz) * cosine
                u0, u1, v0, v1 = lesser(u, u0), greater(u, u1), lesser(v, v0), greater(v, v1)
                low = lesser(y - floor, low)
            half, margin = splat(0.5), splat(leg.margin) * scale
            u, v = (u0 + u1) * half, (v0 + v1) * half
            wide, long = (u1 - u0) * half + margin, (v1 - v0) * half + margin
            cx, cz = px + (u * cosine + v * sine), pz + (v * cosine - u * sine)

            # Within the dead zone rays stay where they were, so that an edge cannot flicker.
            ax, az = _get(inputs, own, 0), _get(inputs, own, 1)
            zone = splat(tuning.dead_zone) * scale * (one - fresh)
            strayed = sqrt((ax - cx) * (ax - cx) + (az - cz) * (az - cz))
            ax, az = if_less(strayed, zone, ax, cx), if_less(strayed, zone, az, cz)
            out = (block * (len(legs) + 1) + index) * FOOTING * WIDTH
            for row, value in enumerate((cx, cz, zero, zero, zero, low, ax, az, zero, low)):
                store(footing, out + row * WIDTH, value)

            reach = splat(tuning.ray_length * tuning.size) * scale
            reach += splat(_SPREAD) * (sqrt(u * u + v * v) + long)
            top, length = floor + reach, (reach + reach) * casts
            first = (block * len(legs) + index) * COARSE_RAYS
            _aim(rays, first, ax, az, top, length)
            for corner in range(4):
                u, v = wide * splat(corner % 2 * 2 - 1), long * splat(corner // 2 * 2 - 1)
                x, z = ax + (u * cosine + v * sine), az + (v * cosine - u * sine)
                _aim(rays, first + 1 + corner, x, z, top, length)
            x = ((cx - _get(inputs, own, 10)) * splat(_FOOT_LEAD) + dx * splat(_BODY_LEAD)) * rate
            z = ((cz - _get(inputs, own, 11)) * splat(_FOOT_LEAD) + dz * splat(_BODY_LEAD)) * rate
            # From the foot's leading edge.
            u, v = x * cosine - z * sine, x * sine + z * cosine
            edge = wide * greater(u, zero - u) + long * greater(v, zero - v)
            further = one + edge / (u * u + v * v + splat(1e-12))
            _aim(rays, first + 5, ax + x * further, az + z * further, top, length)


@inline
def _plane(
    rays: Array, hits: Array, first: int, even: Lanes, steepest: float
) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """Fit a plane to a foot's coarse rays.

    Returns its height and two slopes, whether the hits lie in it, and whether there were any.
    """
    zero, one, at, ray = splat(0), splat(1), first * HIT, (first + 1) * RAY
    y, a, b = _get(hits, at, 0), _get(hits, at, 3), _get(hits, at, 6)
    c, d = _get(hits, at, 9), _get(hits, at, 12)
    ux, uz = _get(rays, ray, 4) - _get(rays, ray, 0), _get(rays, ray, 6) - _get(rays, ray, 2)
    vx, vz = _get(rays, ray, 8) - _get(rays, ray, 0), _get(rays, ray, 10) - _get(rays, ray, 2)
    u = ((b - a) + (d - c)) * splat(0.5) / (ux * ux + uz * uz)
    v = ((c - a) + (d - b)) * splat(0.5) / (vx * vx + vz * vz)
    sx, sz = u * ux + v * vx, u * uz + v * vz
    sag, twist = (((a - y) + (b - y)) + ((c - y) + (d - y))) * splat(0.25), (a - b) - (c - d)
    ex, ez = sx - _get(hits, at, 1), sz - _get(hits, at, 2)
    level = if_less(sx * sx + sz * sz, splat(steepest * steepest), one, zero)
    level = if_less(ex * ex + ez * ez, splat(_AGREES * _AGREES), level, zero)
    level = if_less(greater(twist * twist * splat(0.25), sag * sag), even * even, level, zero)
    highest = greater(y, greater(a, greater(b, greater(c, greater(d, splat(-_HUGE))))))
    # In a hollow the sole rests on its rim, which is about half way to the corners.
    return (
        y + greater(sag, zero) * splat(0.5),
        sx,
        sz,
        level,
        if_less(splat(-_HUGE), highest, one, zero),
    )


@inline
def _step(rays: Array, hits: Array, first: int, least: Lanes) -> Lanes:
    """Tell whether any corner of a foot misses the plane at its middle by `least`: 0 or 1."""
    at, ray, found = first * HIT, first * RAY, splat(0)
    for corner in range(1, 5):
        x = _get(rays, ray, 4 * corner) - _get(rays, ray, 0)
        z = _get(rays, ray, 4 * corner + 2) - _get(rays, ray, 2)
        off = _get(hits, at, 3 * corner) - _get(hits, at, 0)
        off -= _get(hits, at, 1) * x + _get(hits, at, 2) * z
        found = if_less(off * off, least * least, found, splat(1))
    return found


@inline
def _any(array: Array, at: int, rows: int) -> bool:
    found = False
    for lane in range(rows * WIDTH):
        found |= array[at + lane] != 0
    return found


@inline
def _probes(leg: np.record, footing: Array, out: int) -> int:
    return int(leg.probes if _any(footing, out + 11 * WIDTH, 1) else min(leg.probes, FEW_PROBES))


@kernel
def aim_sole_rays(
    blocks: int,
    joints: Array,
    rig: tuple[Array, Array, Array],
    tunings: Array,
    coarse: tuple[Array, Array],
    footing: Array,
    rays: Array,
    heights: Array,
    starts: Array,
) -> int:
    """Take the planes that `coarse` (rays, hits) found, and aim `rays` where it found none.

    Returns the number of groups of those. A block's foot has them from its entry in `starts`, or
    -1; `heights` has how far the clip holds each point above the sole's lowest.
    """
    (legs, links, points), (aimed, hits), tuning = rig, coarse, tunings[0]
    zero, one, count = splat(0), splat(1), 0
    for block in range(blocks):
        base = block * (len(joints) // blocks)
        even = splat(_EVEN) * _get(joints, base, 5)
        for index in range(len(legs)):
            leg, foot = legs[index], block * len(legs) + index
            out, first = (block * (len(legs) + 1) + index) * FOOTING * WIDTH, foot * COARSE_RAYS
            y, sx, sz, level, met = _plane(aimed, hits, first, even, tuning.steepest)
            top, length = _get(aimed, first * RAY, 1), _get(aimed, first * RAY, 3)
            uneven = if_set(length, met * (one - level), zero)
            for row, value in enumerate((y, sx, sz)):
                store(footing, out + (2 + row) * WIDTH, value)
            store(footing, out + 8 * WIDTH, uneven)
            starts[foot] = count if _any(footing, out + 8 * WIDTH, 1) else -1
            if starts[foot] < 0:
                continue
            step = uneven * _step(aimed, hits, first, splat(_STEP) * _get(joints, base, 5))
            store(footing, out + 11 * WIDTH, step)
            last = count + _probes(leg, footing, out)
            dx = _get(footing, out, 6) - _get(footing, out, 0)
            dz = _get(footing, out, 7) - _get(footing, out, 1)
            link, low = leg.sole, splat(_HUGE)
            for ray in range(count, last):
                (x, y, z), link = _skin(joints, base, links, points, link)
                casts = uneven if ray < count + FEW_PROBES else step
                _aim(rays, ray, x + dx, z + dz, top, length * casts)
                store(heights, ray * WIDTH, y)
                low = if_set(casts, lesser(y, low), low)
            for ray in range(count, last):
                store(heights, ray * WIDTH, load(heights, ray * WIDTH) - low)
            lift = if_set(uneven, low - _get(joints, base, 7), _get(footing, out, 9))
            store(footing, out + 9 * WIDTH, lift)
            count = last
    return count


@kernel
def fit_planes(
    legs: Array,
    tunings: Array,
    probes: tuple[Array, Array],
    heights: Array,
    starts: Array,
    footing: Array,
) -> None:
    """Rest each sole that `aim_sole_rays` probed on the highest of the `probes` (rays, hits)."""
    (rays, hits), zero, one = probes, splat(0), splat(1)
    steepest = splat(np.float32(tunings[0].steepest) ** 2)
    for foot, first in enumerate(starts):
        if first < 0:
            continue
        out = (foot + foot // len(legs)) * FOOTING * WIDTH
        last = first + _probes(legs[foot % len(legs)], footing, out)
        sx = sz = votes = zero
        for ray in range(first, last):
            x, z = _get(hits, ray * HIT, 1), _get(hits, ray * HIT, 2)
            vote = if_less(x * x + z * z, steepest, one, zero)
            vote = if_less(_get(hits, ray * HIT, 0), splat(_HUGE), vote, zero)
            sx, sz, votes = sx + if_set(vote, x, zero), sz + if_set(vote, z, zero), votes + vote
        sx, sz = sx / greater(votes, one), sz / greater(votes, one)
        ax, az, height = _get(footing, out, 6), _get(footing, out, 7), splat(-np.inf)
        for ray in range(first, last):
            x, z = _get(rays, ray * RAY, 0) - ax, _get(rays, ray * RAY, 2) - az
            room = load(heights, ray * WIDTH)
            height = greater(_get(hits, ray * HIT, 0) - (sx * x + sz * z) - room, height)
        uneven = _get(footing, out, 8)
        for row, value in enumerate((height, sx, sz)):
            at = out + (2 + row) * WIDTH
            store(footing, at, if_set(uneven, value, load(footing, at)))


@kernel
def aim_posed_rays(
    joints: Array,
    rig: tuple[Array, Array, Array],
    footing: Array,
    starts: Array,
    aimed: Array,
    moves: Array,
    rays: Array,
    heights: Array,
    firsts: Array,
) -> int:
    """Aim `rays` from the points of posed soles at a step that have left where they were `aimed`.

    If there are `moves`, only blocks that made one cast. Returns the number of groups; a foot has
    them from its entry in `firsts`, or -1. `heights` gets those of all its points, in the world.
    """
    (legs, links, points), zero, count, feet = rig, splat(0), 0, len(rig[0])
    for foot, first in enumerate(starts):
        block, leg, firsts[foot] = foot // feet, legs[foot % feet], -1
        out = (foot + block) * FOOTING * WIDTH
        if first < 0 or not _any(footing, out + 11 * WIDTH, 1):
            continue
        if len(moves) and not _any(moves, block * feet * MOVE * WIDTH, feet * MOVE):
            continue
        base, link = block * (len(joints) * feet // len(starts)), leg.sole
        weight, near = (
            _get(footing, out, 8) * _get(footing, out, 11),
            splat(_DRAGGED) * _get(joints, base, 5),
        )
        top, length = _get(aimed, first * RAY, 1), if_set(weight, _get(aimed, first * RAY, 3), zero)
        firsts[foot] = count
        for ray in range(first, first + leg.probes):
            (x, y, z), link = _skin(joints, base, links, points, link)
            dx, dz = x - _get(aimed, ray * RAY, 0), z - _get(aimed, ray * RAY, 2)
            _aim(rays, count, x, z, top, if_less(near * near, dx * dx + dz * dz, length, zero))
            store(heights, count * WIDTH, y)
            count += 1
    return count


@kernel
def skin_outlines(blocks: int, joints: Array, rig: tuple[Array, Array, Array], out: Array) -> None:
    """Write flat `out` [block, foot, OUTLINE, 3, 8]: the outlines, less each one's place."""
    legs, links, points = rig
    for block in range(blocks):
        base = block * (len(joints) // blocks)
        for index in range(len(legs)):
            link, at = legs[index].outline, (block * len(legs) + index) * OUTLINE * 3 * WIDTH
            while link < legs[index].sole:
                point, link = _skin(joints, base, links, points, link)
                for axis in range(3):
                    store(out, at + axis * WIDTH, point[axis] - _get(joints, base, 4 * axis + 3))
                at += 3 * WIDTH
