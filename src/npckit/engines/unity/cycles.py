"""A gait's clips, remade so that a blend tree keeps them in step.

A blend tree plays all its clips at one share of their lengths. These start at the same footfall
and last a second a cycle, so the speed of their state is simply the cycles to make in a second.
A tree cannot lift a blend whose soles dip, so it also gets blends that are made and lifted here.
"""

import itertools
import math
from dataclasses import replace

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.clip import Channel, Clip, constant
from npckit.core.sampling import bake, sample, sample_channel
from npckit.core.skeleton import Pose
from npckit.engines.plan import Member, Model
from npckit.engines.unity.unfolding import Tree

# A tree's levels from one member of a gait to the next.
LEVELS = 4
_KEYS = 48  # of a blend, in a cycle


def levels(model: Model, gait: Tree) -> list[Clip]:
    """The clips of a gait's tree. Each has the events of the nearest member that covers ground."""
    cycles = cycle_count(gait)
    members = [in_step(model.character.clip(m.clip), m, cycles) for m in gait.members]
    found = members[:1]
    for slow, fast in itertools.pairwise(members):
        for share in np.arange(1, LEVELS) / LEVELS:
            nearest = fast if share >= 0.5 or slow is members[0] else slow
            morphs = (channel for channel in nearest.channels if channel.path == "weights")
            found.append(replace(nearest, channels=(*_blend(model, slow, fast, share), *morphs)))
        found.append(fast)
    return found


def cycle_count(gait: Tree) -> int:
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


def _blend(model: Model, slow: Clip, fast: Clip, share: float) -> tuple[Channel, ...]:
    """`share` of the way to `fast`, raised so that its soles are no deeper than theirs."""
    skeleton = model.character.skeleton
    times = np.linspace(0, fast.duration, round(fast.duration * _KEYS) + 1)
    a, b = sample(skeleton, slow, times), sample(skeleton, fast, times)
    blend = Pose(
        a.translations + share * (b.translations - a.translations),
        quat.slerp(a.rotations, b.rotations, share),
        a.scales + share * (b.scales - a.scales),
    )
    allowed = (1 - share) * _depths(model, a) + share * _depths(model, b)
    places = blend.translations.copy()
    places[:, skeleton.parents < 0, 1] += np.maximum(_depths(model, blend) - allowed, 0)[:, None]
    return bake(skeleton, times, replace(blend, translations=places))


def _depths(model: Model, poses: Pose) -> Array:
    """[F]: metres from the ground down to the lowest sole, or 0."""
    return np.maximum(-model.lowest_sole(poses), 0)
