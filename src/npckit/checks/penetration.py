"""The measure of the `penetration` gate: how deep a limb goes into the rest of the body."""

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
        depth, frame, ball, other = overlap.deepest(frames.moves)
        own = int(overlap.joints[ball])
        place = affine.points(frames.moves[frame, own], overlap.centres[ball])
        return Finding(depth / self._size, frame, place, (own, other))
