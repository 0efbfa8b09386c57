"""Fewer keys, within a bound on how far any vertex moves."""

from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.clip import Channel, Clip
from npckit.core.sampling import sample, sample_channel

# Of the band: how far a vertex may move for the sake of fewer keys.
_KEY_ERROR = 0.1
# Frames whose vertices are compared at once.
_BATCH = 64
# A motion that repeats is split one cycle at a time, so a long channel starts out in spans.
_LONG, _SPAN = 4096, 256


def reduce_keys(body: Body, clip: Clip) -> Clip:
    """`clip` less the keys without which no vertex moves by over `_KEY_ERROR` of the band."""
    skeleton, bound = body.surface.skeleton, _KEY_ERROR * body.band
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
        if _within(body, clip, reduced, bound):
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
    if len(times) > _LONG and channel.varies:
        kept[::_SPAN] = True
    unsettled = np.flatnonzero(~kept)
    while len(unsettled):
        fewer = replace(channel, times=times[kept], values=values[kept])
        near = sample_channel(fewer, times[unsettled])
        if channel.path == "rotation":
            errors = quat.distance(near, values[unsettled])
        else:
            errors = np.linalg.norm(near - values[unsettled], axis=1)
        begins = kept[unsettled - 1]
        worst = np.maximum.reduceat(errors, np.flatnonzero(begins))[np.cumsum(begins) - 1]
        kept[unsettled[(errors > tolerance) & (errors == worst)]] = True
        unsettled = unsettled[(worst > tolerance) & ~kept[unsettled]]
    return channel if kept.all() else replace(channel, times=times[kept], values=values[kept])


def _within(body: Body, a: Clip, b: Clip, bound: float) -> bool:
    """Linear keys are furthest apart at the keys that only one of two clips has."""
    surface = body.surface
    times = np.unique(np.concatenate([channel.times for channel in a.channels]))
    for batch in np.array_split(times, len(times) // _BATCH + 1):
        before, after = (surface.posed(sample(surface.skeleton, clip, batch)) for clip in (a, b))
        after -= before
        if np.einsum("fvi,fvi->fv", after, after).max() > bound**2:
            return False
    return True
