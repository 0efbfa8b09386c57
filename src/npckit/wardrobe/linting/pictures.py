"""Whether pictures decode, and fit their meshes and one another."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.wardrobe.art import Art, PartArt, is_gltf
from npckit.wardrobe.linting.wording import broken
from npckit.wardrobe.model import Finding


def faults(art: Art) -> Iterator[Finding]:
    """Of every part's pictures, and the rig's."""
    if art.rig_texture:
        yield from _unreadable(art, art.rig_texture, "broken_texture", "the rig's model is bare")
    for part in art.parts.values():
        for file in part.textures.values():
            yield from _unreadable(art, file, "broken_texture", "the part is skipped in this style")
            for mesh in part.meshes.values():
                with suppress(NpckitError):  # A broken file has a finding of its own.
                    yield from _shape(art, file, mesh)
        for style, file in (*part.tint_masks.items(), *part.glow_masks.items()):
            yield from _unreadable(art, file, "broken_mask", "the part shows without it")
            with suppress(NpckitError):
                yield from _mask(art, part, style, file)


def _unreadable(art: Art, file: Path, kind: str, effect: str) -> Iterator[Finding]:
    try:
        art.picture(file)
    except NpckitError as error:
        yield broken(kind, file, error, effect)


def _shape(art: Art, file: Path, mesh: Path) -> Iterator[Finding]:
    """UVs are shares of the declared size, so any picture of that shape will do."""
    if is_gltf(mesh):
        return
    wide, tall = art.geometry(mesh).texture_size
    height, width = art.picture(file).shape[:2]
    if width * tall != height * wide:
        message = f"it is {_size(art, file)}, but {mesh.name} is mapped for {wide:g} by {tall:g}"
        remedy = "give it those proportions, or correct the mesh's texture_width and texture_height"
        yield Finding("texture_size", "warning", file, message, remedy)


def _mask(art: Art, part: PartArt, style: str, file: Path) -> Iterator[Finding]:
    if texture := part.textures.get(style):
        if _size(art, file) != _size(art, texture):
            message = f"it is {_size(art, file)}, but {texture.name} is {_size(art, texture)}"
            remedy = f"save the mask at {_size(art, texture)}"
            yield Finding("mask_size", "warning", file, message, remedy)
    elif not any(part.has_style(style, mesh) for mesh in part.meshes.values()):
        message = f"it masks nothing, as there is no {style}.png, and a mask is not a style"
        remedy = f"add {style}.png beside it, or name it after one of the part's styles"
        yield Finding("unused_mask", "warning", file, message, remedy)


def _size(art: Art, file: Path) -> str:
    height, width = art.picture(file).shape[:2]
    return f"{width} by {height}"
