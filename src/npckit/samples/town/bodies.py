"""Bodies, eyes, eyebrows and underwear."""

from dataclasses import replace

from npckit.samples.town.pieces import HEEL, NAMESPACE, TOE, Box, Json, Piece, pair

RACES = "human elf fox"
# Every race, culture, town and profession, so that no tag leaves a citizen without such a part.
ANYONE = (
    f"{RACES} lowland highland coast millbrook frostmere saltquay "
    "baker farmer guard hunter mage merchant noble sailor scholar smith"
)
MALE = {"gender": "male", "gender_locked": True}
FEMALE = {"gender": "female", "gender_locked": True}


def only_with(slot: str, names: str) -> Json:
    """The catalogue's way to say that a part goes with one of these, or not at all."""
    return {"requires": {slot: [f"{NAMESPACE}:{slot}/{name}" for name in names.split()]}}


def torso(low: float, high: float, grow: float, *drawings: str) -> Box:
    """A layer round the trunk, between two heights. `drawings` are front, side, back, top."""
    front, side, back, top = (*drawings, "", "", "")[:4]
    return Box("torso", (-4, 4), (low, high), (-2, 2), front, side, back, top, grow=grow)


def arms(low: float, high: float, grow: float, front: str) -> list[Box]:
    """A layer round each arm, alike on all four sides."""
    return pair(Box("left_arm", (4, 8), (low, high), (-2, 2), front, front, front, grow=grow))


def legs(low: float, high: float, grow: float, front: str, side: str = "") -> list[Box]:
    """A layer round each leg."""
    side = side or front
    return pair(Box("left_leg", (0, 3.9), (low, high), (-2, 2), front, side, side, grow=grow))


def _body(name: str, face: str, entry: Json) -> Piece:
    ear = "1*8 1111111332111111 1111111342111111 1111111332111111 1*3 2"
    boxes = [
        Box("head", (-4, 4), (24, 32), (-4, 4), face, ear, "1*12 2", "1", "3", fine=2),
        torso(12, 24, 0, "2333 1222 1*5 2", "2"),
        *arms(12, 24, 0, "1*8 2*3 3"),
        *legs(1, 12, 0, "2 1*4 2"),
        *pair(Box("left_leg", (0.05, 3.85), (0.02, 1), (TOE + 0.04, HEEL - 0.04), "2", top="1")),
    ]
    styles = {"default": "f1", "freckled": "f4"}
    return Piece(f"body/{name}", boxes, ANYONE, entry, styles)


def _eyes(name: str, drawing: str, entry: Json) -> Piece:
    """`drawing` is the left eye, from the nose outwards."""
    left, right = pair(Box("l_eye", (1, 3.5), (25.5, 28), (-4.04, -4.04), drawing, fine=2))
    right = replace(right, front=drawing.translate(str.maketrans("1234", "abcd")))
    return Piece(f"eyes/{name}", [left, right], ANYONE, entry)


def _eyebrows(name: str, drawing: str, entry: Json) -> Piece:
    brow = Box("l_eyebrow", (1, 3.5), (28.25, 29.25), (-4.06, -4.06), drawing, fine=2)
    return Piece(f"eyebrows/{name}", pair(brow), ANYONE, entry)


def pieces() -> list[Piece]:
    """What every citizen has under the clothes."""
    return [
        _body("man", "1*12 1f1f1111 11f11141 11111114 2", MALE | {"default_for": "male"}),
        _body("woman", "1*12 1~1f1111 1~~111w1 1111111w 2", FEMALE | {"default_for": "female"}),
        _eyes("round", "..... KKK.. wK!K. w44w. .11..", {"default_for": "any"}),
        _eyes("bright", ".KKK. wK!KK w444. w323. .111.", FEMALE),
        _eyes("lashed", "....K KKKK. w4!w. w33w. .11..", FEMALE),
        _eyes("keen", "..... ..... KKKK. w44w. x22x.", MALE),
        _eyes("calm", "..... .KK.. .K!.. .44.. .22..", {}),
        _eyebrows("level", "3333. .....", {"default_for": "any"}),
        _eyebrows("arched", ".333. .....", FEMALE),
        _eyebrows("bushy", "3333. ..333", MALE),
        _eyebrows("wistful", "333.. ...3.", {}),
        Piece(
            "underwear_top/vest",
            [torso(13, 24, 0.06, ".a.. .a.. 1aaa 1*6 2", ".*2 1", "", ".")],
            ANYONE,
        ),
        Piece(
            "underwear_bottom/drawers",
            [torso(12, 13, 0.09, "a"), *legs(7, 12, 0.06, "1*3 2 a")],
            ANYONE,
        ),
    ]
