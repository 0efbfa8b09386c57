"""From a glTF file to a character."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from npckit.core import affine, quat
from npckit.core.arrays import Array, kept_unit
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.limits import MAX_JOINTS, MAX_NODE_DEPTH, MAX_NODES, MAX_PARTS, at_most
from npckit.core.names import listed, unique
from npckit.core.passthrough import LIGHTS, Passthrough
from npckit.core.references import pruned
from npckit.core.skeleton import Pose, Skeleton
from npckit.formats.gltf import extras, vrm
from npckit.formats.gltf.clips import Morphing, read_clips
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.document import Document
from npckit.formats.gltf.meshes import instances, read_meshes
from npckit.formats.gltf.passthrough_read import (
    INTERPRETED,
    PassthroughReader,
    name_losses,
)
from npckit.formats.scene import Part, Scene, Skin, parents_first, to_character

_VISIBILITY = "KHR_node_visibility"
# A file may require these and still be read, since no vertex depends on them.
_OPTIONAL_PREFIXES = ("KHR_lights", "KHR_materials", "VRM", "KHR_xmp", _VISIBILITY)


def decode(data: bytes, path: Path) -> Character:
    """The character in `data`, which was read from `path`; files that it refers to lie beside."""
    document = Document(data, path)
    with document.at(None), np.errstate(all="ignore"):
        _require_readable(document)
        name_losses(document)
        scene, names = _scene(document)
        character = replace(
            to_character(path.stem, scene),
            copyright=str(document.root["asset"].get("copyright", "")),
            source=str(path),
        )
        character = vrm.onto_character(character, document, names)
        character = pruned(extras.onto_character(character, document.root))
        return character.noting(*document.all_notes())


def _require_readable(document: Document) -> None:
    for name in document.root.get("extensionsRequired", ()):
        if name not in INTERPRETED and not name.startswith(_OPTIONAL_PREFIXES):
            raise NpckitError(
                f"it requires the extension {name}, which npckit does not read",
                hint="export it without that extension",
            )


def _scene(document: Document) -> tuple[Scene, dict[int, str]]:
    """The default scene, and the name that each of its nodes was given, by glTF index."""
    nodes = document.items("nodes")
    at_most(len(nodes), MAX_NODES, "nodes")
    parents = [-1] * len(nodes)
    for index, node in enumerate(nodes):
        with document.at(f"nodes[{index}]"):
            for child in node.get("children", ()):
                document.item("nodes", child)
                if parents[child] not in (-1, index):
                    raise ValueError(f"nodes[{child}] has two parents")
                parents[child] = index
    order = parents_first(parents)
    signals = vrm.signals(document)
    shown = _shown(document, parents, order) - signals
    users = [(node["skin"], index) for index, node in enumerate(nodes) if "skin" in node]
    # The rig of another scene would take the names of this one's bones.
    elsewhere = {skin for skin, _ in users} - {skin for skin, index in users if index in shown}
    bones = set(vrm.roles(document).values())
    for index, skin in enumerate(document.items("skins")):
        with document.at(f"skins[{index}]"):
            for joint in skin["joints"]:
                document.item("nodes", joint)
                if index not in elsewhere or joint in shown:
                    bones.add(joint)
    depths = {-1: 0}
    for index in order:
        depths[index] = depths[parents[index]] + 1
    at_most(max(depths.values()), MAX_NODE_DEPTH, "levels of nodes")
    at_most(len(bones), MAX_JOINTS, "joints")
    needed = shown | bones
    for index in reversed(order):
        if index in needed:
            needed.add(parents[index])
    if outside := [i for i in sorted({*order} - needed - signals) if "mesh" not in nodes[i]]:
        called = listed(str(nodes[index].get("name", index)) for index in outside)
        document.drop(f"the nodes {called}, which are not in the main scene")
    order = [index for index in order if index in needed]
    place = {-1: -1} | {index: position for position, index in enumerate(order)}

    # Bones are named first, since clips from other files find them by name.
    by_right = sorted(order, key=lambda index: (index not in bones, "mesh" in nodes[index]))
    wanted = (str(nodes[index].get("name") or f"node_{index}") for index in by_right)
    names = dict(zip(by_right, unique(wanted), strict=True))
    seen = _visible(document, parents, [index for index in order if index in shown])
    carriers = [index for index in seen if "mesh" in nodes[index]]
    wanted = (_mesh_name(document, nodes[index]) for index in carriers)
    mesh_names = dict(zip(carriers, unique(wanted), strict=True))
    # Before the meshes, as what refers to a material may have to name it.
    reader = PassthroughReader(document, names, mesh_names)
    items = reader.of_file()
    properties = {index: found for index in order if (found := reader.of_node(index))}
    of_clips = reader.of_animations()
    parts, morphing = _parts(document, reader, mesh_names, place)
    clips, others = read_clips(document, names, morphing, of_clips)
    properties |= {index: {} for index in reader.referred - properties.keys()}
    ours = extras.of(document.root)
    plain = set(map(str, ours.get("plain_nodes", ())))
    marks = {index: extras.of(nodes[index]) for index in order}
    disposable = {
        index
        for index in order
        if {"socket", "root"} & marks[index].keys()
        or "camera" in nodes[index]
        or LIGHTS in nodes[index].get("extensions", ())
        or names[index] in plain
    }
    if not parts and not bones:
        bones = set(order) - disposable
    transforms = np.reshape([_transform(document, index) for index in order], (-1, 10))
    skeleton = Skeleton(
        tuple(names[index] for index in order),
        np.array([place[parents[index]] for index in order]),
        Pose(transforms[:, :3], transforms[:, 3:7], transforms[:, 7:]),
        np.tile(np.eye(4), (len(order), 1, 1)),
        np.array([index not in bones for index in order]),
    )
    scene = Scene(
        skeleton,
        parts,
        clips,
        {str(mark["socket"]): place[index] for index, mark in marks.items() if "socket" in mark},
        frozenset(place[index] for index in disposable),
        properties={place[index]: found for index, found in properties.items()},
        driven=frozenset(place[index] for index in reader.driven),
        ignored=frozenset(place[i] for i in order if "mesh" in nodes[i] or marks[i]),
        passthrough=Passthrough(
            items=items | others, credits=tuple(map(str, ours.get("credits", ())))
        ),
    )
    return scene, names


def _shown(document: Document, parents: list[int], order: list[int]) -> set[int]:
    """The nodes of the default scene; all of them, if it lists none."""
    scenes = document.items("scenes")
    scene = document.item("scenes", document.root.get("scene", 0)) if scenes else {}
    shown = set(scene.get("nodes") or order)
    for index in shown:
        document.item("nodes", index)
    for index in order:
        if parents[index] in shown:
            shown.add(index)
    for index, node in enumerate(document.items("nodes")):
        if index not in shown and "mesh" in node:
            document.drop(f'the mesh "{node.get("name", index)}", which is not in the main scene')
    return shown


def _visible(document: Document, parents: list[int], shown: list[int]) -> list[int]:
    """Those of `shown`, parents first, that neither hide themselves nor hang from one that does."""
    hidden = set()
    for index in shown:
        node = document.item("nodes", index)
        stated = node.get("extensions", {}).get(_VISIBILITY, {})
        if parents[index] in hidden or not stated.get("visible", True):
            hidden.add(index)
            if "mesh" in node:
                document.drop(f'the mesh "{_mesh_name(document, node)}", which is hidden')
    return [index for index in shown if index not in hidden]


def _transform(document: Document, index: int) -> Array:
    """[10]: a node's translation, rotation and scale."""
    node = document.item("nodes", index)
    with document.at(f"nodes[{index}]"):
        if "matrix" in node:
            matrix = np.array(node["matrix"], float).reshape(4, 4).T
            parts = affine.decompose(matrix)
            if np.abs(affine.compose(*parts) - matrix)[:3].max() > 1e-3 * np.abs(parts[2]).max():
                document.drop(f'the shear of the node "{node.get("name", index)}"')
            return np.concatenate(parts)
        translation = np.array(node.get("translation", (0, 0, 0)), float).reshape(3)
        rotation = kept_unit(np.array(node.get("rotation", (0, 0, 0, 1)), float).reshape(4))
        scale = np.array(node.get("scale", (1, 1, 1)), float).reshape(3)
        return np.concatenate([translation, rotation if rotation.any() else quat.IDENTITY, scale])


