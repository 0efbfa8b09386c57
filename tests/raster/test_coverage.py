"""The coverage kernel against a plain reference."""

import numpy as np
import pytest

from npckit.raster.kernels.coverage import cover

WIDTH, HEIGHT = 24, 16
SAMPLES = np.random.default_rng(0).uniform(0.05, 0.95, 16).astype(np.float32)


def covered(corners, *, two_sided=True):
    count = len(corners)
    depths = np.full(HEIGHT * WIDTH * 8, np.inf, np.float32)
    owners = np.full_like(depths, -1)
    points = np.array(corners, np.float32).reshape(-1, 3)
    triangles = np.arange(count * 3, dtype=np.uint32).reshape(-1, 3)
    sides, near = np.full(count, two_sided), np.zeros(0, np.float32)
    cover(points, triangles, np.arange(count), sides, SAMPLES, WIDTH, near, depths, owners)
    return depths, owners


def reference(corners):
    ys, xs = np.mgrid[:HEIGHT, :WIDTH]
    xs, ys = (xs[..., None] + SAMPLES[:8]).ravel(), (ys[..., None] + SAMPLES[8:]).ravel()
    depths = []
    for triangle in corners:
        weights = np.linalg.solve([*triangle.T[:2], np.ones(3)], [xs, ys, np.ones_like(xs)])
        depths.append(np.where(weights.min(axis=0) >= 0, triangle[:, 2] @ weights, np.inf))
    nearest = np.min(depths, axis=0)
    return nearest, np.where(nearest < np.inf, np.argmin(depths, axis=0), -1)


@pytest.mark.parametrize("seed", range(4))
def test_the_nearest_triangle_owns_each_sample(seed):
    corners = np.random.default_rng(seed).uniform(-10, 34, (6, 3, 3))
    depths, owners = covered(corners)
    expected_depths, expected_owners = reference(corners)
    agree = owners == expected_owners
    assert (~agree).sum() <= 2  # a sample may lie on an edge, to rounding
    np.testing.assert_allclose(depths[agree], expected_depths[agree], atol=2e-3)


def test_a_fan_of_slivers_has_no_cracks():
    angles = np.linspace(0, 2 * np.pi, 2001)
    rim = np.column_stack([12 + 900 * np.cos(angles), 8 + 900 * np.sin(angles), angles * 0])
    _, owners = covered([[(12.3, 8.1, 0), rim[i], rim[i + 1]] for i in range(2000)])
    assert owners.min() >= 0


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e30, -1e30])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_triangle_with_a_wild_corner_is_left_out(bad, axis):
    corners = np.array([[(0, 0, 0), (20, 0, 0), (0, 15, 0)]], float)
    corners[0, 1, axis] = bad
    assert covered(corners)[1].max() == -1
