"""Writing a tint and its mask into textures, vertex colours and plain materials."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.material import BASE_COLOR, GL_LINEAR, TINT_MASK, Material, Texture
from npckit.core.mesh import Mesh
from npckit.core.pixels import encode_png, to_linear, to_srgb
from npckit.core.tint import MAX_SHADE, pack_mask, tinted, unpack_mask
from npckit.mesh.texels import corner_uvs, footprint

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
# Added to luminance, so that the noise in a near-black garment is not taken for detail.
_GLARE = 0.01
# The most that the log of shade may deviate. Dark cloth has ratios that look dirty when pale.
_CONTRAST = 0.3

# Pixels round a solid triangle that change with it, for filtering and the first mipmaps.
_PADDING = 4


@dataclass(frozen=True, eq=False)
class Part:
    """A mesh, its triangles that are `free` to change, and the `solid` ones that change wholly."""

    mesh: Mesh
    free: Array
    solid: Array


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
    dye: Dye, pixels: Array, parts: list[Part], stencil: Array | None
) -> list[list[Mesh]]:
    """The meshes for each of `parts`, which share a base colour and the image of uint8 `pixels`.

    `stencil` [height, width], 0 to 1, limits the coverage. Triangles that are not free keep their
    old material wherever the new one would change them.
    """
    from scipy import ndimage

    first = parts[0].mesh.material
    codes = np.ascontiguousarray(pixels).view(np.uint32)[..., 0]
    distinct = np.unique(codes)
    which = np.searchsorted(distinct, codes)
    colors = to_linear(distinct.view(np.uint8).reshape(-1, 4)[:, :3] / 255) * first.base_color[:3]
    coverage = dye.coverage(colors).astype(np.float32)[which]
    if stencil is not None:
        coverage *= stencil

    solid, painted = (
        _footprint(pixels, [(p.mesh, p.solid) for p in parts]),
        _footprint(pixels, [(p.mesh, p.free & ~p.solid) for p in parts]),
    )
    if not solid.any() and not np.any(coverage[painted] > 0.5):
        return [[part.mesh] for part in parts]
    # Filtering reads a pixel beyond a triangle's edge.
    guarded = [ndimage.maximum_filter(_footprint(pixels, [(p.mesh, ~p.free)]), 3) for p in parts]
    # The space between islands goes with the nearer one, so that mipmaps stay clean.
    to_solid, to_painted, to_guarded = (
        ndimage.distance_transform_cdt(~area) if area.any() else np.inf
        for area in (solid, painted, np.logical_or.reduce(guarded))
    )
    coverage[solid | (to_solid < np.minimum(to_painted, _PADDING + 1))] = 1
    coverage *= np.minimum(to_solid, to_painted) < np.maximum(to_guarded, 2)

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

    meshes = []
    for part, area in zip(parts, guarded, strict=True):
        old = part.mesh.material
        base = old.textures[BASE_COLOR]
        slots = {BASE_COLOR: replace(base, image=image), TINT_MASK: replace(base, image=mask_image)}
        white = (1.0, 1.0, 1.0, old.base_color[3])
        new = replace(old, base_color=white, textures={**old.textures, **slots})
        unharmed = plain and not np.any(covered & area)
        meshes.append(_wearing(part.mesh, part.free | unharmed, new))
    return meshes


def paint_factor(dye: Dye, part: Part) -> list[Mesh]:
    """The meshes for a part of one colour, whose mask is a single pixel."""
    material = part.mesh.material
    base = np.clip([material.base_color[:3]], 0, 1)
    mask = pack_mask(np.ones(1), dye.shade(base))
    red, green, blue = tinted(base, dye.color, *unpack_mask(mask))[0].tolist()
    textures = {**material.textures, TINT_MASK: Texture(encode_png(mask[None], "tint_mask"))}
    color = (red, green, blue, material.base_color[3])
    return _wearing(part.mesh, part.solid, replace(material, base_color=color, textures=textures))


def paint_vertices(dye: Dye, part: Part) -> list[Mesh]:
    """The meshes for a part in vertex colours, whose mask is a ramp of shades in a new UV set."""
    mesh, material = part.mesh, part.mesh.material
    base = np.clip(np.nan_to_num(mesh.colors[0][:, :3] * material.base_color[:3]), 0, 1)
    covered = dye.coverage(base) >= 0.5
    covered[mesh.triangles[part.solid]] = True
    covered[mesh.triangles[~part.free]] = False
    if not covered[mesh.triangles].any():
        return [mesh]
    ramp = pack_mask(*np.meshgrid([0.0, 1.0], np.linspace(0, MAX_SHADE, 256), indexing="ij"))
    rows = covered.astype(int)
    columns = pack_mask(np.ones(len(base)), dye.shade(base))[:, 1]
    colors = mesh.colors[0].copy()
    colors[:, :3] = tinted(base, dye.color, *unpack_mask(ramp[rows, columns]))
    image = encode_png(ramp, "tint_mask")
    # Mipmaps would mix the ramp's covered row with its bare one.
    mask = Texture(image, len(mesh.uvs), ("clamp", "clamp"), GL_LINEAR, GL_LINEAR)
    white = (1.0, 1.0, 1.0, material.base_color[3])
    new = replace(material, base_color=white, textures={**material.textures, TINT_MASK: mask})
    uvs = (np.column_stack([columns, rows]) + 0.5) / [256, 2]
    return [replace(mesh, colors=(colors, *mesh.colors[1:]), uvs=(*mesh.uvs, uvs), material=new)]


def _wearing(mesh: Mesh, triangles: Array, material: Material) -> list[Mesh]:
    """`mesh` with `material` on its `triangles`, bool [T]: one mesh, or two of one name."""
    if not triangles.any():
        return [mesh]
    dressed = replace(mesh, material=material)
    return [dressed] if triangles.all() else [dressed.subset(triangles), mesh.subset(~triangles)]


def _footprint(pixels: Array, selections: list[tuple[Mesh, Array]]) -> Array:
    """bool [height, width]: what the meshes' selected triangles, bool [T] each, read."""
    read = np.zeros(pixels.shape[:2], dtype=bool)
    for mesh, triangles in selections:
        if triangles.any():
            texture = mesh.material.textures[BASE_COLOR]
            read |= footprint(pixels.shape, texture, corner_uvs(mesh, texture)[triangles])
    return read


def _log_luminance(colors: Array) -> Array:
    result: Array = np.log(colors @ _LUMINANCE + _GLARE)
    return result


def _bytes(linear: Array) -> Array:
    result: Array = np.rint(to_srgb(linear) * 255).astype(np.uint8)
    return result
