"""Tops that go with any bottom. Each is mostly of the primary colour."""

from npckit.samples.town.bodies import arms, torso
from npckit.samples.town.pieces import Box, Piece, pair

_PLAIN_BACK = "2111 1*2 2111*2 2*2 3222"


def shirt(front: str, side: str, back: str) -> Box:
    """13 rows, from the shoulders to just over the hips."""
    return torso(11, 24, 0.38, front, side, back)


def sleeves(drawing: str, length: float) -> list[Box]:
    """From the shoulders down."""
    return arms(24 - length, 24, 0.22, drawing)


def cuffs(drawing: str, low: float, high: float, grow: float = 0.45) -> list[Box]:
    """Bands that stand off the sleeves."""
    return arms(low, high, grow, drawing)


def _tops() -> dict[str, tuple[str, list[Box]]]:
    belted = "1 2*6 3 M 2 3 2 x"
    tails = Box(
        "left_leg",
        (0.2, 3.9),
        (6, 11),
        (-2, 2),
        "..x2*4 ..xx",
        "2*3 3 x",
        "3222*4 x",
        ".",
        ".",
        grow=0.5,
    )
    apron = Box("left_leg", (0, 3.4), (5, 11.5), (-2.55, -2.3), "W*2 WVV WVW W*1 V", "V")
    hide = Box("left_leg", (0, 3.4), (5, 11.5), (-2.55, -2.3), "L*4 LLM M", "M")
    quiver = Box(
        "torso",
        (-1.2, 1.2),
        (14, 26),
        (2.4, 4.2),
        "W. WQ M L*2 H L*4 M N",
        "QW WQ M L*2 H L*4 M N",
        "W. WQ M L*2 H L*4 M N",
        "W",
        turn=(0, 0, -24),
        pivot=(0, 19, 3),
    )
    return {
        "tunic": (
            "lowland millbrook saltquay",
            [
                shirt(
                    "11x. 111x 211N 2112 2p2p*3 3232 MMMG 2p3p 2p2p 2222 x",
                    belted,
                    f"{_PLAIN_BACK} M 2 2322 2 x",
                ),
                *sleeves("1*2 21*2 2*2 3 x", 8),
            ],
        ),
        "smock": (
            "farmer",
            [
                shirt(
                    "Vb.. WbW. WbWV WHbb Vbaa Vbcc Vbab bbbb*2 c b",
                    "W V*6 b*2 c b",
                    "WbWW*2 WWbW VWWb VWbW VbWW VbVV b*2 c b",
                ),
                *sleeves("p1 21 p1 21 p1", 5),
                *cuffs("2", 18, 19, 0.35),
            ],
        ),
        "waistcoat": (
            "merchant millbrook",
            [
                shirt(
                    "W1Wx V1Wx 212W 2112 21122G12 2112 21122G12 2332 22222G22 2*2 3223 .33.",
                    "W V 2*9 3 .",
                    "W11W V111 2111*4 2*2 2MMG 2*2 3 .",
                ),
                *sleeves("W*4 VW*2 V W U", 9),
            ],
        ),
        "jersey": (
            "sailor coast saltquay",
            [
                shirt(
                    "Wxx. WWxx ssWy W s W s W s W s V 3",
                    "W*2 s W s W s W s W s V 3",
                    "Wxxx Wxww syyy W s W s W s W s V 3",
                ),
                *sleeves("W*2 s W s W", 6),
                *cuffs("V", 17, 18, 0.35),
            ],
        ),
        "apron": (
            "baker",
            [
                shirt(
                    "1W1. 1W11 2WWW*2 2WWV 2WWW 2VWW 3VVV U 2WWW*3 3WWW",
                    "1 2*6 3 U 2*3 3",
                    "1W11*2 21W1 211W 21W1 2W22 2 3222 UUWW 22W2 22V2 2 3",
                ),
                *sleeves("1*2 21 2 3", 5),
                *cuffs("W", 18, 19, 0.35),
                *pair(apron),
            ],
        ),
        "forge_apron": (
            "smith",
            [
                shirt(
                    "2N2. 2N22 3TLL 3LLL*2 3LMM 3LML 3MLL NNNT 3LLL*3 4LLL",
                    "2 3*7 N 3*3 4",
                    "2N22*2 32N2 322N 32N2 3N33 3*2 N 3*3 4",
                ),
                *sleeves("2*2 3", 3),
                *cuffs("L M*3 N", 12, 16.5, 0.3),
                *pair(hide),
            ],
        ),
        "jerkin": (
            "hunter highland",
            [
                shirt(
                    "M211..12 1M211112 21M21112 211M2112 "
                    "2112G212 21122M22 222222M2 3232323M NNNT 2232 2 3232 3.3.",
                    "1 2*6 3 N 2*2 3 3.",
                    f"{_PLAIN_BACK} N 2*2 3232 3.3.",
                ),
                *sleeves("1*2 32 V*3 U", 7),
                *cuffs("L MH M", 14, 17, 0.3),
                quiver,
            ],
        ),
        "coat": (
            "noble merchant scholar",
            [
                shirt(
                    "11xW*2 21xV 21Gb 21xb 21Gb 22xb 22Gb 32xc 22xb 33xb 22xN 22x.",
                    "1 2*7 3 2",
                    f"{_PLAIN_BACK} 3G33 2 2223",
                ),
                *sleeves("1*2 21*3 2", 8),
                *cuffs("x xG", 14.5, 16.5),
                *pair(tails),
            ],
        ),
        "doublet": (
            "noble",
            [
                shirt(
                    "11WW 1G1V 21G1 211G 2x1x*4 NNHG 2x2x*2 3y3y H",
                    "1 2*7 N 2x*2 3y H",
                    "111W 1 2111*2 2x1x*4 N 2x2x*2 3y3y H",
                ),
                *sleeves("2*8 3 W", 10),
                *cuffs("1w*2 2x 3y", 20.2, 24, 0.7),
            ],
        ),
        "knit": (
            "highland frostmere",
            [
                shirt(
                    "1133 1 W1 1W p 2p2p*3 p x 2 32*2",
                    "1*2 W1 1W 2*5 x 2 32",
                    "1*2 W1 1W p 2p2p*3 p x 2 32*2",
                ),
                *sleeves("1*2 W11W 1WW1 2*4 x 32", 10),
            ],
        ),
    }


def pieces() -> list[Piece]:
    """With their tags and styles."""
    styles = {
        "tunic": {"default": "p2", "striped": "px", "quilted": "p3"},
        "smock": {"default": "p3", "plain": "p2"},
        "jersey": {"default": "s2", "plain": "sV"},
        "knit": {"default": "p2", "cabled": "p3", "speckled": "px"},
    }
    # The first in the catalogue is for those whose tags match no top.
    first = {"tunic": {"sort": 0, "default_for": "any"}}
    return [
        Piece(
            f"outfit_top/{name}",
            boxes,
            tags,
            first.get(name, {}),
            styles.get(name, {"default": ""}),
        )
        for name, (tags, boxes) in _tops().items()
    ]
