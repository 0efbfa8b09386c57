"""Skin weights: making them sound, and counting them."""

import math
from collections.abc import Sequence

import numpy as np

from npckit.core.arrays import Array
from npckit.core.mesh import Mesh

MAX_INFLUENCES = 8
# glTF stores joints and weights in sets of four, and some engines read only the first set.
SET_WIDTH = 4
# Weights stored as bytes, or through Draco, miss 1 by up to half of this.
SUM_TOLERANCE = 0.01
# Only eight stay in the end; these are enough to fit them to.
_MOST_RANKED = 32


def weight_error(weights: Array) -> Array:
    """[V]: how far each vertex's `weights` [V, K] are from being shares that sum to 1."""
    negative = np.maximum(-weights, 0).sum(axis=1)
    error: Array = np.nan_to_num(np.maximum(np.abs(weights.sum(axis=1) - 1), negative), nan=1.0)
    return error


def ranked(vertices: Array, joints: Array, weights: Array, count: int) -> tuple[Array, Array]:
    """Joints and weights [count, K] from a list [N] of each; heaviest first, then by joint.

    Weights stay as they are given, and unused places are 0.
    """
    order = np.lexsort((joints, -weights, vertices))
    ranks = np.arange(len(order)) - np.searchsorted(vertices[order], vertices[order])
    order, ranks = order[ranks < _MOST_RANKED], ranks[ranks < _MOST_RANKED]
    shape = count, ranks.max(initial=0) + 1
    slots, shares = np.zeros(shape, np.int32), np.zeros(shape)
    slots[vertices[order], ranks], shares[vertices[order], ranks] = joints[order], weights[order]
    return slots, shares


def tidy(joints: Array, weights: Array) -> tuple[Array, Array]:
    """Sort influences [V, K] heaviest first, summing to 1, with no joint twice.

    The result is as many sets of four wide as it needs, with joint 0 in the unused places. A vertex
    with no weight at all follows its first joint.
    """
    shares = np.where(np.isfinite(weights) & (weights > 0), weights, 0.0).astype(np.float64)
    for later in range(1, joints.shape[1]):
        for earlier in range(later):
            repeats = (joints[:, later] == joints[:, earlier]) & (shares[:, later] > 0)
            shares[repeats, earlier] += shares[repeats, later]
            shares[repeats, later] = 0
    shares[~shares.any(axis=1), 0] = 1
    order = np.argsort(-shares, axis=1, kind="stable")
    joints, shares = (np.take_along_axis(array, order, axis=1) for array in (joints, shares))
    totals = shares.sum(axis=1, keepdims=True)
    # Weights that are right to float32's precision keep their exact bits.
    shares /= np.where(np.abs(totals - 1) < 1e-7, 1, totals)
    result = shares.astype(np.float32)
    width = SET_WIDTH * max(1, math.ceil(result.any(axis=0).sum() / SET_WIDTH))
    joints = np.where(result > 0, joints, 0)
    return widened(joints[:, :width], width), widened(result[:, :width], width)


def widened(values: Array, width: int) -> Array:
    """Pad joints or weights [V, K] with unused places, to [V, width]."""
    return (
        values
        if values.shape[1] == width
        else np.pad(values, ((0, 0), (0, width - values.shape[1])))
    )


def stacked(arrays: Sequence[Array]) -> Array:
    """Join the joints, or the weights, of several meshes, as wide as the widest."""
    width = max(array.shape[1] for array in arrays)
    return np.concatenate([widened(array, width) for array in arrays])


def influences(mesh: Mesh) -> int:
    """Count the most joints that move one vertex of `mesh`."""
    return 0 if mesh.weights is None else int(np.count_nonzero(mesh.weights, axis=1).max())
