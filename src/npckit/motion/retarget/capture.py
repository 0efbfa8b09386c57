"""Telling a raw capture from a clip that was made for games, and setting it on its mark."""

import numpy as np

from npckit.anatomy.classify import LONG_TAKE
from npckit.anatomy.heading import headings, looks, uprightness, wrapped
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.motion.retarget.poses import UP, BodyMotion
from npckit.motion.retarget.soles import span_of

# The cosine of the most that a head is levelled by.
_MOST_SLIP = np.cos(np.radians(30))
# A take that looks further from ahead faces another wall of its stage.
_AHEAD = np.radians(60)
# Of the legs' length: a body with no joint this near the origin is off its mark.
_ON_ITS_MARK = 0.35
# The same for a loop, which may sit or lie beside the spot where other clips stand.
_BESIDE_ITS_MARK = 1.5
# Of the legs' length: ends this close were made to meet, though perhaps one frame later.
_MADE_TO_MEET = 0.08


def end_gap(motion: BodyMotion) -> float:
    """Measure how far a bone ends from where it began, less the body's travel and turn."""
    body = motion.body
    bones = body.rig.below(body.pelvis)
    places, turns = (each[[0, -1]][:, bones] for each in (motion.places, motion.turns))
    # The last bone of a limb shows its turn only at its end.
    ends = places + quat.rotate(turns, (body.ends - body.places)[bones])
    places = np.concatenate([places, ends], axis=1)
    first, last = places - places[:, :1]
    # A serpent's pelvis may rear, and then has no heading.
    leads = body.pelvis if body.rig.legs or body.rig.head is None else body.rig.head
    turn = np.diff(headings(motion.turns[:, leads])[[0, -1]])
    return float(np.linalg.norm(last - quat.rotate(quat.from_yaw(turn), first), axis=1).max())


def is_open(motion: BodyMotion) -> bool:
    """Tell whether a take was cut off anywhere."""
    return end_gap(motion) > _MADE_TO_MEET * span_of(motion.body)


def onto_its_mark(motion: BodyMotion, duration: float) -> tuple[Array, int, float]:
    """Find the move [4, 4] that takes a raw capture to the origin, looking ahead.

    Also returns its quarter turns and its length in metres. A capture begins wherever its actor
    stood, facing any wall. A clip that was made for games begins or ends over the origin, and is
    short or ends as it began: whichever way it faces is meant, and the move is none.
    """
    source = motion.body
    bones, home = source.rig.below(source.pelvis), source.places[source.pelvis] * (1 - UP)
    away = np.linalg.norm((motion.places[[0, -1]][:, bones] - home)[..., ::2], axis=-1)
    open_ended = is_open(motion)
    mark = (_ON_ITS_MARK if open_ended else _BESIDE_ITS_MARK) * span_of(source)
    off_mark = away[0].min() > mark and away[1, 0] > mark / 4
    hips = motion.turns[:, source.pelvis]
    head = hips if source.rig.head is None else motion.turns[:, source.rig.head]
    first, last = wrapped(looks(hips, head)[[0, -1]])
    stands = uprightness(hips[0]) > 0.5
    unedited = duration > LONG_TAKE and open_ended and abs(last) > _AHEAD / 2
    turned = abs(first) > _AHEAD and (off_mark or (stands and unedited))
    quarters = round(first / (np.pi / 2)) if turned else 0
    move = affine.compose(rotation=quat.from_yaw(-quarters * np.pi / 2))
    if off_mark:
        move[:3, 3] = home - affine.points(move, motion.places[0, source.pelvis]) * (1 - UP)
    return move, quarters, float(np.linalg.norm(move[:3, 3]))


def level_head(motion: BodyMotion) -> float:
    """Level a captured head that leans back or aside all through a walk: its zero pose is off.

    Returns the angle that it was turned by, in radians.
    """
    source, head = motion.body, motion.body.rig.head
    stroll = np.ptp(motion.places[:, source.pelvis, ::2], axis=0).max()
    if head is None or len(source.rig.legs) != 2 or stroll < 2 * span_of(source):
        return 0.0
    up = unit(quat.rotate(quat.inverse(motion.turns[:, head]), UP).mean(axis=0))
    # Walkers do look down, so a lean forwards is kept.
    up[2] = max(up[2], 0)
    turn = quat.between(UP, up)
    if up[1] <= _MOST_SLIP or quat.angle(turn) < np.radians(2):
        return 0.0
    motion.turns[:, head] = quat.multiply(motion.turns[:, head], turn)
    return float(quat.angle(turn))
