"""Starting a take from a source clip, so that a gait or a style is layered on its motion."""

from dataclasses import replace

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.motion.generate.curves import Curves
from npckit.motion.generate.posing import BodyTake
from npckit.motion.generate.settings import Gait, Motion

_MOST_STRIDES, _SAMPLES = 12, 128


def begin(
    body: Body, locked: frozenset[int], settings: Motion, curves: Curves
) -> tuple[BodyTake, Curves]:
    """Start a take, with its source's part in it. Returns it, and `curves` over its frames.

    Its length is the stated one, else the source's, else the table's. A gait takes one stride of
    the source, from where its left foot leads.
    """
    source, table = settings.source, curves.table
    start, span = 0.0, source.duration if source else 0.0
    if source and isinstance(settings, Gait):
        start, span = _stride(body, source, curves["least_stride"])
    seconds = settings.duration or span or round(curves["seconds"], table["decimals"])
    take = BodyTake(body, locked, seconds, table.get("steps"))
    curves = replace(curves, phase=take.phase)
    if source is None:
        return take, curves
    times = take.phase * span
    turns, shifts = take.departures(sample(body.skeleton, source, times))
    ramp = take.phase[:, None, None]
    # What the last frame differs by is a seam or travel, and neither may stay.
    shifts = shifts - ramp * (shifts[-1] - shifts[0])
    if table.get("loop"):
        turns = turns - ramp * (turns[-1] - turns[0])
        shifts = shifts - shifts.mean(axis=0)
        order = (np.arange(len(times)) + round(start * (len(times) - 1))) % (len(times) - 1)
        turns, shifts = turns[order], shifts[order]
    else:
        fade = replace(curves, beats=(0, 1)).named("source_fade")[:, None, None]
        turns, shifts = turns * fade, (shifts - shifts[0]) * fade
    legs = landmarks.subtree(body.rig, *(leg.hip for leg in take.feet))
    for joint in take.free(np.flatnonzero(landmarks.subtree(body.rig, *take.carriers) & ~legs)):
        take.turn(joint, quat.from_rotvec(turns[:, joint] * settings.source_weight))
        if joint in take.carriers:
            take.move(joint, shifts[:, joint] * settings.source_weight)
    return take, curves


def _stride(body: Body, source: Clip, least: float) -> tuple[float, float]:
    """Find the phase at which the hind left foot is foremost, and the seconds of one stride.

    Feet that part by under `least` metres take no strides.
    """
    if not (feet := list(landmarks.standing_feet(body).values())):
        return 0.0, source.duration
    times = np.linspace(0, source.duration, _SAMPLES, endpoint=False)
    left, right = (body.surface.subset(f.sole).vertices(source, times).mean(1) for f in feet[-2:])
    harmonics = np.fft.rfft((left - right) @ body.rig.front)[1 : _MOST_STRIDES + 1]
    best = int(np.abs(harmonics).argmax())
    if abs(harmonics[best]) * 2 / len(times) < least:
        return 0.0, source.duration
    return float(-np.angle(harmonics[best]) / (2 * np.pi) % 1), source.duration / (best + 1)
