"""A new atlas for a reduced surface, and the triangle under each of its texels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.mesh import Mesh
from npckit.core.topology import by_mesh, join
from npckit.mesh.simplify.vertices import merged, smooth_normals, tangents_of

# Texels between charts, for each 1024 of the atlas's side: enough for two or three mipmaps.
_PADDING = 4
# Texels. One whose centre is this near a triangle is baked, so that no thin triangle has none.
_MARGIN = 0.75


def unwrapped(meshes: Sequence[Mesh], side: int) -> list[Mesh]:
    """`meshes`, which have three vertices to a triangle, with new UVs, normals and tangents.

    All share one square atlas of `side` texels. Triangles keep their order.
    """
    import xatlas

    positions, triangles = join(meshes)
    places, numbers = np.unique(positions, axis=0, return_inverse=True)
    # xatlas ignores triangles below a fixed area, whatever the size of the model.
    places = (places - places.min(axis=0)) * (100 / np.ptp(places, axis=0).max())
    atlas, packing = xatlas.Atlas(), xatlas.PackOptions()
    atlas.add_mesh(places.astype(np.float32), numbers.ravel()[triangles].astype(np.uint32))
    packing.resolution, packing.padding = side, _PADDING * side // 1024
    atlas.generate(pack_options=packing)
    _, corners, uvs = atlas[0]
    normals = smooth_normals(positions, triangles)
    found = []
    for mesh, its_uvs, its_normals in zip(
        meshes, by_mesh(meshes, uvs[corners.ravel()]), by_mesh(meshes, normals), strict=True
    ):
        # Offsets to the old normals and tangents do not fit the new ones.
        morphs = tuple(replace(morph, tangents=None) for morph in mesh.morphs)
        changes = replace(mesh, uvs=(its_uvs,), normals=its_normals, tangents=None, morphs=morphs)
        new = merged(replace(changes, colors=()))
        assert new.normals is not None
        tangents = tangents_of(new.positions, new.triangles, new.normals, new.uvs[0])
        found.append(replace(new, tangents=tangents))
    return found


def coverage(corners: Array, side: int) -> tuple[Array, Array]:
    """For triangles with the UVs `corners` [T, 3, 2]: what lies under each texel's centre.

    Returns the triangle [side, side], or -1, and its barycentric shares [side, side, 3].
    """
    faces = np.full((side, side), -1)
    shares = np.zeros((side, side, 3), np.float32)
    depths = np.full((side, side), -_MARGIN)
    points = corners.astype(np.float64) * side - 0.5
    lows = np.clip(np.ceil(points.min(axis=1) - _MARGIN), 0, side).astype(int)
    highs = np.clip(np.floor(points.max(axis=1) + _MARGIN) + 1, 0, side).astype(int)
    starts, edges = points[:, [1, 2, 0]], points[:, [2, 0, 1]] - points[:, [1, 2, 0]]
    doubled = edges[:, 0, 0] * edges[:, 1, 1] - edges[:, 0, 1] * edges[:, 1, 0]
    lengths = np.linalg.norm(edges, axis=2)
    for face in np.flatnonzero(np.abs(doubled) > 1e-9):
        window = tuple(slice(lows[face, axis], highs[face, axis]) for axis in (1, 0))
        y, x = (along[..., None] for along in np.ogrid[window])
        (x0, y0), (dx, dy) = starts[face].T, edges[face].T
        parts = (dx * (y - y0) - dy * (x - x0)) / doubled[face]
        depth = (parts * (abs(doubled[face]) / lengths[face])).min(axis=2)
        mine = depth > depths[window]
        inside = np.maximum(parts[mine], 0)
        faces[window][mine], depths[window][mine] = face, depth[mine]
        shares[window][mine] = inside / inside.sum(axis=1, keepdims=True)
    return faces, shares
