"""Edits of a clip's keys that need no knowledge of its body."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.clip import Channel, Clip, Property, constant
from npckit.core.sampling import properties, sample_channel
from npckit.core.skeleton import Skeleton

# Keys a second, where an edit needs keys of its own.
RATE = 60
# Times closer than this, in seconds, are one moment: float32 cannot tell them apart for long.
SAME_TIME = 1e-4


def grid(start: float, end: float) -> Array:
    """Space times evenly from `start` to `end`, both included, about `RATE` a second."""
    return np.linspace(start, end, max(2, round((end - start) * RATE) + 1))


def with_channels(clip: Clip, channels: Iterable[Channel]) -> Clip:
    """Put `channels` into `clip`, in place of any that drive the same."""
    merged = {(channel.target, channel.path): channel for channel in (*clip.channels, *channels)}
    return replace(clip, channels=tuple(merged.values()))


def channel_of(skeleton: Skeleton, clip: Clip, joint: int, path: Property) -> Channel:
    """Find the clip's channel for a joint's `path`, or make one that holds the rest value."""
    name = skeleton.names[joint]
    found = next((c for c in clip.channels if (c.target, c.path) == (name, path)), None)
    return found or constant(name, path, properties(skeleton.rest)[path][joint], clip.duration)


def rekeyed(channel: Channel, start: float, end: float, more: Array | None = None) -> Channel:
    """Trim `channel` to `start` and `end`, with keys at both and at the times `more`.

    Its own keys stay, so it is the same curve, except that a spline becomes dense straight pieces.
    """
    if more is None and not channel.varies:
        times = np.unique([start, end])
        return replace(
            constant(channel.target, channel.path, channel.values[0], end - start), times=times
        )
    own = channel.times[(channel.times > start + SAME_TIME) & (channel.times < end - SAME_TIME)]
    times = np.unique([start, *own, end])
    interpolation = channel.interpolation
    if interpolation == "CUBICSPLINE":
        interpolation = "LINEAR"
        more = (
            np.linspace(start, end, 2 * len(grid(start, end)) - 1)
            if more is None
            else np.union1d(more, grid(start, end))
        )
    if more is not None:
        if interpolation == "STEP":
            # A jump stays a jump between two straight pieces.
            interpolation, times = "LINEAR", np.union1d(times, times[1:] - SAME_TIME / 2)
        after = np.clip(np.searchsorted(times, more), 1, len(times) - 1)
        apart = np.minimum(np.abs(times[after] - more), np.abs(times[after - 1] - more))
        times = np.union1d(times, more[(apart > SAME_TIME) & (more > start) & (more < end)])
    # A step at the very end belongs to the cut, though rounding may put it just outside.
    values = sample_channel(channel, times + SAME_TIME / 4 * (channel.interpolation == "STEP"))
    return Channel(channel.target, channel.path, times, values, interpolation)


def cut(clip: Clip, start: float, end: float) -> Clip:
    """Cut out the part of `clip` from `start` to `end`, moved to begin at 0, with its events."""
    channels = (rekeyed(channel, start, end) for channel in clip.channels)
    return replace(
        clip,
        channels=tuple(replace(channel, times=channel.times - start) for channel in channels),
        events=tuple(
            replace(event, time=max(0.0, event.time - start))
            for event in clip.events
            if (start <= event.time or start <= clip.lead_in) and event.time <= end
        ),
    )


def retimed(clip: Clip, duration: float) -> Clip:
    """Play `clip` faster or slower, so as to last `duration` seconds."""
    factor = duration / clip.duration
    return replace(
        clip,
        channels=tuple(
            replace(
                c,
                times=c.times * factor,
                tangents=None if c.tangents is None else c.tangents / factor,
            )
            for c in clip.channels
        ),
        events=tuple(replace(event, time=event.time * factor) for event in clip.events),
        speed=clip.speed and clip.speed / factor,
    )


def with_velocity(clip: Clip, velocity: Array) -> Clip:
    """State the speed and direction of a gait that goes at the (x, z) `velocity`."""
    x, z = velocity.tolist()
    speed = float(np.hypot(x, z))
    return replace(clip, speed=speed, direction=(x / speed, z / speed) if speed else None)


def difference(path: Property, a: Array, b: Array) -> Array:
    """Subtract the values `a` from `b`: for rotations, a rotation vector in the parent's space."""
    return quat.to_rotvec(quat.multiply(b, quat.inverse(a))) if path == "rotation" else b - a


def shifted(path: Property, values: Array, by: Array) -> Array:
    """Add a `difference` to `values`."""
    return quat.multiply(quat.from_rotvec(by), values) if path == "rotation" else values + by
