"""A part's own `idle` and `run`, played on its own bones during the body's clips."""

import math
from collections.abc import Mapping

import numpy as np

from npckit.core import affine
from npckit.core.clip import Channel, Clip
from npckit.core.sampling import sample_channel
from npckit.core.transform import offset_channel
from npckit.wardrobe.dressing.pieces import Piece

# Seconds that a jump takes; samples a second of a spline; the most cycles in one clip.
_JUMP, _RATE, _MOST_CYCLES = 1e-4, 60, 256


def under(body: Clip, own: Mapping[str, Clip], piece: Piece) -> tuple[tuple[Channel, ...], float]:
    """What `own` adds to `body`, by the names in the piece's file, and how fast it then plays.

    The body's pose replaces the part's on every joint of the rig, so only its own bones and
    morphs are left. In a loop it plays a whole number of times, so as to leave no seam.
    """
    clip = (own.get("run") if body.name == "run" else None) or own.get("idle")
    if clip is None or body.layer:
        return (), 1.0
    rate, period = 1.0, clip.duration
    if body.loop is not False and period and body.duration:
        rate = max(1, round(body.duration / period)) * period / body.duration
    channels = []
    for channel in clip.channels:
        if channel.path == "weights":
            channels.append(_repeated(channel, period, rate, body.duration))
        elif channel.target in piece.bones:
            shift, turn, _ = affine.decompose(piece.bones[channel.target][1])
            repeated = _repeated(channel, period, rate, body.duration)
            channels.append(offset_channel(repeated, shift, turn))
    return tuple(channels), rate if any(channel.varies for channel in channels) else 1.0


def _repeated(channel: Channel, period: float, rate: float, duration: float) -> Channel:
    """`channel` looped every `period` seconds, and played at `rate` for `duration` seconds."""
    if not (period and duration and channel.varies) or duration * rate > _MOST_CYCLES * period:
        return Channel(channel.target, channel.path, np.zeros(1), channel.values[:1])
    keys, is_step = channel.times, channel.interpolation == "STEP"
    if channel.interpolation == "CUBICSPLINE":
        keys = np.linspace(0, period, math.ceil(period * _RATE) + 1)
    keys = np.union1d(keys[keys < period - 2 * _JUMP], [0])
    if not np.allclose(channel.values[0], channel.values[-1], atol=1e-6):
        keys = np.append(keys, period - _JUMP)
    end = duration * rate
    cycles = max(1, math.ceil(end / period - 1e-6))
    times = (keys + period * np.arange(cycles)[:, None]).ravel()
    kept = times < end - _JUMP / 2
    last = end % period if _JUMP < end % period < period - _JUMP else 0.0
    values = sample_channel(channel, np.append(np.tile(keys, cycles)[kept], last))
    times = np.append(times[kept] / rate, duration)
    return Channel(channel.target, channel.path, times, values, "STEP" if is_step else "LINEAR")
