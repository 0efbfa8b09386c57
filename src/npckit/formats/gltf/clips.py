"""Animations, read and written."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, frozen, unit
from npckit.core.character import Character, Note
from npckit.core.clip import WIDTHS, Channel, Clip, Property, constant
from npckit.core.errors import NpckitError
from npckit.core.limits import MAX_CLIPS, MAX_RESTING_CHANNELS, at_most
from npckit.core.names import unique
from npckit.core.passthrough import POINTER
from npckit.core.sampling import properties, sample_channel
from npckit.formats.gltf import extras
from npckit.formats.gltf.builder import Builder
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.document import Document
from npckit.formats.gltf.properties import put
from npckit.formats.gltf.targets import joined, targets_of

# Rotations stored as bytes, or typed to three digits, are this far from unit length.
_UNIT_TOLERANCE = 0.005

Morphing = Mapping[int, tuple[list[str], Array]]
"""By node index: the names of its meshes, and the weights [n] of their morphs at rest."""


def read_clips(
    document: Document,
    joints: Mapping[int, str],
    morphing: Morphing,
    passthrough: Sequence[Json],
) -> tuple[list[Clip], dict[str, Json]]:
    """Read every animation that drives a joint or a morph. `joints` has names by node index.

    `passthrough` has each animation's. Also returns the others, as `Passthrough.items`.
    """
    animations = document.items("animations")
    at_most(len(animations), MAX_CLIPS, "clips")
    names = unique(str(a.get("name") or f"animation_{i}") for i, a in enumerate(animations))
    reader, clips, others = _Reader(document, joints, morphing), [], {}
    for name, animation, held in zip(names, animations, passthrough, strict=True):
        with document.at(f'clip "{name}"'):
            channels = reader.channels(name, animation)
            clip = Clip(name, channels, passthrough=held)
            if pointers := held.get("extensions", {}).get(POINTER):
                pointers["duration"] = clip.duration
            if channels or not animation.get("channels"):
                clips.append(extras.onto_clip(clip, animation))
            elif pointers:
                others[f"animations/{name}"] = {"name": name} | held
    return clips, others


class _Reader:
    """Reads channels. Clips often share them, and channels their key times: each is read once."""

    def __init__(self, document: Document, joints: Mapping[int, str], morphing: Morphing) -> None:
        self._document, self._joints, self._morphing = document, joints, morphing
        self._times: dict[int, tuple[Array, bool]] = {}
        self._known: dict[tuple[object, ...], Channel] = {}

    def channels(self, clip: str, animation: Json) -> tuple[Channel, ...]:
        document, morphing = self._document, self._morphing
        found: dict[tuple[int, Property], Channel] = {}
        singles: dict[int, dict[int, Channel]] = {}
        for entry in animation.get("channels", ()):
            for node, path, morph in targets_of(document, entry["target"]):
                if path in WIDTHS and node in self._joints:
                    target, width = self._joints[node], WIDTHS[path]
                elif path == "weights" and node in morphing:
                    target, width = morphing[node][0][0], len(morphing[node][1])
                else:
                    document.drop(f'{path} channels of "{clip}" that drive no joint or morph')
                    continue
                if entry["sampler"] < 0:
                    raise IndexError("a channel's sampler is negative")
                sampler = animation["samplers"][entry["sampler"]]
                if morph is None:
                    found[node, path] = self._read(clip, sampler, target, path, width)
                elif morph < width:
                    singles.setdefault(node, {})[morph] = self._read(clip, sampler, target, path, 1)
                else:
                    raise IndexError(f'"{target}" has no morph target {morph}')
        for node, curves in singles.items():
            found[node, "weights"] = joined(document, clip, curves, morphing[node][1])
        others = [
            replace(channel, target=other)
            for (node, path), channel in found.items()
            if path == "weights"
            for other in morphing[node][0][1:]
        ]
        return (*found.values(), *others)

    def _read(self, clip: str, sampler: Json, target: str, path: Property, width: int) -> Channel:
        if sampler["input"] not in self._times:
            keys = frozen(self._document.accessor(sampler["input"])[:, 0], np.float64)
            in_order = not (keys[0] < 0 or (keys[1:] <= keys[:-1]).any())
            self._times[sampler["input"]] = keys, in_order
        keys, in_order = self._times[sampler["input"]]
        key = sampler["input"], sampler["output"], sampler.get("interpolation"), target, path, width
        if channel := self._known.get(key):
            self._document.unpacking(channel.values.size)  # later steps copy it for each clip
        else:
            channel = _channel(self._document, sampler, target, path, keys, width)
            self._known[key] = channel
        if in_order:
            return channel
        message = f'keys of "{clip}" were out of order or before time 0'
        self._document.notes.append(Note("key_times", message))
        return _in_order(channel)


def _channel(
    document: Document, sampler: Json, target: str, path: Property, times: Array, width: int
) -> Channel:
    interpolation = sampler.get("interpolation", "LINEAR")
    if interpolation not in ("LINEAR", "STEP", "CUBICSPLINE"):
        raise KeyError(interpolation)
    cubic = interpolation == "CUBICSPLINE"
    size = len(times) * width * (3 if cubic else 1)
    output = document.accessor(sampler["output"], expected=size).astype(np.float64)
    if output.size != size:
        raise ValueError(f'the {path} values of "{target}" do not fit its {len(times)} keys')
    rows = output.reshape(len(times), -1, width)
    values = rows[:, 1 if cubic else 0]
    if path == "rotation":
        values = _unit_rotations(values)
    return Channel(target, path, times, values, interpolation, rows[:, ::2] if cubic else None)


def _unit_rotations(values: Array) -> Array:
    """Keys that are as near unit length as glTF asks keep their exact bits."""
    squares = np.einsum("ki,ki->k", values, values)
    if not np.abs(squares - 1).max() > 2 * _UNIT_TOLERANCE:
        return values
    return np.where(squares[:, None] == 0, quat.IDENTITY, unit(values))


def _in_order(channel: Channel) -> Channel:
    """`channel` with its keys sorted, and cut at time 0."""
    order = np.argsort(channel.times, kind="stable")
    tangents = None if channel.tangents is None else channel.tangents[order]
    channel = replace(
        channel, times=channel.times[order], values=channel.values[order], tangents=tangents
    )
    first = max(0, int(np.searchsorted(channel.times, 0, side="right")) - 1)
    times, values = channel.times[first:].copy(), channel.values[first:].copy()
    if times[0] < 0:
        times[0], values[0] = 0, sample_channel(channel, 0)[0]
    tangents = None if tangents is None else tangents[first:]
    return replace(channel, times=_rising(times), values=values, tangents=tangents)


def _rising(times: Array) -> Array:
    """float32 times, each after the last. Two keys at one moment are a jump, and stay one."""
    keys = times.astype("<f4")
    if (keys[1:] <= keys[:-1]).any():
        for index in range(1, len(keys)):
            keys[index] = max(keys[index], np.nextafter(keys[index - 1], np.float32(np.inf)))
    return keys


def write_clips(
    builder: Builder, character: Character, joints: Mapping[str, int], meshes: Mapping[str, int]
) -> None:
    """Add every clip. `joints` and `meshes` give node indices by name.

    Engines leave a property where the last clip put it, so each clip also keys, at rest, whatever
    another one drives. Layers are the exception: they are meant to leave the rest alone.
    """
    rests: dict[tuple[str, Property], Array] = {
        (name, path): value
        for path, values in properties(character.skeleton.rest).items()
        for name, value in zip(character.skeleton.names, values, strict=True)
    }
    for mesh in character.meshes:
        if mesh.morphs:
            rests[mesh.name, "weights"] = np.array([morph.weight for morph in mesh.morphs])
    keyed = [
        {(c.target, c.path): c for c in clip.channels if (c.target, c.path) in rests}
        for clip in character.clips
    ]
    driven = list(dict.fromkeys(key for channels in keyed for key in channels))
    pairs = list(zip(character.clips, keyed, strict=True))
    if sum(len(driven) - len(own) for clip, own in pairs if not clip.layer) > MAX_RESTING_CHANNELS:
        raise NpckitError(
            f"its {len(pairs):,} clips must each key all {len(driven):,} properties that any of "
            f"them drives, which adds over {MAX_RESTING_CHANNELS:,} channels",
            hint="keep fewer clips, or split them among files",
        )

    # These number clips times joints, so each distinct one is made once.
    @cache
    def ends(duration: float) -> int:
        return builder.accessor(_rising(np.unique([0.0, duration]))[:, None], bounds=True)

    held: dict[tuple[tuple[str, Property], bool], int] = {}

    def resting(key: tuple[str, Property], duration: float) -> Json:
        if (shape := (key, duration > 0)) not in held:
            held[shape] = _write_sampler(builder, constant(*key, rests[key], duration))["output"]
        return {"input": ends(duration), "output": held[shape]}

    @cache
    def entry(sampler: int, key: tuple[str, Property]) -> Json:
        node = (meshes if key[1] == "weights" else joints)[key[0]]
        return {"sampler": sampler, "target": {"node": node, "path": key[1]}}

    for clip, own in pairs:
        # glTF has no animation without a channel.
        wanted = [] if clip.layer and own else driven or list(rests)[:1]
        others = [key for key in wanted if key not in own]
        samplers = [_write_sampler(builder, channel) for channel in own.values()]
        samplers += [resting(key, clip.duration) for key in others]
        if samplers:
            entries = [entry(*pair) for pair in enumerate([*own, *others])]
            animation = {"name": clip.name, "channels": entries, "samplers": samplers}
            builder.add("animations", put(animation | extras.for_clip(clip), clip.passthrough))
    for kind, stated in character.passthrough.items.items():
        if kind.startswith("animations/"):
            builder.add("animations", dict(stated))


def _write_sampler(builder: Builder, channel: Channel) -> Json:
    values, tangents, interpolation = channel.values, channel.tangents, channel.interpolation
    if len(values) == 1 and tangents is not None:
        tangents, interpolation = None, "LINEAR"  # glTF's spline needs two keys
    if channel.path == "rotation":
        values = _unit_rotations(values)
        # A spline goes through its keys as they are, so a change of sign would change the motion.
        values = quat.continuous(values) if tangents is None else values
    if tangents is not None:
        values = np.stack([tangents[:, 0], values, tangents[:, 1]], axis=1)
    sampler: Json = {
        "input": builder.accessor(_rising(channel.times)[:, None], bounds=True),
        "output": builder.accessor(values.reshape(-1, WIDTHS.get(channel.path, 1)).astype("<f4")),
    }
    return sampler if interpolation == "LINEAR" else sampler | {"interpolation": interpolation}
