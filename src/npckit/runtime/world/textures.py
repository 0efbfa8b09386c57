"""The textures of registered models: those that a definition names, and holding each once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from npckit.core import pixels
from npckit.core.character import Character, Note
from npckit.core.errors import located
from npckit.core.material import BASE_COLOR, Image, Material, Texture
from npckit.storage.files import fold, read_bytes, sha256


def retextured(character: Character, files: Sequence[Path]) -> Character:
    """Replace the base colour textures of `character` with the pictures in `files`.

    One that is named as a material or its image goes there. The rest go to the other images in
    order; in a model that has none, to its materials in order, or one alone to all of them.
    """
    materials = list(dict.fromkeys(mesh.material for mesh in character.meshes if mesh.uvs))
    chosen: dict[Material, Path] = {}
    for file in files:
        chosen |= {each: file for each in materials if fold(file.stem) in _names(each)}
    spare = [file for file in files if file not in chosen.values()]
    groups: dict[object, list[Material]] = {}
    any_image = any(BASE_COLOR in each.textures for each in materials)
    for each in materials:
        base = each.textures.get(BASE_COLOR)
        if each not in chosen and (base or not any_image):
            groups.setdefault(base.image if base else len(spare) == 1 or each, []).append(each)
    for file, group in zip(spare, groups.values(), strict=False):
        chosen |= dict.fromkeys(group, file)

    images = {file: _image(file) for file in files}
    painted = {each: _painted(each, images[file]) for each, file in chosen.items()}
    meshes = (replace(m, material=painted.get(m.material, m.material)) for m in character.meshes)
    notes = (
        Note("dropped", f"no material with UVs is left for the texture {file}")
        for file in spare[len(groups) :]
    )
    return replace(character, meshes=tuple(meshes)).noting(*notes)


def _names(material: Material) -> list[str]:
    base = material.textures.get(BASE_COLOR)
    return [fold(material.name), *([fold(Path(base.image.name).stem)] if base else [])]


def _image(file: Path) -> Image:
    with located(file):
        return pixels.image_from_bytes(read_bytes(file), file.stem)


def _painted(material: Material, image: Image) -> Material:
    if base := material.textures.get(BASE_COLOR):
        return replace(
            material, textures={**material.textures, BASE_COLOR: replace(base, image=image)}
        )
    white = (1.0, 1.0, 1.0, material.base_color[3])
    return replace(
        material, base_color=white, textures={**material.textures, BASE_COLOR: Texture(image)}
    )


class ImagePool:
    """Images by content, each for as long as any model has it."""

    def __init__(self) -> None:
        self._images: WeakValueDictionary[str, Image] = WeakValueDictionary()

    def shared(self, character: Character) -> Character:
        """Give `character` the pool's own copy of each of its images."""
        own = {i: self._images.setdefault(sha256(i.data), i) for i in character.images}

        def pooled(material: Material) -> Material:
            slots = material.textures.items()
            return replace(material, textures={k: replace(t, image=own[t.image]) for k, t in slots})

        meshes = (replace(mesh, material=pooled(mesh.material)) for mesh in character.meshes)
        return replace(character, meshes=tuple(meshes))
