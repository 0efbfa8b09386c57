"""Tops, bottoms and shoes. A top is mostly the primary colour, and a bottom the secondary.

Layers stand off the skin in this order: underwear, trousers, a boot's shaft, a top, a coat's tails.
"""

from npckit.pipeline.cast.town.bodies import FEMALE, RACES, arms, legs, torso
from npckit.pipeline.cast.town.pieces import HEEL, TOE, Box, Piece, pair

_TOP = 0.38
_WAIST = torso(12, 14, 0.22, "b")
_PLAIN_BACK = "2111 1*2 2111*2 2*2 3222"


def _shirt(front: str, side: str, back: str) -> Box:
    """13 rows, from the shoulders to just over the hips."""
    return torso(11, 24, _TOP, front, side, back)


def _sleeves(drawing: str, length: float) -> list[Box]:
    return arms(24 - length, 24, 0.22, drawing)


def _cuffs(drawing: str, low: float, high: float, grow: float = 0.45) -> list[Box]:
    return arms(low, high, grow, drawing)


def _skirt(*tiers: tuple[float, float, float, str]) -> list[Box]:
    """Half a skirt on each leg, so that no stride can break through it.

    Each tier is its hem's and its top's height, how far it flares, and its drawing.
    """
    halves = [
        Box("left_leg", (-0.02, 4 + flare), (low, high), (-2 - flare, 2 + flare), *[drawing] * 3)
        for low, high, flare, drawing in tiers
    ]
    return pair(*halves)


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
                _shirt(
                    "11x. 111x 211N 2112 2p2p*3 3232 MMMG 2p3p 2p2p 2222 x",
                    belted,
                    f"{_PLAIN_BACK} M 2 2322 2 x",
                ),
                *_sleeves("1*2 21*2 2*2 3 x", 8),
            ],
        ),
        "smock": (
            "farmer",
            [
                _shirt(
                    "Vb.. WbW. WbWV WHbb Vbaa Vbcc Vbab bbbb*2 c b",
                    "W V*6 b*2 c b",
                    "WbWW*2 WWbW VWWb VWbW VbWW VbVV b*2 c b",
                ),
                *_sleeves("p1 21 p1 21 p1", 5),
                *_cuffs("2", 18, 19, 0.35),
            ],
        ),
        "waistcoat": (
            "merchant millbrook",
            [
                _shirt(
                    "W1Wx V1Wx 212W 2112 21122G12 2112 21122G12 2332 22222G22 2*2 3223 .33.",
                    "W V 2*9 3 .",
                    "W11W V111 2111*4 2*2 2MMG 2*2 3 .",
                ),
                *_sleeves("W*4 VW*2 V W U", 9),
            ],
        ),
        "jersey": (
            "sailor coast saltquay",
            [
                _shirt(
                    "Wxx. WWxx ssWy W s W s W s W s V 3",
                    "W*2 s W s W s W s W s V 3",
                    "Wxxx Wxww syyy W s W s W s W s V 3",
                ),
                *_sleeves("W*2 s W s W", 6),
                *_cuffs("V", 17, 18, 0.35),
            ],
        ),
        "apron": (
            "baker",
            [
                _shirt(
                    "1W1. 1W11 2WWW*2 2WWV 2WWW 2VWW 3VVV U 2WWW*3 3WWW",
                    "1 2*6 3 U 2*3 3",
                    "1W11*2 21W1 211W 21W1 2W22 2 3222 UUWW 22W2 22V2 2 3",
                ),
                *_sleeves("1*2 21 2 3", 5),
                *_cuffs("W", 18, 19, 0.35),
                *pair(apron),
            ],
        ),
        "forge_apron": (
            "smith",
            [
                _shirt(
                    "2N2. 2N22 3TLL 3LLL*2 3LMM 3LML 3MLL NNNT 3LLL*3 4LLL",
                    "2 3*7 N 3*3 4",
                    "2N22*2 32N2 322N 32N2 3N33 3*2 N 3*3 4",
                ),
                *_sleeves("2*2 3", 3),
                *_cuffs("L M*3 N", 12, 16.5, 0.3),
                *pair(hide),
            ],
        ),
        "jerkin": (
            "hunter highland",
            [
                _shirt(
                    "M211..12 1M211112 21M21112 211M2112 2112G212 21122M22 222222M2 3232323M NNNT 2232 2 3232 3.3.",
                    "1 2*6 3 N 2*2 3 3.",
                    f"{_PLAIN_BACK} N 2*2 3232 3.3.",
                ),
                *_sleeves("1*2 32 V*3 U", 7),
                *_cuffs("L MH M", 14, 17, 0.3),
                quiver,
            ],
        ),
        "coat": (
            "noble merchant scholar",
            [
                _shirt(
                    "11xW*2 21xV 21Gb 21xb 21Gb 22xb 22Gb 32xc 22xb 33xb 22xN 22x.",
                    "1 2*7 3 2",
                    f"{_PLAIN_BACK} 3G33 2 2223",
                ),
                *_sleeves("1*2 21*3 2", 8),
                *_cuffs("x xG", 14.5, 16.5),
                *pair(tails),
            ],
        ),
        "doublet": (
            "noble",
            [
                _shirt(
                    "11WW 1G1V 21G1 211G 2x1x*4 NNHG 2x2x*2 3y3y H",
                    "1 2*7 N 2x*2 3y H",
                    "111W 1 2111*2 2x1x*4 N 2x2x*2 3y3y H",
                ),
                *_sleeves("2*8 3 W", 10),
                *_cuffs("1w*2 2x 3y", 20.2, 24, 0.7),
            ],
        ),
        "knit": (
            "highland frostmere",
            [
                _shirt(
                    "1133 1 W1 1W p 2p2p*3 p x 2 32*2",
                    "1*2 W1 1W 2*5 x 2 32",
                    "1*2 W1 1W p 2p2p*3 p x 2 32*2",
                ),
                *_sleeves("1*2 W11W 1WW1 2*4 x 32", 10),
            ],
        ),
    }


