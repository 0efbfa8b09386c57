"""The colours that a character shows, sampled evenly over its surface."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.material import BASE_COLOR, Image
from npckit.core.mesh import Mesh
from npckit.core.pixels import to_linear
from npckit.core.surface import Surface
from npckit.core.topology import components
from npckit.mesh.texels import corner_uvs, look_up
from npckit.mesh.tint.regions import regions, upright
from npckit.mesh.tint.tones import coordinates

Carrier = Literal["texture", "vertices", "factor"]

_SAMPLES = 40_000
# Cells across a view, in which only the nearest samples are seen.
_GRID = 64
# What the front, the back and each side count for: a character is mostly met face to face.
_FRONT, _BACK, _SIDE = 1.0, 0.15, 0.2
# Hidden surface still counts a little, because motion uncovers it.
_HIDDEN = 0.02
# How far the colours of a plain piece may stray from an even gradient, and what share of them.
_UNEVEN, _STRAYS = 0.02, 0.01


@dataclass(frozen=True, eq=False)
class Survey:
    """N points on the surface, at least one on every triangle.

    Attributes:
        points: [N, 3], at rest in model space.
        colors: [N, 3], linear.
        weights: [N], the visible area that each stands for, summing to 1.
        frontal: [N], the part of that area which is seen from the front.
        meshes, triangles: int [N], where each lies; `uvs` [N, 2] in the base colour texture.
        regions: int [N], each one's `Region`.
        pieces: int [N], equal for points on one connected piece of mesh and texture.
        plain: bool [N], on a piece that is one colour or one even gradient, with nothing painted.
        upright: the figure stands like a person.
    """

    points: Array
    colors: Array
    weights: Array
    frontal: Array
    meshes: Array
    triangles: Array
    uvs: Array
    regions: Array
    pieces: Array
    plain: Array
    upright: bool

    def triangles_with(self, mesh: int, samples: Array) -> Array:
        """bool [T]: the triangles of the mesh at that index which hold one of `samples` [N]."""
        here = self.meshes == mesh
        return np.bincount(self.triangles[here], samples[here]) > 0


def carrier(mesh: Mesh) -> Carrier:
    """What holds a mesh's colour. Grey vertex colours over a texture are only its shading."""
    textured = BASE_COLOR in mesh.material.textures
    if mesh.colors and (not textured or np.ptp(mesh.colors[0][:, :3], axis=1).mean() > 0.03):
        return "vertices"
    return "texture" if textured else "factor"


def survey(character: Character, pictures: Mapping[Image, Array]) -> Survey:
    """Sample `character` at rest. `pictures` has the pixels of its base colour images."""
    ends = np.cumsum([len(mesh.positions) for mesh in character.meshes])
    rest = np.split(np.nan_to_num(Surface.of(character).rest, posinf=0, neginf=0), ends[:-1])
    corners = [v[m.triangles].astype(float) for m, v in zip(character.meshes, rest, strict=True)]
    faces = [np.cross(c[:, 1] - c[:, 0], c[:, 2] - c[:, 0]) for c in corners]
    total = sum(np.linalg.norm(face, axis=1).sum() for face in faces) or 1.0
    random = np.random.default_rng(0)

    rows = []
    for index, (mesh, region) in enumerate(
        zip(character.meshes, regions(character, rest), strict=True)
    ):
        shares = np.linalg.norm(faces[index], axis=1) / total + 1e-15
        counts = np.ceil(shares * _SAMPLES).astype(int)
        at = np.repeat(np.arange(len(counts)), counts)
        mix = random.dirichlet(np.ones(3), len(at))[..., None]
        colors, uvs, opacity = _colors(mesh, at, mix, pictures)
        areas = (shares / counts)[at] * np.maximum(opacity, 1e-6)
        points = np.sum(corners[index][at] * mix, axis=1)
        pieces = _pieces(mesh)[at] + ends[index] - len(mesh.positions)
        owners = np.full(len(at), index)
        rows.append((colors, areas, points, faces[index][at], owners, at, uvs, region[at], pieces))
    colors, areas, points, normals, owners, at, uvs, region, pieces = map(
        np.concatenate, zip(*rows, strict=True)
    )

    facing = character.front if character.front in ("+X", "-X", "-Z") else "+Z"
    front = np.eye(3)["XYZ".index(facing[1])] * (-1 if facing[0] == "-" else 1)
    side = np.cross([0, 1, 0], front)
    seen = [_seen(points, unit(normals), toward) for toward in (front, -front, side, -side)]
    weights = areas * (np.array([_FRONT, _BACK, _SIDE, _SIDE]) @ seen + _HIDDEN)
    weights, frontal = np.array([weights, areas * seen[0]]) / weights.sum()
    pieces = np.unique(pieces, return_inverse=True)[1]
    plain = _plain(colors, uvs, pieces)
    return Survey(
        points, colors, weights, frontal, owners, at, uvs, region, pieces, plain, upright(points)
    )


