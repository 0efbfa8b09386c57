"""The measure of the `tear` gate: how far surfaces come apart that lie on each other at rest.

Layers face the same way: a sleeve and its arm, hair and its scalp, the two sides of a seam.
Surfaces that face each other only meet, as lips do, or a hand and a hip, and are free to part.
"""

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.anatomy.solid import Solid, flesh_triangles
from npckit.checks.deforming import Finding, Frames, draw, weight_gaps
from npckit.core.arrays import Array, unit
from npckit.core.mesh import face_vectors

# Of the body's size: surfaces that are this near touch.
_TOUCH = 0.01
# Of the body's size: nothing is seen of surfaces that are this far under the skin.
_BURIED = 0.02
# The sine of the least angle by which the inner side of an arm faces the trunk.
_INNER = 0.1
# A hinge reaches this far from its joint, of the body's size, and keeps within the angle of this
# sine from the plane across its bone. A sleeve goes further down the bone.
_HINGE, _RING = 0.13, 0.5
# The cosine of the widest angle between two layers.
_ALIKE = 0.7
# Points that are strewn over the skin, and the most patches of contact that are followed.
_STREWN, _PATCHES = 30_000, 40
# The pairs of points that stand for a patch. Fewer are a corner that grazes something.
_PAIRS = 8
# A patch has parted by the gap of this one of them, counted from the narrowest.
_RANK = 2
# Points whose weights differ by less than this move together.
_UNLIKE = 0.05
# Irrational steps, which strew points evenly over a triangle.
_STEPS = np.array([0.7548776662, 0.5698402910])


class Tear:
    """Follows pairs of points that touch, on separate pieces of `body`, and are weighted unlike."""

    def __init__(self, body: Body, solid: Solid | None, size: float) -> None:
        self._size = size
        corners, mixes = _touching(body, solid, size)
        used, numbers = np.unique(corners, return_inverse=True)
        self._surface, self._corners = body.surface.subset(used), numbers.reshape(corners.shape)
        self._mixes = mixes.astype(np.float32)
        self._owners = body.surface.owners[corners[..., 0]]
        self._rest = _lengths(self._points(body.vertices[None, used]))[0]

    def measure(self, frames: Frames) -> Finding:
        """Find the widest gap that opens, as a fraction of the body's size."""
        if not len(self._corners):
            return Finding()
        points = self._points(frames.skin(self._surface))
        # A part that a clip shrinks away is hidden, not torn off.
        scales = frames.scales[:, self._owners]
        gaps = _lengths(points) / np.maximum(scales.max(axis=-1), 1) - self._rest
        gaps *= scales.min(axis=-1) > 0.1
        # A ball that turns in its socket slides, but stays put near its axis.
        widths = np.sort(gaps, axis=2)[..., _RANK]
        frame, patch = map(int, np.unravel_index(widths.argmax(), widths.shape))
        pair = gaps[frame, patch].argmax()
        first, second = self._owners[patch, pair].tolist()
        value = max(float(widths[frame, patch]), 0) / self._size
        return Finding(value, frame, points[frame, patch, pair, 0], (first, second))

    def _points(self, vertices: Array) -> Array:
        """Place the pairs [F, P, _PAIRS, 2, 3] where the `vertices` [F, V, 3] are."""
        return np.asarray(
            sum(self._mixes[..., i, None] * vertices[:, self._corners[..., i]] for i in range(3))
        )


def _lengths(pairs: Array) -> Array:
    return np.asarray(np.linalg.norm(pairs[..., 0, :] - pairs[..., 1, :], axis=-1))


def _touching(body: Body, solid: Solid | None, size: float) -> tuple[Array, Array]:
    """Find P patches of contact, each as pairs of points on triangles.

    Returns their corners [P, _PAIRS, 2, 3], the nearest first, and barycentric weights for those.
    """
    surface, rig, triangles = body.surface, body.rig, flesh_triangles(body)
    loose = landmarks.subtree(rig, *(c.joints[0] for c in rig.of_kind("spring", "jaw")))
    faces = face_vectors(body.vertices, triangles)
    chosen = draw(np.linalg.norm(faces, axis=1), _STREWN)
    along = np.outer(np.arange(_STREWN), _STEPS) % 1
    along = np.where(along.sum(axis=1, keepdims=True) > 1, 1 - along, along)
    mixes = np.column_stack([along, 1 - along.sum(axis=1)])
    order = (mixes.argmax(axis=1)[:, None] + np.arange(3)) % 3
    corners, mixes = (np.take_along_axis(a, order, axis=1) for a in (triangles[chosen], mixes))
    points = np.einsum("nc,nca->na", mixes, body.vertices[corners])

    pieces, normals = _pieces(triangles, len(surface))[corners[:, 0]], unit(faces)[chosen]
    pairs = _neighbours(points, _TOUCH * size)
    pairs = pairs[pieces[pairs[:, 0]] != pieces[pairs[:, 1]]]
    pairs = pairs[np.sum(normals[pairs[:, 0]] * normals[pairs[:, 1]], axis=1) > _ALIKE]
    owners = surface.owners[corners[pairs, 0]]
    pairs = pairs[~loose[owners].any(axis=1) & ~_passing(body, owners, points[pairs[:, 0]])]
    if solid:
        # What parts deep inside the body, as a ball does from its socket, is not seen.
        voxels = solid.at(points[pairs[:, 0]])
        pairs = pairs[(voxels < 0) | (solid.depths[voxels] <= _BURIED * size + solid.pitch)]
    seams = _on_rim(triangles, len(surface))[corners[pairs]].any(axis=2).all(axis=1)
    owners = surface.owners[corners[pairs, 0]]
    pairs = pairs[seams | ~_hinged(body, owners, points[pairs[:, 0]], size)]
    unlike = weight_gaps(surface, *corners[pairs, 0].T)
    pairs, unlike = pairs[unlike > _UNLIKE], unlike[unlike > _UNLIKE]
    # A patch is where one bone's part of a piece lies on one bone's part of another.
    sides = (pieces * (len(body.skeleton) + 1) + surface.owners[corners[:, 0]])[pairs]
    keys = sides.min(axis=1) * (sides.max(initial=0) + 1) + sides.max(axis=1)
    _, patches, counts = np.unique(keys, return_inverse=True, return_counts=True)
    kept = np.argsort(-np.bincount(patches, unlike**2), kind="stable")
    kept = kept[counts[kept] >= _PAIRS][:_PATCHES]
    evenly = (np.arange(_PAIRS) + 0.5) / _PAIRS
    rows = (np.cumsum(counts) - counts)[kept, None] + (counts[kept, None] * evenly).astype(int)
    pairs = pairs[np.argsort(patches, kind="stable")[rows]]
    return corners[pairs], mixes[pairs]


