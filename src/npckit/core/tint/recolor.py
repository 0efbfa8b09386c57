"""The `tint` operation."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
import PIL.Image

from npckit.core.arrays import Array
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.core.material import BASE_COLOR, TINT_MASK, Image, Material
from npckit.core.mesh import Mesh
from npckit.core.names import matching
from npckit.core.pixels import decode
from npckit.core.tint.clothing import find_clothing
from npckit.core.tint.formula import format_color, parse_color
from npckit.core.tint.paint import Dye, paint_factor, paint_texture, paint_vertices
from npckit.core.tint.survey import Survey, carrier, survey
from npckit.core.tint.texels import look_up


def tint(
    character: Character,
    color: str,
    *,
    keep: Sequence[str] = (),
    replace: str | None = None,
    mask: Image | None = None,
) -> Character:
    """`character` with its clothing in `color`, and a `TINT_MASK` on each material that changed.

    Colours are `#rrggbb`. The clothing is what is white in `mask`, which is laid out like the base
    colour texture; or else the colour `replace` with its shades; or else the largest garment.
    Meshes that fit a name or wildcard in `keep` never change.
    """
    with located(character.source):
        target = parse_color(color)
        named = None if replace is None else parse_color(replace)
        if replace is not None and mask is not None:
            raise NpckitError("a tint has both `replace` and `mask`", hint="give one of them")
        kept, notes = _kept(character, keep)
        images = {_image(mesh) for mesh in character.meshes}
        pictures = {image: decode(image) for image in images if image}
        samples = survey(character, pictures)

        stencils = {}
        if mask is None:
            clothing = find_clothing(samples, kept[samples.meshes], named)
            free, coverage = clothing.open, clothing.coverage
            shares = clothing.family[clothing.palette.swatches] * free
        else:
            image, stencils[image] = _stencil(character, samples, kept, mask, pictures)
            free, shares = _under(character, samples, kept, image, stencils[image])
            coverage = _everything

        weights = samples.weights * shares
        dye = Dye.fitted(target, coverage, samples.colors, weights)
        meshes = _painted(character, dye, samples, free, pictures, stencils)
        if mask is None and named is None:
            notes.append(_guess(character, samples, weights, bare=clothing.bare))
        return dataclasses.replace(character, meshes=meshes).noting(*notes)


def _kept(character: Character, keep: Sequence[str]) -> tuple[Array, list[Note]]:
    """bool [M] for the meshes, and a warning for each pattern that fits none."""
    names = [mesh.name for mesh in character.meshes]
    found = {pattern: matching(pattern, names) for pattern in keep}
    kept = np.array([any(name in fits for fits in found.values()) for name in names], dtype=bool)
    if kept.all():
        hint = "take the clothing out of `keep`" if names else "tint a model, not a file of clips"
        raise NpckitError("there is no mesh to tint", hint=hint)
    return kept, [
        Note("tint_keep", f'the tint has no mesh "{name}" to keep; {did_you_mean(name, names)}')
        for name, fits in found.items()
        if not fits
    ]


def _image(mesh: Mesh) -> Image | None:
    return mesh.material.textures[BASE_COLOR].image if carrier(mesh) == "texture" else None


def _everything(colors: Array) -> Array:
    return np.ones(len(colors))


def _stencil(
    character: Character, samples: Survey, kept: Array, mask: Image, pictures: Mapping[Image, Array]
) -> tuple[Image, Array]:
    """The image that covers most of the body, and `mask` at its size, from 0 to 1."""
    areas: dict[Image, float] = {}
    for index, mesh in enumerate(character.meshes):
        if (image := _image(mesh)) and not kept[index]:
            areas[image] = areas.get(image, 0) + samples.weights[samples.meshes == index].sum()
    if not areas:
        hint = "name a colour to `replace` instead"
        raise NpckitError("there is no texture for the tint's mask to lie on", hint=hint)
    image = max(areas, key=areas.__getitem__)
    pixels = decode(mask) / np.float32(255)
    stencil = PIL.Image.fromarray(pixels[..., :3].max(axis=2) * pixels[..., 3])
    height, width = pictures[image].shape[:2]
    return image, np.asarray(stencil.resize((width, height), PIL.Image.Resampling.BOX))


def _under(
    character: Character, samples: Survey, kept: Array, image: Image, stencil: Array
) -> tuple[Array, Array]:
    """Which samples [N] may change, and how far the `stencil` of `image` covers each."""
    free, shares = np.zeros(len(samples.meshes), dtype=bool), np.zeros(len(samples.meshes))
    for index, mesh in enumerate(character.meshes):
        if _image(mesh) == image and not kept[index]:
            here = samples.meshes == index
            free[here] = True
            shares[here] = look_up(stencil, mesh.material.textures[BASE_COLOR], samples.uvs[here])
    if not np.any(shares > 0.5):
        raise NpckitError(
            "the tint's mask covers nothing that may change",
            hint=f'paint the clothing white on black, laid out like the texture "{image.name}"',
        )
    return free, shares


def _painted(
    character: Character,
    dye: Dye,
    samples: Survey,
    free_samples: Array,
    pictures: Mapping[Image, Array],
    stencils: Mapping[Image, Array],
) -> tuple[Mesh, ...]:
    """The meshes after the dye. One is split where a part must keep a colour that changed."""
    meshes = [_unmasked(mesh) for mesh in character.meshes]
    free = [np.zeros(len(mesh.triangles), dtype=bool) for mesh in meshes]
    results = [[mesh] for mesh in meshes]
    groups: dict[tuple[Image, tuple[float, ...]], list[int]] = {}
    for index, mesh in enumerate(meshes):
        free[index][samples.triangles[free_samples & (samples.meshes == index)]] = True
        if image := _image(mesh):
            groups.setdefault((image, mesh.material.base_color[:3]), []).append(index)
        elif carrier(mesh) == "vertices":
            results[index] = [paint_vertices(dye, mesh, free[index]) or mesh]
        elif painted := paint_factor(dye, mesh):
            results[index] = _split(mesh, free[index], painted.material)

    for (image, _), members in groups.items():
        changing = [(meshes[index], free[index]) for index in members if free[index].any()]
        closed = {i: (meshes[i], ~free[i]) for i in members if not free[i].all()}
        if changing and (
            outcome := paint_texture(
                dye, pictures[image], changing, list(closed.values()), stencils.get(image)
            )
        ):
            dress, safe = outcome
            unharmed = dict(zip(closed, safe, strict=True))
            for index in members:
                wearing = free[index] | unharmed.get(index, True)
                results[index] = _split(meshes[index], wearing, dress(meshes[index].material))

    painted_meshes = tuple(mesh for parts in results for mesh in parts)
    if not any(TINT_MASK in mesh.material.textures for mesh in painted_meshes):
        raise NpckitError("the tint changes nothing", hint="name another colour to `replace`")
    return painted_meshes


def _unmasked(mesh: Mesh) -> Mesh:
    """`mesh` without the mask of an earlier tint."""
    if TINT_MASK not in mesh.material.textures:
        return mesh
    textures = {slot: t for slot, t in mesh.material.textures.items() if slot != TINT_MASK}
    return dataclasses.replace(mesh, material=dataclasses.replace(mesh.material, textures=textures))


def _split(mesh: Mesh, wearing: Array, material: Material) -> list[Mesh]:
    """`mesh` with `material` on the triangles `wearing`, bool [T]: one mesh, or two of one name."""
    if not wearing.any():
        return [mesh]
    dressed = dataclasses.replace(mesh, material=material)
    return [dressed] if wearing.all() else [dressed.subset(wearing), mesh.subset(~wearing)]


def _guess(character: Character, samples: Survey, weights: Array, *, bare: bool) -> Note:
    areas = np.bincount(samples.meshes, weights)
    largest = [i for i in np.argsort(-areas, kind="stable") if areas[i] > 0.02 * areas.sum()]
    names = ", ".join(dict.fromkeys(character.meshes[index].name for index in largest))
    old = format_color(np.average(samples.colors, axis=0, weights=weights))
    what = "found no clothing, so tinted the body's" if bare else "took the clothing to be"
    return Note(
        "tint",
        f"{what} {old} and its shades ({weights.sum():.0%} of what shows, on {names});"
        " the tint's `replace` or `mask` chooses otherwise",
        "guess",
    )
