"""Naming the pairs of branches that are no legs: arms, wings, fins, or what only dangles."""

from dataclasses import replace

import numpy as np

from npckit.core.arrays import unit
from npckit.rigging.fit.lines import ramp
from npckit.rigging.fit.parts import Pair
from npckit.rigging.fit.reading import Reading


def with_free_limbs(reading: Reading) -> Reading:
    """Give each pair but the legs the name that suits it best, the longest first, and its score."""
    parts = reading.parts
    reading = replace(reading, arms=[], wings=[], fins=[], springs=[])
    body = float(np.ptp(parts.volume.cells[parts.core] @ reading.front)) / parts.volume.size
    swims = not reading.legs and reading.rise < 0.6 and body > 1.2
    tall = reading.backbone.length / parts.volume.size / 1.2
    long = body if swims else tall if reading.upright and not reading.legs and tall > 1.2 else 0.0
    score, free = 0.0, [pair for pair in parts.pairs if pair not in reading.legs]
    for pair in free:
        head = reading.on_head(pair.root, pair.tip)
        # What is long and stout, and does not stand up as a hare's ears do, is no part of a head.
        rises = float(unit(pair.tip - pair.root) @ reading.up)
        head *= 1 - ramp(pair.length, 0.8, 1.2) * ramp(pair.width, 0.1, 0.15) * ramp(
            rises, 0.5, 0.2
        )
        # However long, what grows from the head of someone with arms is an ear.
        lower = (other for other in free if other.weight > 0.5 and other.sheet < 0.5)
        eared = reading.upright and bool(reading.legs) and reading.on_head(pair.root, pair.tip) == 1
        eared = eared and any(reading.on_head(other.root, other.tip) == 0 for other in lower)
        options = [
            (reading.springs, _dangling(pair, head)),
            (reading.arms, _arm(reading, pair, head)),
            (reading.wings, -np.inf if eared else _wing(reading, pair, head, long)),
            (reading.fins, _fin(pair) if swims else -np.inf),
        ]
        named, gain = max(options, key=lambda option: option[1])
        named.append(pair)
        score += gain
    for named in (reading.arms, reading.wings, reading.fins):
        named.sort(key=lambda pair: -reading.backbone.fraction_of(pair.root))
    return reading.scored(score)


def _dangling(pair: Pair, head: float) -> float:
    """Score ears and horns, if they are on the `head`. A long branch elsewhere is unexplained."""
    return (0.25 - 0.22 * pair.sheet) * head * pair.weight - 0.5 * (1 - head) * ramp(
        pair.length, 0.6, 1.2
    )


def _at_hips(reading: Reading, pair: Pair) -> float:
    """Tell how surely `pair` grows from the hips or behind them, as a pouch or a coat-tail does."""
    along = reading.backbone.fraction_of(pair.root) * reading.backbone.length
    if reading.upright and len(reading.legs) == 1:
        # Under a huge head the backbone starts in the chest, level with arms that are held out.
        level = ramp(float(unit(pair.tip - pair.root)[0]), 0.7, 0.85) * ramp(pair.length, 0.3, 0.45)
        along = max(along, level * float((pair.root - reading.legs[0].root) @ reading.up))
    lowest = reading.legs or (pair.tip - pair.root) @ reading.up < -0.6 * pair.left.length
    return ramp(along / reading.parts.volume.size, 0.25, 0.05) if lowest else 0.0


def _sleeve(reading: Reading, pair: Pair) -> float:
    """Tell how surely `pair` hangs from a tall, upright body, where a sheet is a sleeve or cape."""
    volume, rises = reading.parts.volume, float(unit(pair.tip - pair.root) @ reading.up)
    tall = float(np.ptp(volume.cells[reading.parts.core] @ reading.up)) / volume.size
    return (
        reading.upright
        * ramp(rises, -0.2, -0.55)
        * ramp(tall, 1.5, 2)
        * ramp(pair.length, 1.3, 0.9)
    )


