"""Writing OGRE meshes, binary and XML, from plain data.

Path("a.mesh").write_bytes(mesh_binary(skeleton="a.skeleton"))  # one triangle on bone 0
"""

import struct
from dataclasses import dataclass, field
from xml.sax.saxutils import quoteattr

import numpy as np

POSITION, WEIGHTS, BONES, NORMAL, COLOR, UV, TANGENT = 1, 2, 3, 4, 5, 7, 9
OPERATIONS = ["", "point_list", "line_list", "line_strip"]
OPERATIONS += ["triangle_list", "triangle_strip", "triangle_fan"]
TRIANGLE = ((0, 0, 0), (1, 0, 0), (0, 1, 0))


def floats(semantic, values):
    """An element: its semantic, OGRE's code for its type, and its values as they are stored."""
    values = np.array(values, "f4")
    return semantic, values.shape[1] - 1, values


@dataclass
class Part:
    """A submesh. With `elements` None it uses the shared vertices. Weights: (vertex, bone, w)."""

    elements: list | None = field(default_factory=lambda: [floats(POSITION, TRIANGLE)])
    indices: tuple = (0, 1, 2)
    weights: tuple = ()
    material: str = "Skin"
    operation: int = 4
    wide: bool = False
    name: str | None = None
    aliases: dict = field(default_factory=dict)


def _default(parts, skeleton):
    return parts or [Part(weights=[(v, 0, 1) for v in range(3)] if skeleton else ())]


def mesh_binary(
    parts=None, *, skeleton=None, shared=None, weights=(), version="1.40", order="<", extra=()
):
    """`shared` are elements, `weights` theirs, and `extra` more chunks, as (id, payload)."""

    def pack(layout, *values):
        return struct.pack(order + layout, *values)

    def chunk(code, *payload):
        body = b"".join(payload)
        return pack("HI", code, len(body) + 6) + body

    def line(text):
        return text.encode() + b"\n"

    def geometry(elements):
        declared, rows, offset = [], [], 0
        for n, (semantic, code, values) in enumerate(elements):
            number = sum(other[0] == semantic for other in elements[:n])
            declared.append(chunk(0x5110, pack("5H", 0, code, semantic, offset, number)))
            rows.append(values.astype(values.dtype.newbyteorder(order)).view("u1"))
            offset += rows[-1].shape[1]
        buffer = chunk(0x5200, pack("2H", 0, offset), chunk(0x5210, np.hstack(rows).tobytes()))
        return chunk(0x5000, pack("I", len(rows[0])), chunk(0x5100, *declared), buffer)

    def submesh(part):
        return chunk(
            0x4000,
            line(part.material),
            pack("?I?", part.elements is None, len(part.indices), part.wide),
            pack(f"{len(part.indices)}{'I' if part.wide else 'H'}", *part.indices),
            geometry(part.elements) if part.elements else b"",
            *(chunk(0x4200, line(alias), line(file)) for alias, file in part.aliases.items()),
            chunk(0x4010, pack("H", part.operation)),
            *(chunk(0x4100, pack("IHf", *weight)) for weight in part.weights),
        )

    parts = _default(parts, skeleton)
    names = [chunk(0xA100, pack("H", n), line(p.name)) for n, p in enumerate(parts) if p.name]
    body = chunk(
        0x3000,
        pack("?", bool(skeleton)),
        geometry(shared) if shared else b"",
        *map(submesh, parts),
        chunk(0x6000, line(skeleton)) if skeleton else b"",
        *(chunk(0x7000, pack("IHf", *weight)) for weight in weights),
        chunk(0x9000, pack("7f", 0, 0, 0, 1, 1, 1, 2)),
        chunk(0xA000, *names),
        *(chunk(*more) for more in extra),
    )
    return pack("H", 0x1000) + line(f"[MeshSerializer_v{version}]") + body


def mesh_xml(parts=None, *, skeleton=None, shared=None, weights=()):
    """The same as text. All elements must be `floats`."""

    def tag(name, /, *children, **attributes):
        stated = "".join(f" {key}={quoteattr(str(value))}" for key, value in attributes.items())
        return f"<{name}{stated}>{''.join(children)}</{name}>\n"

    def value(semantic, row):
        if semantic == COLOR:
            return tag("colour_diffuse", value=" ".join(map(str, row)))
        name = {POSITION: "position", NORMAL: "normal", TANGENT: "tangent", UV: "texcoord"}
        axes = "uvwx" if semantic == UV else "xyzw"
        return tag(name[semantic], **dict(zip(axes, row, strict=False)))

    def geometry(name, elements):
        count = len(elements[0][2])
        rows = [[value(s, values[n].tolist()) for s, _, values in elements] for n in range(count)]
        buffer = tag("vertexbuffer", *(tag("vertex", *row) for row in rows))
        return tag(name, buffer, vertexcount=count)

    def assignments(weights):
        rows = [{"vertexindex": v, "boneindex": b, "weight": w} for v, b, w in weights]
        return tag("boneassignments", *(tag("vertexboneassignment", **row) for row in rows))

    def submesh(part):
        step, indices = 3 if part.operation == 4 else 1, part.indices
        rows = [indices[:3], *(indices[n : n + step] for n in range(3, len(indices), step))]
        faces = [tag("face", **{f"v{n}": v for n, v in enumerate(row, 1)}) for row in rows if row]
        aliases = [tag("texture", alias=alias, name=file) for alias, file in part.aliases.items()]
        return tag(
            "submesh",
            tag("textures", *aliases),
            tag("faces", *faces, count=len(faces)),
            geometry("geometry", part.elements) if part.elements else "",
            assignments(part.weights),
            material=part.material,
            usesharedvertices=str(part.elements is None).lower(),
            operationtype=OPERATIONS[part.operation],
        )

    parts = _default(parts, skeleton)
    names = [tag("submeshname", name=p.name, index=n) for n, p in enumerate(parts) if p.name]
    return tag(
        "mesh",
        geometry("sharedgeometry", shared) if shared else "",
        tag("submeshes", *map(submesh, parts)),
        tag("skeletonlink", name=skeleton) if skeleton else "",
        assignments(weights),
        tag("submeshnames", *names),
    )
