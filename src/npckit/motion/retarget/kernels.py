"""The compiled loops of retargeting: forward kinematics, and the solve in `clearance`."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel


@kernel
def pose_joints(
    joints: Array,
    parents: Array,
    riding: Array,
    moves: tuple[Array, Array],
    turns: Array,
    places: Array,
) -> None:
    """Carry `joints`, parents first, on the first of them: in `turns` and `places` [F, J, ...].

    Args:
        riding: bool [J], the joints whose turns are given on their `parents` [J].
        moves: [F, J, 3] each: the lever from its parent before that turns, and a further shift.
    """
    levers, shifts = moves
    for frame in range(len(turns)):
        for axis in range(3):
            places[frame, joints[0], axis] += shifts[frame, joints[0], axis]
        for joint in joints[1:]:
            up = parents[joint]
            x, y, z = turns[frame, up, 0], turns[frame, up, 1], turns[frame, up, 2]
            w = turns[frame, up, 3]
            if riding[joint]:
                a, b, c = turns[frame, joint, 0], turns[frame, joint, 1], turns[frame, joint, 2]
                d = turns[frame, joint, 3]
                turns[frame, joint, 0] = w * a + x * d + y * c - z * b
                turns[frame, joint, 1] = w * b - x * c + y * d + z * a
                turns[frame, joint, 2] = w * c + x * b - y * a + z * d
                turns[frame, joint, 3] = w * d - x * a - y * b - z * c
            a, b, c = levers[frame, joint, 0], levers[frame, joint, 1], levers[frame, joint, 2]
            p, q, r = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
            lever = a + w * p + y * r - z * q, b + w * q + z * p - x * r, c + w * r + x * q - y * p
            for axis in range(3):
                moved = lever[axis] + shifts[frame, joint, axis]
                places[frame, joint, axis] = places[frame, up, axis] + moved


@inline
def _sample(field: Array, place: Array, slope: Array) -> float:
    """Interpolate `field` [X, Y, Z] at `place` [3], and write its gradient into `slope` [3]."""
    i, j, k = int(place[0]), int(place[1]), int(place[2])
    u, v, w = place[0] - i, place[1] - j, place[2] - k
    value = slope[0] = slope[1] = slope[2] = 0.0
    for a in range(2):
        for b in range(2):
            for c in range(2):
                x, y, z = u if a else 1 - u, v if b else 1 - v, w if c else 1 - w
                corner = field[i + a, j + b, k + c]
                value += corner * x * y * z
                slope[0] += corner * (2 * a - 1) * y * z
                slope[1] += corner * (2 * b - 1) * x * z
                slope[2] += corner * (2 * c - 1) * x * y
    return value


@inline
def _bound(moves: Array, ends: Array, reaches: Array, box: Array) -> None:
    """Write the `box` [2, 3] of all that `moves` [K, 3, 4] take within `reaches` [K] of `ends`."""
    for axis in range(3):
        box[0, axis], box[1, axis] = np.inf, -np.inf
        for bone in range(len(moves)):
            square = moves[bone, 0, 0] ** 2 + moves[bone, 1, 0] ** 2 + moves[bone, 2, 0] ** 2
            room = reaches[bone] / np.sqrt(square)
            for end in range(2):
                place = 0.0
                for each in range(3):
                    off = ends[bone, end, each] - moves[bone, each, 3]
                    place += moves[bone, each, axis] * off / square
                box[0, axis] = min(box[0, axis], place - room)
                box[1, axis] = max(box[1, axis], place + room)


@inline
def _blend(point: Array, moves: Array, ends: Array, reaches: Array, blend: Array) -> int:
    """Mix into `blend` [3, 4] the `moves` [K, 3, 4] of the bones that are nearest to `point` [3].

    Returns the nearest, or -1 if it is beyond the `reaches` [K] of all. `ends` are [K, 2, 3].
    """
    nearest, least, total, near = -1, np.inf, 0.0, False
    for row in range(3):
        for column in range(4):
            blend[row, column] = 0.0
    for bone in range(len(moves)):
        along = length = square = 0.0
        for axis in range(3):
            off = moves[bone, axis, 3] - ends[bone, 0, axis]
            for each in range(3):
                off += moves[bone, axis, each] * point[each]
            span = ends[bone, 1, axis] - ends[bone, 0, axis]
            along, length, square = along + off * span, length + span * span, square + off * off
        share = min(max(along / (length + 1e-12), 0.0), 1.0)
        square += share * (share * length - 2 * along) + 1.0
        near |= square < reaches[bone] ** 2
        if square < least:
            nearest, least = bone, square
        if square < 3 * least:
            weight = 1 / ((square * square) ** 2) ** 2
            total += weight
            for row in range(3):
                for column in range(4):
                    blend[row, column] += weight * moves[bone, row, column]
    for row in range(3):
        for column in range(4):
            blend[row, column] /= total
    return nearest if near else -1


@kernel
def find_depths(
    points: Array,
    keeps: Array,
    bones: tuple[Array, Array, Array, Array],
    fields: Array,
    found: tuple[Array, Array],
) -> int:
    """List each part that a ball at `points` [F, B, 3] is too near to. Returns how many there are.

    Args:
        keeps: [B, P], how far in voxels each ball keeps from each part; -inf from its own.
        bones: [F, K, 3, 4], which takes a point into the grid as each of K bones carries it; the
            ends [K, 2, 3] of each there; how far [K] from that a ball may matter; and where
            [P + 1] the bones of each part begin.
        fields: [P, X, Y, Z], signed distances in voxels.
        found: [F * B * P, 3] receives the frame, the ball and the bone; and [F * B * P, 4] the
            way out, and the depth.
    """
    (to_grid, ends, reaches, starts), (indices, values) = bones, found
    place, slope, blend, count = np.empty(3), np.empty(3), np.empty((3, 4)), 0
    box = np.empty((2, 3))
    for frame in range(points.shape[0]):
        for part in range(len(fields)):
            first, last = starts[part], starts[part + 1]
            own = to_grid[frame, first:last], ends[first:last], reaches[first:last]
            field = fields[part]
            _bound(own[0], own[1], own[2], box)
            for ball in range(points.shape[1]):
                inside = keeps[ball, part] > -np.inf
                for axis in range(3):
                    inside = inside and box[0, axis] < points[frame, ball, axis] < box[1, axis]
                if not inside:
                    continue
                point = points[frame, ball]
                bone = _blend(point, own[0], own[1], own[2], blend)
                inside = bone >= 0
                for axis in range(3):
                    place[axis] = blend[axis, 3]
                    for each in range(3):
                        place[axis] += blend[axis, each] * point[each]
                    inside = inside and 0 <= place[axis] < field.shape[axis] - 1
                depth = keeps[ball, part] - _sample(field, place, slope) if inside else 0.0
                if depth > 0:
                    indices[count, 0], indices[count, 1] = frame, ball
                    indices[count, 2], values[count, 3] = first + bone, depth
                    for axis in range(3):
                        values[count, axis] = 0.0
                        for each in range(3):
                            values[count, axis] += blend[each, axis] * slope[each]
                    count += 1
    return count


@kernel
def add_rows(
    indices: Array, values: Array, screws: Array, moves: Array, system: tuple[Array, Array]
) -> None:
    """Add N residuals to the `system`: lower triangles of Hessians [F, D, D], and gradients [F, D].

    Args:
        indices: [N, 3], the frame of each, and the two links whose relative move changes it.
        values: [N, 7], its change with a turn about the origin and with a shift, then itself.
        screws: [F, D, 6], that turn and shift for each degree of freedom.
        moves: [L, D], 1 where one of those moves a link.
    """
    hessians, gradients = system
    slopes, used = np.empty(moves.shape[1]), np.empty(moves.shape[1], np.int64)
    for row in range(len(indices)):
        frame, count = indices[row, 0], 0
        for angle in range(len(slopes)):
            sign = moves[indices[row, 1], angle] - moves[indices[row, 2], angle]
            if sign:
                slope = 0.0
                for each in range(6):
                    slope += sign * screws[frame, angle, each] * values[row, each]
                slopes[count], used[count] = slope, angle
                count += 1
                gradients[frame, angle] += slope * values[row, 6]
                for other in range(count):
                    hessians[frame, angle, used[other]] += slope * slopes[other]
