"""The bat: 1.5 m across its spread wings, with no legs."""

import numpy as np

from npckit.core.character import Character
from npckit.samples.features import BLUSH, CREAM, INK, IVORY, eye
from npckit.samples.figure import Piece, both, statue
from npckit.samples.shapes import Ball, loft, spike

FUR, DARK, MEMBRANE = "#7d6bd0", "#43357f", "#c58be0"

_HEAD = Ball((0, 0.47, 0.04), (0.17, 0.15, 0.15))
_TRUNK = Ball((0, 0.19, 0), (0.14, 0.19, 0.14))


def bat() -> Character:
    """The static model."""
    belly = _TRUNK.spot((96, 0), (40, 44), 0.004, sides=12, rings=3)
    trunk = [(_TRUNK.shape(12, 7), FUR), (belly, CREAM)]
    return statue("Bat", [*_head(), *trunk, *both(_wing())])


def _head() -> list[Piece]:
    ear = spike(_HEAD.at(38, 80, -0.02), (0.15, 0.73, 0.02), [0.05, 0.058, 0.036], sides=6)
    fang = spike(_HEAD.at(113, 13, -0.004), _HEAD.at(128, 14, 0.016), [0.012], sides=4)
    left = [*eye(_HEAD, 84, 30, 19, "#e0453c"), (ear, (FUR, BLUSH)), (fang, IVORY)]
    smile = _HEAD.line([108, 113, 114, 113, 108], [-24, -13, 0, 13, 24], 0.007)
    return [(_HEAD.shape(14, 8), FUR), (smile, INK), *both(left)]


def _wing() -> list[Piece]:
    # From the shoulder outwards: the reach, half the chord, and the height of the chord's middle.
    spans = [
        (0.08, 0.08, 0.24),
        (0.2, 0.1, 0.25),
        (0.3, 0.14, 0.25),
        (0.4, 0.12, 0.31),
        (0.5, 0.15, 0.29),
        (0.6, 0.1, 0.33),
        (0.75, 0.02, 0.36),
    ]
    membrane = loft([(x, chord, 0.02, 0) for x, chord, _ in spans], sides=6)
    membrane = membrane.placed(degrees=(0, 0, -90))
    reach, _, middle = zip(*spans, strict=True)
    membrane.positions[:, 1] += np.interp(membrane.positions[:, 0], reach, middle)
    return [(membrane, (DARK, MEMBRANE))]
