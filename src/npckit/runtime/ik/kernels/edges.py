"""Moving a foot aside where its posed sole has crossed an edge. Characters are in lanes.

A sole's rays are cast before its leg bends, and the shin then drags a soft part of it sideways.
Raising or lowering the foot would drag that part back, so the foot goes back along the drag.
`probes` is the (rays, hits) from before the bend, and `posed` those from after: a foot has
them in the same order, from its entries in `starts` and in `firsts`.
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
    store,
)
from npckit.runtime.ik.records import FOOTING, MOVE, TRAIL_RAYS

# A posed point's x and z, its way back in x, y and z, and the ground's height there.
Drag = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]

RAY, HIT = 4 * WIDTH, 3 * WIDTH
# In metres at scale 1: the least change in the ground that is an edge, and the gap under a sole
# within which it counts as resting there.
_EDGE, _RESTS = 0.006, 0.015
# In the same: the furthest that a standing foot is drawn back to where it rested.
_SWAYS = 0.04
_HUGE = 1e30


@inline
def _height(hits: Array, ray: int) -> Lanes:
    return greater(load(hits, ray * HIT), splat(-_HUGE))


@inline
def _pick(flag: Lanes, yes: Drag, no: Drag) -> Drag:
    return (
        if_set(flag, yes[0], no[0]),
        if_set(flag, yes[1], no[1]),
        if_set(flag, yes[2], no[2]),
        if_set(flag, yes[3], no[3]),
        if_set(flag, yes[4], no[4]),
        if_set(flag, yes[5], no[5]),
    )


@kernel
def aim_trail_rays(
    who: Array,
    joints: Array,
    legs: Array,
    footing: Array,
    starts: Array,
    firsts: Array,
    probes: tuple[Array, Array],
    posed: tuple[Array, Array],
    heights: Array,
    supports: Array,
    rays: Array,
    moves: Array,
    crossed: Array,
) -> int:
    """Find each sole's point that has entered a riser or left an edge, and aim back along its drag.

    Returns how many feet have one in some lane. Those are listed in `crossed`, and their `moves`
    have the way back, and then the ground's height there. `supports` [slot, foot, 3] is where each
    foot last rested at a step, in the world.
    """
    zero, one, count, spot = splat(0), splat(1), 0, np.zeros(4 * WIDTH, np.float32)
    moves[: len(starts) * MOVE * WIDTH] = 0
    for foot, first in enumerate(starts):
        if firsts[foot] < 0:
            continue
        (block, index), out = divmod(foot, len(legs)), foot * MOVE * WIDTH
        scale = load(joints, block * (len(joints) * len(legs) // len(starts)) + 5 * WIDTH)
        weight = load(footing, ((foot + block) * FOOTING + 8) * WIDTH)
        weight *= load(footing, ((foot + block) * FOOTING + 11) * WIDTH)
        for lane in range(WIDTH):
            c = who[min(block * WIDTH + lane, len(who) - 1)]
            for axis in range(3):
                spot[axis * WIDTH + lane] = supports[c, index, axis]
        sx, sy, sz = load(spot, 0), load(spot, WIDTH), load(spot, 2 * WIDTH)
        edge, rests, sways = splat(_EDGE) * scale, splat(_RESTS) * scale, splat(_SWAYS) * scale
        furthest, nearest, old_gap, new_gap = zero, sways * sways, splat(_HUGE), splat(_HUGE)
        sunk = support = former = zero, zero, zero, zero, zero, zero
        for ray in range(first, first + legs[index].probes):
            own = ray - first + firsts[foot]
            x, z = load(posed[0], own * RAY), load(posed[0], own * RAY + 2 * WIDTH)
            dx, dz = load(probes[0], ray * RAY) - x, load(probes[0], ray * RAY + 2 * WIDTH) - z
            y, old = load(heights, own * WIDTH), _height(probes[1], ray)
            new = if_set(load(posed[0], own * RAY + 3 * WIDTH), _height(posed[1], own), old)
            point = x, z, dx, zero, dz, old
            drag = if_less(greater(old, y) + edge, new, dx * dx + dz * dz, zero)
            sunk, furthest = _pick(drag - furthest, point, sunk), greater(drag, furthest)
            support = _pick(old_gap - (y - old), point, support)
            old_gap, new_gap = lesser(y - old, old_gap), lesser(y - new, new_gap)
            dx, dy, dz = sx - x, sy - y, sz - z
            away = dx * dx + dy * dy + dz * dz
            former = _pick(nearest - away, (x, z, dx, dy, dz, sy), former)
            nearest = lesser(away, nearest)

        x, z, dx, _, dz, old = support
        for row, value in enumerate((x + dx, old, z + dz, if_less(old_gap, rests, weight, zero))):
            store(spot, row * WIDTH, value)
        for lane in range(min(WIDTH, len(who) - block * WIDTH)):
            for axis in range(3 if spot[3 * WIDTH + lane] else 0):
                supports[who[block * WIDTH + lane], index, axis] = spot[axis * WIDTH + lane]
        floats = if_less(greater(old_gap, zero) + edge, new_gap, one, zero)
        # Within the dead zone a foot keeps its plane, though its pose may sway off the edge.
        kept = load(footing, ((foot + block) * FOOTING + 10) * WIDTH)
        lost = if_less(edge, new_gap, if_less(rests, kept, one, zero), zero)
        floats = if_less(old_gap, rests, floats, if_less(nearest, sways * sways, lost, zero))
        wrong = if_set(weight, if_set(furthest, one, floats), zero)
        store(spot, 0, wrong)
        some = False
        for lane in range(WIDTH):
            some |= spot[lane] != 0
        if not some:
            continue
        x, z, dx, dy, dz, old = _pick(furthest, sunk, _pick(rests - old_gap, support, former))
        for row, value in enumerate((dx, dy, dz, old)):
            store(moves, out + row * WIDTH, if_set(wrong, value, zero))
        top, length = load(probes[0], first * RAY + WIDTH), load(probes[0], first * RAY + 3 * WIDTH)
        for n in range(TRAIL_RAYS):
            back, at = splat((n + 1) / (TRAIL_RAYS + 1)), (count * TRAIL_RAYS + n) * RAY
            for row, value in enumerate((x + dx * back, top, z + dz * back, length * wrong)):
                store(rays, at + row * WIDTH, value)
        crossed[count] = foot
        count += 1
    return count


@kernel
def shorten_moves(
    joints: Array, blocks: int, feet: int, crossed: Array, hits: Array, footing: Array, moves: Array
) -> None:
    """Cut each of the `moves` of `aim_trail_rays` short where its `hits` find the old ground."""
    for number, foot in enumerate(crossed):
        edge = splat(_EDGE) * load(joints, foot // feet * (len(joints) // blocks) + 5 * WIDTH)
        out, back = foot * MOVE * WIDTH, splat(1)
        for n in range(TRAIL_RAYS - 1, -1, -1):
            step = _height(hits, number * TRAIL_RAYS + n) - load(moves, out + 3 * WIDTH)
            back = if_less(step * step, edge * edge, splat((n + 1) / (TRAIL_RAYS + 1)), back)
        weight = load(footing, ((foot + foot // feet) * FOOTING + 8) * WIDTH)
        for row, share in enumerate((back * weight, weight, back * weight, splat(0))):
            store(moves, out + row * WIDTH, load(moves, out + row * WIDTH) * share)
