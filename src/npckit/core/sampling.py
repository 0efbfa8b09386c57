"""Between clips and poses: exact sampling, and baking poses back into keys."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.clip import WIDTHS, Channel, Clip, Property, constant
from npckit.core.skeleton import Pose, Skeleton


def sample_into(channels: Sequence[tuple[Channel, int]], times: Array, out: Array) -> None:
    """Write each channel's values at `times` [F] into float64 `out` [F, n], from its column on."""
    from npckit.core.kernels import curves

    if not channels:
        return
    modes = {"LINEAR": curves.LINEAR, "STEP": curves.STEP, "CUBICSPLINE": curves.CUBICSPLINE}
    table, values = [], []
    first_key = first_value = 0
    for channel, column in channels:
        count, width = channel.values.shape
        if column + width > out.shape[1]:
            raise IndexError(f"no room for {width} values at column {column}")
        mode, is_rotation = modes[channel.interpolation], channel.path == "rotation"
        table.append((first_key, count, first_value, width, mode, is_rotation, column))
        first_key += count
        for array in (channel.values, channel.tangents):
            if array is not None:
                values.append(array.ravel())
                first_value += array.size
    keys = np.concatenate([channel.times for channel, _ in channels])
    curves.sample(np.array(table, np.int64), keys, np.concatenate(values), np.array(times), out)


def as_times(times: ArrayLike) -> Array:
    """One time or several, as float64 [F]."""
    return np.atleast_1d(np.asarray(times, dtype=np.float64))


def sample_channel(channel: Channel, times: ArrayLike) -> Array:
    """[F, n]: the channel's values at `times`, in seconds."""
    moments = as_times(times)
    out = np.empty((len(moments), channel.values.shape[1]))
    sample_into([(channel, 0)], moments, out)
    return out


def sample(skeleton: Skeleton, clip: Clip | None, times: ArrayLike) -> Pose:
    """The poses [F, J, ...] of `clip` at `times`, in seconds. No clip gives the rest pose."""
    moments = as_times(times)
    channels = clip.channels if clip else ()
    arrays = []
    for path, rest in properties(skeleton.rest).items():
        out = np.tile(rest.ravel(), (len(moments), 1))
        columns = [
            (channel, skeleton.indices[channel.target] * WIDTHS[path])
            for channel in channels
            if channel.path == path and channel.target in skeleton.indices
        ]
        sample_into(columns, moments, out)
        arrays.append(out.reshape(len(moments), *rest.shape))
    return Pose(*arrays)


def properties(pose: Pose) -> dict[Property, Array]:
    """A pose's arrays, by the path of the channels that drive them."""
    return {"translation": pose.translations, "rotation": pose.rotations, "scale": pose.scales}


def bake(skeleton: Skeleton, times: Array, poses: Pose) -> tuple[Channel, ...]:
    """Linear channels through `poses` [F, J, ...] at `times` [F], which start at 0.

    What stays at rest gets no channel, unless that would leave none to give the clip its length.
    """
    channels = []
    duration = float(times[-1])
    rests = properties(skeleton.rest)
    for path, values in properties(poses).items():
        if path == "rotation":
            values = quat.continuous(np.concatenate([rests[path][None], values]))[1:]
        moves = np.abs(values - values[0]).max(axis=(0, 2)) > 1e-7
        differs = np.abs(values[0] - rests[path]).max(axis=1) > 1e-7
        for joint in np.flatnonzero(moves | differs):
            name = skeleton.names[joint]
            if moves[joint]:
                channels.append(Channel(name, path, times, values[:, joint]))
            else:
                channels.append(constant(name, path, values[0, joint], duration))
    return tuple(channels) or still(skeleton, duration)


def still(skeleton: Skeleton, duration: float) -> tuple[Channel, ...]:
    """Channels that hold the rest pose for `duration` seconds."""
    joints = zip(skeleton.names, skeleton.rest.rotations, strict=True)
    return tuple(constant(name, "rotation", rotation, duration) for name, rotation in joints)
