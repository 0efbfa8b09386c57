"""Foot placement: pelvis adjustment and two-bone IK onto a footing. Characters are in SIMD lanes.

A turn is a rotation matrix less the identity. No turn is then exactly zero and changes no bit,
and a turn loses no precision far from the origin.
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
from npckit.core.two_bone import IN_LINE, STRAIGHT
from npckit.runtime.ik.records import FEW_PROBES, FOOTING, MOVE

Vector = tuple[Lanes, Lanes, Lanes]
Turn = tuple[Vector, Vector, Vector]

MATRIX = 12 * WIDTH
# The fraction of what a leg could still stretch that it uses before the body comes down. A knee
# snaps as it straightens. It uses the second fraction where another leg can fold no further.
_STRETCH, _STRAIN = 0.5, 0.95
# Of the way from hip to foot: how far along it a raised foot stays, so that the leg cannot flip.
_TUCK = 0.1
# A foot that is lower than the rest by more than this fraction of its leg draws the body over it,
# this fast. A short leg could not otherwise get down to a step while the other stays on the next.
_DEEP, _SWAY = 0.15, 2.5
# Of a leg's length: how far aside from its hip that may leave the other foot.
_ASTRIDE = 0.8
# Of the height of the hips: that of the point about which a long body pitches.
_PIVOT = 0.35
# Of a hip's height over its foot: the most that a body comes down for a moved foot. A runner would
# dive after one that is held far behind; beyond this, the leg lifts it off the ground instead.
_SINKS = 0.08
# Metres by which a skinned sole may miss its plane before the leg is solved again.
_SLACK = 0.002
_TINY = 1e-30


@inline
def _add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def _sub(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def _times(a: Vector, k: Lanes) -> Vector:
    return a[0] * k, a[1] * k, a[2] * k


@inline
def _dot(a: Vector, b: Vector) -> Lanes:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def _any(values: Lanes, spare: Array) -> bool:
    store(spare, 0, values)
    found = False
    for lane in range(WIDTH):
        found |= spare[lane] != 0
    return found


@inline
def _unit(a: Vector) -> Vector:
    return _times(a, splat(1) / sqrt(_dot(a, a) + splat(_TINY)))


@inline
def _either(a: Vector, b: Vector, least: float) -> Vector:
    """Normalize `a` where that is longer than `least`, and `b` elsewhere."""
    m, n = splat(least * least), _dot(a, a)
    return _unit((if_less(m, n, a[0], b[0]), if_less(m, n, a[1], b[1]), if_less(m, n, a[2], b[2])))


@inline
def _get(array: Array, at: int, step: int) -> Vector:
    return load(array, at), load(array, at + step), load(array, at + 2 * step)


@inline
def _put(array: Array, at: int, step: int, v: Vector) -> None:
    store(array, at, v[0])
    store(array, at + step, v[1])
    store(array, at + 2 * step, v[2])


@inline
def _column(joints: Array, at: int, column: int) -> Vector:
    return _get(joints, at + column * WIDTH, 4 * WIDTH)


@inline
def _transform(joints: Array, at: int, points: Array, index: int) -> Vector:
    """Transform the four numbers at `index` of flat `points` by the matrix at `at`."""
    total = _times(_column(joints, at, 0), splat(points[4 * index]))
    for column in range(1, 4):
        total = _add(total, _times(_column(joints, at, column), splat(points[4 * index + column])))
    return total


@inline
def _apply(turn: Turn, v: Vector) -> Vector:
    return _dot(turn[0], v), _dot(turn[1], v), _dot(turn[2], v)


@inline
def _move(joints: Array, at: int, turn: Turn, pivot: Vector, shift: Vector) -> None:
    for column in range(3):
        axis = _column(joints, at, column)
        _put(joints, at + column * WIDTH, 4 * WIDTH, _add(axis, _apply(turn, axis)))
    place = _column(joints, at, 3)
    change = _add(_apply(turn, _sub(place, pivot)), shift)
    _put(joints, at + 3 * WIDTH, 4 * WIDTH, _add(place, change))


@inline
def _shift(joints: Array, at: int, shift: Vector) -> None:
    _put(joints, at + 3 * WIDTH, 4 * WIDTH, _add(_column(joints, at, 3), shift))


@inline
def _tilt(sx: Lanes, sz: Lanes) -> Turn:
    """Find the least turn that lays level ground on ground with these slopes."""
    zero, one = splat(0), splat(1)
    y = one / sqrt(one + sx * sx + sz * sz)
    x, z, k = zero - sx * y, zero - sz * y, splat(-1) / (one + y)
    return (k * x * x, x, k * x * z), (zero - x, y - one, zero - z), (k * x * z, z, k * z * z)


@inline
def _turn(bone: Vector, hinge: Vector, new_bone: Vector, new_hinge: Vector, on: Lanes) -> Turn:
    """Lay the unit `bone` along `new_bone`, twisted so that the hinges agree."""
    b = _unit(_cross(bone, hinge))
    c, new_b = _cross(b, bone), _cross(new_bone, new_hinge)
    da, db = _times(_sub(new_bone, bone), on), _times(_sub(new_b, b), on)
    dc = _times(_sub(new_hinge, c), on)
    return (
        _add(_add(_times(bone, da[0]), _times(b, db[0])), _times(c, dc[0])),
        _add(_add(_times(bone, da[1]), _times(b, db[1])), _times(c, dc[1])),
        _add(_add(_times(bone, da[2]), _times(b, db[2])), _times(c, dc[2])),
    )


@inline
def _solve_two_bone(
    upper: Vector, lower: Vector, change: Vector, pole_vector: Vector
) -> tuple[Turn, Turn]:
    """Solve two-bone IK, as `core.two_bone.solve` does, to move a limb's end by `change`.

    The limb keeps its own plane. `pole_vector` decides it only where the limb is straight.
    """
    zero, one, tiny = splat(0), splat(1), splat(_TINY)
    a, b = sqrt(_dot(upper, upper)) + tiny, sqrt(_dot(lower, lower)) + tiny
    whole = _add(upper, lower)
    target, upper, lower = _add(whole, change), _times(upper, one / a), _times(lower, one / b)
    span = _either(whole, upper, 0.0)
    aim = _either(target, span, 0.0)
    if_straight = _either(
        _cross(_unit(pole_vector), span), (zero - span[1], span[0], zero), IN_LINE
    )
    hinge = _either(_cross(upper, lower), if_straight, STRAIGHT)
    half = _add(span, aim)
    swung = _times(half, splat(2) * _dot(hinge, aim) / (_dot(half, half) + tiny))
    new_hinge = _unit(_sub(hinge, swung))

    distance = greater(lesser(sqrt(_dot(target, target)), a + b), greater(a - b, b - a))
    along = (a * a - b * b + distance * distance) / (distance + distance + tiny)
    out = sqrt(greater((a - along) * (a + along), zero))
    new_upper = _add(_times(aim, along), _times(_cross(aim, new_hinge), out))
    new_lower = _sub(_times(aim, distance), new_upper)
    on = if_less(zero, _dot(change, change), one, zero)
    return (
        _turn(upper, hinge, _unit(new_upper), new_hinge, on),
        _turn(lower, hinge, _unit(new_lower), new_hinge, on),
    )


@inline
def _bend(
    joints: Array,
    base: int,
    leg: np.record,
    members: Array,
    end: Vector,
    change: Vector,
    pole_vector: Vector,
) -> Vector:
    """Move the `end` of a leg by as much of `change` as it can, and return that much."""
    zero = splat(0)
    hip = _column(joints, base + (leg.hip + 1) * MATRIX, 3)
    whole = _sub(end, hip)
    room = splat(1 - _TUCK) * _dot(whole, whole) + change[0] * whole[0] + change[2] * whole[2]
    room = greater(room, zero) / greater(zero - whole[1], splat(_TINY))
    change = change[0], lesser(change[1], room), change[2]
    if leg.knee < 0:
        for i in range(leg.upper, leg.end):
            _shift(joints, base + (members[i] + 1) * MATRIX, change)
        return change
    knee = _column(joints, base + (leg.knee + 1) * MATRIX, 3)
    upper, lower = _sub(knee, hip), _sub(end, knee)
    above, below = _solve_two_bone(upper, lower, change, pole_vector)
    at_knee = _apply(above, upper)
    at_end = _add(at_knee, _apply(below, lower))
    for i in range(leg.upper, leg.lower):
        _move(joints, base + (members[i] + 1) * MATRIX, above, hip, (zero, zero, zero))
    for i in range(leg.lower, leg.feet):
        _move(joints, base + (members[i] + 1) * MATRIX, below, knee, at_knee)
    for i in range(leg.feet, leg.end):
        _shift(joints, base + (members[i] + 1) * MATRIX, at_end)
    return at_end


@inline
def _clearance(
    joints: Array, base: int, leg: np.record, links: Array, points: Array, on: Vector, up: Vector
) -> Lanes:
    """Measure the skinned sole's height over the plane through `on` with the unit normal `up`."""
    zero = splat(0)
    point, least = (zero, zero, zero), splat(np.inf)
    for link in range(leg.outline, leg.sole):
        point = _add(point, _transform(joints, base + (links[link, 0] + 1) * MATRIX, points, link))
        if links[link, 1]:
            point, least = (zero, zero, zero), lesser(least, _dot(_sub(point, on), up))
    return least


