"""A long take as windows, each of which carries on from the one before it.

One solve over minutes of keys needs gigabytes, and one hard second would make all of it try harder.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, smoothstep
from npckit.core.clip import Channel, Clip, Property
from npckit.core.sampling import sample_channel
from npckit.core.skeleton import Skeleton
from npckit.motion import keys

# Seconds: the longest clip that is solved whole, and the usual length of a window.
LONGEST_WHOLE = 12.0
_WINDOW = 4.0
# Seconds that are solved beyond a window, so that it ends ready for the step that comes next.
LOOKAHEAD = 0.6

Track = tuple[str, Property]


def spans(clip: Clip) -> list[tuple[float, float]]:
    """The start and end of each window in seconds, on frames, so that all keys share one grid."""
    times = clip.even_times()
    frames = np.linspace(0, len(times) - 1, round(clip.duration / _WINDOW) + 1).round()
    return list(pairwise(times[frames.astype(int)].tolist()))


def piece(clip: Clip, start: float, end: float) -> Clip:
    """That part of `clip`, which plays once, in time that does not depend on the clip's length."""
    channels = []
    for channel in clip.channels:
        first, last = np.searchsorted(channel.times, [start, end])
        near = slice(max(first - 1, 0), last + 1)
        tangents = None if channel.tangents is None else channel.tangents[near]
        times, values = channel.times[near], channel.values[near]
        channels.append(replace(channel, times=times, values=values, tangents=tangents))
    return keys.cut(replace(clip, channels=tuple(channels), events=(), loop=False), start, end)


def rewritten(before: Clip, after: Clip) -> set[Track]:
    """What `after` has other keys for."""
    old = set(before.channels)
    return {(c.target, c.path) for c in after.channels if c not in old}


def starting_as(skeleton: Skeleton, clip: Clip, lead: Clip, tracks: Collection[Track]) -> Clip:
    """`clip`, whose `tracks` start as those of `lead` and have left them by the time that ends."""

    def change(own: Channel, track: Track) -> Array:
        wanted = sample_channel(_channel(skeleton, lead, track), own.times)
        share = 1 - smoothstep(own.times / lead.duration)
        eased: Array = keys.difference(own.path, own.values, wanted) * share[:, None]
        return eased

    return _changed(skeleton, clip, tracks, keys.grid(0, lead.duration), change)


def ending_as(skeleton: Skeleton, clip: Clip, first: Clip, tracks: Collection[Track]) -> Clip:
    """`clip`, whose `tracks` end where those of `first` begin."""
    start = clip.duration - LOOKAHEAD

    def change(own: Channel, track: Track) -> Array:
        wanted = sample_channel(_channel(skeleton, first, track), 0.0)
        share = smoothstep((own.times - start) / LOOKAHEAD)
        return keys.difference(own.path, own.values[-1:], wanted) * share[:, None]

    return _changed(skeleton, clip, tracks, keys.grid(start, clip.duration), change)


def joined(
    skeleton: Skeleton, clip: Clip, parts: Sequence[Clip], tracks: Collection[Track]
) -> Clip:
    """`clip` with its `tracks` taken from `parts`, which play one after another and fill it."""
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


def _channel(skeleton: Skeleton, clip: Clip, track: Track) -> Channel:
    return keys.channel_of(skeleton, clip, skeleton.indices[track[0]], track[1])


def _changed(
    skeleton: Skeleton,
    clip: Clip,
    tracks: Collection[Track],
    times: Array,
    change: Callable[[Channel, Track], Array],
) -> Clip:
    """`clip` with keys at `times` too in its `tracks`, each shifted by its `change`."""
    channels = []
    for track in sorted(tracks):
        own = keys.rekeyed(_channel(skeleton, clip, track), 0, clip.duration, times)
        channels.append(replace(own, values=keys.shifted(own.path, own.values, change(own, track))))
    return keys.with_channels(clip, channels)
