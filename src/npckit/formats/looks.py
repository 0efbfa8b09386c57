"""Materials as FBX and MTL state them, with their images still to be found and packed."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Literal

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.core.material import BASE_COLOR, EMISSIVE, Image, Material, Texture, Wrap
from npckit.formats import sidecars
from npckit.storage.files import read_bytes

Role = Literal["color", "opacity", "normal", "emission", "occlusion", "roughness", "metalness"]

# An opacity map with more than this share of half-clear pixels is glass or smoke, not a cut-out.
_CUT_OUT = 0.25


@dataclass(frozen=True)
class Map:
    """An image by the spellings of its path, with its `content` if the model holds that.

    The UVs are scaled, turned by `rotation` radians, then offset, with v = 0 at the bottom.
    """

    references: tuple[str, ...]
    content: bytes = field(default=b"", repr=False)
    uv_set: int = 0
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    offset: tuple[float, float] = (0.0, 0.0)
    rotation: float = 0.0
    scale: tuple[float, float] = (1.0, 1.0)
    strength: float = 1.0


@dataclass(frozen=True)
class Look:
    """A material without textures, and the maps that replace its plain values where they exist."""

    plain: Material = field(default_factory=Material)
    maps: tuple[tuple[Role, Map], ...] = ()


def plain_material(
    name: str,
    *,
    color: ArrayLike,
    opacity: float,
    emission: ArrayLike,
    roughness: float,
    metallic: float,
) -> Material:
    """A material of these values, each held within 0 to 1. Colours are [3]."""
    values = np.hstack([color, opacity, emission, roughness, metallic])
    red, green, blue, alpha, *glow, rough, metal = np.clip(np.nan_to_num(values), 0, 1).tolist()
    # Exporters that confuse opacity with transparency write 0 for what is solid.
    alpha = alpha or 1.0
    mode: Literal["OPAQUE", "BLEND"] = "BLEND" if alpha < 0.999 else "OPAQUE"
    return Material(
        name,
        (red, green, blue, alpha),
        metallic=metal,
        roughness=rough,
        emissive=tuple(glow),
        alpha_mode=mode,
    )


class Dresser:
    """Makes materials of the looks in the file `model`. An image that fails is a note."""

    def __init__(self, model: Path) -> None:
        self.notes: list[Note] = []
        self._model = model
        self._materials: dict[Look, Material] = {}
        self._images: dict[bytes | tuple[str, ...], Image | None] = {}

    def material(self, look: Look) -> Material:
        """The material, made once however many meshes have it."""
        if look not in self._materials:
            found = {role: texture for role, m in look.maps if (texture := self._texture(m))}
            try:
                self._materials[look] = self._textured(look.plain, found)
            except NpckitError as error:
                self.notes.append(Note("texture", f"{error.cause}, so its material has no images"))
                self._materials[look] = look.plain
        return self._materials[look]

    def _textured(self, material: Material, found: dict[Role, Texture]) -> Material:
        textures = {}
        if color := found.get("color"):
            textures[BASE_COLOR] = color
            material = replace(material, base_color=(1, 1, 1, material.base_color[3]))
        if opacity := found.get("opacity"):
            stated = pixels.decode(opacity.image)
            is_own = color is not None and color.image == opacity.image
            alpha = stated[..., 3 if is_own or stated[..., 3].min() < 255 else 0]
            if alpha.min() < 255:
                if not is_own:
                    rgb = np.moveaxis(pixels.decode(color.image), 2, 0)[:3] if color else [None] * 3
                    textures[BASE_COLOR] = _packed(color or opacity, [*rgb, alpha])
                is_soft = np.mean((alpha > 25) & (alpha < 230)) > _CUT_OUT
                material = replace(material, alpha_mode="BLEND" if is_soft else "MASK")
                material = replace(material, base_color=(*material.base_color[:3], 1))
        if normal := found.get("normal"):
            # Both formats keep height maps and normal maps in one slot.
            if np.ptp(pixels.decode(normal.image)[::4, ::4, :3], axis=2).mean() < 8:
                self.notes.append(Note("dropped", f'dropped the height map "{normal.image.name}"'))
            else:
                textures["normalTexture"] = normal
        if "occlusion" in found:
            textures["occlusionTexture"] = found["occlusion"]
        if "emission" in found:
            textures[EMISSIVE] = found["emission"]
            material = replace(material, emissive=(1, 1, 1))
        rough, metal = found.get("roughness"), found.get("metalness")
        if either := rough or metal:
            greys = [pixels.decode(t.image)[..., 0] if t else None for t in (None, rough, metal)]
            textures["metallicRoughnessTexture"] = _packed(either, greys)
            material = replace(material, roughness=1) if rough else material
            material = replace(material, metallic=1) if metal else material
        return replace(material, textures=textures)

    def _texture(self, source: Map) -> Texture | None:
        key = source.content or source.references
        if key not in self._images:
            self._images[key] = self._image(source)
        if (image := self._images[key]) is None:
            return None
        # The offset is where the image's top left corner goes, measured from the top.
        (x, y), tall, turn = source.offset, source.scale[1], source.rotation
        offset = x - math.sin(turn) * tall, 1 - y - math.cos(turn) * tall
        placed = Texture(image, source.uv_set, source.wrap, strength=source.strength)
        return replace(placed, offset=offset, rotation=turn, scale=source.scale)

    def _image(self, source: Map) -> Image | None:
        name = sidecars.file_name(source.references[0])
        try:
            data = source.content or read_bytes(
                sidecars.find(self._model, source.references, is_image=True)
            )
            return pixels.image_from_bytes(data, PurePosixPath(name).stem)
        except NpckitError as error:
            hint = "put it beside the model" if error.file else error.hint
            message = f'the texture "{name}" was left out ({error.cause}); {hint}'
            self.notes.append(Note("texture", message))
            return None


def _packed(like: Texture, channels: list[Array | None]) -> Texture:
    """`like`, showing uint8 `channels` [height, width] of any sizes as one image. None is 255."""
    height, width = max(channel.shape for channel in channels if channel is not None)
    planes = [
        np.full((height, width), 255, np.uint8)
        if channel is None
        else np.asarray(PIL.Image.fromarray(channel).resize((width, height)))
        for channel in channels
    ]
    return replace(like, image=pixels.encode_png(np.stack(planes, axis=2), like.image.name))