def _outwards(reading: Reading, pair: Pair) -> float:
    """Tell how surely `pair` reaches out to the sides."""
    return ramp(float(pair.tip[0] - pair.root[0]) / reading.parts.volume.size / pair.length, 0, 0.3)


def _arm(reading: Reading, pair: Pair, head: float) -> float:
    """Score arms: round, on the trunk, not raised, and of a size with the body's other limbs."""
    backbone, rises = reading.backbone, float(unit(pair.tip - pair.root) @ reading.up)
    score = ramp(pair.length, 0.1, 0.35) * ramp(pair.width, 0.03, 0.07) * (0.5 + pair.weight / 2)
    sheet = pair.sheet * (1 - 0.7 * _sleeve(reading, pair) * ramp(pair.flatness, 5, 4))
    score *= 1 - 1.3 * sheet - 1.5 * head - 1.2 * _at_hips(reading, pair) - ramp(rises, 0.6, 0.95)
    if reading.wings:
        score -= 0.6 * ramp(pair.slenderness, 2.2, 1.4)
    if reading.arms:
        first = reading.arms[0]
        alike = min(pair.length / first.length, pair.width / first.width)
        score = 0.5 * score - 1.2 * ramp(alike, 0.75, 0.4)
    if len(reading.legs) > 1:
        # Claws, or a centaur's arms: nearly as stout as a leg, and ahead of them all.
        stout = pair.width / min(leg.width for leg in reading.legs)
        lead = backbone.fraction_of(pair.root) - backbone.fraction_of(reading.legs[0].root)
        score = 0.6 * score - ramp(lead, 0, -0.05) - ramp(stout, 0.45, 0.25)
        score -= ramp(pair.length, 0.55, 0.35)
    elif not reading.legs:
        score *= 0.3 + 0.6 * _outwards(reading, pair)
        score -= 0.6 * (not reading.upright) + 0.3 * ramp(pair.length, 0.35, 0.2)
    return score - 0.05


def _wing(reading: Reading, pair: Pair, head: float, long: float) -> float:
    """Score wings: wide sheets on the trunk. If it has no legs and is so `long`, they are too."""
    span = ramp(pair.length, 0.3, 0.7) * (ramp(pair.length / long, 0.3, 0.5) if long else 1)
    # What lies along the body, and hardly leaves it, is folded, or is an arm held in.
    span *= ramp(pair.slenderness / np.sqrt(pair.flatness), 0.35, 0.55)
    score = span * (1.3 * pair.sheet - 0.3 - 0.3 * (1 - _outwards(reading, pair))) - 0.1
    # A hare's ears are as long as wings, but stand up from the top of the head.
    rises = float(unit(pair.tip - pair.root) @ reading.up)
    crown = ramp(rises, 0.5, 0.8) * ramp(reading.backbone.fraction_of(pair.root), 0.7, 0.85)
    score -= 1.2 * head * max(ramp(pair.length, 1.3, 0.8), crown)
    score -= 0.7 * _at_hips(reading, pair) * reading.upright + _sleeve(reading, pair)
    if reading.legs:
        # Flukes lie far behind the hips, and an elephant's ears ahead of its legs.
        fore, hind = ((pair.root - reading.legs[n].root) @ reading.front for n in (0, -1))
        size, short = reading.parts.volume.size, ramp(pair.length, 0.9, 0.6)
        score -= 2 * ramp(hind / size, -0.7, -1.3)
        score -= (len(reading.legs) > 1) * short * ramp(fore / size, 0.1, 0.3)
    if reading.wings:
        return 0.5 * score - ramp(pair.length / reading.wings[0].length, 0.6, 0.3)
    return score


def _fin(pair: Pair) -> float:
    """Score fins: sheets of any size."""
    flat = ramp(pair.flatness, 1.5, 3)
    return pair.weight * (0.1 + 0.6 * flat - 0.4 * (1 - pair.sheet)) - 0.02
