"""Edits that a recipe asks for, which change how a clip looks rather than mend it."""

from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.arrays import Array, smoothstep
from npckit.core.clip import Channel, Clip
from npckit.core.sampling import properties, sample, sample_channel
from npckit.core.skeleton import Pose, Skeleton
from npckit.core.transform import offset_channel
from npckit.motion.keys import (
    channel_of,
    difference,
    grid,
    rekeyed,
    shifted,
    with_channels,
)

# Seconds in which a clip leaves, and returns to, the pose that it must start and end in.
_BLEND = 0.25
# A first frame that is turned further than this, in radians, is not posed but lying down.
_LYING = np.radians(50)


def weighted(skeleton: Skeleton, clip: Clip, weight: float, base: Pose) -> Clip:
    """Scale the distance of `clip` from the `base` pose [J, ...] by `weight`."""
    channels = []
    for channel, value in _against(skeleton, clip, base):
        keys = rekeyed(channel, 0, clip.duration)
        away = difference(keys.path, value, keys.values)
        channels.append(replace(keys, values=shifted(keys.path, value, away * weight)))
    return replace(with_channels(clip, channels), speed=None, direction=None)


def from_and_to(skeleton: Skeleton, clip: Clip, pose: Pose) -> Clip:
    """Ease `clip` out of `pose` [J, ...] at its start, and back into it at its end."""
    end = clip.duration
    fade = min(_BLEND, end / 3)
    channels = []
    for channel, value in _against(skeleton, clip, pose):
        gaps = difference(channel.path, sample_channel(channel, [0, end]), value)
        if np.abs(gaps).max() > 1e-7:
            keys = rekeyed(channel, 0, end, np.concatenate([grid(0, fade), grid(end - fade, end)]))
            fades = 1 - smoothstep(np.column_stack([keys.times, end - keys.times]) / fade)
            channels.append(replace(keys, values=shifted(keys.path, keys.values, fades @ gaps)))
    return with_channels(clip, channels)


def calibrated(body: Body, clip: Clip) -> Clip:
    """Apply what `clip` does after its first frame to the neutral pose instead."""
    skeleton = body.skeleton
    first, bound = sample(skeleton, clip, 0.0)[0], body.rig.neutral
    turns = quat.multiply(bound.rotations, quat.inverse(first.rotations))
    channels = []
    for channel, value in _against(skeleton, clip, bound):
        joint = skeleton.indices[channel.target]
        if channel.path == "scale":
            start = first.scales[joint]
            channels.append(channel.mapped(np.diag(value / np.where(start == 0, value, start))))
            continue
        # A body that lies down also travels as it lies; one that only crouches does not.
        stood_up = channel.path == "rotation" or quat.angle(turns[joint]) > _LYING
        turn = turns[joint] if stood_up else quat.IDENTITY
        shift = bound.translations[joint] - quat.rotate(turn, first.translations[joint])
        channels.append(offset_channel(channel, shift, turn))
    return replace(with_channels(clip, channels), speed=None, direction=None)


def _against(skeleton: Skeleton, clip: Clip, pose: Pose) -> list[tuple[Channel, Array]]:
    """Pair each joint channel with its value in `pose`, adding any that only `pose` sets."""
    keyed = {(channel.target, channel.path) for channel in clip.channels}
    rests = properties(skeleton.rest)
    return [
        (channel_of(skeleton, clip, joint, path), values[joint])
        for path, values in properties(pose).items()
        for joint, name in enumerate(skeleton.names)
        if (name, path) in keyed or np.abs(values[joint] - rests[path][joint]).max() > 1e-7
    ]
