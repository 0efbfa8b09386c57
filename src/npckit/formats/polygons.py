"""From polygons whose corners have their own normals and UVs, as in FBX and OBJ, to meshes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.errors import NpckitError
from npckit.core.limits import Budget
from npckit.core.mesh import Mesh, vertex_normals
from npckit.core.pixels import to_linear

# Clipping ears takes quadratic time.
MAX_CONCAVE_CORNERS = 4096
# Corners tested against an ear, for one mesh. Each round of tests costs as much as 1,000 more.
_EAR_TESTS, _EAR_TESTS_A_CORNER = 40_000_000, 200
_TRIANGULATE = "export it with its faces triangulated"


@dataclass(frozen=True, eq=False)
class Corners:
    """What each of C corners has. Normals of no length are made up.

    Attributes:
        vertices: int [C], indices of positions.
        uvs: [C, 2] for each set, with v = 0 at the bottom.
        colors: sRGB [C, 3 or 4] for each set.
    """

    vertices: Array
    normals: Array | None = None
    uvs: Sequence[Array] = ()
    colors: Sequence[Array] = ()


def triangulate(points: Array, starts: Array, sizes: Array) -> tuple[Array, Array]:
    """Triangles [T, 3] of corner indices, in the order of the polygons, and each one's polygon.

    `points` [C, 3] are the corners' positions; polygon p has `sizes[p]` of them from `starts[p]`.
    One with under three gives no triangle.
    """
    counts = np.maximum(sizes - 2, 0)
    owners = np.repeat(np.arange(len(sizes)), counts)
    firsts = np.cumsum(counts) - counts
    nth = np.arange(len(owners)) - firsts[owners]
    triangles = starts[owners, None] + np.column_stack([0 * nth, nth + 1, nth + 2])
    cause = "its concave faces take too long to cut up; their outlines may cross themselves"
    budget = Budget(_EAR_TESTS + _EAR_TESTS_A_CORNER * len(points), cause, _TRIANGULATE)
    for size in np.unique(sizes[sizes > 3]).tolist():
        alike = np.flatnonzero(sizes == size)
        flat = _flattened(points[starts[alike, None] + np.arange(size)])
        bends = _turn(np.roll(flat, 1, axis=1), flat, np.roll(flat, -1, axis=1))
        # A fan would leave a sliver at a corner on a straight edge, so those are clipped too.
        concave = (bends <= 0).any(axis=1)
        if concave.any():
            rows = firsts[alike[concave], None] + np.arange(size - 2)
            triangles[rows] = starts[alike[concave], None, None] + _ears(flat[concave], budget)
    return triangles, owners


def unrolled(corners: Array, *, fan: bool) -> Array:
    """Triangles [T, 3], all wound as the first, from the vertex indices [N] of a strip or a `fan`.

    Those with a vertex twice, which only stitch strips together, are left out.
    """
    a, b, c = corners[:-2], corners[1:-1], corners[2:]
    if fan:
        a = corners[:1].repeat(len(a))
    else:
        is_odd = np.arange(len(a)) % 2 == 1
        b, c = np.where(is_odd, c, b), np.where(is_odd, b, c)
    triangles: Array = np.column_stack([a, b, c])[(a != b) & (b != c) & (a != c)]
    return triangles


def groups(labels: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct value of int `labels` [N], rising, with the indices that have it."""
    order = np.argsort(labels, kind="stable")
    values, firsts = np.unique(labels[order], return_index=True)
    return zip(values.tolist(), np.split(order, firsts[1:]), strict=False)


def to_mesh(name: str, positions: Array, corners: Corners, triangles: Array) -> tuple[Mesh, Array]:
    """The mesh of `triangles` [T, 3] of corners, and its vertices' indices in `positions`."""
    used = triangles.ravel()
    normals = [] if corners.normals is None else [corners.normals]
    columns = [a[used].astype(np.float32) for a in (*normals, *corners.uvs, *corners.colors)]
    rows = np.hstack([corners.vertices[used, None].astype(np.int32).view(np.float32), *columns])
    firsts, numbers = _distinct(rows.view(np.int32))
    kept, faces = used[firsts], numbers.reshape(-1, 3)
    vertices = corners.vertices[kept]

    def finite(values: Array) -> Array:
        return np.where(np.abs(values[kept]) < 1e30, values[kept], 0)

    directions = None
    if corners.normals is not None:
        directions = sound_normals(unit(finite(corners.normals)), positions[vertices], faces)
    colors = [np.clip(finite(values), 0, 1) for values in corners.colors]
    mesh = Mesh(
        name,
        positions[vertices],
        faces,
        normals=directions,
        uvs=tuple(finite(values) * [1, -1] + [0, 1] for values in corners.uvs),
        colors=tuple(np.hstack([to_linear(c[:, :3]), c[:, 3:]]) for c in colors),
    )
    return mesh, vertices


