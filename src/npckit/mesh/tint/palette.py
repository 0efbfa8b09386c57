"""Colour families: a colour with its lighter and darker shades."""

from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array
from npckit.mesh.tint.survey import Survey
from npckit.mesh.tint.tones import coordinates

# The size of the cells that group the samples' colours into swatches.
_CELL = 0.008
# Colours this close are shades of one another.
ALIKE = 0.04
# A gradient is followed in steps of this size, and no further than this from where it began.
_STEP, REACH = 0.016, 0.11
# Saturated colours within this many degrees of hue are two tones of one outfit.
_VIVID, _HUE = 0.1, 25.0
# A piece of mesh with this share in a family is taken to be cut from that cloth.
MOSTLY = 0.45
# The width of the blend between a family and the colours next to it.
_EDGE = 0.008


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

    def gaps(self, family: Array) -> Array:
        """[S]: how far each swatch is from the nearest in `family`; infinite if that is empty."""
        from scipy.spatial import KDTree

        return np.asarray(KDTree(self.points[family]).query(self.points)[0])

    def same_hue(self, seed: int) -> Array:
        """bool [S]: where `seed` is vivid, the vivid swatches of about its hue and lightness."""
        hues = self.points[:, 1] + 1j * self.points[:, 2]
        vivid = np.minimum(np.abs(hues), abs(hues[seed])) > _VIVID
        turns = np.abs(np.angle(hues * hues[seed].conjugate(), deg=True))
        result: Array = vivid & (turns < _HUE) & (self.distances(self.points[seed]) < REACH)
        return result

    def commonest(self, areas: Array) -> int:
        """The swatch that has, with its shades, the most of `areas` [S]."""
        return int(np.argmax(self.around(areas) * (areas > 0)))

    def family(self, seed: int, survey: Survey, where: Array, allowed: Array) -> Array:
        """The shades of the swatch `seed`, and the gradients that lead on from them.

        A gradient is followed over the samples `where`, bool [N], on pieces that are mostly in the
        family already: to its end on a plain piece, and by small steps on a painted one. Only
        `allowed` swatches, bool [S], can join.
        """
        weights = survey.weights * where
        away = self.distances(self.points[seed])
        members: Array = allowed & (away < ALIKE)
        while True:
            cloth = weights * (self.shares(members, weights, survey.pieces) > MOSTLY)
            joining = (self.areas(cloth) > 0) & (self.gaps(members) < _STEP) & (away < REACH)
            joining |= self.areas(cloth * survey.plain) > 0
            if not np.any(joining & allowed & ~members):
                return members
            members |= joining & allowed

    def shares(self, family: Array, weights: Array, pieces: Array) -> Array:
        """[N]: for each sample, how much of its piece is in `family`, by `weights` [N]."""
        inside = np.bincount(pieces, weights * family[self.swatches])
        result: Array = inside[pieces] / np.maximum(np.bincount(pieces, weights)[pieces], 1e-30)
        return result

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
