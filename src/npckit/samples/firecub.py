"""The fire cub: a lion with a mane of flames, 1.2 m tall on its hind legs."""

import numpy as np

from npckit.core.character import Character
from npckit.samples.features import CREAM, INK, IVORY, eye, paw
from npckit.samples.figure import Piece, both, statue
from npckit.samples.shapes import Ball, ellipsoid, limb, spike

FUR, EMBER, NOSE = "#ffab45", "#d9352b", "#7a2a26"
FLAME = (EMBER, "#ff9d2b")

_HEAD = Ball((0, 0.86, 0.05), (0.22, 0.19, 0.19))
_MUZZLE = Ball((0, 0.79, 0.19), (0.095, 0.065, 0.075))
_TRUNK = Ball((0, 0.46, 0), (0.175, 0.25, 0.16))


def firecub() -> Character:
    """The static model."""
    trunk = [
        (_TRUNK.shape(12, 7), FUR),
        (_TRUNK.spot((96, 0), (40, 38), 0.007, sides=14, rings=3), CREAM),
    ]
    return statue("Firecub", [*_head(), *_mane(), *trunk, *_tail(), *both(_arm()), *both(_leg())])


def _head() -> list[Piece]:
    left = [
        *eye(_HEAD, 84, 28, 16, "#2fae7c"),
        (_HEAD.line([66, 61, 59], [14, 26, 40], 0.013, 0.004), NOSE),
        (_MUZZLE.line([78, 104, 112, 96], [0, 3, 28, 58], 0.006), INK),
        (spike(_MUZZLE.at(110, 34, -0.004), (0.052, 0.728, 0.25), [0.013], sides=4), IVORY),
        (ellipsoid((0.06, 0.06, 0.03), sides=7, rings=3).placed((0.16, 1.01, 0.1)), FUR),
    ]
    return [
        (_HEAD.shape(14, 7), FUR),
        (_MUZZLE.shape(8, 5), CREAM),
        (ellipsoid((0.032, 0.02, 0.02), sides=6, rings=2).placed(_MUZZLE.at(58, 0)), NOSE),
        *both(left),
    ]


def _mane() -> list[Piece]:
    ruff = Ball((0, 0.89, -0.03), (0.26, 0.215, 0.17))
    flames = []
    for turn in np.radians(np.linspace(-108, 108, 9)):
        way = np.array([np.sin(turn), np.cos(turn), 0])
        base = ruff.centre + way * (0.19, 0.14, 0) + (0, 0, 0.03)
        tip = ruff.centre + way * (0.38, 0.29, 0) + (0, 0.08, -0.04)
        flames.append(
            spike(base, tip, [0.075, 0.082, 0.045], bow=way * (0.03, 0, 0) - (0, 0.02, 0))
        )
    for down, around in ((45, 180), (80, 145), (80, 215)):
        tip = ruff.at(down - 14, around, 0.15)
        flames.append(spike(ruff.at(down, around, -0.06), tip, [0.085, 0.07]))
    return [(ruff.shape(10, 4), EMBER), *((flame, FLAME) for flame in flames)]


def _tail() -> list[Piece]:
    tail = [(0, 0.32, -0.1, 0.05), (0, 0.27, -0.28, 0.035), (0, 0.38, -0.44, 0.028)]
    flame = spike(
        (0, 0.36, -0.43), (0, 0.6, -0.48), [0.03, 0.075, 0.05], bow=(0, 0, -0.03), sides=6
    )
    return [(limb(tail, sides=6), FUR), (flame, (EMBER, "#ffd23c"))]


def _arm() -> list[Piece]:
    hanging: list[Piece] = [
        (limb([(0, 0.02, 0, 0.055), (0, -0.22, 0, 0.047)], sides=7, rings=5), FUR),
        (ellipsoid((0.055, 0.066, 0.068), sides=8, rings=3).placed((0, -0.25, 0)), CREAM),
        *(
            (spike((0, -0.28, z), (-0.02, -0.36, 1.4 * z), [0.02], sides=4), NOSE)
            for z in (-0.036, 0, 0.036)
        ),
    ]
    return [(shape.placed((0.13, 0.59, 0.01), (0, 0, 58)), color) for shape, color in hanging]


def _leg() -> list[Piece]:
    x = 0.105
    leg = [(x - 0.01, 0.33, 0, 0.08), (x, 0.18, 0.012, 0.062), (x, 0.06, 0, 0.05)]
    claws = [
        (spike((x + dx, 0.03, 0.11), (x + 1.3 * dx, 0.012, 0.17), [0.018], sides=4), NOSE)
        for dx in (-0.034, 0, 0.034)
    ]
    return [(limb(leg, sides=7, rings=5), FUR), paw(x, 0.035, (0.072, 0.09, 0.105), CREAM), *claws]
