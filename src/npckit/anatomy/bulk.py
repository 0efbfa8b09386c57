"""The thick of a body's trunk and head, as balls: what it lies on, once it has fallen."""

from functools import cached_property

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.solid import Solid
from npckit.core.arrays import Array

# Of the greatest depth. Thinner parts of the trunk and head are horns, ears, hats and spines.
_THICK = 0.4
_BALLS = 300
# Unit directions [32, 2] all round a plane.
AROUND = np.exp(2j * np.pi * np.arange(32) / 32).view(float).reshape(-1, 2)


class Bulk:
    """Balls that fill the thick of `solid`, less its limbs.

    Attributes:
        surface, radii: their centres, ready to be skinned, and their radii [B] in metres.
    """

    def __init__(self, solid: Solid) -> None:
        self._solid, rig = solid, solid.body.rig
        tops = (limb.joints[0] for limb in (*rig.legs, *rig.free_limbs))
        inner = ~landmarks.subtree(rig, *tops)[solid.owners]
        depths = np.where(inner | ~inner.any(), solid.depths, -1)
        voxels = np.flatnonzero(depths >= _THICK * depths.max())
        voxels = voxels[:: len(voxels) // _BALLS + 1]
        self.surface, self.radii = solid.riders(voxels), solid.depths[voxels] + solid.pitch / 2

    @cached_property
    def size(self) -> float:
        """The longest side of the body without its arms, wings and tail, or a third of it all."""
        solid, rig = self._solid, self._solid.body.rig
        outer = landmarks.subtree(rig, *rig.tail[:1], *(limb.shoulder for limb in rig.free_limbs))
        inner = solid.places[~outer[solid.owners]]
        return max(float(np.ptp(inner, axis=0).max()) if len(inner) else 0, solid.size / 3)

    def fall(self, centres: Array) -> float:
        """Measure how far it has yet to fall to y = 0, with its balls at `centres` [B, 3]."""
        middle = centres.mean(axis=0)
        offsets = (centres - middle).astype(np.float64)
        # Laid down along its length, its middle would be about this high.
        across = np.linalg.eigh(offsets.T @ offsets)[1].T[:2]
        thickness = (offsets @ (AROUND @ across).T + self.radii[:, None]).max(axis=0).mean()
        return float(max((centres[:, 1] - self.radii).min(), middle[1] - thickness, 0))
