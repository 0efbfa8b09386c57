"""OGRE's own arithmetic in float64: keys, the hierarchy, skinning, and merging an animation.

Where versions differ, this is the older way (1.6 to 1.12), with the default linear rotations.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.errors import NpckitError
from npckit.core.sampling import as_times
from npckit.core.skeleton import Pose
from npckit.formats.ogre.rigs import Animation, Rig, Track

_STILL = Track(np.zeros(1), np.zeros((1, 3)), quat.IDENTITY[None], np.ones((1, 3)))
# OGRE takes two binding poses for the same within this distance, angle and scale.
_SAME_BIND = 1e-3


class Keys:
    """The tracks of `handles`, packed so that any bones can be read at any times in one step.

    Attributes:
        rows, times: [K], each key's place in `handles` and its time. A bone with no track has one.
        translations, rotations, scales: [K, n].
    """

    def __init__(self, animation: Animation, handles: Sequence[int]) -> None:
        tracks = [animation.tracks.get(handle, _STILL) for handle in handles] or [_STILL]
        counts = np.array([len(track.times) for track in tracks])
        self.length = animation.length
        self._ends = np.cumsum(counts)
        self.firsts = self._ends - counts
        self.rows = np.repeat(np.arange(len(tracks)), counts)
        self.times = np.concatenate([track.times for track in tracks])
        self.translations = np.concatenate([track.translations for track in tracks])
        self.rotations = np.concatenate([track.rotations for track in tracks])
        self.scales = np.concatenate([track.scales for track in tracks])
        # Complex numbers sort by row and then by time, with no rounding.
        self._sorted = self.rows + 1j * self.times

    def wrapped(self, times: Array) -> Array:
        """Times above the length start again; the length itself does not."""
        return np.where(times > self.length, np.fmod(times, self.length or np.inf), times)

    def at(self, rows: Array, times: Array) -> Pose:
        """[N, ...]: the change from the binding pose of each of `rows` [N] at its time [N]."""
        span = self.span(rows, times)
        return Pose(
            lerp(self.translations, *span), nlerp(self.rotations, *span), lerp(self.scales, *span)
        )

    def span(self, rows: Array | int, times: Array) -> tuple[Array, Array, Array]:
        """[N] each: the key before, the key after, and the share of the way between them.

        `rows` is one for each time or, which is faster, one for all.
        """
        first = self.firsts[rows]
        if isinstance(rows, int):
            after = first + np.searchsorted(self.times[first : self._ends[rows]], times)
        else:
            after = np.searchsorted(self._sorted, rows + 1j * times)
        before = np.maximum(after - 1, first)
        # Past its last key, a track heads for its first, as that comes round in the next loop.
        past = after == self._ends[rows]
        after = np.where(past, first, after)
        start = self.times[before]
        gap = self.times[after] + past * self.length - start
        return before, after, np.where(gap > 0, times - start, 0) / np.where(gap > 0, gap, 1)


def lerp(values: Array, before: Array, after: Array, share: Array) -> Array:
    """[N, n]: `share` [N] of the straight way between rows of `values`."""
    start = values.take(before, axis=0)
    result: Array = start + (values.take(after, axis=0) - start) * share[:, None]
    return result


def nlerp(values: Array, before: Array, after: Array, share: Array) -> Array:
    """As `lerp` for rotations: by the shorter arc, and brought back to unit length."""
    start, end = values.take(before, axis=0), values.take(after, axis=0)
    signed = np.where(np.einsum("ni,ni->n", start, end) < 0, -share, share)
    return unit(start * (1 - share)[:, None] + end * signed[:, None])


def local_poses(rig: Rig, animation: Animation, times: ArrayLike) -> Pose:
    """[F, B, ...]: each bone in its parent's space, at `times` in seconds."""
    keys, count = Keys(animation, rig.handles), len(rig.handles)
    moments = keys.wrapped(as_times(times))
    change = keys.at(np.repeat(np.arange(count), len(moments)), np.tile(moments, count))
    moves, turns, scales = (
        values.reshape(count, len(moments), -1).swapaxes(0, 1)
        for values in (change.translations, change.rotations, change.scales)
    )
    bind = rig.bind
    return Pose(
        bind.translations + moves, quat.multiply(bind.rotations, turns), bind.scales * scales
    )


