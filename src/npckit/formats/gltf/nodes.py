"""The node list of a file that is being written."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from npckit.core import affine
from npckit.core.arrays import Array, kept_unit
from npckit.core.bind import total_loads
from npckit.core.character import Character
from npckit.core.clip import Channel
from npckit.core.mesh import Mesh
from npckit.core.names import unique
from npckit.core.passthrough import Node, Vector
from npckit.core.references import values_of
from npckit.formats.gltf import extras
from npckit.formats.gltf.builder import Builder
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.properties import put

ROOT = "Armature"


class Nodes:
    """Joint `j` is node `j`; every node's name is unique.

    Attributes:
        top, root: the nodes of the scene; the one that the joints hang from, if there are any.
        indices: the node of each passthrough `Node`.
        spaces: for each `Node`, the matrix [4, 4] from its space to that of its node.
        mounts: by a mesh's name, its node, and the matrix [4, 4] from that node to the space of
            the mesh's joint, or to model space.
        plain: the names of the nodes that a reader might otherwise take for joints.
    """

    def __init__(
        self, builder: Builder, character: Character, parts: Mapping[str, Sequence[Mesh]]
    ) -> None:
        self._builder, self._skeleton = builder, character.skeleton
        self.top: list[int] = []
        self.indices: dict[str, int] = {}
        self.spaces: dict[str, Array] = {}
        self.mounts: dict[str, tuple[int, Array]] = {}
        self.plain: list[str] = []
        self._names = set(self._skeleton.names)
        self._frames: dict[str, tuple[str | None, Array]] = {}
        held = character.passthrough.nodes
        # VRM's loaders disagree on whether a node's scale applies to the radius of its collider.
        self._unscaled = {v.node for v in values_of(character) if isinstance(v, Vector)}
        self._sizes = _sizes(character, self._unscaled)
        rest = self._skeleton.rest
        for joint, name in enumerate(self._skeleton.names):
            scale = rest.scales[joint] * self._sizes.get(name, 1)
            transform = placed(rest.translations[joint], rest.rotations[joint], scale)
            builder.add("nodes", {"name": name} | transform)
        # glTF wants one common root for a skin's joints.
        self.root = self.add(None, ROOT, extras.wrap(root=True)) if len(self._skeleton) else None
        for joint, parent in enumerate(self._skeleton.parents.tolist()):
            self._hang(joint, parent if parent >= 0 else self.root)
        # Meshes keep their order, which a reader takes from their nodes'.
        shown = {node.mesh for node in held if not node.is_joint}
        self._reserved = {
            name: builder.add("nodes", {})
            for name, meshes in parts.items()
            if name in shown or not self._is_own_joint(meshes[0])
        }
        for name, meshes in parts.items():
            if name not in self._reserved:
                self.mounts[name] = self._skeleton.index(name), np.eye(4)
            elif name not in shown:
                self._add_held(Node(name, None, np.eye(4)), meshes[0])
        for node in held:
            meshes = () if node.mesh in self.mounts else parts.get(node.mesh or "", ())
            index, holder, frame = self._add_held(node, meshes[0] if meshes else None)
            put(builder.root["nodes"][index], node.properties)
            self.indices[node.name], self._frames[node.name] = index, (holder, frame)
            self.spaces[node.name] = affine.inverse(frame) @ node.matrix

    def add(self, parent: int | None, name: str, node: Json, *, index: int | None = None) -> int:
        """Add `node` below `parent`, or at the top of the scene; at `index`, if it has one."""
        if name in self._names:
            (name,) = unique([name], taken=self._names)
        self._names.add(name)
        index = self._builder.add("nodes", {}) if index is None else index
        self._builder.root["nodes"][index] |= {"name": name} | node
        self._hang(index, parent)
        return index

    def _add_mesh(self, parent: int | None, name: str, node: Json) -> int:
        """As `add`. If the name is taken, the node gets another and records the mesh's."""
        index = self._reserved[name]
        if name in self._names:
            return self.add(parent, f"{name}_mesh", node | extras.wrap(mesh=name), index=index)
        return self.add(parent, name, node, index=index)

    def _is_own_joint(self, mesh: Mesh) -> bool:
        """Whether `mesh` is the rigid part of a plain node of the skeleton that has its name."""
        if mesh.joints is None or not mesh.rigid:
            return False
        joint = int(mesh.joints[0, 0])
        return bool(self._skeleton.helpers[joint]) and self._skeleton.names[joint] == mesh.name

    def resized(self, character: Character) -> Character:
        """Restate the scales of the empties of `character`, at rest and in keys, as written."""
        if not self._sizes:
            return character

        def scaled(channel: Channel) -> Channel:
            by = self._sizes.get(channel.target) if channel.path == "scale" else None
            return channel if by is None else channel.mapped(np.eye(3) * by)

        skeleton = character.skeleton
        sizes = np.array([self._sizes.get(name, 1) for name in skeleton.names])
        rest = replace(skeleton.rest, scales=skeleton.rest.scales * sizes[:, None])
        clips = (replace(c, channels=tuple(map(scaled, c.channels))) for c in character.clips)
        return replace(character, skeleton=replace(skeleton, rest=rest), clips=tuple(clips))

    def _add_held(self, node: Node, mesh: Mesh | None) -> tuple[int, str | None, Array]:
        """Add `node`. Returns its index, its joint, and its matrix [4, 4] in that joint."""
        skeleton = self._skeleton
        if node.is_joint:
            size = self._sizes.get(node.name, 1)
            return skeleton.index(node.name), node.name, affine.compose(scale=size)
        if self.root is not None and mesh is None and _is_armature(node):
            return self.root, None, np.eye(4)
        joint, matrix, is_skinned = node.joint, node.matrix, False
        if node.name in self._unscaled or node.is_camera_or_light:
            matrix = affine.compose(*affine.decompose(matrix)[:2])
        if mesh is not None:
            is_skinned = mesh.joints is not None and not mesh.rigid
            carrier = None if mesh.joints is None or is_skinned else mesh.joints[0, 0]
            joint = None if carrier is None else skeleton.names[carrier]
            if is_skinned or joint != node.joint or abs(np.linalg.det(matrix)) < 1e-30:
                matrix = np.eye(4)
        parent = self.root if joint is None and mesh is not None else None
        parent, above = parent if joint is None else skeleton.index(joint), np.eye(4)
        if is_skinned:  # engines ignore a skinned mesh's parents, so glTF asks that it have none
            parent = None
        elif node.parent in self._frames and self._frames[node.parent][0] == joint:
            parent, above = self.indices[node.parent], self._frames[node.parent][1]
        local = [np.round(part, 12) for part in affine.decompose(affine.inverse(above) @ matrix)]
        frame = above @ affine.compose(*local)
        if mesh is not None:
            index = self._add_mesh(parent, mesh.name, placed(*local))
            self.mounts[mesh.name] = index, frame
        else:
            index = self.add(parent, node.name, placed(*local))
            if joint is not None or (len(skeleton) and skeleton.helpers.all()):
                self.plain.append(self._builder.root["nodes"][index]["name"])
        return index, joint, frame

    def _hang(self, index: int, parent: int | None) -> None:
        if parent is None:
            self.top.append(index)
        else:
            self._builder.root["nodes"][parent].setdefault("children", []).append(index)


