"""Materials of pixel art: cut out, two-sided, unfiltered, and glowing where a mask says so."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.core.errors import located
from npckit.core.material import BASE_COLOR, EMISSIVE, GL_NEAREST, Material, Texture
from npckit.formats.bedrock import values
from npckit.formats.bedrock.values import Json, number, table, tables
from npckit.formats.sidecars import belongs, is_file
from npckit.storage.files import read_bytes, resolve

PLAIN = Material("untextured", double_sided=True)

# The game's own threshold.
_CUTOFF = 0.1


def read_material(path: Path, size: tuple[float, float]) -> Material:
    """The PNG `path`, with its glow mask and .mcmeta, for a model that declares `size`."""
    picture = _picture(path)
    glow = np.zeros(picture.shape[:2], np.float32)
    settings: Json = {}
    if is_file(meta := resolve(path.parent, f"{path.name}.mcmeta")):
        with located(meta):
            settings = values.document(read_bytes(meta), meta)
            _add_sections(glow, table(settings.get("glowsections"), "glowsections"))
    if "animation" in settings:
        picture = top_frame(picture, size)
        glow = glow[: len(picture)]
    file = resolve(path.parent, f"{path.stem}_glowmask.png")
    if is_file(file) and belongs(file, path):
        mask = top_frame(_picture(file), (picture.shape[1], picture.shape[0]))
        height, width = picture.shape[:2]
        mask = mask[np.arange(height) * mask.shape[0] // height]
        mask = mask[:, np.arange(width) * mask.shape[1] // width]
        alpha = np.where(mask[..., 3] > 0, mask[..., 3], picture[..., 3])
        glow = alpha * mask.any(axis=2) / np.float32(255)
    return material(path.stem, picture, glow)


def top_frame(picture: Array, size: tuple[float, float]) -> Array:
    """The first frame, if `picture` is a strip of frames that are shaped like `size`."""
    height = round(picture.shape[1] * size[1] / size[0])
    return picture[:height] if height and len(picture) % height == 0 else picture


def material(name: str, picture: Array, glow: Array) -> Material:
    """Of `picture`, uint8 [H, W, 4]. The share `glow` [H, W] of its colour ignores lighting."""
    plain = replace(PLAIN, name=name, alpha_mode="MASK", alpha_cutoff=_CUTOFF)
    if not glow.any():
        return replace(plain, textures={BASE_COLOR: _texture(picture, name)})
    light = (picture[..., :3] * glow[..., None]).round().astype(np.uint8)
    lit = np.dstack([picture[..., :3] - light, picture[..., 3]])
    textures = {BASE_COLOR: _texture(lit, name), EMISSIVE: _texture(light, f"{name}_glow")}
    return replace(plain, emissive=(1, 1, 1), textures=textures)


def _picture(path: Path) -> Array:
    with located(path):
        return pixels.decode(pixels.image_from_bytes(read_bytes(path), path.name))


def _add_sections(glow: Array, stated: Json) -> None:
    for section in tables(stated.get("sections"), "sections"):
        keys = ("x1", "y1", "x2", "y2", "alpha")
        x1, y1, x2, y2, alpha = (max(0, int(number(section.get(key), key))) for key in keys)
        glow[y1 : y2 + 1, x1 : x2 + 1] = min(alpha or 255, 255) / 255


def _texture(picture: Array, name: str) -> Texture:
    image = pixels.encode_png(picture, name)
    return Texture(image, wrap=("clamp", "clamp"), mag_filter=GL_NEAREST, min_filter=GL_NEAREST)
