"""Unpacking the vertex buffers of a binary mesh."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from npckit.core.arrays import Array
from npckit.formats.ogre.stated import Geometry, damaged

_SEMANTICS = {1: "position", 2: "weights", 3: "bones", 4: "normal", 5: "color", 7: "uv"}
_SEMANTICS |= {9: "tangent"}
_COLOR, _UBYTE4, _ARGB, _ABGR, _PACKED = 4, 9, 10, 11, 35
_FAMILIES = {0: "f4", 5: "i2", 12: "f8", 16: "u2", 20: "i4", 24: "u4", 36: "f2"}
# For each type: its scalar, how many of them, and the value that stands for 1.
_TYPES: Mapping[int, tuple[str, int, int]] = {
    **{first + n: (scalar, n + 1, 1) for first, scalar in _FAMILIES.items() for n in range(4)},
    **dict.fromkeys((_COLOR, _ARGB, _ABGR, _PACKED), ("u4", 1, 1)),
    _UBYTE4: ("u1", 4, 1),
    28: ("i1", 4, 1),
    29: ("i1", 4, 127),
    30: ("u1", 4, 255),
    31: ("i2", 2, 32767),
    32: ("i2", 4, 32767),
    33: ("u2", 2, 65535),
    34: ("u2", 4, 65535),
}


class Element(NamedTuple):
    """Where in which buffer one attribute lies. `number` counts the sets of its semantic."""

    source: int
    type: int
    semantic: int
    offset: int
    number: int


def unpacked(
    count: int, elements: Iterable[Element], buffers: Mapping[int, Array], order: str
) -> Geometry:
    """The vertices in `buffers`, each uint8 [count, stride]. `order` is `<` or `>`."""
    geometry = Geometry(count)
    for element in sorted(elements, key=lambda element: element.number):
        if not count or not (name := _SEMANTICS.get(element.semantic)):
            continue
        if element.type not in _TYPES:
            raise damaged(f"its {name} values are of the unknown type {element.type}")
        if element.source not in buffers:
            raise damaged(f"its {name} values are in buffer {element.source}, which it lacks")
        scalar, width, one = _TYPES[element.type]
        dtype, rows = np.dtype(order + scalar), buffers[element.source]
        end = element.offset + width * dtype.itemsize
        if end > rows.shape[1]:
            raise damaged(f"its {name} values end at byte {end} of a {rows.shape[1]}-byte vertex")
        raw = np.ascontiguousarray(rows[:, element.offset : end]).view(dtype)
        if element.type == _PACKED:
            signed = (raw.astype(np.uint32) << np.array([22, 12, 2, 0], np.uint32)).view(np.int32)
            values = np.maximum((signed >> [22, 22, 22, 30]) / [511, 511, 511, 1], -1)
        elif element.type in (_COLOR, _ARGB, _ABGR):
            values = (raw >> ([0, 8, 16, 24] if element.type == _ABGR else [16, 8, 0, 24])) & 255
            values = values / 255
        elif element.type == _UBYTE4 and name == "color":
            values = raw / 255
        else:
            values = raw.astype(np.float64) if one == 1 else np.maximum(raw / one, -1)
        geometry.sets.setdefault(name, []).append(values)
    return geometry
