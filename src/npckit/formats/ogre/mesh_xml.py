"""The elements of a `.mesh.xml` file."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import located
from npckit.formats.ogre import xml
from npckit.formats.ogre.stated import OPERATIONS, Assignment, Geometry, MeshFile, Submesh, damaged

_DROPPED = {
    "levelofdetail": "coarser levels of detail",
    "poses": "poses",
    "animations": "vertex animation",
}


def parse(data: bytes, path: Path) -> MeshFile:
    """All that the file states."""
    root = xml.parse(data, path, "mesh")
    file = MeshFile(assignments=_assignments(root))
    if (shared := root.find("sharedgeometry")) is not None:
        with located(None, "the shared vertices"):
            file.shared = _geometry(shared)
    for number, element in enumerate(root.iterfind("submeshes/submesh")):
        with located(None, f"submesh {number}"):
            file.submeshes.append(_submesh(element))
    if (link := root.find("skeletonlink")) is not None:
        file.skeleton = link.get("name", "").strip() or None
    for element in root.iterfind("submeshnames/submeshname"):
        file.names[int(xml.number(element, "index"))] = xml.text(element, "name")
    file.dropped = [what for tag, what in _DROPPED.items() if root.find(f"{tag}/*") is not None]
    return file


def _submesh(element: Element) -> Submesh:
    operation = element.get("operationtype", "triangle_list").lower()
    if operation not in OPERATIONS:
        raise damaged(f'it is drawn by the unknown operation "{operation}"')
    faces = element.findall("faces/face")
    if (holder := element.find("faces")) is not None:
        _require_count(xml.number(holder, "count", len(faces)), len(faces), "faces")
    whole = faces if operation == "triangle_list" else faces[:1]
    corners = [xml.numbers(whole, ("v1", "v2", "v3")) if "triangle" in operation else np.zeros(0)]
    if operation in ("triangle_strip", "triangle_fan"):
        corners.append(xml.numbers(faces[1:], ("v1",)))
    own = element.find("geometry")
    is_shared = element.get("usesharedvertices", str(own is None)).lower() in ("true", "yes", "1")
    return Submesh(
        element.get("material", ""),
        _integers(np.concatenate([part.ravel() for part in corners])),
        is_shared,
        None if own is None or is_shared else _geometry(own),
        operation,
        _assignments(element),
        {xml.text(t, "alias"): xml.text(t, "name") for t in element.iterfind("textures/texture")},
    )


def _geometry(element: Element) -> Geometry:
    buffers = [buffer.findall("vertex") for buffer in element.iterfind("vertexbuffer")]
    found = len(buffers[0]) if buffers else 0
    count = xml.number(element, "vertexcount", xml.number(element, "count", found))
    _require_count(count, found, "vertices")
    geometry = Geometry(found)
    for vertices in buffers:
        _require_count(count, len(vertices), "vertices")
        for tag in ("position", "normal", "tangent", "texcoord", "colour_diffuse"):
            rows = [vertex.findall(tag) for vertex in vertices]
            if len({len(row) for row in rows}) > 1:
                raise damaged(f"only some of its vertices have their <{tag}>")
            for column in zip(*rows, strict=True):
                name, values = _values(tag, column)
                geometry.sets.setdefault(name, []).append(values)
    return geometry


def _values(tag: str, column: tuple[Element, ...]) -> tuple[str, Array]:
    if tag == "texcoord":
        return "uv", np.hstack([xml.numbers(column, "u"), xml.numbers(column, "v", 0)])
    if tag != "colour_diffuse":
        handedness = [xml.numbers(column, "w", 1)] if tag == "tangent" else []
        return tag, np.hstack([xml.numbers(column, "xyz"), *handedness])
    rows = [[*xml.text(element, "value").split(), "1"][:4] for element in column]
    try:
        return "color", np.array([[float(w.replace(",", ".")) for w in r] for r in rows])[
            :, [0, 1, 2, 3]
        ]
    except (ValueError, IndexError):
        raise damaged("a <colour_diffuse> is not three or four numbers") from None


def _assignments(parent: Element) -> list[Assignment]:
    elements = parent.findall("boneassignments/vertexboneassignment")
    vertices, bones = _integers(xml.numbers(elements, ("vertexindex", "boneindex"))).T.tolist()
    weights = xml.numbers(elements, ("weight",), 1).ravel().tolist()
    return list(zip(vertices, bones, weights, strict=True))


def _integers(values: Array) -> Array:
    if len(wrong := values[(values % 1 != 0) | (np.abs(values) >= 2**32)]):
        raise damaged(f"{wrong[0]:g} is not an index")
    return values.astype(np.int64)


def _require_count(stated: float, found: int, what: str) -> None:
    if stated != found:
        raise damaged(f"it states {stated:,.0f} {what}, and holds {found:,}")
