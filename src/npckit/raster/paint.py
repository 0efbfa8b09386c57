"""A character's materials and textures, as the flat tables that the shading kernel reads."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import PIL.Image

from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.material import BASE_COLOR, EMISSIVE, GL_NEAREST, Image, Material, Texture
from npckit.core.mesh import Mesh

# No picture of a whole character shows more of a texture than this.
_LARGEST = 2048
# The alpha from which a blended surface hides all behind it, to the nearest byte.
_SOLID = 0.998


@dataclass(frozen=True, eq=False)
class Paint:
    """The look of V vertices and T triangles.

    Attributes:
        tables: colours [V, 4], the UVs of the base and emissive maps [V, 4], each triangle's
            material [T], the materials, the mipmap levels, the texels [N, 4], and the linear
            value of each sRGB byte.
        two_sided, see_through: bool [T].
    """

    tables: tuple[Array, Array, Array, Array, Array, Array, Array]
    two_sided: Array
    see_through: Array

    @classmethod
    def of(cls, meshes: Sequence[Mesh]) -> "Paint":
        """For the vertices and triangles of `meshes`, in order."""
        atlas = _Atlas()
        colors, uvs = [np.zeros((0, 4))], [np.zeros((0, 4))]
        materials, see_through = [], []
        for mesh in meshes:
            material = mesh.material
            color = np.tile(np.array(material.base_color, float), (len(mesh.positions), 1))
            if mesh.colors:
                color[:, : mesh.colors[0].shape[1]] *= mesh.colors[0]
            has_alpha = material.alpha_mode != "OPAQUE"
            base, base_uvs = atlas.mapping(mesh, BASE_COLOR, has_alpha)
            glow, glow_uvs = atlas.mapping(mesh, EMISSIVE, False)
            least_alpha = color[:, 3].min() * atlas.least_alpha.get(base, 1.0)
            solid = material.alpha_cutoff if material.alpha_mode == "MASK" else _SOLID
            see_through.append(has_alpha and not least_alpha >= solid)
            colors.append(color)
            uvs.append(np.hstack([base_uvs, glow_uvs]))
            materials.append(_material_row(material, base, glow))
        mesh_of = np.repeat(np.arange(len(meshes)), [len(mesh.triangles) for mesh in meshes])
        tables = (
            _tame(np.concatenate(colors)),
            _tame(np.concatenate(uvs)),
            mesh_of.astype(np.uint32),
            _tame(np.array(materials).reshape(-1, 10)),
            np.array(atlas.levels, np.int64).reshape(-1, 7),
            np.concatenate([np.zeros((0, 4), np.uint8), *atlas.texels]),
            pixels.to_linear(np.arange(256) / 255).astype(np.float32),
        )
        two_sided = np.array([mesh.material.double_sided for mesh in meshes], bool)
        return cls(tables, two_sided[mesh_of], np.array(see_through, bool)[mesh_of])


def _tame(values: Array) -> Array:
    """float32 and finite, since the kernel makes indices of them."""
    return np.asarray(np.clip(np.nan_to_num(values), -1e6, 1e6), np.float32)


def _material_row(material: Material, base: int, glow: int) -> list[float]:
    from npckit.raster.kernels import shading

    modes = {"OPAQUE": shading.OPAQUE, "MASK": shading.MASK, "BLEND": shading.BLEND}
    smooth = 1 - min(max(material.roughness, 0.0), 1.0)
    shininess, gloss = 4 + 90 * smooth**3, 0.02 + 0.4 * smooth**2
    emissive = np.array(material.emission)
    if glow < 0 and EMISSIVE in material.textures:
        # The factor is usually white, with the map choosing the few places that glow.
        emissive = np.zeros(3)
    alpha = modes[material.alpha_mode], material.alpha_cutoff
    return [base, glow, *alpha, material.unlit, shininess, gloss, *emissive]


@dataclass
class _Atlas:
    """Every mipmap level of every texture, end to end."""

    levels: list[tuple[int, ...]] = field(default_factory=list)
    texels: list[Array] = field(default_factory=list)
    least_alpha: dict[int, float] = field(default_factory=dict)
    _known: dict[tuple[object, ...], int] = field(default_factory=dict)

    def mapping(self, mesh: Mesh, slot: str, has_alpha: bool) -> tuple[int, Array]:
        """The first level of the texture in `slot`, or -1, and the UVs [V, 2] to read it at."""
        texture = mesh.material.textures.get(slot)
        if texture is None or not 0 <= texture.uv_set < len(mesh.uvs):
            return -1, np.zeros((len(mesh.positions), 2))
        key = (texture.image, texture.wrap, texture.mag_filter == GL_NEAREST, has_alpha)
        if key not in self._known:
            self._known[key] = self._add(texture, has_alpha)
        return self._known[key], pixels.texture_uvs(texture, mesh.uvs[texture.uv_set])

    def _add(self, texture: Texture, has_alpha: bool) -> int:
        from npckit.raster.kernels import shading

        try:
            chain = _mipmaps(texture.image, has_alpha)
        except NpckitError as error:
            logging.getLogger("npckit").warning("%s; pictures show the base colour", error.cause)
            return -1
        modes = {"repeat": shading.REPEAT, "clamp": shading.CLAMP, "mirror": shading.MIRROR}
        wrap = [modes[mode] for mode in texture.wrap]
        first, start = len(self.levels), sum(map(len, self.texels))
        for index, level in enumerate(chain):
            rows, columns = level.shape[:2]
            nearest = texture.mag_filter == GL_NEAREST and index == 0
            self.levels.append((start, columns, rows, *wrap, nearest, len(chain) - 1 - index))
            self.texels.append(level.reshape(-1, 4))
            start += rows * columns
        self.least_alpha[first] = chain[0][..., 3].min() / 255
        return first


def _mipmaps(image: Image, has_alpha: bool) -> list[Array]:
    """uint8 [rows, columns, 4], each half the size of the last."""
    picture = PIL.Image.fromarray(pixels.decode(image))
    if not has_alpha:
        # Pillow weights colour by alpha, which an opaque material must ignore.
        picture = picture.convert("RGB")
    chain = []
    while True:
        if max(picture.size) <= _LARGEST:
            chain.append(np.asarray(picture.convert("RGBA")))
        if max(picture.size) == 1:
            return chain
        picture = picture.reduce(2)