@inline
def _clearance_of_hits(
    joints: Array,
    base: int,
    leg: np.record,
    links: Array,
    points: Array,
    hits: Array,
    first: int,
    most: int,
) -> Lanes:
    """Measure the skinned sole's least height over the `most` `hits` from `first`."""
    y, least, ray = splat(0), splat(1 / _TINY), first
    for link in range(leg.sole, leg.last):
        y += _transform(joints, base + (links[link, 0] + 1) * MATRIX, points, link)[1]
        if links[link, 1]:
            y, least, ray = splat(0), lesser(y - load(hits, 3 * WIDTH * ray), least), ray + 1
            if ray == first + most:
                break
    return least


@inline
def _rises(hip: Vector, knee: Vector, end: Vector, change: Vector) -> Vector:
    """Find how far a hip must rise, should at most, and can, to move its leg's end by `change`."""
    whole, upper, lower, zero = _sub(end, hip), _sub(knee, hip), _sub(end, knee), splat(0)
    span, a, b = sqrt(_dot(whole, whole)), sqrt(_dot(upper, upper)), sqrt(_dot(lower, lower))
    easy, full = span + splat(_STRETCH) * (a + b - span), span + splat(_STRAIN) * (a + b - span)
    x, y, z = _add(whole, change)
    out, aside = x * x + z * z, sqrt(change[0] * change[0] + change[2] * change[2])
    # A leg that is folded flat holds its end as far from the hip as its bones differ in length.
    room = (a - b) * (a - b) - out
    folded = y + if_less(
        zero, room, sqrt(greater(room, zero)), zero - sqrt(greater(zero - room, zero))
    )
    # Lowering the hip is no help to a leg that lies level.
    level = change[1] - splat(2) * aside
    return (
        lesser(folded, change[1] + aside),
        greater(y + sqrt(greater(easy * easy - out, zero)), level),
        greater(y + sqrt(greater(full * full - out, zero)), level),
    )


