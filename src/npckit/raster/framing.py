"""Where the camera and the floor go, found from the skinned vertices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.raster.camera import Camera, view_axes
from npckit.raster.figure import Figure

# Degrees above the horizon: enough to see the floor move, little enough to see a foot lift.
TILT = 14.0
# A picture's width over its height, where the figure decides it.
_ASPECTS = (0.8, 1.6)
# The share of the picture left free at each edge.
_MARGIN = 0.05
# The camera follows a wandering figure this many seconds loosely.
_SMOOTHING = 0.4


@dataclass(frozen=True, eq=False)
class Framing:
    """The space that F frames of a motion need, in metres in model space.

    Attributes:
        size: the figure's longest side in a typical frame.
        floor: the floor's height.
        path: [F, 3], how far the camera has followed the figure.
        low, high: [3], the corners of all that it reaches, less `path`.
        pivot: [3], the point of the floor under its body, less `path`.
        axes: [N, 3, 3], the camera's in each of N views.
        windows: [N, 2, 2], the least and greatest (right, down) that it reaches from `pivot`.
    """

    size: float
    floor: float
    path: Array
    low: Array
    high: Array
    pivot: Array
    axes: Array
    windows: Array

    @classmethod
    def of(
        cls, figure: Figure, clip: Clip | None, times: Array, turns: Sequence[float]
    ) -> "Framing":
        """For evenly spaced `times` of `clip`, from each of `turns`, in degrees from the front."""
        views = np.array([view_axes(figure.turn + turn, TILT) for turn in turns])
        axes = np.concatenate([np.eye(3), *views[:, :2]])
        lows, highs, centres = _extents(figure, clip, times, axes)
        size = float(np.median((highs - lows)[:, :3].max(axis=1))) or 1.0
        path = _follow(figure, clip, times, centres, size)
        low, high = (lows - path @ axes.T).min(axis=0), (highs - path @ axes.T).max(axis=0)
        floor = _floor(figure, lows[:, 1], size)
        pivot = (centres - path).mean(axis=0)
        pivot[1] = floor
        windows = (np.array([low, high]) - axes @ pivot)[:, 3:].reshape(2, -1, 2).swapaxes(0, 1)
        return cls(size, floor, path, low[:3], high[:3], pivot, views, windows)

    @property
    def centre(self) -> Array:
        """[3]: the middle of `low` and `high`."""
        middle: Array = (self.low + self.high) / 2
        return middle

    def cameras(self, width: int | None, height: int, *, floor: bool, orbit: bool) -> list[Camera]:
        """For each view, before `path`, a camera that fits the whole motion in; all at one scale.

        With no `width`, the motion decides it. In an `orbit` the pivot stays on one pixel;
        otherwise each view is centred for itself.
        """
        middles = self.windows.mean(axis=1) * (0 if orbit else 1, 0)
        windows = self.windows - middles[:, None]
        low, high = windows[:, 0].min(axis=0), windows[:, 1].max(axis=0)
        if floor:
            # Show the floor under a flyer, and a strip of it in front of the feet.
            high[1] = max(high[1] + 0.03 * self.size, 0.07 * self.size)
        span = np.maximum(high - low, 1e-3 * self.size)
        if width is None:
            width = 2 * round(height * float(np.clip(span[0] / span[1], *_ASPECTS)) / 2)
        scale = float(((width, height) / span).min()) * (1 - 2 * _MARGIN)
        places = np.array([width, height]) / 2 - ((low + high) / 2 + middles) * scale
        return [
            Camera(axes, self.pivot, (x, y), scale, width, height)
            for axes, (x, y) in zip(self.axes, places, strict=True)
        ]


def _extents(
    figure: Figure, clip: Clip | None, times: Array, axes: Array
) -> tuple[Array, Array, Array]:
    """Each frame's least and greatest reach [F, K] along `axes` [K, 3], and its centre [F, 3]."""
    rows: list[Array | None] = []
    for outline in figure.outlines(clip, times):
        if outline.size:
            along = axes @ outline
            rows.append(np.concatenate([along.min(1), along.max(1), along[:3].mean(1)]))
        else:
            rows.append(None)
    # A frame with nothing to draw takes the place of one that has something, or of a 1 m ball.
    middle = axes @ (0, 0.5, 0)
    ball = np.concatenate([middle - 0.5, middle + 0.5, middle[:3]])
    spare = next((row for row in rows if row is not None), ball)
    table = np.array([spare if row is None else row for row in rows])
    return table[:, : len(axes)], table[:, len(axes) : -3], table[:, -3:]


def _floor(figure: Figure, lowest: Array, size: float) -> float:
    """0, unless the model was plainly not made to stand there: then its lowest point."""

    def stands(height: float) -> bool:
        return -0.15 * size < height < size

    if stands(float(np.median(lowest))):
        return 0.0
    rest = next(figure.outlines(None, np.zeros(1)))
    return 0.0 if rest.size and stands(rest[1].min()) else float(lowest.min())


def _follow(figure: Figure, clip: Clip | None, times: Array, centres: Array, size: float) -> Array:
    """The camera's path [F, 3]: still, steady beside a cycle that travels, or else smoothed."""
    level = np.array([1.0, 0.0, 1.0])
    path = np.zeros_like(centres)
    if clip is None or len(times) < 2 or not clip.duration > 0:
        return path
    first, last = figure.outlines(clip, np.array([0, clip.duration]))
    if first.size and first.shape == last.shape:
        moved = (last - first).astype(np.float64)
        travel = moved.mean(axis=1) * level
        distance = np.linalg.norm(travel)
        if distance > size or distance > max(0.02 * size, 4 * moved.std(axis=1).max()):
            path += travel * (times / clip.duration)[:, None]
    astray = (centres - path) * level
    if np.ptp(astray, axis=0).max() > 0.75 * size:
        from scipy.ndimage import gaussian_filter1d

        frames = float(np.clip(_SMOOTHING / (times[1] - times[0]), 0.1, len(times)))
        smooth = gaussian_filter1d(astray, frames, axis=0, mode="nearest")
        path += smooth - smooth[0]
    return path