def _colors(
    mesh: Mesh, triangles: Array, mix: Array, pictures: Mapping[Image, Array]
) -> tuple[Array, Array, Array]:
    """Colour [N, 3], UV [N, 2] and opacity [N] at barycentric `mix` [N, 3, 1] of `triangles`."""
    material = mesh.material
    colors = np.tile(material.base_color, (len(triangles), 1)).astype(float)
    uvs = np.zeros((len(triangles), 2))
    if carrier(mesh) == "vertices":
        colors[:, :3] *= np.sum(mesh.colors[0][mesh.triangles[triangles], :3] * mix, axis=1)
    elif texture := material.textures.get(BASE_COLOR):
        uvs = np.sum(corner_uvs(mesh, texture)[triangles] * mix, axis=1)
        texels = look_up(pictures[texture.image], texture, uvs) / 255
        colors *= np.column_stack([to_linear(texels[:, :3]), texels[:, 3]])
    colors = np.clip(np.nan_to_num(colors), 0, 1)
    opaque = material.alpha_mode == "OPAQUE"
    return colors[:, :3], uvs, np.ones(len(colors)) if opaque else colors[:, 3]


def _pieces(mesh: Mesh) -> Array:
    """int [T], below V: equal for triangles joined by vertices of one position and UV."""
    keys = np.hstack([mesh.positions, *mesh.uvs[:1]])
    welded = np.unique(keys, axis=0, return_inverse=True)[1].ravel()[mesh.triangles]
    labels: Array = components(welded, len(keys))[welded[:, 0]]
    return labels


def _plain(colors: Array, uvs: Array, pieces: Array) -> Array:
    """bool [N]: the samples of pieces whose colour is close to a linear function of UV."""
    counts = np.bincount(pieces)

    def means(values: Array) -> Array:
        sums = np.zeros((len(counts), *values.shape[1:]))
        np.add.at(sums, pieces, values)
        return np.asarray((sums.T / counts).T)

    places, tones = (values - means(values)[pieces] for values in (uvs, coordinates(colors)))
    spread = means(places[:, :, None] * places[:, None]) + 1e-10 * np.eye(2)
    slopes = np.linalg.solve(spread, means(places[:, :, None] * tones[:, None]))
    errors = np.linalg.norm(tones - np.einsum("ni,nij->nj", places, slopes[pieces]), axis=1)
    result: Array = means(errors > _UNEVEN)[pieces] <= _STRAYS
    return result


def _seen(points: Array, normals: Array, toward: Array) -> Array:
    """[N]: the share of each point's area that shows from the level direction `toward`."""
    cell = np.ptp(points, axis=0).max() / _GRID or 1.0
    across = np.column_stack([points @ np.cross([0, 1, 0], toward), points[:, 1]])
    column, row = ((across - across.min(axis=0)) / cell).astype(int).T
    nearest = np.full((_GRID + 1, _GRID + 1), -np.inf)
    np.maximum.at(nearest, (row, column), points @ toward)
    return np.where(points @ toward > nearest[row, column] - cell, np.abs(normals @ toward), 0)
