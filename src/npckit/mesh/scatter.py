"""Points spread evenly over a surface, so that a measure does not depend on its tessellation."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.topology import triangle_areas


def scatter(positions: Array, triangles: Array, count: int) -> tuple[Array, Array]:
    """Sample `count` points, the same every time: their triangles and barycentric coordinates."""
    reached = np.cumsum(triangle_areas(positions, triangles))
    faces = np.searchsorted(reached, (np.arange(count) + 0.5) / count * reached[-1])
    return faces, np.random.default_rng(0).dirichlet((1, 1, 1), count)


def blend(values: Array, triangles: Array, faces: Array, barycentric: Array) -> Array:
    """Interpolate vertex `values` [V, K] at `barycentric` [N, 3] of `faces` [N], to [N, K]."""
    blended: Array = np.einsum("nc,nck->nk", barycentric, values[triangles[faces]])
    return blended
