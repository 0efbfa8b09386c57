"""The banded linear system over all keys of a clip."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded

from npckit.core.arrays import Array
from npckit.motion.plant.kernels import add_blocks


@dataclass(frozen=True, eq=False)
class Layout:
    """Where each of F frames has its `size` unknowns. A loop's last frame shares the first's.

    A loop's keys are ordered 0, N-1, 1, N-2..., which keeps its neighbours, and so the band, near.
    """

    keys: Array
    starts: Array
    size: int
    loop: bool

    @classmethod
    def of(cls, frames: int, size: int, *, loop: bool) -> "Layout":
        """For `frames` frames, both ends included."""
        count = frames - loop
        keys = np.arange(frames) % count
        slots = np.where(2 * keys < count, 2 * keys, 2 * (count - keys) - 1) if loop else keys
        return cls(keys, slots * size, size, loop)

    @property
    def count(self) -> int:
        """The number of keys."""
        return len(self.keys) - self.loop

    def by_frame(self, unknowns: Array) -> Array:
        """[F, size] from the flat vector."""
        return unknowns[self.starts[:, None] + np.arange(self.size)]

    def empty_band(self) -> Array:
        """Room for terms that reach two keys either way."""
        width = min((5 if self.loop else 3), self.count) * self.size
        return np.zeros((self.count * self.size, width))


@dataclass(frozen=True, eq=False)
class Stencil:
    """A quadratic term: the sum over B places of `d @ blocks[b] @ d`.

    `d` is `offsets[b]` plus the sum of `factors[i]` times the unknowns of frame `frames[b, i]`.
    """

    frames: Array
    factors: tuple[float, ...]
    blocks: Array
    offsets: Array | float = 0.0

    def cost(self, by_frame: Array) -> float:
        """Its value for the unknowns [F, size]."""
        differences = self._differences(by_frame)
        return float(np.sum(differences * (self.blocks @ differences[..., None])[..., 0]))

    def add_gradient(self, gradient: Array, layout: Layout, by_frame: Array) -> None:
        """Add half its gradient to the flat `gradient`."""
        pulls = (self.blocks @ self._differences(by_frame)[..., None])[..., 0]
        for frames, factor in zip(self.frames.T, self.factors, strict=True):
            places = layout.starts[frames, None] + np.arange(layout.size)
            gradient += np.bincount(places.ravel(), factor * pulls.ravel(), len(gradient))

    def add_curvature(self, band: Array, layout: Layout) -> None:
        """Add half its second derivative to `band`."""
        starts = np.ascontiguousarray(layout.starts[self.frames].T)
        for rows, a in zip(starts, self.factors, strict=True):
            for columns, b in zip(starts, self.factors, strict=True):
                add_blocks(band, rows, columns, self.blocks, float(a * b))

    def _differences(self, by_frame: Array) -> Array:
        total: Array = np.einsum("bis,i->bs", by_frame[self.frames], self.factors) + self.offsets
        return total


def newton_step(band: Array, gradient: Array, damping: float) -> Array:
    """The step that minimises the damped quadratic model. It overwrites `band`."""
    band[:, 0] += damping + 1e-12 * band[:, 0]
    step: Array = solveh_banded(
        band.T, -gradient, overwrite_ab=True, lower=True, check_finite=False
    )
    return step
