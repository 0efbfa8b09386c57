"""The plot of sole height over time, as figures for the template to draw in SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npckit.checks.results import ClipFacts, Gate
from npckit.core.arrays import Array

# The axes' box in the SVG's own units.
LEFT, RIGHT, TOP, BOTTOM = 58, 630, 8, 168
# A longer curve keeps only its extremes within this many slices of time.
_SLICES = 200


@dataclass(frozen=True)
class Plot:
    """Heights on a scale that is linear near the floor and logarithmic far from it.

    On a linear one, a limit of 3 mm would vanish beside a step of 200 mm.

    Attributes:
        lowest: the SVG path of the lowest vertex; `soles` has each foot's, with its name.
        floor: the y of height 0.
        band: the y of the top and of the bottom of what the gates allow, if any applies.
        heights, times: the ticks, each a place and a label.
        faults: the (x, y) of each worst moment that is beyond its limit, with the gate.
    """

    lowest: str
    soles: Sequence[tuple[str, str]]
    floor: float
    band: tuple[float, float] | None
    heights: Sequence[tuple[float, str]]
    times: Sequence[tuple[float, str]]
    faults: Sequence[tuple[float, float, Gate]]
    box: tuple[int, int, int, int] = (LEFT, RIGHT, TOP, BOTTOM)


def sole_plot(facts: ClipFacts, gates: Sequence[Gate]) -> Plot | None:
    """The plot of one clip, given its `gates`. None if it has no length or no finite height."""
    values = np.concatenate([facts.lowest, *facts.soles.values()]).astype(np.float64)
    values = values[np.isfinite(values)]
    if not len(values) or not 0 < facts.duration < math.inf:
        return None
    bounding = [gate for gate in gates if gate.id in ("sink", "float")]
    limits = {gate.id: gate.limit for gate in bounding if gate.limit is not None}
    under, over = limits.get("sink", 0.0), limits.get("float", 0.0)
    knee = 2 * (max(under, over) or 0.003)
    least, most = min(values.min(), -knee), max(values.max(), knee)
    low, high = math.asinh(least / knee) - 0.15, math.asinh(most / knee) + 0.15

    def x(time: Array | float) -> Array:
        return np.asarray(LEFT + (RIGHT - LEFT) * time / facts.duration).round(1)

    def y(height: Array | float) -> Array:
        share = (np.arcsinh(np.asarray(height, np.float64) / knee) - low) / (high - low)
        placed: Array = np.round(BOTTOM + (TOP - BOTTOM) * share, 1)
        return placed

    def path(heights: Array) -> str:
        kept = _extremes(heights)
        return _path(x(facts.times[kept]), y(heights[kept]))

    ticks = {float(y(0)): "0"}
    # Powers of ten come first; other round heights fill the room that they leave.
    for size in (factor * 10.0**power for factor in (1, 5, 2) for power in range(3, -4, -1)):
        for height in (size, -size):
            place = float(y(height))
            if TOP <= place <= BOTTOM and all(abs(place - other) > 15 for other in ticks):
                label = f"{height:g} m" if size >= 1 else f"{height * 1000:g} mm"
                ticks[place] = label.replace("-", "−")
    step = _round_step(facts.duration / 8)
    faults = [
        (float(x(gate.time)), float(y(np.interp(gate.time, facts.times, facts.lowest))), gate)
        for gate in bounding
        if gate.status in ("fail", "warn") and gate.time is not None
    ]
    return Plot(
        path(facts.lowest),
        [(path(heights), name) for name, heights in facts.soles.items()],
        float(y(0)),
        (float(y(over)), float(y(-under))) if limits else None,
        list(ticks.items()),
        [(float(x(time)), f"{time:g} s") for time in np.arange(0, facts.duration * 1.0001, step)],
        [fault for fault in faults if math.isfinite(fault[1])],
    )


def _extremes(heights: Array) -> Array:
    """The indices worth drawing. Dropping every other sample instead could hide the worst one."""
    indices = np.arange(len(heights))
    if len(heights) <= 2 * _SLICES:
        return indices
    kept = [0, len(heights) - 1]
    for part in np.array_split(indices, _SLICES):
        kept += [part[heights[part].argmin()], part[heights[part].argmax()]]
    return np.unique(kept)


def _path(xs: Array, ys: Array) -> str:
    """An SVG path, with a gap wherever a height is not finite."""
    steps, pen_down = [], False
    for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
        if math.isfinite(y):
            steps.append(f"{'L' if pen_down else 'M'}{x:g} {y:g}")
        pen_down = math.isfinite(y)
    return "".join(steps)


def _round_step(least: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
