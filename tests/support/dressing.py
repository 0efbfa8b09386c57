"""Dressing a pack on disk in named parts, and reading the result."""

import numpy as np

from npckit.core import pixels
from npckit.core.material import BASE_COLOR
from npckit.wardrobe.animation import clips_for
from npckit.wardrobe.art import read_art
from npckit.wardrobe.definitions import read_definitions
from npckit.wardrobe.dressing import dressed
from npckit.wardrobe.model import Appearance, Choice
from npckit.wardrobe.showing import show


def wearing(folder, *parts, **fields):
    """`parts` are `slot/name`; `fields` are the rest of an `Appearance`."""
    definitions = read_definitions([folder.root])
    art = read_art([folder.root], definitions.settings)
    chosen = {part.split("/")[0]: Choice(f"{folder.namespace}:{part}") for part in parts}
    appearance = Appearance(parts=chosen, **fields)
    look = show(definitions, art, appearance)
    return dressed(definitions.settings, art, look, appearance, clips_for(art, None))


def texels(mesh, slot=BASE_COLOR, *, uvs=None):
    """uint8 [V, 4]: the nearest texel to each vertex, or to each of `uvs`."""
    picture = pixels.decode(mesh.material.textures[slot].image)
    x, y = np.floor((mesh.uvs[0] if uvs is None else uvs) * picture.shape[1::-1]).astype(int).T
    return picture[y, x]


def colours(mesh, slot=BASE_COLOR):
    return set(map(tuple, texels(mesh, slot).tolist()))


def on(character, joint):
    """[V, 3]: the vertices of `joint`, in sixteenths of a metre."""
    mesh = character.meshes[0]
    return 16 * mesh.positions[mesh.joints[:, 0] == character.skeleton.index(joint)]
