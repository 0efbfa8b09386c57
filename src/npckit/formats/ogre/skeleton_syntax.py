"""The two spellings of a skeleton file, binary and XML, read but not yet checked."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.formats.ogre import xml
from npckit.formats.ogre.chunks import HEADER, Chunks
from npckit.formats.ogre.rigs import Link

_VERSIONS = ("[Serializer_v1.10]", "[Serializer_v1.80]")
_BLEND, _BONE, _PARENT, _LINK = 0x1010, 0x2000, 0x3000, 0x5000
_ANIMATION, _BASE, _TRACK, _KEY = 0x4000, 0x4010, 0x4100, 0x4110
# The lengths of a bone's chunk, which leaves out its name, and of a key's, where there is no scale.
_PLAIN_BONE, _PLAIN_KEY = 36, 38


@dataclass
class Take:
    """An animation. Each track is a handle and keys [K, 11]: time, rotation, translation, scale."""

    name: str
    length: float
    base: tuple[str, float] | None = None
    tracks: list[tuple[int, Array]] = field(default_factory=list)


@dataclass
class Stated:
    """A file. Each bone is a handle, a name and ten numbers: position, rotation and scale."""

    bones: list[tuple[int, str, Sequence[float]]] = field(default_factory=list)
    parents: dict[int, int] = field(default_factory=dict)
    takes: list[Take] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    unknown: list[int] = field(default_factory=list)


def from_binary(data: bytes) -> Stated:
    """A `.skeleton`."""
    chunks, stated = Chunks(data), Stated()
    if chunks.version not in _VERSIONS:
        raise NpckitError(
            f"it is {chunks.version}, not a skeleton that npckit reads",
            hint=f"give {' or '.join(_VERSIONS)}, or the XML that OgreXMLConverter makes of it",
        )
    starts: list[int] = []
    tracks: list[tuple[Take, int, int]] = []
    for kind, length in chunks:
        if kind == _BONE:
            name = chunks.string()
            handle, *values = chunks.read("H7f")
            values += chunks.read("3f") if _has_scale(chunks, length, name) else (1, 1, 1)
            stated.bones.append((handle, name, values))
        elif kind == _PARENT:
            child, parent = chunks.read("HH")
            stated.parents[child] = parent
        elif kind == _ANIMATION:
            stated.takes.append(Take(chunks.string(), *chunks.read("f")))
        elif kind == _BASE and stated.takes:
            stated.takes[-1].base = chunks.string(), chunks.read("f")[0]
        elif kind == _TRACK and stated.takes:
            tracks.append((stated.takes[-1], chunks.read("H")[0], len(starts)))
            _pass_keys(chunks, starts)
        elif kind == _LINK:
            stated.links.append(Link(chunks.string(), *chunks.read("f")))
        elif kind == _BLEND:
            chunks.read("H")
        elif kind in (_BASE, _TRACK, _KEY):
            raise chunks.damaged("it has keys that belong to no animation or track")
        else:
            stated.unknown.append(kind)
            chunks.skip(length)
    keys = _gather_keys(chunks, np.array(starts, dtype=np.int64))
    ends = [first for *_, first in tracks[1:]] + [len(starts)]
    for (take, handle, first), end in zip(tracks, ends, strict=False):
        take.tracks.append((handle, keys[first:end]))
    return stated


def _has_scale(chunks: Chunks, length: int, name: str) -> bool:
    """Some exporters count the name in a bone's length, so what follows settles a doubt."""
    if length <= _PLAIN_BONE or length != _PLAIN_BONE + len(name.encode()) + 1:
        return length > _PLAIN_BONE
    after = chunks.data[chunks.at : chunks.at + HEADER]
    if len(after) < HEADER:
        return False
    kind, size = struct.unpack(chunks.order + "HI", after)
    return kind not in (_BONE, _PARENT, _ANIMATION, _LINK) or not 0 < size <= len(chunks.data)