def _passing(body: Body, owners: Array, places: Array) -> Array:
    """Mark [P] the pairs of `owners` [P, 2], at `places` [P, 3], that only lie side by side.

    They are on two limbs, or on the trunk and a forearm, a tail or the inside of a hanging arm.
    """
    limbs, outer = np.full(len(body.skeleton), -1), np.zeros(len(body.skeleton), bool)
    for index, limb in enumerate((*body.rig.legs, *body.rig.free_limbs, *body.rig.of_kind("tail"))):
        limbs[landmarks.subtree(body.rig, limb.joints[0])] = index
        if limb.kind != "leg":
            outer |= landmarks.subtree(body.rig, *limb.joints[1:])
    first, second = limbs[owners].T
    beside = ((first >= 0) & (second >= 0)) | outer[owners].any(axis=1)
    for limb in body.rig.free_limbs:
        own = (owners == limb.shoulder).any(axis=1)
        offsets = places[own] - body.places[limb.shoulder]
        along = unit(body.ends[limb.shoulder] - body.places[limb.shoulder])
        beside[own] |= limb.sign * unit(offsets - np.outer(offsets @ along, along))[:, 0] < -_INNER
    return np.asarray((first != second) & beside)


def _hinged(body: Body, owners: Array, places: Array, size: float) -> Array:
    """Mark [P] the pairs of `owners` [P, 2] whose `places` [P, 3] ring a joint outside the trunk.

    Closed parts slide on each other there, as a doll's do, and nothing opens.
    """
    chains = (*body.rig.legs, *body.rig.free_limbs, *body.rig.of_kind("head", "tail"))
    turning = landmarks.subtree(body.rig, *(chain.joints[0] for chain in chains))
    offsets = places[:, None] - body.places[owners]
    bones = body.ends - body.places
    if (head := body.rig.head) is not None:
        # Its bone may end at an ear or in the hair.
        bones[head] = 2 * (body.joint_vertices([head]).mean(axis=0) - body.places[head])
    bones = bones[owners]
    along, away = np.sum(offsets * unit(bones), axis=2), np.linalg.norm(offsets, axis=2)
    # A large head sits on the shoulders with all its breadth.
    reach = np.maximum(_HINGE * size, np.linalg.norm(bones, axis=2) * (owners == head))
    rings = turning[owners] & (away < reach) & (along < _RING * away)
    return np.asarray(rings.any(axis=1) & (owners[:, 0] != owners[:, 1]))


def _on_rim(triangles: Array, count: int) -> Array:
    """Mark [count] the vertices on a boundary edge: in a closed fan, each neighbour cancels."""
    turns = np.roll(triangles, 1, axis=1) - np.roll(triangles, -1, axis=1)
    return np.asarray(np.bincount(triangles.ravel(), turns.ravel(), count) != 0)


def _neighbours(points: Array, side: float) -> Array:
    """List pairs [P, 2] of `points` [N, 3] that share a cube of that `side`, in one of 2 grids."""
    found = []
    for shift in (0, 0.5):
        keys = ((points - points.min(axis=0)) / side + shift).astype(np.int64) @ [1, 2**20, 2**40]
        order = np.argsort(keys, kind="stable")
        for step in (1, 2, 4):
            same = np.flatnonzero(keys[order[step:]] == keys[order[:-step]])
            found.append(np.column_stack([order[same], order[same + step]]))
    return np.concatenate(found)


def _pieces(triangles: Array, count: int) -> Array:
    """Label [count] the vertices by connected piece. SciPy would take longer to import."""
    labels = np.arange(count)
    while np.ptp(corners := labels[triangles], axis=1).any():
        np.minimum.at(labels, corners.ravel(), corners.min(axis=1).repeat(3))
        while ((above := labels[labels]) != labels).any():
            labels = above
    return labels
