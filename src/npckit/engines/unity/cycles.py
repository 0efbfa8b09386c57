"""A gait's clips, remade so that a blend tree keeps them in step.

A blend tree plays all its clips at one share of their lengths. These start at the same footfall
and last a second a cycle, so the speed of their state is simply the cycles to make in a second.
"""

import math
from dataclasses import replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.clip import Channel, Clip, constant
from npckit.core.sampling import sample_channel
from npckit.engines.plan import Gait, Member


def cycle_count(gait: Gait) -> int:
    """The fewest cycles after which all of its clips are back where they started."""
    return math.lcm(*(round(1 / member.share) for member in gait.members if member.share))


def in_step(clip: Clip, member: Member, cycles: int) -> Clip:
    """`cycles` seconds of `clip`. An idle holds its first pose, as when the gait was measured."""
    if not member.share:
        held = (constant(c.target, c.path, sample_channel(c, 0)[0], cycles) for c in clip.channels)
        return Clip(clip.name, tuple(held), "idle", loop=True)
    turns = np.arange(round(cycles * member.share))[:, None]

    def moments(seconds: Array) -> Array:
        found: Array = (turns + (seconds / clip.duration - member.offset) % 1) / member.share
        return found.ravel()

    def remade(channel: Channel) -> Channel:
        if not channel.varies:
            return constant(channel.target, channel.path, channel.values[0], cycles)
        keys = channel.times
        if channel.interpolation != "LINEAR":
            keys = np.append(keys, clip.even_times())
        keys = np.append(keys, 0)  # the seam, if the channel has no key there
        times = np.unique(np.append(moments(keys), [0, cycles]).round(5))
        values = sample_channel(channel, (member.offset + times * member.share) % 1 * clip.duration)
        return Channel(channel.target, channel.path, times, values)

    events = [replace(e, time=t) for e in clip.events for t in moments(np.array(e.time)).tolist()]
    return Clip(
        clip.name,
        tuple(map(remade, clip.channels)),
        clip.kind,
        loop=True,
        events=tuple(sorted(events, key=lambda event: event.time)),
    )
