"""Hats and other accessories, and the ears and tails that tell the races apart."""

from dataclasses import replace

from npckit.samples.town.bodies import only_with
from npckit.samples.town.keys import clip, eased, turn, wave
from npckit.samples.town.pieces import Box, Json, Piece, Vector, pair


def _ring(
    half: float, low: float, high: float, drawing: str, top: str = "", under: str = ""
) -> Box:
    """A square tier of a hat, alike on all sides."""
    span = (-half, half)
    return Box("hat", span, (low, high), span, drawing, drawing, drawing, top, under)


def _tipped(pitch: float, roll: float, *boxes: Box) -> list[Box]:
    return [replace(box, turn=(pitch, 0, roll), pivot=(0, 31, 0)) for box in boxes]


def _over(tops: str) -> Json:
    return only_with("outfit_top", tops)


def _hats() -> list[Piece]:
    straw = _tipped(
        -7,
        0,
        _ring(7, 30.8, 31.4, "ZX", "YZ ZY " * 7, "X"),
        _ring(4.8, 31.4, 34.4, "YZ ZY Q", "YZ ZY " * 5),
    )
    cone = _tipped(
        -8,
        0,
        _ring(7, 30.8, 31.5, "3", "2", "4"),
        _ring(4.8, 31.5, 34.4, "12 2 xxxxG", "2"),
        _ring(3.3, 34.4, 36.6, "1I212 2", "1"),
    )
    peak = _tipped(
        -17,
        0,
        Box("hat", (-2, 2), (36, 38.6), (-2.8, 1.2), "1 2"),
        Box("hat", (-1, 1), (38.4, 40.4), (-1, 1), "1"),
        Box("hat", (-0.6, 0.6), (39.4, 40.6), (1, 2.2), "I"),
    )
    helmet = [
        Box(
            "hat",
            (-4.8, 4.8),
            (25, 33.2),
            (-4.8, 4.8),
            "TSSSS TTSSS TTTTS RRRRT R...T R....",
            "TSSSS TTSSS T R R.RTTTTTTT R..RTTTTTT*2 ...RRRRRRR",
            "TSSSS TTSSS T R T*3 R",
            "S",
            ".",
        ),
        Box("hat", (-0.6, 0.6), (33.2, 35.6), (-3, 4), "1 2", ".11111. 2323232", top="1"),
    ]
    toque = [_ring(4.8, 30.6, 33.4, "WV*2 U"), _ring(5.5, 33.4, 36.2, "W WWV VU", "W", "U")]
    feather = Box(
        "hat",
        (4.9, 5.1),
        (32, 37),
        (0, 2),
        "Q",
        ".Q QQ*2 PQ W.",
        top=".",
        turn=(-35, 0, 8),
        pivot=(5, 32, 1),
    )
    cap = _tipped(
        -5,
        3,
        _ring(4.9, 30.8, 32.8, "2 3"),
        _ring(4.2, 32.8, 34.2, "1 2", "1"),
        Box("hat", (-2.5, 2.5), (30.8, 31.5), (-6.6, -4.9), "3", top="2"),
    )
    kerchief = [
        _ring(4.7, 30.4, 33.4, "1W111 111W1 3", "1W111 1 111W1 1 " * 3),
        Box("hat", (-1, 1), (27.5, 31.5), (4.7, 5.6), "1*2 2 2.", back="1*2 2 2."),
    ]
    crown = [_ring(4.7, 30.8, 32.8, "G.G.G HHHHI", ".", ".")]
    wreath = [_ring(4.9, 30.4, 32.4, ".P.EW.EP.W EFPFEFWEFE", ".", ".")]
    return [
        Piece("head_accessory/straw_hat", straw, "farmer", _over("smock")),
        Piece("head_accessory/pointed_hat", cone + peak, "mage", _over("robe")),
        Piece("head_accessory/helmet", helmet, "guard", _over("mail") | {"hides_slots": ["hair"]}),
        Piece("head_accessory/toque", toque, "baker", _over("apron")),
        Piece("head_accessory/feathered_cap", [*cap, feather], "hunter", _over("jerkin")),
        Piece("head_accessory/kerchief", kerchief, "sailor", _over("jersey")),
        Piece("head_accessory/circlet", crown, "noble", _over("doublet")),
        Piece("head_accessory/wreath", wreath, "", {"unlock": {"type": "granted"}}),
    ]


