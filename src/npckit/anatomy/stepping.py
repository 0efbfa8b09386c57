"""Weighing the evidence that a clip's feet take turns to carry the body, as in a walk or a run."""

from typing import Literal

import numpy as np

from npckit.anatomy.gait import GaitCycle, cyclic_runs
from npckit.anatomy.movement import Movement
from npckit.anatomy.scales import (
    FLIGHT,
    FROZEN,
    MOST_OFFSET,
    MOST_SLIP,
    NEAR,
    SHUFFLE,
    STEP,
    STRIDE,
)
from npckit.core.arrays import Array

# `possible` is enough only for a clip whose name says so too.
GaitEvidence = Literal["plain", "possible"]

# Hips swing no further about the line of a gait.
_MOST_SWING = np.radians(90)
# Of the height: the least stroke of feet that match in pace; how far the hips may be from over
# the feet; and how far the top of the body rises and falls, short of a leap.
_SHORT_STROKE, _MOST_LEAN, _MOST_BOUNCE = 0.08, 0.2, 0.35
# Feet are alike if the least has this fraction of the greatest pace or stroke; front and hind
# feet, half of that. A foot keeps its pace within the second fraction, and rests below the third.
_ALIKE, _AT_PACE, _RESTING = 0.6, 0.2, 0.25
# Feet that take turns: the most `wander`, the least duty factor, and their greatest correlation.
_MOST_WANDER, _LEAST_DUTY, _OPPOSED = 0.45, 0.1, -0.4
# Fractions of a gait in which all feet rest, and in which any one does.
_MOST_RESTING, _MOST_WAITING = 0.27, 0.43
# Seconds at each end of a clip that show whether it is moving there.
_BRIEF = 0.15


def gait_evidence(movement: Movement, *, named: bool) -> GaitEvidence | None:
    """Weigh whether `movement` is a walk or a run, given whether it is `named` as one."""
    if movement.is_held or not movement.body.has_legs or movement.stays_put:
        return None
    # Most clips stop here, before the strokes are read: two feet at least must go somewhere.
    ranges = sorted(np.ptp(sole[:, 0, ::2], axis=0).max() for sole in movement.soles)
    if not named and ranges[-2] < _SHORT_STROKE / 2 * movement.body.height:
        return None
    if (
        not (movement.upright.all() and movement.off_balance < _MOST_LEAN)
        or len(movement.contact.feet) < 2
    ):
        return None
    if movement.contact.travel and not movement.cruises:
        return _on_its_way(movement)
    evidence = None if np.ptp(movement.heading) > _MOST_SWING else _at_one_velocity(movement)
    if evidence != "plain" and movement.contact.travel and _on_its_way(movement) == "plain":
        return "plain"
    return evidence


def _at_one_velocity(movement: Movement) -> GaitEvidence | None:
    """Weigh the strokes of the feet over a ground that goes one way."""
    contact, height = movement.contact, movement.body.height
    gait, travel, tick = contact.gait, contact.travel, contact.times[1]
    places = np.cumsum(gait.speeds, axis=0).T * tick / height
    closes = movement.closes or np.abs(places[:, -1]).max() < MOST_OFFSET
    repeats = closes or gait.strides > 1
    speeds, brief = _less_padding(np.abs(gait.speeds)), max(1, round(_BRIEF / tick))
    at_rest = min(speeds[:brief].max(), speeds[-brief:].max()) < 0.5 * speeds.mean()
    if at_rest and not (travel or closes):
        return None  # a start or a stop in place, under which nothing tells the ground's speed
    resting = np.mean(speeds.max(axis=1) < _RESTING * speeds.mean())
    waiting = np.mean(speeds < _RESTING * speeds.mean(axis=0), axis=0).max()
    strokes, down = np.ptp(places, axis=1), gait.scores > 0
    paces = np.sum(gait.speeds * down, axis=0) / np.maximum(down.sum(axis=0), 1)
    in_turn = paces.min() > 0 and _alternate(gait, places)
    # A fighter shuffles too, but by little and at no common pace; a kick is one foot's stroke.
    alike = paces.min() > _ALIKE * paces.max() and strokes.min() > 0.5 * strokes.max()
    # Front and hind feet may differ in their stroke, but a left and a right do not.
    least = _ALIKE * strokes.max() / (2 if len(strokes) > 2 else 1)
    long = strokes.min() >= max(least, _SHORT_STROKE if alike and repeats else STRIDE)
    busy = resting <= _MOST_RESTING
    steady = busy and waiting <= _MOST_WAITING and not _leaps(movement)
    # Four legs jump as they gallop, but from standing and back to it.
    steady &= not (movement.lift > FLIGHT and _stands_at_its_ends(movement))
    # Feet that rise further than they go are climbing, and legs off the ground may be swimming.
    lifts = np.ptp(gait.heights, axis=0) / height
    treads = lifts.mean() < strokes.mean() and (abs(movement.offset) < NEAR or _loops_round(gait))
    if in_turn and long and steady and treads and (repeats or travel):
        return "plain"
    if in_turn and alike and (repeats or long) and resting <= _MOST_WAITING:
        return "possible"
    # A limp or a hop has no such pattern, but what is down still goes one way.
    at_pace = np.mean(down & (np.abs(gait.speeds - paces) < _AT_PACE * paces), axis=0)
    one_strides = np.any((at_pace > 1 / 3) & (strokes > STRIDE))
    gets_along = travel or one_strides or movement.slip.net > MOST_SLIP
    return "possible" if repeats and busy and gets_along else None


