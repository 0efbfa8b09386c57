"""Planted feet that stay at their places in the world, and IK under a blend that steers."""

from functools import cache

import numpy as np
import pytest

from npckit import Crowd, NpckitError
from npckit.anatomy.infer import body_of
from support import figures, terrain
from support.move_sets import derived
from support.terrain import DT

FLAT, SLOPE = terrain.slope(0), terrain.slope()
LOCK = 0.35


@cache
def _crowd(body):
    crowd = Crowd(derived(body), count=4, controller="character")
    return crowd, crowd.save()


def blended(body, ground, lock):
    crowd, saved = _crowd(body)
    crowd.restore(saved)
    crowd.ik.set_ground(ground.mesh())
    crowd.ik.configure({"foot_lock": lock})
    return crowd


def slip(body, manoeuvre, ground, lock):
    character = derived(body)
    script = terrain.manoeuvres(*(character.clip(name).speed for name in ("Walk", "Run")))
    steps = terrain.driven(blended(body, ground, lock), script[manoeuvre], ground)
    return terrain.slips(steps, character, ground).max()


@pytest.mark.parametrize("manoeuvre", terrain.manoeuvres(1, 1))
@pytest.mark.parametrize(("body", "ground"), [("human", FLAT), ("ox", FLAT), ("detached", SLOPE)])
def test_a_locked_foot_stays_within_a_centimetre(body, ground, manoeuvre):
    assert slip(body, manoeuvre, ground, LOCK) < 0.01
    assert slip(body, manoeuvre, ground, 0) > 0.03


def standing(lock=LOCK):
    crowd = Crowd(figures.biped(), count=1)
    crowd.ik.set_ground(FLAT.mesh())
    crowd.ik.configure({"foot_lock": lock})
    crowd.step(DT)
    return crowd


def soles(crowd):
    """[foot, 3]: the middle of each sole in the world, at the height of its lowest point."""
    points = np.array([terrain.skinned(crowd, each)[0] for each in terrain.feet(figures.biped())])
    return np.where((0, 1, 0), points.min(axis=1), points.mean(axis=1))


def test_feet_that_are_left_far_off_step_back_one_at_a_time_and_near_ones_stay():
    for push, steps in ((0.04, False), (0.15, True)):
        crowd = standing()
        seen = [soles(crowd)]
        crowd.place((push, 0, 0))
        for _ in range(60):
            crowd.step(DT)
            seen.append(soles(crowd))
        lifted = np.array(seen)[..., 1] > 0.003
        assert (lifted.any(axis=0) == steps).all() and not lifted.all(axis=1).any()
        np.testing.assert_allclose(seen[-1] - seen[0], [(push * steps, 0, 0)] * 2, atol=0.001)
        assert np.abs(np.diff(seen, axis=0)).max() < 0.03


def test_a_body_does_not_dive_after_feet_that_are_held_far_off():
    crowd = standing(1)
    before = crowd.socket("hips")[0, 1, 3]
    crowd.place((0, 0, 0.7))
    crowd.step(DT)
    assert 0.03 < before - crowd.socket("hips")[0, 1, 3] < 0.08


def test_a_foot_is_dragged_beyond_its_hold_and_a_teleport_drops_it():
    for lock, push, left in ((0.1, 0.3, 0.1 * 0.92), (LOCK, 9, 0)):
        crowd = standing(lock)
        before = soles(crowd)
        crowd.place((0, 0, push))
        crowd.step(DT)
        np.testing.assert_allclose(soles(crowd) - before, [(0, 0, push - left)] * 2, atol=0.002)


def test_the_weight_scales_a_hold_and_no_lock_gives_the_clip_back():
    crowd, plain = standing(), standing(0)
    crowd.ik.configure({"fade": 0})
    crowd.ik.set_weight(0.5)
    for each in (crowd, plain):
        each.place((0.04, 0, 0))
        each.step(DT)
    np.testing.assert_allclose(soles(plain) - soles(crowd), [(0.02, 0, 0)] * 2, atol=0.001)
    for lock in (0, LOCK):
        crowd.ik.configure({"foot_lock": lock})
        for each in (crowd, plain):
            each.step(DT)
        np.testing.assert_array_equal(crowd.matrices, plain.matrices)
    with pytest.raises(NpckitError, match="foot_lock"):
        crowd.ik.configure({"foot_lock": 1.5})


@pytest.mark.parametrize("lock", [0, LOCK])
@pytest.mark.parametrize("degrees", [40, -130])
def test_feet_and_gaze_are_right_while_strafing_diagonally_on_a_slope(degrees, lock):
    character, crowd = derived("human"), blended("human", SLOPE, lock)
    body, way = body_of(character), np.radians(degrees)
    head, gaps, misses, yaws = body.rig.head, [], [], []

    def looking(steps):
        target = 0
        for step, _ in enumerate(steps):
            headings = crowd.headings + 0.4
            eyes = crowd.socket(crowd.skeleton.names[head])[..., 3]
            if step > 20:
                wanted = target - eyes
                cosines = (crowd.matrices[:, head, :, 2] * wanted).sum(axis=1)
                misses.append(np.arccos(np.minimum(cosines / np.linalg.norm(wanted, axis=1), 1)))
            target = eyes + 5 * np.column_stack([np.sin(headings), 0 * headings, np.cos(headings)])
            crowd.ik.look_at(target)
            over = [SLOPE.distance(terrain.skinned(crowd, s)) for s in terrain.feet(character)]
            gaps.append(np.hstack(over).min(axis=1))
            x, _, z = crowd.matrices[0, body.rig.pelvis, :, 2]
            yaws.append(np.arctan2(x, z))
            yield crowd

    steps = terrain.driven(crowd, lambda _: (0.6, way, 0), SLOPE, seconds=1.6, stagger=0.8)
    assert terrain.slips(looking(steps), character, SLOPE).max() < 0.01
    assert abs(np.mean(yaws)) > 0.5
    assert np.abs(gaps).max() < 0.01
    assert np.degrees(misses).max() < 0.5
