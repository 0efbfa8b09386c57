"""How unlike two bodies are, so that each borrows the clips of the most like one."""

from dataclasses import dataclass

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.plans import traits_of

# What a difference in each proportion counts for. Legs decide a gait more than all else.
_LEGS, _LEAN, _TAIL = 3.0, 0.5, 1.0
# With no legs the lean decides: a serpent that stands up would slump in the clips of one that lies.
_LEGLESS_LEAN = 1.3


@dataclass(frozen=True)
class Proportions:
    """The shape of a body, whatever its size and its joints.

    Attributes:
        legs: their length over its height.
        lean: the sine of the trunk's angle from upright.
        tail: its length over the body's height, up to 1.
    """

    legs: float
    lean: float
    tail: float

    @classmethod
    def of(cls, body: Body) -> "Proportions":
        """Measure `body` in its neutral pose. A bare skeleton will do."""
        rig, places = body.rig, body.places
        if rig.pelvis is None:
            return cls(0.0, 0.0, 0.0)
        height = max(float(np.ptp(body.joint_vertices(rig.below(-1))[:, 1])), 1e-6 * body.extent)
        trunk = places[rig.head or rig.chest] - places[rig.pelvis]
        # A serpent's backbone may be all tail.
        _, up, ahead = (
            trunk if trunk.any() or not rig.tail else places[rig.pelvis] - places[rig.tail[-1]]
        )
        tail = float(body.reach[rig.tail[0]]) if rig.tail else 0.0
        legs = traits_of(body).leg_length
        return cls(legs, abs(float(np.sin(np.arctan2(ahead, up)))), min(tail / height, 1.0))

    def distance(self, other: "Proportions") -> float:
        """Measure how unlike `other` is: 0 for a twin, and about 1 from a chibi to a human.

        Only the parts that both have are compared.
        """
        legs = abs(self.legs - other.legs) if self.legs and other.legs else 0.0
        tail = abs(self.tail - other.tail) if self.tail and other.tail else 0.0
        lean = _LEAN if self.legs or other.legs else _LEGLESS_LEAN
        return _LEGS * legs + lean * abs(self.lean - other.lean) + _TAIL * tail
