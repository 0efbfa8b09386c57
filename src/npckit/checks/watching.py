"""Following a clip's real vertices, for the gates on what it was generated to do."""

from functools import cached_property

import numpy as np

from npckit.checks.results import Gate
from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.motion.generate.landmarks import Landmark
from npckit.motion.generate.puppet import Puppet

# Enough vertices to tell how a part as a whole moves.
_ENOUGH = 400


class Watch:
    """One clip on a bound puppet, at the times that gates read. Places are in body space."""

    def __init__(self, puppet: Puppet, clip: Clip) -> None:
        self.puppet, self.clip, self.times = puppet, clip, clip.even_times()

    def paths(self, vertices: Array) -> Array:
        """[F, V, 3]."""
        surface = self.puppet.body.surface.subset(vertices)
        return self.puppet.seen(surface.vertices(self.clip, self.times))

    @cached_property
    def matrices(self) -> Array:
        """[F, J, 4, 4], from each joint's space to model space."""
        skeleton = self.puppet.skeleton
        return skeleton.model_matrices(sample(skeleton, self.clip, self.times))

    def moves(self, mark: Landmark) -> Array:
        """[F, 3]: how far the middle of `mark` is from where its parent would have carried it."""
        surface = self.puppet.body.surface.subset(some(mark.vertices))
        middles = surface.vertices(self.clip, self.times).mean(axis=1, dtype=np.float64)
        if mark.parent >= 0:
            back = self.matrices[0, mark.parent] @ affine.inverse(self.matrices[:, mark.parent])
            middles = np.einsum("fab,fb->fa", back[:, :3, :3], middles) + back[:, :3, 3]
        return self.puppet.seen(middles - middles[0])

    def frame(self, share: float) -> int:
        """The frame nearest to that `share` of the clip."""
        return round(float(np.clip(share, 0, 1)) * (len(self.times) - 1))

    def gate(
        self,
        id: str,
        value: float,
        fault: str,
        *,
        least: float = -np.inf,
        most: float = np.inf,
        unit: str = "m",
        frame: int | None = None,
        where: str | None = None,
    ) -> Gate:
        """The verdict on `value`. Its limit is the bound that it misses, or else the nearer one."""
        sound = least <= value <= most
        return Gate(
            id,
            self.clip.name,
            "pass" if sound else "fail",
            float(value),
            float(least if value - least < most - value else most),
            unit,
            None if frame is None else float(self.times[frame]),
            where,
            message="" if sound else fault,
        )


def worst(gates: list[Gate]) -> Gate:
    """Of one gate on several parts, the one that fails by most, or else passes by least."""

    def margin(gate: Gate) -> float:
        return abs((gate.value or 0) - (gate.limit or 0)) * (-1 if gate.status == "fail" else 1)

    return min(gates, key=margin)


def some(vertices: Array) -> Array:
    """An even sample of `vertices`."""
    return vertices[:: len(vertices) // _ENOUGH + 1]
