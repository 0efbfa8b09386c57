"""Hair and beards, drawn as strands of stated lengths."""

from dataclasses import replace

from npckit.samples.town.bodies import ANYONE, FEMALE, MALE, only_with
from npckit.samples.town.keys import clip, turn, wave
from npckit.samples.town.pieces import Box, Json, Piece, Span, pair

_CROWN = "2232222322232223*3 2122321222122232*3 2212232122232122*4 2321222232212322"


def _strands(lengths: str, *, shine: int = 3, blunt: bool = False) -> str:
    """A drawing with one column for each digit (base 36) of `lengths`, which is its texels of hair.

    A band of light crosses them at the row `shine`, and they end in the colour of the tips.
    """
    ends = [int(digit, 36) for digit in lengths]

    def ink(row: int, column: int) -> str:
        left = ends[column] - row
        parted = column % 8 in (0, 3, 5) and (row + column * 5) % 11 < 7
        if left <= 0:
            return "."
        if left <= 2 + ends[column] // 8 and ends[column] > 3:
            tip = "c" if parted or (left == 1 and blunt) else "b"
            return tip if left <= 1 + ends[column] // 8 else "~"
        return "3" if parted else "1" if 0 <= row - shine + column // 2 % 2 < 2 else "2"

    rows = range(max(ends) + 1)
    return " ".join("".join(ink(row, column) for column in range(len(ends))) for row in rows)


def _cap(fringe: str, side: str, back: str, *, grow: float = 0.4, blunt: bool = False) -> Box:
    """The hair on the skull. Each side is up to 16 strands, or 8 that are mirrored."""
    fringe, side, back = (_strands(lengths, blunt=blunt) for lengths in (fringe, side, back))
    return Box(
        "head", (-4, 4), (24, 32), (-4, 4), fringe, side, back, _CROWN, ".", grow=grow, fine=2
    )


def _lock(x: Span, y: Span, z: Span, bone: str = "head", *, ragged: bool = True) -> Box:
    """A solid tress."""
    tall = round(2 * (y[1] - y[0]))
    cut = (0, 1, 0, 2, 1, 0, 0, 1) if ragged else (0,) * 8
    lengths = "".join("0123456789abcdefghijklmnopqrstuvwxyz"[tall - less] for less in cut)
    drawing = _strands(lengths, shine=1)
    return Box(bone, x, y, z, drawing, drawing, drawing, _CROWN, "." if ragged else "c", fine=2)


def _tuft(x: float, z: float, pitch: float, roll: float) -> Box:
    tuft = _lock((x - 1.1, x + 1.1), (31, 33.2), (z - 1.1, z + 1.1), ragged=False)
    return replace(
        tuft, front="12 21 2", side="12 2", back="21 2", turn=(pitch, 0, roll), pivot=(x, 31.5, z)
    )


def _ribbon(bone: str, x: Span, y: Span, z: Span) -> Box:
    return Box(bone, x, y, z, "Q")


def _swinging(*bones: str) -> Json:
    idle = turn(wave(2, 2, about=6), 0, wave(3, 2, lag=0.25))
    run = turn(wave(9, 0.3, about=34), 0, wave(12, 0.6))
    return {
        "idle": clip(2, loop=True, **dict.fromkeys(bones, idle)),
        "run": clip(0.6, loop=True, **dict.fromkeys(bones, run)),
    }


