"""Mesh primitives, read and written."""

from collections.abc import Callable, Sequence
from itertools import count, takewhile

import numpy as np

from npckit.core import affine, quat
from npckit.core.arrays import Array, kept_unit
from npckit.core.character import Note
from npckit.core.limits import MAX_MORPHS, MAX_PARTS, at_most
from npckit.core.mesh import Mesh, Morph
from npckit.core.names import unique
from npckit.core.weights import SET_WIDTH, tidy
from npckit.formats.gltf.builder import INDICES, VERTICES, Builder
from npckit.formats.gltf.compression import DRACO
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.document import Document, normalised
from npckit.formats.gltf.materials import MaterialReader, write_material
from npckit.formats.gltf.properties import put
from npckit.formats.polygons import sound_normals, unrolled

INSTANCING = "EXT_mesh_gpu_instancing"

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_SETS = ("TEXCOORD", "COLOR", "JOINTS", "WEIGHTS")


def read_meshes(
    document: Document,
    materials: MaterialReader,
    node: Json,
    name: str,
    finish: Callable[[Mesh, Json, Json], Mesh],
) -> list[Mesh]:
    """Read a mesh called `name` for each primitive of triangles on `node`, in the file's own space.

    `finish` gets each with its glTF mesh and primitive.
    """
    source = document.item("meshes", node["mesh"])
    morph_count = max((len(p.get("targets", ())) for p in source["primitives"]), default=0)
    at_most(morph_count, MAX_MORPHS, "morph targets on one mesh")
    weights = [*(node.get("weights") or source.get("weights") or ()), *[0.0] * morph_count]
    stated = (holder.get("extras") for holder in (source, *source["primitives"]))
    names: list[str] = next(
        (e["targetNames"] for e in stated if isinstance(e, dict) and "targetNames" in e), []
    )
    # Clips from other files find a morph by its name.
    names = list(
        unique([*map(str, names), *(f"morph_{i}" for i in range(len(names), morph_count))])
    )
    meshes = []
    for primitive in source["primitives"]:
        attributes, triangles = _geometry(document, primitive, name)
        if not len(triangles):
            continue
        positions = attributes.pop("POSITION")
        targets: list[Json] = [*primitive.get("targets", ()), *[{}] * morph_count][:morph_count]
        sets = {kind: _numbered(attributes, kind) for kind in _SETS}
        normals, tangents = attributes.pop("NORMAL", None), attributes.pop("TANGENT", None)
        shading = (normals, tangents, *sets["TEXCOORD"], *sets["COLOR"])
        if not all(np.isfinite(values).all() for values in shading if values is not None):
            message = f'normals, UVs or colours of "{name}" were not finite, and were replaced'
            document.notes.append(Note("finite", message))
        for other in attributes:
            document.drop(f"the vertex attribute {other}")
        normals, tangents = _frames(positions, triangles, normals, tangents)
        material = materials.material(primitive.get("material"))
        if tangents is None:
            material = materials.without_tangents(material, name)
        skinned = bool(sets["JOINTS"] and sets["WEIGHTS"])
        mesh = Mesh(
            name,
            positions,
            triangles,
            normals=normals,
            tangents=tangents,
            uvs=tuple(np.nan_to_num(uv, posinf=0, neginf=0) for uv in sets["TEXCOORD"]),
            colors=tuple(np.clip(np.nan_to_num(c, nan=1), 0, 1) for c in sets["COLOR"]),
            joints=np.hstack(sets["JOINTS"]) if skinned else None,
            weights=np.hstack(sets["WEIGHTS"]) if skinned else None,
            morphs=tuple(
                _morph(document, target, morph, float(weight), len(positions))
                for target, morph, weight in zip(targets, names, weights, strict=False)
            ),
            material=material,
        )
        meshes.append(finish(mesh, source, primitive))
    return meshes


def instances(document: Document, node: Json, meshes: list[Mesh]) -> list[Mesh]:
    """`meshes` or, if `node` places copies of them, those copies in its space."""
    stated = node.get("extensions", {}).get(INSTANCING, {}).get("attributes")
    if not stated or not meshes:
        return meshes
    if "skin" in node:
        document.drop(f'the instances of "{meshes[0].name}", which is skinned')
        return meshes
    arrays = {key: document.accessor(index) for key, index in stated.items()}
    copies, *others = {len(values) for values in arrays.values()}
    if others:
        raise ValueError("the attributes of its instances differ in length")
    at_most(copies * len(meshes), MAX_PARTS, "meshes")
    sizes = ((m.positions.size + 100) * (4 + len(m.morphs)) + m.triangles.size for m in meshes)
    document.unpacking(copies * sum(sizes))
    placing = {"TRANSLATION": np.zeros(3), "ROTATION": quat.IDENTITY, "SCALE": np.ones(3)}
    for other in sorted(arrays.keys() - placing.keys()):
        document.drop(f"the instance attribute {other}")
    moves, turns, scales = (
        np.broadcast_to(arrays.get(key, default), (copies, len(default))).astype(np.float64)
        for key, default in placing.items()
    )
    matrices = affine.compose(moves, kept_unit(turns), scales)
    return [mesh.transformed(matrix) for matrix in matrices for mesh in meshes]


