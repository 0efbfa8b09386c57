"""Stride warping: a gait in shorter steps, whose feet land and lift at the same moments."""

from collections.abc import Iterable
from dataclasses import replace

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


def shortened(body: Body, idle: Clip, clip: Clip, scales: Iterable[float]) -> dict[float, Clip]:
    """Remake `clip`, a looping gait in place that states its velocity, at each of `scales`.

    A scale is the share of its stride, from 0, which steps on the spot, to below 1. Each result
    has the duration, events and morphs of `clip`. A scale whose feet would slide is left out.
    """
    if not landmarks.standing_feet(body):
        return {}
    gait = Gait(Walker(body, idle), clip)
    return {scale: _made(gait, scale) for scale in scales}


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
