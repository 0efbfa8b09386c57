"""From exact curves to linear channels: each track's own keys, and more only where it bends."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.clip import Channel, Property
from npckit.core.sampling import properties
from npckit.formats.ogre.motion import Motion
from npckit.formats.ogre.posing import Keys
from npckit.formats.ogre.rigs import Animation, Rig

Curve = Callable[[Array, Array], Array]

JUMP = 2e-6
"""How long the jump between two keys at one time is given, in seconds for each second gone by."""

# Where a blend by angle and a linear one are furthest apart, and where a product is from a line.
_TURNING, _STRAIGHT = (0.21, 0.79), (0.21, 0.5, 0.79)
# The most pieces that one span is cut into in each round, and the most keys of one property.
_PIECES, MOST_KEYS = (256, 8, 8), 500_000
# So many keys stay in the processor's cache from one step to the next.
_BATCH = 8192
# Changes below these are an exporter's rounding.
_NOISE: dict[Property, float] = {"translation": 1e-7, "rotation": 1e-7, "scale": 1.5e-6}


def channels(motion: Motion, allowed: float, levers: Array) -> list[Channel]:
    """Channels of which none alone puts anything off by more than `allowed`, a length.

    `levers` [B] is the distance from each bone to the furthest thing that it moves.
    """
    joints, bones = motion.joints, np.arange(len(levers))
    knots = own_times(motion.keys)
    plans: list[tuple[Property, Curve, Array, Array, Array]] = [
        ("translation", motion.translation, motion.moved_by, bones, np.full(len(bones), allowed)),
        ("rotation", motion.rotation, np.eye(len(bones), dtype=bool), bones, allowed / levers),
        ("scale", motion.scale, motion.scaled_by, bones, allowed / levers),
        ("scale", motion.helper_scale, motion.helped_by, joints.skinned, allowed / levers),
    ]
    found = []
    for path, curve, shaped_by, targets, tolerances in plans:
        rows, times = _gathered(*knots, shaped_by)
        if not len(rows):
            continue
        values = curve(rows, times)
        if path == "rotation" or motion.stretched.any():
            rows, times, values = _refined(curve, rows, times, values, tolerances)
        rest = properties(joints.skeleton.rest)[path]
        for bone, span in _spans(rows, values, rest[targets], _NOISE[path]):
            found.append(
                Channel(joints.skeleton.names[targets[bone]], path, times[span], values[span])
            )
    return found


def fewest_keys(rig: Rig, animations: Sequence[Animation], allowed: float, levers: Array) -> Array:
    """[A]: how many keys `channels` will add to each animation's rotations at least.

    How far the two blends part depends only on the angle between two keys, so nothing is baked.
    """
    tracks = [(n, *pair) for n, each in enumerate(animations) for pair in each.tracks.items()]
    if not tracks:
        return np.zeros(len(animations))
    counts = [len(track.times) for *_, track in tracks]
    owners, bones = np.repeat([(n, rig.bones[handle]) for n, handle, _ in tracks], counts, axis=0).T
    times = np.concatenate([track.times for *_, track in tracks])
    turns = unit(np.concatenate([track.rotations for *_, track in tracks]))
    lengths = np.array([each.length for each in animations])[owners]
    whole = (np.diff(owners) == 0) & (np.diff(bones) == 0) & (times[1:] <= lengths[1:])
    whole &= times[:-1] >= 0
    cosine = np.minimum(np.abs(np.einsum("ni,ni->n", turns[:-1], turns[1:])), 1)
    angle, share = np.arccos(cosine), _TURNING[0]
    apart = share * angle - np.arctan2(share * np.sin(angle), 1 - share + share * cosine)
    excess = np.nan_to_num(4 * np.sin(apart / 2) * levers[bones[1:]] / allowed) * whole
    added = _added(excess, np.minimum(_room(times), _PIECES[0]), turning=True).clip(0) // 1
    # Where there are too many, each span's share is rounded down.
    totals = np.bincount(owners[1:], added, len(animations))
    shares = MOST_KEYS / np.maximum(totals, MOST_KEYS)
    return np.bincount(owners[1:], added * shares[owners[1:]] // 1, len(animations))


def own_times(keys: Keys) -> tuple[Array, Array]:
    """(bones, times), in order: every track's keys within the animation, and both its ends."""
    bones = np.arange(len(keys.firsts))
    again = np.flatnonzero((np.diff(keys.times) == 0) & (np.diff(keys.rows) == 0))
    landed = _single(keys.times[again] + JUMP * np.maximum(keys.times[again], 1))
    rows = np.concatenate([keys.rows, keys.rows[again], bones, bones])
    times = np.concatenate([keys.times, landed, np.repeat([0, keys.length], len(bones))])
    return _ordered(rows, np.clip(times, 0, keys.length))


def _single(times: Array) -> Array:
    """As a GLB will hold them."""
    return times.astype(np.float32).astype(np.float64)


def _ordered(rows: Array, times: Array) -> tuple[Array, Array]:
    pairs = np.sort(rows + 1j * times, kind="stable")
    pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])[: len(pairs)]]
    return pairs.real.astype(np.int64), pairs.imag.copy()