@inline
def _sway(
    joints: Array, base: int, legs: Array, marks: Array, footing: Array, first: int
) -> Vector:
    """Find how far a body on two legs shifts towards the lower foot."""
    zero, last = splat(0), len(legs) - 1
    hip = _column(joints, base + (legs[0].hip + 1) * MATRIX, 3)
    end = _transform(joints, base + (legs[0].foot + 1) * MATRIX, marks, 0)
    knee = _column(joints, base + (legs[0].knee + 1) * MATRIX, 3) if legs[0].knee >= 0 else hip
    upper, lower = _sub(knee, hip), _sub(end, knee)
    length = sqrt(_dot(upper, upper)) + sqrt(_dot(lower, lower)) + splat(_TINY)
    other = _get(footing, first + last * FOOTING * WIDTH, WIDTH)
    x, z, depth = _times(_sub(_get(footing, first, WIDTH), other), splat(0.5))
    fraction = (greater(depth, zero - depth) / length - splat(_DEEP)) * splat(_SWAY)
    way = _times((x, zero, z), if_less(depth, zero, splat(1), splat(-1)))
    # It stops before the higher foot is out of its own leg's reach.
    far = _transform(joints, base + (legs[last].foot + 1) * MATRIX, marks, 2 * last)
    far = _sub(far, _column(joints, base + (legs[last].hip + 1) * MATRIX, 3))
    x, z = (
        if_less(depth, zero, far[0], end[0] - hip[0]),
        if_less(depth, zero, far[2], end[2] - hip[2]),
    )
    square, along, reach = _dot(way, way), x * way[0] + z * way[2], splat(_ASTRIDE) * length
    root = sqrt(greater(along * along + square * (reach * reach - x * x - z * z), zero))
    fraction = lesser(fraction, (along + root) / (square + splat(_TINY)))
    return _times(way, lesser(greater(fraction, zero), splat(1)))


