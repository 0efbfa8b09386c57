"""The twelve base clips, and those of the wizard, who fights and flies."""

from collections.abc import Mapping

from npckit.samples.town import gaits
from npckit.samples.town.keys import clip, eased, linear, move, turn, wave
from npckit.samples.town.pieces import Json, Vector

_REST: Vector = (0, 0, 0)
_ASIDE: Vector = (0, -108, 0)
_OPEN: Vector = (1, 1, 1)
_SHUT: Vector = (1, 0.2, 1)


def _lids(keys: dict[float, Vector]) -> Json:
    """Eyes that are open or shut. Their pivots are below them, so a shut one is also raised."""
    raised = {time: (0, 1 - scale[1], 0) for time, scale in keys.items()}
    eye = {"scale": linear(keys), "position": linear(raised)}
    return {"l_eye": eye, "r_eye": eye}


def _blink(at: float) -> Json:
    return _lids({0: _OPEN, at: _OPEN, at + 0.07: _SHUT, at + 0.12: _SHUT, at + 0.22: _OPEN})


def _turning(keys: Mapping[float, Vector]) -> Json:
    return {"rotation": eased(keys)}


def _idle() -> Json:
    breath = move(0, wave(0.12, 2, lag=0.1))
    look = {0: _REST, 0.8: _REST, 1.3: (-2, 14, 2), 2.1: (-2, 14, 2), 2.7: (2, -8, -2), 3.8: _REST}
    return clip(
        4,
        head=_turning(look) | move(0, wave(0.08, 2, about=-0.08, lag=0.15)),
        torso=turn(wave(-0.8, 2)),
        left_arm=turn(wave(2, 4), 0, wave(-1.2, 2, about=-3.5)) | breath,
        right_arm=turn(wave(-2, 4), 0, wave(1.2, 2, about=3.5)) | breath,
        **_blink(2.2),
    )


def _swimming() -> Json:
    def stroke(out: int) -> Json:
        reach = (0, 0, 172 * out)
        keys = {
            0: reach,
            0.25: reach,
            0.75: (-12, 0, 55 * out),
            1.1: (-60, 0, 110 * out),
            1.5: reach,
        }
        return _turning(keys) | move(-out * 0.8)

    return {
        "swim_idle": clip(
            2,
            body=turn(6) | move(0, wave(0.7, 2, about=2), 1),
            head=turn(wave(2, 2, about=-9)),
            left_arm=turn(wave(22, 2, about=-20), 0, wave(-14, 2, about=-58, lag=0.25)),
            right_arm=turn(wave(22, 2, about=-20), 0, wave(14, 2, about=58, lag=0.25)),
            left_leg=turn(wave(18, 1), 0, -4),
            right_leg=turn(wave(-18, 1), 0, 4),
        ),
        "swim": clip(
            1.5,
            body=turn(wave(-3, 1.5, about=80, lag=0.3))
            | move(0, 5, wave(-1, 1.5, about=15, lag=0.4)),
            head=turn(wave(-6, 1.5, about=-48, lag=0.3)),
            left_arm=stroke(-1),
            right_arm=stroke(1),
            left_leg=turn(wave(16, 0.5), 0, -2),
            right_leg=turn(wave(-16, 0.5), 0, 2),
        ),
    }


def _climbing() -> Json:
    return {
        "climb_idle": clip(
            3,
            body=move(0, wave(0.12, 3, about=1)),
            head=turn(-10, wave(14, 3)),
            left_arm=turn(wave(1, 3, about=-140), 0, 4) | move(0.8),
            right_arm=turn(wave(1, 3, about=-112), 0, -4) | move(-0.8),
            left_leg=turn(-14),
            right_leg=turn(-36) | move(0, 1),
        ),
        "climb": clip(
            1,
            body=turn(0, 0, wave(1.5, 1)) | move(0, wave(0.4, 0.5, about=1)),
            head=turn(-18, wave(5, 1)),
            left_arm=turn(wave(24, 1, about=-126), 0, 4) | move(0, wave(-0.8, 1)),
            right_arm=turn(wave(-24, 1, about=-126), 0, -4) | move(0, wave(0.8, 1)),
            left_leg=turn(wave(-18, 1, about=-28)) | move(0, wave(0.8, 1, about=0.8)),
            right_leg=turn(wave(18, 1, about=-28)) | move(0, wave(-0.8, 1, about=0.8)),
        ),
    }


def _resting() -> Json:
    return {
        "sleep": clip(
            4,
            body=turn(-90) | move(0, 3, -16),
            head=turn(wave(1, 4, about=14), 12) | move(0, 0, -0.6),
            torso=move(0, 0, wave(0.15, 4, about=-0.15)),
            left_arm=turn(0, 0, -8),
            right_arm=turn(wave(-1.5, 4, about=-34), 0, -12),
            left_leg=turn(0, -8, -3),
            right_leg=turn(0, 8, 3),
            tail_root=turn(*_ASIDE),
            **_lids({0: _SHUT}),
        ),
        "mount": clip(
            2,
            body=move(0, wave(0.25, 1)),
            head=turn(wave(2, 1, lag=0.2)),
            left_arm=turn(wave(3, 1, about=-44, lag=0.15), 6),
            right_arm=turn(wave(3, 1, about=-44, lag=0.15), -6),
            left_leg=turn(wave(2, 1, about=-66, lag=0.2), -26),
            right_leg=turn(wave(2, 1, about=-66, lag=0.2), 26),
            **_blink(1.2),
        ),
    }


