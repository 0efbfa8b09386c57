"""Visiting a character's passthrough data, and dropping what refers to things that are gone."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from npckit.core.character import Character, Note
from npckit.core.material import Material
from npckit.core.mesh import Mesh
from npckit.core.names import listed
from npckit.core.passthrough import POINTER, Data, Node, Properties, Ref, Vector

_VARIANTS = "KHR_materials_variants"

# From an item's properties, and the mesh that they belong to if any, to its new ones.
_Edit = Callable[[Properties, Mesh | None], Properties]


def leaves(value: Any) -> Iterator[Any]:
    """Yield every value in a JSON tree that is no container, outside `extras`."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            if key != "extras":
                yield from leaves(item)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """Copy a JSON tree, with `change` applied to each of its `leaves`."""
    if isinstance(value, Mapping):
        return {k: item if k == "extras" else mapped(item, change) for k, item in value.items()}
    if isinstance(value, list):
        return [mapped(item, change) for item in value]
    return change(value)


def edit_properties(character: Character, edit: _Edit) -> Character:
    """Apply `edit` to the properties of every item of `character` that has extensions."""

    def one(properties: Properties, mesh: Mesh | None = None) -> Properties:
        return edit(properties, mesh) if properties.keys() - {"extras"} else properties

    def of_mesh(mesh: Mesh) -> Mesh:
        own = {kind: one(properties, mesh) for kind, properties in mesh.passthrough.items()}
        look = one(mesh.material.passthrough, mesh)
        if own == mesh.passthrough and look == mesh.material.passthrough:
            return mesh
        return replace(mesh, passthrough=own, material=replace(mesh.material, passthrough=look))

    held = character.passthrough
    return replace(
        character,
        meshes=tuple(map(of_mesh, character.meshes)),
        clips=tuple(
            replace(clip, passthrough=one(clip.passthrough)) if clip.passthrough else clip
            for clip in character.clips
        ),
        passthrough=replace(
            held,
            nodes=tuple(replace(node, properties=one(node.properties)) for node in held.nodes),
            items={kind: one(properties) for kind, properties in held.items.items()},
        ),
    )


def edit_values(character: Character, change: Callable[[Any], Any]) -> Character:
    """Apply `change` to every leaf of the passthrough data of `character`."""

    def inside(value: Any) -> Any:
        if isinstance(value, Material):
            return replace(value, passthrough=mapped(value.passthrough, inside))
        return change(value)

    return edit_properties(character, lambda properties, _: mapped(properties, inside))


def values_of(character: Character) -> Iterator[Any]:
    """Yield every leaf of the passthrough data of `character`."""
    held = character.passthrough
    yield from leaves([held.items, *(node.properties for node in held.nodes)])
    yield from leaves([clip.passthrough for clip in character.clips])
    yield from leaves([[m.passthrough, m.material.passthrough] for m in character.meshes])


def counts_of(mesh: Mesh) -> tuple[int, int]:
    """Count the vertices and triangles of `mesh`, for `Data.counts`."""
    return len(mesh.positions), len(mesh.triangles)


def without_extensions(character: Character, names: Collection[str]) -> Character:
    """Remove the passthrough extensions `names` from every item."""

    def edit(properties: Properties, _: Mesh | None) -> Properties:
        stated = properties.get("extensions", {})
        return with_extensions(properties, {k: v for k, v in stated.items() if k not in names})

    return edit_properties(character, edit) if names else character


def pruned(character: Character) -> Character:
    """Drop the passthrough data that edits have made invalid, and name it in notes."""
    character = _without_stale_keys(_without_stranded_nodes(character))
    pruner = _Pruner(character)
    result = edit_properties(character, pruner.properties)
    # Other items hold indices into an extension's lists at the root.
    gone = {*character.passthrough.extensions, _VARIANTS} - result.passthrough.extensions.keys()
    notes = (
        Note("dropped", f"dropped {what}, which needed {listed(needs)}")
        for what, needs in pruner.lost.items()
    )
    return without_extensions(result, gone).noting(*notes)


def with_extensions(properties: Properties, extensions: Mapping[str, Any]) -> Properties:
    """Replace the extensions of an item's `properties`."""
    others = {key: value for key, value in properties.items() if key != "extensions"}
    return {**properties, "extensions": extensions} if extensions else others