@kernel
def place_feet(
    blocks: int,
    joints: Array,
    rig: tuple[Array, Array, Array],
    limbs: tuple[Array, Array, Array, Array],
    footing: Array,
    hits: Array,
    starts: Array,
) -> None:
    """Put every foot on its plane in `footing`. `rig` and `limbs` are those of `LegTables`."""
    (legs, links, points), (members, trunk, marks, front) = rig, limbs
    zero, one, count = splat(0), splat(1), len(legs)
    kept, pitches = np.zeros(count * 6 * WIDTH, np.float32), count > 2
    spare = np.zeros(WIDTH, np.float32)
    for block in range(blocks):
        base, first = block * (len(joints) // blocks), block * (count + 1) * FOOTING * WIDTH
        floor, body = load(joints, base + 7 * WIDTH), first + count * FOOTING * WIDTH
        x, _, z = _unit(_transform(joints, base, front, 0))
        rise, pitch, roll = _get(footing, body, WIDTH)
        lean, middle = _tilt(x * pitch + z * roll, z * pitch - x * roll), (zero, zero, zero)
        for leg in legs:
            hip = _column(joints, base + (leg.hip + 1) * MATRIX, 3)
            middle = _add(middle, _times(hip, one / splat(count)))
        middle = middle[0], floor + splat(_PIVOT) * (middle[1] - floor), middle[2]
        sway, lowest, highest = (zero, zero, zero), splat(-np.inf), splat(np.inf)
        if not pitches:
            sway = _sway(joints, base, legs, marks, footing, first)

        for index in range(count):
            leg, at = legs[index], first + index * FOOTING * WIDTH
            x, z, height = _get(footing, at, WIDTH)
            sx, sz, _ = _get(footing, at + 3 * WIDTH, WIDTH)
            end = _transform(joints, base + (leg.foot + 1) * MATRIX, marks, 2 * index)
            change = zero, height, zero
            if leg.feet < leg.end:
                change = _add(change, _apply(_tilt(sx, sz), _sub(end, (x, floor, z))))
            _put(kept, index * 6 * WIDTH, WIDTH, end)
            _put(kept, (index * 6 + 3) * WIDTH, WIDTH, change)
            hip = _column(joints, base + (leg.hip + 1) * MATRIX, 3)
            knee = _column(joints, base + (leg.knee + 1) * MATRIX, 3) if leg.knee >= 0 else hip
            change = _sub(change, _add(_apply(lean, _sub(hip, middle)), sway))
            must, should, can = _rises(hip, knee, end, change)
            rise, highest = lesser(rise, should), lesser(highest, can)
            if leg.knee >= 0:
                lowest = greater(lowest, must)

        rise = greater(rise, lesser(lowest, highest))
        store(footing, body, rise)
        shift, sways = (sway[0], rise, sway[2]), _any(_dot(sway, sway), spare)
        for j in trunk:
            at = base + (j + 1) * MATRIX
            if pitches:
                _move(joints, at, lean, middle, shift)
            elif sways:
                _shift(joints, at, shift)
            else:
                store(joints, at + 7 * WIDTH, load(joints, at + 7 * WIDTH) + rise)

        for index in range(count):
            leg, at = legs[index], first + index * FOOTING * WIDTH
            x, z, height = _get(footing, at, WIDTH)
            sx, sz, low = _get(footing, at + 3 * WIDTH, WIDTH)
            end = _get(kept, index * 6 * WIDTH, WIDTH)
            carried = _add(_apply(lean, _sub(end, middle)), shift)
            tilt = _tilt(sx, sz)
            for i in range(leg.feet, leg.end):
                _move(joints, base + (members[i] + 1) * MATRIX, tilt, end, carried)
            end = _add(end, carried)
            change = _sub(_get(kept, (index * 6 + 3) * WIDTH, WIDTH), carried)
            for done in range(leg.rounds):
                if done:
                    # A sole that the shin bends or carries has not moved as the ankle did.
                    up = tilt[0][1], tilt[1][1] + one, tilt[2][1]
                    gap = _clearance(joints, base, leg, links, points, (x, floor + height, z), up)
                    error, slack = low - gap, splat(_SLACK) * load(joints, base + 5 * WIDTH)
                    ray = starts[block * count + index]
                    if ray >= 0:
                        fraction, wanted = (
                            load(footing, at + 8 * WIDTH),
                            load(footing, at + 9 * WIDTH),
                        )
                        step = _any(load(footing, at + 11 * WIDTH), spare)
                        most = leg.probes if step else FEW_PROBES
                        gap = _clearance_of_hits(joints, base, leg, links, points, hits, ray, most)
                        error = if_less(
                            zero, fraction, error + fraction * (wanted - gap - error), error
                        )
                    error -= greater(lesser(error, slack), zero - slack)
                    change = zero, error / up[1], zero
                    if not _any(error, spare):
                        break
                pole_vector = _transform(
                    joints, base + (leg.hip + 1) * MATRIX, marks, 2 * index + 1
                )
                end = _add(end, _bend(joints, base, leg, members, end, change, pole_vector))


@inline
def _between(a: Vector, b: Vector) -> Turn:
    """Find the least turn from the unit `a` to the unit `b`."""
    (x, y, z), k = _cross(a, b), splat(1) / greater(splat(1) + _dot(a, b), splat(IN_LINE))
    less = splat(0) - k
    return (
        (less * (y * y + z * z), k * x * y - z, k * x * z + y),
        (k * x * y + z, less * (x * x + z * z), k * y * z - x),
        (k * x * z - y, k * y * z + x, less * (x * x + y * y)),
    )


@kernel
def move_feet(
    blocks: int,
    joints: Array,
    rig: tuple[Array, Array, Array],
    limbs: tuple[Array, Array, Array, Array],
    moves: Array,
) -> None:
    """Carry out `moves`, flat [block, foot, MOVE, 8]. The body comes down for a leg to reach."""
    (legs, links, points), (members, trunk, marks, _) = rig, limbs
    zero, one, count = splat(0), splat(1), len(legs)
    kept, spare = np.zeros(count * 7 * WIDTH, np.float32), np.zeros(WIDTH, np.float32)
    still, up = (zero, zero, zero), (zero, one, zero)
    for block in range(blocks):
        base, first, total = block * (len(joints) // blocks), block * count * MOVE * WIDTH, zero
        for row in range(count * MOVE):
            total += load(moves, first + row * WIDTH) * load(moves, first + row * WIDTH)
        if not _any(total, spare):
            continue
        place, rise = _column(joints, base, 3), zero
        for index in range(count):
            leg, at = legs[index], first + index * MOVE * WIDTH
            shift = _get(moves, at, WIDTH)
            sine, cosine = load(moves, at + 3 * WIDTH), load(moves, at + 4 * WIDTH)
            twist = (cosine, zero, sine), still, (zero - sine, zero, cosine)
            hip = _column(joints, base + (leg.hip + 1) * MATRIX, 3)
            if leg.rounds > 1:
                low = _clearance(joints, base, leg, links, points, place, up)
                store(kept, (index * 7 + 6) * WIDTH, low + shift[1])
            # The whole leg twists, at its hip, so that the knee stays over the toes.
            for i in range(leg.upper, leg.end):
                _move(joints, base + (members[i] + 1) * MATRIX, twist, hip, still)
            change = _add(_apply(twist, _sub(hip, place)), shift)
            end = _transform(joints, base + (leg.foot + 1) * MATRIX, marks, 2 * index)
            knee = _column(joints, base + (leg.knee + 1) * MATRIX, 3) if leg.knee >= 0 else hip
            sinks = splat(_SINKS) * lesser(end[1] - hip[1], zero)
            should = greater(_rises(hip, knee, end, change)[1], sinks)
            rise = if_set(_dot(change, change), lesser(rise, should), rise)
            _put(kept, index * 7 * WIDTH, WIDTH, end)
            _put(kept, (index * 7 + 3) * WIDTH, WIDTH, change)

        for j in trunk:
            at = base + (j + 1) * MATRIX + 7 * WIDTH
            store(joints, at, load(joints, at) + rise)
        for index in range(count):
            leg, drop = legs[index], (zero, rise, zero)
            for i in range(leg.feet, leg.end):
                _shift(joints, base + (members[i] + 1) * MATRIX, drop)
            end = _add(_get(kept, index * 7 * WIDTH, WIDTH), drop)
            change = _sub(_get(kept, (index * 7 + 3) * WIDTH, WIDTH), drop)
            on = if_set(_dot(change, change), one, zero)
            if leg.knee < 0:
                # One bone swings aside, and slides only along the rest of the way.
                hip = _column(joints, base + (leg.hip + 1) * MATRIX, 3)
                whole = _sub(end, hip)
                a, b, c = _between(_unit(whole), _unit(_add(whole, (change[0], zero, change[2]))))
                swing = _times(a, on), _times(b, on), _times(c, on)
                swung = _apply(swing, whole)
                for i in range(leg.upper, leg.feet):
                    _move(joints, base + (members[i] + 1) * MATRIX, swing, hip, still)
                for i in range(leg.feet, leg.end):
                    _shift(joints, base + (members[i] + 1) * MATRIX, swung)
                end, change = _add(end, swung), _sub(change, swung)
            for done in range(leg.rounds):
                if done:
                    gap = _clearance(joints, base, leg, links, points, place, up)
                    change = zero, (load(kept, (index * 7 + 6) * WIDTH) - gap) * on, zero
                pole_vector = _transform(
                    joints, base + (leg.hip + 1) * MATRIX, marks, 2 * index + 1
                )
                end = _add(end, _bend(joints, base, leg, members, end, change, pole_vector))
