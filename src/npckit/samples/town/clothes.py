"""Bottoms, which are mostly of the secondary colour; shoes; and suits that go on as a chain.

Layers stand off the skin in this order: underwear, trousers, a boot's shaft, a top, a coat's tails.
"""

from npckit.samples.town.bodies import FEMALE, RACES, legs, torso
from npckit.samples.town.pieces import HEEL, TOE, Box, Piece, pair
from npckit.samples.town.tops import cuffs, shirt, sleeves

_WAIST = torso(12, 14, 0.22, "b")


def _skirt(*tiers: tuple[float, float, float, str]) -> list[Box]:
    """Half a skirt on each leg, so that no stride can break through it.

    Each tier is its hem's and its top's height, how far it flares, and its drawing, in which
    `|` is a trim that only the front has.
    """
    halves = [
        Box("left_leg", (-0.12, 4 + flare), (low, high), (-2 - flare, 2 + flare), front, rest, rest)
        for low, high, flare, drawing in tiers
        for front, rest in [(drawing.replace("|", "x"), drawing.replace("|", "2"))]
    ]
    return pair(*halves)


def _chains() -> list[Piece]:
    dress = FEMALE | {"chain": "dress"}
    bodice = shirt(
        "WW.. VWWW 3VWW 21xW 211x 21xV 211x 32xV 3 2*3 3",
        "W V 2*5 3*2 2",
        "WWW. VWWW 3 2111*3 2 3222 3xww 22x2 2",
    )
    robe = shirt(
        "11x. 11xw 211x*2 21Ix 212x 222x 322x yxxG 222x",
        "1 2*6 3 y 2",
        "1 2111 211I 21I1 211I 2*2 3222 y 2",
    )
    mail = "Tr rT " * 3
    breastplate = shirt(
        "TSSR T111 R111 T11w R1ww T11w R222 T222 NNNG R222 T222 R333 Txxx",
        f"T {mail} T N {mail}",
        "TSSS T111 R111 T111 R222 T222 R222 T222 N R222 T222 R333 Txxx",
    )
    return [
        Piece(
            "outfit_top/dress",
            [bodice, *cuffs("W*2 VW x", 20, 24, 0.5)],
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
            [robe, *sleeves("1*2 21*2 2", 7), *cuffs("2*2 3 x", 13.8, 17.6, 0.7)],
            "mage scholar",
            {"chain": "robe"},
        ),
        Piece(
            "outfit_bottom/robe",
            [_WAIST, *_skirt((7, 12, 0.33, "|223"), (2.2, 7.5, 0.8, "|2232*2 |2I22 y3333 x"))],
            "",
            {"chain": "robe"},
        ),
        Piece(
            "outfit_top/mail",
            [
                breastplate,
                *sleeves(mail * 2, 8),
                *cuffs("S ST R", 21.4, 24, 0.75),
                *cuffs("L M*2", 12, 15, 0.3),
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
    """Three chains, and the bottoms and shoes."""
    return _chains() + _bottoms() + _shoes()
