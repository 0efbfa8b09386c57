"""Naming the digits of a hand, and placing their joints."""

import numpy as np

from npckit.anatomy.joint_names import FINGERS
from npckit.core.arrays import Array, unit
from npckit.core.topology import Topology
from npckit.rigging.fit import lines
from npckit.rigging.fit.digits import Digit, find_digits

# Of the hand's length: how far the knuckles are from the wrist, and the radius of a mere spike.
_KNUCKLES, _SPIKE = 0.52, 0.013
_SIZES = (1, 1.35, 1.8)


def find_fingers(skin: Topology, wrist: Array, tip: Array) -> dict[str, Array]:
    """Find the fingers of the hand from `wrist` to `tip` [3], in the space of `skin`.

    Returns three joints and a tip [4, 3] for each, by name. A mitten has a thumb and an index
    finger, and a stump has none.
    """
    hands = (_hand(skin, tip + size * (wrist - tip), tip) for size in _SIZES)
    first = next(hands)
    # The wrist is a guess, and may lie past the thumb. Two larger hands that agree overrule it.
    if len(first) < len(FINGERS) and len(larger := next(hands)) > len(first):
        return larger if len(next(hands)) == len(larger) else first
    return first


def _hand(skin: Topology, wrist: Array, tip: Array) -> dict[str, Array]:
    length, along = float(np.linalg.norm(tip - wrist)), unit(tip - wrist)
    digits = _fingers(find_digits((skin.positions - wrist) / length, skin.triangles, along))
    # A broad mitten is no tube, and only its thumb shows.
    if len(digits) == 1 and _is_thumb(digits[0], along):
        digits.append(Digit(np.linspace(0.5 * along, 0.97 * along, 7), 0.5, digits[0].radius))
    if len(digits) < 2:
        return {}
    return {
        name: wrist + length * _joints(digit, thumb=name == "thumb")
        for name, digit in _named(digits, along).items()
    }


def _fingers(digits: list[Digit]) -> list[Digit]:
    """Leave out spikes, and the loose knuckles that a longer digit runs through."""
    kept: list[Digit] = []
    for digit in sorted(digits, key=lambda digit: -float(np.linalg.norm(digit.line[-1]))):
        tip, stations = digit.line[-1], np.linspace(0, 1, 20)
        if digit.radius > _SPIKE and not any(
            np.linalg.norm(lines.along(other.line, stations) - tip, axis=1).min()
            < max(other.radius, digit.radius)
            for other in kept
        ):
            kept.append(digit)
    usual = np.median([digit.radius for digit in kept] or 0)
    kept = [digit for digit in kept if digit.radius > 0.35 * usual]
    return sorted(kept, key=lambda digit: -digit.length * digit.radius)[: len(FINGERS)]


def _is_thumb(digit: Digit, along: Array) -> bool:
    """Tell whether `digit` leaves the palm forwards and to one side, and ends short of the tip."""
    tip, way = digit.line[-1], unit(digit.line[-1] - digit.line[0])
    aside = float(np.linalg.norm(lines.off_chord(tip, 0 * along, along)))
    return bool(0.3 < aside < 0.8 and 0.2 < tip @ along < 0.8 and way @ along > 0.2)


def _named(digits: list[Digit], along: Array) -> dict[str, Digit]:
    """Name `digits` from the thumb on: it is the one that lies nearest to the wrist."""
    roots = np.array([digit.line[1] for digit in digits])
    first = int(np.argmin([(digit.line[0] + digit.line[-1]) @ along for digit in digits]))
    others = np.delete(np.arange(len(digits)), first)
    order = others[np.argsort(np.linalg.norm(roots[others] - roots[first], axis=1))]
    if len(order) > 2:
        across = lines.off_chord(roots[order] - roots[order].mean(axis=0), 0 * along, along)
        places = across @ np.linalg.svd(across)[2][0]
        order = order[np.argsort(places * np.sign(places[-1] - places[0]))]
    return {name: digits[index] for name, index in zip(FINGERS, (first, *order), strict=False)}


def _joints(digit: Digit, *, thumb: bool) -> Array:
    """Place a digit's joints [4, 3]. Its first lies in the palm, before the web."""
    free = digit.line[1:]
    if thumb:
        return lines.along(np.vstack([0.45 * digit.line[0], free]), [0, 0.38, 0.7, 1])
    span, start = lines.lengths(free)[-1], float(np.linalg.norm(free[0]))
    back = unit(unit(free[0] - free[2]) - unit(free[0]) * 0.5)
    base = free[0] + back * max(start - _KNUCKLES * (start + span), 0.05 * digit.length)
    return lines.along(np.vstack([base, free]), [0, 0.42, 0.72, 1])