def _hairs() -> list[Piece]:
    nape, short = "cddeedee", "8887666699abbccc"
    tufts = [_tuft(-2, -2.4, 24, -18), _tuft(1.2, -2.8, 32, 14), _tuft(2.6, 0.4, -6, 28)]
    tufts += [_tuft(-0.4, 0.2, -10, -8), _tuft(-2.6, 2, -22, -26), _tuft(1, 2.6, -30, 10)]
    braid = Box(
        "head", (3.4, 5), (19, 27), (-4.3, -2.7), "122 223 232 322 " * 3 + "QQQ ~~~ bab b.b", fine=2
    )
    braid = replace(braid, side=braid.front, back=braid.front, bottom=".")
    swept = _cap("9876555443333458", short, nape)
    quiff = replace(
        _lock((-3.2, 3.6), (30.8, 32.8), (-4.9, -1), ragged=False), turn=(0, 0, 5), pivot=(0, 32, 0)
    )
    return [
        Piece("hair/crop", [_cap("75444344", "8877555589aabbbb", nape, grow=0.3)], ANYONE, MALE),
        Piece("hair/swept", [swept, quiff], ANYONE, MALE | {"default_for": "male"}),
        Piece(
            "hair/tousled",
            [_cap("9756457646546579", "a9a8767699bcbdcd", "dcedcede"), *tufts],
            ANYONE,
        ),
        Piece(
            "hair/topknot",
            [
                _cap("64333222", short, nape, grow=0.3),
                _lock((-1.2, 1.2), (31.5, 34), (2.6, 5), ragged=False),
                _ribbon("head", (-1.35, 1.35), (31.6, 32.6), (2.45, 5.15)),
            ],
            ANYONE,
            MALE,
        ),
        Piece(
            "hair/mane",
            [
                _cap("db754432", "dedcdefefgfgfggg", "gfggfggg", grow=0.5),
                _lock((-4, 4), (22, 27), (3.2, 4.8)),
            ],
            ANYONE,
            MALE,
        ),
        Piece(
            "hair/bob",
            [
                _cap("fd666566", "ffffffffgggggggg", "gggggggg", grow=0.5, blunt=True),
                *pair(_lock((4, 5), (24.2, 29), (-3.6, 4.2), ragged=False)),
            ],
            ANYONE,
            FEMALE | {"default_for": "female"},
        ),
        Piece(
            "hair/long",
            [
                _cap("gc765657765457cg", "gggggggggggggggg", "gggggggg"),
                _lock((-4.2, 4.2), (17, 29), (3.4, 4.9)),
                *pair(_lock((3.3, 4.7), (20.5, 28), (-4.6, -3.2))),
            ],
            ANYONE,
            FEMALE,
        ),
        Piece(
            "hair/ponytail",
            [
                _cap("c9766654456679bd", "ccb7666699abbccc", nape),
                _ribbon("ponytail", (-1, 1), (29.6, 31.6), (4.2, 5.3)),
                _lock((-1.5, 1.5), (21, 32), (5.2, 7.4), "ponytail"),
            ],
            ANYONE,
            FEMALE,
            bones={"ponytail": ("head", (0, 30.5, 4.6))},
            clips=_swinging("ponytail"),
        ),
        Piece(
            "hair/braids",
            [_cap("ca865432", "dddccccdddeeeeee", "eeeeeeed"), *pair(braid)],
            ANYONE,
            FEMALE,
        ),
        Piece(
            "hair/bun",
            [
                _cap("d8655443", "dd87666699abbccc", nape),
                _lock((-2, 2), (29.5, 33.5), (3.6, 7), ragged=False),
                _ribbon("head", (-3.2, 3.2), (31.4, 31.9), (5, 5.5)),
            ],
            ANYONE,
            FEMALE,
        ),
        Piece(
            "hair/pigtails",
            [
                _cap("ca675765", "ccb8777799abbccc", nape),
                *pair(
                    _ribbon("left_pigtail", (4.2, 5.1), (29.4, 31), (1.2, 2.8)),
                    _lock((5, 7), (24.5, 31.5), (0.8, 3.2), "left_pigtail"),
                ),
            ],
            ANYONE,
            FEMALE,
            bones={
                "left_pigtail": ("head", (4.6, 30.2, 2)),
                "right_pigtail": ("head", (-4.6, 30.2, 2)),
            },
            clips=_swinging("left_pigtail", "right_pigtail"),
        ),
    ]


def _beards() -> list[Piece]:
    jaw = Box(
        "head",
        (-4, 4),
        (23.5, 27.5),
        (-4, 0),
        "2.......*2 22...... 22...... 23222122 222322.. 2~22~232 bcbbcbbc",
        "22222...*2 22232... 222222.. 232232.. 2222232. 2~22~22. bcbbcbb.",
        ".",
        ".",
        "c",
        grow=0.15,
        fine=2,
    )
    whiskers = Box(
        "head",
        (-2.5, 2.5),
        (24.5, 26),
        (-4.2, -4),
        "..222 22232 33...",
        ".",
        ".",
        ".",
        ".",
        fine=2,
    )
    flowing = Box(
        "head",
        (-3, 3),
        (18, 24),
        (-4.5, -3),
        _strands("4689bc", shine=1),
        "2*3 b .",
        ".",
        "2",
        ".",
        fine=2,
    )
    goatee = _lock((-1, 1), (22.5, 24.5), (-4.3, -3))
    return [
        Piece("facial_hair/full", [jaw], ANYONE, MALE | only_with("hair", "mane topknot")),
        Piece("facial_hair/moustache", [whiskers], ANYONE, MALE | only_with("hair", "crop")),
        Piece(
            "facial_hair/goatee",
            [whiskers, goatee],
            "noble scholar",
            MALE | only_with("outfit_top", "doublet coat"),
        ),
        Piece(
            "facial_hair/flowing",
            [jaw, flowing],
            "mage smith",
            MALE | only_with("outfit_top", "robe forge_apron"),
        ),
    ]


def pieces() -> list[Piece]:
    """Eleven heads of hair and four beards."""
    return _hairs() + _beards()
