"""The plan of a clip's contacts: when each foot is down, and how it must clear the ground."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from npckit.anatomy.gait import GaitCycle, cyclic_runs, sole_steps
from npckit.core.arrays import Array, smoothstep

# Of the band: how high a vertex must be before it may move over the ground.
FREE_HEIGHT = 1.6
# Shares of a stride. The gate asks that each foot of a walk be down for a quarter of it.
_SHORTEST_WALK_STANCE, _SHORTEST_RUN_STANCE = 0.3, 0.1
# A step that takes the place of a glide: its seconds, and its length as a fraction of the height.
_SHUFFLE, _SHUFFLE_LENGTH = 0.3, 0.05


@dataclass(frozen=True, eq=False)
class Plan:
    """Over F even frames.

    Attributes:
        down: bool [F, feet].
        clearance: [F, feet] in metres, which a foot that is not down must keep.
        step: the (x, z) by which the ground moves from one frame to the next.
        paths: where stated, [F, feet, 3] for the middle of each sole, with y for its lowest point.
        raised: where stated, bool [V]: vertices of the feet that must never touch.
        floors: on steps, [F, feet]: the height of the ground under each foot.
        pivots: in a turn, int [F - 1, feet]: the one vertex that holds a twisting foot, or -1.
    """

    down: Array
    clearance: Array
    step: Array
    paths: Array | None = None
    raised: Array | None = None
    floors: Array | None = None
    pivots: Array | None = None


def make_plan(stance: Array, step: Array, *, loop: bool, clear: float, ramp: float) -> Plan:
    """For `stance` (bool [F - 1, feet]): a foot rises to `clear` metres in `ramp` frames."""
    before, after = (stance[-1:], stance[:1]) if loop else (stance[:1], stance[-1:])
    down = np.vstack([before, stance]) | np.vstack([stance, after])
    frames = np.arange(len(down))
    distance = np.full(down.shape, np.inf)
    for foot, column in enumerate(down.T):
        if len(planted := frames[column]):
            if loop:
                planted = np.concatenate([planted - len(stance), planted, planted + len(stance)])
            later = np.clip(np.searchsorted(planted, frames), 1, len(planted) - 1)
            distance[:, foot] = np.abs(planted[[later - 1, later]] - frames).min(axis=0)
    return Plan(down, clear * smoothstep(distance / ramp), step)


def run_stance(gait: GaitCycle, tick: float, most_drift: float) -> Array:
    """bool [N, feet]: the gait's stances, each cut until the source's foot keeps pace through it.

    Steps last `tick` seconds. Holding a foot that strays over `most_drift` metres from the ground's
    pace would wrench the leg, and a run can spare the time.
    """
    stance = np.zeros_like(gait.stance)
    shortest = _SHORTEST_RUN_STANCE * len(stance) / gait.strides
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
    """bool [N, feet]: the gait's stances, grown until long enough, with one foot always down."""
    stance = gait.stance.copy()
    # Of two steps that look equally unlike stance, the lower foot takes it.
    appeal = gait.scores - gait.heights / max(float(np.ptp(gait.heights)), 1e-9)
    for foot, column in enumerate(stance.T):
        while column.mean() < _SHORTEST_WALK_STANCE:
            edges = np.flatnonzero(~column & (np.roll(column, 1) | np.roll(column, -1)))
            column[edges[appeal[edges, foot].argmax()]] = True
    return _supported(stance, appeal, loop=True, overlap=0.015 * len(stance) / gait.strides)