def derived(rig: Rig, local: Pose) -> Pose:
    """`local` [..., B, ...] in model space. Scale passes down axis by axis, so nothing shears."""
    places, turns, scales = local.translations.copy(), local.rotations.copy(), local.scales.copy()
    parents = np.array(rig.parents)
    children = np.flatnonzero(parents >= 0)
    levels = generations(rig)[1:]
    for level in levels:
        above = parents[level]
        turns[..., level, :] = quat.multiply(turns[..., above, :], turns[..., level, :])
        scales[..., level, :] *= scales[..., above, :]
    above = parents[children]
    offsets = scales[..., above, :] * places[..., children, :]
    places[..., children, :] = quat.rotate(turns[..., above, :], offsets)
    for level in levels:
        places[..., level, :] += places[..., parents[level], :]
    return Pose(places, turns, scales)


def generations(rig: Rig) -> list[Array]:
    """The roots, then their children, and so on."""
    depths: list[int] = []
    for parent in rig.parents:
        depths.append(depths[parent] + 1 if parent >= 0 else 0)
    each = np.array(depths)
    return [np.flatnonzero(each == depth) for depth in range(max(depths) + 1)]


def model_poses(rig: Rig, animation: Animation, times: ArrayLike) -> Pose:
    """[F, B, ...]: each bone in model space, at `times` in seconds."""
    return derived(rig, local_poses(rig, animation, times))


def skinning(bound: Pose, posed: Pose) -> Array:
    """[..., B, 4, 4]: how bones move vertices, from their `bound` and `posed` in model space.

    The scale acts along the model's axes, not along the bone's.
    """
    turns = quat.multiply(posed.rotations, quat.inverse(bound.rotations))
    flat = bound.scales == 0
    scales = np.where(flat, 1, posed.scales) / np.where(flat, 1, bound.scales)
    matrices = affine.compose(posed.translations, turns, scales)
    matrices[..., :3, 3] -= affine.directions(matrices, bound.translations)
    return matrices


def rebased(animation: Animation, source: Rig, target: Rig) -> Animation:
    """`animation` of `source`, keyed so that it gives the same poses on `target`.

    Bones are matched by name. Those that `target` lacks are not added, so that all its animations
    play on one skeleton; `dropped` names the ones that had a track.
    """
    index = {name: bone for bone, name in enumerate(target.names)}
    ours = [bone for bone, name in enumerate(source.names) if name in index]
    theirs = [index[source.names[bone]] for bone in ours]
    _require_same_parents(source, target, ours, theirs)
    a, b = source.bind[ours], target.bind[theirs]
    moves = a.translations - b.translations
    turns = quat.multiply(quat.inverse(b.rotations), a.rotations)
    scales = np.where(b.scales == 0, 1, a.scales) / np.where(b.scales == 0, 1, b.scales)
    apart = np.column_stack([np.abs(moves), np.abs(scales - 1), quat.angle(turns)]).max(axis=1)
    products = quat.multiply(turns[:, None], np.eye(4))
    ends = np.unique([0.0, animation.length])
    held = Track(ends, *(np.tile(v, (len(ends), 1)) for v in ([0.0] * 3, quat.IDENTITY, [1.0] * 3)))
    tracks = {}
    for row, (bone, other) in enumerate(zip(ours, theirs, strict=True)):
        track = animation.tracks.get(source.handles[bone])
        if apart[row] > _SAME_BIND:
            track = track or held
            track = Track(
                track.times,
                moves[row] + track.translations,
                track.rotations @ products[row],
                scales[row] * track.scales,
            )
        if track is not None:
            tracks[target.handles[other]] = track
    moved = (source.names[source.bones[handle]] for handle in animation.tracks)
    lost = (name for name in moved if name not in index)
    return replace(animation, tracks=tracks, dropped=(*animation.dropped, *lost))


def _require_same_parents(source: Rig, target: Rig, ours: list[int], theirs: list[int]) -> None:
    other = target.source.name if target.source else "the model's skeleton"
    hint = "export the animation from the model's own rig"
    if not ours:
        raise NpckitError(f"it shares no bone's name with {other}", file=source.source, hint=hint)
    for pair in zip(ours, theirs, strict=True):
        here, there = (
            f'"{rig.names[rig.parents[bone]]}"' if rig.parents[bone] >= 0 else "nothing"
            for rig, bone in zip((source, target), pair, strict=True)
        )
        if here != there:
            cause = f'"{source.names[pair[0]]}" hangs from {here}, but from {there} in {other}'
            raise NpckitError(cause, file=source.source, hint=hint)
