"""Quaternions `x y z w` on the last axis. Every function broadcasts; angles are radians."""

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array, cross, frozen, norm, unit

IDENTITY = frozen([0, 0, 0, 1], np.float64)


def multiply(a: Array, b: Array) -> Array:
    """The rotation `b`, then `a`."""
    ax, ay, az, aw = a[..., 0], a[..., 1], a[..., 2], a[..., 3]
    bx, by, bz, bw = b[..., 0], b[..., 1], b[..., 2], b[..., 3]
    w = aw * bw - ax * bx - ay * by - az * bz
    result = np.empty((*w.shape, 4), w.dtype)
    result[..., 0] = aw * bx + ax * bw + ay * bz - az * by
    result[..., 1] = aw * by - ax * bz + ay * bw + az * bx
    result[..., 2] = aw * bz + ax * by - ay * bx + az * bw
    result[..., 3] = w
    return result


def inverse(q: Array) -> Array:
    """The opposite of a unit rotation."""
    result: Array = q * np.array([-1.0, -1.0, -1.0, 1.0])
    return result


def rotate(q: Array, vectors: Array) -> Array:
    """`vectors` [..., 3] turned by `q`."""
    twice = 2 * cross(q[..., :3], np.asarray(vectors))
    result: Array = vectors + q[..., 3:] * twice + cross(q[..., :3], twice)
    return result


def from_rotvec(rotvec: ArrayLike) -> Array:
    """The rotation about `rotvec` [..., 3] by its length."""
    vector = np.asarray(rotvec, dtype=np.float64)
    length = np.maximum(norm(vector), 1e-30)[..., None]
    return np.concatenate([vector * (np.sin(length / 2) / length), np.cos(length / 2)], axis=-1)


def to_rotvec(q: Array) -> Array:
    """Axis times angle [..., 3] of `q`, the short way round."""
    sine, cosine = norm(q[..., :3]), q[..., 3]
    factor = np.arctan2(sine, np.abs(cosine)) / np.where(sine > 0, sine, 1)
    result: Array = q[..., :3] * np.where(cosine < 0, -2 * factor, 2 * factor)[..., None]
    return result


def from_euler(angles: ArrayLike, order: str = "XYZ") -> Array:
    """The product of turns by `angles` [..., 3] about the axes in `order`, first outermost."""
    turns = np.asarray(angles, dtype=np.float64)
    result = IDENTITY
    for index, axis in enumerate(order):
        result = multiply(
            result, from_rotvec(turns[..., index, None] * np.eye(3)["XYZ".index(axis)])
        )
    return result


def angle(q: Array) -> Array:
    """How far `q` turns, 0 to pi."""
    result: Array = 2 * np.arctan2(norm(q[..., :3]), np.abs(q[..., 3]))
    return result


def distance(a: Array, b: Array) -> Array:
    """The angle between two rotations, 0 to pi."""
    return angle(multiply(inverse(a), b))


def between(start: Array, end: Array) -> Array:
    """The shortest turn from the direction `start` [..., 3] to the direction `end`."""
    a, b = unit(start), unit(end)
    w, axis = 1 + np.sum(a * b, axis=-1, keepdims=True), cross(a, b)
    if (opposite := w < 1e-12).any():
        # Opposite directions have no one shortest turn, so any perpendicular axis serves.
        other = np.where(np.abs(a[..., 1:2]) < 0.9, [0.0, 1.0, 0.0], [1.0, 0.0, 0.0])
        axis = np.where(opposite, cross(cross(a, other), a), axis)
    return unit(np.concatenate([axis, w], axis=-1))


def yaw(q: Array) -> Array:
    """The part of `q` that turns about +Y, as an angle from -pi to pi."""
    sign = np.where(q[..., 3] < 0, -1.0, 1.0)
    result: Array = 2 * np.arctan2(sign * q[..., 1], sign * q[..., 3])
    return result


def from_yaw(angles: ArrayLike) -> Array:
    """Turns about +Y."""
    return from_rotvec(np.asarray(angles, dtype=np.float64)[..., None] * [0.0, 1.0, 0.0])


def slerp(a: Array, b: Array, share: ArrayLike) -> Array:
    """The rotation `share` [...] of the way from `a` to `b`, the short way round."""
    step = to_rotvec(multiply(inverse(a), b))
    return multiply(a, from_rotvec(step * np.asarray(share)[..., None]))


def continuous(keys: Array) -> Array:
    """`keys` [K, ..., 4] with signs chosen so that neighbours never have a negative dot product."""
    flips = np.sum(keys[1:] * keys[:-1], axis=-1) < 0
    if not flips.any():
        return keys
    signs = np.ones(keys.shape[:-1])
    signs[1:] = np.cumprod(np.where(flips, -1.0, 1.0), axis=0)
    result: Array = keys * signs[..., None]
    return result


def to_matrix(q: Array) -> Array:
    """Rotation matrices [..., 3, 3], for column vectors."""
    x, y, z, w = np.moveaxis(unit(q), -1, 0)
    entries = [
        *(1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)),
        *(2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)),
        *(2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)),
    ]
    return np.stack(entries, axis=-1).reshape(*q.shape[:-1], 3, 3)


def from_matrix(m: Array) -> Array:
    """The rotations of orthonormal matrices [..., 3, 3], with w at least 0."""
    xx, yy, zz = m[..., 0, 0], m[..., 1, 1], m[..., 2, 2]
    xy, xz = m[..., 0, 1] + m[..., 1, 0], m[..., 0, 2] + m[..., 2, 0]
    yz = m[..., 1, 2] + m[..., 2, 1]
    wx, wy = m[..., 2, 1] - m[..., 1, 2], m[..., 0, 2] - m[..., 2, 0]
    wz = m[..., 1, 0] - m[..., 0, 1]
    # Each row is q times four times one of its components; the largest is the best conditioned.
    rows = np.array(
        [
            [1 + xx - yy - zz, xy, xz, wx],
            [xy, 1 - xx + yy - zz, yz, wy],
            [xz, yz, 1 - xx - yy + zz, wz],
            [wx, wy, wz, 1 + xx + yy + zz],
        ]
    ).reshape(4, 4, -1)
    best = rows.reshape(16, -1)[::5].argmax(axis=0)
    q = unit(rows[best, :, np.arange(len(best))].reshape(*m.shape[:-2], 4))
    return np.where(q[..., 3:] < 0, -q, q)
