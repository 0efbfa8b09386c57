"""Modelling primitives: closed, smooth shapes with weights on named joints. Metres."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from npckit.core import affine, quat
from npckit.core.arrays import Array, unit


@dataclass(frozen=True, eq=False)
class Shape:
    """`positions` [V, 3] and `triangles` [T, 3], with `weights` [V] for each joint by name."""

    positions: Array
    triangles: Array
    weights: Mapping[str, Array] = field(default_factory=dict)

    def placed(self, position: ArrayLike = (0, 0, 0), degrees: ArrayLike = (0, 0, 0)) -> "Shape":
        """This shape turned by `degrees` about X, Y and Z, then moved by `position`."""
        matrix = affine.compose(position, quat.from_euler(np.radians(degrees), "XYZ"))
        return replace(self, positions=affine.points(matrix, self.positions))

    def on(self, joint: str, share: ArrayLike = 1.0) -> "Shape":
        """This shape with `share` (one number, or [V]) of its weight handed over to `joint`."""
        taken = np.broadcast_to(np.asarray(share), len(self.positions))
        weights = {name: weight * (1 - taken) for name, weight in self.weights.items()}
        return replace(self, weights={**weights, joint: weights.get(joint, 0) + taken})

    def ramp(self, axis: int, start: float, end: float) -> Array:
        """[V], easing from 0 where a vertex's coordinate on `axis` is `start` to 1 at `end`."""
        return ease(self.positions[:, axis], start, end)

    def mirrored(self) -> "Shape":
        """A left part as the right one: across x = 0, on joints named `Right` for `Left`."""
        weights = {name.replace("Left", "Right"): weight for name, weight in self.weights.items()}
        return Shape(self.positions * [-1, 1, 1], self.triangles[:, ::-1], weights)


def ease(values: Array, start: float, end: float) -> Array:
    """0 at `start` and 1 at `end`, level at both and beyond them."""
    share = np.clip((values - start) / (end - start), 0, 1)
    result: Array = share * share * (3 - 2 * share)
    return result


def shell(rings: Array) -> Shape:
    """The surface through `rings` [R, S, 3], closed at both ends.

    Seen from beyond the last ring, each ring runs anticlockwise.
    """
    count, sides = rings.shape[:2]
    here = np.arange(count * sides).reshape(count, sides)
    beside = np.roll(here, -1, axis=1)
    first, last = np.full(sides, count * sides), np.full(sides, count * sides + 1)
    faces = [
        (here[:-1], beside[:-1], beside[1:]),
        (here[:-1], beside[1:], here[1:]),
        (first, beside[0], here[0]),
        (last, here[-1], beside[-1]),
    ]
    return Shape(
        np.vstack([rings.reshape(-1, 3), rings[[0, -1]].mean(axis=1)]),
        np.vstack([np.stack(corners, axis=-1).reshape(-1, 3) for corners in faces]),
    )


def directions(from_top: ArrayLike, around: ArrayLike) -> Array:
    """Unit vectors [..., 3] by radians down from +Y, and round from +Z towards +X."""
    down, turn = np.broadcast_arrays(np.asarray(from_top), np.asarray(around))
    return np.stack([np.sin(down) * np.sin(turn), np.cos(down), np.sin(down) * np.cos(turn)], -1)


def circle(sides: int) -> Array:
    """[sides]: evenly spaced radians, from 0."""
    return np.arange(sides) * (2 * np.pi / sides)


def ellipsoid(radii: ArrayLike, *, sides: int = 8, rings: int = 4) -> Shape:
    """A ball about the origin, with one radius or three."""
    from_top = np.linspace(np.pi, 0, rings + 2)[1:-1, None]
    ball = shell(directions(from_top, circle(sides)))
    return replace(ball, positions=unit(ball.positions) * np.asarray(radii))


def loft(sections: ArrayLike, *, sides: int = 10, squareness: float = 0.0) -> Shape:
    """A column through level `sections`, bottom first: rows of y, half width, half depth and z.

    `squareness` takes the sections from ellipses at 0 towards rectangles at 1.
    """
    y, width, depth, z = np.asarray(sections, dtype=float).T[..., None]
    outline = directions(np.pi / 2, circle(sides))
    across, _, ahead = (np.sign(outline) * np.abs(outline).round(12) ** (1 - squareness)).T
    return shell(np.stack(np.broadcast_arrays(across * width, y, ahead * depth + z), axis=-1))


def tube(path: ArrayLike, radii: ArrayLike, *, sides: int = 6) -> Shape:
    """A round strand along `path` [R, 3], with one radius or [R]."""
    points = np.asarray(path, dtype=float)
    turn, along = quat.IDENTITY, np.array([0.0, 1.0, 0.0])
    rings = []
    # Each ring turns as little as it can from the last, so that the strand does not twist.
    for tangent in np.gradient(points, axis=0):
        turn, along = quat.multiply(quat.between(along, tangent), turn), tangent
        rings.append(quat.rotate(turn, directions(np.pi / 2, circle(sides))))
    return shell(points[:, None] + np.array(rings) * np.reshape(np.asarray(radii), (-1, 1, 1)))
