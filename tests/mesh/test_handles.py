import numpy as np
import pytest

from npckit.core import affine, quat
from npckit.mesh.handles import find_handle
from support.figures import box
from support.trappings import PROPS, prop

SHAPES = {"sword": "blade", "axe": "haft", "staff": "haft"}


def handle_of(mesh):
    return find_handle(mesh.positions, mesh.triangles, hand=0.09, height=1.8)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", PROPS)
def test_a_handle_is_found_by_shape_wherever_the_prop_lies(name, seed):
    random = np.random.default_rng(seed)
    # A mug is known to stand, and a flat shield to have its top up and its face ahead.
    axes = {"mug": (0, 1, 0), "shield": (0, 0, 0)}.get(name, (1, 1, 1))
    turn = quat.from_rotvec(2 * random.normal(size=3) * axes * (seed > 0))
    matrix = affine.compose(3 + random.normal(size=3), turn)
    handle = handle_of(prop(name, matrix).meshes[0])
    assert handle.shape == SHAPES.get(name, name)
    assert np.linalg.norm(handle.centre - matrix[:3, 3]) < 0.03
    assert handle.axis @ matrix[:3, 1] > 0.97
    ahead = handle.facing @ matrix[:3, 2]
    assert (abs(ahead) if name == "sword" else ahead) > 0.95 or name == "staff"
    assert 0.006 < handle.radius < 0.025


def test_an_origin_in_a_haft_is_the_grip_and_one_in_a_blade_is_not():
    shifted = affine.compose((0, -0.15, 0))
    assert handle_of(prop("axe", shifted).meshes[0]).centre[1] == pytest.approx(0, abs=0.005)
    assert handle_of(prop("sword", shifted).meshes[0]).centre[1] == pytest.approx(-0.15, abs=0.03)


def test_a_shape_with_no_handle_is_held_whole():
    handle = handle_of(box("Die", (1, 1, 1), (1.08, 1.08, 1.08)))
    assert (handle.shape, handle.radius) == ("lump", pytest.approx(0.04, abs=1e-3))
    np.testing.assert_allclose(handle.centre, 1.04, atol=1e-3)


@pytest.mark.parametrize("size", [(0, 0, 0), (0, 1, 0), (1, 1, 0)])
def test_a_shape_with_no_volume_still_has_a_place(size):
    handle = handle_of(box("Flat", (0, 0, 0), size))
    assert np.isfinite([*handle.centre, handle.radius]).all()
    assert np.linalg.norm(np.cross(handle.axis, handle.facing)) == pytest.approx(1)
