"""Writing a tint and its mask into textures, vertex colours and plain materials."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.material import BASE_COLOR, TINT_MASK, Material, Texture
from npckit.core.mesh import Mesh
from npckit.core.pixels import encode_png, to_linear, to_srgb
from npckit.core.tint.formula import MAX_SHADE, pack_mask, tinted, unpack_mask
from npckit.core.tint.texels import corner_uvs, footprint

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
# Added to luminance, so that the noise in a near-black garment is not taken for detail.
_GLARE = 0.01
# The most that the log of shade may deviate. Dark cloth has ratios that look dirty when pale.
_CONTRAST = 0.3

# Some triangles of a mesh: bool [T].
Part = tuple[Mesh, Array]


@dataclass(frozen=True, eq=False)
class Dye:
    """A linear `color` [3], and how the old colours map to its shades.

    Attributes:
        coverage: 0 to 1 [K] for linear colours [K, 3].
        level: the log luminance that comes out as `color` exactly.
        contrast: the power that ratios to that level are raised to, 1 at most.
    """

    color: Array
    coverage: Callable[[Array], Array]
    level: float
    contrast: float

    @classmethod
    def fitted(
        cls, color: Array, coverage: Callable[[Array], Array], colors: Array, weights: Array
    ) -> "Dye":
        """The dye that turns a garment of `colors` [N, 3] by `weights` [N] `color` on average."""
        logs = _log_luminance(colors)
        level = float(np.average(logs, weights=weights))
        spread = float(np.sqrt(np.average((logs - level) ** 2, weights=weights)))
        return cls(color, coverage, level, _CONTRAST / max(spread, _CONTRAST))

    def shade(self, colors: Array) -> Array:
        """[K] for linear `colors` [K, 3]."""
        result: Array = np.exp((_log_luminance(colors) - self.level) * self.contrast)
        return result


def paint_texture(
    dye: Dye, pixels: Array, free: list[Part], closed: list[Part], stencil: Array | None
) -> tuple[Callable[[Material], Material], list[bool]] | None:
    """Tint the `free` parts, which share a base colour and the image of uint8 `pixels`.

    `stencil` [height, width], 0 to 1, limits the coverage. Returns what dresses a material in the
    result and, for each of the `closed` parts, whether it can wear that unchanged. None if no
    pixel is covered.
    """
    from scipy import ndimage

    first = free[0][0].material
    codes = np.ascontiguousarray(pixels).view(np.uint32)[..., 0]
    distinct = np.unique(codes)
    which = np.searchsorted(distinct, codes)
    colors = to_linear(distinct.view(np.uint8).reshape(-1, 4)[:, :3] / 255) * first.base_color[:3]
    coverage = dye.coverage(colors).astype(np.float32)[which]
    if stencil is not None:
        coverage *= stencil

    used = np.logical_or.reduce([_footprint(pixels, part) for part in free])
    if not np.any(coverage[used] > 0.5):
        return None
    # Filtering reads a pixel beyond a triangle's edge.
    guarded = [ndimage.maximum_filter(_footprint(pixels, part), size=3) for part in closed]
    if guarded:
        # The padding between islands goes with the nearer one, so that mipmaps stay clean.
        to_free, to_closed = (
            ndimage.distance_transform_cdt(~area) for area in (used, np.logical_or.reduce(guarded))
        )
        coverage *= (to_free <= 1) | (to_free < to_closed)

    mask = pack_mask(coverage, dye.shade(colors).astype(np.float32)[which])
    covered = mask[..., 0] > 0
    result = pixels.copy()
    plain = first.base_color[:3] == (1, 1, 1)
    if not plain:
        result[..., :3] = _bytes(colors)[which]
    result[covered, :3] = _bytes(
        tinted(colors[which[covered]], dye.color, *unpack_mask(mask[covered]))
    )
    name = first.textures[BASE_COLOR].image.name
    image = encode_png(result[..., :3] if result[..., 3].min() == 255 else result, name)
    mask_image = encode_png(mask, f"{name}_tint_mask".lstrip("_"))

    def dress(material: Material) -> Material:
        base = material.textures[BASE_COLOR]
        slots = {BASE_COLOR: replace(base, image=image), TINT_MASK: replace(base, image=mask_image)}
        white = (1.0, 1.0, 1.0, material.base_color[3])
        return replace(material, base_color=white, textures={**material.textures, **slots})

    return dress, [plain and not np.any(covered & area) for area in guarded]


def paint_factor(dye: Dye, mesh: Mesh) -> Mesh | None:
    """`mesh` with its one colour tinted and a mask of one pixel. None if it is not clothing."""
    material = mesh.material
    base = np.clip([material.base_color[:3]], 0, 1)
    if dye.coverage(base)[0] < 0.5:
        return None
    mask = pack_mask(np.ones(1), dye.shade(base))
    red, green, blue = tinted(base, dye.color, *unpack_mask(mask))[0].tolist()
    textures = {**material.textures, TINT_MASK: Texture(encode_png(mask[None], "tint_mask"))}
    color = (red, green, blue, material.base_color[3])
    return replace(mesh, material=replace(material, base_color=color, textures=textures))


def paint_vertices(dye: Dye, mesh: Mesh, free: Array) -> Mesh | None:
    """`mesh` with its vertex colours tinted, except on triangles that are not `free`, bool [T].

    The mask is a ramp of every shade, in a new UV set. None if no vertex is covered.
    """
    material = mesh.material
    base = np.clip(np.nan_to_num(mesh.colors[0][:, :3] * material.base_color[:3]), 0, 1)
    covered = dye.coverage(base) >= 0.5
    covered[mesh.triangles[~free]] = False
    if not covered[mesh.triangles].any():
        return None
    ramp = pack_mask(*np.meshgrid([0.0, 1.0], np.linspace(0, MAX_SHADE, 256), indexing="ij"))
    rows = covered.astype(int)
    columns = pack_mask(np.ones(len(base)), dye.shade(base))[:, 1]
    colors = mesh.colors[0].copy()
    colors[:, :3] = tinted(base, dye.color, *unpack_mask(ramp[rows, columns]))
    mask = Texture(encode_png(ramp, "tint_mask"), len(mesh.uvs), ("clamp", "clamp"))
    return replace(
        mesh,
        colors=(colors, *mesh.colors[1:]),
        uvs=(*mesh.uvs, (np.column_stack([columns, rows]) + 0.5) / [256, 2]),
        material=replace(
            material,
            base_color=(1.0, 1.0, 1.0, material.base_color[3]),
            textures={**material.textures, TINT_MASK: mask},
        ),
    )


def _footprint(pixels: Array, part: Part) -> Array:
    mesh, triangles = part
    texture = mesh.material.textures[BASE_COLOR]
    return footprint(pixels.shape, texture, corner_uvs(mesh, texture)[triangles])


def _log_luminance(colors: Array) -> Array:
    result: Array = np.log(colors @ _LUMINANCE + _GLARE)
    return result


def _bytes(linear: Array) -> Array:
    result: Array = np.rint(to_srgb(linear) * 255).astype(np.uint8)
    return result
