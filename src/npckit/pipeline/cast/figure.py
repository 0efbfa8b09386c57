"""From joint positions and coloured shapes to a skinned, textured character."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.material import BASE_COLOR, Material, Texture
from npckit.core.mesh import Mesh, vertex_normals
from npckit.core.pixels import encode_png, to_srgb
from npckit.core.skeleton import Skeleton
from npckit.core.tint import parse_color
from npckit.pipeline.cast.shapes import Shape

# Each joint's parent and its position in model space, parents first.
Joints = Mapping[str, tuple[str | None, ArrayLike]]
# A shape and its colour, as "#rrggbb".
Piece = tuple[Shape, str]

# The texture has one upright stripe for each colour, this many pixels across and down.
_STRIPE = (16, 64)
# The light at the top and the bottom of a stripe, and so of each shape.
_LIGHT = (1.1, 0.68)


def figure(name: str, joints: Joints, parts: Mapping[str, Sequence[Piece]]) -> Character:
    """A character that faces +Z, with a mesh for each of `parts` and one material for all."""
    names = list(joints)
    parents = np.array([names.index(parent) if parent else -1 for parent, _ in joints.values()])
    positions = np.array([position for _, position in joints.values()], dtype=float)
    offsets = positions - np.where(parents[:, None] < 0, 0, positions[parents])
    skeleton = Skeleton.create(names, parents, offsets)

    colors = list(dict.fromkeys(color for pieces in parts.values() for _, color in pieces))
    # A width that is a power of two suits every engine's mipmaps.
    colors += colors[-1:] * (2 ** (len(colors) - 1).bit_length() - len(colors))
    light = np.linspace(*_LIGHT, _STRIPE[1])[:, None, None]
    stripes = to_srgb(np.array([parse_color(color) for color in colors]) * light)
    image = encode_png(np.rint(stripes * 255).astype(np.uint8).repeat(_STRIPE[0], axis=1), name)
    texture = Texture(image, wrap=("clamp", "clamp"))
    material = Material(name, roughness=0.85, textures={BASE_COLOR: texture})

    meshes = (_mesh(part, pieces, skeleton, colors, material) for part, pieces in parts.items())
    return Character(name, skeleton, tuple(meshes), front="+Z")


def _mesh(
    name: str, pieces: Sequence[Piece], skeleton: Skeleton, colors: list[str], material: Material
) -> Mesh:
    shapes = [shape for shape, _ in pieces]
    starts = np.cumsum([0, *(len(shape.positions) for shape in shapes)])[:-1]
    positions = np.vstack([shape.positions for shape in shapes])
    triangles = np.vstack([s.triangles + start for s, start in zip(shapes, starts, strict=True)])
    uvs = np.vstack([_uvs(shape, (colors.index(c) + 0.5) / len(colors)) for shape, c in pieces])

    dense = np.zeros((len(positions), max(len(skeleton), 4)))
    for shape, start in zip(shapes, starts, strict=True):
        for joint, weight in shape.weights.items():
            dense[start : start + len(weight), skeleton.index(joint)] = weight
    joints = np.argsort(-dense, axis=1, kind="stable")[:, :4]
    weights = np.take_along_axis(dense, joints, axis=1)
    return Mesh(
        name,
        positions,
        triangles,
        normals=vertex_normals(positions, triangles),
        uvs=(uvs,),
        joints=joints * (weights > 0),
        weights=weights / weights.sum(axis=1, keepdims=True),
        material=material,
    )


def _uvs(shape: Shape, u: float) -> Array:
    """[V, 2]: down the stripe at `u`, from the top of `shape` to its bottom."""
    heights = shape.positions[:, 1]
    down = (heights.max() - heights) / np.ptp(heights)
    return np.column_stack([np.full(len(down), u), 0.05 + 0.9 * down])
