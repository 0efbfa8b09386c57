"""Materials, textures and images, read and written."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, Literal
from urllib.parse import unquote

import numpy as np

from npckit.core.material import BASE_COLOR, TINT_MASK, UNLIT, Image, Material, Texture, Wrap
from npckit.core.names import unique
from npckit.core.passthrough import VRM_0, Properties, Ref
from npckit.core.pixels import KTX2, image_from_bytes
from npckit.core.references import mapped
from npckit.formats.gltf import extras, glossiness, mtoon
from npckit.formats.gltf.builder import Builder
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.document import Document, is_data_url
from npckit.formats.gltf.material_settings import KEPT, SLOTS, allows
from npckit.formats.gltf.properties import put, take

TRANSFORM = "KHR_texture_transform"
IMAGE_EXTENSIONS = {"image/webp": "EXT_texture_webp", KTX2: "KHR_texture_basisu"}

_NEED_TANGENTS = ("KHR_materials_anisotropy", "KHR_materials_clearcoat/clearcoatNormalTexture")
_PBR_SLOTS = (BASE_COLOR, "metallicRoughnessTexture")
_STRENGTHS = {"normalTexture": "scale", "clearcoatNormalTexture": "scale"}
_STRENGTHS["occlusionTexture"] = "strength"
_WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_FILTERS = (9728, 9729, 9984, 9985, 9986, 9987)
_ALPHA_MODES: dict[str, Literal["MASK", "BLEND"]] = {"MASK": "MASK", "BLEND": "BLEND"}


def _share(value: Any) -> Any:
    """A factor, or a list of them, held within 0 to 1."""
    return np.clip(np.nan_to_num(np.array(value, dtype=np.float64)), 0, 1).tolist()


def _finite(value: Any) -> Any:
    """A number, or a list of them, with no NaN."""
    return np.nan_to_num(np.array(value, dtype=np.float64)).tolist()


class MaterialReader:
    """Reads each material and image once, when a mesh first uses it."""

    def __init__(self, document: Document, finish: Callable[[int, Material], Material]) -> None:
        """`finish` gets each material with its index."""
        self._document, self._finish = document, finish
        self._names: dict[int, str] = {}
        self._materials: dict[int, Material] = {}
        self._images: dict[int, Image] = {}
        self._glossy = glossiness.Glossiness(document)

    def material(self, index: int | None) -> Material:
        """The material at `index`; with none, plain white."""
        if index is None:
            return Material()
        if index not in self._materials:
            with self._document.at(f"materials[{index}]"):
                material = self._read(self._document.item("materials", index))
                self._materials[index] = self._finish(index, self._named(index, material))
        return self._named(index, self._materials[index])

    def _named(self, index: int, material: Material) -> Material:
        return replace(material, name=self._names[index]) if index in self._names else material

    def unique_name(self, index: int) -> str:
        """Return a name by which a reference can find the material at `index` once it is read."""
        if index not in self._names:
            self._document.unpacking(10 * len(self._document.root["materials"]))
            names = [str(each.get("name", "")) for each in self._document.items("materials")]
            name = names[index]
            if not name or names.count(name) > 1:
                taken = [*names, *self._names.values()]
                (name,) = unique([f"{name or 'material'}_{index}"], taken=taken)
            self._names[index] = name
        return self._names[index]

    def without_tangents(self, material: Material, mesh: str) -> Material:
        """`material` for a `mesh` with no tangents, which only a normal map lets engines make."""
        lost = tuple(
            n for n in _NEED_TANGENTS if n in material.extensions or n in material.textures
        )
        if not lost or "normalTexture" in material.textures:
            return material
        self._document.drop(f'{" and ".join(lost)}, as "{mesh}" has no tangents')
        return replace(
            material,
            textures={k: v for k, v in material.textures.items() if not k.startswith(lost)},
            extensions={k: v for k, v in material.extensions.items() if k not in lost},
        )

    def _read(self, source: Json) -> Material:
        stated = source.get("extensions", {})
        if is_glossy := glossiness.EXTENSION in stated:
            source = self._glossy.restated(source)
        if UNLIT in stated:
            for name in (name for name in KEPT if name in stated and name != UNLIT):
                self._document.drop(f"{name}, which an unlit material cannot have")
            source = source | {"extensions": {UNLIT: {}}}
        material = self._metallic_rough(source)
        return self._glossy.roughened(material) if is_glossy else material

    def _metallic_rough(self, source: Json) -> Material:
        pbr = source.get("pbrMetallicRoughness", {})
        slots = {slot: pbr.get(slot) for slot in _PBR_SLOTS}
        slots |= {slot: info for slot, info in source.items() if slot.endswith("Texture")}
        slots[TINT_MASK] = extras.of(source).get(TINT_MASK)
        extensions: dict[str, Json] = {}
        for name, settings in source.get("extensions", {}).items():
            if name in KEPT:
                extensions[name] = {}
                for key, value in settings.items():
                    if f"{name}/{key}" in SLOTS:
                        slots[f"{name}/{key}"] = value
                    elif allows(name, key, value):
                        extensions[name][key] = value
                    else:
                        self._document.drop(f"{name}.{key}, which is unknown or out of range")
        textures = {slot: self.texture(slot, info) for slot, info in slots.items() if info}
        red, green, blue, alpha = _share(pbr.get("baseColorFactor", [1, 1, 1, 1]))
        glow_red, glow_green, glow_blue = _share(source.get("emissiveFactor", [0, 0, 0]))
        return Material(
            name=str(source.get("name", "")),
            base_color=(red, green, blue, alpha),
            metallic=float(_share(pbr.get("metallicFactor", 1))),
            roughness=float(_share(pbr.get("roughnessFactor", 1))),
            emissive=(glow_red, glow_green, glow_blue),
            alpha_mode=_ALPHA_MODES.get(source.get("alphaMode", ""), "OPAQUE"),
            alpha_cutoff=max(0.0, _finite(source.get("alphaCutoff", 0.5))),
            double_sided=bool(source.get("doubleSided")),
            textures={slot: texture for slot, texture in textures.items() if texture},
            extensions=extensions,
        )

    def texture(self, slot: str, info: Json) -> Texture | None:
        """Read the texture that `info` refers to; None if it has no image that npckit reads."""
        document = self._document
        texture = document.item("textures", info["index"])
        # The plain source comes first, since every engine loads it.
        holders = [
            texture,
            *(texture.get("extensions", {}).get(n, {}) for n in IMAGE_EXTENSIONS.values()),
        ]
        source = next((holder["source"] for holder in holders if "source" in holder), None)
        if source is None:
            document.drop(f"textures[{info['index']}], which has no image that npckit reads")
            return None
        if lost := take(document, info, slot, less=[TRANSFORM]):
            names = ", ".join(lost.get("extensions", ["extras"]))
            document.drop(f"{names} of a material's reference to a texture")
        sampler = document.item("samplers", texture["sampler"]) if "sampler" in texture else {}
        moved = info.get("extensions", {}).get(TRANSFORM, {})
        (x, y), (u, v) = _finite(moved.get("offset", (0, 0))), _finite(moved.get("scale", (1, 1)))
        magnify, minify = sampler.get("magFilter"), sampler.get("minFilter")
        strength = info.get(_STRENGTHS.get(slot.split("/")[-1], ""), 1)
        uv_set = moved.get("texCoord", info.get("texCoord", 0))
        if uv_set not in range(16):
            raise ValueError(f"{slot} uses UV set {uv_set}")
        return Texture(
            self.image(source),
            uv_set=int(uv_set),
            wrap=(
                _WRAPS.get(sampler.get("wrapS", 0), "repeat"),
                _WRAPS.get(sampler.get("wrapT", 0), "repeat"),
            ),
            mag_filter=magnify if magnify in _FILTERS[:2] else None,
            min_filter=minify if minify in _FILTERS else None,
            offset=(x, y),
            rotation=float(_finite(moved.get("rotation", 0))),
            scale=(u, v),
            strength=float((_share if slot == "occlusionTexture" else _finite)(strength)),
            passthrough=self._extras(texture, "a texture"),
        )

    def _extras(self, item: Json, where: str) -> Properties:
        found = take(self._document, item, where, less=[*IMAGE_EXTENSIONS.values()])
        for name in found.pop("extensions", ()):
            self._document.drop(f"the extension {name} of {where}")
        return found

    def image(self, index: int) -> Image:
        """Read the image at `index`."""
        if index not in self._images:
            document = self._document
            with document.at(f"images[{index}]"):
                image = document.item("images", index)
                name, uri = str(image.get("name", "")), image.get("uri")
                if uri is None:
                    data = bytes(document.view(image["bufferView"]))
                else:
                    data = document.fetch(uri)
                    if not is_data_url(uri):
                        name = name or PurePosixPath(unquote(uri).replace("\\", "/")).stem
                document.unpacking(len(data) // 4)
                found = image_from_bytes(data, name or f"image_{index}")
                self._images[index] = replace(found, passthrough=self._extras(image, "an image"))
        return self._images[index]


def write_material(builder: Builder, material: Material) -> int:
    """Add `material` with its textures, each only once, and return its index."""
    pbr: Json = {
        "baseColorFactor": _share(material.base_color),
        "metallicFactor": _share(material.metallic),
        "roughnessFactor": _share(material.roughness),
    }
    item: Json = {"name": material.name} if material.name else {}
    item["pbrMetallicRoughness"] = pbr
    if any(material.emissive):
        item["emissiveFactor"] = _share(material.emissive)
    if material.alpha_mode != "OPAQUE":
        item["alphaMode"] = material.alpha_mode
    if material.alpha_mode == "MASK":
        item["alphaCutoff"] = material.alpha_cutoff
    if material.double_sided:
        item["doubleSided"] = True
    extensions = {name: dict(settings) for name, settings in sorted(material.extensions.items())}
    for path, texture in sorted(material.textures.items()):
        if "." in path:  # a passthrough extension's, which says where it goes
            continue
        extension, _, slot = path.rpartition("/")
        info = write_texture(builder, slot, texture)
        if extension:
            extensions.setdefault(extension, {})[slot] = info
        elif slot == TINT_MASK:
            item |= extras.wrap(**{TINT_MASK: info})
        else:
            (pbr if slot in _PBR_SLOTS else item)[slot] = info
    if extensions:
        item["extensions"] = extensions
        builder.used.update(extensions)
    return builder.add_once("materials", put(item, _passthrough(material)))


def _passthrough(material: Material) -> Properties:
    """Return the passthrough properties of `material`, with its textures as they are now."""

    def current(value: Any) -> Any:
        is_slot = isinstance(value, Ref) and value.kind == "slot"
        return material.textures[value.name] if is_slot else value

    properties: Json = mapped(material.passthrough, current)
    if VRM_0 in (extensions := properties.get("extensions", {})):
        extensions[VRM_0] = mtoon.in_step(extensions[VRM_0], material)
    return properties


def write_image(builder: Builder, image: Image) -> int:
    """Add `image`, unless an equal one is there, and return its index."""
    view = builder.view(image.data)
    item = {"name": image.name or "image", "mimeType": image.mime_type, "bufferView": view}
    return builder.add_once("images", put(item, image.passthrough), key=view)


def write_texture(builder: Builder, slot: str, texture: Texture) -> Json:
    """Add `texture`, and return the reference to it from a material's `slot`."""
    image = texture.image
    source = write_image(builder, image)
    codes = {wrap: code for code, wrap in _WRAPS.items()}
    sampler = {
        "magFilter": texture.mag_filter,
        "minFilter": texture.min_filter,
        "wrapS": codes[texture.wrap[0]],
        "wrapT": codes[texture.wrap[1]],
    }
    item: Json = {"sampler": builder.add_once("samplers", {k: v for k, v in sampler.items() if v})}
    if extension := IMAGE_EXTENSIONS.get(image.mime_type):
        item["extensions"] = {extension: {"source": source}}
        builder.used.add(extension)
        builder.required.add(extension)
    else:
        item["source"] = source
    info: Json = {"index": builder.add_once("textures", put(item, texture.passthrough))}
    if texture.uv_set:
        info["texCoord"] = texture.uv_set
    if slot in _STRENGTHS and not math.isclose(texture.strength, 1):
        info[_STRENGTHS[slot]] = texture.strength
    if texture != replace(texture, offset=(0, 0), rotation=0, scale=(1, 1)):
        moved = {"offset": texture.offset, "rotation": texture.rotation, "scale": texture.scale}
        info["extensions"] = {TRANSFORM: moved}
        builder.used.add(TRANSFORM)
    return info