def ground_stance(
    soles: Sequence[Array],
    duration: float,
    height: float,
    *,
    loop: bool,
    flight: bool,
    pace: float,
    turning: bool,
) -> Array:
    """bool [N, feet] for `soles` (each [N + 1, V, 3]) over a ground that stands still.

    A foot is down while it is low, unless it is on its way somewhere: an artist's foot that is
    dragged to a new place becomes a step. `pace` is the body's own speed in metres a second.
    Feet that glide round under a body that is `turning` take steps too.
    """
    count = len(soles[0]) - 1
    rate = count / duration
    lows = np.stack([(s[1:, :, 1] + s[:-1, :, 1]).min(axis=1) / 2 for s in soles], axis=1)
    floor = np.minimum(lows.min(axis=1, keepdims=True), 0.01 * height if flight else np.inf)
    above = lows - np.maximum(floor, -0.01 * height)
    steps = np.stack([sole_steps(sole) for sole in soles], axis=1)
    steps = gaussian_filter1d(steps, 0.015 * rate, axis=0, mode="wrap" if loop else "nearest")
    speeds = np.linalg.norm(steps, axis=-1) * rate
    moving = speeds > max((0.2 if turning else 0.08) * height, 0.4 * pace)
    stance: Array = np.ones_like(moving)
    for foot in range(len(soles)):
        # A foot that never quite reaches the ground was still meant to stand on it.
        level = above[:, foot] - np.clip(above[:, foot].min(), 0, 0.03 * height)
        for run in cyclic_runs(moving[:, foot] | (level > 0.01 * height), loop=loop):
            reach = np.linalg.norm(np.cumsum(steps[run, foot], axis=0), axis=1).max()
            stance[run, foot] = reach < 0.03 * height and level[run].max() < 0.02 * height
        for run in cyclic_runs(stance[:, foot], loop=loop):
            at_an_end = not loop and (run[0] == 0 or run[-1] == count - 1)
            stance[run, foot] = at_an_end or len(run) >= 0.06 * rate
    if flight:
        return stance
    if turning:
        stance &= ~_shuffles(stance, soles, rate, height)
    appeal = -(speeds + 10 * np.maximum(above, 0))
    if not stance.any():
        stance[:, appeal.sum(axis=0).argmax()] = True
    return _supported(stance, appeal, loop=loop, overlap=0.015 * rate)


def _shuffles(stance: Array, soles: Sequence[Array], rate: float, height: float) -> Array:
    """Return bool [N, feet]: short steps, by turns, for feet that glide all through a stance."""
    swings, half = np.zeros_like(stance), max(1, round(_SHUFFLE * rate / 2))
    for foot, sole in enumerate(soles):
        # A foot that pivots has some point that stays where it is.
        moves = np.linalg.norm(np.diff(sole[..., ::2], axis=0), axis=-1).min(axis=1)
        for run in cyclic_runs(stance[:, foot], loop=False):
            gone = np.cumsum(moves[run])
            count = min(
                round(gone[-1] / (_SHUFFLE_LENGTH * height)), len(run) // (3 * half * len(soles))
            )
            for step in range(count):
                middle = np.searchsorted(
                    gone, gone[-1] * (step + (foot + 0.5) / len(soles)) / count
                )
                swings[run[max(middle - half, 1) : min(middle + half, len(run) - 1)], foot] = True
    return swings


def stair_stance(holds: Array, speeds: Array, rate: float, *, loop: bool, flight: bool) -> Array:
    """Grow `holds` (bool [N, feet]) where `speeds` are least, until one is always down."""
    return holds if flight else _supported(holds, -speeds, loop=loop, overlap=0.015 * rate)


def _supported(stance: Array, appeal: Array, *, loop: bool, overlap: float) -> Array:
    """`stance` with each gap shared by the feet either side, where they have most `appeal`."""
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
    # Where one foot hands over to the next, both are down for a moment.
    following = np.roll(stance, -1, axis=0)
    handovers = np.flatnonzero((stance & following).sum(axis=1)[: count - (not loop)] == 0)
    reach = max(1, round(overlap))
    for step, both in zip(handovers, (stance | following)[handovers], strict=True):
        around = np.arange(step + 1 - reach, step + 1 + reach)
        stance[around % count if loop else np.clip(around, 0, count - 1)] |= both
    return stance
