"""Clips restated so that Godot plays them as glTF says: with no splines, and none too long."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.character import Note
from npckit.core.clip import Channel, Clip
from npckit.core.sampling import sample_channel
from npckit.core.surface import Surface
from npckit.engines.plan import Model

# Metres, for up to 2 m of height: the furthest that a vertex may be from npckit's in Godot.
TOLERANCE = 0.001
# Seconds. Godot takes a time within 1e-5 of its own size for a key's, and so blurs late keys.
LONGEST = 30
_RATES = (30, 60, 120, 240, 480, 960)
# Moments that are compared at once.
_BATCH = 2048


def tolerance(model: Model) -> float:
    """`TOLERANCE` for a model of this height."""
    return TOLERANCE * max(1.0, model.height / 2)


def straightened(model: Model) -> tuple[list[Clip], tuple[Note, ...]]:
    """The clips, with splines at the least rate that keeps half the tolerance; notes if none do."""
    clips, notes, limit = [], [], tolerance(model)
    surface = _witnesses(Surface.of(model.character))
    for clip in model.character.clips:
        for rate in _RATES:
            plain = without_splines(clip, rate)
            if (error := _error(surface, clip, plain)) <= limit / 2:
                break
        if error > limit:
            message = (
                f'{model.id}: Godot gets the splines of "{clip.name}" as {rate} keys a second, '
                f"which moves a vertex by up to {error * 1000:.1f} mm"
            )
            notes.append(Note("key_rate", message, value=error, where=clip.name))
        clips.append(plain)
    return clips, tuple(notes)


def without_splines(clip: Clip, rate: int) -> Clip:
    """`clip` with its splines as at least `rate` keys a second, and rotations of unit length."""

    def plain(channel: Channel) -> Channel:
        if channel.interpolation == "CUBICSPLINE":
            counts = np.ceil(np.diff(channel.times) * rate).astype(int)
            spans = zip(pairwise(channel.times), counts, strict=True)
            times = [np.linspace(*span, count, endpoint=False) for span, count in spans]
            return _at(channel, np.concatenate([*times, channel.times[-1:]]))
        # glTF allows more of an error in the length than Godot's slerp does.
        is_turn = channel.path == "rotation"
        return replace(channel, values=unit(channel.values)) if is_turn else channel

    return replace(clip, channels=tuple(map(plain, clip.channels)))


def pieces(clip: Clip) -> list[Clip]:
    """`clip`, which has no splines, in parts of one length that is at most `LONGEST`."""
    if clip.duration <= LONGEST:
        return [clip]

    def part(channel: Channel, start: float, end: float) -> Channel:
        inner = channel.times[(channel.times > start) & (channel.times < end)]
        cut = _at(channel, np.concatenate([[start], inner, [end]]))
        return replace(cut, times=cut.times - start)

    ends = np.linspace(0, clip.duration, math.ceil(clip.duration / LONGEST) + 1)
    return [
        replace(clip, channels=tuple(part(c, *span) for c in clip.channels), events=(), loop=False)
        for span in pairwise(ends)
    ]


def _at(channel: Channel, times: Array) -> Channel:
    steps = channel.interpolation == "STEP"
    values = sample_channel(channel, times)
    return Channel(channel.target, channel.path, times, values, "STEP" if steps else "LINEAR")


def _error(surface: Surface, clip: Clip, plain: Clip) -> float:
    """The most metres between `clip` and `plain`, between the keys that stand for a spline."""
    pairs = zip(clip.channels, plain.channels, strict=True)
    keys = [new.times for old, new in pairs if old.interpolation == "CUBICSPLINE"]
    # Not in the middle, where a curve that eases in and out meets its chord.
    times = np.unique(np.concatenate([[], *(k[:-1] + 0.3 * np.diff(k) for k in keys)]))
    batches = (times[first : first + _BATCH] for first in range(0, len(times), _BATCH))
    gaps = (surface.vertices(plain, each) - surface.vertices(clip, each) for each in batches)
    return max((float(np.linalg.norm(gap, axis=-1).max()) for gap in gaps), default=0.0)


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
