"""Settings, weights, the budget, debug lines, threads and snapshots."""

import json
from dataclasses import replace

import numpy as np
import pytest

from npckit import Crowd, NpckitError
from npckit.runtime import HeightField
from support import figures, rigs, terrain
from support.terrain import DT

PLATFORM = HeightField(np.full((2, 2), 0.1), spacing=200, origin=(-100, -100))


def in_a_row(count, **options):
    """A metre apart along X, with the ground 10 cm above their places."""
    crowd = Crowd(figures.biped(), **options)
    crowd.spawn(count, position=np.outer(np.arange(count), (1, 0, 0)))
    crowd.ik.set_ground(PLATFORM)
    return crowd


def raised(crowd):
    """[character]: the share of the way to the platform that a sole has gone."""
    return terrain.skinned(crowd, terrain.feet(figures.biped())[0])[..., 1].min(axis=1) / 0.1


def run(crowd, steps):
    for _ in range(steps):
        crowd.step(DT)


def test_settings_are_json_and_change_whole_or_not_at_all():
    ik = Crowd(figures.biped()).ik
    ik.configure({"ray_rate": 5, "budget": 3})
    before = json.loads(json.dumps(ik.settings))
    assert (before["ray_rate"], before["budget"]) == (5, 3)
    for wrong, says in (
        ({"smoothing": 1, "dead_zone": -1}, "dead_zone"),
        ({"smothing": 1}, 'did you mean "smoothing"'),
        ({"ray_rate": "5"}, "ray_rate"),
        ({"fade": float("nan")}, "fade"),
        ([1], "not IK settings"),
    ):
        with pytest.raises(NpckitError, match=says):
            ik.configure(wrong)
    assert ik.settings == before
    ik.configure(before)


def test_each_state_has_its_weight_which_the_games_own_multiplies():
    states = {
        "calm": {"clip": "Idle", "transitions": {"fight": "combat"}},
        "combat": {"clip": "Idle", "ik": 0.4},
    }
    crowd, seen = in_a_row(3, controller={"states": states}), []
    crowd.step(DT)
    crowd.controller.send("fight", who=[1, 2])
    crowd.ik.set_weight(0.5, who=2)
    for _ in range(40):
        seen.append(raised(crowd))
        crowd.step(DT)
    np.testing.assert_allclose(seen[-1], (1, 0.4, 0.2), atol=0.01)
    np.testing.assert_allclose(crowd.ik.weights, (1, 0.4, 0.2))
    assert np.abs(np.diff(seen, axis=0)).max() < 0.1


def test_the_budget_goes_to_the_nearest_of_the_chosen():
    crowd = in_a_row(10)
    crowd.ik.configure({"budget": 2})
    crowd.ik.set_focus((7, 0, 0))
    crowd.ik.look_at((50, 1.5, 1))
    run(crowd, 20)
    assert np.flatnonzero(raised(crowd) > 0.01).tolist() == [6, 7]
    crowd.ik.choose([0, 1, 2, 9])
    run(crowd, 40)
    np.testing.assert_allclose(raised(crowd), np.isin(range(10), [2, 9]), atol=0.01)
    turned = crowd.matrices[:, crowd.skeleton.index("head"), 0, 2] > 0.1
    assert np.flatnonzero(turned).tolist() == [2, 9]


def test_far_characters_are_posed_less_often_and_in_turn():
    crowd, eager, changed = in_a_row(64), in_a_row(64), []
    crowd.ik.configure({"far": 3.5, "far_rate": 10})
    for each in (crowd, eager):
        each.play("Walk", fade=0)
        each.step(DT / 2)
    for _ in range(60):
        before = crowd.matrices.copy()
        for each in (crowd, eager):
            each.step(DT)
        changed.append((crowd.matrices != before).any(axis=(1, 2, 3)))
        np.testing.assert_allclose(
            crowd.matrices[changed[-1]], eager.matrices[changed[-1]], atol=2e-3
        )
    assert np.sum(changed, axis=0).tolist() == [60] * 4 + [10] * 60
    assert np.sum(changed, axis=1).max() <= 4 + 12


