"""The measure of the `stretch` gate: how much of the skin is pulled out or crushed."""

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.solid import flesh_triangles
from npckit.checks.deforming import Finding, Frames, draw, weight_gaps
from npckit.core.arrays import Array
from npckit.core.topology import triangle_areas

# Skin over a bent knee doubles its length, and that inside it loses most of its area.
_LONGEST, _SMALLEST = 2.0, 0.25
# A spike's length, as a fraction of the body, counts for this much of a fraction of the skin.
_SPIKE = 0.5
# Triangles that are drawn by area, by the gradient of their weights, and as likely spikes.
_CANDIDATES, _FOLLOWED, _SPIKES = 20_000, 400, 100


class Stretch:
    """Follows a sample of the triangles of `body`, which favours those where weights change."""

    def __init__(self, body: Body, size: float) -> None:
        surface, triangles = body.surface, flesh_triangles(body)
        sides = np.sqrt(triangle_areas(body.vertices, triangles)) + 1e-9 * size
        drawn, counts = np.unique(draw(sides, _CANDIDATES), return_counts=True)
        stands_for = counts * sides[drawn] / (counts @ sides[drawn])
        gaps = sum(weight_gaps(surface, triangles[drawn, 0], triangles[drawn, i]) for i in (1, 2))
        interest = stands_for * (1 + gaps * size / sides[drawn])
        kept, counts = np.unique(draw(interest, _FOLLOWED), return_counts=True)
        # A spike is too small to be drawn. Its corners follow joints that are far apart.
        places = np.vstack([body.places, np.zeros(3)])[surface.joints]
        anchors = np.einsum("vk,vka->va", surface.weights, places)
        spikes = np.argsort(-_longest_edges(anchors, triangles), kind="stable")[:_SPIKES]

        # The fraction of the skin that each stands for.
        fractions = interest.sum() * (stands_for / interest)[kept] * counts / _FOLLOWED
        self._fractions = np.append(fractions, np.zeros(len(spikes)))
        used, corners = np.unique(triangles[np.append(drawn[kept], spikes)], return_inverse=True)
        self._surface, self._corners = surface.subset(used), corners.reshape(-1, 3)
        self._rest, self._size = body.vertices[used].astype(np.float32), size

    def measure(self, frames: Frames) -> Finding:
        """Find the most skin that is stretched or crushed, or the longest spike if that is more.

        One is a fraction of all the skin, and the other of the body's size.
        """
        from npckit.core.kernels.strain import fill_strains

        points, owners = frames.skin(self._surface), self._surface.owners[self._corners]
        # A part that a clip scales as a whole, or hides, is not deformed.
        scales = frames.scales[:, owners]
        longest = _LONGEST * np.maximum(scales.max(axis=2), 1)
        smallest = _SMALLEST * np.minimum(scales.min(axis=2), 1) ** 2
        stretches, areas, excesses = strains = np.empty((3, *longest.shape))
        fill_strains(self._rest, points, self._corners, longest, strains)
        faults = (np.maximum(stretches - longest, 0) + (areas < smallest)) * self._fractions
        totals = faults.sum(axis=1)
        if excesses.max() * _SPIKE / self._size > totals.max():
            faults = excesses * _SPIKE / self._size
            totals = faults.max(axis=1)
        frame = int(totals.argmax())
        worst = int(faults[frame].argmax())
        place = points[frame, self._corners[worst]].mean(axis=0)
        joints = int(owners[worst].max()), int(owners[worst].min())
        return Finding(float(totals[frame]), frame, place, joints)


def _longest_edges(points: Array, triangles: Array) -> Array:
    """Measure [T] the longest edge of each triangle, squared."""
    edges = (points[triangles[:, i]] - points[triangles[:, i - 1]] for i in range(3))
    return np.asarray(np.max([np.einsum("ta,ta->t", edge, edge) for edge in edges], axis=0))
