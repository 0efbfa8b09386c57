"""Taking `extras` and extensions from a glTF item, and putting them on one."""

import math
from collections.abc import Container, Mapping
from typing import Any

from npckit.core.passthrough import Properties
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.document import Document
from npckit.formats.gltf.extras import KEY

_OURS = (KEY, "targetNames")
# Deeper than any real data, and shallow enough for every recursion over it.
_DEEPEST = 64


def take(document: Document, item: Json, where: str, *, less: Container[str] = ()) -> Json:
    """Return the properties of `item`, `less` some extensions and what npckit itself reads."""
    stated = item.get("extras")
    if isinstance(stated, dict):
        ours = stated.get(KEY)
        others = {key: value for key, value in stated.items() if key not in _OURS}
        stated = others or (ours.get("extras") if isinstance(ours, dict) else None)
    extensions = item.get("extensions")
    extensions = extensions if isinstance(extensions, dict) else {}
    found: Json = {}
    for key, value in (
        ("extras", stated),
        ("extensions", {k: v for k, v in extensions.items() if k not in less and type(v) is dict}),
    ):
        if value is not None and value != {}:
            found[key] = writable(document, value, f"the {key} of {where}")
    return found


def writable(document: Document, value: Any, what: str, depth: int = 0) -> Any:
    """Copy `value`, with null for whatever JSON cannot hold."""
    # One camera or mesh may be copied for each of many nodes.
    document.unpacking(1 + len(value) // 16 if isinstance(value, str) else 1)
    if depth > _DEEPEST or (isinstance(value, float) and not math.isfinite(value)):
        document.drop(f"values in {what} that are not finite, or are nested too deeply")
        return None
    if isinstance(value, dict):
        return {key: writable(document, item, what, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [writable(document, item, what, depth + 1) for item in value]
    return value


def put(item: Json, properties: Properties) -> Json:
    """Add `properties` to `item`, beside the extras and extensions that it has, and return it."""
    for key, value in properties.items():
        if key not in item:
            item[key] = value
        elif isinstance(value, Mapping):
            item[key] = {**value, **item[key]}
        elif key == "extras":  # they are no object, so ours cannot stand beside them
            item[key] = {**item[key], KEY: {**item[key].get(KEY, {}), "extras": value}}
    return item
