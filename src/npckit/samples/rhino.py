"""The rhino: horned and armoured, 1 m tall."""

import numpy as np

from npckit.core.character import Character
from npckit.samples.features import GOLD, INK, IVORY, RED, eye
from npckit.samples.figure import Piece, both, statue
from npckit.samples.shapes import Ball, limb, loft, spike, tube

HIDE, SNOUT, STEEL, HOOF = "#a59cc0", "#c3bad6", "#44598c", "#4a4260"

_HEAD = Ball((0, 0.64, 0.53), (0.255, 0.24, 0.23))
_SNOUT = Ball((0, 0.52, 0.72), (0.195, 0.14, 0.17))
_TRUNK = Ball((0, 0.51, -0.08), (0.35, 0.32, 0.48))


def rhino() -> Character:
    """The static model."""
    tail = [(0, 0.62, -0.5, 0.035), (0, 0.58, -0.66, 0.024), (0, 0.48, -0.73, 0.02)]
    body = [
        (_TRUNK.shape(16, 9), HIDE),
        (limb([(0, 0.58, 0.22, 0.21), (0, 0.62, 0.44, 0.18)], rings=3), HIDE),
        (limb(tail, sides=5, rings=4), HIDE),
        (spike((0, 0.5, -0.72), (0, 0.36, -0.77), [0.025, 0.045]), HOOF),
    ]
    return statue("Rhino", [*_head(), *body, *_armour(), *both([*_leg(0.14), *_leg(-0.31)])])


def _head() -> list[Piece]:
    left = [
        *eye(_HEAD, 72, 38, 17, "#3f8fd9"),
        (_HEAD.line([56, 50, 50], [24, 40, 58], 0.016, 0.006), HOOF),
        (_SNOUT.spot((78, 26), (6, 8), sides=6), HOOF),
        (spike(_HEAD.at(42, 100, -0.02), (0.29, 0.96, 0.48), [0.03, 0.058, 0.045]), HIDE),
    ]
    horn = spike(
        (0, 0.62, 0.78),
        (0, 0.96, 0.88),
        [0.075, 0.062, 0.046, 0.026],
        bow=(0, -0.01, 0.04),
        sides=7,
    )
    return [
        (_HEAD.shape(16, 8), HIDE),
        (_SNOUT.shape(12, 5), SNOUT),
        (_SNOUT.line([96, 108, 113, 114, 113, 108, 96], np.linspace(-66, 66, 7), 0.008), INK),
        (horn, ("#e8c98e", IVORY)),
        *both(left),
    ]


def _armour() -> list[Piece]:
    plate = _TRUNK.spot((0, 0), (72, 46), 0.035, sides=14, rings=3, dome=0.03)
    edge = plate.positions[np.arange(15) % 14]
    studs = [
        (spike(_TRUNK.at(down, around, 0.04), _TRUNK.at(down, around, tall), [0.055, 0.036]), GOLD)
        for down, around, tall in ((24, 0, 0.19), (0, 0, 0.21), (24, 180, 0.17))
    ]
    boss = _TRUNK.spot((48, 90), (11, 16), 0.042, sides=10, rings=2, dome=0.045)
    return [(plate, STEEL), (tube(edge, 0.028, sides=4), GOLD), *studs, *both([(boss, RED)])]


def _leg(z: float) -> list[Piece]:
    sections = [(0.05, 0.1), (0.12, 0.095), (0.2, 0.1), (0.3, 0.115), (0.44, 0.1)]
    leg = loft([(y, radius, radius, 0) for y, radius in sections], sides=10)
    hoof = loft([(0, 0.118, 0.124, 0.008), (0.075, 0.106, 0.109, 0.003)], sides=10)
    return [(leg.placed((0.195, 0, z)), HIDE), (hoof.placed((0.195, 0, z)), HOOF)]
