"""Carrying a body that flies or swims, which no feet hold up."""

from collections.abc import Sequence

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.arrays import Array
from npckit.motion.retarget.backbone import Backbone, is_long
from npckit.motion.retarget.bone_map import leg_pairs
from npckit.motion.retarget.legs import LegPair
from npckit.motion.retarget.poses import ACROSS, BodyMotion, Posing, aimed, at_rest, smoothed
from npckit.motion.retarget.soles import SourceTake, span_of

# An upright body leans into its flight by this fraction of the hang of its wings.
_LEAN = 0.5
_STATIONS = np.linspace(0, 1, 5)
_VERTICES = 400
# In spans: soles that are always higher are in flight; a body that is lower has come down; and
# one that is modelled deeper has its origin inside it, and so no ground.
_ALOFT, _LANDED, _INSIDE = 0.05, 0.15, 0.2
# Wings that go this deep into the ground know of none.
_THROUGH = 0.5
_EASE = 0.05


class Floating:
    """Places the target's trunk, and trails its legs. `scale` is its size over the source's.

    The target's wings `hang` by so many radians more than the source's.
    """

    def __init__(self, source: Body, target: Body, hang: float) -> None:
        self._source, self._target, self._lean = source, target, _LEAN * hang
        self._lines = None
        self.scale = target.extent / source.extent
        if is_long(source) and is_long(target):
            self._lines = Backbone.of(source), Backbone.of(target)
            self.scale = self._lines[1].length / self._lines[0].length
        legs = leg_pairs(source.rig, target.rig, aloft=True)
        self.pairs = [LegPair(source, theirs, target, ours) for theirs, ours in legs]
        self._skins = [_less_wings(body) for body in (source, target)]

    def carry(self, take: SourceTake, posing: Posing) -> Posing:
        """Add the pelvis's travel and the legs to a `posing` of the rest of the target."""
        posing = self._with_legs(take, self._leaning(posing))
        theirs, ours = (line.mean(axis=1) for line in self.lines(take.motion, posing.motion))
        homes = [line.mean(axis=(0, 1)) for line in self.lines(*map(at_rest, self._bodies))]
        shift = homes[1] + self.scale * (theirs - homes[0]) - ours
        shift[:, 1] += self._rise(take, posing.motion, shift[:, 1])
        return posing.shifted(self._target.pelvis, shift)

    def lines(self, theirs: BodyMotion, ours: BodyMotion) -> Sequence[Array]:
        """Follow like points [F, n, 3] of the two trunks, from the front."""
        if self._lines is None:
            return [motion.places[:, [motion.body.pelvis]] for motion in (theirs, ours)]
        return [self._lines[0].trace(theirs, _STATIONS), self._lines[1].trace(ours, _STATIONS)]

    def undersides(self, theirs: BodyMotion, ours: BodyMotion) -> Sequence[Array]:
        """Measure the height [F] of each body's lowest skin but for its wings, or of its pelvis."""
        return [
            motion.heights(skin, _VERTICES).min(axis=1)
            if len(skin)
            else motion.places[:, motion.body.pelvis, 1]
            for motion, skin in zip((theirs, ours), self._skins, strict=True)
        ]

    @property
    def _bodies(self) -> tuple[Body, Body]:
        return self._source, self._target

    def _leaning(self, posing: Posing) -> Posing:
        """Pitch the trunk forwards, and the neck less and less, so that the head looks ahead."""
        rig = self._target.rig
        shares = dict.fromkeys([self._target.pelvis, *rig.spine, *rig.tail], 1.0)
        shares |= {joint: 1 - (i + 1) / (len(rig.neck) + 1) for i, joint in enumerate(rig.neck)}
        leans = {j: quat.from_rotvec(share * self._lean * ACROSS) for j, share in shares.items()}
        return posing.turned({j: quat.multiply(posing.turns[j], by) for j, by in leans.items()})

    def _with_legs(self, take: SourceTake, posing: Posing) -> Posing:
        """Swing and draw up each leg from its own stance, as the source's is from its."""
        for pair in self.pairs:
            fall = take.fall_of(pair.theirs)
            chord = fall.ankle - fall.hip
            swing = aimed(take.motion.turns[:, self._source.pelvis], pair.chords[0], chord)
            extension = np.linalg.norm(chord, axis=1, keepdims=True) / pair.spans[0]
            wanted = quat.rotate(swing, pair.chords[1]) * extension
            posing = posing.turned(pair.turns(take.motion, fall, wanted))
        return posing

    def _rise(self, take: SourceTake, motion: BodyMotion, shift: Array) -> Array:
        """Find the further rise [F] that keeps it off the ground, or lands it, as the source."""
        source, span = self._source, span_of(self._source)
        if not all(map(len, self._skins)) or source.floor < -_INSIDE * span:
            return np.zeros(len(shift))
        theirs, ours = self.undersides(take.motion, motion)
        theirs = theirs.clip(min=0)
        lack = self.scale * theirs - ours - shift
        # Only a body that is modelled in the air shows a landing by coming near the ground.
        landed = np.clip(1 - theirs / (_LANDED * span), 0, 1) * (source.floor > _LANDED * span)
        rise = np.maximum(lack, lack * landed)
        if not landed.any():
            return np.full(len(shift), rise.max())
        return smoothed(rise, _EASE * take.rate, cyclic=take.cyclic)


def is_flight(take: SourceTake) -> bool:
    """Tell whether a winged source flies all through `take`.

    Flight is often keyed where the body stands. Its feet then dangle, or its wings beat through
    the ground.
    """
    motion, rig, span = take.motion, take.motion.body.rig, span_of(take.motion.body)
    if not (rig.wings and rig.legs):
        return bool(rig.wings)
    soles = np.min([fall.height + fall.floor for fall in take.falls], axis=0)
    wings = [joint for wing in rig.wings for joint in rig.below(wing.top)]
    beats = take.ground - motion.places[:, wings, 1].min() > _THROUGH * span
    off = soles.min() > _ALOFT * span or soles.max() < -_ALOFT * span
    return bool(off or (beats and (take.cyclic or take.support == "nothing")))


def _less_wings(body: Body) -> Array:
    """Index the vertices of the trunk, the head and the legs."""
    rig = body.rig
    outer = {j for top in (*rig.tail[:1], *(a.top for a in rig.free_limbs)) for j in rig.below(top)}
    return body.owned(set(np.flatnonzero(body.weighted).tolist()) - outer)
