"""Turning the marks in a file's passthrough data back into indices and numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from npckit.core import affine
from npckit.core.arrays import Array, unit
from npckit.core.material import Image, Material, Texture
from npckit.core.mesh import Mesh
from npckit.core.passthrough import LIGHTS, Data, Length, Ref, Vector
from npckit.formats.gltf import mtoon, pointers
from npckit.formats.gltf.builder import Builder
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.materials import write_image, write_material, write_texture
from npckit.formats.gltf.meshes import write_meshes

Indices = Mapping[str, Mapping[str, int]]
"""By the kind of a `Ref`, the index of each name."""


def resolve(builder: Builder, nodes: Indices, spaces: Mapping[str, Array]) -> None:
    """Finish every item that was given passthrough data, and add what those point to.

    `nodes` has the kinds of `Ref` that mean nodes. `spaces` has, for each `Node`, the matrix
    [4, 4] from the space of its vectors to that of the node as it is written.
    """
    root, resolver = builder.root, _Resolver(builder, nodes, spaces)
    for node in root.get("nodes", ()):
        if "camera" in node:
            node["camera"] = builder.add("cameras", resolver.value(node["camera"]))
    # What an extension points to may have extensions, so lists grow on the way.
    for item in (root, root["asset"]):
        resolver.item(item)
    for kind in ("scenes", "skins", "nodes", "animations", "meshes", "materials"):
        for item in root.get(kind, ()):
            for each in (item, *item.get("primitives", ())):
                resolver.item(each)
    _gather_lights(root)
    pointers.write_channels(root, builder.used)
    mtoon.gather(root)
    kinds = ("scenes", "skins", "nodes", "animations", "meshes", "materials", "textures", "images")
    items = [root, root["asset"], *(item for kind in kinds for item in root.get(kind, ()))]
    for item in (*items, *(each for mesh in root.get("meshes", ()) for each in mesh["primitives"])):
        builder.used.update(item.get("extensions", ()))


def _gather_lights(root: Json) -> None:
    lights: list[Json] = []
    for node in root.get("nodes", ()):
        if stated := node.get("extensions", {}).get(LIGHTS):
            lights.append(stated["light"])
            stated["light"] = len(lights) - 1
    if lights:
        root.setdefault("extensions", {})[LIGHTS] = {"lights": lights}


class _Resolver:
    def __init__(self, builder: Builder, nodes: Indices, spaces: Mapping[str, Array]) -> None:
        self._builder, self._spaces = builder, spaces
        self._indices = dict(nodes)
        for kind, items in (("mesh", "meshes"), ("material", "materials"), ("clip", "animations")):
            numbered = reversed(list(enumerate(builder.root.get(items, ()))))
            self._indices[kind] = {item.get("name", ""): index for index, item in numbered}

    def item(self, item: Json) -> None:
        if "extensions" in item:
            item["extensions"] = self.value(item["extensions"])

    def value(self, value: Any) -> Any:
        builder = self._builder
        if isinstance(value, Mapping):
            if isinstance(inner := value.get("extensions"), Mapping):
                builder.used.update(inner)
            if isinstance(texture := value.get("index"), Texture):
                return {**value, **write_texture(builder, "", texture)}
            return {k: item if k == "extras" else self.value(item) for k, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, Ref):
            return self._indices.get(value.kind, {}).get(value.name)
        if isinstance(value, Length):
            return value.value
        if isinstance(value, Vector):
            return self._vector(value)
        if isinstance(value, Texture):
            return write_texture(builder, "", value)["index"]
        if isinstance(value, Image):
            return write_image(builder, value)
        if isinstance(value, Material):
            return write_material(builder, value)
        if isinstance(value, Data):
            if value.dtype is None:
                return builder.view(value.data)
            values = np.frombuffer(value.data, value.dtype).reshape(-1, value.width)
            return builder.accessor(values, bounds=True)
        if isinstance(value, tuple) and isinstance(value[0], Mesh):
            return write_meshes(builder, value, None)
        return value

    def _vector(self, vector: Vector) -> Any:
        xyz = np.array(vector.xyz)
        if vector.node is not None:
            space = self._spaces.get(vector.node, np.eye(4))
            xyz = (
                affine.points(space, xyz)
                if vector.is_point
                else unit(affine.directions(space, xyz))
            )
        x, y, z = (np.round(xyz, 9) + 0.0).tolist()
        return {"x": x, "y": y, "z": 0.0 - z} if vector.left_handed else [x, y, z]
