"""Laying the target along a serpent's curve, with its belly down wherever the source's is."""

import numpy as np

from npckit.core.arrays import Array
from npckit.motion.retarget.backbone import Backbone
from npckit.motion.retarget.poses import UP, BodyMotion, Posing, aimed, smoothed
from npckit.motion.retarget.soles import SourceTake

# Vertices that are followed for each bone.
_VERTICES = 80
# Of the body's length: a belly under the first height is down, and over the second is not.
_DOWN, _RAISED = 0.005, 0.04
# Seconds over which a part is eased off the ground.
_EASE = 0.04
# Skin is only known once posed, so each round mends what the last one measured.
_ROUNDS = 3


class Crawling:
    """Places the target's backbone. `scale` is its length over the source's."""

    def __init__(self, source: Backbone, target: Backbone) -> None:
        self._source, self._target = source, target
        self.scale = target.length / source.length
        self._skins = [_skin_by_bone(line) for line in (source, target)]
        # Heads go with heads, and each other bone with those that it overlaps.
        theirs, ours = source.stations, target.stations
        self._beside = np.zeros((len(ours), len(theirs)), bool)
        self._beside[1:, 1:] = (theirs[1:] > ours[:-1, None]) & (theirs[:-1] < ours[1:, None])
        self._beside[0, 0] = True

    def lay(self, take: SourceTake, posing: Posing) -> Posing:
        """Aim each bone of a `posing` of the target along the source's curve, and place it."""
        line = self._target
        curve = self.scale * self._source.trace(take.motion, line.stations)
        # Each keeps its own place over the origin.
        homes = [each.points.mean(axis=0) * (1 - UP) for each in (self._source, line)]
        curve += homes[1] - self.scale * homes[0]
        if not all(len(vertices) for vertices, _ in self._skins):
            return self._along(posing, curve)
        theirs = self.scale * _undersides(take.motion, *self._skins[0]).clip(min=0)
        wanted = np.where(self._beside, theirs[:, None], np.inf).min(axis=2).clip(max=line.length)
        down = np.interp(wanted / line.length, (_DOWN, _RAISED), (1, 0))
        for _ in range(_ROUNDS):
            lows = _undersides(self._along(posing, curve).motion, *self._skins[1])
            lacks = np.maximum(np.nan_to_num(wanted - lows, neginf=0) * down, -lows)
            lifts = np.maximum(lacks, np.column_stack([lacks[:, 1:], lacks[:, -1]]))
            curve[..., 1] += smoothed(lifts, _EASE * take.rate, cyclic=take.cyclic)
        posing = self._along(posing, curve)
        lowest = _undersides(posing.motion, *self._skins[1]).min(axis=1)
        return posing.shifted(line.body.pelvis, UP * (theirs.min(axis=1) - lowest)[:, None])

    def _along(self, posing: Posing, curve: Array) -> Posing:
        """Lay the bones along the chords of `curve` [F, N + 1, 3], as near to it as they come."""
        line = self._target
        turns = np.stack([posing.turns[joint] for joint in line.joints], axis=1)
        turns = aimed(turns, np.diff(line.points, axis=0), np.diff(curve, axis=1))
        posing = posing.turned(dict(zip(line.joints, turns.swapaxes(0, 1), strict=True)))
        # What is low bears the body, and so keeps its place best.
        weights = 1 / (np.abs(curve[..., 1:2]) + _RAISED * line.length) ** 2
        misses = curve - line.trace(posing.motion, line.stations)
        return posing.shifted(line.body.pelvis, (misses * weights).sum(1) / weights.sum(1))


def _skin_by_bone(line: Backbone) -> tuple[Array, Array]:
    """Pick some vertices [V], and mark [N + 1, V] those of the head and of each bone."""
    body, bones = line.body, np.arange(len(line.points))
    carriers = line.carriers[body.surface.owners] if body.weighted.any() else np.zeros(0, int)
    each = (np.flatnonzero(carriers == bone) for bone in bones)
    vertices = np.concatenate([own[:: len(own) // _VERTICES + 1] for own in each])
    return vertices, carriers[vertices] == bones[:, None]


def _undersides(motion: BodyMotion, vertices: Array, marks: Array) -> Array:
    """Measure the height [F, N + 1] of the lowest skin of each bone; infinite if it has none."""
    heights = motion.heights(vertices, len(vertices) + 1).astype(np.float64)
    return np.column_stack([heights[:, own].min(axis=1, initial=np.inf) for own in marks])
