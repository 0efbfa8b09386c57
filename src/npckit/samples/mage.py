"""The mage: two lights in a hood, 1.5 m tall in an A-pose."""

import numpy as np

from npckit.core.character import Character
from npckit.samples.features import GOLD, RED, paw
from npckit.samples.figure import Piece, both, statue
from npckit.samples.shapes import Ball, circle, ellipsoid, limb, loft, shell, spike, tube

ROBE, CAPE, SHADE, GLOW = "#7a5bd6", "#5b41b0", "#221a3d", ("#fff7b8", "#ffc93c")
HOSE, BOOT, GLOVE = "#372d5c", "#a8603a", "#f6eedd"

_FACE = Ball((0, 1.13, 0.03), (0.2, 0.185, 0.175))


def mage() -> Character:
    """The static model."""
    return statue("Mage", [*_head(), *_robe(), *both(_arm()), *both(_leg())])


def _head() -> list[Piece]:
    # From inside the opening, over its edge, and back to a point: y, z, radius and tilt.
    sections = [
        (1.13, 0.07, 0.17, 0),
        (1.13, 0.175, 0.195, -8),
        (1.14, 0.11, 0.245, -4),
        (1.155, 0.0, 0.262, 5),
        (1.2, -0.1, 0.235, 20),
        (1.29, -0.17, 0.165, 38),
        (1.39, -0.22, 0.1, 45),
        (1.46, -0.3, 0.06, 20),
        (1.46, -0.39, 0.034, -20),
        (1.4, -0.45, 0.012, -55),
    ]
    y, z, radius, tilt = np.array(sections).T[..., None]
    across, up = radius * np.sin(circle(16)), 0.94 * radius * np.cos(circle(16))
    tilt = np.radians(tilt)
    rings = np.stack([across, y + up * np.cos(tilt), z + up * np.sin(tilt)], axis=-1)
    rings[:3, 0] += (0, 0.02, 0.03)
    edge = rings[1, np.arange(-8, 9)]
    eye: list[Piece] = [
        (_FACE.spot((88, 25), (12, 18), 0.004, sides=14, dome=0.004), GLOW),
        (_FACE.spot((112, 40), (9, 5), 0.003, sides=8), "#b0568f"),
    ]
    return [
        (shell(rings), ROBE),
        (tube(edge, 0.02, sides=5), GOLD),
        (ellipsoid(0.042, sides=7, rings=3).placed((0, 1.37, -0.465)), GOLD),
        (_FACE.shape(12, 7), SHADE),
        (_FACE.line([114, 119, 120.5, 119, 114], [-13, -7, 0, 7, 13], 0.008), GLOW),
        *both(eye),
    ]


def _robe() -> list[Piece]:
    robe = [
        (0.43, 0.2, 0.165, 0),
        (0.52, 0.172, 0.14, 0),
        (0.63, 0.128, 0.105, 0),
        (0.73, 0.13, 0.108, 0),
        (0.84, 0.135, 0.105, 0),
        (0.96, 0.07, 0.065, 0),
    ]
    hem = [(0.405, 0.212, 0.176, 0), (0.445, 0.2, 0.165, 0)]
    belt = [(0.61, 0.141, 0.117, 0), (0.66, 0.134, 0.112, 0)]
    cape = [(0.8, 0.19, 0.14, 0), (0.88, 0.175, 0.125, 0), (0.95, 0.09, 0.085, 0)]
    return [
        (loft(robe, sides=12), ROBE),
        (loft(hem, sides=12), GOLD),
        (loft(belt, sides=12), BOOT),
        (loft(cape, sides=12), CAPE),
        (ellipsoid((0.034, 0.034, 0.014), sides=6, rings=3).placed((0, 0.635, 0.116)), GOLD),
        (ellipsoid((0.034, 0.044, 0.024), sides=6, rings=3).placed((0, 0.85, 0.135)), RED),
    ]


def _arm() -> list[Piece]:
    sleeve = [(-0.3, 0.078), (-0.22, 0.062), (-0.15, 0.052), (-0.07, 0.05), (0.02, 0.046)]
    hanging: list[Piece] = [
        (loft([(y, radius, radius, 0) for y, radius in sleeve], sides=8), ROBE),
        (loft([(-0.318, 0.087, 0.087, 0), (-0.285, 0.079, 0.079, 0)], sides=8), GOLD),
        (ellipsoid((0.042, 0.068, 0.052)).placed((0, -0.36, 0)), GLOVE),
        (limb([(0, -0.34, 0.03, 0.02), (0, -0.37, 0.068, 0.017)], sides=5, rings=2), GLOVE),
    ]
    return [(shape.placed((0.13, 0.85, 0), (0, 0, 58)), color) for shape, color in hanging]


def _leg() -> list[Piece]:
    x = 0.085
    return [
        (limb([(x, 0.54, 0, 0.055), (x, 0.3, 0.01, 0.043), (x, 0.1, 0, 0.036)]), HOSE),
        (loft([(0.05, 0.05, 0.052, 0), (0.18, 0.06, 0.062, 0)], sides=8).placed((x, 0, 0)), BOOT),
        paw(x, 0.035, (0.06, 0.1, 0.105), BOOT),
        (spike((x, 0.04, 0.1), (x, 0.11, 0.19), [0.034, 0.026, 0.014], bow=(0, -0.02, 0.02)), BOOT),
    ]
