"""Tops, bottoms and shoes."""

from npckit.pipeline.cast.town.bodies import ANYONE, arms, legs, torso
from npckit.pipeline.cast.town.pieces import HEEL, TOE, Box, Piece, pair


def pieces() -> list[Piece]:
    """The town's clothes."""
    return [
        Piece(
            "outfit_top/tunic",
            [
                torso(11, 24, 0.36, "1x.. 12x. 122x 2*5 3 MMMG 2 3 x"),
                *arms(15, 24, 0.25, "1 2*6 3 x"),
            ],
            ANYONE,
        ),
        Piece(
            "outfit_bottom/trousers", [torso(12, 14, 0.2, "b"), *legs(2, 12, 0.18, "b*8 c")], ANYONE
        ),
        Piece(
            "shoes/boots", pair(Box("left_shoe", (-0.2, 4.2), (0, 2), (TOE, HEEL), "M N")), ANYONE
        ),
    ]
