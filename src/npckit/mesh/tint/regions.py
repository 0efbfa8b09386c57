"""What each triangle is part of, as far as names and weights tell."""

from enum import IntEnum

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.mesh import Mesh
from npckit.core.names import words


class Region(IntEnum):
    """`SKIN` is known by its material's name. `APART` is eyes, hair, teeth and what is held."""

    TRUNK = 0
    LIMB = 1
    HAND = 2
    HEAD = 3
    SKIN = 4
    APART = 5


_TRUNK = {"spine", "chest", "torso", "abdomen"}
_HAND = {"hand", "wrist", "fist", "palm", "finger", "thumb", "index", "pinky"}
_SKIN = {"skin", "face", "flesh"}
_FEATURES = {
    *("eye", "eyeball", "eyebrow", "eyelash", "brow", "lash", "iris", "pupil", "cornea"),
    *("hair", "beard", "moustache", "mustache", "mouth", "lip", "teeth", "tooth", "tongue"),
}
_HEADWEAR = {"hat", "cap", "hood", "helm", "helmet", "visor", "turban", "bonnet"}
# With no head joint, the head is this top share of a figure that is taller than it is long.
_HEAD_SHARE = 0.14


def regions(character: Character, rest: list[Array]) -> list[Array]:
    """For each mesh, the `Region` [T] of each triangle. `rest` has each mesh's vertices [V, 3]."""
    heads, hands = (character.skeleton.subtrees(_joints(character, n)) for n in ({"head"}, _HAND))
    trunk = _joints(character, _TRUNK)
    points = np.concatenate(rest)
    neck = np.inf
    if upright(points) and not heads.any():
        neck = points[:, 1].max() - _HEAD_SHARE * np.ptp(points[:, 1])

    found = []
    for mesh, vertices in zip(character.meshes, rest, strict=True):
        own, material = _words(mesh.name), _words(mesh.material.name)
        # A material that every mesh has says nothing of this one: "skin" also means an atlas.
        if all(other.material.name == mesh.material.name for other in character.meshes):
            material = set()
        region = np.where(_follows(mesh, trunk), Region.TRUNK, Region.LIMB)
        region[_follows(mesh, hands)] = Region.APART if mesh.rigid else Region.HAND
        if not (own | material) & _HEADWEAR or "head" in own - material:
            high = vertices[mesh.triangles, 1].mean(axis=1) > neck
            region[_follows(mesh, heads) | high | ("head" in own)] = Region.HEAD
        if (own | material) & _FEATURES:
            region[:] = Region.APART
        elif material & _SKIN:
            region[:] = Region.SKIN
        elif "face" in own:
            region[:] = Region.HEAD
        found.append(region)
    return found


def upright(points: Array) -> bool:
    """Whether `points` [V, 3] stand like a person, arms spread or not, and not like a beast."""
    width, height, depth = np.ptp(points, axis=0)
    return bool(height > 1.2 * min(width, depth) and height > 0.9 * depth)


def _words(name: str) -> set[str]:
    """`LeftEyes` gives `left`, `eyes` and `eye`."""
    return {form for word in words(name) for form in (word, word.removesuffix("s"))}


def _joints(character: Character, wanted: set[str]) -> Array:
    """bool [J]: the joints with a word of `wanted` in their name or their role."""
    roles = {joint: role for role, joint in character.roles.items()}
    names = character.skeleton.names
    return np.array([bool(_words(roles.get(name, name)) & wanted) for name in names], dtype=bool)


def _follows(mesh: Mesh, joints: Array) -> Array:
    """bool [T]: the triangles that have most of their weight on `joints`, bool [J]."""
    if mesh.joints is None or mesh.weights is None:
        return np.zeros(len(mesh.triangles), dtype=bool)
    share = np.sum(mesh.weights * joints[mesh.joints], axis=1)
    result: Array = share[mesh.triangles].mean(axis=1) > 0.5
    return result
