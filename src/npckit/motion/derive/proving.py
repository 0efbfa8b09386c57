"""Measuring a clip as the gates will, and planting it where it misses them."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.anatomy.bulk import Bulk
from npckit.anatomy.contact import Contact
from npckit.anatomy.movement import Movement
from npckit.anatomy.overlap import Overlap
from npckit.anatomy.solid import Solid
from npckit.core.clip import Clip
from npckit.motion.finish import grounding
from npckit.motion.finish.grounding import Candidate


class Prover:
    """Measures clips of `body`, which is in its neutral pose, against the `limits` by gate."""

    def __init__(self, body: Body, limits: Mapping[str, float]) -> None:
        self._body, self._limits = body, limits

    def grounded(self, clip: Clip) -> Candidate:
        """Measure how a clip that states its kind and looping meets the ground."""
        return grounding.assess(Contact(self._body, clip), self._limits)

    def planted(self, clip: Clip, *, keep_ends: bool) -> Candidate:
        """Plant `clip` with the whole-body solver, which is slow but holds any skin."""
        take = Movement.of(self._body, clip)
        return grounding.plant_until_it_passes(
            take, self._limits, lambda _: {}, shape=None, keep_ends=keep_ends, thorough=False
        )

    def penetration(self, clip: Clip) -> tuple[float, bool]:
        """Measure how deep a limb goes into the body, over the gate's limit; and if by an arm."""
        if self._overlap is None or not len(self._overlap[0].joints):
            return 0.0, False
        (overlap, size), body, times = self._overlap, self._body, clip.even_times()
        matrices = body.surface.matrices(clip, times, np.arange(len(times)))
        depth, _, ball, other = overlap.deepest(matrices @ body.to_bind)
        arms = landmarks.subtree(body.rig, *(arm.shoulder for arm in body.rig.arms))
        by_arm = arms[overlap.joints[ball]] or arms[other]
        return depth / size / max(self._limits["penetration"], 1e-9), bool(by_arm)

    @cached_property
    def _overlap(self) -> tuple[Overlap, float] | None:
        solid = Solid.of(self._body)
        return (Overlap(solid), Bulk(solid).size) if solid else None