def _worn() -> list[Piece]:
    rim = "....GGGGGGGG.... ...G........G... ..G..........G..*2 GGG..........GGG "
    rim += "..H..........H..*6 ...H........H... ....HHHHHHHH.... ."
    lens = Box(
        "head",
        (0, 4),
        (24.85, 28.35),
        (-4.25, -4.25),
        rim,
        fine=4,
    )
    scarf = [
        Box("torso", (-4.3, 4.3), (22.4, 24.2), (-3, 3), "1 23", "1 23", "1 23"),
        Box("torso", (1, 3), (17, 22.6), (-3.1, -2.4), "2*2 x 2 x 3"),
    ]
    amulet = [
        Box("torso", (-2, 2), (21, 24), (-2.5, -2.5), "H...*2 .H..*2 ..H. ...H", fine=2),
        Box("torso", (-0.75, 0.75), (19.6, 21.1), (-2.9, -2.3), "HOH OoO HOH", fine=2),
    ]
    cloth = "21212*3 21223"
    cape = [
        Box("cloak", (-4.6, 4.6), (16, 24.4), (2.5, 3), "y", "2", f"x {cloth}"),
        Box("cloak_hem", (-5, 5), (8, 16.2), (2.45, 3.05), "y", "2*7 x", "21223*6 3 x"),
        *pair(Box("torso", (2, 3.4), (22.6, 24.6), (-2.7, 2.6), "2 G", top="2")),
    ]
    pane = "J JOOJ*2 JooJ*2 K"
    lantern = [
        Box("lantern", (2.4, 4.4), (8.6, 11.6), (2.6, 4.6), pane, pane, pane, fine=2),
        Box("torso", (-3, 3), (14, 22), (2.4, 5.4), "M", "L*2 N M*4 N", "L*2 MHM MNM*4 N", "L"),
        Box("torso", (-4, 4), (11.6, 14), (2.6, 5), "2N22", "2 3", "2N22 3N33"),
    ]
    return [
        Piece("face_accessory/spectacles", pair(lens), "scholar", _over("coat robe")),
        Piece("neck_accessory/scarf", scarf, "frostmere", _over("knit")),
        Piece("neck_accessory/amulet", amulet, "mage", _over("robe")),
        Piece(
            "back_accessory/cape",
            cape,
            "noble guard",
            _over("doublet mail"),
            bones={"cloak": ("cape", (0, 24, 2.7)), "cloak_hem": ("cloak", (0, 16, 2.7))},
            clips={
                "idle": clip(
                    2,
                    cloak=turn(wave(1.5, 2, about=9)),
                    cloak_hem=turn(wave(3, 2, about=6, lag=0.2)),
                ),
                "run": clip(
                    0.6,
                    cloak=turn(wave(6, 0.3, about=40)),
                    cloak_hem=turn(wave(14, 0.3, about=16, lag=0.25)),
                ),
            },
        ),
        Piece(
            "back_accessory/pedlars_pack",
            lantern,
            "merchant",
            _over("waistcoat"),
            bones={"lantern": ("torso", (3.4, 11.6, 3.6))},
            clips={
                "idle": clip(2, lantern=turn(0, 0, wave(6, 2))),
                "run": clip(0.6, lantern=turn(wave(16, 0.3, about=30), 0, wave(14, 0.6))),
            },
        ),
    ]


def _traits() -> list[Piece]:
    pointed = Box(
        "head",
        (3.8, 7.3),
        (26, 28),
        (-0.6, 0.1),
        "1111111 13332.. 2332... 22.....",
        ".",
        "2222222 22222.. 2222... 22.....",
        "1",
        ".",
        turn=(0, -22, -20),
        pivot=(4, 27, 0),
        fine=2,
    )
    ear = "...J... ..JJJ.. ..212.. .21P12. .2PPP2. 21PPP12 21WPW12 2WWWWW2"
    furred = Box(
        "left_ear",
        (1, 4.5),
        (32.3, 36.3),
        (-1.6, -1.2),
        ear,
        ".",
        ear.replace("P", "2").replace("W", "2"),
        ".",
        ".",
        turn=(0, 0, 12),
        pivot=(2.8, 32, 0),
        fine=2,
    )
    still: Vector = (0, 0, 0)
    twitch = {"rotation": eased({0: still, 1.2: still, 1.35: (0, 0, 14), 1.6: still})}
    tail = [
        Box("tail", (-1, 1), (11.5, 13.5), (2, 5), "2"),
        Box("tail", (-1.8, 1.8), (10.7, 14.3), (4.5, 9), "2", "1 21 2 3", "2", "12 21"),
        Box("tail_tip", (-1.5, 1.5), (11, 14), (8.6, 11.6), "2", "1WW 22W 3VV", "V", "W*2 1W"),
        Box("tail_tip", (-0.8, 0.8), (11.7, 13.3), (11.6, 13), "W V"),
    ]
    fox = {"origins": ["fox"], "channels": {"r": "hair_base", "g": "hair_tip"}}
    return [
        Piece("trait_ear/pointed", pair(pointed), "elf", {"origins": ["elf"]}),
        Piece(
            "trait_ear/fox",
            pair(furred),
            "fox",
            fox | {"chain": "fox"},
            bones={"left_ear": ("head", (2.8, 32, -1.4)), "right_ear": ("head", (-2.8, 32, -1.4))},
            clips={
                "idle": clip(2, left_ear=twitch),
                "run": clip(
                    0.6,
                    left_ear=turn(wave(6, 0.3, about=-24)),
                    right_ear=turn(wave(6, 0.3, about=-24)),
                ),
            },
        ),
        Piece(
            "trait_tail/fox",
            tail,
            "fox",
            fox | {"chain": "fox"},
            bones={"tail": ("tail_root", (0, 12.5, 2)), "tail_tip": ("tail", (0, 12.5, 8.8))},
            clips={
                "idle": clip(
                    2, tail=turn(-22, wave(22, 2)), tail_tip=turn(26, wave(18, 2, lag=0.2))
                ),
                "run": clip(
                    0.6,
                    tail=turn(wave(8, 0.3, about=6), wave(10, 0.6)),
                    tail_tip=turn(wave(14, 0.3, lag=0.25)),
                ),
            },
        ),
    ]


def pieces() -> list[Piece]:
    """All that a citizen can do without."""
    return _hats() + _worn() + _traits()
