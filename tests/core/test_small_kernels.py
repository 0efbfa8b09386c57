"""Small kernels and formulas, each against the plain way to the same result."""

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt, gaussian_filter

from npckit.core import affine, quat
from npckit.core.clip import Channel
from npckit.core.kernels.curves import keep_keys
from npckit.core.kernels.skinning import premultiply
from npckit.core.sampling import sample_channel
from npckit.motion.plant import contact_kernels
from npckit.rigging.fit.voxels import VoxelGrid


def matrices(random, *shape):
    return affine.compose(*(random.normal(size=(*shape, width)) for width in (3, 4, 3)))


def test_affine_inverses_and_products_are_numpys():
    random = np.random.default_rng(1)
    many, moves = matrices(random, 5, 4) @ matrices(random, 5, 4), matrices(random, 5)
    np.testing.assert_allclose(affine.inverse(many), np.linalg.inv(many), rtol=1e-6, atol=1e-9)
    expected = many.copy()
    expected[:, [1, 3]] = moves[:, None] @ many[:, [1, 3]]
    premultiply(moves, np.array([1, 3]), many)
    np.testing.assert_allclose(many, expected, atol=1e-12)


@pytest.mark.parametrize("path", ["rotation", "translation"])
def test_kept_keys_are_those_of_douglas_and_peucker(path):
    times, turns = np.linspace(0, 1, 60), path == "rotation"
    values = np.random.default_rng(2).normal(0, 0.05, (60, 3)).cumsum(axis=0)
    values = quat.from_rotvec(values) if turns else values

    def splits(a, b):
        near = sample_channel(Channel("a", path, times[[a, b]], values[[a, b]]), times[a:b])
        own = values[a:b]
        misses = quat.distance(near, own) if turns else np.linalg.norm(near - own, axis=1)
        at = a + misses.argmax()
        return [*splits(a, at), at, *splits(at, b)] if misses.max() > 0.1 else []

    kept = np.isin(np.arange(60), [0, 59])
    keep_keys(times, values.ravel(), turns, 0.1, kept)
    assert 5 < kept.sum() < 50
    assert np.flatnonzero(kept).tolist() == [0, *splits(0, 59), 59]


def test_the_depths_of_voxels_are_scipys():
    solid = np.pad(gaussian_filter(np.random.default_rng(3).normal(size=(21, 17, 30)), 3) > 0, 1)
    depths = VoxelGrid(solid, np.zeros(3), np.eye(3), 1.0).depths
    np.testing.assert_array_equal(depths, distance_transform_edt(solid)[solid])


def test_contacts_are_the_deepest_and_an_even_share_of_those_that_grip():
    random, span = np.random.default_rng(4), (3, 40)
    vertices = random.normal(size=(9, 45, 3)).round(1).astype(np.float32)
    floors, seats, clearances = random.normal(size=9), np.zeros(45), random.normal(size=9)
    gaps = vertices[:, 3:40, 1] - floors[:, None] - np.maximum(0, clearances)[:, None]
    frames, columns = np.nonzero((gaps < 0) & (gaps <= np.sort(gaps)[:, [5]]))
    found = contact_kernels.deepest(vertices, span, (floors, seats, clearances), 5)
    np.testing.assert_allclose(found, [frames, columns + 3, gaps[frames, columns]])

    grips = vertices[..., 0].copy()
    chosen = grips[:, 3:40] > 0.25
    strides = np.ceil(chosen.sum(axis=1, keepdims=True) / 5)
    steps, columns = np.nonzero(chosen & (chosen.cumsum(axis=1) % strides == 0))
    np.testing.assert_array_equal(
        contact_kernels.thinned(grips, span, 0.25, 5), [steps, columns + 3]
    )
