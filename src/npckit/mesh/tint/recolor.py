"""The `tint` operation."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
import PIL.Image

from npckit.core.arrays import Array
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.core.material import BASE_COLOR, TINT_MASK, Image
from npckit.core.mesh import Mesh
from npckit.core.names import matching
from npckit.core.pixels import decode
from npckit.core.tint import format_color, parse_color
from npckit.mesh.texels import look_up
from npckit.mesh.tint.clothing import find_clothing
from npckit.mesh.tint.paint import Dye, Part, paint_factor, paint_texture, paint_vertices
from npckit.mesh.tint.survey import Survey, carrier, survey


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
            free, solid, coverage = clothing.free, clothing.solid, clothing.coverage
            shares = solid | (free & clothing.family[clothing.palette.swatches])
        else:
            image, stencils[image] = _stencil(character, samples, kept, mask, pictures)
            free, shares = _under(character, samples, kept, image, stencils[image])
            solid, coverage = np.zeros_like(free), _everything

        weights = samples.weights * shares
        if not weights.any():
            raise NpckitError("the tint changes nothing", hint="name another colour to `replace`")
        dye = Dye.fitted(target, coverage, samples.colors, weights)
        parts = [
            Part(_unmasked(mesh), *(samples.triangles_with(index, on) for on in (free, solid)))
            for index, mesh in enumerate(character.meshes)
        ]
        meshes = _painted(parts, dye, pictures, stencils)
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
    parts: list[Part], dye: Dye, pictures: Mapping[Image, Array], stencils: Mapping[Image, Array]
) -> tuple[Mesh, ...]:
    results = {part: [part.mesh] for part in parts}
    groups: dict[tuple[Image, tuple[float, ...]], list[Part]] = {}
    for part in parts:
        if image := _image(part.mesh):
            groups.setdefault((image, part.mesh.material.base_color[:3]), []).append(part)
        else:
            paint = paint_vertices if carrier(part.mesh) == "vertices" else paint_factor
            results[part] = paint(dye, part)
    for (image, _), group in groups.items():
        if any(part.free.any() for part in group):
            meshes = paint_texture(dye, pictures[image], group, stencils.get(image))
            results.update(zip(group, meshes, strict=True))
    return tuple(mesh for meshes in results.values() for mesh in meshes)


def _unmasked(mesh: Mesh) -> Mesh:
    """`mesh` without the mask of an earlier tint."""
    if TINT_MASK not in mesh.material.textures:
        return mesh
    textures = {slot: t for slot, t in mesh.material.textures.items() if slot != TINT_MASK}
    return dataclasses.replace(mesh, material=dataclasses.replace(mesh.material, textures=textures))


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
