"""Measuring a clip as the gates will, and planting it where it misses them."""

from functools import cached_property

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.bulk import Bulk
from npckit.anatomy.contact import Contact
from npckit.anatomy.movement import Movement
from npckit.anatomy.overlap import Overlap
from npckit.anatomy.solid import Solid
from npckit.core.clip import Clip
from npckit.motion.finish import grounding
from npckit.motion.finish.grounding import Candidate

# The gates' default limits: lengths in contact bands, and then fractions.
_BANDS = {"seam": 1 / 3, "sink": 1.0, "float": 1.0, "slide": 5 / 3}
_CONTACT, _PENETRATION = 0.25, 0.05
# One of so many of the gates' frames is tested for limbs in the body.
_EVERY = 2


class Prover:
    """Measures clips of `body`, which is in its neutral pose."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self._limits = {id: bands * body.band for id, bands in _BANDS.items()}
        self._limits["contact"] = _CONTACT

    def grounded(self, clip: Clip) -> Candidate:
        """Measure how a clip that states its kind and looping meets the ground."""
        return grounding.assess(Contact(self._body, clip), self._limits)

    def planted(self, clip: Clip, *, keep_ends: bool) -> Candidate:
        """Plant `clip` with the whole-body solver, which is slow but holds any skin."""
        take = Movement.of(self._body, clip)
        return grounding.plant_until_it_passes(
            take, self._limits, lambda _: {}, shape=None, keep_ends=keep_ends
        )

    def penetration(self, clip: Clip) -> float:
        """Measure how deep a limb goes into the rest of the body, over the gate's limit."""
        if self._overlap is None:
            return 0.0
        (overlap, size), body, times = self._overlap, self._body, clip.even_times()
        frames = slice(None, None, _EVERY)
        matrices = body.surface.matrices(clip, times, np.arange(len(times))[frames])
        return (
            float(overlap.depths(matrices @ body.to_bind)[0].max(initial=0)) / size / _PENETRATION
        )

    @cached_property
    def _overlap(self) -> tuple[Overlap, float] | None:
        solid = Solid.of(self._body)
        return solid and (Overlap(solid), Bulk(solid).size)
