"""Small models for worlds and for pictures of crowds."""

from dataclasses import replace

import numpy as np

from npckit.core import pixels
from npckit.core.character import Character, Socket
from npckit.core.material import BASE_COLOR, TINT_MASK, Material, Texture
from npckit.core.tint import pack_mask
from support.figures import biped, box


def picture(color, size=8):
    return pixels.encode_png(np.full((size, size, 3), color, np.uint8))


def textured(mesh, image, name="skin"):
    material = Material(name, textures={BASE_COLOR: Texture(image)})
    return replace(mesh, uvs=(np.full((len(mesh.positions), 2), 0.5),), material=material)


def soldier():
    """The biped with two sockets, and a green textured chest that has a tint mask."""
    figure = biped()
    mask = pixels.encode_png(pack_mask(np.ones((8, 8)), np.ones((8, 8))))
    meshes = list(figure.meshes)
    chest = textured(meshes[1], picture((30, 160, 30)))
    slots = {**chest.material.textures, TINT_MASK: Texture(mask)}
    meshes[1] = replace(chest, material=replace(chest.material, textures=slots))
    sockets = (Socket("hand", "hand.r", (-0.06, 0, 0)), Socket("above", None, (0, 2, 0)))
    return replace(figure, name="soldier", meshes=tuple(meshes), sockets=sockets)


def sword():
    """Blue, and upright from its origin."""
    blade = box("blade", (-0.05, 0, -0.05), (0.05, 0.5, 0.05), color=(0, 0, 1, 1))
    return Character("sword", meshes=(blade,))


def crate(image):
    return Character("crate", meshes=(textured(box("crate", (0, 0, 0), (1, 1, 1)), image),))


def mostly(rows, channel):
    """bool [height, width]: the pixels in which one of red, green and blue stands out."""
    rows = np.asarray(rows)[..., :3].astype(int)
    return rows[..., channel] > np.delete(rows, channel, axis=-1).max(axis=-1) + 60