def _loops_round(gait: GaitCycle) -> bool:
    """Tell whether feet come forwards higher than they go back, which a pendulum's do not."""
    return bool(np.corrcoef(gait.speeds.ravel(), gait.heights.ravel())[0, 1] < -0.25)


def _stands_at_its_ends(movement: Movement) -> bool:
    """Tell whether every foot is down in the first frame and in the last."""
    lows = np.array([sole[[0, -1], :, 1].min(axis=1) for sole in movement.soles])
    return bool(lows.max() / movement.body.height - movement.offset < FLIGHT / 2)


def _less_padding(speeds: Array) -> Array:
    """Drop the steps of `speeds` [N, feet] before any foot moves, and after the last does."""
    active = np.flatnonzero(speeds.max(axis=1) >= FROZEN * speeds.max())
    return speeds[active[0] : active[-1] + 1]


def _alternate(gait: GaitCycle, places: Array) -> bool:
    """Tell whether feet at `places` [feet, N] on one line each come down, and take turns."""
    return bool(
        np.ptp(places, axis=1).min() >= SHUFFLE
        and gait.wander < _MOST_WANDER
        and np.corrcoef(places).min() <= _OPPOSED
        and (gait.scores > 0).mean(axis=0).min() >= _LEAST_DUTY
    )


def _leaps(movement: Movement) -> bool:
    """Tell a stride that rises and falls like a leap. A long take may stoop as far on its way."""
    contact = movement.contact
    if contact.travel and contact.gait.strides >= 3:
        return False
    climb = np.linspace(0, contact.travel.offset[1] if contact.travel else 0, len(contact.times))
    return bool(np.ptp(contact.scan.high[:, 1] - climb) > _MOST_BOUNCE * movement.body.height)


def _on_its_way(movement: Movement) -> GaitEvidence | None:
    """Weigh the steps of a start, a stop or a turn, whose ground has no one velocity."""
    height = movement.body.height
    course = np.diff(movement.path[:, ::2], axis=0)
    if np.linalg.norm(course, axis=1).sum() < 0.5 * height:
        return None
    if movement.lift > STRIDE and not movement.climbs:
        return None
    steps = np.diff([sole[..., ::2].mean(axis=1) for sole in movement.soles], axis=1)
    # Each foot overtakes the body in its turn, and not all at once.
    ahead = np.sum(steps * course, axis=-1) > np.sum(course**2, axis=-1)
    gone = np.linalg.norm(steps, axis=-1) * ahead
    swings = min(
        sum(own[run].sum() > 2 * STEP * height for run in cyclic_runs(overtakes, loop=False))
        for own, overtakes in zip(gone, ahead, strict=True)
    )
    if not swings or gone[:, ahead.all(axis=0)].sum() > 0.4 * gone.sum():
        return None
    # One step with each foot, from standing to standing, is as likely a lunge.
    return "possible" if swings == 1 and movement.pacing == "starts and stops" else "plain"
