"""From a character to one self-contained GLB."""

from collections.abc import Sequence

import numpy as np

from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.bind import joint_loads
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.finite import require_finite
from npckit.core.mesh import Mesh
from npckit.core.references import pruned
from npckit.core.skeleton import Skeleton
from npckit.core.version import __version__
from npckit.formats.gltf import avatar, extras
from npckit.formats.gltf.builder import Builder
from npckit.formats.gltf.clips import write_clips
from npckit.formats.gltf.meshes import write_meshes
from npckit.formats.gltf.nodes import Nodes, placed
from npckit.formats.gltf.passthrough_write import resolve
from npckit.formats.gltf.properties import put


def encode(character: Character) -> bytes:
    """Return the GLB of `character`. The same character always gives the same bytes."""
    require_finite(character.skeleton, character.meshes, character.clips)
    character = avatar.with_gaze_on_head(pruned(character))
    held, skeleton = character.passthrough, character.skeleton
    asset = {"version": "2.0", "generator": f"npckit {__version__}"}
    if character.copyright:
        asset["copyright"] = character.copyright
    builder = Builder({"asset": put(asset, held.items.get("asset", {}))})
    root = builder.root
    root |= extras.for_character(character)
    parts: dict[str, list[Mesh]] = {}
    for mesh in character.meshes:
        parts.setdefault(mesh.name, []).append(mesh)
    nodes = Nodes(builder, character, parts)
    slots = _write_skin(builder, character)
    shown = {
        name: _write_part(builder, nodes, skeleton, part, slots) for name, part in parts.items()
    }
    for socket in character.sockets:
        parent = nodes.root if socket.joint is None else skeleton.index(socket.joint)
        place = placed(socket.position, socket.rotation)
        nodes.add(parent, socket.name, place | extras.wrap(socket=socket.name))
    write_clips(builder, nodes.resized(character), skeleton.indices, shown)
    scene = {"nodes": nodes.top} if nodes.top else {}
    root["scene"] = builder.add("scenes", put(scene, held.items.get("scene", {})))
    for key, names in (("plain_nodes", nodes.plain), ("credits", held.credits)):
        if names:
            root["extras"][extras.KEY][key] = names
    put(root, held.items.get("root", {}))
    indices = {"node": nodes.indices, "joint": skeleton.indices, "mesh_node": shown}
    resolve(builder, indices, nodes.spaces)
    avatar.finish(root, character)
    return builder.finish()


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
        skin = {"joints": joints, "inverseBindMatrices": accessor}
        builder.add("skins", put(skin, character.passthrough.items.get("skin", {})))
    slots: Array = np.maximum(np.cumsum(inside) - 1, 0)
    return slots


def _write_part(
    builder: Builder, nodes: Nodes, skeleton: Skeleton, meshes: Sequence[Mesh], slots: Array
) -> int:
    """Add the meshes of one name, and return their node."""
    first = meshes[0]
    if len({_mounting(mesh) for mesh in meshes}) > 1:
        raise NpckitError(
            f'the meshes called "{first.name}" differ in their morphs or in how joints move them',
            hint="give them different names",
        )
    node, frame = nodes.mounts[first.name]
    if first.joints is not None and not first.rigid:
        item = {"mesh": write_meshes(builder, meshes, slots), "skin": 0}
    else:
        to_node = affine.inverse(frame)
        if first.joints is not None:
            to_node = to_node @ skeleton.inverse_binds[first.joints[0, 0]]
        item = {"mesh": write_meshes(builder, [mesh.transformed(to_node) for mesh in meshes], None)}
    builder.root["nodes"][node] |= item
    return node


def _mounting(mesh: Mesh) -> tuple[object, ...]:
    """What the meshes of one node must share."""
    carrier = mesh.joints[0, 0] if mesh.rigid and mesh.joints is not None else None
    return mesh.joints is None, carrier, len(mesh.morphs)
