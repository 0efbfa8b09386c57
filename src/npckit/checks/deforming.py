"""A clip as the gates on the skin see it: at a few frames, with what each joint does in them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npckit.anatomy.body import Body
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.surface import Surface

# Frames a second, the fewest and the most. Skinning takes eight at once.
_RATE, _FEWEST, _MOST = 12, 16, 240


@dataclass(frozen=True, eq=False)
class Frames:
    """`clip` on a `body` that is in its neutral pose."""

    body: Body
    clip: Clip

    @cached_property
    def times(self) -> Array:
        """[F], in seconds: some of those that the other gates read, with both ends."""
        return np.asarray(self.clip.even_times()[self._frames])

    @cached_property
    def _frames(self) -> Array:
        count = np.clip(8 * np.ceil(self.clip.duration * _RATE / 8), _FEWEST, _MOST)
        return np.linspace(0, len(self.clip.even_times()) - 1, int(count)).round().astype(int)

    @cached_property
    def _matrices(self) -> Array:
        return self.body.surface.matrices(self.clip, self.clip.even_times(), self._frames)

    @cached_property
    def moves(self) -> Array:
        """[F, J, 4, 4]: how each joint carries its flesh, from body space to model space."""
        return np.asarray(self._matrices @ self.body.to_bind)

    @cached_property
    def scales(self) -> Array:
        """[F, J]: how much each joint is scaled as a whole, which is the least along any axis."""
        axes = self.moves[..., :3, :3]
        x, y, z = np.sqrt(np.einsum("fjab,fjab->bfj", axes, axes))
        return np.asarray(
            np.clip(1, np.minimum(np.minimum(x, y), z), np.maximum(np.maximum(x, y), z))
        )

    def skin(self, surface: Surface) -> Array:
        """Skin `surface`: [F, V, 3] in model space."""
        return surface.skinned(self._matrices)


@dataclass(frozen=True)
class Finding:
    """The worst `value` of a measure, its `frame`, its `place` [3] and the `joints` there."""

    value: float = 0.0
    frame: int = 0
    place: Array | None = None
    joints: tuple[int, int] = (0, 0)


def draw(weights: Array, count: int) -> Array:
    """Draw `count` rising indices [count], each as often as its one of `weights` [N] says."""
    totals = np.cumsum(weights, dtype=np.float64)
    return np.asarray(np.searchsorted(totals, (np.arange(count) + 0.5) * totals[-1] / count))


def weight_gaps(surface: Surface, first: Array, second: Array) -> Array:
    """Measure [N] how unlike the weights of vertices `first` and `second` are, from 0 to 1."""
    same = surface.joints[first][:, :, None] == surface.joints[second][:, None]
    shared = np.minimum(surface.weights[first][:, :, None], surface.weights[second][:, None])
    return np.asarray(np.clip(1 - (shared * same).sum(axis=(1, 2)), 0, 1))
