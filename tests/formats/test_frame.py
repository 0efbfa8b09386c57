from itertools import product

import numpy as np
import pytest

from npckit.core.character import AXES
from npckit.core.errors import NpckitError
from npckit.core.surface import Surface
from npckit.formats import gltf
from support.texts import arm

TRIANGLE = "v 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\n"


@pytest.mark.parametrize(("up", "front"), [(u, f) for u, f in product(AXES, AXES) if u[1] != f[1]])
def test_up_becomes_y_and_front_becomes_z_without_a_mirror(read, up, front):
    character = read(TRIANGLE, up=up.lower().lstrip("+"), front=front)
    turn = character.meshes[0].positions.T
    np.testing.assert_allclose([turn @ AXES[up], turn @ AXES[front]], np.eye(3)[1:], atol=1e-6)
    assert (np.linalg.det(turn), character.front) == (pytest.approx(1), "+Z")


@pytest.mark.parametrize(("units", "metres"), [("CM", 0.01), ("ft", 0.3048), (2, 2), ("0.5", 0.5)])
def test_units_are_a_name_or_a_number(read, units, metres):
    assert read(TRIANGLE, units=units).meshes[0].positions.max() == pytest.approx(metres)


def test_a_stated_front_is_never_guessed_to_be_up(read):
    np.testing.assert_allclose(read(TRIANGLE, front="-y").meshes[0].positions[2, 1], 1)


def test_gltf_changes_only_as_stated_and_its_clips_with_it(read):
    data = gltf.encode(read(arm()))
    plain, turned = read(data), read(data, units="dm", front="-z")
    assert (plain.front, plain.notes) == (None, ())
    before, after = (Surface.of(c).vertices(c.clips[0], [0, 0.5]) for c in (plain, turned))
    np.testing.assert_allclose(after, before * [-0.1, 0.1, -0.1], atol=1e-6)
    with pytest.raises(NpckitError, match=r"cannot face -Y while \+Y is up"):
        read(data, front="-y")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"units": "furlong"}, "not a unit"),
        ({"units": 0}, "not a unit"),
        ({"units": float("nan")}, "not a unit"),
        ({"up": "w"}, "not an axis"),
        ({"up": "z", "front": "-z"}, "cannot face"),
    ],
)
def test_a_bad_option_is_refused(read, options, message):
    with pytest.raises(NpckitError, match=message):
        read(TRIANGLE, **options)
