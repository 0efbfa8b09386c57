"""Modelling primitives: smooth shapes, which may have weights on named joints. Metres."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from npckit.core import affine, quat
from npckit.core.arrays import Array, smoothstep, unit


@dataclass(frozen=True, eq=False)
class Shape:
    """`positions` [V, 3] and `triangles` [T, 3], with `weights` [V] for each joint by name.

    `along` [V] runs from 0 at its first ring to 1 at its last.
    """

    positions: Array
    triangles: Array
    weights: Mapping[str, Array] = field(default_factory=dict)
    along: Array | None = None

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
        return Shape(self.positions * [-1, 1, 1], self.triangles[:, ::-1], weights, self.along)

    def scaled(self, factors: ArrayLike) -> "Shape":
        """This shape stretched from the origin, by one factor above 0 or three."""
        return replace(self, positions=self.positions * np.asarray(factors))


def ease(values: Array, start: float, end: float) -> Array:
    """0 at `start` and 1 at `end`, level at both and beyond them."""
    return smoothstep((values - start) / (end - start))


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
        along=np.append(np.linspace(0, 1, count).repeat(sides), [0, 1]),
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


def limb(stations: ArrayLike, *, sides: int = 8, rings: int = 6) -> Shape:
    """A strand with round ends, that curves through `stations`: rows of x, y, z and radius."""
    from scipy.interpolate import make_interp_spline

    rows = np.asarray(stations, dtype=float)
    curve = make_interp_spline(np.linspace(0, 1, len(rows)), rows, k=min(len(rows) - 1, 2))
    rows = curve(np.linspace(0, 1, rings))
    strand = tube(rows[:, :3], rows[:, 3], sides=sides)
    outwards = unit(rows[[0, -1], :3] - rows[[1, -2], :3])
    strand.positions[-2:] += 0.6 * outwards * rows[[0, -1], 3:]
    return strand


def spike(
    base: ArrayLike, tip: ArrayLike, radii: ArrayLike, *, bow: ArrayLike = 0.0, sides: int = 5
) -> Shape:
    """A horn or a flame: rings of `radii` [R] from `base` on, and then the point `tip`.

    Its middle is moved aside by `bow` [3].
    """
    widths = np.append(np.asarray(radii), 0)
    share = np.linspace(0, 1, len(widths))[:, None]
    path = (1 - share) * np.asarray(base) + share * np.asarray(tip)
    path += 4 * share * (1 - share) * np.asarray(bow)
    rings = tube(path, widths, sides=sides).positions[: -2 - sides].reshape(-1, sides, 3)
    cone = shell(rings)
    cone.positions[-1] = path[-1]
    return replace(cone, along=np.append(share[:-1].repeat(sides), [0, 1]))


@dataclass(frozen=True)
class Ball:
    """An ellipsoid to put things on. A place on it is in degrees: down from its top, and round
    from its front towards its left.
    """

    centre: tuple[float, float, float]
    radii: tuple[float, float, float]

    def shape(self, sides: int = 16, rings: int = 9) -> Shape:
        """Its own surface."""
        return ellipsoid(self.radii, sides=sides, rings=rings).placed(self.centre)

    def at(self, down: ArrayLike, around: ArrayLike, out: ArrayLike = 0.0) -> Array:
        """Points [..., 3] that are `out` metres off it."""
        toward = directions(np.radians(np.asarray(down)), np.radians(np.asarray(around)))
        return self._off(toward, out)

    def spot(
        self,
        place: tuple[float, float],
        size: tuple[float, float],
        out: float = 0.002,
        *,
        sides: int = 10,
        rings: int = 1,
        dome: float = 0.0,
    ) -> Shape:
        """An open oval that lies on it like paint, `size` degrees to the side and upwards.

        Its rim is `out` metres off the ball, and its middle `dome` more.
        """
        share = np.linspace(1, 0, rings + 1)[:, None]
        across, up = (
            np.radians(size)[:, None, None]
            * share
            * [
                [np.sin(circle(sides))],
                [-np.cos(circle(sides))],
            ]
        )
        flat = directions(np.hypot(across, up), np.arctan2(across, -up))
        toward = Shape(flat.reshape(-1, 3), np.empty(0)).placed(degrees=(place[0], 0, 0))
        toward = toward.placed(degrees=(0, place[1], 0))
        points = self._off(toward.positions, (out + dome * (1 - share**2)).repeat(sides))
        closed = shell(points.reshape(-1, sides, 3)[:-1])
        count = rings * sides
        # The fan under its rim goes, and with it the vertex that the fan met in.
        triangles = closed.triangles[(closed.triangles != count).all(axis=1)]
        return Shape(points[: count + 1], np.minimum(triangles, count))

    def line(self, down: ArrayLike, around: ArrayLike, radius: float, out: float = 0.0) -> Shape:
        """A stroke through some places, thinner at its ends: a brow or a smile."""
        path = self.at(down, around, out)
        return tube(path, radius * np.sin(np.linspace(0.6, np.pi - 0.6, len(path))), sides=3)

    def _off(self, toward: Array, out: ArrayLike) -> Array:
        points: Array = self.centre + toward * (self.radii + np.asarray(out)[..., None])
        return points
