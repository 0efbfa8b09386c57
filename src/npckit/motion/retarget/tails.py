"""Keeping a tail out of the ground."""

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.motion.retarget.poses import AHEAD, UP, BodyMotion, aimed, radius_of


def lifted_tail(motion: BodyMotion, ground: float) -> dict[int, Array]:
    """Bend the tail in `motion` up where it meets the `ground`. Returns turns [F, 4] by joint."""
    body, tail, turns = motion.body, motion.body.rig.tail, {}
    place = motion.places[:, tail[0] if tail else 0]
    for joint in tail:
        start, end = body.places[joint], body.ends[joint]
        # One that was modelled lying on the ground may stay as low.
        level = ground + min(radius_of(body, [joint], start, end), max(end[1] - body.floor, 0))
        way, length = quat.rotate(motion.turns[:, joint], end - start), np.linalg.norm(end - start)
        rise = np.clip(level - place[:, 1], way[:, 1], length)[:, None]
        # A bone that points straight down goes backwards, as if dragged.
        back = quat.rotate(motion.turns[:, body.pelvis], -AHEAD) * (rise - way[:, 1:2])
        way = (
            unit((way + back) * (1 - UP)) * np.sqrt(np.maximum(length**2 - rise**2, 0)) + UP * rise
        )
        turns[joint], place = aimed(motion.turns[:, joint], end - start, way), place + way
    return turns
