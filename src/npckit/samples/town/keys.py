"""Short ways to write a Bedrock clip's channels.

Rotations are degrees: +x tips the top of a bone forwards, and so swings a limb back; +z swings the
right arm outwards. Positions are sixteenths of a metre.
"""

from collections.abc import Mapping

from npckit.samples.town.pieces import Json, Vector, rounded

Value = float | str


def wave(size: float, period: float, *, about: float = 0, lag: float = 0) -> str:
    """Molang for a sine of `period` seconds, which is `lag` of a cycle late."""
    angle = f"query.anim_time * {360 / period:g}" + (f" - {360 * lag:g}" if lag else "")
    return f"math.sin({angle}) * {size:g}" + (f" + {about:g}" if about else "")


def turn(x: Value = 0, y: Value = 0, z: Value = 0) -> Json:
    """A bone's rotation, constant or in Molang."""
    return {"rotation": [x, y, z]}


def move(x: Value = 0, y: Value = 0, z: Value = 0) -> Json:
    """A bone's offset, constant or in Molang."""
    return {"position": [x, y, z]}


def linear(keys: Mapping[float, Vector]) -> Json:
    """Straight lines between values, by time."""
    return {str(round(float(time), 4)): rounded(value) for time, value in keys.items()}


def eased(keys: Mapping[float, Vector], easing: str = "easeInOutSine") -> Json:
    """Values by time, each arrived at with `easing`."""
    return {time: {"vector": value, "easing": easing} for time, value in linear(keys).items()}


def clip(length: float, *, loop: bool | str = True, **bones: Json) -> Json:
    """A clip of `length` seconds."""
    return {"loop": loop, "animation_length": length, "bones": bones}
