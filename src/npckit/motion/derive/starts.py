"""Starts and stops: the gait's own strides, which grow out of the first pose of Idle or die away.

A start ends in the gait's first pose and a stop begins there, both at the gait's speed. A stop is
planned as a start, with time running backwards.
"""

import numpy as np

from npckit.anatomy.gait import cyclic_runs
from npckit.anatomy.scales import STEP
from npckit.core import affine, quat
from npckit.core.arrays import Array, smoothstep, unit
from npckit.core.clip import Kind
from npckit.motion.derive.draft import Draft, Effort, even_phases
from npckit.motion.derive.frames import Frames, layered
from npckit.motion.derive.gait import Gait
from npckit.motion.derive.legs import HELD
from npckit.motion.derive.steps import PLANTED, scaled_lows
from npckit.motion.derive.walker import Footwork, Y

# Strides: how long all feet stay down at the standing end, and how long the first takes to rise.
_WAIT, _RISE = 0.08, 0.16
# Strides: a foot with less of its swing left stays down until its next.
_SHORTEST_SWING = 0.14
# Of the gait's: the height of the first step.
_FIRST_LIFT = 0.55
# A clip that goes less than this many `STEP`s would not be read as travelling.
_LEAST_TRAVEL, _MOST_STRIDES = 4, 4


def start_or_stop(gait: Gait, effort: Effort, *, stops: bool) -> Draft:
    """Draft a start, or a stop."""
    walker, band = gait.walker, gait.walker.body.band
    kind: Kind = "run" if gait.clip.kind == "run" else "walk"
    amounts, way = walker.amounts(f"{kind}_{'stop' if stops else 'start'}"), -1 if stops else 1
    needed = _LEAST_TRAVEL * STEP * walker.body.height / np.linalg.norm(gait.velocity * gait.period)
    more = min(max(needed - amounts["strides"][0], 0), _MOST_STRIDES) + (1 - effort.size)
    strides, ease = _length(gait, way, np.array(amounts["strides"]) + more), amounts["ease"]
    length = strides + ease / 2
    share = even_phases(length * gait.period, length, kind, effort)
    clock = share * length
    # The strides set off from rest, and reach their own cadence after `ease`.
    gone = np.where(clock < ease, clock**2 / (2 * ease), clock - ease / 2)
    weights = 1 - (1 - smoothstep(share)) ** 1.5
    phases = way * (gone - strides)
    poses = gait.poses(phases)
    source = walker.footwork(Frames(walker.body, poses))
    lows = scaled_lows(source.lows, _FIRST_LIFT + (1 - _FIRST_LIFT) * weights, band)
    lows = np.array(
        [_from_standing(*each, clock, gone, band) for each in zip(lows, walker.lows, strict=True)]
    )
    if kind == "walk":
        lows -= (
            (lows == lows.min(axis=0)) * np.maximum(lows - band * (1 - PLANTED), 0) * (share < 1)
        )
    ankles = walker.ankles[:, None] + (source.ankles - walker.ankles[:, None]) * weights[:, None]
    ankles[..., 1] += lows - (walker.lows[:, None] * (1 - weights) + source.lows * weights)
    turns = quat.slerp(quat.IDENTITY, source.turns, weights)
    distance = way * np.cumsum(np.diff(gone, prepend=0) * (weights + np.roll(weights, 1)) / 2)

    order = slice(None, None, way)
    blended = layered(walker.standing, walker.standing, poses, weights[:, None])
    frames, push = Frames(walker.body, blended[order]), (np.sin(np.pi * share**0.8) ** 2)[order]
    _lean(gait, frames, np.radians(amounts["lean"]) * effort.size * push)
    dip = amounts["crouch"] * effort.size * walker.length * push
    frames.move(walker.carriers, affine.compose(np.outer(-dip, Y)))
    distance = distance[order] - distance[order][0]
    path = affine.compose(np.outer(distance * gait.period, gait.velocity))
    feet = Footwork(ankles[:, order], turns[:, order], lows[:, order])
    return Draft(
        frames, feet, path, length * gait.period, kind, False, phases[order], weights[order]
    )


def _length(gait: Gait, way: int, bounds: Array) -> float:
    """Choose the strides, within `bounds`, from where the feet are most nearly as they stand."""
    cycle, walker = gait.cycle, gait.walker
    count = cycle.lows.shape[1]
    steps = np.arange(*np.round(bounds * count / gait.strides).astype(int))
    apart = (cycle.ankles - walker.ankles[:, None]) @ unit(gait.velocity)
    # It sets off from a foot that is down, and not in mid flight.
    costs = np.sqrt(np.mean(apart**2, axis=0)) + 4 * cycle.lows.min(axis=0)
    # Each foot must take most of a step, besides any that it is just finishing as it sets off.
    aloft = (cycle.lows > HELD * walker.body.band)[:, -way * np.arange(steps.max() + 1) % count]
    swung = np.cumsum(aloft, axis=1)[:, steps - round(_SHORTEST_SWING * count / gait.strides)]
    idle = np.any(swung < aloft[:, :count].sum(axis=1, keepdims=True) / gait.strides / 2, axis=0)
    best = np.argmin(costs[-way * steps % count] + idle * walker.length)
    return float(steps[best] * gait.strides / count)


def _from_standing(lows: Array, standing: float, clock: Array, gone: Array, band: float) -> Array:
    """Make a sole's heights `lows` [F] begin at `standing`. `clock` and `gone` are in strides."""
    lows, swings = lows.copy(), cyclic_runs(lows > HELD * band, loop=False)
    for run in swings[:-1]:
        if gone[run[-1]] < _SHORTEST_SWING:
            lows[: run[-1] + 1] = np.minimum(lows[: run[-1] + 1], PLANTED * band)
    return np.asarray(standing + (lows - standing) * smoothstep((clock - _WAIT) / _RISE))


def _lean(gait: Gait, frames: Frames, angles: Array) -> None:
    """Tip the trunk along the travel by `angles` [F] in radians, under a head that stays level."""
    rig, tilt = gait.walker.body.rig, np.outer(angles, np.cross(Y, unit(gait.velocity)))
    if rig.spine and angles.any():
        frames.bend(rig.spine, tilt)
        frames.bend(rig.neck, -tilt / 2)