def test_debug_lines_show_rays_normals_bones_and_targets():
    crowd = in_a_row(2)
    assert all(lines.shape == (0, 2, 3) for lines in crowd.ik.lines().values())
    crowd.ik.reach("left", (1.3, 1.4, 0.3), who=1)
    run(crowd, 20)
    lines = crowd.ik.lines(who=1)
    assert {kind: len(each) for kind, each in lines.items()} == {
        "ray": 2,
        "normal": 2,
        "bone": 6,
        "target": 1,
    }
    np.testing.assert_allclose(lines["ray"][:, 1], [(1.1, 0.1, 0.06), (0.9, 0.1, 0.06)], atol=1e-4)
    np.testing.assert_allclose(
        np.diff(lines["normal"], axis=1)[:, 0], [(0, 0.23, 0)] * 2, atol=1e-4
    )
    np.testing.assert_allclose(lines["target"][0], [(1.3, 1.4, 0.3)] * 2, atol=1e-4)
    np.testing.assert_allclose(lines["bone"][0, 1], crowd.socket("lowerleg.l")[1, :, 3], atol=1e-5)


def busy(threads, count=1203):
    random, character = np.random.default_rng(0), figures.biped()
    # Soles that the shins bend, so that some lanes need a second solve and others do not.
    meshes = [
        replace(mesh, joints=mesh.joints[:, :1] - [0, 1, 0, 0], weights=[[0.8, 0.2, 0, 0]] * 8)
        if mesh.name.startswith("Foot")
        else mesh
        for mesh in character.meshes
    ]
    crowd = Crowd(replace(character, meshes=tuple(meshes)), threads=threads)
    spots = random.uniform(-11, 11, (1203, 3)) * (1, 0, 1)
    crowd.spawn(count, position=spots[:count], clip="Walk", phase=random.random(1203)[:count])
    crowd.ik.set_ground(terrain.rough())
    crowd.ik.reach("left", (0, 1, 0), who=range(0, count, 5))
    crowd.ik.look_at((0, 1, 0), who=range(0, count, 7))
    return crowd


@pytest.mark.parametrize("lock", [0, 0.35])
def test_threads_and_neighbours_change_nothing(lock):
    crowds = busy(1), busy(3), busy(1, count=21)
    crowds[1].remove(3)
    for crowd in crowds:
        crowd.ik.configure({"foot_lock": lock})
        run(crowd, 8)
    np.testing.assert_array_equal(crowds[0].matrices[4:], crowds[1].matrices[4:])
    np.testing.assert_array_equal(crowds[0].matrices[:21], crowds[2].matrices)


@pytest.mark.parametrize("settings", [{"ray_rate": 5}, {"foot_lock": 0.35}])
def test_a_restored_crowd_goes_on_as_the_saved_one_did(settings):
    crowd, other = busy(1, count=30), busy(2, count=0)
    crowd.ik.configure({**settings, "budget": 20, "far": 8})
    crowd.ik.set_focus((2, 0, 1))
    run(crowd, 7)
    other.restore(crowd.save())
    for each in (crowd, other):
        run(each, 20)
    np.testing.assert_array_equal(crowd.matrices, other.matrices)
    assert crowd.save() == other.save()


def test_a_state_restores_though_its_limbs_are_now_counted_otherwise():
    saved = Crowd(rigs.beast(), count=3)
    saved.ik.look_at((9, 1, 0))
    run(saved, 60)
    crowd = Crowd(replace(rigs.beast(), roles={"leftHand": "paw0.L"}))
    crowd.restore(saved.save())
    run(crowd, 1)
    head = crowd.skeleton.index("head")
    np.testing.assert_allclose(crowd.matrices[:, head], saved.matrices[:, head], atol=0.02)


def test_a_reused_slot_starts_afresh():
    crowd = in_a_row(2)
    crowd.ik.set_weight(0.3)
    crowd.ik.look_at((9, 1, 0))
    run(crowd, 5)
    crowd.remove(0)
    crowd.spawn()
    crowd.step(DT)
    np.testing.assert_allclose(raised(crowd), (1, 0.3), atol=0.01)
    assert not len(crowd.ik.lines(who=0)["target"])
