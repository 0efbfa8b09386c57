"""The spider: 0.55 m tall, on eight legs."""

import numpy as np

from npckit.core.character import Character
from npckit.samples.features import GOLD, IVORY, eye
from npckit.samples.figure import Piece, both, statue
from npckit.samples.shapes import Ball, limb, spike

SHELL, DARK, PALE = "#2fa5a8", "#1d5f73", "#8fe0d2"

_HEAD = Ball((0, 0.33, 0.27), (0.135, 0.125, 0.125))
_THORAX = Ball((0, 0.28, 0.03), (0.13, 0.1, 0.2))
_ABDOMEN = Ball((0, 0.37, -0.33), (0.19, 0.18, 0.23))


def spider() -> Character:
    """The static model."""
    fang = spike(_HEAD.at(122, 22, -0.01), (0.03, 0.19, 0.39), [0.022, 0.018], sides=5)
    face = [*eye(_HEAD, 82, 30, 23, "#f59a1e"), (fang, IVORY)]
    spots = [_ABDOMEN.spot(at, (16, 16), 0.004, rings=2) for at in ((32, 60), (52, 125))]
    legs = [_leg(z, turn) for z, turn in ((0.15, 42), (0.07, 74), (-0.01, 104), (-0.09, 132))]
    trunk = [
        (_HEAD.shape(12, 7), SHELL),
        (_THORAX.shape(10, 6), DARK),
        (_ABDOMEN.shape(14, 7), SHELL),
    ]
    left = [*face, *((spot, GOLD) for spot in spots), *(piece for leg in legs for piece in leg)]
    lowest = min(shape.positions[:, 1].min() for shape, _ in left)
    pieces = [(shape.placed((0, -lowest, 0)), color) for shape, color in (*trunk, *both(left))]
    return statue("Spider", pieces)


def _leg(z: float, degrees: float) -> list[Piece]:
    """It leaves the thorax at `z`, so many `degrees` round from the front."""
    across, ahead = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    hip, knee, ankle, toe = (
        (0.07 + out * across, y, z + out * ahead, radius)
        for out, y, radius in (
            (0, 0.28, 0.028),
            (0.27, 0.42, 0.027),
            (0.43, 0.2, 0.022),
            (0.48, 0.008, 0.013),
        )
    )
    return [
        (limb([hip, knee], sides=6, rings=4), DARK),
        (limb([knee, ankle, toe], sides=6, rings=7), (DARK, PALE)),
    ]
