"""Which pixels of a texture a mesh reads."""

import itertools

import numpy as np
import PIL.Image
import PIL.ImageDraw

from npckit.core.arrays import Array
from npckit.core.material import Texture, Wrap
from npckit.core.mesh import Mesh
from npckit.core.pixels import texture_uvs

# A triangle that spans more repeats than this is taken to read the whole image.
_MAX_TILES = 16


def corner_uvs(mesh: Mesh, texture: Texture) -> Array:
    """[T, 3, 2]: each triangle's UVs in `texture`, before wrapping. (0, 0) if it has none."""
    if texture.uv_set >= len(mesh.uvs):
        return np.zeros((len(mesh.triangles), 3, 2))
    uvs = np.nan_to_num(mesh.uvs[texture.uv_set], posinf=0, neginf=0)
    return texture_uvs(texture, uvs)[mesh.triangles]


def look_up(pixels: Array, texture: Texture, uvs: Array) -> Array:
    """The `pixels` [height, width, ...] nearest to `uvs` [N, 2]."""
    height, width = pixels.shape[:2]
    columns = _wrapped(np.floor(uvs[:, 0] * width), width, texture.wrap[0])
    rows = _wrapped(np.floor(uvs[:, 1] * height), height, texture.wrap[1])
    found: Array = pixels[rows, columns]
    return found


def footprint(shape: tuple[int, ...], texture: Texture, corners: Array) -> Array:
    """bool [height, width]: the pixels under triangles whose UVs are `corners` [T, 3, 2]."""
    size = np.array([shape[1], shape[0]])
    clamped = np.array([wrap == "clamp" for wrap in texture.wrap])
    mirrored = np.array([wrap == "mirror" for wrap in texture.wrap])
    corners = np.where(clamped, np.clip(corners, 0, 1 - 1e-6), corners)
    first, last = np.floor(corners.min(axis=1)), np.floor(corners.max(axis=1))
    counts = np.prod(last - first + 1, axis=1)
    if np.any(counts > _MAX_TILES):
        return np.ones(shape[:2], dtype=bool)

    # A triangle that crosses the image's edge is drawn once for each repeat that it touches.
    owners, tiles = list(range(len(corners))), first.tolist()
    for index in np.flatnonzero(counts > 1):
        ranges = (range(int(a), int(b) + 1) for a, b in zip(first[index], last[index], strict=True))
        others = list(itertools.product(*ranges))[1:]
        owners += [int(index)] * len(others)
        tiles += others
    origins = np.reshape(tiles, (-1, 1, 2))
    local = corners[owners] - origins
    local = np.where(mirrored & (origins % 2 == 1), 1 - local, local)

    canvas = PIL.Image.new("1", (shape[1], shape[0]))
    draw = PIL.ImageDraw.Draw(canvas)
    for points in np.floor(local * size - 1e-6 * (local == 1)).reshape(-1, 6).tolist():
        draw.polygon(points, fill=1)
    return np.asarray(canvas)


def _wrapped(index: Array, size: int, wrap: Wrap) -> Array:
    if wrap == "mirror":
        index = np.minimum(index % (2 * size), 2 * size - 1 - index % (2 * size))
    inside: Array = np.clip(index, 0, size - 1) if wrap == "clamp" else index % size
    return inside.astype(np.intp)
