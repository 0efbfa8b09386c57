from collections import Counter

import numpy as np
import pytest

from npckit.checks import check
from npckit.core import quat
from npckit.core.sampling import sample
from npckit.core.surface import Surface
from npckit.formats import as_written
from npckit.samples import members, shapes


@pytest.fixture(scope="module")
def person():
    return as_written(members()["townsperson"])


@pytest.mark.parametrize(
    ("shape", "volume"),
    [
        (shapes.ellipsoid((1, 2, 3), sides=64, rings=40), 8 * np.pi),
        (shapes.loft([(0, 1, 2, 0), (3, 1, 2, 1)], sides=64), 6 * np.pi),
        (shapes.tube([(0, 0, 0), (0, -1, 0), (0, -2, 0)], 0.5, sides=64).mirrored(), np.pi / 2),
        (shapes.spike((0, 0, 0), (0, 0, 3), [1, 0.5], sides=64), np.pi),
        (shapes.limb([(0, 0, 0, 1), (5, 0, 0, 1)], sides=64), 5.4 * np.pi),
    ],
    ids=["ellipsoid", "loft", "mirrored tube", "spike", "limb"],
)
def test_primitives_are_closed_and_face_outwards(shape, volume):
    edges = Counter((a, b) for t in shape.triangles for a, b in zip(t, np.roll(t, 1), strict=True))
    assert all(count == 1 and edges[b, a] == 1 for (a, b), count in edges.items())
    assert np.linalg.det(shape.positions[shape.triangles]).sum() / 6 == pytest.approx(volume, 0.01)


def test_a_spot_lies_on_its_ball_and_faces_outwards():
    ball = shapes.Ball((1, 2, 3), (2, 2, 2))
    spot = ball.spot((70, 40), (10, 20), 0.1, rings=2)
    assert np.linalg.norm(spot.positions - ball.centre, axis=1) == pytest.approx(2.1)
    assert spot.positions[-1] == pytest.approx(ball.at(70, 40, 0.1))
    assert np.all(np.linalg.det((spot.positions - ball.centre)[spot.triangles]) > 0)


def test_the_creatures_are_static_meshes_on_the_ground_within_their_budget():
    for name, creature in members().items():
        if name != "townsperson":
            (mesh,) = creature.meshes
            assert mesh.joints is None and not len(creature.skeleton) and not creature.clips
            assert creature.triangle_count <= 2000, name
            assert mesh.positions[:, 1].min() == pytest.approx(0, abs=1e-3), name


def test_the_townsperson_is_small_and_passes_every_gate_strictly(person):
    assert person.triangle_count < 3000
    gates = check(person, strict=True).gates
    assert {gate.status for gate in gates} == {"pass"}
    walk = {gate.id for gate in gates if gate.clip == "Walk"}
    assert walk >= {"seam", "sink", "float", "slide", "contact"}


def test_planted_feet_move_at_the_stated_speed(person):
    walk = person.clip("Walk")
    times = walk.even_times()
    points = Surface.of(person).vertices(walk, times)
    down = (points[1:, :, 1] < 5e-4) & (points[:-1, :, 1] < 5e-4)
    speeds = -np.diff(points[..., 2], axis=0)[down] / times[1]
    assert down.any(axis=1).all()
    assert walk.speed > 0.7 and np.median(speeds) == pytest.approx(walk.speed, 0.01)


def test_no_joint_snaps(person):
    for clip in person.clips:
        turns = sample(person.skeleton, clip, np.arange(0, clip.duration, 1 / 60)).rotations
        assert np.degrees(quat.distance(turns[1:], turns[:-1])).max() < 9, clip.name


def test_the_wave_raises_a_hand_and_starts_and_ends_as_idle_starts(person):
    surface, skeleton, wave = Surface.of(person), person.skeleton, person.clip("Wave")
    ends = surface.vertices(wave, [0, wave.duration])
    assert np.abs(ends - surface.vertices(person.clip("Idle"), 0)).max() < 1e-5
    heights = skeleton.model_matrices(sample(skeleton, wave, wave.duration / 2))[0, :, 1, 3]
    assert heights[skeleton.index("RightHand")] > heights[skeleton.index("Neck")]
