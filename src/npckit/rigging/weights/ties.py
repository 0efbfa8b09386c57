"""Ties between islands, by which what touches or nests moves together.

Lengths are fractions of the body's height.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.rig import Rig
from npckit.rigging.weights.joints import joint_distances
from npckit.rigging.weights.sources import Sources
from npckit.rigging.weights.welded import WeldedMesh

# The distances over which a tie fades: from an island with no bone, and between two with bones.
_RIDER, _LAYER = 0.025, 0.015
# How much firmer the latter is, since it works against the heat of those bones.
_GRIP = 3.0
# Layers are tied only if their bones are at most this many joints apart.
_KIN = 3


@dataclass(frozen=True, eq=False)
class Ties:
    """A spring from each welded vertex to a point on another island, which it does not pull back.

    Attributes:
        stiffness: [W], in the units of the cotangent Laplacian; 0 where there is none.
        gaps: [W], its length.
        corners, barycentric: [W, 3], the point.
    """

    stiffness: Array
    gaps: Array
    corners: Array
    barycentric: Array

    def matrix(self) -> Any:
        """Build their part of the heat equation, sparse [W, W]."""
        from scipy import sparse

        count = len(self.stiffness)
        rows = np.repeat(np.arange(count), 3)
        pulls = (self.stiffness[:, None] * self.barycentric).ravel(), (rows, self.corners.ravel())
        matrix = sparse.diags_array(self.stiffness) - sparse.coo_array(pulls, shape=(count, count))
        matrix.eliminate_zeros()
        return matrix


def rider_ties(welded: WeldedMesh, boned: Array) -> Ties:
    """Tie the islands that are not `boned` (bool [I]) to what they lie on."""
    order = np.argsort(~boned, kind="stable")
    gaps, corners, barycentric = welded.supports(order, given=int(boned.sum()))
    # A tooth is held by its root, however near its tip comes to the other jaw.
    feet, normals = (
        np.einsum("wk,wki->wi", barycentric, each[corners])
        for each in (welded.points, welded.normals)
    )
    buried = np.isfinite(gaps) & (np.sum((welded.points - feet) * normals, axis=1) < 0)
    gaps[buried] = 0
    reach = np.minimum(_RIDER, welded.sizes / 8)[welded.islands]
    stiffness = welded.areas / _RIDER**2 * np.exp(-((welded.beyond_least(gaps) / reach) ** 2))

    # Hair that brushes an arm still belongs to the head: the main support takes nearly all.
    hosts = welded.islands[corners[:, 0]]
    pairs = np.unique(welded.islands * len(boned) + hosts, return_inverse=True)[1]
    claims = np.bincount(pairs, stiffness)[pairs] * np.bincount(welded.islands, welded.areas)[hosts]
    best = np.full(len(boned), np.finfo(float).tiny)
    np.maximum.at(best, welded.islands, claims)
    return Ties(stiffness * (claims / best[welded.islands]) ** 4, gaps, corners, barycentric)


def footprints(welded: WeldedMesh, boned: Array, riders: Ties) -> Any:
    """Find where each island is held: sparse [I, W], a mean of vertices for each.

    Those are its own, as firmly as `riders` ties them. The corners of a coarse piece, such as a
    shield, may be far from the skin that bears it, and then that skin counts instead.
    """
    from scipy import sparse

    count, islands = len(welded.points), welded.islands
    masses = riders.stiffness + 1e-6 * welded.areas
    rows, columns = islands, np.arange(count)
    coarse = ~boned & (welded.island_means(welded.areas) > _RIDER**2)
    if coarse.any() and boned.any():
        skin = np.flatnonzero(boned[islands])
        gaps, corners, _ = welded.nearest(welded.points[skin], welded.triangles_of(coarse))
        touch = welded.areas[skin] / _RIDER**2 * np.exp(-((gaps / _LAYER) ** 2))
        masses = np.where(coarse[islands], masses / np.bincount(islands, masses)[islands], masses)
        masses = np.concatenate([masses, touch])
        rows, columns = np.append(rows, islands[corners[:, 0]]), np.append(columns, skin)
    return sparse.csr_array((masses / np.bincount(rows, masses)[rows], (rows, columns)))


def layer_ties(welded: WeldedMesh, sources: Sources, hard: Array, rig: Rig) -> list[Ties]:
    """Tie islands with bones to each other, both ways, where they wrap the same part of the body.

    A sleeve and its arm lie on one side of their bones. Two legs, or an arm and a flank, meet
    from opposite sides, and stay free. `hard` (bool [I]) are the islands that do not bend.
    """
    order, hops = np.flatnonzero(sources.boned), joint_distances(rig)
    joints, outwards = sources.joints.argmax(axis=1), unit(sources.ways)
    found, closed = [], welded.openness < 0.1
    for islands in (order, order[::-1]):
        gaps, corners, barycentric = welded.supports(islands, given=1)
        side, facing = (
            np.einsum("wk,wki,wi->w", barycentric, ways[corners], ways)
            for ways in (outwards, welded.normals)
        )
        akin = hops[joints[:, None], joints[corners]] <= _KIN
        akin &= ~sources.foreign[welded.islands[:, None], joints[corners]]
        # A cape swings free of the body, and one closed part of a doll turns in the next.
        akin &= sources.cloth[:, None] == sources.cloth[corners]
        akin &= ~(hard[welded.islands[corners]] & closed[welded.islands, None])
        # Surfaces that cross, as at a ball joint, are no layers. A lining faces inwards, and is.
        layered = np.interp(side, (0.3, 1), (0, 1)) ** 2 * facing**4 * np.sum(barycentric * akin, 1)
        stiffness = _GRIP * welded.areas / _LAYER**2 * np.exp(-((gaps / _LAYER) ** 2)) * layered
        found.append(Ties(stiffness, gaps, corners, barycentric))
    return found