def _chains() -> list[Piece]:
    dress = FEMALE | {"chain": "dress"}
    bodice = _shirt(
        "WW.. VWWW 3VWW 21xW 211x 21xV 211x 32xV 3 2*3 3",
        "W V 2*5 3*2 2",
        "WWW. VWWW 3 2111*3 2 3222 3xww 22x2 2",
    )
    robe = _shirt(
        "11x. 11xw 211x*2 21Ix 212x 222x 322x yxxG 222x",
        "1 2*6 3 y 2",
        "1 2111 211I 21I1 211I 2*2 3222 y 2",
    )
    mail = "Tr rT " * 3
    breastplate = _shirt(
        "TSSR T111 R111 T11w R1ww T11w R222 T222 NNNG R222 T222 R333 Txxx",
        f"T {mail} T N {mail}",
        "TSSS T111 R111 T111 R222 T222 R222 T222 N R222 T222 R333 Txxx",
    )
    return [
        Piece(
            "outfit_top/dress",
            [bodice, *_cuffs("W*2 VW x", 20, 24, 0.5)],
            "baker merchant noble lowland",
            dress,
        ),
        Piece(
            "outfit_bottom/dress",
            [
                _WAIST,
                *_skirt(
                    (9, 12, 0.3, "2"),
                    (6, 10.5, 0.7, "1212 2 2232"),
                    (2.5, 6.5, 1.2, "12123*2 x WV"),
                ),
            ],
            "",
            dress,
        ),
        Piece(
            "outfit_top/robe",
            [robe, *_sleeves("1*2 21*2 2", 7), *_cuffs("2*2 3 x", 13.8, 17.6, 0.7)],
            "mage scholar",
            {"chain": "robe"},
        ),
        Piece(
            "outfit_bottom/robe",
            [_WAIST, *_skirt((7, 12, 0.33, "x223"), (2.2, 7.5, 0.8, "x2232*2 x2I22 y3333 x"))],
            "",
            {"chain": "robe"},
        ),
        Piece(
            "outfit_top/mail",
            [
                breastplate,
                *_sleeves(mail * 2, 8),
                *_cuffs("S ST R", 21.4, 24, 0.75),
                *_cuffs("L M*2", 12, 15, 0.3),
            ],
            "guard",
            {"chain": "mail"},
        ),
        Piece(
            "outfit_bottom/mail",
            [_WAIST, *legs(2, 12, 0.18, "Tr rT Tr rT c"), *legs(5.6, 7.4, 0.42, "S T")],
            "",
            {"chain": "mail"},
        ),
    ]


