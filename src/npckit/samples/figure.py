"""From joint positions and coloured shapes to a textured character, skinned or static."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.material import BASE_COLOR, Material, Texture
from npckit.core.mesh import Mesh, vertex_normals
from npckit.core.pixels import encode_png, to_srgb
from npckit.core.skeleton import Skeleton
from npckit.core.tint import parse_color
from npckit.samples.shapes import Shape

# Each joint's parent and its position in model space, parents first.
Joints = Mapping[str, tuple[str | None, ArrayLike]]
# "#rrggbb", or two of them, which blend from a shape's first ring to its last.
Color = str | tuple[str, str]
Piece = tuple[Shape, Color]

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

    colors, material = _paint(name, [piece for pieces in parts.values() for piece in pieces])
    meshes = (
        _skinned(_mesh(part, pieces, colors, material), pieces, skeleton)
        for part, pieces in parts.items()
    )
    return Character(name, skeleton, tuple(meshes), front="+Z")


def statue(name: str, pieces: Sequence[Piece]) -> Character:
    """A character of one static mesh, with no joints."""
    return Character(name, Skeleton.create(), (_mesh(name, pieces, *_paint(name, pieces)),))


def both(left: Sequence[Piece]) -> list[Piece]:
    """The pieces of a left side, and their mirror images."""
    return [*left, *((shape.mirrored(), color) for shape, color in left)]


def _paint(name: str, pieces: Sequence[Piece]) -> tuple[list[Color], Material]:
    """The colours of the texture's stripes, and the material that has it."""
    colors = list(dict.fromkeys(color for _, color in pieces))
    # A width that is a power of two suits every engine's mipmaps.
    colors += colors[-1:] * (2 ** (len(colors) - 1).bit_length() - len(colors))
    stripes = to_srgb(np.stack([np.linspace(*_ends(color), _STRIPE[1]) for color in colors], 1))
    image = encode_png(np.rint(stripes * 255).astype(np.uint8).repeat(_STRIPE[0], axis=1), name)
    texture = Texture(image, wrap=("clamp", "clamp"))
    return colors, Material(name, roughness=0.85, textures={BASE_COLOR: texture})


def _ends(color: Color) -> tuple[Array, Array]:
    """Linear RGB at the top and the bottom of a stripe."""
    if isinstance(color, str):
        top, bottom = np.outer(_LIGHT, parse_color(color))
        return top, bottom
    return np.array(parse_color(color[0])), np.array(parse_color(color[1]))


def _mesh(name: str, pieces: Sequence[Piece], colors: list[Color], material: Material) -> Mesh:
    shapes = [shape for shape, _ in pieces]
    starts = np.cumsum([0, *(len(shape.positions) for shape in shapes)])[:-1]
    positions = np.vstack([shape.positions for shape in shapes])
    triangles = np.vstack([s.triangles + start for s, start in zip(shapes, starts, strict=True)])
    uvs = np.vstack([_uvs(shape, color, colors) for shape, color in pieces])
    normals = vertex_normals(positions, triangles)
    return Mesh(name, positions, triangles, normals=normals, uvs=(uvs,), material=material)


def _skinned(mesh: Mesh, pieces: Sequence[Piece], skeleton: Skeleton) -> Mesh:
    dense, start = np.zeros((len(mesh.positions), max(len(skeleton), 4))), 0
    for shape, _ in pieces:
        for joint, weight in shape.weights.items():
            dense[start : start + len(weight), skeleton.index(joint)] = weight
        start += len(shape.positions)
    joints = np.argsort(-dense, axis=1, kind="stable")[:, :4]
    weights = np.take_along_axis(dense, joints, axis=1)
    weights /= weights.sum(axis=1, keepdims=True)
    return replace(mesh, joints=joints * (weights > 0), weights=weights)


def _uvs(shape: Shape, color: Color, colors: list[Color]) -> Array:
    """[V, 2]: down the stripe of `color`, from the top of `shape` or from its first ring."""
    down = shape.along
    if isinstance(color, str) or down is None:
        heights = shape.positions[:, 1]
        down = (heights.max() - heights) / np.ptp(heights)
    u = (colors.index(color) + 0.5) / len(colors)
    return np.column_stack([np.full(len(down), u), 0.05 + 0.9 * down])
