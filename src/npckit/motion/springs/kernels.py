"""The integrator: each bone is a damped pendulum about its keyed direction."""

import math
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel

Triple = tuple[float, float, float]

# The fraction of its parent's deflection that a bone is drawn to, which sends a wave down a chain.
_FOLLOWS = 0.35
# Rounds of contacts in a step, and the radians a second at which they may turn a bone.
_ROUNDS, _FASTEST_PUSH = 3, 9.0
# The fraction of a contact's push that a bone hands on to its parent.
_HANDED_ON = 0.6
# Radians by which a bone's deflection may differ from its parent's, and from its neighbours'.
_BEND, _SHEAR = 0.45, 0.3
# The fraction of its neighbours' deflection that a bone in a cloth is drawn to.
_WEAVE = 0.3


@inline
def _triple(row: Array) -> Triple:
    return row[0], row[1], row[2]


@inline
def _store(row: Array, a: Triple) -> None:
    row[0], row[1], row[2] = a


@inline
def _plus(a: Triple, b: Triple, factor: float) -> Triple:
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@inline
def _dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def _unit(a: Triple) -> Triple:
    return _plus((0.0, 0.0, 0.0), a, 1 / (math.sqrt(_dot(a, a)) + 1e-30))


@inline
def _times(matrix: Array, a: Triple, w: float) -> Triple:
    """Apply `matrix` [3, 4] to a point (`w` = 1) or a direction (0)."""
    return (
        _dot(_triple(matrix[0]), a) + w * matrix[0, 3],
        _dot(_triple(matrix[1]), a) + w * matrix[1, 3],
        _dot(_triple(matrix[2]), a) + w * matrix[2, 3],
    )


@inline
def _swung(start: Triple, end: Triple, a: Triple) -> Triple:
    """Turn `a` by the shortest arc between two unit directions."""
    axis = _cross(start, end)
    once = _cross(axis, a)
    return _plus(_plus(a, once, 1.0), _cross(axis, once), 1 / max(1 + _dot(start, end), 1e-6))


@inline
def _within(way: Triple, keyed: Triple, angle: float) -> Triple:
    """Bring the unit `way` into the cone of `angle` radians about `keyed`."""
    cosine = _dot(way, keyed)
    if cosine >= math.cos(angle):
        return way
    aside = _unit(_plus(way, keyed, -cosine))
    return _unit(_plus(_plus((0.0, 0.0, 0.0), keyed, math.cos(angle)), aside, math.sin(angle)))


@inline
def _push(arm: Triple, normal: Triple, depth: float, way: Triple, reach: float) -> Triple:
    """Find the turn of `way` that lifts the point at `arm` by `depth` (damped least squares)."""
    lever = _cross(_cross(arm, normal), way)
    return _plus((0.0, 0.0, 0.0), lever, depth / (_dot(lever, lever) + 0.05 * reach * reach))


@inline
def _contacts(
    pose: tuple[Triple, Triple, Triple, Triple],
    move: Array,
    probes: Array,
    allowed: Array,
    hulls: Any,
    frame: int,
    floor: float,
) -> Triple:
    """Find the greatest push on a bone, whose `pose` is its head, keyed way, way and way out."""
    head, keyed, way, outwards = pose
    to_hull, normals, offsets, spheres = hulls
    best, most, reach = (0.0, 0.0, 0.0), 0.0, 0.0
    lift, highest = (0.0, 0.0, 0.0), 0.0
    for probe in range(len(probes)):
        arm = _swung(keyed, way, _times(move, _triple(probes[probe]), 0.0))
        reach = max(reach, math.sqrt(_dot(arm, arm)))  # the furthest comes first
        point = _plus(head, arm, 1.0)
        if point[1] < floor:
            push = _push(arm, (0.0, 1.0, 0.0), floor - point[1], way, reach)
            if _dot(push, push) > highest:
                lift, highest = push, _dot(push, push)
        for hull in range(len(spheres)):
            matrix = to_hull[frame, hull]
            inside = _times(matrix, point, 1.0)
            away = _plus(inside, _triple(spheres[hull]), -1.0)
            if not _dot(away, away) < spheres[hull, 3] ** 2:
                continue
            # Cloth slides off a limb on the side away from the body, and is never dragged under.
            out = _times(matrix, outwards, 0.0)
            depth, least, nearest = np.inf, np.inf, 0
            for plane in range(len(normals)):
                under = offsets[hull, plane] - _dot(_triple(normals[plane]), inside)
                depth = min(depth, under)
                if depth <= allowed[probe, hull]:
                    break
                if under < least and _dot(_triple(normals[plane]), out) >= 0:
                    least, nearest = under, plane
            if depth > allowed[probe, hull]:
                normal = (0.0, 0.0, 0.0)
                for axis in range(3):
                    normal = _plus(normal, _triple(matrix[axis]), normals[nearest, axis])
                push = _push(arm, _unit(normal), depth - allowed[probe, hull], way, reach)
                if _dot(push, push) > most:
                    best, most = push, _dot(push, push)
    # Between a fallen body and the ground, the ground wins.
    return lift if highest > 0 and _dot(lift, best) <= highest else best


