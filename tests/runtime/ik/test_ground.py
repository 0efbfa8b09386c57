"""The three kinds of ground."""

import numpy as np
import pytest

from npckit import Crowd, NpckitError
from npckit.runtime import GroundMesh, HeightField
from npckit.runtime.ik.ground import RayCaster
from support import figures, terrain
from support.terrain import DT


def cast(ground, places, top=10.0, length=20.0):
    """[n, 3]: heights and slopes under `places` [n, 2], where n is a multiple of 8."""
    rays = np.column_stack(
        [places[:, 0], np.full(len(places), top), places[:, 1], 0 * places[:, 0]]
    )
    rays[:, 3] = length
    hits = np.zeros(3 * len(places), np.float32)
    grouped = rays.astype(np.float32).reshape(-1, 8, 4).transpose(0, 2, 1)
    RayCaster(ground).cast((grouped.ravel(), hits), len(grouped))
    return hits.reshape(-1, 3, 8).transpose(0, 2, 1).reshape(-1, 3)


def ramp(origins, lengths):
    return 0.3 * origins[:, 2], np.tile([0, 2, -0.6], (len(origins), 1))


def test_a_height_field_is_bilinear_and_ends_at_its_edge():
    x, z = np.meshgrid(1 + 0.5 * np.arange(7), -2 + 0.25 * np.arange(9))
    field = HeightField(0.2 * x * z + x, spacing=(0.5, 0.25), origin=(1, -2))
    places = np.random.default_rng(0).uniform((0, -3), (5, 1), (400, 2))
    x, z = places.T
    inside, hits = (x >= 1) & (x <= 4) & (z >= -2) & (z <= 0), cast(field, places)
    wanted = np.column_stack([0.2 * x * z + x, 0.2 * z + 1, 0.2 * x])
    np.testing.assert_allclose(hits[inside], wanted[inside], atol=1e-5)
    assert np.isnan(hits[~inside, 0]).all()


def test_a_mesh_gives_the_highest_hit_along_the_ray():
    random = np.random.default_rng(0)
    corners = random.uniform(-4, 4, (200, 1, 3)) + random.normal(size=(200, 3, 3)) * (1, 0.2, 1)
    corners[0] = [(-90, -1, -90), (90, -1, -90), (0, -1, 3)]
    places, wanted = random.uniform(-6, 6, (800, 2)), np.full(800, np.nan)
    for triangle in corners:
        system = np.vstack([triangle[:, ::2].T, np.ones(3)])
        shares = np.linalg.solve(system, np.vstack([places.T, np.ones(800)]))
        y = triangle[:, 1] @ shares
        wanted = np.fmax(wanted, np.where((shares >= 0).all(axis=0) & (abs(y) <= 2), y, np.nan))
    mesh = GroundMesh(corners.reshape(-1, 3), np.arange(600).reshape(-1, 3))
    np.testing.assert_allclose(cast(mesh, places, 2, 4)[:, 0], wanted, atol=1e-3)