def _death() -> Json:
    """A stagger, a fall on the back, and one bounce."""

    def falling(reeling: Vector, down: Vector, bounced: Vector) -> Json:
        return (
            eased({0: _REST, 0.3: reeling})
            | eased({0.8: down}, "easeInQuad")
            | eased({0.92: bounced}, "easeOutQuad")
            | eased({1.06: down}, "easeInQuad")
        )

    def arm(out: int) -> Json:
        keys = {0: _REST, 0.2: (-35, 0, 18 * out), 0.7: (-75, 0, 35 * out), 1.1: (0, 0, 48 * out)}
        return _turning(keys)

    return clip(
        1.4,
        loop="hold_on_last_frame",
        body={
            "rotation": falling((-8, 0, 0), (-90, 0, 0), (-85, 0, 0)),
            "position": falling((0, 0.4, 0), (0, 3, -4), (0, 3.2, -4)),
        },
        head=_turning({0: _REST, 0.15: (-18, 0, 0), 0.7: (24, 0, 0), 1.3: (18, 24, 0)}),
        left_arm=arm(-1),
        right_arm=arm(1),
        left_leg=_turning({0: _REST, 0.6: (-8, 0, -3), 0.9: (-24, 0, -8), 1.15: (0, 0, -10)}),
        right_leg=_turning({0: _REST, 0.4: (-22, 0, 2), 0.95: (-16, 0, 6), 1.2: (0, 0, 7)}),
        tail_root=_turning({0.2: _REST, 0.7: _ASIDE}),
        **_lids({0: _OPEN, 0.1: _SHUT}),
    )


def _meals() -> Json:
    return {
        "drink": clip(
            1.6,
            head=turn(wave(2.5, 0.4, about=-20)),
            torso=turn(wave(-0.8, 0.4, about=-1)),
            right_arm=turn(wave(4, 1.6, about=-108), -22) | move(0, 0, -1),
            left_arm=turn(wave(2, 1.6, about=8), 0, -10),
            **_lids({0: _SHUT}),
        ),
        "eat": clip(
            1.2,
            head=turn(wave(3, 0.3, about=7), -5),
            right_arm=turn(wave(9, 0.6, about=-88), -24) | move(0, 0, -1),
            left_arm=turn(wave(2, 1.2, about=-40), 24),
            **_blink(0.5),
        ),
    }


def base() -> Json:
    """The clips that every NPC has, by name."""
    ground = {"idle": _idle(), "walk": gaits.walk(), "run": gaits.run()}
    return ground | _swimming() | _climbing() | _resting() | {"death": _death()} | _meals()


def wizard() -> Json:
    """An idle that replaces the base's, a spell in three clips, and two ways to stay aloft."""
    left: Vector = (-70, 20, 0)
    right: Vector = (-148, 0, -22)
    chin: Vector = (-10, 0, 0)
    thrust: Vector = (-84, -6, 0)
    return {
        "idle": clip(
            4,
            head=turn(wave(2, 2, about=5), wave(7, 4), 3),
            torso=turn(wave(-0.8, 2)),
            right_arm=turn(wave(1.5, 4, about=-32), -16, 4),
            left_arm=turn(wave(1.5, 4, about=14), 0, -2),
            **_blink(3),
        ),
        "charge": clip(
            0.5,
            loop=False,
            head=_turning({0: _REST, 0.5: chin}),
            left_arm=_turning({0: _REST, 0.4: left}),
            right_arm=_turning({0: _REST, 0.1: (14, 0, 6), 0.5: right}),
        ),
        "charge_loop": clip(
            0.8,
            head=turn(wave(1.5, 0.8, about=chin[0])),
            left_arm=turn(wave(4, 0.4, about=left[0]), left[1]),
            right_arm=turn(wave(8, 0.8, about=right[0]), 0, wave(5, 0.4, about=right[2])),
        ),
        "release": clip(
            0.8,
            loop=False,
            head=_turning({0: chin, 0.15: (8, 0, 0), 0.8: _REST}),
            torso=_turning({0: _REST, 0.15: (0, -14, 0), 0.4: (0, -12, 0), 0.8: _REST}),
            left_arm=_turning({0: left, 0.18: (30, 0, -14), 0.4: (26, 0, -12), 0.8: _REST}),
            right_arm=_turning({0: right, 0.14: thrust, 0.4: thrust, 0.8: _REST}),
        )
        | {"timeline": {"0.14": "cast"}},
        "hover": clip(
            3,
            body=turn(3) | move(0, wave(1, 3, about=5)),
            head=turn(wave(2, 3, lag=0.2)),
            left_arm=turn(-8, 0, wave(-7, 3, about=-28, lag=0.4)),
            right_arm=turn(-8, 0, wave(7, 3, about=28, lag=0.4)),
            left_leg=turn(wave(4, 3, about=12, lag=0.3)) | move(0, 1),
            right_leg=turn(wave(4, 3, about=2, lag=0.4)),
        ),
        "fly": clip(
            2,
            body=turn(62, 0, wave(3, 2)) | move(0, wave(0.8, 2, about=9, lag=0.2), 13),
            head=turn(-46),
            left_arm=turn(wave(4, 1, about=16), 0, -18),
            right_arm=turn(wave(3, 2, about=-152), 0, -10),
            left_leg=turn(wave(4, 1, about=12)),
            right_leg=turn(wave(-4, 1, about=6)),
        ),
    }
