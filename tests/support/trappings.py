"""Things that dangle from a figure, a figure with fingers, and props whose handles are known."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from npckit.core import affine
from npckit.core.character import Character
from npckit.core.mesh import Mesh
from npckit.core.topology import join
from support import rigs
from support.figures import biped, box


def _with_joint(skeleton, name, parent, place):
    above = skeleton.index(parent)
    local = affine.compose(place - skeleton.rest_positions[above])
    return skeleton.with_joint(name, above, local, affine.compose(-np.asarray(place)))


def caped(hem=0.45, behind=0.13):
    """The biped, with a cape of three bones that hangs `behind` its spine to the height `hem`."""
    figure = biped()
    skeleton, meshes, parent = figure.skeleton, [], "spine"
    heights = np.linspace(1.45, hem, 4)
    for index, (top, low) in enumerate(pairwise(heights)):
        name = f"cape{index}"
        skeleton, parent = _with_joint(skeleton, name, parent, np.array([0, top, -behind])), name
        cuts = np.linspace(low, top, 4)
        meshes += [
            box("Cape", (x, a, -behind - 0.005), (x + 0.1, b, -behind + 0.005), len(skeleton) - 1)
            for a, b in pairwise(cuts)
            for x in (-0.15, -0.05, 0.05)
        ]
    return replace(figure, skeleton=skeleton, meshes=(*figure.meshes, *meshes))


def fingered():
    """The biped, palms down, with a thumb in front and three fingers of 9 cm on each hand."""
    figure = biped()
    skeleton = figure.skeleton
    meshes = [mesh for mesh in figure.meshes if not mesh.name.startswith("Hand")]
    for side, x in (("l", 1), ("r", -1)):
        hand, mirror = f"hand.{side}", np.array([x, 1, 1])
        corners = np.array([(0.73, 1.41, -0.04), (0.82, 1.43, 0.04)]) * mirror
        meshes.append(box(hand, corners.min(0), corners.max(0), skeleton.index(hand)))
        for finger, base, bone in (
            ("thumb", (0.75, 1.41, 0.04), (0.02, 0, 0.02)),
            ("index", (0.82, 1.42, 0.03), (0.03, 0, 0)),
            ("middle", (0.82, 1.42, 0), (0.03, 0, 0)),
            ("ring", (0.82, 1.42, -0.03), (0.03, 0, 0)),
        ):
            parent = hand
            for index in range(3):
                ends = (base + np.outer([index, index + 1], bone)) * mirror
                name, pad = f"{finger}{index + 1}.{side}", np.array([0, 0.007, 0.007])
                skeleton, parent = _with_joint(skeleton, name, parent, ends[0]), name
                meshes.append(box(name, ends.min(0) - pad, ends.max(0) + pad, len(skeleton) - 1))
    return replace(figure, skeleton=skeleton, meshes=tuple(meshes))


def disguised(character):
    """The same figure with meaningless joint names and axes, and the old names by the new."""
    return rigs.scrambled(rigs.with_other_axes(character))


def _tube(radius, low, high):
    turns = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring = radius * np.column_stack([np.cos(turns), 0 * turns, np.sin(turns)])
    a, b = np.arange(16), (np.arange(16) + 1) % 16
    triangles = np.vstack([np.column_stack([a, a + 16, b]), np.column_stack([b, a + 16, b + 16])])
    return Mesh("tube", np.vstack([ring + np.eye(3)[1] * y for y in (low, high)]), triangles)


def _slab(x, y, z):
    return box("slab", (x[0], y[0], z[0]), (x[1], y[1], z[1]))


_THIN, _BAR = (-0.004, 0.004), (-0.008, 0.008)
# Each has its handle along +Y through the origin, and its edge, muzzle or face towards +Z.
_PROPS = {
    "sword": [
        _tube(0.015, -0.07, 0.06),
        _slab(_BAR, (0.06, 0.08), (-0.09, 0.09)),
        _slab(_THIN, (0.08, 0.8), (-0.025, 0.025)),
    ],
    "axe": [_tube(0.016, -0.11, 0.5), _slab(_BAR, (0.36, 0.48), (-0.03, 0.17))],
    "staff": [_tube(0.018, -0.8, 0.85), _tube(0.05, 0.85, 0.98)],
    "shield": [_slab((-0.25, 0.25), (-0.33, 0.33), (0.0, 0.03))],
    "mug": [
        _tube(0.045, -0.055, 0.055).transformed(affine.compose((0, 0, 0.08))),
        _slab(_BAR, (-0.04, 0.04), _BAR),
        *(_slab(_BAR, y, (0, 0.04)) for y in ((-0.04, -0.03), (0.03, 0.04))),
    ],
    "pistol": [
        _slab((-0.014, 0.014), (-0.055, 0.05), (-0.02, 0.02)),
        _slab((-0.014, 0.014), (0.05, 0.085), (-0.03, 0.17)),
    ],
}
PROPS = tuple(_PROPS)


def prop(name, matrix=None):
    """One of the `PROPS`, moved by `matrix` [4, 4]."""
    mesh = Mesh(name, *join(_PROPS[name])[:2])
    return Character(name, meshes=(mesh if matrix is None else mesh.transformed(matrix),))
