"""Bone heat: each bone warms the skin that is nearest to it, and the warmth spreads.

After Baran and Popović, "Automatic Rigging and Animation of 3D Characters", with rules for bodies
that are made of many islands. Lengths are shares of the body's height.
"""

from typing import Any

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.rigging.weights.bones import Bones
from npckit.rigging.weights.hull import Hull


def bone_heat(hull: Hull, bones: Bones) -> Array:
    """[W, B]: each bone's share in each vertex."""
    from scipy import sparse
    from scipy.sparse.linalg import splu

    held = bones.held(hull)
    distances = np.column_stack([_distances(hull, bones, bone) for bone in range(held.shape[1])])
    ranks = distances * np.where(_foreign(hull, held), 3, 1)[hull.islands]
    nearest, everyone = ranks.argmin(axis=1), np.arange(len(ranks))
    sources = ranks <= ranks.min(axis=1, keepdims=True) * 1.0001
    heat = 4 * hull.areas / np.maximum(distances[everyone, nearest], 1e-4) ** 2
    heat[hull.hidden(everyone, bones.nearest(nearest, hull.points))] *= 1e-4
    system = hull.laplacian + _ties(hull, ~held.any(axis=1)) + sparse.diags_array(heat)
    given = sources * (heat / sources.sum(axis=1))[:, None]
    shares: Array = splu(sparse.csc_array(system)).solve(given)
    return shares


def _distances(hull: Hull, bones: Bones, bone: int) -> Array:
    """[W]: from each vertex to `bone`; longer where the skin faces the bone and not away."""
    ways = hull.points - bones.nearest(bone, hull.points)
    cosines = np.sum(unit(ways) * hull.normals, axis=1)
    distances: Array = np.linalg.norm(ways, axis=1) / (0.5 * (cosines + 1.001))
    return distances


def _foreign(hull: Hull, held: Array) -> Array:
    """bool [I, B]: bones that belong to a smaller island, such as an arm set into a trunk."""
    volumes = np.prod(hull.boxes[:, 1] - hull.boxes[:, 0], axis=1)
    foreign = np.zeros(held.shape, dtype=bool)
    for island in np.flatnonzero(held.any(axis=1)):
        smaller = held[volumes < 0.5 * volumes[island]]
        claimed = np.any((smaller >= 0.6) & (smaller >= held[island]), axis=0)
        if held[island, ~claimed].any():
            foreign[island] = claimed
    return foreign


def _ties(hull: Hull, loose: Array) -> Any:
    """Sparse [W, W]: springs that pull the `loose` islands (bool [I]) after what they lie on."""
    from scipy import sparse

    count = len(hull.points)
    gaps, corners = np.full(count, np.inf), np.zeros((count, 3), np.int64)
    shares = np.zeros((count, 3))

    def meet(group: Array) -> None:
        # Halving finds the nearest other island with a few searches of each triangle.
        if len(group) < 2:
            return
        halves = np.array_split(group, 2)
        for ours, theirs in (halves, halves[::-1]):
            vertices = np.flatnonzero(np.isin(hull.islands, ours[loose[ours]]))
            if len(vertices):
                among = np.concatenate([hull.pieces[island] for island in theirs])
                found = hull.nearest(hull.points[vertices], among)
                nearer = found[0] < gaps[vertices]
                for best, new in zip((gaps, corners, shares), found, strict=True):
                    best[vertices[nearer]] = new[nearer]
                meet(ours)

    meet(np.arange(len(loose)))
    stiffness = hull.areas / 0.02**2 * np.exp(-((gaps / 0.02) ** 2))
    rows = np.repeat(np.arange(count), 3)
    pulls = (stiffness[:, None] * shares).ravel(), (rows, corners.ravel())
    return sparse.diags_array(stiffness) - sparse.coo_array(pulls, shape=(count, count))
