"""From a glTF file to a character."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from npckit.core import affine, quat
from npckit.core.arrays import Array, kept_unit
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.limits import MAX_JOINTS, MAX_NODE_DEPTH, MAX_NODES, MAX_PARTS, at_most
from npckit.core.names import unique
from npckit.core.skeleton import Pose, Skeleton
from npckit.formats.gltf import compression, extras, glossiness, materials, vrm
from npckit.formats.gltf.clips import Morphing, read_clips
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.document import Document
from npckit.formats.gltf.material_settings import KEPT
from npckit.formats.gltf.meshes import INSTANCING, instances, read_meshes
from npckit.formats.gltf.targets import POINTER
from npckit.formats.scene import Part, Scene, Skin, parents_first, to_character

_VISIBILITY = "KHR_node_visibility"
_UNDERSTOOD = frozenset(
    {
        *(compression.DRACO, *compression.MESHOPT, "KHR_mesh_quantization", *vrm.EXTENSIONS),
        *(*KEPT, *materials.IMAGE_EXTENSIONS.values()),
        *(glossiness.EXTENSION, materials.TRANSFORM, POINTER, INSTANCING, _VISIBILITY),
    }
)
# A file may require these and still be read without them, since no vertex depends on them.
_OPTIONAL_PREFIXES = ("KHR_lights", "KHR_materials", "VRMC_", "KHR_xmp")


def decode(data: bytes, path: Path) -> Character:
    """The character in `data`, which was read from `path`; files that it refers to lie beside."""
    document = Document(data, path)
    with document.at(None), np.errstate(all="ignore"):
        _name_losses(document)
        scene, names = _scene(document)
        character = replace(
            to_character(path.stem, scene),
            copyright=str(document.root["asset"].get("copyright", "")),
            source=str(path),
        )
        character = vrm.onto_character(character, document, names)
        return extras.onto_character(character, document.root).noting(*document.all_notes())


def _name_losses(document: Document) -> None:
    root = document.root
    for name in root.get("extensionsRequired", ()):
        if name not in _UNDERSTOOD and not name.startswith(_OPTIONAL_PREFIXES):
            raise NpckitError(
                f"it requires the extension {name}, which npckit does not read",
                hint="export it without that extension",
            )
    for name in root.get("extensionsUsed", ()):
        if name not in _UNDERSTOOD:
            document.drop(f"the extension {name}")
    if document.items("cameras"):
        document.drop("cameras")
    kinds = ("scenes", "nodes", "meshes", "materials", "animations")
    for kind, items in ({"the file": [root]} | {k: document.items(k) for k in kinds}).items():
        stated = [item["extras"] for item in items if item.get("extras")]
        keys = {key for each in stated if isinstance(each, dict) for key in each}
        if keys := keys - {extras.KEY, "targetNames"}:
            document.drop(f"custom properties of {kind}: {', '.join(sorted(keys)[:8])}")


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
    shown = _shown(document, parents, order) - vrm.signals(document)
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
    order = [index for index in order if index in needed]
    place = {-1: -1} | {index: position for position, index in enumerate(order)}

    # Bones are named first, since clips from other files find them by name.
    by_right = sorted(order, key=lambda index: (index not in bones, "mesh" in nodes[index]))
    wanted = (str(nodes[index].get("name") or f"node_{index}") for index in by_right)
    names = dict(zip(by_right, unique(wanted), strict=True))
    seen = _visible(document, parents, [index for index in order if index in shown])
    parts, morphing = _parts(document, seen, place)
    marks = {index: extras.of(nodes[index]) for index in order}
    disposable = {
        index
        for index in order
        if {"socket", "root"} & marks[index].keys()
        or "camera" in nodes[index]
        or "KHR_lights_punctual" in nodes[index].get("extensions", ())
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
        read_clips(document, names, morphing),
        {str(mark["socket"]): place[index] for index, mark in marks.items() if "socket" in mark},
        frozenset(place[index] for index in disposable),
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
    document: Document, shown: list[int], place: dict[int, int]
) -> tuple[list[Part], Morphing]:
    """The meshes of the `shown` nodes, and which of those nodes have morphs."""
    nodes = document.items("nodes")
    carriers = {index: nodes[index] for index in shown if "mesh" in nodes[index]}
    names = unique(_mesh_name(document, node) for node in carriers.values())
    copies = (document.item("meshes", node["mesh"])["primitives"] for node in carriers.values())
    at_most(sum(map(len, copies)), MAX_PARTS, "meshes")
    reader = materials.MaterialReader(document)
    parts: list[Part] = []
    morphing, taken = {}, set(names)
    for name, (index, node) in zip(names, carriers.items(), strict=True):
        with document.at(f'mesh "{name}"'):
            skin = _skin(document, node["skin"], place) if "skin" in node else None
            meshes = instances(document, node, read_meshes(document, reader, node, name))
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
