"""Steps that are planned anew under a gait's upper body: the strafes, and a trot backwards."""

import numpy as np
from scipy.constants import g

from npckit.core import affine, quat
from npckit.core.arrays import Array, smoothstep, unit
from npckit.core.clip import Kind
from npckit.motion.derive.draft import Draft, Effort, even_phases
from npckit.motion.derive.frames import Frames, about, closed
from npckit.motion.derive.gait import Gait
from npckit.motion.derive.legs import HELD
from npckit.motion.derive.walker import Footwork, Walker, X, Y
from npckit.motion.leg_ik import shortfall
from npckit.storage.tables import Table

# Of the ground's band: the height of a planted sole, and the least of a step.
PLANTED, _LEAST_LIFT = 0.25, 5.0
# Of a swing: how long a foot rises before it sets off, and how long before that its heel does.
_LIFT_OFF, _HEEL_OFF = 0.06, 0.4
# Of a leg: what stays free between two that pass or close.
_CLEARANCE = 0.05
# Of how far out a foot can be: how far it is put.
_SLACK = 0.98
# Fractions of the stated stride to try, until the legs reach.
_STRIDES = np.linspace(1, 0.2, 17)
# Of the hips' turn: that of the foot that leads, and of the other.
_LEADING_FOOT, _TRAILING_FOOT = 1.1, 0.8
# Of the angle by which Idle turns a foot out: what a step takes back.
_STRAIGHTENED = 0.6
# Of the hips' turn: what the spine takes back. The neck takes the rest, so the eyes stay ahead.
_SPINE = 0.7


def strafe(gait: Gait, effort: Effort, *, side: int, runs: bool) -> Draft:
    """Draft a strafe to the left (`side` 1) or right (-1)."""
    amounts = gait.walker.amounts("side_run" if runs else "side_step")
    return stepping(gait, amounts, side * X, effort, "run" if runs else "walk")


def stepping(gait: Gait, amounts: Table, direction: Array, effort: Effort, kind: Kind) -> Draft:
    """Draft one stride along the unit `direction` [3], with the body still facing ahead."""
    walker, side = gait.walker, round(direction[0])
    seconds, duty = gait.period_for(amounts), amounts["duty"]
    share = even_phases(seconds, 1, kind, effort)
    lifts = step_order(walker, side or 1, amounts["lag"], amounts["ripple"])
    # The seam goes half way through the longest time in which no foot lifts or lands.
    changes = np.sort(np.concatenate([lifts, lifts + 1 - duty]) % 1)
    calms = np.diff(changes, append=changes[0] + 1)
    lifts -= (changes + calms / 2)[calms.round(6).argmax()]
    since = (share - lifts[:, None]) % 1
    # Each foot's way through its swing: from 0 to 1, and negative as its heel rises before that.
    swings = np.where(since > 1 - _HEEL_OFF * (1 - duty), since - 1, since) / (1 - duty)
    strokes = np.where(since < 1 - duty, progress(swings), 1) - since
    strokes -= (strokes.max(axis=1, keepdims=True) + strokes.min(axis=1, keepdims=True)) / 2

    phases = share - lifts[0] - (1 - duty) / 2 + gait.mid_swing
    poses = gait.restyled(phases, amounts["posture"], amounts["swing"] * effort.size)
    lows = step_heights(walker, swings, amounts["lift"] * np.sqrt(effort.size))
    frames = Frames(walker.body, gait.stepping(closed(poses), lows - lows.min()))
    opening = np.radians(amounts["open"]) * side * effort.size
    _carry(walker, frames, direction, opening, np.radians(amounts["lean"]) * effort.size)
    rise = amounts["bounce"] * effort.size * _bounce(since, duty, seconds)
    rise += gait.rise * (len(walker.legs) > 2)
    _level(walker, frames, rise - amounts["crouch"] * effort.size * walker.length)

    homes, headings = _homes(walker)
    signs = np.array([leg.sign for leg in walker.legs])
    headings += opening * np.where(signs == side, _LEADING_FOOT, _TRAILING_FOOT)
    hips = np.array([frames.place(leg.hip) for leg in walker.legs])
    homes[:, 2] += hips[..., 2].mean(axis=1) - _paired(walker, hips[..., 2].mean(axis=1))
    fastest = amounts["fastest"] * float(np.linalg.norm(gait.velocity))
    for stride in (
        min(amounts["stride"] * walker.length, fastest * seconds) * effort.size * _STRIDES
    ):
        ankles = homes[:, None] + strokes[..., None] * stride * direction + lows[..., None] * Y
        ankles[..., 0] += (signs * _widening(walker, ankles, headings))[:, None]
        surge = np.outer(amounts["surge"] * stride * strokes.mean(axis=0), direction)
        # A leg that sprawls gains no reach from a stoop, so its steps are drawn in.
        beyond = np.linalg.norm((ankles - hips - surge)[..., ::2], axis=-1).max(axis=1)
        beyond = np.maximum(beyond - _SLACK * walker.radii, 0)
        ankles -= (unit((homes - walker.hips) * (1 - Y)) * beyond[:, None])[:, None]
        stoop = shortfall(ankles - hips - surge, walker.spans[:, None]).max()
        if max(stoop, beyond.max()) <= amounts["stoop"] * effort.size * walker.length:
            break
    frames.move(walker.carriers, affine.compose(surge))
    turns = rolled(walker, frames, swings, headings[:, None], amounts["pitch"] * effort.size**2)
    path = affine.compose(np.outer(share * stride, direction))
    feet = Footwork(ankles, turns, lows)
    return Draft(frames, feet, path, seconds, kind, True, phases, 1 + 0 * share)