def sound_normals(normals: Array, positions: Array, triangles: Array) -> Array:
    """`normals` [V, 3], with the surface's own in place of any that has no length."""
    if (sound := normals.any(axis=1, keepdims=True)).all():
        return normals
    return np.where(sound, normals, vertex_normals(np.nan_to_num(positions), triangles))


def _distinct(rows: Array) -> tuple[Array, Array]:
    """One index for each distinct row of int32 `rows` [N, k], and each row's place among those."""
    # Sorting whole rows is slow, and most equal the first row that starts as they do.
    _, firsts, inverse = np.unique(rows[:, 0], return_index=True, return_inverse=True)
    twins = firsts[inverse]
    others = np.flatnonzero((rows != rows[twins]).any(axis=1))
    whole = np.ascontiguousarray(rows[others]).view(f"V{4 * rows.shape[1]}").ravel()
    _, firsts, inverse = np.unique(whole, return_index=True, return_inverse=True)
    twins[others] = others[firsts][inverse]
    is_first = twins == np.arange(len(rows))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[twins]


def _flattened(rings: Array) -> Array:
    """Polygons [P, n, 3] as anticlockwise ones [P, n, 2], seen along the nearest axis."""
    rings = rings - rings[:, :1]
    normals = np.cross(rings, np.roll(rings, -1, axis=1)).sum(axis=1)
    axis = np.abs(normals).argmax(axis=1)
    pairs = (axis[:, None] + [1, 2]) % 3
    pairs = np.where(np.take_along_axis(normals, axis[:, None], 1) < 0, pairs[:, ::-1], pairs)
    return np.take_along_axis(rings, pairs[:, None], axis=2)


def _turn(a: Array, b: Array, c: Array) -> Array:
    """Twice the area of the triangles of points [..., 2]: above 0 if they are anticlockwise."""
    ab, ac = b - a, c - a
    result: Array = ab[..., 0] * ac[..., 1] - ab[..., 1] * ac[..., 0]
    return result


def _ears(rings: Array, budget: Budget) -> Array:
    """[P, n - 2, 3]: corner indices that cut anticlockwise polygons [P, n, 2] into triangles."""
    count, size = rings.shape[:2]
    if size > MAX_CONCAVE_CORNERS:
        raise NpckitError(
            f"a concave face has {size:,} corners, and the limit is {MAX_CONCAVE_CORNERS:,}",
            hint=_TRIANGULATE,
        )
    left = np.tile(np.arange(size), (count, 1))
    triangles = []
    # An outline that crosses itself may have no ear. Its search must end, and then any will do.
    tries = np.full(count, 16 * size)
    for remaining in range(size, 3, -1):
        seeking = np.arange(count)
        for _ in range(remaining):
            budget.spend(1000 + len(seeking) * remaining)
            ring = rings[seeking[:, None], left[seeking]]
            a, b, c, rest = ring[:, :1], ring[:, 1:2], ring[:, 2:3], ring[:, 3:]
            covered = (_turn(a, b, rest) >= 0) & (_turn(b, c, rest) >= 0) & (_turn(c, a, rest) >= 0)
            # An outline that runs out to a hole and back visits the same points twice.
            covered &= (rest != a).any(axis=2) & (rest != b).any(axis=2) & (rest != c).any(axis=2)
            seeking = seeking[(_turn(a, b, c)[:, 0] <= 0) | covered.any(axis=1)]
            seeking = seeking[tries[seeking] > 0]
            if not len(seeking):
                break
            left[seeking] = np.roll(left[seeking], -1, axis=1)
            tries[seeking] -= 1
        triangles.append(left[:, :3])
        # The corner before the ear is the likeliest next one.
        left = np.hstack([left[:, -1:], left[:, :1], left[:, 2:-1]])
    return np.stack([*triangles, left], axis=1)
