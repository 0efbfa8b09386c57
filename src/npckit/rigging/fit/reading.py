"""A reading of a solid: what each of its branches is, for one guess at its up and its front."""

from dataclasses import dataclass, field, replace

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.rigging.fit.backbone import Backbone
from npckit.rigging.fit.lines import ramp
from npckit.rigging.fit.parts import Pair, Parts


@dataclass(frozen=True, eq=False)
class Reading:
    """What each pair of `parts` is, if the body's `up` and `front` [3] are those, in the grid.

    Attributes:
        backbone: from the hips or, with no legs, from the rear of the trunk.
        score: about 1 for each pair of limbs that is plainly what it is taken for, less what no
            body does: to stand off balance, on fins, or with its trunk below its feet.
        legs: from the front. `arms`, `wings` and `fins` are from the head's end.
        springs: ears, horns and whatever else is no limb.
        hidden: it stands on two legs that a robe hides, or that are pressed together.
        serpent: it is all one tube, which `backbone` follows from the tip of the tail.
    """

    parts: Parts
    up: Array
    front: Array
    backbone: Backbone
    score: float = 0.0
    legs: list[Pair] = field(default_factory=list)
    arms: list[Pair] = field(default_factory=list)
    wings: list[Pair] = field(default_factory=list)
    fins: list[Pair] = field(default_factory=list)
    springs: list[Pair] = field(default_factory=list)
    hidden: bool = False
    serpent: bool = False

    @property
    def upright(self) -> bool:
        """Whether the trunk rises from the hips."""
        return self.rise > 0.8 and len(self.legs) < 2 and not self.serpent

    @property
    def limbs(self) -> int:
        """How many pairs of legs, arms and wings show."""
        return len(self.legs) + len(self.arms) + len(self.wings)

    @property
    def rise(self) -> float:
        """The sine of the trunk's slope."""
        return float(unit(self.backbone.at(0.65) - self.backbone.at(0)) @ self.up)

    def scored(self, gain: float) -> "Reading":
        """Add `gain` to the score."""
        return replace(self, score=self.score + gain)

    def bottom(self, pair: Pair) -> float:
        """Find the height of the lowest cell of `pair`."""
        return float((pair.cells @ self.up).min())

    def trunk_extent(self) -> tuple[float, float, float]:
        """Measure the width and the height of the trunk where it is thickest, and its length."""
        volume, left = self.parts.volume, np.cross(self.up, self.front)
        deepest = volume.cells[volume.depths.argmax()].astype(float)
        width, height = (
            float(np.linalg.norm(volume.exit(deepest, way) - volume.exit(deepest, -way))) + 1
            for way in (left, self.up)
        )
        thick = volume.cells[volume.depths > 0.3 * volume.depths.max()]
        return width, height, float(np.ptp(thick @ self.front)) + 1

    def on_head(self, root: Array, tip: Array) -> float:
        """Tell how surely what runs from `root` to `tip` [3] grows from the head, from 0 to 1."""
        backbone, volume = self.backbone, self.parts.volume
        at = backbone.fraction_of(root)
        beyond = (1 - at) * backbone.length / volume.depths[self.parts.anchor(root)]
        start = backbone.fraction_of(self.legs[0].root) if self.legs else 0.0
        neck = backbone.neck(start + 0.15 * (1 - start), 0.75)
        rises = float(unit(tip - root) @ self.up)
        # A centaur's head stands above its arms, where a muzzle lies ahead of horns.
        above = unit(backbone.at(1) - backbone.at(at)) @ self.up > 0.85 and beyond > 1.8
        if len(self.legs) > 1 and above and rises < 0.3:
            return 0.0
        if neck is None:
            # Little of the body lies beyond it, and it does not hang down.
            return ramp(beyond - rises, 1.0, 0.3) if self.upright else ramp(beyond, 3.0, 1.8)
        # Another narrowing further on is the neck, and the first was a waist.
        waist = rises < 0.3 and backbone.neck(at, at + 0.3 * (1 - at)) is not None
        return ramp((at - neck) * backbone.length / volume.size, -0.02, 0.1) * (0.2 if waist else 1)
