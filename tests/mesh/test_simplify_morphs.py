"""Morphs after decimation, measured as distances between surfaces by libigl."""

from dataclasses import replace

import igl
import numpy as np
import pytest

import npckit
from npckit.core.character import Character
from npckit.core.material import Material
from npckit.core.mesh import Mesh, Morph
from npckit.core.topology import Topology, join
from npckit.mesh.scatter import blend, scatter
from npckit.mesh.simplify import simplify

SIDE = 41
GRID = np.arange(SIDE**2).reshape(SIDE, SIDE)


def sheet(moved, offset):
    """A dome of 1 m, with a morph that moves the vertices `moved` by `offset`."""
    x, y = (along.ravel() for along in np.meshgrid(*[np.linspace(0, 1, SIDE)] * 2))
    positions = np.column_stack([x, y, 0.2 * np.sin(np.pi * x) * np.sin(np.pi * y)])
    a, b, c, d = (c.ravel() for c in (GRID[:-1, :-1], GRID[:-1, 1:], GRID[1:, 1:], GRID[1:, :-1]))
    triangles = np.vstack([np.column_stack([a, b, c]), np.column_stack([a, c, d])])
    offsets = np.zeros_like(positions)
    offsets[np.ravel(moved)] = offset
    return Mesh("Sheet", positions, triangles, morphs=(Morph("Lift", offsets),))


def morphed(character, name):
    moves = [
        sum((m.positions for m in mesh.morphs if m.name == name), 0 * mesh.positions)
        for mesh in character.meshes
    ]
    positions, triangles = join(character.meshes)
    return positions + np.vstack(moves), triangles


def distance(one, other, name):
    """The furthest that either morphed surface is from the other, in metres."""
    shapes, worst = [morphed(each, name) for each in (one, other)], 0.0
    for (points, triangles), target in (shapes, shapes[::-1]):
        spots = np.vstack([points, blend(points, triangles, *scatter(points, triangles, 20_000))])
        worst = max(worst, igl.point_mesh_squared_distance(spots, *target)[0].max())
    return np.sqrt(worst)


def note(character, id):
    (found,) = [note for note in character.notes if note.id == id]
    return found


@pytest.mark.parametrize(
    "moved", [GRID[19:22, 19:22], GRID[5:8, 30:33], GRID[0, 10:13], GRID[9, 9]]
)
def test_a_small_morph_keeps_its_shape(moved, tmp_path):
    high = Character("sheet", meshes=(sheet(moved, (0, 0, 0.1)),))
    npckit.save(high, tmp_path / "high.glb")
    low = npckit.convert(tmp_path / "high.glb", tmp_path / "low.glb", triangles=320)
    assert low.triangle_count <= 320
    assert distance(high, npckit.load(tmp_path / "low.glb"), "Lift") < 0.005
    assert note(low, "morph_error").value < 0.005 and note(low, "morph_error").level == "info"


def test_a_morph_that_slides_along_the_surface_is_kept():
    low = simplify(Character("sheet", meshes=(sheet(GRID[19:22, 19:22], (0.02, 0, 0)),)), 320)
    (mesh,) = low.meshes
    moved = mesh.positions[mesh.morphs[0].positions.any(axis=1)]
    assert np.ptp(moved[:, :2], axis=0) == pytest.approx([0.05, 0.05], abs=0.005)


def test_the_error_that_is_left_is_reported():
    bumps = np.random.default_rng(0).choice(GRID.ravel(), 200, replace=False)
    high = Character("sheet", meshes=(sheet(bumps, (0, 0, 0.1)),))
    low = simplify(high, 100)
    error, true = note(low, "morph_error"), distance(high, low, "Lift")
    assert true > 0.03 and true <= error.value < 2 * true
    assert (error.level, error.where) == ("warning", "Lift")
    assert f"within {error.value:.1%} of its size" in note(low, "triangles").message


def halves(mesh, lower):
    below = mesh.positions[mesh.triangles].mean(axis=1)[:, 1] < 0.5
    return lower(mesh.subset(below)), mesh.subset(~below)


def test_lips_that_touch_at_rest_still_part():
    def jaw(mesh):
        x, y, _ = mesh.positions.T
        drop = 0.1 * np.maximum(1 - np.abs(x - 0.5) / 0.2, 0) * np.maximum(4 * y - 1, 0)
        return replace(mesh, morphs=(Morph("Lift", np.outer(drop, (0, -1, 0))),))

    lower, upper = halves(sheet(0, 0), jaw)
    offsets = np.vstack([lower.morphs[0].positions, upper.morphs[0].positions])
    face = Mesh("Face", *join([lower, upper]), morphs=(Morph("Lift", offsets),))
    order = np.random.default_rng(0).permutation(len(offsets))
    high = Character("face", meshes=(face.gathered(order, np.argsort(order)[face.triangles]),))
    low = simplify(high, 400)
    assert distance(high, low, "Lift") < 0.006
    assert note(low, "morph_error").value < 0.015  # the lip drops by 0.1


def test_no_crack_opens_between_materials_when_it_morphs():
    whole = sheet(0, 0)
    swell = replace(whole, morphs=(Morph("Lift", whole.positions * (0, 0, 0.3)),))
    meshes = halves(swell, lambda mesh: replace(mesh, material=Material("Other")))
    low = simplify(Character("sheet", meshes=meshes), 100)
    shape, (points, _) = Topology.of(low.meshes), morphed(low, "Lift")
    one_of_each = np.zeros_like(shape.positions)
    one_of_each[shape.vertices] = points
    assert np.abs(one_of_each[shape.vertices] - points).max() < 1e-6


def test_a_real_face_keeps_its_expressions(corpus):
    high = npckit.load(corpus / "humanoids/vrm/cool_banana.vrm")
    low = simplify(high, 1000)
    error = note(low, "morph_error")
    assert error.level == "info" and error.value < 0.015  # by shape alone, 0.023 or more
    assert distance(high, low, error.where) < 0.02
