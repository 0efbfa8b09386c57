"""Between clips and poses: exact sampling, and baking poses back into keys."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.clip import WIDTHS, Channel, Clip, Property, constant
from npckit.core.skeleton import Pose, Skeleton

# As `kernels.curves` numbers them.
_MODES = {"LINEAR": 0, "STEP": 1, "CUBICSPLINE": 2}


class Curves:
    """Channels packed for the sampling kernel, each with the first column that it writes."""

    def __init__(self, channels: Iterable[tuple[Channel, int]]) -> None:
        rows: list[int] = []
        keys, values = [np.zeros(0)], [np.zeros(0)]
        for channel, column in channels:
            rows += channel.values.shape
            rows += _MODES[channel.interpolation], channel.path == "rotation", column
            keys.append(channel.times)
            values.append(channel.values.ravel())
            if channel.tangents is not None:
                values.append(channel.tangents.ravel())
        self._table = np.array(rows, np.int64).reshape(-1, 5)
        self._columns = (self._table[:, 1] + self._table[:, 4]).max(initial=0)
        self._keys, self._values = np.concatenate(keys), np.concatenate(values)

    def sample_into(self, times: Array, out: Array) -> None:
        """Write the values at `times` [F] into their columns of float64 `out` [F, n]."""
        if out.shape[0] != len(times) or out.shape[1] < self._columns:
            raise IndexError(f"no room for {self._columns} values at each of {len(times)} times")
        if len(self._table):
            from npckit.core.kernels import curves

            curves.sample(self._table, self._keys, self._values, np.array(times), out)


def as_times(times: ArrayLike) -> Array:
    """One time or several, as float64 [F]."""
    return np.atleast_1d(np.asarray(times, dtype=np.float64))


def sample_channel(channel: Channel, times: ArrayLike) -> Array:
    """[F, n]: the channel's values at `times`, in seconds."""
    moments = as_times(times)
    out = np.empty((len(moments), channel.values.shape[1]))
    Curves([(channel, 0)]).sample_into(moments, out)
    return out


def sample(skeleton: Skeleton, clip: Clip | None, times: ArrayLike) -> Pose:
    """The poses [F, J, ...] of `clip` at `times`, in seconds. No clip gives the rest pose."""
    moments = as_times(times)
    arrays = []
    for rest, curves in _joint_curves(skeleton, clip):
        out = np.empty((len(moments), *rest.shape))
        out[:] = rest
        curves.sample_into(moments, out.reshape(len(moments), rest.size))
        arrays.append(out)
    return Pose(*arrays)


def keyed_poses(skeleton: Skeleton, clip: Clip, count: int) -> Pose:
    """Hold the keys of `clip` at `count` even times: rough poses [F, J, ...], with no kernel."""
    times = np.linspace(0, clip.duration, count)
    arrays = {
        path: np.tile(rest, (count, 1, 1)) for path, rest in properties(skeleton.rest).items()
    }
    for channel in clip.channels:
        if channel.path in arrays and channel.target in skeleton.indices:
            keys = np.searchsorted(channel.times[1:] + channel.times[:-1], 2 * times)
            arrays[channel.path][:, skeleton.indices[channel.target]] = channel.values[keys]
    return Pose(*arrays.values())


def release_clips() -> None:
    """Let go of the few clips that were sampled last, so that their owner can free them."""
    _joint_curves.cache_clear()


# A clip is mostly sampled many times in a row, and packing it costs more than sampling it.
@lru_cache(maxsize=4)
def _joint_curves(skeleton: Skeleton, clip: Clip | None) -> list[tuple[Array, Curves]]:
    """For each property, the rest values and the channels that replace them."""
    columns: dict[Property, list[tuple[Channel, int]]] = {path: [] for path in WIDTHS}
    for channel in clip.channels if clip else ():
        joint = skeleton.indices.get(channel.target)
        if joint is not None and channel.path in columns:
            columns[channel.path].append((channel, joint * WIDTHS[channel.path]))
    return [(rest, Curves(columns[path])) for path, rest in properties(skeleton.rest).items()]


def properties(pose: Pose) -> dict[Property, Array]:
    """A pose's arrays, by the path of the channels that drive them."""
    return {"translation": pose.translations, "rotation": pose.rotations, "scale": pose.scales}


def bake(skeleton: Skeleton, times: Array, poses: Pose) -> tuple[Channel, ...]:
    """Linear channels through `poses` [F, J, ...] at `times` [F], in seconds.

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


def narrowed(skeleton: Skeleton, clip: Clip, channels: Iterable[Channel]) -> Clip:
    """`clip` with only `channels`, and as long as before even if its longest channel went."""
    kept = tuple(channels)
    if not kept:
        return replace(clip, channels=still(skeleton, clip.duration))
    last = max(kept, key=lambda channel: channel.times[-1])
    if last.times[-1] < clip.duration:
        tangents = last.tangents
        if tangents is not None:
            tangents = np.pad(tangents, ((0, 1), (0, 0), (0, 0)))
            tangents[-2, 1] = 0
        times, values = (
            np.append(last.times, clip.duration),
            np.vstack([last.values, last.values[-1]]),
        )
        held = replace(last, times=times, values=values, tangents=tangents)
        kept = tuple(held if channel is last else channel for channel in kept)
    return replace(clip, channels=kept)
