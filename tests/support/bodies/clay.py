"""Modelling with capsules and balls, which stay separate parts or melt into one skin."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import igl
import numpy as np

from npckit.core.arrays import unit
from npckit.core.character import Character
from npckit.core.mesh import Mesh
from npckit.core.topology import join
from npckit.samples import shapes

X, Y, Z = np.eye(3)
# The width of the fillet where a solid meets the others, as a fraction of its thickness.
FILLET = 0.5


@dataclass(frozen=True)
class Capsule:
    start: np.ndarray
    end: np.ndarray
    radii: tuple

    @property
    def thickness(self):
        return (min(self.radii) + max(self.radii)) / 2

    def shape(self):
        angles = np.radians([15, 50, 90])
        along, (first, last) = unit(self.end - self.start), self.radii
        path = [self.start - along * first * np.cos(angle) for angle in angles]
        path += [self.end + along * last * np.cos(angle) for angle in angles[::-1]]
        widths = np.concatenate([first * np.sin(angles), last * np.sin(angles[::-1])])
        return shapes.tube(path, widths, sides=8)

    def distance(self, points):
        bone, offsets = self.end - self.start, points - self.start
        along = np.clip(offsets @ bone / (bone @ bone), 0, 1)
        radius = self.radii[0] + along * (self.radii[1] - self.radii[0])
        return np.linalg.norm(offsets - along[..., None] * bone, axis=-1) - radius


@dataclass(frozen=True)
class Ball:
    """An ellipsoid, with `radii` [3] along the rows of `axes` [3, 3]."""

    centre: np.ndarray
    radii: np.ndarray
    axes: np.ndarray

    @property
    def thickness(self):
        return self.radii.min()

    def shape(self):
        ball = shapes.ellipsoid(self.radii, sides=12, rings=7)
        return shapes.Shape(ball.positions @ self.axes + self.centre, ball.triangles)

    def distance(self, points):
        scaled = (points - self.centre) @ self.axes.T / self.radii + 1e-9
        reach = np.linalg.norm(scaled, axis=-1)
        return reach * (reach - 1) / np.linalg.norm(scaled / self.radii, axis=-1)


def frame(along, flat):
    """Make right-handed axes [3, 3]: `along`, across, and the nearest to `flat` that is left."""
    along = unit(np.asarray(along, float))
    across = unit(np.cross(flat, along))
    return np.array([along, across, np.cross(along, across)])


class Clay:
    """A body in the making, at any scale, with its joints and a count of its limbs."""

    def __init__(self, random):
        self.random = random
        self.solids, self.pieces, self.joints = [], [], {}
        self.limbs, self.fingers, self.open_mouth = Counter(), 0, False

    def between(self, low, high):
        return self.random.uniform(low, high)

    def chance(self, odds):
        return bool(self.random.random() < odds)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def joint(self, name, place, side=0):
        name = ("", "left ", "right ")[side] + name
        number = sum(known.rpartition(" ")[0] == name for known in self.joints)
        self.joints[f"{name} {number}"] = np.array(place, float)

    def strand(self, path, radii, *, loose=False):
        """Add capsules along `path` [R, 3]. Those that are `loose` never melt into the skin."""
        path, radii = np.asarray(path, float), np.broadcast_to(radii, len(path))
        for ends, widths in zip(pairwise(path), pairwise(radii), strict=True):
            self._add(Capsule(*ends, widths), loose)

    def chain(self, name, path, radii, side=0, *, loose=False):
        """Add a strand with a joint at each point but its tip."""
        self.strand(path, radii, loose=loose)
        for place in path[:-1]:
            self.joint(name, place, side)

    def ball(self, centre, radii, axes=(X, Y, Z), *, loose=False):
        self._add(Ball(np.array(centre, float), np.ones(3) * radii, np.array(axes)), loose)

    def blade(self, start, end, width, thickness, flat, *, loose=False):
        """Add a flat oval from `start` to `end` that faces `flat`. Its sizes are halves."""
        start, end = np.asarray(start, float), np.asarray(end, float)
        radii = (0.55 * np.linalg.norm(end - start), width, thickness)
        self.ball((start + end) / 2, radii, frame(end - start, flat), loose=loose)

    def membrane(self, outline, thickness):
        """Add a closed sheet: a fan from the first point of `outline` [R, 3] to the others."""
        outline = np.asarray(outline, float)
        spokes = outline[1:] - outline[0]
        normal = unit(np.cross(spokes[:-1], spokes[1:]).sum(axis=0))
        sheet = shapes.shell(outline + thickness * np.array([-normal, normal])[:, None])
        sheet.positions[-2:] = sheet.positions[[0, len(outline)]] + 0.02 * spokes.mean(axis=0)
        self.pieces.append(sheet)

    def _add(self, solid, loose):
        if loose:
            self.pieces.append(solid.shape())
        else:
            self.solids.append(solid)

    def finish(self, name, size, *, fused):
        """Stand it on the ground with a longest side of `size`. Returns it and its joints."""
        if fused:
            positions, triangles = _melted(self.solids)
            budget = int(self.between(5000, 10000))
            skin = [shapes.Shape(*igl.qslim(positions, triangles.astype(np.int32), budget)[:2])]
        else:
            skin = [solid.shape() for solid in self.solids]
        groups = [_joined(group) for group in (skin, self.pieces) if group]
        points = np.vstack([positions for positions, _ in groups])
        scale, floor = size / np.ptp(points, axis=0).max(), points[:, 1].min() * Y
        meshes = tuple(
            Mesh(f"part{index}", (positions - floor) * scale, triangles)
            for index, (positions, triangles) in enumerate(groups)
        )
        joints = {joint: (place - floor) * scale for joint, place in self.joints.items()}
        return Character(name, meshes=meshes), joints


def _joined(parts):
    return join([Mesh("part", part.positions, part.triangles) for part in parts])[:2]


def _melted(solids):
    """Mesh the smooth union of `solids`, on a grid whose lines crowd where a thin one lies."""
    thickness = np.array([solid.thickness for solid in solids])
    corners = [solid.shape().positions for solid in solids]
    low, high = (np.array([end(each, axis=0) for each in corners]) for end in (np.min, np.max))
    coarse = (high.max(axis=0) - low.min(axis=0)).max() / 64
    steps = np.clip(0.7 * thickness, coarse / 6, coarse)
    margin = (FILLET * thickness + 2 * steps)[:, None]
    low, high = low - margin, high + margin
    lines = [_grid_lines(low[:, axis], high[:, axis], steps, coarse) for axis in range(3)]
    grid = np.stack(np.meshgrid(*lines[::-1], indexing="ij")[::-1], axis=-1)
    field = np.full(grid.shape[:3], 64 * coarse)
    for solid, first, last in zip(solids, low, high, strict=True):
        box = tuple(slice(*np.searchsorted(lines[k], (first[k], last[k]))) for k in (2, 1, 0))
        old, new, fillet = field[box], solid.distance(grid[box]), FILLET * solid.thickness
        overlap = np.maximum(1 - np.abs(old - new) / fillet, 0)
        field[box] = np.minimum(old, new) - overlap**2 * fillet / 4
    positions, triangles, _ = igl.marching_cubes(
        field.ravel(), grid.reshape(-1, 3), *map(len, lines)
    )
    outwards = np.linalg.det(positions[triangles]).sum() > 0
    return positions, triangles if outwards else triangles[:, ::-1]


def _grid_lines(low, high, steps, coarse):
    lines = [low.min()]
    while lines[-1] < high.max():
        ahead = np.maximum(steps, low - lines[-1])
        lines.append(lines[-1] + ahead[high > lines[-1]].min(initial=coarse))
    return np.array(lines)
