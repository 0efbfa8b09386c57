"""Following a clip's real vertices, for the gates on what it was generated to do."""

from functools import cached_property
from typing import Any

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.landmarks import Landmark
from npckit.checks.registry import between
from npckit.checks.results import Gate
from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.sampling import sample

# Enough vertices to tell how a part as a whole moves.
_ENOUGH = 400


class ClipTracker:
    """One clip on a `body` in its neutral pose, at the times that gates read, in body space."""

    def __init__(self, body: Body, clip: Clip) -> None:
        self.body, self.clip, self.times = body, clip, clip.even_times()

    def paths(self, vertices: Array) -> Array:
        """Skin `vertices` at every time: [F, V, 3]."""
        skinned = self.body.surface.subset(vertices).vertices(self.clip, self.times)
        return np.asarray(skinned @ self.body.rig.frame[:3, :3].T)

    @cached_property
    def matrices(self) -> Array:
        """[F, J, 4, 4], from each joint's space to body space."""
        poses = sample(self.body.skeleton, self.clip, self.times)
        return np.asarray(self.body.rig.frame @ self.body.skeleton.model_matrices(poses))

    def moves(self, mark: Landmark) -> Array:
        """Measure [F, 3] how far the middle of `mark` is from where its parent would carry it."""
        middles = self.paths(some(mark.vertices)).mean(axis=1)
        if mark.parent >= 0:
            back = self.matrices[0, mark.parent] @ affine.inverse(self.matrices[:, mark.parent])
            middles = affine.points(back, middles)
        return np.asarray(middles - middles[0])

    def frame(self, fraction: float) -> int:
        """Find the frame nearest to that `fraction` of the clip."""
        return round(float(np.clip(fraction, 0, 1)) * (len(self.times) - 1))

    def gate(self, id: str, value: float, fault: str = "", frame: Any = None, **found: Any) -> Gate:
        """Judge `value`, which was found at `frame`, as `registry.between` does."""
        time = None if frame is None else float(self.times[frame])
        return between(id, self.clip.name, value, fault, time=time, **found)


def some(vertices: Array) -> Array:
    """Sample `vertices` evenly."""
    return vertices[:: len(vertices) // _ENOUGH + 1]
