"""The owl: 1 m tall, with its wings spread."""

from npckit.core.character import Character
from npckit.samples.features import CREAM, GOLD, eye
from npckit.samples.figure import Piece, both, statue
from npckit.samples.shapes import Ball, Shape, limb, loft, spike

PLUMAGE, DARK, PALE = "#e2628c", "#8e3573", "#ffc2c4"

_HEAD = Ball((0, 0.75, 0.04), (0.235, 0.19, 0.2))
_TRUNK = Ball((0, 0.42, -0.01), (0.2, 0.24, 0.21))


def owl() -> Character:
    """The static model."""
    return statue("Owl", [*_head(), *_trunk(), *both(_wing()), *both(_leg())])


def _feather(length: float, width: float) -> Shape:
    """It hangs from the origin, flat to the front."""
    outline = [(-1, 0.3), (-0.88, 0.8), (-0.6, 1), (0, 0.6)]
    sections = [(y * length, wide * width, wide * 0.016, 0) for y, wide in outline]
    return loft(sections, sides=4)


def _head() -> list[Piece]:
    left = [
        (_HEAD.spot((90, 27), (31, 36), 0.003, sides=14, rings=3), CREAM),
        *eye(_HEAD, 88, 28, 20, "#f59a1e"),
        (
            spike(
                _HEAD.at(52, 22, -0.01),
                (0.25, 1.02, 0.06),
                [0.022, 0.05, 0.036],
                bow=(0.02, -0.01, 0),
            ),
            (PLUMAGE, DARK),
        ),
    ]
    beak = spike(
        _HEAD.at(98, 0, -0.01), (0, 0.655, 0.29), [0.04, 0.031], bow=(0, 0.02, 0.012), sides=6
    )
    return [(_HEAD.shape(16, 8), PLUMAGE), (beak, GOLD), *both(left)]


def _trunk() -> list[Piece]:
    flecks = [
        (
            _TRUNK.line([down, down + 6, down], [around - 8, around, around + 8], 0.008, 0.004),
            PLUMAGE,
        )
        for down, around in (
            (78, -14),
            (78, 14),
            (95, -24),
            (95, 0),
            (95, 24),
            (112, -14),
            (112, 14),
        )
    ]
    tail = [
        (
            _feather(0.3, 0.06).placed(degrees=(0, 0, turn)).placed((0, 0.32, -0.14), (84, 0, 0)),
            (DARK, PLUMAGE),
        )
        for turn in (-20, 0, 20)
    ]
    breast = _TRUNK.spot((94, 0), (46, 44), 0.004, sides=12, rings=3)
    return [(_TRUNK.shape(14, 7), PLUMAGE), (breast, CREAM), *flecks, *tail]


def _wing() -> list[Piece]:
    edge = [(0.13, 0, 0, 0.065), (0.3, 0.02, 0, 0.068), (0.5, 0.03, 0, 0.036)]
    quills = [
        (0.22, 0.17, 8),
        (0.29, 0.19, 20),
        (0.35, 0.21, 36),
        (0.4, 0.23, 55),
        (0.44, 0.24, 74),
        (0.45, 0.23, 93),
    ]
    spread: list[Piece] = [(limb(edge).scaled((1, 1, 0.55)), PLUMAGE)]
    for index, (x, length, turn) in enumerate(quills):
        feather = _feather(length, 0.052).placed((x, 0.015, 0), (0, 0, turn))
        spread.append((feather, (DARK if index % 2 else "#b04583", PALE)))
    return [(shape.scaled(0.9).placed((0.01, 0.53, -0.01)), color) for shape, color in spread]


def _leg() -> list[Piece]:
    x = 0.09
    toes = [
        (
            limb([(x, 0.022, 0, 0.024), (x + dx, 0.022, dz, 0.024)], sides=4, rings=2).placed(
                (0, 0.002, 0)
            ),
            GOLD,
        )
        for dx, dz in ((-0.04, 0.085), (0.005, 0.105), (0.055, 0.08), (0, -0.05))
    ]
    return [
        (limb([(x, 0.28, 0, 0.075), (x, 0.17, -0.005, 0.05)], sides=7, rings=3), PLUMAGE),
        (limb([(x, 0.18, -0.01, 0.025), (x, 0.03, 0, 0.025)], sides=6, rings=4), GOLD),
        *toes,
    ]
