"""Colour families: a colour with its lighter and darker shades.

Distances build on Oklab: Björn Ottosson, "A perceptual color space for image processing".
"""

from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array

_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_TO_OKLAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)
# Added to lightness, since the hue of a near-black is mostly noise.
_BLACK = 0.15
# Halving the light then moves a colour by about 0.03, and a change of hue by far more.
_LIGHTNESS = 0.16
# The size of the cells that group the samples' colours into swatches.
_CELL = 0.008
# Colours this close are shades of one another.
ALIKE = 0.04
# A gradient is followed in steps of this size, and no further than this from where it began.
_STEP, _REACH = 0.016, 0.11
# A piece of mesh with this share in a family is taken to be cut from that cloth.
_MOSTLY = 0.4
# The width of the blend between a family and the colours next to it.
_EDGE = 0.008


def oklab(linear: Array) -> Array:
    """Lightness and the two opponent axes [..., 3] of linear colours."""
    result: Array = np.cbrt(linear @ _TO_CONES.T) @ _TO_OKLAB.T
    return result


def coordinates(linear: Array) -> Array:
    """[..., 3] in which shading moves a colour little, and a change of hue moves it far."""
    lab = oklab(linear)
    light = lab[..., :1] + _BLACK
    return np.concatenate([_LIGHTNESS * np.log(light), lab[..., 1:] / light], axis=-1)


@dataclass(frozen=True, eq=False)
class Palette:
    """S swatches that N samples fall into. A family is a bool [S].

    Attributes:
        points: [S, 3], the swatches' `coordinates`.
        colors: [S, 3], linear.
        swatches: int [N], each sample's swatch.
    """

    points: Array
    colors: Array
    swatches: Array

    @classmethod
    def of(cls, colors: Array) -> "Palette":
        """The palette of linear `colors` [N, 3]."""
        cells = np.rint(coordinates(colors) / _CELL).astype(np.int64) @ [1 << 32, 1 << 16, 1]
        _, swatches, counts = np.unique(cells, return_inverse=True, return_counts=True)
        means = np.column_stack([np.bincount(swatches, c) for c in colors.T]) / counts[:, None]
        return cls(coordinates(means), means, swatches)

    def areas(self, weights: Array) -> Array:
        """[S]: the sum of the samples' `weights` [N] in each swatch."""
        return np.bincount(self.swatches, weights, len(self.points))

    def around(self, areas: Array) -> Array:
        """[S]: the sum of `areas` [S] over each swatch's shades, the nearest counting most."""
        from scipy.spatial import KDTree

        tree = KDTree(self.points)
        pairs = tree.sparse_distance_matrix(tree, ALIKE, output_type="ndarray")
        nearness = 1 - (pairs["v"] / ALIKE) ** 2
        return np.bincount(pairs["i"], areas[pairs["j"]] * nearness, len(areas))

    def distances(self, point: Array) -> Array:
        """[S]: how far each swatch is from `point` [3]."""
        result: Array = np.linalg.norm(self.points - point, axis=1)
        return result

    def family(self, seed: int, weights: Array, pieces: Array, allowed: Array) -> Array:
        """The shades of the swatch `seed`, and the gradients that lead on from them.

        A gradient is followed only on `pieces` [N] of mesh that are mostly in the family already,
        going by the samples' `weights` [N]. Only `allowed` swatches, bool [S], can join.
        """
        from scipy.spatial import KDTree

        away = self.distances(self.points[seed])
        members: Array = allowed & (away < ALIKE)
        whole = np.bincount(pieces, weights)
        while members.any():
            cloth = np.bincount(pieces, weights * members[self.swatches]) > _MOSTLY * whole
            nearby = (self.areas(weights * cloth[pieces]) > 0) & allowed & (away < _REACH)
            joining = nearby & ~members
            joining[joining] = KDTree(self.points[members]).query(self.points[joining])[0] < _STEP
            if not joining.any():
                break
            members |= joining
        return members

    def coverage(self, family: Array, others: Array, colors: Array) -> Array:
        """[K]: 1 for the linear `colors` [K, 3] in `family`, 0 for those nearer to `others`."""
        from scipy.spatial import KDTree

        points = coordinates(colors)
        inside, outside = (
            KDTree(self.points[side]).query(points, distance_upper_bound=ALIKE)[0]
            for side in (family, others)
        )
        result: Array = np.clip(0.5 + (np.minimum(outside, ALIKE) - inside) / _EDGE, 0, 1)
        return result
