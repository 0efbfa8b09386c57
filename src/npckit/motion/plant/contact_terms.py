"""The contact terms, which hold the skinned soles on the ground and all else above it."""

from collections.abc import Iterator, Sequence

import numpy as np

from npckit.core.arrays import Array
from npckit.core.surface import Surface
from npckit.motion.plant.contact_kernels import deepest, fill_grips, lowest_standing, thinned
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
        self._seats = np.where(standing, _SEAT, _CLEAR) * band
        self._grips: Array | None = None
        self._gripping: tuple[Array, ...] = ()

    def regrip(self, vertices: Array) -> None:
        """Choose anew which of the `vertices` [F, V, 3] must not slip: those that touch."""
        schedule, gripping = self._schedule, []
        grips = np.zeros((len(vertices) - 1, self._feet[-1].stop), np.float32)
        for index, foot in enumerate(self._feet):
            # Heights count from where the schedule wants the foot, not from where it still is.
            lifts = schedule.clearance[:, index] - self._lowest(vertices, foot)[1]
            shape = self._band, _FREE, _LETTING_GO
            fill_grips(vertices, (foot.start, foot.stop), self._standing, lifts, shape, grips)
            if schedule.pivots is not None:
                (steps,) = np.nonzero(schedule.pivots[:, index] >= 0)
                most, grips[steps, foot] = grips[steps, foot].max(axis=1), 0
                grips[steps, schedule.pivots[steps, index]] = 2 * most
        # Averaging with the last choice stops vertices from flickering in and out.
        self._grips = grips = grips if self._grips is None else (grips + self._grips) / 2
        for foot in self._feet:
            steps, columns = thinned(grips, (foot.start, foot.stop), _LEAST_GRIP, _MOST_ROWS)
            weights = grips[steps, columns]
            totals = np.bincount(steps, weights**2)[steps]
            gripping.append((steps, columns, weights * np.sqrt(np.minimum(1, _MOST_GRIP / totals))))
        self._gripping = tuple(map(np.concatenate, zip(*gripping, strict=True)))

    def residuals(self, posed: Posed, vertices: Array) -> Iterator[Residuals]:
        """Measure every term but `slip` on `posed`, whose `near` ones are `vertices` [F, V, 3]."""
        yield from self.heights(posed, vertices)
        if self._schedule.paths is not None:
            yield from self.paths(posed, vertices)

    def heights(self, posed: Posed, vertices: Array) -> Iterator[Residuals]:
        """Measure how far vertices lack their clearance, and planted feet are off the floor."""
        schedule, level, low, seated = self._schedule, np.zeros(len(vertices)), [], []
        for index, foot in enumerate(self._feet):
            floors = level if schedule.floors is None else schedule.floors[:, index].copy()
            frames = np.flatnonzero(schedule.down[:, index])
            columns = self._lowest(vertices, foot)[0][frames]
            if schedule.pivots is not None:
                pivots = schedule.pivots[np.minimum(frames, len(schedule.pivots) - 1), index]
                columns = np.where(pivots >= 0, pivots, columns)
            gaps = vertices[frames, columns, 1] - floors[frames] - self._seats[columns]
            seated.append((frames, columns, gaps))
            least = floors, self._seats, schedule.clearance[:, index].copy()
            low.append(deepest(vertices, (foot.start, foot.stop), least, _MOST_ROWS))
        others = self._feet[-1].stop, len(self.near)
        low.append(deepest(vertices, others, (level, self._seats, level), _MOST_ROWS))
        for rows, weight in ((low, 0.5), (seated, 1.0)):
            frames, columns, gaps = map(np.concatenate, zip(*rows, strict=True))
            yield self._along(posed, (frames, columns, 1), gaps, weight, np.inf)

    def slip(self, posed: Posed, vertices: Array) -> Residuals:
        """Measure how far each gripping vertex moves over the ground in a step, along x and z."""
        (steps, columns, weights), scale = self._gripping, 1 / posed.dofs.length
        slips = vertices[steps + 1, columns, ::2] - vertices[steps, columns, ::2]
        slips = (slips - self._schedule.step) * weights[:, None] * scale
        frames = np.repeat(steps, 2)[:, None] + [0, 1]
        along = (weights[:, None, None] * scale * _XYZ[::2]).reshape(-1, 1, 3) * STEP
        columns = np.repeat(columns, 2)[:, None]
        return Residuals(
            frames, slips.ravel(), lambda: posed.jacobian(self.near, frames, columns, along), np.inf
        )

    def paths(self, posed: Posed, vertices: Array) -> Iterator[Residuals]:
        """Measure the feet against a stated stride and lift. A first vertex is mid sole."""
        assert self._schedule.paths is not None
        frames = np.arange(len(vertices))
        for foot, path in zip(self._feet, self._schedule.paths.swapaxes(0, 1), strict=True):
            middle = np.full(len(frames), foot.start)
            lowest = middle + vertices[:, foot, 1].argmin(axis=1)
            for axis, columns in enumerate((middle, lowest, middle)):
                weight = 1.0 if axis == 1 else 0.25
                gaps = vertices[frames, columns, axis] - path[:, axis]
                yield self._along(posed, (frames, columns, axis), gaps, weight, _PATH_WEIGHT)

    def _lowest(self, vertices: Array, foot: slice) -> tuple[Array, Array]:
        """Find the lowest of a foot's standing `vertices` in each frame [F], and its height [F]."""
        columns = lowest_standing(vertices, (foot.start, foot.stop), self._standing)
        return columns, vertices[np.arange(len(vertices)), columns, 1]

    def _along(
        self, posed: Posed, where: tuple[Array, Array, int], gaps: Array, weight: float, most: float
    ) -> Residuals:
        """Weight `gaps` [R] in metres. `where` has their frames [R], vertices [R] and axis."""
        frames, columns, scale = where[0][:, None], where[1][:, None], weight / posed.dofs.length
        along = _XYZ[where[2]] * scale
        return Residuals(
            frames, gaps * scale, lambda: posed.jacobian(self.near, frames, columns, along), most
        )
