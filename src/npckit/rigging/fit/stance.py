"""Choosing which branches are legs, and scoring how well a body would stand, swim or float."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.rigging.fit.backbone import Backbone, backbone_from
from npckit.rigging.fit.free_limbs import with_free_limbs
from npckit.rigging.fit.lines import ramp
from npckit.rigging.fit.parts import Pair, Parts
from npckit.rigging.fit.reading import Reading

_MOST_PAIRS = 8


def readings(parts: Parts, up: Array, front: Array) -> Iterator[Reading]:
    """Read `parts` with each number of its lowest pairs as legs, and with none."""
    volume, backbones = parts.volume, dict[int, Backbone]()
    # A leg reaches below the centre of mass, and is more than a hair.
    highest = parts.centre @ up + 0.1 * np.ptp(volume.cells @ up)
    bottoms = {pair: float((pair.cells @ up).min()) for pair in parts.pairs}
    able = [pair for pair in parts.pairs if bottoms[pair] < highest and pair.width > 0.03]
    able.sort(key=lambda pair: bottoms[pair] - 0.05 * pair.length * volume.size)
    # Wings may hang below the feet.
    tubes = [pair for pair in able if pair.sheet < 1]
    choices = {tuple(some[:n]) for some in (able, tubes) for n in range(1, _MOST_PAIRS + 1) if some}
    for chosen in sorted(choices, key=lambda pairs: [able.index(pair) for pair in pairs]):
        legs = sorted(chosen, key=lambda pair: -float(pair.root @ front))
        hips = parts.anchor(legs[-1].root)
        if hips not in backbones:
            towards = unit(front + (0.3 if len(legs) > 1 else 1) * up)
            backbones[hips] = backbone_from(parts, hips, towards)
        reading = with_free_limbs(Reading(parts, up, front, backbones[hips], legs=legs))
        yield reading.scored(_standing(reading))

    cells, depths = volume.cells[parts.core], volume.depths[parts.core]
    trunk = depths > 0.5 * depths.max()
    tall, long = (np.ptp(cells[trunk] @ way) + depths.max() for way in (up, front))
    wide = np.ptp(volume.cells[volume.depths > 0.5 * depths.max(), 0]) + depths.max()
    towards = front if long > 1.15 * max(tall, min(wide, 2.5 * tall)) else up
    rear = parts.core[trunk][np.argmin(cells[trunk] @ towards - 0.8 * depths[trunk])]
    backbone = backbone_from(parts, int(rear), unit(towards + 0.2 * front))
    legless = with_free_limbs(Reading(parts, up, front, backbone))
    yield legless.scored(_floating(legless))
    if robed := _robed(legless):
        yield replace(legless, hidden=True).scored(robed)


def _standing(reading: Reading) -> float:
    """Score how well the body stands on its `legs`."""
    parts, up, legs = reading.parts, reading.up, reading.legs
    size, ground = parts.volume.size, min(map(reading.bottom, legs))
    width, height, length = reading.trunk_extent() if len(legs) == 2 else (0, 1, 1)
    flippers = width > 1.15 * height and width > 0.5 * length
    score = sum(_leg(reading, pair, ground, flippers=flippers) for pair in legs)

    feet = np.concatenate([_sole(reading, pair) for pair in legs])
    centre = float(parts.centre @ reading.front)
    tipping = max(feet.min() - centre, centre - feet.max()) / size
    sunk = float(np.mean(parts.volume.cells[parts.axial] @ up < ground + 1))
    # What flies need not be modelled standing.
    strict = 1 - 0.7 * bool(reading.wings) * ramp(max(leg.length for leg in legs), 0.2, 0.5)
    score += 0.5 - strict * (1.3 * ramp(tipping, 0.05, 0.5) + 2.0 * ramp(sunk, 0.01, 0.2))
    # Whatever else rests on the ground would be a leg too.
    rise = max(float(legs[0].root @ up) - ground, 1.0)
    for pair in (*reading.arms, *reading.wings, *reading.springs):
        score -= 0.5 * ramp((reading.bottom(pair) - ground) / rise, 0.3, 0.1) * (1 - pair.sheet)
    if len(legs) == 1:
        # Even in flight they are near the centre of mass, as flukes are not.
        score -= ramp(abs(float(legs[0].root @ reading.front) - centre) / size, 0.9, 1.5)
        # Two legs hold a trunk up from its lower end.
        return score - ramp(float((legs[0].root - parts.centre) @ up) / size, 0.15, 0.6)
    # Between the hips and the shoulders of what walks on all fours, the back is about level.
    back = (legs[0].root - legs[-1].root) * [0, 1, 1]
    score -= 1.6 * strict * ramp(abs(float(unit(back) @ up)), 0.6, 0.9)
    # Stubs under a tall body are the scallops of a hem.
    stubs = ramp(max(pair.length for pair in legs), 0.33, 0.18)
    return score - stubs * len(legs) * ramp(reading.rise, 0.6, 0.8)


def _sole(reading: Reading, pair: Pair) -> Array:
    """Measure how far ahead [C] the cells of the feet of `pair` are."""
    bottom = reading.bottom(pair)
    low = pair.cells @ reading.up < bottom + 0.3 * max(pair.root @ reading.up - bottom, 0) + 1
    ahead: Array = pair.cells[low] @ reading.front
    return ahead


def _leg(reading: Reading, pair: Pair, ground: float, *, flippers: bool) -> float:
    """Score `pair` as legs of a body that stands at the height `ground`, or lies on `flippers`."""
    size, count = reading.parts.volume.size, len(reading.legs)
    top, bottom, span = float(pair.root @ reading.up), reading.bottom(pair), pair.length * size
    lifted = (bottom - ground) / max(top - ground, 0.1 * size)
    drop, stride = (top - bottom) / span, abs((pair.tip - pair.root) @ reading.front) / span
    # The limbs of someone who lies with arms spread are too long and round for flippers.
    flippers = flippers and (pair.slenderness < 4.5 or pair.flatness > 1.8)
    loose = flippers or (count > 2 and bool(reading.wings))
    parallel = count == 2 or abs(pair.tip[0] - pair.root[0]) < 0.15 * span
    faults = (
        (0.6 if loose else 2.0 if count < 3 else 1.2) * ramp(lifted, 0.15, 0.7),
        (0.2 if flippers else 1.6) * ramp(pair.flatness, 2.3, 3.6),
        (0.1 if loose else 0.5 if count > 1 or reading.wings else 1.5) * ramp(drop, 0.45, 0.1),
        1.5 * ramp(float((pair.tip - pair.root) @ reading.up) / span, 0.0, 0.3),
        # Legs that trail along the ground are those of someone lying down.
        0.8 * (count > 1 and not loose) * ramp(stride * ramp(drop, 0.6, 0.2), 0.5, 0.9) * parallel,
        # Two legs need feet, and horns end in points.
        0.6 * (count == 1 and not reading.wings) * ramp(pair.bluntness, 0.45, 0.2),
        # The flank of a pudding is no leg.
        1.5 * ramp(pair.width, 0.45, 0.65),
        # A body's legs are of a kind, and palps, udders and spurs are not.
        1.5 * ramp(pair.length / max(leg.length for leg in reading.legs), 0.45, 0.2),
        1.5 * ramp(pair.width / max(leg.width for leg in reading.legs), 0.5, 0.25),
    )
    return (0.55 + 0.45 * pair.weight) * (1 - sum(faults))


def _floating(reading: Reading) -> float:
    """Score a body with no legs. What swims or flies level has its weight forward, and a tail."""
    if reading.upright:
        return 0.2
    parts = reading.parts
    along = parts.volume.cells[parts.axial] @ reading.front
    long = ramp(float(np.ptp(along)) / parts.volume.size, 1.3, 2.3)
    lead = (along.mean() - (along.min() + along.max()) / 2) / (np.ptp(along) + 1)
    return long * (0.4 * (not reading.wings) + 0.7 * float(np.clip(lead / 0.08, -1, 1)) - 0.3)


def _robed(reading: Reading) -> float:
    """Score a body with no legs for hiding two: it is tall, has a neck, and stands on a hem."""
    volume, backbone = reading.parts.volume, reading.backbone
    if not reading.upright:
        return 0.0
    heights = volume.cells[reading.parts.axial] @ reading.up
    below = heights.min() - (volume.cells @ reading.up).min()
    heights -= heights.min()
    areas = np.bincount((heights / (heights.max() + 1) * 20).astype(int))
    # Legs of boxes show even when pressed together, so boxes that taper are a spirit's tail.
    broad = (0.6, 0.8) if reading.parts.blocks else (0.25, 0.45)
    hem = ramp(areas[0] / (np.median(areas[:10]) + 1), *broad) * (below < 0.1 * volume.size)
    hem *= ramp(np.median(areas[:10]) / areas.max(), 0.12, 0.25)
    # A ghost's sheet ends in tatters.
    low = volume.cells[reading.parts.axial] @ reading.up
    hem *= sum(reading.bottom(pair) <= low.min() for pair in reading.springs) < 2
    neck = backbone.neck(0.3, 0.8) is not None
    tall = ramp(heights.max() / volume.size, 1.7, 2.4)
    return 2 * max(hem * (0.35 * neck + 0.3 * tall + 0.2 * bool(reading.arms)) - 0.4, 0.0)
