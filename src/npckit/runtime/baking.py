"""Baking a clip into even frames, as many as it needs to stay true."""

import math
from dataclasses import dataclass

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.clip import Clip
from npckit.core.sampling import properties, sample
from npckit.core.skeleton import Pose, Skeleton
from npckit.runtime.rigs import carried

# Of the character's height, which makes half a millimetre in 2 m.
BOUND = 0.00025
# Of the height: how far from each joint the points lie that show an error in its rotation.
_LEVER = 0.1
_MOST_A_SECOND = 500
_MOST_FRAMES = 1 << 15
_USUAL_RATES = (24, 25, 30, 50, 60, 120)
# Of a frame. Exporters round key times, some to a millisecond.
_ON_GRID = 0.02
# Of the way between two frames: where a straight blend is furthest from a slerp, and from a curve.
_PROBES = (0.21, 0.5, 0.79)
_BATCH = 1024


@dataclass(frozen=True, eq=False)
class Baked:
    """`frames` even intervals. Interval `i` runs from row `i * stride` of `poses` to the next row.

    A clip with STEP keys has a `stride` of 2, so that a value can hold to the end of an interval
    and then jump. `error` is the worst distance from the exact clip, in metres.
    """

    poses: Pose
    frames: int
    stride: int
    error: float


def bake(clip: Clip | None, source: Skeleton, target: Skeleton, height: float) -> Baked:
    """Resample `clip` of `source` on `target`, within `BOUND` of `height` if any rate allows."""
    if clip is None or clip.duration == 0:
        return Baked(carried(sample(source, clip, 0.0), source, target), 0, 1, 0.0)
    clip.even_times()  # refuses a clip too long to hold
    moving = [c for c in clip.channels if c.path != "weights" and c.target in source.indices]
    moving = [channel for channel in moving if channel.varies]
    keys, steps = (
        np.unique(
            np.concatenate([[], *(c.times for c in moving if holds == (c.interpolation == "STEP"))])
        )
        for holds in (False, True)
    )
    frames = _source_frames(np.union1d(keys, steps), clip.duration)
    stride = 2 if len(steps) else 1
    while True:
        poses = carried(_rows(clip, source, frames, stride), source, target)
        poses = Pose(poses.translations, quat.continuous(poses.rotations), poses.scales)
        even = (np.arange(frames)[:, None] + _PROBES).ravel() / frames * clip.duration
        missed = steps[_off_grid(steps, frames / clip.duration)]
        times = np.concatenate([even, keys[_off_grid(keys, frames / clip.duration)]])
        times = np.concatenate([times, missed, np.maximum(missed - 1e-6, 0)])
        error = 0.0
        for batch in np.array_split(times, len(times) // _BATCH + 1):
            exact = carried(sample(source, clip, batch), source, target)
            played = _interpolate(poses, batch / clip.duration * frames, stride)
            error = max(error, _pose_error(target, exact, played, _LEVER * height))
        most = min(_MOST_FRAMES, _MOST_A_SECOND * clip.duration)
        if error <= BOUND * height or 2 * frames > most:
            return Baked(poses, frames, stride, error)
        frames *= 2


def _off_grid(times: Array, rate: float) -> Array:
    off: Array = np.abs(times * rate - np.round(times * rate)) > _ON_GRID
    return off


def _source_frames(keys: Array, duration: float) -> int:
    """Count the fewest even intervals that have a frame on every key, or else 30 a second."""
    closest = np.diff(np.union1d(keys, [0, duration])).min()
    for rate in sorted([1 / closest, *_USUAL_RATES]):
        frames = max(1, round(rate * duration))
        if rate <= _MOST_A_SECOND and not _off_grid(keys, frames / duration).any():
            return frames
    return math.ceil(30 * duration)


def _row_frames(frames: int, stride: int) -> Array:
    return (np.arange(frames * stride + 1) + stride - 1) // stride


def _rows(clip: Clip, skeleton: Skeleton, frames: int, stride: int) -> Pose:
    interval = clip.duration / frames
    poses = sample(skeleton, clip, _row_frames(frames, stride) * interval)
    if stride == 1:
        return poses
    held = properties(sample(skeleton, clip, (np.arange(2 * frames + 1) // 2 + 0.5) * interval))
    arrays = {path: values.copy() for path, values in properties(poses).items()}
    for channel in clip.channels:
        joint = skeleton.indices.get(channel.target)
        if channel.interpolation == "STEP" and channel.path in arrays and joint is not None:
            arrays[channel.path][:, joint] = held[channel.path][:, joint]
    return Pose(*arrays.values())


def _interpolate(poses: Pose, frames: Array, stride: int) -> Pose:
    """Interpolate `poses` at the fractional `frames`, as the kernel does."""
    row = np.minimum(frames.astype(np.int64) * stride, len(poses.rotations) - 1 - stride)
    fraction = (frames - row // stride)[:, None, None]
    return Pose(*(a[row] + fraction * (a[row + 1] - a[row]) for a in properties(poses).values()))


def _pose_error(skeleton: Skeleton, a: Pose, b: Pose, lever: float) -> float:
    """Measure the most that a joint moves from `a` to `b`, or a point `lever` metres from it."""
    apart = (skeleton.model_matrices(a) - skeleton.model_matrices(b))[..., :3, :]
    sizes = np.linalg.norm(skeleton.rest_matrices[:, :3, :3], axis=1)
    arms = apart[..., :3] * (lever / np.where(sizes > 0, sizes, 1))[:, None]
    lengths = np.sqrt(np.sum(apart[..., 3] ** 2, axis=-1))
    return float((lengths + np.sqrt(np.sum(arms * arms, axis=-2).max(axis=-1))).max())


def make_additive(baked: Baked, skeleton: Skeleton) -> Pose:
    """Make additive poses: each relative to the first or, in a clip of one pose, to rest.

    Translations and scales are that difference plus rest, which the bank takes off again.
    """
    poses, rest = baked.poses, skeleton.rest
    still = all(np.ptp(values, axis=0).max() < 1e-6 for values in properties(poses).values())
    first = rest if still else poses[0]
    return Pose(
        poses.translations - first.translations + rest.translations,
        quat.multiply(quat.inverse(unit(first.rotations)), poses.rotations),
        poses.scales - first.scales + rest.scales,
    )
