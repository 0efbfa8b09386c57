"""A figure of one closed surface, with its arms hanging 2 cm from its sides, and its skeleton."""

from dataclasses import replace
from functools import cache

import numpy as np

from npckit.core.character import Character
from npckit.core.mesh import Mesh
from npckit.core.skeleton import Skeleton
from npckit.core.topology import join
from npckit.rigging.weights import auto_weights
from npckit.rigging.weights.skin import weight_table

CELL = 0.02
# Low and high corners in cells, of the left half. The nose and the feet tell front from back.
_BLOCKS = [
    ((0, 23, -4), (7, 40, 4)),
    ((0, 40, -2), (2, 42, 2)),
    ((0, 42, -4), (4, 50, 4)),
    ((0, 44, 4), (1, 46, 7)),
    ((2, 0, -2), (7, 23, 2)),
    ((2, 0, 2), (7, 2, 7)),
    ((7, 37, -2), (11, 40, 2)),
    ((8, 16, -2), (11, 37, 2)),
]


@cache
def _surface():
    solid = np.zeros((30, 52, 20), dtype=bool)
    for (x0, y0, z0), (x1, y1, z1) in _BLOCKS:
        for xs in (slice(15 + x0, 15 + x1), slice(15 - x1, 15 - x0)):
            solid[xs, 1 + y0 : 1 + y1, 10 + z0 : 10 + z1] = True
    quads = []
    for axis in range(3):
        out, u, v = np.roll(np.eye(3), -axis, axis=0)
        corners = np.array([out, out + u, out + u + v, out + v])
        steps = np.diff(solid.astype(int), axis=axis)
        quads += [np.argwhere(steps == s)[:, None] + corners[::-s] for s in (-1, 1)]
    points, numbers = np.unique(np.concatenate(quads).reshape(-1, 3), axis=0, return_inverse=True)
    triangles = numbers.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return (points - (15, 1, 10)) * CELL, triangles


def skeleton():
    joints = {
        "root": (None, (0, 0, 0)),
        "hips": ("root", (0, 0.5, 0)),
        "chest": ("hips", (0, 0.64, 0)),
        "head": ("chest", (0, 0.83, 0)),
    }
    for side, x in (("l", 1), ("r", -1)):
        joints |= {
            f"upperarm.{side}": ("chest", (0.19 * x, 0.77, 0)),
            f"lowerarm.{side}": (f"upperarm.{side}", (0.19 * x, 0.58, 0)),
            f"hand.{side}": (f"lowerarm.{side}", (0.19 * x, 0.42, 0)),
            f"upperleg.{side}": ("hips", (0.09 * x, 0.47, 0)),
            f"lowerleg.{side}": (f"upperleg.{side}", (0.09 * x, 0.25, 0)),
            f"foot.{side}": (f"lowerleg.{side}", (0.09 * x, 0.03, 0)),
        }
    names = list(joints)
    parents = np.array([names.index(parent) if parent else -1 for parent, _ in joints.values()])
    places = np.array([place for _, place in joints.values()])
    return Skeleton.create(names, parents, places - places[np.maximum(parents, 0)])


def static(*extras):
    """One metre high, facing +Z."""
    return Character("doll", meshes=(Mesh("Body", *_surface()), *extras))


def boned(*extras):
    """With a skeleton and no weights."""
    return replace(static(*extras), skeleton=skeleton())


@cache
def rigged():
    return auto_weights(boned())


def table(character):
    """[V, J]: all weights."""
    return weight_table(character.meshes, len(character.skeleton))


def share(character, *words):
    """[V]: the weight of all joints with one of `words` in their names."""
    names = character.skeleton.names
    return table(character) @ [any(word in name.lower() for word in words) for name in names]


def points(character):
    return join(character.meshes)[0]


def left_hand(character):
    """bool [V]."""
    x, y, _ = points(character).T
    return (x > 0.15) & (y < 0.4)


def left_thigh(character):
    x, y, _ = points(character).T
    return (x > 0) & (x < 0.15) & (y > 0.3) & (y < 0.42)