def _gathered(rows: Array, times: Array, shaped_by: Array) -> tuple[Array, Array]:
    """For each bone, the times of the tracks that `shaped_by` [B, B] lists for it."""
    bones, others = np.nonzero(shaped_by)
    if len(bones) == len(shaped_by) and (bones == others).all():
        return rows, times
    firsts = np.searchsorted(rows, np.arange(len(shaped_by) + 1))
    counts = np.diff(firsts)[others]
    return _ordered(bones.repeat(counts), times[firsts[others].repeat(counts) + _counting(counts)])


def _counting(counts: Array) -> Array:
    """0 up to each of `counts`, one run after another."""
    result: Array = np.arange(counts.sum()) - (np.cumsum(counts) - counts).repeat(counts)
    return result


def _refined(
    curve: Curve, rows: Array, times: Array, values: Array, tolerances: Array
) -> tuple[Array, Array, Array]:
    """The keys, with each span cut evenly until glTF's blend stays within its bone's tolerance."""
    fresh = np.ones(len(rows), dtype=bool)
    for most in _PIECES:
        if len(rows) > MOST_KEYS:
            break
        widths = np.diff(times)
        room = _room(times)
        spans = np.flatnonzero((fresh[:-1] | fresh[1:]) & (np.diff(rows) == 0) & (room >= 2))
        excess = _batched(partial(_misses, curve, rows, times, values), spans)
        excess = np.nan_to_num(excess / tolerances[rows[spans]])
        added = _added(excess, np.minimum(room[spans], most), turning=values.shape[1] == 4)
        added = (added * min(1, MOST_KEYS / max(added.sum(), 1))).astype(np.int64)
        if not added.any():
            break
        at = spans.repeat(added)
        between = _single(
            times[at] + widths[at] * (_counting(added) + 1) / (added + 1).repeat(added)
        )
        values = np.insert(values, at + 1, _batched(curve, rows[at], between), axis=0)
        fresh = np.insert(np.zeros(len(rows), dtype=bool), at + 1, True)
        rows, times = np.insert(rows, at + 1, rows[at]), np.insert(times, at + 1, between)
    return rows, times, values


def _room(times: Array) -> Array:
    """[K - 1]: the most pieces that each span can be cut into, as float32 times."""
    room: Array = np.diff(times) / (2 * JUMP * np.maximum(times[1:], 1))
    return room


def _added(excess: Array, most: Array, *, turning: bool) -> Array:
    """[N]: the keys to add to spans that miss by `excess` tolerances, for `most` pieces at most."""
    # A miss falls with the square of a span's width, from about three times as high for a turn.
    pieces = np.ceil(np.sqrt(excess) * (2.8 if turning else 1.2))
    return np.where(excess > 1, np.minimum(pieces, most) - 1, 0)


def _batched(function: Callable[..., Array], *arrays: Array) -> Array:
    """`function` of `arrays` [N], a batch at a time."""
    firsts = range(0, max(len(arrays[0]), 1), _BATCH)
    return np.concatenate([function(*(a[at : at + _BATCH] for a in arrays)) for at in firsts])


def _misses(curve: Curve, rows: Array, times: Array, values: Array, spans: Array) -> Array:
    """[N]: how far glTF's blend gets from `curve` after each of the keys `spans` [N]."""
    start, end = values.take(spans, axis=0), values.take(spans + 1, axis=0)
    bones, began, widths = rows[spans], times[spans], times[spans + 1] - times[spans]
    shares = _TURNING if values.shape[1] == 4 else _STRAIGHT
    each = [_miss(start, end, share, curve(bones, began + share * widths)) for share in shares]
    worst: Array = np.max(each, axis=0)
    return worst


def _miss(start: Array, end: Array, share: float, exact: Array) -> Array:
    """[N]: how far glTF's blend is from `exact`; for rotations, as an angle."""
    if start.shape[1] == 3:
        return _length(start + (end - start) * share - exact)
    cosine = np.einsum("ni,ni->n", start, end)
    angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-9)
    sine = np.sin(angle)
    blend = start * (np.sin((1 - share) * angle) / sine)[:, None]
    blend += end * np.copysign(np.sin(share * angle) / sine, cosine)[:, None]
    result: Array = 2 * np.minimum(_length(blend - exact), _length(blend + exact))
    return result


def _length(vectors: Array) -> Array:
    result: Array = np.sqrt(np.einsum("ni,ni->n", vectors, vectors))
    return result


def _spans(
    rows: Array, values: Array, rest: Array, noise: float
) -> Iterator[tuple[int, slice | list[int]]]:
    """Each bone that leaves its `rest` [B, n], and its keys: only the two ends if it is still."""
    firsts = np.flatnonzero(np.diff(rows, prepend=-1))
    low, high = np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)
    resting = rest[rows[firsts]]
    leaves = np.maximum(high - resting, resting - low).max(axis=1) > noise
    varies = (high - low).max(axis=1) > noise
    for index, (first, end) in enumerate(pairwise([*firsts.tolist(), len(rows)])):
        if leaves[index]:
            yield int(rows[first]), slice(first, end) if varies[index] else sorted({first, end - 1})
