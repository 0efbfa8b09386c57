"""The terms that hold the skinned soles on the ground, and the legs together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from npckit.core import affine
from npckit.core.arrays import Array, unit
from npckit.core.rig import Leg
from npckit.core.surface import Surface
from npckit.motion.plant.freedoms import Posed
from npckit.motion.plant.likeness import ankle_on_shin
from npckit.motion.plant.plan import FREE_HEIGHT, Plan

# Of the band: where a planted sole sits, and what all that is not a foot must clear.
_SEAT = 0.15
_OTHERS_CLEAR = 2.0
# The squares of one foot's slip weights in one step sum to no more, however fine its mesh.
_MOST_GRIP = 4.0
# Rows for one foot in one frame. The sole is near enough rigid for these to stand for the rest.
_MOST_ROWS = 16
_ANKLE_WEIGHT = 60.0
_PATH_WEIGHT = 20.0
_HASTE_WEIGHT = 150.0

_UP = np.array([0.0, 1.0, 0.0])


@dataclass(frozen=True, eq=False)
class Rows:
    """R weighted residuals on skinned points, as `kernels.add_rows` takes them."""

    ends: tuple[Array, Array, Array, Array]
    directions: Array
    residuals: Array


class ContactTerms:
    """The residuals of a pose against a plan.

    `near` has the vertices that may meet the ground, and `feet` each leg's as a slice of them.
    No joint may move over `fastest` metres a frame.
    """

    def __init__(
        self,
        near: Surface,
        feet: Sequence[slice],
        legs: Sequence[Leg],
        source: Posed,
        plan: Plan,
        band: float,
        length: float,
        fastest: float,
    ) -> None:
        self._near, self._feet, self._legs, self._plan = near, feet, legs, plan
        self._band, self._length = band, length
        self._ankles = {leg: ankle_on_shin(leg, source) for leg in legs if leg.detached}
        self._binds = affine.inverse(near.skeleton.inverse_binds)
        # A swinging foot must be free to outrun the ground, whatever the source's joints did.
        self._fastest = max(fastest, 1.1 * np.linalg.norm(plan.step), 0.03 * band)
        self._grips: list[Array] = []
        self._gripping: list[tuple[Array, Array, Array]] = []

    def vertices(self, posed: Posed) -> Array:
        """[F, V, 3] of the vertices near the ground."""
        return self._near.posed(posed.poses)

    def regrip(self, vertices: Array) -> None:
        """Choose anew which vertices must not slip: those that touch, or are about to."""
        grips, self._gripping = [], []
        free = FREE_HEIGHT * self._band
        for index, foot in enumerate(self._feet):
            heights = vertices[:, foot, 1]
            # Heights count from where the plan wants the foot, not from where it still is.
            heights = heights - heights.min(axis=1, keepdims=True)
            heights += self._plan.clearance[:, index, None].astype(np.float32)
            low, high = np.minimum(heights[:-1], heights[1:]), np.maximum(heights[:-1], heights[1:])
            share = np.clip((free - low) / np.maximum(high - low, 0.25 * self._band), 0, 1)
            if self._plan.raised is not None:
                share[:, self._plan.raised[foot]] = 0
            if self._plan.pivots is not None:
                (steps,) = np.nonzero(self._plan.pivots[:, index] >= 0)
                grip, share[steps] = share[steps].max(axis=1), 0
                share[steps, self._plan.pivots[steps, index] - foot.start] = 2 * grip
            # Averaging with the last choice stops vertices from flickering in and out.
            grips.append((share + self._grips[index]) / 2 if self._grips else share)
            steps, columns = _thinned(grips[-1] > 0.02)
            weights = grips[-1][steps, columns]
            totals = np.bincount(steps, weights**2)[steps]
            weights = weights * np.sqrt(np.minimum(1, _MOST_GRIP / totals))
            self._gripping.append((steps, columns + foot.start, weights))
        self._grips = grips

    def rows(self, posed: Posed, vertices: Array, weight: float) -> Iterator[Rows]:
        """Every residual, with `weight` on contact."""
        scale = weight / self._length
        heights = vertices[..., 1]
        if self._plan.floors is not None:
            sizes = [foot.stop - foot.start for foot in self._feet]
            heights = heights - np.repeat(self._plan.floors, sizes, axis=1)
        yield from self._heights(heights, scale)
        for steps, columns, weights in self._gripping:
            slips = (
                vertices[steps + 1, columns, ::2] - vertices[steps, columns, ::2] - self._plan.step
            )
            ends = self._ends(np.column_stack([steps, steps + 1]), np.column_stack([columns] * 2))
            for axis, slip in zip(np.eye(3)[::2], slips.T, strict=True):
                yield Rows(ends, np.outer(weights * scale, axis), slip * weights * scale)
        yield from self._ankle_rows(posed, min(weight, _ANKLE_WEIGHT) / self._length)
        yield self._haste_rows(posed, min(weight, _HASTE_WEIGHT) / self._length)
        if self._plan.paths is not None:
            yield from self._path_rows(
                self._plan.paths, vertices, min(weight, _PATH_WEIGHT) / self._length
            )

    def _ends(self, frames: Array, columns: Array) -> tuple[Array, Array, Array, Array]:
        near = self._near
        return frames, near.joints[columns], near.weights[columns], near.positions[columns]

    def _pulled(
        self, frames: Array, columns: Array, gaps: Array, axis: Array, scale: float
    ) -> Rows:
        ends = self._ends(frames[:, None], columns[:, None])
        return Rows(ends, np.tile(axis * scale, (len(frames), 1)), gaps.astype(np.float64) * scale)

    def _heights(self, heights: Array, scale: float) -> Iterator[Rows]:
        plan, seat = self._plan, _SEAT * self._band
        floors = [np.maximum(clearance, seat)[:, None] for clearance in plan.clearance.T]
        others = slice(self._feet[-1].stop, len(self._near))
        for part, floor in zip(
            (*self._feet, others), (*floors, _OTHERS_CLEAR * self._band), strict=True
        ):
            if plan.raised is not None:
                floor = np.maximum(floor, plan.raised[part] * _OTHERS_CLEAR * self._band)
            gaps = heights[:, part] - floor
            if gaps.shape[1] > _MOST_ROWS:
                deepest = np.partition(gaps, _MOST_ROWS, axis=1)[:, _MOST_ROWS, None]
                frames, columns = np.nonzero((gaps < 0) & (gaps <= deepest))
            else:
                frames, columns = np.nonzero(gaps < 0)
            yield self._pulled(frames, columns + part.start, gaps[frames, columns], _UP, scale / 2)
        for index, (foot, down) in enumerate(zip(self._feet, plan.down.T, strict=True)):
            frames = np.flatnonzero(down)
            columns = heights[frames, foot].argmin(axis=1) + foot.start
            if plan.pivots is not None:
                pivots = plan.pivots[np.minimum(frames, len(plan.pivots) - 1), index]
                columns = np.where(pivots >= 0, pivots, columns)
            yield self._pulled(frames, columns, heights[frames, columns] - seat, _UP, scale)

    def _ankle_rows(self, posed: Posed, scale: float) -> Iterator[Rows]:
        """A foot that is not its shin's child keeps its place on the shin."""
        binds, count = self._binds, len(posed.matrices)
        for leg, ankle in self._ankles.items():
            shin = leg.bones[-1]
            gaps = posed.matrices[:, leg.foot, :3, 3] - affine.points(
                posed.matrices[:, shin], ankle
            )
            on_foot = np.broadcast_to(binds[leg.foot, :3, 3], ankle.shape)
            ends = (
                np.repeat(np.arange(count)[:, None], 2, axis=1),
                np.tile(np.array([[shin], [leg.foot]], np.int32), (count, 1, 1)),
                np.ones((count, 2, 1), np.float32),
                np.stack([affine.points(binds[shin], ankle), on_foot], axis=1).astype(np.float32),
            )
            for axis, gap in zip(np.eye(3), gaps.T, strict=True):
                yield Rows(ends, np.tile(axis * scale, (count, 1)), gap * scale)

    def _haste_rows(self, posed: Posed, scale: float) -> Rows:
        moves = np.diff(posed.matrices[..., :3, 3], axis=0)
        lengths = np.linalg.norm(moves, axis=-1)
        steps, columns = np.nonzero(lengths > self._fastest)
        joints = np.repeat(columns[:, None], 2, axis=1).astype(np.int32)
        ends = (
            steps[:, None] + [0, 1],
            joints[..., None],
            np.ones((len(steps), 2, 1), np.float32),
            self._binds[:, :3, 3][joints].astype(np.float32),
        )
        excess = lengths[steps, columns] - self._fastest
        return Rows(ends, unit(moves[steps, columns]) * scale, excess * scale)

    def _path_rows(self, paths: Array, vertices: Array, scale: float) -> Iterator[Rows]:
        """A stated stride and lift. A foot's first vertex is in the middle of its sole."""
        frames = np.arange(len(vertices))
        for index, foot in enumerate(self._feet):
            lowest = vertices[:, foot, 1].argmin(axis=1) + foot.start
            for axis, columns in enumerate(
                (0 * frames + foot.start, lowest, 0 * frames + foot.start)
            ):
                gaps = vertices[frames, columns, axis] - paths[:, index, axis]
                yield self._pulled(
                    frames, columns, gaps, np.eye(3)[axis], scale if axis == 1 else scale / 4
                )


def _thinned(chosen: Array) -> tuple[Array, Array]:
    """Rows and columns of `chosen` (bool [N, V]), at most `_MOST_ROWS` from each row."""
    strides = -(-chosen.sum(axis=1, keepdims=True) // _MOST_ROWS)
    rows, columns = np.nonzero(chosen & (np.cumsum(chosen, axis=1) % np.maximum(strides, 1) == 0))
    return rows, columns
