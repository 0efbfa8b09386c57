"""What each triangle is part of, as far as names and weights tell."""

import re
from collections.abc import Collection
from enum import IntEnum

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.mesh import Mesh


class Region(IntEnum):
    """`SKIN` and `FEATURE` (eyes, hair, teeth) are known by name, `HEAD` and `HAND` by joint."""

    BODY = 0
    HAND = 1
    HEAD = 2
    SKIN = 3
    FEATURE = 4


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
    heads, hands = _joints(character, "head"), _joints(character, "hand")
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
        region = np.full(len(mesh.triangles), Region.BODY)
        region[_follows(mesh, hands)] = Region.HAND
        if not (own | material) & _HEADWEAR or "head" in own - material:
            high = vertices[mesh.triangles, 1].mean(axis=1) > neck
            region[_follows(mesh, heads) | high | ("head" in own)] = Region.HEAD
        if (own | material) & _FEATURES:
            region[:] = Region.FEATURE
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
    """`LeftEyes_01` gives `left`, `eyes` and `eye`."""
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    return words | {word.removesuffix("s") for word in words}


def _joints(character: Character, part: str) -> Array:
    """bool [J]: the joints of the head or the hands, with all below them."""
    skeleton = character.skeleton
    stated: Collection[str] = [j for role, j in character.roles.items() if part in _words(role)]
    known = {part, "wrist", "fist", "palm"} if part == "hand" else {part}
    inside = np.zeros(len(skeleton), dtype=bool)
    for joint, name in enumerate(skeleton.names):
        if name in stated or (not stated and _words(name) & known):
            inside |= skeleton.subtree(joint)
    return inside


def _follows(mesh: Mesh, joints: Array) -> Array:
    """bool [T]: the triangles that have most of their weight on `joints`, bool [J]."""
    if mesh.joints is None or mesh.weights is None:
        return np.zeros(len(mesh.triangles), dtype=bool)
    share = np.sum(mesh.weights * joints[mesh.joints], axis=1)
    result: Array = share[mesh.triangles].mean(axis=1) > 0.5
    return result
