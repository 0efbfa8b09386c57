"""Reflective symmetry: the upright planes in which a surface is its own mirror image."""

from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array

# Degrees between the planes that are tried, and how many of the best are then refined.
_STEP = 5
_REFINED = 4
# Of the largest extent. A point that misses by more belongs to a prop or to a posed limb.
_OUTLIER = 0.03


@dataclass(frozen=True)
class SymmetryPlane:
    """The plane of the points p with p · `normal` = `offset`.

    Attributes:
        yaw: radians about +Y from +Z to the plane, within a quarter turn either way.
        error: from 0, where the mirrored surface lies on the surface, to 1, where none is near.
    """

    yaw: float
    offset: float
    error: float

    @property
    def normal(self) -> Array:
        """The plane's unit normal [3]."""
        return np.array([np.cos(self.yaw), 0, -np.sin(self.yaw)])


class SymmetrySearch:
    """Measures planes against a surface, through `points` [N, 3] spread evenly over it."""

    def __init__(self, positions: Array, triangles: Array, points: Array) -> None:
        import igl

        self._mesh, self._points = (positions, triangles), points
        self._tree = igl.AABB()
        self._tree.init(*self._mesh)
        self._outlier = _OUTLIER * float(np.ptp(points, axis=0).max())

    def candidates(self) -> list[SymmetryPlane]:
        """Find the planes that fit better than their neighbours, best first."""
        tried = [self.at(yaw, steps=2) for yaw in np.radians(np.arange(-90, 90, _STEP))]
        errors = np.array([plane.error for plane in tried])
        dips = (errors <= np.roll(errors, 1)) & (errors <= np.roll(errors, -1))
        best = [index for index in np.argsort(errors, kind="stable") if dips[index]][:_REFINED]
        refined = [self._refine(tried[index], 25, turning=True) for index in best]
        return sorted(refined, key=lambda plane: plane.error)

    def at(self, yaw: float, *, steps: int = 25) -> SymmetryPlane:
        """Fit the best plane at a fixed `yaw`, in radians."""
        along = self._points @ SymmetryPlane(yaw, 0, 1).normal
        # The median of a body with two legs and little between them lies in one of the legs.
        middle = np.percentile(along, [15, 25, 35, 65, 75, 85]).mean()
        return self._refine(SymmetryPlane(yaw, float(middle), 1), steps, turning=False)

    def _refine(self, plane: SymmetryPlane, steps: int, *, turning: bool) -> SymmetryPlane:
        """Refine `plane` by Gauss-Newton steps on the mirrored points' distances to the surface."""
        points, yaw, offset = self._points, plane.yaw, plane.offset
        for step in range(steps + 1):
            normal, ahead = SymmetryPlane(yaw, 0, 1).normal, np.array([np.sin(yaw), 0, np.cos(yaw)])
            depths = points @ normal - offset
            images = points - 2 * depths[:, None] * normal
            misses = images - self._tree.squared_distance(*self._mesh, images)[2]
            distances = np.linalg.norm(misses, axis=1)
            if step == steps or distances.max() < 1e-4 * self._outlier:
                break
            away = misses / np.maximum(distances, 1e-30)[:, None]
            by_yaw = 2 * ((points @ ahead) * (away @ normal) + depths * (away @ ahead))
            slopes = np.column_stack([by_yaw * turning, 2 * away @ normal])
            scale = max(2 * float(np.median(distances)), 1e-4 * self._outlier)
            trust = 1 / (1 + (distances / scale) ** 2)
            change = np.linalg.lstsq(slopes * trust[:, None], -distances * trust)[0]
            yaw, offset = yaw + change[0], offset + change[1]
        halves = round(yaw / np.pi)
        error = float(np.minimum(distances / self._outlier, 1).mean())
        return SymmetryPlane(float(yaw - halves * np.pi), float(offset * (-1) ** halves), error)