def _parts(
    document: Document, reader: PassthroughReader, names: dict[int, str], place: dict[int, int]
) -> tuple[list[Part], Morphing]:
    """Read the meshes that have `names`, by node, and find which of those nodes have morphs."""
    nodes = document.items("nodes")
    carriers = {index: nodes[index] for index in names}
    copies = (document.item("meshes", node["mesh"])["primitives"] for node in carriers.values())
    at_most(sum(map(len, copies)), MAX_PARTS, "meshes")
    parts: list[Part] = []
    morphing, taken = {}, set(names.values())
    for index, node in carriers.items():
        name = names[index]
        with document.at(f'mesh "{name}"'):
            skin = _skin(document, node["skin"], place) if "skin" in node else None
            meshes = read_meshes(document, reader.materials, node, name, reader.onto_mesh)
            meshes = instances(document, node, meshes)
            at_most(len(parts) + len(meshes), MAX_PARTS, "meshes")
            # Primitives without weights follow the node, and so are another part than the rest.
            if skin and len({mesh.joints is None for mesh in meshes}) > 1:
                (other,) = unique([f"{name}_rigid"], taken=taken)
                taken.add(other)
                meshes = [replace(m, name=other) if m.joints is None else m for m in meshes]
            parts += [Part(mesh, place[index], skin) for mesh in meshes]
            if meshes and meshes[0].morphs:
                rest = np.array([morph.weight for morph in meshes[0].morphs])
                morphing[index] = sorted({mesh.name for mesh in meshes}), rest
    return parts, morphing


def _mesh_name(document: Document, node: Json) -> str:
    own = document.item("meshes", node["mesh"]).get("name")
    return str(extras.of(node).get("mesh") or node.get("name") or own or f"mesh_{node['mesh']}")


def _skin(document: Document, index: int, place: dict[int, int]) -> Skin:
    skin = document.item("skins", index)
    count = len(skin["joints"])
    document.unpacking(16 * count)
    binds = np.tile(np.eye(4), (count, 1, 1))
    if "inverseBindMatrices" in skin:
        stored = document.accessor(skin["inverseBindMatrices"])
        if stored.shape[0] < count or stored.shape[1] != 16:
            raise ValueError(f"skins[{index}] has {count} joints but {len(stored)} bind matrices")
        binds[:, :3] = stored[:count].reshape(count, 4, 4).transpose(0, 2, 1)[:, :3]
    return Skin(np.array([place[joint] for joint in skin["joints"]], dtype=np.int64), binds)
