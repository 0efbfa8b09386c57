"""Fewer keys, within a bound on how far any vertex moves."""

from dataclasses import replace

import numpy as np

from npckit.anatomy.contact import Body
from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.clip import Channel, Clip
from npckit.core.sampling import sample, sample_channel

# Frames whose vertices are compared at once.
_BATCH = 64


def reduce_keys(body: Body, clip: Clip, bound: float) -> Clip:
    """`clip` less the keys without which no vertex is over `bound` metres from where it was."""
    skeleton = body.surface.skeleton
    reach = _reach(body)
    # Errors add up along a chain, though seldom all one way: start bold, and measure.
    for share in (0.3, 0.1, 0.03):
        channels = []
        for channel in clip.channels:
            joint = skeleton.indices.get(channel.target)
            if joint is None or channel.path == "weights" or channel.interpolation != "LINEAR":
                channels.append(channel)
            else:
                lever = 1.0 if channel.path == "translation" else reach[joint]
                channels.append(_reduced(channel, share * bound / lever))
        reduced = replace(clip, channels=tuple(channels))
        if _largest_shift(body, clip, reduced) <= bound:
            return reduced
    return clip


def _reach(body: Body) -> Array:
    """[J]: the longest that the lever from each joint to a vertex below it can be, in metres."""
    surface, skeleton = body.surface, body.surface.skeleton
    places = np.vstack([skeleton.rest_positions, np.zeros(3)])
    # A joint with no surface may still hold a prop in the game.
    reach = np.full(len(places), 0.1 * body.height)
    np.maximum.at(
        reach, surface.owners, np.linalg.norm(surface.rest - places[surface.owners], axis=1)
    )
    for joint, parent in reversed(list(enumerate(skeleton.parents))):
        bone = np.linalg.norm(places[joint] - places[parent])
        reach[parent] = max(reach[parent], reach[joint] + bone)
    return reach[:-1]


def _reduced(channel: Channel, tolerance: float) -> Channel:
    """Douglas and Peucker's method, splitting every span that is off at once."""
    times, values = channel.times, channel.values
    kept = np.zeros(len(times), dtype=bool)
    kept[[0, -1]] = True
    while not kept.all():
        fewer = replace(channel, times=times[kept], values=values[kept])
        near = sample_channel(fewer, times)
        if channel.path == "rotation":
            errors = quat.distance(near, values)
        else:
            errors = np.linalg.norm(near - values, axis=1)
        worst = np.maximum.reduceat(errors, np.flatnonzero(kept))[np.cumsum(kept) - 1]
        more = ~kept & (errors > tolerance) & (errors == worst)
        if not more.any():
            return fewer
        kept |= more
    return channel


def _largest_shift(body: Body, a: Clip, b: Clip) -> float:
    """Linear keys are furthest apart at the keys that only one of two clips has."""
    surface = body.surface
    times = np.unique(np.concatenate([channel.times for channel in a.channels]))
    largest = 0.0
    for batch in np.array_split(times, len(times) // _BATCH + 1):
        before, after = (surface.posed(sample(surface.skeleton, clip, batch)) for clip in (a, b))
        largest = max(largest, float(np.sqrt(np.square(after - before).sum(axis=-1).max())))
    return largest
