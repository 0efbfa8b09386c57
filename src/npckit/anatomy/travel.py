"""Root motion: how far a clip carries the whole body, along the ground and up or down."""

from dataclasses import dataclass

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.footholds import find_footholds
from npckit.anatomy.heading import headings, uprightness, wrapped
from npckit.anatomy.scales import LIKE_POSE, MOST_FRAMES, STEP
from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.clip import Clip

# A smaller turn, like a gap of under a step, is a fault of the seam and not travel.
_LEAST_TURN = np.radians(10)
# Hips swing by this much in a stride, so a take that is cut off anywhere may end so turned.
_LEAST_TURN_OF_HIPS = np.radians(30)


@dataclass(frozen=True, eq=False)
class Travel:
    """The rigid move that takes a clip's first frame to its last.

    `offset` [3] is how far `joint` goes, with y = 0 unless the whole body climbs or descends;
    `turn` is the change of heading in radians; `matrix` [4, 4] is both together, in model space.
    """

    joint: int
    offset: Array
    turn: float
    matrix: Array


def find_travel(body: Body, clip: Clip) -> Travel | None:
    """Find the clip's root motion, or None if it plays in place."""
    if not len(body.surface.skeleton):
        return None
    times = np.linspace(0, clip.duration, min(len(clip.even_times()), MOST_FRAMES))
    joints, step = body.trunk, STEP * body.height
    places, turns = body.track(clip, times, joints)
    moves = np.linalg.norm(places[-1] - places[0], axis=1).max() > step
    if not moves and quat.distance(turns[0], turns[-1]).max() <= _LEAST_TURN:
        return None
    offsets = places[-1] - places[0]
    # A root may go one way while the hips take the body back.
    lengths = np.linalg.norm(offsets[:, ::2], axis=1)
    goes = offsets[:, ::2] @ offsets[-1, ::2] > 0.5 * lengths**2
    goes &= lengths > step
    rises = (np.abs(offsets[:, 1]) > step) & (offsets[:, 1] * offsets[-1, 1] > 0)
    fleshed = np.isin(joints, body.surface.owners) | (np.array(joints) == body.pelvis)
    steered = [
        0.0 if fleshed[row] else _steering(headings(turns[:, row])) for row in range(len(joints))
    ]
    # Some rigs carry travel on the root, and leave the turn or the climb to the hips.
    turn = next(filter(None, steered), 0.0) or _body_turn(body, clip, times)
    carriers = np.flatnonzero(goes | (np.array(steered) != 0) | (rises & ~fleshed))
    if len(carriers):
        row = int(carriers[0])
    else:
        row = joints.index(body.pelvis) if body.pelvis in joints else len(joints) - 1
    offset = offsets[row] * [1, 0, 1] if goes[row] or turn else np.zeros(3)
    if rises[row] and not fleshed[row]:
        offset[1] = offsets[row, 1]
    elif rises[-1] and _climbs(body, clip, times, turn):
        offset[1] = offsets[-1, 1]
    if not (turn or offset.any()):
        return None
    rotation, start = quat.from_yaw(turn), places[0, row]
    shift = start + offset - quat.rotate(rotation, start)
    return Travel(joints[row], offset, turn, affine.compose(shift, rotation))


def _steering(heading: Array) -> float:
    """Return the turn of a root with `heading` [F]. A last key that is off is no steering."""
    turn, nearly = heading[[-1, -len(heading) // 10]] - heading[0]
    return float(turn) if abs(wrapped(turn)) > _LEAST_TURN and nearly / turn > 0.5 else 0.0


def _body_turn(body: Body, clip: Clip, times: Array) -> float:
    """Return the turn of the hips, if the feet come round too: a twist at the waist is none."""
    feet = [foot.joint for foot in body.supports] if body.has_legs else []
    _, turns = body.track(clip, times, [body.pelvis, *feet])
    hips, *others = (float(np.diff(headings(each)[[0, -1]])[0]) for each in turns.swapaxes(0, 1))
    upright = uprightness(turns[[0, -1], 0])
    # A body that ends lying down has fallen, however it twisted on the way.
    if abs(wrapped(hips)) < _LEAST_TURN or abs(upright[0] - upright[1]) > 0.5:
        return 0.0
    if abs(wrapped(hips)) < _LEAST_TURN_OF_HIPS:
        return hips if _mismatch(body, clip, hips) < _mismatch(body, clip, 0) / 4 else 0.0
    behind = np.abs(wrapped(np.array(others) - hips))
    return hips if np.all(behind < np.maximum(abs(wrapped(hips)), np.pi / 3) / 2) else 0.0


def _mismatch(body: Body, clip: Clip, turn: float) -> float:
    """Return the RMS distance of the last pose from the first, so turned and moved onto it."""
    first, last = body.surface.sparse.vertices(clip, [0, clip.duration]).astype(np.float64)
    moves = last - quat.rotate(quat.from_yaw(turn), first)
    return float(np.sqrt(moves.var(axis=0).sum())) if len(moves) else 0.0


def _climbs(body: Body, clip: Clip, times: Array, turn: float) -> bool:
    """Tell whether the whole body changes level, rather than sitting, falling or taking off."""
    if _mismatch(body, clip, turn) < LIKE_POSE * body.height:
        return True
    if not body.has_legs:
        return False
    soles, step = [sole.vertices(clip, times) for sole in body.soles], STEP * body.height
    holds = find_footholds(soles, clip.duration, body.height)
    lows = np.min([sole[[0, -1], :, 1].min(axis=1) for sole in soles], axis=0)
    first, last = body.surface.sparse.vertices(clip, times[[0, -1]])
    heights = np.ptp(first[:, 1]), np.ptp(last[:, 1])
    # A jump onto a ledge stands before and after. A fall from the sky or to the floor does not.
    stands = holds.stance[[0, -1]].any(axis=1).all() and min(heights) > 0.75 * max(heights)
    goes = np.linalg.norm((last - first).mean(axis=0)[::2]) > step
    return bool(abs(lows[1] - lows[0]) > step and (holds.climbs or (stands and goes)))
