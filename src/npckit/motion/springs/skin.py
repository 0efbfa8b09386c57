"""What a swing does to the skin. The simulation sees only points, each as if it had one joint."""

from collections.abc import Sequence

import numpy as np

from npckit.anatomy.body import Body
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.topology import triangle_areas
from npckit.motion.springs.chains import SpringChain

# A triangle is strained with an edge over so many times its length, or under so much of its area.
_LONGEST, _SMALLEST = 1.8, 0.3
# The fraction of all the skin that a swing may strain, and of the body's size that it may add to
# a strained edge.
_MOST_STRAINED, _MOST_ADDED = 0.012, 0.04
# Triangles that are followed, and one frame in so many.
_FOLLOWED, _EVERY = 600, 3
# Contact bands: skin this low is on the ground.
_LOW = 1.5


class SwungSkin:
    """The part of the skin of `body` that `chains` move."""

    def __init__(self, body: Body, chains: Sequence[SpringChain]) -> None:
        surface, self._body = body.surface, body
        self._moved = np.unique(np.concatenate([chain.vertices for chain in chains]))
        self._surface = surface.subset(self._moved)
        areas = triangle_areas(body.vertices, surface.triangles)
        own = np.flatnonzero(np.isin(surface.triangles, self._moved).any(axis=1) & (areas > 0))
        every = len(own) // _FOLLOWED + 1
        self._fractions = areas[own[::every]] * every / (areas.sum() + 1e-30)
        used, corners = np.unique(surface.triangles[own[::every]], return_inverse=True)
        self._followed, self._corners = surface.subset(used), corners.reshape(-1, 3)
        self._rest = body.vertices[used].astype(np.float32)

    def strain(self, clip: Clip) -> Array:
        """Measure [2, n], in some frames, how much skin is strained, and its worst edge."""
        from npckit.core.kernels.strain import fill_strains

        times = clip.even_times()
        points = self._followed.vertices(clip, times[:: max(_EVERY, len(times) // 400)])
        longest = np.full((len(points), len(self._corners)), _LONGEST)
        stretches, areas, excesses = strains = np.empty((3, *longest.shape))
        fill_strains(self._rest, points, self._corners, longest, strains)
        faults = (np.maximum(stretches - longest, 0) + (areas < _SMALLEST)) @ self._fractions
        return np.array([faults, excesses.max(axis=1, initial=0) / self._body.size])

    def is_strained(self, swung: Clip, keyed: Array) -> bool:
        """Tell whether `swung` adds too much to the `strain` of the clip as it was `keyed`."""
        added = (self.strain(swung) - keyed).max(axis=1)
        return bool(np.any(added > (_MOST_STRAINED, _MOST_ADDED)))

    def drags(self, chains: Sequence[SpringChain], clip: Clip, swung: Clip, floors: Array) -> Array:
        """Mark [F, chains] where `swung` moves skin of `clip` on the ground, at `floors` [F]."""
        times, band = clip.even_times(), self._body.band
        low = floors[:, None] + _LOW * band
        near = np.flatnonzero(self._surface.scan(swung, times).depths < low.max())
        if not len(near):
            return np.zeros((len(times), len(chains)), bool)
        before, after = (self._surface.subset(near).vertices(c, times) for c in (clip, swung))
        drags = (after[..., 1] < low) & (np.linalg.norm(after - before, axis=-1) > band / 10)
        # A clip that buries the skin has no clean contact to spoil, so long as it goes no deeper.
        if (deepest := (before[..., 1] - floors[:, None]).min()) < -band:
            drags &= after[..., 1] - floors[:, None] < deepest
        parts = (np.isin(self._moved[near], chain.vertices) for chain in chains)
        return np.column_stack([drags[:, part].any(axis=1) for part in parts])
