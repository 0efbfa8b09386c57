"""Reflective symmetry: the planes in which a surface is its own mirror image."""

from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array, unit

# Of the largest extent. A point that misses by more belongs to a prop or to a posed limb.
_OUTLIER = 0.03
# `MirrorPlane.error` of a body with a prop in one hand, and the least that tells planes apart.
SYMMETRIC, _NOISE = 0.4, 0.03
# A plane is ruled out by one that fits this many times as well.
_BETTER = 1.6
# A plane this near an axis is on it, and two that are this near each other are one.
_SNAP, _DISTINCT = np.cos(np.radians([2, 30]))
_LEANS = np.sin(np.radians(15))
_STEPS, _MOST_PLANES = 12, 3


@dataclass(frozen=True, eq=False)
class MirrorPlane:
    """The plane of the points p with p · `normal` = `offset`.

    Attributes:
        error: from 0, where the mirrored surface lies on the surface, to 1, where none is near.
    """

    normal: Array
    offset: float
    error: float


class SymmetrySearch:
    """Measures planes against a surface, through `points` [N, 3] spread evenly over it."""

    def __init__(self, positions: Array, triangles: Array, points: Array) -> None:
        import igl

        self._mesh, self._cloud = (positions, triangles), points
        self._points = points[:: len(points) // 400 + 1]
        self._tree = igl.AABB()
        self._tree.init(*self._mesh)
        self._outlier = _OUTLIER * float(np.ptp(points, axis=0).max())

    def planes(self, *, level: bool) -> list[MirrorPlane]:
        """Find the planes that may be a body's middle, nearest to glTF's convention first.

        The normals of `level` ones are square to +Y.
        """
        square = [self.across(axis) for axis in np.eye(3)[:: 1 + level]]
        found = list(square)
        # A mirror's normal is a principal axis: of the body, or of its plan if it stands askew.
        if min(plane.error for plane in square) > _NOISE:
            spread = np.cov(self._cloud.T)
            plan = np.linalg.eigh(spread * np.outer([1, 0, 1], [1, 0, 1]))[1].T[1:]
            starts = np.vstack([[1, 0, 0], plan, *([] if level else np.linalg.eigh(spread)[1].T)])
            for index, start in enumerate(starts):
                if np.all(np.abs(starts[:index] @ start) < _SNAP):
                    found.append(self._snapped(self.across(start, turning=True), level=level))
        # Modellers keep to the axes, so another plane must fit clearly better.
        ranks = [
            plane.error if np.abs(plane.normal).max() == 1 else _BETTER * plane.error + _NOISE
            for plane in found
        ]
        enough = _BETTER * min(ranks) + _NOISE
        kept: list[MirrorPlane] = []
        for index in np.argsort(ranks, kind="stable"):
            plane = found[index]
            distinct = all(abs(plane.normal @ other.normal) < _DISTINCT for other in kept)
            usual = index == 0 and (plane.error < SYMMETRIC or min(ranks) > SYMMETRIC / 2)
            if (distinct and ranks[index] <= enough) or (usual and distinct):
                kept.append(plane)
        return sorted(kept, key=lambda plane: -abs(plane.normal[0]))[:_MOST_PLANES]

    def across(self, normal: Array, *, turning: bool = False) -> MirrorPlane:
        """Fit the plane with the unit `normal` [3], or near it, by Gauss-Newton steps."""
        points, normal = self._points, np.asarray(normal, float)
        along = self._cloud @ normal
        # The median of a body with two legs and little between them lies in one of the legs.
        usual = np.percentile(along, [15, 25, 35, 65, 75, 85]).mean()
        starts = usual, np.median(along), 0.0
        offset = float(min(starts, key=lambda at: self._error(self._misses(normal, at))))
        for step in range(_STEPS + 1):
            depths = points @ normal - offset
            misses = self._misses(normal, offset)
            distances = np.linalg.norm(misses, axis=1)
            if step == _STEPS or np.median(distances) < 1e-4 * self._outlier:
                break
            away, tangents = unit(misses), np.linalg.svd(normal[None])[2][1:]
            turns = (points @ tangents.T) * (away @ normal)[:, None]
            turns += depths[:, None] * (away @ tangents.T)
            slopes = 2 * np.column_stack([-turns * turning, away @ normal])
            trust = 1 / (1 + (distances / (2 * np.median(distances))) ** 2)
            change = np.linalg.lstsq(slopes * trust[:, None], -distances * trust)[0]
            normal, offset = unit(normal + change[:2] @ tangents), offset + float(change[2])
        sign = np.sign(normal[np.abs(normal).argmax()])
        return MirrorPlane(sign * normal, float(sign * offset), self._error(misses))

    def _misses(self, normal: Array, offset: float) -> Array:
        """Measure the way [N, 3] from the surface to the mirror image of each point."""
        images = self._points - 2 * np.outer(self._points @ normal - offset, normal)
        misses: Array = images - self._tree.squared_distance(*self._mesh, images)[2]
        return misses

    def _error(self, misses: Array) -> float:
        return float(np.minimum(np.linalg.norm(misses, axis=1) / self._outlier, 1).mean())

    def _snapped(self, plane: MirrorPlane, *, level: bool) -> MirrorPlane:
        """Set to 0 what is nearly 0 in the normal of `plane`. A body may lean a little."""
        normal = np.where(plane.normal**2 < 1 - _SNAP**2, 0, plane.normal)
        normal[1] *= not level and abs(normal[1]) > _LEANS
        # What lies flat mirrors best from top to bottom, and the search may have turned to that.
        if not normal.any():
            return self.across(np.eye(3)[0])
        return plane if np.array_equal(normal, plane.normal) else self.across(unit(normal))
