"""Moving passthrough nodes: off a skeleton that is replaced, onto a new one, and between files."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.attribution import crediting
from npckit.core.bind import total_loads
from npckit.core.character import Character, Note
from npckit.core.names import listed, unique, words
from npckit.core.passthrough import LIGHTS, POINTER, Node, Ref, Vector
from npckit.core.references import edit_values, with_extensions, without_extensions

# Exporters end each chain of bones with an empty, which means nothing without that bone.
_END_MARKERS = ({"end"}, {"nub"}, {"end", "site"})


def with_nodes(character: Character, nodes: Collection[Node]) -> Character:
    """Replace the passthrough nodes of `character`."""
    return replace(character, passthrough=replace(character.passthrough, nodes=tuple(nodes)))


def detached_nodes(character: Character) -> list[Node]:
    """Return the nodes of `character` in model space at rest, and the empties of its skeleton."""
    skeleton, own = character.skeleton, character.passthrough.nodes
    named = {node.name for node in own}
    holding = skeleton.totals(_of_the_body(character))
    empties = [
        Node(name, name, np.eye(4))
        for name, holds in zip(skeleton.names, holding, strict=True)
        if not holds and name not in named and not _is_end_marker(name)
    ]
    return [
        node
        if node.joint is None
        else replace(
            node,
            joint=None,
            matrix=skeleton.rest_matrices[skeleton.index(node.joint)] @ node.matrix,
        )
        for node in (*empties, *own)
        if node.joint is None or node.joint in skeleton.indices
    ]


def _is_end_marker(name: str) -> bool:
    parts = [word for word in words(name) if not word.isdigit()]
    return any(set(parts[-len(marker) :]) == marker for marker in _END_MARKERS)


def reattached(character: Character, old: Character) -> Character:
    """Hang the nodes that followed the bones of `old` on the new skeleton of `character`.

    Each stays where it is. It follows the joint that has its old joint's name or role, or else
    the one that moves the nearest vertex. `character` is bound at rest.
    """
    before, skeleton = old.skeleton, character.skeleton
    bones = before.subtrees(~before.helpers)
    followed = {name: name for name in before.names}
    followed |= {node.name: node.joint or "" for node in old.passthrough.nodes}
    heirs = {name: character.roles[r] for r, name in old.roles.items() if r in character.roles}
    heirs |= {name: name for name in skeleton.names}
    skinned = [m for m in character.meshes if m.joints is not None and m.weights is not None]

    def nearest(place: Array) -> int:
        gaps = [np.linalg.norm(mesh.positions - place, axis=1) for mesh in skinned]
        index = int(np.argmin([gap.min() for gap in gaps]))
        mesh, vertex = skinned[index], gaps[index].argmin()
        assert mesh.joints is not None and mesh.weights is not None
        return int(mesh.joints[vertex, mesh.weights[vertex].argmax()])

    def hung(node: Node) -> Node:
        name = followed.get(node.name, "")
        if node.joint is not None or name not in before.indices or not bones[before.index(name)]:
            return node
        joint = skeleton.index(heirs[name]) if name in heirs else nearest(node.matrix[:3, 3])
        matrix = affine.inverse(skeleton.rest_matrices[joint]) @ node.matrix
        return replace(node, joint=skeleton.names[joint], matrix=matrix)

    return with_nodes(character, [hung(node) for node in character.passthrough.nodes])


def with_renamed_nodes(character: Character, names: Mapping[str, str]) -> Character:
    """Rename the nodes in `names`, and what refers to them."""
    if not names:
        return character
    nodes = (
        replace(n, name=names.get(n.name, n.name), parent=names.get(n.parent or "", n.parent))
        for n in character.passthrough.nodes
    )
    return edit_values(with_nodes(character, list(nodes)), _renaming(names, {}))


def _renaming(nodes: Mapping[str, str], meshes: Mapping[str, str]) -> Callable[[Any], Any]:
    def renamed(value: Any) -> Any:
        if isinstance(value, Vector) and value.node is not None and value.node in nodes:
            return replace(value, node=nodes[value.node])
        if isinstance(value, Ref) and value.kind in ("node", "mesh", "mesh_node"):
            new = nodes if value.kind == "node" else meshes
            return replace(value, name=new.get(value.name, value.name))
        return value

    return renamed


def absorb(
    character: Character,
    donor: Character,
    *,
    place: Callable[[Node], Node | None],
    meshes: Mapping[str, str],
) -> tuple[Character, Character]:
    """Give `character` the nodes, extensions and attribution of `donor`, a part or a prop.

    Also returns `donor`, whose meshes then fit that. `place` moves a node onto `character`, or
    leaves it out with None. `meshes` has the new name of each mesh that is taken.
    """
    character = crediting(character, [donor])
    ours, theirs = character.passthrough, donor.passthrough
    # A character is one avatar, and items index the lists of one extension of each name.
    clashing = [
        name
        for name, value in theirs.extensions.items()
        if ours.extensions.get(name, None if name.startswith("VRM") else value) != value
    ]
    placed = {node.name: found for node in theirs.nodes if (found := place(node))}
    taken = {node.name for node in ours.nodes}
    own = {node.name for node in theirs.nodes if node.is_joint}
    # A joint that both have keeps what the character says of it.
    placed = {k: node for k, node in placed.items() if not (k in own and k in taken)}
    loose = [name for name in placed if name not in own]
    names = dict(zip(loose, unique(loose, taken=taken | {*character.skeleton.names}), strict=True))

    nodes = [
        replace(
            node,
            name=names.get(name, name),
            parent=names.get(node.parent or ""),
            mesh=meshes.get(node.mesh or ""),
        )
        for name, node in placed.items()
        if node.mesh is None or node.mesh in meshes
    ]
    donor = edit_values(
        without_extensions(with_nodes(donor, nodes), clashing), _renaming(names, meshes)
    )
    items = dict(ours.items)
    if extensions := {**donor.passthrough.extensions, **ours.extensions}:
        items["root"] = {**items.get("root", {}), "extensions": extensions}
    held = replace(ours, nodes=(*ours.nodes, *donor.passthrough.nodes), items=items)
    notes = (
        Note("dropped", f"dropped the extension {name} of {donor.name}: only the model's is kept")
        for name in clashing
    )
    return replace(character, passthrough=held).noting(*notes), donor


def without_scenery(character: Character) -> tuple[Character, list[Note]]:
    """Remove the cameras and lights that do not follow the body: each copy would have them.

    Keys of anything but joints and morphs go too, as no exported controller plays them.
    """
    skeleton = character.skeleton
    on_body = skeleton.subtrees(_of_the_body(character))
    nodes, names = [], []
    for node in character.passthrough.nodes:
        joint = skeleton.indices.get(node.joint or "")
        if node.is_camera_or_light and (joint is None or not on_body[joint]):
            names.append(f'"{node.name}"')
            stated = node.properties.get("extensions", {})
            others = {name: value for name, value in stated.items() if name != LIGHTS}
            plain = {key: value for key, value in node.properties.items() if key != "camera"}
            node = replace(node, properties=with_extensions(plain, others))
        nodes.append(node)
    said = []
    if names:
        said.append(f"cameras and lights that follow no bone are only empties: {listed(names)}")
    character = with_nodes(character, nodes)
    held = [*character.passthrough.items.values(), *(clip.passthrough for clip in character.clips)]
    if any(POINTER in properties.get("extensions", ()) for properties in held):
        character = without_extensions(character, [POINTER])
        said.append(f"exports play no keys of materials, cameras or lights ({POINTER})")
    return character, [Note("scenery", f"{character.name}: {message}") for message in said]


def _of_the_body(character: Character) -> Array:
    """Return bool [J]: the bones, and the other joints that carry a mesh."""
    skeleton = character.skeleton
    found: Array = ~skeleton.helpers | (total_loads(character.meshes, len(skeleton)) > 0)
    return found
