"""Godot's importer resamples every clip of a file at one rate. This finds one that keeps them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.clip import Channel, Clip
from npckit.core.sampling import sample_channel
from npckit.core.surface import Surface
from npckit.engines.plan import Model

# Metres, for up to 2 m of height: the furthest that a vertex may be from npckit's in Godot.
TOLERANCE = 0.001
_RATES = (24, 25, 30, 50, 60, 100, 120, 240, 480, 960)
# Seconds. As a float32, a key that steps may lie just after its frame, and would come a frame late.
_EARLY = 1e-5
# Moments that are compared at once.
_BATCH = 2048


def tolerance(model: Model) -> float:
    """`TOLERANCE` for a model of this height."""
    return TOLERANCE * max(1.0, model.height / 2)


def key_rate(model: Model) -> tuple[int, tuple[Note, ...]]:
    """The least rate that stays within half the tolerance, and notes on clips that none keeps."""
    surface, limit = _witnesses(Surface.of(model.character)), tolerance(model)
    clips = [clip for clip in model.character.clips if clip.duration > 0]
    for rate in _RATES:
        off = (c for c in clips if any(error > limit / 2 for error in _errors(surface, c, rate)))
        missed = next(off, None)
        if missed is None:
            return rate, ()
        clips.sort(key=lambda clip: clip is not missed)  # it is likely to miss the next rate too
    notes = (
        Note(
            "key_rate",
            f'{model.id}: Godot resamples "{clip.name}" at {rate} keys a second, which moves a '
            f"vertex by up to {error * 1000:.1f} mm where the clip jumps between two of them",
            value=error,
            where=clip.name,
        )
        for clip in clips
        if (error := max(_errors(surface, clip, rate))) > limit
    )
    return rate, tuple(notes)


def without_splines(clip: Clip, rate: int) -> Clip:
    """`clip` in the two interpolations that Godot samples as glTF says, with steps on time."""

    def plain(channel: Channel) -> Channel:
        if channel.interpolation == "CUBICSPLINE":
            return _resampled(channel, _frames(clip.duration, rate))
        if channel.interpolation == "STEP":
            inner = (channel.times > _EARLY) & (channel.times < clip.duration)
            return replace(channel, times=channel.times - _EARLY * inner)
        return channel

    return replace(clip, channels=tuple(map(plain, clip.channels)))


def _frames(duration: float, rate: int) -> Array:
    return np.append(np.arange(0, duration - _EARLY, 1 / rate), duration)


def _resampled(channel: Channel, times: Array) -> Channel:
    steps = channel.interpolation == "STEP"
    values = sample_channel(channel, times + _EARLY * steps)
    return Channel(channel.target, channel.path, times, values, "STEP" if steps else "LINEAR")


def _errors(surface: Surface, clip: Clip, rate: int) -> Iterator[float]:
    """For each stretch of `clip`: the most metres from its import, at its keys and between."""
    frames = _frames(clip.duration, rate)
    keys = np.unique(np.concatenate([channel.times for channel in clip.channels]))
    if any(channel.interpolation == "CUBICSPLINE" for channel in clip.channels):
        keys = np.union1d(keys, frames)  # a curve strays from every chord
    times = np.concatenate([keys + 2 * _EARLY, keys[:-1] + 0.382 * np.diff(keys)])
    for batch in np.array_split(np.sort(times), len(times) // _BATCH + 1):
        first, last = np.searchsorted(frames, batch[[0, -1]])
        near = frames[max(first - 1, 0) : last + 1]
        imported = replace(clip, channels=tuple(_resampled(c, near) for c in clip.channels))
        gaps = surface.vertices(imported, batch) - surface.vertices(clip, batch)
        yield float(np.linalg.norm(gaps, axis=-1).max())


def _witnesses(surface: Surface) -> Surface:
    """The outermost vertices of each joint, which a wrong rotation moves furthest."""
    chosen = []
    for joint in np.unique(surface.owners):
        own = np.flatnonzero(surface.owners == joint)
        chosen += [
            own[surface.positions[own].argmin(axis=0)],
            own[surface.positions[own].argmax(axis=0)],
        ]
    return surface.subset(np.unique(np.concatenate(chosen)))
