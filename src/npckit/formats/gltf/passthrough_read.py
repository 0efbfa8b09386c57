"""Reading what npckit hands on: `extras`, cameras, lights and extensions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from npckit.core.errors import NpckitError
from npckit.core.material import Material, Texture
from npckit.core.mesh import Mesh
from npckit.core.names import unique
from npckit.core.passthrough import LIGHTS, POINTER, VRM_0, Data, Length, Properties, Ref, Vector
from npckit.core.references import counts_of
from npckit.formats.gltf import compression, glossiness, mtoon, pointers, references, vrm
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.document import Document
from npckit.formats.gltf.material_settings import KEPT
from npckit.formats.gltf.materials import IMAGE_EXTENSIONS, TRANSFORM, MaterialReader
from npckit.formats.gltf.meshes import INSTANCING, read_meshes
from npckit.formats.gltf.properties import take, writable

INTERPRETED = frozenset(
    {
        *(compression.DRACO, *compression.MESHOPT, "KHR_mesh_quantization", vrm.ANIMATION),
        *(*KEPT, *IMAGE_EXTENSIONS.values()),
        *(glossiness.EXTENSION, TRANSFORM, POINTER, INSTANCING),
    }
)

_CAMERAS = {"perspective": ("yfov", "znear"), "orthographic": ("xmag", "ymag", "znear", "zfar")}
_LIGHTS = ("point", "spot", "directional")


@dataclass(frozen=True)
class _Place:
    """Where a value lies.

    Attributes:
        node: the one in whose space its vectors are.
        slots: the textures of the material that holds it, which gain those that it names.
        mesh: the primitive that holds it.
    """

    node: int | None = None
    slots: dict[str, Texture] | None = None
    mesh: Mesh | None = None


class PassthroughReader:
    """Reads the properties of items, and has the `materials` reader, which does so too.

    Attributes:
        referred: the nodes that extensions refer to, so far.
        driven: those that springs and constraints move or follow, which must be joints.
    """

    def __init__(
        self, document: Document, nodes: Mapping[int, str], meshes: Mapping[int, str]
    ) -> None:
        """`nodes` has names by index; `meshes`, the name of the mesh of each node that is shown."""
        self._document, self._nodes, self._meshes = document, nodes, meshes
        self._users = {document.item("nodes", node)["mesh"]: node for node in reversed([*meshes])}
        self.materials = MaterialReader(document, self._onto_material)
        self.referred: set[int] = set()
        self.driven: set[int] = set()
        self._open: set[tuple[str, int]] = set()
        self._scrolled: set[str] = set()
        primitives = (
            p for mesh in self._users for p in document.item("meshes", mesh)["primitives"]
        )
        self._shown = {primitive.get("material") for primitive in primitives}
        self._head = vrm.roles(document).get("head")

    def of_file(self) -> dict[str, Properties]:
        """Read `Passthrough.items`."""
        document = self._document
        root = document.root | {"extensions": vrm.passed_on(document)}
        scenes = document.items("scenes")
        scene = document.item("scenes", root.get("scene", 0)) if scenes else {}
        skins: Json = {}
        for skin in reversed(document.items("skins")):
            skins |= self.of(skin, "a skin")
        items = {
            "root": self.of(root, "the file", _Place(self._head), less=LIGHTS),
            "asset": self.of(root["asset"], "the asset"),
            "scene": self.of(scene, "the scene"),
            "skin": skins,
        }
        if scene.get("name"):
            items["scene"]["name"] = str(scene["name"])
        return {kind: properties for kind, properties in items.items() if properties}

    def of_node(self, index: int) -> Json:
        """Read a node's properties, with its camera and its light in place of their indices."""
        node, where = self._document.item("nodes", index), f'the node "{self._nodes[index]}"'
        found = self.of(node, where, _Place(index), less=LIGHTS)
        if "camera" in node and (camera := self._camera(node["camera"], where)):
            found["camera"] = camera
        if LIGHTS in node.get("extensions", ()) and (light := self._light(node, where)):
            found["extensions"] = {**found.get("extensions", {}), LIGHTS: light}
        if "VRMC_node_constraint" in found.get("extensions", ()):
            self.driven.add(index)
        return found

    def of_animations(self) -> list[Json]:
        """Read the properties of each animation, with its channels that are handed on."""

        def refer(kind: str, index: int) -> Ref | None:
            if index not in (self._shown if kind == "material" else self._nodes):
                return None
            found: Ref = self._target(kind, index, 1, "", _Place())
            return found

        listed: list[Json] = []
        for animation in self._document.items("animations"):
            name = str(animation.get("name", len(listed)))
            found = self.of(animation, f'the clip "{name}"')
            if channels := pointers.read_channels(self._document, animation, name, refer):
                found.setdefault("extensions", {})[POINTER] = {"channels": channels}
                self._scrolled |= {
                    each["owner"].name for each in channels if pointers.scrolls(each)
                }
            listed.append(found)
        return listed

    def onto_mesh(self, mesh: Mesh, source: Json, primitive: Json) -> Mesh:
        """Give `mesh` the properties of the glTF mesh and the primitive that it was read from."""
        where = f'the mesh "{mesh.name}"'
        found = {
            "mesh": self.of(source, where),
            "primitive": self.of(primitive, where, _Place(mesh=mesh)),
        }
        found = {kind: properties for kind, properties in found.items() if properties}
        return replace(mesh, passthrough=found) if found else mesh

    def of(self, item: Json, where: str, place: _Place | None = None, *, less: str = "") -> Json:
        """Read the properties of `item`. An extension that cannot be followed is dropped."""
        if "extras" not in item and "extensions" not in item:
            return {}
        found = take(self._document, item, where, less={*INTERPRETED, less})
        extensions = {}
        for name, value in found.pop("extensions", {}).items():
            if name in references.UNFOLLOWED:
                self._document.drop(f"the extension {name}, whose indices cannot be followed")
                continue
            try:
                with self._document.at(None):
                    extensions[name] = self._marked(value, name, place or _Place())
            except NpckitError as error:
                self._document.drop(f"the extension {name} of {where}: {error.cause}")
        return found | ({"extensions": extensions} if extensions else {})

    def _onto_material(self, index: int, material: Material) -> Material:
        source = mtoon.with_properties(self._document, index, material)
        slots = dict(material.textures)
        found = self.of(source, f'the material "{material.name}"', _Place(slots=slots))
        if material.name in self._scrolled:  # so that it is given no new atlas
            found.setdefault("extensions", {})[POINTER] = {}
        if not found:
            return material
        return replace(material, textures=slots, passthrough=mtoon.with_lengths(found))

    def _camera(self, index: Any, where: str) -> Json | None:
        camera = _entry(self._document.root.get("cameras"), index)
        kind = camera.get("type")
        lens = camera.get(kind) if kind in (*_CAMERAS,) else None
        if not isinstance(lens, dict) or not all(
            _is_number(lens.get(k)) for k in _CAMERAS[kind or ""]
        ):
            self._document.drop(f"the camera of {where}, which is incomplete")
            return None
        found: Json = self._marked(writable(self._document, camera, where), "camera", _Place())
        return found

    def _light(self, node: Json, where: str) -> Json | None:
        listed = self._document.root.get("extensions", {}).get(LIGHTS, {}).get("lights")
        light = _entry(listed, node["extensions"][LIGHTS].get("light"))
        if light.get("type") not in _LIGHTS:
            self._document.drop(f"the light of {where}, which is incomplete")
            return None
        stated = {"light": writable(self._document, light, where)}
        found: Json = self._marked(stated, LIGHTS, _Place())
        return found

    def _marked(self, value: Any, path: str, place: _Place) -> Any:
        """Copy `value`, with what it points to, or a mark, in place of each index and measure."""
        if isinstance(value, str | bool | None):
            return value
        kind, lists = references.kind_at(path)
        if kind in ("point", "direction", "gravity"):
            return self._vector(value, kind, place.node)
        if isinstance(value, list):
            return [self._marked(item, f"{path}/*", place) for item in value]
        if isinstance(value, dict):
            if kind == "texture" and "index" in value:
                own = {k: v for k, v in value.items() if k not in ("texCoord", "extensions")}
                return own | {"index": self._texture(value, path, place)}
            for key in ("node", "firstPersonBone"):
                if type(value.get(key)) is int and value[key] in self._nodes:
                    place = replace(place, node=value[key])
            return {
                key: item if key == "extras" else self._marked(item, f"{path}/{key}", place)
                for key, item in value.items()
            }
        if kind == "length":
            return Length(value)
        # Out of range it is no such index, or it stands for none.
        count = len(self._document.root.get(references.LISTS.get(kind or "", ""), ()))
        if kind and type(value) is int and 0 <= value < count:
            return self._target(kind, value, lists, path, place)
        return value

    def _vector(self, value: Any, kind: str, node: int | None) -> Any:
        left_handed = isinstance(value, dict)
        xyz = [value.get(axis, 0) for axis in "xyz"] if left_handed else value
        if not isinstance(xyz, list) or len(xyz) != 3 or not all(map(_is_number, xyz)):
            return value
        name = None
        if kind != "gravity":
            if node is None or node not in self._nodes:
                return value
            self.referred.add(node)
            name = self._nodes[node]
        x, y, z = map(float, xyz)
        return Vector((x, y, -z if left_handed else z), name, kind == "point", left_handed)

    def _target(self, kind: str, index: int, lists: int, path: str, place: _Place) -> Any:
        document = self._document
        item = document.item(references.LISTS[kind], index)
        if kind == "mesh_node":
            return Ref("mesh_node", self._meshes.get(index, f"nodes[{index}]"), lists)
        if kind in ("node", "joint"):
            name = self._nodes.get(index, str(item.get("name", index)))
            if index in self._nodes:
                (self.driven if kind == "joint" else self.referred).add(index)
            return Ref("joint" if kind == "joint" else "node", name, lists)
        if kind == "mesh" and (index in self._users or lists):
            if not lists:  # so that its vertices stay in their own space
                self.referred.add(self._users[index])
            return Ref("mesh", self._meshes.get(self._users.get(index, -1), f"{index}"), lists)
        if kind == "material" and place.mesh is None and (lists or index in self._shown):
            return Ref("material", self.materials.unique_name(index), lists)
        if kind in ("mesh", "material"):
            return self._embedded(kind, index)
        if kind == "clip":
            return Ref("clip", str(item.get("name") or f"animation_{index}"))
        if kind == "texture":
            return self._texture({"index": index}, path, place)
        if kind == "image":
            return self.materials.image(index)
        counts = counts_of(place.mesh) if place.mesh else None
        if kind == "view":
            document.unpacking(len(view := document.view(index)) // 4)
            return Data(bytes(view), counts=counts)
        if kind == "accessor":
            values = document.accessor(index)
            values = values.astype(np.float32) if values.dtype == np.float64 else values
            return Data(values.tobytes(), values.dtype.str, values.shape[1], counts)
        raise NpckitError(f"it refers to {references.LISTS[kind]}[{index}], which is renumbered")

    def _embedded(self, kind: str, index: int) -> Material | tuple[Mesh, ...]:
        """Read a material or a mesh that only an extension uses."""
        if (kind, index) in self._open or len(self._open) > 4:
            raise NpckitError(f"it refers back to {references.LISTS[kind]}[{index}]")
        self._open.add((kind, index))
        try:
            if kind == "material":
                return self.materials.material(index)
            name = str(self._document.item("meshes", index).get("name") or f"mesh_{index}")
            meshes = read_meshes(
                self._document, self.materials, {"mesh": index}, name, self.onto_mesh
            )
            if not meshes:
                raise NpckitError(f"meshes[{index}] has no triangles")
            return tuple(replace(mesh, joints=None, weights=None) for mesh in meshes)
        finally:
            self._open.remove((kind, index))

    def _texture(self, info: Json, path: str, place: _Place) -> Ref | Texture:
        """Read a texture. One on a material's UVs joins its slots, so that edits see it."""
        texture = self.materials.texture("", {k: v for k, v in info.items() if k != "extras"})
        if texture is None:
            raise NpckitError(f"textures[{info['index']}] has no image that npckit reads")
        if place.slots is None or path.endswith(mtoon.NOT_ON_UVS):
            return texture
        if path.startswith(f"{VRM_0}/"):
            texture = mtoon.on_main_uvs(texture, place.slots)
        same = (k for k, other in place.slots.items() if replace(other, strength=1) == texture)
        if (slot := next(same, None)) is None:
            (slot,) = unique([path.replace("/*", "").replace("/", ".")], taken=place.slots)
            place.slots[slot] = texture
        return Ref("slot", slot)


def name_losses(document: Document) -> None:
    """Name the properties of the items that a rewrite does not keep apart."""
    animations = document.items("animations")
    items = {
        kind: document.items(kind) for kind in ("accessors", "bufferViews", "buffers", "samplers")
    }
    items["channels"] = [each for clip in animations for each in clip.get("channels", ())]
    items["clips' samplers"] = [each for clip in animations for each in clip.get("samplers", ())]
    for kind, entries in items.items():
        for entry in entries:
            if type(entry) is dict and ("extras" in entry or "extensions" in entry):
                found = take(document, entry, kind, less=INTERPRETED)
                for name in found.get("extensions", ()):
                    document.drop(f"the extension {name} of {kind}")
                if "extras" in found:
                    document.drop(f"the extras of {kind}")


def _entry(entries: Any, index: Any) -> Json:
    """Return the object at `index` of a list, or an empty one."""
    fits = isinstance(entries, list) and type(index) is int and 0 <= index < len(entries)
    return entries[index] if fits and isinstance(entries[index], dict) else {}


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e30