def step_order(walker: Walker, side: int, lag: float, ripple: float) -> Array:
    """Find the phase [L] at which each foot lifts. The front one on that `side` leads.

    Diagonal feet go together, as in a trot or an insect's tripods, but for the `ripple`.
    """
    orders = np.array([leg.order for leg in walker.legs])
    follows = (orders + [leg.sign != side for leg in walker.legs]) % 2
    return np.asarray(follows * (1 - lag) + ripple * orders / max(orders.max(), 1))


def progress(swings: Array) -> Array:
    """Find how much of its step a foot has made, so far through its swing."""
    return smoothstep((swings - _LIFT_OFF) / (1 - 2 * _LIFT_OFF))


def step_heights(walker: Walker, swings: Array, lift: float) -> Array:
    """Find the heights of soles so far through their `swings`, in steps of `lift` legs."""
    band, through = walker.body.band, np.clip(swings, 0, 1)
    # A foot is picked up more briskly than it is put down.
    arc = np.sin(np.pi * through**0.85)
    return np.asarray(PLANTED * band + max(lift * walker.length, _LEAST_LIFT * band) * arc)


def scaled_lows(lows: Array, factor: Array | float, band: float) -> Array:
    """Scale the heights `lows` of soles by `factor`, but not so that a swinging foot drags."""
    low = np.minimum(lows, 2 * HELD * band)
    return np.asarray(low + (lows - low) * factor)


def rolled(walker: Walker, frames: Frames, swings: Array, headings: Array, pitch: float) -> Array:
    """Turn the feet [L, F, 4] to `headings` [L, F], with the heels rising by `pitch` degrees.

    The toes in `frames` are bent to stay flat until their foot is up.
    """
    through = np.clip((swings + _HEEL_OFF) / (1 + _HEEL_OFF), 0, 1)
    angles = np.radians(pitch) * np.sin(np.pi * through) ** 2
    turns = []
    for index, (leg, across) in enumerate(zip(walker.legs, walker.acrosses, strict=True)):
        angle = angles[index] * (leg.has_ankle and not walker.sprawls[index])
        if leg.has_ankle and leg.toes:
            flat = -angle * (1 - smoothstep(2 * swings[index]))
            frames.bend(leg.toes[:1], quat.rotate(frames.turn(leg.foot), across) * flat[:, None])
        turns.append(quat.from_rotvec(np.outer(angle, across)))
    return quat.multiply(quat.from_yaw(headings), np.array(turns))


