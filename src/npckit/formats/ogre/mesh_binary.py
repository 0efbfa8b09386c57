"""The chunks of a binary mesh. What differs between v1.40 and v1.100 is all in those skipped."""

from dataclasses import dataclass, field

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError, located
from npckit.formats.ogre.chunks import HEADER, Chunks
from npckit.formats.ogre.stated import OPERATIONS, Assignment, Geometry, MeshFile, Submesh
from npckit.formats.ogre.vertices import Element, unpacked

_VERSIONS = [f"[MeshSerializer_v{number}]" for number in ("1.40", "1.41", "1.8", "1.100")]
_MESH, _SUBMESH, _OPERATION, _WEIGHT, _ALIAS = 0x3000, 0x4000, 0x4010, 0x4100, 0x4200
_GEOMETRY, _DECLARATION, _ELEMENT, _BUFFER, _BYTES = 0x5000, 0x5100, 0x5110, 0x5200, 0x5210
_LINK, _SHARED_WEIGHT, _BOUNDS, _NAMES, _NAME = 0x6000, 0x7000, 0x9000, 0xA000, 0xA100

_DROPPED = {0x8000: "coarser levels of detail", 0xC000: "poses", 0xD000: "vertex animation"}


@dataclass
class _Buffers:
    count: int
    elements: list[Element] = field(default_factory=list)
    rows: dict[int, Array] = field(default_factory=dict)


def parse(data: bytes) -> MeshFile:
    """All that the file states."""
    chunks, file = Chunks(data), MeshFile()
    _require_version(chunks.version)
    # By submesh index; the shared geometry, which comes before them all, is -1.
    buffers: dict[int, _Buffers] = {}
    end, has_bounds = len(data) + 1, False
    for kind, length in chunks:
        owner = len(file.submeshes) - 1
        if kind == _MESH:
            end = chunks.at - HEADER + length
            chunks.read("?")
        elif kind == _SUBMESH:
            file.submeshes.append(_submesh(chunks))
        elif kind in (_OPERATION, _WEIGHT, _ALIAS):
            if owner < 0:
                raise chunks.damaged("a part of a submesh comes before any submesh")
            _add_to_submesh(chunks, kind, file.submeshes[owner])
        elif kind == _GEOMETRY:
            is_own = owner >= 0 and not file.submeshes[owner].is_shared and owner not in buffers
            (count,) = chunks.read("I")
            if count > len(data):
                raise chunks.damaged(f"it states {count:,} vertices, which it cannot hold")
            buffers[owner if is_own else -1] = _Buffers(count)
        elif kind in (_ELEMENT, _BUFFER):
            if not buffers:
                raise chunks.damaged("vertices come before their count")
            _add_to_geometry(chunks, kind, next(reversed(buffers.values())))
        elif kind == _LINK:
            file.skeleton = chunks.string().strip() or None
        elif kind == _SHARED_WEIGHT:
            file.assignments += _weights(chunks, kind)
        elif kind == _BOUNDS:
            chunks.read("7f")
            has_bounds = True
        elif kind == _NAME:
            (index,) = chunks.read("H")
            file.names[index] = chunks.string()
        elif kind not in (_DECLARATION, _NAMES):
            file.dropped += [_DROPPED[kind]] if kind in _DROPPED else []
            chunks.skip(length)
    # A cut between two chunks shows only here. Writers misstate the length too, but the bounds
    # come after all that shapes the model.
    if end != len(data) and not has_bounds:
        raise chunks.damaged("it is cut short")
    for owner, stated in buffers.items():
        if owner < 0:
            file.shared = _geometry(stated, chunks.order, "the shared vertices")
        else:
            file.submeshes[owner].geometry = _geometry(stated, chunks.order, f"submesh {owner}")
    return file


def _require_version(version: str) -> None:
    if version in _VERSIONS:
        return
    if version.startswith("[MeshSerializer_v2"):
        raise NpckitError(
            f"it is an OGRE-Next mesh, {version}, and npckit reads v1.40 to v1.100",
            hint="convert it to a v1 mesh or to XML with OGRE-Next's OgreMeshTool",
        )
    raise NpckitError(
        f"its version is {version}, and npckit reads v1.40 to v1.100",
        hint="run OgreMeshUpgrader on it, or convert it to XML with OgreXMLConverter",
    )


def _submesh(chunks: Chunks) -> Submesh:
    material = chunks.string()
    is_shared, count, is_wide = chunks.read("?I?")
    if count > len(chunks.data):
        raise chunks.damaged(f"it states {count:,} indices, which it cannot hold")
    indices = chunks.array("u4" if is_wide else "u2", count)
    return Submesh(material, indices.astype(np.int64), is_shared)


def _add_to_submesh(chunks: Chunks, kind: int, part: Submesh) -> None:
    if kind == _WEIGHT:
        part.assignments += _weights(chunks, kind)
    elif kind == _ALIAS:
        alias = chunks.string()
        part.aliases[alias] = chunks.string()
    else:
        (code,) = chunks.read("H")
        if not 1 <= code <= len(OPERATIONS):
            raise chunks.damaged(f"a submesh is drawn by the unknown operation {code}")
        part.operation = OPERATIONS[code - 1]


def _add_to_geometry(chunks: Chunks, kind: int, stated: _Buffers) -> None:
    if kind == _ELEMENT:
        stated.elements.append(Element(*chunks.read("5H")))
        return
    source, stride, inner, _ = chunks.read("HHHI")
    if inner != _BYTES:
        raise chunks.damaged("a vertex buffer has no content")
    stated.rows[source] = chunks.array("u1", stated.count * stride).reshape(stated.count, stride)


def _weights(chunks: Chunks, kind: int) -> list[Assignment]:
    """This weight and those that follow it. Each is a chunk, and they are most of a file's."""
    first, order = chunks.read("IHf"), chunks.order
    layout = np.dtype([(f"f{n}", order + t) for n, t in enumerate(("u2", "u4", "u4", "u2", "f4"))])
    room = (len(chunks.data) - chunks.at) // layout.itemsize
    rows = np.frombuffer(chunks.data, layout, min(room, 4096), chunks.at)
    count = int(np.argmin(np.append(rows["f0"] == kind, False)))
    chunks.advance(count * layout.itemsize)
    return [first, *rows[["f2", "f3", "f4"]][:count].tolist()]


def _geometry(stated: _Buffers, order: str, place: str) -> Geometry:
    with located(None, place), np.errstate(invalid="ignore"):
        return unpacked(stated.count, stated.elements, stated.rows, order)
