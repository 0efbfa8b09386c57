"""The backbone of a solid: a line from its hips to the end of its head, with its neck. In cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.rigging.fit import lines
from npckit.rigging.fit.parts import Parts

# How much thicker than a neck the head must be for the neck to show.
_NECK = 1.08
# The backbone of a solid that mirrors this well keeps within the second, of its size, of the plane.
_MIRRORED, _ASTRAY = 0.97, 0.25
_STATIONS, _SPOKES = 60, 12


@dataclass(frozen=True, eq=False)
class Backbone:
    """`line` [P, 3] runs through the thick of the body, and ends in the crown or the muzzle."""

    parts: Parts
    line: Array

    @cached_property
    def length(self) -> float:
        return max(float(lines.lengths(self.line)[-1]), 1.0)

    def at(self, fraction: float) -> Array:
        """Sample the point [3] at `fraction` of the length."""
        return lines.along(self.line, fraction)

    def fraction_of(self, point: Array) -> float:
        """Find how far along it comes closest to `point` [3]."""
        return lines.nearest_fraction(self.line, point)

    @cached_property
    def girths(self) -> Array:
        """[S]: the usual distance from the line to the skin, at even stations along it."""
        volume = self.parts.volume
        points = lines.along(self.line, np.linspace(0, 1, _STATIONS))
        ahead = unit(np.gradient(points, axis=0))
        across = unit(lines.LEFT - ahead[:, :1] * ahead + 1e-6 * lines.UP)
        angles = np.linspace(0, 2 * np.pi, _SPOKES, endpoint=False)[:, None, None]
        spokes = np.cos(angles) * across + np.sin(angles) * np.cross(ahead, across)
        rays = points + np.arange(0, volume.size)[:, None, None, None] * spokes
        solid = np.minimum(volume.depth_at(rays), 1).reshape(rays.shape[:3])
        # The longest spokes run out into limbs.
        reaches = np.sort(np.minimum.accumulate(solid).sum(axis=0), axis=0)[: _SPOKES * 3 // 4]
        girths: Array = np.maximum(reaches.mean(axis=0) - 0.5, 0.5)
        return girths

    def girth_at(self, fraction: float) -> float:
        """Interpolate the `girths`."""
        return float(np.interp(fraction, np.linspace(0, 1, _STATIONS), self.girths))

    def neck(self, start: float, usual: float) -> float | None:
        """Find the fraction past `start` at which a neck meets the head, favouring `usual`."""
        fractions, girth = np.linspace(0, 1, _STATIONS), self.girths
        head = np.maximum.accumulate(girth[::-1])[::-1]
        trunk = np.maximum.accumulate(girth)
        # A body that only widens, as a cone does, has no neck.
        narrowing = np.log(head / girth) * (girth < 0.97 * trunk)
        score = narrowing * np.exp(-(((fractions - usual) / (0.5 * (1 - start) + 1e-9)) ** 2))
        # The head is a fair part of the body, which a plume or a pompom is not.
        score[(fractions < start) | (head < 0.3 * girth.max())] = 0
        if score.max() <= np.log(_NECK):
            return None
        # The head turns at the top of its neck.
        best = int(score.argmax())
        top = fractions[best + max(int(np.argmax(girth[best:] > 1.08 * girth[best])) - 1, 0)]
        return float(min(top, fractions[best] + 0.2 * (1 - start)))


def _thick(parts: Parts, start: int) -> Array:
    """Index the axial cells that are thick enough to be a skull: horns and plumes are not."""
    depths = parts.volume.depths
    least = min(0.08 * parts.volume.size, 0.5 * depths[start])
    return np.append(np.flatnonzero(parts.axial & parts.sound & (depths >= least)), start)


def backbone_from(parts: Parts, hips: int, towards: Array) -> Backbone:
    """Trace the backbone from the cell `hips` to the end of the body that lies `towards` [3]."""
    volume, cells = parts.volume, _thick(parts, hips)
    offsets = volume.cells[cells] - volume.cells[hips]
    # Centres of deep balls win over the corners of a box or the brim of a hat.
    reach = np.linalg.norm(offsets[:, 1:], axis=1) + offsets @ towards + 1.5 * volume.depths[cells]
    reach -= 1.5 * np.abs(offsets[:, 0])
    path = parts.path(hips, int(cells[reach.argmax()]))
    if volume.symmetry > _MIRRORED and np.abs(path[:, 0]).max() > _ASTRAY * volume.size:
        # It went round by a limb, where the trunk's pieces barely touch.
        path[:, 0] = 0
    line = lines.smoothed(np.vstack([path, path[-1]]), 0.08 * volume.size)
    onward = unit(line[-1] - lines.along(line, 0.7) + 1e-3 * towards)
    return Backbone(parts, lines.smoothed(np.vstack([line, volume.exit(line[-1], onward)]), 1))
