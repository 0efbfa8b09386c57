"""Keeping arms, wings and fins out of the body, by turning each at its shoulder."""

from functools import lru_cache

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.anatomy.bulk import Bulk
from npckit.anatomy.overlap import Overlap
from npckit.anatomy.solid import Solid
from npckit.core import affine, quat
from npckit.core.arrays import Array, sphere_directions
from npckit.core.rig import Rig
from npckit.core.surface import Surface
from npckit.motion.generate.curves import Curves
from npckit.motion.generate.posing import BodyTake

# The turns that are tried: by these angles, about so many axes, in so many frames.
_ANGLES, _AXES, _FRAMES = np.radians([4, 8, 13, 19, 26, 35, 45]), 24, 40


def flesh_of(body: Body) -> tuple[Bulk, Overlap] | None:
    """Measure the flesh of `body` in its neutral pose, if it has any."""
    return _flesh(body.surface, body.rig)


@lru_cache(maxsize=1)  # every try at every clip asks for it
def _flesh(surface: Surface, rig: Rig) -> tuple[Bulk, Overlap] | None:
    solid = Solid.of(Body(surface, rig, rig.neutral))
    return (Bulk(solid), Overlap(solid)) if solid else None


def keep_apart(
    take: BodyTake,
    curves: Curves,
    give: Array | None = None,
    flesh: tuple[Bulk, Overlap] | None = None,
) -> None:
    """Turn each free limb that goes too deep into another part, by as little as brings it out.

    The turn is the same in every frame, but for `give` [F], which is 0 where the pose must stay.
    Give the body's `flesh` if it is at hand.
    """
    if not take.limbs or not (flesh := flesh or flesh_of(take.body)):
        return
    give = np.ones_like(take.phase) if give is None else give
    frames = np.arange(0, len(give), len(give) // _FRAMES + 1)
    allowed = curves["most_overlap"] * flesh[0].size
    for limb in (limb for limb in take.limbs if limb.shoulder not in take.locked):
        swing, best = Swing(take, flesh[1], limb.shoulder, frames, give), np.zeros(3)
        deepest = swing.depths(best[None]).max()
        for angle in _ANGLES:
            if deepest <= allowed:
                break
            turns = angle * sphere_directions(_AXES)
            left = swing.depths(turns)
            choice = (left.max(axis=0) + left.mean(axis=0)).argmin()
            # A wider turn must gain more than the voxels' own roughness.
            if (worst := left[:, choice].max()) <= max(allowed, deepest - allowed / 4):
                best, deepest = turns[choice], worst
        if best.any():
            swing.apply(best)


class Swing:
    """Tries turns of the part at the joint `top`, in some `frames` of `take`.

    A turn is a rotation vector about the axes that its parent carries, eased in by `give` [F].
    """

    def __init__(
        self, take: BodyTake, overlap: Overlap, top: int, frames: Array, give: Array
    ) -> None:
        rig = take.body.rig
        self._take, self._overlap, self._top = take, overlap, top
        self._frames, self._give = frames, give
        self.above = take.orientation(rig.parents[top])
        self._moves, self._pivots = take.moves(frames), take.position(top)[frames, None, None]
        self._below = np.append(landmarks.subtree(rig, top), False)
        points = affine.points(self._moves[:, overlap.joints], overlap.centres)
        self._levers = points[:, None] - self._pivots

    def depths(self, turns: Array) -> Array:
        """Measure [frames, A] the part's deepest overlap with another, after `turns` [A, 3]."""
        eased = self._give[self._frames, None, None] * turns
        carried = quat.to_matrix(
            quat.from_rotvec(quat.rotate(self.above[self._frames, None], eased))
        )
        own, deepest = self._below[self._overlap.joints], np.zeros(carried.shape[:2])
        # Its balls are turned among the other parts, and theirs the other way about it.
        for chosen, matrices, into in (
            (own, carried.swapaxes(-1, -2), ~self._below),
            (~own, carried, self._below),
        ):
            points = self._pivots + self._levers[:, :, chosen] @ matrices
            balls = np.tile(np.flatnonzero(chosen), len(turns))
            found = self._overlap.probe(
                self._moves, points.reshape(len(points), -1, 3), balls, into
            )[0]
            deepest = np.maximum(deepest, found.reshape(points.shape[:3]).max(axis=2, initial=0))
        return deepest

    def apply(self, turn: Array) -> None:
        """Give the part that `turn` [3], in every frame."""
        carried = quat.rotate(self.above, turn) * self._give[:, None]
        self._take.swing(self._top, quat.from_rotvec(carried))
