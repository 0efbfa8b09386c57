"""MToon, VRM's toon shader, kept in step with the glTF material that it shades.

VRM 0 lists its materials' properties at the root, in their order. In the model each material
holds its own, as an extension `VRM`.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from npckit.core.material import BASE_COLOR, Material, Texture
from npckit.core.passthrough import VRM_0, Length
from npckit.core.pixels import to_srgb
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.document import Document

# Looked up by the normal, so a new atlas leaves them as they are.
NOT_ON_UVS = ("/matcapTexture", "/_SphereAdd")

_MTOON = "VRMC_materials_mtoon"
_AS_READ = "npckit"


def with_properties(document: Document, index: int, material: Material) -> Json:
    """Return the glTF material at `index`, with its VRM 0 properties if it has any."""
    source = document.item("materials", index)
    listed = document.root.get("extensions", {}).get(VRM_0, {}).get("materialProperties")
    if not isinstance(listed, list) or index >= len(listed) or not isinstance(listed[index], dict):
        return source
    own = listed[index] | {_AS_READ: _mirrored(material)}
    return source | {"extensions": {**source.get("extensions", {}), VRM_0: own}}


def with_lengths(properties: Json) -> Json:
    """Mark, in place, an outline's width as a length if it is one rather than of the screen."""
    extensions = properties.get("extensions", {})
    for table, mode, world, width in (
        (extensions.get(_MTOON), "outlineWidthMode", "worldCoordinates", "outlineWidthFactor"),
        (extensions.get(VRM_0, {}).get("floatProperties"), "_OutlineWidthMode", 1, "_OutlineWidth"),
    ):
        is_world = isinstance(table, dict) and table.get(mode) == world
        if is_world and type(table.get(width)) in (int, float):
            table[width] = Length(table[width])
    return properties


def on_main_uvs(texture: Texture, slots: Mapping[str, Texture]) -> Texture:
    """Move `texture` as the base colour's is moved, which VRM 0 does for all of a material's."""
    main = slots.get(BASE_COLOR)
    return replace(texture, offset=main.offset, scale=main.scale) if main else texture


def in_step(properties: Json, material: Material) -> Json:
    """Restate, in VRM 0's `properties`, what a tint or a bake has changed in `material`."""
    stated = {key: value for key, value in properties.items() if key != _AS_READ}
    before = properties.get(_AS_READ, {})
    changed = {key: now for key, now in _mirrored(material).items() if before.get(key, now) != now}
    if changed and isinstance(stated.get("vectorProperties"), dict):
        stated["vectorProperties"] = stated["vectorProperties"] | changed
    return stated | ({"name": material.name} if material.name else {})


def gather(root: Json) -> None:
    """Move the VRM 0 properties from the written materials to their list at the root."""
    listed = []
    for material in root.get("materials", ()):
        own = material.get("extensions", {}).pop(VRM_0, None)
        if material.get("extensions") == {}:
            del material["extensions"]
        tables = (
            "floatProperties",
            "vectorProperties",
            "textureProperties",
            "keywordMap",
            "tagMap",
        )
        plain = {
            "name": material.get("name", ""),
            "shader": "VRM_USE_GLTFSHADER",
            "renderQueue": -1,
        }
        listed.append(own or plain | {table: {} for table in tables})
    if VRM_0 in root.get("extensions", ()):
        root["extensions"][VRM_0]["materialProperties"] = listed


def _mirrored(material: Material) -> Json:
    """Return the vector properties that say what the glTF material does, in Unity's terms."""
    color = [*to_srgb(np.array(material.base_color[:3])).tolist(), material.base_color[3]]
    main = material.textures.get(BASE_COLOR)
    (x, y), (wide, tall) = (main.offset, main.scale) if main else ((0, 0), (1, 1))
    return {"_Color": color, "_MainTex": [x, 1 - tall - y, wide, tall]}
