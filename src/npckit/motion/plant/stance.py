"""Choosing the stance phases: in which of N steps each foot is to be held on the ground."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from npckit.anatomy.gait import GaitCycle, cyclic_runs, sole_heights, sole_steps
from npckit.anatomy.scales import AT_REST, DOWN, INSTANT, SHUFFLE, STEP
from npckit.core.arrays import Array

# Duty factors. The gate asks that each foot of a walk be down for a quarter of its stride.
_LEAST_WALK_DUTY, _LEAST_RUN_DUTY = 0.3, 0.1
# Seconds, or strides: where one foot hands over to the next, both are down for so long either way.
_DOUBLE_SUPPORT = 0.015
# A foot swings at over this fraction of the body's pace, and in a turn at so many heights a second.
_SWING_OF_PACE, _SWING_IN_A_TURN = 0.4, 0.2
# Seconds for a step that takes the place of a glide.
_SHORT_STEP = 0.3
# A foot's height counts against its stance like a speed of so many times that a second.
_HEIGHT_AS_SPEED = 10


def run_stance(gait: GaitCycle, tick: float, most_drift: float) -> Array:
    """Cut each stance of `gait` until the source's foot keeps pace through it: bool [N, feet].

    Steps last `tick` seconds. Holding a foot that strays over `most_drift` metres from the ground's
    pace would wrench the leg, and a run can spare the time.
    """
    stance = np.zeros_like(gait.stance)
    shortest = _LEAST_RUN_DUTY * len(stance) / gait.strides
    for foot, column in enumerate(gait.stance.T):
        for run in cyclic_runs(column):
            while len(run) > shortest:
                ahead = (gait.speeds[run, foot] - gait.speed) * tick
                if np.ptp(np.cumsum([0, *ahead])) <= most_drift:
                    break
                misfit = np.abs(ahead) + gait.heights[run, foot].clip(min=0) / len(run)
                run = run[1:] if misfit[0] > misfit[-1] else run[:-1]
            stance[run, foot] = True
    return stance


def walk_stance(gait: GaitCycle) -> Array:
    """Grow the stances of `gait` until long enough, with one foot always down: bool [N, feet]."""
    stance = gait.stance.copy()
    # Of two steps that look equally unlike stance, the lower foot takes it.
    appeal = gait.scores - gait.heights / max(float(np.ptp(gait.heights)), 1e-9)
    for foot, column in enumerate(stance.T):
        while column.mean() < _LEAST_WALK_DUTY:
            edges = np.flatnonzero(~column & (np.roll(column, 1) | np.roll(column, -1)))
            column[edges[appeal[edges, foot].argmax()]] = True
    return supported(stance, appeal, len(stance) / gait.strides, loop=True)


def ground_stance(
    soles: Sequence[Array], rate: float, *, loop: bool, flight: bool, pace: float, turning: bool
) -> Array:
    """Find the stances (bool [N, feet]) of `soles`, each [N + 1, V, 3] in heights, on a floor.

    A foot is down while it is low, unless it is on its way somewhere: an artist's foot that is
    dragged to a new place becomes a step, as does one that glides round under a body that is
    `turning`. There are `rate` frames a second, and the body goes at `pace` heights a second.
    """
    lows = sole_heights(soles)
    above = lows - np.clip(lows.min(axis=1, keepdims=True), -DOWN, DOWN if flight else np.inf)
    sigma = _DOUBLE_SUPPORT * rate
    steps = gaussian_filter1d(sole_steps(soles), sigma, axis=0, mode="wrap" if loop else "nearest")
    speeds = np.linalg.norm(steps, axis=-1) * rate
    moving = speeds > max(_SWING_IN_A_TURN if turning else AT_REST, _SWING_OF_PACE * pace)
    stance: Array = np.ones_like(moving)
    for foot in range(len(soles)):
        # A foot that never quite reaches the ground was still meant to stand on it.
        level = above[:, foot] - np.clip(above[:, foot].min(), 0, SHUFFLE)
        for run in cyclic_runs(moving[:, foot] | (level > DOWN), loop=loop):
            reach = np.linalg.norm(np.cumsum(steps[run, foot], axis=0), axis=1).max()
            stance[run, foot] = reach < SHUFFLE and level[run].max() < 2 * DOWN
        for run in cyclic_runs(stance[:, foot], loop=loop):
            at_an_end = not loop and (run[0] == 0 or run[-1] == len(stance) - 1)
            stance[run, foot] = at_an_end or len(run) >= INSTANT * rate
    if flight:
        return stance
    if turning:
        stance &= ~_shuffles(stance, soles, rate)
    appeal = -(speeds + _HEIGHT_AS_SPEED * np.maximum(above, 0))
    if not stance.any():
        stance[:, appeal.sum(axis=0).argmax()] = True
    return supported(stance, appeal, rate, loop=loop)


def _shuffles(stance: Array, soles: Sequence[Array], rate: float) -> Array:
    """Give feet that glide all through a stance short steps, by turns: bool [N, feet]."""
    swings, half = np.zeros_like(stance), max(1, round(_SHORT_STEP * rate / 2))
    for foot, sole in enumerate(soles):
        # A foot that pivots has some point that stays where it is.
        moves = np.linalg.norm(np.diff(sole[..., ::2], axis=0), axis=-1).min(axis=1)
        for run in cyclic_runs(stance[:, foot], loop=False):
            gone = np.cumsum(moves[run])
            count = min(round(gone[-1] / STEP), len(run) // (3 * half * len(soles)))
            turns = (np.arange(count) + (foot + 0.5) / len(soles)) / max(count, 1)
            for middle in np.searchsorted(gone, gone[-1] * turns):
                swings[run[max(middle - half, 1) : min(middle + half, len(run) - 1)], foot] = True
    return swings


def supported(stance: Array, appeal: Array, rate: float, *, loop: bool) -> Array:
    """Share each gap in `stance` between the feet either side, where they have most `appeal`.

    Both are [N, feet], with `rate` steps to a second or a stride.
    """
    stance, count = stance.copy(), len(stance)
    for gap in cyclic_runs(stance.sum(axis=1) == 0, loop=loop):
        leaving = stance[gap[0] - 1] & (loop or gap[0] > 0)
        landing = stance[(gap[-1] + 1) % count] & (loop or gap[-1] < count - 1)
        # The best total for each place at which one foot could hand over to the other.
        held = np.vstack([np.zeros(stance.shape[1]), np.cumsum(appeal[gap], axis=0)])
        early, late = np.where(leaving, held, -np.inf), np.where(landing, held[-1] - held, -np.inf)
        early[0], late[-1] = 0, 0
        cut = int(np.argmax(early.max(axis=1) + late.max(axis=1)))
        stance[gap[:cut], early[cut].argmax()] = True
        stance[gap[cut:], late[cut].argmax()] = True
    following = np.roll(stance, -1, axis=0)
    handovers = np.flatnonzero((stance & following).sum(axis=1)[: count - (not loop)] == 0)
    reach = max(1, round(_DOUBLE_SUPPORT * rate))
    for step, both in zip(handovers, (stance | following)[handovers], strict=True):
        around = np.arange(step + 1 - reach, step + 1 + reach)
        stance[around % count if loop else np.clip(around, 0, count - 1)] |= both
    return stance
