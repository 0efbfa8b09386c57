"""Writes OGRE skeletons, binary and XML, from plain data."""

import math
import struct
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax.saxutils import quoteattr


def turn(axis, degrees):
    """A quaternion about "x", "y", "z" or any vector."""
    vector = [float(axis == name) for name in "xyz"] if isinstance(axis, str) else axis
    half = math.radians(degrees) / 2
    return (*(math.sin(half) * v / math.hypot(*vector) for v in vector), math.cos(half))


@dataclass
class Bone:
    """`parent` is a name. With no `handle`, it is the bone's place in the list."""

    name: str
    parent: str | None = None
    position: tuple = (0, 0, 0)
    rotation: tuple = (0, 0, 0, 1)
    scale: tuple | None = None
    handle: int | None = None


@dataclass
class Key:
    time: float
    translation: tuple = (0, 0, 0)
    rotation: tuple = (0, 0, 0, 1)
    scale: tuple | None = None


@dataclass
class Anim:
    """`tracks` are lists of keys by bone name; `base` is (animation name, time)."""

    name: str
    length: float
    tracks: dict = field(default_factory=dict)
    base: tuple | None = None


def write_skeleton(path, bones, animations=(), *, links=(), order="<", xml=None):
    """XML if `xml`, or if the name ends in .xml. `links` are (file name, scale)."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".xml" if xml is None else xml:
        path.write_bytes(skeleton_xml(bones, animations, links=links).encode())
    else:
        path.write_bytes(skeleton_bytes(bones, animations, links=links, order=order))
    return path


def _handles(bones):
    return {b.name: index if b.handle is None else b.handle for index, b in enumerate(bones)}


def skeleton_bytes(bones, animations=(), *, links=(), order="<"):
    def pack(layout, *values):
        return struct.pack(order + layout, *values)

    def floats(*groups):
        values = [value for group in groups if group is not None for value in group]
        return pack(f"{len(values)}f", *values)

    def chunk(kind, body, uncounted=0):
        return pack("HI", kind, 6 + len(body) - uncounted) + body

    def line(text):
        return text.encode() + b"\n"

    handles = _handles(bones)
    newer = any(animation.base for animation in animations)
    parts = [pack("H", 0x1000), line("[Serializer_v1.80]" if newer else "[Serializer_v1.10]")]
    parts += [chunk(0x1010, pack("H", 0))] * newer
    for b in bones:
        body = pack("H", handles[b.name]) + floats(b.position, b.rotation, b.scale)
        parts.append(chunk(0x2000, line(b.name) + body, len(line(b.name))))
    for b in bones:
        if b.parent is not None:
            parts.append(chunk(0x3000, pack("HH", handles[b.name], handles[b.parent])))
    for a in animations:
        body = line(a.name) + pack("f", a.length)
        if a.base:
            body += chunk(0x4010, line(a.base[0]) + pack("f", a.base[1]))
        for name, keys in a.tracks.items():
            rows = (floats([k.time], k.rotation, k.translation, k.scale) for k in keys)
            body += chunk(
                0x4100, pack("H", handles[name]) + b"".join(chunk(0x4110, r) for r in rows)
            )
        parts.append(chunk(0x4000, body))
    parts += [chunk(0x5000, line(name) + pack("f", scale)) for name, scale in links]
    return b"".join(parts)


def skeleton_xml(bones, animations=(), *, links=()):
    def vector(tag, v):
        return "" if v is None else f'<{tag} x="{v[0]:.9g}" y="{v[1]:.9g}" z="{v[2]:.9g}"/>'

    def rotation(tag, q):
        sine = math.hypot(*q[:3])
        axis = vector("axis", [v / sine for v in q[:3]] if sine else (1, 0, 0))
        return f'<{tag} angle="{2 * math.atan2(sine, q[3]):.9g}">{axis}</{tag}>'

    handles = _handles(bones)
    lines = ['<?xml version="1.0"?>', "<skeleton>", "<bones>"]
    for b in bones:
        pose = vector("position", b.position) + rotation("rotation", b.rotation)
        pose += vector("scale", b.scale)
        lines.append(f'<bone id="{handles[b.name]}" name={quoteattr(b.name)}>{pose}</bone>')
    lines += ["</bones>", "<bonehierarchy>"]
    for b in bones:
        if b.parent is not None:
            lines.append(f"<boneparent bone={quoteattr(b.name)} parent={quoteattr(b.parent)}/>")
    lines += ["</bonehierarchy>", "<animations>"]
    for a in animations:
        lines.append(f'<animation name={quoteattr(a.name)} length="{a.length:.9g}">')
        if a.base:
            name, time = quoteattr(a.base[0]), a.base[1]
            lines.append(f'<baseinfo baseanimationname={name} basekeyframetime="{time}"/>')
        lines.append("<tracks>")
        for name, keys in a.tracks.items():
            lines.append(f"<track bone={quoteattr(name)}><keyframes>")
            for k in keys:
                pose = vector("translate", k.translation) + rotation("rotate", k.rotation)
                pose += vector("scale", k.scale)
                lines.append(f'<keyframe time="{k.time:.9g}">{pose}</keyframe>')
            lines.append("</keyframes></track>")
        lines.append("</tracks></animation>")
    lines += ["</animations>", "<animationlinks>"]
    lines += [f'<animationlink skeletonName={quoteattr(n)} scale="{s}"/>' for n, s in links]
    return "\n".join([*lines, "</animationlinks>", "</skeleton>", ""])
