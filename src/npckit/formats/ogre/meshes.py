"""From what a mesh file states to our meshes: checked, triangulated and weighted."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from npckit.core import limits
from npckit.core.arrays import Array, unit
from npckit.core.character import Note
from npckit.core.errors import located
from npckit.core.material import Material
from npckit.core.mesh import Mesh
from npckit.core.names import unique
from npckit.core.pixels import to_linear
from npckit.core.weights import ranked, tidy
from npckit.formats.ogre.materials import Materials
from npckit.formats.ogre.stated import Assignment, Geometry, MeshFile, Submesh, damaged
from npckit.formats.plaintext import LARGEST
from npckit.formats.polygons import sound_normals, unrolled


def to_meshes(
    file: MeshFile,
    name: str,
    handles: Collection[int] | None,
    materials: Materials,
    notes: list[Note],
) -> Iterator[Mesh]:
    """A mesh for each submesh of triangles, weighted to the bone `handles`, if there are any."""
    limits.at_most(len(file.submeshes), limits.MAX_PARTS, "submeshes")
    names = unique(file.names.get(n) or name for n in range(len(file.submeshes)))
    shared = np.array(file.assignments, np.float64).reshape(-1, 3)
    for number, (part, label) in enumerate(zip(file.submeshes, names, strict=True)):
        with located(None, f"submesh {number}"):
            geometry = file.shared if part.is_shared else part.geometry
            if geometry is None:
                raise damaged(f"its {'shared ' * part.is_shared}vertices are missing")
            if geometry.count and "position" not in geometry.sets:
                raise damaged("its vertices have no positions")
            if not len(triangles := _triangles(part, geometry.count)):
                kind = part.operation.replace("_", " ")
                notes.append(Note("dropped", f'dropped "{label}", a {kind} with no triangles'))
                continue
            used, corners = np.unique(triangles, return_inverse=True)
            sets = {key: [a[used] for a in arrays] for key, arrays in geometry.sets.items()}
            mesh = _shaped(label, sets, corners.reshape(-1, 3), notes)
            if handles is not None:
                stated = _assignments(geometry, shared if part.is_shared else part.assignments)
                mesh = _weighted(mesh, stated, used, handles, notes)
            yield _dressed(mesh, *materials.get(part.material, part.aliases), notes)


def _triangles(part: Submesh, count: int) -> Array:
    indices = part.indices if len(part.indices) else np.arange(count)
    if len(beyond := indices[(indices < 0) | (indices >= count)]):
        raise damaged(f"a face uses vertex {beyond[0]:,}, and there are {count:,}")
    if part.operation == "triangle_list":
        if len(indices) % 3:
            raise damaged(f"{len(indices):,} corners do not make whole triangles")
        return indices.reshape(-1, 3)
    if not part.operation.startswith("triangle"):
        return np.zeros((0, 3), np.int64)
    return unrolled(indices, fan=part.operation == "triangle_fan")


def _shaped(name: str, sets: Mapping[str, list[Array]], faces: Array, notes: list[Note]) -> Mesh:
    def columns(values: Array, *default: float) -> Array:
        """`values`, cut or filled up to the width of `default`."""
        result = np.tile(np.array(default, np.float64), (len(values), 1))
        result[:, : values.shape[1]] = values[:, : len(default)]
        if not (sound := np.abs(result) <= LARGEST).all():
            message = f'normals, UVs or colours of "{name}" were not finite, and were replaced'
            notes.append(Note("finite", message))
        return np.where(sound, result, default)

    if not np.all(np.abs(sets["position"][0][:, :3]) <= LARGEST):
        raise damaged(f"a vertex is not at a finite position below {LARGEST:g}")
    positions = columns(sets["position"][0], 0, 0, 0)
    normals = tangents = None
    if "normal" in sets:
        normals = sound_normals(unit(columns(sets["normal"][0], 0, 0, 0)), positions, faces)
    if "tangent" in sets and normals is not None:
        stated = columns(sets["tangent"][0], 0, 0, 0, 1)
        along = unit(stated[:, :3])
        # Engines make tangents where there are none, but not where some have no length.
        if along.any(axis=1).all():
            tangents = np.hstack([along, np.where(stated[:, 3:] < 0, -1, 1)])
        else:
            message = f'dropped the tangents of "{name}", as some have no length'
            notes.append(Note("dropped", message, "info", where=name))
    colors = [np.clip(columns(values, 1, 1, 1, 1), 0, 1) for values in sets.get("color", [])]
    return Mesh(
        name,
        positions,
        faces,
        normals=normals,
        tangents=tangents,
        uvs=tuple(columns(values[:, :2], 0, 0) for values in sets.get("uv", [])),
        colors=tuple(np.hstack([to_linear(c[:, :3]), c[:, 3:]]) for c in colors if c.min() < 1),
    )


def _assignments(geometry: Geometry, stated: Array | list[Assignment]) -> Array:
    """float [N, 3]: vertex, bone handle and weight; from the buffers, if none are listed."""
    rows = np.asarray(stated, np.float64).reshape(-1, 3)
    if not len(rows) and "weights" in geometry.sets and "bones" in geometry.sets:
        weights, bones = geometry.sets["weights"][0], geometry.sets["bones"][0]
        width = min(weights.shape[1], bones.shape[1])
        vertices = np.repeat(np.arange(geometry.count), width)
        rows = np.column_stack([vertices, bones[:, :width].ravel(), weights[:, :width].ravel()])
    if not np.isfinite(rows).all():
        raise damaged("a weight is not a finite number")
    if len(beyond := rows[(rows[:, 0] < 0) | (rows[:, 0] >= geometry.count), 0]):
        raise damaged(f"a weight is for vertex {beyond[0]:,.0f}, and there are {geometry.count:,}")
    return rows[rows[:, 2] > 0]


def _weighted(
    mesh: Mesh, rows: Array, used: Array, known: Collection[int], notes: list[Note]
) -> Mesh:
    """`mesh`, whose vertices are those `used` (rising) of the ones that `rows` speak of."""
    if not len(rows):
        return mesh
    handles = np.unique(rows[:, 1])
    if unknown := [handle for handle in handles.tolist() if handle not in known]:
        error = damaged(f"a weight is for bone {unknown[0]:.0f}, which its skeleton lacks")
        error.hint = "put the skeleton that it was exported with beside it"
        raise error
    vertices, bones, shares = rows[np.isin(rows[:, 0], used)].T
    places, shares = np.searchsorted(used, vertices), np.minimum(shares, LARGEST)
    joints, weights = ranked(places, bones, shares, len(used))
    # As in OGRE, a vertex with no weight follows the lowest handle that its neighbours use.
    joints[weights == 0] = handles[0]
    if loose := int(np.sum(weights[:, 0] == 0)):
        message = f'{loose:,} vertices of "{mesh.name}" have no weights, and follow its first bone'
        notes.append(Note("weights", message, value=loose, where=mesh.name))
    joints, weights = tidy(joints, weights)
    return replace(mesh, joints=joints, weights=weights)


def _dressed(mesh: Mesh, material: Material, is_tinted: bool, notes: list[Note]) -> Mesh:
    fitting = {slot: t for slot, t in material.textures.items() if t.uv_set < len(mesh.uvs)}
    if len(fitting) < len(material.textures):
        message = f'"{mesh.name}" lacks the UVs for a texture of "{material.name}"'
        notes.append(Note("texture", message, where=mesh.name))
        material = replace(material, textures=fitting)
    colors = mesh.colors
    if colors and not is_tinted:
        colors = (np.ones_like(colors[0]), *colors)
    return replace(mesh, material=material, colors=colors)
