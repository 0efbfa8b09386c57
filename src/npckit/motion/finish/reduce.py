"""Keyframe reduction, within a bound on how far any vertex moves."""

from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.core.arrays import Array
from npckit.core.clip import Channel, Clip
from npckit.core.sampling import sample

# Of the band: how far a vertex may move for the sake of fewer keys.
_KEY_ERROR = 0.1
# Of the height: the reach of a prop, which a joint with no surface may still hold in the game.
_PROP = 0.1
# Errors add up along a chain, though seldom all one way: fractions of the bound to try for a joint.
_BUDGETS = (0.3, 0.1, 0.03)
# Frames whose vertices are compared at once.
_BATCH = 64
# A motion that repeats is split one cycle at a time, so a long channel starts out in spans.
_LONG, _SPAN = 4096, 256


def reduce_keys(body: Body, clip: Clip) -> Clip:
    """Remove keyframes while every vertex stays within a tenth of the contact band."""
    skeleton, bound = body.skeleton, _KEY_ERROR * body.band
    reach = _reach(body)
    for fraction in _BUDGETS:
        channels = []
        for channel in clip.channels:
            joint = skeleton.indices.get(channel.target)
            if joint is None or channel.path == "weights" or channel.interpolation != "LINEAR":
                channels.append(channel)
            else:
                lever = 1.0 if channel.path == "translation" else reach[joint]
                channels.append(_reduced(channel, fraction * bound / lever))
        reduced = replace(clip, channels=tuple(channels))
        if _within(body, clip, reduced, bound):
            return reduced
    return clip


def _reach(body: Body) -> Array:
    """Measure [J] the longest lever from each joint to a vertex below it, in metres."""
    surface, skeleton = body.surface, body.skeleton
    places = np.vstack([body.places, np.zeros(3)])
    reach = np.full(len(places), _PROP * body.height)
    np.maximum.at(
        reach, surface.owners, np.linalg.norm(body.vertices - places[surface.owners], axis=1)
    )
    for joint, parent in reversed(list(enumerate(skeleton.parents))):
        bone = np.linalg.norm(places[joint] - places[parent])
        reach[parent] = max(reach[parent], reach[joint] + bone)
    return reach[:-1]


def _reduced(channel: Channel, tolerance: float) -> Channel:
    """Drop the keys that the others give within `tolerance`, in radians for a rotation."""
    from npckit.core.kernels.curves import keep_keys

    times, values = channel.times, channel.values
    kept = np.zeros(len(times), dtype=bool)
    kept[[0, -1]] = True
    if len(times) > _LONG and channel.varies:
        kept[::_SPAN] = True
    keep_keys(times, values.ravel(), channel.path == "rotation", tolerance, kept)
    return channel if kept.all() else replace(channel, times=times[kept], values=values[kept])


def _within(body: Body, a: Clip, b: Clip, bound: float) -> bool:
    """Compare two clips at all their keys, which is where linear keys are furthest apart."""
    surface = body.surface
    times = np.unique(np.concatenate([channel.times for channel in a.channels]))
    for batch in np.array_split(times, len(times) // _BATCH + 1):
        if surface.furthest(*(sample(surface.skeleton, clip, batch) for clip in (a, b))) > bound:
            return False
    return True