def _geometry(document: Document, primitive: Json, name: str) -> tuple[dict[str, Array], Array]:
    """Attributes by name, and triangles [T, 3]: none if it is not a surface."""
    mode, accessors = primitive.get("mode", _TRIANGLES), primitive["attributes"]
    if mode not in (_TRIANGLES, _STRIP, _FAN) or "POSITION" not in accessors:
        document.drop(f'the points or lines of "{name}"')
        return {}, np.zeros((0, 3))
    attributes: dict[str, Array] = {}
    indices = None
    draco = primitive.get("extensions", {}).get(DRACO)
    if draco and document.decompresses(DRACO):
        stored, indices = document.draco(draco)
        mode = _TRIANGLES
        for key, values in stored.items():
            attributes[key] = normalised(values, document.item("accessors", accessors[key]))
    elif "indices" in primitive:
        indices = document.accessor(primitive["indices"])
    if "POSITION" not in attributes:
        attributes["POSITION"] = document.accessor(accessors["POSITION"])
    vertices = len(attributes["POSITION"])
    for key in (key for key in accessors if key not in attributes):
        attributes[key] = document.accessor(accessors[key], expected=vertices)
    corners = np.arange(vertices) if indices is None else np.ravel(indices).astype(np.int64)
    if len(beyond := corners[(corners < 0) | (corners >= vertices)]):
        raise ValueError(f"a triangle uses vertex {beyond[0]} of {vertices}")
    if mode == _TRIANGLES:
        return attributes, corners[: len(corners) // 3 * 3].reshape(-1, 3)
    return attributes, unrolled(corners, fan=mode == _FAN)


def _numbered(attributes: dict[str, Array], kind: str) -> list[Array]:
    """Take `kind_0`, `kind_1`... out of `attributes`."""
    keys = list(takewhile(attributes.__contains__, (f"{kind}_{index}" for index in count())))
    return [attributes.pop(key) for key in keys]


def _frames(
    positions: Array, triangles: Array, normals: Array | None, tangents: Array | None
) -> tuple[Array | None, Array | None]:
    """float32 normals and tangents at unit length, made up where they have no direction."""
    if normals is None:
        return None, None
    normals = kept_unit(np.nan_to_num(normals, posinf=0, neginf=0))
    normals = sound_normals(normals, positions, triangles)
    if tangents is not None:
        along = kept_unit(np.nan_to_num(tangents[:, :3], posinf=0, neginf=0))
        if not (sound := along.any(axis=1, keepdims=True)).all():
            across = quat.rotate(quat.between(np.eye(3)[2], normals), np.eye(3)[0])
            along = np.where(sound, along, across)
        tangents = np.column_stack([along, np.where(tangents[:, 3] < 0, -1, 1)]).astype(np.float32)
    return normals.astype(np.float32), tangents


def _morph(document: Document, target: Json, name: str, weight: float, vertices: int) -> Morph:
    offsets = {key: document.accessor(index, expected=vertices) for key, index in target.items()}
    # Even an empty target takes room.
    document.unpacking(100 if "POSITION" in offsets else 100 + 3 * vertices)
    for other in sorted(offsets.keys() - {"POSITION", "NORMAL", "TANGENT"}):
        document.drop(f"the morphing of {other}")
    positions = offsets.get("POSITION", np.zeros((vertices, 3)))
    return Morph(name, positions, offsets.get("NORMAL"), offsets.get("TANGENT"), weight)


def write_meshes(builder: Builder, meshes: Sequence[Mesh], slots: Array | None) -> int:
    """Add meshes of one name as one glTF mesh. `slots` [J] are joints' places in its skin."""
    item: Json = {
        "name": meshes[0].name,
        "primitives": [_write_primitive(builder, mesh, slots) for mesh in meshes],
    }
    if morphs := meshes[0].morphs:
        item["weights"] = [float(morph.weight) for morph in morphs]
        item["extras"] = {"targetNames": [morph.name for morph in morphs]}
    return builder.add("meshes", put(item, meshes[0].passthrough.get("mesh", {})))


def _write_primitive(builder: Builder, mesh: Mesh, slots: Array | None) -> Json:
    vertices = len(mesh.positions)
    # glTF requires every UV set that the material reads.
    uv_sets = max((texture.uv_set + 1 for texture in mesh.material.textures.values()), default=0)
    uvs = [*mesh.uvs, *[np.zeros((vertices, 2), np.float32)] * (uv_sets - len(mesh.uvs))]
    normals, tangents = _frames(mesh.positions, mesh.triangles, mesh.normals, mesh.tangents)
    arrays = {"NORMAL": normals, "TANGENT": tangents}
    arrays |= {f"TEXCOORD_{index}": values for index, values in enumerate(uvs)}
    arrays |= {f"COLOR_{index}": np.clip(values, 0, 1) for index, values in enumerate(mesh.colors)}
    if slots is not None and mesh.joints is not None and mesh.weights is not None:
        # Heaviest first, for viewers that read only the first set.
        joints, weights = tidy(slots[mesh.joints], mesh.weights)
        joints = joints.astype("u1" if slots.max() < 256 else "<u2")
        for index in range(joints.shape[1] // SET_WIDTH):
            places = np.s_[:, index * SET_WIDTH : (index + 1) * SET_WIDTH]
            arrays[f"WEIGHTS_{index}"], arrays[f"JOINTS_{index}"] = weights[places], joints[places]
    attributes = {"POSITION": builder.accessor(mesh.positions, VERTICES, bounds=True)}
    attributes |= {k: builder.accessor(v, VERTICES) for k, v in arrays.items() if v is not None}
    indices = mesh.triangles.reshape(-1, 1).astype("<u2" if vertices <= 0xFFFF else "<u4")
    primitive: Json = {
        "attributes": attributes,
        "indices": builder.accessor(indices, INDICES),
        "material": write_material(builder, mesh.material),
    }
    for morph in mesh.morphs:
        target = {"POSITION": builder.offsets(morph.positions, bounds=True)}
        for key, offsets in (("NORMAL", morph.normals), ("TANGENT", morph.tangents)):
            if offsets is not None and key in attributes:
                target[key] = builder.offsets(offsets)
        primitive.setdefault("targets", []).append(target)
    return put(primitive, mesh.passthrough.get("primitive", {}))
