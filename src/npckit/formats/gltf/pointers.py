"""Channels that animate a material, a camera, a light or an extension, which are handed on.

In the model they are a clip's extension `POINTER`: the `duration` of the clip that they were keyed
for, and `channels`, each with its keys, the `owner` of what it drives, and a `path` within that.
"""

import re
from collections.abc import Callable

import numpy as np

from npckit.core.passthrough import LIGHTS, POINTER, Data, Ref
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.document import Document
from npckit.formats.gltf.targets import is_handed_on, pointer_of

_OWNED = re.compile(rf"/(materials|nodes|cameras|extensions/{LIGHTS}/lights)/([0-9]{{1,9}})(/.+)")
_TRANSFORM = "KHR_texture_transform"


def read_channels(
    document: Document, animation: Json, name: str, refer: Callable[[str, int], Ref | None]
) -> list[Json]:
    """Read the channels of `animation` that drive no joint or morph.

    `refer` makes the reference to a `material` or a `node`, or gives None if that is not read.
    """
    found = []
    for channel in animation.get("channels", ()):
        if not is_handed_on(pointer := pointer_of(channel["target"])):
            continue
        assert pointer is not None
        kind, path, owners = "root", pointer, list[Ref | None]([None])
        if owned := _OWNED.fullmatch(pointer):
            kind, path = owned[1].rpartition("/")[2], owned[3]
            indices = _holders(document, kind, int(owned[2]))
            refs = (refer("material" if kind == "materials" else "node", i) for i in indices)
            owners = [ref for ref in refs if ref]
        if not owners or not (owned or pointer.startswith("/extensions/")):
            document.drop(f'{pointer} channels of "{name}", which drive nothing that is kept')
            continue
        sampler = animation["samplers"][channel["sampler"]]
        keys: Json = {"interpolation": str(sampler.get("interpolation", "LINEAR"))}
        for key in ("input", "output"):
            values = document.accessor(sampler[key])
            values = np.nan_to_num(values).astype("<f4") if values.dtype.kind == "f" else values
            document.unpacking(len(owners) * values.size)
            keys[key] = Data(values.tobytes(), values.dtype.str, values.shape[1])
        found += [{"kind": kind, "owner": ref, "path": path, "sampler": keys} for ref in owners]
    return found


def _holders(document: Document, kind: str, index: int) -> list[int]:
    """Return the material or node at `index`, or the nodes of that camera or light."""
    if kind in ("materials", "nodes"):
        return [index] if index < len(document.root.get(kind, ())) else []
    nodes = document.items("nodes")
    document.unpacking(10 * len(nodes))
    if kind == "cameras":
        return [n for n, node in enumerate(nodes) if node.get("camera") == index]
    lights = (node.get("extensions", {}).get(LIGHTS, {}).get("light") for node in nodes)
    return [n for n, light in enumerate(lights) if light == index]


def scrolls(channel: Json) -> bool:
    """Return whether `channel` moves a material's texture over its UVs."""
    return channel["kind"] == "materials" and _TRANSFORM in channel["path"]


def write_channels(root: Json, used: set[str]) -> None:
    """Turn the extension of each written animation, whose marks are resolved, into channels."""
    for material in root.get("materials", ()):
        _pop(material)
    for animation in root.get("animations", ()):
        for channel in _pop(animation).get("channels", ()):
            if (pointer := _pointer(root, channel)) is None:
                continue
            used.update([POINTER, _TRANSFORM] if scrolls(channel) else [POINTER])
            target = {"path": "pointer", "extensions": {POINTER: {"pointer": pointer}}}
            samplers = animation.setdefault("samplers", [])
            entry = {"sampler": len(samplers), "target": target}
            animation["channels"] = [*animation.get("channels", ()), entry]
            samplers.append(channel["sampler"])
    if playable := [each for each in root.pop("animations", ()) if "channels" in each]:
        root["animations"] = playable


def _pop(item: Json) -> Json:
    found: Json = item.get("extensions", {}).pop(POINTER, {})
    if item.get("extensions") == {}:
        del item["extensions"]
    return found


def _pointer(root: Json, channel: Json) -> str | None:
    """Return the pointer of `channel` in `root`; None if the file has no such object."""
    kind, index, path = channel["kind"], channel["owner"], channel["path"]
    if kind == "cameras":
        index = root["nodes"][index].get("camera")
    elif kind == "lights":
        kind = f"extensions/{LIGHTS}/lights"
        index = root["nodes"][index].get("extensions", {}).get(LIGHTS, {}).get("light")
    pointer: str = path if kind == "root" else f"/{kind}/{index}{path}"
    found = root
    try:
        for key in pointer.split("/")[1:-1]:
            if scrolls(channel) and "index" in found:  # a transform that is the identity at rest
                found.setdefault("extensions", {}).setdefault(_TRANSFORM, {})
            found = found[int(key)] if isinstance(found, list) else found[key]
    except (LookupError, ValueError, TypeError):
        return None
    return pointer
