"""What the creatures have in common, so that they look like one family."""

from npckit.samples.figure import Color, Piece
from npckit.samples.shapes import Ball, Shape, loft

INK, WHITE, CREAM, IVORY = "#2a1c2a", "#ffffff", "#ffefcf", "#fff8e6"
GOLD, RED, BLUSH = "#f7bd3b", "#e0453c", "#ff9088"


def eye(head: Ball, down: float, around: float, size: float, iris: str) -> list[Piece]:
    """A glossy left eye at a place on `head`, `size` degrees from its middle to its top."""
    step = 0.014 * head.radii[0]

    def layer(lower: float, aside: float, wide: float, tall: float, out: int, sides: int) -> Shape:
        place = (down + lower * size, around + aside * size)
        dome = 0.5 * step * wide
        return head.spot(place, (wide * size, tall * size), out * step, sides=sides, dome=dome)

    return [
        (layer(0, 0, 0.88, 1, 2, 14), WHITE),
        (layer(0.03, -0.14, 0.68, 0.84, 3, 12), (INK, iris)),
        (layer(-0.02, -0.16, 0.42, 0.54, 4, 8), INK),
        (layer(-0.34, 0.06, 0.24, 0.24, 5, 7), (WHITE, WHITE)),
    ]


def paw(x: float, z: float, size: tuple[float, float, float], color: Color) -> Piece:
    """A foot with a flat sole about (`x`, 0, `z`). `size` is half width, height, half length."""
    sections = [(0, 0.9, 0.92, 0), (0.3, 1, 1, 0), (0.72, 0.84, 0.8, -0.1), (1, 0.45, 0.4, -0.3)]
    return loft(sections, sides=8).scaled(size).placed((x, 0, z)), color
