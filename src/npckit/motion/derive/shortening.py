"""Stride warping: a gait in shorter steps, whose feet land and lift at the same moments."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.core import affine, quat
from npckit.core.character import Character
from npckit.core.clip import Clip, Kind
from npckit.motion.derive.draft import Draft, Effort, baked, even_phases
from npckit.motion.derive.frames import Frames, layered
from npckit.motion.derive.gait import Gait
from npckit.motion.derive.legs import solve_legs
from npckit.motion.derive.steps import scaled_lows
from npckit.motion.derive.walker import Footwork, Walker, Y

# Of the gait's: the height of a step on the spot, and the swing of the body over it.
_LEAST_LIFT, _LEAST_SWING = 0.45, 0.15


class Shortener:
    """Remakes the gaits of `body`, which stands as in `idle`."""

    def __init__(self, body: Body, idle: Clip) -> None:
        self._body, self._idle = body, idle
        self._gaits: dict[Clip, Gait] = {}

    @cached_property
    def _walker(self) -> Walker | None:
        return Walker(self._body, self._idle) if landmarks.standing_feet(self._body) else None

    def shortened(self, clip: Clip, scale: float) -> Clip | None:
        """Remake `clip`, a looping gait in place that states its velocity, if it has legs for that.

        `scale` is the share of its stride, from 0, which steps on the spot, to below 1. The result
        has the duration, events and morphs of `clip`.
        """
        if self._walker is None:
            return None
        if clip not in self._gaits:
            self._gaits[clip] = Gait(self._walker, clip)
        return _made(self._gaits[clip], scale)


def _made(gait: Gait, scale: float) -> Clip:
    walker, clip = gait.walker, gait.clip
    kind: Kind = "run" if clip.kind == "run" else "walk"
    phases = even_phases(clip.duration, gait.strides, kind, Effort()) * gait.strides
    poses = gait.poses(phases)
    source, homes = walker.footwork(Frames(walker.body, poses)), walker.ankles[:, None]
    swing = _LEAST_SWING + (1 - _LEAST_SWING) * scale
    lows = scaled_lows(source.lows, _LEAST_LIFT + (1 - _LEAST_LIFT) * scale, walker.body.band)
    ankles = homes + (source.ankles - homes) * np.array([scale, swing, scale])
    ankles[..., 1] += lows - (walker.lows[:, None] * (1 - swing) + source.lows * swing)
    feet = Footwork(ankles, quat.slerp(quat.IDENTITY, source.turns, swing), lows)
    frames = Frames(walker.body, layered(walker.standing, walker.standing, poses, swing))
    path = affine.compose(np.outer(phases * gait.period * scale, gait.velocity * (1 - Y)))
    draft = Draft(frames, feet, path, clip.duration, kind, True, phases, np.ones(len(phases)))
    solve_legs(walker, draft)
    made = baked(Character(clip.name), gait, draft, clip.name, "derived in shorter steps")
    morphs = (channel for channel in clip.channels if channel.path == "weights")
    return replace(made, channels=(*made.channels, *morphs), events=clip.events)
