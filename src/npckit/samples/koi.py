"""The koi: 1.3 m long."""

from npckit.core.character import Character
from npckit.samples.features import CREAM, INK, eye
from npckit.samples.figure import Piece, both, statue
from npckit.samples.shapes import Ball, Shape, loft

SCALES, FIN = "#f58233", "#ffd9a8"

_HEIGHT = 0.3
_HEAD = Ball((0, _HEIGHT, 0.34), (0.16, 0.197, 0.23))


def koi() -> Character:
    """The static model."""
    girths = [(-0.5, 0.2), (-0.38, 0.3), (-0.25, 0.52), (-0.1, 0.78), (0.05, 0.96), (0.2, 1.02)]
    trunk = loft([(z, 0.15 * g, 0.185 * g, 0) for z, g in (*girths, (0.34, 0.99))], sides=12)
    trunk = trunk.placed((0, _HEIGHT, 0), (90, 0, 0))
    smile = _HEAD.line([100, 105, 107, 105, 100], [-24, -12, 0, 12, 24], 0.008)
    head = [(_HEAD.shape(14, 8), CREAM), (smile, INK), *both(eye(_HEAD, 80, 48, 18, "#2f7fc1"))]
    pieces: list[Piece] = [(trunk, (SCALES, SCALES)), *head, *_fins()]
    lowest = min(shape.positions[:, 1].min() for shape, _ in pieces)
    return statue("Koi", [(shape.placed((0, -lowest, 0)), color) for shape, color in pieces])


def _fin(length: float, width: float) -> Shape:
    """It rises from the origin, flat to the side."""
    outline = [(0, 0.45), (0.3, 0.85), (0.6, 1), (0.85, 0.75), (1, 0.3)]
    return loft([(y * length, 0.016, wide * width, 0) for y, wide in outline], sides=6)


def _fins() -> list[Piece]:
    flukes = [_fin(0.34, 0.075).placed((0, _HEIGHT, -0.45), (turn, 0, 0)) for turn in (-55, -125)]
    back = _fin(0.16, 0.13).placed((0, _HEIGHT + 0.14, 0.05), (-25, 0, 0))
    side = _fin(0.26, 0.07).placed(degrees=(-25, 0, 0)).placed((0.1, 0.23, 0.22), (0, 0, -110))
    return [*((fin, (SCALES, FIN)) for fin in (*flukes, back)), *both([(side, (SCALES, FIN))])]
