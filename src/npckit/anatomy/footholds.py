"""Where feet stand when the ground is not flat: the steps of a stair, as the soles show them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npckit.anatomy.gait import cyclic_runs, sole_steps
from npckit.anatomy.scales import DOWN, INSTANT, STEP
from npckit.core.arrays import Array, smoothstep

# A standing sole is slower than the greater of these: heights a second, and a fraction of the
# feet's mean speed. It may rise faster, since a climb is often added evenly to a flat walk.
_STILL, _STILL_OF_PACE = 0.1, 0.35
_SETTLED, _SETTLED_OF_PACE = 0.15, 0.7
# A capture's floor may tilt by this much, and a ladder is steeper than that.
_LEAST_SLOPE, _MOST_SLOPE = 0.05, 1.5
# Seconds with no foot down. A longer flight is a jump.
_LONGEST_FLIGHT = 0.3
# The middle part of a swing, in which a foot passes from one step to the next.
_CROSSING = 0.6


@dataclass(frozen=True, eq=False)
class Footholds:
    """Where each foot stands, over N steps between N + 1 even frames, in metres.

    Attributes:
        stance: bool [N, feet].
        floors: [N + 1, feet], the height of the step under each foot. It changes to that of the
            next step where the foot is highest.
        levels: [N + 1, feet], the height of the step that it stood or will stand on soonest.
        ramps: [N + 1, feet], the same but changing smoothly in the middle of the swing.
        climbs: the feet that bear the body take it up or down a stair or a slope.
    """

    stance: Array
    floors: Array
    levels: Array
    ramps: Array
    climbs: bool


def find_footholds(
    soles: Sequence[Array], duration: float, height: float, *, cycle: Array | None = None
) -> Footholds:
    """Find the footholds of `soles` (each [N + 1, V, 3]) over a ground that stands still.

    `height` is the body's. For a loop, `cycle` [3] is how far it goes in one cycle.
    """
    count = len(soles[0]) - 1
    rate, middle = count / duration, slice(None)
    if cycle is not None:
        # A stance may run over the seam, so the cycles before and after are read too.
        soles = [np.concatenate([s[:-1] - cycle, s[:-1], s + cycle]) for s in soles]
        middle = slice(count, 2 * count + 1)
    lows = np.stack([sole[..., 1].min(axis=1) for sole in soles], axis=1).astype(np.float64)
    places = np.stack([sole[..., ::2].mean(axis=1) for sole in soles], axis=1)
    speeds = np.linalg.norm(sole_steps(soles), axis=-1) * rate
    pace = float(speeds.mean())
    still = speeds < max(_STILL * height, _STILL_OF_PACE * pace)
    still &= np.abs(np.diff(lows, axis=0)) * rate < max(_SETTLED * height, _SETTLED_OF_PACE * pace)
    stance = np.zeros_like(still)
    floors, bearing = np.empty((3, *lows.shape)), []
    for foot in range(len(soles)):
        runs = _stances(still[:, foot], places[:, foot], rate, height)
        levels = [float(np.median(lows[run, foot])) for run in runs]
        floors[..., foot] = _floor(lows[:, foot], runs, levels, height)
        for run, level in zip(runs, levels, strict=True):
            stance[run, foot] = True
            # A foot that is only held up, as in a kick, is never the lowest.
            if np.any(lows[run].argmin(axis=1) == foot):
                bearing.append((level, *places[run[0], foot]))
    flights = cyclic_runs(~stance.any(axis=1), loop=False)
    climbs = _climbs(np.array(bearing), height) and all(
        len(flight) <= _LONGEST_FLIGHT * rate for flight in flights
    )
    steps = slice(count, 2 * count) if cycle is not None else middle
    under, levels_of, ramps = floors[:, middle]
    return Footholds(stance[steps], under, levels_of, ramps, climbs)


def _stances(still: Array, places: Array, rate: float, height: float) -> list[Array]:
    """Return the frames of each stance of one foot. A tremor does not end one."""
    runs: list[Array] = []
    for run in cyclic_runs(still, loop=False):
        if runs and run[0] - runs[-1][-1] < 2 * INSTANT * rate:
            moved = np.linalg.norm(places[run[0]] - places[runs[-1][-1]])
            if moved < STEP * height:
                run = np.arange(runs.pop()[0], run[-1] + 1)
        runs.append(run)
    return [run for run in runs if len(run) >= INSTANT * rate]


def _floor(lows: Array, runs: list[Array], levels: list[float], height: float) -> Array:
    """Return [3, F]: the `floors`, `levels` and `ramps` under a foot at `lows` [F]."""
    # Nothing shows the step that a foot left before the clip, or lands on after it.
    unseen = DOWN * height
    if not runs:
        return np.full((3, len(lows)), lows.min() - unseen)
    floor = np.full((3, len(lows)), levels[0], np.float64)
    first, last = runs[0][0], runs[-1][-1] + 1
    for left, reached, old, new in zip(runs, runs[1:], levels, levels[1:], strict=False):
        start, end = left[-1] + 1, reached[0]
        floor[0, start + int(lows[start : end + 1].argmax()) :] = new
        floor[1, (start + end) // 2 :] = new
        swung = np.arange(len(lows) - start) / max(end - start, 1)
        floor[2, start:] = old + (new - old) * smoothstep((swung - 0.5) / _CROSSING + 0.5)
    for swing in (np.arange(first)[::-1], np.arange(last + 1, len(lows))):
        if len(swing):
            level = floor[0, swing[0]]
            under = np.minimum.accumulate(lows[swing])
            floor[:, swing] = np.where(under < level - unseen, under - unseen, level)
    return floor


def _climbs(bearing: Array, height: float) -> bool:
    """Tell whether footholds [N, 3], each a level with its x and z, make a stair or a slope."""
    if len(bearing) < 2:
        return False
    rise, *run = bearing[bearing[:, 0].argmax()] - bearing[bearing[:, 0].argmin()]
    length = float(np.hypot(*run))
    return bool(rise > STEP * height and _LEAST_SLOPE * length < rise < _MOST_SLOPE * length)
