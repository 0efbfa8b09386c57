"""A part's pictures in a wearer's colours, and the materials that stay out of the atlas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.material import BASE_COLOR, EMISSIVE, GL_NEAREST, Image, Material, Texture
from npckit.core.mesh import Mesh
from npckit.formats.bedrock.textures import PLAIN
from npckit.wardrobe.art import Art
from npckit.wardrobe.dressing.pictures import png, recent, tinted
from npckit.wardrobe.dressing.pieces import Piece

# The alpha below which the atlas is cut out, as the game cuts it.
CUTOFF = 0.1

BLANK = np.full((1, 1, 4), 255, np.uint8)
_UNFILTERED = Texture(Image(b"", ""), 0, ("clamp", "clamp"), GL_NEAREST, GL_NEAREST)

Colors = tuple[int | None, ...]


@dataclass(frozen=True)
class Style:
    """The picture files that a part is drawn with."""

    texture: Path | None = None
    tint_mask: Path | None = None
    glow_mask: Path | None = None


def own_material(art: Art, mesh: Mesh, piece: Piece, style: Style, colors: Colors) -> Material:
    """The material of a `mesh` that stays out of the atlas, with its style, tint and glow."""
    material = styled(mesh, piece, style)
    if style == Style() or not mesh.uvs:
        return material
    try:
        texture, base, mask, glow = layers_of(art, mesh, piece, style)
    except NpckitError:
        return material  # It cannot be decoded, which the note on it says.

    def paint() -> list[Image]:
        grown, tints, shine = at_one_size([base, mask, glow])
        assert grown is not None
        coats = coated(grown, tints, shine, None, colors)
        return [png(each) for each in coats if each is not None]

    # `art` keeps the decoded pictures, so their ids last as long as this does.
    key = id(base), style, colors if mask is not None else ()
    image, *light = recent(art, key, paint)
    textures = {**material.textures, BASE_COLOR: replace(texture, image=image)}
    if not light:
        return replace(material, textures=textures)
    textures[EMISSIVE] = replace(texture, image=light[0])
    return replace(material, textures=textures, emissive=(1, 1, 1))


def coated(
    base: Array, mask: Array | None, glow: Array | None, light: Array | None, colors: Colors
) -> tuple[Array, Array | None]:
    """uint8: `base` [H, W, 4] under its tint and glow, and `light` [H, W, 3] with that glow."""
    if mask is not None:
        base = tinted(base, mask, colors)
    if glow is None:
        return base, light
    # The glow is a second coat that ignores lighting. It shows even where the base is clear.
    share = glow[..., 3:] / np.float32(255)
    under = base[..., :3] * (1 - share) * (base[..., 3:] > 0)
    shine = glow[..., :3] * share + (0 if light is None else light * (1 - share))
    alpha = np.maximum(base[..., 3], glow[..., 3])
    return np.dstack([np.rint(under).astype(np.uint8), alpha]), np.rint(shine).astype(np.uint8)


def _is_restyled(mesh: Mesh, piece: Piece, style: Style) -> bool:
    """A style replaces a part's base pictures or, if it has none, its flat colours."""
    textured = [each for each in piece.meshes if BASE_COLOR in each.material.textures]
    return bool(style.texture and mesh.uvs and (mesh in textured or not textured))


def styled(mesh: Mesh, piece: Piece, style: Style) -> Material:
    """The material of `mesh` in `style`, before any picture is changed."""
    if piece.blocky:
        return replace(PLAIN, name=piece.label, alpha_mode="MASK", alpha_cutoff=CUTOFF)
    if _is_restyled(mesh, piece, style) and BASE_COLOR not in mesh.material.textures:
        return replace(mesh.material, base_color=(1, 1, 1, mesh.material.base_color[3]))
    return mesh.material


def decoded(art: Art, image: Image) -> Array:
    """uint8 [H, W, 4], which is kept on `art`."""
    return art.cached(("decoded", image), lambda: pixels.decode(image))


def layers_of(
    art: Art, mesh: Mesh, piece: Piece, style: Style
) -> tuple[Texture, Array, Array | None, Array | None]:
    """How the mesh is sampled, and its base picture, tint mask and glow mask."""
    own = mesh.material.textures.get(BASE_COLOR)
    base = decoded(art, own.image) if own else BLANK
    if style.texture and _is_restyled(mesh, piece, style):
        base = art.picture(style.texture)
    files = style.tint_mask, style.glow_mask
    mask, glow = (art.picture(file) if file and mesh.uvs else None for file in files)
    return own or mesh.material.textures.get(EMISSIVE) or _UNFILTERED, base, mask, glow


def at_one_size(pictures: Sequence[Array | None]) -> list[Array | None]:
    """`pictures` at the size of the largest, with no texel blurred."""
    height, width = np.max([each.shape[:2] for each in pictures if each is not None], axis=0)

    def grown(picture: Array) -> Array:
        if picture.shape[:2] == (height, width):
            return picture
        rows = np.arange(height) * picture.shape[0] // height
        result: Array = picture[rows][:, np.arange(width) * picture.shape[1] // width]
        return result

    return [None if each is None else grown(each) for each in pictures]
