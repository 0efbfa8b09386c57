"""Hands that reach, and heads that look."""

import numpy as np
import pytest

from npckit import Crowd, NpckitError
from support import figures, rigs
from support.terrain import DT


def place(crowd, joint):
    return crowd.socket(joint)[..., 3].astype(float)


def arm(crowd):
    return np.stack([place(crowd, f"{part}.r") for part in ("upperarm", "lowerarm", "hand")], 1)


def gaze(crowd):
    """Degrees [n, 2] of the head's yaw and pitch."""
    x, y, z = crowd.matrices[:, crowd.skeleton.index("head"), :, 2].T
    return np.degrees([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))]).T


def test_a_hand_fades_onto_a_moving_target_stays_on_it_and_fades_back():
    crowd, plain = Crowd(figures.biped()), Crowd(figures.biped())
    for each in (crowd, plain):
        each.spawn(3, position=(5, 1, 2), heading=(0, 2, 4), scale=(1, 0.5, 2), clip="Walk")
    seen = [arm(crowd)]
    for step in range(130):
        angle = step * DT * 4
        local = -0.2 + 0.2 * np.cos(angle), 1.35 + 0.2 * np.sin(angle), 0.35, 1
        target = crowd.placements() @ local
        crowd.ik.reach("right", target if step < 100 else None)
        for each in (crowd, plain):
            each.step(DT)
        seen.append(arm(crowd))
        if 16 < step < 100:
            np.testing.assert_allclose(seen[-1][:, 2], target, atol=1e-4)
            assert (seen[-1][:, 1, 1] < seen[-1][:, ::2, 1].mean(axis=1)).all()
    moves = np.linalg.norm(np.diff(seen, axis=0), axis=-1) / crowd.scales[:, None]
    # At most half a turn of the whole arm, over the 15 steps of a fade.
    assert moves.max() < 0.53 * np.pi / 15
    np.testing.assert_array_equal(crowd.matrices, plain.matrices)


def test_no_target_makes_an_arm_jump_stretch_or_flip():
    random, crowd = np.random.default_rng(0), Crowd(figures.biped(), count=40)
    shoulder, seen = place(crowd, "upperarm.r"), []
    for step in range(200):
        if step % 20 == 0:
            distances = np.resize([0, 0.05, 0.3, 1, 1e4], (40, 1))
            crowd.ik.reach("right", shoulder + random.normal(size=(40, 3)) * distances)
        crowd.step(DT)
        seen.append(arm(crowd))
        bones = np.diff(seen[-1], axis=1)
        assert np.abs(np.linalg.norm(bones, axis=-1) - (0.28, 0.25)).max() < 1e-4
        # This elbow bends forwards from the T-pose, about the upper arm's own +Y.
        hinge = crowd.matrices[:, crowd.skeleton.index("upperarm.r"), :, 1]
        assert ((np.cross(bones[:, 0], bones[:, 1]) * hinge).sum(axis=1) > -1e-5).all()
    assert np.linalg.norm(np.diff(seen, axis=0), axis=-1).max() < 0.12


def test_an_arm_points_at_a_target_that_is_too_far():
    crowd = Crowd(figures.biped(), count=1)
    crowd.ik.reach("right", (-3, 4, 5))
    for _ in range(20):
        crowd.step(DT)
    shoulder, _, hand = arm(crowd)[0]
    way = (-3, 4, 5) - shoulder
    np.testing.assert_allclose(hand - shoulder, 0.53 * way / np.linalg.norm(way), atol=1e-3)


@pytest.mark.parametrize(
    "make", [rigs.human, rigs.beast, lambda: rigs.with_other_axes(rigs.beast())]
)
def test_a_head_looks_at_its_target_as_far_as_its_limits(make):
    crowd = Crowd(make(), count=4)
    ways = np.array([(1, 0.5, 2), (-1, -0.3, 1), (3, 0, -1), (0, 5, 1)])
    targets = place(crowd, "head") + ways
    crowd.ik.configure({"look_yaw": 60, "look_pitch": 30})
    crowd.ik.look_at(targets)
    for _ in range(20):
        crowd.step(DT)
    x, y, z = (targets - place(crowd, "head")).T
    wanted = np.degrees([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))]).T
    np.testing.assert_allclose(gaze(crowd), wanted.clip((-60, -30), (60, 30)), atol=0.2)


def test_a_head_comes_round_by_the_front_when_its_target_passes_behind():
    crowd, yaws = Crowd(rigs.human(), count=1), []
    for step in range(80):
        crowd.ik.look_at((1 if step < 30 else -1, 1.5, -9))
        crowd.step(DT)
        yaws.append(gaze(crowd)[0, 0])
    assert (yaws[29], yaws[-1]) == pytest.approx((70, -70), abs=0.01)
    assert np.abs(np.diff(yaws)).max() < 6.01


def test_a_weight_gives_part_of_the_turn_and_others_are_left_alone():
    crowd = Crowd(rigs.human(), count=3)
    crowd.ik.look_at(place(crowd, "head")[0] + (1, 0, 1), weight=(1, 0.5), who=[0, 2])
    crowd.step(1)
    crowd.step(1)
    np.testing.assert_allclose(gaze(crowd)[:, 0], (45, 0, 22.5), atol=0.01)


def test_a_missing_limb_is_an_error():
    with pytest.raises(NpckitError, match='did you mean "right"'):
        Crowd(figures.biped()).ik.reach("rihgt", (0, 0, 0))
    with pytest.raises(NpckitError, match="no arms"):
        Crowd(rigs.beast()).ik.reach("left", (0, 0, 0))
    worm = Crowd(rigs.rig(rigs.chain(None, "a", [(0, 0, 0), (0, 0, 1)])), count=1)
    with pytest.raises(NpckitError, match="no legs"):
        worm.ik.set_ground(lambda *rays: rays)
    with pytest.raises(NpckitError, match="not finite"):
        Crowd(figures.biped(), count=1).ik.look_at((0, np.nan, 0))
