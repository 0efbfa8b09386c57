"""Orthographic cameras. Without perspective, equal lengths look equal all over a picture."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Axis
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.transform import yaw_of

View = Literal["front", "three-quarter", "side", "back"]

# Degrees round from the front, towards the side from which the figure faces right.
TURNS: dict[View, float] = {"front": 0, "three-quarter": -35, "side": -90, "back": 180}


def facing_turn(front: Axis | None) -> float:
    """Degrees about +Y from +Z to `front`. A front that is unknown or vertical counts as +Z."""
    return math.degrees(yaw_of(front))


def turn_of(view: View) -> float:
    """Degrees from the front to `view`."""
    if view not in TURNS:
        raise NpckitError(f'there is no view "{view}"', hint=did_you_mean(view, TURNS))
    return TURNS[view]


def view_axes(turn: float, tilt: float) -> Array:
    """The rows right, down and forward [3, 3], `turn` degrees round from +Z and `tilt` above."""
    yaw, pitch = math.radians(turn), math.radians(tilt)
    right = np.array([math.cos(yaw), 0, -math.sin(yaw)])
    forward = -np.array([math.sin(yaw), math.tan(pitch), math.cos(yaw)]) * math.cos(pitch)
    return np.array([right, np.cross(forward, right), forward])


@dataclass(frozen=True, eq=False)
class Camera:
    """Looks along `axes` at `target`, in model space, which lands on `pixel` (x, y).

    `scale` is in pixels a metre.
    """

    axes: Array
    target: Array
    pixel: tuple[float, float]
    scale: float
    width: int
    height: int

    @classmethod
    def square(cls, axes: Array, target: Array, radius: float, size: int) -> "Camera":
        """A camera of `size` by `size` pixels that sees `radius` metres either way of `target`."""
        return cls(axes, target, (size / 2, size / 2), size / (2 * radius), size, size)

    @property
    def matrix(self) -> Array:
        """[4, 4]: from model space to view space, in pixels."""
        matrix = np.eye(4)
        matrix[:3, :3] = self.axes * self.scale
        matrix[:3, 3] = (*self.pixel, 0) - matrix[:3, :3] @ self.target
        return matrix

    def project(self, points: Array) -> Array:
        """float32 [N, 3]: `points` [N, 3] in view space."""
        matrix = self.matrix.astype(np.float32)
        projected: Array = np.asarray(points, np.float32) @ matrix[:3, :3].T
        # A column at a time is several times faster than broadcasting over rows of three.
        for axis in range(3):
            projected[:, axis] += matrix[axis, 3]
        return projected