def _without_stranded_nodes(character: Character) -> Character:
    """Remove the nodes whose joint is gone, and those that only showed a mesh that is."""
    held, meshes = character.passthrough, {mesh.name for mesh in character.meshes}
    if not held.nodes:
        return character
    needed = {v.name for v in values_of(character) if isinstance(v, Ref) and v.kind == "node"}
    nodes: list[Node] = []
    lost = []
    for node in reversed(held.nodes):
        bare = node.mesh is not None and node.mesh not in meshes
        if node.joint is not None and node.joint not in character.skeleton.indices:
            lost += [] if node.is_joint else [f'"{node.name}"']
        elif not bare or node.name in needed or node.properties.keys() - {"extras"}:
            nodes.append(replace(node, mesh=None) if bare else node)
            needed.add(node.parent or "")
    character = replace(character, passthrough=replace(held, nodes=tuple(reversed(nodes))))
    message = f"dropped the nodes {listed(reversed(lost))}, whose joints are gone"
    return character.noting(Note("dropped", message)) if lost else character


def _without_stale_keys(character: Character) -> Character:
    """Remove a clip's channels that npckit only hands on, once its timing is not theirs."""
    clips, notes = [], []
    for clip in character.clips:
        stated = dict(clip.passthrough.get("extensions", {}))
        held = stated.pop(POINTER, None)
        if held and abs(held["duration"] - clip.duration) > 1e-4:
            paths = listed(
                channel["path"].rpartition("/")[2] for channel in held.get("channels", ())
            )
            message = f'dropped the keys of {paths} in "{clip.name}", whose length has changed'
            notes.append(Note("dropped", message, where=clip.name))
            clip = replace(clip, passthrough=with_extensions(clip.passthrough, stated))
        clips.append(clip)
    return replace(character, clips=tuple(clips)).noting(*notes) if notes else character


class _Dangling(Exception):
    """A reference to `what` is broken. It takes the entry of the `lists`-th list around it."""

    def __init__(self, what: str, lists: int = 0) -> None:
        self.what, self.lists = what, lists


class _Pruner:
    """`lost` has what was dropped, and for each the things that it referred to."""

    def __init__(self, character: Character) -> None:
        meshes = {mesh.name for mesh in character.meshes}
        self._present: dict[str, Collection[str]] = {
            "node": {node.name for node in character.passthrough.nodes},
            "joint": character.skeleton.indices,
            "mesh": meshes,
            "mesh_node": meshes,
            "material": {mesh.material.name for mesh in character.meshes},
            "clip": {clip.name for clip in character.clips},
        }
        self._mesh: Mesh | None = None
        self.lost: dict[str, list[str]] = {}

    def properties(self, properties: Properties, mesh: Mesh | None) -> Properties:
        self._mesh, kept = mesh, {}
        for name, value in properties.get("extensions", {}).items():
            try:
                kept[name] = self._kept(value, name)
            except _Dangling as broken:
                of = f' of "{mesh.name}"' if mesh else ""
                self.lost.setdefault(f"the extension {name}{of}", []).append(broken.what)
        return with_extensions(properties, kept)

    def _kept(self, value: Any, path: str) -> Any:
        if isinstance(value, Mapping):
            kept = {
                k: v if k == "extras" else self._kept(v, f"{path}.{k}") for k, v in value.items()
            }
            # glTF's schemas allow no empty list.
            return {k: v for k, v in kept.items() if v != [] or value[k] == []}
        if not isinstance(value, list):
            self._require(value)
            return value
        entries = []
        for entry in value:
            try:
                entries.append(self._kept(entry, path))
            except _Dangling as broken:
                if broken.lists != 1:
                    raise _Dangling(broken.what, max(0, broken.lists - 1)) from None
                self.lost.setdefault(f"the entries of {path}", []).append(broken.what)
        return entries

    def _require(self, value: Any) -> None:
        mesh = self._mesh
        if isinstance(value, Vector) and value.node is not None:
            value = Ref("node", value.node)
        if isinstance(value, Ref):
            slots = mesh.material.textures if mesh else ()
            if value.name not in self._present.get(value.kind, slots):
                kind = value.kind.removesuffix("_node")
                raise _Dangling(f'the {kind} "{value.name}"', value.lists)
        elif isinstance(value, Data) and mesh and value.counts not in (None, counts_of(mesh)):
            raise _Dangling("the triangles that it had")
