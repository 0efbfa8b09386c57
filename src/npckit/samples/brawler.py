"""The brawler: a stout ogre in boxing gloves, 1.3 m tall."""

from npckit.core.character import Character
from npckit.samples.features import GOLD, INK, IVORY, RED, WHITE, eye, paw
from npckit.samples.figure import Piece, both, statue
from npckit.samples.shapes import Ball, ellipsoid, limb, loft, spike

SKIN, BELLY, HAIR, SHORTS = "#5fa8e6", "#c4e4fa", "#27356b", "#39457f"

_HEAD = Ball((0, 1.0, 0.05), (0.24, 0.2, 0.21))
_JAW = Ball((0, 0.885, 0.12), (0.235, 0.11, 0.2))
_TRUNK = Ball((0, 0.6, 0.01), (0.31, 0.32, 0.27))


def brawler() -> Character:
    """The static model."""
    return statue("Brawler", [*_head(), *_trunk(), *both(_arm()), *both(_leg())])


def _head() -> list[Piece]:
    left = [
        *eye(_HEAD, 78, 25, 16, "#d98a2b"),
        (_HEAD.line([64, 58, 55], [9, 23, 39], 0.02, 0.012), HAIR),
        (spike(_JAW.at(78, 36, -0.012), (0.165, 1.0, 0.29), [0.028, 0.026]), IVORY),
        (spike(_HEAD.at(88, 84, -0.02), (0.35, 1.07, 0.02), [0.04, 0.045]), SKIN),
        (
            spike(
                _HEAD.at(40, 62, -0.02), (0.19, 1.3, 0.09), [0.05, 0.042, 0.026], bow=(0.025, 0, 0)
            ),
            (GOLD, IVORY),
        ),
    ]
    tuft = [
        (spike(_HEAD.at(down, 0, -0.02), _HEAD.at(down - 16, 0, 0.11), [0.045, 0.038]), HAIR)
        for down in (28, 6, -16)
    ]
    return [
        (_HEAD.shape(14, 7), SKIN),
        (_JAW.shape(14, 5), SKIN),
        (_JAW.line([68, 78, 83, 78, 68], [-44, -22, 0, 22, 44], 0.011), INK),
        (ellipsoid((0.045, 0.03, 0.035), sides=6, rings=3).placed(_HEAD.at(93, 0)), "#4a88d0"),
        *tuft,
        *both(left),
    ]


def _trunk() -> list[Piece]:
    shorts = [(0.26, 0.13, 0.12, 0.01), (0.32, 0.235, 0.2, 0.01), (0.42, 0.275, 0.24, 0.01)]
    belt = [(0.4, 0.282, 0.247, 0.01), (0.48, 0.304, 0.267, 0.01)]
    return [
        (_TRUNK.shape(14, 7), SKIN),
        (_TRUNK.spot((88, 0), (38, 34), 0.004, sides=16, rings=3), BELLY),
        (loft(shorts, sides=14), SHORTS),
        (loft(belt, sides=14), RED),
        (ellipsoid((0.085, 0.068, 0.025), sides=8, rings=3).placed((0, 0.44, 0.27)), GOLD),
    ]


def _arm() -> list[Piece]:
    arm = [(0, 0.03, 0, 0.085), (0, -0.1, 0, 0.085), (0, -0.2, 0, 0.066), (0, -0.31, 0, 0.066)]
    hanging: list[Piece] = [
        (limb(arm, rings=5), SKIN),
        (loft([(-0.34, 0.085, 0.085, 0), (-0.28, 0.08, 0.08, 0)], sides=8), WHITE),
        (ellipsoid((0.11, 0.125, 0.118), sides=10, rings=5).placed((0, -0.43, 0)), RED),
        (ellipsoid((0.045, 0.06, 0.045), sides=6, rings=3).placed((-0.03, -0.4, 0.11)), RED),
    ]
    return [(shape.placed((0.25, 0.77, 0), (0, 0, 64)), color) for shape, color in hanging]


def _leg() -> list[Piece]:
    x = 0.15
    leg = [(x, 0.36, 0, 0.105), (x, 0.2, 0.01, 0.082), (x, 0.07, 0, 0.07)]
    return [(limb(leg, rings=5), SKIN), paw(x, 0.04, (0.095, 0.11, 0.14), SKIN)]
