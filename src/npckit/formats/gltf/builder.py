"""A GLB being put together: its lists, and one buffer in which equal data is held once."""

import hashlib
import json
from collections.abc import Hashable

import numpy as np

from npckit.core.arrays import Array
from npckit.formats.gltf import container
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.document import COMPONENTS, WIDTHS

VERTICES, INDICES = 34962, 34963

_CODES = {dtype: code for code, dtype in COMPONENTS.items()}
_TYPES = {width: name for name, width in WIDTHS.items()}


class Builder:
    """`root` is the JSON; `used` and `required` are the names of extensions."""

    def __init__(self, root: Json) -> None:
        self.root = root
        self.used: set[str] = set()
        self.required: set[str] = set()
        self._binary = bytearray()
        self._seen: dict[Hashable, int] = {}
        self._shared_view: Json | None = None
        self._shared_data = bytearray()

    def add(self, kind: str, item: Json) -> int:
        """Append to a top-level list, and return the index."""
        items = self.root.setdefault(kind, [])
        items.append(item)
        return len(items) - 1

    def add_once(self, kind: str, item: Json, *, key: Hashable = None) -> int:
        """As `add`, unless an equal item, or one with the same `key`, is there."""
        key = kind, json.dumps(item, default=hash) if key is None else key
        if key not in self._seen:
            self._seen[key] = self.add(kind, item)
        return self._seen[key]

    def view(self, data: bytes, target: int | None = None, stride: int | None = None) -> int:
        """A buffer view of `data`."""
        key = hashlib.sha256(data).digest(), target, stride
        if key not in self._seen:
            view = {"target": target, "byteStride": stride}
            view = {name: value for name, value in view.items() if value}
            self._seen[key] = self.add("bufferViews", self._place(data) | view)
        return self._seen[key]

    def accessor(self, values: Array, target: int | None = None, *, bounds: bool = False) -> int:
        """An accessor of `values` [count, n]. All keys of clips share one buffer view."""
        data = values.tobytes()
        key = hashlib.sha256(data).digest(), values.dtype, values.shape, target, bounds
        if key not in self._seen:
            accessor = _describe(values, bounds)
            if target or accessor["type"] == "MAT4":
                stride = len(data) // len(values) if target == VERTICES else None
                accessor["bufferView"] = self.view(data, target, stride)
            else:
                self._shared_view = self._shared_view or {"buffer": 0}
                shared = self.add_once("bufferViews", self._shared_view, key="shared")
                accessor |= {"bufferView": shared, "byteOffset": len(self._shared_data)}
                self._shared_data += data
            self._seen[key] = self.add("accessors", accessor)
        return self._seen[key]

    def offsets(self, values: Array, *, bounds: bool = False) -> int:
        """An accessor of a morph's float32 `values` [V, 3]: sparse, if most of them are zero."""
        x, y, z = values.T != 0  # many times faster than `any` along so short an axis
        rows = np.flatnonzero(x | y | z).astype("<u4")
        if len(rows) > len(values) // 3:
            return self.accessor(values, VERTICES, bounds=bounds)
        # Some importers refuse an accessor with no data at all.
        rows = rows if len(rows) else np.zeros(1, "<u4")
        sparse = {
            "count": len(rows),
            "indices": {
                "bufferView": self.view(rows.tobytes()),
                "componentType": _CODES[rows.dtype],
            },
            "values": {"bufferView": self.view(values[rows].tobytes())},
        }
        return self.add_once("accessors", _describe(values, bounds) | {"sparse": sparse})

    def finish(self) -> bytes:
        """The GLB."""
        if self._shared_view:
            self._shared_view |= self._place(bytes(self._shared_data))
        if self._binary:
            self.add("buffers", {"byteLength": len(self._binary)})
        for name, extensions in (
            ("extensionsUsed", self.used),
            ("extensionsRequired", self.required),
        ):
            if extensions:
                self.root[name] = sorted(extensions)
        return container.pack(self.root, bytes(self._binary))

    def _place(self, data: bytes) -> Json:
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(data)}
        self._binary += data + b"\0" * (-len(data) % 4)
        return view


def _describe(values: Array, bounds: bool) -> Json:
    accessor = {
        "componentType": _CODES[values.dtype],
        "count": len(values),
        "type": _TYPES[values.shape[1]],
    }
    if bounds:
        columns = np.ascontiguousarray(values.T)
        accessor |= {"min": columns.min(axis=1).tolist(), "max": columns.max(axis=1).tolist()}
    return accessor
