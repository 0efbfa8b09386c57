"""A character as it is measured: its welded surface, its anatomy, and what it stands on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npckit.anatomy.feet import Foot, feet_of, supports
from npckit.anatomy.parts import Anatomy
from npckit.anatomy.structure import anatomy_of
from npckit.anatomy.travel import trunk
from npckit.core.character import Character
from npckit.core.surface import Surface

# A vertex this near the ground, in metres, touches it.
BAND = 0.003
# Limits hold up to this height in metres, and grow in proportion above it.
FULL_HEIGHT = 2.0


@dataclass(frozen=True, eq=False)
class Body:
    """A character's surface, with what all its clips share."""

    surface: Surface
    anatomy: Anatomy

    @classmethod
    def of(cls, character: Character) -> "Body":
        """The welded surface of `character`."""
        return cls(Surface.welded(character), anatomy_of(character))

    @cached_property
    def height(self) -> float:
        """In metres, at rest."""
        return float(np.ptp(self.surface.rest[:, 1])) if len(self.surface) else 0.0

    @property
    def growth(self) -> float:
        """The factor on every limit of length."""
        return max(1.0, self.height / FULL_HEIGHT)

    @property
    def band(self) -> float:
        """How near the ground a vertex must be to touch it."""
        return BAND * self.growth

    @cached_property
    def supports(self) -> list[Foot]:
        """The feet of its legs or, if it has no two, whatever stands on the ground at rest."""
        feet = feet_of(self.surface, self.anatomy.legs)
        return feet if len(feet) >= 2 else supports(self.surface)

    @property
    def pelvis(self) -> int:
        """The anatomy's pelvis or, if it has none, the joint at which the limbs branch."""
        return trunk(self.surface)[-1] if self.anatomy.pelvis is None else self.anatomy.pelvis

    @property
    def has_legs(self) -> bool:
        """Whether there are feet to plant, rather than a belly or a base."""
        return len(self.supports) >= 2
