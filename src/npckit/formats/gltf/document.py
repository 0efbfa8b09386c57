"""A glTF file's JSON with checked access to what it refers to: items, buffers and accessors."""

import base64
import re
from collections.abc import Iterator
from contextlib import contextmanager
from operator import index as index_of
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.errors import NpckitError, located
from npckit.core.limits import UNPACKED_NUMBERS, UNPACKED_NUMBERS_A_BYTE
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

# An accessor with no data of its own is zeros. So many are taken on trust.
_FEW = 4096
_FAULTS = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
_BUFFER_SUFFIXES = (".bin", ".glbin", ".glbuf")


def normalised(values: Array, accessor: Json) -> Array:
    """Integers as -1 to 1 or 0 to 1, if `accessor` says that they are stored so."""
    if accessor.get("normalized") and values.dtype.kind in "iu":
        largest = np.iinfo(COMPONENTS[accessor["componentType"]]).max
        result: Array = np.maximum(values / largest, -1)
        return result
    return values


def is_data_url(uri: str) -> bool:
    """Whether `uri` holds its bytes itself."""
    return re.match(r"\s*data:", uri, re.IGNORECASE) is not None


class Document:
    """An opened file. It gathers the notes that its readers make."""

    def __init__(self, data: bytes, path: Path) -> None:
        self.path = path
        self.root, self._binary = container.unpack(data, str(path))
        self.notes: list[Note] = []
        self._dropped: dict[str, None] = {}
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}
        self._dracos: dict[int, compression.Decoded] = {}
        self._files: dict[Path, bytes] = {}
        self._held, self._unpacked = len(data), 0

    @contextmanager
    def at(self, place: str | None) -> Iterator[None]:
        """Report whatever is missing, or of the wrong type, as a fault of `place` in the file."""
        with located(self.path, place):
            try:
                yield
            except _FAULTS as error:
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

    def unpacking(self, numbers: int) -> None:
        """Count `numbers` that are about to be made. A few bytes can ask for any amount."""
        if type(numbers) is not int or numbers < 0:
            raise ValueError("a count is not a whole number of 0 or more")
        self._unpacked += numbers
        if self._unpacked > UNPACKED_NUMBERS + UNPACKED_NUMBERS_A_BYTE * self._held:
            raise NpckitError(
                f"it claims more data than its {self._held:,} bytes can hold",
                hint="export it again, with fewer copies of its meshes or without compression",
            )

    def fetch(self, uri: str, *, length: int | None = None) -> bytes:
        """The bytes at a data URI, or in this asset's own file: an image, or `length` of buffer."""
        uri = uri.strip()
        if is_data_url(uri):
            head, _, body = uri.partition(",")
            data = unquote_to_bytes(body)
            return base64.b64decode(data + b"==") if head.lower().endswith(";base64") else data
        if re.match(r"(?!file:)[a-z][a-z0-9+.-]+:|[/\\]{2}", uri, re.IGNORECASE):
            raise NpckitError(
                f"it refers to {uri}, and npckit reads nothing from the network",
                hint="put that file beside the model, and refer to it by name",
            )
        # Many exporters escape nothing, so a "#" or a "%" may be part of the name.
        spellings = [unquote(uri), uri, unquote(re.split("[?#]", uri)[0])]
        path = sidecars.find(self.path, spellings, is_image=length is None)
        real = path.resolve() if sidecars.is_file(path) else None
        if real and length is not None:
            self._require_buffer(uri, real, length)
        if real in self._files:
            return self._files[real]
        try:
            data = self._files[real or path] = read_bytes(path)
        except NpckitError as error:
            raise NpckitError(
                f"cannot read its {'image' if length is None else 'buffer'} {uri}: {error.cause}",
                hint=f"copy it from where the model came from, to {path}",
            ) from None
        self._held += len(data)
        return data

    def _require_buffer(self, uri: str, real: Path, length: int) -> None:
        """Any bytes would pass for vertices, so only its name and size can vouch for a buffer."""
        if real.suffix.lower() not in _BUFFER_SUFFIXES:
            raise NpckitError(
                f"its buffer {uri} is not a .bin file, so it may be no part of the model",
                hint="if it is, copy it beside the model as a .bin, and refer to it by that name",
            )
        is_beside = real.is_relative_to(self.path.parent.resolve())
        if not is_beside and not 0 <= real.stat().st_size - length < 4:
            raise NpckitError(
                f"its buffer {uri} lies outside its folder, and is not of the size that it states",
                hint="move the buffer beside the model",
            )

    def decompresses(self, extension: str) -> bool:
        """False if its library is missing, and the file promises the same data uncompressed."""
        required = self.root.get("extensionsRequired", ())
        return extension in required or compression.is_installed(extension)

    def view(self, index: int) -> memoryview:
        """The bytes of a buffer view, decompressed."""
        if index not in self._views:
            view = self.item("bufferViews", index)
            extensions = view.get("extensions", {})
            names = (n for n in compression.MESHOPT if n in extensions and self.decompresses(n))
            packed = next((extensions[name] for name in names), None)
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
            if packed:
                self.unpacking(index_of(packed["count"]) * index_of(packed["byteStride"]) // 4)
            self._views[index] = compression.decode_meshopt(data, packed) if packed else data
        return self._views[index]

    def accessor(self, index: int, *, expected: int = 0) -> Array:
        """[count, n] in the stored type, or as floats if normalised. Do not write to it.

        `expected` is a count that other data vouches for, such as that of a morph's vertices.
        """
        accessor = self.item("accessors", index)
        shape = index_of(accessor["count"]), WIDTHS[accessor["type"]]
        if "bufferView" in accessor:
            values = self._elements(accessor, shape, accessor["componentType"])
            self.unpacking(values.size)
        elif shape[0] > max(expected, _FEW, self._held // 12):
            raise NpckitError(
                f"accessors[{index}] claims {shape[0]:,} elements but has no data",
                hint="export it again",
            )
        else:
            self.unpacking(shape[0] * shape[1])
            values = np.zeros(shape, COMPONENTS[accessor["componentType"]])
        if sparse := accessor.get("sparse"):
            places, count = sparse["indices"], sparse["count"]
            rows = self._elements(places, (count, 1), places["componentType"])[:, 0]
            if rows.dtype.kind != "u" or count > shape[0] or rows.max(initial=0) >= shape[0]:
                raise ValueError(f"the sparse indices of accessors[{index}] are out of range")
            values = values.copy()
            values[rows] = self._elements(
                sparse["values"], (count, shape[1]), accessor["componentType"]
            )
        return normalised(values, accessor)

    def draco(self, settings: Json) -> tuple[dict[str, Array], Array]:
        """The attributes [V, n] by glTF's name, as stored, and triangles [T, 3] of a primitive."""
        if not self._dracos:  # all at once, since each call starts a process
            primitives = (p for mesh in self.items("meshes") for p in mesh["primitives"])
            stated = (p.get("extensions", {}).get(compression.DRACO) for p in primitives)
            views = {each["bufferView"]: self.view(each["bufferView"]) for each in stated if each}
            self.unpacking(sum(map(len, views.values())))
            decoded = compression.decode_draco([*map(bytes, views.values())], self._held)
            self._dracos = dict(zip(views, decoded, strict=True))
        by_id, triangles = self._dracos[settings["bufferView"]]
        attributes = {name: by_id[id] for name, id in settings["attributes"].items()}
        self.unpacking(triangles.size + sum(values.size for values in attributes.values()))
        return attributes, triangles

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            buffer = self.item("buffers", index)
            if "uri" in buffer:
                self._buffers[index] = memoryview(
                    self.fetch(buffer["uri"], length=buffer.get("byteLength") or 0)
                )
            elif index == 0 and self._binary is not None:
                self._buffers[index] = self._binary
            else:
                raise NpckitError(f"buffers[{index}] has no data", hint="export it again")
        return self._buffers[index]

    def _elements(self, source: Json, shape: tuple[int, int], component: int) -> Array:
        data, dtype = self.view(source["bufferView"]), COMPONENTS[component]
        size = shape[1] * dtype.itemsize
        stride = self.root["bufferViews"][source["bufferView"]].get("byteStride") or size
        offset = source.get("byteOffset", 0)
        if (
            shape[0] < 0
            or stride < size
            or offset < 0
            or offset + (shape[0] - 1) * stride + size > len(data)
        ):
            raise NpckitError(
                f"an accessor of {shape[0]:,} elements does not fit "
                f"bufferViews[{source['bufferView']}]",
                hint="export it again",
            )
        return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))
