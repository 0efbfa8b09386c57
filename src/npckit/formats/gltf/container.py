"""The GLB container, and telling glTF from other files by content."""

import json
import struct
from typing import Any

from npckit.core.errors import NpckitError
from npckit.formats.plaintext import starts_as_json
from npckit.storage.syntax import strict_json
from npckit.storage.text import decode_text

Json = dict[str, Any]

_MAGIC = b"glTF"
_AGAIN = "download or export it again"


def recognises(data: bytes) -> bool:
    """Whether `data` is a GLB, or JSON (in any Unicode encoding) that could be glTF."""
    return data.startswith(_MAGIC) or starts_as_json(data)


def unpack(data: bytes, file: str) -> tuple[Json, memoryview | None]:
    """The JSON of a GLB or a .gltf, and a GLB's binary chunk."""
    chunks = _chunks(memoryview(data)) if data.startswith(_MAGIC) else {b"JSON": memoryview(data)}
    if b"JSON" not in chunks:
        raise NpckitError("the GLB has no JSON chunk", hint=_AGAIN)
    try:
        root = _parsed(decode_text(bytes(chunks[b"JSON"]), file, legacy=True))
    except (ValueError, RecursionError) as error:
        raise NpckitError(f"its JSON is damaged or cut short ({error})", hint=_AGAIN) from None
    asset = root.get("asset") if isinstance(root, dict) else None
    if not isinstance(asset, dict):
        raise NpckitError('it is JSON but not glTF: it has no "asset"', hint="give a model file")
    if not str(asset.get("version", "")).startswith("2"):
        raise NpckitError(f"it is glTF {asset.get('version')}", hint="export it as glTF 2.0")
    if str(least := asset.get("minVersion", "2.0")) != "2.0":
        raise NpckitError(f"it needs a reader of glTF {least}", hint="export it as glTF 2.0")
    return root, chunks.get(b"BIN\0")


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError:  # edited by hand, perhaps; other files are spared the search
        return json.loads(strict_json(text))


def _chunks(data: memoryview) -> dict[bytes, memoryview]:
    if len(data) < 20:
        raise NpckitError(f"the file is cut short: {len(data)} bytes", hint=_AGAIN)
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise NpckitError(f"it is a GLB of version {version}", hint="export it as glTF 2.0")
    if length > len(data):
        raise NpckitError(f"the file is cut short: {len(data):,} of {length:,} bytes", hint=_AGAIN)
    chunks: dict[bytes, memoryview] = {}
    offset = 12
    while offset + 8 <= length and len(chunks) < 2:
        size, kind = struct.unpack_from("<I4s", data, offset)
        offset += 8 + size
        if offset > len(data):
            raise NpckitError("a chunk runs past the end of the file", hint=_AGAIN)
        chunks.setdefault(kind, data[offset - size : offset])
    return chunks


def pack(root: Json, binary: bytes) -> bytes:
    """A GLB of `root`, with `binary` as its first buffer."""
    try:
        text = json.dumps(root, separators=(",", ":"), allow_nan=False).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise NpckitError(
            f"it holds a value that JSON cannot ({error})",
            hint="look at the data of its events, its sockets and its materials",
        ) from None
    body = b""
    for kind, content, filler in ((b"JSON", text, b" "), (b"BIN\0", binary, b"\0")):
        if content:
            padding = filler * (-len(content) % 4)
            body += struct.pack("<I4s", len(content) + len(padding), kind) + content + padding
    return struct.pack("<4sII", _MAGIC, 2, 12 + len(body)) + body
