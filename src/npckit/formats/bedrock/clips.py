"""Baking animations into clips of linear keys."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.clip import Channel, Clip, constant
from npckit.core.limits import Budget, clip_fits
from npckit.core.names import listed, unique
from npckit.core.skeleton import Skeleton
from npckit.formats.bedrock import curves, easing, values
from npckit.formats.bedrock.model import Animation, Bone, Dialect, Track, point, rotation
from npckit.formats.bedrock.molang import Machine

_RATE = 60
# Degrees between keys. Quaternions take the short way, so a fast spin needs more of them.
_WIDEST_TURN = 30
# Seconds: how long a jump takes, and the longest cycle that is looked for.
_JUMP, _LONGEST_CYCLE = 1e-4, 12
# Seconds given to a clip of no length that is a pose, and to one that moves but never repeats.
_POSE, _ENDLESS = 1.0, 4.0
_MOST_SAMPLES, _MOST_STEPS = 4_000_000, 500_000

# The id, level and wording of each thing that is reported once for all the clips.
_REPORTS = {
    "unknown": Note("molang", "took 0 for Molang that only a game can answer: {}"),
    "random": Note("molang", "took the mean of what is random in a game: {}"),
    "infinite": Note("molang", "an expression gives no usable number, so took 0 there, in {}"),
    "easing": Note("easing", "took unknown easings to be linear: {}"),
    "bones": Note("dropped", "dropped the keys of bones that the model lacks: {}"),
    "empty": Note("dropped", "dropped clips that hold nothing: {}", "info"),
    "late": Note("dropped", "dropped events that lie outside their clip: {}"),
    "pose": Note("length", f"poses with no length were given {_POSE:g} s: {{}}", "info"),
    "keys": Note("length", "clips with no length end at their last key: {}", "info"),
    "cycle": Note("length", "clips with no length end where they repeat: {}", "guess"),
    "endless": Note("length", f"clips with no length or cycle were cut at {_ENDLESS:g} s: {{}}"),
}


def bake(
    animations: Sequence[Animation], bones: Sequence[Bone], skeleton: Skeleton, dialect: Dialect
) -> tuple[tuple[Clip, ...], list[Note]]:
    """The clips on `skeleton`, which was made of `bones`, and what was guessed or lost."""
    baker = _Baker(bones, skeleton, dialect)
    clips: list[Clip] = []
    notes: list[Note] = []
    for name, animation in zip(unique(a.name for a in animations), animations, strict=True):
        notes += animation.notes
        with values.within(f'clip "{name}"'), np.errstate(all="ignore"):
            if clip := baker.clip(replace(animation, name=name)):
                clips.append(clip)
    for kind, note in _REPORTS.items():
        if names := baker.reports[kind]:
            notes.append(replace(note, message=note.message.format(listed(names))))
    return tuple(clips), notes


class _Baker:
    def __init__(self, bones: Sequence[Bone], skeleton: Skeleton, dialect: Dialect) -> None:
        self.reports: dict[str, list[str]] = {kind: [] for kind in _REPORTS}
        self._bones, self._skeleton, self._dialect = bones, skeleton, dialect
        self._folded = {name.casefold(): joint for name, joint in skeleton.indices.items()}
        self._samples = Budget(_MOST_SAMPLES, f"its clips need over {_MOST_SAMPLES:,} keys")
        self._steps = Budget(_MOST_STEPS, "its Molang takes too many steps")

    def clip(self, animation: Animation) -> Clip | None:
        name = animation.name
        if not (animation.tracks or animation.events or animation.length > 0):
            self.reports["empty"].append(name)
            return None
        length = self._length(animation)
        # Expressions may share variables, so they all run at the same times, in the file's order,
        # even those of a bone that the model lacks.
        scripted = [track for track in animation.tracks if track.is_scripted]
        shared = Machine(self._times(scripted, length), self._steps)
        channels = {}
        for track in animation.tracks:
            joint = self._joint(track.bone)
            machine = shared
            if not track.is_scripted:
                machine = Machine(self._times([track], length), self._steps)
            sampled = self._sample(track, machine, animation)
            if joint is not None:
                channels[joint, track.path] = self._channel(joint, track, machine.times, sampled)
            self.reports["easing"] += [
                k.easing for k in track.keys if not easing.is_known(k.easing)
            ]
            self.reports["easing"] += [k.mode for k in track.keys if k.mode not in curves.MODES]
        self.reports["unknown"] += sorted(shared.unknown)
        self.reports["random"] += sorted(shared.random)
        events = sorted(animation.events, key=lambda event: event.time)
        self.reports["late"] += [f"{e.name} in {name}" for e in events if not 0 <= e.time <= length]
        kept = tuple(event for event in events if 0 <= event.time <= length)
        held = constant(self._bones[0].name, "rotation", self._skeleton.rest.rotations[0], length)
        return Clip(name, tuple(channels.values()) or (held,), loop=animation.loop, events=kept)

    def _joint(self, bone: str) -> int | None:
        joint = self._skeleton.indices.get(bone)
        if joint is None and self._dialect == "blockbench":
            joint = self._folded.get(bone.casefold())
        if joint is None:
            self.reports["bones"].append(bone)
        return joint

    def _sample(self, track: Track, machine: Machine, animation: Animation) -> Array:
        self._samples.spend(len(machine.times))
        sampled = curves.sample(track, machine, animation.loop, self._dialect)
        usable = np.abs(sampled) <= values.LARGEST
        if not usable.all():
            self.reports["infinite"].append(animation.name)
        return np.where(usable, sampled, 0)

    def _length(self, animation: Animation) -> float:
        length, name = animation.length, animation.name
        if length <= 0:
            times = [key.time for track in animation.tracks for key in track.keys]
            if (length := max(times, default=0)) > 0:
                self.reports["keys"].append(name)
            else:
                length = max([self._cycle(animation), *(event.time for event in animation.events)])
        clip_fits(name, length)
        return max(length, 10 * _JUMP)

    def _cycle(self, animation: Animation) -> float:
        """The seconds after which a clip of nothing but expressions repeats."""
        lags = _LONGEST_CYCLE * _RATE
        machine = Machine(np.arange(2 * lags + 2) / _RATE, self._steps)
        columns = [self._sample(t, machine, animation) for t in animation.tracks if t.is_scripted]
        moving = [c / np.ptp(c) for three in columns for c in three.T if np.ptp(c) > 1e-9]
        if not moving:
            self.reports["pose"].append(animation.name)
            return _POSE
        # Squares are unevenly spaced, so that no rhythm can hide between them.
        probes = np.arange(math.isqrt(lags) + 1) ** 2
        later = probes + np.arange(lags + 2)[:, None]
        misses = np.max([np.abs(c[later] - c[probes]).max(axis=1) for c in moving], axis=0)
        for lag in range(2, lags + 1):
            if misses[lag] < min(0.01, misses[lag - 1]) and misses[lag] <= misses[lag + 1]:
                self.reports["cycle"].append(f"{animation.name} ({lag / _RATE:.3g} s)")
                return lag / _RATE
        self.reports["endless"].append(animation.name)
        return _ENDLESS

    def _times(self, tracks: Sequence[Track], length: float) -> Array:
        """From 0 to `length`: every key, both sides of every jump, and enough between them."""
        exact = [np.array([0, length])]
        exact += [times for track in tracks for times in self._corners(track)]
        times = np.unique(np.concatenate(exact).clip(0, length))
        if any(map(_bends, tracks)):
            grid = np.arange(1, math.ceil(length * _RATE)) / _RATE
            above = np.searchsorted(times, grid).clip(1, len(times) - 1)
            is_clear = np.minimum(times[above] - grid, grid - times[above - 1]) > 10 * _JUMP
            times = np.union1d(times, grid[is_clear])
        # A GLB's times are float32, and must still rise.
        distinct: Array = times[np.append(np.diff(times.astype(np.float32)) > 0, True)]
        return distinct

    def _corners(self, track: Track) -> Iterable[Array]:
        jumps = [key.time for key in track.keys if key.pre != key.post]
        for start, end in pairwise(track.keys):
            if start.mode == "step" or start.time == end.time:
                jumps.append(end.time)
            elif stairs := easing.steps(end):
                self._samples.spend(stairs)
                jumps += np.linspace(start.time, end.time, stairs + 1)[1:].tolist()
            elif track.path == "rotation":
                turn = max(abs(a.value - b.value) for a, b in zip(start.post, end.pre, strict=True))
                parts = math.ceil(min(values.LARGEST, turn) / _WIDEST_TURN)
                if parts > max(1, (end.time - start.time) * _RATE):
                    self._samples.spend(parts)
                    yield np.linspace(start.time, end.time, parts + 1)
        yield np.array([key.time for key in track.keys] + jumps)
        yield np.array([time - max(_JUMP, time * 1e-6) for time in jumps])

    def _channel(self, joint: int, track: Track, times: Array, sampled: Array) -> Channel:
        changes = np.diff(sampled, axis=0).any(axis=1)
        needed = np.append(True, changes) | np.append(changes, True)
        times, sampled = times[needed], sampled[needed]
        bone = self._bones[joint]
        if track.path == "rotation":
            sampled = quat.continuous(rotation(bone.angles + sampled))
        elif track.path == "translation":
            sampled = self._skeleton.rest.translations[joint] + point(sampled)
        return Channel(bone.name, track.path, times, sampled)


def _bends(track: Track) -> bool:
    """Whether straight lines between its keys would not do. Angles blend axis by axis."""
    if track.is_scripted:
        return True
    is_shaped = any(k.mode not in ("linear", "step") or k.easing != "linear" for k in track.keys)
    return len(track.keys) > 1 and (is_shaped or track.path == "rotation")