def _homes(walker: Walker) -> tuple[Array, Array]:
    """Square the stance of Idle: each ankle's place [L, 3], and its foot's turn [L] to there."""
    square, pairs = walker.square, zip(walker.legs, walker.ankles, strict=True)
    homes = np.array([square.carried(leg.foot, ankle)[0] for leg, ankle in pairs])
    homes[:, 1] = walker.ankles[:, 1] - walker.lows
    headings = np.array([quat.yaw(square.turn(leg.foot))[0] for leg in walker.legs])
    # Knees that a fighter's stance turns out would bow as they bend.
    toe_out = headings + np.arctan2(-walker.acrosses[:, 2], walker.acrosses[:, 0])
    return homes, headings - _STRAIGHTENED * toe_out * ~walker.sprawls


def _paired(walker: Walker, values: Array) -> Array:
    """Average `values` [L] over each pair of legs."""
    orders = np.array([leg.order for leg in walker.legs])
    same = orders[:, None] == orders
    return np.asarray(same @ values / same.sum(axis=1))


def _widening(walker: Walker, ankles: Array, headings: Array) -> Array:
    """Measure how far out [L] each foot must go from its `ankles` [L, F, 3] to clear its twin."""
    body, lows, wider = walker.body, walker.lower_legs, np.zeros(len(walker.legs))
    for left, leg in enumerate(walker.legs):
        twin = body.rig.twin_of(leg)
        if leg.sign > 0 and twin in walker.legs:
            pair = [left, walker.legs.index(twin)]
            ends = [
                quat.rotate(quat.from_yaw(headings[i]), body.vertices[lows[i]] - walker.ankles[i])
                for i in pair
            ]
            least = ends[1][:, 0].max() - ends[0][:, 0].min() + _CLEARANCE * walker.length
            wider[pair] = max(0, least - np.subtract(*ankles[pair, :, 0]).min()) / 2
    return wider


def _carry(walker: Walker, frames: Frames, direction: Array, opening: float, lean: float) -> None:
    """Turn the hips by `opening` radians under a chest that stays, and `lean` along `direction`."""
    rig, every = walker.body.rig, np.ones((len(frames.matrices), 1))
    head = walker.head
    spine = [j for j in rig.spine if all(j not in rig.lineage(leg.hip) for leg in walker.legs)]
    opening *= bool(spine or head)
    tilt = np.cross(Y, direction) * lean
    centre = np.mean([frames.place(leg.hip) for leg in walker.legs], axis=0)
    turn = quat.multiply(quat.from_rotvec(tilt), quat.from_yaw(opening))
    frames.move(walker.carriers, about(centre, turn * every))
    back = _SPINE if spine and head else float(bool(spine))
    frames.bend(spine, -opening * back * Y * every)
    frames.bend(head, (-opening * (1 - back) * Y - tilt) * every)


def _level(walker: Walker, frames: Frames, rise: Array) -> None:
    """Put the hips over the middle of the stance, and `rise` [F] above their standing height."""
    hips = np.mean([frames.place(leg.hip) for leg in walker.legs], axis=0)
    standing = np.mean([walker.square.place(leg.hip)[0] for leg in walker.legs], axis=0)
    standing[1] = walker.hips[:, 1].mean()
    frames.move(walker.carriers, affine.compose(standing + np.outer(rise, Y) - hips))


def _bounce(since: Array, duty: float, seconds: float) -> Array:
    """Integrate the rise [F] of a body that each foot pushes on while it is down.

    `since` [L, F] is the phase since each lifted. The highest that it is on its feet is 0.
    """
    pushes = np.sin(np.pi * np.clip((since[:, :-1] - 1 + duty) / duty, 0, 1)).sum(axis=0)
    spectrum = np.fft.rfft(g * (pushes / pushes.mean() - 1))
    rates = 2 * np.pi * np.maximum(np.arange(len(spectrum)), 1) / seconds
    rise = np.fft.irfft(-spectrum / rates**2, len(pushes))
    return np.asarray(np.append(rise, rise[0]) - rise[pushes > 1e-6].max())
