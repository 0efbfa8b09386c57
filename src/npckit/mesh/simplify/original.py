"""The surface before decimation, and how far a reduced one looks like it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.core.mesh import Mesh, face_normals
from npckit.core.topology import Topology, triangle_areas
from npckit.mesh.scatter import scatter
from npckit.mesh.simplify.decimate import Reduced
from npckit.mesh.simplify.looks import Looks, Spots

# What the eye notices: a difference in sRGB, 0 to 1, and one in the normal.
_WRONG_COLOR, _WRONG_SHADE = 0.1, np.cos(np.radians(10))
# Of the model's extent: how far along the normal the original is looked for.
_REACH = 0.02


@dataclass(frozen=True)
class Damage:
    """Shares of the reduced surface, 0 to 1, with the wrong `color` and the wrong `shading`.

    `distance` is the furthest that it is from the original, as a share of the largest extent.
    """

    color: float
    shading: float
    distance: float


class Original:
    """Finds, for points on a reduced surface, the points of the original that they stand for.

    `extent` is its largest, in metres. `apart` [P, 3] moves each of its pieces clear of the rest.
    """

    def __init__(self, meshes: Sequence[Mesh], shape: Topology) -> None:
        import igl

        self.meshes, self.looks = meshes, Looks()
        self.shape = shape
        self.extent = float(np.ptp(shape.positions, axis=0).max())
        self._starts = np.cumsum([0, *(len(mesh.triangles) for mesh in meshes)])
        # With the pieces moved apart, an eye cannot take its colour from the head it is set in.
        count = int(shape.islands.max()) + 1
        grid = np.unravel_index(np.arange(count), (int(np.cbrt(count)) + 1,) * 3)
        self.apart = np.column_stack(grid) * 3 * self.extent
        self._mesh = shape.positions + self.apart[shape.islands], shape.triangles
        self._normals = face_normals(*self._mesh)
        self._tree = igl.AABB()
        self._tree.init(*self._mesh)

    def behind(self, spots: Spots, pieces: Array) -> Iterator[tuple[Array, Spots]]:
        """For each original mesh, which of `spots` (bool [N]) stand for it, and for where on it.

        `pieces` [T] has the island of each triangle of the reduced mesh.
        """
        points = spots.of(spots.mesh.positions) + self.apart[pieces[spots.faces]]
        faces, shares = self._match(points, spots.normals())
        joined = self.shape.faces[faces]
        owners = np.searchsorted(self._starts, joined, side="right") - 1
        for index in np.unique(owners).tolist():
            at = owners == index
            yield at, Spots(self.meshes[index], joined[at] - self._starts[index], shares[at])

    def damage(self, parts: Sequence[Reduced], *, points: int = 20_000) -> Damage:
        """How far `parts` look unlike the original, judged at about so many `points`."""
        areas = [triangle_areas(p.mesh.positions, p.mesh.triangles).sum() for p in parts]
        wrong, total, furthest = np.zeros(2), 0, 0.0
        for part, area in zip(parts, areas, strict=True):
            mesh, count = part.mesh, int(points * area / (sum(areas) or 1)) + 1
            spots = Spots(mesh, *scatter(mesh.positions, mesh.triangles, count))
            colors, normals = self._seen(spots), self.looks.normals(spots)
            for at, source in self.behind(spots, part.pieces):
                off = np.abs(colors[at] - self._seen(source)).max(axis=1)
                agree = np.sum(normals[at] * self.looks.normals(source), axis=1)
                wrong += np.sum(off > _WRONG_COLOR), np.sum(agree < _WRONG_SHADE)
            places = spots.of(mesh.positions) + self.apart[part.pieces[spots.faces]]
            furthest = max(furthest, self._tree.squared_distance(*self._mesh, places)[0].max())
            total += count
        color, shading = (wrong / total).tolist()
        return Damage(color, shading, float(np.sqrt(furthest)) / self.extent)

    def _seen(self, spots: Spots) -> Array:
        """sRGB [N, 3], with the material's factor."""
        linear = pixels.to_linear(self.looks.colors(spots)[:, :3])
        return pixels.to_srgb(linear * spots.mesh.material.base_color[:3])

    def _match(self, points: Array, normals: Array) -> tuple[Array, Array]:
        """The nearest surface along the normal that faces the same way; else just the nearest."""
        faces, shares = np.full(len(points), -1), np.zeros((len(points), 3))
        nearest = np.full(len(points), _REACH * self.extent)
        for way in (normals, -normals):
            starts = points - way * 1e-6 * self.extent
            hit, far, uv = self._tree.intersect_ray_first(*self._mesh, starts, way)
            good = (hit >= 0) & (far < nearest) & (np.sum(self._normals[hit] * normals, axis=1) > 0)
            faces[good], nearest[good] = hit[good], far[good]
            shares[good] = np.column_stack([1 - uv[good].sum(axis=1), uv[good]])
        if (missed := faces < 0).any():
            _, faces[missed], closest = self._tree.squared_distance(*self._mesh, points[missed])
            shares[missed] = barycentric(self._mesh[0][self._mesh[1][faces[missed]]], closest)
        return faces, shares


def barycentric(corners: Array, points: Array) -> Array:
    """Barycentric [N, 3] of `points` [N, 3] that lie in triangles with `corners` [N, 3, 3]."""
    spokes = corners - points[:, None]
    areas = np.linalg.norm(np.cross(spokes[:, [1, 2, 0]], spokes[:, [2, 0, 1]]), axis=2) + 1e-30
    shares: Array = areas / areas.sum(axis=1, keepdims=True)
    return shares
