"""The turtle: 0.7 m tall, with a sprout on its shell."""

from npckit.core.character import Character
from npckit.samples.features import BLUSH, CREAM, INK, IVORY, eye
from npckit.samples.figure import Piece, both, statue
from npckit.samples.shapes import Ball, ellipsoid, limb, loft, spike, tube

SKIN, SHELL, PLATE, LEAF = "#8fd464", "#7a4a2e", "#cf8a45", "#4cb04f"

_HEAD = Ball((0, 0.43, 0.57), (0.175, 0.16, 0.17))
_SHELL = Ball((0, 0.27, -0.02), (0.33, 0.32, 0.37))


def turtle() -> Character:
    """The static model."""
    tail = spike((0, 0.21, -0.3), (0, 0.2, -0.56), [0.06, 0.048, 0.028], bow=(0, -0.03, 0), sides=6)
    legs = both([*_leg(0.19), *_leg(-0.22)])
    return statue("Turtle", [*_head(), *_shell(), (tail, SKIN), *legs])


def _head() -> list[Piece]:
    neck = [(0, 0.22, 0.22, 0.085), (0, 0.25, 0.42, 0.075), (0, 0.37, 0.53, 0.078)]
    left = [
        *eye(_HEAD, 80, 33, 19, "#9a5a2c"),
        (_HEAD.spot((109, 50), (11, 7), sides=8), BLUSH),
    ]
    return [
        (limb(neck), SKIN),
        (_HEAD.shape(16, 8), SKIN),
        (_HEAD.line([107, 114, 117, 114, 107], [-26, -14, 0, 14, 26], 0.008), INK),
        *both(left),
    ]


def _shell() -> list[Piece]:
    dome = [
        (_SHELL.at(down, 0)[1], _SHELL.at(down, 90)[0], _SHELL.at(down, 0)[2] + 0.02, -0.02)
        for down in (90, 74, 58, 42, 26, 10)
    ]
    rim = [(0.235, 0.33, 0.37), (0.255, 0.365, 0.405), (0.29, 0.36, 0.4), (0.31, 0.32, 0.36)]
    belly = [(0.13, 0.16, 0.22), (0.17, 0.25, 0.3), (0.25, 0.3, 0.34)]
    places = [((0, 0), (26, 26)), *(((55, around), (22, 26)) for around in range(0, 360, 60))]
    plates = [(_SHELL.spot(*place, sides=10, rings=2, dome=0.026), PLATE) for place in places]
    leaf = ellipsoid((0.06, 0.012, 0.036), sides=6, rings=2).placed(
        (0.055, 0.7, -0.02), (25, 0, 25)
    )
    return [
        (loft(dome, sides=18), SHELL),
        (loft([(*row, -0.02) for row in rim], sides=16), CREAM),
        (loft([(*row, -0.02) for row in belly], sides=12), "#f0d58c"),
        *plates,
        (tube([(0, 0.6, -0.02), (0, 0.685, -0.02)], 0.01, sides=4), LEAF),
        *both([(leaf, LEAF)]),
    ]


def _leg(z: float) -> list[Piece]:
    x = 0.225
    sections = [(0, 0.078), (0.03, 0.084), (0.08, 0.07), (0.15, 0.068), (0.23, 0.06)]
    leg = loft([(y, radius, radius, 0) for y, radius in sections], sides=8).placed((x, 0, z))
    nails = [
        (
            spike(
                (x + dx, 0.024, z + 0.05),
                (x + 1.3 * dx, 0.012, z + 0.11 - abs(dx) / 2),
                [0.022],
                sides=4,
            ),
            IVORY,
        )
        for dx in (-0.038, 0, 0.038)
    ]
    return [(leg, SKIN), *nails]
