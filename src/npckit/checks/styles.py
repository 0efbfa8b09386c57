"""The gates on an attack's style.

Each follows real vertices from the first frame, less the motion of the joint that bears them, so
that leaning or turning the body cannot pass for the style.
"""

from collections.abc import Iterable

from npckit.checks.results import Gate
from npckit.checks.watching import Watch, worst
from npckit.core.intent import Region, Style
from npckit.motion.generate import landmarks
from npckit.motion.generate.landmarks import Landmark

# Shares of the height: 1 cm and 5 mm on a creature of half a metre.
_CLEAR, _SLIGHT = 0.02, 0.01
_WING = 0.01  # metres
_APART, _UP, _AHEAD = range(3)


def style_gates(watch: Watch, style: Style, impact: float, regions: Iterable[Region]) -> list[Gate]:
    """The gates of `style`, for a blow that lands at the share `impact` of the clip."""
    puppet, frame = watch.puppet, watch.frame(impact)
    hands, muzzle = landmarks.hands(puppet), landmarks.muzzle(puppet)
    head = [muzzle] if muzzle else []
    clear, slight = _CLEAR * puppet.height, _SLIGHT * puppet.height

    def gains(
        id: str, marks: list[Landmark], axis: int, least: float, fault: str, sign: int = 1
    ) -> Gate:
        if len(marks) < (2 if marks is hands else 1):
            message = f"the body has no part on which to measure {style}: state its `roles`"
            return Gate(id, watch.clip.name, "fail", None, least, message=message)
        values = [sign * watch.moves(mark)[frame, axis] for mark in marks]
        if axis == _APART:
            values[1] *= -1
        return worst(
            [
                watch.gate(id, value, fault, least=least, frame=frame, where=mark.name)
                for value, mark in zip(values, marks, strict=True)
            ]
        )

    if style == "ranged_cast":
        return [gains("hands", hands, _AHEAD, clear, "a hand does not advance against the chest")]
    if style == "wing_cast":
        least = _WING * puppet.body.growth
        return [gains("wings", hands, _AHEAD, least, "a wing tip does not sweep forwards")]
    if style == "flame_roar":
        return [
            gains("head_reach", head, _AHEAD, slight, "the head does not reach from the chest"),
            gains("head_rise", head, _UP, slight, "the head does not rise against the chest"),
            gains("hands", hands, _AHEAD, clear, "a claw does not advance against the chest"),
            gains("hands_apart", hands, _APART, slight, "a claw does not move outwards"),
        ]
    if style == "turtle_bubble":
        gates = [gains("head_reach", head, _AHEAD, clear, "the head does not reach from the shell")]
        for mark in head:
            drawn = -watch.moves(mark)[: frame + 1, _AHEAD]
            fault, at = "the neck does not draw in first", int(drawn.argmax())
            gates.append(watch.gate("head_draw", drawn.max(), fault, least=slight, frame=at))
        return gates
    if style == "braced_bash":
        horn = [
            Landmark(region.name, vertices, puppet.chest)
            for region in regions
            if region.name == "horn" and len(vertices := landmarks.region_vertices(puppet, region))
        ]
        # The feet are braced, so it is against the ground that the shoulders drive.
        shoulders = [Landmark(puppet.skeleton.names[puppet.chest], landmarks.chest(puppet), -1)]
        return [
            gains("shoulders", shoulders, _AHEAD, slight, "the shoulders do not drive forwards"),
            gains("horn", horn or head, _UP, clear, "the head does not lower from the chest", -1),
        ]
    return []