@kernel
def swing(
    bones: Any, keys: Any, hulls: Any, floors: Array, step: float, state: Array, ways: Array
) -> None:
    """Simulate B bones over F frames `step` seconds apart, and fill their unit `ways` [F, B, 3].

    Args:
        bones: the bone [B] that each hangs from, or -1; `amounts` [B, 5]; probes [B, P, 3] from
            each one's head; how deep [B, P, C] each probe may be in each hull; `outwards` [B, 3];
            and `neighbours` [B, B].
        keys: as keyed, in model space: moves [F, B, 3, 4] from the neutral pose, heads [F, B, 3],
            unit directions [F, B, 3], and the forces [F, B, 3] on them, per second squared.
        hulls: matrices [F, C, 3, 4] into each one's space, then as in `Colliders`.
        floors: [F], the least height of a probe.
        state: [2, B, 3], each bone's direction and its rate, in the first frame and then the last.
    """
    above, amounts, probes, allowed, outwards, neighbours = bones
    moves, heads, keyed, forces = keys
    places = np.empty((len(above), 3))
    ways[0] = state[0]
    for frame in range(1, len(ways)):
        for bone in range(len(above)):
            stiffness, damping = amounts[bone, 0], amounts[bone, 1]
            aim, head = _triple(keyed[frame, bone]), _triple(heads[frame, bone])
            target, straight, parent = aim, aim, above[bone]
            if parent >= 0:
                was, now = _triple(keyed[frame, parent]), _triple(ways[frame, parent])
                offset = _swung(was, now, _plus(head, _triple(heads[frame, parent]), -1.0))
                head = _plus(_triple(places[parent]), offset, 1.0)
                straight = _swung(was, now, aim)
                target = _plus(aim, _plus(straight, aim, -1.0), _FOLLOWS)
            beside, sewn = (0.0, 0.0, 0.0), 0.0
            for other in range(len(above)):
                weight = neighbours[bone, other]
                if weight > 0:
                    was, now = _triple(keyed[frame - 1, other]), _triple(ways[frame - 1, other])
                    beside, sewn = _plus(beside, _swung(was, now, aim), weight), sewn + weight
            target = _unit(_plus(target, _plus(beside, aim, -sewn), _WEAVE))
            _store(places[bone], head)

            way, rate = _triple(state[0, bone]), _triple(state[1, bone])
            earlier = _triple(keyed[frame - 1, bone])
            carried = _plus((0.0, 0.0, 0.0), _plus(aim, earlier, -1.0), 1 / step)
            # The spring hardens towards its limit, so that it never knocks against it.
            strain = (1 - _dot(way, earlier)) / (1 - math.cos(amounts[bone, 3]))
            stiffness *= 1 + 2 * min(strain, 1.5) ** 2
            friction = 2 * damping * math.sqrt(stiffness)
            pull = _plus(_triple(forces[frame, bone]), _plus(target, way, -1.0), stiffness)
            # Backward Euler, which is stable however stiff.
            rate = _plus(rate, _plus(pull, carried, friction), step)
            rate = _plus((0.0, 0.0, 0.0), rate, 1 / (1 + step * (friction + step * stiffness)))
            widest = max(amounts[bone, 3], math.acos(min(1.0, max(-1.0, _dot(way, earlier)))))
            free = _within(_unit(_plus(way, rate, step)), aim, widest)
            if sewn > 0.5:
                free = _within(free, _unit(beside), _SHEAR)
            rate = _plus((0.0, 0.0, 0.0), _plus(free, way, -1.0), 1 / step)

            way = free
            for _ in range(_ROUNDS):
                push = _contacts(
                    (head, aim, way, _times(moves[frame, bone], _triple(outwards[bone]), 0.0)),
                    moves[frame, bone],
                    probes[bone],
                    allowed[bone],
                    hulls,
                    frame,
                    floors[frame],
                )
                if _dot(push, push) == 0:
                    break
                way = _unit(_plus(way, push, 1.0))
            way = _within(_within(way, free, _FASTEST_PUSH * step), aim, amounts[bone, 4])
            if parent >= 0:
                pushed = _plus(_triple(state[0, parent]), _plus(way, free, -1.0), _HANDED_ON)
                _store(state[0, parent], _unit(pushed))
                way = _within(way, straight, _BEND)
            # A contact stops the bone, and does not throw it.
            out = _unit(_plus(way, free, -1.0))
            rate = _plus(rate, out, max(0.0, -_dot(_plus(rate, carried, -1.0), out)))
            _store(state[0, bone], way)
            _store(state[1, bone], rate)
            _store(ways[frame, bone], way)
