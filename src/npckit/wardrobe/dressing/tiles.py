"""Cutting from a part's pictures the texels that its meshes use, for the atlas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.material import BASE_COLOR, EMISSIVE, GL_NEAREST, Material, Wrap
from npckit.core.mesh import Mesh
from npckit.wardrobe.art import Art
from npckit.wardrobe.dressing.painting import (
    BLANK,
    Colors,
    Style,
    at_one_size,
    coated,
    decoded,
    layers_of,
    styled,
)
from npckit.wardrobe.dressing.pieces import Piece

# Texels: the longest side of a tile.
LARGEST = 4096

# Texels round a tile: of pixel art, and of a filtered picture, which has mipmaps.
_CRISP_MARGIN, _SMOOTH_MARGIN = 2, 8
# Of a texel: how far a face's corners are drawn in, so that rounding never picks its neighbour's.
_INSET = 1 / 64
_FLAT = 16


@dataclass(frozen=True, eq=False)
class Tile:
    """The texels that a mesh and the others of its material use, with a margin, before any tint.

    Attributes:
        base, mask, glow: uint8 [H, W, 4]. `light` is uint8 [H, W, 3], what the material emits.
        uvs: [V, 2] in texels of the tile.
        crisp: whether it is pixel art; None for one flat colour, which any filter suits.
    """

    base: Array
    mask: Array | None
    glow: Array | None
    light: Array | None
    uvs: Array
    crisp: bool | None


def tiles_of(art: Art, piece: Piece, style: Style) -> list[Tile | str]:
    """For each mesh of `piece`, its tile, or the reason why an atlas cannot hold it."""

    def cut() -> list[Tile | str]:
        # Meshes of one material share its texels, which the atlas then holds once.
        groups: dict[object, list[Mesh]] = {}
        for mesh in piece.meshes:
            groups.setdefault((id(mesh.material), len(mesh.uvs), not mesh.morphs), []).append(mesh)
        found: dict[Mesh, Tile | str] = {}
        for meshes in groups.values():
            tile, end = _tile(art, meshes, piece, style), 0
            for mesh in meshes:
                start, end = end, end + len(mesh.positions)
                found[mesh] = (
                    tile if isinstance(tile, str) else replace(tile, uvs=tile.uvs[start:end])
                )
        return [found[mesh] for mesh in piece.meshes]

    return art.cached(("tiles", piece, style), cut)


def painted(tile: Tile, colors: Colors) -> tuple[Array, Array | None]:
    """The base colour [H, W, 4] and the emitted light [H, W, 3] of `tile`, as uint8."""
    return coated(tile.base, tile.mask, tile.glow, tile.light, colors)


def _objection(mesh: Mesh, material: Material) -> str | None:
    textures = material.textures
    if mesh.morphs:
        return "it has morph targets"
    if material.alpha_mode == "BLEND":
        return "it is see-through"
    if others := [*material.extensions, *sorted(textures.keys() - {BASE_COLOR, EMISSIVE})]:
        return f"it uses {', '.join(others)}"
    if len({(t.uv_set, t.wrap, t.offset, t.rotation, t.scale) for t in textures.values()}) > 1:
        return "its pictures are laid on in different ways"
    if any(texture.uv_set >= len(mesh.uvs) for texture in textures.values()):
        return "it lacks the UVs of its picture"
    return None


def _tile(art: Art, meshes: Sequence[Mesh], piece: Piece, style: Style) -> Tile | str:
    """For `meshes` of one material, with the UVs of them all in order."""
    mesh, count = meshes[0], sum(len(each.positions) for each in meshes)
    material = styled(mesh, piece, style)
    if reason := _objection(mesh, material):
        return reason
    try:
        texture, *layers = layers_of(art, mesh, piece, style)
        emitted = material.textures.get(EMISSIVE)
        light = decoded(art, emitted.image) if emitted else BLANK
    except NpckitError as error:
        return error.headline
    base, mask, glow, shine = at_one_size([*layers, light if any(material.emissive) else None])
    assert base is not None
    size, crisp = np.array(base.shape[1::-1]), texture.mag_filter == GL_NEAREST
    is_flat = bool((size == 1).all())
    if is_flat:
        uvs, low, high = np.full((count, 2), _FLAT / 2), [0, 0], [_FLAT, _FLAT]
    else:
        stated = np.concatenate([each.uvs[texture.uv_set] for each in meshes], dtype=np.float64)
        uvs = pixels.texture_uvs(texture, stated) * size
        if piece.blocky:
            faces = uvs.reshape(-1, 4, 2)
            inwards = faces.mean(axis=1, keepdims=True) - faces
            uvs = (faces + np.clip(inwards, -_INSET, _INSET)).reshape(-1, 2)
        margin = _CRISP_MARGIN if crisp else _SMOOTH_MARGIN
        start, end = np.floor(uvs.min(axis=0)) - margin, np.ceil(uvs.max(axis=0)) + margin
        if (end - start).max() > LARGEST:
            return f"its picture, as it is laid on, spans over {LARGEST} texels"
        uvs, low, high = uvs - start, start.astype(int).tolist(), end.astype(int).tolist()
    columns, rows = map(_wrapped, map(np.arange, low, high), size, texture.wrap)
    base, mask, glow, shine = (
        None if each is None else each[rows][:, columns] for each in (base, mask, glow, shine)
    )
    assert base is not None
    alpha: Array = base[..., 3] * material.base_color[3]
    if not piece.blocky:
        alpha = 255 * ((alpha >= 255 * material.alpha_cutoff) | (material.alpha_mode == "OPAQUE"))
    base = np.dstack([_times(base, material.base_color[:3]), alpha.astype(np.uint8)])
    shine = None if shine is None else _times(shine, material.emissive)
    return Tile(base, mask, glow, shine, uvs, None if is_flat else crisp)


def _times(picture: Array, factor: Sequence[float]) -> Array:
    """uint8 [H, W, 3]: the colours of `picture` times `factor` in linear light."""
    linear = pixels.to_linear(np.arange(256) / 255)[:, None] * factor
    table = np.rint(255 * pixels.to_srgb(linear)).astype(np.uint8)
    result: Array = table[picture[..., :3], np.arange(3)]
    return result


def _wrapped(texels: Array, size: int, wrap: Wrap) -> Array:
    if wrap == "clamp":
        return np.clip(texels, 0, size - 1)
    if wrap == "repeat":
        return texels % size
    mirrored: Array = np.minimum(texels % (2 * size), (-1 - texels) % (2 * size))
    return mirrored