def _is_armature(node: Node) -> bool:
    """Whether the root can stand for `node`: it has that name, and nothing needs its transform."""
    placeless = node.properties.keys() <= {"extras"} or np.allclose(node.matrix, np.eye(4))
    return node.name == ROOT and node.joint is None and placeless


def _sizes(character: Character, unscaled: set[str | None]) -> dict[str, float]:
    """Return the uniform scale that was baked out of each childless empty of the skeleton."""
    skeleton, nodes = character.skeleton, character.passthrough.nodes
    own = [node for node in nodes if node.is_joint and skeleton.helpers[skeleton.index(node.name)]]
    if not own:
        return {}
    loads = total_loads(character.meshes, len(skeleton))
    holding = {
        skeleton.names[joint] for joint in (*np.flatnonzero(loads), *skeleton.parents) if joint >= 0
    }
    busy = {*holding, *unscaled, *(socket.joint for socket in character.sockets)}
    busy |= {node.joint for node in nodes if not node.is_joint}
    return {
        node.name: float(np.cbrt(abs(np.linalg.det(node.matrix))))
        for node in own
        if node.name not in busy and not node.is_camera_or_light
    }


def placed(translation: ArrayLike, rotation: ArrayLike, scale: ArrayLike = (1, 1, 1)) -> Json:
    """Return a node's transform at float32's precision, less what is as glTF's default."""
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
