"""Materials, in glTF's metallic-roughness terms."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

BASE_COLOR = "baseColorTexture"
EMISSIVE = "emissiveTexture"
# Red is how far a tint applies and green its shade; `core.tint.unpack_mask` reads it.
TINT_MASK = "tintMask"
UNLIT = "KHR_materials_unlit"
# OpenGL's codes for the filters that read no mipmaps.
GL_NEAREST, GL_LINEAR = 9728, 9729

Wrap = Literal["repeat", "clamp", "mirror"]


@dataclass(frozen=True)
class Image:
    """An encoded picture, byte for byte as it came.

    `core.pixels` decodes and makes them.
    """

    data: bytes = field(repr=False)
    mime_type: str
    name: str = field(default="", compare=False)
    passthrough: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class Texture:
    """An image and how it is sampled. UV (0, 0) is the image's top left corner.

    `offset`, `rotation` (radians) and `scale` move the UVs as KHR_texture_transform does.
    `strength` is a normal map's scale or an occlusion map's strength. Filters are OpenGL's codes.
    """

    image: Image
    uv_set: int = 0
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    mag_filter: int | None = None
    min_filter: int | None = None
    offset: tuple[float, float] = (0.0, 0.0)
    rotation: float = 0.0
    scale: tuple[float, float] = (1.0, 1.0)
    strength: float = 1.0
    passthrough: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class Material:
    """A surface's look. Colours are linear, 0 to 1.

    Attributes:
        textures: by glTF's name for the slot (`baseColorTexture`, `normalTexture`), as
            `extension/slot` for an extension's, and `tintMask`.
        extensions: the settings of glTF material extensions, less their textures.
        passthrough: its file's `extras` and other extensions, as for `Character`.
    """

    name: str = ""
    base_color: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)
    _: KW_ONLY
    metallic: float = 0.0
    roughness: float = 1.0
    emissive: tuple[float, float, float] = (0.0, 0.0, 0.0)
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    textures: Mapping[str, Texture] = field(default_factory=dict, hash=False)
    extensions: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, hash=False)
    passthrough: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def grown(self, by: float) -> "Material":
        """Internal: for vertices scaled `by`, since a volume's thickness is in their units."""
        volume = self.extensions.get("KHR_materials_volume", {})
        if "thicknessFactor" not in volume or abs(by - 1) < 1e-4:
            return self
        volume = {**volume, "thicknessFactor": volume["thicknessFactor"] * by}
        return replace(self, extensions={**self.extensions, "KHR_materials_volume": volume})

    @property
    def emission(self) -> tuple[float, ...]:
        """Internal: `emissive` times the strength that an extension gives it; perhaps over 1."""
        settings = self.extensions.get("KHR_materials_emissive_strength", {})
        return tuple(part * settings.get("emissiveStrength", 1) for part in self.emissive)

    @property
    def unlit(self) -> bool:
        """Internal: whether the base colour is shown without lighting."""
        return UNLIT in self.extensions
