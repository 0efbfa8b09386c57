"""Giving a mesh another tint through the mask that a build left, as a game's shader does."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np
import PIL.Image

from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.core.material import BASE_COLOR, TINT_MASK, Image
from npckit.core.mesh import Mesh
from npckit.core.tint import tinted, unpack_mask


def has_mask(meshes: Iterable[Mesh]) -> bool:
    """Whether any says where a tint applies. If none does, a tint multiplies all of them."""
    return any(tinted_in(mesh) for mesh in meshes)


def tinted_in(mesh: Mesh) -> Literal["texture", "vertices"] | None:
    """What the mask replaces: the texture, or the vertex colours with the material's factor."""
    base, mask = (mesh.material.textures.get(slot) for slot in (BASE_COLOR, TINT_MASK))
    if mask is None:
        return None
    return "texture" if base and base.uv_set == mask.uv_set else "vertices"


def retinted(meshes: Iterable[Mesh], color: Array, *, whole: bool) -> tuple[Mesh, ...]:
    """`meshes` in the linear `color` [3]: where their masks say or, if `whole`, all over."""
    images: dict[tuple[Image, Image], Image] = {}
    result = []
    for mesh in meshes:
        material, place = mesh.material, tinted_in(mesh)
        factor, opacity = np.array(material.base_color[:3]), material.base_color[3]
        if whole:
            red, green, blue = tinted(factor, color, np.ones(1), factor).tolist()
            material = replace(material, base_color=(red, green, blue, opacity))
        elif place == "texture":
            base = material.textures[BASE_COLOR]
            pair = base.image, material.textures[TINT_MASK].image
            if pair not in images:
                images[pair] = _image(*pair, color)
            slots = {**material.textures, BASE_COLOR: replace(base, image=images[pair])}
            material = replace(material, textures=slots)
        elif place == "vertices":
            colors = np.ones((len(mesh.positions), 4))
            if mesh.colors:
                colors[:, : mesh.colors[0].shape[1]] = mesh.colors[0]
            colors[:, :3] = tinted(colors[:, :3] * factor, color, *unpack_mask(_at_vertices(mesh)))
            mesh = replace(mesh, colors=(colors,))
            material = replace(material, base_color=(1.0, 1.0, 1.0, opacity))
        result.append(replace(mesh, material=material))
    return tuple(result)


def _image(base: Image, mask: Image, color: Array) -> Image:
    texels = pixels.decode(base).copy()
    size = texels.shape[1], texels.shape[0]  # a registry may have swapped the texture
    stencil = np.asarray(PIL.Image.fromarray(pixels.decode(mask)).resize(size))
    covered = stencil[..., 0] > 0
    old = pixels.to_linear(texels[covered, :3] / 255)
    new = tinted(old, color, *unpack_mask(stencil[covered]))
    texels[covered, :3] = np.rint(pixels.to_srgb(new) * 255)
    return pixels.encode_png(texels, base.name)


def _at_vertices(mesh: Mesh) -> Array:
    """uint8 [V, 4]: the mask's nearest pixel."""
    mask = mesh.material.textures[TINT_MASK]
    texels = pixels.decode(mask.image)
    uvs = mesh.uvs[mask.uv_set] if mask.uv_set < len(mesh.uvs) else mesh.positions[:, :2] * 0
    size = np.array(texels.shape[1::-1])
    columns, rows = np.clip(np.nan_to_num(uvs) * size, 0, size - 1).astype(int).T
    found: Array = texels[rows, columns]
    return found
