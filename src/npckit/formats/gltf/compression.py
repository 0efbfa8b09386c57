"""Draco and meshopt, through their own libraries."""

import importlib
from collections.abc import Mapping
from types import ModuleType

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.formats.gltf.container import Json

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")

# The codec packs at best 16 equal bytes into a quarter of a bit.
_MESHOPT_BEST_RATIO = 1024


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
        raise NpckitError(f"{len(data):,} bytes of meshopt data cannot hold {count:,} elements")
    try:
        plain = library.decode_gltf_buffer(
            bytes(data), count, stride, settings["mode"], settings.get("filter")
        )
    except Exception as error:  # noqa: BLE001  # the binding has no error type of its own
        raise NpckitError(
            f"its meshopt data is damaged ({error})", hint="export it again"
        ) from None
    return memoryview(plain.tobytes())


def decode_draco(data: memoryview, ids: Mapping[str, int]) -> tuple[dict[str, Array], Array]:
    """Attributes [V, n] by glTF's name, as stored, and triangles [T, 3]."""
    library = _library("DracoPy", "Draco")
    try:
        mesh = library.decode(bytes(data))
        found = {name: mesh.get_attribute_by_unique_id(id)["data"] for name, id in ids.items()}
        return found, mesh.faces
    except Exception as error:  # noqa: BLE001  # the binding's errors share no base
        raise NpckitError(f"its Draco data is damaged ({error})", hint="export it again") from None
