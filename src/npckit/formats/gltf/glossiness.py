"""The archived specular-glossiness materials, in the terms that replaced them."""

from dataclasses import replace

import numpy as np

from npckit.core.character import Note
from npckit.core.material import BASE_COLOR, Image, Material
from npckit.core.pixels import KTX2, decode, encode_png, image_size
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.document import Document

EXTENSION = "KHR_materials_pbrSpecularGlossiness"

_SPECULAR, _IOR = "KHR_materials_specular", "KHR_materials_ior"


class Glossiness:
    """Converts such materials, and each glossiness map once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._maps: dict[tuple[Image, float], Image | float] = {}

    def restated(self, source: Json) -> Json:
        """The material `source` as a dielectric whose specular colour is all that it reflects."""
        extensions = dict(source["extensions"])
        old = extensions.pop(EXTENSION)
        extensions[_IOR] = {"ior": 0}
        extensions[_SPECULAR] = {
            "specularColorFactor": old.get("specularFactor", [1, 1, 1]),
            "specularColorTexture": old.get("specularGlossinessTexture"),
        }
        pbr = {
            "baseColorFactor": old.get("diffuseFactor", [1, 1, 1, 1]),
            "metallicFactor": 0,
            "roughnessFactor": 1 - old.get("glossinessFactor", 1),
            BASE_COLOR: old.get("diffuseTexture"),
        }
        message = (
            f"turned {EXTENSION} into {_SPECULAR}; where that is not read, only the diffuse "
            "colour shows, so metals are dark"
        )
        self._document.notes.append(Note("material", message))
        return source | {"extensions": extensions, "pbrMetallicRoughness": pbr}

    def roughened(self, material: Material) -> Material:
        """A restated `material`, with the glossiness in its specular map's alpha as roughness."""
        texture = material.textures.get(f"{_SPECULAR}/specularColorTexture")
        if texture is None:
            return material
        if texture.image.mime_type == KTX2:
            self._document.drop(f'the glossiness in "{texture.image.name}", which is KTX2')
            return material
        key = texture.image, 1 - material.roughness
        if key not in self._maps:
            self._maps[key] = self._roughness(*key)
        if isinstance(found := self._maps[key], float):
            return replace(material, roughness=found)
        rough = {"metallicRoughnessTexture": replace(texture, image=found)}
        return replace(material, roughness=1.0, textures={**material.textures, **rough})

    def _roughness(self, image: Image, factor: float) -> Image | float:
        """A grey map, or one number if it is the same all over."""
        width, height = image_size(image)
        self._document.unpacking(width * height // 2)
        alpha = decode(image)[..., 3]
        levels = 1 - factor * np.arange(256) / 255
        if alpha.min() == alpha.max():
            return float(levels[alpha[0, 0]])
        grey = np.rint(255 * levels).astype(np.uint8)[alpha]
        return encode_png(grey, f"{image.name}_roughness")
