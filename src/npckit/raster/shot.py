"""From a character, a clip and some times to pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.sampling import as_times
from npckit.raster.camera import Camera
from npckit.raster.figure import Figure
from npckit.raster.floor import Floor
from npckit.raster.framing import Framing
from npckit.raster.layers import Canvas
from npckit.raster.sticks import stick_figure

SIZES = range(16, 2049)
# How much of the figure a close-up shows.
_CLOSE_UP = 0.3
# The opacity of the meshes under a skeleton.
_BEHIND_BONES = 0.6


class Shot:
    """Some moments of a clip, framed once so that the figure keeps its size and place.

    Args:
        clip: None for the rest pose.
        times: in seconds.
        turns: the views, in degrees from the front.
        size, width: of each picture in pixels. With no `width`, the motion's shape decides it.
        ground: the floor's (x, z) velocity in metres a second; None for a transparent picture.
        orbit: the views are the frames of a film, so the figure must not shift between them.
        stain: show what is under the floor in red.
        skeleton: draw the bones over the meshes.
    """

    @np.errstate(all="ignore")
    def __init__(
        self,
        character: Character,
        clip: Clip | None,
        times: ArrayLike,
        turns: Sequence[float],
        *,
        size: int,
        width: int | None = None,
        ground: tuple[float, float] | None = (0.0, 0.0),
        orbit: bool = False,
        stain: bool = False,
        skeleton: bool = False,
    ) -> None:
        require_size(size)
        self._clip, self._times = clip, np.nan_to_num(as_times(times))
        self._stain = stain
        self._figures = [Figure.of(character)]
        self._framing = Framing.of(self._figures[0], clip, self._times, turns)
        self._cameras = self._framing.cameras(width, size, floor=ground is not None, orbit=orbit)
        if skeleton and character.meshes:
            self._figures.insert(0, Figure.of(stick_figure(character)))
        self._floor = None
        if ground is not None:
            velocity = np.nan_to_num(np.array(ground, float), posinf=0, neginf=0)
            self._floor = Floor.under(self._framing, self._times, velocity, playing_time(clip))

    @np.errstate(all="ignore")
    def locate(self, points: ArrayLike) -> Array:
        """[N, 2]: the pixels (x, y) of `points` [N, 3], in model space, in the first picture."""
        return self._cameras[0].project(np.reshape(np.asarray(points), (-1, 3)))[:, :2]

    def pictures(self) -> Iterator[PIL.Image.Image]:
        """Each time in each view, one after another."""
        for frame, poses in enumerate(self._poses()):
            for camera in self._cameras:
                following = replace(camera, target=camera.target + self._framing.path[frame])
                yield self._draw(following, frame, poses)

    def close_up(self, point: Array) -> PIL.Image.Image:
        """The first picture again, magnified, with `point` [3] in its middle."""
        whole = self._cameras[0]
        middle, scale = (whole.width / 2, whole.height / 2), whole.height / self._framing.size
        camera = replace(whole, target=point, pixel=middle, scale=scale / _CLOSE_UP)
        return self._draw(camera, 0, next(self._poses()))

    def detail(self, points: Array, *, least: float) -> PIL.Image.Image:
        """The first picture again, filled by `points` [N, 3] and at least `least` metres high."""
        whole = self._cameras[0]
        seen = points @ whole.axes.T
        low, high = seen.min(axis=0), seen.max(axis=0)
        across, down = np.maximum(1.15 * (high - low)[:2], least)
        middle, target = (whole.width / 2, whole.height / 2), (low + high) / 2 @ whole.axes
        scale = min(whole.width / across, whole.height / down)
        camera = replace(whole, target=target, pixel=middle, scale=scale)
        return self._draw(camera, 0, next(self._poses()))

    def _poses(self) -> Iterator[tuple[tuple[Array, Array], ...]]:
        return zip(*(each.poses(self._clip, self._times) for each in self._figures), strict=True)

    @np.errstate(all="ignore")
    def _draw(
        self, camera: Camera, frame: int, poses: Sequence[tuple[Array, Array]]
    ) -> PIL.Image.Image:
        framing = self._framing
        radius = max(float(np.linalg.norm(framing.high - framing.low)), framing.size) / 2
        floor = None if self._floor is None else framing.floor
        canvas = Canvas(
            camera, framing.centre + framing.path[frame], radius, floor, stain=self._stain
        )
        for figure, (vertices, normals) in zip(self._figures, poses, strict=True):
            canvas.draw(figure, vertices, normals)
            if figure is not self._figures[-1]:
                canvas.veil(_BEHIND_BONES)
        if self._floor is None:
            return _transparent(canvas.color)
        body, vertices, time = self._figures[-1], poses[-1][0], self._times[frame]
        return PIL.Image.fromarray(self._floor.behind(canvas, body, vertices, frame, time))


def require_size(size: int) -> None:
    """Refuse a height in pixels that is not among `SIZES`."""
    if size not in SIZES:
        hint = f"give a size from {SIZES[0]} to {SIZES[-1]}"
        raise NpckitError(f"a picture cannot be {size} pixels high", hint=hint)


def playing_time(clip: Clip | None) -> float:
    """The clip's length in seconds, or 0 if it has no finite one."""
    return clip.duration if clip and np.isfinite(clip.duration) else 0.0


def _transparent(color: Array) -> PIL.Image.Image:
    alpha = np.clip(color[..., 3:], 0, 1)
    straight = pixels.to_srgb(color[..., :3] / np.maximum(alpha, 1e-6))
    return PIL.Image.fromarray(np.round(np.dstack([straight, alpha]) * 255).astype(np.uint8))