def _pass_keys(chunks: Chunks, starts: list[int]) -> None:
    """Move past a track's keys, adding where each starts. Most of a file is keys."""
    header = struct.Struct(chunks.order + "HI").unpack_from
    data, at, last = chunks.data, chunks.at, len(chunks.data) - HEADER
    while at <= last:
        kind, length = header(data, at)
        if kind != _KEY:
            break
        starts.append(at)
        at += _PLAIN_KEY + 12 if length > _PLAIN_KEY else _PLAIN_KEY
    chunks.advance(at - chunks.at)


def _gather_keys(chunks: Chunks, starts: Array) -> Array:
    padded = np.frombuffer(chunks.data + bytes(48), np.uint8)
    rows = np.lib.stride_tricks.sliding_window_view(padded, 48)[starts + 2]
    keys: Array = rows.view(chunks.order + "f4")[:, 1:].astype(np.float64)
    keys[rows.view(chunks.order + "u4")[:, 0] <= _PLAIN_KEY, 8:] = 1
    return keys


def from_xml(data: bytes, path: Path) -> Stated:
    """A `.skeleton.xml`."""
    root, stated = xml.parse(data, path, "skeleton"), Stated()
    bones = root.findall("bones/bone")
    places = xml.numbers([bone.find("position") for bone in bones], "xyz", 0)
    rows = np.hstack([places, _rotations(bones, "rotation"), _scales(bones)]).tolist()
    for index, (bone, row) in enumerate(zip(bones, rows, strict=True)):
        stated.bones.append((int(xml.number(bone, "id", index)), xml.text(bone, "name"), row))
    handles = {name: handle for handle, name, _ in stated.bones}

    def handle_of(element: Element, attribute: str) -> int:
        name = xml.text(element, attribute)
        if name not in handles:
            cause = f'a <{element.tag}> names the bone "{name}", and there is none'
            raise NpckitError(cause, hint=did_you_mean(name, handles))
        return handles[name]

    for pair in root.findall("bonehierarchy/boneparent"):
        stated.parents[handle_of(pair, "bone")] = handle_of(pair, "parent")
    for element in root.findall("animations/animation"):
        # Times are rounded as OGRE rounds them, so that both spellings give the same keys.
        take = Take(xml.text(element, "name"), float(np.float32(xml.number(element, "length"))))
        with located(path, f'animation "{take.name}"'):
            if (base := element.find("baseinfo")) is not None:
                time = xml.number(base, "basekeyframetime", 0)
                take.base = base.get("baseanimationname", ""), time
            tracks = element.findall("tracks/track")
            frames = [track.findall("keyframes/keyframe") for track in tracks]
            keys = _keys([frame for each in frames for frame in each])
            spans = pairwise(np.cumsum([0, *map(len, frames)]))
            for track, (first, end) in zip(tracks, spans, strict=True):
                take.tracks.append((handle_of(track, "bone"), keys[first:end]))
        stated.takes.append(take)
    for link in root.findall("animationlinks/animationlink"):
        stated.links.append(Link(xml.text(link, "skeletonName"), xml.number(link, "scale", 1)))
    return stated


def _keys(frames: Sequence[Element]) -> Array:
    times = xml.numbers(frames, ["time"]).astype(np.float32)
    moves = xml.numbers([frame.find("translate") for frame in frames], "xyz", 0)
    return np.hstack([times, _rotations(frames, "rotate"), moves, _scales(frames)])


def _rotations(owners: Sequence[Element], tag: str) -> Array:
    turns = [owner.find(tag) for owner in owners]
    axes = xml.numbers([None if turn is None else turn.find("axis") for turn in turns], "xyz", 0)
    return quat.from_rotvec(unit(axes) * xml.numbers(turns, ["angle"], 0))


def _scales(owners: Sequence[Element]) -> Array:
    scales = [owner.find("scale") for owner in owners]
    uniform = np.array([scale is not None and "factor" in scale.attrib for scale in scales], bool)
    factors = xml.numbers(scales, ["factor"], 1)
    return np.where(uniform[:, None], factors, xml.numbers(scales, "xyz", 1))
