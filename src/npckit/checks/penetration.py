"""The measure of the `penetration` gate: how deep a limb goes into the rest of the body."""

import numpy as np

from npckit.anatomy.overlap import Overlap
from npckit.anatomy.solid import Solid
from npckit.checks.deforming import Finding, Frames
from npckit.core import affine


class Penetration:
    """Follows the limbs of `solid`."""

    def __init__(self, solid: Solid, size: float) -> None:
        self._overlap, self._size = Overlap(solid), size

    def measure(self, frames: Frames) -> Finding:
        """Find the deepest overlap, as a fraction of the body's size."""
        overlap = self._overlap
        if not len(overlap.joints):
            return Finding()
        depths, joints = overlap.depths(frames.moves)
        frame, ball = map(int, np.unravel_index(depths.argmax(), depths.shape))
        own = int(overlap.joints[ball])
        place = affine.points(frames.moves[frame, own], overlap.centres[ball])
        value = float(depths[frame, ball]) / self._size
        return Finding(value, frame, place, (own, int(joints[frame, ball])))
