"""Points spread evenly over a surface, so that a measure does not depend on its tessellation."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.topology import triangle_areas


def scatter(positions: Array, triangles: Array, count: int) -> tuple[Array, Array]:
    """The triangle [count] and barycentric shares [count, 3] of each point; the same every time."""
    reached = np.cumsum(triangle_areas(positions, triangles))
    faces = np.searchsorted(reached, (np.arange(count) + 0.5) / count * reached[-1])
    return faces, np.random.default_rng(0).dirichlet((1, 1, 1), count)


def blend(values: Array, triangles: Array, faces: Array, shares: Array) -> Array:
    """[N, K]: the vertices' `values` [V, K] at `shares` [N, 3] of the triangles `faces` [N]."""
    blended: Array = np.einsum("nc,nck->nk", shares, values[triangles[faces]])
    return blended
