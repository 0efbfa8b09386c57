"""Merging meshes into one, with their tiles in one atlas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.material import BASE_COLOR, EMISSIVE, GL_NEAREST, Image, Material, Texture
from npckit.core.mesh import Mesh
from npckit.core.weights import stacked
from npckit.wardrobe.art import Art
from npckit.wardrobe.dressing.painting import CUTOFF, Colors
from npckit.wardrobe.dressing.pictures import png, recent
from npckit.wardrobe.dressing.tiles import LARGEST, Tile, painted

_METALLIC_ROUGHNESS = "metallicRoughnessTexture"


@dataclass(frozen=True, eq=False)
class Patch:
    """A mesh with its `tile` and `colors`."""

    mesh: Mesh
    tile: Tile
    colors: Colors


def refusals(tiles: Sequence[Tile]) -> list[str | None]:
    """For each of `tiles`, why it cannot share an atlas with the rest, or None."""
    has_pixel_art = any(tile.crisp for tile in tiles)
    reasons = [
        "it is filtered, and the atlas is pixel art" if has_pixel_art and t.crisp is False else None
        for t in tiles
    ]
    while kept := [index for index, reason in enumerate(reasons) if reason is None]:
        if max(_layout([tiles[index] for index in kept])[1]) <= LARGEST:
            break
        largest = max(kept, key=lambda index: tiles[index].base.size)
        reasons[largest] = f"there is no room for it in {LARGEST} texels a side"
    return reasons


def merged(art: Art, name: str, patches: Sequence[Patch]) -> Mesh:
    """One mesh of one material. Its maps of glow and of roughness share the atlas's layout."""
    meshes, tiles = [patch.mesh for patch in patches], [patch.tile for patch in patches]
    corners, size = _layout(tiles)
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes[:-1])])
    colors: tuple[Array, ...] = ()
    if any(mesh.colors for mesh in meshes):
        shades = [m.colors[0][:, :3] if m.colors else np.ones_like(m.positions) for m in meshes]
        colors = (np.concatenate(shades),)
    positions, normals = (
        np.concatenate([getattr(mesh, field) for mesh in meshes])
        for field in ("positions", "normals")
    )
    joints, weights = (
        stacked([getattr(mesh, field) for mesh in meshes]) for field in ("joints", "weights")
    )
    return Mesh(
        name,
        positions,
        np.concatenate([mesh.triangles + at for mesh, at in zip(meshes, starts, strict=True)]),
        normals=normals,
        uvs=(np.concatenate([t.uvs + at for t, at in zip(tiles, corners, strict=True)]) / size,),
        colors=colors,
        joints=joints,
        weights=weights,
        material=_material(art, name, patches, corners, size),
    )


def _maps(
    patches: Sequence[Patch], corners: Array, size: tuple[int, int]
) -> tuple[dict[str, Image], bool]:
    """The atlas's pictures by slot, and whether any texel is cut out."""
    materials = [patch.mesh.material for patch in patches]
    is_varied = len({(each.metallic, each.roughness) for each in materials}) > 1
    maps: dict[str, Array] = {}

    def draw(slot: str, area: tuple[slice, slice], texels: Array) -> None:
        if slot not in maps:
            maps[slot] = np.zeros((size[1], size[0], texels.shape[-1]), np.uint8)
        maps[slot][area] = texels

    is_cut = False
    for (x, y), patch in dict(zip(map(tuple, corners.tolist()), patches, strict=True)).items():
        base, light = painted(patch.tile, patch.colors)
        area = np.s_[y : y + base.shape[0], x : x + base.shape[1]]
        draw(BASE_COLOR, area, base)
        is_cut |= bool(base[..., 3].min() < 255 * CUTOFF)
        if light is not None and light.any():
            draw(EMISSIVE, area, light)
        if is_varied:
            material = patch.mesh.material
            finish = np.clip([1, material.roughness, material.metallic], 0, 1)
            draw(_METALLIC_ROUGHNESS, area, np.rint(255 * finish))
    return {slot: png(texels) for slot, texels in maps.items()}, is_cut


def _material(
    art: Art, name: str, patches: Sequence[Patch], corners: Array, size: tuple[int, int]
) -> Material:
    materials = [patch.mesh.material for patch in patches]
    key = tuple((p.tile, () if p.tile.mask is None else p.colors) for p in patches)
    maps, is_cut = recent(art, key, lambda: _maps(patches, corners, size))
    is_varied = _METALLIC_ROUGHNESS in maps
    is_smooth = any(patch.tile.crisp is False for patch in patches)
    sampling = None if is_smooth else GL_NEAREST
    endings = {BASE_COLOR: "", EMISSIVE: "_glow", _METALLIC_ROUGHNESS: "_finish"}
    images = {slot: replace(image, name=name + endings[slot]) for slot, image in maps.items()}
    merged = Material(
        name,
        metallic=1.0 if is_varied else materials[0].metallic,
        roughness=1.0 if is_varied else materials[0].roughness,
        emissive=(1, 1, 1) if EMISSIVE in maps else (0, 0, 0),
        double_sided=any(each.double_sided for each in materials),
        textures={s: Texture(images[s], 0, ("clamp", "clamp"), sampling, sampling) for s in images},
    )
    return replace(merged, alpha_mode="MASK", alpha_cutoff=CUTOFF) if is_cut else merged


def _layout(tiles: Sequence[Tile]) -> tuple[Array, tuple[int, int]]:
    """Each tile's top left corner [N, 2] on shelves, and the atlas's width and height.

    Those are powers of two, so that float32 holds the edges of texels exactly.
    """
    shapes = [tile.base.shape[:2] for tile in tiles]
    firsts: dict[int, int] = {}
    # Tiles of the same texels lie in one place.
    twins = [firsts.setdefault(id(tile.base), index) for index, tile in enumerate(tiles)]
    order = sorted(firsts.values(), key=lambda index: -shapes[index][0])
    narrowest, layouts = _power_of_two(max(width for _, width in shapes)), []
    for width in (narrowest << doublings for doublings in range(6)):
        corners, x, y, bottom = np.zeros((len(tiles), 2), np.int64), 0, 0, 0
        for index in order:
            if x + shapes[index][1] > width:
                x, y = 0, bottom
            corners[index] = x, y
            x, bottom = x + shapes[index][1], max(bottom, y + shapes[index][0])
        layouts.append((corners[twins], (width, _power_of_two(bottom))))
    return min(layouts, key=lambda layout: sum(layout[1]))


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
