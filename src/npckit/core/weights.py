"""Skin weights: making them sound, and limiting them to the four that engines use."""

from dataclasses import replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character, Note
from npckit.core.surface import Surface

MAX_INFLUENCES = 4
# Weights stored as bytes, or through Draco, miss 1 by up to half of this.
SUM_TOLERANCE = 0.01
# Only four stay in the end; these are enough to measure what that costs.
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


def tidy(joints: Array, weights: Array, *, most: int | None = None) -> tuple[Array, Array]:
    """Influences [V, K] heaviest first, summing to 1, with no joint twice and joint 0 unweighted.

    Only the `most` heaviest stay. A vertex with no weight at all follows its first joint.
    """
    padding = ((0, 0), (0, max(0, MAX_INFLUENCES - joints.shape[1])))
    joints = np.pad(joints, padding)
    shares = np.pad(np.where(np.isfinite(weights) & (weights > 0), weights, 0.0), padding)
    shares = shares.astype(np.float64)
    for later in range(1, joints.shape[1]):
        for earlier in range(later):
            repeats = (joints[:, later] == joints[:, earlier]) & (shares[:, later] > 0)
            shares[repeats, earlier] += shares[repeats, later]
            shares[repeats, later] = 0
    shares[~shares.any(axis=1), 0] = 1
    order = np.argsort(-shares, axis=1, kind="stable")[:, :most]
    joints, shares = (np.take_along_axis(array, order, axis=1) for array in (joints, shares))
    totals = shares.sum(axis=1, keepdims=True)
    # Weights that are right to float32's precision keep their exact bits.
    shares /= np.where(np.abs(totals - 1) < 1e-7, 1, totals)
    result = shares.astype(np.float32)
    return np.where(result > 0, joints, 0), result


def limit_influences(character: Character) -> Character:
    """`character` with at most four joints to a vertex, and one note on what that cost."""
    counts = [
        np.count_nonzero(mesh.weights, axis=1)
        for mesh in character.meshes
        if mesh.weights is not None
    ]
    meshes = []
    for mesh in character.meshes:
        if mesh.joints is None or mesh.weights is None or mesh.joints.shape[1] == MAX_INFLUENCES:
            meshes.append(mesh)
        else:
            joints, weights = tidy(mesh.joints, mesh.weights, most=MAX_INFLUENCES)
            meshes.append(replace(mesh, joints=joints, weights=weights))
    limited = replace(character, meshes=tuple(meshes))
    most = max((int(count.max()) for count in counts), default=0)
    if most <= MAX_INFLUENCES:
        return limited
    whole = Surface.of(character)
    changed = np.flatnonzero(whole.weights[:, MAX_INFLUENCES])
    before, after = whole.subset(changed), Surface.of(limited).subset(changed)
    shift = 0.0
    for clip in (None, *character.clips):
        times = np.linspace(0, clip.duration, 31) if clip else 0.0
        moved = before.vertices(clip, times) - after.vertices(clip, times)
        shift = max(shift, float(np.linalg.norm(moved, axis=-1).max()))
    message = (
        f"{len(changed):,} vertices had up to {most} joints; the four heaviest were kept, "
        f"and the largest vertex shift over all clips is {shift * 1000:.2f} mm"
    )
    where = character.meshes[whole.meshes[changed[0]]].name
    return limited.noting(Note("influences", message, value=most, where=where))
