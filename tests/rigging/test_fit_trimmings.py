"""Fitting bodies whose crests, swords and eyes could mislead."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import npckit
from npckit.core.character import Character
from npckit.core.mesh import Mesh
from npckit.rigging.fit import fit_skeleton
from support import dolls


def lump(centre, radii, squareness=2.0, count=300):
    """Make a superellipsoid that mirrors from left to right."""
    ways = np.random.default_rng(0).normal(size=(count, 3))
    ways = np.vstack([ways, ways * (-1, 1, 1)])
    points = ways / np.linalg.norm(ways, squareness, axis=1, keepdims=True)
    hull = ConvexHull(points)
    a, b, c = points[hull.simplices].swapaxes(0, 1)
    outwards = np.sum(np.cross(b - a, c - a) * a, axis=1, keepdims=True) > 0
    triangles = np.where(outwards, hull.simplices, hull.simplices[:, ::-1])
    return Mesh("lump", points * radii + centre, triangles)


def twins(centre, *shape):
    return [lump(np.multiply(centre, (sign, 1, 1)), *shape) for sign in (1, -1)]


def test_a_blob_is_known_by_eyes_that_are_set_low():
    body = [lump((0, 0.5, 0), (0.5, 0.5, 0.5)), lump((0, 0.9, -0.25), (0.12, 0.25, 0.3))]
    with pytest.raises(npckit.NpckitError, match="plain shape"):
        fit_skeleton(Character("pebble", meshes=tuple(body)))
    eyes = twins((0.22, 0.35, 0.38), (0.1, 0.1, 0.1))
    assert fit_skeleton(Character("blob", meshes=(*body, *eyes))).rig.plan == "blob"


def test_a_sword_on_the_back_is_no_tail():
    doll = dolls.static()
    height = dolls.points(doll)[:, 1].max()
    sword = lump((0, 0, 0), np.multiply((0.035, 0.22, 0.035), height), 6)
    slant = np.array([(1, 0, 0), (0, 0.9165, 0.4), (0, -0.4, 0.9165)])
    sword = replace(
        sword, positions=sword.positions @ slant + np.multiply((0, 0.58, -0.14), height)
    )
    assert not fit_skeleton(dolls.static(sword)).rig.tail


def test_under_a_huge_crested_head_the_arms_are_not_its_ears():
    meshes = (
        lump((0, 0.3, 0), (0.15, 0.13, 0.12), 8),
        lump((0, 0.56, 0), (0.19, 0.21, 0.19), 8),
        lump((0, 0.79, 0), (0.03, 0.05, 0.03), 8),
        lump((0, 0.91, -0.05), (0.08, 0.09, 0.22), 8),
        *twins((0.2, 0.55, 0), (0.06, 0.05, 0.04)),
        *twins((0.28, 0.33, 0), (0.19, 0.065, 0.065), 6),
        *twins((0.09, 0.11, 0.01), (0.06, 0.11, 0.07), 6),
    )
    skeleton = fit_skeleton(Character("soldier", meshes=meshes)).skeleton
    hand, head = (skeleton.rest_positions[skeleton.index(name)] for name in ("LeftHand", "Head"))
    assert hand[0] > 0.3 and hand[1] < 0.4 and head[1] < 0.55
