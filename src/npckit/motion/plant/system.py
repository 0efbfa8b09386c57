"""The banded normal equations over all keys of a clip."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array
from npckit.motion.plant.kernels import add_blocks, add_rows


@dataclass(frozen=True, eq=False)
class Residuals:
    """R weighted `values`, each of which depends on the unknowns of E `frames` [R, E].

    `jacobian` computes [R, E, G, 3] on demand, since a line search needs only the values. Residuals
    that have a `most` are also weighted as contact is at the time, but by no more than that.
    """

    frames: Array
    values: Array
    jacobian: Callable[[], Array]
    most: float | None = None

    def factor(self, weight: float) -> float:
        """Return the factor on the values and the Jacobian while contact has `weight`."""
        return 1.0 if self.most is None else min(weight, self.most)


@dataclass(frozen=True, eq=False)
class BandLayout:
    """Where each of F frames has its `size` unknowns. A loop's last frame shares the first's.

    A loop's keys are ordered 0, N-1, 1, N-2..., which keeps its neighbours, and so the band, near.
    """

    starts: Array
    size: int
    loop: bool

    @classmethod
    def of(cls, frames: int, size: int, *, loop: bool) -> "BandLayout":
        """Lay out `frames` frames, both ends included."""
        count = frames - loop
        keys = np.arange(frames) % count
        slots = np.where(2 * keys < count, 2 * keys, 2 * (count - keys) - 1) if loop else keys
        return cls(slots * size, size, loop)

    @property
    def count(self) -> int:
        """The number of keys."""
        return len(self.starts) - self.loop

    def by_frame(self, unknowns: Array) -> Array:
        """Arrange the flat `unknowns` as [F, G, 3]."""
        return unknowns[self.starts[:, None] + np.arange(self.size)].reshape(-1, self.size // 3, 3)

    def empty_band(self) -> Array:
        """Make room for terms that reach two keys either way."""
        reach = 4 if self.loop else 2
        return np.zeros((self.count * self.size, min(reach + 1, self.count) * self.size))

    def add_stencil(self, band: Array, frames: Array, factors: Array, blocks: Array) -> None:
        """Add the quadratic form `d @ blocks[b] @ d` to `band`, for each of B places.

        `d` is the sum of `factors[i]` times the unknowns of frame `frames[b, i]`.
        """
        starts = np.ascontiguousarray(self.starts[frames].T)
        for i, j in np.ndindex(len(factors), len(factors)):
            add_blocks(band, starts[i], starts[j], blocks, float(factors[i] * factors[j]))

    def add_residuals(
        self, band: Array, gradient: Array, residuals: Residuals, weight: float
    ) -> None:
        """Add the Gauss-Newton terms of `residuals`: JᵀJ to `band`, and Jᵀr to `gradient`."""
        if len(residuals.values):
            starts = np.ascontiguousarray(self.starts[residuals.frames])
            jacobian = np.ascontiguousarray(residuals.jacobian().reshape(*starts.shape, -1))
            add_rows(
                band, gradient, starts, jacobian, residuals.values, residuals.factor(weight) ** 2
            )
