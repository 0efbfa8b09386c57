"""The contact terms, which hold the skinned soles on the ground and all else above it."""

from collections.abc import Iterator, Sequence

import numpy as np

from npckit.core.arrays import Array
from npckit.core.surface import Surface
from npckit.motion.plant.dofs import Posed
from npckit.motion.plant.limits import STEP
from npckit.motion.plant.schedule import ContactSchedule
from npckit.motion.plant.system import Residuals

# In contact bands: where a planted sole sits, the least rise over which a vertex lets go, how high
# it must be to move over the ground, and what all that does not stand must clear.
_SEAT, _LETTING_GO, _FREE, _CLEAR = 0.15, 0.25, 1.6, 2.0
# The squares of one foot's slip weights in one step sum to no more, however fine its mesh.
_LEAST_GRIP, _MOST_GRIP = 0.02, 4.0
# Rows for one foot in one frame. The sole is near enough rigid for these to stand for the rest.
_MOST_ROWS = 16
_PATH_WEIGHT = 20.0

_XYZ = np.eye(3)


class ContactTerms:
    """The residuals of a pose against a contact `schedule`.

    `near` has the vertices that may meet the ground, `feet` each foot's as a slice of them, and
    `standing` (bool [V]) those that may touch it. `band` is the contact band in metres.
    """

    def __init__(
        self,
        near: Surface,
        feet: Sequence[slice],
        standing: Array,
        schedule: ContactSchedule,
        band: float,
    ) -> None:
        self.near, self._feet, self._schedule, self._band = near, feet, schedule, band
        self._standing = standing
        self._seats = (np.where(standing, _SEAT, _CLEAR) * band).astype(np.float32)
        self._grips: list[Array] = []
        self._gripping: list[tuple[Array, Array, Array]] = []

    def regrip(self, vertices: Array) -> None:
        """Choose anew which of the `vertices` [F, V, 3] must not slip: those that touch."""
        schedule, grips, self._gripping = self._schedule, [], []
        for index, foot in enumerate(self._feet):
            # Heights count from where the schedule wants the foot, not from where it still is.
            heights = vertices[:, foot, 1]
            heights = heights - heights[:, self._standing[foot]].min(axis=1, keepdims=True)
            heights = (heights + schedule.clearance[:, index, None].astype(np.float32)) / self._band
            low, rise = np.minimum(heights[:-1], heights[1:]), np.abs(np.diff(heights, axis=0))
            grip = np.clip((_FREE - low) / np.maximum(rise, _LETTING_GO), 0, 1)
            grip *= self._standing[foot]
            if schedule.pivots is not None:
                (steps,) = np.nonzero(schedule.pivots[:, index] >= 0)
                most, grip[steps] = grip[steps].max(axis=1), 0
                grip[steps, schedule.pivots[steps, index] - foot.start] = 2 * most
            # Averaging with the last choice stops vertices from flickering in and out.
            grips.append((grip + self._grips[index]) / 2 if self._grips else grip)
            steps, columns = _thinned(grips[-1] > _LEAST_GRIP)
            weights = grips[-1][steps, columns]
            totals = np.bincount(steps, weights**2)[steps]
            weights = weights * np.sqrt(np.minimum(1, _MOST_GRIP / totals))
            self._gripping.append((steps, columns + foot.start, weights))
        self._grips = grips

    def residuals(self, posed: Posed, vertices: Array, weight: float) -> Iterator[Residuals]:
        """Measure every term on `posed`, whose `near` vertices are `vertices` [F, V, 3]."""
        scale = weight / posed.dofs.length
        yield from self.heights(posed, vertices, scale)
        yield self.slip(posed, vertices, scale)
        if self._schedule.paths is not None:
            yield from self.paths(posed, vertices, min(weight, _PATH_WEIGHT) / posed.dofs.length)

    def heights(self, posed: Posed, vertices: Array, scale: float) -> Iterator[Residuals]:
        """Measure how far vertices lack their clearance, and planted feet are off the floor."""
        schedule, others = self._schedule, slice(self._feet[-1].stop, len(self.near))
        low, seated = [], []
        for index, part in enumerate([*self._feet, others]):
            heights, least = vertices[:, part, 1], self._seats[part]
            if part is not others:
                heights = (
                    heights if schedule.floors is None else heights - schedule.floors[:, [index]]
                )
                frames = np.flatnonzero(schedule.down[:, index])
                columns = np.where(self._standing[part], heights[frames], np.inf).argmin(axis=1)
                if schedule.pivots is not None:
                    pivots = schedule.pivots[np.minimum(frames, len(schedule.pivots) - 1), index]
                    columns = np.where(pivots >= 0, pivots - part.start, columns)
                seated.append(
                    (frames, columns + part.start, heights[frames, columns] - least[columns])
                )
                least = np.maximum(least, schedule.clearance[:, [index]].astype(np.float32))
            gaps = heights - least
            under = gaps < 0
            if gaps.shape[1] > _MOST_ROWS:
                under &= gaps <= np.partition(gaps, _MOST_ROWS, axis=1)[:, _MOST_ROWS, None]
            frames, columns = np.nonzero(under)
            low.append((frames, columns + part.start, gaps[frames, columns]))
        for rows, weight in ((low, scale / 2), (seated, scale)):
            frames, columns, gaps = map(np.concatenate, zip(*rows, strict=True))
            yield self._along(posed, frames, columns, gaps * weight, _XYZ[1] * weight)

    def slip(self, posed: Posed, vertices: Array, scale: float) -> Residuals:
        """Measure how far each gripping vertex moves over the ground in a step, along x and z."""
        steps, columns, weights = map(np.concatenate, zip(*self._gripping, strict=True))
        slips = vertices[steps + 1, columns, ::2] - vertices[steps, columns, ::2]
        slips = (slips - self._schedule.step) * weights[:, None] * scale
        frames = np.repeat(steps, 2)[:, None] + [0, 1]
        along = (weights[:, None, None] * scale * _XYZ[::2]).reshape(-1, 1, 3) * STEP
        columns = np.repeat(columns, 2)[:, None]
        return Residuals(
            frames, slips.ravel(), lambda: posed.jacobian(self.near, frames, columns, along)
        )

    def paths(self, posed: Posed, vertices: Array, scale: float) -> Iterator[Residuals]:
        """Measure the feet against a stated stride and lift. A first vertex is mid sole."""
        assert self._schedule.paths is not None
        frames = np.arange(len(vertices))
        for foot, path in zip(self._feet, self._schedule.paths.swapaxes(0, 1), strict=True):
            middle = np.full(len(frames), foot.start)
            lowest = middle + vertices[:, foot, 1].argmin(axis=1)
            for axis, columns in enumerate((middle, lowest, middle)):
                weight = scale if axis == 1 else scale / 4
                gaps = vertices[frames, columns, axis] - path[:, axis]
                yield self._along(posed, frames, columns, gaps * weight, _XYZ[axis] * weight)

    def _along(
        self, posed: Posed, frames: Array, columns: Array, values: Array, along: Array
    ) -> Residuals:
        frames, columns = frames[:, None], columns[:, None]
        return Residuals(
            frames, values.astype(float), lambda: posed.jacobian(self.near, frames, columns, along)
        )


def _thinned(chosen: Array) -> tuple[Array, Array]:
    """Pick rows and columns of `chosen` (bool [N, V]), at most `_MOST_ROWS` from each row."""
    strides = -(-chosen.sum(axis=1, keepdims=True) // _MOST_ROWS)
    rows, columns = np.nonzero(chosen & (np.cumsum(chosen, axis=1) % np.maximum(strides, 1) == 0))
    return rows, columns
