"""A glTF file's JSON with checked access to what it refers to: items, buffers and accessors."""

import base64
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.errors import NpckitError, located
from npckit.formats import sidecars
from npckit.formats.gltf import compression, container
from npckit.formats.gltf.container import Json
from npckit.storage.files import read_bytes

COMPONENTS: dict[int, np.dtype[Any]] = {
    5120: np.dtype("i1"),
    5121: np.dtype("u1"),
    5122: np.dtype("<i2"),
    5123: np.dtype("<u2"),
    5125: np.dtype("<u4"),
    5126: np.dtype("<f4"),
}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}

# An accessor with no data of its own is zeros, whose count no file size can vouch for.
_MAX_ZEROS = 1 << 26


def normalised(values: Array, accessor: Json) -> Array:
    """Integers as -1 to 1 or 0 to 1, if `accessor` says that they are stored so."""
    if accessor.get("normalized") and values.dtype.kind in "iu":
        largest = np.iinfo(COMPONENTS[accessor["componentType"]]).max
        result: Array = np.maximum(values / largest, -1)
        return result
    return values


class Document:
    """An opened file. It gathers the notes that its readers make."""

    def __init__(self, data: bytes, path: Path) -> None:
        self.path = path
        self.root, self._binary = container.unpack(data, str(path))
        self.notes: list[Note] = []
        self._dropped: dict[str, None] = {}
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}

    @contextmanager
    def at(self, place: str | None) -> Iterator[None]:
        """Report whatever is missing, or of the wrong type, as a fault of `place` in the file."""
        with located(self.path, place):
            try:
                yield
            except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
                fault = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
                raise NpckitError(
                    f"this is not valid glTF ({fault})",
                    hint="export it again; the Khronos glTF validator lists such faults",
                ) from error

    def drop(self, what: str) -> None:
        """Record something in the file that the character will not have."""
        self._dropped[what] = None

    def all_notes(self) -> list[Note]:
        """The notes so far, with one for each thing dropped."""
        return [*self.notes, *(Note("dropped", f"dropped {what}") for what in self._dropped)]

    def items(self, kind: str) -> list[Json]:
        """The top-level list `kind`, such as `nodes`."""
        return list(self.root.get(kind) or ())

    def item(self, kind: str, index: object) -> Json:
        """One entry of a top-level list."""
        entries = self.root.get(kind) or ()
        if type(index) is not int or not 0 <= index < len(entries):
            raise NpckitError(
                f"it refers to {kind}[{index}], but there are {len(entries)}",
                hint="export it again",
            )
        entry: Json = entries[index]
        return entry

    def fetch(self, uri: str, *, is_image: bool = False) -> bytes:
        """The bytes at a data URI, or in a file beside this one. Never from the network."""
        if uri.startswith("data:"):
            encoded = uri.partition(",")[2]
            return base64.b64decode(encoded + "=" * (-len(encoded) % 4))
        if re.match(r"(?!file:)[a-z][a-z0-9+.-]+:|[/\\]{2}", uri, re.IGNORECASE):
            raise NpckitError(
                f"it refers to {uri}, and npckit reads nothing from the network",
                hint="put that file beside the model, and refer to it by name",
            )
        path = sidecars.find(self.path, [unquote(uri), uri], is_image=is_image)
        inside = path.resolve().is_relative_to(self.path.parent.resolve())
        if not (is_image or inside or path.resolve().suffix.lower() == ".bin"):
            raise NpckitError(
                f"its buffer {uri} lies outside its folder and is not a .bin file",
                hint="move the buffer beside the model",
            )
        try:
            return read_bytes(path)
        except NpckitError as error:
            raise NpckitError(
                f"cannot read its {'image' if is_image else 'buffer'} {uri}: {error.cause}",
                hint=f"copy it from where the model came from, to {path}",
            ) from None

    def view(self, index: int) -> memoryview:
        """The bytes of a buffer view, decompressed."""
        if index not in self._views:
            view = self.item("bufferViews", index)
            extensions = view.get("extensions", {})
            packed = next((extensions[n] for n in compression.MESHOPT if n in extensions), None)
            source = packed or view
            buffer = self._buffer(source["buffer"])
            start, length = source.get("byteOffset", 0), source["byteLength"]
            if min(start, length) < 0 or start + length > len(buffer):
                raise NpckitError(
                    f"bufferViews[{index}] needs {start + length:,} bytes of a buffer that has "
                    f"{len(buffer):,}",
                    hint="the file or its .bin is cut short: download or export it again",
                )
            data = buffer[start : start + length]
            self._views[index] = compression.decode_meshopt(data, packed) if packed else data
        return self._views[index]

    def accessor(self, index: int) -> Array:
        """[count, n] in the stored type, or as floats if normalised. Do not write to it."""
        accessor = self.item("accessors", index)
        shape = accessor["count"], WIDTHS[accessor["type"]]
        if "bufferView" in accessor:
            values = self._elements(accessor, shape, accessor["componentType"])
        elif shape[0] * shape[1] > _MAX_ZEROS:
            raise NpckitError(f"accessors[{index}] claims {shape[0]:,} elements but has no data")
        else:
            values = np.zeros(shape, COMPONENTS[accessor["componentType"]])
        if sparse := accessor.get("sparse"):
            places, count = sparse["indices"], sparse["count"]
            rows = self._elements(places, (count, 1), places["componentType"])[:, 0]
            values = values.copy()
            values[rows] = self._elements(
                sparse["values"], (count, shape[1]), accessor["componentType"]
            )
        return normalised(values, accessor)

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            buffer = self.item("buffers", index)
            if "uri" in buffer:
                self._buffers[index] = memoryview(self.fetch(buffer["uri"]))
            elif self._binary is not None:
                self._buffers[index] = self._binary
            else:
                raise NpckitError(f"buffers[{index}] has no data", hint="export it again")
        return self._buffers[index]

    def _elements(self, source: Json, shape: tuple[int, int], component: int) -> Array:
        data, dtype = self.view(source["bufferView"]), COMPONENTS[component]
        size = shape[1] * dtype.itemsize
        stride = self.root["bufferViews"][source["bufferView"]].get("byteStride") or size
        offset = source.get("byteOffset", 0)
        if stride < size or offset < 0 or offset + (shape[0] - 1) * stride + size > len(data):
            raise NpckitError(
                f"an accessor of {shape[0]:,} elements does not fit "
                f"bufferViews[{source['bufferView']}]",
                hint="export it again",
            )
        return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))
