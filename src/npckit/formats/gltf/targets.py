"""What an animation's channel drives, whether it names a node or has a JSON pointer."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from npckit.core.arrays import Array
from npckit.core.clip import Channel
from npckit.core.limits import clip_fits
from npckit.core.passthrough import POINTER
from npckit.core.sampling import sample_channel
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.document import Document

_POINTER = re.compile(
    r"/(nodes|meshes)/([0-9]+)/(?:(translation|rotation|scale|weights)|weights/([0-9]+))"
)
_SPLINE_KEYS_A_SECOND = 60


class Target(NamedTuple):
    """A property of a `node`, or of none (-1); with `morph`, only that one of its weights."""

    node: int
    path: Any
    morph: int | None = None


def pointer_of(target: Json) -> str | None:
    """Return the JSON pointer of a channel's `target`, if it has one."""
    pointer: str | None = target.get("extensions", {}).get(POINTER, {}).get("pointer")
    return pointer


def is_handed_on(pointer: str | None) -> bool:
    """Return whether `pointer` drives something other than a transform or morphs."""
    return pointer is not None and not _POINTER.fullmatch(pointer)


def targets_of(document: Document, target: Json) -> list[Target]:
    """What a channel's `target` drives. A mesh's weights are those of its nodes that have none."""
    if (pointer := pointer_of(target)) is None:
        if (node := target.get("node")) is not None:
            document.item("nodes", node)
        return [Target(-1 if node is None else node, target["path"])]
    if not (found := _POINTER.fullmatch(pointer)):
        return []
    kind, index, path = found[1], int(found[2]), found[3] or "weights"
    morph = None if found[4] is None else int(found[4])
    document.item(kind, index)
    if kind == "nodes":
        return [Target(index, path, morph)]
    nodes = document.items("nodes") if path == "weights" else []
    document.unpacking(10 * len(nodes))
    users = [n for n, node in enumerate(nodes) if node.get("mesh") == index]
    driven = [Target(n, path, morph) for n in users if "weights" not in nodes[n]]
    return driven or [Target(-1, pointer)]


def joined(document: Document, clip: str, curves: Mapping[int, Channel], rest: Array) -> Channel:
    """One channel of all weights from `curves` of single ones; the others hold their `rest` [n].

    Steps and lines stay exact. A spline is sampled.
    """
    kinds = {curve.interpolation for curve in curves.values()}
    moments = [curve.times for curve in curves.values()]
    if kinds != {"STEP"}:
        steps = (c.times[1:].astype("f4") for c in curves.values() if c.interpolation == "STEP")
        moments += [np.nextafter(times, np.float32(0)) for times in steps]
    for times in (c.times for c in curves.values() if c.interpolation == "CUBICSPLINE"):
        clip_fits(clip, times[-1])
        first, last = (math.ceil(time * _SPLINE_KEYS_A_SECOND) for time in times[[0, -1]])
        document.unpacking(last - first)
        moments.append((np.arange(first, last) / _SPLINE_KEYS_A_SECOND).astype("f4"))
    times = np.unique(np.concatenate(moments))
    document.unpacking(len(times) * len(rest))
    values = np.tile(rest, (len(times), 1))
    for morph, curve in curves.items():
        values[:, morph] = sample_channel(curve, times)[:, 0]
    target = next(iter(curves.values())).target
    return Channel(target, "weights", times, values, "STEP" if kinds == {"STEP"} else "LINEAR")