def _bottoms() -> list[Piece]:
    anywhere = f"{RACES} lowland coast millbrook saltquay"
    tartan = "bcbx ccdy bcbx"
    return [
        Piece(
            "outfit_bottom/trousers",
            [_WAIST, *legs(2, 12, 0.18, "c b*2 baab bppb bppb b*2 cb c", "c bbcb*7 c")],
            f"{anywhere} farmer guard smith scholar",
            {"sort": 0, "default_for": "any"},
            {"default": "pb", "patched": "pZ"},
        ),
        Piece(
            "outfit_bottom/breeches",
            [_WAIST, *legs(6.5, 12, 0.3, "c ba*3 cb H"), *legs(2, 6.5, 0.12, "V W*2 V")],
            "noble merchant baker lowland",
        ),
        Piece(
            "outfit_bottom/slops",
            [_WAIST, *legs(6, 12, 0.24, "c ba*3 b c"), *legs(5, 6, 0.42, "V")],
            "sailor farmer coast",
        ),
        Piece(
            "outfit_bottom/leggings",
            [_WAIST, *legs(2, 12, 0.15, "d c*3 cbbc c UVVU VUUV UVVU")],
            "hunter smith",
        ),
        Piece(
            "outfit_bottom/kilt",
            [
                _WAIST,
                *_skirt((9, 12, 0.3, tartan), (6.6, 9.6, 0.44, tartan)),
                *legs(2, 5, 0.12, "x V"),
            ],
            "highland frostmere",
        ),
        Piece(
            "outfit_bottom/skirt",
            [_WAIST, *_skirt((8, 12, 0.28, "bbab"), (3.5, 8.5, 0.44, "bcab*3 x c"))],
            f"{anywhere} baker farmer scholar",
            FEMALE,
        ),
    ]


def _shoes() -> list[Piece]:
    def foot(front: str, top: str = "") -> list[Box]:
        return pair(Box("left_shoe", (-0.05, 4.15), (0, 2), (TOE, HEEL), front, top=top, fine=2))

    def shaft(low: float, high: float, grow: float, front: str) -> list[Box]:
        return pair(Box("left_shoe", (0.1, 3.8), (low, high), (-2, 2), front, grow=grow, fine=2))

    boots = [*foot("MLLL M*2 K", "M"), *shaft(2, 4, 0.33, "MMHN MMMN"), *shaft(4.4, 4.8, 0.42, "L")]
    furs = [*foot("M*2 N K"), *shaft(2.4, 3.4, 0.6, "WV VU")]
    return [
        Piece(
            "shoes/boots",
            boots,
            f"{RACES} guard hunter smith farmer lowland",
            {"default_for": "any"},
        ),
        Piece("shoes/buckled", foot("JJGG JJGK JJHH K", "J"), "noble merchant scholar millbrook"),
        Piece("shoes/clogs", foot("ZYYY Z*2 X", "Y"), "baker farmer sailor coast"),
        Piece("shoes/slippers", foot("333x 3*2 N", "2"), "mage noble saltquay elf"),
        Piece("shoes/furs", furs, "highland frostmere"),
    ]


def pieces() -> list[Piece]:
    """The town's clothes."""
    styles = {
        "tunic": {"default": "p2", "striped": "px", "quilted": "p3"},
        "smock": {"default": "p3", "plain": "p2"},
        "jersey": {"default": "s2", "plain": "sV"},
        "knit": {"default": "p2", "cabled": "p3", "speckled": "px"},
    }
    # The first in the catalogue is for those whose tags match no top.
    first = {"tunic": {"sort": 0, "default_for": "any"}}
    tops = [
        Piece(
            f"outfit_top/{name}",
            boxes,
            tags,
            first.get(name, {}),
            styles.get(name, {"default": ""}),
        )
        for name, (tags, boxes) in _tops().items()
    ]
    return tops + _chains() + _bottoms() + _shoes()
