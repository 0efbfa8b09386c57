"""Static meshes with no rig: balls, a beast made of them, and a scan with a shattered atlas."""

from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull

from npckit.core import pixels, quat
from npckit.core.arrays import unit
from npckit.core.bind import at_rest
from npckit.core.character import Character
from npckit.core.material import BASE_COLOR, Material, Texture
from npckit.core.mesh import Mesh, vertex_normals
from npckit.core.transform import transform


def ball(name, centre, radii, *, count=200):
    """An ellipsoid of `count` evenly spread vertices."""
    steps = np.arange(count)
    y, angles = 1 - (2 * steps + 1) / count, steps * np.pi * (3 - np.sqrt(5))
    points = np.column_stack([np.cos(angles), y, np.sin(angles)])
    points[:, ::2] *= np.sqrt(1 - y * y)[:, None]
    triangles = ConvexHull(points).simplices
    inward = np.linalg.det(points[triangles]) < 0
    triangles[inward] = triangles[inward, ::-1]
    return Mesh(name, points * radii + centre, triangles, normals=unit(points / radii))


def beast():
    """A quadruped about 1 m tall that faces +Z, with eyes set in its head and a thin tail."""
    meshes = [
        ball("Body", (0, 0.55, 0), (0.2, 0.2, 0.45), count=600),
        ball("Head", (0, 0.82, 0.48), (0.15, 0.18, 0.2)),
        ball("Tail", (0, 0.6, -0.7), (0.03, 0.03, 0.3)),
    ]
    for x in (-1, 1):
        meshes.append(ball(f"Eye{x}", (0.08 * x, 0.88, 0.63), (0.03,) * 3))
        meshes += [
            ball(f"Leg{x}{z}", (0.12 * x, 0.27, 0.28 * z), (0.06, 0.27, 0.06)) for z in (-1, 1)
        ]
    return Character("beast", meshes=tuple(meshes))


def stripped(character):
    """`character` at rest, without its rig or a stated front."""
    meshes = tuple(at_rest(mesh, character.skeleton) for mesh in character.meshes)
    return Character(character.name, meshes=meshes)


def turned(character, degrees):
    return transform(character, rotation=quat.from_yaw(np.radians(degrees)))


def paint_at(points):
    """The sRGB colours [N, 3] that `scan` has at `points`."""
    return 0.5 + 0.45 * np.sin(5 * (points - (0, 1, 0)) + (0, 1, 2))


def scan(*, count=4000, bumps=0.0):
    """A ball as a generator gives it: each triangle has a cell of the atlas to itself."""
    round_one = ball("Scan", (0, 0, 0), (1, 1, 1), count=count)
    points = (
        round_one.positions * (1 + bumps * np.sin(14 * round_one.positions).prod(axis=1))[:, None]
    )
    triangles, cell = round_one.triangles, 6
    corners = points[triangles] + (0, 1, 0)
    across = int(np.ceil(np.sqrt(len(triangles))))
    cells = np.random.default_rng(1).permutation(across * across)[: len(triangles)]
    origins = np.column_stack(np.divmod(cells, across)) * cell
    uvs = (origins[:, None] + [(1, 1), (cell - 1, 1), (1, cell - 1)]) / (across * cell)
    image = np.zeros((across * cell, across * cell, 3), np.uint8)
    for x, y in np.ndindex(cell, cell):
        s, t = (np.array([x, y]) - 0.5) / (cell - 2)
        at = corners[:, 0] * (1 - s - t) + corners[:, 1] * s + corners[:, 2] * t
        image[origins[:, 1] + y, origins[:, 0] + x] = np.round(paint_at(at) * 255)
    mesh = replace(
        round_one,
        positions=corners.reshape(-1, 3),
        triangles=np.arange(corners.size // 3).reshape(-1, 3),
        normals=vertex_normals(points, triangles)[triangles].reshape(-1, 3),
        uvs=(uvs.reshape(-1, 2),),
        material=Material("Skin", textures={BASE_COLOR: Texture(pixels.encode_png(image))}),
    )
    return Character("scan", meshes=(mesh,))
