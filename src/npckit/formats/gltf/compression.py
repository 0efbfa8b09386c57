"""Draco and meshopt, through their own libraries."""

import importlib
from collections.abc import Sequence
from importlib.util import find_spec
from types import ModuleType

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.limits import UNPACKED_NUMBERS, UNPACKED_NUMBERS_A_BYTE
from npckit.formats.gltf.container import Json
from npckit.formats.isolation import isolated

Decoded = tuple[dict[int, Array], Array]
"""A Draco mesh: attributes [V, n] by id, and triangles [T, 3]."""

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")

# The codec packs at best 16 equal bytes into a quarter of a bit.
_MESHOPT_BEST_RATIO = 1024


def is_installed(extension: str) -> bool:
    """Whether the library that decodes `extension` is there."""
    return find_spec("DracoPy" if extension == DRACO else "meshopt") is not None


def _library(name: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise NpckitError(
            f"it is compressed with {purpose}, and {name} is not installed for this Python",
            hint=f"`pip install {name}`, or export the file without compression",
        ) from None


def decode_meshopt(data: memoryview, settings: Json) -> memoryview:
    """The plain bytes of a compressed buffer view."""
    library = _library("meshopt", "meshopt")
    count, stride = settings["count"], settings["byteStride"]
    if count * stride > _MESHOPT_BEST_RATIO * len(data):
        cause = f"{len(data):,} bytes of meshopt data cannot hold {count:,} elements"
        raise NpckitError(cause, hint="export it again")
    try:
        plain = library.decode_gltf_buffer(
            bytes(data), count, stride, settings["mode"], settings.get("filter")
        )
    except Exception as error:  # noqa: BLE001  # the binding has no error type of its own
        raise NpckitError(
            f"its meshopt data is damaged ({error})", hint="export it again"
        ) from None
    return memoryview(plain.tobytes())


def decode_draco(streams: Sequence[bytes], size: int) -> list[Decoded]:
    """Each stream's mesh, from a file of `size` bytes. Draco believes any count that it reads."""
    _library("DracoPy", "Draco")
    most = UNPACKED_NUMBERS + UNPACKED_NUMBERS_A_BYTE * size
    decoded: list[Decoded] = isolated(
        f"{__name__}:_decode_draco",
        streams,
        most,
        size=size,
        library="Draco",
        hint="export it again",
    )
    return decoded


def _decode_draco(streams: Sequence[bytes], most: int) -> list[Decoded]:
    library = _library("DracoPy", "Draco")
    decoded = []
    for stream in streams:
        try:
            mesh = library.decode(stream)
            attributes = {each["unique_id"]: each["data"] for each in mesh.attributes}
            decoded.append((attributes, mesh.faces))
            most -= sum(values.size for values in (mesh.faces, *attributes.values()))
            if most < 0:
                raise MemoryError  # before it is sent to the parent
        except MemoryError:
            raise
        except Exception as error:  # noqa: BLE001  # the binding's errors share no base
            cause = f"its Draco data is damaged ({error})"
            raise NpckitError(cause, hint="export it again") from None
    return decoded