@pytest.mark.parametrize(
    ("turn", "shake", "storeys"), [(0, 0, 1), (0.5, 0, 1), (0, 0.2, 1), (0, 0, 2)]
)
def test_a_mesh_with_a_hole_gives_each_triangles_own_plane(turn, shake, storeys):
    random, ids = np.random.default_rng(0), np.arange(81).reshape(9, 9)
    a, b, c, d = (part.ravel() for part in (ids[:-1, :-1], ids[:-1, 1:], ids[1:, :-1], ids[1:, 1:]))
    triangles = np.delete(np.vstack([np.c_[a, c, b], np.c_[b, c, d]]), [20, 21, 84, 100], axis=0)
    flat = (ids % 9 + 1j * (ids // 9)).ravel() * np.exp(1j * turn) + shake * random.random(81)
    corners = np.c_[flat.real, random.random(81), flat.imag][triangles]
    corners = np.vstack([corners + np.array([0, 3 * i, 0]) for i in range(storeys)])
    places, wanted = random.uniform(-4, 11, (4000, 2)), np.full((4000, 3), np.nan)
    for triangle in corners:
        inverse = np.linalg.inv(np.vstack([triangle[:, ::2].T, np.ones(3)]))
        shares = np.c_[places, np.ones(4000)] @ inverse.T
        inside = (shares >= 0).all(axis=1)
        wanted[inside, 0] = shares[inside] @ triangle[:, 1]
        wanted[inside, 1:] = (triangle[:, 1] @ inverse)[:2]
    mesh = GroundMesh(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))
    hits = cast(mesh, places)
    np.testing.assert_allclose(hits[:, 0], wanted[:, 0], atol=1e-3)
    # On a seam, either triangle's slopes will do.
    assert np.sum(np.abs(hits - wanted)[np.isfinite(wanted[:, 0])].max(axis=1) > 1e-3) <= 2
    np.testing.assert_array_equal(cast(mesh, places[::-1])[::-1, 0], hits[:, 0])


def test_no_ray_slips_between_triangles():
    places = np.column_stack([np.zeros(80), np.arange(-40, 40) * 0.3])
    assert np.isfinite(cast(terrain.stairs().mesh(), places)[:, 0]).all()


def test_all_kinds_of_ground_give_the_same_pose():
    field = HeightField([[-3, -3], [3, 3]], spacing=20, origin=(-10, -10))
    posed = []
    for ground in (field, terrain.Profile([(-10, -3), (10, 3)]).mesh(), ramp):
        crowd = Crowd(figures.biped())
        crowd.spawn(11, heading=np.arange(11), clip="Walk", phase=np.arange(11) / 11)
        crowd.ik.set_ground(ground)
        for _ in range(5):
            crowd.step(DT)
        posed.append(crowd.matrices)
    np.testing.assert_allclose(posed[1:], [posed[0]] * 2, atol=1e-4)


@pytest.mark.parametrize(("rate", "casts"), [(None, 60), (5, 5)])
def test_the_games_function_is_asked_in_batches_at_the_ray_rate(rate, casts):
    crowd, asked = Crowd(figures.biped()), []
    crowd.spawn(60, position=np.outer(np.arange(60), (1, 0, 0)))
    crowd.ik.configure({"ray_rate": rate})
    crowd.ik.set_ground(lambda *rays: asked.append(len(rays[0])) or ramp(*rays))
    crowd.step(DT / 2)
    everyone = asked.pop()
    for _ in range(60):
        crowd.step(DT)
    assert len(asked) <= 60
    assert sum(asked) == casts * everyone
    assert max(asked) <= 2 * everyone * casts / 60


@pytest.mark.parametrize(
    ("function", "error", "says"),
    [
        (lambda *_: 1 / 0, ZeroDivisionError, "division"),
        (lambda *_: None, NpckitError, "wrong shape"),
        (lambda origins, lengths: (lengths, lengths), NpckitError, "wrong shape"),
        (lambda origins, lengths: (0 * lengths, origins * np.nan), NpckitError, "not finite"),
    ],
)
def test_a_failing_function_is_reported_after_a_whole_step(function, error, says):
    crowd = Crowd(figures.biped(), count=3)
    crowd.ik.set_ground(function)
    with pytest.raises(error, match=says):
        crowd.step(DT)
    assert crowd.time == DT
    assert np.isfinite(crowd.matrices).all()


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda: HeightField([1, 2]), "right shape"),
        (lambda: HeightField([[1, 2]]), "no cell"),
        (lambda: HeightField([[1, 2], [3]]), "right shape"),
        (lambda: HeightField([[1, 2], [3, np.nan]]), "not finite"),
        (lambda: HeightField(np.eye(2), spacing=0), "spacing"),
        (lambda: GroundMesh(np.eye(3), [[0, 1, 3]]), "no vertex 3"),
        (lambda: GroundMesh(np.eye(3), [[0, 1, 2.0]]), "whole numbers"),
        (lambda: GroundMesh(np.eye(3) * (1, 1, 0), [[0, 1, 2]]), "stood on"),
        (lambda: Crowd(figures.biped()).ik.set_ground(np.eye(3)), "no ground"),
    ],
)
def test_bad_ground_is_refused(make, says):
    with pytest.raises(NpckitError, match=says):
        make()
