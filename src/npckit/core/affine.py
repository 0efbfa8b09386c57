"""Affine matrices [..., 4, 4] for column vectors, with the translation in the last column."""

import numpy as np
from numpy.typing import ArrayLike

from npckit.core import quat
from npckit.core.arrays import Array, unit

# [4, 3, 3]: where in a flat matrix the four factors of each entry of the adjugate are.
_MINORS = np.array(
    [
        [[4 * ((j + down) % 3) + (i + across) % 3 for j in range(3)] for i in range(3)]
        for down, across in ((1, 1), (2, 2), (1, 2), (2, 1))
    ]
)


def compose(
    translation: ArrayLike = (0, 0, 0), rotation: ArrayLike = (0, 0, 0, 1), scale: ArrayLike = 1
) -> Array:
    """The matrix that scales, then turns, then moves. `scale` is one number or [..., 3]."""
    shift = np.asarray(translation, dtype=np.float64)
    axes = quat.to_matrix(np.asarray(rotation, dtype=np.float64))
    axes = axes * np.atleast_1d(np.asarray(scale, dtype=np.float64))[..., None, :]
    matrix = np.zeros((*np.broadcast_shapes(shift.shape[:-1], axes.shape[:-2]), 4, 4))
    matrix[..., :3, :3] = axes
    matrix[..., :3, 3] = shift
    matrix[..., 3, 3] = 1
    return matrix


def decompose(matrix: Array) -> tuple[Array, Array, Array]:
    """Translation, rotation and scale. Shear is lost; a mirror becomes a negative X scale."""
    axes = matrix[..., :3, :3]
    scale = np.linalg.norm(axes, axis=-2)
    scale[..., 0] *= np.where(np.linalg.det(axes) < 0, -1, 1)
    turn = axes / np.where(scale == 0, 1, scale)[..., None, :]
    return matrix[..., :3, 3], quat.from_matrix(turn), scale


def inverse(matrix: Array) -> Array:
    """The inverse, or the identity for a matrix that collapses space (a joint scaled to 0)."""
    # By cofactors, with each entry's values together: LAPACK would be called for each matrix.
    entries = np.asarray(matrix, dtype=np.float64).reshape(-1, 16).T
    result = np.zeros((entries.shape[1], 4, 4))
    with np.errstate(all="ignore"):
        a, b, c, d = entries[_MINORS]
        adjugate = a * b - c * d
        volume = entries[0] * adjugate[0, 0] + entries[1] * adjugate[1, 0]
        volume += entries[2] * adjugate[2, 0]
        adjugate /= volume
        result[:, :3, :3] = adjugate.transpose(2, 0, 1)
        result[:, :3, 3] = -(adjugate * entries[3:12:4]).sum(axis=1).T
    result[:, 3, 3] = 1
    result[~(np.abs(volume) > 1e-30)] = np.eye(4)
    return result.reshape(matrix.shape) + 0.0  # -0 would make equal files differ


def points(matrix: Array, positions: Array) -> Array:
    """`positions` [..., 3] moved by `matrix`."""
    result: Array = directions(matrix, positions) + matrix[..., :3, 3]
    return result


def directions(matrix: Array, vectors: Array) -> Array:
    """`vectors` [..., 3] turned and scaled by `matrix`."""
    if matrix.ndim == 2:
        return np.asarray(vectors @ matrix[:3, :3].T)
    result: Array = np.einsum("...ij,...j->...i", matrix[..., :3, :3], vectors)
    return result


def best_rotations(shape: Array, frames: Array) -> Array:
    """[F, 3, 3]: the rotations that best take `shape` [V, 3] to `frames` [F, V, 3] (Kabsch)."""
    spread = np.einsum(
        "fvi,vj->fij", frames - frames.mean(axis=1, keepdims=True), shape - shape.mean(axis=0)
    )
    left, _, right = np.linalg.svd(spread.astype(np.float64))
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    rotations: Array = left @ right
    return rotations


def normals(matrix: Array, vectors: Array) -> Array:
    """Unit surface normals [..., 3] after `matrix`."""
    return unit(directions(np.swapaxes(inverse(matrix), -1, -2), vectors))
