"""From a character to one self-contained GLB."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array, kept_unit
from npckit.core.bind import joint_loads
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.finite import require_finite
from npckit.core.mesh import Mesh
from npckit.core.names import unique
from npckit.core.version import __version__
from npckit.formats.gltf import extras
from npckit.formats.gltf.builder import Builder
from npckit.formats.gltf.clips import write_clips
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.meshes import write_meshes


class _Nodes:
    """The node list. Joint `j` is node `j`; every node's name is unique."""

    def __init__(self, builder: Builder, character: Character) -> None:
        self.builder = builder
        self.top: list[int] = []
        skeleton = character.skeleton
        self._names = set(skeleton.names)
        rest = skeleton.rest
        for joint, name in enumerate(skeleton.names):
            placed = _placed(rest.translations[joint], rest.rotations[joint], rest.scales[joint])
            builder.add("nodes", {"name": name} | placed)
        # glTF wants one common root for a skin's joints.
        self.root = self.add(None, "Armature", extras.wrap(root=True)) if len(skeleton) else None
        for joint, parent in enumerate(skeleton.parents.tolist()):
            self._hang(joint, parent if parent >= 0 else self.root)

    def add(self, parent: int | None, name: str, node: Json) -> int:
        """Add `node` below `parent`, or at the top of the scene."""
        if name in self._names:
            (name,) = unique([name], taken=self._names)
        self._names.add(name)
        index = self.builder.add("nodes", {"name": name} | node)
        self._hang(index, parent)
        return index

    def add_mesh(self, parent: int | None, name: str, node: Json) -> int:
        """As `add`. If a joint has the name, the node gets another and records the mesh's."""
        if name in self._names:
            return self.add(parent, f"{name}_mesh", node | extras.wrap(mesh=name))
        return self.add(parent, name, node)

    def _hang(self, index: int, parent: int | None) -> None:
        if parent is None:
            self.top.append(index)
        else:
            self.builder.root["nodes"][parent].setdefault("children", []).append(index)


def encode(character: Character) -> bytes:
    """The GLB of `character`. The same character always gives the same bytes."""
    require_finite(character.skeleton, character.meshes, character.clips)
    asset = {"version": "2.0", "generator": f"npckit {__version__}"}
    if character.copyright:
        asset["copyright"] = character.copyright
    builder = Builder({"asset": asset} | extras.for_character(character))
    nodes = _Nodes(builder, character)
    slots = _write_skin(builder, character)
    parts: dict[str, list[Mesh]] = {}
    for mesh in character.meshes:
        parts.setdefault(mesh.name, []).append(mesh)
    mesh_nodes = {name: _write_part(nodes, character, part, slots) for name, part in parts.items()}
    for socket in character.sockets:
        parent = nodes.root if socket.joint is None else character.skeleton.index(socket.joint)
        placed = _placed(socket.position, socket.rotation)
        nodes.add(parent, socket.name, placed | extras.wrap(socket=socket.name))
    write_clips(builder, character, character.skeleton.indices, mesh_nodes)
    builder.root["scene"] = builder.add("scenes", {"nodes": nodes.top} if nodes.top else {})
    return builder.finish()


def _placed(translation: ArrayLike, rotation: ArrayLike, scale: ArrayLike = (1, 1, 1)) -> Json:
    """A node's transform at float32's precision, less what is as glTF's default."""
    node = {}
    for name, values, default in (
        ("translation", translation, [0, 0, 0]),
        ("rotation", kept_unit(np.asarray(rotation)), [0, 0, 0, 1]),
        ("scale", scale, [1, 1, 1]),
    ):
        numbers = [float(str(number)) + 0.0 for number in np.asarray(values, dtype=np.float32)]
        if numbers != default:
            node[name] = numbers
    return node


def _write_skin(builder: Builder, character: Character) -> Array:
    """Add the one skin, and return each joint's place in it."""
    skeleton = character.skeleton
    inside = ~skeleton.helpers
    for mesh in character.meshes:
        if not mesh.rigid:
            inside = inside | (joint_loads(mesh, len(skeleton)) > 0)
    if inside.any():
        binds = skeleton.inverse_binds[inside].astype("<f4")
        binds[:, 3] = [0, 0, 0, 1]
        accessor = builder.accessor(binds.transpose(0, 2, 1).reshape(-1, 16))
        joints = np.flatnonzero(inside).tolist()
        builder.add("skins", {"joints": joints, "inverseBindMatrices": accessor})
    slots: Array = np.maximum(np.cumsum(inside) - 1, 0)
    return slots


def _write_part(nodes: _Nodes, character: Character, meshes: Sequence[Mesh], slots: Array) -> int:
    """Add the meshes of one name, and return their node."""
    builder, skeleton, first = nodes.builder, character.skeleton, meshes[0]
    if len({_mounting(mesh) for mesh in meshes}) > 1:
        raise NpckitError(
            f'the meshes called "{first.name}" differ in their morphs or in how joints move them',
            hint="give them different names",
        )
    if first.joints is None:
        return nodes.add_mesh(nodes.root, first.name, {"mesh": write_meshes(builder, meshes, None)})
    if not first.rigid:
        # Engines ignore a skinned mesh's parents, so glTF asks that it have none.
        skinned = {"mesh": write_meshes(builder, meshes, slots), "skin": 0}
        return nodes.add_mesh(None, first.name, skinned)
    joint = int(first.joints[0, 0])
    local = [mesh.transformed(skeleton.inverse_binds[joint]) for mesh in meshes]
    index = write_meshes(builder, local, None)
    if skeleton.helpers[joint] and skeleton.names[joint] == first.name:
        builder.root["nodes"][joint]["mesh"] = index
        return joint
    return nodes.add_mesh(joint, first.name, {"mesh": index})


def _mounting(mesh: Mesh) -> tuple[object, ...]:
    """What the meshes of one node must share."""
    carrier = mesh.joints[0, 0] if mesh.rigid and mesh.joints is not None else None
    return mesh.joints is None, carrier, len(mesh.morphs)
