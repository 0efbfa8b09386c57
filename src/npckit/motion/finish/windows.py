"""A long take as windows, each of which carries on from the one before it.

One solve over minutes of keys needs gigabytes, and one hard second would make all of it try harder.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from npckit.core import quat
from npckit.core.arrays import smoothstep
from npckit.core.clip import Channel, Clip, Property
from npckit.core.sampling import sample_channel
from npckit.core.skeleton import Skeleton
from npckit.motion import keys

# Seconds: the longest clip that is solved whole, and the usual length of a window.
LONGEST_WHOLE = 12.0
_WINDOW = 4.0
# Seconds that are solved beyond a window, so that it ends ready for the step that comes next.
LOOKAHEAD = 0.6

Target = tuple[str, Property]


def spans(clip: Clip) -> list[tuple[float, float]]:
    """Time the start and end of each window, on frames, so that all keys share one grid."""
    times = clip.even_times()
    frames = np.linspace(0, len(times) - 1, round(clip.duration / _WINDOW) + 1).round()
    return list(pairwise(times[frames.astype(int)].tolist()))


def piece(clip: Clip, start: float, end: float) -> Clip:
    """Cut out that part of `clip` to play once, at a cost that does not grow with its length."""
    channels = []
    for channel in clip.channels:
        first, last = np.searchsorted(channel.times, [start, end])
        near = slice(max(first - 1, 0), last + 1)
        tangents = None if channel.tangents is None else channel.tangents[near]
        times, values = channel.times[near], channel.values[near]
        channels.append(replace(channel, times=times, values=values, tangents=tangents))
    return keys.cut(replace(clip, channels=tuple(channels), events=(), loop=False), start, end)


def rewritten(before: Clip, after: Clip) -> set[Target]:
    """Find what `after` has other keys for."""
    old = set(before.channels)
    return {(c.target, c.path) for c in after.channels if c not in old}


def eased(
    skeleton: Skeleton, clip: Clip, other: Clip, tracks: Collection[Target], *, at_end: bool
) -> Clip:
    """Blend the `tracks` of `clip` out of all of `other` or, `at_end`, into its first pose."""
    start, end = (clip.duration - LOOKAHEAD, clip.duration) if at_end else (0, other.duration)
    channels = []
    for track in sorted(tracks):
        own = keys.rekeyed(_channel(skeleton, clip, track), 0, clip.duration, keys.grid(start, end))
        wanted = sample_channel(_channel(skeleton, other, track), 0.0 if at_end else own.times)
        change = keys.difference(own.path, own.values[-1:] if at_end else own.values, wanted)
        rising = smoothstep((own.times[:, None] - start) / (end - start))
        change = change * (rising if at_end else 1 - rising)
        channels.append(replace(own, values=keys.shifted(own.path, own.values, change)))
    return keys.with_channels(clip, channels)


def joined(
    skeleton: Skeleton, clip: Clip, parts: Sequence[Clip], tracks: Collection[Target]
) -> Clip:
    """Give `clip` the `tracks` of `parts`, which play one after another and fill it."""
    starts = np.cumsum([0, *(part.duration for part in parts)])
    channels = []
    for target, path in sorted(tracks):
        straight = [
            keys.rekeyed(_channel(skeleton, part, (target, path)), 0, part.duration, np.zeros(0))
            for part in parts
        ]
        times = [each.times[:-1] + start for each, start in zip(straight, starts, strict=False)]
        values = np.vstack([*(each.values[:-1] for each in straight), straight[-1].values[-1]])
        values = quat.continuous(values) if path == "rotation" else values
        channels.append(Channel(target, path, np.concatenate([*times, [clip.duration]]), values))
    return keys.with_channels(clip, channels)


def _channel(skeleton: Skeleton, clip: Clip, track: Target) -> Channel:
    return keys.channel_of(skeleton, clip, skeleton.indices[track[0]], track[1])
