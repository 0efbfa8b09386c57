"""What feet stand on. Every ray points straight down.

Rays are float32 [group, 4, 8]: x, y, z and length, where a length of 0 is no ray. Hits are float32
[group, 3, 8]: the height, or NaN for a miss, and its slopes along x and z.
"""

import threading
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.runtime.arguments import broadcast
from npckit.runtime.ik.grid import build_grid
from npckit.runtime.posing import LANES

# From origins [n, 3] and lengths [n] to heights [n], NaN for a miss, and normals [n, 3].
RayFunction: TypeAlias = Callable[[Array, Array], tuple[ArrayLike, ArrayLike]]

# Triangles and normals that are nearer to upright than this cosine are walls.
_WALL = 1e-3


class HeightField:
    """Ground from a grid of heights, bilinear between them. There is none outside the grid."""

    def __init__(
        self, heights: ArrayLike, *, spacing: ArrayLike = 1, origin: ArrayLike = (0, 0)
    ) -> None:
        """Put `heights[row, column]` at (x, z) = `origin + spacing * (column, row)`, in metres."""
        grid = _table("heights", heights, "fiu", "[rows, columns], 2 by 2 at least")
        if min(grid.shape) < 2:
            raise NpckitError(f"a grid of {list(grid.shape)} has no cell", place="heights")
        self._heights = np.array(grid, np.float32, order="C")
        steps = broadcast("spacing", spacing, 2, least=1e-6)
        self._frame = np.array(
            [*broadcast("origin", origin, 1, width=2)[0], *1 / steps], np.float32
        )

    def _cast(self, rays: Array, hits: Array) -> None:
        from npckit.runtime.ik.kernels.rays import raycast_height_field

        raycast_height_field(self._heights, self._frame, rays, hits)


class GroundMesh:
    """Ground from triangles, which may lie above one another and be wound either way."""

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike) -> None:
        """Take `vertices` [V, 3] in the world, in metres, and `triangles` [T, 3] indexing them."""
        points = _table("vertices", vertices, "fiu", "[vertices, 3]", 3).astype(np.float64)
        indices = _table("triangles", triangles, "iu", "[triangles, 3] of whole numbers", 3)
        if len(wrong := indices[(indices < 0) | (indices >= len(points))]):
            cause = f"there is no vertex {wrong[0]} among {len(points)}"
            raise NpckitError(cause, place="triangles", hint="vertices count from 0")
        corners = points[indices]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        floors = np.abs(normals[:, 1]) > _WALL * np.linalg.norm(normals, axis=1)
        if not floors.any():
            raise NpckitError("no triangle can be stood on", place="triangles", hint="+Y is up")
        corners, normals = corners[floors], normals[floors]
        edges = (corners[:, 1:, ::2] - corners[:, :1, ::2]).transpose(0, 2, 1)
        slopes = -normals[:, ::2] / normals[:, 1:2]
        table = np.hstack([corners[:, 0], np.linalg.inv(edges).reshape(-1, 4), slopes])
        self._triangles, self._grid = table.astype(np.float32), build_grid(corners[..., ::2], table)

    def _cast(self, rays: Array, hits: Array) -> None:
        from npckit.runtime.ik.kernels.rays import raycast_triangles

        raycast_triangles(self._triangles, *self._grid, rays, hits)


Ground: TypeAlias = HeightField | GroundMesh | RayFunction


class RayCaster:
    """Casts rays at any kind of ground. `failure` is what a game's function last did wrong."""

    def __init__(self, ground: Ground) -> None:
        if not isinstance(ground, HeightField | GroundMesh) and not callable(ground):
            hint = "give a HeightField, a GroundMesh, or a function of origins and lengths"
            raise NpckitError(f"a {type(ground).__name__} is no ground", place="ground", hint=hint)
        self._ground, self._lock = ground, threading.Lock()
        self.failure: Exception | None = None

    def cast(self, buffers: tuple[Array, Array], groups: int) -> None:
        """Fill the first `groups` of hits. `buffers` is flat (rays, hits)."""
        rays, hits = buffers[0][: groups * 4 * LANES], buffers[1][: groups * 3 * LANES]
        if isinstance(self._ground, HeightField | GroundMesh):
            self._ground._cast(rays, hits)
            return
        listed = rays.reshape(groups, 4, LANES).transpose(0, 2, 1).reshape(-1, 4)
        # Spare lanes repeat their neighbour, and the game is asked only once.
        wanted, new = listed[:, 3] > 0, np.append(True, (listed[1:] != listed[:-1]).any(axis=1))
        asked, found = listed[wanted & new], np.full((len(listed), 3), np.nan, np.float32)
        with self._lock:
            try:
                if len(asked) and not self.failure:
                    answer = self._ground(asked[:, :3].copy(), asked[:, 3].copy())
                    found[wanted] = _hits(answer, asked)[np.cumsum(new[wanted]) - 1]
            except Exception as error:  # noqa: BLE001  raised again once the step is whole
                self.failure = error
        hits[:] = found.reshape(groups, LANES, 3).transpose(0, 2, 1).ravel()


def _hits(answer: tuple[ArrayLike, ArrayLike], rays: Array) -> Array:
    """Check a game's `answer` to `rays` [n, 4], and convert it to heights and slopes [n, 3]."""
    try:
        heights, normals = (np.asarray(part, np.float32) for part in answer)
        fits = (heights.shape, normals.shape) == ((len(rays),), (len(rays), 3))
    except (TypeError, ValueError):
        fits = False
    if not fits:
        hint = f"return heights [{len(rays)}], NaN for a miss, and normals [{len(rays)}, 3]"
        raise NpckitError("the ray function's answer has the wrong shape", hint=hint)
    met = (heights <= rays[:, 1]) & (heights >= rays[:, 1] - rays[:, 3])
    if not np.isfinite(normals[met]).all():
        hint = "give a normal for every hit, or a height of NaN for a miss"
        raise NpckitError("the ray function gave a normal that is not finite", hint=hint)
    normals = np.where(met[:, None], normals, (0, 1, 0))
    ups = np.copysign(np.maximum(np.abs(normals[:, 1:2]), _WALL), normals[:, 1:2])
    return np.column_stack([np.where(met, heights, np.nan), -normals[:, ::2] / ups])


def _table(name: str, values: ArrayLike, kinds: str, shape: str, width: int = 0) -> Array:
    try:
        table = np.asarray(values)
        fits = table.dtype.kind in kinds and table.ndim == 2 and width in (0, table.shape[1])
    except ValueError:
        fits = False
    if not fits:
        cause = "these are not numbers of the right shape"
        raise NpckitError(cause, place=name, hint=f"give an array {shape}")
    broadcast(name, [table.min(initial=0), table.max(initial=0)], 2)
    return table
